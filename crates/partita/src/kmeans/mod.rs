//! k-means under constraints: compact clusters of the sizes that the caller needs.
//!
//! ```
//! use partita::constraints::Sizes;
//! use partita::kmeans::{KMeansOptions, kmeans};
//! use partita::{Points, Run};
//!
//! let points = Points::new(vec![0.0, 1.0, 2.0, 3.0, 10.0, 11.0], 1)?;
//! let fit = kmeans(&points, &KMeansOptions::default(), &Sizes::exact([2, 4]).into(), &Run::default())?;
//! assert_eq!(fit.labels, [1, 1, 1, 1, 0, 0]);
//! # Ok::<(), partita::Error>(())
//! ```

mod bisection;
mod centres;
mod exchange;
mod item_distances;
mod level;
mod lloyd;
mod means;
mod momentum;
mod ruled;
mod seeding;
mod starts;
pub(crate) mod sums;
mod swaps;
#[cfg(test)]
mod tests;

pub use centres::Centres;
pub(crate) use level::scale_bounds;
pub(crate) use lloyd::{Stop, lloyd, reseed_empty};
pub(crate) use means::means;
pub(crate) use momentum::Momentum;
pub(crate) use seeding::plus_plus;
pub(crate) use starts::Starts;
pub(crate) use sums::{Sums, gap};

use crate::error::require;
use crate::points::{Canonical, Centring};
use crate::{Constraints, Error, Metric, Points, Real, Result, Run};

/// Where the first centres come from.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Init {
    /// Greedy k-means++, or repeated halving when there are very many clusters.
    #[default]
    PlusPlus,
    /// Rows drawn uniformly.
    Random,
    /// These centres, in the data's columns. There is then one start, of Lloyd's iteration alone.
    Centres(Points<'static, f64>),
}

impl std::str::FromStr for Init {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "k-means++" => Ok(Self::PlusPlus),
            "random" => Ok(Self::Random),
            _ => Err(Error::InvalidInput(format!(
                "unknown init {name:?}; use \"k-means++\", \"random\" or a table of centres"
            ))),
        }
    }
}

/// The settings of [`kmeans`].
#[derive(Debug, Clone, PartialEq)]
pub struct KMeansOptions {
    /// The number of clusters; `None` takes it from the constraints.
    pub n_clusters: Option<usize>,
    /// Where the first centres come from.
    pub init: Init,
    /// The number of starts; the best is kept.
    pub n_init: usize,
    /// The most iterations of one descent.
    pub max_iter: usize,
    /// A descent may end when the centres' squared moves sum to this share of a column's variance.
    pub tol: f64,
    /// How distances are measured.
    pub metric: Metric,
}

impl Default for KMeansOptions {
    fn default() -> Self {
        Self {
            n_clusters: None,
            init: Init::default(),
            n_init: 10,
            max_iter: 300,
            tol: 1e-4,
            metric: Metric::default(),
        }
    }
}

/// About the peak beside the working copy, as measured with few clusters.
const BYTES_PER_ROW: usize = 64;

/// The most starts that a call takes.
pub const MAX_STARTS: usize = 1_000_000;

impl KMeansOptions {
    /// Checks the options against the data's shape, and returns the number of clusters.
    pub(crate) fn clusters(
        &self,
        rows: usize,
        columns: usize,
        constraints: &Constraints,
    ) -> Result<usize> {
        let Self { n_init, max_iter, tol, .. } = *self;
        require!(
            (1..=MAX_STARTS).contains(&n_init),
            "the number of starts must be between 1 and {MAX_STARTS}, not {n_init}"
        );
        require!(max_iter > 0, "max_iter must be at least 1");
        require!(tol >= 0.0, "tol must be 0 or more, not {tol}");
        let clusters = constraints.clusters(rows, self.n_clusters)?;
        require!(
            (1..=rows).contains(&clusters),
            "the number of clusters must be between 1 and the number of rows, {rows}, not {clusters}"
        );
        if let Init::Centres(centres) = &self.init {
            let shape = (centres.rows(), centres.columns());
            require!(
                shape == (clusters, columns),
                "the starting centres have the shape {shape:?}, not ({clusters}, {columns})"
            );
        }
        Ok(clusters)
    }
}

/// A partition that meets the constraints.
#[derive(Debug, Clone, PartialEq)]
pub struct KMeansFit {
    /// The cluster of each row.
    pub labels: Vec<u32>,
    /// The mean of each cluster.
    pub centres: Centres,
    /// The number of rows in each cluster.
    pub sizes: Vec<usize>,
    /// The sum of squared distances from the rows to their centres.
    pub inertia: f64,
    /// The iterations of the last descent over all rows.
    pub iterations: usize,
}

/// Finds clusters with a low sum of squared errors that meet `constraints`.
pub fn kmeans<T: Real>(
    points: &Points<T>,
    options: &KMeansOptions,
    constraints: &Constraints,
    run: &Run,
) -> Result<KMeansFit> {
    let clusters = options.clusters(points.rows(), points.columns(), constraints)?;
    let resolved = constraints.resolve(points.rows(), clusters)?;
    run.install(|| {
        points.require_room(BYTES_PER_ROW)?;
        let mut canonical = Canonical::new(&options.metric.embed(points)?, Centring::Median);
        let working = resolved.in_working_order(&mut canonical);
        let init = match &options.init {
            Init::Centres(given) => {
                Init::Centres(centres::to_working(&options.metric.embed(given)?, &canonical))
            }
            drawn => drawn.clone(),
        };
        let stop = Stop::new(&canonical.points, options.max_iter, options.tol);
        let best = if working.has_rules() {
            ruled::fit(&canonical.points, &working, &init, options.n_init, stop, run)?
        } else {
            let (lower, upper) = (working.min_sizes(), working.max_sizes());
            Starts::new(&canonical.points, lower, upper, init, stop).best(options.n_init, run)?
        };

        let labels = canonical.to_input_order(&best.labels);
        resolved.verify(&labels)?;
        let mut sizes = vec![0; clusters];
        labels.iter().for_each(|&label| sizes[label as usize] += 1);
        Ok(KMeansFit {
            labels,
            centres: Centres::from_working(&best.centres, &canonical, options.metric),
            sizes,
            inertia: best.sse / canonical.scale / canonical.scale,
            iterations: best.iterations,
        })
    })
}
