//! Ejection chains: an item moves to another cluster, which passes one on, and so on.
//!
//! A chain visits each cluster once, and may end where it began. It never sets rivals together
//! and never leaves a cluster on its way further outside its bounds. Its cost is its effect on
//! the duality gap: the items' net costs, plus each price times the distance to its bound. That
//! is the true change in cost, in terms that are rarely negative, so best-first search suits it.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::choices::{Choices, Prices};
use super::layout::{Blockers, Layout, NOBODY};
use super::sets::{Freedom, LARGE_SET, place_sets};
use super::shortlists::{Direction, Move, Shortlists};
use crate::{Result, Run};

/// The length of the shortlists, at first and where that was not enough.
const DEPTHS: [usize; 2] = [64, 1024];
/// The steps of one search, per entry of a shortlist.
const STEPS_PER_ENTRY: usize = 32;
/// The steps of one search for a gain.
const STEPS_FOR_A_GAIN: usize = 256;
/// The steps of all searches of one call: these, and some for each item.
const LEAST_STEPS: usize = 50_000;
const STEPS_PER_ITEM: usize = 64;
/// The chains that may go on from one cluster in one search.
const ARRIVALS: usize = 12;
/// A gain must be this share of the costs involved, or it could be rounding.
const ROUNDING: f64 = 1e-12;
const ROOT: u32 = u32::MAX;

/// Where a search starts and what it must achieve.
#[derive(Clone, Copy)]
struct Task {
    root: u32,
    direction: Direction,
    /// The item that must move first, or [`NOBODY`].
    item: u32,
    /// To lessen the breach of bounds; otherwise, to lower the cost.
    mend: bool,
    steps: usize,
}

/// A chain so far: its last move, and the totals over the clusters that it has left behind.
#[derive(Clone, Copy)]
struct Link {
    last: Move,
    parent: u32,
    first_item: u32,
    cost: f64,
    breach: i128,
}

/// A move that could extend a chain; `rank` is its place in a shortlist, if it has one.
struct Step {
    cost: f64,
    parent: u32,
    candidate: Move,
    rank: Option<usize>,
}

impl Ord for Step {
    fn cmp(&self, other: &Self) -> Ordering {
        other.cost.total_cmp(&self.cost).then(other.parent.cmp(&self.parent))
    }
}

impl PartialOrd for Step {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Step {}

pub(super) struct Chains<'a, 'p> {
    layout: &'a mut Layout<'p>,
    lists: Shortlists<'a>,
    /// False when only cannot-links count, and prices stand in for the bounds.
    bounded: bool,
    steps_left: usize,
    links: Vec<Link>,
    queue: BinaryHeap<Step>,
    /// Per cluster, the links of this search that go on from it.
    arrivals: Vec<Vec<u32>>,
}

impl<'a, 'p> Chains<'a, 'p> {
    pub fn new(layout: &'a mut Layout<'p>, choices: &'a Choices, prices: &'a Prices) -> Self {
        let clusters = layout.problem.clusters;
        Self {
            lists: Shortlists::new(clusters, choices, prices, DEPTHS[0]),
            bounded: true,
            steps_left: LEAST_STEPS + STEPS_PER_ITEM * layout.labels.len(),
            links: Vec::new(),
            queue: BinaryHeap::new(),
            arrivals: vec![Vec::new(); clusters],
            layout,
        }
    }

    pub fn ignoring_bounds(
        layout: &'a mut Layout<'p>,
        choices: &'a Choices,
        prices: &'a Prices,
    ) -> Self {
        Self { bounded: false, ..Self::new(layout, choices, prices) }
    }

    /// Brings clusters within their bounds, as cheaply and as far as chains can.
    pub fn mend(&mut self, run: &Run) -> Result<()> {
        let problem = self.layout.problem;
        let mut broken: Vec<u32> = (0..problem.clusters as u32).collect();
        for depth in DEPTHS {
            let Shortlists { choices, prices, .. } = self.lists;
            self.lists = Shortlists::new(problem.clusters, choices, prices, depth);
            let mut progress = true;
            while std::mem::take(&mut progress) {
                for &root in &broken {
                    for direction in [Direction::Push, Direction::Pull] {
                        let steps = depth * STEPS_PER_ENTRY;
                        let task = Task { root, direction, item: NOBODY, mend: true, steps };
                        while self.strays(root, direction) && self.search(task) {
                            run.check()?;
                            progress = true;
                        }
                    }
                }
                broken =
                    (0..problem.clusters as u32).filter(|&c| self.layout.is_broken(c)).collect();
            }
        }
        Ok(())
    }

    /// Whether a cluster has too much (for `Push`) or too little (for `Pull`) of something.
    fn strays(&self, cluster: u32, direction: Direction) -> bool {
        let sign = if direction == Direction::Push { 1 } else { -1 };
        let excess = |resource| self.layout.excess(cluster, resource, NOBODY, NOBODY);
        self.layout.problem.bounded.iter().any(|&resource| excess(resource).signum() == sign)
    }

    /// Lowers the cost by chains that start at a misplaced item or at a cluster with a gap.
    pub fn improve(&mut self, run: &Run) -> Result<()> {
        let problem = self.layout.problem;
        let base = Task {
            root: 0,
            direction: Direction::Push,
            item: NOBODY,
            mend: false,
            steps: STEPS_FOR_A_GAIN,
        };
        if self.bounded {
            place_sets(self.layout, self.lists.choices, self.lists.prices, Freedom::Trades, run)?;
        }
        let conflicts = &problem.items.conflicts;
        let in_small_set = |item: u32| {
            let sets = conflicts.sets_of.get(item as usize);
            sets.iter().any(|&set| conflicts.sets.get(set as usize).len() < LARGE_SET)
        };
        let mut misplaced: Vec<u32> = (0..problem.items.len() as u32)
            .filter(|&item| self.bounded || in_small_set(item))
            .collect();
        let mut progress = true;
        while std::mem::take(&mut progress) {
            misplaced.retain(|&item| self.lists.moves_of(self.layout, item).any(|m| m.cost < 0.0));
            let mut displaced = Vec::new();
            for &item in &misplaced {
                run.check()?;
                if self.search(Task { root: self.layout.labels[item as usize], item, ..base }) {
                    displaced.extend(self.chain(self.links.len() as u32 - 1).map(|m| m.item));
                    progress = true;
                }
            }
            misplaced.extend(displaced);
            misplaced.sort_unstable();
            misplaced.dedup();
            for root in 0..problem.clusters as u32 {
                for direction in [Direction::Push, Direction::Pull] {
                    while self.gap(root, NOBODY, NOBODY) > 0.0
                        && self.search(Task { root, direction, ..base })
                    {
                        run.check()?;
                        progress = true;
                    }
                }
            }
        }
        Ok(())
    }

    /// What a cluster's distance from its priced bounds would cost after an exchange.
    #[inline]
    fn gap(&self, cluster: u32, coming: u32, going: u32) -> f64 {
        let problem = self.layout.problem;
        let of = |&resource: &usize| {
            let price = self.lists.prices.by_resource[resource][cluster as usize];
            let (min, max) = problem.limits(cluster as usize, resource);
            let held = self.layout.held(cluster, resource, coming, going);
            (price * (held - if price > 0.0 { min } else { max }) as f64).abs()
        };
        if self.bounded { problem.bounded.iter().map(of).sum() } else { 0.0 }
    }

    /// The change in cost and in breach at a cluster, between the chain's `earlier` and `later`
    /// items; `None` if rivals would meet there.
    #[inline]
    fn effect(&self, task: Task, cluster: u32, earlier: u32, later: u32) -> Option<(f64, i128)> {
        let (coming, going) =
            if task.direction == Direction::Push { (earlier, later) } else { (later, earlier) };
        let layout = &*self.layout;
        layout.admits(cluster, coming, going).then(|| match self.bounded {
            true => (
                self.gap(cluster, coming, going) - self.gap(cluster, NOBODY, NOBODY),
                layout.breach(cluster, coming, going) - layout.breach(cluster, NOBODY, NOBODY),
            ),
            false => (0.0, 0),
        })
    }

    /// The moves of a chain, last first.
    fn chain(&self, link: u32) -> impl Iterator<Item = Move> {
        let at = |link: u32| self.links.get(link as usize);
        std::iter::successors(at(link), move |link| at(link.parent)).map(|link| link.last)
    }

    /// Makes the best chain that achieves the task, if it finds one; that is then the last link.
    fn search(&mut self, task: Task) -> bool {
        let far_end = |m: Move| if task.direction == Direction::Push { m.to } else { m.from };
        for link in self.links.drain(..) {
            self.arrivals[link.last.to as usize].clear();
            self.arrivals[link.last.from as usize].clear();
        }
        self.queue.clear();
        self.offer(task, ROOT, task.root, task.item);
        let hope = self.gap(task.root, NOBODY, NOBODY);
        let (mut best, mut least) = (None, if task.mend { f64::INFINITY } else { 0.0 });
        for _ in 0..task.steps.min(self.steps_left) {
            let Some(step) = self.queue.pop().filter(|step| step.cost - hope < least) else {
                break;
            };
            self.steps_left = self.steps_left.saturating_sub(self.lists.choices.width.div_ceil(8));
            let Some(link) = self.extended(task, &step) else { continue };
            let end = far_end(link.last);
            if let Some((cost, breach)) = self.ended(task, &link, end)
                && cost < least
                && (breach < 0 || (breach == 0 && !task.mend && self.is_real_gain(&link, cost)))
            {
                (best, least) = (Some(link), cost);
            }
            if end != task.root {
                self.go_on(task, link, end);
            }
        }
        let Some(best) = best else { return false };
        self.links.push(best);
        for made in self.chain(self.links.len() as u32 - 1).collect::<Vec<_>>() {
            self.layout.put(made.item, made.to);
            self.lists.record(made);
        }
        true
    }

    /// The chain that a step makes, if it is allowed. Queues the next entry of its shortlist.
    fn extended(&mut self, task: Task, step: &Step) -> Option<Link> {
        let last = step.candidate;
        let (near, far) = match task.direction {
            Direction::Push => (last.from, last.to),
            Direction::Pull => (last.to, last.from),
        };
        if let Some(rank) = step.rank {
            self.queue_ranked(task, step.parent, near, rank + 1);
        }
        if self.layout.labels[last.item as usize] != last.from {
            return None;
        }
        let Some(parent) = self.links.get(step.parent as usize) else {
            let first_item = last.item;
            return Some(Link { last, parent: ROOT, first_item, cost: step.cost, breach: 0 });
        };
        if far != task.root && self.chain(step.parent).any(|m| m.to == far || m.from == far) {
            return None;
        }
        let (cost, breach) = self.effect(task, near, parent.last.item, last.item)?;
        (breach <= 0).then_some(Link {
            last,
            parent: step.parent,
            first_item: parent.first_item,
            cost: step.cost + cost,
            breach: parent.breach + breach,
        })
    }

    /// The whole change in cost and in breach if a chain stops at `end`.
    fn ended(&self, task: Task, link: &Link, end: u32) -> Option<(f64, i128)> {
        let (closing, at_end) = match end == task.root {
            true => (link.last.item, (0.0, 0)),
            false => (NOBODY, self.effect(task, end, link.last.item, NOBODY)?),
        };
        let at_root = self.effect(task, task.root, closing, link.first_item)?;
        Some((link.cost + at_end.0 + at_root.0, link.breach + at_end.1 + at_root.1))
    }

    /// Recounts a gain from the costs themselves, where prices add no rounding.
    fn is_real_gain(&self, link: &Link, claimed: f64) -> bool {
        let (mut change, mut scale) = (0.0, 0.0);
        for made in self.chain(link.parent).chain([link.last]) {
            let cost = |cluster| self.lists.choices.offer(made.item, cluster).cost;
            change += cost(made.to) - cost(made.from);
            scale += cost(made.to).abs() + cost(made.from).abs();
        }
        (if self.bounded { change } else { claimed }) < -ROUNDING * scale
    }

    /// Queues the moves that could follow a link, unless an earlier arrival has the same ones.
    fn go_on(&mut self, task: Task, link: Link, cluster: u32) {
        let index = self.links.len() as u32;
        let blockers = match task.direction {
            Direction::Push => self.layout.blockers(link.last.item, cluster),
            Direction::Pull => Blockers::None,
        };
        let weights = |item: u32| self.layout.problem.items.weights_of(item as usize);
        let same = |&other: &u32| {
            let other = &self.links[other as usize];
            weights(other.last.item) == weights(link.last.item)
                && weights(other.first_item) == weights(link.first_item)
        };
        let arrivals = &self.arrivals[cluster as usize];
        let ejected = match blockers {
            Blockers::One(rival) if !self.links.iter().any(|l| l.last.item == rival) => rival,
            Blockers::None
                if self.bounded && arrivals.len() < ARRIVALS && !arrivals.iter().any(same) =>
            {
                self.arrivals[cluster as usize].push(index);
                NOBODY
            }
            _ => return,
        };
        self.links.push(link);
        self.offer(task, index, cluster, ejected);
    }

    /// Queues the moves of `item`, or with [`NOBODY`], the head of the cluster's shortlist.
    fn offer(&mut self, task: Task, parent: u32, cluster: u32, item: u32) {
        if item == NOBODY {
            self.lists.refresh(self.layout, task.direction, cluster);
            return self.queue_ranked(task, parent, cluster, 0);
        }
        let so_far = self.links.get(parent as usize).map_or(0.0, |link| link.cost);
        let step = |m: Move| Step { cost: so_far + m.cost, parent, candidate: m, rank: None };
        self.queue.extend(self.lists.moves_of(self.layout, item).map(step));
    }

    fn queue_ranked(&mut self, task: Task, parent: u32, cluster: u32, rank: usize) {
        if let Some(candidate) = self.lists.get(task.direction, cluster, rank) {
            let so_far = self.links.get(parent as usize).map_or(0.0, |link| link.cost);
            self.queue.push(Step {
                cost: so_far + candidate.cost,
                parent,
                candidate,
                rank: Some(rank),
            });
        }
    }
}
