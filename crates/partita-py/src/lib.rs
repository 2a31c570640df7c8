//! The extension module behind the `partita` Python package.
//!
//! Each feature has one file here, which fills one submodule, and one stub of the same name in
//! `python/partita/_partita/`.

pub mod arrays;
pub mod constraints;
mod criteria;
pub mod distributed;
pub mod errors;
pub mod job;
pub mod kmeans;
pub mod pareto;
mod resize;
mod tradeoff;

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod report;

use pyo3::prelude::*;

/// Adds `partita._partita.<name>`, so that it can be imported and its classes pickled.
fn add_feature(
    parent: &Bound<'_, PyModule>,
    name: &str,
    register: fn(&Bound<'_, PyModule>) -> PyResult<()>,
) -> PyResult<()> {
    let path = format!("partita._partita.{name}");
    let module = PyModule::new(parent.py(), &path)?;
    register(&module)?;
    parent.py().import("sys")?.getattr("modules")?.set_item(path, &module)?;
    parent.add(name, module)
}

#[pymodule]
fn _partita(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    errors::register(module)?;
    module.add_class::<job::Job>()?;
    add_feature(module, "constraints", constraints::register)?;
    add_feature(module, "distributed", distributed::register)?;
    add_feature(module, "criteria", criteria::register)?;
    add_feature(module, "pareto", pareto::register)?;
    add_feature(module, "kmeans", kmeans::register)?;
    add_feature(module, "resize", resize::register)?;
    add_feature(module, "tradeoff", tradeoff::register)?;
    #[cfg(feature = "cli")]
    add_feature(module, "cli", cli::register)?;
    #[cfg(feature = "cli")]
    add_feature(module, "report", report::register)?;
    Ok(())
}
