//! Dynamic time warping of series given as genes x times matrices; one gene is one row.
//!
//! A time point that is NaN in every gene is skipped. A distance is infinite where the options
//! allow no path, and NaN where a series has no observed point or the local costs are undefined.

mod barycenter;
mod costs;
mod envelope;
mod in_lanes;
mod in_place;
mod options;
mod pair_by_pair;
mod series;
mod steps;
mod wavefront;

pub use barycenter::barycenter;
pub use options::{Cost, Open, Options};
pub use steps::Steps;

use crate::error::{Result, ensure, ensure_memory};
use crate::pairwise::{Job, Metric, Objects};
use crate::{Matrix, Runner};
use in_lanes::InLanes;
use pair_by_pair::PairByPair;
use series::Series;

/// The best way to match two series.
#[derive(Debug, Clone, PartialEq)]
pub struct Alignment {
    /// The same value as [`distance`] gives.
    pub distance: f64,
    /// The matched positions in the two series, in order.
    pub path: Vec<[usize; 2]>,
    /// The local cost of each cell of the path, before the steps' weights.
    pub costs: Vec<f64>,
}

fn clean<'a>(
    given: impl Iterator<Item = Matrix<'a>>,
    options: &Options,
) -> Result<Vec<Series<'a>>> {
    options.check()?;
    let mut genes = None;
    let check_and_clean = |series: Matrix<'a>| {
        let (first, this) = (*genes.get_or_insert(series.rows()), series.rows());
        ensure!(
            first == this,
            "one series has {first} genes and another {this}; series are genes x times, with time last"
        );
        ensure!(this > 0, "a series has no genes");
        Series::new(series, options)
    };
    given.map(check_and_clean).collect()
}

fn pair_by_pair<'a>(series: &[Series], options: &Options) -> Result<PairByPair<'a>> {
    PairByPair::new(options, series.first().map_or(1, |s| s.values().rows()), usual_length(series))
}

fn usual_length(series: &[Series]) -> usize {
    series.iter().map(Series::len).sum::<usize>() / series.len().max(1)
}

/// The DTW distance between two series, in linear memory.
pub fn distance(a: Matrix, b: Matrix, options: &Options, runner: &Runner) -> Result<f64> {
    let series = clean([a, b].into_iter(), options)?;
    let (metric, pair) =
        (pair_by_pair(&series, options)?, (series[0].values(), series[1].values()));
    runner.serial(|watch| {
        metric.once(pair, watch, |wavefront, watch| wavefront.within(f64::INFINITY).distance(watch))
    })
}

/// The least total cost of reaching each cell, row by row. A cell that no path reaches is
/// infinite, and one of a missing time point NaN.
pub fn totals(a: Matrix, b: Matrix, options: &Options, runner: &Runner) -> Result<Vec<f64>> {
    let series = clean([a, b].into_iter(), options)?;
    let (n, m) = (series[0].len(), series[1].len());
    ensure_memory(16.0 * a.columns() as f64 * b.columns() as f64, "use shorter series")?;
    let (metric, pair) =
        (pair_by_pair(&series, options)?, (series[0].values(), series[1].values()));
    let mut observed = vec![f64::INFINITY; n * m];
    runner.serial(|watch| {
        metric.once(pair, watch, |wavefront, watch| wavefront.totals(&mut observed, watch))
    })?;
    let mut all = vec![f64::NAN; a.columns() * b.columns()];
    for (cell, total) in observed.into_iter().enumerate() {
        all[series[0].position(cell / m) * b.columns() + series[1].position(cell % m)] = total;
    }
    Ok(all)
}

/// The best warping path between two series.
pub fn align(a: Matrix, b: Matrix, options: &Options, runner: &Runner) -> Result<Alignment> {
    let series = clean([a, b].into_iter(), options)?;
    let (metric, pair) =
        (pair_by_pair(&series, options)?, (series[0].values(), series[1].values()));
    let alignment = runner
        .serial(|watch| metric.once(pair, watch, |wavefront, watch| wavefront.align(watch)))?;
    Ok(in_given_positions(alignment, &series[0], &series[1]))
}

fn in_given_positions(mut alignment: Alignment, a: &Series, b: &Series) -> Alignment {
    alignment.path.iter_mut().for_each(|[i, j]| (*i, *j) = (a.position(*i), b.position(*j)));
    alignment
}

/// Aligns every two of the series, in the order of a condensed distance matrix.
pub fn align_all(given: &[Matrix], options: &Options, runner: &Runner) -> Result<Vec<Alignment>> {
    let series = clean(given.iter().copied(), options)?;
    let metric = pair_by_pair(&series, options)?;
    let (plan, count) = (metric.plan(), series.len());
    runner.preparing();
    let prepared =
        runner.map(plan.object_work * count as f64, series.iter(), |scratch, s, watch| {
            metric.prepare_one(s.values(), scratch, watch)
        })?;
    let path_bytes = 200.0 + 48.0 * usual_length(&series) as f64;
    ensure_memory(0.5 * path_bytes * (count as f64).powi(2), "align fewer series at a time")?;
    runner.stage(0, 1);
    let pairs: Vec<_> = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))).collect();
    runner.map(plan.pair_work * pairs.len() as f64, pairs.into_iter(), |scratch, (a, b), watch| {
        let alignment = metric.align((&prepared[a], &prepared[b]), scratch, watch)?;
        Ok(in_given_positions(alignment, &series[a], &series[b]))
    })
}

/// The best path through a matrix of local costs. An infinite or NaN cost bars its cell.
pub fn align_costs(costs: Matrix, options: &Options, runner: &Runner) -> Result<Alignment> {
    options.check()?;
    let (n, m) = (costs.rows(), costs.columns());
    ensure!(n > 0 && m > 0, "cost_matrix is empty");
    ensure!(
        options.cost == Cost::default() && !options.derivative,
        "cost and derivative do not apply to a cost_matrix"
    );
    let mut costs = costs::Given(costs);
    let wavefront = wavefront::Wavefront::new(n, m, options, &mut costs)?;
    runner.serial(|watch| wavefront.align(watch))
}

/// DTW as a metric of the pairwise driver.
pub(crate) fn run(job: Job, options: &Options) -> Result<()> {
    let values: usize =
        job.sets().flat_map(Objects::iter).map(|s| 24 + s.rows() * s.columns()).sum();
    ensure_memory(8.0 * values as f64, "compare fewer series at a time")?;
    let series = clean(job.sets().flat_map(Objects::iter), options)?;
    let values: Vec<Matrix> = series.iter().map(Series::values).collect();
    let (a, b) = values.split_at(job.a.count());
    let columns = job.b.map_or(a.len() / 2, |b| b.count());
    let job = Job { a: Objects::Series(a), b: job.b.map(|_| Objects::Series(b)), ..job };
    let (metric, usual_length) = (pair_by_pair(&series, options)?, usual_length(&series));
    let longest = series.iter().map(Series::len).max().unwrap_or(0);
    // Lanes are about four times as fast a cell, so long series must fill a quarter of them.
    if metric.is_one_gene()
        && longest <= in_lanes::LONGEST
        && (columns >= in_lanes::PANEL / 4 || usual_length <= 32)
    {
        let prunes =
            (job.selects() || options.max_dist.is_some()) && envelope::pays(options, usual_length);
        job.run(&InLanes { options: *options, usual_length, longest, prunes })
    } else {
        job.run(&metric)
    }
}
