//! NumPy arrays as the library's points and labels, without a copy.

use numpy::{Element, PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use partita::{Points, Real};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::OrRaise;

/// A C-ordered table of either float type. [`with_points`](crate::with_points) opens it.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    /// float64 values.
    F64(PyReadonlyArray2<'py, f64>),
    /// float32 values.
    F32(PyReadonlyArray2<'py, f32>),
}

/// Checks an array and borrows it as points.
pub fn points<'a, T: Real + Element>(
    array: &'a PyReadonlyArray2<'_, T>,
) -> PyResult<Points<'a, T>> {
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the array must be in C order"));
    }
    Points::new(array.as_slice()?, array.shape()[1]).or_raise()
}

/// Evaluates the body with a [`Matrix`] as `Points<f32>` or `Points<f64>`.
#[macro_export]
macro_rules! with_points {
    ($matrix:expr, |$points:ident| $body:expr) => {
        match &$matrix {
            $crate::arrays::Matrix::F64(array) => {
                let $points = $crate::arrays::points(array)?;
                $body
            }
            $crate::arrays::Matrix::F32(array) => {
                let $points = $crate::arrays::points(array)?;
                $body
            }
        }
    };
}

/// Labels as int32, the type of scikit-learn's.
pub fn label_array(py: Python<'_>, labels: Vec<u32>) -> Bound<'_, PyArray1<i32>> {
    PyArray1::from_vec(py, labels.into_iter().map(u32::cast_signed).collect())
}
