//! Principal axes.

use faer::{Mat, MatRef, Side};

use super::{Points, Real};

/// Rows that the axes are estimated from.
const SAMPLE_ROWS: usize = 4096;
/// Extra directions carried by the subspace iteration, which speed its convergence.
const SPARE_AXES: usize = 8;
const ITERATIONS: usize = 4;

/// The directions of largest variance, widest first.
#[derive(Debug, Clone)]
pub struct PrincipalAxes {
    /// The mean of the rows.
    pub mean: Vec<f64>,
    /// Unit vectors.
    pub axes: Vec<Vec<f64>>,
    /// The standard deviation along each axis.
    pub spreads: Vec<f64>,
}

impl PrincipalAxes {
    /// The coordinates of a row along the axes.
    pub fn project<'a, T: Real>(&'a self, row: &'a [T]) -> impl Iterator<Item = f64> + 'a {
        self.axes.iter().map(move |axis| {
            let terms = row.iter().zip(&self.mean).zip(axis);
            terms.map(|((value, mean), weight)| (value.to_f64() - mean) * weight).sum()
        })
    }

    /// Every row along the axes, about the origin instead of the mean.
    pub(crate) fn rotate(&self, points: &Points<f64>) -> Points<'static, f32> {
        let count = self.axes.len();
        let axes = Mat::from_fn(count, points.columns(), |axis, column| self.axes[axis][column]);
        let rotated = axes
            * MatRef::from_column_major_slice(points.values(), points.columns(), points.rows());
        let values: Vec<f32> =
            rotated.col_iter().flat_map(|row| row.iter().map(|&value| value as f32)).collect();
        Points::trusted(values, count)
    }
}

/// Up to `count` principal axes, from evenly spaced rows when there are many.
pub fn principal_axes<T: Real>(points: &Points<T>, count: usize) -> PrincipalAxes {
    let stride = points.rows().div_ceil(SAMPLE_ROWS);
    let (rows, columns) = (points.rows().div_ceil(stride), points.columns());
    let value = |row: usize, column: usize| points.row(row * stride)[column].to_f64();
    let mean: Vec<f64> = (0..columns)
        .map(|column| (0..rows).map(|row| value(row, column) / rows as f64).sum())
        .collect();
    let mut centred = Mat::from_fn(rows, columns, |row, column| value(row, column) - mean[column]);
    let unit = centred.norm_max().max(f64::MIN_POSITIVE);
    centred *= faer::Scale(1.0 / unit);

    // Subspace iteration, so that many columns never need a columns x columns matrix.
    let carried = (count + SPARE_AXES).min(columns);
    let mut basis = Mat::<f64>::identity(columns, carried);
    if carried < columns {
        basis =
            Mat::from_fn(columns, carried, |i, j| ((1 + i * (j + 1) + j * j) as f64).powi(2).sin());
        for _ in 0..ITERATIONS {
            basis = (centred.transpose() * (&centred * &basis)).qr().compute_thin_Q();
        }
    }
    let projected = &centred * &basis;
    let (directions, variances) =
        match (projected.transpose() * &projected).self_adjoint_eigen(Side::Lower) {
            Ok(eigen) => (&basis * eigen.U(), eigen.S().column_vector().iter().copied().collect()),
            Err(_) => (basis, vec![0.0; carried]),
        };
    let widest_first = (0..carried).rev().take(count);
    PrincipalAxes {
        mean,
        axes: widest_first
            .clone()
            .map(|axis| directions.col(axis).iter().copied().collect())
            .collect(),
        spreads: widest_first
            .map(|axis| unit * (variances[axis].max(0.0) / rows as f64).sqrt())
            .collect(),
    }
}
