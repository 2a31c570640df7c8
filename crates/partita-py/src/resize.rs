//! Resizing a given partition.

use numpy::{PyArray1, PyReadonlyArray1};
use partita::resize::{Pairing, ResizeOptions, resize};
use pyo3::prelude::*;

use crate::arrays::{Matrix, label_array};
use crate::constraints::Constraints;
use crate::errors::OrRaise;
use crate::job::Job;
use crate::with_points;

/// Returns the labels, the rows moved, the distance and whether the answer is proved best.
#[pyfunction]
fn solve<'py>(
    py: Python<'py>,
    labels: PyReadonlyArray1<'py, u32>,
    x: Option<Matrix<'py>>,
    named: bool,
    metric: &str,
    constraints: &Constraints,
    job: &Job,
) -> PyResult<(Bound<'py, PyArray1<i32>>, usize, f64, bool)> {
    let pairing = if named { Pairing::AsGiven } else { Pairing::Best };
    let options = &ResizeOptions { pairing, metric: metric.parse().or_raise()? };
    let (labels, constraints) = (labels.as_slice()?, &constraints.0);
    let found = match x {
        Some(x) => with_points!(x, |points| {
            job.run(py, |run| resize(labels, Some(&points), options, constraints, run))
        }),
        None => job.run(py, |run| resize::<f64>(labels, None, options, constraints, run)),
    }?;
    Ok((label_array(py, found.labels), found.moved, found.distance, found.proved_best))
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(solve, module)?)
}
