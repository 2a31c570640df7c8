//! The program with links, pins and loads.
//!
//! The rule solver gives a good answer. It is proved best if it reaches a ceiling on the
//! program's value; otherwise the integer program is solved, if it is small enough.

use std::collections::HashSet;

use super::ceiling::ceiling;
use super::counts;
use super::moves::{Given, reachable_sizes};
use crate::constraints::Resolved;
use crate::rules::{PROGRAM_BUDGET, Problem, Solver, Verdict, solve_exactly};
use crate::{Real, Result, Run};

/// The most that a tie-break counts for one row, as a share of the least value of a row.
const TIE_BREAK: f64 = 1e-6;
/// Values closer than this share are equal.
const ROUNDING: f64 = 1e-11;

/// The new labels, and whether they are proved best.
pub(super) fn solve<T: Real>(
    given: &Given<T>,
    resolved: &Resolved,
    run: &Run,
) -> Result<(Vec<u32>, bool)> {
    let (old, clusters) = (&given.labels, resolved.clusters());
    let all: Vec<u32> = (0..old.len() as u32).collect();
    let unlinked = given.fewest_moves(&all, resolved.min_sizes(), resolved.max_sizes(), run)?;
    let Some(problem) = Problem::new(resolved).filter(|_| !resolved.holds(&unlinked)) else {
        return Ok((unlinked, true));
    };
    let worth = worth_of_staying(&given.sizes, resolved);
    let kept = |labels: &[u32]| {
        counts(labels.iter().zip(old).filter(|(new, old)| new == old).map(|(new, _)| new), clusters)
    };
    let value = |labels: &[u32]| -> f64 {
        kept(labels).iter().zip(&worth).map(|(&kept, worth)| kept as f64 * worth).sum()
    };
    let beats = |a: &[u32], b: &[u32]| value(a) > value(b) * (1.0 + ROUNDING);
    let lost_value = |row: usize, costs: &mut [f64]| {
        costs.fill(0.0);
        costs[old[row] as usize] = -worth[old[row] as usize];
    };

    let planned: HashSet<(u32, u32)> = old.iter().copied().zip(unlinked.iter().copied()).collect();
    let tie_break = |row: usize, cluster: usize| {
        let unplanned = || f64::from(!planned.contains(&(old[row], cluster as u32)));
        given.distance(row, cluster).unwrap_or_else(unplanned)
    };
    let largest = (0..old.len()).map(|row| tie_break(row, 0)).fold(0.0, f64::max);
    let least_worth = worth.iter().copied().filter(|&worth| worth > 0.0).fold(1.0, f64::min);
    let weight = TIE_BREAK * least_worth / if largest > 0.0 { 4.0 * largest } else { 1.0 };
    let with_tie_break = |row: usize, costs: &mut [f64]| {
        lost_value(row, costs);
        costs.iter_mut().enumerate().for_each(|(at, cost)| *cost += weight * tie_break(row, at));
    };

    let (plain, refined) = (problem.summed(&lost_value), problem.summed(&with_tie_break));
    let mut solver = Solver::new(&problem);
    solver.set_size_prices(&unlinked_prices(given, resolved, &worth));
    let mut of_items = problem.item_labels(&unlinked);
    solver.settle(&refined, &mut of_items, run)?;
    let mut best = with_free_rows_redone(given, &problem, &of_items, run)?;
    let ceiling = ceiling(&problem, old, &worth, &kept(&best)).min(value(&unlinked));
    if ceiling <= value(&best) * (1.0 + ROUNDING) {
        return Ok((best, true));
    }
    let start = problem.item_labels(&best);
    let verdict = solve_exactly(&problem, Some((&plain, &start)), PROGRAM_BUDGET, run)?;
    let proved = matches!(verdict, Verdict::Best(_));
    if let Verdict::Best(exact) | Verdict::Valid(exact) = verdict {
        let mut polished = exact.clone();
        solver.polish(&refined, &mut polished, run)?;
        for candidate in [polished, exact] {
            let candidate = with_free_rows_redone(given, &problem, &candidate, run)?;
            if beats(&candidate, &best) {
                best = candidate;
            }
        }
    }
    Ok((best, proved))
}

/// What keeping one row in each cluster adds to the program, scaled so that the most is 1.
fn worth_of_staying(sizes: &[usize], resolved: &Resolved) -> Vec<f64> {
    if resolved.min_sizes() != resolved.max_sizes() {
        return vec![1.0; sizes.len()];
    }
    let products = sizes.iter().zip(resolved.min_sizes()).map(|(&old, &new)| (old * new) as f64);
    let least = products.clone().filter(|&product| product > 0.0).fold(f64::INFINITY, f64::min);
    products.map(|product| if product > 0.0 { (least / product).sqrt() } else { 0.0 }).collect()
}

/// The prices that hold without rules: a giver's rows would as soon leave for a taker as stay.
fn unlinked_prices<T: Real>(given: &Given<T>, resolved: &Resolved, worth: &[f64]) -> Vec<f64> {
    let ranges = reachable_sizes(&given.sizes, resolved.min_sizes(), resolved.max_sizes());
    // A cluster whose size is not forced has no price.
    let givers_choose =
        ranges.iter().zip(&given.sizes).any(|(&(min, max), &size)| min < max.min(size));
    let price = |((&(min, max), &size), worth): ((&(usize, usize), &usize), &f64)| {
        let below_takers = if min < size {
            1.0
        } else if max > size {
            0.0
        } else {
            0.5
        };
        f64::from(givers_choose) - below_takers * worth
    };
    ranges.iter().zip(&given.sizes).zip(worth).map(price).collect()
}

/// Keeps the items that rules touch where they are, and places all other rows exactly.
fn with_free_rows_redone<T: Real>(
    given: &Given<T>,
    problem: &Problem,
    of_items: &[u32],
    run: &Run,
) -> Result<Vec<u32>> {
    let mut labels = problem.row_labels(of_items);
    let is_free = |&row: &u32| problem.is_free(problem.items.of_row[row as usize]);
    let (free, bound): (Vec<u32>, Vec<u32>) = (0..labels.len() as u32).partition(is_free);
    let taken = counts(bound.iter().map(|&row| &labels[row as usize]), problem.clusters);
    let left = |bounds: &[usize]| -> Vec<usize> {
        bounds.iter().zip(&taken).map(|(bound, &taken)| bound.saturating_sub(taken)).collect()
    };
    let (lower, upper) = (left(problem.resolved.min_sizes()), left(problem.resolved.max_sizes()));
    for (&row, label) in free.iter().zip(given.fewest_moves(&free, &lower, &upper, run)?) {
        labels[row as usize] = label;
    }
    Ok(labels)
}
