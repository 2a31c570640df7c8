//! MOCK as published (Handl and Knowles, 2007 and 2012): nothing is frozen.

use rayon::prelude::*;

use super::Job;
use super::finish::{Findings, Ranking};
use crate::criteria::{Atoms, Builtin, Gauge, Objective};
use crate::neighbors::{Effort, Neighborhood, neighbor_rank};
use crate::partition::Partition;
use crate::points::{Canonical, Centring, Distinct, Points, Real};
use crate::run::Random;
use crate::search::{Archive, Genes, Niches, Solution, Space, decode, evolve, root_forest};
use crate::selection::control::{attainment_scores, control_set, favour_local_maxima};
use crate::{Result, kmeans};

const GENERATIONS: usize = 1000;
const CONTROL_SETS: u64 = 3;
const KMEANS_ITERATIONS: usize = 10;

/// What one run of PESA-II leaves.
pub(super) struct Archives {
    /// The published archive, whatever the number of clusters.
    pub all: Vec<Solution>,
    /// The non-dominated solutions among those with an allowed number of clusters.
    pub allowed: Vec<Solution>,
}

/// The search on the data and on three control sets, and the attainment scores.
pub(super) fn search_and_choose<T: Real>(job: &Job<T>, near: &Neighborhood) -> Result<Findings> {
    let one = |task: u64| {
        if task == 0 {
            return search(job, &job.canonical.points, near, task);
        }
        let drawn = control_set(&job.canonical.points, &mut job.run.random("control", task));
        let control = Canonical::new(&drawn, Centring::None).points;
        let near = Neighborhood::new(
            &Distinct::new(&control),
            job.settings.neighbors,
            true,
            Effort::Bounded,
            job.run,
        )?;
        search(job, &control, &near, task)
    };
    let mut runs: Vec<Archives> =
        (0..=CONTROL_SETS).into_par_iter().map(one).collect::<Result<_>>()?;
    let data = runs.remove(0);
    let controls: Vec<Vec<Solution>> = runs.into_iter().map(|control| control.all).collect();
    let mut scores = attainment_scores(&data.allowed, &data.all, &controls, job.settings.k_user);
    favour_local_maxima(&data.allowed, &mut scores);
    Ok(findings(job, &data.allowed, scores))
}

pub(super) fn findings<T: Real>(
    job: &Job<T>,
    solutions: &[Solution],
    scores: Vec<f64>,
) -> Findings {
    let partitions = solutions.iter().map(|solution| decode(&solution.genes)).collect();
    Findings {
        frozen: Partition::singletons(job.rows()),
        partitions,
        scores,
        ranking: Ranking::AsScored,
    }
}

pub(super) fn search<T: Real>(
    job: &Job<T>,
    points: &Points<T>,
    near: &Neighborhood,
    task: u64,
) -> Result<Archives> {
    let (run, rows) = (job.run, points.rows());
    let frozen = Partition::singletons(rows);
    let atoms = Atoms::new(points, &frozen, |_| 1.0);
    let gauge = Gauge::new(
        atoms,
        &frozen,
        near,
        &job.options.criteria,
        job.settings.neighbors,
        job.canonical.scale,
    );
    let mut random = run.random("paper", task);
    let (space, starts) = starts(job, points, near, &mut random)?;

    let mut all = Archive::new(Niches::None);
    let (mut allowed, mut side_random) = (Archive::new(Niches::None), run.random("allowed", task));
    let mut costs = |genes: &Genes, partition: &Partition| {
        let costs = gauge.costs(partition, Effort::Exact, run)?;
        if task == 0 && job.allows(partition.clusters) {
            allowed.offer(partition.clusters, costs, || genes.clone(), &mut side_random);
        }
        // A minimum over no pairs of clusters is infinite. As the worst value instead, it would
        // cost the archive the whole spanning tree, which the widest splits are cut from.
        let is_unbounded = |side: usize| {
            let minima = [Builtin::Split, Builtin::MinCentroidDistance].map(Objective::from);
            partition.clusters == 1 && minima.contains(&job.options.criteria.0[side])
        };
        let cost = |side: usize| if is_unbounded(side) { f64::NEG_INFINITY } else { costs[side] };
        run.check().map(|()| Some([0, 1].map(cost)))
    };
    // The published search may never meet an allowed number of clusters; this cut always does.
    let kept_edges = &near.tree[..rows - job.settings.clusters.start()];
    let fallback = root_forest(rows, kept_edges.iter().map(|edge| (edge.low, edge.high)));
    costs(&fallback, &decode(&fallback))?;
    let progress = |generation| {
        if task == 0 { run.report("Searching", generation, GENERATIONS) } else { run.check() }
    };
    evolve(&space, starts, GENERATIONS, &mut all, &mut random, costs, progress)?;
    if all.members.len() > 1 {
        all.members.retain(|member| !member.costs.contains(&f64::NEG_INFINITY));
    }
    Ok(Archives { all: all.members, allowed: allowed.members })
}

/// The spanning tree with its most interesting edges cut, then k-means solutions.
fn starts<T: Real>(
    job: &Job<T>,
    points: &Points<T>,
    near: &Neighborhood,
    random: &mut Random,
) -> Result<(Space, Vec<Genes>)> {
    let (rows, graph) = (points.rows(), &near.graph);
    let tree = root_forest(rows, near.tree.iter().map(|edge| (edge.low, edge.high)));
    let is_far = |row: u32, other: u32| row != other && !graph.of(row as usize).contains(&other);
    let far_links: Vec<(u32, u32, usize)> = (tree.par_iter().enumerate())
        .filter(|&(row, &target)| is_far(row as u32, target))
        .map(|(row, &target)| {
            job.run
                .check()
                .map(|()| (row as u32, target, neighbor_rank(points, row as u32, target)))
        })
        .collect::<Result<_>>()?;
    let is_reverse_of_root = |row: u32, target: u32| tree[target as usize] == row && row > target;
    let mut interesting: Vec<(usize, u32, u32)> = (far_links.iter())
        .filter(|&&(row, target, _)| is_far(target, row) && !is_reverse_of_root(row, target))
        .map(|&(row, target, rank)| (rank.min(neighbor_rank(points, target, row)), row, target))
        .collect();
    interesting.sort_by_key(|&(degree, ..)| std::cmp::Reverse(degree));
    interesting.truncate(job.settings.k_user - 1);
    let space = Space::new((0..rows).map(|row| graph.of(row).to_vec()).collect(), far_links);

    let mut starts = Vec::new();
    for cuts in 0..=interesting.len() {
        let mut genes = tree.clone();
        for &(_, row, target) in &interesting[..cuts] {
            space.redirect(&mut genes, row as usize, random);
            if genes[target as usize] == row {
                space.redirect(&mut genes, target as usize, random);
            }
        }
        starts.push(genes);
    }
    for clusters in 2..=(2 * job.settings.k_user - interesting.len()).min(rows) {
        let centres = kmeans::plus_plus(points, clusters, random, job.run)?;
        let labels = kmeans::lloyd(points, centres, KMEANS_ITERATIONS, job.run)?.labels;
        let mut genes = tree.clone();
        for row in (0..rows).filter(|&row| labels[row] != labels[tree[row] as usize]) {
            space.redirect(&mut genes, row, random);
        }
        starts.push(genes);
    }
    Ok((space, starts))
}
