//! The rows that are awake: where each one is, and the cheapest moves out of each cluster.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::costs::Offer;

/// A cluster on a row's list, and how much of the row's weight is there.
#[derive(Debug, Clone, Copy)]
pub(super) struct Slot {
    pub cost: f64,
    pub cluster: u32,
    pub held: u32,
}

/// A row that is awake.
#[derive(Debug, Clone, Copy)]
pub(super) struct Item {
    /// Its place in the supply.
    pub position: u32,
    /// No cluster that is off its list has a lower net cost. Prices only fall, so this stays true.
    pub floor: f64,
    /// It may be spread over many clusters, each of which would have to queue its whole list.
    pub heavy: bool,
    start: usize,
    len: u32,
}

/// An item's passage from one of its slots to another.
#[derive(Debug, Clone, Copy)]
pub(super) struct Move {
    pub added_cost: f64,
    pub item: u32,
    pub from: u32,
    pub to: u32,
}

/// A move that waits in the queue between two clusters, which tell its slots. There are millions.
#[derive(Debug, Clone, Copy)]
#[repr(Rust, packed(4))]
struct Queued {
    added_cost: f64,
    item: u32,
}

impl Ord for Queued {
    /// The cheapest is the greatest, for the heap.
    fn cmp(&self, other: &Self) -> Ordering {
        { other.added_cost }.partial_cmp(&{ self.added_cost }).unwrap_or(Ordering::Equal)
    }
}

impl PartialOrd for Queued {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Queued {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Queued {}

/// The ways out of one cluster. A few members are quicker to scan than to queue.
#[derive(Debug, Clone, Default)]
pub(super) struct Exits {
    /// Items and their slots here, which searches scan.
    pub members: Vec<(u32, u32)>,
    /// The clusters that the other items can move to, ascending.
    pub targets: Vec<u32>,
    /// The cheapest move to each of those; infinite if there is none just now.
    pub cheapest: Vec<f64>,
    queues: Vec<BinaryHeap<Queued>>,
}

#[derive(Debug)]
pub(super) struct Moves {
    pub items: Vec<Item>,
    pub exits: Vec<Exits>,
    slots: Vec<Slot>,
    scanned_members: usize,
}

impl Moves {
    /// Each cluster queues the moves of its members beyond the first `scanned_members`.
    pub fn new(clusters: usize, scanned_members: usize) -> Self {
        let exits = vec![Exits::default(); clusters];
        Self { items: Vec::new(), exits, slots: Vec::new(), scanned_members }
    }

    #[inline]
    pub fn slots(&self, item: u32) -> &[Slot] {
        let Item { start, len, .. } = self.items[item as usize];
        &self.slots[start..][..len as usize]
    }

    /// Adds an item that is nowhere yet.
    pub fn add(&mut self, position: u32, offers: &[Offer], floor: f64, heavy: bool) -> u32 {
        let (start, len) = (self.slots.len(), offers.len() as u32);
        self.items.push(Item { position, floor, heavy, start, len });
        self.slots.extend(offers.iter().map(empty_slot));
        self.items.len() as u32 - 1
    }

    /// Lengthens an item's list by offers that are not on it.
    pub fn extend(&mut self, item: u32, offers: &[Offer]) {
        let Item { start, len, .. } = self.items[item as usize];
        let old = start..start + len as usize;
        if old.end != self.slots.len() {
            self.items[item as usize].start = self.slots.len();
            self.slots.extend_from_within(old);
        }
        self.slots.extend(offers.iter().map(empty_slot));
        self.items[item as usize].len += offers.len() as u32;
        for from in 0..len {
            let slot = self.slots(item)[from as usize];
            if slot.held > 0 && !self.exits[slot.cluster as usize].members.contains(&(item, from)) {
                self.queue(item, from, len);
            }
        }
    }

    /// The cheapest queued move between two clusters.
    pub fn cheapest(&self, from: u32, to: u32) -> Option<Move> {
        let exits = &self.exits[from as usize];
        let Queued { added_cost, item } =
            *exits.queues[exits.targets.binary_search(&to).ok()?].peek()?;
        let slot = |cluster| self.slots(item).iter().position(|slot| slot.cluster == cluster);
        Some(Move { added_cost, item, from: slot(from)? as u32, to: slot(to)? as u32 })
    }

    pub fn put(&mut self, item: u32, slot: u32, amount: u32) {
        let Item { start, heavy, .. } = self.items[item as usize];
        let place = &mut self.slots[start + slot as usize];
        place.held += amount;
        if place.held == amount {
            let members = &mut self.exits[place.cluster as usize].members;
            if heavy || members.len() < self.scanned_members {
                members.push((item, slot));
            } else {
                self.queue(item, slot, 0);
            }
        }
    }

    pub fn take(&mut self, item: u32, slot: u32, amount: u32) {
        let Item { start, len, .. } = self.items[item as usize];
        let place = &mut self.slots[start + slot as usize];
        place.held -= amount;
        if place.held > 0 {
            return;
        }
        let cluster = place.cluster;
        let exits = &mut self.exits[cluster as usize];
        if let Some(index) = exits.members.iter().position(|&member| member == (item, slot)) {
            exits.members.swap_remove(index);
        }
        // Moves of items that have left are dropped only when they reach the top of a queue. Even a
        // scanned member can have some there, from an earlier stay.
        let has_left = |top: &Queued| {
            let Item { start, len, .. } = self.items[top.item as usize];
            let slots = &self.slots[start..][..len as usize];
            !slots.iter().any(|slot| slot.cluster == cluster && slot.held > 0)
        };
        for other in &self.slots[start..][..len as usize] {
            if let Ok(index) = exits.targets.binary_search(&other.cluster) {
                let queue = &mut exits.queues[index];
                while queue.peek().is_some_and(has_left) {
                    queue.pop();
                }
                exits.cheapest[index] = queue.peek().map_or(f64::INFINITY, |top| top.added_cost);
            }
        }
    }

    /// Queues the moves from one slot to the slots from `first` onwards.
    fn queue(&mut self, item: u32, from: u32, first: u32) {
        let Item { start, len, .. } = self.items[item as usize];
        let slots = &self.slots[start..][..len as usize];
        let here = slots[from as usize];
        let exits = &mut self.exits[here.cluster as usize];
        for to in (first..len).filter(|&to| to != from) {
            let there = slots[to as usize];
            let index = exits.targets.binary_search(&there.cluster).unwrap_or_else(|index| {
                exits.targets.insert(index, there.cluster);
                exits.cheapest.insert(index, f64::INFINITY);
                exits.queues.insert(index, BinaryHeap::new());
                index
            });
            let added_cost = there.cost - here.cost;
            exits.queues[index].push(Queued { added_cost, item });
            exits.cheapest[index] = exits.cheapest[index].min(added_cost);
        }
    }
}

fn empty_slot(offer: &Offer) -> Slot {
    Slot { cost: offer.cost, cluster: offer.cluster, held: 0 }
}
