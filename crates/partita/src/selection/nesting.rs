//! One cluster against the pool's hierarchies: do they find it too, and do they split it well?

use super::Features;
use super::outline::SEPARATIONS;
use crate::pool::Dendrogram;

/// A split counts as inside a cluster that holds this share of both its sides.
const INSIDE: f32 = 0.6;
/// A split is major when its smaller side is this share of the cluster.
const MAJOR: f32 = 0.15;
/// Stands for "no such split", below any real separation.
const NO_SPLIT: f32 = -1.5;

/// A hierarchy with the separation of each of its splits.
pub(super) struct Nesting<'a> {
    dendrogram: &'a Dendrogram,
    /// For each merge, the weaker side's separation by each measure.
    separations: Vec<[f32; SEPARATIONS]>,
    sizes: Vec<f32>,
    /// For each node, the log of the range of cluster counts over which it exists.
    lifetimes: Vec<f32>,
}

impl<'a> Nesting<'a> {
    /// `separation(count, row)` is that of the row's cluster in the cut with `count` clusters.
    pub fn new(
        dendrogram: &'a Dendrogram,
        separation: impl Fn(usize, u32) -> [f32; SEPARATIONS],
    ) -> Self {
        let leaves = dendrogram.leaves.clusters;
        let mut sizes: Vec<f32> =
            dendrogram.leaves.sizes().into_iter().map(|size| size as f32).collect();
        let mut lifetimes = vec![(leaves as f32 + 1.0).ln(); leaves];
        let mut separations = Vec::new();
        for (count, sides) in (2..=leaves).rev().zip(&dendrogram.merges) {
            let [first, second] = sides.map(|(_, row)| separation(count, row));
            separations.push(std::array::from_fn(|measure| first[measure].min(second[measure])));
            sides.iter().for_each(|&(node, _)| lifetimes[node as usize] -= (count as f32).ln());
            sizes.push(sizes[sides[0].0 as usize] + sizes[sides[1].0 as usize]);
            lifetimes.push((count as f32).ln());
        }
        Self { dendrogram, separations, sizes, lifetimes }
    }
}

pub(super) fn describe(nestings: &[Nesting], rows: &[u32]) -> Features {
    let count = rows.len() as f32;
    let (mut any, mut major) = ([NO_SPLIT; SEPARATIONS], [NO_SPLIT; SEPARATIONS]);
    let (mut features, mut shared) = (Features::new(), Vec::new());
    for nesting in nestings {
        let Dendrogram { leaves, merges } = nesting.dendrogram;
        shared.clear();
        shared.resize(leaves.clusters, 0.0f32);
        rows.iter().for_each(|&row| shared[leaves.labels[row as usize] as usize] += 1.0);
        for (sides, separation) in merges.iter().zip(&nesting.separations) {
            let [first, second] =
                sides.map(|(node, _)| (shared[node as usize], nesting.sizes[node as usize]));
            shared.push(first.0 + second.0);
            if first.0 >= INSIDE * first.1 && second.0 >= INSIDE * second.1 {
                (0..SEPARATIONS)
                    .for_each(|measure| any[measure] = any[measure].max(separation[measure]));
                if first.0.min(second.0) >= MAJOR * count {
                    (0..SEPARATIONS).for_each(|measure| {
                        major[measure] = major[measure].max(separation[measure])
                    });
                }
            }
        }
        let mut best = (0.0, 0);
        for (node, (&shared, size)) in shared.iter().zip(&nesting.sizes).enumerate() {
            if shared > best.0 * (count + size - shared) {
                best = (shared / (count + size - shared), node);
            }
        }
        features.extend([1.0 - (1.0 - best.0).max(0.0).sqrt(), best.0 * nesting.lifetimes[best.1]]);
    }
    features.extend(any.into_iter().chain(major));
    features
}
