//! The permutation tests.

use genetempo_core::pairwise::Objects;
use genetempo_core::regulation;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::arrays::{Floats, matrix};
use crate::call;

type Vector<'py> = Bound<'py, PyArray1<f64>>;

#[pyfunction]
pub fn regulation_test<'py>(
    py: Python<'py>,
    values: Floats,
    draws: usize,
    seed: u64,
    threads: Option<usize>,
) -> PyResult<(Vector<'py>, Vector<'py>)> {
    let values = matrix(&values, "X")?;
    let inputs = [("X", Objects::Rows(values))];
    let test =
        call::run(py, threads, &inputs, |runner| regulation::test(values, draws, seed, runner))?;
    Ok((test.statistic.into_pyarray(py), test.pvalue.into_pyarray(py)))
}
