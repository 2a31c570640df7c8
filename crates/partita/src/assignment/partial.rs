//! The solver's steps for rows that are held elsewhere, of which only a few are at hand.

use super::UNASSIGNED;
use super::costs::{Choice, Costs};
use super::distances::Distances;
use super::network::Share;
use super::tiles::Tiles;
use super::transport::{Bounds, Problem, choose_all};
use crate::{Points, Real, Result, Run};

/// Each row's cheapest centre under `prices`, with its margin.
pub(crate) fn cheapest_centres<T: Real>(
    points: &Points<T>,
    centres: &Points<f64>,
    prices: &[f64],
    run: &Run,
) -> Result<Vec<Choice>> {
    let tiles = Tiles::new(points, None);
    choose_all(&*Distances::new(&tiles, centres).quotes(prices.to_vec()), points.rows(), run)
}

/// Weighted rows that make the moves on behalf of all rows.
pub(crate) struct Delegates<'a> {
    pub points: &'a Points<'a, f64>,
    pub weights: &'a [u32],
    /// The cheapest centre of each under the starting prices.
    pub labels: &'a [u32],
}

impl Delegates<'_> {
    /// Brings clusters of the given `sizes` within the bounds, as far as the weights allow. Updates
    /// `prices`, and returns what leaves its cluster, by row.
    pub fn moves(
        &self,
        centres: &Points<f64>,
        sizes: &[i64],
        (lower, upper): (&[usize], &[usize]),
        prices: &mut Vec<f64>,
        run: &Run,
    ) -> Result<Vec<Share>> {
        let mut own_sizes = vec![0; sizes.len()];
        for (&label, &weight) in self.labels.iter().zip(self.weights) {
            own_sizes[label as usize] += i64::from(weight);
        }
        let all_rows = sizes.iter().sum::<i64>() as usize;
        let bounds = Bounds::new(lower, upper, all_rows).for_sample(sizes, &own_sizes, 1);
        let tiles = Tiles::new(self.points, None);
        let costs = Distances::new(&tiles, centres);
        let rows = self.points.rows();
        let problem = Problem { costs: &costs, rows, weights: Some(self.weights), bounds: &bounds };
        let mut labels = vec![UNASSIGNED; rows];
        let mut shares = problem.solve(prices, &mut labels, run)?;
        shares.iter().for_each(|share| labels[share.row as usize] = UNASSIGNED);
        let whole = (0..).zip(labels).filter(|&(_, cluster)| cluster != UNASSIGNED);
        let amount = |row: u32| self.weights[row as usize];
        shares.extend(whole.map(|(row, cluster)| Share { row, cluster, amount: amount(row) }));
        shares.retain(|share| share.cluster != self.labels[share.row as usize]);
        shares.sort_unstable();
        Ok(shares)
    }
}
