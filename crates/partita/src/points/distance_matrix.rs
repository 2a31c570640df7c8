//! Notices a table of distances that was given as features.

use super::{Points, Real};

/// Distances that were rounded separately may differ by this share.
const TOLERANCE: f64 = 1e-4;

impl<T: Real> Points<'_, T> {
    /// A warning if the table is square and symmetric, with zeros on its diagonal.
    pub fn distance_matrix_warning(&self) -> Option<&'static str> {
        let size = self.rows();
        let at = |row: usize, column: usize| self.row(row)[column].to_f64();
        let mirrored = |row, column| {
            let (value, mirror) = (at(row, column), at(column, row));
            (value - mirror).abs() <= TOLERANCE * value.abs()
        };
        let negligible = |row: usize| {
            let largest = (0..size).map(|column| at(row, column).abs()).fold(0.0, f64::max);
            at(row, row).abs() < 1e-6 * largest
        };
        let looks_so = size == self.columns()
            && size >= 3
            && (0..size).all(|row| negligible(row) && (0..row).all(|column| mirrored(row, column)));
        looks_so.then_some(
            "The data looks like a distance matrix: it is square and symmetric, with a zero \
             diagonal. Partita takes each row as an item's measurements, not as its distances \
             to the others.",
        )
    }
}
