//! Carries partitions of the sample to all rows.

use rayon::prelude::*;

use super::Job;
use super::poll::Poll;
use crate::Result;
use crate::kmeans::{Sums, gap};
use crate::neighbors::{Effort, Graph, Index};
use crate::partition::Partition;
use crate::points::{Points, Real};
use crate::pool::edits::plurality;
use crate::pool::{CLOSE, Sample};
use crate::selection::diverse_order;

/// The leading partitions whose boundaries are redrawn row by row.
const REFINED: usize = 3;
const ROUNDS: usize = 3;
/// A partition follows its centroids when at most this share of its rim does not.
const OFF_CENTRE: f32 = 0.04;

/// Each sorted row's nearest sample row. The rows that share one form an atom.
pub(super) struct Lift {
    pub frozen: Partition,
    /// The sample rows near each distinct row, if the graph leaves some rows without neighbours.
    poll: Option<Poll>,
}

impl Lift {
    pub fn new<T: Real>(job: &Job<T>, sample: &Sample) -> Result<Self> {
        let distinct = &job.distinct;
        let (mut nearest, mut kept) = (vec![0; distinct.points.rows()], None);
        if sample.len() < nearest.len() {
            let drawn = distinct.points.select(&sample.sites);
            let index = Index::new(&drawn, Effort::Exact, job.run)?;
            let votes = job.graph_stride() > 1;
            let width = if votes { Poll::width(&drawn) } else { 1 };
            let poll = Poll::new(&index, &distinct.points, width, job.run)?;
            nearest = poll.nearest().collect();
            kept = votes.then_some(poll);
        }
        (0..).zip(&sample.sites).for_each(|(atom, &site)| nearest[site as usize] = atom);
        let frozen = Partition { labels: distinct.spread(&nearest), clusters: sample.len() };
        Ok(Self { frozen, poll: kept })
    }

    /// The partitions over new atoms, and those atoms. They come best first, with their scores.
    pub fn carry<T: Real>(
        self,
        job: &Job<T>,
        sample: &Sample,
        graph: &Graph,
        partitions: Vec<Partition>,
        scores: &[f64],
    ) -> Result<(Partition, Vec<Partition>)> {
        if sample.len() == job.distinct.points.rows() {
            return Ok((self.frozen, partitions));
        }
        let considered = partitions.len().min(30);
        let leaders = diverse_order(&partitions[..considered], &scores[..considered], REFINED);
        let refine = |at: usize| {
            self.refined(job, sample, graph, &partitions[at]).map(|labels| (at, labels))
        };
        let refined =
            leaders.iter().take(REFINED).map(|place| refine(place.index)).collect::<Result<_>>()?;
        Ok(self.split_atoms(partitions, refined))
    }

    /// A partition of the sorted rows, seen on the sample.
    pub fn restricted<T: Real>(job: &Job<T>, sample: &Sample, partition: &Partition) -> Partition {
        let first_copy =
            |&site: &u32| partition.labels[job.distinct.copies(site as usize).start as usize];
        Partition::renumbered(sample.sites.iter().map(first_copy).collect(), partition.clusters)
    }

    /// Replaces some partitions by ones of the rows, and splits the atoms to fit them all.
    fn split_atoms(
        &self,
        partitions: Vec<Partition>,
        replaced: Vec<(usize, Partition)>,
    ) -> (Partition, Vec<Partition>) {
        let mut frozen = self.frozen.clone();
        replaced.iter().for_each(|(_, partition)| frozen.refine(&partition.labels));
        let representatives = frozen.representatives();
        let old_atoms = self.frozen.at(&representatives).labels;
        let mut partitions: Vec<Partition> =
            partitions.into_par_iter().map(|partition| partition.at(&old_atoms)).collect();
        replaced
            .into_iter()
            .for_each(|(at, partition)| partitions[at] = partition.at(&representatives));
        (frozen, partitions)
    }

    /// Lets the rows near a boundary choose again: by centroid if the partition follows its
    /// centroids, and otherwise by a vote of their neighbours.
    fn refined<T: Real>(
        &self,
        job: &Job<T>,
        sample: &Sample,
        graph: &Graph,
        partition: &Partition,
    ) -> Result<Partition> {
        let choices: Vec<Vec<u32>> =
            (0..sample.len() as u32).map(|atom| nearby_clusters(sample, partition, atom)).collect();
        let by_centroid = follows_centroids(sample, partition, &choices);
        let (points, atoms) = (&job.canonical.points, &self.frozen.labels);
        if let Some(poll) = self.poll.as_ref().filter(|_| !by_centroid) {
            let mut labels = poll.winners(&partition.labels);
            // Sample rows keep their labels, so that no cluster is lost.
            for (&site, &label) in sample.sites.iter().zip(&partition.labels) {
                labels[site as usize] = label;
            }
            let labels = job.distinct.spread(&labels);
            return Ok(Partition { labels, clusters: partition.clusters });
        }
        let rim: Vec<u32> = (0..job.rows() as u32)
            .filter(|&row| choices[atoms[row as usize] as usize].len() > 1)
            .collect();
        let mut lifted = partition.at(atoms);
        for _ in 0..if rim.is_empty() { 0 } else { ROUNDS } {
            job.run.check()?;
            let centroids = by_centroid.then(|| centroids(points, &lifted));
            let choose = |tally: &mut Vec<(u32, f32)>, &row: &u32| match &centroids {
                Some(centroids) => nearest(&choices[atoms[row as usize] as usize], |cluster| {
                    gap(points.row(row as usize), centroids.row(cluster as usize))
                }),
                None => {
                    let voters = std::iter::once(&row).chain(graph.of(row as usize));
                    plurality(voters.map(|&voter| (lifted.labels[voter as usize], 1.0)), tally)
                        .unwrap_or(0)
                }
            };
            let chosen: Vec<u32> =
                rim.par_iter().with_min_len(1024).map_init(Vec::new, choose).collect();
            let mut next = lifted.clone();
            for (&row, cluster) in rim.iter().zip(chosen) {
                let is_copy = row > 0 && points.row(row as usize) == points.row(row as usize - 1);
                next.labels[row as usize] =
                    if is_copy { next.labels[row as usize - 1] } else { cluster };
            }
            if next.sizes().contains(&0) {
                break;
            }
            lifted = next;
        }
        Ok(lifted)
    }
}

/// An atom's own cluster, then the others among its close ties.
fn nearby_clusters(sample: &Sample, partition: &Partition, atom: u32) -> Vec<u32> {
    let mut clusters = vec![partition.labels[atom as usize]];
    for &other in sample.tied.get(atom as usize).iter().take(2 * CLOSE) {
        if !clusters.contains(&partition.labels[other as usize]) {
            clusters.push(partition.labels[other as usize]);
        }
    }
    clusters
}

fn nearest(clusters: &[u32], distance: impl Fn(u32) -> f64) -> u32 {
    clusters
        .iter()
        .map(|&cluster| (distance(cluster), cluster))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(0, |best| best.1)
}

fn follows_centroids(sample: &Sample, partition: &Partition, choices: &[Vec<u32>]) -> bool {
    let centroids = centroids(&sample.reduced, partition);
    let rim = sample.reduced.iter().zip(choices).filter(|(_, choices)| choices.len() > 1);
    let strays = rim.clone().filter(|(row, choices)| {
        nearest(choices, |cluster| gap(row, centroids.row(cluster as usize))) != choices[0]
    });
    strays.count() as f32 <= OFF_CENTRE * rim.count() as f32
}

fn centroids<T: Real>(points: &Points<T>, partition: &Partition) -> Points<'static, f64> {
    let unused =
        Points::trusted(vec![0.0; partition.clusters * points.columns()], points.columns());
    Points::trusted(
        Sums::of(points, &partition.labels, partition.clusters).means(&unused),
        points.columns(),
    )
}
