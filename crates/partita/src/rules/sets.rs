//! The exact placement of one large cannot-link set, which is an assignment problem of its own.

use super::choices::{Choices, Prices};
use super::layout::Layout;
use crate::assignment::{Offer, solve};
use crate::{Error, Result, Run};

/// Chains do as well on smaller sets, for less.
pub(super) const LARGE_SET: usize = 6;

/// Where the items of a set may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Freedom {
    AnyCluster,
    /// Items of equal weights trade places, so no cluster's totals change.
    Trades,
}

/// Gives the items of each large set, in turn, the clusters of least net cost in all.
pub(super) fn place_sets(
    layout: &mut Layout,
    choices: &Choices,
    prices: &Prices,
    freedom: Freedom,
    run: &Run,
) -> Result<()> {
    let (problem, items) = (layout.problem, layout.problem.items);
    for (set, index) in items.conflicts.sets.iter().zip(0..).filter(|at| at.0.len() >= LARGE_SET) {
        let weights = |item: u32| items.weights_of(item as usize);
        let mut holders: Vec<(u32, u32)> =
            set.iter().map(|&at| (layout.labels[at as usize], at)).collect();
        holders.sort_unstable();
        let is_open = |item: u32, cluster: u32| {
            let holder = holders.binary_search_by_key(&cluster, |at| at.0).map(|at| holders[at].1);
            let other_sets =
                items.conflicts.sets_of.get(item as usize).iter().filter(|&&at| at != index);
            let mut rivals = other_sets.flat_map(|&other| items.conflicts.sets.get(other as usize));
            !problem.is_pinned(item)
                && (freedom == Freedom::AnyCluster
                    || holder.is_ok_and(|at| weights(at) == weights(item)))
                && !rivals.any(|&rival| layout.labels[rival as usize] == cluster)
        };
        let open_to = |&item: &u32| -> Vec<Offer> {
            let own = layout.labels[item as usize];
            let present = prices.net(choices.offer(item, own), weights(item));
            let open =
                choices.of(item).iter().filter(|at| at.cluster == own || is_open(item, at.cluster));
            open.map(|&at| Offer { cost: prices.net(at, weights(item)) - present, ..at }).collect()
        };
        let mut offers: Vec<Vec<Offer>> = set.iter().map(open_to).collect();
        if offers.iter().flatten().all(|offer| offer.cost >= 0.0) {
            continue;
        }
        // Numbering only the clusters on offer keeps the work independent of all the others.
        let mut clusters: Vec<u32> = offers.iter().flatten().map(|offer| offer.cluster).collect();
        clusters.sort_unstable();
        clusters.dedup();
        for offer in offers.iter_mut().flatten() {
            offer.cluster = clusters.partition_point(|&at| at < offer.cluster) as u32;
        }
        let listed = |member: usize, list: &mut Vec<Offer>| list.extend(&offers[member]);
        let (none, one) = (vec![0; clusters.len()], vec![1; clusters.len()]);
        match solve(set.len(), listed, &none, &one, None, run) {
            // Only a set that already has a clash can have no answer.
            Err(Error::Infeasible(_)) => {}
            placed => {
                let labels = placed?.labels;
                set.iter()
                    .zip(labels)
                    .for_each(|(&item, at)| layout.put(item, clusters[at as usize]));
            }
        }
    }
    Ok(())
}
