//! The outer loop: correct the prices on samples while many rows must move, then settle the rest.

use rayon::prelude::*;

use super::UNASSIGNED;
use super::costs::{Batch, Choice, Costs, Quotes, ROWS_PER_TASK, round_down};
use super::network::{Network, Share, Supply};
use crate::partition::scramble;
use crate::{Error, Result, Run};

/// A sample is thinned until about this many of its rows must move for each cluster.
pub(super) const MOVES_PER_CLUSTER: usize = 8;
/// Below this, a sample saves less than it costs.
const LEAST_STRIDE: usize = 4;

/// The sizes that each cluster may have.
#[derive(Debug, Clone)]
pub(super) struct Bounds {
    pub lower: Vec<i64>,
    pub upper: Vec<i64>,
}

impl Bounds {
    pub fn new(lower: &[usize], upper: &[usize], rows: usize) -> Self {
        let capped = |bounds: &[usize], cap: usize| {
            bounds.iter().map(|&bound| bound.min(cap) as i64).collect()
        };
        Self { lower: capped(lower, rows + 1), upper: capped(upper, rows) }
    }

    pub fn admit(&self, rows: usize) -> bool {
        self.lower.iter().zip(&self.upper).all(|(lower, upper)| lower <= upper)
            && (self.lower.iter().sum()..=self.upper.iter().sum()).contains(&(rows as i64))
    }

    /// The size that each cluster must have for its price to be justified.
    pub fn quotas(&self, sizes: &[i64], prices: &[f64]) -> Vec<i64> {
        let quota = |cluster: usize| match prices[cluster] {
            price if price > 0.0 => self.lower[cluster],
            price if price < 0.0 => self.upper[cluster],
            _ => sizes[cluster].clamp(self.lower[cluster], self.upper[cluster]),
        };
        (0..sizes.len()).map(quota).collect()
    }

    /// About how many rows must move.
    pub fn imbalance(&self, sizes: &[i64], prices: &[f64]) -> usize {
        let gaps = self.quotas(sizes, prices).into_iter().zip(sizes).map(|(a, b)| a - b);
        let (short, over) =
            gaps.fold((0, 0), |(short, over), gap| (short + gap.max(0), over - gap.min(0)));
        short.max(over) as usize
    }

    /// Bounds under which one row in `stride` must make its share of the moves that all rows need.
    /// Only the *changes* of size are estimated, so the sample's own lopsidedness cancels.
    pub fn for_sample(&self, sizes: &[i64], sample_sizes: &[i64], stride: usize) -> Self {
        let total: i64 = sample_sizes.iter().sum();
        let (mut lower, mut upper) = (Vec::new(), Vec::new());
        // Carrying each rounding error on keeps the totals right.
        let mut carry = 0.0;
        for cluster in 0..sizes.len() {
            let change = (self.lower[cluster] - sizes[cluster]) as f64 / stride as f64;
            let rounded = (change + carry).round();
            carry += change - rounded;
            let least = sample_sizes[cluster] + rounded as i64;
            let width = (self.upper[cluster] - self.lower[cluster]) as f64 / stride as f64;
            lower.push(if self.lower[cluster] == 0 { 0 } else { least.max(0) });
            upper.push((least + width.round() as i64).max(0));
        }
        let mut too_many = lower.iter().sum::<i64>() - total;
        let mut too_few = total - upper.iter().sum::<i64>();
        for cluster in (0..sizes.len()).cycle() {
            if too_many <= 0 && too_few <= 0 {
                break;
            }
            if too_many > 0 && lower[cluster] > 0 {
                lower[cluster] -= 1;
                too_many -= 1;
            }
            if too_few > 0 {
                upper[cluster] += 1;
                too_few -= 1;
            }
        }
        Self { lower, upper }
    }
}

/// Rows, their costs and the bounds. A row with a weight stands for that many identical rows.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub costs: &'a dyn Costs,
    pub rows: usize,
    pub weights: Option<&'a [u32]>,
    pub bounds: &'a Bounds,
}

impl Problem<'_> {
    /// Makes `prices` and `labels` optimal, starting from both, and returns the shares of the
    /// weighted rows that are split between clusters. The bounds must admit the rows.
    pub fn solve(
        &self,
        prices: &mut Vec<f64>,
        labels: &mut [u32],
        run: &Run,
    ) -> Result<Vec<Share>> {
        let mut choices = choose_all(&*self.costs.quotes(prices.clone()), self.rows, run)?;
        if let Some(row) = choices.iter().position(|choice| choice.cluster == UNASSIGNED) {
            return Err(Error::Infeasible(format!("row {row} may join no cluster")));
        }
        let weight_of = |weights: &[u32]| weights.iter().map(|&weight| weight as usize).sum();
        let total = self.weights.map_or(self.rows, weight_of);
        let mut stride = total / (MOVES_PER_CLUSTER * prices.len());
        loop {
            let supply = Supply::new(None, self.weights, &choices, prices.len());
            let imbalance = self.bounds.imbalance(&supply.sizes, prices);
            stride = stride.min(imbalance / (MOVES_PER_CLUSTER * prices.len()));
            if imbalance == 0 {
                labels.iter_mut().zip(&choices).for_each(|(label, choice)| *label = choice.cluster);
                return Ok(Vec::new());
            }
            if stride * self.rows < LEAST_STRIDE * total {
                let mut network = Network::new(self.costs, &supply, self.bounds, prices, labels);
                network.settle(run)?;
                *prices = network.prices();
                return Ok(network.into_shares().write(&choices, labels));
            }
            match self.prices_from_sample(&supply, stride, prices, run) {
                Ok(corrected) => {
                    self.choose_again(&mut choices, prices, &corrected, run)?;
                    *prices = corrected;
                    stride /= 2;
                }
                // Where some clusters are forbidden, a sample can be impossible on its own.
                Err(Error::Infeasible(_)) => stride = 0,
                Err(error) => return Err(error),
            }
        }
    }

    fn prices_from_sample(
        &self,
        all: &Supply,
        stride: usize,
        prices: &[f64],
        run: &Run,
    ) -> Result<Vec<f64>> {
        let (rows, weights) = systematic_sample(self.rows, self.weights, stride);
        let choices: Vec<Choice> = rows.iter().map(|&row| all.choices[row as usize]).collect();
        let sample = Supply::new(Some(&rows), Some(&weights), &choices, prices.len());
        let bounds = self.bounds.for_sample(&all.sizes, &sample.sizes, stride);
        let mut network = Network::new(self.costs, &sample, &bounds, prices, &[]);
        network.settle(run)?;
        Ok(network.prices())
    }

    /// Brings `choices` up to date, asking only about rows whose margin the new prices use up.
    fn choose_again(
        &self,
        choices: &mut [Choice],
        old: &[f64],
        new: &[f64],
        run: &Run,
    ) -> Result<()> {
        let rises: Vec<f64> = new.iter().zip(old).map(|(new, old)| new - old).collect();
        let greatest = rises.iter().copied().fold(f64::MIN, f64::max);
        let quotes = self.costs.quotes(new.to_vec());
        let task_rows = 16 * ROWS_PER_TASK;
        choices.par_chunks_mut(task_rows).enumerate().try_for_each(|(task, choices)| {
            let first = (task * task_rows) as u32;
            let mut stale = Vec::new();
            for (row, choice) in (first..).zip(choices.iter_mut()) {
                let left = f64::from(choice.margin) - (greatest - rises[choice.cluster as usize]);
                choice.margin = round_down(left);
                if left < 0.0 {
                    stale.push(row);
                }
            }
            if 2 * stale.len() > choices.len() {
                quotes.choose(Batch::From(first), choices);
            } else {
                let mut fresh = vec![Choice::default(); stale.len()];
                quotes.choose(Batch::Picked(&stale), &mut fresh);
                for (row, choice) in stale.into_iter().zip(fresh) {
                    choices[(row - first) as usize] = choice;
                }
            }
            run.check()
        })
    }
}

/// Every row's cheapest cluster.
pub(super) fn choose_all(quotes: &dyn Quotes, rows: usize, run: &Run) -> Result<Vec<Choice>> {
    let mut choices = vec![Choice::default(); rows];
    choices.par_chunks_mut(ROWS_PER_TASK).enumerate().try_for_each(|(task, choices)| {
        quotes.choose(Batch::From((task * ROWS_PER_TASK) as u32), choices);
        run.check()
    })?;
    Ok(choices)
}

/// One row out of each run of `stride`, counting weights, as rows and their new weights.
pub(crate) fn systematic_sample(
    rows: usize,
    weights: Option<&[u32]>,
    stride: usize,
) -> (Vec<u32>, Vec<u32>) {
    let Some(weights) = weights else {
        let picks = (0..).map(|run| sample_pick(run, stride));
        return picks.take_while(|&row| row < rows).map(|row| (row as u32, 1)).unzip();
    };
    let picks_before =
        |end: usize| end / stride + usize::from(sample_pick(end / stride, stride) < end);
    let (mut end, mut picked) = (0, 0);
    let weighted = (0..).zip(weights).map(|(row, &weight)| {
        end += weight as usize;
        let before = std::mem::replace(&mut picked, picks_before(end));
        (row, (picked - before) as u32)
    });
    weighted.filter(|&(_, weight)| weight > 0).unzip()
}

/// The row that a systematic sample takes from one run of `stride` rows. Its place varies, or a
/// period in the rows could line up with the stride.
pub(crate) fn sample_pick(run: usize, stride: usize) -> usize {
    run * stride + (scramble(run as u64) % stride as u64) as usize
}
