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

mod abundance;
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
mod route;
mod slab;
pub mod sparse;
mod sts;
mod weighted_gamma;
mod yr1;

use crate::error::{Result, choose, ensure};
use crate::pairwise::{Job, Objects};
use abundance::{BrayCurtis, Canberra};
use concordance::Coefficient;
pub(crate) use correlation::{Cosine, Pearson};
use formula::Formula;
use lock_step::LockStep;
use minkowski::{Chebyshev, Manhattan, Minkowski, SquaredEuclidean};
use route::{Sum, by_fold, by_sum, correlation};

/// Everything that a metric can be told. Each reads what it uses.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The time of each column, increasing. By default 0, 1, 2, ...
    pub times: Option<Vec<f64>>,
    /// A pair that shares fewer observed points is NaN. By default the fewest that define the metric.
    pub min_overlap: Option<usize>,
    /// The exponent of `minkowski`; 2 by default.
    pub p: Option<f64>,
    /// A weight for each column, above 0. Only `pearson` and `canberra` read them.
    pub weights: Option<Vec<f64>>,
    /// Whether sums of products and of squares may be taken in single precision.
    pub single: bool,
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
    /// Whether it reads rows of single precision as they are.
    pub singles: bool,
    /// Whether it reads sparse rows.
    pub sparse: bool,
    run: fn(Job, &Options) -> Result<()>,
}

const fn any_data(names: &'static [&'static str], run: fn(Job, &Options) -> Result<()>) -> Entry {
    Entry { names, time_course: false, singles: true, sparse: false, run }
}

const fn in_time(names: &'static [&'static str], run: fn(Job, &Options) -> Result<()>) -> Entry {
    Entry { time_course: true, ..any_data(names, run) }
}

const fn or_sparse(entry: Entry) -> Entry {
    Entry { sparse: true, ..entry }
}

const fn doubles_only(entry: Entry) -> Entry {
    Entry { singles: false, ..entry }
}

/// The registry.
#[rustfmt::skip]
pub const METRICS: &[Entry] = &[
    or_sparse(any_data(&["pearson", "correlation"], |job, o| pearson(job, o, false))),
    any_data(&["spearman"], |job, o| correlation(job, o, correlation::Spearman, false)),
    doubles_only(any_data(&["kendall"], |job, o| concordance::run(job, o, Coefficient::TauB))),
    doubles_only(any_data(&["kendall_a"], |job, o| concordance::run(job, o, Coefficient::TauA))),
    doubles_only(any_data(&["goodman_kruskal"], |job, o| concordance::run(job, o, Coefficient::Gamma))),
    any_data(&["weighted_goodman_kruskal"], |job, o| lock_step(job, o, weighted_gamma::WeightedGamma)),
    any_data(&["rank_magnitude"], |job, o| lock_step(job, o, rank_magnitude::RankMagnitude)),
    or_sparse(any_data(&["cosine"], |job, o| by_sum(job, o, Cosine, Sum::Products { centred: false }))),
    or_sparse(any_data(&["euclidean", "l2", "nan_euclidean"], minkowski::euclidean)),
    or_sparse(any_data(&["sqeuclidean"], |job, o| by_sum(job, o, Minkowski(SquaredEuclidean), Sum::Squares { root: false }))),
    or_sparse(any_data(&["manhattan", "cityblock", "l1"], |job, o| by_sum(job, o, Minkowski(Manhattan), Sum::Sizes))),
    any_data(&["chebyshev"], |job, o| by_fold::<Chebyshev>(job, o, Minkowski(Chebyshev))),
    any_data(&["minkowski"], minkowski::run),
    any_data(&["jackknife"], |job, o| lock_step(job, o, jackknife::Jackknife)),
    any_data(&["bicor", "biweight"], |job, o| correlation(job, o, correlation::Biweight, false)),
    or_sparse(any_data(&["abs_pearson", "abs_correlation"], |job, o| pearson(job, o, true))),
    any_data(&["abs_spearman"], |job, o| correlation(job, o, correlation::Spearman, true)),
    any_data(&["abs_bicor"], |job, o| correlation(job, o, correlation::Biweight, true)),
    any_data(&["canberra"], |job, o| weights(&job, o).and_then(|w| by_fold::<Canberra>(job, o, Canberra(w)))),
    any_data(&["braycurtis"], |job, o| by_fold::<BrayCurtis>(job, o, BrayCurtis)),
    any_data(&["jensenshannon"], |job, o| lock_step(job, o, abundance::JensenShannon)),
    in_time(&["sts"], sts::run),
    in_time(&["lss"], |job, o| lock_step(job, o, lss::LocalShape)),
    in_time(&["yr1"], |job, o| lock_step(job, o, yr1::Trend(Pearson))),
    in_time(&["ys1"], |job, o| lock_step(job, o, yr1::Trend(correlation::Spearman))),
    doubles_only(in_time(&["dtw"], |job, o| crate::dtw::run(job, &o.dtw))),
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
        let is_taken = |set| match set {
            Objects::Singles(_) => self.singles,
            Objects::Sparse(_) => self.sparse && options.weights.is_none(),
            _ => true,
        };
        ensure!(job.sets().all(is_taken), "{} needs dense rows of doubles", self.names[0]);
        (self.run)(job, options)
    }
}

fn lock_step(job: Job, options: &Options, formula: impl Formula) -> Result<()> {
    let metric = LockStep::new(formula, job.points()?, options.min_overlap);
    job.run(&metric)
}

fn weights(job: &Job, options: &Options) -> Result<Vec<f64>> {
    let points = job.points()?;
    let weights = options.weights.clone().unwrap_or_else(|| vec![1.0; points]);
    ensure!(weights.len() == points, "w has {} values for {points} columns", weights.len());
    Ok(weights)
}

fn pearson(job: Job, options: &Options, is_absolute: bool) -> Result<()> {
    if options.weights.is_some() {
        let formula = correlation::Weighted(weights(&job, options)?);
        return correlation(job, options, formula, is_absolute);
    }
    let way = route::Way { is_absolute, ..route::Way::of(Sum::Products { centred: true }) };
    way.run(job, options, Pearson)
}
