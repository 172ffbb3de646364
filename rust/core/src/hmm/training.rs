//! Baum-Welch for any family of emissions, with hmmlearn's priors.

use std::sync::{Mutex, PoisonError};

use super::batch::{Batch, Model, Plan};
use super::families::{Family, with_family};
use super::recursions::{Tally, Workspace};
use super::{Chain, Emissions, Emitter};
use crate::error::{Result, ensure};
use crate::parallel::Watch;
use crate::simd::{LANES, Slot};
use crate::{Matrix, Runner};

/// A state with less posterior mass than this keeps its parameters.
pub(super) const UNVISITED: f64 = 1e-100;

/// Each list has the shape of the parameter that it is the prior of.
#[derive(Debug, Clone)]
pub struct Priors {
    /// Dirichlet counts; 1 is no prior.
    pub start: Vec<f64>,
    /// Likewise.
    pub transitions: Vec<f64>,
    /// What the means or rates are drawn towards; for symbols, Dirichlet counts.
    pub means: Vec<f64>,
    /// How many observations that is worth.
    pub means_weight: Vec<f64>,
    /// Added to each sum of squares.
    pub variances: Vec<f64>,
    /// One more than is added to the count behind each variance.
    pub variances_weight: Vec<f64>,
}

/// What to train, and for how long.
#[derive(Debug, Clone)]
pub struct Training {
    /// The most iterations.
    pub iterations: usize,
    /// Training has converged when the log-likelihood gains less than this.
    pub tolerance: f64,
    /// Whether the start probabilities are trained.
    pub start: bool,
    /// Whether the transitions are. A forbidden one stays so.
    pub transitions: bool,
    /// Per state, whether its means are.
    pub means: Vec<bool>,
    /// Per state, whether its variances are.
    pub variances: Vec<bool>,
    /// Per dimension, the least that a trained variance can be.
    pub variance_floor: Vec<f64>,
    /// The priors.
    pub priors: Priors,
}

/// How training went.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// The log-likelihood before each update.
    pub history: Vec<f64>,
    /// False if the cap on iterations stopped it.
    pub converged: bool,
}

/// Expected counts, in the shapes of the parameters.
struct Expectations {
    log_likelihood: f64,
    starts: Vec<f64>,
    transitions: Vec<f64>,
    moments: Vec<f64>,
}

impl Expectations {
    fn new(states: usize, sums: usize) -> Self {
        Self {
            log_likelihood: 0.0,
            starts: vec![0.0; states],
            transitions: vec![0.0; states * states],
            moments: vec![0.0; states * sums],
        }
    }

    fn of_task(
        models: &[Model; 2],
        task: &[Batch],
        work: &mut Workspace,
        watch: &mut Watch,
    ) -> Result<Self> {
        let mut sums = Self::new(models[0].layout.states, models[0].emissions.sums);
        for alike in task.chunk_by(|a, b| a.by_state == b.by_state) {
            let model = &models[usize::from(alike[0].by_state)];
            let mut tally = Tally::new(model);
            for batch in alike {
                tally.add(model, batch, work, watch)?;
                for (member, log_likelihood) in batch.members.iter().zip(work.log_probability.0) {
                    ensure!(
                        log_likelihood.is_finite(),
                        "sequence {}, of length {}, is impossible under the model: no allowed \
                         path of states fits it, or its values are too large",
                        member.index,
                        member.length
                    );
                    sums.log_likelihood += log_likelihood;
                }
            }
            sums.collect(model, &tally);
        }
        Ok(sums)
    }

    fn collect(&mut self, model: &Model, tally: &Tally) {
        let (states, count) = (model.layout.states, model.emissions.sums);
        let mut flows = &tally.flows[..];
        for (slot, links) in model.out_of.iter().enumerate() {
            let own: &[Slot] = flows.split_off(..links.len()).unwrap_or_default();
            for (lane, state) in
                (0..LANES).filter_map(|lane| Some((lane, model.layout.state(slot, lane)?)))
            {
                self.starts[state] += tally.starts[slot].0[lane];
                for (link, flow) in links.iter().zip(own) {
                    self.transitions[state * states + link.other] += flow.0[lane];
                }
                let sums = self.moments[state * count..][..count].iter_mut();
                sums.zip(&tally.moments[slot * count..])
                    .for_each(|(sum, part)| *sum += part.0[lane]);
            }
        }
    }

    fn add(mut self, other: &Self) -> Self {
        self.log_likelihood += other.log_likelihood;
        let sums = self.starts.iter_mut().chain(&mut self.transitions).chain(&mut self.moments);
        let parts = other.starts.iter().chain(&other.transitions).chain(&other.moments);
        sums.zip(parts).for_each(|(sum, part)| *sum += part);
        self
    }
}

/// A distribution with no counts at all stays as it is.
pub(super) fn reestimate(probabilities: &mut [f64], counts: &[f64], prior: &[f64]) {
    let weight =
        |k: usize| if probabilities[k] > 0.0 { (prior[k] - 1.0 + counts[k]).max(0.0) } else { 0.0 };
    let weights: Vec<f64> = (0..probabilities.len()).map(weight).collect();
    let total: f64 = weights.iter().sum();
    if total > UNVISITED {
        probabilities.iter_mut().zip(weights).for_each(|(p, weight)| *p = weight / total);
    }
}

impl Training {
    fn maximize(&self, expected: &Expectations, chain: &mut Chain, emitter: &mut Emitter) {
        let (priors, states) = (&self.priors, chain.states());
        if self.start {
            reestimate(&mut chain.start, &expected.starts, &priors.start);
        }
        for (state, row) in
            chain.transitions.chunks_mut(states).enumerate().filter(|_| self.transitions)
        {
            reestimate(
                row,
                &expected.transitions[state * states..],
                &priors.transitions[state * states..],
            );
        }
        with_family!(emitter.kind, F => F::maximize(emitter, &expected.moments, self));
    }

    fn check(&self, states: usize, dimensions: usize, emitter: &Emitter) -> Result<()> {
        let Priors { start, transitions, means, means_weight, variances, variances_weight } =
            &self.priors;
        let of_emissions = [means, means_weight, variances, variances_weight];
        ensure!(
            [start.len(), self.means.len(), self.variances.len()] == [states; 3]
                && transitions.len() == states * states
                && self.variance_floor.len() == dimensions
                && [means.len(), means_weight.len()] == [emitter.means.len(); 2]
                && [variances.len(), variances_weight.len()] == [emitter.variances.len(); 2],
            "the priors and flags do not fit {states} states of {dimensions} dimensions"
        );
        let mut numbers = of_emissions.into_iter().chain([start, transitions]).flatten();
        ensure!(numbers.all(|value| value.is_finite()), "the priors must be finite");
        ensure!(
            means_weight.iter().all(|&weight| weight >= 0.0),
            "means_weight cannot be negative"
        );
        ensure!(
            self.variance_floor.iter().all(|&v| v > 0.0 && v.is_normal()),
            "the variance floor must be above 0"
        );
        Ok(())
    }
}

/// Trains `chain` and `emitter` in place.
pub fn fit(
    (chain, emitter): (&mut Chain, &mut Emitter),
    points: Matrix,
    lengths: &[usize],
    training: &Training,
    runner: &Runner,
) -> Result<Fit> {
    let plan = Plan::new(chain, Emissions::Drawn(points, emitter), lengths, runner)?;
    training.check(chain.states(), points.columns(), emitter)?;
    let mut fit = Fit { history: Vec::new(), converged: false };
    // Lattices are kept between iterations: fresh memory would cost as much as filling it.
    let spare = Mutex::new(Vec::<Workspace>::new());
    let spare = || spare.lock().unwrap_or_else(PoisonError::into_inner);
    while fit.history.len() < training.iterations && !fit.converged {
        runner.stage(fit.history.len(), training.iterations);
        if !fit.history.is_empty() && !emitter.variances.is_empty() {
            Emissions::Drawn(points.slice(0..0), emitter).check(chain.states())?;
        }
        let models = Model::both(chain, Emissions::Drawn(points, emitter), runner)?;
        let parts = runner.map(plan.work, plan.tasks.iter(), |(), task, watch| {
            let mut work = spare().pop().unwrap_or_default();
            let part = Expectations::of_task(&models, task, &mut work, watch);
            spare().push(work);
            part
        })?;
        let expected = parts
            .iter()
            .fold(Expectations::new(chain.states(), models[0].emissions.sums), Expectations::add);
        training.maximize(&expected, chain, emitter);
        fit.converged = fit
            .history
            .last()
            .is_some_and(|last| expected.log_likelihood - last < training.tolerance);
        fit.history.push(expected.log_likelihood);
        runner.checkpoint()?;
    }
    Ok(fit)
}
