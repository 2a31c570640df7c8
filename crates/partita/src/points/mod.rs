//! The data: a checked table of numbers, its metric, and the order that results rely on.

mod axes;
mod canonical;
mod distance;
mod distance_matrix;
mod distinct;
mod median;
mod metric;
mod panel;
mod real;
mod simd;

use std::borrow::Cow;

pub use axes::{PrincipalAxes, principal_axes};
pub use canonical::{Canonical, Centring};
pub use distance::squared_distance;
pub(crate) use distinct::Distinct;
pub(crate) use median::{median, median_row};
pub use metric::Metric;
pub(crate) use panel::{Panel, TILE, position_of_least};
pub use real::Real;
pub(crate) use simd::vectorised;

use crate::error::require;
use crate::{Error, Result};

/// The most rows that one call takes.
pub const MAX_ROWS: usize = 500_000_000;
/// The most columns that one call takes.
pub const MAX_COLUMNS: usize = 100_000;

/// A row-major table of finite numbers with at least one row and one column.
#[derive(Debug, Clone, PartialEq)]
pub struct Points<'a, T: Real> {
    values: Cow<'a, [T]>,
    columns: usize,
}

impl<'a, T: Real> Points<'a, T> {
    /// Checks `values`, a borrowed slice or an owned vector that holds one row after another.
    pub fn new(values: impl Into<Cow<'a, [T]>>, columns: usize) -> Result<Self> {
        let values = values.into();
        require!(columns > 0, "the data has no columns");
        require!(!values.is_empty(), "the data has no rows");
        require!(
            columns <= MAX_COLUMNS,
            "the data has {columns} columns; the limit is {MAX_COLUMNS}"
        );
        require!(
            values.len() % columns == 0,
            "{} values do not make whole rows of {columns} columns",
            values.len()
        );
        let rows = values.len() / columns;
        require!(rows <= MAX_ROWS, "the data has {rows} rows; the limit is {MAX_ROWS}");
        // A fold has no early exit, so it vectorises; the slow scan runs only on failure.
        if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            let at = values.iter().position(|value| !value.is_finite()).unwrap_or(0);
            return Err(Error::InvalidInput(format!(
                "row {}, column {} (counting from 0) is {}; every value must be a finite number",
                at / columns,
                at % columns,
                values[at]
            )));
        }
        Ok(Self { values, columns })
    }

    /// Fails unless there is room for a working copy, and for `per_row` more bytes for each row.
    pub(crate) fn require_room(&self, per_row: usize) -> Result<()> {
        crate::memory::require(size_of_val(self.values()) + self.rows() * per_row)
    }

    /// For values that were computed from checked points.
    pub(crate) fn trusted(values: impl Into<Cow<'a, [T]>>, columns: usize) -> Self {
        Self { values: values.into(), columns }
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    /// The number of columns.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    #[inline(always)]
    pub fn row(&self, index: usize) -> &[T] {
        &self.values[index * self.columns..][..self.columns]
    }

    /// Every row in turn.
    #[inline]
    pub fn iter(&self) -> std::slice::ChunksExact<'_, T> {
        self.values.chunks_exact(self.columns)
    }

    /// All values, one row after another.
    #[inline]
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The same points, borrowed.
    pub fn view(&self) -> Points<'_, T> {
        Points::trusted(self.values(), self.columns)
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[u32]) -> Points<'static, T> {
        let mut values = Vec::with_capacity(rows.len() * self.columns);
        for &row in rows {
            values.extend_from_slice(self.row(row as usize));
        }
        Points::trusted(values, self.columns)
    }
}
