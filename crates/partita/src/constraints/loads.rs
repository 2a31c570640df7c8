//! Bounds on the sum of a quantity, such as hours, in each cluster.

use super::names::{tidy, written_sum};
use super::{Names, for_cluster};
use crate::error::{impossible_if, require};
use crate::{Error, Result};

/// The most loads that a call takes.
pub const MAX_LOADS: usize = 16;
/// A total is at most 2 to this power in units, so that sums and differences cannot overflow.
const TOTAL_BITS: i32 = 60;
/// By this share a sum may pass its bound: ten times 0.1 is 1, whatever floats say.
const ROUNDING: f64 = 1e-12;

/// A quantity per row whose sum in each cluster is bounded, inclusively.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Load {
    /// What messages call it.
    pub name: String,
    /// One finite value per row, none negative.
    pub values: Vec<f64>,
    /// One minimum for all clusters, or one each.
    pub min: Vec<f64>,
    /// One maximum for all clusters, or one each.
    pub max: Vec<f64>,
    /// The share by which a cluster's sum may differ from the mean sum.
    pub tolerance: Option<f64>,
}

/// The bounds of one load for each cluster, in the user's units.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct LoadBounds {
    pub min: Vec<f64>,
    pub max: Vec<f64>,
}

/// Turns a load into whole units, whose sums are exact and the same in any order.
#[derive(Debug, Clone, Copy)]
pub(super) struct Units {
    per_one: f64,
    allowance: f64,
}

impl Units {
    pub fn of(self, value: f64) -> i64 {
        (value * self.per_one).round() as i64
    }

    pub fn value(self, units: i64) -> f64 {
        units as f64 / self.per_one
    }

    pub fn minimum(self, bound: f64) -> i64 {
        self.of(bound * (1.0 - self.allowance)).clamp(0, 2 << TOTAL_BITS)
    }

    pub fn maximum(self, bound: f64) -> i64 {
        self.of(bound * (1.0 + self.allowance)).clamp(-1, 2 << TOTAL_BITS)
    }
}

impl Load {
    pub(super) fn implications(&self) -> impl Iterator<Item = (usize, String)> {
        let lists = [(self.min.len(), "minima"), (self.max.len(), "maxima")];
        let implied = |(count, word)| (count, format!("the list of {word} for {}", self.name));
        lists.into_iter().filter(|&(count, _)| count > 1).map(implied)
    }

    pub(super) fn check(&self, rows: usize, names: &Names) -> Result<Units> {
        let (name, found) = (&self.name, self.values.len());
        require!(found == rows, "{name} has {found} values for {rows} rows");
        for (value, row) in self.values.iter().zip(0..) {
            require!(
                value.is_finite() && *value >= 0.0,
                "{name} is {value} for {}; a load must be a finite number, 0 or more",
                names.of_row(row)
            );
        }
        require!(
            !self.min.iter().chain(&self.max).any(|bound| bound.is_nan()),
            "a bound on {name} is NaN"
        );
        if let Some(tolerance) = self.tolerance {
            require!(
                tolerance.is_finite() && tolerance >= 0.0,
                "the tolerance on {name} must be a share of 0 or more, not {tolerance}"
            );
        }
        let total: f64 = self.values.iter().sum();
        require!(total.is_finite(), "the values of {name} are too large to add up");
        let exponent = if total > 0.0 { TOTAL_BITS - total.log2().ceil() as i32 } else { 1000 };
        Ok(Units {
            per_one: 2f64.powi(exponent.min(1000)),
            allowance: ROUNDING.max(rows as f64 * 2f64.powi(1 - TOTAL_BITS)),
        })
    }

    /// Each cluster's bounds, once they are known to leave room for `total` and to need no more.
    pub(super) fn bounds(
        &self,
        total: f64,
        units: Units,
        clusters: usize,
        names: &Names,
    ) -> Result<LoadBounds> {
        let name = &self.name;
        let mean = total / clusters as f64;
        let (low, high) = match self.tolerance {
            Some(tolerance) => ((mean * (1.0 - tolerance)).max(0.0), mean * (1.0 + tolerance)),
            None => (0.0, f64::INFINITY),
        };
        let min: Vec<f64> =
            (0..clusters).map(|at| for_cluster(&self.min, at).unwrap_or(low).max(low)).collect();
        let max: Vec<f64> =
            (0..clusters).map(|at| for_cluster(&self.max, at).unwrap_or(high).min(high)).collect();
        let sum = |bounds: &[f64], convert: fn(Units, f64) -> i64| -> i128 {
            bounds.iter().map(|&bound| i128::from(convert(units, bound))).sum()
        };
        let refuse = |bounds: &[f64],
                      fault: &str,
                      side: &str,
                      word: &str,
                      round: fn(f64) -> f64| {
            let alike = bounds.iter().all(|&bound| bound == bounds[0]);
            let count = round(tidy(total / bounds[0]));
            let other_count = match alike && count.is_finite() && count >= 1.0 {
                true => format!("{side} {count} clusters, or "),
                false => String::new(),
            };
            Err(Error::Infeasible(format!(
                "{name} adds up to {}, but {fault} {}; use {other_count}a {word} of {side} {}{}",
                tidy(total),
                written_sum(bounds),
                tidy(mean),
                if alike { "" } else { " on average" }
            )))
        };
        if sum(&max, Units::maximum) < units.of(total).into() {
            return refuse(&max, "its maxima leave room for", "at least", "maximum", f64::ceil);
        }
        if sum(&min, Units::minimum) > units.of(total).into() {
            return refuse(&min, "its minima need", "at most", "minimum", f64::floor);
        }
        for (cluster, (&min, &max)) in min.iter().zip(&max).enumerate() {
            impossible_if!(
                units.minimum(min) > units.maximum(max),
                "the minimum of {name} for {}, {}, is above its maximum, {}",
                names.of_cluster(cluster),
                tidy(min),
                tidy(max)
            );
        }
        Ok(LoadBounds { min, max })
    }
}
