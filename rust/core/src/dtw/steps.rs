//! The step patterns, and the one recurrence that every form of DTW evaluates.

use std::ops::{Add, Mul};
use std::str::FromStr;

use crate::error::{Error, Result, choose};
use crate::simd::*;

/// No step reaches further back than this along either series.
pub(super) const REACH: usize = 3;

/// A way into a cell. Offsets count back from it, as (rows, columns).
#[derive(Debug)]
pub(super) struct Step {
    pub from: (usize, usize),
    /// The cells passed on the way, in order, with the weights of their costs.
    pub via: &'static [(usize, usize, f64)],
    /// The weight of the cell's own cost.
    weight: f64,
}

const fn step(from: (usize, usize), via: &'static [(usize, usize, f64)], weight: f64) -> Step {
    Step { from, via, weight }
}

#[derive(Debug)]
pub(super) struct Pattern {
    pub name: &'static str,
    /// In order of preference on ties.
    pub steps: &'static [Step],
    /// Whether the weights along any path sum to the first length, not to both.
    pub asymmetric: bool,
}

const fn symmetric(name: &'static str, steps: &'static [Step]) -> Pattern {
    Pattern { name, steps, asymmetric: false }
}

const fn asymmetric(name: &'static str, steps: &'static [Step]) -> Pattern {
    Pattern { name, steps, asymmetric: true }
}

const THIRD: f64 = 1.0 / 3.0;

/// The names are dtw-python's; those with a P are the slope constraints of Sakoe and Chiba (1978).
#[rustfmt::skip]
pub(super) const PATTERNS: [Pattern; 10] = [
    symmetric("symmetric1", &[step((1, 1), &[], 1.0), step((1, 0), &[], 1.0), step((0, 1), &[], 1.0)]),
    symmetric("symmetric2", &[step((1, 1), &[], 2.0), step((1, 0), &[], 1.0), step((0, 1), &[], 1.0)]),
    asymmetric("asymmetric", &[step((1, 1), &[], 1.0), step((1, 0), &[], 1.0), step((1, 2), &[], 1.0)]),
    asymmetric("asymmetricP0", &[step((1, 1), &[], 1.0), step((1, 0), &[], 1.0), step((0, 1), &[], 0.0)]),
    symmetric("symmetricP05", &[
        step((1, 1), &[], 2.0),
        step((2, 1), &[(1, 0, 2.0)], 1.0),
        step((1, 2), &[(0, 1, 2.0)], 1.0),
        step((3, 1), &[(2, 0, 2.0), (1, 0, 1.0)], 1.0),
        step((1, 3), &[(0, 2, 2.0), (0, 1, 1.0)], 1.0),
    ]),
    asymmetric("asymmetricP05", &[
        step((1, 1), &[], 1.0),
        step((2, 1), &[(1, 0, 1.0)], 1.0),
        step((1, 2), &[(0, 1, 0.5)], 0.5),
        step((3, 1), &[(2, 0, 1.0), (1, 0, 1.0)], 1.0),
        step((1, 3), &[(0, 2, THIRD), (0, 1, THIRD)], THIRD),
    ]),
    symmetric("symmetricP1", &[
        step((1, 1), &[], 2.0),
        step((2, 1), &[(1, 0, 2.0)], 1.0),
        step((1, 2), &[(0, 1, 2.0)], 1.0),
    ]),
    asymmetric("asymmetricP1", &[
        step((1, 1), &[], 1.0),
        step((2, 1), &[(1, 0, 1.0)], 1.0),
        step((1, 2), &[(0, 1, 0.5)], 0.5),
    ]),
    symmetric("symmetricP2", &[
        step((1, 1), &[], 2.0),
        step((3, 2), &[(2, 1, 2.0), (1, 0, 2.0)], 1.0),
        step((2, 3), &[(1, 2, 2.0), (0, 1, 2.0)], 1.0),
    ]),
    asymmetric("asymmetricP2", &[
        step((1, 1), &[], 1.0),
        step((3, 2), &[(2, 1, 1.0), (1, 0, 1.0)], 1.0),
        step((2, 3), &[(1, 2, 2.0 * THIRD), (0, 1, 2.0 * THIRD)], 2.0 * THIRD),
    ]),
];

/// A step pattern, parsed from its name. The default is `symmetric1`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Steps(pub(super) usize);

impl FromStr for Steps {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let names = PATTERNS.iter().map(|pattern| pattern.name).zip(0..);
        choose("steps", name, names.chain([("symmetricP0", 1)])).map(Self)
    }
}

impl Steps {
    pub(super) fn pattern(self) -> &'static Pattern {
        &PATTERNS[self.0]
    }
}

/// Evaluates `$body` with the constant `$index` set to the position of `$steps` in [`PATTERNS`],
/// so that each pattern's recurrence is compiled to straight code.
macro_rules! with_pattern {
    ($steps:expr, $index:ident => $body:expr) => {
        with_pattern!(@cases $steps, $index, $body, 0 1 2 3 4 5 6 7 8 9)
    };
    (@cases $steps:expr, $index:ident, $body:expr, $($value:literal)+) => {
        match $steps.0 {
            $($value => {
                const $index: usize = $value;
                $body
            })+
            _ => unreachable!("steps are positions in PATTERNS"),
        }
    };
}
pub(super) use with_pattern;

/// What lies behind a cell, by (rows back, columns back). `T` is one value or a vector of them.
pub(super) trait Neighborhood<T> {
    fn total(&self, rows: usize, columns: usize) -> T;
    fn cost(&self, rows: usize, columns: usize) -> T;
}

impl Pattern {
    /// The weight that every step gives the cell's own cost, added once after the minimum.
    pub const fn common_weight(&self) -> f64 {
        let (mut least, mut index) = (f64::INFINITY, 0);
        while index < self.steps.len() {
            least = least.min(self.steps[index].weight);
            index += 1;
        }
        least
    }

    /// The most rows, and the most rows plus columns, that a step reaches back.
    pub const fn depth(&self) -> (usize, usize) {
        let (mut rows, mut diagonals, mut index) = (0, 0, 0);
        while index < self.steps.len() {
            let (down, across) = self.steps[index].from;
            rows = if down > rows { down } else { rows };
            diagonals = if down + across > diagonals { down + across } else { diagonals };
            index += 1;
        }
        (rows, diagonals)
    }
}

impl Step {
    /// The total on arriving by this step, short of the pattern's common weight.
    #[inline(always)]
    pub fn arrival<T>(&self, behind: &impl Neighborhood<T>, common: f64, penalty: Option<f64>) -> T
    where
        T: Add<Output = T> + Add<f64, Output = T> + Mul<f64, Output = T>,
    {
        let mut total = behind.total(self.from.0, self.from.1);
        unroll!(index in [0, 1] {
            if let Some(&(rows, columns, weight)) = self.via.get(index) {
                total = total + behind.cost(rows, columns) * weight;
            }
        });
        if self.weight > common {
            total = total + behind.cost(0, 0) * (self.weight - common);
        }
        match (penalty, self.from.0.abs_diff(self.from.1)) {
            (Some(penalty), warps @ 1..) => total + penalty * warps as f64,
            _ => total,
        }
    }
}

/// The least total into eight cells at once.
#[inline(always)]
pub(super) fn recurrence<S: Simd, const P: usize>(
    behind: &impl Neighborhood<Lanes<S>>,
    penalty: Option<f64>,
) -> Lanes<S> {
    let (steps, common) = const { (PATTERNS[P].steps, PATTERNS[P].common_weight()) };
    let mut least = steps[0].arrival(behind, common, penalty);
    unroll!(index in [1, 2, 3, 4] {
        if let Some(step) = steps.get(index) {
            least = least.min(step.arrival(behind, common, penalty));
        }
    });
    let cost = behind.cost(0, 0);
    // A step that costs nothing still may not enter a barred cell.
    if common > 0.0 {
        least + cost * common
    } else {
        cost.simd_lt(f64::INFINITY).select(least, cost)
    }
}
