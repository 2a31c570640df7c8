//! Items, clusters and the limits on each resource, in the form that the searches read.

use std::sync::OnceLock;

use super::witness;
use crate::constraints::{FREE, Items, Resolved};
use crate::{Result, Run};

/// A total is scaled to about this, so that breaches of different resources can be added.
const COMMON_TOTAL: i64 = 1 << 60;

pub(crate) struct Problem<'a> {
    pub resolved: &'a Resolved,
    pub items: &'a Items,
    pub clusters: usize,
    /// Cluster by cluster, the least and the most of each resource.
    limits: Vec<(i64, i64)>,
    pub(super) totals: Vec<i64>,
    /// What a unit of each resource counts in a breach.
    pub(super) worth: Vec<i128>,
    /// The resources on which some cluster has a real bound; the row count comes last.
    pub(super) bounded: Vec<usize>,
    witness: OnceLock<Result<Vec<u32>>>,
}

impl<'a> Problem<'a> {
    /// `None` if there are only sizes.
    pub fn new(resolved: &'a Resolved) -> Option<Self> {
        let (items, clusters) = (resolved.items()?, resolved.clusters());
        let resources = 0..items.resources;
        let totals: Vec<i64> = resources
            .clone()
            .map(|resource| items.weights.iter().skip(resource).step_by(items.resources).sum())
            .collect();
        let tightened = |cluster: usize, resource: usize| {
            let ((min, max), step) = (resolved.limits(cluster, resource), resolved.step(resource));
            ((min + step - 1) / step * step, max.min(totals[resource]) / step * step)
        };
        let limits = (0..clusters).flat_map(|at| resources.clone().map(move |r| tightened(at, r)));
        let binds = |&resource: &usize| {
            (0..clusters).any(|cluster| tightened(cluster, resource) != (0, totals[resource]))
        };
        Some(Self {
            resolved,
            items,
            clusters,
            limits: limits.collect(),
            worth: totals
                .iter()
                .map(|&total| (COMMON_TOTAL / total.max(1)).max(1).into())
                .collect(),
            bounded: resources.rev().filter(binds).collect(),
            totals,
            witness: OnceLock::new(),
        })
    }

    #[inline]
    pub(super) fn limits(&self, cluster: usize, resource: usize) -> (i64, i64) {
        self.limits[cluster * self.items.resources + resource]
    }

    #[inline]
    pub(super) fn is_pinned(&self, item: u32) -> bool {
        self.items.pins[item as usize] != FREE
    }

    #[inline]
    pub(super) fn has_rivals(&self, item: u32) -> bool {
        !self.items.conflicts.sets_of.get(item as usize).is_empty()
    }

    /// Whether an item is one row that only sizes restrict.
    pub fn is_free(&self, item: u32) -> bool {
        self.items.weights_of(item as usize)[0] == 1
            && !(self.is_pinned(item) || self.has_rivals(item))
            && self.bounds_only_sizes()
    }

    /// Whether the rules, apart from must-links, hardly change the best centres for the sizes.
    pub fn is_nearly_unruled(&self) -> bool {
        let items = 0..self.items.len() as u32;
        let bound = items.filter(|&item| self.is_pinned(item) || self.has_rivals(item)).count();
        self.bounds_only_sizes() && bound <= self.items.len() / 4
    }

    /// Whether no load has a bound.
    pub(super) fn bounds_only_sizes(&self) -> bool {
        self.bounded.iter().all(|&resource| resource == 0)
    }

    /// The bounds on sizes, narrowed to what the loads would allow if all rows were average.
    pub fn likely_sizes(&self) -> (Vec<usize>, Vec<usize>) {
        let rows = self.resolved.rows();
        let narrowed = |cluster: usize| {
            self.bounded.iter().fold((0, rows), |(low, high), &resource| {
                let (min, max) = self.limits(cluster, resource);
                let share = |limit| i128::from(limit) * rows as i128;
                let total = i128::from(self.totals[resource]);
                let (min, max) = (share(min) / total, (share(max) + total - 1) / total);
                (low.max(min as usize), high.min(max as usize))
            })
        };
        let (lower, upper): (Vec<usize>, Vec<usize>) = (0..self.clusters).map(narrowed).unzip();
        if lower.iter().zip(&upper).all(|(lower, upper)| lower <= upper)
            && (lower.iter().sum()..=upper.iter().sum()).contains(&rows)
        {
            return (lower, upper);
        }
        (self.resolved.min_sizes().to_vec(), self.resolved.max_sizes().to_vec())
    }

    /// Some valid assignment, or why none was found. It is sought once, whatever the costs.
    pub(super) fn witness(&self, run: &Run) -> Result<Vec<u32>> {
        self.witness.get_or_init(|| witness::find(self, run)).clone()
    }

    /// The costs of items, from those of their rows.
    pub fn summed(
        &self,
        of_row: &(impl Fn(usize, &mut [f64]) + Sync),
    ) -> impl Fn(usize, &mut [f64]) + Sync {
        move |item, costs| {
            let rows = self.items.rows.get(item);
            of_row(rows[0] as usize, costs);
            if rows.len() > 1 {
                let mut more = vec![0.0; costs.len()];
                for &row in &rows[1..] {
                    of_row(row as usize, &mut more);
                    costs.iter_mut().zip(&more).for_each(|(cost, more)| *cost += more);
                }
            }
        }
    }

    /// Each item's label, from its first row's.
    pub fn item_labels(&self, of_row: &[u32]) -> Vec<u32> {
        self.items.rows.iter().map(|rows| of_row[rows[0] as usize]).collect()
    }

    /// Each row's label, from each item's.
    pub fn row_labels(&self, of_item: &[u32]) -> Vec<u32> {
        self.items.of_row.iter().map(|&item| of_item[item as usize]).collect()
    }
}
