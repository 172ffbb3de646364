//! The permutation tests.

use genetempo_core::pairwise::Objects;
use genetempo_core::resample::{matrices, statistics};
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

/// The number of shuffles, the seed, and the alternative.
type Draws = (usize, u64, String);

#[pyfunction]
pub fn permutation_test<'py>(
    py: Python<'py>,
    values: Floats,
    samples: Vec<(usize, usize)>,
    levels: Vec<f64>,
    statistic: &str,
    draws: Draws,
    control: call::Control,
) -> PyResult<[Vector<'py>; 3]> {
    let (values, (shuffles, seed, sides)) = (matrix(&values, "X")?, draws);
    let design = statistics::Design { samples: &samples, levels: &levels };
    let test = call::run(py, control, &[("X", Objects::Rows(values))], |runner| {
        statistics::test(values, design, statistic.parse()?, sides.parse()?, shuffles, seed, runner)
    })?;
    Ok([test.statistic, test.pvalue, test.adjusted].map(|field| field.into_pyarray(py)))
}

#[pyfunction]
pub fn permanova(
    py: Python,
    distances: Floats,
    classes: Vec<usize>,
    shuffles: usize,
    seed: u64,
    control: call::Control,
) -> PyResult<(f64, f64)> {
    let distances = distances.as_slice()?;
    call::run(py, control, &[], |runner| {
        matrices::permanova(distances, &classes, shuffles, seed, runner)
    })
}

#[pyfunction]
pub fn mantel(
    py: Python,
    first: Floats,
    second: Floats,
    objects: usize,
    draws: Draws,
    control: call::Control,
) -> PyResult<(f64, f64)> {
    let (both, (shuffles, seed, sides)) = ([first.as_slice()?, second.as_slice()?], draws);
    call::run(py, control, &[], |runner| {
        matrices::mantel(both, objects, sides.parse()?, shuffles, seed, runner)
    })
}
