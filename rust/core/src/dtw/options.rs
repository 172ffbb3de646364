//! The options that distance, path, all-pairs and nearest-neighbour DTW share.

use std::ops::Range;
use std::str::FromStr;

use super::Steps;
use crate::error::{Error, Result, choose, ensure};

/// The distance between two time points, over their genes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Cost {
    #[default]
    Euclidean,
    Squared,
    Manhattan,
    Chebyshev,
    Pearson,
    Cosine,
}

impl FromStr for Cost {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let costs = [
            ("euclidean", Self::Euclidean),
            ("sqeuclidean", Self::Squared),
            ("squared", Self::Squared),
            ("manhattan", Self::Manhattan),
            ("cityblock", Self::Manhattan),
            ("chebyshev", Self::Chebyshev),
            ("pearson", Self::Pearson),
            ("correlation", Self::Pearson),
            ("cosine", Self::Cosine),
        ];
        choose("cost", name, costs.into_iter())
    }
}

/// How many points of each series may stay unmatched at one end of the path.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Open {
    /// Of the first.
    pub a: usize,
    /// Of the second. With both its ends wholly open, the first is searched for within it.
    pub b: usize,
}

impl Open {
    /// As many points as any series has.
    pub const ANY: usize = usize::MAX / 4;
}

impl FromStr for Open {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let sides =
            [("a", (Self::ANY, 0)), ("b", (0, Self::ANY)), ("both", (Self::ANY, Self::ANY))];
        choose("open side", name, sides.into_iter()).map(|(a, b)| Self { a, b })
    }
}

/// How to warp. The default is plain, unconstrained DTW.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Options {
    /// The local cost.
    pub cost: Cost,
    /// The step pattern.
    pub steps: Steps,
    /// Keeps to |i - j| <= radius, widened by the difference in length.
    pub radius: Option<usize>,
    /// Keeps within the Itakura parallelogram of this greatest slope.
    pub itakura: Option<f64>,
    /// Lets the path start late in a series.
    pub open_begin: Open,
    /// Lets the path stop early in a series.
    pub open_end: Open,
    /// Added for each move off the diagonal.
    pub penalty: f64,
    /// Compares slopes, as Keogh and Pazzani's derivative DTW does.
    pub derivative: bool,
    /// Divides by both lengths, or by the first under asymmetric steps.
    pub normalize: bool,
    /// A greater distance is given as infinite, and is abandoned as soon as that is certain.
    pub max_dist: Option<f64>,
}

impl Options {
    pub(super) fn check(&self) -> Result<()> {
        let (penalty, slope) = (self.penalty, self.itakura.unwrap_or(1.0));
        ensure!((0.0..1e300).contains(&penalty), "penalty must be 0 or more, not {penalty}");
        ensure!((1.0..1e100).contains(&slope), "itakura must be a slope of 1 or more, not {slope}");
        ensure!(
            self.radius.is_none() || self.itakura.is_none(),
            "give radius or itakura, not both"
        );
        ensure!(
            self.itakura.is_none() || [self.open_begin, self.open_end] == [Open::default(); 2],
            "the Itakura window pins both ends; use radius with open_begin, open_end or psi"
        );
        ensure!(self.max_dist.is_none_or(|most| most >= 0.0), "max_dist must be 0 or more");
        Ok(())
    }

    /// Whether the two series may change places. The Itakura window is rounded by rows.
    pub(super) fn is_symmetric(&self) -> bool {
        let alike = [self.open_begin, self.open_end].iter().all(|open| open.a == open.b);
        alike && !self.steps.pattern().asymmetric && self.itakura.is_none()
    }

    pub(super) fn has_window(&self) -> bool {
        self.radius.is_some() || self.itakura.is_some()
    }

    /// The columns that a path may visit in `row` of an `n` x `m` grid. Never empty, and neither
    /// end moves left as the row grows.
    #[inline]
    pub(super) fn window(&self, row: usize, n: usize, m: usize) -> Range<usize> {
        match (self.radius, self.itakura) {
            (Some(radius), _) => {
                let radius = radius.min(n + m);
                let (behind, ahead) = (radius + n.saturating_sub(m), radius + m.saturating_sub(n));
                row.saturating_sub(behind)..m.min(row + ahead + 1)
            }
            (None, Some(slope)) if n > 1 && m > 1 => parallelogram(row, n, m, slope),
            _ => 0..m,
        }
    }

    /// Roughly how many cells the window holds.
    pub(super) fn cells(&self, n: usize, m: usize) -> f64 {
        n as f64 * self.window(n / 2, n, m).len() as f64
    }

    fn divisor(&self, n: usize, m: usize) -> f64 {
        match (self.normalize, self.steps.pattern().asymmetric) {
            (false, _) => 1.0,
            (true, true) => n as f64,
            (true, false) => (n + m) as f64,
        }
    }

    /// The distance for a path's total.
    #[inline]
    pub(super) fn distance(&self, total: f64, n: usize, m: usize) -> f64 {
        let distance = if self.normalize { total / self.divisor(n, m) } else { total };
        if self.max_dist.is_some_and(|most| distance > most) { f64::INFINITY } else { distance }
    }

    /// The total past which a distance exceeds `max_dist` or `bound`. Totals only grow along a
    /// path, so the least on a front across the grid is a lower bound of the distance.
    pub(super) fn limit(&self, bound: f64, n: usize, m: usize) -> f64 {
        self.max_dist.map_or(bound, |most| most.min(bound)) * self.divisor(n, m) * (1.0 + 1e-12)
    }
}

/// The cells within `slope` of the diagonal's own slope, as seen from both corners, together with
/// those on the diagonal, so that short series of unequal length stay connected.
fn parallelogram(row: usize, n: usize, m: usize, slope: f64) -> Range<usize> {
    const SLACK: f64 = 1e-9;
    let (i, last_row, last_column) = (row as f64, (n - 1) as f64, (m - 1) as f64);
    let (steep, shallow) = (slope * m as f64 / n as f64, m as f64 / n as f64 / slope);
    let low = (shallow * i).max(last_column - steep * (last_row - i));
    let high = (steep * i).min(last_column - shallow * (last_row - i));
    let (middle, half) = (i * last_column / last_row, 0.5 * (last_column / last_row).max(1.0));
    let first = (low.min(middle - half) - SLACK).ceil() as usize;
    first..m.min((high.max(middle + half) + SLACK) as usize + 1)
}
