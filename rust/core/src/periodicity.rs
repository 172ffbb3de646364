//! The permutation test for periodicity of de Lichtenberg et al. (2005).
//!
//! A gene's score is the length of its Fourier coefficient at the period, and its null shuffles
//! its own observed values.

use std::f64::consts::TAU;

use crate::error::{Result, ensure};
use crate::resample::{Form, Plan, RowStatistic, Sides, test_rows};
use crate::{Matrix, Runner};

/// One value per gene; NaN for a gene with fewer than two observed points.
#[derive(Debug, Clone, PartialEq)]
pub struct Periodicity {
    /// |sum of x(t) exp(2 pi i t / period)| over the centred profile.
    pub statistic: Vec<f64>,
    /// `(b + 1) / (shuffles + 1)`, where `b` shuffles reach the gene's score.
    pub pvalue: Vec<f64>,
    /// The least-squares cosine's peak, from 0 to the period; NaN for a flat gene too.
    pub peak_time: Vec<f64>,
}

/// The angle of each column, whose number is its label.
struct Fourier(Vec<f64>);

impl RowStatistic for Fourier {
    fn weights(&self, samples: &[(usize, usize)]) -> Option<(Form, Vec<f64>)> {
        let angles = samples.iter().map(|&(_, column)| self.0[column]);
        let phasors = angles.clone().map(f64::cos).chain(angles.map(f64::sin));
        (samples.len() >= 2).then(|| (Form::Squares, phasors.collect()))
    }
}

/// The angle at which the least-squares cosine peaks, from the row's `sums` with the `waves`.
///
/// The sums' own phase is that angle only if the observed times cover whole cycles evenly.
fn peak_angle(
    row: impl Iterator<Item = f64> + Clone,
    waves: &[(f64, f64)],
    [real, imaginary]: [f64; 2],
) -> f64 {
    let observed =
        || waves.iter().zip(row.clone()).filter(|(_, x)| !x.is_nan()).map(|(wave, _)| *wave);
    let count = observed().count() as f64;
    let means =
        observed().fold((0.0, 0.0), |(s, c), (sin, cos)| (s + sin / count, c + cos / count));
    let [mut sines, mut cosines, mut mixed] = [0.0; 3];
    for (sin, cos) in observed().map(|(sin, cos)| (sin - means.0, cos - means.1)) {
        sines += sin * sin;
        cosines += cos * cos;
        mixed += sin * cos;
    }
    // At or near two phases many cosines fit alike, and the sums point to the smallest.
    if sines * cosines - mixed * mixed <= 1e-3 * (sines + cosines).powi(2) {
        return imaginary.atan2(real);
    }
    f64::atan2(cosines * imaginary - mixed * real, sines * real - mixed * imaginary)
}

/// Tests every row of a genes x times matrix against `shuffles` permutations of its own values.
pub fn test(
    values: Matrix,
    times: &[f64],
    period: f64,
    shuffles: usize,
    seed: u64,
    runner: &Runner,
) -> Result<Periodicity> {
    let columns = values.columns();
    ensure!(times.len() == columns, "times has {} values for {columns} columns", times.len());
    ensure!(period > 0.0 && period.is_finite(), "period must be above 0, not {period}");
    ensure!(times.iter().all(|time| (time / period).is_finite()), "times must be finite");
    let fourier = Fourier(times.iter().map(|time| TAU * (time / period).fract()).collect());
    let samples: Vec<_> = (0..columns).map(|column| (0, column)).collect();
    let plan = Plan {
        samples: &samples,
        sides: Sides::Greater,
        shuffles,
        exact_and_adjusted: false,
        seed,
    };
    let outcome = test_rows(values, &fourier, &plan, runner)?;
    let waves: Vec<_> = fourier.0.iter().map(|angle| angle.sin_cos()).collect();
    let peak_time = |(row, &sums): (usize, &[f64; 2])| match sums[0].hypot(sums[1]) > 0.0 {
        true => (peak_angle(values.values(row), &waves, sums) / TAU + 1.0).fract() * period,
        false => f64::NAN,
    };
    Ok(Periodicity {
        statistic: outcome
            .products
            .iter()
            .map(|&[real, imaginary]| real.hypot(imaginary))
            .collect(),
        pvalue: outcome.pvalue,
        peak_time: outcome.products.iter().enumerate().map(peak_time).collect(),
    })
}
