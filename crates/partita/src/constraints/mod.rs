//! The one description of constraints: sizes, links, pins and loads.
//!
//! [`Constraints`] is what a caller writes. [`Checked`] has passed every check that needs no
//! number of clusters, and [`Resolved`] holds the bounds for one such number and verifies results.
//!
//! ```
//! use partita::constraints::{Constraints, Sizes};
//!
//! let mut constraints = Constraints::from(Sizes::exact([2, 2]));
//! constraints.cannot_link.pairs.push([0, 1]);
//! let resolved = constraints.resolve(4, 2)?;
//! assert!(resolved.holds(&[0, 1, 0, 1]));
//! assert!(!resolved.holds(&[0, 0, 1, 1]));
//! # Ok::<(), partita::Error>(())
//! ```

mod checked;
mod conflicts;
mod items;
mod links;
mod loads;
mod names;
mod obstacles;
mod resolved;
mod review;
mod sizes;
#[cfg(test)]
mod tests;

pub use checked::Checked;
pub(crate) use items::{FREE, Items};
pub use links::{Group, Links, MAX_LINKS};
pub use loads::{Load, MAX_LOADS};
pub use names::Names;
pub use resolved::{MAX_CLUSTERS, Resolved};
pub use review::{LoadReview, Reached, Review};
pub use sizes::{Amount, Sizes, parse_share};

use crate::error::require;
use crate::{Error, Result};

/// Everything that a partition must satisfy. The default is no constraint.
#[derive(Debug, Clone, Default)]
pub struct Constraints {
    /// How many rows each cluster holds.
    pub sizes: Sizes,
    /// Rows that share a cluster.
    pub must_link: Links,
    /// Rows that never share a cluster.
    pub cannot_link: Links,
    /// `(row, cluster)` for each row whose cluster is fixed.
    pub pinned: Vec<(u32, u32)>,
    /// Quantities whose sum in each cluster is bounded.
    pub loads: Vec<Load>,
    /// How messages name rows and clusters.
    pub names: Names,
}

impl From<Sizes> for Constraints {
    fn from(sizes: Sizes) -> Self {
        Self { sizes, ..Self::default() }
    }
}

impl Constraints {
    /// Whether every partition is allowed.
    pub fn is_empty(&self) -> bool {
        self.sizes == Sizes::default() && !self.has_rules()
    }

    /// Whether there is anything beyond sizes: a link, a pin or a load.
    pub fn has_rules(&self) -> bool {
        !(self.must_link.is_empty()
            && self.cannot_link.is_empty()
            && self.pinned.is_empty()
            && self.loads.is_empty())
    }

    /// The number of clusters that a list of sizes or bounds, or a group size, stands for.
    pub fn implied_clusters(&self, rows: usize) -> Result<Option<usize>> {
        Ok(self.implication(rows)?.map(|(clusters, _)| clusters))
    }

    /// The number of clusters to make: `given` or the implied one, which must agree.
    pub fn clusters(&self, rows: usize, given: Option<usize>) -> Result<usize> {
        match (self.implication(rows)?, given) {
            (Some((implied, source)), Some(given)) if implied != given => Err(Error::InvalidInput(
                format!("{given} clusters were asked for, but {source} gives {implied}"),
            )),
            (Some((clusters, _)), _) | (None, Some(clusters)) => Ok(clusters),
            (None, None) => Err(Error::InvalidInput(
                "give the number of clusters, a list of sizes or a group size".into(),
            )),
        }
    }

    /// Makes every check that needs no number of clusters.
    pub fn check(&self, rows: usize) -> Result<Checked> {
        Checked::new(self, rows)
    }

    /// Checks the constraints and works out each cluster's bounds.
    pub fn resolve(&self, rows: usize, clusters: usize) -> Result<Resolved> {
        self.check(rows)?.for_clusters(clusters)
    }

    fn implication(&self, rows: usize) -> Result<Option<(usize, String)>> {
        let mut sources = self.sizes.implications(rows)?;
        sources.extend(self.loads.iter().flat_map(Load::implications));
        for pair in sources.windows(2) {
            let ((first, first_source), (second, second_source)) = (&pair[0], &pair[1]);
            require!(
                first == second,
                "{first_source} gives {first} clusters, but {second_source} gives {second}"
            );
        }
        Ok(sources.into_iter().next())
    }
}

/// The entry for `cluster` of a list that holds nothing, one value for all, or one value each.
fn for_cluster<V: Copy>(values: &[V], cluster: usize) -> Option<V> {
    values.get(if values.len() == 1 { 0 } else { cluster }).copied()
}

/// The value of a list that holds one value for all clusters.
fn shared<V: Copy>(values: &[V]) -> Option<V> {
    (values.len() == 1).then(|| values[0])
}
