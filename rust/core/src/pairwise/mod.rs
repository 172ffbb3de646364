//! The one tiled, parallel driver behind distance matrices and nearest neighbours.
//!
//! Objects are prepared once, in blocks. A tile is a strip of one block's objects against
//! another block; a [`Metric`] fills it and the [`Output`] takes it from there.

mod distances;
mod nearest;
mod within;

use std::ops::Range;

use crate::error::{Result, ensure, ensure_memory};
use crate::matrix::pieces;
use crate::metrics::sparse::SparseRows;
use crate::parallel::Watch;
use crate::simd::{LANES, dispatch};
use crate::{Matrix, Runner};

/// The things to compare.
#[derive(Debug, Clone, Copy)]
pub enum Objects<'a> {
    /// One per row.
    Rows(Matrix<'a>),
    /// One per row, in single precision.
    Singles(Matrix<'a, f32>),
    /// One per sparse row.
    Sparse(SparseRows<'a>),
    /// One per genes x times matrix, of any lengths. Only DTW takes these.
    Series(&'a [Matrix<'a>]),
}

impl<'a> Objects<'a> {
    /// The number of objects.
    pub fn count(&self) -> usize {
        match self {
            Self::Rows(matrix) => matrix.rows(),
            Self::Singles(matrix) => matrix.rows(),
            Self::Sparse(rows) => rows.count(),
            Self::Series(series) => series.len(),
        }
    }

    /// Every object as a matrix, with time along its columns.
    pub(crate) fn iter(self) -> impl ExactSizeIterator<Item = Matrix<'a>> {
        (0..self.count()).map(move |index| match self {
            Self::Rows(matrix) => matrix.slice(index..index + 1),
            Self::Series(series) => series[index],
            _ => unreachable!("Entry::run gives such rows only to the metrics that take them"),
        })
    }

    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Rows(matrix) => Self::Rows(matrix.slice(range)),
            Self::Singles(matrix) => Self::Singles(matrix.slice(range)),
            Self::Sparse(rows) => Self::Sparse(rows.slice(range)),
            Self::Series(series) => Self::Series(&series[range]),
        }
    }
}

/// Where the distances go.
#[derive(Debug)]
pub enum Output<'a> {
    /// All of them: condensed, in SciPy's order, for one set, and row by row for two.
    Doubles(&'a mut [f64]),
    /// The same, rounded to single precision.
    Singles(&'a mut [f32]),
    /// The `k` nearest to each object of the first set, nearest first and ties by index.
    /// Within one set an object is not its own neighbour. Where fewer than `k` distances are
    /// defined, the row ends in index -1 and distance NaN.
    Nearest {
        /// Neighbours per object.
        k: usize,
        /// Their positions, `k` per object.
        indices: &'a mut [i64],
        /// Their distances.
        distances: &'a mut [f64],
    },
    /// The pairs no further apart than `radius`, in no order; within one set, each once.
    Within {
        /// The greatest distance.
        radius: f64,
        /// Row, column and distance.
        pairs: &'a mut Vec<(u32, u32, f64)>,
    },
}

/// One request: compare `a` with `b`, or with itself where there is no `b`.
pub struct Job<'a> {
    /// The first set, whose objects are the rows of the result.
    pub a: Objects<'a>,
    /// The second set.
    pub b: Option<Objects<'a>>,
    /// Where the result goes.
    pub output: Output<'a>,
    /// Threads and interruption.
    pub runner: &'a Runner<'a>,
}

/// A distance, as the driver sees it.
pub(crate) trait Metric<'a>: Sync {
    /// Consecutive objects, in whatever form makes a pair cheap.
    type Block: Send + Sync;
    /// Buffers that one thread reuses.
    type Scratch: Default + Send;

    fn plan(&self) -> Plan;

    /// Whether `fill` needs every tile's bounds, and lists the pairs that may be within them.
    fn screens(&self) -> bool {
        false
    }

    fn prepare(
        &self,
        objects: Objects<'a>,
        scratch: &mut Self::Scratch,
        watch: &mut Watch,
    ) -> Result<Self::Block>;

    /// Writes the distances from `tile.rows` of `a` to every object of `b`.
    fn fill(
        &self,
        a: &Self::Block,
        b: &Self::Block,
        tile: &mut Tile,
        scratch: &mut Self::Scratch,
        watch: &mut Watch,
    ) -> Result<()>;
}

/// What a metric tells the driver about its size.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Plan {
    /// Objects per block.
    pub block: usize,
    /// Rows per tile; divides `block`.
    pub strip: usize,
    /// The work of preparing one object.
    pub object_work: f64,
    /// The memory that one prepared object takes.
    pub object_bytes: usize,
    /// The memory that one thread's scratch takes.
    pub scratch_bytes: usize,
    /// The work of one pair.
    pub pair_work: f64,
    /// Whether the two objects of a pair may change places.
    pub symmetric: bool,
}

/// The distances from some objects of one block to those of another.
pub(crate) struct Tile<'a> {
    /// Positions in the first block.
    pub rows: Range<usize>,
    /// Whether the blocks are the same, and only columns past the row are read.
    upper: bool,
    /// A cell per object of the second block: in a buffer, or in the result itself.
    lines: Vec<&'a mut [f64]>,
    /// Per row of the tile and per column, the distance past which it has no use for a pair.
    pub bounds: Option<(&'a [f64], &'a [f64])>,
    /// Row, column and distance of the pairs that a screen has let through.
    pub listed: Vec<(usize, usize, f64)>,
    /// False if those are all, and the cells hold nothing.
    pub has_cells: bool,
}

impl<'a> Tile<'a> {
    /// Over the front of `buffer`, which grows to fit, one row after another.
    pub fn over(buffer: &'a mut Vec<f64>, rows: Range<usize>, columns: usize) -> Self {
        buffer.resize(buffer.len().max(rows.len() * columns), 0.0);
        Self::of(buffer.chunks_exact_mut(columns).take(rows.len()).collect(), rows)
    }

    fn of(lines: Vec<&'a mut [f64]>, rows: Range<usize>) -> Self {
        Self { lines, rows, upper: false, bounds: None, listed: Vec::new(), has_cells: true }
    }

    /// A pair that is known to be further apart than this may be given as infinite.
    #[inline(always)]
    pub fn bound(&self, row: usize, column: usize) -> f64 {
        self.bounds.map_or(f64::INFINITY, |(rows, columns)| {
            rows[row - self.rows.start].max(columns[column])
        })
    }

    /// The first column of `row` that will be read.
    #[inline(always)]
    pub fn first_wanted(&self, row: usize) -> usize {
        if self.upper { row + 1 } else { 0 }
    }

    #[inline(always)]
    pub fn wants(&self, row: usize, column: usize) -> bool {
        column >= self.first_wanted(row)
    }

    /// For metrics that take one pair at a time.
    pub fn fill_each(
        &mut self,
        columns: usize,
        mut distance: impl FnMut(usize, usize) -> Result<f64>,
    ) -> Result<()> {
        for row in self.rows.clone() {
            for column in self.first_wanted(row)..columns {
                self.row(row)[column] = distance(row, column)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [f64] {
        self.lines[row - self.rows.start]
    }

    pub fn map_cells(&mut self, change: impl Fn(f64) -> f64) {
        dispatch!(_simd => for line in &mut self.lines {
            for cell in line.iter_mut() {
                *cell = change(*cell);
            }
        });
    }

    /// Several rows at once, each with its position.
    pub fn lines(&mut self, rows: Range<usize>) -> impl Iterator<Item = (usize, &mut [f64])> {
        let lines = &mut self.lines[rows.start - self.rows.start..];
        rows.zip(lines.iter_mut().map(|line| &mut **line))
    }
}

/// Fills a tile, given the numbers of its two blocks.
type Fill<'a> = Box<dyn FnMut((usize, usize), &mut Tile, &mut Watch) -> Result<()> + Send + 'a>;

/// Prepared objects with the metric's type erased, so that each output is compiled once.
struct Pairs<'a> {
    plan: Plan,
    rows: usize,
    columns: usize,
    one_set: bool,
    /// Whether the metric gives the distances' squares.
    squared: bool,
    screens: bool,
    new_fill: &'a (dyn Fn() -> Fill<'a> + Sync),
}

impl Pairs<'_> {
    /// The block that a strip of rows is in, and its positions there.
    fn locate(&self, rows: &Range<usize>) -> (usize, Range<usize>) {
        let first = rows.start % self.plan.block;
        (rows.start / self.plan.block, first..first + rows.len())
    }
}

impl<'a> Job<'a> {
    /// Both sets, or the one.
    pub(crate) fn sets(&self) -> impl Iterator<Item = Objects<'a>> + use<'a> {
        std::iter::once(self.a).chain(self.b)
    }

    /// The length that all rows share, for the metrics that compare them point by point.
    pub(crate) fn points(&self) -> Result<usize> {
        let mut lengths = Vec::new();
        for set in self.sets() {
            lengths.push(match set {
                Objects::Rows(matrix) => matrix.columns(),
                Objects::Singles(matrix) => matrix.columns(),
                Objects::Sparse(rows) => rows.columns(),
                Objects::Series(_) => {
                    return Err(crate::Error::Invalid(
                        "this metric needs a 2-D array, with rows of one length; only 'dtw' takes \
                     ragged lists and genes x times matrices"
                            .into(),
                    ));
                }
            });
        }
        let (first, last) = (lengths[0], lengths[lengths.len() - 1]);
        ensure!(first == last, "the rows have {first} points in one input and {last} in the other");
        ensure!(first > 0, "the rows have no points");
        Ok(first)
    }

    pub(crate) fn run(self, metric: &impl Metric<'a>) -> Result<()> {
        self.run_as(metric, false)
    }

    /// Whether only a few distances are kept, so that their squares serve to find them.
    pub(crate) fn selects(&self) -> bool {
        matches!(self.output, Output::Nearest { .. } | Output::Within { .. })
    }

    /// `squared` says that the metric gives the squares of the distances.
    pub(crate) fn run_as<M: Metric<'a> + ?Sized>(
        mut self,
        metric: &M,
        squared: bool,
    ) -> Result<()> {
        let mut plan = metric.plan();
        // One column lies in memory as one row does, and a row keeps the lanes full.
        let is_matrix = !self.selects();
        if let Some(b) = self.b.as_mut().filter(|b| b.count() == 1 && is_matrix && plan.symmetric) {
            std::mem::swap(&mut self.a, b);
        }
        // One strip meets each block once, so a block is prepared on the spot and stays in cache.
        let streamed = self.b.filter(|_| (1..=plan.strip).contains(&self.a.count()));
        let kept = self.b.filter(|_| streamed.is_none());
        let (rows, columns) = (self.a.count(), self.b.unwrap_or(self.a).count());
        if streamed.is_some() {
            plan.pair_work += plan.object_work / rows as f64;
        }
        let threads = self.runner.threads_for(rows as f64 * columns as f64 * plan.pair_work);
        let in_flight = streamed.map_or(0, |b| b.count().min(threads * plan.block));
        let objects = [rows, kept.map_or(in_flight, |b| b.count())];
        let objects: f64 = objects.map(|count| count.next_multiple_of(LANES) as f64).iter().sum();
        let bytes = objects * plan.object_bytes as f64 + (threads * plan.scratch_bytes) as f64;
        ensure_memory(bytes, "compare fewer rows at a time, with cdist or queries")?;
        self.runner.preparing();
        let prepare = |set: Objects<'a>| {
            let (work, blocks) =
                (plan.object_work * set.count() as f64, pieces(0..set.count(), plan.block));
            self.runner.map(work, blocks, |scratch, block, watch| {
                metric.prepare(set.slice(block), scratch, watch)
            })
        };
        let (a, b) = (prepare(self.a)?, kept.map(prepare).transpose()?);
        let (a, b) = (&a, b.as_ref().unwrap_or(&a));
        let new_fill = || -> Fill {
            let mut scratch = M::Scratch::default();
            Box::new(move |(row_block, column_block), tile, watch| {
                let first = column_block * plan.block;
                let block = streamed.map(|set| set.slice(first..columns.min(first + plan.block)));
                let fresh = block.map(|block| metric.prepare(block, &mut scratch, watch));
                let fresh = fresh.transpose()?;
                let b = fresh.as_ref().unwrap_or_else(|| &b[column_block]);
                metric.fill(&a[row_block], b, tile, &mut scratch, watch)
            })
        };
        let (one_set, screens) = (self.b.is_none(), metric.screens());
        let pairs = Pairs { plan, rows, columns, one_set, squared, screens, new_fill: &new_fill };
        self.runner.stage(0, 1);
        match self.output {
            Output::Doubles(out) => distances::write(&pairs, out, self.runner),
            Output::Singles(out) => distances::write(&pairs, out, self.runner),
            Output::Nearest { k, indices, distances } => {
                nearest::write(&pairs, k, indices, distances, self.runner)
            }
            Output::Within { radius, pairs: found } => {
                within::write(&pairs, radius, found, self.runner)
            }
        }
    }
}
