//! Lloyd's iteration around any way of assigning rows to centres.

use super::momentum::Momentum;
use super::sums::{Sums, gap, squared_error};
use crate::assignment::{CentreAssigner, UNASSIGNED};
use crate::points::squared_distance;
use crate::{Points, Real, Result, Run};

/// Totals are updated row by row, and counted afresh this often so that rounding cannot build up.
const RECOUNT_EVERY: usize = 32;
/// The noise of rough assignments could keep a descent going for ever.
const MOST_ROUGH_ITERATIONS: usize = 24;

/// Gives every row a cluster, cheaply for these centres and within its own constraints.
pub(crate) trait Assigner {
    /// Overwrites `labels`, which hold the previous result, or [`UNASSIGNED`] at first.
    fn assign(&mut self, centres: &Points<f64>, labels: &mut [u32], run: &Run) -> Result<()>;

    /// For an iteration that is not the last: false if it missed the constraints to save work.
    fn approach(&mut self, centres: &Points<f64>, labels: &mut [u32], run: &Run) -> Result<bool> {
        self.assign(centres, labels, run).map(|()| true)
    }
}

impl<T: Real> Assigner for CentreAssigner<'_, T> {
    fn assign(&mut self, centres: &Points<f64>, labels: &mut [u32], run: &Run) -> Result<()> {
        CentreAssigner::assign(self, centres, labels, run)
    }

    fn approach(&mut self, centres: &Points<f64>, labels: &mut [u32], run: &Run) -> Result<bool> {
        CentreAssigner::approach(self, centres, labels, run)
    }
}

/// When a descent ends, if the labels have not stopped changing before.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stop {
    pub max_iter: usize,
    /// The sum of the centres' squared moves that counts as standing still.
    pub tolerance: f64,
}

impl Stop {
    /// Scikit-learn's rule: `tol` is a share of the columns' mean variance.
    pub fn new<T: Real>(points: &Points<T>, max_iter: usize, tol: f64) -> Self {
        let (labels, columns) = (vec![0; points.rows()], points.columns());
        let mean =
            Sums::of(points, &labels, 1).means(&Points::trusted(vec![0.0; columns], columns));
        let error = squared_error(points, &labels, &Points::trusted(mean, columns));
        Self { max_iter, tolerance: tol * error / points.values().len() as f64 }
    }
}

/// Labels, their means and the sum of squared errors.
#[derive(Debug, Clone)]
pub(crate) struct Solution {
    pub labels: Vec<u32>,
    pub centres: Points<'static, f64>,
    pub sse: f64,
    pub iterations: usize,
}

/// Alternates assignment and means from `centres`. The result's centres are its labels' means.
pub(crate) fn converge<T: Real>(
    points: &Points<T>,
    assigner: &mut dyn Assigner,
    centres: Points<'static, f64>,
    stop: Stop,
    run: &Run,
) -> Result<Solution> {
    converge_from(points, assigner, centres, vec![UNASSIGNED; points.rows()], stop, run)
}

/// [`converge`], with labels for the assigner to start from.
pub(crate) fn converge_from<T: Real>(
    points: &Points<T>,
    assigner: &mut dyn Assigner,
    centres: Points<'static, f64>,
    labels: Vec<u32>,
    stop: Stop,
    run: &Run,
) -> Result<Solution> {
    descend(points, assigner, centres, labels, stop, Momentum::none(), run)
}

/// [`converge_from`], with the centres carried past the means by `momentum`.
pub(super) fn descend<T: Real>(
    points: &Points<T>,
    assigner: &mut dyn Assigner,
    mut centres: Points<'static, f64>,
    mut labels: Vec<u32>,
    stop: Stop,
    mut momentum: Momentum,
    run: &Run,
) -> Result<Solution> {
    let (clusters, columns) = (centres.rows(), centres.columns());
    let mut sums = Sums::empty(clusters, columns);
    let mut counted = vec![UNASSIGNED; labels.len()];
    let (mut iterations, mut rough_left) = (0, MOST_ROUGH_ITERATIONS);
    loop {
        let exact = if rough_left > 0 && iterations + 1 < stop.max_iter {
            assigner.approach(&centres, &mut labels, run)?
        } else {
            assigner.assign(&centres, &mut labels, run).map(|()| true)?
        };
        rough_left -= usize::from(!exact);
        run.check()?;
        let moved = labels.iter().zip(&counted).filter(|(now, before)| now != before).count();
        let recount = iterations % RECOUNT_EVERY == 0 || moved > labels.len() / 8;
        if recount {
            sums = Sums::of(points, &labels, clusters);
        } else {
            for row in (0..labels.len()).filter(|&row| labels[row] != counted[row]) {
                sums.add(counted[row], points.row(row), -1);
                sums.add(labels[row], points.row(row), 1);
            }
        }
        counted.copy_from_slice(&labels);
        iterations += 1;
        let mut means = sums.means(&centres);
        if moved > 0 {
            reseed_empty(points, &labels, &sums.sizes, &mut means);
        }
        let still = (moved == 0 && momentum.is_resting())
            || squared_distance(&means, centres.values()) <= stop.tolerance;
        if still && !exact {
            rough_left = 0;
        } else if still || iterations >= stop.max_iter {
            if !recount {
                sums = Sums::of(points, &labels, clusters);
            }
            let centres = Points::trusted(sums.means(&centres), columns);
            let sse = squared_error(points, &labels, &centres);
            return Ok(Solution { labels, centres, sse, iterations });
        }
        centres = Points::trusted(momentum.next(&centres, means, &sums.sizes), columns);
    }
}

/// Lloyd's iteration without constraints.
pub(crate) fn lloyd<T: Real>(
    points: &Points<T>,
    centres: Points<'static, f64>,
    max_iter: usize,
    run: &Run,
) -> Result<Solution> {
    let (lower, upper) = (vec![0; centres.rows()], vec![points.rows(); centres.rows()]);
    let mut assigner = CentreAssigner::new(points, &lower, &upper);
    converge(points, &mut assigner, centres, Stop { max_iter, tolerance: 0.0 }, run)
}

/// Moves the centres of empty clusters to the rows that are served worst.
pub(crate) fn reseed_empty<T: Real>(
    points: &Points<T>,
    labels: &[u32],
    sizes: &[i64],
    means: &mut [f64],
) {
    let empty: Vec<usize> = (0..sizes.len()).filter(|&cluster| sizes[cluster] == 0).collect();
    if empty.is_empty() {
        return;
    }
    let columns = points.columns();
    let repeats = |row: usize| row > 0 && points.row(row) == points.row(row - 1);
    let error =
        |row: usize| gap(points.row(row), &means[labels[row] as usize * columns..][..columns]);
    // A mean of identical rows is off by rounding, which is no error worth a centre.
    let rounding = |row: usize| points.row(row).iter().map(|v| (v.to_f64() * 1e-12).powi(2)).sum();
    let mut errors: Vec<(f64, usize)> = (0..labels.len())
        .filter(|&row| !repeats(row))
        .map(|row| (error(row), row))
        .filter(|&(error, row)| error > rounding(row))
        .collect();
    if errors.len() > empty.len() {
        errors.select_nth_unstable_by(empty.len(), |a, b| b.0.total_cmp(&a.0));
    }
    for (cluster, (_, row)) in empty.into_iter().zip(errors) {
        let mean = means[cluster * columns..].iter_mut();
        mean.zip(points.row(row)).for_each(|(mean, value)| *mean = value.to_f64());
    }
}
