//! A first partition into very many clusters, by cutting the rows in two again and again.
//!
//! It takes `log k` passes where k-means++ takes `k`, and it meets the bounds already, so no row
//! has far to travel in the first assignment.

use rand::RngExt;

use super::sums::{Sums, gap};
use crate::{Points, Real, Result, Run};

/// Rounds of 2-means that find the direction of a cut.
const ROUNDS: usize = 6;
/// Rows that those rounds look at.
const SAMPLE: usize = 512;
/// Each side gets at least this share of the clusters, which bounds the depth.
const LEAST_SHARE: f64 = 0.1;

pub(super) struct Bisection<'a, T: Real> {
    pub points: &'a Points<'a, T>,
    pub lower: &'a [usize],
    pub upper: &'a [usize],
    pub start: u64,
    pub run: &'a Run,
}

impl<T: Real> Bisection<'_, T> {
    /// A label for each row, within the bounds.
    pub fn labels(&self) -> Result<Vec<u32>> {
        let mut rows: Vec<(f64, u32)> = (0..self.points.rows() as u32).map(|r| (0.0, r)).collect();
        let mut sizes = vec![0; self.lower.len()];
        self.divide(&mut rows, 0, &mut sizes)?;
        let mut labels = vec![0; rows.len()];
        let in_order = (0..).zip(sizes).flat_map(|(label, size)| std::iter::repeat_n(label, size));
        rows.iter().zip(in_order).for_each(|(&(_, row), label)| labels[row as usize] = label);
        Ok(labels)
    }

    /// Arranges `rows` by cluster, for the clusters from `first` on, and records their sizes.
    fn divide(&self, rows: &mut [(f64, u32)], first: usize, sizes: &mut [usize]) -> Result<()> {
        let (count, clusters) = (rows.len(), sizes.len());
        if clusters == 1 || count == 0 {
            sizes[0] = count;
            return Ok(());
        }
        self.run.check()?;
        let [left, right] = self.two_means(rows, (first * self.lower.len() + clusters) as u64);
        for (side, row) in rows.iter_mut() {
            let row = self.points.row(*row as usize);
            *side = gap(row, &left) - gap(row, &right);
        }
        let natural = match rows.iter().filter(|(side, _)| *side < 0.0).count() {
            0 => count / 2,
            natural => natural,
        };
        let share = (natural as f64 / count as f64).clamp(LEAST_SHARE, 1.0 - LEAST_SHARE);
        let on_left = ((share * clusters as f64).round() as usize).clamp(1, clusters - 1);
        let totals = |bounds: &[usize]| {
            let (left, right) = bounds[first..first + clusters].split_at(on_left);
            (left.iter().sum::<usize>(), right.iter().sum::<usize>())
        };
        let (lower, upper) = (totals(self.lower), totals(self.upper));
        let cut = natural
            .max(on_left)
            .min(count.saturating_sub(clusters - on_left))
            .clamp(lower.0.max(count.saturating_sub(upper.1)), upper.0.min(count - lower.1));
        if cut < count {
            rows.select_nth_unstable_by(cut, |a, b| a.0.total_cmp(&b.0));
        }
        let (rows, sizes) = (rows.split_at_mut(cut), sizes.split_at_mut(on_left));
        let (left, right) = rayon::join(
            || self.divide(rows.0, first, sizes.0),
            || self.divide(rows.1, first + on_left, sizes.1),
        );
        left.and(right)
    }

    fn two_means(&self, rows: &[(f64, u32)], node: u64) -> [Vec<f64>; 2] {
        let mut random = self.run.random("bisection", node ^ self.start.rotate_right(12));
        let sample = rows.iter().step_by(rows.len().div_ceil(SAMPLE));
        let sample: Vec<&[T]> = sample.map(|&(_, row)| self.points.row(row as usize)).collect();
        let widen = |row: &[T]| row.iter().map(|value| value.to_f64()).collect::<Vec<_>>();
        let first = widen(sample[random.random_range(0..sample.len())]);
        let far = (0..3).map(|_| sample[random.random_range(0..sample.len())]);
        let far = far.max_by(|a, b| gap(a, &first).total_cmp(&gap(b, &first))).unwrap_or(sample[0]);
        let columns = first.len();
        let mut pair = Points::trusted([first, widen(far)].concat(), columns);
        for _ in 0..ROUNDS {
            let mut sums = Sums::empty(2, columns);
            for row in &sample {
                sums.add(u32::from(gap(row, pair.row(1)) < gap(row, pair.row(0))), row, 1);
            }
            pair = Points::trusted(sums.means(&pair), columns);
        }
        [pair.row(0).to_vec(), pair.row(1).to_vec()]
    }
}
