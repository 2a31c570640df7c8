//! Rows turned on their side in single precision, so that each SIMD lane holds one row.

use rayon::prelude::*;

use super::costs::Batch;
use crate::points::{median_row, vectorised};
use crate::{Points, Real};

/// The rows in one tile.
pub(super) const TILE_ROWS: usize = 32;

/// One column of a tile.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct Column(pub [f32; TILE_ROWS]);

impl Column {
    pub const ZERO: Self = Self([0.0; TILE_ROWS]);
}

/// Some or all rows of a table, whose values are of a size that squares can bear.
pub(super) struct Tiles<'a, T: Real> {
    points: Points<'a, T>,
    picked: Option<Vec<u32>>,
    /// Subtracted before rounding, which would otherwise wipe out data far from zero.
    pub origin: Vec<f64>,
    kept: Vec<Column>,
}

impl<'a, T: Real> Tiles<'a, T> {
    pub fn new(points: &'a Points<T>, picked: Option<Vec<u32>>) -> Self {
        let origin = median_row(points.iter());
        Self { points: points.view(), picked, origin, kept: Vec::new() }
    }

    /// Turns every row once and keeps the result, which pays when there are few centres.
    pub fn keep(&mut self) {
        let columns = self.columns();
        let mut kept = Vec::new();
        kept.par_extend(rayon::iter::repeat_n(
            Column::ZERO,
            self.rows().div_ceil(TILE_ROWS) * columns,
        ));
        kept.par_chunks_mut(columns).enumerate().with_min_len(64).for_each(|(index, tile)| {
            let first = index * TILE_ROWS;
            self.fill((first..self.rows().min(first + TILE_ROWS)).map(|row| row as u32), tile);
        });
        self.kept = kept;
    }

    pub fn rows(&self) -> usize {
        self.picked.as_ref().map_or(self.points.rows(), Vec::len)
    }

    pub fn columns(&self) -> usize {
        self.origin.len()
    }

    /// The table's row behind one of these rows.
    #[inline(always)]
    pub fn source(&self, row: u32) -> usize {
        self.picked.as_ref().map_or(row, |picked| picked[row as usize]) as usize
    }

    #[inline(always)]
    pub fn row(&self, row: u32) -> &[T] {
        self.points.row(self.source(row))
    }

    /// The tile of `count` rows from position `first` of the batch.
    #[inline(always)]
    pub fn tile<'b>(
        &'b self,
        batch: Batch,
        first: usize,
        count: usize,
        scratch: &'b mut Vec<Column>,
    ) -> &'b [Column] {
        let columns = self.columns();
        if matches!(batch, Batch::From(_)) && !self.kept.is_empty() {
            return &self.kept[batch.row(first) as usize / TILE_ROWS * columns..][..columns];
        }
        scratch.resize(columns, Column::ZERO);
        self.fill((first..first + count).map(|position| batch.row(position)), scratch);
        scratch
    }

    #[inline(always)]
    fn fill(&self, rows: impl Iterator<Item = u32>, tile: &mut [Column]) {
        for (lane, row) in (0..TILE_ROWS).zip(rows) {
            for ((column, value), origin) in tile.iter_mut().zip(self.row(row)).zip(&self.origin) {
                column.0[lane] = (value.to_f64() - origin) as f32;
            }
        }
    }
}

/// A power of two that brings values up to `largest` to a size that tiles can bear. It is 1, which
/// spares a copy, wherever that will do.
pub(crate) fn bearable_scale(largest: f64) -> f64 {
    match largest {
        0.0 | 1e-6..=1e12 => 1.0,
        _ => 2f64.powi((-largest.log2() as i32).clamp(-1022, 1022)),
    }
}

/// The greatest absolute value.
pub(crate) fn largest_value<T: Real>(points: &Points<T>) -> f64 {
    let sizes = points.values().iter().map(|value| value.to_f64().abs().to_bits());
    // As integers they are ordered alike, and their maximum vectorises.
    vectorised(
        #[inline(always)]
        || f64::from_bits(sizes.clone().fold(0, u64::max)),
    )
}
