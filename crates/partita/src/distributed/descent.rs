//! Lloyd's iteration when a pass brings back only each cluster's size and sum.
//!
//! Those totals are exact, but for sizes that are a little off. A fixed sample estimates only the
//! *difference* that correcting them makes, so its noise shrinks with the correction.

use super::pass::fingerprint;
use super::{Pass, Summary};
use crate::assignment::{Delegates, Share, cheapest_centres, runs_of_equal_rows};
use crate::constraints::Resolved;
use crate::kmeans::{KMeansOptions, Momentum, Stop, gap, reseed_empty};
use crate::points::{Canonical, Centring, squared_distance};
use crate::{Points, Real, Result, Run};

/// The descent also ends after this many steps that gain nothing and may be sampling noise: their
/// squared length is within this many times its estimate.
const NOISY_STEPS: usize = 3;
const NOISE_ALLOWANCE: f64 = 5.0;
/// A smaller share of the error than this is no gain.
const LEAST_GAIN: f64 = 5e-6;

#[derive(Debug)]
pub(super) struct Descent {
    /// The sample's distinct working rows, and how many of all rows each stands for.
    sample: Points<'static, f64>,
    weights: Vec<u32>,
    /// Those that were drawn more than once, ascending. The first pass counts them exactly.
    common: Vec<u32>,
    stop: Stop,
    momentum: Momentum,
    iterations: usize,
    noisy_steps: usize,
    /// Since the steps became as short as their noise.
    least_error: f64,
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
        let common =
            (0..).zip(copies).filter(|&(_, copies)| copies > 1).map(|(row, _)| row).collect();
        Self {
            sample,
            weights,
            common,
            stop,
            momentum,
            iterations: 0,
            noisy_steps: 0,
            least_error: f64::INFINITY,
        }
    }

    pub fn common_rows(&self) -> Vec<u64> {
        self.common.iter().map(|&row| fingerprint(self.sample.row(row as usize))).collect()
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
        summary: &Summary,
        resolved: &Resolved,
        run: &Run,
    ) -> Result<Option<usize>> {
        for (&row, &copies) in self.common.iter().zip(&summary.tallies) {
            self.weights[row as usize] = copies.max(1);
        }
        pass.tallied.clear();
        let (totals, labels, centres) = (&summary.sums, self.labels(pass, run)?, pass.centres());
        let delegates = self.delegates(&labels);
        let (moves, prices) =
            delegates.moves(&centres, &pass.prices, &totals.sizes, resolved, run)?;
        let sums = totals.after(&delegates, &moves);
        let mut means = sums.means(&centres);
        reseed_empty(&self.sample, &labels, &sums.sizes, &mut means);
        let noise = NOISE_ALLOWANCE * self.noise(&labels, &moves, &centres, &sums.sizes);
        let beyond_tolerance = squared_distance(&means, centres.values()) - self.stop.tolerance;
        let error = summary.error + delegates.added_cost(&centres, &moves);
        if beyond_tolerance > noise {
            (self.noisy_steps, self.least_error) = (0, f64::INFINITY);
        } else {
            self.noisy_steps += usize::from(error > self.least_error * (1.0 - LEAST_GAIN));
            self.least_error = self.least_error.min(error);
        }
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
        let guessed = |share: &&Share| self.common.binary_search(&share.row).is_err();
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
