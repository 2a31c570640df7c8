//! What it costs a row to join another cluster: its squared distance from it along the graph.
//!
//! A row can only be reached through its neighbours, so the rows that move lie along a boundary.
//! Squaring makes a chain of short moves through neighbouring clusters cheaper than one long one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::Job;
use crate::partition::Partition;
use crate::points::{Real, squared_distance};
use crate::pool::Sample;
use crate::union_find::UnionFind;

/// The other clusters whose distance along the graph is known for each row.
const NEAREST_CLUSTERS: usize = 3;
const NONE: u32 = u32::MAX;

#[derive(Debug, Clone, Copy)]
struct Route {
    cluster: u32,
    length: f32,
    /// The sample row that the route arrives from.
    via: u32,
}

type Routes = [Route; NEAREST_CLUSTERS];

pub(super) struct MoveCosts<'a> {
    sample: &'a Sample,
    partition: &'a Partition,
    atom_of_row: &'a [u32],
    /// Each sorted row's routes.
    routes: Vec<Routes>,
    /// A sample row in each cluster.
    landmarks: Vec<u32>,
}

impl<'a> MoveCosts<'a> {
    pub fn new<T: Real>(
        job: &Job<T>,
        sample: &'a Sample,
        partition: &'a Partition,
        atom_of_row: &'a [u32],
    ) -> Self {
        let of_atom = shortest_routes(sample, partition);
        let site = |atom: u32| job.distinct.points.row(sample.sites[atom as usize] as usize);
        let distance =
            |a: &[T], b: &[T]| (squared_distance(a, b).to_f64().sqrt() / sample.unit) as f32;
        // A row outside the sample is nearer or farther than its atom by its own last step.
        let own_routes = |(row, &atom): (usize, &u32)| {
            let row = job.canonical.points.row(row);
            of_atom[atom as usize].map(|route| match route.cluster {
                NONE => route,
                _ => {
                    let nearer =
                        distance(site(atom), site(route.via)) - distance(row, site(route.via));
                    Route { length: (route.length - nearer).clamp(1e-3, 1e12), ..route }
                }
            })
        };
        let routes =
            atom_of_row.par_iter().enumerate().with_min_len(1024).map(own_routes).collect();
        Self { sample, partition, atom_of_row, routes, landmarks: partition.representatives() }
    }

    /// Writes a row's cost of joining each of `clusters`.
    pub fn write(&self, row: usize, clusters: &[u32], costs: &mut [f64]) {
        let (atom, routes) = (self.atom_of_row[row], &self.routes[row]);
        let own = self.partition.labels[atom as usize];
        let longest = routes.iter().map(|route| route.length).fold(0.0, f32::max);
        for (cost, &cluster) in costs.iter_mut().zip(clusters) {
            let length = match routes.iter().find(|route| route.cluster == cluster) {
                _ if cluster == own => 0.0,
                Some(route) => route.length,
                None => {
                    let landmark = self.sample.modelled(self.landmarks[cluster as usize]);
                    2.0 * (longest + squared_distance(self.sample.modelled(atom), landmark).sqrt())
                }
            };
            *cost = f64::from(length).powi(2);
        }
    }
}

/// The share of the sample that the graph does not connect to the largest piece of its cluster.
pub(super) fn stray_share(sample: &Sample, partition: &Partition) -> f32 {
    let (labels, mut sets) = (&partition.labels, UnionFind::new(sample.len()));
    for (row, &label) in (0..).zip(labels) {
        for (other, tie) in sample.ties_of(row) {
            if (tie.close > 0.0 || tie.in_tree) && labels[other as usize] == label {
                sets.union(row, other);
            }
        }
    }
    let (mut masses, mut largest) = (vec![0.0; sample.len()], vec![0.0f32; partition.clusters]);
    for ((row, &label), weight) in (0..).zip(labels).zip(&sample.weights) {
        let mass = &mut masses[sets.find(row) as usize];
        *mass += weight;
        largest[label as usize] = largest[label as usize].max(*mass);
    }
    1.0 - largest.iter().sum::<f32>() / sample.len() as f32
}

/// Dijkstra's algorithm from every cluster at once, keeping each row's first few arrivals.
fn shortest_routes(sample: &Sample, partition: &Partition) -> Vec<Routes> {
    let steps = |row: u32| {
        let short = sample.ties_of(row).filter(|(_, tie)| tie.close > 0.0 || tie.in_tree);
        // A step that is long for its surroundings crosses a gap, and counts for more.
        short.map(move |(other, tie)| {
            let spacing =
                sample.spots[row as usize].radii[0].max(sample.spots[other as usize].radii[0]);
            (other, tie.length * (tie.length / spacing).clamp(1.0, 4.0))
        })
    };
    let labels = &partition.labels;
    let mut routes =
        vec![[Route { cluster: NONE, length: 0.0, via: 0 }; NEAREST_CLUSTERS]; sample.len()];
    let open_place = |routes: &Routes, row: u32, cluster: u32| {
        let place =
            routes.iter().position(|route| route.cluster == NONE || route.cluster == cluster)?;
        (routes[place].cluster == NONE && labels[row as usize] != cluster).then_some(place)
    };
    let mut queue = BinaryHeap::new();
    for (row, &cluster) in (0..).zip(labels) {
        let across = steps(row).filter(|&(other, _)| labels[other as usize] != cluster);
        queue.extend(across.map(|(other, step)| Reverse((step.to_bits(), other, cluster, row))));
    }
    while let Some(Reverse((length, row, cluster, via))) = queue.pop() {
        let Some(place) = open_place(&routes[row as usize], row, cluster) else { continue };
        let length = f32::from_bits(length);
        routes[row as usize][place] = Route { cluster, length, via };
        let onward = steps(row)
            .filter(|&(other, _)| open_place(&routes[other as usize], other, cluster).is_some());
        queue.extend(
            onward.map(|(other, step)| Reverse(((length + step).to_bits(), other, cluster, row))),
        );
    }
    routes
}
