//! Summaries of eight rows at once, skipping missing points.

use crate::simd::*;

/// Where a row's observed points lie.
#[derive(Clone, Copy)]
pub(super) struct Extent<S: Simd> {
    pub count: Lanes<S>,
    pub sum: Lanes<S>,
    pub least: Lanes<S>,
    pub most: Lanes<S>,
}

impl<S: Simd> Extent<S> {
    #[inline(always)]
    pub fn of(simd: S, points: &[Slot]) -> Self {
        Self::of_each(
            simd,
            points.len(),
            #[inline(always)]
            |index| points[index].load(simd),
        )
    }

    #[inline(always)]
    pub fn of_each(simd: S, length: usize, point: impl Fn(usize) -> Lanes<S>) -> Self {
        let (mut count, mut sum) = (splat(simd, 0.0), splat(simd, 0.0));
        let (mut least, mut most) = (splat(simd, f64::INFINITY), splat(simd, f64::NEG_INFINITY));
        for index in 0..length {
            let x = point(index);
            count += if_observed(x, splat(simd, 1.0), 0.0);
            sum += if_observed(x, x, 0.0);
            (least, most) = (lesser(least, x), greater(most, x));
        }
        Self { count, sum, least, most }
    }

    /// NaN for a flat row. Rounding in the mean cannot hide one, as it would from a variance.
    #[inline(always)]
    pub fn inverse_range(&self) -> Lanes<S> {
        let range = self.most - self.least;
        range.simd_gt(0.0).select(range.recip(), splat(range.simd, f64::NAN))
    }

    #[inline(always)]
    pub fn mean(&self) -> Lanes<S> {
        self.sum / self.count
    }
}

/// The greatest magnitude among the observed points.
#[inline(always)]
pub(super) fn largest_size<S: Simd>(simd: S, points: &[Slot]) -> Lanes<S> {
    let mut largest = splat(simd, 0.0);
    for point in points {
        largest = greater(largest, point.load(simd).abs());
    }
    largest
}

/// `(point - origin) * scale`, or 0 for a missing point.
#[inline(always)]
fn moved<S: Simd>(point: &Slot, origin: Lanes<S>, scale: Lanes<S>) -> Lanes<S> {
    let x = point.load(origin.simd);
    if_observed(x, (x - origin) * scale, 0.0)
}

#[inline(always)]
fn squares<S: Simd>(points: &[Slot], origin: Lanes<S>, scale: Lanes<S>) -> Lanes<S> {
    let mut squares = splat(origin.simd, 0.0);
    for point in points {
        let x = moved(point, origin, scale);
        squares = x.mul_add(x, squares);
    }
    squares
}

/// Writes the points less `origin`, at unit length. A missing point becomes 0.
/// `scale` only keeps the squares from overflowing.
#[inline(always)]
pub(super) fn normalize<S: Simd>(
    points: &[Slot],
    origin: Lanes<S>,
    scale: Lanes<S>,
    features: &mut [Slot],
) {
    let factor = squares(points, origin, scale).sqrt().recip();
    for (point, feature) in points.iter().zip(features) {
        feature.store(moved(point, origin, scale) * factor);
    }
}

/// [`normalize`] about 0. Rows of ordinary size save the pass that looks for their largest value.
#[inline(always)]
pub(super) fn to_unit_length<S: Simd>(simd: S, points: &[Slot], features: &mut [Slot]) {
    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
    let total = squares(points, zero, one);
    let is_ordinary = total.simd_gt(1e-200) & total.simd_lt(1e200);
    if !is_ordinary.all_true() {
        let scale = is_ordinary.select(one, largest_size(simd, points).recip());
        return normalize(points, zero, scale, features);
    }
    let factor = total.sqrt().recip();
    for (point, feature) in points.iter().zip(features) {
        feature.store(moved(point, zero, factor));
    }
}

/// [`normalize`] about the mean: the dot product of two rows is then r.
#[inline(always)]
pub(super) fn standardize<S: Simd>(simd: S, points: &[Slot], features: &mut [Slot]) -> Extent<S> {
    let extent = Extent::of(simd, points);
    normalize(points, extent.mean(), extent.inverse_range(), features);
    extent
}

/// Keeps rounding from taking 1 - r outside [0, 2]. NaN stays.
#[inline(always)]
pub(super) fn within_correlation_range<S: Simd>(distance: Lanes<S>) -> Lanes<S> {
    greater(lesser(distance, splat(distance.simd, 2.0)), splat(distance.simd, 0.0))
}

/// 1 - r, for an `r` that is a sum over `points`. What rounding alone can give counts as 0, so
/// that equal rows are at exactly 0. NaN stays.
#[inline(always)]
pub(super) fn one_minus<S: Simd>(r: Lanes<S>, points: usize) -> Lanes<S> {
    let distance = splat(r.simd, 1.0) - r;
    let is_rounding = distance.simd_le((points + 4) as f64 * f64::EPSILON);
    only(!is_rounding, lesser(distance, splat(r.simd, 2.0)))
}

/// 1 - |r| from 1 - r.
#[inline(always)]
pub(super) fn without_sign(distance: f64) -> f64 {
    if distance > 1.0 { 2.0 - distance } else { distance }
}

/// Follows the latest observed value of each row.
pub(super) struct Steps<S: Simd>(Lanes<S>);

impl<S: Simd> Steps<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self(splat(simd, f64::NAN))
    }

    /// The change since the last observed point: NaN at a missing point and at the first one.
    #[inline(always)]
    pub fn to(&mut self, x: Lanes<S>) -> Lanes<S> {
        let change = x - self.0;
        self.0 = x.simd_eq(x).select(x, self.0);
        change
    }
}
