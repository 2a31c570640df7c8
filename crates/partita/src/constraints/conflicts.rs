//! The cannot-link graph between items, and the structures in it that rule out few clusters.

use std::collections::VecDeque;

use super::items::FREE;
use crate::lists::Lists;

/// Steps that the search for a large clique may take.
const CLIQUE_BUDGET: usize = 4_000_000;

/// Sets of items, no two of which may share a cluster.
#[derive(Debug, Clone)]
pub(crate) struct Conflicts {
    /// Sorted and distinct, so that nothing depends on the order in which links were given.
    pub sets: Lists,
    /// The sets that each item is in.
    pub sets_of: Lists,
}

impl Conflicts {
    pub(super) fn new(given: Lists, items: usize) -> Self {
        let mut distinct: Vec<&[u32]> = given.iter().filter(|set| set.len() > 1).collect();
        distinct.sort_unstable();
        distinct.dedup();
        let (pairs, groups): (Vec<&[u32]>, _) =
            distinct.into_iter().partition(|set| set.len() == 2);
        let mut sets = cliques_of(&pairs, items);
        groups.into_iter().for_each(|set| sets.push(set.iter().copied()));
        Self { sets_of: sets.inverted(items), sets }
    }

    /// The items that `item` must avoid; one may come more than once.
    #[inline]
    pub fn rivals(&self, item: u32) -> impl Iterator<Item = u32> {
        let sets = self.sets_of.get(item as usize).iter();
        sets.flat_map(|&set| self.sets.get(set as usize)).copied().filter(move |&at| at != item)
    }

    /// The number of [`Self::rivals`].
    pub fn degree(&self, item: u32) -> usize {
        let sets = self.sets_of.get(item as usize).iter();
        sets.map(|&set| self.sets.get(set as usize).len() - 1).sum()
    }

    /// Many items that all conflict with each other: the largest set, or a greedy clique.
    pub fn large_clique(&self) -> Vec<u32> {
        let mut best = self.sets.iter().max_by_key(|set| set.len()).unwrap_or(&[]).to_vec();
        let degrees: Vec<usize> =
            (0..self.sets_of.len() as u32).map(|item| self.degree(item)).collect();
        let mut starts: Vec<u32> = (0..degrees.len() as u32)
            .filter(|&item| degrees[item as usize] >= best.len().max(1))
            .collect();
        starts.sort_by_key(|&item| std::cmp::Reverse(degrees[item as usize]));
        let mut rival_of = vec![FREE; degrees.len()];
        let mut work = 0;
        for start in starts {
            if work > CLIQUE_BUDGET || degrees[start as usize] < best.len() {
                break;
            }
            let mut clique = vec![start];
            let mut candidates: Vec<u32> = self.rivals(start).collect();
            work += candidates.len();
            while let Some(&next) = candidates.iter().max_by_key(|&&item| degrees[item as usize])
                && work <= CLIQUE_BUDGET
            {
                clique.push(next);
                self.rivals(next).for_each(|rival| rival_of[rival as usize] = next);
                candidates.retain(|&item| rival_of[item as usize] == next);
                work += degrees[next as usize];
            }
            if clique.len() > best.len() {
                best = clique;
            }
        }
        best.sort_unstable();
        best
    }

    /// A ring of an odd number of conflicts, which two clusters cannot take; empty if none.
    pub(super) fn odd_cycle(&self) -> Vec<u32> {
        let items = self.sets_of.len();
        let (mut parent, mut depth) = (vec![FREE; items], vec![FREE; items]);
        let mut queue = VecDeque::new();
        for root in 0..items {
            if depth[root] == FREE {
                depth[root] = 0;
                queue.push_back(root as u32);
            }
            while let Some(item) = queue.pop_front() {
                for rival in self.rivals(item) {
                    if depth[rival as usize] == FREE {
                        depth[rival as usize] = depth[item as usize] + 1;
                        parent[rival as usize] = item;
                        queue.push_back(rival);
                    } else if depth[rival as usize] == depth[item as usize] {
                        return ring(&parent, item, rival);
                    }
                }
            }
        }
        Vec::new()
    }
}

/// Sorted pairs, merged greedily into cliques that share no pair. A group that was written out
/// pair by pair becomes one set again, which the searches handle far better.
fn cliques_of(pairs: &[&[u32]], items: usize) -> Lists {
    let later = Lists::grouped(items, pairs.iter().map(|pair| (pair[0], pair[1])));
    let mut used = vec![false; pairs.len()];
    let (mut cliques, mut budget) = (Lists::new(), CLIQUE_BUDGET + 8 * pairs.len());
    let index_of = |a: u32, b: u32| {
        later.get(a as usize).binary_search(&b).ok().map(|at| later.start(a as usize) + at)
    };
    let (mut clique, mut joining) = (Vec::new(), Vec::new());
    for (index, pair) in pairs.iter().enumerate() {
        if used[index] {
            continue;
        }
        clique.clear();
        clique.extend_from_slice(pair);
        for other in pairs[index + 1..].iter().take_while(|other| other[0] == pair[0]) {
            if budget == 0 {
                break;
            }
            joining.clear();
            let unused = |&member: &u32| index_of(member, other[1]).filter(|&at| !used[at]);
            joining.extend(clique.iter().rev().map_while(unused));
            budget = budget.saturating_sub(joining.len() + 1);
            if joining.len() == clique.len() {
                joining.iter().for_each(|&at| used[at] = true);
                clique.push(other[1]);
            }
        }
        cliques.push(clique.iter().copied());
    }
    cliques
}

/// The cycle through two items of equal depth and their common ancestor.
fn ring(parent: &[u32], mut left: u32, mut right: u32) -> Vec<u32> {
    let mut cycle = VecDeque::new();
    while left != right {
        cycle.push_front(left);
        cycle.push_back(right);
        (left, right) = (parent[left as usize], parent[right as usize]);
    }
    cycle.push_front(left);
    cycle.into()
}
