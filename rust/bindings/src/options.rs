//! Keyword options as the core's option types.

use std::str::FromStr;

use genetempo_core::metrics::{self, Entry};
use genetempo_core::{Error, dtw};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::call::python_error;

const DTW_OPTIONS: &str = "cost, steps, radius, itakura, open_begin, open_end, psi, penalty, derivative, normalize, max_dist";

/// One keyword and its value.
struct Keyword<'py> {
    name: String,
    value: Bound<'py, PyAny>,
}

impl<'py> Keyword<'py> {
    /// Those that are not None, which stands for the default.
    fn all(options: &Bound<'py, PyDict>) -> impl Iterator<Item = Self> {
        let given = options.iter().filter(|(_, value)| !value.is_none());
        given.map(|(name, value)| Self { name: name.extract().unwrap_or_default(), value })
    }

    fn complaint(&self, expected: &str) -> String {
        format!("{} must be {expected}, not {:?}", self.name, self.value)
    }

    fn get<T: FromPyObjectOwned<'py>>(&self, expected: &str) -> PyResult<T> {
        self.value.extract().map_err(|_| PyTypeError::new_err(self.complaint(expected)))
    }

    fn count(&self) -> PyResult<usize> {
        let count = self.get::<i64>("a whole number")?.try_into();
        count.map_err(|_| PyValueError::new_err(self.complaint("0 or more")))
    }

    fn choice<T: FromStr<Err = Error>>(&self) -> PyResult<T> {
        self.get::<String>("a name")?.parse().map_err(python_error)
    }

    fn open(&self) -> PyResult<dtw::Open> {
        if self.value.is_instance_of::<PyString>() {
            return self.choice();
        }
        let is_open: bool = self.get("True, False, 'a', 'b' or 'both'")?;
        Ok(dtw::Open { a: 0, b: if is_open { dtw::Open::ANY } else { 0 } })
    }

    /// The slack at a's beginning and end, and then at b's.
    fn slack(&self) -> PyResult<[usize; 4]> {
        let each = self
            .value
            .extract()
            .or_else(|_| self.get("a count, or four of them").map(|all| [all; 4]))?;
        Ok(each.map(|count: usize| count.min(dtw::Open::ANY)))
    }

    fn unknown(&self, metric: &str, known: &str) -> PyErr {
        PyTypeError::new_err(format!("{metric} has no option '{}'; it takes {known}", self.name))
    }
}

pub fn for_dtw(given: &Bound<PyDict>) -> PyResult<dtw::Options> {
    let (mut options, mut slack) = (dtw::Options::default(), [0; 4]);
    for keyword in Keyword::all(given) {
        match keyword.name.as_str() {
            "cost" => options.cost = keyword.choice()?,
            "steps" => options.steps = keyword.choice()?,
            "radius" => options.radius = Some(keyword.count()?),
            "itakura" => options.itakura = Some(keyword.get("a number")?),
            "open_begin" => options.open_begin = keyword.open()?,
            "open_end" => options.open_end = keyword.open()?,
            "psi" => slack = keyword.slack()?,
            "max_dist" => options.max_dist = Some(keyword.get("a number")?),
            "penalty" => options.penalty = keyword.get("a number")?,
            "derivative" => options.derivative = keyword.get("True or False")?,
            "normalize" => options.normalize = keyword.get("True or False")?,
            _ => return Err(keyword.unknown("dtw", DTW_OPTIONS)),
        }
    }
    let (begin, end) = (&mut options.open_begin, &mut options.open_end);
    for (open, count) in [&mut begin.a, &mut end.a, &mut begin.b, &mut end.b].into_iter().zip(slack)
    {
        *open = count.max(*open);
    }
    Ok(options)
}

pub fn for_metric(
    name: &str,
    times: Option<Vec<f64>>,
    given: &Bound<PyDict>,
) -> PyResult<(Entry, metrics::Options)> {
    let metric = Entry::named(name).map_err(python_error)?;
    let mut options = metrics::Options { times, ..Default::default() };
    if metric.names[0] == "dtw" {
        options.dtw = for_dtw(given)?;
        return Ok((metric, options));
    }
    let takes_p = metric.names[0] == "minkowski";
    for keyword in Keyword::all(given) {
        match keyword.name.as_str() {
            "min_overlap" => options.min_overlap = Some(keyword.count()?),
            "p" if takes_p => options.p = Some(keyword.get("a number")?),
            _ => {
                return Err(
                    keyword.unknown(name, if takes_p { "p, min_overlap" } else { "min_overlap" })
                );
            }
        }
    }
    Ok((metric, options))
}
