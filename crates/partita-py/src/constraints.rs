//! Constraints from the arguments that `partita._constraints` has put in order.

use numpy::PyReadonlyArray1;
use partita::constraints::{Amount, Links, Load, Names, Sizes};
use pyo3::prelude::*;

use crate::errors::OrRaise;

/// A number of rows, or text such as `"2%"`.
#[derive(FromPyObject)]
enum Size {
    Rows(usize),
    Text(String),
}

/// A load's name, values, minima and maxima.
type LoadParts<'py> = (String, PyReadonlyArray1<'py, f64>, Vec<f64>, Vec<f64>);

/// The constraints of one call.
#[pyclass(frozen, module = "partita._partita.constraints")]
pub struct Constraints(pub partita::Constraints);

#[pymethods]
impl Constraints {
    /// Links and pins are flat arrays of pairs.
    #[new]
    fn new(
        sizes: [Vec<Size>; 3],
        balanced: bool,
        must_link: PyReadonlyArray1<'_, u32>,
        cannot_link: PyReadonlyArray1<'_, u32>,
        pinned: PyReadonlyArray1<'_, u32>,
        loads: Vec<LoadParts<'_>>,
        cluster_names: Vec<String>,
    ) -> PyResult<Self> {
        let [exact, min, max] = sizes.map(amounts);
        let load = |(name, values, min, max): LoadParts<'_>| {
            Ok(Load { name, values: values.as_slice()?.to_vec(), min, max, tolerance: None })
        };
        Ok(Self(partita::Constraints {
            sizes: Sizes { balanced, exact: exact?, min: min?, max: max?, group_size: None },
            must_link: Links::from(pairs(&must_link)?),
            cannot_link: Links::from(pairs(&cannot_link)?),
            pinned: pairs(&pinned)?.into_iter().map(Into::into).collect(),
            loads: loads.into_iter().map(load).collect::<PyResult<_>>()?,
            names: Names { row: None, clusters: cluster_names },
        }))
    }

    fn implied_clusters(&self, rows: usize) -> PyResult<Option<usize>> {
        self.0.implied_clusters(rows).or_raise()
    }
}

fn amounts(sizes: Vec<Size>) -> PyResult<Vec<Amount>> {
    let amount = |size| match size {
        Size::Rows(rows) => Ok(Amount::Rows(rows)),
        Size::Text(text) => text.parse().or_raise(),
    };
    sizes.into_iter().map(amount).collect()
}

fn pairs(flat: &PyReadonlyArray1<'_, u32>) -> PyResult<Vec<[u32; 2]>> {
    Ok(flat.as_slice()?.as_chunks().0.to_vec())
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Constraints>()
}
