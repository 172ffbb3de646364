//! Chooses the quickest kernel for a metric that is a plain sum over the points.

use std::marker::PhantomData;

use super::Options;
use super::formula::Formula;
use super::lock_step::folds::{Fold, Products};
use super::lock_step::{General, LockStep, OneRow, Packed, Screen, Stream};
use super::minkowski::{Euclidean, Manhattan, SquaredEuclidean};
use super::profile::without_sign;
use super::sparse::Sparse;
use crate::Result;
use crate::pairwise::{Job, Metric, Objects, Output, Plan, Tile};
use crate::parallel::Watch;

/// Shorter rows of doubles spend more time on their results than on their sums.
const FEWEST_POINTS_TO_PACK: usize = 40;
const FEWEST_ROWS_TO_PACK: usize = 8;
/// With fewer, packing doubles takes longer than it saves.
const FEWEST_DOUBLE_ROWS_TO_PACK: usize = 512;
const FEWEST_ROWS_TO_STREAM: usize = 1024;
/// Screening pays where the sums are long, and each row meets many that it has no use for.
const FEWEST_POINTS_TO_SCREEN: usize = 16;
const FEWEST_ROWS_TO_SCREEN: usize = 128;
const COLUMNS_PER_NEIGHBOR: usize = 128;

/// What is summed over the features of two rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sum {
    /// For one minus a cosine, of raw or of centred rows.
    Products { centred: bool },
    /// Of differences.
    Squares { root: bool },
    /// Of differences.
    Sizes,
}

impl Sum {
    fn stream(self) -> Stream {
        match self {
            Self::Products { centred: true } => Stream::of::<Products<true>>(),
            Self::Products { centred: false } => Stream::of::<Products<false>>(),
            Self::Squares { root: true } => Stream::of::<Euclidean>(),
            Self::Squares { root: false } => Stream::of::<SquaredEuclidean>(),
            Self::Sizes => Stream::of::<Manhattan>(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Way {
    pub sum: Sum,
    /// Whether the features are the values themselves, up to a level and a scale.
    pub is_plain: bool,
    /// Whether 1 - r becomes 1 - |r|.
    pub is_absolute: bool,
    /// Whether the job wants the roots of the sums, and takes those of a few itself.
    pub is_squared: bool,
}

struct Absolute<'m, M: ?Sized>(&'m M);

impl<'a, M: Metric<'a> + ?Sized> Metric<'a> for Absolute<'_, M> {
    type Block = M::Block;
    type Scratch = M::Scratch;

    fn plan(&self) -> Plan {
        self.0.plan()
    }

    fn prepare(
        &self,
        objects: Objects<'a>,
        scratch: &mut M::Scratch,
        watch: &mut Watch,
    ) -> Result<M::Block> {
        self.0.prepare(objects, scratch, watch)
    }

    fn fill(
        &self,
        a: &M::Block,
        b: &M::Block,
        tile: &mut Tile,
        scratch: &mut M::Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        self.0.fill(a, b, tile, scratch, watch)?;
        tile.map_cells(without_sign);
        Ok(())
    }
}

impl Way {
    pub fn of(sum: Sum) -> Self {
        Self { sum, is_plain: true, is_absolute: false, is_squared: false }
    }

    fn with<'a>(self, job: Job<'a>, metric: &(impl Metric<'a> + ?Sized)) -> Result<()> {
        match self.is_absolute {
            true => job.run(&Absolute(metric)),
            false => job.run_as(metric, self.is_squared),
        }
    }

    pub fn run<F: Formula + 'static>(self, job: Job, options: &Options, formula: F) -> Result<()> {
        let points = job.points()?;
        let is_defined = points >= options.min_overlap.unwrap_or(0).max(F::MIN_OVERLAP);
        self.choose(job, options, &LockStep::new(formula, points, options.min_overlap), is_defined)
    }

    fn choose<'a>(
        self,
        job: Job<'a>,
        options: &Options,
        general: &General<'a>,
        is_defined: bool,
    ) -> Result<()> {
        let (sum, points) = (self.sum, job.points()?);
        let sparse = job
            .sets()
            .find_map(|set| if let Objects::Sparse(rows) = set { Some(rows) } else { None });
        if let Some(rows) = sparse {
            crate::error::ensure!(is_defined, "the rows have too few points for this metric");
            return self.with(
                job,
                &Sparse { sum, columns: points, stored: rows.stored() / rows.count().max(1) },
            );
        }
        let (rows, columns) = (job.a.count(), job.b.unwrap_or(job.a).count());
        let fills_panels =
            rows.min(columns) >= FEWEST_ROWS_TO_PACK && sum != Sum::Sizes && is_defined;
        if self.is_plain && is_defined && is_one_against_many(&job) {
            self.with(job, &OneRow { general, stream: sum.stream(), points })
        } else if fills_panels && is_selective(&job, points) {
            let (kind, rows) = ((sum, self.is_absolute), job.a);
            match options.single {
                true => {
                    job.run_as(&Screen::<f32>::new(general, kind, rows, points), self.is_squared)
                }
                false => {
                    job.run_as(&Screen::<f64>::new(general, kind, rows, points), self.is_squared)
                }
            }
        } else if fills_panels && options.single {
            self.with(job, &Packed::<f32> { general, sum, points, precision: PhantomData })
        } else if fills_panels
            && points >= FEWEST_POINTS_TO_PACK
            && rows.min(columns) >= FEWEST_DOUBLE_ROWS_TO_PACK
        {
            self.with(job, &Packed::<f64> { general, sum, points, precision: PhantomData })
        } else {
            self.with(job, general)
        }
    }
}

fn is_one_against_many(job: &Job) -> bool {
    let (rows, columns) = (job.a.count(), job.b.unwrap_or(job.a).count());
    (rows == 1 || (columns == 1 && !job.selects())) && rows.max(columns) >= FEWEST_ROWS_TO_STREAM
}

fn is_selective(job: &Job, points: usize) -> bool {
    let kept = match job.output {
        Output::Nearest { k, .. } => k.max(8),
        Output::Within { .. } => 8,
        _ => return false,
    };
    points >= FEWEST_POINTS_TO_SCREEN
        && job.a.count() >= FEWEST_ROWS_TO_SCREEN
        && job.b.unwrap_or(job.a).count() / COLUMNS_PER_NEIGHBOR >= kept
}

pub(super) fn by_sum(
    job: Job,
    options: &Options,
    formula: impl Formula + 'static,
    sum: Sum,
) -> Result<()> {
    Way::of(sum).run(job, options, formula)
}

/// For a metric that is no plain sum, and so has a quicker way for one row only.
pub(super) fn by_fold<F: Fold>(
    job: Job,
    options: &Options,
    formula: impl Formula + 'static,
) -> Result<()> {
    let points = job.points()?;
    let general: &General = &LockStep::new(formula, points, options.min_overlap);
    let is_plain = options.weights.is_none() && points >= options.min_overlap.unwrap_or(0);
    match is_plain && is_one_against_many(&job) {
        true => job.run(&OneRow { general, stream: Stream::of::<F>(), points }),
        false => job.run_as(general, false),
    }
}

/// For a correlation of rows that are transformed first.
pub(super) fn correlation(
    job: Job,
    options: &Options,
    formula: impl Formula + 'static,
    is_absolute: bool,
) -> Result<()> {
    Way { is_plain: false, is_absolute, ..Way::of(Sum::Products { centred: true }) }
        .run(job, options, formula)
}
