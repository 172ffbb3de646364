//! The weighted Goodman-Kruskal correlation. A pair costs O(n^2).

use super::formula::{Formula, Pair, Side};
use super::profile::{Extent, within_correlation_range};
use super::ranks::Ranker;
use crate::simd::*;

/// Points are scaled to about this range, beside which `TIE` is nothing.
const RANGE: f64 = f64::from_bits((1023 + 400) << 52);
/// Added above and below, this makes the ratio of two zero differences 1.
const TIE: f64 = 1e-60;
/// A smaller ratio is that of a tie in one row alone, which is not counted.
const LEAST_RATIO: f64 = 1e-150;

/// Features: the points, scaled exactly to about `RANGE`, then the factor that is left to reach it.
pub(super) struct WeightedGamma;

impl Formula for WeightedGamma {
    fn width(&self, points: usize) -> usize {
        points + 1
    }

    fn terms(&self, _: usize) -> usize {
        0
    }

    fn work(&self, points: usize) -> f64 {
        0.1 * (points as f64).powi(2)
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        let inverse_range = Extent::of(simd, points).inverse_range();
        let power_of_two = Lanes::from_bits(inverse_range.to_bits() & f64::INFINITY.to_bits());
        for (point, feature) in points.iter().zip(&mut *features) {
            feature.store(point.load(simd) * power_of_two * RANGE);
        }
        features[points.len()].store(inverse_range / power_of_two);
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        let n = pair.points;
        let (a_scale, b_scale) = (pair.a.at(simd, n), pair.b.at(simd, n));
        let (a, b) = (pair.a.part(0, n), pair.b.part(0, n));
        let (mut weights, mut count) = (splat(simd, 0.0), Words::splat(simd, 0));
        for i in 1..n {
            let (x, y) = (a.at(simd, i), b.at(simd, i));
            for j in 0..i {
                let (u, v) = ((x - a.at(simd, j)) * a_scale, (y - b.at(simd, j)) * b_scale);
                let ratio = u.mul_add(v, TIE) / u.mul_add(u, TIE).max(v.mul_add(v, TIE));
                let counted = ratio.abs().simd_gt(LEAST_RATIO);
                (weights, count) = (weights + only(counted, ratio), tally(count, counted));
            }
            if n > 100 && pair.watch.spend(2.0 * i as f64).is_err() {
                break;
            }
        }
        within_correlation_range(splat(simd, 1.0) - weights / counts_as_floats(count))
    }
}
