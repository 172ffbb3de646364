//! The fusion's placement.

use genetempo_core::placement;
use pyo3::prelude::*;

use crate::arrays::{Floats, matrix};
use crate::call;

#[pyfunction]
pub fn bend(
    py: Python,
    gains: Floats,
    times: Floats,
    expected: Vec<f64>,
    stiffness: f64,
) -> PyResult<Vec<usize>> {
    let (gains, times) = (matrix(&gains, "gains")?, matrix(&times, "times")?);
    py.detach(|| placement::bend(gains, times, &expected, stiffness)).map_err(call::python_error)
}
