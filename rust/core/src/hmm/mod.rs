//! Hidden Markov models: forward-backward, Viterbi and Baum-Welch.
//!
//! Observations are the rows of a matrix, sequences one after another. Short sequences go eight at
//! a time, one per lane; a long one has its states across the lanes. Only the allowed transitions
//! are visited, and sums have a fixed order.
//!
//! ```
//! use genetempo_core::hmm::{Chain, Emissions, Emitter, Kind, viterbi};
//! use genetempo_core::{Matrix, Runner};
//!
//! let transitions = vec![0.8, 0.2, 0.0, 1.0];
//! let chain = Chain { start: vec![1.0, 0.0], transitions, may_end: vec![true; 2] };
//! let gaussians = Emitter { kind: Kind::Diagonal, means: vec![0.0, 3.0], variances: vec![1.0, 1.0] };
//! let points = Matrix::new(&[0.1, -0.2, 2.9, f64::NAN], 4, 1)?;
//! let mut states = [0; 4];
//! viterbi(&chain, Emissions::Drawn(points, &gaussians), &[4], &mut states, &Runner::new(1))?;
//! assert_eq!(states, [0, 0, 1, 1]);
//! # Ok::<(), genetempo_core::Error>(())
//! ```

mod batch;
mod emissions;
mod families;
mod recursions;
mod training;

pub use emissions::Emissions;
pub use families::{Emitter, Kind};
pub use training::{Fit, Priors, Training, fit};

use crate::Runner;
use crate::error::{Result, ensure};
use batch::{Batch, Model, Plan};
use recursions::Workspace;

/// The hidden part of a model.
#[derive(Debug, Clone, PartialEq)]
pub struct Chain {
    /// The probability of starting in each state.
    pub start: Vec<f64>,
    /// From each state to each, row by row. A zero is a forbidden transition.
    pub transitions: Vec<f64>,
    /// Whether a sequence may end in each state.
    pub may_end: Vec<bool>,
}

impl Chain {
    /// The number of states.
    pub fn states(&self) -> usize {
        self.start.len()
    }

    fn check(&self) -> Result<()> {
        let states = self.states();
        ensure!(states > 0, "the model needs at least one state");
        ensure!(self.transitions.len() == states * states, "transmat must be {states} x {states}");
        ensure!(
            self.may_end.len() == states,
            "there must be an end flag for each of {states} states"
        );
        ensure!(self.may_end.contains(&true), "at least one state must be allowed as the last");
        check_distribution("startprob", &self.start)?;
        self.transitions
            .chunks(states)
            .try_for_each(|row| check_distribution("each row of transmat", row))
    }
}

fn check_distribution(name: &str, row: &[f64]) -> Result<()> {
    let sum: f64 = row.iter().sum();
    ensure!(row.iter().all(|&p| p >= 0.0), "{name} must hold probabilities");
    ensure!((sum - 1.0).abs() < 1e-4, "{name} must sum to 1, not {sum}");
    Ok(())
}

/// Gives each sequence its stretch of `out`, `width` values per observation, and runs `decode` on
/// every batch. Returns each sequence's log-probability.
fn decode_all<T: Send>(
    (chain, emissions, lengths): (&Chain, Emissions, &[usize]),
    (mut out, width): (&mut [T], usize),
    decode: impl Fn(
        &Model,
        &Batch,
        &mut Workspace,
        &mut [&mut [T]],
        &mut crate::parallel::Watch,
    ) -> Result<()>
    + Sync,
    runner: &Runner,
) -> Result<Vec<f64>> {
    let plan = Plan::new(chain, emissions, lengths, runner)?;
    let cells = emissions.observations().rows() * width;
    ensure!(out.len() == cells, "the output needs {cells} values");
    let models = Model::both(chain, emissions, runner)?;
    let mut stretches: Vec<_> =
        lengths.iter().map(|length| out.split_off_mut(..length * width)).collect();
    let tasks = plan.tasks.iter().map(|task| {
        let members = task.iter().flat_map(|batch| &batch.members);
        (task, members.filter_map(|member| stretches[member.index].take()).collect::<Vec<_>>())
    });
    let found =
        runner.map(plan.work, tasks, |workspace: &mut Workspace, (task, mut outputs), watch| {
            let (mut found, mut outputs) = (Vec::new(), &mut outputs[..]);
            for batch in task {
                let own = outputs.split_off_mut(..batch.members.len()).unwrap_or_default();
                decode(&models[usize::from(batch.by_state)], batch, workspace, own, watch)?;
                found.extend(
                    batch
                        .members
                        .iter()
                        .map(|member| member.index)
                        .zip(workspace.log_probability.0),
                );
            }
            Ok(found)
        })?;
    let mut log_probabilities = vec![0.0; lengths.len()];
    found.into_iter().flatten().for_each(|(index, value)| log_probabilities[index] = value);
    Ok(log_probabilities)
}

/// Writes each observation's posterior over the states, and returns each sequence's log-likelihood.
/// An impossible sequence has minus infinity, and NaN posteriors.
pub fn forward_backward(
    chain: &Chain,
    emissions: Emissions,
    lengths: &[usize],
    posteriors: &mut [f64],
    runner: &Runner,
) -> Result<Vec<f64>> {
    decode_all(
        (chain, emissions, lengths),
        (posteriors, chain.states()),
        recursions::posteriors,
        runner,
    )
}

/// Writes the most probable states, and returns each sequence's log-probability along them.
/// An impossible sequence has minus infinity, and the state -1.
pub fn viterbi(
    chain: &Chain,
    emissions: Emissions,
    lengths: &[usize],
    states: &mut [i64],
    runner: &Runner,
) -> Result<Vec<f64>> {
    decode_all((chain, emissions, lengths), (states, 1), recursions::best_paths, runner)
}
