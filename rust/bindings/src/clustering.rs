//! k-means, fuzzy c-means and k-medoids.

use genetempo_core::clustering::{means, medoids};
use genetempo_core::pairwise::Objects;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::arrays::{Floats, Vector, matrix};
use crate::call;

/// The Python class of the same name.
#[derive(FromPyObject)]
pub struct MeansSettings {
    k: usize,
    spherical: bool,
    fuzzifier: Option<f64>,
    starts: usize,
    iterations: usize,
    seed: u64,
}

#[pyfunction]
pub fn k_means<'py>(
    py: Python<'py>,
    rows: Floats,
    settings: MeansSettings,
    control: call::Control,
) -> PyResult<[Vector<'py>; 2]> {
    let MeansSettings { k, spherical, fuzzifier, starts, iterations, seed } = settings;
    let (rows, settings) = (
        matrix(&rows, "X")?,
        means::Settings { k, spherical, fuzzifier, starts, iterations, seed },
    );
    let fit = call::run(py, control, &[("X", Objects::Rows(rows))], |runner| {
        means::fit(rows, settings, runner)
    })?;
    Ok([fit.centres, fit.table].map(|field| field.into_pyarray(py)))
}

#[pyfunction]
pub fn k_medoids<'py>(
    py: Python<'py>,
    square: PyReadonlyArrayDyn<f32>,
    k: usize,
    starts: usize,
    seed: u64,
    control: call::Control,
) -> PyResult<Bound<'py, PyArray1<u32>>> {
    let square = matrix(&square, "the distances")?;
    Ok(call::run(py, control, &[], |runner| medoids::fit(square, k, starts, seed, runner))?
        .into_pyarray(py))
}
