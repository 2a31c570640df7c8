//! The solver's steps for rows that are held elsewhere, of which only a few are at hand.

use super::UNASSIGNED;
use super::costs::{Choice, Costs};
use super::distances::Distances;
use super::network::Share;
use super::tiles::Tiles;
use super::transport::{Bounds, Problem, choose_all};
use crate::constraints::Resolved;
use crate::points::squared_distance;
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
    pub points: Points<'a, f64>,
    pub weights: &'a [u32],
    /// Where each is counted in the sizes of all rows.
    pub labels: &'a [u32],
}

impl Delegates<'_> {
    /// The weight in each cluster.
    pub fn sizes(&self, clusters: usize) -> Vec<i64> {
        let mut sizes = vec![0; clusters];
        for (&label, &weight) in self.labels.iter().zip(self.weights) {
            sizes[label as usize] += i64::from(weight);
        }
        sizes
    }

    /// What some moves add to the sum of squared distances.
    pub fn added_cost(&self, centres: &Points<f64>, moves: &[Share]) -> f64 {
        let added = |&Share { row, cluster, amount }: &Share| {
            let (values, own) = (self.points.row(row as usize), self.labels[row as usize]);
            let cost = |cluster: u32| squared_distance(values, centres.row(cluster as usize));
            f64::from(amount) * (cost(cluster) - cost(own))
        };
        moves.iter().map(added).sum()
    }

    /// Brings clusters of the given `sizes` within their bounds, as far as the weights allow.
    /// Returns what leaves its cluster, by row, and the new prices.
    pub fn moves(
        &self,
        centres: &Points<f64>,
        prices: &[f64],
        sizes: &[i64],
        resolved: &Resolved,
        run: &Run,
    ) -> Result<(Vec<Share>, Vec<f64>)> {
        let bounds = Bounds::new(resolved.min_sizes(), resolved.max_sizes(), resolved.rows());
        let bounds = bounds.for_sample(sizes, &self.sizes(sizes.len()), 1);
        let (tiles, mut prices) = (Tiles::new(&self.points, None), prices.to_vec());
        let costs = Distances::new(&tiles, centres);
        let rows = self.points.rows();
        let problem = Problem { costs: &costs, rows, weights: Some(self.weights), bounds: &bounds };
        let mut labels = vec![UNASSIGNED; rows];
        let mut shares = problem.solve(&mut prices, &mut labels, run)?;
        shares.iter().for_each(|share| labels[share.row as usize] = UNASSIGNED);
        let whole = (0..).zip(labels).filter(|&(_, cluster)| cluster != UNASSIGNED);
        let amount = |row: u32| self.weights[row as usize];
        shares.extend(whole.map(|(row, cluster)| Share { row, cluster, amount: amount(row) }));
        shares.retain(|share| share.cluster != self.labels[share.row as usize]);
        shares.sort_unstable();
        Ok((shares, prices))
    }
}
