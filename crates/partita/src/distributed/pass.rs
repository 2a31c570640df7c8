//! What a worker does with one block in one pass.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::summary::{Delegate, Summary};
use crate::assignment::{Choice, cheapest_centres};
use crate::error::require;
use crate::kmeans::{Sums, gap};
use crate::partition::scramble;
use crate::points::vectorised;
use crate::{Metric, Points, Real, Result, Run};

/// Within the first rows of a ranking, places are interpolated, so that blocks can be compared.
const INTERPOLATED: usize = 8;
/// One row in this many is near enough to a watched border to be ranked by it.
const NEAR_SHARE: usize = 16;
/// A block may send this many times its share of the budget, and a few rows more.
const SHARE_SLACK: usize = 2;
const LEAST_QUOTA: usize = 128;

/// Centres and prices to try on every block.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    pub(super) metric: Metric,
    pub(super) scale: f64,
    pub(super) all_rows: usize,
    /// Embedded and scaled.
    pub(super) centres: Vec<f64>,
    pub(super) prices: Vec<f64>,
    /// Pairs of clusters, ascending, whose border lies where rows are few. The rows nearest to it
    /// are ranked apart, or those at busier borders would crowd them out.
    pub(super) watched: Vec<[u32; 2]>,
    /// The fingerprints of rows whose copies are to be counted.
    pub(super) tallied: Vec<u64>,
    /// The most delegates that reach the coordinator; none while the centres still move.
    pub(super) budget: usize,
}

impl Pass {
    pub(super) fn centres(&self) -> Points<'_, f64> {
        Points::trusted(&self.centres[..], self.centres.len() / self.prices.len())
    }

    /// Does `work` with the rows as the centres see them.
    pub(super) fn with_working<T: Real, R>(
        &self,
        block: &Points<T>,
        work: impl FnOnce(&Points<T>) -> Result<R>,
    ) -> Result<R> {
        let embedded = self.metric.embed(block)?;
        let (found, expected) = (embedded.columns(), self.centres().columns());
        require!(found == expected, "a block has {found} columns, but the centres have {expected}");
        if self.scale == 1.0 {
            return work(&embedded);
        }
        let scaled = embedded.values().iter().map(|value| T::from_f64(value.to_f64() * self.scale));
        work(&Points::trusted(scaled.collect::<Vec<_>>(), found))
    }

    /// Sums up the block that starts at row `first`, and picks its borderline rows.
    pub fn summarise<T: Real>(
        &self,
        block: &Points<T>,
        first: usize,
        run: &Run,
    ) -> Result<Summary> {
        run.install(|| {
            self.with_working(block, |points| {
                let centres = self.centres();
                let choices = cheapest_centres(points, &centres, &self.prices, run)?;
                let (delegates, values) = match self.budget {
                    0 => Default::default(),
                    _ => self.delegates(points, &choices, first),
                };
                let (mut sums, mut error) = (Sums::empty(centres.rows(), centres.columns()), 0.0);
                vectorised(
                    #[inline(always)]
                    || {
                        for (row, choice) in points.iter().zip(&choices) {
                            sums.add(choice.cluster, row, 1);
                            error += gap(row, centres.row(choice.cluster as usize));
                        }
                    },
                );
                Ok(Summary {
                    sums,
                    error,
                    tallies: self.tally(points),
                    budget: self.budget,
                    delegates,
                    values,
                })
            })
        })
    }

    fn tally<T: Real>(&self, points: &Points<T>) -> Vec<u32> {
        let mut tallies = vec![0; self.tallied.len()];
        if !tallies.is_empty() {
            let places: HashMap<u64, usize> = self.tallied.iter().copied().zip(0..).collect();
            let found = points.iter().filter_map(|row| places.get(&fingerprint(row)));
            found.for_each(|&place| tallies[place] += 1);
        }
        tallies
    }

    fn delegates<T: Real>(
        &self,
        points: &Points<T>,
        choices: &[Choice],
        first: usize,
    ) -> (Vec<Delegate>, Vec<f64>) {
        let ranked = Ranked::new(points, choices, self.prices.len());
        let mut delegates = Vec::new();
        let quota =
            LEAST_QUOTA + SHARE_SLACK * (self.budget * points.rows()).div_ceil(self.all_rows);
        let mut threshold = f32::INFINITY;
        for cluster in 0..self.prices.len() as u32 {
            let groups: Vec<&[u64]> = ranked.groups(cluster).collect();
            let margins: Vec<f32> = groups.iter().map(|group| margin_of(group[0])).collect();
            let mut places: Vec<f32> =
                (0..groups.len()).map(|rank| place(&margins, rank)).collect();
            let watched = &self.watched[self.watched.partition_point(|pair| pair[0] < cluster)..];
            for &[_, rival] in watched.iter().take_while(|pair| pair[0] == cluster) {
                self.rank_against(points, &groups, [cluster, rival], &mut places);
            }
            for (group, place) in groups.into_iter().zip(places) {
                let (row, copies) = (first as u64 + u64::from(group[0] as u32), group.len() as u32);
                let luck = ((scramble(row) >> 40) + 1) as f32 / (1 << 24) as f32;
                let rarity = place / copies as f32;
                if rarity * luck <= threshold {
                    delegates.push(Delegate { row, copies, cluster, rarity, luck, threshold });
                }
            }
            if delegates.len() > 4 * quota {
                threshold = Delegate::thin(&mut delegates, quota, threshold);
            }
        }
        Delegate::thin(&mut delegates, quota.min(self.budget), threshold);
        let rows = delegates.iter().flat_map(|kept| points.row(kept.row as usize - first));
        let values = rows.map(|value| value.to_f64()).collect();
        (delegates, values)
    }

    /// Lowers each group's place to its place among the rows nearest to one border.
    fn rank_against<T: Real>(
        &self,
        points: &Points<T>,
        groups: &[&[u64]],
        pair: [u32; 2],
        places: &mut [f32],
    ) {
        let centres = self.centres();
        let net =
            |row: &[T], at: u32| gap(row, centres.row(at as usize)) - self.prices[at as usize];
        let mut keys = Vec::with_capacity(groups.len());
        vectorised(
            #[inline(always)]
            || {
                for (at, group) in (0..).zip(groups) {
                    let row = points.row(group[0] as u32 as usize);
                    let margin = (net(row, pair[1]) - net(row, pair[0])) as f32;
                    keys.push(key(margin.max(f32::MIN_POSITIVE), at));
                }
            },
        );
        let near = keys.len() / NEAR_SHARE + INTERPOLATED;
        if near < keys.len() {
            keys.select_nth_unstable(near);
            keys.truncate(near);
        }
        keys.sort_unstable();
        let margins: Vec<f32> = keys.iter().map(|&key| margin_of(key)).collect();
        for (rank, &key) in keys.iter().enumerate() {
            let own = &mut places[key as u32 as usize];
            *own = own.min(place(&margins, rank));
        }
    }
}

pub(super) fn fingerprint<T: Real>(row: &[T]) -> u64 {
    row.iter().fold(0, |bits, value| scramble(bits ^ (value.to_f64() + 0.0).to_bits()))
}

/// How many of the ascending `margins` are no greater than the one of this rank, smoothed.
#[inline]
fn place(margins: &[f32], rank: usize) -> f32 {
    let count = INTERPOLATED.min(margins.len());
    if rank < count && margins[count - 1] > 0.0 {
        return margins[rank] / margins[count - 1] * count as f32;
    }
    (rank + 1) as f32
}

#[inline]
fn key(margin: f32, row: u32) -> u64 {
    u64::from(margin.to_bits()) << 32 | u64::from(row)
}

#[inline]
fn margin_of(key: u64) -> f32 {
    f32::from_bits((key >> 32) as u32)
}

/// Each cluster's rows in order of margin, which also puts identical rows side by side.
struct Ranked<'a, T: Real> {
    points: &'a Points<'a, T>,
    keys: Vec<Vec<u64>>,
}

impl<'a, T: Real> Ranked<'a, T> {
    fn new(points: &'a Points<T>, choices: &[Choice], clusters: usize) -> Self {
        let mut sizes = vec![0; clusters];
        choices.iter().for_each(|choice| sizes[choice.cluster as usize] += 1);
        let mut keys: Vec<Vec<u64>> = sizes.into_iter().map(Vec::with_capacity).collect();
        for (row, choice) in (0..).zip(choices) {
            keys[choice.cluster as usize].push(key(choice.margin, row));
        }
        let row = |&key: &u64| points.row(key as u32 as usize);
        for keys in &mut keys {
            keys.sort_unstable();
            for tied in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|tied| tied.len() > 2) {
                tied.sort_by(|a, b| {
                    row(a).partial_cmp(row(b)).unwrap_or(std::cmp::Ordering::Equal)
                });
            }
        }
        Self { points, keys }
    }

    /// The keys of each set of identical rows, the earliest row first.
    fn groups(&self, cluster: u32) -> impl Iterator<Item = &[u64]> {
        let row = |&key: &u64| self.points.row(key as u32 as usize);
        self.keys[cluster as usize].chunk_by(move |a, b| a >> 32 == b >> 32 && row(a) == row(b))
    }
}
