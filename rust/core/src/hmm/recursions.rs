//! The forward and backward recursions, written once for every layout and arithmetic.
//!
//! The scaled pass never lets a reachable state's probability underflow: it floors it. That is
//! exact unless a floored state later turns out to matter, which the backward pass sees; the batch
//! is then done again in logarithms.

use super::batch::{Batch, Link, Model};
use crate::Result;
use crate::matrix::pieces;
use crate::parallel::Watch;
use crate::simd::math::{exp, ln};
use crate::simd::*;

const SCALED: u8 = 0;
const LOGARITHMS: u8 = 1;
/// Logarithms with the maximum for the sum, which is Viterbi's recursion.
const BEST_PATH: u8 = 2;

const IMPOSSIBLE: f64 = f64::NEG_INFINITY;
const FLOOR: f64 = 1e-200;
/// With every scale above this, whatever was floored stays under `SUSPECT`.
const LEAST_SCALE: f64 = 1e-30;
const SUSPECT: f64 = 1e-60;
const NEGLIGIBLE_POSTERIOR: f64 = 1e-18;
/// Scales multiplied before one logarithm is taken.
const SCALES_PER_LOG: usize = 8;
/// Steps whose emissions are computed ahead of the recursion, which would otherwise wait for them.
const CHUNK: usize = 8 * SCALES_PER_LOG;

#[derive(Default)]
pub(super) struct Workspace {
    /// Per step, the filtered probabilities; after the backward pass, the posteriors.
    lattice: Vec<Slot>,
    step: Vec<Slot>,
    points: Vec<Slot>,
    /// The last batch's expected transitions, in the order of the model's links out.
    flows: Vec<Slot>,
    /// The last batch's, by sequence.
    pub log_probability: Slot,
}

/// Sums over sequences, still spread over the lanes of one layout.
pub(super) struct Tally {
    pub starts: Vec<Slot>,
    pub flows: Vec<Slot>,
    pub moments: Vec<Slot>,
}

struct Pass<'a, S, const BY_STATE: bool, const MODE: u8> {
    simd: S,
    model: &'a Model<'a>,
    batch: &'a Batch,
}

impl<S: Simd, const BY_STATE: bool, const MODE: u8> Pass<'_, S, BY_STATE, MODE> {
    #[inline(always)]
    fn of_state(&self, step: &[Slot], state: usize) -> Lanes<S> {
        match BY_STATE {
            true => splat(self.simd, step[state / LANES].0[state % LANES]),
            false => step[state].load(self.simd),
        }
    }

    #[inline(always)]
    fn sum_of_states(&self, partial: Lanes<S>) -> Lanes<S> {
        if BY_STATE { splat(self.simd, partial.reduce_sum()) } else { partial }
    }

    /// The greatest value of a step; 0 if all are impossible, so that it can be subtracted.
    #[inline(always)]
    fn peak(&self, step: &[Slot]) -> Lanes<S> {
        let mut most = splat(self.simd, IMPOSSIBLE);
        for slot in step {
            most = most.max(slot.load(self.simd));
        }
        finite_or_zero(if BY_STATE { splat(self.simd, most.reduce_max()) } else { most })
    }

    /// The probability of being in a slot's states, a step after `previous`.
    #[inline(always)]
    fn predict(&self, links: &[Link], previous: &[Slot]) -> Lanes<S> {
        let simd = self.simd;
        let mut total = splat(simd, if MODE == SCALED { 0.0 } else { IMPOSSIBLE });
        for link in links {
            let source = self.of_state(previous, link.other);
            total = match MODE {
                SCALED => source.mul_add(link.weight.load(simd), total),
                _ => total.max(source + link.log_weight.load(simd)),
            };
        }
        if MODE != LOGARITHMS {
            return total;
        }
        let (peak, mut sum) = (finite_or_zero(total), splat(simd, 0.0));
        for link in links {
            sum += exp(self.of_state(previous, link.other) + link.log_weight.load(simd) - peak);
        }
        total + ln(sum)
    }

    /// Turns a chunk's log-emissions into what `absorb` takes, and returns what that factors out.
    /// Listed emissions are probabilities already.
    #[inline(always)]
    fn ready(
        &self,
        chunk: &mut [Slot],
        first_step: usize,
        last_steps: Lanes<S>,
        is_listed: bool,
    ) -> Lanes<S> {
        let (simd, mut offset) = (self.simd, splat(self.simd, 0.0));
        for (step, slots) in (first_step..).zip(chunk.chunks_exact_mut(self.model.layout.width())) {
            let is_last = last_steps.simd_eq(step as f64);
            if is_last.any_true() {
                for (slot, log_end) in slots.iter_mut().zip(&self.model.log_end) {
                    let barrier = only(is_last, log_end.load(simd));
                    slot.store(match is_listed {
                        true => only(barrier.simd_eq(0.0), slot.load(simd)),
                        false => slot.load(simd) + barrier,
                    });
                }
            }
            if MODE == SCALED && !is_listed {
                let peak = self.peak(slots);
                offset += only(last_steps.simd_ge(step as f64), peak);
                for slot in slots {
                    let log = slot.load(simd) - peak;
                    // The bound keeps products with the floor clear of slow subnormal numbers.
                    slot.store(only(log.simd_gt(IMPOSSIBLE), exp(log.max(-230.0))));
                }
            }
        }
        offset
    }

    /// Combines a step's emissions with the prediction, normalises, and returns the scale.
    #[inline(always)]
    fn absorb(&self, previous: Option<&[Slot]>, step: &mut [Slot]) -> Lanes<S> {
        let (simd, model) = (self.simd, self.model);
        let mut sum = splat(simd, 0.0);
        for ((slot, links), start) in step.iter_mut().zip(&model.into).zip(&model.start) {
            let predicted = match previous {
                Some(previous) => self.predict(links, previous),
                None => if MODE == SCALED { &start.weight } else { &start.log_weight }.load(simd),
            };
            let emitted = slot.load(simd);
            if MODE == SCALED {
                let possible = predicted.simd_gt(0.0) & emitted.simd_gt(0.0);
                let joint = only(possible, (predicted * emitted).max(FLOOR));
                sum += joint;
                slot.store(joint);
            } else {
                slot.store(predicted + emitted);
            }
        }
        if MODE == SCALED {
            let scale = self.sum_of_states(sum).max(FLOOR);
            let factor = scale.recip();
            step.iter_mut().for_each(
                #[inline(always)]
                |slot| slot.store(slot.load(simd) * factor),
            );
            return scale;
        }
        let peak = self.peak(step);
        for slot in &mut *step {
            slot.store(slot.load(simd) - peak);
            sum += match MODE {
                LOGARITHMS => exp(slot.load(simd)),
                _ => ones(simd, slot.load(simd).simd_gt(IMPOSSIBLE)),
            };
        }
        let sum = self.sum_of_states(sum);
        let rest = if MODE == LOGARITHMS { ln(sum) } else { splat(simd, 0.0) };
        step.iter_mut().for_each(
            #[inline(always)]
            |slot| slot.store(slot.load(simd) - rest),
        );
        sum.simd_gt(0.0).select(peak + rest, splat(simd, IMPOSSIBLE))
    }

    /// Fills the lattice and the log-probabilities. False if scaling cannot be trusted.
    #[inline(always)]
    fn forward(&self, work: &mut Workspace, watch: &mut Watch) -> Result<bool> {
        let (simd, width) = (self.simd, self.model.layout.width());
        let last_steps = self.batch.last_steps().load(simd);
        let (mut log_probability, mut least_scale) = (splat(simd, 0.0), splat(simd, 1.0));
        let work_per_run = (SCALES_PER_LOG * self.model.work_per_step()) as f64;
        work.lattice.clear();
        work.lattice.reserve(self.batch.steps() * width);
        for steps in pieces(0..self.batch.steps(), CHUNK) {
            work.lattice.resize(steps.end * width, Slot::default());
            let (chunk, own) =
                (&mut work.lattice[steps.start * width..], (self.batch, steps.clone()));
            let is_listed = MODE == SCALED && self.model.emissions.are_listed();
            match is_listed {
                true => {
                    self.model.emissions.look_up::<S, BY_STATE>(simd, own, &mut work.points, chunk)
                }
                false => {
                    self.model.emissions.fill::<S, BY_STATE>(simd, own, &mut work.points, chunk)
                }
            }
            let mut logs = self.ready(chunk, steps.start, last_steps, is_listed);
            for run in pieces(steps.clone(), SCALES_PER_LOG) {
                let neutral = splat(simd, if MODE == SCALED { 1.0 } else { 0.0 });
                let mut scales = neutral;
                for step in run {
                    let (before, rest) = work.lattice.split_at_mut(step * width);
                    let previous = (step > 0).then(|| &before[(step - 1) * width..]);
                    let scale = self.absorb(previous, &mut rest[..width]);
                    let scale = last_steps.simd_ge(step as f64).select(scale, neutral);
                    least_scale = least_scale.min(scale);
                    scales = if MODE == SCALED { scales * scale } else { scales + scale };
                }
                logs += if MODE == SCALED { ln(scales) } else { scales };
                watch.spend(work_per_run)?;
            }
            log_probability += logs;
        }
        work.log_probability.store(log_probability);
        Ok(MODE != SCALED || least_scale.simd_ge(LEAST_SCALE).all_true())
    }

    /// Turns the lattice into posteriors and counts the flows. False if scaling cannot be trusted.
    #[inline(always)]
    fn backward(&self, work: &mut Workspace, watch: &mut Watch) -> Result<bool> {
        let (simd, model, width) = (self.simd, self.model, self.model.layout.width());
        let (zero, last_steps) = (splat(simd, 0.0), self.batch.last_steps().load(simd));
        let mut doubt = zero;
        work.flows.clear();
        work.flows.resize(model.out_of.iter().map(Vec::len).sum(), Slot::default());
        work.step.clear();
        work.step.resize(width, Slot::default());
        for step in (0..self.batch.steps()).rev() {
            let (here, later) = work.lattice[step * width..].split_at_mut(width);
            // The next step's posterior over its prediction; in logarithms, the prediction alone.
            for ((slot, links), next) in work.step.iter_mut().zip(&model.into).zip(&*later) {
                let predicted = self.predict(links, here);
                slot.store(match MODE {
                    SCALED => next.load(simd) / predicted.max(f64::MIN_POSITIVE),
                    _ => finite_or_zero(predicted),
                });
            }
            let (is_last, mut flows) = (last_steps.simd_eq(step as f64), &mut work.flows[..]);
            for (slot, links) in here.iter_mut().zip(&model.out_of) {
                let (filtered, mut posterior) = (slot.load(simd), zero);
                let own = flows.split_off_mut(..links.len()).unwrap_or_default();
                for (link, flow) in
                    links.iter().zip(own).take(if later.is_empty() { 0 } else { usize::MAX })
                {
                    let ahead = self.of_state(&work.step, link.other);
                    let share = match MODE {
                        SCALED => filtered * link.weight.load(simd) * ahead,
                        _ => {
                            exp(filtered + link.log_weight.load(simd) - ahead)
                                * self.of_state(later, link.other)
                        }
                    };
                    flow.store(flow.load(simd) + share);
                    posterior += share;
                }
                let posterior = is_last
                    .select(if MODE == SCALED { filtered } else { exp(filtered) }, posterior);
                doubt = doubt.max(filtered.simd_lt(SUSPECT).select(posterior, zero));
                slot.store(posterior);
            }
            watch.spend(model.work_per_step() as f64)?;
        }
        Ok(MODE != SCALED || doubt.simd_le(NEGLIGIBLE_POSTERIOR).all_true())
    }
}

#[inline(always)]
fn finite_or_zero<S: Simd>(log: Lanes<S>) -> Lanes<S> {
    only(log.simd_gt(IMPOSSIBLE), log)
}

/// Runs the passes of one arithmetic, and says whether the result can be trusted.
fn run<const MODE: u8>(
    model: &Model,
    batch: &Batch,
    work: &mut Workspace,
    watch: &mut Watch,
) -> Result<bool> {
    #[inline(always)]
    fn both<S: Simd, const BY_STATE: bool, const MODE: u8>(
        pass: Pass<S, BY_STATE, MODE>,
        work: &mut Workspace,
        watch: &mut Watch,
    ) -> Result<bool> {
        Ok(pass.forward(work, watch)? && (MODE == BEST_PATH || pass.backward(work, watch)?))
    }
    match batch.by_state {
        true => dispatch!(simd => both(Pass::<_, true, MODE> { simd, model, batch }, work, watch)),
        false => {
            dispatch!(simd => both(Pass::<_, false, MODE> { simd, model, batch }, work, watch))
        }
    }
}

fn smooth(model: &Model, batch: &Batch, work: &mut Workspace, watch: &mut Watch) -> Result<()> {
    if !run::<SCALED>(model, batch, work, watch)? {
        run::<LOGARITHMS>(model, batch, work, watch)?;
    }
    Ok(())
}

pub(super) fn posteriors(
    model: &Model,
    batch: &Batch,
    work: &mut Workspace,
    outputs: &mut [&mut [f64]],
    watch: &mut Watch,
) -> Result<()> {
    smooth(model, batch, work, watch)?;
    let layout = model.layout;
    for (member, out) in outputs.iter_mut().enumerate() {
        let possible = work.log_probability.0[member] > IMPOSSIBLE;
        for (row, step) in
            out.chunks_exact_mut(layout.states).zip(work.lattice.chunks_exact(layout.width()))
        {
            for (state, cell) in row.iter_mut().enumerate() {
                *cell = if possible { layout.get(step, state, member) } else { f64::NAN };
            }
        }
    }
    Ok(())
}

pub(super) fn best_paths(
    model: &Model,
    batch: &Batch,
    work: &mut Workspace,
    outputs: &mut [&mut [i64]],
    watch: &mut Watch,
) -> Result<()> {
    run::<BEST_PATH>(model, batch, work, watch)?;
    let (layout, width) = (model.layout, model.layout.width());
    for (member, path) in outputs.iter_mut().enumerate() {
        if work.log_probability.0[member] == IMPOSSIBLE {
            path.fill(-1);
            continue;
        }
        let mut next = None;
        for (state, step) in path.iter_mut().zip(work.lattice.chunks_exact(width)).rev() {
            let score = |state: usize| layout.get(step, state, member);
            let keep_better =
                |best: (usize, f64), new: (usize, f64)| if new.1 > best.1 { new } else { best };
            let (best, _) = match next {
                None => (0..layout.states)
                    .map(|state| (state, score(state)))
                    .fold((0, IMPOSSIBLE), keep_better),
                Some(next) => {
                    let (slot, lane) =
                        if batch.by_state { (next / LANES, next % LANES) } else { (next, 0) };
                    let links: &Vec<Link> = &model.into[slot];
                    let arrivals = links
                        .iter()
                        .map(|link| (link.other, score(link.other) + link.log_weight.0[lane]));
                    arrivals.fold((0, IMPOSSIBLE), keep_better)
                }
            };
            (*state, next) = (best as i64, Some(best));
            watch.spend(layout.states as f64)?;
        }
    }
    Ok(())
}

impl Tally {
    pub fn new(model: &Model) -> Self {
        let width = model.layout.width();
        Self {
            starts: vec![Slot::default(); width],
            flows: vec![Slot::default(); model.out_of.iter().map(Vec::len).sum()],
            moments: vec![Slot::default(); width * model.emissions.sums],
        }
    }

    /// The expectation step for one batch.
    pub fn add(
        &mut self,
        model: &Model,
        batch: &Batch,
        work: &mut Workspace,
        watch: &mut Watch,
    ) -> Result<()> {
        smooth(model, batch, work, watch)?;
        let (width, emissions) = (model.layout.width(), &model.emissions);
        dispatch!(simd => {
            for (sum, part) in self.starts.iter_mut().zip(&work.lattice).chain(self.flows.iter_mut().zip(&work.flows)) {
                sum.store(sum.load(simd) + part.load(simd));
            }
            for steps in pieces(0..batch.steps(), CHUNK) {
                let buffers = (&mut work.points, &work.lattice[steps.start * width..]);
                match batch.by_state {
                    true => emissions.weigh::<_, true>(simd, (batch, steps), buffers, &mut self.moments),
                    false => emissions.weigh::<_, false>(simd, (batch, steps), buffers, &mut self.moments),
                }
                watch.spend((CHUNK * self.moments.len()) as f64)?;
            }
            Ok(())
        })
    }
}
