//! The command line's report and scatter plot, for a fitted model.

use numpy::PyReadonlyArray1;
use partita::Error;
use partita_cli::report::{Explorer, Page, Scatter};
use partita_cli::{AnyPoints, Recipe};
use pyo3::prelude::*;

use crate::arrays::Matrix;
use crate::constraints::Constraints;
use crate::errors::OrRaise;
use crate::job::Job;
use crate::pareto::Front;
use crate::with_points;

/// What a model found: a front, or labels with their number of clusters.
#[derive(FromPyObject)]
enum Found<'py> {
    Front(Bound<'py, Front>),
    Labels(PyReadonlyArray1<'py, u32>, usize),
}

/// The words of a report.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Wording {
    title: String,
    headline: String,
    columns: Vec<String>,
    metric: String,
    /// The code that fits the model.
    code: String,
}

#[pyfunction]
fn html(
    py: Python<'_>,
    x: Matrix<'_>,
    found: Found<'_>,
    constraints: &Constraints,
    wording: Wording,
    job: &Job,
) -> PyResult<String> {
    let Wording { title, headline, columns, metric, code } = wording;
    let (points, rows) = with_points!(x, |points| {
        let rows = points.rows();
        (AnyPoints::from(points), rows)
    });
    let recipe = Recipe::unscaled(&columns, metric.parse().or_raise()?);
    let checked = constraints.0.check(rows).or_raise()?;
    let review;
    let explorer = match &found {
        Found::Front(front) => {
            let command = |index| format!("{code}\nlabels = model.front_[{index}].labels");
            Explorer::of_front(&front.get().0, &checked, 0, command)
        }
        Found::Labels(labels, clusters) => {
            review = checked.for_clusters(*clusters).or_raise()?.review(labels.as_slice()?);
            Explorer::single(labels.as_slice()?, &review, format!("{code}\nlabels = model.labels_"))
        }
    };
    job.run(py, |run| {
        let mut page = Page::new(&title);
        page.paragraphs(None, [&headline]);
        run.install(|| {
            page.explorer(&explorer, Some(&points), &recipe, &constraints.0.names, run)
        })?;
        let mut html = Vec::new();
        page.write(&mut html).map_err(|error| Error::Internal(error.to_string()))?;
        Ok(String::from_utf8_lossy(&html).into())
    })
}

/// The coordinates of every row, the axes' names and their aspect.
type Plot = ([Vec<f64>; 2], [String; 2], Option<f64>);

#[pyfunction]
fn scatter(x: Matrix<'_>, columns: Vec<String>, metric: &str) -> PyResult<Plot> {
    let recipe = Recipe::unscaled(&columns, metric.parse().or_raise()?);
    let Scatter { x, y, axes, aspect } =
        with_points!(x, |points| Scatter::of(&points, &recipe)).or_raise()?;
    Ok(([x, y], axes, aspect))
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(html, module)?)?;
    module.add_function(wrap_pyfunction!(scatter, module)?)
}
