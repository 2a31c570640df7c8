//! Nesterov's acceleration for Lloyd's iteration.
//!
//! Bounds make clusters share blobs, and the cut through a round blob then turns a little in the
//! same direction for hundreds of iterations. Carrying the centres past the means shortens that.

use crate::Points;

/// The most of its last step that a centre goes past its mean.
const STRONGEST: f64 = 0.8;

#[derive(Debug, Clone)]
pub(crate) struct Momentum {
    strongest: f64,
    last_means: Vec<f64>,
    /// The sum of size times squared mean, which rises exactly as the error falls.
    last_spread: f64,
    /// Iterations in a row that lowered the error.
    streak: usize,
}

impl Momentum {
    pub fn new() -> Self {
        Self { strongest: STRONGEST, ..Self::none() }
    }

    /// Plain Lloyd: the centres are the means.
    pub fn none() -> Self {
        Self { strongest: 0.0, last_means: Vec::new(), last_spread: f64::INFINITY, streak: 0 }
    }

    /// Whether the last centres were the means themselves.
    pub fn is_resting(&self) -> bool {
        self.strength() == 0.0
    }

    fn strength(&self) -> f64 {
        (self.streak.saturating_sub(1) as f64 / (self.streak + 1) as f64).min(self.strongest)
    }

    /// The next centres, given the means of the rows that `centres` drew.
    pub fn next(&mut self, centres: &Points<f64>, means: Vec<f64>, sizes: &[i64]) -> Vec<f64> {
        let columns = centres.columns();
        let weighted = |(mean, &size): (&[f64], &i64)| {
            size as f64 * mean.iter().map(|value| value * value).sum::<f64>()
        };
        let spread: f64 = means.chunks(columns).zip(sizes).map(weighted).sum();
        self.streak = if spread > self.last_spread * (1.0 + 1e-14) { self.streak + 1 } else { 0 };
        let (strength, mut next) = (self.strength(), means.clone());
        let lasts = self.last_means.chunks(columns).zip(centres.iter());
        for (mean, (last, centre)) in next.chunks_mut(columns).zip(lasts) {
            let agreement = (0..columns).map(|at| (mean[at] - last[at]) * (mean[at] - centre[at]));
            if agreement.sum::<f64>() > 0.0 {
                mean.iter_mut()
                    .zip(last)
                    .for_each(|(mean, last)| *mean += strength * (*mean - last));
            }
        }
        (self.last_means, self.last_spread) = (means, spread);
        next
    }
}
