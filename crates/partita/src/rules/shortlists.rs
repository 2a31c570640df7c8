//! For each cluster, the cheapest moves out of it and into it, kept nearly up to date.

use super::choices::{Choices, Prices};
use super::layout::Layout;
use crate::lists::Lists;

/// A list is made again once a change has come for every so many items that it draws on.
const ITEMS_PER_CHANGE: usize = 32;

/// One item going from its cluster to another, and what that adds to its net cost.
#[derive(Debug, Clone, Copy)]
pub(super) struct Move {
    pub item: u32,
    pub from: u32,
    pub to: u32,
    pub cost: f64,
}

/// Whether a chain pushes items away from its first cluster or pulls them towards it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Push,
    Pull,
}

#[derive(Clone, Default)]
struct Shortlist {
    moves: Vec<Move>,
    /// `None` until the list is first made.
    changes: Option<usize>,
}

pub(super) struct Shortlists<'a> {
    pub choices: &'a Choices,
    pub prices: &'a Prices,
    depth: usize,
    lists: [Vec<Shortlist>; 2],
    /// The items that have each cluster among their choices.
    suitors: Option<Lists>,
}

impl<'a> Shortlists<'a> {
    pub fn new(clusters: usize, choices: &'a Choices, prices: &'a Prices, depth: usize) -> Self {
        let lists = [(); 2].map(|()| vec![Shortlist::default(); clusters]);
        Self { choices, prices, depth, lists, suitors: None }
    }

    /// Every move that is open to an item.
    #[inline]
    pub fn moves_of(&self, layout: &Layout, item: u32) -> impl Iterator<Item = Move> {
        let weights = layout.problem.items.weights_of(item as usize);
        let from = layout.labels[item as usize];
        let present = self.prices.net(self.choices.offer(item, from), weights);
        let offers = if layout.problem.is_pinned(item) { &[] } else { self.choices.of(item) };
        offers.iter().filter(move |offer| offer.cluster != from).map(move |&offer| Move {
            item,
            from,
            to: offer.cluster,
            cost: self.prices.net(offer, weights) - present,
        })
    }

    /// An entry of a list, cheapest first. The item may have moved since the list was made.
    pub fn get(&self, direction: Direction, cluster: u32, rank: usize) -> Option<Move> {
        self.lists[direction as usize][cluster as usize].moves.get(rank).copied()
    }

    /// Makes a list again if too much has changed.
    pub fn refresh(&mut self, layout: &Layout, direction: Direction, cluster: u32) {
        let (clusters, count) = (layout.problem.clusters, layout.labels.len() as u32);
        if direction == Direction::Pull && self.suitors.is_none() {
            let listed = |item| self.choices.of(item).iter().map(move |at| (at.cluster, item));
            self.suitors = Some(Lists::grouped(clusters, (0..count).flat_map(listed)));
        }
        let items = match (direction, &self.suitors) {
            (Direction::Pull, Some(suitors)) => suitors.get(cluster as usize),
            _ => &layout.members[cluster as usize],
        };
        let patience = (items.len() / ITEMS_PER_CHANGE).min(self.depth / 4);
        if self.lists[direction as usize][cluster as usize].changes.is_some_and(|n| n <= patience) {
            return;
        }
        let by_cost = |a: &Move, b: &Move| a.cost.total_cmp(&b.cost);
        let (mut moves, mut bar) = (Vec::new(), f64::INFINITY);
        for &item in items {
            let wanted =
                |m: &Move| m.cost < bar && (direction == Direction::Push || m.to == cluster);
            moves.extend(self.moves_of(layout, item).filter(wanted));
            if moves.len() > 4 * self.depth {
                bar = moves.select_nth_unstable_by(self.depth, by_cost).1.cost;
                moves.truncate(self.depth);
            }
        }
        moves.sort_unstable_by(by_cost);
        moves.truncate(self.depth);
        self.lists[direction as usize][cluster as usize] = Shortlist { moves, changes: Some(0) };
    }

    /// Notes a move that was made.
    pub fn record(&mut self, made: Move) {
        let pushes = [made.from, made.to].map(|cluster| (Direction::Push, cluster));
        let pulls = self.choices.of(made.item).iter().map(|at| (Direction::Pull, at.cluster));
        for (direction, cluster) in pushes.into_iter().chain(pulls) {
            if let Some(changes) = &mut self.lists[direction as usize][cluster as usize].changes {
                *changes += 1;
            }
        }
    }
}
