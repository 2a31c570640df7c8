//! Ways out of a local optimum: move a centre elsewhere, or let two clusters trade their bounds.

use rand::RngExt;

use super::lloyd::Solution;
use super::sums::gap;
use crate::run::Random;
use crate::{Points, Real};

/// Centres and their prices: where a descent starts.
#[derive(Debug, Clone)]
pub(super) struct Start {
    pub centres: Points<'static, f64>,
    pub prices: Vec<f64>,
}

/// A random change to a solution, for a descent to make the best of.
pub(super) fn perturb<T: Real>(
    points: &Points<T>,
    (lower, upper): (&[usize], &[usize]),
    solution: &Solution,
    prices: &[f64],
    random: &mut Random,
) -> Start {
    let (clusters, columns) = (prices.len(), points.columns());
    let (mut centres, mut prices) = (solution.centres.values().to_vec(), prices.to_vec());
    let mut moved = random.random_range(0..clusters);
    let unlike = |&other: &usize| (lower[other], upper[other]) != (lower[moved], upper[moved]);
    let partners: Vec<usize> = (0..clusters).filter(unlike).collect();
    if !partners.is_empty() && random.random_bool(0.5) {
        let partner = partners[random.random_range(0..partners.len())];
        (0..columns).for_each(|at| centres.swap(moved * columns + at, partner * columns + at));
        prices.swap(moved, partner);
    } else {
        // A high price marks a cluster that struggles for rows, and a low one a crowded place.
        let rival = random.random_range(0..clusters);
        if prices[rival] > prices[moved] {
            moved = rival;
        }
        let net_cost = |&row: &usize| {
            let label = solution.labels[row] as usize;
            gap(points.row(row), solution.centres.row(label)) - prices[label]
        };
        let rows = [(); 2].map(|()| random.random_range(0..points.rows()));
        let row = if net_cost(&rows[0]) > net_cost(&rows[1]) { rows[0] } else { rows[1] };
        let centre = centres[moved * columns..].iter_mut();
        centre.zip(points.row(row)).for_each(|(centre, value)| *centre = value.to_f64());
        prices[moved] = prices[solution.labels[row] as usize];
    }
    Start { centres: Points::trusted(centres, columns), prices }
}

/// Reorders centres so that those which drew the most rows get the largest bounds.
pub(super) fn match_sizes(
    natural: &Solution,
    lower: &[usize],
    upper: &[usize],
) -> Points<'static, f64> {
    let mut sizes = vec![0; lower.len()];
    natural.labels.iter().for_each(|&label| sizes[label as usize] += 1);
    let mut by_size: Vec<u32> = (0..lower.len() as u32).collect();
    let mut by_bound = by_size.clone();
    by_size.sort_by_key(|&cluster| sizes[cluster as usize]);
    by_bound.sort_by_key(|&cluster| lower[cluster as usize] + upper[cluster as usize]);
    let mut order = vec![0; lower.len()];
    by_bound.iter().zip(by_size).for_each(|(&slot, cluster)| order[slot as usize] = cluster);
    natural.centres.select(&order)
}
