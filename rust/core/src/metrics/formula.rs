//! What a point-by-point metric has to say about itself.
//!
//! Eight rows sit side by side in a panel, one per lane. `describe` turns their points into
//! features, once; a pair then costs a fold over `add_term` and one `finish`. Pairs with gaps go
//! through the same three functions, after both rows lose the points that either lacks, unless
//! `across_gaps` has a quicker way.

use super::ranks::Ranker;
use crate::parallel::Watch;
use crate::simd::*;

pub(crate) trait Formula: Sync {
    /// The fewest shared points that give a defined distance.
    const MIN_OVERLAP: usize = 3;
    /// Consecutive features that one term reads.
    const SPAN: usize = 1;
    /// Whether features of whole rows are enough for `finish` to leave out missing points.
    const HANDLES_GAPS: bool = false;
    /// Whether `finish` is a square root, which is slow but can run beside the next pairs' fold.
    const ENDS_IN_ROOT: bool = false;

    /// Features per row.
    fn width(&self, points: usize) -> usize {
        points
    }

    /// How many terms to fold, from the first feature on.
    fn terms(&self, points: usize) -> usize {
        points
    }

    /// Rough nanoseconds per pair.
    fn work(&self, points: usize) -> f64 {
        0.5 + 0.05 * points as f64
    }

    /// Fills `features`, and may overwrite `points`. A missing point must add nothing to the fold.
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        ranker: &mut Ranker,
    );

    /// By default the fold is a dot product.
    #[inline(always)]
    fn add_term<S: Simd>(&self, total: Lanes<S>, a: impl Side, b: &[Slot]) -> Lanes<S> {
        a.at(total.simd, 0).mul_add(b.at(total.simd, 0), total)
    }

    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S>;

    /// The distances from `row` to `panel`, straight from their points, and how many each pair
    /// shares. A lane left NaN, as all are by default, is described anew.
    #[inline(always)]
    fn across_gaps<S: Simd>(&self, simd: S, row: &[f64], _panel: &[Slot]) -> (Lanes<S>, Lanes<S>) {
        (splat(simd, f64::NAN), splat(simd, row.len() as f64))
    }
}

/// Eight pairs whose terms are folded.
pub(crate) struct Pair<'a, 'w, S: Simd, A> {
    pub total: Lanes<S>,
    pub a: A,
    pub b: &'a [Slot],
    /// The length of a row, missing points included.
    pub points: usize,
    pub min_overlap: usize,
    /// For a `finish` so long that it must look for a stop signal itself.
    pub watch: &'a mut Watch<'w>,
}

/// The features of one side of eight pairs.
pub(crate) trait Side: Copy {
    fn at<S: Simd>(self, simd: S, feature: usize) -> Lanes<S>;

    /// `count` features from `start` on. Cutting first lifts bounds checks out of a loop.
    fn part(self, start: usize, count: usize) -> Self;
}

/// A different row in each lane.
impl Side for &[Slot] {
    #[inline(always)]
    fn at<S: Simd>(self, simd: S, feature: usize) -> Lanes<S> {
        self[feature].load(simd)
    }

    #[inline(always)]
    fn part(self, start: usize, count: usize) -> Self {
        &self[start..][..count]
    }
}

/// One row of a panel, in every lane.
#[derive(Clone, Copy)]
pub(crate) struct Broadcast<'a> {
    pub panel: &'a [Slot],
    pub lane: usize,
}

impl Side for Broadcast<'_> {
    #[inline(always)]
    fn at<S: Simd>(self, simd: S, feature: usize) -> Lanes<S> {
        splat(simd, self.panel[feature].0[self.lane % LANES])
    }

    #[inline(always)]
    fn part(self, start: usize, count: usize) -> Self {
        Self { panel: self.panel.part(start, count), ..self }
    }
}
