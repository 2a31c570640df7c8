//! The options of a Pareto search, as given and as checked.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::constraints::Checked;
use crate::criteria::{DEFAULT_NEIGHBORS, Pair, check_neighbors};
use crate::error::{impossible_if, require};
use crate::points::Metric;
use crate::{Error, Result};

/// The most clusters that a search takes.
pub const MAX_CLUSTERS: usize = 10_000;
/// The most rows for [`Preset::Paper`], which keeps a gene per row for a thousand solutions.
pub const MAX_PAPER_ROWS: usize = 200_000;
/// The published `k_user`.
const PAPER_MAX_CLUSTERS: usize = 50;

/// Which algorithm runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Preset {
    /// Partita's own: the fastest and most accurate.
    #[default]
    Default,
    /// MOCK as Handl and Knowles published it.
    Paper,
}

impl Preset {
    /// The name that options use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Paper => "paper",
        }
    }
}

impl FromStr for Preset {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = [Self::Default, Self::Paper].into_iter().find(|preset| preset.name() == name);
        found.ok_or_else(|| {
            Error::InvalidInput(format!("unknown preset {name:?}; use default or paper"))
        })
    }
}

/// The options of [`cluster`](super::cluster).
#[derive(Debug, Clone, PartialEq)]
pub struct ClusterOptions {
    /// The number of clusters, if it is known.
    pub n_clusters: Option<usize>,
    /// The fewest clusters of any member of the front.
    pub min_clusters: usize,
    /// The most clusters of any member; by default it grows with the rows.
    pub max_clusters: Option<usize>,
    /// The two criteria.
    pub criteria: Pair,
    /// The algorithm.
    pub preset: Preset,
    /// Delattre and Hansen's exact front instead of a search; only for [`Pair::DH`].
    pub exact: bool,
    /// The neighbours that connectivity counts; by default 20.
    pub neighbors: Option<usize>,
    /// How distances are measured.
    pub metric: Metric,
}

impl Default for ClusterOptions {
    fn default() -> Self {
        Self {
            n_clusters: None,
            min_clusters: 1,
            max_clusters: None,
            criteria: Pair::default(),
            preset: Preset::default(),
            exact: false,
            neighbors: None,
            metric: Metric::default(),
        }
    }
}

/// The default preset's upper bound on the number of clusters, unless it is given.
pub fn default_max_clusters(rows: usize) -> usize {
    let rows = rows as f64;
    (1.25 * rows.sqrt()).min(8.0 * rows.log2()).ceil().max(1.0) as usize
}

/// Options that fit the data and the constraints.
#[derive(Debug, Clone)]
pub(super) struct Settings {
    pub clusters: RangeInclusive<usize>,
    /// The upper bound before a fixed number of clusters narrows it.
    pub k_user: usize,
    pub neighbors: usize,
    /// Whether `clusters` holds every number that the user and the constraints allow.
    pub complete: bool,
}

impl ClusterOptions {
    pub(super) fn check(&self, rows: usize, constraints: &Checked) -> Result<Settings> {
        let neighbors = self.neighbors.unwrap_or(DEFAULT_NEIGHBORS);
        check_neighbors(neighbors, rows)?;
        require!(
            self.preset != Preset::Paper || rows <= MAX_PAPER_ROWS,
            "the paper preset takes at most {MAX_PAPER_ROWS} rows, not {rows}; the default preset has no such limit"
        );
        require!(
            !self.exact || self.criteria == Pair::DH,
            "the exact front exists only for the criteria dh, not {}",
            self.criteria
        );
        let (min, max) = (self.min_clusters, self.max_clusters.unwrap_or(usize::MAX));
        require!(min >= 1, "the minimum number of clusters must be at least 1, not {min}");
        require!(min <= max, "the minimum number of clusters, {min}, is above the maximum, {max}");
        if let Some(k) = self.n_clusters {
            require!(k >= 1, "the number of clusters must be at least 1, not {k}");
            require!(k >= min, "the number of clusters, {k}, is below the minimum, {min}");
            require!(k <= max, "the number of clusters, {k}, is above the maximum, {max}");
        }
        let low = self.n_clusters.unwrap_or(min);
        require!(low <= rows, "{low} clusters were asked for, but there are only {rows} rows");
        if let Some(k) = self.n_clusters {
            constraints.for_clusters(k)?.non_empty()?;
        }
        let (fewest, most) = constraints.cluster_range()?.into_inner();
        impossible_if!(
            fewest > max,
            "the constraints need at least {fewest} clusters, but the maximum is {max}"
        );
        impossible_if!(
            most < low,
            "the constraints allow at most {most} clusters, but the minimum is {low}"
        );
        let low = low.max(fewest);
        require!(
            low <= MAX_CLUSTERS,
            "{low} clusters are past the limit of {MAX_CLUSTERS} for this search; constrained k-means takes more"
        );
        let usual = match self.preset {
            Preset::Default => default_max_clusters(rows),
            Preset::Paper => PAPER_MAX_CLUSTERS,
        };
        let room = if self.n_clusters.is_some() { low } else { 2 * low };
        let k_user = self.max_clusters.unwrap_or(usual.max(room)).min(MAX_CLUSTERS);
        let high = self.n_clusters.unwrap_or(k_user.min(most));
        let complete = self.n_clusters.is_some() || high == max.min(most);
        Ok(Settings { clusters: low..=high, k_user, neighbors, complete })
    }
}
