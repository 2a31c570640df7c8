//! Labels from a vote of the nearest labelled rows. In many columns the nearest one alone is often
//! across a boundary.

use rayon::prelude::*;

use crate::neighbors::{FEW_COLUMNS, Index};
use crate::points::{Points, Real, squared_distance};
use crate::pool::edits::plurality;
use crate::{Result, Run};

const VOTERS: usize = 7;
/// Among fewer rows than this, a vote could swamp a small cluster.
const LEAST_ROWS: usize = 8192;

/// The indexed rows that are nearest to each query.
pub(super) struct Poll {
    voters: Vec<u32>,
    /// The inverse fourth power of the distance, so that an identical row decides alone.
    weights: Vec<f32>,
    width: usize,
}

impl Poll {
    /// The number of voters that suits these labelled rows.
    pub fn width<T: Real>(known: &Points<T>) -> usize {
        if known.columns() > FEW_COLUMNS && known.rows() >= LEAST_ROWS { VOTERS } else { 1 }
    }

    pub fn new<T: Real>(
        index: &Index<T>,
        queries: &Points<T>,
        width: usize,
        run: &Run,
    ) -> Result<Self> {
        let voters = index.nearest(queries, width, run)?;
        let mut weights = vec![1.0; voters.len()];
        if width > 1 {
            let lists = weights.par_chunks_mut(width).zip(voters.par_chunks(width)).enumerate();
            lists.with_min_len(1024).for_each(|(query, (weights, voters))| {
                let squared = |voter: u32| {
                    squared_distance(queries.row(query), index.points.row(voter as usize)).to_f64()
                };
                let least = squared(voters[0]);
                for (weight, &voter) in weights.iter_mut().zip(voters).skip(1) {
                    *weight = (least / squared(voter).max(f64::MIN_POSITIVE)).powi(2) as f32;
                }
            });
        }
        Ok(Self { voters, weights, width })
    }

    pub fn nearest(&self) -> impl Iterator<Item = u32> {
        self.voters.iter().step_by(self.width).copied()
    }

    /// Each query's label, given those of the indexed rows.
    pub fn winners(&self, labels: &[u32]) -> Vec<u32> {
        let winner = |tally: &mut Vec<_>, (voters, weights): (&[u32], &[f32])| {
            let votes = voters.iter().map(|&voter| labels[voter as usize]);
            plurality(votes.zip(weights.iter().copied()), tally).unwrap_or(0)
        };
        let lists = self.voters.par_chunks(self.width).zip(self.weights.par_chunks(self.width));
        lists.with_min_len(1024).map_init(Vec::new, winner).collect()
    }
}
