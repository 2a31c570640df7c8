//! One Gaussian over the sample's modelled components.

use faer::{Mat, Side};

use super::Sample;

#[derive(Debug, Clone)]
pub(crate) struct Gaussian {
    pub mass: f64,
    pub mean: Vec<f64>,
    pub covariance: Mat<f64>,
}

/// A sum of products in a fixed order that vectorises.
#[inline(always)]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut total = 0.0;
    if !a_blocks.is_empty() {
        let mut sums = [0.0; 16];
        for (a, b) in a_blocks.iter().zip(b_blocks) {
            (0..16).for_each(|lane| sums[lane] += a[lane] * b[lane]);
        }
        let quarter: [f32; 4] = std::array::from_fn(|lane| {
            (sums[lane] + sums[lane + 8]) + (sums[lane + 4] + sums[lane + 12])
        });
        total = (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
    }
    a_rest.iter().zip(b_rest).fold(total, |total, (a, b)| total + a * b)
}

impl Sample {
    /// Writes the weighted mean of the rows' leading components, and returns their mass.
    pub fn mean_of(&self, rows: &[u32], mean: &mut [f32]) -> f32 {
        let Some(&first) = rows.first() else { return 0.0 };
        let (origin, mut mass) = (self.reduced.row(first as usize), 0.0);
        mean.fill(0.0);
        for &row in rows {
            let weight = self.weights[row as usize];
            mass += weight;
            for ((sum, value), origin) in
                mean.iter_mut().zip(self.reduced.row(row as usize)).zip(origin)
            {
                *sum += weight * (value - origin);
            }
        }
        mean.iter_mut().zip(origin).for_each(|(mean, origin)| *mean = origin + *mean / mass);
        mass
    }
}

impl Gaussian {
    pub fn fit(sample: &Sample, rows: &[u32]) -> Self {
        let size = sample.grain.len();
        let mut mean = vec![0.0; size];
        let mass = f64::from(sample.mean_of(rows, &mut mean));
        let mut columns = vec![0.0; size * rows.len()];
        for (at, &row) in rows.iter().enumerate() {
            let root = sample.weights[row as usize].sqrt();
            for (column, (value, mean)) in sample.modelled(row).iter().zip(&mean).enumerate() {
                columns[column * rows.len() + at] = root * (value - mean);
            }
        }
        let column = |at: usize| &columns[at * rows.len()..][..rows.len()];
        let products = |i, j| f64::from(dot(column(i), column(j))) / mass;
        Self::regularised(sample, mass, mean.into_iter().map(f64::from).collect(), products)
    }

    /// Widens a covariance, given by its lower half, by the sample's grain: much for few rows.
    pub fn regularised(
        sample: &Sample,
        mass: f64,
        mean: Vec<f64>,
        lower: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let size = mean.len();
        let mut covariance = Mat::zeros(size, size);
        for i in 0..size {
            for j in 0..i {
                covariance[(i, j)] = lower(i, j);
                covariance[(j, i)] = covariance[(i, j)];
            }
            covariance[(i, i)] = lower(i, i).max(0.0) * (1.0 + 1e-5)
                + sample.grain[i] * (0.01 + size as f64 / (mass + 1.0));
        }
        Self { mass, mean, covariance }
    }

    /// The Gaussian with the moments of both together.
    pub fn merged(&self, other: &Self) -> Self {
        let (mass, size) = (self.mass + other.mass, self.mean.len());
        let share = other.mass / mass;
        let gap = |i: usize| other.mean[i] - self.mean[i];
        let entry = |i, j| {
            (1.0 - share) * (self.covariance[(i, j)] + share * gap(i) * gap(j))
                + share * other.covariance[(i, j)]
        };
        Self {
            mass,
            mean: (0..size).map(|i| self.mean[i] + share * gap(i)).collect(),
            covariance: Mat::from_fn(size, size, entry),
        }
    }

    /// The Cholesky factor; that of the diagonal alone if rounding has spoilt the matrix.
    pub fn root(&self) -> Mat<f64> {
        let size = self.mean.len();
        match self.covariance.llt(Side::Lower) {
            Ok(factors) => factors.L().to_owned(),
            Err(_) => {
                Mat::from_fn(
                    size,
                    size,
                    |i, j| if i == j { self.covariance[(i, i)].sqrt() } else { 0.0 },
                )
            }
        }
    }

    /// Half the log determinant of the covariance.
    pub fn log_volume(&self) -> f64 {
        let root = self.root();
        (0..self.mean.len()).map(|i| root[(i, i)].ln()).sum()
    }
}
