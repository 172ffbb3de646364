//! Distance matrices, neighbours and DTW.

use genetempo_core::metrics::METRICS;
use genetempo_core::pairwise::{Job, Objects, Output};
use genetempo_core::{Matrix, Runner, dtw as warping};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadwriteArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Floats, Vector, matrices, matrix};
use crate::{call, options};

/// A pair of under about 50 microseconds keeps the GIL, which could take far longer to get back.
const BRIEF: usize = 500_000;

/// The objects to compare: the rows of one array, or a list of series.
#[derive(FromPyObject)]
pub enum Set<'py> {
    Rows(Floats<'py>),
    Series(Vec<Floats<'py>>),
}

impl Set<'_> {
    fn objects<'a>(&'a self, name: &str, views: &'a mut Vec<Matrix<'a>>) -> PyResult<Objects<'a>> {
        match self {
            Self::Rows(array) => matrix(array, name).map(Objects::Rows),
            Self::Series(arrays) => {
                *views = matrices(arrays, &format!("each series in {name}"))?;
                Ok(Objects::Series(views))
            }
        }
    }
}

/// What to compare and how; the Python class of the same name.
#[derive(FromPyObject)]
pub struct Request<'py> {
    a: (String, Set<'py>),
    b: Option<(String, Set<'py>)>,
    metric: String,
    times: Option<Vec<f64>>,
    options: Bound<'py, PyDict>,
    control: call::Control,
}

impl Request<'_> {
    fn run(self, output: Output) -> PyResult<()> {
        let (metric, options) = options::for_metric(&self.metric, self.times, &self.options)?;
        let (mut a_views, mut b_views) = (Vec::new(), Vec::new());
        let mut inputs = vec![(&*self.a.0, self.a.1.objects(&self.a.0, &mut a_views)?)];
        if let Some((name, set)) = &self.b {
            inputs.push((name, set.objects(name, &mut b_views)?));
        }
        let (a, b) = (inputs[0].1, inputs.get(1).map(|input| input.1));
        call::run(self.options.py(), self.control, &inputs, |runner| {
            metric.run(Job { a, b, output, runner }, &options)
        })
    }
}

#[derive(FromPyObject)]
pub enum Out<'py> {
    Doubles(PyReadwriteArrayDyn<'py, f64>),
    Singles(PyReadwriteArrayDyn<'py, f32>),
}

/// Each metric's names, and whether it suits time courses only.
#[pyfunction]
pub fn metrics() -> Vec<(Vec<&'static str>, bool)> {
    METRICS.iter().map(|entry| (entry.names.to_vec(), entry.time_course)).collect()
}

#[pyfunction]
pub fn distances(request: Request, mut out: Out) -> PyResult<()> {
    request.run(match &mut out {
        Out::Doubles(out) => Output::Doubles(out.as_slice_mut()?),
        Out::Singles(out) => Output::Singles(out.as_slice_mut()?),
    })
}

#[pyfunction]
pub fn nearest(
    request: Request,
    k: usize,
    mut indices: PyReadwriteArrayDyn<i64>,
    mut distances: PyReadwriteArrayDyn<f64>,
) -> PyResult<()> {
    let (indices, distances) = (indices.as_slice_mut()?, distances.as_slice_mut()?);
    request.run(Output::Nearest { k, indices, distances })
}

fn one_pair<T: Send>(
    (a, b): (Floats, Floats),
    options: &Bound<PyDict>,
    kernel: fn(Matrix, Matrix, &warping::Options, &Runner) -> genetempo_core::Result<T>,
) -> PyResult<T> {
    let (py, a, b, options) =
        (options.py(), matrix(&a, "a")?, matrix(&b, "b")?, options::for_dtw(options)?);
    let inputs = [("a", Objects::Rows(a)), ("b", Objects::Rows(b))];
    if ((a.rows() + 16) * a.columns()).saturating_mul(b.columns()) < BRIEF {
        return kernel(a, b, &options, &Runner::new(1))
            .map_err(|error| call::explain(error, &inputs));
    }
    call::run(py, call::SERIAL, &inputs, |runner| kernel(a, b, &options, runner))
}

#[pyfunction]
pub fn dtw(a: Floats, b: Floats, options: &Bound<PyDict>) -> PyResult<f64> {
    one_pair((a, b), options, warping::distance)
}

#[pyfunction]
pub fn align<'py>(a: Floats, b: Floats, options: &Bound<'py, PyDict>) -> PyResult<Aligned<'py>> {
    Ok(aligned(options.py(), one_pair((a, b), options, warping::align)?))
}

type Aligned<'py> = (f64, Bound<'py, PyArray2<isize>>, Vector<'py>);

fn aligned(py: Python, alignment: warping::Alignment) -> Aligned {
    let cells = alignment.path.into_iter().map(|cell| cell.map(|index| index as isize));
    let path = Array2::from(cells.collect::<Vec<_>>()).into_pyarray(py);
    (alignment.distance, path, alignment.costs.into_pyarray(py))
}

#[pyfunction]
pub fn align_all<'py>(
    py: Python<'py>,
    series: Vec<Floats>,
    options: &Bound<PyDict>,
    control: call::Control,
) -> PyResult<Vec<Aligned<'py>>> {
    let (series, options) = (matrices(&series, "each series")?, options::for_dtw(options)?);
    let inputs = [("series", Objects::Series(&series))];
    let all =
        call::run(py, control, &inputs, |runner| warping::align_all(&series, &options, runner))?;
    Ok(all.into_iter().map(|alignment| aligned(py, alignment)).collect())
}

#[pyfunction]
pub fn align_costs<'py>(
    py: Python<'py>,
    costs: Floats,
    options: &Bound<PyDict>,
) -> PyResult<Aligned<'py>> {
    let (costs, options) = (matrix(&costs, "cost_matrix")?, options::for_dtw(options)?);
    let alignment =
        call::run(py, call::SERIAL, &[], |runner| warping::align_costs(costs, &options, runner))?;
    Ok(aligned(py, alignment))
}
