//! The front of compactness against imbalance.

use numpy::PyArray1;
use partita::tradeoff::{TradeoffPoint, tradeoff};
use pyo3::prelude::*;

use crate::arrays::{Matrix, label_array};
use crate::constraints::Constraints;
use crate::job::Job;
use crate::kmeans::Options;
use crate::with_points;

/// The fields of a [`TradeoffPoint`], in their order.
type Point<'py> = (Option<f64>, f64, usize, usize, f64, f64, Bound<'py, PyArray1<i32>>);

/// Returns the points, and why they stop short of equal sizes if they do.
#[pyfunction]
fn solve<'py>(
    py: Python<'py>,
    x: Matrix<'py>,
    options: &Options,
    constraints: &Constraints,
    job: &Job,
) -> PyResult<(Vec<Point<'py>>, Option<String>)> {
    let found = with_points!(x, |points| {
        job.run(py, |run| tradeoff(&points, &options.0, &constraints.0, run))
    })?;
    let fields = |at: TradeoffPoint| {
        let labels = label_array(py, at.labels);
        (at.tolerance, at.imbalance, at.min_size, at.max_size, at.inertia, at.extra, labels)
    };
    Ok((found.points.into_iter().map(fields).collect(), found.cut_short))
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(solve, module)?)
}
