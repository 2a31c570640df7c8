//! Dijkstra's search from a node with too many rows to nodes with too few.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::moves::Move;
use super::network::Network;
use crate::{Error, Result};

/// Set on a node in the queue to mean that its cluster's sleeping rows are due.
const WAKE: u32 = 1 << 31;

/// How a row gets from one node to the next.
#[derive(Debug, Clone, Copy)]
enum Link {
    /// Any queued move that adds no more than this cost.
    Queued(f64),
    Member(Move),
    /// To the sink by raising the cluster's quota, or from it by lowering that.
    Quota,
}

/// The scratch space of searches, kept so that a short one costs nothing per node.
pub(super) struct Search {
    distances: Vec<f64>,
    parents: Vec<(u32, Link)>,
    /// Nodes with a finite distance.
    touched: Vec<u32>,
    settled: Vec<u32>,
    /// Distances are not negative, so their bits sort as they do.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
    targets: Vec<u32>,
    scanned_heavy: Vec<u32>,
    path: Vec<(u32, u32, Option<Move>)>,
    /// How many targets to look for: more while the paths to them keep being usable together.
    wanted: usize,
    /// The search will end at this distance at the latest.
    limit: f64,
}

impl Search {
    pub fn new(nodes: usize) -> Self {
        Self {
            distances: vec![f64::INFINITY; nodes],
            parents: vec![(0, Link::Quota); nodes],
            touched: Vec::new(),
            settled: Vec::new(),
            queue: BinaryHeap::new(),
            targets: Vec::new(),
            scanned_heavy: Vec::new(),
            path: Vec::new(),
            wanted: 1,
            limit: f64::INFINITY,
        }
    }

    /// The nodes that the last search reached.
    pub fn reached(&self) -> &[u32] {
        &self.settled
    }

    /// Passes on some of `source`'s excess by cheapest paths; false if there is no path.
    pub fn relieve(&mut self, network: &mut Network, source: usize) -> Result<bool> {
        if source == network.sink() {
            self.wanted = usize::MAX;
        }
        let reach = self.explore(network, source);
        if self.targets.is_empty() {
            return Ok(false);
        }
        for &node in &self.settled {
            network.prices[node as usize] -= (reach - self.distances[node as usize]).max(0.0);
        }
        let mut served = 0;
        for index in 0..self.targets.len() {
            let target = self.targets[index] as usize;
            served += usize::from(self.push(network, source, target));
            while self.push(network, source, target) {}
        }
        if served == 0 {
            return Err(Error::Internal("the assignment found a path that carries nothing".into()));
        }
        let through_heavy = !self.scanned_heavy.is_empty() && served == self.targets.len();
        self.wanted = if through_heavy && network.excess[source] > 0 { 2 * served } else { 1 };
        Ok(true)
    }

    /// Finds the targets, and returns the distance of the last.
    fn explore(&mut self, network: &mut Network, source: usize) -> f64 {
        for node in self.touched.drain(..) {
            self.distances[node as usize] = f64::INFINITY;
        }
        self.settled.clear();
        self.queue.clear();
        self.targets.clear();
        self.scanned_heavy.clear();
        self.limit = f64::INFINITY;
        self.relax(network, source, 0.0, (0, Link::Quota));
        let (sink, mut reach, mut room) = (network.sink(), 0.0, 0);
        while let Some(Reverse((bits, entry))) = self.queue.pop() {
            let (distance, node) = (f64::from_bits(bits), (entry & !WAKE) as usize);
            if entry & WAKE != 0 {
                network.wake(node);
                self.scan_cluster(network, node, distance);
                continue;
            }
            if distance > self.distances[node] {
                continue;
            }
            self.settled.push(node as u32);
            // Passing through the sink would scan every cluster; it gets its own turn instead.
            let absorbs = node == sink && source != sink;
            if absorbs || network.excess[node] < 0 {
                self.targets.push(node as u32);
                reach = distance;
                room -= network.excess[node];
                if absorbs || self.targets.len() >= self.wanted || room >= network.excess[source] {
                    break;
                }
            }
            if node == sink {
                self.scan_sink(network);
            } else {
                self.scan_cluster(network, node, distance);
            }
        }
        reach
    }

    fn scan_sink(&mut self, network: &Network) {
        let sink = network.sink();
        for cluster in 0..sink {
            if network.quotas[cluster] > network.bounds.lower[cluster] {
                let length = (network.prices[sink] - network.prices[cluster]).max(0.0);
                self.relax(network, cluster, length, (sink as u32, Link::Quota));
            }
        }
    }

    /// `now` is how far the search has come; rounding must not put anything before it.
    fn scan_cluster(&mut self, network: &Network, cluster: usize, now: f64) {
        let (prices, from) = (&network.prices, cluster as u32);
        let base = self.distances[cluster];
        let distance_to = |target: usize, added_cost: f64| {
            let distance = base + (added_cost + (prices[cluster] - prices[target]));
            if distance > now { distance } else { now }
        };
        if network.quotas[cluster] < network.bounds.upper[cluster] {
            let sink = network.sink();
            self.relax(network, sink, distance_to(sink, 0.0), (from, Link::Quota));
        }
        let exits = &network.moves.exits[cluster];
        for (&target, &added_cost) in exits.targets.iter().zip(&exits.cheapest) {
            let distance = distance_to(target as usize, added_cost);
            self.relax(network, target as usize, distance, (from, Link::Queued(added_cost)));
        }
        for &(item, slot) in &exits.members {
            if network.moves.items[item as usize].heavy {
                // Its other holders are no nearer than the first that was reached.
                match self.scanned_heavy.binary_search(&item) {
                    Ok(_) => continue,
                    Err(index) => self.scanned_heavy.insert(index, item),
                }
            }
            let slots = network.moves.slots(item);
            let here = slots[slot as usize].cost;
            for (to, there) in (0..).zip(slots) {
                let (target, added_cost) = (there.cluster as usize, there.cost - here);
                let link = Link::Member(Move { added_cost, item, from: slot, to });
                self.relax(network, target, distance_to(target, added_cost), (from, link));
            }
        }
        if let Some(left) = network.sleep_left(cluster) {
            self.queue.push(Reverse(((base + left).max(now).to_bits(), from | WAKE)));
        }
    }

    #[inline(always)]
    fn relax(&mut self, network: &Network, node: usize, distance: f64, parent: (u32, Link)) {
        if distance < self.distances[node] && distance < self.limit {
            if self.distances[node].is_infinite() {
                self.touched.push(node as u32);
            }
            self.distances[node] = distance;
            self.parents[node] = parent;
            self.queue.push(Reverse(((distance + 0.0).to_bits(), node as u32)));
            let ends_search = network.excess[node] < 0 || node == network.sink();
            if self.wanted == 1 && ends_search {
                self.limit = distance;
            }
        }
    }

    /// Sends what the path to `target` can still carry at its length; false if that is nothing.
    fn push(&mut self, network: &mut Network, source: usize, target: usize) -> bool {
        let sink = network.sink();
        let mut amount = network.excess[source];
        if target != sink {
            amount = amount.min(-network.excess[target]);
        }
        self.path.clear();
        let mut to = target;
        while to != source && amount > 0 {
            let (from, link) = self.parents[to];
            let step = match link {
                Link::Quota => None,
                Link::Member(step) => Some(step),
                Link::Queued(added_cost) => match network.moves.cheapest(from, to as u32) {
                    Some(step) if step.added_cost <= added_cost => Some(step),
                    _ => return false,
                },
            };
            amount = amount.min(match step {
                Some(step) => network.moves.slots(step.item)[step.from as usize].held.into(),
                None if to == sink => {
                    network.bounds.upper[from as usize] - network.quotas[from as usize]
                }
                None => network.quotas[to] - network.bounds.lower[to],
            });
            self.path.push((from, to as u32, step));
            to = from as usize;
        }
        if amount <= 0 {
            return false;
        }
        for &(from, to, step) in &self.path {
            match step {
                Some(step) => {
                    network.moves.take(step.item, step.from, amount as u32);
                    network.moves.put(step.item, step.to, amount as u32);
                }
                None if to as usize == sink => network.quotas[from as usize] += amount,
                None => network.quotas[to as usize] -= amount,
            }
        }
        network.excess[source] -= amount;
        network.excess[target] += amount;
        true
    }
}
