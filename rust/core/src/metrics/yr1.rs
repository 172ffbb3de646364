//! YR1 and YS1: a correlation, agreement in the signs of the slopes, and matching extremes.

use super::formula::{Formula, Pair, Side};
use super::profile::{Steps, one_minus};
use super::ranks::Ranker;
use crate::simd::*;

/// Features: the correlation's `n`; one over the number of intervals; the positions of the first
/// minimum and maximum; then for every 32 points a word with a rising and a falling bit each.
pub(super) struct Trend<C>(pub C);

const POINTS_PER_WORD: usize = 32;

impl<C: Formula> Formula for Trend<C> {
    fn width(&self, points: usize) -> usize {
        points + 3 + points.div_ceil(POINTS_PER_WORD)
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        ranker: &mut Ranker,
    ) {
        let (correlation, shape) = features.split_at_mut(points.len());
        let mut steps = Steps::new(simd);
        let (mut least, mut most) = (splat(simd, f64::INFINITY), splat(simd, f64::NEG_INFINITY));
        let [mut intervals, mut at_least, mut at_most, mut position] = [splat(simd, 0.0); 4];
        for (chunk, word) in points.chunks(POINTS_PER_WORD).zip(&mut shape[3..]) {
            let mut signs = Words::splat(simd, 0);
            for point in chunk {
                let x = point.load(simd);
                let change = steps.to(x);
                let rising = change.simd_gt(0.0).to_vector().cast_unsigned() & 1;
                let falling =
                    change.simd_lt(0.0).to_vector().cast_unsigned() & (1 << POINTS_PER_WORD);
                signs = (signs << 1_u32) | rising | falling;
                intervals += if_observed(change, splat(simd, 1.0), 0.0);
                at_least = x.simd_lt(least).select(position, at_least);
                at_most = x.simd_gt(most).select(position, at_most);
                (least, most, position) = (lesser(least, x), greater(most, x), position + 1.0);
            }
            word.store_words(signs);
        }
        shape[0].store(intervals.recip());
        shape[1].store(at_least);
        shape[2].store(at_most);
        self.0.describe(simd, points, correlation, ranker);
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        let count = self.width(pair.points) - pair.points;
        let (a, b) = (pair.a.part(pair.points, count), pair.b.part(pair.points, count));
        let mut unlike = Words::splat(simd, 0);
        for word in 3..count {
            let differing = a.at(simd, word).to_bits() ^ b.at(simd, word).to_bits();
            unlike += ((differing | differing << POINTS_PER_WORD as u32) >> POINTS_PER_WORD as u32)
                .count_ones();
        }
        let slopes = counts_as_floats(unlike) * b.at(simd, 0);
        let extremes = ones(simd, a.at(simd, 1).simd_ne(b.at(simd, 1)))
            + ones(simd, a.at(simd, 2).simd_ne(b.at(simd, 2)));
        (one_minus(pair.total, pair.points) + slopes + extremes * 0.5) * 0.25
    }
}
