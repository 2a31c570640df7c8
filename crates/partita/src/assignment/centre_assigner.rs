//! Assigns the same points to one set of centres after another, keeping the prices.

use rayon::prelude::*;

use super::UNASSIGNED;
use super::costs::{Costs, Offer, ROWS_PER_TASK};
use super::distances::Distances;
use super::network::Share;
use super::rough::Rough;
use super::tiles::Tiles;
use super::transport::{Bounds, Problem};
use crate::{Points, Real, Result, Run};

/// With more centres than this, turning rows on the fly is a small part of a pass.
const MOST_CENTRES_TO_KEEP_TILES: usize = 256;

/// The exact size-bounded assignment by squared distance. Identical rows that are neighbours, as
/// they are in canonical order, are solved as one row with a weight.
pub(crate) struct CentreAssigner<'a, T: Real> {
    tiles: Tiles<'a, T>,
    weights: Option<Vec<u32>>,
    /// The labels of the distinct rows, if there are weights.
    distinct_labels: Vec<u32>,
    bounds: Bounds,
    prices: Vec<f64>,
    rough: Rough,
}

impl<'a, T: Real> CentreAssigner<'a, T> {
    /// The bounds must admit the rows.
    pub fn new(points: &'a Points<T>, lower: &[usize], upper: &[usize]) -> Self {
        let bounds = Bounds::new(lower, upper, points.rows());
        debug_assert!(bounds.admit(points.rows()));
        let (firsts, weights) = runs_of_equal_rows(points).unzip();
        let mut tiles = Tiles::new(points, firsts);
        if lower.len() <= MOST_CENTRES_TO_KEEP_TILES {
            tiles.keep();
        }
        let distinct_labels = vec![UNASSIGNED; weights.as_ref().map_or(0, Vec::len)];
        Self {
            tiles,
            weights,
            distinct_labels,
            bounds,
            prices: vec![0.0; lower.len()],
            rough: Rough::new(),
        }
    }

    /// The prices that prove the last assignment optimal.
    pub fn prices(&self) -> &[f64] {
        &self.prices
    }

    /// Starts the next assignment from other prices.
    pub fn set_prices(&mut self, prices: &[f64]) {
        self.prices.copy_from_slice(prices);
        self.rough = Rough::new();
    }

    /// Like [`Self::assign`], but with many large clusters it may miss the bounds by a little to
    /// save most of the work, and then returns false.
    pub fn approach(
        &mut self,
        centres: &Points<f64>,
        labels: &mut [u32],
        run: &Run,
    ) -> Result<bool> {
        let (rows, clusters) = (self.tiles.rows(), centres.rows());
        if self.weights.is_some() || !self.rough.pays(rows, clusters) {
            return self.assign(centres, labels, run).map(|()| true);
        }
        let costs = &Distances::new(&self.tiles, centres);
        let problem = Problem { costs, rows, weights: None, bounds: &self.bounds };
        self.rough.assign(&problem, &mut self.prices, labels, run)?;
        Ok(false)
    }

    /// Overwrites `labels`, which hold an earlier assignment or [`UNASSIGNED`].
    pub fn assign(&mut self, centres: &Points<f64>, labels: &mut [u32], run: &Run) -> Result<()> {
        let problem = Problem {
            costs: &Distances::new(&self.tiles, centres),
            rows: self.tiles.rows(),
            weights: self.weights.as_deref(),
            bounds: &self.bounds,
        };
        let Some(weights) = &self.weights else {
            return problem.solve(&mut self.prices, labels, run).map(drop);
        };
        let split = problem.solve(&mut self.prices, &mut self.distinct_labels, run)?;
        for ((row, &weight), &label) in (0..).zip(weights).zip(&self.distinct_labels) {
            labels[self.tiles.source(row)..][..weight as usize].fill(label);
        }
        for shares in split.chunk_by(|a, b| a.row == b.row) {
            let mut next = self.tiles.source(shares[0].row);
            for &Share { cluster, amount, .. } in shares {
                labels[next..][..amount as usize].fill(cluster);
                next += amount as usize;
            }
        }
        Ok(())
    }

    /// `(row, cluster)` for each row's few cheapest clusters under the present prices, if the
    /// row's margin to it is at most `reach` times its squared distance.
    pub fn near_clusters(
        &self,
        centres: &Points<f64>,
        (depth, reach): (usize, f64),
        run: &Run,
    ) -> Result<Vec<(u32, u32)>> {
        let distances = Distances::new(&self.tiles, centres);
        let quotes = distances.quotes(self.prices.clone());
        let rows: Vec<u32> = (0..self.tiles.rows() as u32).collect();
        let tasks = rows.par_chunks(ROWS_PER_TASK).map(|rows| {
            let mut near = Vec::new();
            for (&row, (offers, _)) in rows.iter().zip(quotes.shortlist(rows, depth).iter()) {
                let first = self.tiles.source(row) as u32;
                let copies = self.weights.as_ref().map_or(1, |weights| weights[row as usize]);
                let net = |offer: &Offer| offer.net(&self.prices);
                let least = offers.iter().map(net).fold(f64::INFINITY, f64::min);
                let close = offers.iter().filter(|offer| net(offer) - least <= reach * offer.cost);
                for copy in first..first + copies {
                    near.extend(close.clone().map(|offer| (copy, offer.cluster)));
                }
            }
            run.check().map(|()| near)
        });
        Ok(tasks.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// The first row and the length of each run of equal rows, unless every run is one row.
pub(crate) fn runs_of_equal_rows<T: Real>(points: &Points<T>) -> Option<(Vec<u32>, Vec<u32>)> {
    let repeats = |row: usize| row > 0 && points.row(row) == points.row(row - 1);
    (0..points.rows()).any(repeats).then(|| {
        let firsts: Vec<u32> =
            (0..points.rows() as u32).filter(|&r| !repeats(r as usize)).collect();
        let ends = firsts.iter().copied().skip(1).chain([points.rows() as u32]);
        let lengths = firsts.iter().zip(ends).map(|(first, end)| end - first).collect();
        (firsts, lengths)
    })
}
