//! The Minkowski family. With gaps, a sum is scaled by all points over shared points.

use super::formula::{Formula, Pair, Side};
use super::ranks::Ranker;
use super::route::{Sum, Way, by_fold, by_sum};
use super::{Options, lock_step};
use crate::error::{Result, ensure};
use crate::pairwise::Job;
use crate::simd::*;

/// How differences add up to a distance.
pub(crate) trait Norm: Sync {
    /// Rough nanoseconds per term.
    const WORK: f64 = 0.05;
    const ENDS_IN_ROOT: bool = false;
    const IS_MAXIMUM: bool = false;

    fn add<S: Simd>(&self, total: Lanes<S>, difference: Lanes<S>) -> Lanes<S>;

    #[inline(always)]
    fn root<S: Simd>(&self, total: Lanes<S>, scale: Lanes<S>) -> Lanes<S> {
        total * scale
    }
}

pub(crate) struct Minkowski<N>(pub N);

impl<N: Norm> Formula for Minkowski<N> {
    const MIN_OVERLAP: usize = 1;
    const ENDS_IN_ROOT: bool = N::ENDS_IN_ROOT;

    fn work(&self, points: usize) -> f64 {
        0.5 + N::WORK * points as f64
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        for (point, feature) in points.iter().zip(features) {
            let x = point.load(simd);
            feature.store(if_observed(x, x, 0.0));
        }
    }

    #[inline(always)]
    fn add_term<S: Simd>(&self, total: Lanes<S>, a: impl Side, b: &[Slot]) -> Lanes<S> {
        self.0.add(total, a.at(total.simd, 0) - b.at(total.simd, 0))
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        self.0.root(pair.total, splat(simd, 1.0))
    }

    #[inline(always)]
    fn across_gaps<S: Simd>(&self, simd: S, row: &[f64], panel: &[Slot]) -> (Lanes<S>, Lanes<S>) {
        let (mut total, mut count) = (splat(simd, 0.0), Words::splat(simd, 0));
        for (&x, y) in row.iter().zip(panel) {
            let difference = splat(simd, x) - y.load(simd);
            let shared = difference.simd_eq(difference);
            total = self.0.add(total, only(shared, difference));
            count = tally(count, shared);
        }
        let count = counts_as_floats(count);
        (self.0.root(total, splat(simd, row.len() as f64) / count), count)
    }
}

#[derive(Default)]
pub(crate) struct SquaredEuclidean;

impl Norm for SquaredEuclidean {
    #[inline(always)]
    fn add<S: Simd>(&self, total: Lanes<S>, difference: Lanes<S>) -> Lanes<S> {
        difference.mul_add(difference, total)
    }
}

#[derive(Default)]
pub(crate) struct Euclidean;

impl Norm for Euclidean {
    const ENDS_IN_ROOT: bool = true;

    #[inline(always)]
    fn add<S: Simd>(&self, total: Lanes<S>, difference: Lanes<S>) -> Lanes<S> {
        SquaredEuclidean.add(total, difference)
    }

    #[inline(always)]
    fn root<S: Simd>(&self, total: Lanes<S>, scale: Lanes<S>) -> Lanes<S> {
        (total * scale).sqrt()
    }
}

#[derive(Default)]
pub(crate) struct Manhattan;

impl Norm for Manhattan {
    #[inline(always)]
    fn add<S: Simd>(&self, total: Lanes<S>, difference: Lanes<S>) -> Lanes<S> {
        total + difference.abs()
    }
}

#[derive(Default)]
pub(crate) struct Chebyshev;

impl Norm for Chebyshev {
    const IS_MAXIMUM: bool = true;

    #[inline(always)]
    fn add<S: Simd>(&self, total: Lanes<S>, difference: Lanes<S>) -> Lanes<S> {
        total.max(difference.abs())
    }

    /// A maximum is not a sum, so it is not scaled.
    #[inline(always)]
    fn root<S: Simd>(&self, total: Lanes<S>, _: Lanes<S>) -> Lanes<S> {
        total
    }
}

/// The exponents 3 and 4, which need no logarithm.
struct Whole<const P: usize>;

impl<const P: usize> Norm for Whole<P> {
    const WORK: f64 = 0.2;

    #[inline(always)]
    fn add<S: Simd>(&self, total: Lanes<S>, difference: Lanes<S>) -> Lanes<S> {
        let size = difference.abs();
        let mut product = size;
        for _ in 2..P {
            product *= size;
        }
        product.mul_add(size, total)
    }

    #[inline(always)]
    fn root<S: Simd>(&self, total: Lanes<S>, scale: Lanes<S>) -> Lanes<S> {
        let sum = total * scale;
        if P == 3 { math::cube_root(sum) } else { sum.sqrt().sqrt() }
    }
}

struct Real(f64);

impl Norm for Real {
    const WORK: f64 = 2.5;

    #[inline(always)]
    fn add<S: Simd>(&self, total: Lanes<S>, difference: Lanes<S>) -> Lanes<S> {
        total + math::power(difference.abs(), self.0)
    }

    #[inline(always)]
    fn root<S: Simd>(&self, total: Lanes<S>, scale: Lanes<S>) -> Lanes<S> {
        math::power(total * scale, self.0.recip())
    }
}

pub(super) fn euclidean(mut job: Job, options: &Options) -> Result<()> {
    if let Some(done) = super::slab::try_nearest(&mut job, options) {
        return done;
    }
    if job.selects() {
        let way = Way { is_squared: true, ..Way::of(Sum::Squares { root: false }) };
        return way.run(job, options, Minkowski(SquaredEuclidean));
    }
    by_sum(job, options, Minkowski(Euclidean), Sum::Squares { root: true })
}

pub(super) fn run(job: Job, options: &Options) -> Result<()> {
    let p = options.p.unwrap_or(2.0);
    ensure!(p > 0.0, "p must be above 0, not {p}");
    match p {
        1.0 => by_sum(job, options, Minkowski(Manhattan), Sum::Sizes),
        2.0 => euclidean(job, options),
        3.0 => lock_step(job, options, Minkowski(Whole::<3>)),
        4.0 => lock_step(job, options, Minkowski(Whole::<4>)),
        f64::INFINITY => by_fold::<Chebyshev>(job, options, Minkowski(Chebyshev)),
        _ => lock_step(job, options, Minkowski(Real(p))),
    }
}
