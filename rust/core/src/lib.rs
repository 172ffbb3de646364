//! Kernels for gene-expression time courses, with no Python in them.
//!
//! Values come in as [`Matrix`] views of slices, where NaN means missing and infinities are
//! refused. A [`Runner`] says how many threads a call may use and when it should stop; results
//! have the same bits at any thread count.
//!
//! ```
//! use genetempo_core::{Matrix, Runner, dtw};
//!
//! let (a, b) = ([0.0, 1.0, 4.0, 1.0], [2.0, 6.0, 0.0, 0.0]);
//! let options = dtw::Options { cost: "sqeuclidean".parse()?, ..Default::default() };
//! let distance = dtw::distance(Matrix::row(&a), Matrix::row(&b), &options, &Runner::new(1))?;
//! assert_eq!(distance, 11.0);
//! # Ok::<(), genetempo_core::Error>(())
//! ```

pub mod clustering;
pub mod dtw;
mod error;
pub mod hmm;
pub mod imputation;
mod ladder;
pub mod linear_model;
mod matrix;
pub mod metrics;
pub mod ontology;
pub mod pairwise;
pub mod parallel;
pub mod periodicity;
pub mod placement;
mod random;
pub mod regulation;
pub mod resample;
pub mod separation;
pub mod simd;

pub use error::{Error, Result, free_memory};
pub use matrix::Matrix;
pub use parallel::Runner;
