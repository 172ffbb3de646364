//! Hidden Markov models.

use genetempo_core::hmm::{self, Emissions};
use genetempo_core::pairwise::Objects;
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadwriteArrayDyn};
use pyo3::prelude::*;

use crate::arrays::{Floats, Vector, matrix};
use crate::call;

/// The Python class of the same name, with flat lists.
#[derive(FromPyObject)]
pub struct Problem<'py> {
    observations: Floats<'py>,
    lengths: PyReadonlyArray1<'py, usize>,
    start: Vec<f64>,
    transitions: Vec<f64>,
    may_end: Vec<bool>,
    emitter: Option<(String, Vec<f64>, Vec<f64>)>,
    control: call::Control,
}

impl Problem<'_> {
    fn run<T: Send>(
        self,
        kernel: impl FnOnce(
            hmm::Chain,
            Option<hmm::Emitter>,
            Data,
            &genetempo_core::Runner,
        ) -> genetempo_core::Result<T>
        + Send,
    ) -> PyResult<T> {
        let data = (matrix(&self.observations, "X")?, self.lengths.as_slice()?);
        let chain =
            hmm::Chain { start: self.start, transitions: self.transitions, may_end: self.may_end };
        let emitter = self
            .emitter
            .map(|(kind, means, variances)| {
                Ok(hmm::Emitter { kind: kind.parse()?, means, variances })
            })
            .transpose()
            .map_err(call::python_error)?;
        let inputs = [("X", Objects::Rows(data.0))];
        call::run(self.lengths.py(), self.control, &inputs, |runner| {
            kernel(chain, emitter, data, runner)
        })
    }
}

type Data<'a> = (genetempo_core::Matrix<'a>, &'a [usize]);

fn emissions<'a>(
    rows: genetempo_core::Matrix<'a>,
    emitter: &'a Option<hmm::Emitter>,
) -> Emissions<'a> {
    emitter.as_ref().map_or(Emissions::Given(rows), |emitter| Emissions::Drawn(rows, emitter))
}

#[pyfunction]
pub fn forward_backward<'py>(
    py: Python<'py>,
    problem: Problem,
    mut posteriors: PyReadwriteArrayDyn<f64>,
) -> PyResult<Vector<'py>> {
    let out = posteriors.as_slice_mut()?;
    let found = problem.run(|chain, emitter, (rows, lengths), runner| {
        hmm::forward_backward(&chain, emissions(rows, &emitter), lengths, out, runner)
    })?;
    Ok(found.into_pyarray(py))
}

#[pyfunction]
pub fn viterbi<'py>(
    py: Python<'py>,
    problem: Problem,
    mut states: PyReadwriteArrayDyn<i64>,
) -> PyResult<Vector<'py>> {
    let out = states.as_slice_mut()?;
    let found = problem.run(|chain, emitter, (rows, lengths), runner| {
        hmm::viterbi(&chain, emissions(rows, &emitter), lengths, out, runner)
    })?;
    Ok(found.into_pyarray(py))
}

/// The Python class of the same name.
#[derive(FromPyObject)]
pub struct Training {
    iterations: usize,
    tolerance: f64,
    start: bool,
    transitions: bool,
    means: Vec<bool>,
    variances: Vec<bool>,
    variance_floor: Vec<f64>,
}

/// Returns the start, transitions, means, variances and history, and whether training converged.
#[pyfunction]
pub fn baum_welch(
    problem: Problem,
    training: Training,
    priors: [Vec<f64>; 6],
) -> PyResult<([Vec<f64>; 5], bool)> {
    let [start, transitions, means, means_weight, variances, variances_weight] = priors;
    let priors =
        hmm::Priors { start, transitions, means, means_weight, variances, variances_weight };
    let Training { iterations, tolerance, start, transitions, means, variances, variance_floor } =
        training;
    let training = hmm::Training {
        iterations,
        tolerance,
        start,
        transitions,
        means,
        variances,
        variance_floor,
        priors,
    };
    problem.run(|mut chain, emitter, (rows, lengths), runner| {
        let mut emitter = emitter.unwrap_or_default();
        let fit = hmm::fit((&mut chain, &mut emitter), rows, lengths, &training, runner)?;
        Ok((
            [chain.start, chain.transitions, emitter.means, emitter.variances, fit.history],
            fit.converged,
        ))
    })
}
