//! Whether any valid assignment exists: one that does, a proof that none does, or neither.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Problem;
use super::breakout::break_out;
use super::layout::{Layout, NOBODY};
use super::program::{PROGRAM_BUDGET, Verdict, solve_exactly};
use crate::assignment::UNASSIGNED;
use crate::colouring::{Colouring, Graph};
use crate::constraints::FREE;
use crate::union_find::UnionFind;
use crate::{Error, Result, Run, lists::Lists};

/// The work of the local search in the last round: this, and some for each item.
const WORK: usize = 50_000_000;
const WORK_PER_ITEM: usize = 2_000;
/// The local search and the integer program take turns, with one part in so many of their budgets.
const ROUNDS: [usize; 3] = [2_000, 20, 1];
const COLOURING_BUDGET: u64 = 200_000_000;
/// The most items in a knot of cannot-links that is searched for a proof.
const LARGEST_KNOT: usize = 4_000;
/// The emptiest clusters that a first placement tries for an item.
const TRIES: usize = 64;

pub(super) fn find(problem: &Problem, run: &Run) -> Result<Vec<u32>> {
    let (items, clusters) = (problem.items.len(), problem.clusters);
    let mut random = run.random("witness", 0);
    let mut layout = spread(problem);
    for part in ROUNDS {
        if break_out(&mut layout, None, (WORK + WORK_PER_ITEM * items) / part, &mut random, run)? {
            return Ok(layout.labels);
        }
        if part == ROUNDS[0] {
            refuse_knots(problem, run)?;
        }
        match solve_exactly(problem, None, PROGRAM_BUDGET / part as u64, run)? {
            Verdict::Best(labels) | Verdict::Valid(labels) => return Ok(labels),
            Verdict::Impossible => {
                return Err(Error::Infeasible(format!(
                    "a finished search shows that no way of putting the {} rows in {clusters} \
                     clusters meets all of these together: {}",
                    problem.resolved.rows(),
                    problem.resolved.kinds()
                )));
            }
            Verdict::Unknown => {}
        }
    }
    Err(Error::NotFound(format!(
        "the search found no partition into {clusters} clusters that meets {}, and no proof that \
         there is none; try looser bounds, fewer links or another seed",
        problem.resolved.kinds()
    )))
}

/// Deals the items, the most awkward first, to the clusters that have most room.
fn spread<'a>(problem: &'a Problem<'a>) -> Layout<'a> {
    let items = problem.items;
    let mut layout = Layout::new(problem, &items.pins);
    let size = |weight: &dyn Fn(usize) -> i64| -> i128 {
        problem.bounded.iter().map(|&r| i128::from(weight(r)) * problem.worth[r]).sum()
    };
    let room = |layout: &Layout, cluster: u32| {
        size(&|resource| {
            let (min, max) = problem.limits(cluster as usize, resource);
            min / 2 + max / 2 - layout.held(cluster, resource, NOBODY, NOBODY)
        })
    };
    let mut order: Vec<u32> =
        (0..items.len() as u32).filter(|&at| !problem.is_pinned(at)).collect();
    order.sort_by_cached_key(|&item| {
        let sets = items.conflicts.sets_of.get(item as usize).len();
        Reverse((size(&|resource| items.weights_of(item as usize)[resource]), sets))
    });
    let mut emptiest: BinaryHeap<(i128, u32)> =
        (0..problem.clusters as u32).map(|cluster| (room(&layout, cluster), cluster)).collect();
    let mut taken_by = vec![NOBODY; problem.clusters];
    for item in order {
        let mut rivals = 0;
        for label in items.conflicts.rivals(item).map(|rival| layout.labels[rival as usize]) {
            if label != UNASSIGNED {
                taken_by[label as usize] = item;
                rivals += 1;
            }
        }
        let mut tried = Vec::new();
        while tried.len() < TRIES + rivals
            && tried.last().is_none_or(|&cluster| taken_by[cluster as usize] == item)
            && let Some((_, cluster)) = emptiest.pop()
        {
            tried.push(cluster);
        }
        let open = tried.iter().find(|&&cluster| taken_by[cluster as usize] != item);
        layout.put(item, *open.unwrap_or(&tried[0]));
        emptiest.extend(tried.into_iter().map(|cluster| (room(&layout, cluster), cluster)));
    }
    layout
}

/// Fails if some knot of cannot-links, with its pins, needs more clusters than there are.
fn refuse_knots(problem: &Problem, run: &Run) -> Result<()> {
    let (items, clusters) = (problem.items, problem.clusters);
    let mut budget = COLOURING_BUDGET;
    for knot in knots(problem).iter().filter(|knot| (2..=LARGEST_KNOT).contains(&knot.len())) {
        let pins = || knot.iter().map(|&item| items.pins[item as usize]).enumerate();
        // One more vertex stands for each cluster, and a pin rules out all the others.
        let stand_ins = if pins().any(|(_, pin)| pin != FREE) { clusters } else { 0 };
        if budget == 0 || knot.len() + stand_ins <= clusters || stand_ins > LARGEST_KNOT {
            continue;
        }
        let mut graph = Graph::new(knot.len() + stand_ins);
        for (vertex, pin) in pins().chain((knot.len()..).zip(0..stand_ins as u32)) {
            let others = (0..stand_ins).filter(|&other| pin != FREE && other != pin as usize);
            others.for_each(|other| graph.join(vertex, knot.len() + other));
        }
        for (vertex, &item) in knot.iter().enumerate() {
            let rivals = items.conflicts.rivals(item);
            rivals
                .flat_map(|rival| knot.binary_search(&rival))
                .for_each(|at| graph.join(vertex, at));
        }
        if graph.colour(clusters, &mut budget, run)? == Colouring::Impossible {
            return Err(Error::Infeasible(format!(
                "a finished search shows that the cannot-links among {} do not fit in {clusters} \
                 clusters{}",
                problem.resolved.describe_items(knot),
                if stand_ins > 0 { " with these pins" } else { "" }
            )));
        }
    }
    Ok(())
}

/// The connected parts of the cannot-link graph, without the free items that have too few
/// rivals ever to lack a cluster.
fn knots(problem: &Problem) -> Lists {
    let (conflicts, count) = (&problem.items.conflicts, problem.items.len());
    let mut degrees: Vec<usize> = (0..count as u32).map(|item| conflicts.degree(item)).collect();
    let is_easy = |item: u32, degree: usize| degree < problem.clusters && !problem.is_pinned(item);
    let mut easy: Vec<bool> = (0..).zip(&degrees).map(|(item, &d)| is_easy(item, d)).collect();
    let mut leaving: Vec<u32> = (0..count as u32).filter(|&item| easy[item as usize]).collect();
    while let Some(item) = leaving.pop() {
        for rival in conflicts.rivals(item) {
            degrees[rival as usize] -= 1;
            if !easy[rival as usize] && is_easy(rival, degrees[rival as usize]) {
                easy[rival as usize] = true;
                leaving.push(rival);
            }
        }
    }
    let mut joined = UnionFind::new(count);
    for set in conflicts.sets.iter() {
        let hard = set.iter().copied().filter(|&item| !easy[item as usize]);
        hard.reduce(|first, item| joined.union(first, item).unwrap_or(first));
    }
    let (labels, parts) = joined.labels();
    Lists::by_label(parts, &labels)
}
