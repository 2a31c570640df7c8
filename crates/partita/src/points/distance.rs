//! The distance between two rows.

use super::Real;

const LANES: usize = 8;

/// The squared Euclidean distance. The order of the sum is fixed, so every processor gives the
/// same bits; inlined into a SIMD dispatch, it uses that instruction set.
#[inline(always)]
pub fn squared_distance<T: Real>(a: &[T], b: &[T]) -> T {
    let (a_blocks, a_rest) = a.as_chunks::<LANES>();
    let (b_blocks, b_rest) = b.as_chunks::<LANES>();
    let mut total = T::ZERO;
    if !a_blocks.is_empty() {
        let mut sums = [T::ZERO; LANES];
        for (a, b) in a_blocks.iter().zip(b_blocks) {
            for lane in 0..LANES {
                let gap = a[lane] - b[lane];
                sums[lane] += gap * gap;
            }
        }
        total = ((sums[0] + sums[4]) + (sums[2] + sums[6]))
            + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total += (a - b) * (a - b);
    }
    total
}
