//! The final labels, as a function of a block.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::pass::Pass;
use crate::assignment::{Choice, cheapest_centres};
use crate::error::require;
use crate::{Points, Real, Result, Run};

/// Copies of a row, within its block, that go to another cluster than their cheapest.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Exception {
    /// The first copy, counting through all blocks.
    pub row: u64,
    pub cluster: u32,
    pub copies: u32,
}

/// Every row takes its cheapest centre under the last pass's prices, bar a few exceptions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Labeller {
    pass: Pass,
    /// Ascending by row.
    exceptions: Vec<Exception>,
    /// Where each block starts, and the last one ends.
    starts: Vec<usize>,
}

impl Labeller {
    pub(super) fn new(pass: Pass, mut exceptions: Vec<Exception>, lengths: &[usize]) -> Self {
        exceptions.sort_by_key(|exception| exception.row);
        let mut starts = vec![0];
        lengths.iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
        starts.dedup();
        Self { pass, exceptions, starts }
    }

    /// Labels one block, or several in a row, starting at row `first`.
    pub fn label<T: Real>(&self, rows: &Points<T>, first: usize, run: &Run) -> Result<Vec<u32>> {
        let end = first + rows.rows();
        let (Ok(from), Ok(to)) =
            (self.starts.binary_search(&first), self.starts.binary_search(&end))
        else {
            return Err(crate::Error::InvalidInput(format!(
                "rows {first} to {end} are not whole blocks of the data as it was fitted"
            )));
        };
        run.install(|| {
            self.pass.with_working(rows, |points| {
                let choices =
                    cheapest_centres(points, &self.pass.centres(), &self.pass.prices, run)?;
                let mut labels: Vec<u32> = choices.iter().map(|choice| choice.cluster).collect();
                for block in self.starts[from..=to].windows(2) {
                    self.make_exceptions(points, &choices, first, block[0]..block[1], &mut labels)?;
                }
                Ok(labels)
            })
        })
    }

    fn make_exceptions<T: Real>(
        &self,
        points: &Points<T>,
        choices: &[Choice],
        first: usize,
        block: std::ops::Range<usize>,
        labels: &mut [u32],
    ) -> Result<()> {
        let position = |row: usize| self.exceptions.partition_point(|other| other.row < row as u64);
        let mut pending = self.exceptions[position(block.start)..position(block.end)].to_vec();
        // Identical rows have the same choice, which is quicker to look up than their values.
        let key = |row: usize| (choices[row].cluster, choices[row].margin.to_bits());
        let mut by_choice: HashMap<_, Vec<&mut Exception>> = HashMap::new();
        let mut widest = -1.0;
        for exception in &mut pending {
            let row = exception.row as usize - first;
            widest = choices[row].margin.max(widest);
            by_choice.entry(key(row)).or_default().push(exception);
        }
        for row in
            (block.start - first..block.end - first).filter(|&row| choices[row].margin <= widest)
        {
            let is_copy = |other: &&mut &mut Exception| {
                other.copies > 0 && points.row(other.row as usize - first) == points.row(row)
            };
            if let Some(exception) =
                by_choice.get_mut(&key(row)).and_then(|all| all.iter_mut().find(is_copy))
            {
                labels[row] = exception.cluster;
                exception.copies -= 1;
            }
        }
        require!(
            pending.iter().all(|exception| exception.copies == 0),
            "the block at row {} has changed since it was fitted",
            block.start
        );
        Ok(())
    }
}
