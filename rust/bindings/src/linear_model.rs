//! Least squares of every row.

use genetempo_core::linear_model;
use genetempo_core::pairwise::Objects;
use numpy::PyReadwriteArrayDyn;
use pyo3::prelude::*;

use crate::arrays::{Floats, matrix};
use crate::call;

#[pyfunction]
pub fn least_squares(
    py: Python,
    values: Floats,
    weights: Option<Floats>,
    design: Floats,
    mut out: PyReadwriteArrayDyn<f64>,
    control: call::Control,
) -> PyResult<()> {
    let (values, design) = (matrix(&values, "values")?, matrix(&design, "design")?);
    let weights = weights.as_ref().map(|weights| matrix(weights, "weights")).transpose()?;
    let out = out.as_slice_mut()?;
    call::run(py, control, &[("values", Objects::Rows(values))], |runner| {
        linear_model::fit(values, weights, design, out, runner)
    })
}
