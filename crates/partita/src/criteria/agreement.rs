//! How far two partitions of the same rows agree.

use serde::Serialize;

use crate::assignment::{self, Offer};
use crate::error::require;
use crate::partition::Partition;
use crate::{Result, Run};

/// Three indices, each 1 for identical partitions.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Agreement {
    /// The adjusted Rand index; near 0 for unrelated partitions.
    pub ari: f64,
    /// Mutual information over the arithmetic mean of the two entropies.
    pub nmi: f64,
    /// The share of rows that agree under the best one-to-one matching of clusters.
    pub accuracy: f64,
}

/// Compares two partitions. Labels may be any numbers.
pub fn agreement(labels: &[u32], truth: &[u32]) -> Result<Agreement> {
    let table = Contingency::checked(labels, truth)?;
    Ok(Agreement { ari: table.ari(), nmi: table.nmi(), accuracy: table.accuracy()? })
}

/// The adjusted Rand index alone. Labels may be any numbers.
pub fn adjusted_rand_index(labels: &[u32], truth: &[u32]) -> Result<f64> {
    Ok(Contingency::checked(labels, truth)?.ari())
}

/// The non-empty cells of the table of one partition against another.
pub(crate) struct Contingency {
    /// For each cluster of the first partition, the second's clusters that it meets, with counts.
    cells: Vec<Vec<(u32, f64)>>,
    first_sizes: Vec<f64>,
    second_sizes: Vec<f64>,
    rows: f64,
}

impl Contingency {
    fn checked(labels: &[u32], truth: &[u32]) -> Result<Self> {
        require!(
            labels.len() == truth.len(),
            "one partition has {} rows and the other {}",
            labels.len(),
            truth.len()
        );
        require!(!labels.is_empty(), "the partitions have no rows");
        Ok(Self::new(&Partition::from_labels(labels), &Partition::from_labels(truth)))
    }

    pub fn new(first: &Partition, second: &Partition) -> Self {
        let mut counts = vec![0u32; second.clusters];
        let cells_of = |rows: &[u32]| {
            let mut cells = Vec::new();
            for &row in rows {
                let other = second.labels[row as usize];
                if counts[other as usize] == 0 {
                    cells.push((other, 0.0));
                }
                counts[other as usize] += 1;
            }
            for (other, count) in &mut cells {
                *count = f64::from(std::mem::take(&mut counts[*other as usize]));
            }
            cells
        };
        let cells: Vec<Vec<(u32, f64)>> = first.members().iter().map(cells_of).collect();
        let mut second_sizes = vec![0.0; second.clusters];
        for &(other, count) in cells.iter().flatten() {
            second_sizes[other as usize] += count;
        }
        let first_sizes = cells.iter().map(|cells| cells.iter().map(|cell| cell.1).sum()).collect();
        Self { cells, first_sizes, second_sizes, rows: first.labels.len() as f64 }
    }

    /// `term` summed over the cells, over the first partition's sizes and over the second's.
    fn sums(&self, term: impl Fn(f64) -> f64) -> [f64; 3] {
        [
            self.cells.iter().flatten().map(|cell| term(cell.1)).sum(),
            self.first_sizes.iter().map(|&size| term(size)).sum(),
            self.second_sizes.iter().map(|&size| term(size)).sum(),
        ]
    }

    pub fn ari(&self) -> f64 {
        let pairs = |count: f64| count * (count - 1.0) / 2.0;
        let [both, first, second] = self.sums(pairs);
        if both == first && both == second {
            return 1.0;
        }
        let expected = first * second / pairs(self.rows);
        (both - expected) / ((first + second) / 2.0 - expected)
    }

    fn nmi(&self) -> f64 {
        let [joint, first, second] =
            self.sums(|count| count / self.rows * (self.rows / count).ln());
        if first + second == 0.0 {
            1.0
        } else {
            (2.0 * (first + second - joint) / (first + second)).clamp(0.0, 1.0)
        }
    }

    fn accuracy(&self) -> Result<f64> {
        // A last column with room for all stands for "matched to nothing".
        let unmatched = self.second_sizes.len();
        let mut room = vec![1; unmatched];
        room.push(self.cells.len());
        let offers = |cluster: usize, offers: &mut Vec<Offer>| {
            offers.extend(
                self.cells[cluster].iter().map(|&(cluster, count)| Offer { cluster, cost: -count }),
            );
            offers.push(Offer { cluster: unmatched as u32, cost: 0.0 });
        };
        let run = Run::default().on_threads(1);
        let matching = run.install(|| {
            assignment::solve(self.cells.len(), offers, &vec![0; room.len()], &room, None, &run)
        })?;
        let matched = self
            .cells
            .iter()
            .zip(matching.labels)
            .filter_map(|(cells, to)| cells.iter().find(|cell| cell.0 == to));
        Ok(matched.map(|cell| cell.1).sum::<f64>() / self.rows)
    }
}
