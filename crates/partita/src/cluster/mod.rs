//! The Pareto search: find the groups, whatever their number and shape.
//!
//! ```
//! use partita::cluster::{ClusterOptions, cluster};
//! use partita::{Constraints, Points, Run};
//!
//! let values: Vec<f64> = (0..90).map(|row| f64::from(row / 30 * 100) + f64::from(row).sin()).collect();
//! let points = Points::new(values, 1)?;
//! let front = cluster(&points, &ClusterOptions::default(), &Constraints::default(), &Run::default())?;
//! assert_eq!(front.members()[0].n_clusters, 3);
//! let labels = front.labels(0);
//! assert!(labels[0] == labels[29] && labels[0] != labels[30]);
//! # Ok::<(), partita::Error>(())
//! ```

mod constrained;
mod evolution;
mod exact;
mod finish;
mod front;
mod improve;
pub mod lab;
mod lift;
mod misfit;
mod options;
mod paper;
mod poll;
mod predictor;
mod repair;
mod standard;
#[cfg(test)]
mod tests;

pub use front::{Clarity, Front, MAX_MEMBERS, Member};
pub use options::{ClusterOptions, MAX_CLUSTERS, MAX_PAPER_ROWS, Preset, default_max_clusters};
pub use predictor::Predictor;

use self::lab::Recipe;
use self::options::Settings;
use crate::constraints::{Checked, Constraints};
use crate::criteria::Builtin;
use crate::error::require;
use crate::neighbors::{Effort, FEW_COLUMNS, Neighborhood};
use crate::points::{Canonical, Centring, Distinct, Points, Real};
use crate::{Result, Run};

/// In many columns a row's search costs more with every row, so only this many are searched for.
const MOST_GRAPH_ROWS: usize = 65_536;

/// Searches for the front of partitions that trade one criterion against the other, and ranks it.
pub fn cluster<T: Real>(
    points: &Points<T>,
    options: &ClusterOptions,
    constraints: &Constraints,
    run: &Run,
) -> Result<Front> {
    require!(
        !options.exact || constraints.is_empty(),
        "the exact front cannot take constraints; search for the front instead"
    );
    with_job(points, options, constraints, run, |job| match options.preset {
        _ if options.exact => exact::front(job),
        _ if !constraints.is_empty() => constrained::front(job),
        Preset::Default => standard::front(job, &Recipe::shipped()?),
        Preset::Paper => {
            let near = job.neighborhood(true)?;
            finish::front(job, &near, paper::search_and_choose(job, &near)?)
        }
    })
}

/// The whole archive of one published search, as the 2012 study counts it: with no control
/// sets, no bound on the number of clusters and no ranking. Members come by number of clusters.
pub fn paper_archive<T: Real>(
    points: &Points<T>,
    options: &ClusterOptions,
    run: &Run,
) -> Result<Front> {
    let options = ClusterOptions { preset: Preset::Paper, exact: false, ..options.clone() };
    with_job(points, &options, &Constraints::default(), run, |job| {
        let near = job.neighborhood(true)?;
        let archive = paper::search(job, &job.canonical.points, &near, 0)?.all;
        finish::front(job, &near, paper::findings(job, &archive, vec![0.0; archive.len()]))
    })
}

/// One search: the sorted data and the checked settings.
struct Job<'a, T: Real> {
    canonical: &'a Canonical<T>,
    distinct: Distinct<'a, T>,
    constraints: Checked,
    options: &'a ClusterOptions,
    settings: Settings,
    run: &'a Run,
}

fn with_job<T: Real, R: Send>(
    points: &Points<T>,
    options: &ClusterOptions,
    constraints: &Constraints,
    run: &Run,
    work: impl FnOnce(&Job<T>) -> Result<R> + Send,
) -> Result<R> {
    let checked = constraints.check(points.rows())?;
    let settings = options.check(points.rows(), &checked)?;
    run.install(|| {
        points.require_room(Neighborhood::bytes_per_row(settings.neighbors))?;
        run.report("Finding neighbours", 0, 1)?;
        let mut canonical = Canonical::new(&options.metric.embed(points)?, Centring::None);
        canonical.check_range()?;
        let constraints = checked.in_working_order(&mut canonical);
        let distinct = Distinct::new(&canonical.points);
        work(&Job { canonical: &canonical, distinct, constraints, options, settings, run })
    })
}

impl<T: Real> Job<'_, T> {
    fn rows(&self) -> usize {
        self.canonical.points.rows()
    }

    fn neighborhood(&self, with_tree: bool) -> Result<Neighborhood> {
        Neighborhood::new(
            &self.distinct,
            self.settings.neighbors,
            with_tree,
            Effort::Bounded,
            self.run,
        )
    }

    /// One row in this many has its neighbours found, when the graph only measures connectivity.
    fn graph_stride(&self) -> usize {
        let slow = self.canonical.points.columns() > FEW_COLUMNS
            && self.distinct.points.rows() > MOST_GRAPH_ROWS
            && !self.options.criteria.has(Builtin::Split);
        if slow { self.rows().div_ceil(MOST_GRAPH_ROWS) } else { 1 }
    }

    /// What the default preset needs to measure its front on all rows.
    fn measuring_neighborhood(&self) -> Result<Neighborhood> {
        match self.graph_stride() {
            1 => self.neighborhood(self.options.criteria.has(Builtin::Split)),
            stride => {
                Neighborhood::of_some(&self.distinct, self.settings.neighbors, stride, self.run)
            }
        }
    }

    fn allows(&self, clusters: usize) -> bool {
        self.settings.clusters.contains(&clusters)
    }
}
