//! Seeded data with known clusters, of the kinds that Handl and Knowles study.
//!
//! Clusters are drawn one by one, close to those before them. A draw is thrown away, and the
//! region widened, if a row's nearest neighbour would then be in another cluster.

use std::str::FromStr;

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::error::require;
use crate::points::squared_distance;
use crate::run::Random;
use crate::{Error, Points, Result, Run};

/// The most clusters of a generated set.
pub const MAX_CLUSTERS: usize = 200;
/// The most columns of a generated set.
pub const MAX_COLUMNS: usize = 500;
/// What a rejected draw multiplies the region's width by.
const WIDENING: f64 = 1.03;

/// The form of the clusters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Normal, each with a covariance of its own.
    Gaussian,
    /// Spindles about ten times as long as they are wide, in any direction.
    Elongated,
}

impl Shape {
    /// The name that options use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gaussian => "gaussian",
            Self::Elongated => "elongated",
        }
    }

    /// One cluster around the origin, of a size near 1.
    fn cluster(self, rows: usize, columns: usize, random: &mut Random) -> Vec<Vec<f64>> {
        let size = random.random_range(0.5..1.5);
        match self {
            Self::Gaussian => {
                let spread = size / (columns as f64).sqrt();
                let axes: Vec<_> = (0..columns).map(|_| normal(columns, spread, random)).collect();
                let mut row = |_| {
                    let (mut row, along) = (
                        normal(columns, size / 4.0, random),
                        normal(columns, (columns as f64).sqrt(), random),
                    );
                    axes.iter().zip(along).for_each(|(axis, along)| add(&mut row, axis, along));
                    row
                };
                (0..rows).map(&mut row).collect()
            }
            Self::Elongated => {
                let axis = normal(columns, 1.0, random);
                let half_length = 2.0 * size / axis.iter().map(|v| v * v).sum::<f64>().sqrt();
                let mut row = |_| {
                    let along: f64 = random.random_range(-1.0..1.0);
                    let mut row =
                        normal(columns, 0.2 * size * (1.0 - along * along).sqrt(), random);
                    add(&mut row, &axis, along * half_length);
                    row
                };
                (0..rows).map(&mut row).collect()
            }
        }
    }
}

impl FromStr for Shape {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found =
            [Self::Gaussian, Self::Elongated].into_iter().find(|shape| shape.name() == name);
        found.ok_or_else(|| {
            Error::InvalidInput(format!("unknown shape {name:?}; use gaussian or elongated"))
        })
    }
}

/// Rows in random order, and the cluster that each was drawn from.
#[derive(Debug, Clone, PartialEq)]
pub struct Generated {
    /// The rows.
    pub points: Points<'static, f64>,
    /// The cluster of each row.
    pub labels: Vec<u32>,
}

/// Draws clusters of 50 to 500 rows, or of 10 to 100 if there are more than ten.
///
/// ```
/// use partita::generate::{Shape, generate};
///
/// let data = generate(Shape::Gaussian, 2, 4, &partita::Run::seeded(1))?;
/// assert!((200..=2000).contains(&data.labels.len()));
/// # Ok::<(), partita::Error>(())
/// ```
pub fn generate(shape: Shape, columns: usize, clusters: usize, run: &Run) -> Result<Generated> {
    for (count, most, what) in
        [(columns, MAX_COLUMNS, "columns"), (clusters, MAX_CLUSTERS, "clusters")]
    {
        require!(
            (1..=most).contains(&count),
            "the number of {what} must be between 1 and {most}, not {count}"
        );
    }
    run.install(|| {
        let random = &mut run.random("generate", 0);
        let sizes = if clusters <= 10 { 50..=500 } else { 10..=100 };
        let (mut placed, mut width): (Vec<Row>, f64) = (Vec::new(), 0.2);
        for label in 0..clusters as u32 {
            run.report("Placing clusters", label as usize, clusters)?;
            let drawn = shape.cluster(random.random_range(sizes.clone()), columns, random);
            let nearest = |row: &Vec<f64>| {
                let others = drawn.iter().filter(|&other| !std::ptr::eq(row, other));
                others.map(|other| squared_distance(row, other)).fold(f64::INFINITY, f64::min)
            };
            let own: Vec<Row> = drawn
                .par_iter()
                .map(|row| Row { values: row.clone(), label, nearest: nearest(row) })
                .collect();
            loop {
                let (mut moved, centre) = (own.clone(), normal(columns, width, random));
                moved.iter_mut().for_each(|row| add(&mut row.values, &centre, 1.0));
                if !placed.par_iter().any(|old| moved.iter().any(|new| old.intrudes_on(new, shape)))
                {
                    placed.extend(moved);
                    break;
                }
                run.check()?;
                width *= WIDENING;
            }
        }
        placed.shuffle(random);
        let values: Vec<f64> = placed.iter().flat_map(|row| &row.values).copied().collect();
        let labels = placed.iter().map(|row| row.label).collect();
        Ok(Generated { points: Points::trusted(values, columns), labels })
    })
}

#[derive(Clone)]
struct Row {
    values: Vec<f64>,
    label: u32,
    /// The squared distance to the nearest row of its own cluster.
    nearest: f64,
}

impl Row {
    fn intrudes_on(&self, other: &Self, shape: Shape) -> bool {
        // In many dimensions, spindles can pass through each other and still keep their nearest
        // neighbours. Twice that distance is about the sum of their radii.
        let clearance = if shape == Shape::Elongated { 4.0 } else { 1.0 };
        squared_distance(&self.values, &other.values) <= clearance * self.nearest.max(other.nearest)
    }
}

/// A normal vector whose expected squared length is `length²`.
fn normal(columns: usize, length: f64, random: &mut Random) -> Vec<f64> {
    let deviation = length / (columns as f64).sqrt();
    (0..columns).map(|_| deviation * random.sample::<f64, _>(StandardNormal)).collect()
}

fn add(row: &mut [f64], direction: &[f64], times: f64) {
    row.iter_mut().zip(direction).for_each(|(value, step)| *value += times * step);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Metric;
    use crate::criteria::evaluate;

    #[test]
    fn a_seed_fixes_the_data_and_every_nearest_neighbour_shares_its_cluster() {
        for (shape, columns) in
            [(Shape::Gaussian, 2), (Shape::Gaussian, 10), (Shape::Elongated, 100)]
        {
            let run = Run::seeded(3);
            let data = generate(shape, columns, 20, &run).unwrap();
            assert_eq!(data, generate(shape, columns, 20, &run.clone().on_threads(1)).unwrap());
            assert_ne!(data, generate(shape, columns, 20, &Run::seeded(4)).unwrap());
            assert_eq!((data.points.columns(), data.labels.iter().max()), (columns, Some(&19)));
            let criteria = evaluate(&data.points, &data.labels, Metric::Euclidean, 1, &run);
            assert_eq!(criteria.unwrap().connectivity, 0.0);
        }
    }
}
