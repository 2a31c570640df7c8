//! Hierarchies that cut a spanning tree where the most lies on both sides of a gap or valley.

use super::Sample;
use super::hierarchy::Merges;
use crate::union_find::UnionFind;

/// How much a side's size counts beside the width of a gap, and beside the depth of a valley.
const GAP_SIZE_POWER: f64 = 0.6;
const SADDLE_SIZE_POWER: f64 = 0.25;

/// A cluster as it grows from its densest row outwards.
#[derive(Clone, Copy)]
struct Mode {
    mass: f64,
    /// The sum of weight over density.
    volume: f64,
    log_peak: f64,
}

impl Mode {
    /// The mass above a level of density (Stuetzle and Nugent's runt excess mass).
    fn excess(&self, log_level: f64) -> f64 {
        (self.mass - self.volume * log_level.exp()).max(0.0)
    }
}

/// Joins rows along `edges`, densest first, rates each join by its weaker side, and returns the
/// joins from the least important. Unlike in single linkage, an outlier is cut off last.
fn ranked(
    sample: &Sample,
    log_density: impl Fn(usize) -> f32,
    edges: impl Iterator<Item = (f32, u32, u32)>,
    importance: impl Fn(&Mode, f64) -> f64,
) -> Merges {
    let single = |(row, &weight): (usize, &f32)| {
        let (mass, log_peak) = (f64::from(weight), f64::from(log_density(row)));
        Mode { mass, volume: mass * (-log_peak).exp(), log_peak }
    };
    let mut modes: Vec<Mode> = sample.weights.iter().enumerate().map(single).collect();
    let mut sets = UnionFind::new(sample.len());
    let mut joins = Vec::with_capacity(sample.len());
    for (level, a, b) in edges {
        let roots = [sets.find(a), sets.find(b)];
        let Some(root) = sets.union(roots[0], roots[1]) else { continue };
        let [first, second] = roots.map(|root| modes[root as usize]);
        joins.push((importance(&first, level.into()).min(importance(&second, level.into())), a, b));
        modes[root as usize] = Mode {
            mass: first.mass + second.mass,
            volume: first.volume + second.volume,
            log_peak: first.log_peak.max(second.log_peak),
        };
    }
    joins.sort_by(|a, b| a.0.total_cmp(&b.0));
    joins.into_iter().map(|(_, a, b)| (a, b)).collect()
}

/// Cuts the minimum spanning tree by an edge's length times a power of the smaller side.
pub(super) fn by_gaps(sample: &Sample) -> Merges {
    let level = |low: u32, high: u32| {
        sample.ties_of(low).find(|tie| tie.0 == high).map_or(0.0, |tie| -tie.1.length.ln())
    };
    let edges =
        sample.near.tree.iter().map(|edge| (level(edge.low, edge.high), edge.low, edge.high));
    ranked(
        sample,
        |row| -sample.spots[row].log_nearest,
        edges,
        |mode, level| GAP_SIZE_POWER * (mode.excess(level) + 1e-3).ln() - level,
    )
}

/// Cuts the graph by how far the lower peak rises above the saddle, at the close scale.
pub(super) fn by_peaks(sample: &Sample) -> Merges {
    at_saddles(sample, 0, |mode, level| (mode.log_peak - level).max(0.0).ln_1p())
}

/// Cuts the graph by how far the saddle lies below the mean density, at the wide scale. Chance
/// peaks do not move a mean, so large even clusters stay whole.
pub(super) fn by_valleys(sample: &Sample) -> Merges {
    at_saddles(sample, 1, |mode, level| ((mode.mass / mode.volume).ln() - level).max(0.0))
}

fn at_saddles(sample: &Sample, scale: usize, depth: impl Fn(&Mode, f64) -> f64) -> Merges {
    let mut edges = Vec::with_capacity(sample.len() * 4);
    for row in 0..sample.len() as u32 {
        let short = sample
            .ties_of(row)
            .filter(|&(other, tie)| other > row && (tie.close > 0.0 || tie.in_tree));
        // All of a row's ties uphill share one saddle; the shortest should win.
        edges.extend(
            short.map(|(other, tie)| (tie.saddle[scale] - 0.01 * tie.length.ln(), row, other)),
        );
    }
    edges.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let importance =
        |mode: &Mode, level: f64| mode.excess(level).powf(SADDLE_SIZE_POWER) * depth(mode, level);
    ranked(sample, |row| sample.spots[row].log_density[scale], edges.into_iter(), importance)
}
