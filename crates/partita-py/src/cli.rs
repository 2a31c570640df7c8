//! The `partita` command, for the script that `pip` installs.

use std::ffi::OsString;

use pyo3::prelude::*;

#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| partita_cli::main(arguments))
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(main, module)?)
}
