//! Medians, which no outlier moves.

use super::Real;

/// Rows that a column's median is taken over.
pub(super) const SAMPLE: usize = 255;

/// The upper median, or `None` of no values.
pub(crate) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// Each column's median over evenly spaced ones of `rows`.
pub(crate) fn median_row<'a, T: Real>(rows: impl ExactSizeIterator<Item = &'a [T]>) -> Vec<f64> {
    let stride = rows.len().div_ceil(SAMPLE);
    let sample: Vec<&[T]> = rows.step_by(stride).collect();
    (0..sample[0].len())
        .filter_map(|column| median(sample.iter().map(|row| row[column].to_f64())))
        .collect()
}
