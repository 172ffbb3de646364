//! `genetempo._core`: converts arrays and errors, and releases the GIL. No arithmetic.

mod arrays;
mod call;
mod clustering;
mod distances;
mod evaluation;
mod hmm;
mod imputation;
mod linear_model;
mod options;
mod permutation;
mod placement;

use pyo3::prelude::*;

/// The compiled kernels. Private: `genetempo.kernels` is their interface.
// NumPy arrays are read in place, and nothing here has been tested without the GIL.
#[pymodule(gil_used = true)]
mod _core {
    use genetempo_core::simd::{self, Level};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::clustering::{k_means, k_medoids};
    #[pymodule_export]
    use crate::distances::{
        align, align_all, align_costs, barycenter, distances, dtw, dtw_totals, metrics, nearest,
        within,
    };
    #[pymodule_export]
    use crate::evaluation::{ibsa, isa, ontology_distances};
    #[pymodule_export]
    use crate::hmm::{baum_welch, forward_backward, viterbi};
    #[pymodule_export]
    use crate::imputation::{impute_by_regression, impute_from_donors};
    #[pymodule_export]
    use crate::linear_model::least_squares;
    #[pymodule_export]
    use crate::permutation::{
        mantel, periodicity_test, permanova, permutation_test, regulation_test,
    };
    #[pymodule_export]
    use crate::placement::bend;

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// The thread count that the environment asks for, or else the number of cores.
    #[pyfunction]
    fn default_threads() -> usize {
        genetempo_core::parallel::default_threads()
    }

    /// The bytes that can still be used.
    #[pyfunction]
    fn free_memory() -> u64 {
        genetempo_core::free_memory()
    }

    /// The SIMD levels of this CPU, best first.
    #[pyfunction]
    fn simd_levels() -> Vec<&'static str> {
        Level::available().map(Level::name).collect()
    }

    /// Makes the whole process use one of them.
    #[pyfunction]
    fn set_simd_level(name: &str) -> PyResult<()> {
        simd::set_level(name).map_err(crate::call::python_error)
    }
}
