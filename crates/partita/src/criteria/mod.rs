//! How good a partition is: the seven criteria of Handl and Knowles (2012), and its agreement
//! with another.

mod agreement;
mod atoms;
mod formulas;
mod gauge;
mod kind;
#[cfg(test)]
mod tests;

use serde::Serialize;

pub(crate) use agreement::Contingency;
pub use agreement::{Agreement, adjusted_rand_index, agreement};
pub(crate) use atoms::{Atoms, Link};
pub(crate) use gauge::Gauge;
pub use kind::{Builtin, Criterion, Objective, Pair};

use crate::error::require;
use crate::neighbors::{Effort, Neighborhood};
use crate::partition::Partition;
use crate::points::{Canonical, Centring, Distinct, Metric, Points, Real};
use crate::{Result, Run};

/// The neighbours that connectivity counts, unless told otherwise.
pub const DEFAULT_NEIGHBORS: usize = 20;
/// The most entries that a neighbour graph may have: rows times neighbours.
pub const MAX_NEIGHBOR_ENTRIES: usize = 1_000_000_000;

/// The seven criteria of one partition; [`Builtin`] defines them. One that is undefined, such as
/// the split of one cluster, is NaN.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Criteria {
    pub deviation: f64,
    pub connectivity: f64,
    pub diameter: f64,
    pub split: f64,
    pub sse: f64,
    pub min_centroid_distance: f64,
    pub sum_centroid_distances: f64,
}

impl Criteria {
    /// Each value beside its name, in the order of [`Builtin::ALL`].
    pub fn named(&self) -> [(&'static str, f64); 7] {
        let values = [
            self.deviation,
            self.connectivity,
            self.diameter,
            self.split,
            self.sse,
            self.min_centroid_distance,
            self.sum_centroid_distances,
        ];
        std::array::from_fn(|at| (Builtin::ALL[at].name(), values[at]))
    }
}

pub(crate) fn check_neighbors(neighbors: usize, rows: usize) -> Result<()> {
    require!(neighbors >= 1, "the number of neighbours must be at least 1, not {neighbors}");
    require!(
        neighbors.min(rows).saturating_mul(rows) <= MAX_NEIGHBOR_ENTRIES,
        "{rows} rows with {neighbors} neighbours each are past the limit of \
         {MAX_NEIGHBOR_ENTRIES} entries in the neighbour graph; use fewer of either"
    );
    Ok(())
}

/// All seven criteria, exactly. Labels may be any numbers.
///
/// ```
/// use partita::{Metric, Points, Run, criteria};
///
/// let points = Points::new(vec![0.0, 1.0, 10.0, 12.0], 1)?;
/// let found = criteria::evaluate(&points, &[0, 0, 1, 1], Metric::Euclidean, 1, &Run::default())?;
/// assert_eq!((found.diameter, found.split, found.connectivity), (2.0, 9.0, 0.0));
/// # Ok::<(), partita::Error>(())
/// ```
pub fn evaluate<T: Real>(
    points: &Points<T>,
    labels: &[u32],
    metric: Metric,
    neighbors: usize,
    run: &Run,
) -> Result<Criteria> {
    Ok(evaluate_many(points, &[labels], metric, neighbors, run)?[0])
}

/// [`evaluate`] for several partitions of the same rows, which share one neighbour graph.
pub fn evaluate_many<T: Real>(
    points: &Points<T>,
    partitions: &[impl AsRef<[u32]> + Sync],
    metric: Metric,
    neighbors: usize,
    run: &Run,
) -> Result<Vec<Criteria>> {
    let rows = points.rows();
    for labels in partitions {
        let found = labels.as_ref().len();
        require!(found == rows, "there are {found} labels for {rows} rows");
    }
    check_neighbors(neighbors, rows)?;
    run.install(|| {
        points.require_room(Neighborhood::bytes_per_row(neighbors))?;
        let canonical = Canonical::new(&metric.embed(points)?, Centring::None);
        canonical.check_range()?;
        run.report("Finding neighbours", 0, 1)?;
        let near = Neighborhood::new(
            &Distinct::new(&canonical.points),
            neighbors,
            true,
            Effort::Exact,
            run,
        )?;
        let one = |labels: &[u32]| {
            let frozen = Partition::from_labels(&canonical.to_working_order(labels));
            let atoms = Atoms::new(&canonical.points, &frozen, |_| 1.0)
                .with_graph(&frozen, &near.graph, neighbors)
                .with_tree(&frozen, &near.tree);
            let own = Partition::singletons(frozen.clusters);
            let in_units =
                |kind: Builtin, value| kind.in_user_units(value, canonical.scale, metric);
            let measure = |kind| {
                atoms
                    .measure(kind, &[&own], Effort::Exact, run)
                    .map(|values| in_units(kind, values[0]))
            };
            let between = formulas::centroid_distances(&atoms.means, run)?;
            Ok(Criteria {
                deviation: measure(Builtin::Deviation)?,
                connectivity: measure(Builtin::Connectivity)?,
                diameter: in_units(
                    Builtin::Diameter,
                    atoms.estimate(Builtin::Diameter, &own, Effort::Exact, run)?,
                ),
                split: measure(Builtin::Split)?,
                sse: measure(Builtin::Sse)?,
                min_centroid_distance: in_units(Builtin::MinCentroidDistance, between.least),
                sum_centroid_distances: in_units(Builtin::SumCentroidDistances, between.sum),
            })
        };
        partitions.iter().map(|labels| one(labels.as_ref())).collect()
    })
}
