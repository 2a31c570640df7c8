//! Moves and exchanges of single rows that pay off only because the centres follow them.
//!
//! Lloyd's iteration holds the centres still, and in a small cluster every row pulls its centre
//! towards itself, so it stops well short of these.

use super::lloyd::Solution;
use super::sums::gap;
use crate::points::{squared_distance, vectorised};
use crate::{Points, Real, Result, Run};

/// The rows nearest to a border, on each side, that are tried against each other.
const PAIRED_ROWS: usize = 6;
const MOST_SWEEPS: usize = 20;
/// A gain must be this share of the distances involved, or it may be rounding.
const LEAST_GAIN: f64 = 1e-10;
/// Shrinks a distance that was summed in single precision to a sure lower bound.
const SURELY: f64 = 0.999;

pub(super) struct Exchange<'a, T: Real> {
    points: &'a Points<'a, T>,
    lower: &'a [usize],
    upper: &'a [usize],
    labels: &'a mut [u32],
    centres: Vec<f64>,
    sizes: Vec<usize>,
    /// The rows on each side of the border in hand, with what crossing it would add.
    sides: [Vec<(f64, u32)>; 2],
}

impl<'a, T: Real> Exchange<'a, T> {
    pub fn new(
        points: &'a Points<'a, T>,
        (lower, upper): (&'a [usize], &'a [usize]),
        solution: &'a mut Solution,
    ) -> Self {
        let mut sizes = vec![0; lower.len()];
        solution.labels.iter().for_each(|&label| sizes[label as usize] += 1);
        let (centres, labels) = (solution.centres.values().to_vec(), &mut solution.labels);
        Self { points, lower, upper, labels, centres, sizes, sides: Default::default() }
    }

    /// Improves the labels, given `(row, cluster)` for each cluster that a row is near. Returns
    /// the new means if anything moved.
    pub fn improve(
        mut self,
        near: &[(u32, u32)],
        run: &Run,
    ) -> Result<Option<Points<'static, f64>>> {
        let mut changed_in = vec![0; self.sizes.len()];
        for sweep in 0..MOST_SWEEPS {
            let mut borders: Vec<([u32; 2], u32)> = Vec::new();
            for &(row, other) in near {
                let own = self.labels[row as usize];
                if own != other && changed_in[own as usize].max(changed_in[other as usize]) >= sweep
                {
                    borders.push(([own.min(other), own.max(other)], row));
                }
            }
            if borders.is_empty() {
                break;
            }
            borders.sort_unstable_by_key(|&([a, b], _)| u64::from(a) << 32 | u64::from(b));
            for border in borders.chunk_by(|a, b| a.0 == b.0) {
                run.check()?;
                while vectorised(
                    #[inline(always)]
                    || self.improve_border(border),
                ) {
                    border[0]
                        .0
                        .iter()
                        .for_each(|&cluster| changed_in[cluster as usize] = sweep + 1);
                }
            }
        }
        let moved = changed_in.iter().any(|&sweep| sweep > 0);
        Ok(moved.then(|| Points::trusted(self.centres, self.points.columns())))
    }

    #[inline(always)]
    fn gap(&self, row: u32, cluster: u32) -> f64 {
        let columns = self.points.columns();
        gap(self.points.row(row as usize), &self.centres[cluster as usize * columns..][..columns])
    }

    /// Makes the best move or exchange across one border; false if none gains.
    #[inline(always)]
    fn improve_border(&mut self, border: &[([u32; 2], u32)]) -> bool {
        let clusters = border[0].0;
        let sizes = clusters.map(|cluster| self.sizes[cluster as usize] as f64);
        let may_leave = [0, 1].map(|side| {
            let (from, to) = (clusters[side] as usize, clusters[1 - side] as usize);
            self.sizes[from] > self.lower[from].max(1) && self.sizes[to] < self.upper[to]
        });
        let (mut best, mut crossing, mut scale) = (0.0, [None; 2], 0.0);
        self.sides.iter_mut().for_each(Vec::clear);
        for &(_, row) in border {
            let own = self.labels[row as usize];
            let Some(side) = clusters.iter().position(|&cluster| cluster == own) else { continue };
            let (here, there) = (self.gap(row, own), self.gap(row, clusters[1 - side]));
            scale = f64::max(scale, here + there);
            self.sides[side].push((there - here, row));
            let (from, to) = (sizes[side], sizes[1 - side]);
            let change = there * to / (to + 1.0) - here * from / (from - 1.0);
            if may_leave[side] && change < best {
                (best, crossing) = (change, [None; 2]);
                crossing[side] = Some(row);
            }
        }
        for side in self.sides.iter_mut().filter(|side| side.len() > PAIRED_ROWS) {
            side.select_nth_unstable_by(PAIRED_ROWS, |a, b| a.0.total_cmp(&b.0));
            side.truncate(PAIRED_ROWS);
        }
        for &(first_adds, first) in &self.sides[0] {
            for &(second_adds, second) in &self.sides[1] {
                let rows = [first, second].map(|row| self.points.row(row as usize));
                let apart = SURELY * squared_distance(rows[0], rows[1]).to_f64();
                let change = first_adds + second_adds - apart * (1.0 / sizes[0] + 1.0 / sizes[1]);
                if change < best {
                    (best, crossing) = (change, [Some(first), Some(second)]);
                }
            }
        }
        // Working values are at most 1, so a mean is never surer than this.
        if best >= -LEAST_GAIN * scale - f64::EPSILON * scale.sqrt() * 64.0 {
            return false;
        }
        for (row, to) in crossing.iter().zip([clusters[1], clusters[0]]) {
            row.inspect(|&row| self.shift(to, row, 1));
        }
        for (row, side) in crossing.into_iter().zip([0, 1]) {
            if let Some(row) = row {
                self.shift(clusters[side], row, -1);
                self.labels[row as usize] = clusters[1 - side];
            }
        }
        true
    }

    /// Adds a row to a cluster's mean and size, or takes it out.
    fn shift(&mut self, cluster: u32, row: u32, change: isize) {
        let size = &mut self.sizes[cluster as usize];
        *size = size.saturating_add_signed(change);
        let weight = change as f64 / *size as f64;
        let centre = self.centres[cluster as usize * self.points.columns()..].iter_mut();
        for (centre, value) in centre.zip(self.points.row(row as usize)) {
            *centre += weight * (value.to_f64() - *centre);
        }
    }
}
