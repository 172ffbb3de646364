//! The jackknife correlation: the least of Pearson on all points and with each one left out.
//!
//! Leaving a point out changes the moments by a known amount, so a pair is O(n). That update
//! cancels where one point holds nearly all of a row's variance; there r is computed directly.

use super::formula::{Formula, Pair, Side};
use super::profile::{Extent, one_minus, standardize};
use super::ranks::Ranker;
use crate::simd::*;

/// A point is a spike if the others hold less than this share of the variance. A row has one at most.
const SPIKE_REMAINDER: f64 = 1e-4;

/// Features: `n` standardised points; `n` inverse lengths with that point left out; the `n` raw
/// points; the spike's position, or -1; and count / (count - 1).
pub(super) struct Jackknife;

/// Point `k`, or NaN in the lanes where it is the one left out.
#[inline(always)]
fn without<S: Simd>(points: impl Side, left_out: Lanes<S>, k: usize) -> Lanes<S> {
    let simd = left_out.simd;
    left_out.simd_eq(k as f64).select(splat(simd, f64::NAN), points.at(simd, k))
}

/// Pearson's r from the raw points, without the one at position `left_out`.
#[inline(always)]
fn direct<S: Simd>(a: impl Side, b: &[Slot], left_out: Lanes<S>) -> Lanes<S> {
    let simd = left_out.simd;
    let of_a = Extent::of_each(
        simd,
        b.len(),
        #[inline(always)]
        |k| without(a, left_out, k),
    );
    let of_b = Extent::of_each(
        simd,
        b.len(),
        #[inline(always)]
        |k| without(b, left_out, k),
    );
    let (a_mean, a_scale) = (of_a.mean(), of_a.inverse_range());
    let (b_mean, b_scale) = (of_b.mean(), of_b.inverse_range());
    let [mut aa, mut ab, mut bb] = [splat(simd, 0.0); 3];
    for k in 0..b.len() {
        let y = without(b, left_out, k);
        let x = if_observed(y, (a.at(simd, k) - a_mean) * a_scale, 0.0);
        let y = if_observed(y, (y - b_mean) * b_scale, 0.0);
        (aa, ab, bb) = (x.mul_add(x, aa), x.mul_add(y, ab), y.mul_add(y, bb));
    }
    ab / (aa * bb).sqrt()
}

impl Formula for Jackknife {
    fn width(&self, points: usize) -> usize {
        3 * points + 2
    }

    fn work(&self, points: usize) -> f64 {
        1.0 + 0.3 * points as f64
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        let n = points.len();
        let count = standardize(simd, points, features).count;
        let leverage = count / (count - 1.0);
        let mut spike = splat(simd, -1.0);
        for (k, point) in points.iter().enumerate() {
            let z = features[k].load(simd);
            let remainder = splat(simd, 1.0) - leverage * z * z;
            let is_spike = remainder.simd_lt(SPIKE_REMAINDER);
            spike = is_spike.select(splat(simd, k as f64), spike);
            features[n + k].store(is_spike.select(splat(simd, f64::NAN), remainder.sqrt().recip()));
            features[2 * n + k] = *point;
        }
        features[3 * n].store(spike);
        features[3 * n + 1].store(leverage);
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        let Pair { total, a, b, points: n, .. } = pair;
        let (mut least, leverage) = (total, -b.at(simd, 3 * n + 1));
        let (a_points, a_inverse, b_points, b_inverse) =
            (a.part(0, n), a.part(n, n), b.part(0, n), b.part(n, n));
        for k in 0..n {
            let rest = (a_points.at(simd, k) * b_points.at(simd, k)).mul_add(leverage, total);
            least = lesser(least, rest * (a_inverse.at(simd, k) * b_inverse.at(simd, k)));
        }
        for spike in [a.at(simd, 3 * n), b.at(simd, 3 * n)] {
            let has_spike = spike.simd_ge(0.0);
            if has_spike.any_true() {
                let r = direct(a.part(2 * n, n), b.part(2 * n, n), spike);
                least = has_spike.select(lesser(least, r), least);
            }
        }
        only(!one_minus(total, n).simd_eq(0.0), one_minus(least, n))
    }
}
