//! The steps in order, with prices that carry over from one set of costs to the next.

use super::Problem;
use super::breakout::break_out;
use super::chains::Chains;
use super::choices::{Choices, Costs, Prices};
use super::layout::Layout;
use super::relaxation::{balance, respond};
use crate::assignment::UNASSIGNED;
use crate::{Result, Run};

/// The choices of an item, unless its rivals could take them all.
const WIDTH: usize = 8;
/// With this many items per cluster, half as many choices leave enough ways to meet sizes.
const ROOMY: usize = 1_000;
/// The most choices of all items together, past [`WIDTH`] each.
const MOST_CHOICES: usize = 1 << 24;
/// Rounds of pricing before the first rounding; later ones start from good prices.
const FIRST_ROUNDS: usize = 2;
/// Rounds over the resources when there are several, whose prices depend on each other.
const ASCENT_ROUNDS: usize = 3;
/// The work of a local search from a good layout, per item and at most.
const WORK_PER_ITEM: usize = 4_000;
const MOST_WORK: usize = 4_000_000;

/// Once roundings that were no better have covered this many items, labels are only polished.
const ITEMS_IN_LOSSES: usize = 15_000;

pub(crate) struct Solver<'a> {
    problem: &'a Problem<'a>,
    prices: Prices,
    width: usize,
    /// True until the first relaxation.
    unused: bool,
    /// Whether the last labels that this solver returned were valid.
    settled: bool,
    /// How often rounding afresh has failed to beat them.
    losses: usize,
}

impl<'a> Solver<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let largest_set = problem.items.conflicts.sets.iter().map(<[u32]>::len).max();
        let is_roomy =
            problem.items.len() >= ROOMY * problem.clusters && problem.bounds_only_sizes();
        let usual = if is_roomy { WIDTH / 2 } else { WIDTH };
        let width = (usual - 2 + largest_set.unwrap_or(2)).min(widest(problem));
        Self {
            problem,
            prices: Prices::zero(problem),
            width,
            unused: true,
            settled: false,
            losses: 0,
        }
    }

    /// Starts from known prices per row; if only loads are bounded, per row of average load.
    pub fn set_size_prices(&mut self, per_row: &[f64]) {
        if let Some(&resource) = self.problem.bounded.last() {
            let mean = self.problem.totals[resource] as f64 / self.problem.totals[0] as f64;
            self.prices.by_resource[resource] = per_row.iter().map(|price| price / mean).collect();
        }
    }

    /// Overwrites `labels` with cheap ones that may break a bound by an item or two.
    pub fn relax(&mut self, costs: Costs, labels: &mut [u32], run: &Run) -> Result<()> {
        let mut choices = self.choices(costs, labels, run)?;
        labels.copy_from_slice(&self.relaxed(costs, labels, &mut choices, 1, run)?.labels);
        self.settled = false;
        Ok(())
    }

    /// Overwrites `labels` with cheap valid ones. After an earlier call, they cost no more than
    /// the labels that it returned.
    pub fn settle(&mut self, costs: Costs, labels: &mut [u32], run: &Run) -> Result<()> {
        if self.losses * labels.len() >= ITEMS_IN_LOSSES {
            return self.polish(costs, labels, run);
        }
        if labels.contains(&UNASSIGNED) {
            for _ in 0..FIRST_ROUNDS {
                self.relax(costs, labels, run)?;
            }
        }
        let mut choices = self.choices(costs, labels, run)?;
        let to_beat = self.settled.then(|| choices.total_cost(labels));
        let rounds = if self.problem.bounded.len() > 1 { ASCENT_ROUNDS } else { 1 };
        let mut layout = self.relaxed(costs, labels, &mut choices, rounds, run)?;
        Chains::new(&mut layout, &choices, &self.prices).mend(run)?;
        if !layout.is_valid() && !self.rescue(&mut layout, &mut choices, costs, run)? {
            let valid = if self.settled { labels.to_vec() } else { self.problem.witness(run)? };
            labels.copy_from_slice(&valid);
            self.losses += usize::from(self.settled);
            return self.polish(costs, labels, run);
        }
        Chains::new(&mut layout, &choices, &self.prices).improve(run)?;
        if to_beat.is_some_and(|cost| cost <= choices.total_cost(&layout.labels)) {
            self.losses += 1;
            return self.polish(costs, labels, run);
        }
        labels.copy_from_slice(&layout.labels);
        self.settled = true;
        Ok(())
    }

    /// Lowers the cost of valid labels, which stay valid.
    pub fn polish(&mut self, costs: Costs, labels: &mut [u32], run: &Run) -> Result<()> {
        let choices = self.choices(costs, labels, run)?;
        let mut layout = Layout::new(self.problem, labels);
        Chains::new(&mut layout, &choices, &self.prices).improve(run)?;
        labels.copy_from_slice(&layout.labels);
        self.settled = true;
        Ok(())
    }

    fn choices(&self, costs: Costs, labels: &[u32], run: &Run) -> Result<Choices> {
        Choices::new(self.problem, costs, &self.prices, labels, self.width, run)
    }

    fn relaxed(
        &mut self,
        costs: Costs,
        labels: &[u32],
        choices: &mut Choices,
        rounds: usize,
        run: &Run,
    ) -> Result<Layout<'a>> {
        let problem = self.problem;
        let widest = match std::mem::replace(&mut self.unused, false) {
            true if labels.contains(&UNASSIGNED) => widest(problem),
            true => widest(problem).min(4 * WIDTH),
            false => 0,
        };
        let mut layout = Layout::new(problem, labels);
        let resources = if problem.bounded.is_empty() { &[0] } else { &problem.bounded[..] };
        for &resource in std::iter::repeat_n(resources, rounds).flatten() {
            let before = layout.labels.clone();
            respond(&mut layout, choices, costs, &self.prices, run)?;
            if balance(&mut layout, choices, &mut self.prices, resource, false, run)? {
                continue;
            }
            // The earlier labels were close to the bounds, and are still among the choices.
            for (item, label) in (0..).zip(before) {
                if label != UNASSIGNED && !problem.has_rivals(item) && !problem.is_pinned(item) {
                    layout.put(item, label);
                }
            }
            // Under poor prices, an item's first choices may all be in a crowded region.
            let mut balanced = false;
            while !balanced && choices.width < widest {
                let width = (4 * choices.width).min(widest);
                *choices = Choices::new(problem, costs, &self.prices, &layout.labels, width, run)?;
                balanced = balance(&mut layout, choices, &mut self.prices, resource, false, run)?;
            }
            if !balanced {
                balance(&mut layout, choices, &mut self.prices, resource, true, run)?;
            }
        }
        Ok(layout)
    }

    /// Tries a local search among near clusters and then among all; true if the layout is valid.
    fn rescue(
        &self,
        layout: &mut Layout,
        choices: &mut Choices,
        costs: Costs,
        run: &Run,
    ) -> Result<bool> {
        let work = (WORK_PER_ITEM * layout.labels.len()).min(MOST_WORK);
        let random = &mut run.random("rescue", 0);
        let valid = break_out(layout, Some(choices), work / 4, random, run)?
            || (!self.settled && break_out(layout, None, work, random, run)?);
        if valid {
            *choices = self.choices(costs, &layout.labels, run)?;
        }
        Ok(valid)
    }
}

fn widest(problem: &Problem) -> usize {
    (MOST_CHOICES / problem.items.len()).max(WIDTH).min(problem.clusters)
}
