//! k-means under links, pins and loads.
//!
//! Moving every must-linked row to its group's mean changes no comparison between clusters, so
//! the search over starts runs on such rows, under sizes alone. Descents under all rules follow.

use rayon::prelude::*;

use super::item_distances::ItemDistances;
use super::lloyd::{Assigner, Solution, Stop, converge};

use super::{Init, Starts, means};
use crate::assignment::{self, CentreAssigner, Offer, UNASSIGNED};
use crate::constraints::{FREE, Resolved};
use crate::points::squared_distance;
use crate::rules::{Problem, Solver};
use crate::{Error, Points, Real, Result, Run};

/// All descents under rules together cover about this many items; there is always one.
const ITEMS_IN_ALL_DESCENTS: usize = 60_000;
/// A cluster takes about as much mending as this many items take placing.
const ITEMS_PER_CLUSTER: usize = 40;
/// Iterations without a gain of this share of the error, after which only rounding still moves.
const PATIENCE: usize = 3;
const LEAST_GAIN: f64 = 1e-4;
/// The iterations for which the lists of neighbouring clusters are kept.
const NEIGHBOURS_LAST: usize = 8;

/// The best partition from `starts` starts; with no cluster empty, unless the rules demand it.
pub(super) fn fit<T: Real>(
    points: &Points<T>,
    resolved: &Resolved,
    init: &Init,
    starts: usize,
    stop: Stop,
    run: &Run,
) -> Result<Solution> {
    let best = |resolved: &Resolved| Ruled::new(points, resolved, stop)?.best(init, starts, run);
    let solution = best(resolved)?;
    let mut used = vec![false; resolved.clusters()];
    solution.labels.iter().for_each(|&label| used[label as usize] = true);
    if !used.contains(&false) {
        return Ok(solution);
    }
    match resolved.non_empty().and_then(|filled| best(&filled)) {
        Err(Error::Infeasible(_) | Error::NotFound(_)) => Ok(solution),
        filled => filled,
    }
}

struct Ruled<'a, T: Real> {
    points: &'a Points<'a, T>,
    problem: Problem<'a>,
    /// The mean of each item.
    means: Points<'static, f64>,
    stop: Stop,
}

impl<'a, T: Real> Ruled<'a, T> {
    fn new(points: &'a Points<T>, resolved: &'a Resolved, stop: Stop) -> Result<Self> {
        let problem =
            Problem::new(resolved).ok_or_else(|| Error::Internal("there are no rules".into()))?;
        let means = means(points, &problem.items.of_row, problem.items.len());
        Ok(Self { points, problem, means, stop })
    }

    fn best(&self, init: &Init, starts: usize, run: &Run) -> Result<Solution> {
        let items = self.problem.items;
        let at_means = items.rows.iter().zip(self.means.iter()).flat_map(|(rows, mean)| {
            rows.iter().flat_map(move |_| mean.iter().map(|&value| T::from_f64(value)))
        });
        let gathered = Points::trusted(at_means.collect::<Vec<T>>(), self.points.columns());
        let (lower, upper) = self.problem.likely_sizes();
        let search = || Starts::new(&gathered, &lower, &upper, init.clone(), self.stop);
        let given = matches!(init, Init::Centres(_));
        let descents = if given {
            1
        } else {
            (ITEMS_IN_ALL_DESCENTS / (items.len() + ITEMS_PER_CLUSTER * lower.len()))
                .clamp(1, starts)
        };
        let descend = |start: usize, centres: Points<'static, f64>| {
            let mut sized = CentreAssigner::new(&gathered, &lower, &upper);
            let mut labels = vec![UNASSIGNED; gathered.rows()];
            sized.assign(&centres, &mut labels, run)?;
            let mut solver = Solver::new(&self.problem);
            solver.set_size_prices(sized.prices());
            // `gathered` holds the rows item by item.
            let first_rows = (0..items.len()).map(|item| labels[items.rows.start(item)]);
            let pinned = first_rows
                .zip(&items.pins)
                .map(|(label, &pin)| if pin == FREE { label } else { pin });
            let is_close = start == 0 && !given && self.problem.is_nearly_unruled();
            self.descend(solver, pinned.collect(), centres, is_close, run)
        };
        // The first start alone shows that the rules cannot be met, if so.
        run.report("Meeting the rules", 0, descents)?;
        let centres = match init {
            Init::Centres(given) => given.clone(),
            _ => self.numbered_by_pins(search().best(starts, run)?.centres, run)?,
        };
        let first = descend(0, centres)?;
        if descents == 1 {
            return Ok(first);
        }
        let search = search();
        let another = |start: usize| {
            run.report("Meeting the rules", start, descents)?;
            descend(start, self.numbered_by_pins(search.centres(start as u64, run)?, run)?)
        };
        let better = |a: Solution, b: Solution| if b.sse < a.sse { b } else { a };
        let others = (1..descents).into_par_iter().filter_map(|start| match another(start) {
            Err(Error::NotFound(_)) => None,
            other => Some(other),
        });
        Ok(match others.try_reduce_with(|a, b| Ok(better(a, b))) {
            Some(other) => better(first, other?),
            None => first,
        })
    }

    /// Rounds the relaxation while the centres travel, unless they are close, then meets every rule.
    fn descend(
        &self,
        solver: Solver,
        labels: Vec<u32>,
        mut centres: Points<'static, f64>,
        is_close: bool,
        run: &Run,
    ) -> Result<Solution> {
        let mut assigner = RuleAssigner {
            ruled: self,
            solver,
            labels,
            neighbours: Vec::new(),
            calls: 0,
            strict: false,
            least: f64::INFINITY,
            stalled: 0,
        };
        let mut travel = 0;
        if !is_close {
            let loose = converge(self.points, &mut assigner, centres, self.stop, run)?;
            (centres, travel) = (loose.centres, loose.iterations);
        }
        (assigner.strict, assigner.least, assigner.stalled) = (true, f64::INFINITY, 0);
        let strict = converge(self.points, &mut assigner, centres, self.stop, run)?;
        let iterations = (travel + strict.iterations).min(self.stop.max_iter);
        Ok(Solution { iterations, ..strict })
    }

    /// Renumbers centres among clusters with the same bounds, so that each is near its pins.
    fn numbered_by_pins(
        &self,
        centres: Points<'static, f64>,
        run: &Run,
    ) -> Result<Points<'static, f64>> {
        let (problem, clusters) = (&self.problem, centres.rows());
        let mut pinned = vec![Vec::new(); clusters];
        for (item, &pin) in problem.items.pins.iter().enumerate().filter(|&(_, &pin)| pin != FREE) {
            pinned[pin as usize].push(item);
        }
        if pinned.iter().all(Vec::is_empty) {
            return Ok(centres);
        }
        let offers = |cluster: usize, list: &mut Vec<Offer>| {
            let cost = |centre: &[f64], item: usize| {
                problem.items.weights_of(item)[0] as f64
                    * squared_distance(self.means.row(item), centre)
            };
            let alike = (0..clusters).filter(|&other| problem.resolved.alike(cluster, other));
            list.extend(alike.map(|other| Offer {
                cluster: other as u32,
                cost: pinned[cluster].iter().map(|&item| cost(centres.row(other), item)).sum(),
            }));
        };
        let ones = vec![1; clusters];
        Ok(centres.select(&assignment::solve(clusters, offers, &ones, &ones, None, run)?.labels))
    }
}

/// Rounds the relaxation, or if `strict` meets every rule. It stands still once it has stalled.
struct RuleAssigner<'a, T: Real> {
    ruled: &'a Ruled<'a, T>,
    solver: Solver<'a>,
    labels: Vec<u32>,
    /// The clusters around each cluster, if there are too many to try them all.
    neighbours: Vec<Vec<u32>>,
    calls: usize,
    strict: bool,
    least: f64,
    stalled: usize,
}

impl<T: Real> Assigner for RuleAssigner<'_, T> {
    fn assign(&mut self, centres: &Points<f64>, labels: &mut [u32], run: &Run) -> Result<()> {
        let Ruled { problem, means, stop, .. } = self.ruled;
        if self.stalled < PATIENCE {
            let mut costs = ItemDistances::new(problem.items, means, centres);
            if self.calls.is_multiple_of(NEIGHBOURS_LAST) {
                self.neighbours = costs.neighbours(run)?;
            }
            self.calls += 1;
            costs.neighbours = &self.neighbours;
            match self.strict {
                true => self.solver.settle(&costs, &mut self.labels, run)?,
                false => self.solver.relax(&costs, &mut self.labels, run)?,
            }
            let error: f64 =
                self.labels.iter().enumerate().map(|(item, &at)| costs.of(item, at)).sum();
            let gain = if stop.tolerance > 0.0 { LEAST_GAIN } else { 0.0 };
            self.stalled = if error < self.least * (1.0 - gain) { 0 } else { self.stalled + 1 };
            self.least = self.least.min(error);
        }
        labels.copy_from_slice(&problem.row_labels(&self.labels));
        Ok(())
    }
}
