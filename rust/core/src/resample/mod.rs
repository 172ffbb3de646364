//! The permutation engine: a scheme draws resamples, and a statistic tallies them.
//!
//! [`tally`] cuts the draws into tasks, each with a random stream of its own, so that the counts do
//! not depend on the threads. `shuffle` is the scheme of every test but that for regulation. On it
//! rest `rows`, whose statistics are products of profiles with shuffled weights, and [`matrices`].

pub mod matrices;
mod rows;
mod shuffle;
pub mod statistics;

use std::ops::Range;

use crate::matrix::pieces;
use crate::parallel::Watch;
use crate::{Result, Runner};

pub use rows::Sides;
pub(crate) use rows::{Form, Plan, RowStatistic, test_rows};

/// Some consecutive draws.
pub(crate) struct Batch {
    /// Keys the random stream.
    pub task: usize,
    pub draws: Range<usize>,
}

/// A test, as the engine sees it.
pub(crate) trait Resampled: Sync {
    /// One thread's counts.
    type Tally: Send;
    const DRAWS_PER_TASK: usize;

    fn empty(&self) -> Self::Tally;
    fn work_per_draw(&self) -> f64;
    fn add(&self, batch: Batch, tally: &mut Self::Tally, watch: &mut Watch) -> Result<()>;
}

/// Each thread's tally of `draws` resamples.
pub(crate) fn tally<T: Resampled>(
    test: &T,
    draws: usize,
    runner: &Runner,
) -> Result<Vec<T::Tally>> {
    let batches =
        pieces(0..draws, T::DRAWS_PER_TASK).enumerate().map(|(task, draws)| Batch { task, draws });
    let work = test.work_per_draw() * draws as f64;
    runner.for_each(work, batches, || test.empty(), |own, batch, watch| test.add(batch, own, watch))
}

/// The p-value when `reached` of the random draws are as extreme as the data, which counts too.
pub(crate) fn pvalue(reached: u64, draws: usize) -> f64 {
    (reached as f64 + 1.0) / (draws as f64 + 1.0)
}
