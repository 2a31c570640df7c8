//! The inner loop: the few cheapest centres of each row of a tile, in single precision.

use pulp::Simd;

use super::UNASSIGNED;
use super::tiles::{Column, TILE_ROWS};

/// Centres that share one pass over a tile.
pub(super) const BLOCK: usize = 4;

/// Centres as the kernel reads them.
pub(super) struct Blocks<'a> {
    /// For each block, its centres' first coordinates, then their second, and so on.
    pub coordinates: &'a [[f32; BLOCK]],
    /// Added to each centre's squared distance.
    pub offsets: &'a [[f32; BLOCK]],
    /// Multiplies each squared distance first.
    pub shrink: f32,
}

/// The `DEPTH` least values of each row, ascending, and their centres.
pub(super) struct Ranking<const DEPTH: usize> {
    pub values: [[f32; TILE_ROWS]; DEPTH],
    pub centres: [[u32; TILE_ROWS]; DEPTH],
}

/// Ranks the centres for each row. Differences are squared directly: dot products would be a
/// little quicker, but lose the precision that tight clusters far from the origin need.
#[inline(always)]
pub(super) fn rank<S: Simd, const DEPTH: usize>(
    simd: S,
    tile: &[Column],
    blocks: &Blocks,
) -> Ranking<DEPTH> {
    let mut ranking =
        Ranking { values: [[0.0; TILE_ROWS]; DEPTH], centres: [[0; TILE_ROWS]; DEPTH] };
    let shrink = simd.splat_f32s(blocks.shrink);
    for pair in 0..TILE_ROWS / S::F32_LANES / 2 {
        let mut values = [[simd.splat_f32s(f32::INFINITY); DEPTH]; 2];
        let mut centres = [[simd.splat_u32s(UNASSIGNED); DEPTH]; 2];
        let coordinates = blocks.coordinates.chunks_exact(tile.len());
        for (block, (coordinates, offsets)) in coordinates.zip(blocks.offsets).enumerate() {
            let mut sums = [[simd.splat_f32s(0.0); 2]; BLOCK];
            for (column, coordinates) in tile.iter().zip(coordinates) {
                let rows = &S::as_simd_f32s(&column.0).0[2 * pair..][..2];
                for (sums, &coordinate) in sums.iter_mut().zip(coordinates) {
                    let coordinate = simd.splat_f32s(coordinate);
                    for half in 0..2 {
                        let gap = simd.sub_f32s(rows[half], coordinate);
                        sums[half] = simd.mul_add_e_f32s(gap, gap, sums[half]);
                    }
                }
            }
            for within in 0..BLOCK {
                let offset = simd.splat_f32s(offsets[within]);
                let centre = simd.splat_u32s((block * BLOCK + within) as u32);
                for half in 0..2 {
                    let value = simd.mul_add_e_f32s(sums[within][half], shrink, offset);
                    // A long list is dear to update, and most centres enter no row's.
                    if DEPTH <= 4 || any_less(simd, value, values[half][DEPTH - 1]) {
                        insert(simd, &mut values[half], &mut centres[half], value, centre);
                    }
                }
            }
        }
        for rank in 0..DEPTH {
            for half in 0..2 {
                let vector = 2 * pair + half;
                S::as_mut_simd_f32s(&mut ranking.values[rank]).0[vector] = values[half][rank];
                S::as_mut_simd_u32s(&mut ranking.centres[rank]).0[vector] = centres[half][rank];
            }
        }
    }
    ranking
}

#[inline(always)]
fn any_less<S: Simd>(simd: S, left: S::f32s, right: S::f32s) -> bool {
    let [one, zero] = [simd.splat_f32s(1.0), simd.splat_f32s(0.0)];
    simd.reduce_sum_f32s(simd.select_f32s(simd.less_than_f32s(left, right), one, zero)) > 0.0
}

/// One step of an insertion sort in every lane, without branches.
#[inline(always)]
fn insert<S: Simd, const DEPTH: usize>(
    simd: S,
    values: &mut [S::f32s; DEPTH],
    centres: &mut [S::u32s; DEPTH],
    value: S::f32s,
    centre: S::u32s,
) {
    for rank in (0..DEPTH).rev() {
        let (mut arriving, mut its_centre) = (value, centre);
        if rank > 0 {
            let displaces = simd.less_than_f32s(value, values[rank - 1]);
            arriving = simd.select_f32s(displaces, values[rank - 1], value);
            its_centre = simd.select_u32s(displaces, centres[rank - 1], centre);
        }
        let enters = simd.less_than_f32s(value, values[rank]);
        values[rank] = simd.select_f32s(enters, arriving, values[rank]);
        centres[rank] = simd.select_u32s(enters, its_centre, centres[rank]);
    }
}
