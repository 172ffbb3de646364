//! Weighted least squares of every row on one design, with gaps.
//!
//! Each row has its own weights, so each needs its own decomposition. Eight are done at once, by
//! modified Gram-Schmidt on the design and the row together, which is as stable as Householder's.

use crate::error::{Error, Result, ensure, ensure_memory};
use crate::matrix::pieces;
use crate::simd::*;
use crate::{Matrix, Runner};

/// A column that keeps less than this share of its squared length adds nothing to those before it.
const LEAST_NEW: f64 = 1e-14;
const ROWS_PER_TASK: usize = 32 * LANES;

/// The number of results per row, for a design of `terms` columns. In order, they are:
///
/// - each term's coefficient, 0 if it adds nothing to those before it;
/// - the sum of squares that each term explains beyond those before it, NaN if it adds nothing;
/// - the residual sum of squares;
/// - the covariance of the last two coefficients per unit of variance: first, between, second.
pub const fn width(terms: usize) -> usize {
    2 * terms + 4
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[Slot], b: &[Slot]) -> Lanes<S> {
    let mut sum = splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sum = a.load(simd).mul_add(b.load(simd), sum);
    }
    sum
}

/// `columns` are the weighted terms and then the weighted values, each of `n` samples.
#[inline(always)]
fn fit_lanes<S: Simd>(
    simd: S,
    columns: &mut [Slot],
    n: usize,
    slopes: &mut [Slot],
    out: &mut [Slot],
) {
    let terms = columns.len() / n - 1;
    let (coefficients, explained) = out.split_at_mut(terms);
    for (term, length) in coefficients.iter_mut().enumerate() {
        let column = &columns[term * n..][..n];
        length.store(dot(simd, column, column));
    }
    let mut inverses = [splat(simd, f64::NAN); 2];
    for term in 0..terms {
        let (own, later) = columns[term * n..].split_at_mut(n);
        let length = dot(simd, own, own);
        let is_new = length.simd_gt(coefficients[term].load(simd) * LEAST_NEW);
        let inverse = is_new.select(splat(simd, 1.0) / length, splat(simd, f64::NAN));
        inverses = [inverses[1], inverse];
        for (other, column) in (term + 1..).zip(later.chunks_exact_mut(n)) {
            let product = dot(simd, own, column);
            let slope = only(is_new, product * inverse);
            for (value, own) in column.iter_mut().zip(&*own) {
                value.store(own.load(simd).mul_add(-slope, value.load(simd)));
            }
            slopes[term * (terms + 1) + other].store(slope);
            explained[term].store(product * product * inverse);
        }
    }
    for term in (0..terms).rev() {
        let slopes = &slopes[term * (terms + 1)..][..=terms];
        let known = dot(simd, &slopes[term + 1..terms], &coefficients[term + 1..]);
        coefficients[term].store(slopes[terms].load(simd) - known);
    }
    let residuals = &columns[terms * n..];
    let slope = slopes[terms.saturating_sub(2) * (terms + 1) + terms - 1].load(simd);
    explained[terms].store(dot(simd, residuals, residuals));
    explained[terms + 1].store((slope * slope).mul_add(inverses[1], inverses[0]));
    explained[terms + 2].store(-slope * inverses[1]);
    explained[terms + 3].store(inverses[1]);
}

/// Fits each row of `values` to the samples x terms `design`, and writes [`width`] results for it.
///
/// `weights` has the shape of `values`. A NaN value has no weight.
pub fn fit(
    values: Matrix,
    weights: Option<Matrix>,
    design: Matrix,
    out: &mut [f64],
    runner: &Runner,
) -> Result<()> {
    let (rows, n, terms) = (values.rows(), values.columns(), design.columns());
    ensure!(design.rows() == n && n > 0 && terms > 0, "the design must have a row per sample");
    ensure!(
        weights.is_none_or(|w| (w.rows(), w.columns()) == (rows, n)),
        "weights differ in shape"
    );
    ensure!(out.len() == rows * width(terms), "the result has the wrong size");
    if values.first_infinite().is_some() {
        return Err(Error::Infinite);
    }
    let work_per_row = (n * (terms + 4) * (terms + 4)) as f64 / 8.0;
    let work = rows as f64 * work_per_row;
    let bytes = runner.threads_for(work) * size_of::<Slot>() * (n + terms) * (terms + 1);
    ensure_memory(bytes as f64, "use fewer samples")?;
    let scratch = || {
        let slots = |count| vec![Slot::default(); count];
        (slots(n * (terms + 1)), slots(terms * (terms + 1)), slots(width(terms)))
    };
    let tasks = pieces(0..rows, ROWS_PER_TASK).zip(out.chunks_mut(ROWS_PER_TASK * width(terms)));
    runner.for_each(work, tasks, scratch, |(columns, slopes, results), (rows, out), watch| {
        for (rows, out) in pieces(rows, LANES).zip(out.chunks_mut(LANES * width(terms))) {
            for sample in 0..n {
                let (mut roots, mut observed) = (Slot::default(), Slot::default());
                for (lane, row) in rows.clone().enumerate() {
                    let value = values.get(row, sample);
                    if !value.is_nan() {
                        roots.0[lane] = weights.map_or(1.0, |all| all.get(row, sample).sqrt());
                        observed.0[lane] = value * roots.0[lane];
                    }
                }
                for (term, factor) in design.values(sample).enumerate() {
                    columns[term * n + sample] = Slot(roots.0.map(|root| root * factor));
                }
                columns[terms * n + sample] = observed;
            }
            dispatch!(simd => fit_lanes(simd, columns, n, slopes, results));
            for (lane, out) in out.chunks_exact_mut(width(terms)).enumerate() {
                out.iter_mut().zip(&*results).for_each(|(out, slot)| *out = slot.0[lane]);
            }
            watch.spend(LANES as f64 * work_per_row)?;
        }
        Ok(())
    })?;
    Ok(())
}
