//! The totals of each cluster, added up in an order that does not depend on the threads.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::assignment::{Delegates, Share};
use crate::points::vectorised;
use crate::{Points, Real};

/// Rows that one thread adds up at the least.
const LEAST_TASK: usize = 8192;
/// Each task has totals of its own, so there are few.
const MOST_TASKS: usize = 32;

/// The size of each cluster and the sum of its rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sums {
    columns: usize,
    pub sizes: Vec<i64>,
    totals: Vec<f64>,
}

impl Sums {
    pub fn empty(clusters: usize, columns: usize) -> Self {
        Self { columns, sizes: vec![0; clusters], totals: vec![0.0; clusters * columns] }
    }

    pub fn of<T: Real>(points: &Points<T>, labels: &[u32], clusters: usize) -> Self {
        let task = LEAST_TASK.max(8 * clusters).max(labels.len().div_ceil(MOST_TASKS));
        let tasks =
            points.values().par_chunks(task * points.columns()).zip(labels.par_chunks(task));
        let parts: Vec<Self> = tasks
            .map(|(values, labels)| {
                let mut sums = Self::empty(clusters, points.columns());
                vectorised(
                    #[inline(always)]
                    || {
                        for (row, &label) in values.chunks_exact(points.columns()).zip(labels) {
                            sums.add(label, row, 1);
                        }
                    },
                );
                sums
            })
            .collect();
        let mut total = Self::empty(clusters, points.columns());
        parts.iter().for_each(|part| total.merge(part));
        total
    }

    /// Adds `copies` of a row to a cluster, or takes them out if that is negative.
    #[inline(always)]
    pub fn add<T: Real>(&mut self, cluster: u32, row: &[T], copies: i64) {
        self.sizes[cluster as usize] += copies;
        let totals = &mut self.totals[cluster as usize * self.columns..][..self.columns];
        for (total, value) in totals.iter_mut().zip(row) {
            *total += copies as f64 * value.to_f64();
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.sizes.iter_mut().zip(&other.sizes).for_each(|(size, more)| *size += more);
        self.totals.iter_mut().zip(&other.totals).for_each(|(total, more)| *total += more);
    }

    /// The totals once some delegates have moved.
    pub fn after(&self, delegates: &Delegates, moves: &[Share]) -> Self {
        let mut sums = self.clone();
        for &Share { row, cluster, amount } in moves {
            let (values, amount) = (delegates.points.row(row as usize), i64::from(amount));
            sums.add(delegates.labels[row as usize], values, -amount);
            sums.add(cluster, values, amount);
        }
        sums
    }

    /// The mean of each cluster; an empty one keeps its centre from `before`.
    pub fn means(&self, before: &Points<f64>) -> Vec<f64> {
        let mut means = before.values().to_vec();
        let clusters = means.chunks_mut(self.columns).zip(self.totals.chunks(self.columns));
        for ((mean, totals), &size) in clusters.zip(&self.sizes).filter(|(_, size)| **size > 0) {
            mean.iter_mut().zip(totals).for_each(|(mean, total)| *mean = total / size as f64);
        }
        means
    }
}

/// The squared distance from a row to a centre, in double precision.
#[inline(always)]
pub(crate) fn gap<T: Real>(row: &[T], centre: &[f64]) -> f64 {
    let square = |value: T, centre: f64| (value.to_f64() - centre) * (value.to_f64() - centre);
    let ((row_blocks, row_rest), (blocks, rest)) = (row.as_chunks::<8>(), centre.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (row, centre) in row_blocks.iter().zip(blocks) {
        for lane in 0..8 {
            sums[lane] += square(row[lane], centre[lane]);
        }
    }
    let tail = row_rest.iter().zip(rest).map(|(&value, &centre)| square(value, centre));
    tail.fold(
        ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7])),
        |total, square| total + square,
    )
}

/// The sum of squared distances from the rows to the centres of their labels.
pub(crate) fn squared_error<T: Real>(
    points: &Points<T>,
    labels: &[u32],
    centres: &Points<f64>,
) -> f64 {
    let tasks = points.values().par_chunks(LEAST_TASK * points.columns());
    let parts = tasks.zip(labels.par_chunks(LEAST_TASK)).map(|(values, labels)| {
        let rows = values.chunks_exact(points.columns()).zip(labels);
        rows.map(|(row, &label)| gap(row, centres.row(label as usize))).sum::<f64>()
    });
    parts.collect::<Vec<_>>().iter().sum()
}
