//! The assignment of rows that carry weights and may be split between clusters.

use super::costs::{Listed, Offer};
use super::transport::{Bounds, Problem};
use crate::error::impossible_if;
use crate::{Result, Run};

/// Solves for rows of positive `weights`, with costs and prices per unit of weight, starting from
/// `prices` and `labels`. A row that is split gets the cluster that has most of it.
pub(crate) fn solve_weighted(
    weights: &[u32],
    offers: &(dyn Fn(usize, &mut Vec<Offer>) + Sync),
    (lower, upper): (&[usize], &[usize]),
    prices: &mut Vec<f64>,
    labels: &mut [u32],
    run: &Run,
) -> Result<()> {
    let total = weights.iter().map(|&weight| weight as usize).sum();
    let bounds = Bounds::new(lower, upper, total);
    impossible_if!(!bounds.admit(total), "the bounds cannot hold a weight of {total}");
    let (costs, rows) = (&Listed(offers), weights.len());
    let problem =
        Problem { costs, rows, weights: (total > rows).then_some(weights), bounds: &bounds };
    for shares in problem.solve(prices, labels, run)?.chunk_by(|a, b| a.row == b.row) {
        let largest = shares.iter().max_by_key(|share| share.amount).unwrap_or(&shares[0]);
        labels[largest.row as usize] = largest.cluster;
    }
    Ok(())
}
