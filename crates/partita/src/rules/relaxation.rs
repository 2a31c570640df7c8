//! Prices from the problem in which items may split, and the labels that round its answer.
//!
//! Each bounded resource in turn is one exact priced assignment, with the other resources'
//! prices folded into the costs. Rounds of this are an ascent on the dual.

use super::chains::Chains;
use super::choices::{Choices, Costs, Prices};
use super::layout::{Blockers, Layout, NOBODY};
use super::sets::{Freedom, place_sets};
use crate::assignment::{Offer, UNASSIGNED, solve_weighted};
use crate::{Error, Result, Run};

/// A load is cut into this many whole quanta per item, on average.
const QUANTA_PER_ITEM: i64 = 256;
/// Fewer quanta than this in all keep every weight within `u32`.
const MOST_QUANTA: i64 = 1 << 31;

/// Sends every item to the cheapest cluster under the prices that its rivals leave open.
pub(super) fn respond(
    layout: &mut Layout,
    choices: &mut Choices,
    costs: Costs,
    prices: &Prices,
    run: &Run,
) -> Result<()> {
    let problem = layout.problem;
    for item in layout.clashing() {
        layout.put(item, UNASSIGNED);
    }
    let mut waiting = Vec::new();
    for item in 0..problem.items.len() as u32 {
        let label = layout.labels[item as usize];
        if problem.is_pinned(item) {
            layout.put(item, problem.items.pins[item as usize]);
        } else if !problem.has_rivals(item) {
            let best = cheapest(layout, prices, item, choices.of(item).iter().copied());
            layout.put(item, best.map_or(label, |offer| offer.cluster));
        } else if label == UNASSIGNED {
            waiting.push(item);
        }
    }
    let sets_of = &problem.items.conflicts.sets_of;
    waiting.sort_by_key(|&item| std::cmp::Reverse(sets_of.get(item as usize).len()));
    for item in waiting {
        run.check()?;
        let cluster = place_among_rivals(layout, choices, costs, prices, item);
        layout.put(item, cluster);
    }
    if problem.items.conflicts.sets.len() > 0 {
        place_sets(layout, choices, prices, Freedom::AnyCluster, run)?;
        Chains::ignoring_bounds(layout, choices, prices).improve(run)?;
    }
    Ok(())
}

fn place_among_rivals(
    layout: &Layout,
    choices: &mut Choices,
    costs: Costs,
    prices: &Prices,
    item: u32,
) -> u32 {
    let listed = choices.of(item).iter().copied();
    let open = listed.clone().filter(|at| layout.blockers(item, at.cluster) == Blockers::None);
    if let Some(offer) = cheapest(layout, prices, item, open) {
        return offer.cluster;
    }
    let despite_rivals = cheapest(layout, prices, item, listed).map_or(0, |offer| offer.cluster);
    let mut all = vec![0.0; layout.problem.clusters];
    costs.all(item as usize, &mut all);
    for rival in layout.problem.items.conflicts.rivals(item) {
        if let Some(cost) = all.get_mut(layout.labels[rival as usize] as usize) {
            *cost = f64::INFINITY;
        }
    }
    let open = (0..).zip(all).map(|(cluster, cost)| Offer { cluster, cost });
    cheapest(layout, prices, item, open).map_or(despite_rivals, |offer| {
        choices.replace_last(item, offer);
        offer.cluster
    })
}

/// The offer of least finite net cost; the item's own cluster wins a tie.
#[inline]
fn cheapest(
    layout: &Layout,
    prices: &Prices,
    item: u32,
    offers: impl Iterator<Item = Offer>,
) -> Option<Offer> {
    let (weights, own) =
        (layout.problem.items.weights_of(item as usize), layout.labels[item as usize]);
    let (mut best, mut least) = (None, f64::INFINITY);
    for offer in offers {
        let net = prices.net(offer, weights);
        if net < least || (net == least && offer.cluster == own) {
            (best, least) = (Some(offer), net);
        }
    }
    best
}

/// Solves for one resource exactly, moving no item next to a rival. Returns false, and changes
/// nothing, if the choices leave no way; unless `lenient`, which lets a cluster stay as far
/// outside its bounds as it is.
pub(super) fn balance(
    layout: &mut Layout,
    choices: &Choices,
    prices: &mut Prices,
    resource: usize,
    lenient: bool,
    run: &Run,
) -> Result<bool> {
    let (problem, items) = (layout.problem, layout.problem.items);
    let clusters = 0..problem.clusters as u32;
    let within = |cluster| layout.excess(cluster, resource, NOBODY, NOBODY) == 0;
    if prices.by_resource[resource].iter().all(|&price| price == 0.0)
        && clusters.clone().all(within)
    {
        return Ok(true);
    }
    let (step, total) = (problem.resolved.step(resource), problem.totals[resource]);
    let wanted = (items.len() as i64 * QUANTA_PER_ITEM).min(MOST_QUANTA);
    let quantum = if resource == 0 || total / step <= wanted { step } else { total / wanted };

    // What the solver does not see: pinned items, and the error of rounding to quanta.
    let mut unseen = vec![0; problem.clusters];
    let (mut movable, mut weights, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for (item, &label) in (0..).zip(&layout.labels) {
        let weight = items.weights_of(item as usize)[resource];
        let quanta = match quantum {
            _ if problem.is_pinned(item) => 0,
            1 => weight,
            _ => (weight + quantum / 2) / quantum,
        };
        unseen[label as usize] += weight - quanta * quantum;
        if quanta > 0 {
            movable.push(item);
            weights.push(quanta as u32);
            labels.push(label);
        }
    }
    let in_quanta = |cluster: u32| {
        let (mut min, mut max) = problem.limits(cluster as usize, resource);
        if lenient {
            let held = layout.held(cluster, resource, NOBODY, NOBODY);
            (min, max) = (min.min(held), max.max(held));
        }
        let less_unseen = |limit: i64| (limit - unseen[cluster as usize]).max(0);
        (
            (less_unseen(min) / quantum) as usize,
            ((less_unseen(max) + quantum - 1) / quantum) as usize,
        )
    };
    let (lower, upper): (Vec<usize>, Vec<usize>) = clusters.map(in_quanta).unzip();

    let closed = closed_offers(layout, choices, prices);
    let mut others = prices.clone();
    others.by_resource[resource].fill(0.0);
    let offers = |row: usize, list: &mut Vec<Offer>| {
        let item = movable[row];
        let weights = items.weights_of(item as usize);
        let share = quantum as f64 / weights[resource] as f64;
        let closed = &closed[item as usize * choices.width..];
        let open = choices.of(item).iter().zip(closed).filter(|(_, closed)| !**closed);
        list.extend(open.map(|(&at, _)| Offer { cost: others.net(at, weights) * share, ..at }));
    };
    let own = &mut prices.by_resource[resource];
    let mut per_quantum: Vec<f64> = own.iter().map(|price| price * quantum as f64).collect();
    if !movable.is_empty() {
        match solve_weighted(
            &weights,
            &offers,
            (&lower, &upper),
            &mut per_quantum,
            &mut labels,
            run,
        ) {
            Err(Error::Infeasible(_)) => return Ok(false),
            other => other?,
        }
    }
    *own = per_quantum.iter().map(|price| price / quantum as f64).collect();
    movable.into_iter().zip(labels).for_each(|(item, label)| layout.put(item, label));
    Ok(true)
}

/// Marks the choices that a cannot-link set has given to another of its items: each cluster goes
/// to the item that is in it, or else to the one that would lose least by moving there.
fn closed_offers(layout: &Layout, choices: &Choices, prices: &Prices) -> Vec<bool> {
    let items = layout.problem.items;
    let mut closed = vec![false; items.len() * choices.width];
    let mut claims = vec![(usize::MAX, NOBODY, 0.0); layout.problem.clusters];
    for (index, set) in items.conflicts.sets.iter().enumerate() {
        for &item in set {
            let (weights, own) = (items.weights_of(item as usize), layout.labels[item as usize]);
            let present = prices.net(choices.offer(item, own), weights);
            claims[own as usize] = (index, item, f64::NEG_INFINITY);
            for &offer in choices.of(item).iter().filter(|_| !layout.problem.is_pinned(item)) {
                let loss = prices.net(offer, weights) - present;
                let claim = &mut claims[offer.cluster as usize];
                if claim.0 != index || loss < claim.2 {
                    *claim = (index, item, loss);
                }
            }
        }
        for &item in set {
            let closed = &mut closed[item as usize * choices.width..];
            for (closed, offer) in closed.iter_mut().zip(choices.of(item)) {
                *closed |= claims[offer.cluster as usize].1 != item
                    && offer.cluster != layout.labels[item as usize];
            }
        }
    }
    closed
}
