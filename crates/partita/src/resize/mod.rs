//! Meeting size constraints on a given partition while changing it as little as possible
//! (Zhu, Wang and Li, "Data clustering with size constraints", 2010).
//!
//! With exact sizes `nb` for clusters of `na` rows, the program maximises the sum over clusters
//! of the rows kept, each divided by `√(na · nb)`. Under bounds it keeps the most rows.
//!
//! ```
//! use partita::constraints::Sizes;
//! use partita::resize::{ResizeOptions, resize};
//! use partita::{Points, Run};
//!
//! let points = Points::new(vec![0.0, 1.0, 6.0, 9.0], 1)?;
//! let (options, sizes) = (ResizeOptions::default(), Sizes::exact([2, 2]).into());
//! let resized = resize(&[0, 0, 0, 1], Some(&points), &options, &sizes, &Run::default())?;
//! assert_eq!((resized.labels, resized.moved), (vec![0, 0, 1, 1], 1));
//! # Ok::<(), partita::Error>(())
//! ```

mod blocks;
mod ceiling;
mod linked;
mod moves;
mod pairing;
#[cfg(test)]
mod tests;

use rand::seq::SliceRandom;

use crate::constraints::{Resolved, Review};
use crate::error::require;
use crate::points::{Canonical, Centring};
use crate::{Constraints, Metric, Points, Real, Result, Run};
use moves::Given;

/// Which cluster gets which entry of a list of sizes or bounds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Pairing {
    /// The pairing under which the fewest rows move. Pins, and load bounds per cluster, already
    /// tell the clusters apart, and make this [`Self::AsGiven`].
    #[default]
    Best,
    /// Cluster `j` gets the `j`-th entry.
    AsGiven,
}

/// The settings of [`resize`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ResizeOptions {
    /// Which cluster gets which size.
    pub pairing: Pairing,
    /// How distances between features are measured.
    pub metric: Metric,
}

/// A partition that meets the constraints, and how far it is from the given one.
#[derive(Debug, Clone, PartialEq)]
pub struct Resized {
    /// The new cluster of each row; clusters keep their numbers.
    pub labels: Vec<u32>,
    /// The rows whose cluster changed.
    pub moved: usize,
    /// `‖AAᵀ − BBᵀ‖`: the root of the number of ordered pairs of rows that were joined or parted.
    pub distance: f64,
    /// Whether no valid partition does better in the program.
    pub proved_best: bool,
    /// Each bound, as paired, beside the value reached.
    pub review: Review,
}

/// Moves rows between the clusters of `labels`, numbered from 0, until `constraints` hold.
///
/// Many answers are equally good. With `points`, the one that adds least squared distance to the
/// given clusters' means wins. Without, rows move in large blocks, drawn with the run's seed.
pub fn resize<T: Real>(
    labels: &[u32],
    points: Option<&Points<T>>,
    options: &ResizeOptions,
    constraints: &Constraints,
    run: &Run,
) -> Result<Resized> {
    let rows = labels.len();
    let clusters = labels.iter().max().map_or(0, |&largest| largest as usize + 1);
    require!(rows > 0, "there are no labels to resize");
    require!(clusters <= rows, "label {} is not below the number of rows, {rows}", clusters - 1);
    if let Some(found) = points.map(Points::rows) {
        require!(found == rows, "there are {rows} labels for {found} rows");
    }
    if let Some(implied) = constraints.implied_clusters(rows)? {
        require!(
            implied == clusters,
            "the sizes are for {implied} clusters, but the labels have {clusters}"
        );
    }
    let resolved = constraints.resolve(rows, clusters)?;
    run.install(|| {
        let numbered = !constraints.pinned.is_empty()
            || constraints.loads.iter().any(|load| load.min.len() > 1 || load.max.len() > 1);
        let (paired, best_pairing) = match options.pairing {
            Pairing::Best if !numbered => pairing::best(&counts(labels, clusters), &resolved, run)?,
            _ => (resolved, true),
        };
        let (new, best_moves) = in_working_order(labels, points, options.metric, &paired, run)?;
        paired.verify(&new)?;
        Ok(Resized {
            moved: labels.iter().zip(&new).filter(|(old, new)| old != new).count(),
            distance: distance(labels, &new, clusters),
            proved_best: best_pairing && best_moves,
            review: paired.review(&new),
            labels: new,
        })
    })
}

/// About the peak beside the working copy, as measured.
const BYTES_PER_ROW: usize = 200;

/// Solves in an order that says nothing about the rows: by value, or else shuffled. The file's
/// order would leak the answer when it is sorted by class.
fn in_working_order<T: Real>(
    labels: &[u32],
    points: Option<&Points<T>>,
    metric: Metric,
    resolved: &Resolved,
    run: &Run,
) -> Result<(Vec<u32>, bool)> {
    let (order, features, working) = match points {
        Some(points) => {
            points.require_room(BYTES_PER_ROW)?;
            let mut canonical = Canonical::new(&metric.embed(points)?, Centring::Median);
            let mut start = 0;
            for end in 1..=labels.len() {
                if end == labels.len() || canonical.points.row(end) != canonical.points.row(start) {
                    canonical.order[start..end].sort_by_key(|&row| labels[row as usize]);
                    start = end;
                }
            }
            let working = resolved.in_working_order(&mut canonical);
            (canonical.order, Some(canonical.points), working)
        }
        None => {
            let mut order: Vec<u32> = (0..labels.len() as u32).collect();
            order.shuffle(&mut run.random("resize", 0));
            let working = resolved.reordered(&order);
            (order, None, working)
        }
    };
    let old = order.iter().map(|&row| labels[row as usize]).collect();
    let (new, proved) =
        linked::solve(&Given::new(old, features, resolved.clusters()), &working, run)?;
    let mut restored = vec![0; labels.len()];
    order.iter().zip(new).for_each(|(&row, label)| restored[row as usize] = label);
    Ok((restored, proved))
}

/// The number of rows with each label.
fn counts<'a>(labels: impl IntoIterator<Item = &'a u32>, clusters: usize) -> Vec<usize> {
    let mut counts = vec![0; clusters];
    labels.into_iter().for_each(|&label| counts[label as usize] += 1);
    counts
}

/// `‖AAᵀ − BBᵀ‖` from the contingency table.
fn distance(old: &[u32], new: &[u32], clusters: usize) -> f64 {
    let squares = |counts: Vec<usize>| counts.iter().map(|&n| (n as u64).pow(2)).sum::<u64>();
    let kept = old.iter().zip(new).filter(|(old, new)| old == new).map(|(old, _)| old);
    let mut moves: Vec<_> = old.iter().zip(new).filter(|(old, new)| old != new).collect();
    moves.sort_unstable();
    let blocks = moves.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
    let shared = squares(counts(kept, clusters)) + squares(blocks);
    ((squares(counts(old, clusters)) + squares(counts(new, clusters)) - 2 * shared) as f64).sqrt()
}
