//! Each bound beside the value that a partition reached, for summaries and reports.

use serde::Serialize;

use super::Resolved;
use super::names::tidy;

/// One cluster's value beside its bounds; a bound that was not set is `None`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Reached<V> {
    /// The inclusive minimum.
    pub min: Option<V>,
    /// What the cluster holds.
    pub value: V,
    /// The inclusive maximum.
    pub max: Option<V>,
}

/// The sums of one load.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct LoadReview {
    /// The load's name.
    pub name: String,
    /// One entry per cluster.
    pub clusters: Vec<Reached<f64>>,
}

/// How a partition stands against its constraints.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Review {
    /// One entry per cluster.
    pub sizes: Vec<Reached<usize>>,
    /// One entry per load.
    pub loads: Vec<LoadReview>,
    /// The pairs and groups that were to stay together.
    pub must_links: usize,
    /// The pairs and groups that were to stay apart.
    pub cannot_links: usize,
    /// The rows that were pinned.
    pub pins: usize,
}

impl Resolved {
    /// Sets each bound beside what these labels reach.
    ///
    /// # Panics
    /// If a label is not below the number of clusters.
    pub fn review(&self, labels: &[u32]) -> Review {
        let source = &self.checked.source;
        let size = |(cluster, held): (usize, i64)| {
            let (min, max) = (self.min_sizes()[cluster], self.max_sizes()[cluster]);
            let max = (max < self.rows() || min == max).then_some(max);
            Reached { min: (min > 0).then_some(min), value: held as usize, max }
        };
        let load = |(index, load): (usize, &super::Load)| {
            let bounds = &self.loads[index];
            let reached = |(cluster, held): (usize, i64)| Reached {
                min: Some(tidy(bounds.min[cluster])).filter(|&min| min > 0.0),
                value: self.value(held, index + 1),
                max: Some(tidy(bounds.max[cluster])).filter(|max| max.is_finite()),
            };
            let held = self.held(labels, index + 1).into_iter();
            LoadReview {
                name: load.name.clone(),
                clusters: held.enumerate().map(reached).collect(),
            }
        };
        Review {
            sizes: self.held(labels, 0).into_iter().enumerate().map(size).collect(),
            loads: source.loads.iter().enumerate().map(load).collect(),
            must_links: source.must_link.sets().count(),
            cannot_links: source.cannot_link.sets().count(),
            pins: source.pinned.len(),
        }
    }
}
