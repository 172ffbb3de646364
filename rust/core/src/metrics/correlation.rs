//! Correlations: one minus the cosine of rows that are raw, centred, weighted or ranked.

use super::formula::{Formula, Pair, Side};
use super::profile::{Extent, normalize, one_minus, standardize, to_unit_length};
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
        one_minus(pair.total, pair.points)
    }

    #[inline(always)]
    fn across_gaps<S: Simd>(&self, simd: S, row: &[f64], panel: &[Slot]) -> (Lanes<S>, Lanes<S>) {
        from_moments::<S, true>(simd, row, panel)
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

/// Pearson with a weight for each point.
pub(super) struct Weighted(pub Vec<f64>);

impl Formula for Weighted {
    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        let (mut sum, mut weights) = (splat(simd, 0.0), splat(simd, 0.0));
        for (point, &weight) in points.iter().zip(&self.0) {
            let x = point.load(simd);
            (sum, weights) = (
                sum + if_observed(x, x * weight, 0.0),
                weights + if_observed(x, splat(simd, weight), 0.0),
            );
        }
        let (mean, scale) = (sum / weights, Extent::of(simd, points).inverse_range());
        for (point, weight) in points.iter_mut().zip(&self.0) {
            point.store((point.load(simd) - mean) * weight.sqrt());
        }
        normalize(points, splat(simd, 0.0), scale, features);
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        Pearson.finish(simd, pair)
    }
}

/// The biweight midcorrelation. A row whose median deviation is 0 is centred on its mean instead.
pub(super) struct Biweight;

fn median(values: &mut [f64]) -> f64 {
    let count = values.len();
    let (lower, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    let below = lower.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if count % 2 == 1 { upper } else { below.midpoint(upper) }
}

/// Each lane's median, and nine times its median absolute deviation.
#[inline(never)]
fn medians(points: &[Slot]) -> [Slot; 2] {
    let (mut found, mut values) = ([Slot::default(); 2], Vec::with_capacity(points.len()));
    for lane in 0..LANES {
        values.clear();
        values.extend(points.iter().map(|point| point.0[lane]).filter(|x| !x.is_nan()));
        if !values.is_empty() {
            let middle = median(&mut values);
            values.iter_mut().for_each(|x| *x = (*x - middle).abs());
            (found[0].0[lane], found[1].0[lane]) = (middle, 9.0 * median(&mut values));
        }
    }
    found
}

impl Formula for Biweight {
    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        let (extent, [middle, reach]) = (Extent::of(simd, points), medians(points));
        let (middle, reach) = (middle.load(simd), reach.load(simd));
        for point in &mut *points {
            let x = point.load(simd);
            let u = (x - middle) / reach;
            let weight = greater(splat(simd, 0.0), splat(simd, 1.0) - u * u);
            let plain = (x - extent.mean()) * extent.inverse_range();
            point.store(reach.simd_gt(0.0).select(u * weight * weight, plain));
        }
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
        to_unit_length(simd, points, features);
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        Pearson.finish(simd, pair)
    }

    #[inline(always)]
    fn across_gaps<S: Simd>(&self, simd: S, row: &[f64], panel: &[Slot]) -> (Lanes<S>, Lanes<S>) {
        from_moments::<S, false>(simd, row, panel)
    }
}

/// The values of each pair at the first point that it shares.
#[inline(always)]
fn first_shared<S: Simd>(simd: S, row: &[f64], panel: &[Slot]) -> (Lanes<S>, Lanes<S>) {
    let [mut first_x, mut first_y] = [splat(simd, f64::NAN); 2];
    for (&x, y) in row.iter().zip(panel).filter(|(x, _)| !x.is_nan()) {
        let found = first_y.simd_eq(first_y);
        if found.all_true() {
            break;
        }
        first_x = found.select(first_x, splat(simd, x));
        first_y = found.select(first_y, y.load(simd));
    }
    (first_x, first_y)
}

/// One minus the cosine over the shared points, in one pass. NaN where squares leave their range.
///
/// `CENTRED` moments are taken about a shared point, which lies too near the mean for them to cancel.
#[inline(always)]
fn from_moments<S: Simd, const CENTRED: bool>(
    simd: S,
    row: &[f64],
    panel: &[Slot],
) -> (Lanes<S>, Lanes<S>) {
    let zero = splat(simd, 0.0);
    let (x_origin, y_origin) = if CENTRED { first_shared(simd, row, panel) } else { (zero, zero) };
    let [mut x_sum, mut y_sum, mut xx, mut xy, mut yy] = [zero; 5];
    let mut count = Words::splat(simd, 0);
    for (&x, y) in row.iter().zip(panel).filter(|(x, _)| !x.is_nan()) {
        let y = y.load(simd);
        let shared = y.simd_eq(y);
        let (x, y) = (only(shared, splat(simd, x) - x_origin), only(shared, y - y_origin));
        (count, x_sum, y_sum) = (tally(count, shared), x_sum + x, y_sum + y);
        (xx, xy, yy) = (x.mul_add(x, xx), x.mul_add(y, xy), y.mul_add(y, yy));
    }
    let count = counts_as_floats(count);
    if CENTRED {
        let share = count.recip();
        xx -= x_sum * x_sum * share;
        xy -= x_sum * y_sum * share;
        yy -= y_sum * y_sum * share;
    }
    let in_range = xx.simd_gt(1e-150) & xx.simd_lt(1e150) & yy.simd_gt(1e-150) & yy.simd_lt(1e150);
    let distances = one_minus(xy / (xx * yy).sqrt(), row.len());
    (in_range.select(distances, splat(simd, f64::NAN)), count)
}
