//! What a pass learns: each cluster's totals, and a bounded sample that is dense at the borders.

use serde::{Deserialize, Serialize};

use crate::kmeans::Sums;

/// A block's copies of one row, kept by priority sampling: always if it is among the nearest to a
/// border, and otherwise with a chance that falls with its rank, so that it stands for more rows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Delegate {
    /// The first copy, counting through all blocks.
    pub row: u64,
    pub copies: u32,
    pub cluster: u32,
    /// Its rank by margin in its block, per copy.
    pub rarity: f32,
    /// Uniform between 0 and 1, and the same in every pass.
    pub luck: f32,
    /// It was kept because `rarity * luck` is at most this.
    pub threshold: f32,
}

impl Delegate {
    /// Whether it would have been kept with any luck, and so stands for itself alone.
    fn is_certain(&self) -> bool {
        self.rarity <= self.threshold
    }

    /// The rows that it stands for.
    pub fn weight(&self) -> u32 {
        let chance = if self.is_certain() { 1.0 } else { self.threshold / self.rarity };
        (f64::from(self.copies) / f64::from(chance)).round() as u32
    }

    fn priority(&self) -> (u32, u64) {
        ((self.rarity * self.luck).to_bits(), self.row)
    }

    /// Keeps at most `budget`, in their order, and returns the threshold, at most `threshold`.
    pub fn thin(delegates: &mut Vec<Self>, budget: usize, mut threshold: f32) -> f32 {
        if delegates.len() > budget {
            let mut priorities: Vec<_> = delegates.iter().map(Self::priority).collect();
            let cut = *priorities.select_nth_unstable(budget).1;
            delegates.retain(|delegate| delegate.priority() < cut);
            threshold = threshold.min(f32::from_bits(cut.0).max(f32::MIN_POSITIVE));
        }
        delegates.iter_mut().for_each(|kept| kept.threshold = kept.threshold.min(threshold));
        threshold
    }
}

/// The result of one pass over consecutive blocks. Its size does not grow with their rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub(super) sums: Sums,
    /// The sum of squared distances to the pass's centres.
    pub(super) error: f64,
    /// The copies of each row that the pass asked about.
    pub(super) tallies: Vec<u32>,
    pub(super) budget: usize,
    pub(super) delegates: Vec<Delegate>,
    /// The delegates' working rows, one after another.
    pub(super) values: Vec<f64>,
}

impl Summary {
    /// Adds the blocks that follow.
    pub fn merge(&mut self, following: &[Self]) {
        for next in following {
            self.sums.merge(&next.sums);
            self.error += next.error;
            self.tallies.iter_mut().zip(&next.tallies).for_each(|(tally, more)| *tally += more);
            self.delegates.extend(&next.delegates);
            self.values.extend(&next.values);
        }
        if self.delegates.len() <= self.budget {
            return;
        }
        let rows: Vec<u64> = self.delegates.iter().map(|delegate| delegate.row).collect();
        let columns = self.values.len() / rows.len();
        Delegate::thin(&mut self.delegates, self.budget, f32::INFINITY);
        let mut kept = 0;
        for (position, row) in rows.into_iter().enumerate() {
            if self.delegates.get(kept).is_some_and(|delegate| delegate.row == row) {
                self.values
                    .copy_within(position * columns..(position + 1) * columns, kept * columns);
                kept += 1;
            }
        }
        self.values.truncate(kept * columns);
    }
}
