//! The permutation tests.

use genetempo_core::pairwise::Objects;
use genetempo_core::{periodicity, regulation};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{Floats, Vector, matrix};
use crate::call;

#[pyfunction]
pub fn regulation_test<'py>(
    py: Python<'py>,
    values: Floats,
    draws: usize,
    seed: u64,
    control: call::Control,
) -> PyResult<(Vector<'py>, Vector<'py>)> {
    let values = matrix(&values, "X")?;
    let inputs = [("X", Objects::Rows(values))];
    let test =
        call::run(py, control, &inputs, |runner| regulation::test(values, draws, seed, runner))?;
    Ok((test.statistic.into_pyarray(py), test.pvalue.into_pyarray(py)))
}

#[pyfunction]
pub fn periodicity_test<'py>(
    py: Python<'py>,
    values: Floats,
    times: Vec<f64>,
    period: f64,
    shuffles: usize,
    seed: u64,
    control: call::Control,
) -> PyResult<[Vector<'py>; 3]> {
    let values = matrix(&values, "X")?;
    let inputs = [("X", Objects::Rows(values))];
    let test = call::run(py, control, &inputs, |runner| {
        periodicity::test(values, &times, period, shuffles, seed, runner)
    })?;
    Ok([test.statistic, test.pvalue, test.peak_time].map(|field| field.into_pyarray(py)))
}
