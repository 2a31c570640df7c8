//! The built-in criteria, the trait for new ones, and the pairs that a search optimises.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::points::{Metric, Points};
use crate::{Error, Result};

/// A built-in criterion.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    /// The summed distance from each row to its centroid (minimised).
    Deviation,
    /// 1/l for each row whose l-th nearest neighbour is in another cluster (minimised).
    Connectivity,
    /// The greatest distance within a cluster (minimised).
    Diameter,
    /// The least distance between rows of different clusters (maximised).
    Split,
    /// The summed squared distance from each row to its centroid (minimised).
    Sse,
    /// The least distance between two centroids (maximised).
    MinCentroidDistance,
    /// The summed distance between centroids, each pair counted twice (maximised).
    SumCentroidDistances,
    /// The number of clusters over the mean distance between centroids (minimised).
    ClustersPerCentroidDistance,
}

impl Builtin {
    /// The seven criteria of Handl and Knowles (2012), then the one behind `bmm2-mean`.
    pub const ALL: [Self; 8] = [
        Self::Deviation,
        Self::Connectivity,
        Self::Diameter,
        Self::Split,
        Self::Sse,
        Self::MinCentroidDistance,
        Self::SumCentroidDistances,
        Self::ClustersPerCentroidDistance,
    ];

    /// The name used in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deviation => "deviation",
            Self::Connectivity => "connectivity",
            Self::Diameter => "diameter",
            Self::Split => "split",
            Self::Sse => "sse",
            Self::MinCentroidDistance => "min_centroid_distance",
            Self::SumCentroidDistances => "sum_centroid_distances",
            Self::ClustersPerCentroidDistance => "clusters_per_centroid_distance",
        }
    }

    /// Whether larger values are better.
    pub fn is_maximised(self) -> bool {
        matches!(self, Self::Split | Self::MinCentroidDistance | Self::SumCentroidDistances)
    }

    /// A value from rows that were multiplied by `scale`, in the user's units.
    pub(crate) fn in_user_units(self, value: f64, scale: f64, metric: Metric) -> f64 {
        match self {
            Self::Connectivity => value,
            Self::Sse => value / scale / scale,
            Self::ClustersPerCentroidDistance => value * scale,
            Self::Diameter | Self::Split => metric.length(value / scale),
            _ => value / scale,
        }
    }
}

/// A criterion of your own. `examples/custom_criterion.rs` shows one.
pub trait Criterion: Send + Sync {
    /// The name used in results.
    fn name(&self) -> &str;

    /// Whether larger values are better.
    fn is_maximised(&self) -> bool {
        false
    }

    /// Rates a partition, given as a cluster below `n_clusters` for each of `points`: the data
    /// in sorted order, a sample of it, or a control set. NaN counts as the worst value.
    fn value(&self, points: &Points<f64>, labels: &[u32], n_clusters: usize) -> f64;
}

/// One side of a [`Pair`].
#[derive(Clone)]
pub enum Objective {
    /// A built-in criterion, evaluated on its fast path.
    Builtin(Builtin),
    /// A criterion of your own.
    Custom(Arc<dyn Criterion>),
}

impl Objective {
    /// The name used in results.
    pub fn name(&self) -> &str {
        match self {
            Self::Builtin(builtin) => builtin.name(),
            Self::Custom(custom) => custom.name(),
        }
    }

    /// Whether larger values are better.
    pub fn is_maximised(&self) -> bool {
        match self {
            Self::Builtin(builtin) => builtin.is_maximised(),
            Self::Custom(custom) => custom.is_maximised(),
        }
    }

    /// The value as something to minimise; an undefined one is the worst.
    pub(crate) fn cost(&self, value: f64) -> f64 {
        match (value.is_nan(), self.is_maximised()) {
            (true, _) => f64::INFINITY,
            (false, true) => -value,
            (false, false) => value,
        }
    }
}

impl From<Builtin> for Objective {
    fn from(builtin: Builtin) -> Self {
        Self::Builtin(builtin)
    }
}

impl<C: Criterion + 'static> From<C> for Objective {
    fn from(criterion: C) -> Self {
        Self::Custom(Arc::new(criterion))
    }
}

impl PartialEq for Objective {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Builtin(a), Self::Builtin(b)) => a == b,
            (Self::Custom(a), Self::Custom(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl fmt::Debug for Objective {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// The two criteria that a search trades against each other.
#[derive(Debug, Clone, PartialEq)]
pub struct Pair(pub [Objective; 2]);

impl Pair {
    /// Deviation and connectivity.
    pub const MOCK: Self = Self::of(Builtin::Deviation, Builtin::Connectivity);
    /// Diameter and split (Delattre and Hansen).
    pub const DH: Self = Self::of(Builtin::Diameter, Builtin::Split);
    /// Squared error and the least distance between centroids.
    pub const BMM1: Self = Self::of(Builtin::Sse, Builtin::MinCentroidDistance);
    /// Squared error and the summed distance between centroids.
    pub const BMM2: Self = Self::of(Builtin::Sse, Builtin::SumCentroidDistances);
    /// Squared error and the number of clusters over the mean distance between centroids.
    pub const BMM2_MEAN: Self = Self::of(Builtin::Sse, Builtin::ClustersPerCentroidDistance);
    /// The pairs that have names.
    pub const NAMED: [(&str, Self); 5] = [
        ("mock", Self::MOCK),
        ("dh", Self::DH),
        ("bmm1", Self::BMM1),
        ("bmm2", Self::BMM2),
        ("bmm2-mean", Self::BMM2_MEAN),
    ];

    const fn of(first: Builtin, second: Builtin) -> Self {
        Self([Objective::Builtin(first), Objective::Builtin(second)])
    }

    /// Any two criteria, built in or your own.
    pub fn new(first: impl Into<Objective>, second: impl Into<Objective>) -> Self {
        Self([first.into(), second.into()])
    }

    pub(crate) fn has(&self, builtin: Builtin) -> bool {
        self.0.contains(&Objective::Builtin(builtin))
    }

    pub(crate) fn costs(&self, values: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|side| self.0[side].cost(values[side]))
    }
}

impl Default for Pair {
    fn default() -> Self {
        Self::MOCK
    }
}

impl fmt::Display for Pair {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match Self::NAMED.iter().find(|(_, pair)| pair == self) {
            Some((name, _)) => formatter.write_str(name),
            None => write!(formatter, "{},{}", self.0[0].name(), self.0[1].name()),
        }
    }
}

impl FromStr for Pair {
    type Err = Error;

    /// A pair's name, such as `mock`, or two criteria, such as `sse,split`.
    fn from_str(text: &str) -> Result<Self> {
        let builtin = |name: &str| Builtin::ALL.into_iter().find(|kind| kind.name() == name.trim());
        let named = Self::NAMED.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        let listed = || {
            let (first, second) = text.split_once(',')?;
            (builtin(first) != builtin(second))
                .then_some(Self::of(builtin(first)?, builtin(second)?))
        };
        named.map(|(_, pair)| pair).or_else(listed).ok_or_else(|| {
            Error::InvalidInput(format!(
                "unknown criteria {text:?}; use mock, dh, bmm1, bmm2, bmm2-mean, \
                 or two different criteria such as sse,split"
            ))
        })
    }
}
