//! The first look at the blocks: their lengths, the size of their values, and a sample.

use serde::{Deserialize, Serialize};

use crate::assignment::{bearable_scale, largest_value, sample_pick};
use crate::error::require;
use crate::{Metric, Points, Real, Result};

/// The most rows of all blocks together.
pub const MAX_DISTRIBUTED_ROWS: usize = 4_000_000_000;
/// The sample has at most this many rows and this many values, unless the clusters need more.
const SAMPLE_ROWS: usize = 131_072;
const SAMPLE_VALUES: usize = 1 << 23;
const SAMPLE_PER_CLUSTER: usize = 32;

/// What is known about consecutive blocks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    lengths: Vec<usize>,
    largest_value: f64,
}

impl Survey {
    /// Checks one block; `None` is an empty one.
    pub fn of<T: Real>(block: Option<&Points<T>>, metric: Metric) -> Result<Self> {
        let Some(block) = block else { return Ok(Self { lengths: vec![0], largest_value: 0.0 }) };
        Ok(Self {
            lengths: vec![block.rows()],
            largest_value: largest_value(&metric.embed(block)?),
        })
    }

    /// Adds the blocks that follow.
    pub fn merge(&mut self, next: &Self) {
        self.lengths.extend(&next.lengths);
        self.largest_value = self.largest_value.max(next.largest_value);
    }

    /// The rows of each block.
    pub fn lengths(&self) -> &[usize] {
        &self.lengths
    }

    /// The rows of all blocks; there must be some, and not too many.
    pub fn rows(&self) -> Result<usize> {
        let rows = self.lengths.iter().sum();
        require!(rows > 0, "the data has no rows");
        require!(
            rows <= MAX_DISTRIBUTED_ROWS,
            "the data has {rows} rows; the limit is {MAX_DISTRIBUTED_ROWS}"
        );
        Ok(rows)
    }

    /// The sample takes one row in this many.
    pub fn stride(&self, columns: usize, clusters: usize) -> Result<usize> {
        let rows = self.rows()?;
        let wanted = rows.div_ceil(SAMPLE_ROWS.min(SAMPLE_VALUES / columns.max(1)).max(1));
        Ok(wanted.min(rows / SAMPLE_PER_CLUSTER.saturating_mul(clusters.max(1))).max(1))
    }

    pub(super) fn scale(&self) -> f64 {
        bearable_scale(self.largest_value)
    }
}

/// The sample's rows within a block that starts at row `first`. They do not depend on the blocks.
pub fn sampled_rows(first: usize, rows: usize, stride: usize) -> Vec<usize> {
    let picks = (first / stride..=(first + rows) / stride).map(|run| sample_pick(run, stride));
    picks.filter(|pick| (first..first + rows).contains(pick)).map(|pick| pick - first).collect()
}
