//! The client's side: from each pass's summary to the next pass, and at last to exact sizes.

use super::labeller::{Exception, Labeller};
use super::{Pass, Summary, Survey};
use crate::assignment::{CentreAssigner, Delegates, Share, UNASSIGNED};
use crate::constraints::{Amount, Resolved, Sizes};
use crate::error::require;
use crate::kmeans::{
    Centres, Init, KMeansOptions, Momentum, Stop, Sums, gap, kmeans, reseed_empty,
};
use crate::points::{Canonical, Centring, squared_distance};
use crate::{Constraints, Error, Points, Real, Result, Run};

/// The delegates of one pass: this many, or this many per cluster.
const BUDGET: [usize; 2] = [8192, 32];
/// Passes at the final centres, which must be exact, have this many times more.
const FINAL_BUDGET: usize = 4;
/// Passes that correct the prices at the final centres before any feasible answer will do.
const PATIENCE: usize = 4;
/// Borders that are watched, per cluster.
const WATCHED_PER_CLUSTER: usize = 4;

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

/// Drives the passes of one fit or one assignment.
#[derive(Debug)]
pub struct Coordinator {
    pass: Pass,
    starts: Vec<usize>,
    resolved: Resolved,
    stop: Stop,
    momentum: Momentum,
    iterations: usize,
    /// The passes made since the centres became final.
    corrections: usize,
}

impl Coordinator {
    /// Starts from the best fit to `sample`, or from the centres that `options` gives.
    pub fn fit<T: Real>(
        survey: &Survey,
        sample: &Points<T>,
        options: &KMeansOptions,
        constraints: &Constraints,
        run: &Run,
    ) -> Result<Self> {
        require!(!constraints.has_rules(), "links, pins and loads need all rows on one machine");
        let rows = survey.rows()?;
        let resolved =
            constraints.resolve(rows, options.clusters(rows, sample.columns(), constraints)?)?;
        let (centres, momentum) = if let Init::Centres(given) = &options.init {
            (Centres::new(&options.metric.embed(given)?, options.metric), Momentum::none())
        } else {
            let amounts = |sizes: Vec<usize>| sizes.into_iter().map(Amount::Rows).collect();
            let (min, max) = scaled_bounds(&resolved, sample.rows());
            let sizes = Sizes { min: amounts(min), max: amounts(max), ..Sizes::default() };
            let options =
                KMeansOptions { n_clusters: Some(resolved.clusters()), ..options.clone() };
            (kmeans(sample, &options, &sizes.into(), run)?.centres, Momentum::new())
        };
        let limits = (options.max_iter, options.tol);
        Ok(Self { momentum, ..Self::start(survey, sample, &centres, resolved, limits, run)? })
    }

    /// Only assigns the rows to `centres`.
    pub fn assign<T: Real>(
        survey: &Survey,
        sample: &Points<T>,
        centres: &Centres,
        sizes: &Sizes,
        run: &Run,
    ) -> Result<Self> {
        let resolved =
            Constraints::from(sizes.clone()).resolve(survey.rows()?, centres.clusters())?;
        Self::start(survey, sample, centres, resolved, (1, 0.0), run)
    }

    fn start<T: Real>(
        survey: &Survey,
        sample: &Points<T>,
        centres: &Centres,
        resolved: Resolved,
        (max_iter, tol): (usize, f64),
        run: &Run,
    ) -> Result<Self> {
        let (scale, clusters) = (survey.scale(), resolved.clusters());
        let mut pass = Pass {
            metric: centres.metric(),
            scale,
            all_rows: resolved.rows(),
            centres: centres.embedded()?.values().iter().map(|value| value * scale).collect(),
            prices: vec![0.0; clusters],
            watched: Vec::new(),
            budget: BUDGET[0].max(BUDGET[1] * clusters),
        };
        let (stop, prices) = run.install(|| {
            pass.with_working(sample, |sample| {
                let (lower, upper) = scaled_bounds(&resolved, sample.rows());
                let sorted = sample.select(&Canonical::new(sample, Centring::None).order);
                let mut assigner = CentreAssigner::new(&sorted, &lower, &upper);
                assigner.assign(&pass.centres(), &mut vec![UNASSIGNED; sample.rows()], run)?;
                Ok((Stop::new(sample, max_iter, tol), assigner.prices().to_vec()))
            })
        })?;
        pass.prices = prices;
        let mut starts = vec![0];
        survey.lengths().iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
        starts.dedup();
        let momentum = Momentum::none();
        Ok(Self { pass, starts, resolved, stop, momentum, iterations: 0, corrections: 0 })
    }

    /// What to run on every block next.
    pub fn pass(&self) -> &Pass {
        &self.pass
    }

    /// Takes the summary of [`Coordinator::pass`] over all blocks; `None` asks for another pass.
    pub fn step(&mut self, summary: &Summary, run: &Run) -> Result<Option<Outcome>> {
        let (found, expected) = (summary.sums.sizes.iter().sum::<i64>(), self.resolved.rows());
        require!(
            found == expected as i64,
            "the data had {expected} rows and now has {found}; it must be the same in every pass"
        );
        run.install(|| {
            let weights: Vec<u32> = summary.delegates.iter().map(|kept| kept.weight()).collect();
            let (moves, prices) = self.moves(summary, &weights, run)?;
            if self.corrections > 0 || self.take_step(summary, &moves) {
                let certain = |share: &Share| summary.delegates[share.row as usize].is_certain();
                self.corrections += 1;
                if moves.iter().all(certain) || self.corrections > PATIENCE {
                    if let Some(outcome) = self.settle(summary, run)? {
                        return Ok(Some(outcome));
                    }
                    self.pass.budget *= 2;
                }
                if self.corrections == 1 {
                    self.pass.budget *= FINAL_BUDGET;
                }
            }
            self.watch(summary, &moves);
            self.pass.prices = prices;
            Ok(None)
        })
    }

    fn moves(
        &self,
        summary: &Summary,
        weights: &[u32],
        run: &Run,
    ) -> Result<(Vec<Share>, Vec<f64>)> {
        let labels: Vec<u32> = summary.delegates.iter().map(|delegate| delegate.cluster).collect();
        let delegates = Delegates { points: &self.rows_of(summary), weights, labels: &labels };
        let bounds = (self.resolved.min_sizes(), self.resolved.max_sizes());
        let (centres, mut prices) = (self.pass.centres(), self.pass.prices.clone());
        let moves = delegates.moves(&centres, &summary.sums.sizes, bounds, &mut prices, run)?;
        Ok((moves, prices))
    }

    fn rows_of<'a>(&self, summary: &'a Summary) -> Points<'a, f64> {
        Points::trusted(&summary.values[..], self.pass.centres().columns())
    }

    fn sums_after(&self, summary: &Summary, moves: &[Share]) -> Sums {
        let (rows, mut sums) = (self.rows_of(summary), summary.sums.clone());
        for &Share { row, cluster, amount } in moves {
            let (values, amount) = (rows.row(row as usize), i64::from(amount));
            sums.add(summary.delegates[row as usize].cluster, values, -amount);
            sums.add(cluster, values, amount);
        }
        sums
    }

    /// One of Lloyd's iterations; true if the centres stay as they are, because they are final.
    fn take_step(&mut self, summary: &Summary, moves: &[Share]) -> bool {
        let (sums, centres) = (self.sums_after(summary, moves), self.pass.centres());
        let mut means = sums.means(&centres);
        let labels: Vec<u32> = summary.delegates.iter().map(|delegate| delegate.cluster).collect();
        self.iterations += 1;
        let still = squared_distance(&means, centres.values()) <= self.stop.tolerance;
        if still || self.iterations >= self.stop.max_iter {
            return true;
        }
        reseed_empty(&self.rows_of(summary), &labels, &sums.sizes, &mut means);
        self.pass.centres = self.momentum.next(&centres, means, &sums.sizes);
        false
    }

    /// Watches the borders where the moves were only estimated, the roughest first.
    fn watch(&mut self, summary: &Summary, moves: &[Share]) {
        // Of each border, the move that is known best tells whether its nearest rows were seen.
        let mut borders: Vec<([u32; 2], u32)> = moves
            .iter()
            .map(|share| (share.cluster, &summary.delegates[share.row as usize]))
            .map(|(to, from)| {
                ([from.cluster.min(to), from.cluster.max(to)], from.weight() / from.copies)
            })
            .collect();
        borders.sort_unstable();
        borders.dedup_by_key(|border| border.0);
        borders.retain(|&(_, weight)| weight > 1);
        borders.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
        let watched = &mut self.pass.watched;
        if self.corrections <= 1 {
            watched.clear();
        }
        let room = (WATCHED_PER_CLUSTER * self.pass.prices.len()).saturating_sub(watched.len()) / 2;
        if self.corrections > 0 {
            watched.extend(borders.iter().take(room).flat_map(|&([a, b], _)| [[a, b], [b, a]]));
        }
        watched.sort_unstable();
        watched.dedup();
    }

    /// Meets the bounds by moving delegates, each for itself alone, if there are enough of them.
    fn settle(&self, summary: &Summary, run: &Run) -> Result<Option<Outcome>> {
        let copies: Vec<u32> = summary.delegates.iter().map(|delegate| delegate.copies).collect();
        let (moves, _) = self.moves(summary, &copies, run)?;
        let sums = self.sums_after(summary, &moves);
        let bounds = self.resolved.min_sizes().iter().zip(self.resolved.max_sizes());
        if !bounds
            .zip(&sums.sizes)
            .all(|((&min, &max), &size)| (min..=max).contains(&(size as usize)))
        {
            if self.pass.budget > 2 * self.resolved.rows() {
                return Err(Error::Internal("the sizes could not be met with every row".into()));
            }
            return Ok(None);
        }
        let (rows, centres) = (self.rows_of(summary), self.pass.centres());
        let (mut error, mut exceptions) = (summary.error, Vec::new());
        for &Share { row, cluster, amount } in &moves {
            let (from, values) = (summary.delegates[row as usize], rows.row(row as usize));
            let cost = |cluster: u32| gap(values, centres.row(cluster as usize));
            error += f64::from(amount) * (cost(cluster) - cost(from.cluster));
            exceptions.push(Exception { row: from.row, cluster, copies: amount });
        }
        exceptions.sort_by_key(|exception| exception.row);
        let mut means = sums.means(&centres);
        for ((mean, centre), &size) in
            means.chunks(centres.columns()).zip(centres.iter()).zip(&sums.sizes)
        {
            error -= size as f64 * squared_distance(mean, centre);
        }
        let Pass { scale, metric, .. } = self.pass;
        means.iter_mut().for_each(|mean| *mean /= scale);
        Ok(Some(Outcome {
            labeller: Labeller { pass: self.pass.clone(), exceptions, starts: self.starts.clone() },
            centres: Centres::new(&Points::trusted(means, centres.columns()), metric),
            inertia: error.max(0.0) / scale / scale,
            iterations: self.iterations,
        }))
    }
}

fn scaled_bounds(resolved: &Resolved, rows: usize) -> (Vec<usize>, Vec<usize>) {
    crate::kmeans::scale_bounds(resolved.min_sizes(), resolved.max_sizes(), rows, resolved.rows())
}
