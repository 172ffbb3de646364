//! Runs a kernel as a good guest: without the GIL, stopping on Ctrl-C, failing with a cause.

use std::cell::Cell;

use genetempo_core::pairwise::Objects;
use genetempo_core::{Error, Runner, parallel};
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

pub fn value_error(error: Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The inputs of a call by name, to say where an infinity is.
pub type Inputs<'a> = [(&'a str, Objects<'a>)];

fn locate_infinity(inputs: &Inputs) -> Option<String> {
    inputs.iter().find_map(|(name, objects)| match objects {
        Objects::Rows(matrix) => matrix.first_infinite().map(|(row, column)| match matrix.rows() {
            1 => format!("{name} at position {column}"),
            _ => format!("{name} at row {row}, column {column}"),
        }),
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
        None => value_error(error),
    }
}

pub fn run<T: Send>(
    py: Python,
    threads: Option<usize>,
    inputs: &Inputs,
    kernel: impl FnOnce(&Runner) -> genetempo_core::Result<T> + Send,
) -> PyResult<T> {
    // The environment is read while the GIL keeps Python from changing it.
    let threads = threads.unwrap_or_else(parallel::default_threads);
    let (outcome, raised) = py.detach(|| {
        let raised = Cell::new(None);
        let should_stop = || match Python::try_attach(|py| py.check_signals()) {
            Some(Ok(())) => false,
            Some(Err(error)) => raised.replace(Some(error)).is_none(),
            None => true,
        };
        (kernel(&Runner::interruptible(threads, &should_stop)), raised.take())
    });
    match (outcome, raised) {
        (_, Some(raised)) => Err(raised),
        (Err(Error::Interrupted), None) => {
            Err(PyKeyboardInterrupt::new_err("Python is shutting down"))
        }
        (outcome, None) => outcome.map_err(|error| explain(error, inputs)),
    }
}
