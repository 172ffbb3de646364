//! Runs a kernel as a good guest: without the GIL, stopping on Ctrl-C, failing with a cause.

use std::cell::Cell;

use genetempo_core::pairwise::Objects;
use genetempo_core::{Error, Runner, parallel};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

pub fn python_error(error: Error) -> PyErr {
    match error {
        Error::Memory { .. } => PyMemoryError::new_err(error.to_string()),
        Error::Interrupted => PyKeyboardInterrupt::new_err("Python is shutting down"),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// The inputs of a call by name, to say where an infinity is.
pub type Inputs<'a> = [(&'a str, Objects<'a>)];

fn locate_infinity(inputs: &Inputs) -> Option<String> {
    inputs.iter().find_map(|(name, objects)| match objects {
        Objects::Rows(matrix) => matrix.first_infinite().map(|(row, column)| match matrix.rows() {
            1 => format!("{name} at position {column}"),
            _ => format!("{name} at row {row}, column {column}"),
        }),
        Objects::Singles(matrix) => matrix
            .first_infinite()
            .map(|(row, column)| format!("{name} at row {row}, column {column}")),
        Objects::Sparse(_) => None,
        Objects::Series(series) => series.iter().enumerate().find_map(|(index, matrix)| {
            Some(format!("{name}[{index}] at time point {}", matrix.first_infinite()?.1))
        }),
    })
}

pub fn explain(error: Error, inputs: &Inputs) -> PyErr {
    match (error == Error::Infinite).then(|| locate_infinity(inputs)).flatten() {
        Some(place) => {
            PyValueError::new_err(format!("infinite value in {place}; use NaN for a missing value"))
        }
        None => python_error(error),
    }
}

/// The most threads, if that is given, and what to tell of the progress.
pub type Control = (Option<usize>, Option<Py<PyAny>>);

pub const SERIAL: Control = (Some(1), None);

pub fn run<T: Send>(
    py: Python,
    (threads, progress): Control,
    inputs: &Inputs,
    kernel: impl FnOnce(&Runner) -> genetempo_core::Result<T> + Send,
) -> PyResult<T> {
    // The environment is read while the GIL keeps Python from changing it.
    let threads = threads.unwrap_or_else(parallel::default_threads);
    let report =
        |py: Python, done: f64| progress.iter().try_for_each(|f| f.call1(py, (done,)).map(drop));
    let (outcome, raised) = py.detach(|| {
        let raised = Cell::new(None);
        let should_stop = |done| match Python::try_attach(|py| {
            py.check_signals().and_then(|()| report(py, done))
        }) {
            Some(Ok(())) => false,
            Some(Err(error)) => {
                raised.set(Some(error));
                true
            }
            None => true,
        };
        (kernel(&Runner::interruptible(threads, &should_stop)), raised.take())
    });
    match (outcome, raised) {
        (_, Some(raised)) => Err(raised),
        (Ok(result), None) => report(py, 1.0).map(|()| result),
        (Err(error), None) => Err(explain(error, inputs)),
    }
}
