//! Distances between abundances: Canberra, Bray-Curtis and Jensen-Shannon, as SciPy defines them.

use std::f64::consts::LN_2;

use super::formula::{Formula, Pair, Side};
use super::profile::Extent;
use super::ranks::Ranker;
use crate::simd::*;

/// Canberra's term, which is 0 where both values are.
#[inline(always)]
pub(super) fn relative_difference<S: Simd>(x: Lanes<S>, y: Lanes<S>) -> Lanes<S> {
    let size = x.abs() + y.abs();
    only(size.simd_gt(0.0), (x - y).abs() / size)
}

/// Features: each value and its weight; then all the weight over that of the observed points.
pub(super) struct Canberra(pub Vec<f64>);

impl Formula for Canberra {
    const MIN_OVERLAP: usize = 1;
    const SPAN: usize = 2;

    fn width(&self, points: usize) -> usize {
        2 * points + 1
    }

    fn work(&self, points: usize) -> f64 {
        0.5 + 0.3 * points as f64
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        let (mut all, mut observed) = (0.0, splat(simd, 0.0));
        for ((point, &weight), pair) in
            points.iter().zip(&self.0).zip(features.as_chunks_mut::<2>().0.iter_mut())
        {
            let x = point.load(simd);
            pair[0].store(if_observed(x, x, 0.0));
            pair[1] = Slot::filled(weight);
            (all, observed) = (all + weight, observed + if_observed(x, splat(simd, weight), 0.0));
        }
        features[2 * points.len()].store(splat(simd, all) / observed);
    }

    #[inline(always)]
    fn add_term<S: Simd>(&self, total: Lanes<S>, a: impl Side, b: &[Slot]) -> Lanes<S> {
        let (x, y) = (a.at(total.simd, 0), b.at(total.simd, 0));
        relative_difference(x, y).mul_add(b.at(total.simd, 1), total)
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        pair.total * pair.b.at(simd, 2 * pair.points)
    }
}

/// Features: the values, their sum, and the least of them.
pub(super) struct BrayCurtis;

impl Formula for BrayCurtis {
    const MIN_OVERLAP: usize = 1;

    fn width(&self, points: usize) -> usize {
        points + 2
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        let extent = Extent::of(simd, points);
        for (point, feature) in points.iter().zip(&mut *features) {
            feature.store(if_observed(point.load(simd), point.load(simd), 0.0));
        }
        features[points.len()].store(extent.sum);
        features[points.len() + 1].store(extent.least);
    }

    #[inline(always)]
    fn add_term<S: Simd>(&self, total: Lanes<S>, a: impl Side, b: &[Slot]) -> Lanes<S> {
        total + (a.at(total.simd, 0) - b.at(total.simd, 0)).abs()
    }

    #[inline(always)]
    fn finish<S: Simd>(
        &self,
        simd: S,
        Pair { total, a, b, points, .. }: Pair<S, impl Side>,
    ) -> Lanes<S> {
        let mut size = a.at(simd, points) + b.at(simd, points);
        let is_signed = a.at(simd, points + 1).min(b.at(simd, points + 1)).simd_lt(0.0);
        if is_signed.any_true() {
            let mut sizes = splat(simd, 0.0);
            for point in 0..points {
                sizes += (a.at(simd, point) + b.at(simd, point)).abs();
            }
            size = is_signed.select(sizes, size);
        }
        total / size
    }
}

/// Features: each share, and its p ln p; then 0, or NaN for a row with a negative value or no mass.
pub(super) struct JensenShannon;

#[inline(always)]
fn entropy_term<S: Simd>(p: Lanes<S>) -> Lanes<S> {
    only(p.simd_gt(f64::MIN_POSITIVE), p * math::ln(p))
}

impl Formula for JensenShannon {
    const MIN_OVERLAP: usize = 1;
    const SPAN: usize = 2;

    fn width(&self, points: usize) -> usize {
        2 * points + 1
    }

    fn work(&self, points: usize) -> f64 {
        0.5 + points as f64
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        let extent = Extent::of(simd, points);
        for (point, pair) in points.iter().zip(features.as_chunks_mut::<2>().0.iter_mut()) {
            let share = if_observed(point.load(simd), point.load(simd) / extent.sum, 0.0);
            pair[0].store(share);
            pair[1].store(entropy_term(share));
        }
        let is_defined = extent.least.simd_ge(0.0) & extent.sum.simd_gt(0.0);
        features[2 * points.len()].store(only(!is_defined, splat(simd, f64::NAN)));
    }

    #[inline(always)]
    fn add_term<S: Simd>(&self, total: Lanes<S>, a: impl Side, b: &[Slot]) -> Lanes<S> {
        let simd = total.simd;
        let mixed = entropy_term((a.at(simd, 0) + b.at(simd, 0)) * 0.5);
        total + (a.at(simd, 1) + b.at(simd, 1)).mul_add(0.5, -mixed)
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        let divergence = lesser(greater(pair.total, splat(simd, 0.0)), splat(simd, LN_2));
        divergence.sqrt() + pair.a.at(simd, 2 * pair.points) + pair.b.at(simd, 2 * pair.points)
    }
}
