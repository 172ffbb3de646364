//! What the states emit: log-probabilities given outright, or independent Gaussians.

use std::f64::consts::TAU;
use std::ops::Range;

use super::batch::{Batch, Layout};
use crate::Matrix;
use crate::error::{Error, Result, ensure};
use crate::simd::*;

/// A mean and a variance per state and dimension, state by state.
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Gaussians {
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
}

/// The observations, a row each, and how likely they are in each state. NaN is marginalised.
#[derive(Debug, Clone, Copy)]
pub enum Emissions<'a> {
    /// The rows are log-probabilities already, a column per state.
    Given(Matrix<'a>),
    /// The rows are points, a column per dimension.
    Gaussian(Matrix<'a>, &'a Gaussians),
}

impl<'a> Emissions<'a> {
    pub(super) fn observations(self) -> Matrix<'a> {
        let (Self::Given(rows) | Self::Gaussian(rows, _)) = self;
        rows
    }

    pub(super) fn check(self, states: usize) -> Result<()> {
        let (rows, columns) = (self.observations(), self.observations().columns());
        let Self::Gaussian(_, Gaussians { means, variances }) = self else {
            ensure!(columns == states, "log_emissions has {columns} columns for {states} states");
            ensure!(!rows.any(|value| value == f64::INFINITY), "log_emissions holds +inf");
            return Ok(());
        };
        ensure!(
            columns > 0 && means.len() == states * columns && variances.len() == means.len(),
            "X has {columns} dimensions, so the means and variances must be {states} x {columns}"
        );
        ensure!(means.iter().all(|mean| mean.is_finite()), "the means must be finite");
        ensure!(
            variances.iter().all(|&v| v > 0.0 && v.is_normal()),
            "the variances must be above 0"
        );
        if rows.any(f64::is_infinite) { Err(Error::Infinite) } else { Ok(()) }
    }
}

/// One dimension of the Gaussians of one slot.
struct Density {
    mean: Slot,
    /// -1 / (2 variance)
    curvature: Slot,
    log_peak: Slot,
}

/// Emissions in one layout.
pub(super) struct Laid<'a> {
    observations: Matrix<'a>,
    layout: Layout,
    /// By slot, then dimension. Empty if the observations are log-probabilities.
    densities: Vec<Density>,
}

/// Posterior-weighted count, sum and sum of squares, about the current mean so that none cancels.
pub(super) type Moments = [Slot; 3];

impl<'a> Laid<'a> {
    pub fn new(emissions: Emissions<'a>, layout: Layout) -> Self {
        let mut laid =
            Self { observations: emissions.observations(), layout, densities: Vec::new() };
        if let Emissions::Gaussian(points, Gaussians { means, variances }) = emissions {
            for slot in 0..layout.width() {
                laid.densities.extend((0..points.columns()).map(|dimension| {
                    let at = |state| state * points.columns() + dimension;
                    Density {
                        mean: layout.slot(slot, 0.0, |state| means[at(state)]),
                        curvature: layout.slot(slot, -1.0, |state| -0.5 / variances[at(state)]),
                        log_peak: layout.slot(slot, f64::NEG_INFINITY, |state| {
                            -0.5 * (TAU * variances[at(state)]).ln()
                        }),
                    }
                }));
            }
        }
        laid
    }

    pub fn dimensions(&self) -> usize {
        self.observations.columns()
    }

    /// Puts the observations of `steps` in lanes, a slot per step and dimension. A sequence that
    /// has ended gives NaN.
    #[inline(always)]
    fn gather<S: Simd, const BY_STATE: bool>(
        &self,
        simd: S,
        batch: &Batch,
        steps: Range<usize>,
        points: &mut Vec<Slot>,
    ) {
        let columns = self.dimensions();
        if BY_STATE {
            points.clear();
            let rows = steps.map(|step| batch.members[0].first_row + step);
            return rows
                .for_each(|row| points.extend(self.observations.values(row).map(Slot::filled)));
        }
        points.resize(steps.len() * columns, Slot::default());
        // Filled as plain arrays, these compile to slow scatters with AVX-512.
        for slot in points.iter_mut() {
            slot.store(splat(simd, f64::NAN));
        }
        for (lane, member) in batch.members.iter().enumerate() {
            for (step, slots) in (steps.start..member.length).zip(points.chunks_exact_mut(columns))
            {
                for (column, slot) in slots.iter_mut().enumerate() {
                    slot.0[lane % LANES] = self.observations.get(member.first_row + step, column);
                }
            }
        }
    }

    /// Writes the log-probabilities of `steps`, a slot per step and slot of states.
    #[inline(always)]
    pub fn fill<S: Simd, const BY_STATE: bool>(
        &self,
        simd: S,
        (batch, steps): (&Batch, Range<usize>),
        points: &mut Vec<Slot>,
        out: &mut [Slot],
    ) {
        let (width, columns) = (self.layout.width(), self.dimensions());
        if self.densities.is_empty() && BY_STATE {
            for (step, slots) in steps.zip(out.chunks_exact_mut(width)) {
                slots[width - 1] = Slot::filled(f64::NEG_INFINITY);
                for (state, value) in
                    self.observations.values(batch.members[0].first_row + step).enumerate()
                {
                    slots[state / LANES].0[state % LANES] =
                        if value.is_nan() { 0.0 } else { value };
                }
            }
            return;
        }
        self.gather::<S, BY_STATE>(simd, batch, steps, points);
        if self.densities.is_empty() {
            for (slot, given) in out.iter_mut().zip(&*points) {
                slot.store(if_observed(given.load(simd), given.load(simd), 0.0));
            }
            return;
        }
        for (point, slots) in points.chunks_exact(columns).zip(out.chunks_exact_mut(width)) {
            for (slot, densities) in slots.iter_mut().zip(self.densities.chunks_exact(columns)) {
                let mut total = splat(simd, 0.0);
                for (x, density) in point.iter().zip(densities) {
                    let gap = x.load(simd) - density.mean.load(simd);
                    let term = (gap * gap)
                        .mul_add(density.curvature.load(simd), density.log_peak.load(simd));
                    total += if_observed(gap, term, 0.0);
                }
                slot.store(total);
            }
        }
    }

    /// Adds the observations of `steps`, weighted by their posteriors, by slot and dimension.
    #[inline(always)]
    pub fn weigh<S: Simd, const BY_STATE: bool>(
        &self,
        simd: S,
        (batch, steps): (&Batch, Range<usize>),
        (points, posteriors): (&mut Vec<Slot>, &[Slot]),
        moments: &mut [Moments],
    ) {
        let (width, columns) = (self.layout.width(), self.dimensions());
        self.gather::<S, BY_STATE>(simd, batch, steps, points);
        for (index, (density, moments)) in self.densities.iter().zip(moments).enumerate() {
            let [mut count, mut sum, mut squares] =
                [moments[0].load(simd), moments[1].load(simd), moments[2].load(simd)];
            let (slot, dimension) = (index / columns, index % columns);
            for (point, step) in points.chunks_exact(columns).zip(posteriors.chunks_exact(width)) {
                let gap = point[dimension].load(simd) - density.mean.load(simd);
                let weight = if_observed(gap, step[slot].load(simd), 0.0);
                let gap = if_observed(gap, gap, 0.0);
                count += weight;
                sum = weight.mul_add(gap, sum);
                squares = (weight * gap).mul_add(gap, squares);
            }
            moments[0].store(count);
            moments[1].store(sum);
            moments[2].store(squares);
        }
    }
}
