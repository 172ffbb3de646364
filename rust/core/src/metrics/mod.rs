//! Every distance, and the one registry that lists them.
//!
//! A point-by-point metric is a file with a `Formula` in it and a line in [`METRICS`].
//!
//! ```
//! use genetempo_core::pairwise::{Job, Objects, Output};
//! use genetempo_core::{Matrix, Runner, metrics};
//!
//! let rows = Objects::Rows(Matrix::new(&[0.0, 0.0, 3.0, 4.0, 6.0, 8.0], 3, 2)?);
//! let mut condensed = [0.0; 3];
//! let output = Output::Doubles(&mut condensed);
//! let job = Job { a: rows, b: None, output, runner: &Runner::new(1) };
//! metrics::Entry::named("manhattan")?.run(job, &Default::default())?;
//! assert_eq!(condensed, [7.0, 14.0, 7.0]);
//! # Ok::<(), genetempo_core::Error>(())
//! ```

mod concordance;
mod concordance_long;
mod correlation;
mod formula;
mod jackknife;
pub(crate) mod lock_step;
mod lss;
pub(crate) mod minkowski;
mod profile;
mod rank_magnitude;
mod ranks;
mod sts;
mod weighted_gamma;
mod yr1;

use crate::error::{Result, choose, ensure};
use crate::pairwise::Job;
use concordance::Coefficient;
pub(crate) use correlation::{Cosine, Pearson};
use formula::Formula;
use lock_step::LockStep;
use minkowski::{Chebyshev, Manhattan, Minkowski, SquaredEuclidean};

/// Everything that a metric can be told. Each reads what it uses.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The time of each column, increasing. By default 0, 1, 2, ...
    pub times: Option<Vec<f64>>,
    /// A pair that shares fewer observed points is NaN. By default the fewest that define the metric.
    pub min_overlap: Option<usize>,
    /// The exponent of `minkowski`; 2 by default.
    pub p: Option<f64>,
    /// The options of `dtw`.
    pub dtw: crate::dtw::Options,
}

/// One line of the registry.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// The metric's name, then its aliases.
    pub names: &'static [&'static str],
    /// Whether the order of the columns matters, so that the metric suits time courses only.
    pub time_course: bool,
    run: fn(Job, &Options) -> Result<()>,
}

const fn any_data(names: &'static [&'static str], run: fn(Job, &Options) -> Result<()>) -> Entry {
    Entry { names, time_course: false, run }
}

const fn in_time(names: &'static [&'static str], run: fn(Job, &Options) -> Result<()>) -> Entry {
    Entry { names, time_course: true, run }
}

/// The registry.
#[rustfmt::skip]
pub const METRICS: &[Entry] = &[
    any_data(&["pearson", "correlation"], |job, o| lock_step(job, o, Pearson)),
    any_data(&["spearman"], |job, o| lock_step(job, o, correlation::Spearman)),
    any_data(&["kendall"], |job, o| concordance::run(job, o, Coefficient::TauB)),
    any_data(&["kendall_a"], |job, o| concordance::run(job, o, Coefficient::TauA)),
    any_data(&["goodman_kruskal"], |job, o| concordance::run(job, o, Coefficient::Gamma)),
    any_data(&["weighted_goodman_kruskal"], |job, o| lock_step(job, o, weighted_gamma::WeightedGamma)),
    any_data(&["rank_magnitude"], |job, o| lock_step(job, o, rank_magnitude::RankMagnitude)),
    any_data(&["cosine"], |job, o| lock_step(job, o, Cosine)),
    any_data(&["euclidean"], minkowski::euclidean),
    any_data(&["sqeuclidean"], |job, o| lock_step(job, o, Minkowski(SquaredEuclidean))),
    any_data(&["manhattan", "cityblock"], |job, o| lock_step(job, o, Minkowski(Manhattan))),
    any_data(&["chebyshev"], |job, o| lock_step(job, o, Minkowski(Chebyshev))),
    any_data(&["minkowski"], minkowski::run),
    any_data(&["jackknife"], |job, o| lock_step(job, o, jackknife::Jackknife)),
    in_time(&["sts"], sts::run),
    in_time(&["lss"], |job, o| lock_step(job, o, lss::LocalShape)),
    in_time(&["yr1"], |job, o| lock_step(job, o, yr1::Trend(Pearson))),
    in_time(&["ys1"], |job, o| lock_step(job, o, yr1::Trend(correlation::Spearman))),
    in_time(&["dtw"], |job, o| crate::dtw::run(job, &o.dtw)),
];

impl Entry {
    /// The metric with this name or alias, in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        let names = METRICS.iter().flat_map(|entry| entry.names.iter().map(move |&n| (n, *entry)));
        choose("metric", name, names)
    }

    /// Carries out `job` with this metric.
    pub fn run(&self, job: Job, options: &Options) -> Result<()> {
        ensure!(options.min_overlap != Some(0), "min_overlap must be at least 1");
        (self.run)(job, options)
    }
}

fn lock_step(job: Job, options: &Options, formula: impl Formula) -> Result<()> {
    let metric = LockStep::new(formula, job.points()?, options.min_overlap);
    job.run(&metric)
}
