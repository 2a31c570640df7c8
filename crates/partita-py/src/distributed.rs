//! The steps of a fit over blocks. Messages between machines are bytes, which Dask moves unchanged.

use numpy::{PyArray1, PyReadonlyArray2};
use partita::distributed::{self, Labeller, Pass, Summary, Survey};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::arrays::{Matrix, label_array};
use crate::constraints::Constraints;
use crate::errors::OrRaise;
use crate::job::Job;
use crate::kmeans::{CentreArrays, Options, centre_arrays, centres};
use crate::with_points;

fn garbled(error: postcard::Error) -> PyErr {
    let advice = "every worker needs the client's version of Partita";
    PyRuntimeError::new_err(format!("a message could not be read ({error}); {advice}"))
}

fn encode(message: &impl Serialize) -> PyResult<Vec<u8>> {
    postcard::to_allocvec(message).map_err(garbled)
}

fn decode<Message: DeserializeOwned>(bytes: &[u8]) -> PyResult<Message> {
    postcard::from_bytes(bytes).map_err(garbled)
}

/// Surveys one block; `None` is an empty one.
#[pyfunction]
fn survey(py: Python<'_>, x: Option<Matrix<'_>>, metric: &str) -> PyResult<Vec<u8>> {
    let metric = metric.parse().or_raise()?;
    let survey = match x {
        Some(x) => with_points!(x, |points| py.detach(|| Survey::of(Some(&points), metric))),
        None => Survey::of::<f64>(None, metric),
    };
    encode(&survey.or_raise()?)
}

/// The surveys of all blocks, in order.
#[pyclass(frozen, module = "partita._partita.distributed")]
struct Census(Survey);

#[pymethods]
impl Census {
    #[new]
    fn new(surveys: Vec<PyBackedBytes>) -> PyResult<Self> {
        let mut all = Survey::default();
        for survey in surveys {
            all.merge(&decode(&survey)?);
        }
        all.rows().or_raise()?;
        Ok(Self(all))
    }

    fn lengths(&self) -> Vec<usize> {
        self.0.lengths().to_vec()
    }

    fn stride(&self, columns: usize, clusters: usize) -> PyResult<usize> {
        self.0.stride(columns, clusters).or_raise()
    }
}

#[pyfunction]
fn sampled_rows(first: usize, rows: usize, stride: std::num::NonZeroUsize) -> Vec<usize> {
    distributed::sampled_rows(first, rows, stride.get())
}

#[pyfunction]
fn summarise(
    py: Python<'_>,
    x: Matrix<'_>,
    first: usize,
    pass: &[u8],
    job: &Job,
) -> PyResult<Vec<u8>> {
    let pass: Pass = decode(pass)?;
    encode(&with_points!(x, |points| job.run(py, |run| pass.summarise(&points, first, run)))?)
}

/// Merges the summaries of consecutive blocks.
#[pyfunction]
fn merge(py: Python<'_>, first: &[u8], following: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    py.detach(|| {
        let mut summary: Summary = decode(first)?;
        let following: Vec<Summary> =
            following.iter().map(|next| decode(next)).collect::<PyResult<_>>()?;
        summary.merge(&following);
        encode(&summary)
    })
}

#[pyfunction]
fn label<'py>(
    py: Python<'py>,
    x: Matrix<'py>,
    first: usize,
    labeller: &[u8],
    job: &Job,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let labeller: Labeller = decode(labeller)?;
    let labels = with_points!(x, |points| job.run(py, |run| labeller.label(&points, first, run)))?;
    Ok(label_array(py, labels))
}

/// The labeller, the centres, the inertia and the number of iterations.
type Outcome<'py> = (Vec<u8>, CentreArrays<'py>, f64, usize);

#[pyclass(module = "partita._partita.distributed")]
struct Coordinator(distributed::Coordinator);

#[pymethods]
impl Coordinator {
    #[staticmethod]
    fn fit(
        py: Python<'_>,
        census: &Census,
        sample: Matrix<'_>,
        options: &Options,
        constraints: &Constraints,
        job: &Job,
    ) -> PyResult<Self> {
        with_points!(sample, |sample| job.run(py, |run| {
            distributed::Coordinator::fit(&census.0, &sample, &options.0, &constraints.0, run)
                .map(Self)
        }))
    }

    #[staticmethod]
    fn assign(
        py: Python<'_>,
        census: &Census,
        sample: Matrix<'_>,
        embedded: PyReadonlyArray2<'_, f64>,
        metric: &str,
        constraints: &Constraints,
        job: &Job,
    ) -> PyResult<Self> {
        let (centres, sizes) = (centres(&embedded, metric)?, &constraints.0.sizes);
        with_points!(sample, |sample| job.run(py, |run| {
            distributed::Coordinator::assign(&census.0, &sample, &centres, sizes, run).map(Self)
        }))
    }

    fn next_pass(&self) -> PyResult<Vec<u8>> {
        encode(self.0.pass())
    }

    fn step<'py>(
        &mut self,
        py: Python<'py>,
        summary: &[u8],
        job: &Job,
    ) -> PyResult<Option<Outcome<'py>>> {
        let summary = decode(summary)?;
        let Some(done) = job.run(py, |run| self.0.step(&summary, run))? else { return Ok(None) };
        let centres = centre_arrays(py, &done.centres)?;
        Ok(Some((encode(&done.labeller)?, centres, done.inertia, done.iterations)))
    }
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Census>()?;
    module.add_class::<Coordinator>()?;
    module.add_function(wrap_pyfunction!(survey, module)?)?;
    module.add_function(wrap_pyfunction!(sampled_rows, module)?)?;
    module.add_function(wrap_pyfunction!(summarise, module)?)?;
    module.add_function(wrap_pyfunction!(merge, module)?)?;
    module.add_function(wrap_pyfunction!(label, module)?)
}
