//! Squared distances from a few rows to many, in single precision and with SIMD.

use pulp::{Arch, Simd, WithSimd};

/// Rows in a tile: two vectors of the widest instruction set.
pub(crate) const TILE: usize = 32;
/// Queries that share one pass over the tiles.
pub(crate) const BATCH: usize = 4;

/// Rows stored column by column in tiles, the last one padded with infinity.
#[derive(Debug, Clone)]
pub(crate) struct Panel {
    tiles: Vec<Lanes>,
    columns: usize,
}

#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Lanes([f32; TILE]);

impl Panel {
    pub fn new<'a>(rows: impl ExactSizeIterator<Item = &'a [f32]>, columns: usize) -> Self {
        let mut tiles = vec![Lanes([f32::INFINITY; TILE]); rows.len().div_ceil(TILE) * columns];
        for (index, row) in rows.enumerate() {
            for (lanes, &value) in tiles[index / TILE * columns..].iter_mut().zip(row) {
                lanes.0[index % TILE] = value;
            }
        }
        Self { tiles, columns }
    }

    /// Calls `visit` with each query's position and its distances to every row, then padding.
    #[inline(always)]
    pub fn scan<'a>(
        &self,
        queries: usize,
        query: impl Fn(usize) -> &'a [f32],
        buffer: &mut Vec<f32>,
        mut visit: impl FnMut(usize, &[f32]),
    ) {
        let width = self.tiles.len() / self.columns * TILE;
        if buffer.len() < BATCH * width {
            buffer.resize(BATCH * width, 0.0);
        }
        let arch = Arch::new();
        for first in (0..queries).step_by(BATCH) {
            let batch = std::array::from_fn(|offset| query((first + offset).min(queries - 1)));
            arch.dispatch(Kernel { panel: self, batch, out: &mut buffer[..BATCH * width] });
            super::vectorised(
                #[inline(always)]
                || {
                    for offset in 0..BATCH.min(queries - first) {
                        visit(first + offset, &buffer[offset * width..][..width]);
                    }
                },
            );
        }
    }
}

/// The position of the first smallest distance in a row that [`Panel::scan`] gave.
#[inline(always)]
pub(crate) fn position_of_least(distances: &[f32]) -> usize {
    // The bits of non-negative floats order as integers do, and integer minima vectorise.
    let least = distances.iter().map(|distance| distance.to_bits()).min().unwrap_or(0);
    let positions = distances.iter().zip(0u32..);
    let hits =
        positions.map(|(distance, at)| if distance.to_bits() == least { at } else { u32::MAX });
    hits.min().unwrap_or(0) as usize
}

struct Kernel<'a> {
    panel: &'a Panel,
    batch: [&'a [f32]; BATCH],
    out: &'a mut [f32],
}

impl WithSimd for Kernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let columns = self.panel.columns;
        let lanes = size_of::<S::f32s>() / size_of::<f32>();
        let width = self.out.len() / BATCH;
        let batch = self.batch.map(|query| &query[..columns]);
        for (number, tile) in self.panel.tiles.chunks_exact(columns).enumerate() {
            for start in (0..TILE).step_by(2 * lanes) {
                let mut sums = [[simd.splat_f32s(0.0); 2]; BATCH];
                for (column, values) in tile.iter().enumerate() {
                    let values = S::as_simd_f32s(&values.0[start..start + 2 * lanes]).0;
                    for (sums, query) in sums.iter_mut().zip(&batch) {
                        let query = simd.splat_f32s(query[column]);
                        for (sum, &value) in sums.iter_mut().zip(values) {
                            let gap = simd.sub_f32s(value, query);
                            *sum = simd.mul_add_e_f32s(gap, gap, *sum);
                        }
                    }
                }
                for (offset, sums) in sums.iter().enumerate() {
                    let out = &mut self.out[offset * width + number * TILE + start..][..2 * lanes];
                    S::as_mut_simd_f32s(out).0.copy_from_slice(sums);
                }
            }
        }
    }
}
