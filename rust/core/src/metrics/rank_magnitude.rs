//! The rank-magnitude correlation, averaged over both directions.
//!
//! With centred ranks R, and magnitudes m scaled so that a row's own sum of R m is 1, the
//! distance is half the sum of (R_a - R_b)(m_a - m_b).

use super::formula::{Formula, Pair, Side};
use super::profile::{Extent, within_correlation_range};
use super::ranks::Ranker;
use crate::simd::*;

pub(super) struct RankMagnitude;

impl Formula for RankMagnitude {
    const SPAN: usize = 2;

    fn width(&self, points: usize) -> usize {
        2 * points
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        ranker: &mut Ranker,
    ) {
        let extent = Extent::of(simd, points);
        let (mean, scale) = (extent.mean(), extent.inverse_range());
        let (features, _) = features.as_chunks_mut::<2>();
        for (point, [_, magnitude]) in points.iter().zip(&mut *features) {
            let x = point.load(simd);
            magnitude.store(if_observed(x, (x - mean) * scale, 0.0));
        }
        ranker.rank(simd, points);
        let mut own = splat(simd, 0.0);
        for (point, [rank, magnitude]) in points.iter().zip(&mut *features) {
            let x = point.load(simd);
            rank.store(if_observed(x, x, 0.0));
            own = rank.load(simd).mul_add(magnitude.load(simd), own);
        }
        let factor = own.recip();
        for [_, magnitude] in features {
            magnitude.store(magnitude.load(simd) * factor);
        }
    }

    #[inline(always)]
    fn add_term<S: Simd>(&self, total: Lanes<S>, a: impl Side, b: &[Slot]) -> Lanes<S> {
        let simd = total.simd;
        (a.at(simd, 0) - b.at(simd, 0)).mul_add(a.at(simd, 1) - b.at(simd, 1), total)
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, _: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        within_correlation_range(pair.total * 0.5)
    }
}
