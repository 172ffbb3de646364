//! Pearson, Spearman and cosine: one minus the cosine of raw, centred or ranked rows.

use super::formula::{Formula, Pair, Side};
use super::profile::{Extent, normalize, standardize, within_correlation_range};
use super::ranks::Ranker;
use crate::simd::*;

pub(crate) struct Pearson;

impl Formula for Pearson {
    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        standardize(simd, points, features);
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, _: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        within_correlation_range(pair.total)
    }
}

pub(crate) struct Spearman;

impl Formula for Spearman {
    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        ranker: &mut Ranker,
    ) {
        ranker.rank(simd, points);
        normalize(points, splat(simd, 0.0), splat(simd, 1.0), features);
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        Pearson.finish(simd, pair)
    }
}

pub(crate) struct Cosine;

impl Formula for Cosine {
    const MIN_OVERLAP: usize = 1;

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        let extent = Extent::of(simd, points);
        let largest = extent.most.max(-extent.least);
        normalize(points, splat(simd, 0.0), largest.recip(), features);
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        Pearson.finish(simd, pair)
    }
}
