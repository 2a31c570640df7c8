//! The comparison of pairs of criteria in Handl and Knowles, "Clustering criteria in
//! multiobjective data clustering" (2012): many runs of one published search with each pair.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::Serialize;

use crate::cluster::{ClusterOptions, paper_archive};
use crate::criteria::{Builtin, DEFAULT_NEIGHBORS, Pair, adjusted_rand_index, evaluate_many};
use crate::error::require;
use crate::partition::Partition;
use crate::{Metric, Points, Real, Result, Run};

/// The most runs of each pair.
pub const MAX_RUNS: usize = 1_000;
/// The paper's seven criteria come first in [`Builtin::ALL`].
const CRITERIA: usize = 7;

/// The settings of [`study`]. The default is the paper's, with BMM2 in both its forms.
#[derive(Debug, Clone, PartialEq)]
pub struct StudyOptions {
    /// The pairs to compare.
    pub pairs: Vec<Pair>,
    /// The runs of each pair; run `r` has the seed of the call plus `r`.
    pub runs: usize,
    /// The neighbours that connectivity counts and that mutation draws from.
    pub neighbors: usize,
    /// Half the number of starting solutions; by default 50. It does not cap the search.
    pub max_clusters: Option<usize>,
    /// How distances are measured.
    pub metric: Metric,
}

impl Default for StudyOptions {
    fn default() -> Self {
        Self {
            pairs: Pair::NAMED.map(|(_, pair)| pair).to_vec(),
            runs: 21,
            neighbors: DEFAULT_NEIGHBORS,
            max_clusters: None,
            metric: Metric::default(),
        }
    }
}

/// One measure over all runs. A run in which it is undefined has NaN, and is left out of the rest.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Sample {
    /// The value in each run.
    pub runs: Vec<f64>,
    /// The least value.
    pub min: f64,
    /// The first quartile.
    pub lower_quartile: f64,
    /// The median.
    pub median: f64,
    /// The third quartile.
    pub upper_quartile: f64,
    /// The greatest value.
    pub max: f64,
}

impl FromIterator<f64> for Sample {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let runs: Vec<f64> = values.into_iter().collect();
        let mut sorted: Vec<f64> = runs.iter().copied().filter(|value| !value.is_nan()).collect();
        sorted.sort_by(f64::total_cmp);
        let quantile = |share: f64| {
            let at = share * sorted.len().saturating_sub(1) as f64;
            match (sorted.get(at.floor() as usize), sorted.get(at.ceil() as usize)) {
                (Some(&low), Some(&high)) if low < high => low + (high - low) * at.fract(),
                (low, _) => low.copied().unwrap_or(f64::NAN),
            }
        };
        let [min, lower_quartile, median, upper_quartile, max] =
            [0.0, 0.25, 0.5, 0.75, 1.0].map(quantile);
        Self { runs, min, lower_quartile, median, upper_quartile, max }
    }
}

/// A partition from some run, beside the truth.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Example {
    /// Its number of clusters.
    pub n_clusters: usize,
    /// Its adjusted Rand index.
    pub ari: f64,
    /// The cluster of each row.
    #[serde(skip)]
    pub labels: Vec<u32>,
}

/// What one pair of criteria achieved.
#[derive(Debug, Clone, PartialEq)]
pub struct Method {
    /// The pair.
    pub pair: Pair,
    /// The size of the non-dominated set.
    pub front_size: Sample,
    /// The best value on the front of each of the seven criteria.
    pub best: Vec<(Builtin, Sample)>,
    /// The best adjusted Rand index on the front, if the truth is known.
    pub best_ari: Option<Sample>,
    /// Of all runs, the best partition with the true number of clusters, or else the nearest.
    pub at_true_k: Option<Example>,
}

/// One run of one pair.
struct Outcome {
    front_size: usize,
    best: [f64; CRITERIA],
    best_ari: f64,
    at_true_k: Option<Example>,
}

/// Runs every pair of `options` on the data, and rates the fronts against `truth` if given.
pub fn study<T: Real>(
    points: &Points<T>,
    truth: Option<&[u32]>,
    options: &StudyOptions,
    run: &Run,
) -> Result<Vec<Method>> {
    let (runs, rows) = (options.runs, points.rows());
    require!(
        (1..=MAX_RUNS).contains(&runs),
        "the number of runs must be between 1 and {MAX_RUNS}, not {runs}"
    );
    require!(!options.pairs.is_empty(), "there is no pair of criteria to compare");
    if let Some(found) = truth.map(<[u32]>::len) {
        require!(found == rows, "there are {found} true labels for {rows} rows");
    }
    let truth = truth.map(Partition::from_labels);
    let (done, total) = (AtomicUsize::new(0), runs * options.pairs.len());
    let one = |task: usize| {
        run.report("Comparing criteria", done.fetch_add(1, Ordering::Relaxed), total)?;
        let own = Run {
            seed: run.seed.wrapping_add((task % runs) as u64),
            progress: None,
            ..run.clone()
        };
        run_once(points, truth.as_ref(), &options.pairs[task / runs], options, &own)
    };
    let outcomes: Vec<Outcome> =
        run.install(|| (0..total).into_par_iter().with_max_len(1).map(one).collect())?;
    let method = |(pair, outcomes): (&Pair, &[Outcome])| {
        let sample = |of: &dyn Fn(&Outcome) -> f64| outcomes.iter().map(of).collect::<Sample>();
        let examples = outcomes.iter().filter_map(|outcome| outcome.at_true_k.clone());
        Method {
            pair: pair.clone(),
            front_size: sample(&|outcome| outcome.front_size as f64),
            best: (0..CRITERIA)
                .map(|at| (Builtin::ALL[at], sample(&|outcome| outcome.best[at])))
                .collect(),
            best_ari: truth.as_ref().map(|_| sample(&|outcome| outcome.best_ari)),
            at_true_k: truth.as_ref().and_then(|truth| nearest_to_truth(examples, truth)),
        }
    };
    Ok(options.pairs.iter().zip(outcomes.chunks(runs)).map(method).collect())
}

fn run_once<T: Real>(
    points: &Points<T>,
    truth: Option<&Partition>,
    pair: &Pair,
    options: &StudyOptions,
    run: &Run,
) -> Result<Outcome> {
    let StudyOptions { neighbors, max_clusters, metric, .. } = *options;
    let search = ClusterOptions {
        criteria: pair.clone(),
        neighbors: Some(neighbors),
        max_clusters,
        metric,
        ..ClusterOptions::default()
    };
    let front = paper_archive(points, &search, run)?;
    let partitions: Vec<Vec<u32>> = (0..front.members().len()).map(|at| front.labels(at)).collect();
    let criteria = evaluate_many(points, &partitions, metric, neighbors, run)?;
    let best = std::array::from_fn(|at| {
        let better = if Builtin::ALL[at].is_maximised() { f64::max } else { f64::min };
        criteria.iter().map(|criteria| criteria.named()[at].1).fold(f64::NAN, better)
    });
    let mut outcome =
        Outcome { front_size: partitions.len(), best, best_ari: f64::NAN, at_true_k: None };
    if let Some(truth) = truth {
        let mut examples = Vec::new();
        for (member, labels) in front.members().iter().zip(partitions) {
            let ari = adjusted_rand_index(&labels, &truth.labels)?;
            outcome.best_ari = outcome.best_ari.max(ari);
            examples.push(Example { n_clusters: member.n_clusters, ari, labels });
        }
        outcome.at_true_k = nearest_to_truth(examples.into_iter(), truth);
    }
    Ok(outcome)
}

/// The example of highest ARI among those nearest to the true number of clusters.
fn nearest_to_truth(examples: impl Iterator<Item = Example>, truth: &Partition) -> Option<Example> {
    let off = |example: &Example| example.n_clusters.abs_diff(truth.clusters);
    examples.min_by(|a, b| off(a).cmp(&off(b)).then(b.ari.total_cmp(&a.ari)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quartiles_interpolate_and_pass_over_undefined_runs() {
        let sample: Sample = [4.0, f64::NAN, 1.0, 2.0, 3.0].into_iter().collect();
        let found =
            [sample.min, sample.lower_quartile, sample.median, sample.upper_quartile, sample.max];
        assert_eq!(found, [1.0, 1.75, 2.5, 3.25, 4.0]);
        assert!([f64::NAN].into_iter().collect::<Sample>().median.is_nan());
    }

    #[test]
    fn both_pairs_find_plain_groups_on_any_number_of_threads() {
        let truth: Vec<u32> = (0..45).map(|row| row / 15).collect();
        let values: Vec<f64> =
            (0..45).map(|row| f64::from(row / 15 * 40) + f64::from(row).sin()).collect();
        let points = Points::new(values, 1).unwrap();
        let options = StudyOptions {
            pairs: vec![Pair::MOCK, Pair::DH],
            runs: 2,
            neighbors: 5,
            ..StudyOptions::default()
        };
        let on =
            |threads| study(&points, Some(&truth), &options, &Run::default().on_threads(threads));
        let methods = on(1).unwrap();
        assert_eq!(methods, on(3).unwrap());
        for method in &methods {
            assert_eq!(method.best_ari.as_ref().unwrap().runs, [1.0, 1.0]);
            assert_eq!(method.at_true_k.as_ref().unwrap().n_clusters, 3);
        }
        assert!(methods[1].best[3].1.min > 37.0);
    }
}
