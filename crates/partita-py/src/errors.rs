//! The library's errors as Python exceptions.

use partita::Error;
use pyo3::create_exception;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

create_exception!(
    partita,
    InfeasibleError,
    PyValueError,
    "No partition meets the constraints. The message gives the proof."
);
create_exception!(
    partita,
    SearchBudgetError,
    PyRuntimeError,
    "The search found no partition that meets the constraints, and no proof that there is none."
);

/// Turns the library's results into Python's.
pub trait OrRaise<T> {
    /// The value, or the exception that matches the error.
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for partita::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| {
            let message = error.to_string();
            match error {
                Error::InvalidInput(_) => PyValueError::new_err(message),
                Error::Infeasible(_) => InfeasibleError::new_err(message),
                Error::NotFound(_) => SearchBudgetError::new_err(message),
                Error::OutOfMemory(_) => PyMemoryError::new_err(message),
                Error::Cancelled => PyKeyboardInterrupt::new_err(()),
                Error::Internal(_) => PyRuntimeError::new_err(message),
            }
        })
    }
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("InfeasibleError", module.py().get_type::<InfeasibleError>())?;
    module.add("SearchBudgetError", module.py().get_type::<SearchBudgetError>())
}
