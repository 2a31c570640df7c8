//! Quick proofs that links, pins and loads cannot be met, worded for the caller.

use super::items::{FREE, Items};
use super::names::{listed, tidy};
use super::{Constraints, Resolved};
use crate::Result;
use crate::error::{impossible_if, require};

/// The numbers of heaviest items that are tried against the room for them, per cluster.
const PIGEONHOLE_DEPTH: usize = 8;

/// What the proofs need to know, found once for every number of clusters.
#[derive(Debug)]
pub(super) struct Obstacles {
    clique: Vec<u32>,
    odd_cycle: Vec<u32>,
    pinned: Vec<u32>,
    resources: Vec<Demand>,
}

/// How the items use one resource.
#[derive(Debug)]
struct Demand {
    total: i64,
    /// Every weight is a multiple of this.
    step: i64,
    heaviest_first: Vec<u32>,
}

impl Obstacles {
    pub fn new(items: &Items) -> Self {
        let all = 0..items.len() as u32;
        let demand = |resource: usize| {
            let weight = |item: u32| items.weights_of(item as usize)[resource];
            let mut heaviest_first: Vec<u32> = all.clone().collect();
            heaviest_first.sort_by_cached_key(|&item| -weight(item));
            let weights = all.clone().map(weight);
            Demand { total: weights.clone().sum(), step: weights.fold(0, gcd), heaviest_first }
        };
        Self {
            clique: items.conflicts.large_clique(),
            odd_cycle: items.conflicts.odd_cycle(),
            pinned: all.clone().filter(|&item| items.pins[item as usize] != FREE).collect(),
            resources: (0..items.resources).map(demand).collect(),
        }
    }

    pub fn total(&self, resource: usize) -> i64 {
        self.resources[resource].total
    }

    /// The largest unit that divides every item's use of a resource.
    pub fn step(&self, resource: usize) -> i64 {
        self.resources[resource].step.max(1)
    }

    /// The fewest clusters that cannot-links and pins allow, and what asks for them.
    pub fn fewest_clusters(&self, items: &Items, source: &Constraints) -> (usize, String) {
        let pins = self.pinned.iter().map(|&item| items.pins[item as usize] as usize + 1).max();
        let (count, cause) = self.colouring_need(items, source);
        match pins {
            Some(pins) if pins > count => (pins, "the pins".into()),
            _ => (count, cause),
        }
    }

    fn colouring_need(&self, items: &Items, source: &Constraints) -> (usize, String) {
        let name = |&item: &u32| {
            let row = source.names.of_row(items.first_input_row(item));
            if items.weights_of(item as usize)[0] > 1 {
                row + " (with its must-links)"
            } else {
                row
            }
        };
        let size = self.clique.len();
        if size < 3 && !self.odd_cycle.is_empty() {
            let (length, ring) = (self.odd_cycle.len(), listed(&self.odd_cycle, " - ", name));
            return (3, format!("the cannot-links in the odd cycle of {length}, {ring},"));
        }
        let rows = listed(&self.clique, ", ", name);
        match source.cannot_link.groups.iter().find(|group| group.rows.len() == size) {
            Some(group) => (size, format!("the {size} rows kept apart by {}", group.name)),
            None => (size, format!("the cannot-links among {rows}")),
        }
    }

    /// Fails with a proof if one is at hand.
    pub fn refuse(&self, items: &Items, resolved: &Resolved) -> Result<()> {
        let (source, clusters) = (&*resolved.checked.source, resolved.clusters());
        for &(row, cluster) in &source.pinned {
            require!(
                (cluster as usize) < clusters,
                "{} is pinned to {}, but there are only {clusters} clusters, numbered from 0",
                source.names.of_row(row),
                source.names.of_cluster(cluster as usize)
            );
        }
        if self.clique.len() > clusters || (clusters < 3 && !self.odd_cycle.is_empty()) {
            let (need, cause) = self.colouring_need(items, source);
            impossible_if!(true, "{cause} need at least {need} clusters, not {clusters}");
        }
        let to_fill = resolved.min_sizes().iter().filter(|&&min| min > 0).count();
        impossible_if!(
            to_fill > items.len(),
            "{to_fill} clusters need rows, but must-links leave only {} separate groups",
            items.len()
        );
        for (resource, demand) in self.resources.iter().enumerate() {
            let view = View { items, resolved, resource, demand };
            view.refuse_heavy_items()?;
            view.refuse_pins(&self.pinned)?;
            view.refuse_steps()?;
        }
        Ok(())
    }
}

/// One resource of one resolved problem.
struct View<'a> {
    items: &'a Items,
    resolved: &'a Resolved,
    resource: usize,
    demand: &'a Demand,
}

impl View<'_> {
    fn weight(&self, item: u32) -> i64 {
        self.items.weights_of(item as usize)[self.resource]
    }

    fn limits(&self) -> impl Iterator<Item = (i64, i64)> {
        (0..self.resolved.clusters()).map(|cluster| self.resolved.limits(cluster, self.resource))
    }

    /// An amount with its unit: `17 rows` or `12.5 hours`.
    fn amount(&self, units: i64) -> String {
        let checked = &self.resolved.checked;
        match (self.resource.checked_sub(1), &checked.rules) {
            (Some(load), Some(rules)) => {
                // Ten digits hide the allowance for rounding that limits carry.
                let value = rules.units[load].value(units);
                let value = format!("{value:.9e}").parse().map_or(value, tidy);
                format!("{value} {}", checked.source.loads[load].name)
            }
            _ => format!("{units} {}", if units == 1 { "row" } else { "rows" }),
        }
    }

    fn refuse_heavy_items(&self) -> Result<()> {
        let source = &*self.resolved.checked.source;
        let heaviest = &self.demand.heaviest_first;
        let room = self.limits().map(|(_, max)| max).max().unwrap_or(0);
        impossible_if!(
            self.weight(heaviest[0]) > room,
            "{} has {}, but no cluster may hold more than {}; it cannot be split, so raise the \
             maximum to at least {1}",
            self.items.describe(heaviest[0], source),
            self.amount(self.weight(heaviest[0])),
            self.amount(room)
        );
        let clusters = self.resolved.clusters();
        let depths = (0..PIGEONHOLE_DEPTH).map(|depth| depth * clusters + 1);
        for count in depths.chain([2, 3, heaviest.len()]).filter(|&count| count <= heaviest.len()) {
            let weight = self.weight(heaviest[count - 1]);
            if weight == 0 {
                continue;
            }
            let count = heaviest.partition_point(|&item| self.weight(item) >= weight);
            let places: i128 = self.limits().map(|(_, max)| i128::from(max / weight)).sum();
            impossible_if!(
                places < count as i128,
                "{count} rows or must-linked groups have at least {} each ({}), but the {clusters} \
                 clusters have room for only {places} of them",
                self.amount(weight),
                listed(&heaviest[..count], "; ", |&item| self.items.describe(item, source))
            );
        }
        Ok(())
    }

    fn refuse_pins(&self, pinned: &[u32]) -> Result<()> {
        let names = &self.resolved.checked.source.names;
        let mut held = vec![0; self.resolved.clusters()];
        for &item in pinned {
            held[self.items.pins[item as usize] as usize] += self.weight(item);
        }
        let mut needed = 0;
        for (cluster, (&held, (min, max))) in held.iter().zip(self.limits()).enumerate() {
            impossible_if!(
                held > max,
                "pins put {} in {}, but it may hold at most {}",
                self.amount(held),
                names.of_cluster(cluster),
                self.amount(max)
            );
            needed = held.max(min).saturating_add(needed);
        }
        impossible_if!(
            needed > self.demand.total,
            "the pins and the other clusters' minima need {}, but there are only {}",
            self.amount(needed),
            self.amount(self.demand.total)
        );
        Ok(())
    }

    /// Pairs cannot fill a cluster of five, nor whole hours one of 7.2 to 7.8.
    fn refuse_steps(&self) -> Result<()> {
        let (step, total) = (self.demand.step.max(1), self.demand.total);
        let (mut needed, mut room, mut gap) = (0, 0, false);
        for (min, max) in self.limits() {
            let (min, max) = ((min + step - 1) / step * step, max / step * step);
            gap |= min > max;
            (needed, room) = (min.saturating_add(needed), max.saturating_add(room));
        }
        impossible_if!(
            gap || needed > total || room < total,
            "every row or must-linked group holds a multiple of {}, and no {} such multiples \
             within the bounds add up to {}",
            self.amount(step),
            self.resolved.clusters(),
            self.amount(total)
        );
        Ok(())
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    if a == 1 || b == 0 { a } else { gcd(b, a % b) }
}
