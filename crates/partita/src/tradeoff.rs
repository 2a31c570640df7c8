//! What balance costs: k-means at ever tighter bounds, from none to equal sizes.

use serde::Serialize;

use crate::constraints::{Amount, Sizes};
use crate::kmeans::{Init, KMeansFit, KMeansOptions, kmeans};
use crate::{Constraints, Error, Points, Real, Result, Run};

/// The shares by which a size may differ from the mean size, one for each step.
pub const TOLERANCES: [f64; 8] = [1.0, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.0];

/// The best partition found within one tolerance.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TradeoffPoint {
    /// The share by which a size may differ from the mean; `None` is no bound, 0 is balanced.
    pub tolerance: Option<f64>,
    /// The largest share by which a size does differ from the mean.
    pub imbalance: f64,
    /// The rows of the smallest cluster.
    pub min_size: usize,
    /// The rows of the largest cluster.
    pub max_size: usize,
    /// The sum of squared errors.
    pub inertia: f64,
    /// The share by which `inertia` exceeds the first point's.
    pub extra: f64,
    /// The cluster of each row.
    #[serde(skip)]
    pub labels: Vec<u32>,
}

/// The front of compactness against imbalance.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Tradeoff {
    /// From unconstrained to balanced; the inertia never falls. A tolerance that the
    /// unconstrained partition already meets is left out, except for 0.
    pub points: Vec<TradeoffPoint>,
    /// Why the points stop short of equal sizes, if links, pins or loads make them.
    pub cut_short: Option<String>,
}

/// Runs [`kmeans`] within each of [`TOLERANCES`]. The links, pins and loads of `constraints` hold
/// throughout; its sizes serve only to give the number of clusters.
pub fn tradeoff<T: Real>(
    points: &Points<T>,
    options: &KMeansOptions,
    constraints: &Constraints,
    run: &Run,
) -> Result<Tradeoff> {
    let rows = points.rows();
    let clusters = options.clusters(rows, points.columns(), constraints)?;
    let options = KMeansOptions { n_clusters: Some(clusters), ..options.clone() };
    let quiet = Run { progress: None, ..run.clone() };
    let fit = |tolerance: Option<f64>, from: Option<&KMeansFit>| {
        let (min, max) = tolerance.map_or((0, rows), |share| bounds(share, rows, clusters));
        let constraints = Constraints { sizes: Sizes::between(min, max), ..constraints.clone() };
        let init = match from {
            Some(fit) => {
                Init::Centres(Points::new(fit.centres.coordinates().concat(), points.columns())?)
            }
            None => options.init.clone(),
        };
        kmeans(points, &KMeansOptions { init, ..options.clone() }, &constraints, &quiet)
    };
    // A descent from a neighbouring step's centres only ever adds a candidate.
    let better_of = |fresh: KMeansFit, tolerance, from: &KMeansFit| match fit(tolerance, Some(from))
    {
        Ok(warm) if warm.inertia < fresh.inertia => Ok(warm),
        Err(Error::Cancelled) => Err(Error::Cancelled),
        _ => Ok(fresh),
    };
    run.install(|| {
        let mut steps = vec![(None, fit(None, None)?)];
        let mut cut_short = None;
        for (done, share) in TOLERANCES.into_iter().enumerate() {
            run.report("Tightening the sizes", done, TOLERANCES.len())?;
            let (min, max) = bounds(share, rows, clusters);
            let within = |fit: &KMeansFit| fit.sizes.iter().all(|size| (min..=max).contains(size));
            let looser = &steps[steps.len() - 1].1;
            let found = match within(looser) {
                true if share > 0.0 && steps.len() == 1 => continue,
                true => Ok(looser.clone()),
                false => {
                    fit(Some(share), None).and_then(|fresh| better_of(fresh, Some(share), looser))
                }
            };
            match found {
                Err(Error::Infeasible(why) | Error::NotFound(why)) => {
                    cut_short = Some(format!("with sizes from {min} to {max}, {why}"));
                    break;
                }
                found => steps.push((Some(share), found?)),
            }
        }
        // What meets a tighter bound meets a looser one.
        for step in (1..steps.len()).rev() {
            let tighter = &steps[step].1;
            if tighter.inertia < steps[step - 1].1.inertia {
                steps[step - 1].1 = better_of(tighter.clone(), steps[step - 1].0, tighter)?;
            }
        }
        let least = steps[0].1.inertia;
        let points = steps.into_iter().map(|(tolerance, fit)| point(tolerance, fit, least));
        Ok(Tradeoff { points: points.collect(), cut_short })
    })
}

/// The sizes within `share` of the mean, and always the two next to it.
fn bounds(share: f64, rows: usize, clusters: usize) -> (usize, usize) {
    let of_rows = |factor: f64| Amount::Share(factor / clusters as f64);
    (
        of_rows(1.0 - share).as_minimum(rows).min(rows / clusters),
        of_rows(1.0 + share).as_maximum(rows).max(rows.div_ceil(clusters)),
    )
}

fn point(tolerance: Option<f64>, fit: KMeansFit, least: f64) -> TradeoffPoint {
    let mean = fit.labels.len() as f64 / fit.sizes.len() as f64;
    let (min_size, max_size) =
        fit.sizes.iter().fold((usize::MAX, 0), |(min, max), &size| (min.min(size), max.max(size)));
    TradeoffPoint {
        tolerance,
        imbalance: (mean - min_size as f64).max(max_size as f64 - mean) / mean,
        min_size,
        max_size,
        inertia: fit.inertia,
        extra: if fit.inertia > least { fit.inertia / least - 1.0 } else { 0.0 },
        labels: fit.labels,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn front(constraints: &Constraints) -> Tradeoff {
        let values: Vec<f64> = (0..100).map(|row| f64::from(row + 1000 * (row / 90))).collect();
        let options = KMeansOptions { n_clusters: Some(2), ..KMeansOptions::default() };
        tradeoff(&Points::new(values, 1).unwrap(), &options, constraints, &Run::default()).unwrap()
    }

    #[test]
    fn the_cost_rises_from_no_bound_to_equal_sizes() {
        let points = front(&Constraints::default()).points;
        let largest: Vec<usize> = points.iter().map(|point| point.max_size).collect();
        assert_eq!(largest, [90, 75, 65, 60, 55, 52, 51, 50]);
        assert_eq!((points[0].tolerance, points[0].imbalance, points[0].extra), (None, 0.8, 0.0));
        assert!(points.windows(2).all(|pair| pair[0].inertia < pair[1].inertia));
    }

    #[test]
    fn rules_that_forbid_equal_sizes_end_the_front_with_the_reason() {
        let chain: Vec<[u32; 2]> = (0..57).map(|row| [row, row + 1]).collect();
        let found = front(&Constraints { must_link: chain.into(), ..Constraints::default() });
        assert_eq!(found.points.last().unwrap().tolerance, Some(0.2));
        assert!(found.cut_short.unwrap().contains("58 rows"));
    }
}
