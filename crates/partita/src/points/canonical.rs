//! The working copy of the data: sorted by value, and scaled so that squares stay in range.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::{Points, Real, median, median_row};
use crate::{Error, Result};

/// Whether the working copy is moved to the origin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Centring {
    /// Differences between rows keep their exact bits, and so do ties.
    None,
    /// Subtracts a median, which dot products need to keep their precision.
    Median,
}

/// Rows sorted by value, so that no index, tie or random draw depends on the input's order.
///
/// A working value is `(original - shift) * scale`. The scale is a power of two, so it loses
/// nothing, and it brings the largest value near 1.
#[derive(Debug, Clone)]
pub struct Canonical<T: Real> {
    /// The working rows.
    pub points: Points<'static, T>,
    /// The input row behind each working row.
    pub order: Vec<u32>,
    /// What was subtracted from each column.
    pub shift: Vec<f64>,
    /// What every value was then multiplied by.
    pub scale: f64,
}

impl<T: Real> Canonical<T> {
    /// Sorts and scales a copy of `points`. Call it inside [`Run::install`](crate::Run::install).
    pub fn new(points: &Points<T>, centring: Centring) -> Self {
        let columns = points.columns();
        let order = sorted_rows(points);
        let shift = match centring {
            Centring::None => vec![0.0; columns],
            Centring::Median => median_row(order.iter().map(|&row| points.row(row as usize))),
        };
        let scale = power_of_two_scale(points, &shift);
        let scaled_shift: Vec<f64> = shift.iter().map(|shift| shift * scale).collect();
        let mut values = vec![T::ZERO; points.values().len()];
        values.par_chunks_mut(columns).zip(&order).with_min_len(1024).for_each(|(out, &row)| {
            for ((out, value), shift) in
                out.iter_mut().zip(points.row(row as usize)).zip(&scaled_shift)
            {
                *out = T::from_f64(value.to_f64() * scale - shift + 0.0);
            }
        });
        Self { points: Points::trusted(values, columns), order, shift, scale }
    }

    /// Refuses data in which one value is so much larger than the differences between most rows
    /// that their squares vanish. Such a value is nearly always a code for "missing".
    pub(crate) fn check_range(&self) -> Result<()> {
        let (points, rows) = (&self.points, self.points.rows());
        let largest = |a: f64, b: f64| a.max(b.abs());
        let gap = |row: usize| {
            let pairs = points.row(row).iter().zip(points.row((row + rows / 4 + 1) % rows));
            pairs.map(|(a, b)| a.to_f64() - b.to_f64()).fold(0.0, largest)
        };
        let gaps: Vec<f64> = (0..rows)
            .step_by(rows.div_ceil(median::SAMPLE))
            .map(gap)
            .filter(|&gap| gap > 0.0)
            .collect();
        let vanishing = gaps.iter().filter(|&&gap| T::from_f64((gap * 1e-6).powi(2)) == T::ZERO);
        if 4 * vanishing.count() <= gaps.len() {
            return Ok(());
        }
        let values = points.values().iter().map(|value| value.to_f64()).enumerate();
        let (at, value) = values.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap_or_default();
        Err(Error::InvalidInput(format!(
            "row {}, column {} (counting from 0) is {:e}, so far beyond the other values that the \
             distances between those cannot be measured; correct or remove it",
            self.order[at / points.columns()],
            at % points.columns(),
            value / self.scale + self.shift[at % points.columns()]
        )))
    }

    /// Puts one value per working row into the input's order.
    pub fn to_input_order<V: Copy + Default>(&self, values: &[V]) -> Vec<V> {
        let mut restored = vec![V::default(); values.len()];
        for (&row, &value) in self.order.iter().zip(values) {
            restored[row as usize] = value;
        }
        restored
    }

    /// Puts one value per input row into the working order.
    pub fn to_working_order<V: Copy>(&self, values: &[V]) -> Vec<V> {
        self.order.iter().map(|&row| values[row as usize]).collect()
    }

    /// The working row of each input row.
    pub fn positions(&self) -> Vec<u32> {
        self.to_input_order(&(0..self.order.len() as u32).collect::<Vec<_>>())
    }
}

/// Row numbers in order of value, column by column; identical rows keep their order.
fn sorted_rows<T: Real>(points: &Points<T>) -> Vec<u32> {
    // Sorting the first column beside its row number spares most comparisons a cache miss.
    let mut keyed: Vec<(T, u32)> = points.iter().map(|row| row[0]).zip(0..).collect();
    keyed.par_sort_unstable_by(|a, b| match a.0.partial_cmp(&b.0) {
        Some(Ordering::Equal) | None => points
            .row(a.1 as usize)
            .partial_cmp(points.row(b.1 as usize))
            .unwrap_or(Ordering::Equal)
            .then(a.1.cmp(&b.1)),
        Some(unequal) => unequal,
    });
    keyed.into_iter().map(|(_, row)| row).collect()
}

fn power_of_two_scale<T: Real>(points: &Points<T>, shift: &[f64]) -> f64 {
    // Halves, because the gap between two finite values can overflow.
    let half_reach = |row: &[T]| {
        let gaps = row.iter().zip(shift).map(|(value, shift)| value.to_f64() * 0.5 - shift * 0.5);
        gaps.fold(0.0, |reach, gap| if gap.abs() > reach { gap.abs() } else { reach })
    };
    let rows = points.values().par_chunks(points.columns()).with_min_len(1024);
    let reach = rows.map(half_reach).reduce(|| 0.0, f64::max);
    let largest_shift = shift.iter().fold(0.0, |largest: f64, shift| largest.max(shift.abs()));
    // The floor keeps a huge constant column from overflowing when it is scaled.
    let reach = reach.max(largest_shift * 1e-290);
    if reach == 0.0 { 1.0 } else { 2f64.powi((-reach.log2().ceil() as i32 - 1).clamp(-1022, 1022)) }
}
