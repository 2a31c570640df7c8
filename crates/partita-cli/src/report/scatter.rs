//! The rows that a scatter plot shows, and where.

use partita::points::principal_axes;
use partita::{Metric, Points, Real};
use serde::Serialize;

use crate::features::{AnyPoints, Recipe, Scale, with_points};

/// More points than this only hide each other, and slow the page down.
const MOST_POINTS: usize = 5_000;
/// The rows that even the smallest cluster shows, while there is room.
const FEWEST_PER_CLUSTER: usize = 5;

/// Two coordinates for each of some rows.
#[derive(Debug, Clone, Serialize)]
pub struct Scatter {
    /// The first coordinate of each row.
    pub x: Vec<f64>,
    /// The second coordinate of each row.
    pub y: Vec<f64>,
    /// What the coordinates are.
    pub axes: [String; 2],
    /// The length of a step along y against one along x, if the two are comparable.
    pub aspect: Option<f64>,
}

/// All rows, or a scattered sample in which small clusters still appear.
pub fn sample(labels: &[u32], clusters: usize) -> Vec<u32> {
    // Multiples of the golden ratio spread evenly, and fall in step with no period in the rows.
    let draw = |row: u32| f64::from(row.wrapping_mul(0x9e37_79b9)) / f64::from(u32::MAX);
    let share = MOST_POINTS as f64 / labels.len() as f64;
    let fewest = FEWEST_PER_CLUSTER.min(MOST_POINTS / 5 / clusters);
    let mut seen = vec![0; clusters];
    let is_shown = |&row: &u32| {
        let seen = &mut seen[labels[row as usize] as usize];
        *seen += 1;
        *seen <= fewest || draw(row) <= share
    };
    (0..labels.len() as u32).filter(is_shown).collect()
}

impl Scatter {
    pub(super) fn new(points: &AnyPoints, recipe: &Recipe, rows: &[u32]) -> partita::Result<Self> {
        with_points!(points, |points| Self::of(&points.select(rows), recipe))
    }

    /// The columns themselves if there are one or two, else the first two principal components.
    pub fn of<T: Real>(points: &Points<T>, recipe: &Recipe) -> partita::Result<Self> {
        let dimensions = recipe.dimensions();
        let column = |at: usize| {
            points.iter().map(|row| dimensions[at].restore(row[at].to_f64())).collect::<Vec<_>>()
        };
        let name = |at: usize| dimensions[at].name.clone();
        Ok(match (recipe.metric, points.columns()) {
            (Metric::Geo, _) => {
                let latitudes = column(0);
                let middle = latitudes.iter().sum::<f64>() / latitudes.len() as f64;
                let aspect = Some(1.0 / middle.to_radians().cos().max(0.1));
                Self { x: unbroken(column(1)), y: latitudes, axes: [name(1), name(0)], aspect }
            }
            (_, 1) => {
                let spread = (0..points.rows()).map(|at| (at as f64 * 0.618_034).fract()).collect();
                Self {
                    x: column(0),
                    y: spread,
                    axes: [name(0), "(spread out to be seen)".into()],
                    aspect: None,
                }
            }
            (_, 2) => {
                let (x, y) = (column(0), column(1));
                let aspect = true_shape(&x, &y).filter(|_| recipe.scale == Scale::None);
                Self { x, y, axes: [name(0), name(1)], aspect }
            }
            (metric, _) => {
                let points = metric.embed(points)?;
                let principal = principal_axes(&points, 2);
                let along = |axis| {
                    points
                        .iter()
                        .map(|row| principal.project(row).nth(axis).unwrap_or(0.0))
                        .collect()
                };
                let axes = [1, 2].map(|number| format!("principal component {number}"));
                let (x, y): (Vec<f64>, Vec<f64>) = (along(0), along(1));
                Self { aspect: true_shape(&x, &y), x, y, axes }
            }
        })
    }
}

fn span(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
        - values.iter().copied().fold(f64::MAX, f64::min)
}

/// Equal steps along both axes, unless that would squeeze the points into a line.
fn true_shape(x: &[f64], y: &[f64]) -> Option<f64> {
    (0.25..=4.0).contains(&(span(x) / span(y))).then_some(1.0)
}

/// Longitudes from 0 to 360 if that keeps places near the date line together.
fn unbroken(longitudes: Vec<f64>) -> Vec<f64> {
    let eastward: Vec<f64> =
        longitudes.iter().map(|longitude| longitude.rem_euclid(360.0)).collect();
    if span(&eastward) < span(&longitudes) - 60.0 { eastward } else { longitudes }
}
