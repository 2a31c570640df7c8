//! Assignments that meet the bounds only roughly, in one pass, for a descent's early iterations.

use rayon::prelude::*;

use super::UNASSIGNED;
use super::costs::{Batch, Choice, ROWS_PER_TASK};
use super::network::{Network, Supply};
use super::transport::{MOVES_PER_CLUSTER, Problem, choose_all, systematic_sample};
use crate::{Result, Run};

/// Rough assignments pay with more clusters than this, of at least this mean size.
const FEW_CLUSTERS: usize = 256;
const LEAST_SIZE: usize = 256;
/// The sample takes at most one row in this many, and at least this many rows per cluster.
const LEAST_STRIDE: usize = 8;
const LEAST_SAMPLED: usize = 24;
/// With fewer moves per cluster than this, most of them only follow the sample's noise.
const NOISY_MOVES: usize = 3 * LEAST_STRIDE;

pub(super) struct Rough {
    /// About how many rows had to move last time.
    moves: usize,
}

impl Rough {
    pub fn new() -> Self {
        Self { moves: usize::MAX }
    }

    pub fn pays(&self, rows: usize, clusters: usize) -> bool {
        clusters > FEW_CLUSTERS
            && rows >= LEAST_SIZE * clusters
            && self.moves >= NOISY_MOVES * clusters
    }

    /// Corrects the prices on a sample, then gives each row its cheapest cluster. The sample only
    /// estimates how the sizes of `labels` change. The rows have no weights.
    pub fn assign(
        &mut self,
        problem: &Problem,
        prices: &mut Vec<f64>,
        labels: &mut [u32],
        run: &Run,
    ) -> Result<()> {
        let clusters = prices.len();
        let stride = (self.moves / (MOVES_PER_CLUSTER * clusters))
            .clamp(LEAST_STRIDE, problem.rows / (LEAST_SAMPLED * clusters));
        let rows = systematic_sample(problem.rows, None, stride).0;
        let quotes = problem.costs.quotes(prices.clone());
        let mut choices = vec![Choice::default(); rows.len()];
        let tasks = choices.par_chunks_mut(ROWS_PER_TASK).zip(rows.par_chunks(ROWS_PER_TASK));
        tasks.try_for_each(|(choices, rows)| {
            quotes.choose(Batch::Picked(rows), choices);
            run.check()
        })?;
        let sample = Supply::new(Some(&rows), None, &choices, clusters);

        let (mut sizes, mut sample_sizes) = (vec![0; clusters], vec![0; clusters]);
        if labels[0] == UNASSIGNED {
            sizes = sample.sizes.iter().map(|size| size * stride as i64).collect();
            sample_sizes.clone_from(&sample.sizes);
        } else {
            labels.iter().for_each(|&label| sizes[label as usize] += 1);
            rows.iter().for_each(|&row| sample_sizes[labels[row as usize] as usize] += 1);
        }
        let bounds = problem.bounds.for_sample(&sizes, &sample_sizes, stride);
        self.moves = stride * bounds.imbalance(&sample.sizes, prices);
        let mut network = Network::new(problem.costs, &sample, &bounds, prices, &[]);
        network.settle(run)?;
        *prices = network.prices();

        let choices = choose_all(&*problem.costs.quotes(prices.clone()), problem.rows, run)?;
        labels.iter_mut().zip(&choices).for_each(|(label, choice)| *label = choice.cluster);
        Ok(())
    }
}
