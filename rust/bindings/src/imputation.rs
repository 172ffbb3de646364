//! Imputation.

use genetempo_core::imputation::{self, Donors};
use numpy::{PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Floats, matrix};
use crate::{call, options};

#[pyfunction]
pub fn impute_by_regression(
    values: Floats,
    unlevelled: PyReadonlyArrayDyn<bool>,
    mut filled: PyReadwriteArrayDyn<f64>,
) -> PyResult<()> {
    let (py, values, unlevelled) =
        (filled.py(), matrix(&values, "values")?, unlevelled.as_slice()?);
    let filled = filled.as_slice_mut()?;
    call::run(py, call::SERIAL, &[], |runner| {
        imputation::by_regression(values, unlevelled, filled, runner)
    })
}

/// `donors` holds the rough matrix, and each gene's donors and their weights in C order.
#[pyfunction]
pub fn impute_from_donors(
    values: Floats,
    donors: (Floats, PyReadonlyArrayDyn<i64>, Floats),
    warp: Option<&Bound<PyDict>>,
    mut out: PyReadwriteArrayDyn<f64>,
    control: call::Control,
) -> PyResult<()> {
    let (py, values, warp) =
        (out.py(), matrix(&values, "values")?, warp.map(options::for_dtw).transpose()?);
    let (rough, rows, weights) =
        (matrix(&donors.0, "rough")?, donors.1.as_slice()?, donors.2.as_slice()?);
    let (donors, out) = (Donors { rough, rows, weights }, out.as_slice_mut()?);
    call::run(py, control, &[], |runner| {
        imputation::from_donors(values, donors, warp.as_ref(), out, runner)
    })
}
