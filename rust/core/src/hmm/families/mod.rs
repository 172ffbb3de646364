//! The families of emissions. Each says how likely a point is, what to sum, and how to update.

mod categorical;
mod gaussian;
mod poisson;

pub(super) use categorical::Categorical;
pub(super) use gaussian::{Diagonal, Full};
pub(super) use poisson::Poisson;

use super::training::Training;
use crate::Matrix;
use crate::error::{Error, Result, choose, ensure};
use crate::simd::*;

/// Which distribution the states emit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// Independent Gaussians.
    #[default]
    Diagonal,
    /// The same, trained to one variance a state.
    Spherical,
    /// Gaussians with a covariance matrix each.
    Full,
    /// The same, trained to one matrix for all states.
    Tied,
    /// Independent counts.
    Poisson,
    /// One of some symbols, numbered from 0.
    Categorical,
}

impl std::str::FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        use Kind::*;
        let kinds = [
            ("diag", Diagonal),
            ("spherical", Spherical),
            ("full", Full),
            ("tied", Tied),
            ("poisson", Poisson),
            ("categorical", Categorical),
        ];
        choose("kind of emissions", name, kinds.into_iter())
    }
}

/// The parameters of the emissions, state by state.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Emitter {
    /// Their family.
    pub kind: Kind,
    /// The means, the rates, or the symbols' probabilities.
    pub means: Vec<f64>,
    /// For Gaussians, the variances or the covariance matrices.
    pub variances: Vec<f64>,
}

pub(super) trait Family {
    fn check(emitter: &Emitter, states: usize, rows: Matrix) -> Result<()>;

    /// What `log_density` reads for one state, given its means and variances.
    fn table(means: &[f64], variances: &[f64]) -> Vec<f64>;

    /// How many sums a state with this many means has.
    fn sums(means: usize) -> usize;

    /// The part of the log-density that all states share.
    #[inline(always)]
    fn base<S: Simd>(simd: S, _point: &[Slot]) -> Lanes<S> {
        splat(simd, 0.0)
    }

    /// The rest. A missing value adds nothing.
    fn log_density<S: Simd>(simd: S, point: &[Slot], table: &[Slot]) -> Lanes<S>;

    fn add<S: Simd>(point: &[Slot], weight: Lanes<S>, table: &[Slot], sums: &mut [Slot]);

    /// `sums` are state by state.
    fn maximize(emitter: &mut Emitter, sums: &[f64], training: &Training);
}

/// Evaluates `$body` with `$family` naming the [`Family`] of `$kind`.
macro_rules! with_family {
    ($kind:expr, $family:ident => $body:expr) => {{
        use $crate::hmm::families::{Categorical, Diagonal, Full, Kind, Poisson};
        match $kind {
            Kind::Diagonal | Kind::Spherical => {
                type $family = Diagonal;
                $body
            }
            Kind::Full | Kind::Tied => {
                type $family = Full;
                $body
            }
            Kind::Poisson => {
                type $family = Poisson;
                $body
            }
            Kind::Categorical => {
                type $family = Categorical;
                $body
            }
        }
    }};
}
pub(super) use with_family;

fn check_means(emitter: &Emitter, states: usize, columns: usize, variances: usize) -> Result<()> {
    ensure!(
        columns > 0
            && emitter.means.len() == states * columns
            && emitter.variances.len() == states * variances,
        "X has {columns} dimensions, and the model's {states} states have another number"
    );
    ensure!(emitter.means.iter().all(|mean| mean.is_finite()), "the means must be finite");
    Ok(())
}

fn is_count(value: f64) -> bool {
    // Adding 2^52 rounds to a whole number, where `fract` would be a call.
    const ROUNDER: f64 = (1_u64 << 52) as f64;
    value.is_nan() | ((0.0..ROUNDER).contains(&value) & (value + ROUNDER - ROUNDER == value))
}
