//! k-means for every k at once: merge the cheapest pair of clusters (Ward), settle, repeat.

use super::Sample;
use crate::partition::Partition;
use crate::points::{Panel, position_of_least, squared_distance};
use crate::{Result, Run};

/// Only this many clusters around a merge are settled, except now and then.
const LOCAL_CLUSTERS: usize = 8;
const LOCAL_ITERATIONS: usize = 6;
const GLOBAL_ITERATIONS: usize = 5;
const FINAL_ITERATIONS: usize = 25;
/// The most spare clusters that the descent starts with.
const SPARE_CLUSTERS: usize = 200;

struct Cluster {
    rows: Vec<u32>,
    mass: f32,
    centre: Vec<f32>,
    /// The cheapest merge, while it is known.
    partner: Option<(f32, usize)>,
}

struct Clustering<'a> {
    sample: &'a Sample,
    /// Merged clusters stay in place, empty.
    clusters: Vec<Cluster>,
}

/// A partition for each of the ascending `counts`.
pub(super) fn descent(sample: &Sample, counts: &[usize], run: &Run) -> Result<Vec<Partition>> {
    let most = counts.last().copied().unwrap_or(1);
    let start = (most + (2 * most).min(SPARE_CLUSTERS)).min(sample.len());
    let seeds = (0..start).map(|at| vec![((2 * at + 1) * sample.len() / (2 * start)) as u32]);
    let mut clustering = Clustering::new(sample, seeds);
    clustering.settle(&clustering.alive(), (0..sample.len() as u32).collect(), 3);
    let (mut partitions, mut next_global) = (Vec::new(), most);
    loop {
        run.check()?;
        let alive = clustering.alive();
        if alive.len() <= next_global {
            clustering.settle_among(&alive, GLOBAL_ITERATIONS);
            next_global = alive.len() * 3 / 4;
        }
        if counts.binary_search(&alive.len()).is_ok() {
            partitions.push(clustering.partition());
        }
        if alive.len() == 1 {
            partitions.reverse();
            return Ok(partitions);
        }
        let merged = clustering.merge_cheapest(&alive);
        if alive.len() <= most + 1 {
            clustering.settle_among(&clustering.around(merged), LOCAL_ITERATIONS);
        }
    }
}

/// Lloyd's algorithm from a partition.
pub(crate) fn settled(sample: &Sample, partition: &Partition) -> Partition {
    let mut clustering = Clustering::new(sample, partition.members().iter().map(<[u32]>::to_vec));
    clustering.settle_among(&clustering.alive(), FINAL_ITERATIONS);
    clustering.partition()
}

impl<'a> Clustering<'a> {
    fn new(sample: &'a Sample, members: impl Iterator<Item = Vec<u32>>) -> Self {
        let cluster = |rows| Cluster {
            rows,
            mass: 0.0,
            centre: vec![0.0; sample.reduced.columns()],
            partner: None,
        };
        let mut clustering = Self { sample, clusters: members.map(cluster).collect() };
        (0..clustering.clusters.len()).for_each(|cluster| clustering.recentre(cluster));
        clustering
    }

    fn alive(&self) -> Vec<usize> {
        (0..self.clusters.len())
            .filter(|&cluster| !self.clusters[cluster].rows.is_empty())
            .collect()
    }

    fn partition(&self) -> Partition {
        let (mut labels, alive) = (vec![0; self.sample.len()], self.alive());
        for (label, &cluster) in (0..).zip(&alive) {
            self.clusters[cluster].rows.iter().for_each(|&row| labels[row as usize] = label);
        }
        Partition { labels, clusters: alive.len() }
    }

    fn recentre(&mut self, cluster: usize) {
        let Cluster { rows, mass, centre, partner } = &mut self.clusters[cluster];
        (*mass, *partner) = (self.sample.mean_of(rows, centre), None);
    }

    fn settle_among(&mut self, active: &[usize], iterations: usize) {
        let rows =
            active.iter().flat_map(|&cluster| &self.clusters[cluster].rows).copied().collect();
        self.settle(active, rows, iterations);
    }

    /// Shares `rows` among the `active` clusters. It stops rather than empty one.
    fn settle(&mut self, active: &[usize], rows: Vec<u32>, iterations: usize) {
        let (points, mut buffer) = (&self.sample.reduced, Vec::new());
        let mut shares = vec![Vec::new(); active.len()];
        for _ in 0..iterations {
            let panel = Panel::new(
                active.iter().map(|&cluster| &self.clusters[cluster].centre[..]),
                points.columns(),
            );
            shares.iter_mut().for_each(Vec::clear);
            panel.scan(
                rows.len(),
                |at| points.row(rows[at] as usize),
                &mut buffer,
                #[inline(always)]
                |at, distances| {
                    shares[position_of_least(distances)].push(rows[at]);
                },
            );
            let held: usize = active.iter().map(|&cluster| self.clusters[cluster].rows.len()).sum();
            if held == rows.len() && shares.iter().any(Vec::is_empty) {
                return;
            }
            let mut moved = false;
            for (&cluster, share) in active.iter().zip(&mut shares) {
                if *share != self.clusters[cluster].rows {
                    std::mem::swap(share, &mut self.clusters[cluster].rows);
                    self.recentre(cluster);
                    moved = true;
                }
            }
            if !moved {
                return;
            }
        }
    }

    fn spacing(&self, a: usize, b: usize) -> f32 {
        squared_distance(&self.clusters[a].centre, &self.clusters[b].centre)
    }

    fn around(&self, cluster: usize) -> Vec<usize> {
        let mut others: Vec<(f32, usize)> =
            self.alive().into_iter().map(|other| (self.spacing(cluster, other), other)).collect();
        others.sort_by(|a, b| a.0.total_cmp(&b.0));
        others.into_iter().take(LOCAL_CLUSTERS).map(|other| other.1).collect()
    }

    /// Returns the cluster that remains.
    fn merge_cheapest(&mut self, alive: &[usize]) -> usize {
        let changed = |other: usize| self.clusters[other].partner.is_none();
        let stale: Vec<usize> = alive
            .iter()
            .copied()
            .filter(|&cluster| {
                self.clusters[cluster].partner.is_none_or(|partner| changed(partner.1))
            })
            .collect();
        for cluster in stale {
            let cost = |other: usize| {
                self.spacing(cluster, other)
                    / (1.0 / self.clusters[cluster].mass + 1.0 / self.clusters[other].mass)
            };
            let others =
                alive.iter().filter(|&&other| other != cluster).map(|&other| (cost(other), other));
            self.clusters[cluster].partner = others.min_by(|a, b| a.0.total_cmp(&b.0));
        }
        let merges =
            alive.iter().filter_map(|&cluster| Some((self.clusters[cluster].partner?, cluster)));
        let ((_, absorbed), kept) =
            merges.min_by(|a, b| a.0.0.total_cmp(&b.0.0)).expect("two clusters are alive");
        let rows = std::mem::take(&mut self.clusters[absorbed].rows);
        self.clusters[absorbed].partner = None;
        self.clusters[kept].rows.extend(rows);
        self.recentre(kept);
        kept
    }
}
