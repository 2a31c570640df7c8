//! Exact sizes for the final centres, from passes that also bring back the borderline rows.

use super::labeller::{Exception, Labeller};
use super::summary::Delegate;
use super::{Pass, Summary};
use crate::assignment::{Delegates, Share};
use crate::constraints::Resolved;
use crate::kmeans::{Centres, Sums};
use crate::points::squared_distance;
use crate::{Error, Points, Result, Run};

/// The delegates of one pass: this many, or this many per cluster.
const BUDGET: [usize; 2] = [32_768, 64];
/// An assignment will do once it is proved within this share of the least cost for its centres.
const GAP: f64 = 1e-5;
/// After this many passes, any that meets the bounds will do.
const PATIENCE: usize = 5;
/// Borders that are watched at the most, per cluster.
const WATCHED_PER_CLUSTER: usize = 2;

/// A finished fit.
#[derive(Debug, Clone)]
pub struct Outcome {
    /// Labels the blocks, with sizes that are within the bounds over all of them.
    pub labeller: Labeller,
    /// The mean of each cluster.
    pub centres: Centres,
    /// The sum of squared distances from the rows to those means.
    pub inertia: f64,
    /// The sets of centres that were tried on all rows.
    pub iterations: usize,
}

#[derive(Debug)]
pub(super) struct Settlement {
    iterations: usize,
    passes: usize,
}

impl Settlement {
    pub fn begin(pass: &mut Pass, iterations: usize) -> Self {
        pass.budget = BUDGET[0].max(BUDGET[1] * pass.prices.len());
        Self { iterations, passes: 0 }
    }

    /// Ends the fit if the delegates can meet the bounds well enough, or else corrects `pass`.
    pub fn step(
        &mut self,
        pass: &mut Pass,
        summary: &Summary,
        resolved: &Resolved,
        lengths: &[usize],
        run: &Run,
    ) -> Result<Option<Outcome>> {
        self.passes += 1;
        let each = |field: fn(&Delegate) -> u32| summary.delegates.iter().map(field).collect();
        let [labels, copies, weights]: [Vec<u32>; 3] =
            [each(|it| it.cluster), each(|it| it.copies), each(Delegate::weight)];
        let (centres, sizes) = (pass.centres(), &summary.sums.sizes);
        let points = Points::trusted(&summary.values[..], centres.columns());
        let alone = Delegates { points: points.view(), weights: &copies, labels: &labels };
        let moves = alone.moves(&centres, &pass.prices, sizes, resolved, run)?.0;
        let sums = summary.sums.after(&alone, &moves);
        let error = summary.error + alone.added_cost(&centres, &moves);

        let bounds = resolved.min_sizes().iter().zip(resolved.max_sizes());
        let fits = bounds
            .zip(&sums.sizes)
            .all(|((&min, &max), &size)| (min..=max).contains(&(size as usize)));
        let saw_every_row =
            copies.iter().map(|&count| count as usize).sum::<usize>() == resolved.rows();
        let close = error - least_possible(pass, summary, resolved) <= GAP * error;
        if fits && (saw_every_row || close || self.passes >= PATIENCE) {
            return Ok(Some(self.outcome(pass, summary, &moves, (&sums, error), lengths)));
        }
        if saw_every_row {
            return Err(Error::Internal("the sizes could not be met with every row".into()));
        }
        let for_all = Delegates { points, weights: &weights, labels: &labels };
        let (estimated, prices) = for_all.moves(&centres, &pass.prices, sizes, resolved, run)?;
        pass.prices = prices;
        watch(pass, summary, &estimated);
        if self.passes >= PATIENCE {
            pass.budget *= 2;
        }
        Ok(None)
    }

    fn outcome(
        &self,
        pass: &Pass,
        summary: &Summary,
        moves: &[Share],
        (sums, mut error): (&Sums, f64),
        lengths: &[usize],
    ) -> Outcome {
        let exception = |&Share { row, cluster, amount }: &Share| Exception {
            row: summary.delegates[row as usize].row,
            cluster,
            copies: amount,
        };
        let (centres, Pass { scale, metric, .. }) = (pass.centres(), pass);
        let mut means = sums.means(&centres);
        let shifts = means.chunks(centres.columns()).zip(centres.iter());
        for ((mean, centre), &size) in shifts.zip(&sums.sizes) {
            error -= size as f64 * squared_distance(mean, centre);
        }
        means.iter_mut().for_each(|mean| *mean /= scale);
        Outcome {
            labeller: Labeller::new(pass.clone(), moves.iter().map(exception).collect(), lengths),
            centres: Centres::new(&Points::trusted(means, centres.columns()), *metric),
            inertia: error.max(0.0) / scale / scale,
            iterations: self.iterations,
        }
    }
}

/// The lower bound that any prices give on the cost of meeting the bounds.
fn least_possible(pass: &Pass, summary: &Summary, resolved: &Resolved) -> f64 {
    let correction = |(cluster, &price): (usize, &f64)| {
        let bounds = if price > 0.0 { resolved.min_sizes() } else { resolved.max_sizes() };
        price * (bounds[cluster] as i64 - summary.sums.sizes[cluster]) as f64
    };
    summary.error + pass.prices.iter().enumerate().map(correction).sum::<f64>()
}

/// Adds the borders where moves had to be estimated to those watched, the roughest first.
fn watch(pass: &mut Pass, summary: &Summary, moves: &[Share]) {
    let border = |share: &Share| {
        let (from, to) = (&summary.delegates[share.row as usize], share.cluster);
        ([from.cluster.min(to), from.cluster.max(to)], from.weight() / from.copies)
    };
    let mut borders: Vec<([u32; 2], u32)> = moves.iter().map(border).collect();
    borders.sort_unstable_by(|a, b| b.cmp(a));
    borders.dedup_by_key(|&mut (pair, _)| pair);
    borders.retain(|&(pair, weight)| weight > 1 && pass.watched.binary_search(&pair).is_err());
    borders.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
    let room = WATCHED_PER_CLUSTER * pass.prices.len() - pass.watched.len() / 2;
    pass.watched.extend(borders.iter().take(room).flat_map(|&([a, b], _)| [[a, b], [b, a]]));
    pass.watched.sort_unstable();
}
