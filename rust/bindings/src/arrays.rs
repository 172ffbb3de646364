//! NumPy arrays as the core's views. The Python layer makes them contiguous.

use genetempo_core::Matrix;
use numpy::{PyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::python_error;

pub type Floats<'py> = PyReadonlyArrayDyn<'py, f64>;
pub type Vector<'py> = Bound<'py, PyArray1<f64>>;

/// A 2-D array in either order, or a 1-D one as a single row.
pub fn matrix<'a, T: numpy::Element + Copy + Into<f64>>(
    array: &'a PyReadonlyArrayDyn<T>,
    name: &str,
) -> PyResult<Matrix<'a, T>> {
    let data = array.as_slice()?;
    match *array.shape() {
        [_] => Ok(Matrix::row(data)),
        [rows, columns] if array.is_c_contiguous() => {
            Matrix::new(data, rows, columns).map_err(python_error)
        }
        // `as_slice` gives Fortran order without a word.
        [rows, columns] => {
            Matrix::new(data, columns, rows).map(Matrix::transposed).map_err(python_error)
        }
        ref shape => Err(PyValueError::new_err(format!(
            "{name} must have 1 or 2 dimensions, not {}",
            shape.len()
        ))),
    }
}

pub fn matrices<'a>(arrays: &'a [Floats], name: &str) -> PyResult<Vec<Matrix<'a>>> {
    arrays.iter().map(|array| matrix(array, name)).collect()
}
