//! Assignment under links, pins and loads, on top of the priced solver.
//!
//! Must-linked rows are one item. The problem is then NP-hard, and is solved in steps:
//! 1. `relaxation` lets items split, and finds a price for each cluster and resource.
//! 2. `chains` mends the bounds that rounding broke, and lowers the cost, by ejection chains.
//! 3. `breakout` takes over, without regard to cost, where chains are stuck.
//! 4. `witness` finds some valid assignment or a proof that there is none, using `program`.

mod breakout;
mod chains;
mod choices;
mod layout;
mod problem;
mod program;
mod relaxation;
mod sets;
mod shortlists;
mod solver;
#[cfg(test)]
pub(crate) mod tests;
mod witness;

pub(crate) use choices::ItemCosts;
pub(crate) use problem::Problem;
pub(crate) use program::{PROGRAM_BUDGET, Verdict, solve_exactly};
pub(crate) use solver::Solver;

use crate::assignment::{self, Offer, UNASSIGNED};
use crate::constraints::Resolved;
use crate::{Result, Run};

/// Labels that meet every constraint at a low total cost; the least, if there are only sizes.
///
/// `costs(row, out)` writes the row's finite cost in each cluster. Call it inside [`Run::install`].
pub(crate) fn assign(
    resolved: &Resolved,
    costs: impl Fn(usize, &mut [f64]) + Sync,
    run: &Run,
) -> Result<Vec<u32>> {
    let clusters = resolved.clusters();
    let Some(problem) = Problem::new(resolved) else {
        let offers = |row: usize, offers: &mut Vec<Offer>| {
            let mut each = vec![0.0; clusters];
            costs(row, &mut each);
            offers.extend((0..).zip(each).map(|(cluster, cost)| Offer { cluster, cost }));
        };
        let (lower, upper) = (resolved.min_sizes(), resolved.max_sizes());
        return Ok(assignment::solve(resolved.rows(), offers, lower, upper, None, run)?.labels);
    };
    let mut labels = vec![UNASSIGNED; problem.items.len()];
    Solver::new(&problem).settle(&problem.summed(&costs), &mut labels, run)?;
    Ok(problem.row_labels(&labels))
}
