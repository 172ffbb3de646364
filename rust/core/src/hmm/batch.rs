//! Lays sequences and parameters out in lanes: a sequence per lane, or a state per lane.

use super::Chain;
use super::emissions::{Emissions, Laid};
use crate::Runner;
use crate::error::{Result, ensure, ensure_memory};
use crate::simd::*;

/// Longer sequences run alone, so that memory follows one of them and each can have a thread.
const LONGEST_IN_LANES: usize = 1 << 14;
/// Eight lanes cost about as much as this many sequences on their own.
const BREAK_EVEN_LANES: usize = 2;
const FEWEST_STEPS_PER_TASK: usize = 400;
const MOST_TASKS: usize = 128;
/// In the scaled pass an allowed transition or symbol weighs at least this, so that no product underflows.
const LEAST_WEIGHT: f64 = 1e-100;

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub index: usize,
    pub first_row: usize,
    pub length: usize,
}

/// Up to eight sequences, longest first; or one, if `by_state`.
pub(super) struct Batch {
    pub members: Vec<Member>,
    pub by_state: bool,
}

impl Batch {
    pub fn steps(&self) -> usize {
        self.members[0].length
    }

    /// The sequence in a lane. Spare lanes repeat the last.
    #[inline(always)]
    pub fn member(&self, lane: usize) -> &Member {
        &self.members[lane.min(self.members.len() - 1)]
    }

    /// Each lane's last step; -1 for a spare lane.
    pub fn last_steps(&self) -> Slot {
        let is_used = |lane| self.by_state || lane < self.members.len();
        Slot(std::array::from_fn(|lane| {
            if is_used(lane) { self.member(lane).length as f64 - 1.0 } else { -1.0 }
        }))
    }
}

/// The batches, in tasks that do not depend on the thread count.
pub(super) struct Plan {
    pub tasks: Vec<Vec<Batch>>,
    pub work: f64,
}

impl Plan {
    pub fn new(
        chain: &Chain,
        emissions: Emissions,
        lengths: &[usize],
        runner: &Runner,
    ) -> Result<Self> {
        chain.check()?;
        emissions.check(chain.states())?;
        let rows = emissions.observations().rows();
        let total = lengths.iter().fold(0, |sum: usize, &length| sum.saturating_add(length));
        ensure!(total == rows, "lengths sum to {total}, but there are {rows} observations");
        ensure!(rows > 0 && !lengths.contains(&0), "every sequence needs an observation");
        let (states, longest) = (chain.states(), lengths.iter().copied().max().unwrap_or(0));
        let lattice = 8
            * states.next_multiple_of(LANES)
            * longest.max(LANES * longest.min(LONGEST_IN_LANES)).min(LANES * rows);
        let tasks = MOST_TASKS.min(1 + rows / FEWEST_STEPS_PER_TASK);
        let tables = (states * states + emissions.size()) * (500 + 16 * tasks);
        let bytes =
            lattice * runner.threads_for(f64::MAX).min(lengths.len()) + tables + 80 * lengths.len();
        ensure_memory(bytes as f64, "use shorter sequences, fewer states or fewer threads")?;
        let mut next_row = 0;
        let member = |(index, &length): (usize, &usize)| {
            next_row += length;
            Member { index, first_row: next_row - length, length }
        };
        let mut members: Vec<_> = lengths.iter().enumerate().map(member).collect();
        members.sort_by_key(|member| std::cmp::Reverse(member.length));

        let steps_per_task = FEWEST_STEPS_PER_TASK.max(rows / LANES / MOST_TASKS);
        let (mut tasks, mut steps, mut all_steps) = (Vec::<Vec<Batch>>::new(), usize::MAX, 0);
        let mut rest = &members[..];
        while let Some(longest) = rest.first().map(|member| member.length) {
            let together = rest.iter().take(LANES).map(|member| member.length).sum::<usize>();
            let by_state = longest > LONGEST_IN_LANES || together < BREAK_EVEN_LANES * longest;
            let (taken, later) = rest.split_at(if by_state { 1 } else { rest.len().min(LANES) });
            if steps >= steps_per_task {
                tasks.push(Vec::new());
                steps = 0;
            }
            tasks
                .last_mut()
                .expect("one was pushed")
                .push(Batch { members: taken.to_vec(), by_state });
            (rest, steps, all_steps) = (later, steps + longest, all_steps + longest);
        }
        Ok(Self { tasks, work: all_steps as f64 * 30.0 * chain.states() as f64 })
    }
}

/// Which state each lane of each slot of a time step holds.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub states: usize,
    pub by_state: bool,
}

impl Layout {
    /// Slots per time step.
    #[inline(always)]
    pub fn width(self) -> usize {
        if self.by_state { self.states.div_ceil(LANES) } else { self.states }
    }

    #[inline(always)]
    pub fn state(self, slot: usize, lane: usize) -> Option<usize> {
        Some(if self.by_state { slot * LANES + lane } else { slot }).filter(|&s| s < self.states)
    }

    /// One state's value for the batch's sequence number `member`.
    #[inline(always)]
    pub fn get(self, step: &[Slot], state: usize, member: usize) -> f64 {
        if self.by_state { step[state / LANES].0[state % LANES] } else { step[state].0[member] }
    }

    /// A slot of one value per state; `spare` where a lane has none.
    pub fn slot(self, slot: usize, spare: f64, value: impl Fn(usize) -> f64) -> Slot {
        Slot(std::array::from_fn(|lane| self.state(slot, lane).map_or(spare, &value)))
    }
}

/// Transitions between the states of one slot and one other state.
pub(super) struct Link {
    pub weight: Slot,
    pub log_weight: Slot,
    pub other: usize,
}

/// A model in one layout.
pub(super) struct Model<'a> {
    pub layout: Layout,
    pub emissions: Laid<'a>,
    pub start: Vec<Link>,
    pub log_end: Vec<Slot>,
    /// Per slot, the allowed ways into its states.
    pub into: Vec<Vec<Link>>,
    /// Per slot, the allowed ways out.
    pub out_of: Vec<Vec<Link>>,
}

pub(super) fn floored(probability: f64) -> f64 {
    if probability > 0.0 { probability.max(LEAST_WEIGHT) } else { 0.0 }
}

impl Link {
    /// `of_state` gives a probability and its logarithm.
    fn new(
        layout: Layout,
        slot: usize,
        other: usize,
        of_state: impl Fn(usize) -> (f64, f64),
    ) -> Self {
        let weight = layout.slot(slot, 0.0, |state| floored(of_state(state).0));
        Self {
            weight,
            log_weight: layout.slot(slot, f64::NEG_INFINITY, |state| of_state(state).1),
            other,
        }
    }
}

impl<'a> Model<'a> {
    /// Rough nanoseconds.
    #[inline(always)]
    pub fn work_per_step(&self) -> usize {
        self.layout.width() * (10 + self.layout.states + self.emissions.dimensions())
    }

    /// With a sequence per lane, and with a state per lane.
    pub fn both(chain: &Chain, emissions: Emissions<'a>, runner: &Runner) -> Result<[Self; 2]> {
        let with_logs =
            |probabilities: &[f64]| probabilities.iter().map(|&p| (p, p.ln())).collect::<Vec<_>>();
        let (states, start, transitions) =
            (chain.states(), with_logs(&chain.start), with_logs(&chain.transitions));
        let laid_out = |by_state| {
            let layout = Layout { states, by_state };
            let links = |own_stride: usize, other_stride: usize| -> Result<Vec<Vec<Link>>> {
                let of_slot = |slot| {
                    runner.checkpoint()?;
                    let link = |other| {
                        Link::new(layout, slot, other, |own| {
                            transitions[own * own_stride + other * other_stride]
                        })
                    };
                    Ok((0..states).map(link).filter(|link| link.weight.0 != [0.0; LANES]).collect())
                };
                (0..layout.width()).map(of_slot).collect()
            };
            Ok(Self {
                layout,
                emissions: Laid::new(emissions, layout),
                start: (0..layout.width())
                    .map(|slot| Link::new(layout, slot, 0, |state| start[state]))
                    .collect(),
                log_end: (0..layout.width())
                    .map(|slot| {
                        layout.slot(slot, 0.0, |state| f64::from(chain.may_end[state]).ln())
                    })
                    .collect(),
                into: links(1, states)?,
                out_of: links(states, 1)?,
            })
        };
        Ok([laid_out(false)?, laid_out(true)?])
    }
}
