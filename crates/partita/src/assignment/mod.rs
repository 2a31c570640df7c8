//! The exact assignment of rows to clusters whose sizes have lower and upper bounds.
//!
//! Every cluster has a price and every row takes its least `cost - price`. The assignment is
//! optimal once the sizes hold, positive prices are only on clusters at their lower bound, and
//! negative prices only on clusters at their upper bound. Shortest paths between *clusters* find
//! such prices, looking only at rows near a boundary, so no table of rows by clusters is built.

mod centre_assigner;
mod centre_tree;
mod costs;
mod distances;
mod kernel;
mod moves;
mod network;
mod partial;
mod paths;
mod rough;
mod sleepers;
#[cfg(test)]
mod tests;
mod tiles;
mod transport;
mod weighted;

pub(crate) use centre_assigner::{CentreAssigner, runs_of_equal_rows};
pub(crate) use costs::Choice;
pub use costs::Offer;
pub(crate) use network::Share;
pub(crate) use partial::{Delegates, cheapest_centres};
pub(crate) use tiles::{bearable_scale, largest_value};
pub(crate) use transport::{sample_pick, systematic_sample};
pub(crate) use weighted::solve_weighted;

use crate::error::require;
use crate::{Error, Result, Run};
use costs::Listed;
use transport::{Bounds, Problem};

/// An optimal assignment and the prices that prove it.
#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    /// The cluster of each row.
    pub labels: Vec<u32>,
    /// The price of each cluster; pass them to a similar problem to solve it faster.
    pub prices: Vec<f64>,
}

/// Assigns `rows` rows at the least total cost, with `lower[j]..=upper[j]` of them in cluster `j`.
///
/// `offers(row, list)` pushes the clusters that the row may join, each at most once. It is called
/// on demand, often more than once for a row. An infinite cost forbids the cluster.
///
/// ```
/// use partita::Run;
/// use partita::assignment::{Offer, solve};
///
/// let costs = [[0.0, 16.0], [10.0, 34.0]];
/// let offers = |row: usize, list: &mut Vec<Offer>| {
///     list.extend((0..).zip(costs[row]).map(|(cluster, cost)| Offer { cluster, cost }));
/// };
/// let assignment = solve(2, offers, &[1, 1], &[1, 1], None, &Run::default())?;
/// assert_eq!(assignment.labels, [1, 0]);
/// # Ok::<(), partita::Error>(())
/// ```
pub fn solve(
    rows: usize,
    offers: impl Fn(usize, &mut Vec<Offer>) + Sync,
    lower: &[usize],
    upper: &[usize],
    prices: Option<&[f64]>,
    run: &Run,
) -> Result<Assignment> {
    let clusters = lower.len();
    let mut prices = prices.map_or_else(|| vec![0.0; clusters], <[f64]>::to_vec);
    require!(
        clusters > 0 && upper.len() == clusters && prices.len() == clusters,
        "each cluster needs one lower bound, one upper bound and one price, not {clusters}, {} and {}",
        upper.len(),
        prices.len()
    );
    require!(prices.iter().all(|price| price.is_finite()), "prices must be finite");
    let bounds = Bounds::new(lower, upper, rows);
    if !bounds.admit(rows) {
        return Err(Error::Infeasible(format!("the size bounds cannot hold {rows} rows")));
    }
    let problem = Problem { costs: &Listed(&offers), rows, weights: None, bounds: &bounds };
    let mut labels = vec![UNASSIGNED; rows];
    run.install(|| problem.solve(&mut prices, &mut labels, run))?;
    Ok(Assignment { labels, prices })
}

/// The label of a row that has no cluster yet.
pub(crate) const UNASSIGNED: u32 = u32::MAX;
