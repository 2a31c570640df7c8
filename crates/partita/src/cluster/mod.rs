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

mod front;
mod options;
mod paper;
mod predictor;

pub use front::{Clarity, Front, MAX_MEMBERS, Member};
pub use options::{ClusterOptions, MAX_CLUSTERS, MAX_PAPER_ROWS, Preset, default_max_clusters};
pub use predictor::Predictor;

use self::options::Settings;
use crate::constraints::{Checked, Constraints};
use crate::criteria::{Atoms, Gauge, Objective};
use crate::neighbors::{Effort, Neighborhood};
use crate::partition::Partition;
use crate::points::{Canonical, Centring, Distinct, Points, Real};
use crate::{Result, Run};

/// Searches for the front of partitions that trade one criterion against the other, and ranks it.
pub fn cluster<T: Real>(
    points: &Points<T>,
    options: &ClusterOptions,
    constraints: &Constraints,
    run: &Run,
) -> Result<Front> {
    with_job(points, options, constraints, run, |job| job.finish(paper::search_and_choose(job)?))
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
        let archive = paper::search(job, &job.canonical.points, job.near, 0)?.all;
        job.finish(paper::findings(job, &archive, vec![0.0; archive.len()]))
    })
}

/// One search: the sorted data, its neighbours and the checked settings.
struct Job<'a, T: Real> {
    canonical: &'a Canonical<T>,
    near: &'a Neighborhood,
    constraints: Checked,
    options: &'a ClusterOptions,
    settings: Settings,
    run: &'a Run,
}

/// Scored partitions of atoms, and the atom of each sorted row.
struct Findings {
    frozen: Partition,
    partitions: Vec<Partition>,
    scores: Vec<f64>,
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
        run.report("Finding neighbours", 0, 1)?;
        let mut canonical = Canonical::new(&options.metric.embed(points)?, Centring::None);
        let constraints = checked.in_working_order(&mut canonical);
        let distinct = Distinct::new(&canonical.points);
        let near = Neighborhood::new(&distinct, settings.neighbors, true, Effort::Bounded, run)?;
        work(&Job { canonical: &canonical, near: &near, constraints, options, settings, run })
    })
}

impl<T: Real> Job<'_, T> {
    fn finish(&self, findings: Findings) -> Result<Front> {
        let Findings { frozen, partitions, scores } = findings;
        let (pair, scale) = (&self.options.criteria, self.canonical.scale);
        let atoms = Atoms::new(&self.canonical.points, &frozen, |_| 1.0);
        let gauge = Gauge::new(atoms, &frozen, self.near, pair, self.settings.neighbors, scale);
        let values =
            gauge.values(&partitions.iter().collect::<Vec<_>>(), Effort::Exact, self.run)?;
        let mut order: Vec<usize> = (0..partitions.len()).collect();
        order.sort_by(|&a, &b| {
            scores[b]
                .total_cmp(&scores[a])
                .then(partitions[a].clusters.cmp(&partitions[b].clusters))
        });
        let in_units = |at: usize, side: usize| match &pair.0[side] {
            Objective::Builtin(kind) => {
                kind.in_user_units(values[at][side], scale, self.options.metric)
            }
            Objective::Custom(_) => values[at][side],
        };
        let member = |&at: &usize| Member {
            n_clusters: partitions[at].clusters,
            objectives: [in_units(at, 0), in_units(at, 1)],
            score: scores[at],
        };
        let sorted: Vec<Partition> = order.iter().map(|&at| partitions[at].clone()).collect();
        let _ = &self.constraints;
        Ok(Front::new(
            order.iter().map(member).collect(),
            &sorted,
            self.canonical.to_input_order(&frozen.labels),
            pair,
            Clarity::Likely,
        ))
    }
}
