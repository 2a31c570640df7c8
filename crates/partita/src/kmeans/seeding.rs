//! First centres drawn from the rows.

use rand::RngExt;
use rand::seq::index::sample;
use rayon::prelude::*;

use crate::points::{squared_distance, vectorised};
use crate::run::Random;
use crate::{Points, Real, Result, Run};

/// Values of the table that one thread takes at a time.
const TASK_VALUES: usize = 1 << 16;

/// The given rows as centres.
pub(super) fn as_centres<T: Real>(points: &Points<T>, rows: &[u32]) -> Points<'static, f64> {
    let values = rows.iter().flat_map(|&row| points.row(row as usize)).map(|value| value.to_f64());
    Points::trusted(values.collect::<Vec<_>>(), points.columns())
}

/// `count` different rows, drawn uniformly, in ascending order.
pub(super) fn random_rows(rows: usize, count: usize, random: &mut Random) -> Vec<u32> {
    let mut drawn: Vec<u32> = sample(random, rows, count).iter().map(|row| row as u32).collect();
    drawn.sort_unstable();
    drawn
}

/// Greedy k-means++: each centre is the best of a few rows drawn by their squared distance from
/// the centres so far.
pub(crate) fn plus_plus<T: Real>(
    points: &Points<T>,
    clusters: usize,
    random: &mut Random,
    run: &Run,
) -> Result<Points<'static, f64>> {
    let rows = points.rows();
    let draws = 2 + (clusters as f64).ln() as usize;
    let mut nearest = vec![T::INFINITY; rows];
    let mut candidates = vec![random.random_range(0..rows as u32)];
    let (mut chosen, mut trials, mut cumulative) = (Vec::new(), Vec::new(), Vec::new());
    while chosen.len() < clusters {
        run.check()?;
        let errors = try_candidates(points, &nearest, &candidates, &mut trials);
        let best = (0..errors.len()).min_by(|&a, &b| errors[a].total_cmp(&errors[b])).unwrap_or(0);
        chosen.push(candidates[best]);
        cumulative.clear();
        let mut total = 0.0;
        for (nearest, trials) in nearest.iter_mut().zip(trials.chunks_exact(candidates.len())) {
            *nearest = trials[best];
            total += nearest.to_f64();
            cumulative.push(total);
        }
        let draw = |_| match random.random::<f64>() * total {
            0.0 => random.random_range(0..rows as u32),
            mark => cumulative.partition_point(|&sum| sum < mark).min(rows - 1) as u32,
        };
        candidates = (0..draws).map(draw).collect();
    }
    Ok(as_centres(points, &chosen))
}

/// Fills `trials` with each row's error if each candidate were added, and returns their totals.
fn try_candidates<T: Real>(
    points: &Points<T>,
    nearest: &[T],
    candidates: &[u32],
    trials: &mut Vec<T>,
) -> Vec<f64> {
    let (task_rows, count) = (TASK_VALUES.div_ceil(points.columns()), candidates.len());
    let candidates = points.select(candidates);
    trials.resize(nearest.len() * count, T::ZERO);
    let tasks = trials.par_chunks_mut(task_rows * count).enumerate().map(|(task, trials)| {
        let mut totals = vec![0.0; count];
        vectorised(
            #[inline(always)]
            || {
                for (row, trials) in (task * task_rows..).zip(trials.chunks_exact_mut(count)) {
                    let each = trials.iter_mut().zip(&mut totals).zip(candidates.iter());
                    for ((trial, total), candidate) in each {
                        let distance = squared_distance(points.row(row), candidate);
                        *trial = if distance < nearest[row] { distance } else { nearest[row] };
                        *total += trial.to_f64();
                    }
                }
            },
        );
        totals
    });
    let parts: Vec<Vec<f64>> = tasks.collect();
    (0..count).map(|candidate| parts.iter().map(|totals| totals[candidate]).sum()).collect()
}
