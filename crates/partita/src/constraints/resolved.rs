//! Constraints for one number of clusters: the bounds of each, and the check of a result.

use super::items::{FREE, Items};
use super::loads::LoadBounds;
use super::sizes::check_totals;
use super::{Checked, names::tidy};
use crate::error::{impossible_if, require};
use crate::points::{Canonical, Real};
use crate::{Error, Result};

/// The most clusters that a call takes.
pub const MAX_CLUSTERS: usize = 50_000_000;

/// Constraints with known numbers of rows and clusters, against which no quick proof stands.
#[derive(Debug, Clone)]
pub struct Resolved {
    pub(super) checked: Checked,
    min_sizes: Vec<usize>,
    max_sizes: Vec<usize>,
    pub(super) loads: Vec<LoadBounds>,
}

impl Resolved {
    pub(super) fn new(checked: Checked, clusters: usize) -> Result<Self> {
        require!(
            (1..=MAX_CLUSTERS).contains(&clusters),
            "the number of clusters must be between 1 and {MAX_CLUSTERS}, not {clusters}"
        );
        let (source, rows) = (&*checked.source, checked.rows);
        source.clusters(rows, Some(clusters))?;
        let (min_sizes, max_sizes) = source.sizes.bounds(rows, clusters, &source.names)?;
        let mut loads = Vec::new();
        if let Some(rules) = &checked.rules {
            for (index, (load, &units)) in source.loads.iter().zip(&rules.units).enumerate() {
                loads.push(load.bounds(rules.total(index), units, clusters, &source.names)?);
            }
        }
        Self { checked, min_sizes, max_sizes, loads }.unless_refuted()
    }

    fn unless_refuted(self) -> Result<Self> {
        if let Some(rules) = &self.checked.rules {
            rules.obstacles.refuse(&rules.items, &self)?;
        }
        Ok(self)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.checked.rows
    }

    /// The number of clusters.
    pub fn clusters(&self) -> usize {
        self.min_sizes.len()
    }

    /// The fewest rows of each cluster; 0 where there is no minimum.
    pub fn min_sizes(&self) -> &[usize] {
        &self.min_sizes
    }

    /// The most rows of each cluster; the number of rows where there is no maximum.
    pub fn max_sizes(&self) -> &[usize] {
        &self.max_sizes
    }

    /// Whether there is anything beyond sizes: a link, a pin or a load.
    pub fn has_rules(&self) -> bool {
        self.checked.rules.is_some()
    }

    /// Whether renumbering the clusters of a valid partition always leaves it valid.
    pub fn interchangeable(&self) -> bool {
        self.checked.source.pinned.is_empty() && (1..self.clusters()).all(|at| self.alike(0, at))
    }

    /// Whether two clusters have the same bounds.
    pub(crate) fn alike(&self, a: usize, b: usize) -> bool {
        (0..=self.loads.len()).all(|resource| self.limits(a, resource) == self.limits(b, resource))
    }

    /// The same constraints with no cluster left empty.
    pub fn non_empty(&self) -> Result<Self> {
        let min = self.min_sizes.iter().map(|&min| min.max(1)).collect();
        self.with_sizes(min, self.max_sizes.clone())
    }

    /// The same rules with other bounds on the sizes of the same number of clusters.
    pub(crate) fn with_sizes(&self, min_sizes: Vec<usize>, max_sizes: Vec<usize>) -> Result<Self> {
        check_totals(&min_sizes, &max_sizes, self.rows())?;
        for (cluster, (min, max)) in min_sizes.iter().zip(&max_sizes).enumerate() {
            impossible_if!(
                min > max,
                "{} needs at least {min} rows, but may hold at most {max}",
                self.checked.source.names.of_cluster(cluster)
            );
        }
        Self { checked: self.checked.clone(), min_sizes, max_sizes, loads: self.loads.clone() }
            .unless_refuted()
    }

    /// The same bounds on the working rows of `canonical`; see [`Checked::in_working_order`].
    pub fn in_working_order<T: Real>(&self, canonical: &mut Canonical<T>) -> Self {
        Self { checked: self.checked.in_working_order(canonical), ..self.clone() }
    }

    /// The same bounds on rows taken in this order of the caller's rows.
    pub(crate) fn reordered(&self, order: &[u32]) -> Self {
        Self { checked: self.checked.reordered(order), ..self.clone() }
    }

    /// The contracted rows, when there are rules.
    pub(crate) fn items(&self) -> Option<&Items> {
        self.checked.items()
    }

    /// The largest unit that divides every item's use of a resource.
    pub(crate) fn step(&self, resource: usize) -> i64 {
        self.checked.rules.as_ref().map_or(1, |rules| rules.obstacles.step(resource))
    }

    /// The least and the most of a resource that a cluster may hold, in the items' units.
    pub(crate) fn limits(&self, cluster: usize, resource: usize) -> (i64, i64) {
        match (resource.checked_sub(1), &self.checked.rules) {
            (Some(load), Some(rules)) => {
                let (bounds, units) = (&self.loads[load], rules.units[load]);
                (units.minimum(bounds.min[cluster]), units.maximum(bounds.max[cluster]))
            }
            _ => (self.min_sizes[cluster] as i64, self.max_sizes[cluster] as i64),
        }
    }

    /// The kinds of constraint in force, as a phrase.
    pub(crate) fn kinds(&self) -> String {
        let source = &self.checked.source;
        let sized = |(&min, &max): (&usize, &usize)| min > 0 || max < self.rows();
        let kinds = [
            (self.min_sizes.iter().zip(&self.max_sizes).any(sized), "the sizes"),
            (!source.must_link.is_empty(), "the must-links"),
            (!source.cannot_link.is_empty(), "the cannot-links"),
            (!source.pinned.is_empty(), "the pins"),
        ];
        let named = kinds.into_iter().filter(|kind| kind.0).map(|kind| kind.1.to_string());
        let loads = source.loads.iter().map(|load| format!("the bounds on {}", load.name));
        named.chain(loads).collect::<Vec<_>>().join(", ")
    }

    /// The first row of each of these items, in the caller's words.
    pub(crate) fn describe_items(&self, which: &[u32]) -> String {
        let first_row =
            |&item: &u32| self.items().map_or(item, |items| items.first_input_row(item));
        let mut rows: Vec<u32> = which.iter().map(first_row).collect();
        rows.sort_unstable();
        self.checked.source.names.of_rows(&rows, ", ")
    }

    /// Whether these labels, one per row, meet every constraint.
    pub fn holds(&self, labels: &[u32]) -> bool {
        self.breach(labels).is_none()
    }

    /// The last check of a result: a breach is a fault in Partita, and is never returned.
    pub fn verify(&self, labels: &[u32]) -> Result<()> {
        self.breach(labels).map_or(Ok(()), |breach| {
            Err(Error::Internal(format!("a result failed its final check: {breach}")))
        })
    }

    fn breach(&self, labels: &[u32]) -> Option<String> {
        let (names, clusters) = (&self.checked.source.names, self.clusters());
        if labels.len() != self.rows() || labels.iter().any(|&label| label as usize >= clusters) {
            return Some(format!("{} labels below {clusters} were expected", self.rows()));
        }
        for resource in 0..=self.loads.len() {
            for (cluster, held) in self.held(labels, resource).into_iter().enumerate() {
                let (min, max) = self.limits(cluster, resource);
                if !(min..=max).contains(&held) {
                    let (cluster, value) = (names.of_cluster(cluster), self.value(held, resource));
                    return Some(format!("{cluster} holds {value}, outside its bounds"));
                }
            }
        }
        let items = self.items()?;
        let name = |item: usize| names.of_row(items.first_input_row(item as u32));
        let label_of = |item: usize| labels[items.rows.get(item)[0] as usize];
        for (item, rows) in items.rows.iter().enumerate() {
            if rows.iter().any(|&row| labels[row as usize] != label_of(item)) {
                return Some(format!("{} is parted from a must-linked row", name(item)));
            }
            if ![FREE, label_of(item)].contains(&items.pins[item]) {
                return Some(format!("{} is not where it was pinned", name(item)));
            }
        }
        let mut last_set = vec![usize::MAX; clusters];
        for (index, set) in items.conflicts.sets.iter().enumerate() {
            for item in set.iter().map(|&item| item as usize) {
                if std::mem::replace(&mut last_set[label_of(item) as usize], index) == index {
                    return Some(format!("{} shares a cluster despite a cannot-link", name(item)));
                }
            }
        }
        None
    }

    /// What each cluster holds of a resource, counted row by row.
    pub(super) fn held(&self, labels: &[u32], resource: usize) -> Vec<i64> {
        let mut held = vec![0; self.clusters()];
        match (resource.checked_sub(1), &self.checked.rules) {
            (Some(load), Some(rules)) => {
                let values = &self.checked.source.loads[load].values;
                for (&label, &input) in labels.iter().zip(&rules.items.input_rows) {
                    held[label as usize] += rules.units[load].of(values[input as usize]);
                }
            }
            _ => labels.iter().for_each(|&label| held[label as usize] += 1),
        }
        held
    }

    /// An amount of a resource in the caller's units.
    pub(super) fn value(&self, units: i64, resource: usize) -> f64 {
        match (resource.checked_sub(1), &self.checked.rules) {
            (Some(load), Some(rules)) => tidy(rules.units[load].value(units)),
            _ => units as f64,
        }
    }
}
