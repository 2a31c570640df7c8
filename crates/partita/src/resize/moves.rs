//! The fewest moves that meet bounds on sizes, and the choice of the rows that make them.

use super::blocks::largest_blocks;
use super::counts;
use crate::assignment::{Offer, solve};
use crate::kmeans::means;
use crate::kmeans::sums::gap;
use crate::lists::Lists;
use crate::{Points, Real, Result, Run};

/// The partition to change, in working order.
pub(super) struct Given<T: Real> {
    pub labels: Vec<u32>,
    pub sizes: Vec<usize>,
    /// The rows, and the mean of each cluster.
    features: Option<(Points<'static, T>, Points<'static, f64>)>,
}

impl<T: Real> Given<T> {
    pub fn new(labels: Vec<u32>, points: Option<Points<'static, T>>, clusters: usize) -> Self {
        let features = points.map(|points| {
            let means = means(&points, &labels, clusters);
            (points, means)
        });
        Self { sizes: counts(&labels, clusters), labels, features }
    }

    /// The squared distance from a row to a cluster's mean, if there are features.
    #[inline]
    pub fn distance(&self, row: usize, cluster: usize) -> Option<f64> {
        self.features.as_ref().map(|(points, means)| gap(points.row(row), means.row(cluster)))
    }

    /// New labels for `rows`, with `lower..=upper` of them in each cluster.
    pub fn fewest_moves(
        &self,
        rows: &[u32],
        lower: &[usize],
        upper: &[usize],
        run: &Run,
    ) -> Result<Vec<u32>> {
        let mut labels: Vec<u32> = rows.iter().map(|&row| self.labels[row as usize]).collect();
        let sizes = counts(&labels, lower.len());
        let reachable = reachable_sizes(&sizes, lower, upper);
        if self.features.is_none() {
            let members = Lists::by_label(sizes.len(), &labels);
            let mut taken = vec![0; sizes.len()];
            for block in largest_blocks(&sizes, &final_sizes(&sizes, &reachable)) {
                let movers = &members.get(block.from)[taken[block.from]..][..block.rows];
                movers.iter().for_each(|&at| labels[at as usize] = block.to as u32);
                taken[block.from] += block.rows;
            }
            return Ok(labels);
        }
        let gives = |cluster: usize| reachable[cluster].0 < sizes[cluster];
        let takers: Vec<usize> =
            (0..sizes.len()).filter(|&at| reachable[at].1 > sizes[at]).collect();
        let movable: Vec<usize> =
            (0..rows.len()).filter(|&at| gives(labels[at] as usize)).collect();
        if movable.is_empty() {
            return Ok(labels);
        }
        let offers = |index: usize, list: &mut Vec<Offer>| {
            let (row, own) = (rows[movable[index]] as usize, labels[movable[index]] as usize);
            let offer =
                |at| Offer { cluster: at as u32, cost: self.distance(row, at).unwrap_or(0.0) };
            list.extend(takers.iter().copied().chain([own]).map(offer));
        };
        let of_movable = |cluster: usize| {
            let settled = if gives(cluster) { 0 } else { sizes[cluster] };
            (reachable[cluster].0 - settled, reachable[cluster].1 - settled)
        };
        let (lower, upper): (Vec<usize>, Vec<usize>) = (0..sizes.len()).map(of_movable).unzip();
        let found = solve(movable.len(), offers, &lower, &upper, None, run)?.labels;
        movable.iter().zip(found).for_each(|(&at, label)| labels[at] = label);
        Ok(labels)
    }
}

/// The sizes that each cluster can end with when the fewest rows move. Every cluster then only
/// gives or only takes, and the larger of surplus and shortfall is met exactly.
pub(super) fn reachable_sizes(
    sizes: &[usize],
    lower: &[usize],
    upper: &[usize],
) -> Vec<(usize, usize)> {
    let clusters = || sizes.iter().zip(lower).zip(upper);
    let surplus: usize = clusters().map(|((size, _), &max)| size.saturating_sub(max)).sum();
    let shortfall: usize = clusters().map(|((&size, min), _)| min.saturating_sub(size)).sum();
    let range = |((&size, &min), &max): ((&usize, &usize), &usize)| {
        let nearest = size.clamp(min, max);
        match surplus.cmp(&shortfall) {
            std::cmp::Ordering::Greater => (nearest, max),
            std::cmp::Ordering::Less => (min, nearest),
            std::cmp::Ordering::Equal => (nearest, nearest),
        }
    };
    clusters().map(range).collect()
}

/// Sizes within the ranges. The smallest clusters take up the slack, since that parts or joins
/// the fewest pairs of rows.
fn final_sizes(sizes: &[usize], ranges: &[(usize, usize)]) -> Vec<usize> {
    let mut ends: Vec<usize> =
        sizes.iter().zip(ranges).map(|(&size, at)| size.clamp(at.0, at.1)).collect();
    let (rows, mut placed) = (sizes.iter().sum::<usize>(), ends.iter().sum::<usize>());
    let mut smallest_first: Vec<usize> = (0..sizes.len()).collect();
    smallest_first.sort_by_key(|&cluster| sizes[cluster]);
    for cluster in smallest_first {
        let others = placed - ends[cluster];
        ends[cluster] = rows.saturating_sub(others).clamp(ranges[cluster].0, ranges[cluster].1);
        placed = others + ends[cluster];
    }
    ends
}
