//! What the metrics with a way for one row gather over the points of two raw rows.

use crate::metrics::abundance::{BrayCurtis, Canberra, relative_difference};
use crate::metrics::formula::Formula;
use crate::metrics::minkowski::Norm;
use crate::metrics::profile::one_minus;
use crate::simd::*;

pub(crate) trait Fold {
    /// How many of the three totals are used.
    const TOTALS: usize = 1;
    /// The query's features per point, of which the first is its value.
    const SPAN: usize = 1;
    /// Whether totals are joined by their maximum, and not their sum.
    const IS_MAXIMUM: bool = false;
    /// Whether a value that is not finite can leave the totals finite.
    const HIDES_GAPS: bool = Self::IS_MAXIMUM;
    /// Whether a row is taken about its first point.
    const IS_CENTRED: bool = false;

    fn add<S: Simd>(totals: &mut [Lanes<S>; 3], x: Lanes<S>, y: Lanes<S>);

    /// `mean` is the query's, which rounding leaves a little off zero even when centred.
    #[inline(always)]
    fn finish<S: Simd>(totals: [Lanes<S>; 3], _points: usize, _mean: f64) -> Lanes<S> {
        totals[0]
    }
}

impl<N: Norm + Default> Fold for N {
    const IS_MAXIMUM: bool = N::IS_MAXIMUM;

    #[inline(always)]
    fn add<S: Simd>(totals: &mut [Lanes<S>; 3], x: Lanes<S>, y: Lanes<S>) {
        totals[0] = Norm::add(&N::default(), totals[0], x - y);
    }

    #[inline(always)]
    fn finish<S: Simd>([total, ..]: [Lanes<S>; 3], _: usize, _: f64) -> Lanes<S> {
        N::default().root(total, splat(total.simd, 1.0))
    }
}

/// One minus the cosine with a query of unit length.
pub(crate) struct Products<const CENTRED: bool>;

impl<const CENTRED: bool> Fold for Products<CENTRED> {
    const TOTALS: usize = if CENTRED { 3 } else { 2 };
    const IS_CENTRED: bool = CENTRED;

    #[inline(always)]
    fn add<S: Simd>(totals: &mut [Lanes<S>; 3], x: Lanes<S>, y: Lanes<S>) {
        *totals = [x.mul_add(y, totals[0]), y.mul_add(y, totals[1]), totals[2] + y];
    }

    #[inline(always)]
    fn finish<S: Simd>([total, squares, plain]: [Lanes<S>; 3], n: usize, mean: f64) -> Lanes<S> {
        let size = if CENTRED { squares - plain * plain / n as f64 } else { squares };
        let total = if CENTRED { total - plain * mean } else { total };
        let in_range = size.simd_gt(1e-150) & size.simd_lt(1e150);
        in_range.select(one_minus(total / size.sqrt(), n), splat(total.simd, f64::NAN))
    }
}

/// Without the weights.
impl Fold for Canberra {
    const SPAN: usize = <Self as Formula>::SPAN;
    const HIDES_GAPS: bool = true;

    #[inline(always)]
    fn add<S: Simd>(totals: &mut [Lanes<S>; 3], x: Lanes<S>, y: Lanes<S>) {
        totals[0] += relative_difference(x, y);
    }
}

impl Fold for BrayCurtis {
    const TOTALS: usize = 2;

    #[inline(always)]
    fn add<S: Simd>(totals: &mut [Lanes<S>; 3], x: Lanes<S>, y: Lanes<S>) {
        (totals[0], totals[1]) = (totals[0] + (x - y).abs(), totals[1] + (x + y).abs());
    }

    #[inline(always)]
    fn finish<S: Simd>(totals: [Lanes<S>; 3], _: usize, _: f64) -> Lanes<S> {
        totals[0] / totals[1]
    }
}
