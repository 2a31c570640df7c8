//! Constraints that have passed every check that needs no number of clusters.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::items::Items;
use super::loads::Units;
use super::names::tidy;
use super::obstacles::Obstacles;
use super::{Constraints, MAX_LOADS, Resolved, shared};
use crate::Result;
use crate::error::{impossible_if, require};
use crate::partition::scramble;
use crate::points::{Canonical, Real};

/// Constraints on a known number of rows. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Checked {
    pub(super) source: Arc<Constraints>,
    pub(super) rows: usize,
    pub(super) rules: Option<Arc<Rules>>,
}

/// Links, pins and loads, ready for a solver.
#[derive(Debug)]
pub(super) struct Rules {
    pub items: Items,
    pub units: Vec<Units>,
    pub obstacles: Obstacles,
}

impl Rules {
    fn new(source: &Constraints, units: Vec<Units>, input_rows: Vec<u32>) -> Result<Arc<Self>> {
        let items = Items::new(source, &units, input_rows)?;
        Ok(Arc::new(Self { obstacles: Obstacles::new(&items), items, units }))
    }

    /// The sum of a load over all rows.
    pub fn total(&self, load: usize) -> f64 {
        self.units[load].value(self.obstacles.total(load + 1))
    }
}

impl Checked {
    pub(super) fn new(source: &Constraints, rows: usize) -> Result<Self> {
        require!(rows > 0, "the data has no rows");
        source.sizes.check()?;
        source.implied_clusters(rows)?;
        source.must_link.check("must-link", rows)?;
        source.cannot_link.check("cannot-link", rows)?;
        for &(row, cluster) in &source.pinned {
            require!((row as usize) < rows, "row {row} is pinned, but there are only {rows} rows");
            require!(
                (cluster as usize) < super::MAX_CLUSTERS,
                "{} is pinned to cluster {cluster}, past the limit on clusters",
                source.names.of_row(row)
            );
        }
        let loads = source.loads.len();
        require!(loads <= MAX_LOADS, "there are {loads} loads; the limit is {MAX_LOADS}");
        let units: Result<_> =
            source.loads.iter().map(|load| load.check(rows, &source.names)).collect();
        let rules = match source.has_rules() {
            true => Some(Rules::new(source, units?, (0..rows as u32).collect())?),
            false => None,
        };
        Ok(Self { source: Arc::new(source.clone()), rows, rules })
    }

    /// The contracted rows, when there are rules.
    pub(crate) fn items(&self) -> Option<&Items> {
        self.rules.as_ref().map(|rules| &rules.items)
    }

    /// The bounds for this many clusters, or the reason why no partition can meet them.
    pub fn for_clusters(&self, clusters: usize) -> Result<Resolved> {
        Resolved::new(self.clone(), clusters)
    }

    /// The numbers of non-empty clusters that simple arithmetic allows.
    /// [`Self::for_clusters`] may still refuse some of them.
    pub fn cluster_range(&self) -> Result<RangeInclusive<usize>> {
        let (source, rows) = (&*self.source, self.rows);
        if let Some(clusters) = source.implied_clusters(rows)? {
            return self.for_clusters(clusters).map(|_| clusters..=clusters);
        }
        let mut fewest = vec![(1, "the rows".to_string())];
        let mut most = vec![(rows, format!("{rows} rows"))];
        if let Some(max) = shared(&source.sizes.max).map(|max| max.as_maximum(rows)) {
            impossible_if!(max == 0, "a maximum size of 0 leaves no room for {rows} rows");
            fewest.push((rows.div_ceil(max), format!("{rows} rows at a maximum size of {max}")));
        }
        if let Some(min) = shared(&source.sizes.min).map(|min| min.as_minimum(rows).max(1)) {
            impossible_if!(min > rows, "the minimum size is {min}, but there are only {rows} rows");
            most.push((rows / min, format!("{rows} rows at a minimum size of {min}")));
        }
        if let Some(rules) = &self.rules {
            let items = rules.items.len();
            most.push((items, format!("the {items} groups that must-links leave")));
            fewest.push(rules.obstacles.fewest_clusters(&rules.items, source));
            for (index, load) in source.loads.iter().enumerate() {
                let (total, name) = (tidy(rules.total(index)), &load.name);
                if let Some(max) = shared(&load.max).filter(|&max| max > 0.0) {
                    let count = tidy(total / max).ceil() as usize;
                    fewest.push((count, format!("{total} {name} at a maximum of {max}")));
                }
                if let Some(min) = shared(&load.min).filter(|&min| min > 0.0) {
                    let count = tidy(total / min).floor() as usize;
                    most.push((count, format!("{total} {name} at a minimum of {min}")));
                }
            }
        }
        fewest.sort_by_key(|limit| std::cmp::Reverse(limit.0));
        most.sort_by_key(|limit| limit.0);
        let ((low, need), (high, allow)) = (&fewest[0], &most[0]);
        impossible_if!(
            low > high,
            "{need} need at least {low} clusters, but {allow} allow at most {high}"
        );
        Ok(*low..=*high)
    }

    /// The same constraints on the working rows of `canonical`; messages keep the caller's rows.
    ///
    /// Identical rows with different rules are not interchangeable, so this first sorts them by
    /// their rules in `canonical.order`. Call it before anything else relies on that order.
    pub fn in_working_order<T: Real>(&self, canonical: &mut Canonical<T>) -> Self {
        let Some(rules) = &self.rules else { return self.clone() };
        let mut run_of = vec![0; self.rows];
        let mut runs = Vec::new();
        let mut start = 0;
        for row in 0..=self.rows {
            if row == self.rows || canonical.points.row(row) != canonical.points.row(start) {
                runs.extend((row - start > 1).then_some(start..row));
                start = row;
            }
            if let Some(&input) = canonical.order.get(row) {
                run_of[input as usize] = start as u64;
            }
        }
        if !runs.is_empty() {
            let prints = self.fingerprints(rules, &run_of);
            for run in runs {
                canonical.order[run].sort_by_key(|&input| prints[input as usize]);
            }
        }
        self.reordered(&canonical.order)
    }

    /// The same constraints on rows taken in this order of the caller's rows.
    pub(crate) fn reordered(&self, order: &[u32]) -> Self {
        let rules = self.rules.as_ref().map(|rules| {
            Rules::new(&self.source, rules.units.clone(), order.to_vec())
                .expect("the order of rows changes no check")
        });
        Self { rules, ..self.clone() }
    }

    /// For each of the caller's rows, a hash of its place, loads and pin and of those of the rows
    /// that it is linked to. Nothing in it depends on a row's number.
    fn fingerprints(&self, rules: &Rules, places: &[u64]) -> Vec<u64> {
        let items = &rules.items;
        let own = |input: usize| {
            let loads = self.source.loads.iter();
            loads.fold(scramble(places[input]), |hash, load| {
                scramble(hash ^ load.values[input].to_bits())
            })
        };
        let mut of_item: Vec<u64> = items.pins.iter().map(|&pin| scramble(pin.into())).collect();
        for (&item, &input) in items.of_row.iter().zip(&items.input_rows) {
            of_item[item as usize] = of_item[item as usize].wrapping_add(own(input as usize));
        }
        for _ in 0..2 {
            let before = of_item.clone();
            for set in items.conflicts.sets.iter() {
                let hashes = set.iter().map(|&item| scramble(before[item as usize]));
                let of_set = scramble(hashes.fold(0, u64::wrapping_add));
                for &item in set {
                    of_item[item as usize] = of_item[item as usize].wrapping_add(of_set);
                }
            }
        }
        let mut prints = vec![0; self.rows];
        for (&item, &input) in items.of_row.iter().zip(&items.input_rows) {
            prints[input as usize] =
                scramble(scramble(of_item[item as usize]) ^ own(input as usize));
        }
        prints
    }
}
