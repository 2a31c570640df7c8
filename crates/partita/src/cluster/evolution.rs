//! The default preset's run of PESA-II, over atoms that follow the best candidates' boundaries.

use super::Job;
use super::improve::leaders;
use crate::Result;
use crate::criteria::{Atoms, Gauge, Link, Pair};
use crate::neighbors::Effort;
use crate::partition::Partition;
use crate::points::Real;
use crate::search::{Archive, Genes, Niches, Space, decode, evolve, root_forest};
use crate::selection::Assessor;
use crate::union_find::UnionFind;

const GENERATIONS: usize = 60;
/// The pool is made for MOCK's kind of trade-off, so other criteria have further to go.
const OTHER_GENERATIONS: usize = 200;
const MOST_ATOMS: usize = 600;
const MUTATION_NEIGHBORS: usize = 6;
const LEADING_SEEDS: usize = 6;
const OTHER_SEEDS: usize = 10;
/// The most evolved partitions that are rated.
const MOST_RESULTS: usize = 60;

/// Adds the evolved archive to the assessor's candidates.
pub(super) fn evolve_candidates<T: Real>(job: &Job<T>, assessor: &mut Assessor) -> Result<()> {
    let (sample, pair, run) = (assessor.sample, &job.options.criteria, job.run);
    let (frozen, seeds) = seeds(job, assessor);
    let points = job.distinct.points.select(&sample.sites);
    let atoms = Atoms::new(&points, &frozen, |row| sample.weights[row].into()).with_graph(
        &frozen,
        &sample.near.graph,
        job.settings.neighbors,
    );
    let mut links = atoms.links.clone();
    links.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let gauge =
        Gauge::new(atoms, &frozen, &sample.near, pair, job.settings.neighbors, job.canonical.scale);

    let mut neighbors = vec![Vec::new(); frozen.clusters];
    for (from, to) in links.iter().flat_map(|link| [(link.low, link.high), (link.high, link.low)]) {
        if neighbors[from as usize].len() < MUTATION_NEIGHBORS {
            neighbors[from as usize].push(to);
        }
    }
    let representatives = frozen.representatives();
    let starts = seeds.iter().map(|seed| encode(&seed.at(&representatives), &links)).collect();
    let effort = if points.columns() > 5 { Effort::Bounded } else { Effort::Exact };
    let costs = |_: &Genes, partition: &Partition| {
        job.allows(partition.clusters).then(|| gauge.costs(partition, effort, run)).transpose()
    };
    let generations = if *pair == Pair::MOCK { GENERATIONS } else { OTHER_GENERATIONS };
    let mut archive = Archive::new(Niches::PerClusterCount);
    evolve(
        &Space::new(neighbors, Vec::new()),
        starts,
        generations,
        &mut archive,
        &mut run.random("evolution", 0),
        costs,
        |_| run.check(),
    )?;

    archive
        .members
        .sort_by(|a, b| a.clusters.cmp(&b.clusters).then(a.costs[0].total_cmp(&b.costs[0])));
    let results =
        archive.members.iter().step_by(archive.members.len().div_ceil(MOST_RESULTS).max(1));
    assessor.assess(results.map(|solution| decode(&solution.genes).at(&frozen.labels)).collect())
}

/// The leading candidates and the best at a spread of k, with the atoms that they all keep whole.
fn seeds<'a, T: Real>(job: &Job<T>, assessor: &'a Assessor) -> (Partition, Vec<&'a Partition>) {
    let (candidates, allowed) = (&assessor.candidates, &job.settings.clusters);
    let logits: Vec<f32> = candidates.iter().map(|candidate| candidate.logit).collect();
    let mut order = leaders(candidates, &logits, allowed, LEADING_SEEDS);
    let ratio = (*allowed.end() as f64 / *allowed.start() as f64).powf(1.0 / OTHER_SEEDS as f64);
    for step in 0..=OTHER_SEEDS {
        let count = (*allowed.start() as f64 * ratio.powi(step as i32)).round() as usize;
        order.extend(leaders(candidates, &logits, &(count..=count), 1));
    }
    let (mut frozen, mut seeds) = (Partition::whole(assessor.sample.len()), Vec::new());
    for partition in order.into_iter().map(|at| &candidates[at].partition) {
        let mut finer = frozen.clone();
        finer.refine(&partition.labels);
        if finer.clusters <= MOST_ATOMS.max(3 * allowed.start()) {
            frozen = finer;
            seeds.push(partition);
        }
    }
    (frozen, seeds)
}

/// Genes that join each cluster along its strongest `links`, which come strongest first.
fn encode(partition: &Partition, links: &[Link]) -> Genes {
    let (labels, first) = (&partition.labels, partition.representatives());
    let inside = links
        .iter()
        .map(|link| (link.low, link.high))
        .filter(|&(a, b)| labels[a as usize] == labels[b as usize]);
    let to_first = (0..).zip(labels).map(|(atom, &label)| (atom, first[label as usize]));
    let mut sets = UnionFind::new(labels.len());
    root_forest(labels.len(), inside.chain(to_first).filter(|&(a, b)| sets.union(a, b).is_some()))
}
