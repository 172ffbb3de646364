//! Distance matrices, neighbours and DTW.

use genetempo_core::metrics::METRICS;
use genetempo_core::metrics::sparse::SparseRows;
use genetempo_core::pairwise::{Job, Objects, Output};
use genetempo_core::{Matrix, Runner, dtw as warping};
use numpy::ndarray::Array2;
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArrayDyn, PyReadwriteArrayDyn,
};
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
    Singles(PyReadonlyArrayDyn<'py, f32>),
    Sparse {
        starts: PyReadonlyArray1<'py, i64>,
        indices: PyReadonlyArray1<'py, i32>,
        values: Floats<'py>,
        columns: usize,
    },
    Series(Vec<Floats<'py>>),
}

impl Set<'_> {
    fn objects<'a>(&'a self, name: &str, views: &'a mut Vec<Matrix<'a>>) -> PyResult<Objects<'a>> {
        match self {
            Self::Rows(array) => matrix(array, name).map(Objects::Rows),
            Self::Singles(array) => matrix(array, name).map(Objects::Singles),
            Self::Sparse { starts, indices, values, columns } => {
                let rows = SparseRows::new(
                    starts.as_slice()?,
                    indices.as_slice()?,
                    values.as_slice()?,
                    *columns,
                );
                rows.map(Objects::Sparse).map_err(call::python_error)
            }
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
    weights: Option<Vec<f64>>,
    single: bool,
}

impl Request<'_> {
    fn run(self, output: Output) -> PyResult<()> {
        let (metric, options) = options::for_metric(&self.metric, self.times, &self.options)?;
        let options = genetempo_core::metrics::Options {
            weights: self.weights,
            single: self.single,
            ..options
        };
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

/// Each metric's names, and whether it suits time courses only, and reads singles and sparse rows.
#[pyfunction]
pub fn metrics() -> Vec<(Vec<&'static str>, bool, bool, bool)> {
    METRICS
        .iter()
        .map(|entry| (entry.names.to_vec(), entry.time_course, entry.singles, entry.sparse))
        .collect()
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

type Positions<'py> = Bound<'py, PyArray1<i32>>;

#[pyfunction]
pub fn within<'py>(
    py: Python<'py>,
    request: Request,
    radius: f64,
) -> PyResult<(Positions<'py>, Positions<'py>, Vector<'py>)> {
    let mut pairs = Vec::new();
    request.run(Output::Within { radius, pairs: &mut pairs })?;
    Ok((
        PyArray1::from_iter(py, pairs.iter().map(|pair| pair.0 as i32)),
        PyArray1::from_iter(py, pairs.iter().map(|pair| pair.1 as i32)),
        PyArray1::from_iter(py, pairs.iter().map(|pair| pair.2)),
    ))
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

#[pyfunction]
pub fn dtw_totals<'py>(
    a: Floats,
    b: Floats,
    options: &Bound<'py, PyDict>,
) -> PyResult<Vector<'py>> {
    Ok(one_pair((a, b), options, warping::totals)?.into_pyarray(options.py()))
}

#[pyfunction]
pub fn barycenter(
    series: Set,
    mut centre: PyReadwriteArrayDyn<f64>,
    stop: (usize, f64),
    options: &Bound<PyDict>,
    control: call::Control,
) -> PyResult<()> {
    let (mut views, centre, settings) =
        (Vec::new(), centre.as_slice_mut()?, options::for_dtw(options)?);
    let objects = series.objects("series", &mut views)?;
    let series = match objects {
        Objects::Rows(rows) => (0..rows.rows()).map(|row| rows.slice(row..row + 1)).collect(),
        Objects::Series(series) => series.to_vec(),
        _ => Vec::new(),
    };
    call::run(options.py(), control, &[("series", objects)], |runner| {
        warping::barycenter(&series, centre, stop, &settings, runner)
    })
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
