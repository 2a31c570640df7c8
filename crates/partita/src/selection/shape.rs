//! One cluster as a cloud of points: its spread, and whether it has one mode or two.

use faer::Side;

use super::outline::Outline;
use super::{Features, squash};
use crate::points::squared_distance;
use crate::pool::{Gaussian, Sample, dot};

/// The most rows of one cluster that a projection looks at.
const PROJECTED_ROWS: usize = 768;
const AXIS_BINS: usize = 20;
const BRIDGE_BINS: usize = 14;

pub(super) struct Shape {
    pub gaussian: Gaussian,
    centre: Vec<f32>,
    pub squared_error: f32,
    pub log_volume: f32,
    pub features: Features,
}

/// Weighted positions along a line, for evenly spaced rows of a cluster.
struct Projection {
    positions: Vec<f32>,
    weights: Vec<f32>,
    stride: f32,
}

impl Projection {
    fn new(sample: &Sample, rows: &[u32], origin: &[f32], direction: &[f32]) -> Self {
        let stride = rows.len().div_ceil(PROJECTED_ROWS);
        let rows = rows.iter().step_by(stride);
        let position = |&row: &u32| {
            sample
                .modelled(row)
                .iter()
                .zip(origin)
                .zip(direction)
                .map(|((at, origin), step)| (at - origin) * step)
                .sum()
        };
        Self {
            positions: rows.clone().map(position).collect(),
            weights: rows.map(|&row| sample.weights[row as usize] * stride as f32).collect(),
            stride: stride as f32,
        }
    }

    fn mean(&self, term: impl Fn(f32) -> f32) -> f32 {
        let terms: Vec<f32> = self.positions.iter().map(|&position| term(position)).collect();
        dot(&terms, &self.weights) / self.weights.iter().sum::<f32>()
    }

    /// Adds the weights to bins that span `low` to `high`, leaving out what lies beyond.
    fn count_into(&self, bins: &mut [f32], low: f32, high: f32) {
        let per_unit = bins.len() as f32 / (high - low);
        for (&position, weight) in self.positions.iter().zip(&self.weights) {
            if let Some(bin) =
                bins.get_mut((((position - low) * per_unit + 1.0) as usize).wrapping_sub(1))
            {
                *bin += weight;
            }
        }
    }
}

/// The most significant dip of a histogram: its log depth, and its size in standard errors.
fn deepest_valley(bins: &[f32], stride: f32) -> [f32; 2] {
    let heights: Vec<f32> =
        bins.windows(3).map(|bins| (bins[0] + 2.0 * bins[1] + bins[2]) / (2.0 * stride)).collect();
    let highest = |heights: &[f32]| heights.iter().copied().fold(0.0, f32::max);
    let dip = |at: usize| {
        let (rim, floor) = (highest(&heights[..at]).min(highest(&heights[at + 1..])), heights[at]);
        [((rim + 1.0) / (floor + 1.0)).ln(), (rim - floor) / (rim + floor + 1.0).sqrt()]
    };
    (1..heights.len() - 1)
        .map(dip)
        .max_by(|a, b| a[1].total_cmp(&b[1]))
        .unwrap_or_default()
        .map(squash)
}

/// The share of a histogram's variance that its best split in two explains (Otsu's measure).
fn best_split(bins: &[f32]) -> f32 {
    let moment =
        |power: i32| (0..).zip(bins).map(|(at, bin)| bin * (at as f32).powi(power)).sum::<f32>();
    let (mass, mean) = (moment(0), moment(1) / moment(0).max(1e-9));
    let (mut left, mut pull, mut best) = (0.0, 0.0, 0.0f32);
    for (at, bin) in bins.iter().enumerate() {
        left += bin;
        pull += bin * (at as f32 - mean);
        best = best.max(pull * pull * mass / (left * (mass - left) + 1e-3 * mass * mass + 1e-9));
    }
    best / (moment(2) - mass * mean * mean + mass / 12.0 + 1e-9)
}

impl Shape {
    pub fn new(sample: &Sample, rows: &[u32], outline: &Outline) -> Self {
        let mut centre = vec![0.0; sample.reduced.columns()];
        sample.mean_of(rows, &mut centre);
        let error = |&row: &u32| {
            sample.weights[row as usize]
                * squared_distance(sample.reduced.row(row as usize), &centre)
        };
        let squared_error: f32 = rows.iter().map(error).sum();
        let gaussian = Gaussian::fit(sample, rows);
        let size = gaussian.mean.len();
        // Each principal axis, widest first, scaled so that positions along it have variance 1.
        let (variances, axes): (Vec<f32>, Vec<Vec<f32>>) =
            match gaussian.covariance.self_adjoint_eigen(Side::Lower) {
                Ok(eigen) => (0..size)
                    .rev()
                    .map(|axis| {
                        let variance = eigen.S()[axis].max(1e-12);
                        (
                            variance as f32,
                            eigen
                                .U()
                                .col(axis)
                                .iter()
                                .map(|part| (part / variance.sqrt()) as f32)
                                .collect(),
                        )
                    })
                    .unzip(),
                Err(_) => (vec![1.0; size], vec![vec![0.0; size]; size]),
            };
        let log_volume: f32 = variances.iter().map(|variance| variance.ln() / 2.0).sum();
        let (trace, log_side) = (variances.iter().sum::<f32>(), log_volume / size as f32);
        let mut features = vec![
            (variances[0] / trace).sqrt(),
            squash((variances[0] / variances[size.min(2) - 1]).ln()),
            squash((trace / size as f32).ln() / 2.0 - log_side),
            // How much emptier the cloud is than a Gaussian, given its rows' spacing.
            squash(log_side - outline.log_radius - (rows.len() as f32 / 15.0).ln() / size as f32),
            squash((squared_error / outline.mass + 1e-12).ln() / 2.0 - outline.log_radius),
        ];

        let along: Vec<Projection> =
            axes.iter().take(3).map(|axis| Projection::new(sample, rows, &centre, axis)).collect();
        for projection in [&along[0], &along[along.len().min(2) - 1]] {
            let mut bins = [0.0; AXIS_BINS];
            projection.count_into(&mut bins, -2.8, 2.8);
            features.extend(deepest_valley(&bins, projection.stride));
            features.extend([
                best_split(&bins),
                projection.mean(|at| at.powi(3)).abs().ln_1p(),
                projection.mean(|at| at.powi(4)).ln_1p(),
            ]);
        }
        let radius = |at: usize| {
            along.iter().map(|projection| projection.positions[at].powi(2)).sum::<f32>().sqrt()
        };
        let radii: Vec<f32> = (0..along[0].positions.len()).map(radius).collect();
        let densities = rows
            .iter()
            .step_by(along[0].stride as usize)
            .map(|&row| sample.spots[row as usize].log_density[1]);
        let [radius_spread, falloff] =
            spread_and_correlation(&radii, &densities.collect::<Vec<_>>());
        features.extend([
            radius_spread,
            falloff,
            radii.iter().filter(|&&radius| radius < 0.8).count() as f32 / radii.len() as f32,
        ]);
        Self { gaussian, centre, squared_error, log_volume, features }
    }

    /// How well two clusters separate along the line that best tells them apart.
    pub fn bridge(sample: &Sample, [own, rival]: [&Self; 2], rows: [&[u32]; 2]) -> Features {
        let size = own.gaussian.mean.len();
        let offset =
            faer::Mat::from_fn(size, 1, |at, _| rival.gaussian.mean[at] - own.gaussian.mean[at]);
        let pooled = Gaussian {
            covariance: &own.gaussian.covariance + &rival.gaussian.covariance,
            ..own.gaussian.clone()
        };
        let (root, mut fisher) = (pooled.root(), offset.clone());
        root.solve_lower_triangular_in_place(&mut fisher);
        let mahalanobis = fisher.squared_norm_l2().max(1e-12);
        root.transpose().solve_upper_triangular_in_place(&mut fisher);
        // Scaled so that the two means lie at 0 and 1.
        let direction: Vec<f32> =
            fisher.col(0).iter().map(|part| (part / mahalanobis) as f32).collect();
        let sides = rows.map(|rows| Projection::new(sample, rows, &own.centre, &direction));
        let spreads = [sides[0].mean(|at| at * at), sides[1].mean(|at| (at - 1.0).powi(2))]
            .map(|variance| variance.sqrt() + 1e-3);
        let mut bins = [0.0; BRIDGE_BINS];
        sides.iter().for_each(|side| side.count_into(&mut bins, -0.375, 1.375));
        let border = spreads[0] / (spreads[0] + spreads[1]);

        let spacing = squared_distance(&own.centre, &rival.centre).sqrt() + 1e-9;
        let radii = [own, rival].map(|shape| {
            (shape.squared_error / shape.gaussian.mass as f32).sqrt() + 1e-3 * spacing
        });
        let masses = [own.gaussian.mass as f32, rival.gaussian.mass as f32];
        let mass = masses[0] + masses[1];
        let union = own.gaussian.merged(&rival.gaussian).log_volume() as f32;
        // The log likelihood per row that two Gaussians gain over one.
        let gain = union
            + (masses[0] * ((masses[0] / mass).ln() - own.log_volume)
                + masses[1] * ((masses[1] / mass).ln() - rival.log_volume))
                / mass;
        let mut features = deepest_valley(&bins, sides[0].stride.max(sides[1].stride)).to_vec();
        features.extend([
            squash((spreads[0] + spreads[1]).ln()),
            border,
            sides[0].mean(|at| f32::from(u8::from(at > border))).sqrt(),
            sides[1].mean(|at| f32::from(u8::from(at < border))).sqrt(),
            squash((mahalanobis as f32).ln()),
            squash((spacing / radii[0]).ln()),
            squash((spacing / radii[1]).ln()),
            squash(5.0 * gain),
            squash(gain * mass / masses[0].min(masses[1])),
            squash(gain * mass / (size * (size + 3)) as f32),
            squash((own.log_volume - rival.log_volume) / size as f32),
        ]);
        features
    }
}

/// The coefficient of variation of `values`, and their correlation with `others`.
fn spread_and_correlation(values: &[f32], others: &[f32]) -> [f32; 2] {
    let centred = |values: &[f32]| {
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        (mean, values.iter().map(|value| value - mean).collect::<Vec<_>>())
    };
    let ((mean, values), (_, others)) = (centred(values), centred(others));
    let squares = dot(&values, &values);
    [
        (squares / values.len() as f32).sqrt() / (mean + 1e-6),
        dot(&values, &others) / ((squares * dot(&others, &others)).sqrt() + 1e-3),
    ]
}
