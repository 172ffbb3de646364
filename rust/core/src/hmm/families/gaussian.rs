//! Gaussian emissions, independent or with covariances.

use std::f64::consts::TAU;

use super::{Emitter, Family, Kind, check_means};
use crate::Matrix;
use crate::error::{Result, ensure};
use crate::hmm::training::{Training, UNVISITED};
use crate::simd::*;

/// How far a mean moves, given the weight and the sum of the departures from it.
fn shift(training: &Training, (state, at): (usize, usize), old: f64, count: f64, sum: f64) -> f64 {
    let pull = training.priors.means_weight[at];
    if training.means[state] {
        (pull * (training.priors.means[at] - old) + sum) / (pull + count)
    } else {
        0.0
    }
}

/// Table: per dimension the mean, -1 / (2 variance) and the log of the peak.
/// Sums: per dimension the weight, sum and sum of squares, about the mean so that none cancels.
pub(in crate::hmm) struct Diagonal;

impl Family for Diagonal {
    fn check(emitter: &Emitter, states: usize, rows: Matrix) -> Result<()> {
        check_means(emitter, states, rows.columns(), rows.columns())?;
        ensure!(
            emitter.variances.iter().all(|&v| v > 0.0 && v.is_normal()),
            "the variances must be above 0"
        );
        Ok(())
    }

    fn table(means: &[f64], variances: &[f64]) -> Vec<f64> {
        means
            .iter()
            .zip(variances)
            .flat_map(|(&mean, v)| [mean, -0.5 / v, -0.5 * (TAU * v).ln()])
            .collect()
    }

    fn sums(means: usize) -> usize {
        3 * means
    }

    #[inline(always)]
    fn log_density<S: Simd>(simd: S, point: &[Slot], table: &[Slot]) -> Lanes<S> {
        let mut total = splat(simd, 0.0);
        for (x, [mean, curvature, log_peak]) in point.iter().zip(table.as_chunks().0) {
            let gap = x.load(simd) - mean.load(simd);
            total += if_observed(
                gap,
                (gap * gap).mul_add(curvature.load(simd), log_peak.load(simd)),
                0.0,
            );
        }
        total
    }

    #[inline(always)]
    fn add<S: Simd>(point: &[Slot], weight: Lanes<S>, table: &[Slot], sums: &mut [Slot]) {
        let simd = weight.simd;
        for ((x, [mean, _, _]), [count, sum, squares]) in
            point.iter().zip(table.as_chunks().0).zip(sums.as_chunks_mut().0)
        {
            let gap = x.load(simd) - mean.load(simd);
            let (weight, gap) = (if_observed(gap, weight, 0.0), if_observed(gap, gap, 0.0));
            count.store(count.load(simd) + weight);
            sum.store(weight.mul_add(gap, sum.load(simd)));
            squares.store((weight * gap).mul_add(gap, squares.load(simd)));
        }
    }

    fn maximize(emitter: &mut Emitter, sums: &[f64], training: &Training) {
        let (priors, dimensions) = (&training.priors, training.variance_floor.len());
        for (at, &[count, sum, squares]) in
            sums.as_chunks().0.iter().enumerate().filter(|(_, own)| own[0] >= UNVISITED)
        {
            let state = at / dimensions;
            let shift = shift(training, (state, at), emitter.means[at], count, sum);
            emitter.means[at] += shift;
            if training.variances[state] {
                let scatter = squares
                    + shift * (shift * count - 2.0 * sum)
                    + priors.means_weight[at] * (emitter.means[at] - priors.means[at]).powi(2);
                let weight = ((priors.variances_weight[at] - 1.0).max(0.0) + count).max(1e-5);
                let variance = (priors.variances[at] + scatter) / weight;
                emitter.variances[at] = variance.max(training.variance_floor[at % dimensions]);
            }
        }
        for own in
            emitter.variances.chunks_mut(dimensions).filter(|_| emitter.kind == Kind::Spherical)
        {
            own.fill(own.iter().sum::<f64>() / dimensions as f64);
        }
    }
}

/// Table: the log of the peak, the means, and the inverse of the Cholesky factor by rows.
/// Sums: the weight, the sums, and the lower triangle of products, all about the means.
pub(in crate::hmm) struct Full;

/// The rows of the inverse of a covariance's Cholesky factor; None unless it is positive definite.
fn whitener(covariance: &[f64], size: usize) -> Option<Vec<Vec<f64>>> {
    // Gram-Schmidt on the unit vectors, in the covariance's inner product.
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for i in 0..size {
        let (mut row, mut left) = (vec![0.0; i + 1], covariance[i * size + i]);
        row[i] = 1.0;
        for earlier in &rows {
            let along: f64 = earlier.iter().zip(&covariance[i * size..]).map(|(a, b)| a * b).sum();
            row.iter_mut().zip(earlier).for_each(|(own, other)| *own -= along * other);
            left -= along * along;
        }
        (left > 0.0 && left.is_normal()).then_some(())?;
        rows.push(row.into_iter().map(|own| own / left.sqrt()).collect());
    }
    Some(rows)
}

impl Family for Full {
    fn check(emitter: &Emitter, states: usize, rows: Matrix) -> Result<()> {
        let size = rows.columns();
        check_means(emitter, states, size, size * size)?;
        let is_partial = |row| (1..size).contains(&rows.values(row).filter(|x| x.is_nan()).count());
        ensure!(
            !(rows.any(f64::is_nan) && (0..rows.rows()).any(is_partial)),
            "with full or tied covariances an observation must be whole or wholly missing; use 'diag'"
        );
        let mut matrices = emitter.variances.chunks(size * size);
        ensure!(
            matrices.all(|own| whitener(own, size).is_some()),
            "the covariances must be positive definite"
        );
        Ok(())
    }

    fn table(means: &[f64], variances: &[f64]) -> Vec<f64> {
        let rows = whitener(variances, means.len()).expect("it was checked");
        let log_peak = rows.iter().map(|row| row[row.len() - 1].ln() - 0.5 * TAU.ln()).sum();
        [vec![log_peak], means.to_vec(), rows.concat()].concat()
    }

    fn sums(means: usize) -> usize {
        (means + 1) * (means + 2) / 2
    }

    #[inline(always)]
    fn log_density<S: Simd>(simd: S, point: &[Slot], table: &[Slot]) -> Lanes<S> {
        let (mut total, (means, mut rows)) =
            (table[0].load(simd), table[1..].split_at(point.len()));
        for length in 1..=point.len() {
            let mut whitened = splat(simd, 0.0);
            for ((factor, x), mean) in
                rows.split_off(..length).unwrap_or_default().iter().zip(point).zip(means)
            {
                whitened = factor.load(simd).mul_add(x.load(simd) - mean.load(simd), whitened);
            }
            total = (whitened * -0.5).mul_add(whitened, total);
        }
        if_observed(point[0].load(simd), total, 0.0)
    }

    #[inline(always)]
    fn add<S: Simd>(point: &[Slot], weight: Lanes<S>, table: &[Slot], sums: &mut [Slot]) {
        let (simd, means) = (weight.simd, &table[1..]);
        let is_observed = point[0].load(simd).simd_eq(point[0].load(simd));
        let (first, mut products) = sums.split_at_mut(1 + point.len());
        first[0].store(first[0].load(simd) + only(is_observed, weight));
        for (i, sum) in first[1..].iter_mut().enumerate() {
            let weighted = only(is_observed, weight * (point[i].load(simd) - means[i].load(simd)));
            sum.store(sum.load(simd) + weighted);
            for ((product, x), mean) in
                products.split_off_mut(..=i).unwrap_or_default().iter_mut().zip(point).zip(means)
            {
                let gap = only(is_observed, x.load(simd) - mean.load(simd));
                product.store(weighted.mul_add(gap, product.load(simd)));
            }
        }
    }

    fn maximize(emitter: &mut Emitter, sums: &[f64], training: &Training) {
        let (priors, size) = (&training.priors, training.variance_floor.len());
        let mut scatters = Vec::new();
        for (state, sums) in sums.chunks(Self::sums(size)).enumerate() {
            let (count, first, at) = (sums[0], &sums[1..], state * size);
            let moved = |i| {
                if count < UNVISITED {
                    0.0
                } else {
                    shift(training, (state, at + i), emitter.means[at + i], count, first[i])
                }
            };
            let shifts: Vec<f64> = (0..size).map(moved).collect();
            emitter.means[at..].iter_mut().zip(&shifts).for_each(|(mean, shift)| *mean += shift);
            let off = |i: usize| {
                priors.means_weight[at + i].sqrt() * (emitter.means[at + i] - priors.means[at + i])
            };
            let scatter = |cell: usize| {
                let (i, j) = ((cell / size).max(cell % size), (cell / size).min(cell % size));
                let about_old = first[size + i * (i + 1) / 2 + j];
                about_old - shifts[i] * first[j] - shifts[j] * first[i]
                    + count * shifts[i] * shifts[j]
                    + off(i) * off(j)
            };
            scatters.push(
                std::iter::once(count).chain((0..size * size).map(scatter)).collect::<Vec<_>>(),
            );
        }
        if emitter.kind == Kind::Tied {
            let pooled: Vec<f64> =
                (0..=size * size).map(|at| scatters.iter().map(|own| own[at]).sum()).collect();
            scatters.fill(pooled);
        }
        for (state, own) in scatters
            .iter()
            .enumerate()
            .filter(|(state, own)| training.variances[*state] && own[0] >= UNVISITED)
        {
            let at = state * size * size;
            let weight = (priors.variances_weight[at] - size as f64).max(0.0) + own[0];
            for cell in 0..size * size {
                let floor = if cell / size == cell % size {
                    training.variance_floor[cell % size]
                } else {
                    0.0
                };
                emitter.variances[at + cell] =
                    (priors.variances[at + cell] + own[1 + cell]) / weight + floor;
            }
        }
    }
}
