//! Lloyd's iteration when a pass brings back only each cluster's size and sum.
//!
//! Those totals are exact, but for sizes that are a little off. A fixed sample estimates only the
//! *difference* that correcting them makes, so its noise shrinks with the correction.

use super::Pass;
use crate::assignment::{Delegates, Share, cheapest_centres, runs_of_equal_rows};
use crate::constraints::Resolved;
use crate::kmeans::{KMeansOptions, Momentum, Stop, Sums, gap, reseed_empty};
use crate::points::{Canonical, Centring, squared_distance};
use crate::{Points, Real, Result, Run};

/// The descent also ends after this many steps that are within a multiple of their sampling noise.
const NOISY_STEPS: usize = 6;
const NOISE_ALLOWANCE: f64 = 2.0;

#[derive(Debug)]
pub(super) struct Descent {
    /// The sample's distinct working rows, and how many of all rows each stands for.
    sample: Points<'static, f64>,
    weights: Vec<u32>,
    stride: u32,
    stop: Stop,
    momentum: Momentum,
    iterations: usize,
    noisy_steps: usize,
}

impl Descent {
    pub fn new<T: Real>(
        sample: &Points<T>,
        all_rows: usize,
        options: &KMeansOptions,
        momentum: Momentum,
    ) -> Self {
        let stop = Stop::new(sample, options.max_iter, options.tol);
        let stride = (all_rows as f64 / sample.rows() as f64).round() as u32;
        let Canonical { points: sorted, order, .. } = Canonical::new(sample, Centring::None);
        let every_row = || ((0..sample.rows() as u32).collect(), vec![1; sample.rows()]);
        let (firsts, copies) = runs_of_equal_rows(&sorted).unwrap_or_else(every_row);
        let rows = firsts.iter().flat_map(|&first| sample.row(order[first as usize] as usize));
        let values: Vec<f64> = rows.map(|value| value.to_f64()).collect();
        let weights = copies.iter().map(|copies| copies.saturating_mul(stride)).collect();
        let sample = Points::trusted(values, sample.columns());
        Self { sample, weights, stride, stop, momentum, iterations: 0, noisy_steps: 0 }
    }

    /// Prices under which the sample, and so roughly all rows, meet the bounds.
    pub fn set_first_prices(&self, pass: &mut Pass, resolved: &Resolved, run: &Run) -> Result<()> {
        let labels = self.labels(pass, run)?;
        let delegates = self.delegates(&labels);
        let sizes = delegates.sizes(resolved.clusters());
        pass.prices = delegates.moves(&pass.centres(), &pass.prices, &sizes, resolved, run)?.1;
        Ok(())
    }

    /// Moves the centres of `pass` on from its totals. Returns the iterations once they are final.
    pub fn step(
        &mut self,
        pass: &mut Pass,
        totals: &Sums,
        resolved: &Resolved,
        run: &Run,
    ) -> Result<Option<usize>> {
        let (labels, centres) = (self.labels(pass, run)?, pass.centres());
        let delegates = self.delegates(&labels);
        let (moves, prices) =
            delegates.moves(&centres, &pass.prices, &totals.sizes, resolved, run)?;
        let sums = totals.after(&delegates, &moves);
        let mut means = sums.means(&centres);
        reseed_empty(&self.sample, &labels, &sums.sizes, &mut means);
        let noise = NOISE_ALLOWANCE * self.noise(&labels, &moves, &centres, &sums.sizes);
        let beyond_tolerance = squared_distance(&means, centres.values()) - self.stop.tolerance;
        self.noisy_steps = if beyond_tolerance <= noise {
            self.noisy_steps + 1
        } else {
            self.noisy_steps.saturating_sub(1)
        };
        let still = beyond_tolerance <= 0.0 || self.noisy_steps >= NOISY_STEPS;
        self.iterations += 1;
        if still {
            pass.prices = prices;
            return Ok(Some(self.iterations));
        }
        let last = self.iterations + 1 >= self.stop.max_iter;
        pass.centres = if last { means } else { self.momentum.next(&centres, means, &sums.sizes) };
        let delegates = self.delegates(&labels);
        pass.prices = delegates.moves(&pass.centres(), &prices, &totals.sizes, resolved, run)?.1;
        Ok(last.then_some(self.iterations + 1))
    }

    fn labels(&self, pass: &Pass, run: &Run) -> Result<Vec<u32>> {
        let choices = cheapest_centres(&self.sample, &pass.centres(), &pass.prices, run)?;
        Ok(choices.iter().map(|choice| choice.cluster).collect())
    }

    fn delegates<'a>(&'a self, labels: &'a [u32]) -> Delegates<'a> {
        Delegates { points: self.sample.view(), weights: &self.weights, labels }
    }

    /// The part of the centres' squared moves that comes from sampling the rows that cross.
    fn noise(&self, labels: &[u32], moves: &[Share], centres: &Points<f64>, sizes: &[i64]) -> f64 {
        // A row that the sample holds several times is common, and its moves are no guess.
        let guessed = |share: &&Share| self.weights[share.row as usize] == self.stride;
        let variance = |&Share { row, cluster, amount }: &Share| {
            let pull = |cluster: u32| {
                let size = sizes[cluster as usize].max(1) as f64;
                gap(self.sample.row(row as usize), centres.row(cluster as usize)) / (size * size)
            };
            f64::from(amount) * f64::from(amount - 1) * (pull(labels[row as usize]) + pull(cluster))
        };
        moves.iter().filter(guessed).map(variance).sum()
    }
}
