//! Constrained k-means, and the use of its centres.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray2};
use partita::Points;
use partita::kmeans::{Centres, Init, KMeansOptions};
use pyo3::prelude::*;

use crate::arrays::{self, Matrix, label_array};
use crate::constraints::Constraints;
use crate::errors::OrRaise;
use crate::job::Job;
use crate::with_points;

/// The name of a way to draw the first centres, or the centres themselves.
#[derive(FromPyObject)]
enum Start<'py> {
    Named(String),
    Given(PyReadonlyArray2<'py, f64>),
}

/// The settings of one fit.
#[pyclass(frozen, module = "partita._partita.kmeans")]
pub struct Options(pub KMeansOptions);

#[pymethods]
impl Options {
    #[new]
    fn new(
        n_clusters: usize,
        init: Start<'_>,
        n_init: usize,
        max_iter: usize,
        tol: f64,
        metric: &str,
    ) -> PyResult<Self> {
        let init = match init {
            Start::Named(name) => name.parse().or_raise()?,
            Start::Given(array) => {
                let given = arrays::points(&array)?;
                Init::Centres(Points::new(given.values().to_vec(), given.columns()).or_raise()?)
            }
        };
        let (n_clusters, metric) = (Some(n_clusters), metric.parse().or_raise()?);
        Ok(Self(KMeansOptions { n_clusters, init, n_init, max_iter, tol, metric }))
    }
}

/// The centres in the data's columns, and in the metric's space.
pub(crate) type CentreArrays<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>);

pub(crate) fn centre_arrays<'py>(
    py: Python<'py>,
    centres: &Centres,
) -> PyResult<CentreArrays<'py>> {
    let table = |values: Vec<f64>| {
        let shape = [centres.clusters(), values.len() / centres.clusters()];
        PyArray1::from_vec(py, values).reshape(shape).map(Bound::into_any)
    };
    let embedded = centres.embedded().or_raise()?.values().to_vec();
    Ok((table(centres.coordinates().concat())?, table(embedded)?))
}

pub(crate) fn centres(embedded: &PyReadonlyArray2<'_, f64>, metric: &str) -> PyResult<Centres> {
    Ok(Centres::new(&arrays::points(embedded)?, metric.parse().or_raise()?))
}

/// Returns the labels, the centres, the inertia and the number of iterations.
#[pyfunction]
fn fit<'py>(
    py: Python<'py>,
    x: Matrix<'py>,
    options: &Options,
    constraints: &Constraints,
    job: &Job,
) -> PyResult<(Bound<'py, PyArray1<i32>>, CentreArrays<'py>, f64, usize)> {
    let fit = with_points!(x, |points| job.run(py, |run| partita::kmeans::kmeans(
        &points,
        &options.0,
        &constraints.0,
        run
    )))?;
    Ok((label_array(py, fit.labels), centre_arrays(py, &fit.centres)?, fit.inertia, fit.iterations))
}

#[pyfunction]
fn assign<'py>(
    py: Python<'py>,
    x: Matrix<'py>,
    embedded: PyReadonlyArray2<'py, f64>,
    metric: &str,
    constraints: Option<&Constraints>,
    job: &Job,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let centres = centres(&embedded, metric)?;
    let sizes = &constraints.map(|given| given.0.sizes.clone()).unwrap_or_default();
    let labels = with_points!(x, |points| job.run(py, |run| centres.assign(&points, sizes, run)))?;
    Ok(label_array(py, labels))
}

/// Returns the distances row after row, in the type of `x`.
#[pyfunction]
fn distances<'py>(
    py: Python<'py>,
    x: Matrix<'py>,
    embedded: PyReadonlyArray2<'py, f64>,
    metric: &str,
    job: &Job,
) -> PyResult<Bound<'py, PyAny>> {
    let centres = centres(&embedded, metric)?;
    with_points!(x, |points| {
        let table = job.run(py, |run| centres.distances(&points, run))?;
        Ok(PyArray1::from_vec(py, table).into_any())
    })
}

#[pyfunction]
fn inertia(
    py: Python<'_>,
    x: Matrix<'_>,
    embedded: PyReadonlyArray2<'_, f64>,
    metric: &str,
    job: &Job,
) -> PyResult<f64> {
    let centres = centres(&embedded, metric)?;
    with_points!(x, |points| job.run(py, |run| centres.inertia(&points, run)))
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Options>()?;
    module.add_function(wrap_pyfunction!(fit, module)?)?;
    module.add_function(wrap_pyfunction!(assign, module)?)?;
    module.add_function(wrap_pyfunction!(distances, module)?)?;
    module.add_function(wrap_pyfunction!(inertia, module)?)
}
