//! What sets each cluster apart, in the table's own units.

use partita::{Metric, Points, Real};

use crate::features::{AnyPoints, Dimension, Moments, Recipe, moments, with_points};
use crate::words::{number, shorten};

/// A mean must be this many standard deviations from the overall mean to be worth a mention.
const NOTABLE: f64 = 0.4;
const MOST_TRAITS: usize = 3;

/// Compares clusters with the data as a whole.
pub struct Profiler<'a> {
    pub dimensions: Vec<Dimension>,
    points: &'a AnyPoints<'a>,
    /// For places, the points on the globe, because longitudes cannot be averaged.
    globe: Option<Points<'static, f64>>,
    overall: Vec<Moments>,
}

/// One cluster's mean in one column.
#[derive(Debug, Clone, Copy)]
pub struct Trait {
    pub dimension: usize,
    /// In the table's units.
    pub mean: f64,
    /// Standard deviations above the overall mean.
    pub departure: f64,
}

impl<'a> Profiler<'a> {
    pub fn new(points: &'a AnyPoints<'a>, recipe: &Recipe) -> Self {
        let globe = (recipe.metric == Metric::Geo).then(|| {
            let degrees: Vec<f64> = with_points!(points, |points| points
                .values()
                .iter()
                .map(|value| value.to_f64())
                .collect());
            let values = Metric::Geo.embed(&Points::new(degrees, 2).ok()?).ok()?.values().to_vec();
            Points::new(values, 3).ok()
        });
        let overall = with_points!(points, |points| moments(points.values(), points.columns()));
        Self { dimensions: recipe.dimensions(), points, globe: globe.flatten(), overall }
    }

    /// The traits of the first `clusters` clusters, from every `stride`-th row. A cluster with no
    /// such row has none.
    pub fn traits(&self, labels: &[u32], clusters: usize, stride: usize) -> Vec<Vec<Trait>> {
        let means = match &self.globe {
            Some(globe) => means(globe, labels, clusters, stride)
                .iter()
                .map(|mean| Metric::Geo.restore(mean))
                .collect(),
            None => with_points!(self.points, |points| means(points, labels, clusters, stride)),
        };
        let of_column = |(dimension, &mean): (usize, &f64)| {
            let overall = self.overall[dimension];
            let departure = (mean * 0.5 - overall.mean * 0.5) / overall.deviation * 2.0;
            Trait {
                dimension,
                mean: self.dimensions[dimension].restore(mean),
                departure: if departure.is_finite() && self.globe.is_none() {
                    departure
                } else {
                    0.0
                },
            }
        };
        means.iter().map(|means| means.iter().enumerate().map(of_column).collect()).collect()
    }

    /// A mean as people read it: a share for a category, else a number.
    pub fn format(&self, Trait { dimension, mean, .. }: Trait) -> String {
        if self.dimensions[dimension].is_category {
            format!("{:.0}%", mean * 100.0)
        } else if self.globe.is_some() {
            format!("{mean:.3}")
        } else {
            // What is left of a zero after sums in floating point would show as 1.2e-17.
            let spread = self.dimensions[dimension].restore(self.overall[dimension].deviation)
                - self.dimensions[dimension].restore(0.0);
            number(if mean.abs() < spread * 1e-9 { 0.0 } else { mean })
        }
    }

    /// The few traits that set a cluster apart, in words.
    pub fn describe(&self, traits: &[Trait]) -> String {
        if let (Some(_), &[latitude, longitude]) = (&self.globe, traits) {
            return format!("around {}, {}", self.format(latitude), self.format(longitude));
        }
        let is_category = |found: &Trait| self.dimensions[found.dimension].is_category;
        let mut notable: Vec<Trait> = traits.to_vec();
        notable.retain(|found| {
            found.departure >= NOTABLE || (found.departure <= -NOTABLE && !is_category(found))
        });
        notable.sort_by(|a, b| b.departure.abs().total_cmp(&a.departure.abs()));
        let phrase = |found: &Trait| {
            let level = if is_category(found) {
                ""
            } else if found.departure > 0.0 {
                "high "
            } else {
                "low "
            };
            format!(
                "{level}{} ({})",
                shorten(&self.dimensions[found.dimension].name),
                self.format(*found)
            )
        };
        match (traits, notable.as_slice()) {
            ([], _) => String::new(),
            (_, []) => "near the average".into(),
            _ => notable.iter().take(MOST_TRAITS).map(phrase).collect::<Vec<_>>().join(", "),
        }
    }
}

/// The mean of each of the first `clusters` clusters over every `stride`-th row; empty if it has none.
pub fn means<T: Real>(
    points: &Points<T>,
    labels: &[u32],
    clusters: usize,
    stride: usize,
) -> Vec<Vec<f64>> {
    let rows = || {
        points.iter().zip(labels).step_by(stride).filter(|&(_, &label)| (label as usize) < clusters)
    };
    let mut counts = vec![0.0; clusters];
    rows().for_each(|(_, &label)| counts[label as usize] += 1.0);
    let mut means: Vec<_> = counts
        .iter()
        .map(|&count| vec![0.0; if count > 0.0 { points.columns() } else { 0 }])
        .collect();
    for (row, &label) in rows() {
        // Dividing first keeps huge values from overflowing.
        let weight = 1.0 / counts[label as usize];
        means[label as usize]
            .iter_mut()
            .zip(row)
            .for_each(|(mean, value)| *mean += value.to_f64() * weight);
    }
    means
}

pub fn sizes(labels: &[u32], clusters: usize) -> Vec<usize> {
    let mut sizes = vec![0; clusters];
    labels.iter().for_each(|&label| sizes[label as usize] += 1);
    sizes
}
