//! One of some symbols.

use super::{Emitter, Family, check_means, is_count};
use crate::Matrix;
use crate::error::{Result, ensure};
use crate::hmm::training::{Training, reestimate};
use crate::simd::*;

/// Table: each symbol's log-probability. Sums: each symbol's weight.
pub(in crate::hmm) struct Categorical;

/// Up to this many symbols, comparing with each beats looking up lane by lane.
const MOST_COMPARED: usize = 12;

impl Family for Categorical {
    fn check(emitter: &Emitter, states: usize, rows: Matrix) -> Result<()> {
        let symbols = emitter.means.len() / states;
        ensure!(rows.columns() == 1, "X must be one column of symbols, not {}", rows.columns());
        check_means(emitter, states, symbols, 0)?;
        emitter
            .means
            .chunks(symbols)
            .try_for_each(|own| crate::hmm::check_distribution("each row of emissionprob", own))?;
        ensure!(
            !rows.any(|value| !is_count(value) | (value >= symbols as f64)),
            "the symbols must be whole numbers from 0 to {}",
            symbols - 1
        );
        Ok(())
    }

    fn table(means: &[f64], _: &[f64]) -> Vec<f64> {
        means.iter().map(|probability| probability.ln()).collect()
    }

    fn sums(means: usize) -> usize {
        means
    }

    #[inline(always)]
    fn log_density<S: Simd>(simd: S, point: &[Slot], table: &[Slot]) -> Lanes<S> {
        let (x, mut found) = (point[0].load(simd), splat(simd, 0.0));
        if table.len() > MOST_COMPARED {
            found = Lanes::from_fn(
                simd,
                #[inline(always)]
                |lane| table[point[0].0[lane] as usize].0[lane],
            );
            return if_observed(x, found, 0.0);
        }
        for (symbol, own) in (0..).zip(table) {
            found = x.simd_eq(f64::from(symbol)).select(own.load(simd), found);
        }
        found
    }

    #[inline(always)]
    fn add<S: Simd>(point: &[Slot], weight: Lanes<S>, _: &[Slot], sums: &mut [Slot]) {
        let x = point[0].load(weight.simd);
        if sums.len() > MOST_COMPARED {
            let weights = if_observed(x, weight, 0.0).to_array();
            return (0..LANES)
                .for_each(|lane| sums[point[0].0[lane] as usize].0[lane] += weights[lane]);
        }
        for (symbol, sum) in (0..).zip(sums) {
            sum.store(sum.load(x.simd) + only(x.simd_eq(f64::from(symbol)), weight));
        }
    }

    fn maximize(emitter: &mut Emitter, sums: &[f64], training: &Training) {
        let symbols = sums.len() / training.means.len();
        for (state, own) in emitter
            .means
            .chunks_mut(symbols)
            .enumerate()
            .filter(|(state, _)| training.means[*state])
        {
            reestimate(own, &sums[state * symbols..], &training.priors.means[state * symbols..]);
        }
    }
}
