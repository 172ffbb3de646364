//! The short time-series distance: Euclidean between slopes.

use super::formula::{Formula, Pair, Side};
use super::minkowski::{Euclidean, Minkowski, Norm};
use super::profile::{Extent, Steps};
use super::ranks::Ranker;
use super::{Options, lock_step};
use crate::error::{Result, ensure};
use crate::pairwise::Job;
use crate::simd::*;

/// Features: the slopes, then all intervals over those that are observed.
struct Slopes {
    times: Vec<f64>,
}

impl Formula for Slopes {
    const MIN_OVERLAP: usize = 2;
    const ENDS_IN_ROOT: bool = true;

    fn terms(&self, points: usize) -> usize {
        points - 1
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        ranker: &mut Ranker,
    ) {
        let (mut values, mut clock) = (Steps::new(simd), Steps::new(simd));
        for (point, &time) in points.iter_mut().zip(&self.times) {
            let x = point.load(simd);
            point.store(values.to(x) / clock.to(if_observed(x, splat(simd, time), f64::NAN)));
        }
        let slopes = &mut points[1..];
        Minkowski(Euclidean).describe(simd, slopes, features, ranker);
        let count = Extent::of(simd, slopes).count;
        features[slopes.len()].store(splat(simd, slopes.len() as f64) / count);
    }

    #[inline(always)]
    fn add_term<S: Simd>(&self, total: Lanes<S>, a: impl Side, b: &[Slot]) -> Lanes<S> {
        Minkowski(Euclidean).add_term(total, a, b)
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        Euclidean.root(pair.total, pair.b.at(simd, pair.points - 1))
    }
}

pub(super) fn run(job: Job, options: &Options) -> Result<()> {
    let points = job.points()?;
    let times = options.times.clone().unwrap_or_else(|| (0..points).map(|t| t as f64).collect());
    ensure!(times.len() == points, "times has {} values for {points} columns", times.len());
    ensure!(
        times.iter().all(|time| time.is_finite()) && times.is_sorted_by(|a, b| a < b),
        "times must be finite and increasing; sort the columns by time and average replicates"
    );
    lock_step(job, options, Slopes { times })
}
