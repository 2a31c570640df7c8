//! Moves in the largest blocks, which keep the most pairs of rows together.
//!
//! The sum of the blocks' squares is convex, so it peaks where each block empties its giver or
//! fills its taker. Finding the peak is NP-hard: the last few clusters are searched exactly, and
//! any before them are paired greedily.

use std::collections::BTreeSet;

/// Givers and takers together that are searched exactly.
const SEARCHED: usize = 10;

/// Rows that go from one cluster to another.
#[derive(Debug, Clone, Copy)]
pub(super) struct Block {
    pub from: usize,
    pub to: usize,
    pub rows: usize,
}

/// A number of rows and the cluster that has them to give or needs to take them.
type Need = (usize, usize);

/// Blocks that turn the `old` sizes into the `new`.
pub(super) fn largest_blocks(old: &[usize], new: &[usize]) -> Vec<Block> {
    let needs = |more: &[usize], less: &[usize]| -> BTreeSet<Need> {
        (0..old.len())
            .filter(|&at| more[at] > less[at])
            .map(|at| (more[at] - less[at], at))
            .collect()
    };
    let (mut givers, mut takers) = (needs(old, new), needs(new, old));
    let mut blocks = Vec::new();
    while givers.len() + takers.len() > SEARCHED
        && let (Some(mut giver), Some(mut taker)) = (givers.pop_last(), takers.pop_last())
    {
        let rows = giver.0.min(taker.0);
        // A partner of just the right size leaves the larger one whole.
        for (larger, side) in [(&mut giver, &mut givers), (&mut taker, &mut takers)] {
            if let Some(&exact) = side.range((rows, 0)..(rows + 1, 0)).next() {
                side.remove(&exact);
                side.insert(std::mem::replace(larger, exact));
            }
            side.extend((larger.0 > rows).then_some((larger.0 - rows, larger.1)));
        }
        blocks.push(Block { from: giver.1, to: taker.1, rows });
    }
    let mut search = Search {
        givers: givers.into_iter().rev().collect(),
        takers: takers.into_iter().rev().collect(),
        path: Vec::new(),
        best: Vec::new(),
        best_score: 0,
    };
    search.extend(0);
    blocks.extend(search.best);
    blocks
}

struct Search {
    givers: Vec<Need>,
    takers: Vec<Need>,
    path: Vec<Block>,
    best: Vec<Block>,
    best_score: u64,
}

impl Search {
    fn extend(&mut self, score: u64) {
        let hope = ceiling(&self.givers, &self.takers).min(ceiling(&self.takers, &self.givers));
        if score + hope <= self.best_score {
            return;
        }
        if hope == 0 {
            (self.best, self.best_score) = (self.path.clone(), score);
        }
        for giver in 0..self.givers.len() {
            for taker in 0..self.takers.len() {
                let ((spare, from), (wanted, to)) = (self.givers[giver], self.takers[taker]);
                let rows = spare.min(wanted);
                // Blocks that share no cluster commute, so one order of them is enough.
                let repeats = |last: &Block| last.from != from && last.to != to && last.rows < rows;
                if rows > 0 && !self.path.last().is_some_and(repeats) {
                    (self.givers[giver].0, self.takers[taker].0) = (spare - rows, wanted - rows);
                    self.path.push(Block { from, to, rows });
                    self.extend(score + (rows as u64).pow(2));
                    self.path.pop();
                    (self.givers[giver].0, self.takers[taker].0) = (spare, wanted);
                }
            }
        }
    }
}

/// The most that one side's squares can add up to, if no block exceeds the other's largest need.
fn ceiling(side: &[Need], other: &[Need]) -> u64 {
    let largest = other.iter().map(|need| need.0 as u64).max().unwrap_or(0).max(1);
    let squares = |rows: u64| rows / largest * largest * largest + (rows % largest).pow(2);
    side.iter().map(|need| squares(need.0 as u64)).sum()
}
