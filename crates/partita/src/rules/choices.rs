//! Prices, and each item's few cheapest clusters under them.

use rayon::prelude::*;

use super::Problem;
use crate::assignment::{Offer, UNASSIGNED};
use crate::{Result, Run};

/// Costs that one thread works out at a time.
const COSTS_PER_TASK: usize = 1 << 15;

/// Up to this many choices are picked by insertion.
const MOST_TO_INSERT: usize = 16;

/// The cost of each item in each cluster. A closure serves as [`Self::all`].
pub(crate) trait ItemCosts: Sync {
    /// Writes an item's cost in each cluster.
    fn all(&self, item: usize, costs: &mut [f64]);

    /// If there are too many clusters to try, pushes offers for `own` and those around it.
    fn around(&self, _item: usize, _own: u32, _offers: &mut Vec<Offer>) {}
}

impl<F: Fn(usize, &mut [f64]) + Sync> ItemCosts for F {
    fn all(&self, item: usize, costs: &mut [f64]) {
        self(item, costs);
    }
}

pub(super) type Costs<'a> = &'a dyn ItemCosts;

/// What a unit of each resource earns in each cluster.
#[derive(Debug, Clone)]
pub(super) struct Prices {
    /// One list of all clusters per resource.
    pub by_resource: Vec<Vec<f64>>,
}

impl Prices {
    pub fn zero(problem: &Problem) -> Self {
        Self { by_resource: vec![vec![0.0; problem.clusters]; problem.items.resources] }
    }

    /// An offer's cost less what an item of these weights earns there.
    #[inline]
    pub fn net(&self, offer: Offer, weights: &[i64]) -> f64 {
        let earned =
            |(prices, &weight): (&Vec<f64>, &i64)| prices[offer.cluster as usize] * weight as f64;
        offer.cost - self.by_resource.iter().zip(weights).map(earned).sum::<f64>()
    }
}

/// The same number of offers for every item. An item's own cluster is always among them.
pub(super) struct Choices {
    pub width: usize,
    offers: Vec<Offer>,
}

impl Choices {
    pub fn new(
        problem: &Problem,
        costs: Costs,
        prices: &Prices,
        labels: &[u32],
        width: usize,
        run: &Run,
    ) -> Result<Self> {
        let (items, clusters) = (problem.items, problem.clusters);
        let width = width.min(clusters);
        let mut offers = vec![Offer { cluster: 0, cost: 0.0 }; items.len() * width];
        let per_task = COSTS_PER_TASK.div_ceil(clusters).max(64);
        offers.par_chunks_mut(per_task * width).enumerate().try_for_each(|(task, offers)| {
            let (mut gross, mut net) = (vec![0.0; clusters], vec![0.0; clusters]);
            let (mut ranked, mut around) = (Vec::new(), Vec::new());
            for (item, offers) in (task * per_task..).zip(offers.chunks_exact_mut(width)) {
                let own =
                    if problem.is_pinned(item as u32) { &items.pins[..] } else { labels }[item];
                around.clear();
                if own != UNASSIGNED {
                    costs.around(item, own, &mut around);
                }
                if around.len() > width {
                    let net = |&offer: &Offer| match offer.cluster == own {
                        true => f64::NEG_INFINITY,
                        false => prices.net(offer, items.weights_of(item)),
                    };
                    around.select_nth_unstable_by(width, |a, b| net(a).total_cmp(&net(b)));
                    offers.copy_from_slice(&around[..width]);
                    continue;
                }
                costs.all(item, &mut gross);
                net.copy_from_slice(&gross);
                for (prices, &weight) in prices.by_resource.iter().zip(items.weights_of(item)) {
                    net.iter_mut().zip(prices).for_each(|(net, p)| *net -= p * weight as f64);
                }

                if own != UNASSIGNED {
                    net[own as usize] = f64::NEG_INFINITY;
                }
                least(&net, width, item, &mut ranked);
                for (offer, &(_, cluster)) in offers.iter_mut().zip(&ranked) {
                    *offer = Offer { cluster, cost: gross[cluster as usize] };
                }
            }
            run.check()
        })?;
        Ok(Self { width, offers })
    }

    #[inline]
    pub fn of(&self, item: u32) -> &[Offer] {
        &self.offers[item as usize * self.width..][..self.width]
    }

    /// An item's offer for a cluster that is among its choices.
    #[inline]
    pub fn offer(&self, item: u32, cluster: u32) -> Offer {
        let found = self.of(item).iter().find(|offer| offer.cluster == cluster);
        *found.expect("an item's own cluster is always listed")
    }

    /// Lists a cluster that is not yet among an item's choices, in place of the last.
    pub fn replace_last(&mut self, item: u32, offer: Offer) {
        self.offers[(item as usize + 1) * self.width - 1] = offer;
    }

    pub fn total_cost(&self, labels: &[u32]) -> f64 {
        (0..).zip(labels).map(|(item, &label)| self.offer(item, label).cost).sum()
    }
}

/// The `count` least values with their positions. Ties go to the positions from `turn` on, so
/// that items with equal costs do not all list the same clusters.
fn least(values: &[f64], count: usize, turn: usize, ranked: &mut Vec<(f64, u32)>) {
    ranked.clear();
    if count > MOST_TO_INSERT {
        ranked.extend(values.iter().copied().zip(0..));
        ranked.rotate_left(turn % values.len());
        ranked.select_nth_unstable_by(count - 1, |a, b| a.0.total_cmp(&b.0));
        return ranked.truncate(count);
    }
    let (before, after) = values.split_at(turn % values.len());
    let mut bar = f64::INFINITY;
    for (part, first) in [(after, before.len() as u32), (before, 0)] {
        for (&value, position) in part.iter().zip(first..) {
            if value < bar || ranked.len() < count {
                insert(ranked, count, (value, position));
                bar = ranked[ranked.len() - 1].0;
            }
        }
    }
}

/// One step of an insertion sort that keeps `count` entries; the last makes way.
#[inline]
fn insert(ranked: &mut Vec<(f64, u32)>, count: usize, entry: (f64, u32)) {
    if ranked.len() < count {
        ranked.push(entry);
    }
    let mut at = ranked.len() - 1;
    while at > 0 && entry.0 < ranked[at - 1].0 {
        ranked[at] = ranked[at - 1];
        at -= 1;
    }
    ranked[at] = entry;
}
