//! Independent counts.

use std::f64::consts::TAU;

use super::{Emitter, Family, check_means, is_count};
use crate::Matrix;
use crate::error::{Result, ensure};
use crate::hmm::training::{Training, UNVISITED};
use crate::simd::*;

/// Table: per dimension the rate and its log. Sums: per dimension the weight and the sum.
pub(in crate::hmm) struct Poisson;

/// ln x!, by Stirling's series at x + 16.
#[inline(always)]
fn log_factorial<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let mut skipped = x + 1.0;
    for step in 2..16 {
        skipped *= x + f64::from(step);
    }
    let z = x + 16.0;
    let (inverse, small) = (z.recip(), (z * z).recip());
    let series = small
        .mul_add(-1.0 / 1680.0, 1.0 / 1260.0)
        .mul_add(small, -1.0 / 360.0)
        .mul_add(small, 1.0 / 12.0);
    (z - 0.5).mul_add(math::ln(z), series.mul_add(inverse, 0.5 * TAU.ln()) - z) - math::ln(skipped)
}

impl Family for Poisson {
    fn check(emitter: &Emitter, states: usize, rows: Matrix) -> Result<()> {
        check_means(emitter, states, rows.columns(), 0)?;
        ensure!(emitter.means.iter().all(|&rate| rate >= 0.0), "lambdas cannot be negative");
        ensure!(!rows.any(|value| !is_count(value)), "X must hold counts: whole numbers from 0");
        Ok(())
    }

    fn table(means: &[f64], _: &[f64]) -> Vec<f64> {
        means.iter().flat_map(|&rate| [rate, rate.ln()]).collect()
    }

    fn sums(means: usize) -> usize {
        2 * means
    }

    #[inline(always)]
    fn base<S: Simd>(simd: S, point: &[Slot]) -> Lanes<S> {
        let mut total = splat(simd, 0.0);
        for x in point {
            total -= only(x.load(simd).simd_gt(1.0), log_factorial(x.load(simd)));
        }
        total
    }

    #[inline(always)]
    fn log_density<S: Simd>(simd: S, point: &[Slot], table: &[Slot]) -> Lanes<S> {
        let mut total = splat(simd, 0.0);
        for (x, [rate, log_rate]) in point.iter().zip(table.as_chunks().0) {
            let x = x.load(simd);
            total += only(x.simd_gt(0.0), x * log_rate.load(simd))
                - if_observed(x, rate.load(simd), 0.0);
        }
        total
    }

    #[inline(always)]
    fn add<S: Simd>(point: &[Slot], weight: Lanes<S>, _: &[Slot], sums: &mut [Slot]) {
        for (x, [count, sum]) in point.iter().zip(sums.as_chunks_mut().0) {
            let x = x.load(weight.simd);
            count.store(count.load(x.simd) + if_observed(x, weight, 0.0));
            sum.store(sum.load(x.simd) + if_observed(x, weight * x, 0.0));
        }
    }

    /// As in hmmlearn, the prior is weighed against all the observations, and not the state's.
    fn maximize(emitter: &mut Emitter, sums: &[f64], training: &Training) {
        let (priors, dimensions, sums) =
            (&training.priors, training.variance_floor.len(), sums.as_chunks::<2>().0);
        for (at, &[count, sum]) in sums.iter().enumerate() {
            if training.means[at / dimensions] && count >= UNVISITED {
                let all: f64 =
                    sums[at % dimensions..].iter().step_by(dimensions).map(|own| own[0]).sum();
                emitter.means[at] =
                    (priors.means[at] + all * sum / count) / (priors.means_weight[at] + all);
            }
        }
    }
}
