//! ROC areas and ontology distances.

use genetempo_core::ontology::Ontology;
use genetempo_core::separation;
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::arrays::{Floats, Vector};
use crate::call;

/// Returns the area, the number of related pairs and the flattened curve.
#[pyfunction]
pub fn isa<'py>(
    py: Python<'py>,
    distances: Floats,
    classes: PyReadonlyArray1<i64>,
    with_curve: bool,
    mut scratch: PyReadwriteArray1<u64>,
    control: call::Control,
) -> PyResult<(f64, u64, Vector<'py>)> {
    let (distances, classes) = (distances.as_slice()?, classes.as_slice()?);
    let scratch = scratch.as_slice_mut()?.as_chunks_mut().0;
    let isa = call::run(py, control, &[], |runner| {
        separation::isa(distances, classes, with_curve, scratch, runner)
    })?;
    Ok((isa.area, isa.related, isa.curve.into_flattened().into_pyarray(py)))
}

/// Returns the mean area, and the thresholds and their areas, flattened.
#[pyfunction]
pub fn ibsa<'py>(
    py: Python<'py>,
    distances: Floats,
    biological: Floats,
    with_areas: bool,
    mut scratch: PyReadwriteArray1<u64>,
    control: call::Control,
) -> PyResult<(f64, Vector<'py>)> {
    let (distances, biological) = (distances.as_slice()?, biological.as_slice()?);
    let scratch = scratch.as_slice_mut()?.as_chunks_mut().0;
    let ibsa = call::run(py, control, &[], |runner| {
        separation::ibsa(distances, biological, with_areas, scratch, runner)
    })?;
    Ok((ibsa.area, ibsa.areas.into_flattened().into_pyarray(py)))
}

#[pyfunction]
pub fn ontology_distances(
    parents: Vec<Vec<(usize, f64)>>,
    corpus: Vec<Vec<usize>>,
    genes: Vec<Vec<usize>>,
    measure: &str,
    mut out: PyReadwriteArray1<f64>,
    control: call::Control,
) -> PyResult<()> {
    let (py, measure) = (out.py(), measure.parse().map_err(call::python_error)?);
    let out = out.as_slice_mut()?;
    call::run(py, control, &[], |runner| {
        Ontology::new(&parents, &corpus)?.gene_distances(&genes, measure, out, runner)
    })
}
