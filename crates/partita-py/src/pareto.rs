//! The Pareto search, its front, and labels for new rows.

use numpy::{PyArray1, PyReadonlyArray1};
use partita::cluster::{self, ClusterOptions};
use partita::criteria::Builtin;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::arrays::{Matrix, label_array};
use crate::constraints::Constraints;
use crate::errors::OrRaise;
use crate::job::Job;
use crate::with_points;

/// Stored with every pickle, so that a later layout is refused rather than misread.
const STATE_VERSION: u32 = 1;

fn to_state(value: &impl Serialize) -> PyResult<(u32, String)> {
    let state =
        serde_json::to_string(value).map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok((STATE_VERSION, state))
}

fn from_state<V: DeserializeOwned>(version: u32, state: &str) -> PyResult<V> {
    let value = serde_json::from_str(state).ok().filter(|_| version == STATE_VERSION);
    value.ok_or_else(|| {
        PyValueError::new_err(
            "the pickle is damaged, or from another version of Partita; fit again",
        )
    })
}

/// The estimator's settings, read from a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    n_clusters: Option<usize>,
    min_clusters: usize,
    max_clusters: Option<usize>,
    criteria: String,
    preset: String,
    exact: bool,
    n_neighbors: Option<usize>,
    metric: String,
}

/// The partitions that a search kept, best first.
#[pyclass(frozen, module = "partita._partita.pareto")]
pub struct Front(pub cluster::Front);

#[pymethods]
impl Front {
    #[new]
    fn new(version: u32, state: &str) -> PyResult<Self> {
        from_state(version, state).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(u32, String)> {
        to_state(&self.0)
    }

    /// The number of clusters, the objectives and the score of each member.
    fn members(&self) -> Vec<(usize, [f64; 2], f64)> {
        self.0
            .members()
            .iter()
            .map(|member| (member.n_clusters, member.objectives, member.score))
            .collect()
    }

    fn labels<'py>(&self, py: Python<'py>, member: usize) -> PyResult<Bound<'py, PyArray1<i32>>> {
        if member >= self.0.members().len() {
            return Err(PyIndexError::new_err(format!("the front has no member {member}")));
        }
        Ok(label_array(py, self.0.labels(member)))
    }

    /// The name of each criterion, and whether more of it is better.
    fn criteria(&self) -> [(String, bool); 2] {
        self.0.criteria_names().map(|name| {
            let is_maximised =
                Builtin::ALL.iter().any(|known| known.name() == name && known.is_maximised());
            (name, is_maximised)
        })
    }

    fn clarity(&self) -> String {
        self.0.clarity().to_string()
    }
}

/// Labels new rows from labelled ones.
#[pyclass(frozen, module = "partita._partita.pareto")]
pub struct Predictor(pub cluster::Predictor);

#[pymethods]
impl Predictor {
    #[new]
    fn new(version: u32, state: &str) -> PyResult<Self> {
        from_state(version, state).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(u32, String)> {
        to_state(&self.0)
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        x: Matrix<'_>,
        labels: PyReadonlyArray1<'_, u32>,
        metric: &str,
        job: &Job,
    ) -> PyResult<Self> {
        let (labels, metric) = (labels.as_slice()?, metric.parse().or_raise()?);
        with_points!(x, |points| job
            .run(py, |run| cluster::Predictor::new(&points, labels, metric, run)))
        .map(Self)
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        x: Matrix<'py>,
        job: &Job,
    ) -> PyResult<Bound<'py, PyArray1<i32>>> {
        let labels = with_points!(x, |points| job.run(py, |run| self.0.predict(&points, run)))?;
        Ok(label_array(py, labels))
    }
}

#[pyfunction]
fn fit(
    py: Python<'_>,
    x: Matrix<'_>,
    settings: Settings,
    constraints: &Constraints,
    job: &Job,
) -> PyResult<Front> {
    let options = ClusterOptions {
        n_clusters: settings.n_clusters,
        min_clusters: settings.min_clusters,
        max_clusters: settings.max_clusters,
        criteria: settings.criteria.parse().or_raise()?,
        preset: settings.preset.parse().or_raise()?,
        exact: settings.exact,
        neighbors: settings.n_neighbors,
        metric: settings.metric.parse().or_raise()?,
    };
    with_points!(x, |points| job.run(py, |run| cluster::cluster(
        &points,
        &options,
        &constraints.0,
        run
    )))
    .map(Front)
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Front>()?;
    module.add_class::<Predictor>()?;
    module.add_function(wrap_pyfunction!(fit, module)?)
}
