//! What the states emit, laid out in lanes: log-probabilities given outright, or a family's.

use std::ops::Range;

use super::batch::{Batch, Layout, floored};
use super::families::{Categorical, Emitter, Family, Kind, with_family};
use crate::Matrix;
use crate::error::{Error, Result, ensure};
use crate::simd::*;

/// The observations, a row each, and how likely they are in each state. NaN is marginalised.
#[derive(Debug, Clone, Copy)]
pub enum Emissions<'a> {
    /// The rows are log-probabilities already, a column per state.
    Given(Matrix<'a>),
    /// The rows are points, a column per dimension.
    Drawn(Matrix<'a>, &'a Emitter),
}

impl<'a> Emissions<'a> {
    pub(super) fn observations(self) -> Matrix<'a> {
        let (Self::Given(rows) | Self::Drawn(rows, _)) = self;
        rows
    }

    /// How many parameters all the states have.
    pub(super) fn size(self) -> usize {
        match self {
            Self::Given(_) => 0,
            Self::Drawn(_, emitter) => emitter.means.len() + emitter.variances.len(),
        }
    }

    pub(super) fn check(self, states: usize) -> Result<()> {
        let (rows, columns) = (self.observations(), self.observations().columns());
        let Self::Drawn(_, emitter) = self else {
            ensure!(columns == states, "log_emissions has {columns} columns for {states} states");
            ensure!(!rows.any(|value| value == f64::INFINITY), "log_emissions holds +inf");
            return Ok(());
        };
        let checked = with_family!(emitter.kind, F => F::check(emitter, states, rows));
        let are_counts =
            checked.is_ok() && matches!(emitter.kind, Kind::Poisson | Kind::Categorical);
        if !are_counts && rows.any(f64::is_infinite) { Err(Error::Infinite) } else { checked }
    }
}

/// Emissions in one layout.
pub(super) struct Laid<'a> {
    observations: Matrix<'a>,
    layout: Layout,
    /// None if the observations are log-probabilities.
    kind: Option<Kind>,
    /// The family's table for each slot of states.
    tables: Vec<Vec<Slot>>,
    /// For symbols, the probabilities that those are the logs of; otherwise empty.
    probabilities: Vec<Vec<Slot>>,
    /// Per slot, minus infinity in the lanes that hold no state.
    spare: Vec<Slot>,
    /// How many sums training keeps for a state.
    pub sums: usize,
}

impl<'a> Laid<'a> {
    pub fn new(emissions: Emissions<'a>, layout: Layout) -> Self {
        let spare =
            (0..layout.width()).map(|slot| layout.slot(slot, f64::NEG_INFINITY, |_| 0.0)).collect();
        let mut laid = Self {
            observations: emissions.observations(),
            layout,
            kind: None,
            tables: Vec::new(),
            probabilities: Vec::new(),
            spare,
            sums: 0,
        };
        if let Emissions::Drawn(_, Emitter { kind, means, variances }) = emissions {
            let [own, spread] = [means, variances].map(|all| all.len() / layout.states);
            let table = |state| with_family!(kind, F => F::table(&means[state * own..][..own], &variances[state * spread..][..spread]));
            let by_state: Vec<_> = (0..layout.states).map(table).collect();
            let in_lanes = |slot| {
                (0..by_state[0].len())
                    .map(|at| layout.slot(slot, 0.0, |state| by_state[state][at]))
                    .collect()
            };
            laid.tables = (0..layout.width()).map(in_lanes).collect();
            if *kind == Kind::Categorical {
                let of = |slot, symbol| {
                    layout.slot(slot, 0.0, |state| floored(means[state * own + symbol]))
                };
                let symbols = |slot| (0..own).map(|symbol| of(slot, symbol)).collect();
                laid.probabilities = (0..layout.width()).map(symbols).collect();
            }
            (laid.kind, laid.sums) = (Some(*kind), with_family!(kind, F => F::sums(own)));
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
        if self.kind.is_none() && BY_STATE {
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
        let Some(kind) = self.kind else {
            for (slot, given) in out.iter_mut().zip(&*points) {
                slot.store(if_observed(given.load(simd), given.load(simd), 0.0));
            }
            return;
        };
        with_family!(kind, F => for (point, slots) in points.chunks_exact(columns).zip(out.chunks_exact_mut(width)) {
            let base = F::base(simd, point);
            for ((slot, table), spare) in slots.iter_mut().zip(&self.tables).zip(&self.spare) {
                slot.store(F::log_density(simd, point, table) + (base + spare.load(simd)));
            }
        });
    }

    /// Whether `look_up` can spare the scaled pass a logarithm and its undoing.
    pub fn are_listed(&self) -> bool {
        !self.probabilities.is_empty()
    }

    /// `fill` with probabilities in place of their logs.
    #[inline(always)]
    pub fn look_up<S: Simd, const BY_STATE: bool>(
        &self,
        simd: S,
        (batch, steps): (&Batch, Range<usize>),
        points: &mut Vec<Slot>,
        out: &mut [Slot],
    ) {
        self.gather::<S, BY_STATE>(simd, batch, steps, points);
        for (point, slots) in
            points.as_chunks::<1>().0.iter().zip(out.chunks_exact_mut(self.layout.width()))
        {
            for (slot, table) in slots.iter_mut().zip(&self.probabilities) {
                let found = Categorical::log_density(simd, point, table);
                slot.store(if_observed(point[0].load(simd), found, 1.0));
            }
        }
    }

    /// Adds the observations of `steps`, weighted by their posteriors, to each slot's sums.
    #[inline(always)]
    pub fn weigh<S: Simd, const BY_STATE: bool>(
        &self,
        simd: S,
        (batch, steps): (&Batch, Range<usize>),
        (points, posteriors): (&mut Vec<Slot>, &[Slot]),
        sums: &mut [Slot],
    ) {
        let Some(kind) = self.kind else { return };
        self.gather::<S, BY_STATE>(simd, batch, steps, points);
        let steps = points
            .chunks_exact(self.dimensions())
            .zip(posteriors.chunks_exact(self.layout.width()));
        with_family!(kind, F => for (point, weights) in steps {
            for ((weight, table), sums) in weights.iter().zip(&self.tables).zip(sums.chunks_exact_mut(self.sums)) {
                F::add(point, weight.load(simd), table, sums);
            }
        });
    }
}
