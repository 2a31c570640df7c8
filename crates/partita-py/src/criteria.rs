//! The seven criteria of a partition.

use numpy::PyReadonlyArray1;
use partita::criteria;
use pyo3::prelude::*;

use crate::arrays::Matrix;
use crate::errors::OrRaise;
use crate::job::Job;
use crate::with_points;

#[pyfunction]
fn evaluate(
    py: Python<'_>,
    x: Matrix<'_>,
    labels: PyReadonlyArray1<'_, u32>,
    metric: &str,
    neighbors: usize,
    job: &Job,
) -> PyResult<[(&'static str, f64); 7]> {
    let (labels, metric) = (labels.as_slice()?, metric.parse().or_raise()?);
    let found = with_points!(x, |points| job
        .run(py, |run| criteria::evaluate(&points, labels, metric, neighbors, run)))?;
    Ok(found.named())
}

#[pyfunction]
fn distance_matrix_warning(x: Matrix<'_>) -> PyResult<Option<&'static str>> {
    Ok(with_points!(x, |points| points.distance_matrix_warning()))
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("DEFAULT_NEIGHBORS", criteria::DEFAULT_NEIGHBORS)?;
    module.add_function(wrap_pyfunction!(distance_matrix_warning, module)?)?;
    module.add_function(wrap_pyfunction!(evaluate, module)?)
}
