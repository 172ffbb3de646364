//! Sparse rows. A row meets a block through the block's index by column, so a pair costs only the
//! columns that both have.

use std::ops::Range;

use super::Sum;
use crate::error::{Error, Result, ensure};
use crate::pairwise::{Metric, Objects, Plan, Tile};
use crate::parallel::Watch;

/// A sum that has cancelled to under this share of its parts is done again, term by term.
const LEAST_LEFT: f64 = 1e-4;

/// Rows in compressed sparse row form, with each row's columns ascending and distinct.
#[derive(Debug, Clone, Copy)]
pub struct SparseRows<'a> {
    starts: &'a [i64],
    indices: &'a [i32],
    values: &'a [f64],
    columns: usize,
}

impl<'a> SparseRows<'a> {
    /// Views the three arrays of a matrix with this many columns.
    pub fn new(
        starts: &'a [i64],
        indices: &'a [i32],
        values: &'a [f64],
        columns: usize,
    ) -> Result<Self> {
        let is_whole = starts.first() == Some(&0)
            && starts.is_sorted()
            && starts.last() == Some(&(values.len() as i64))
            && indices.len() == values.len()
            && indices.iter().all(|&column| (column as usize) < columns);
        ensure!(is_whole, "the sparse matrix is malformed");
        Ok(Self { starts, indices, values, columns })
    }

    pub(crate) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn columns(&self) -> usize {
        self.columns
    }

    pub(crate) fn stored(&self) -> usize {
        (self.starts[self.count()] - self.starts[0]) as usize
    }

    pub(crate) fn slice(self, rows: Range<usize>) -> Self {
        Self { starts: &self.starts[rows.start..=rows.end], ..self }
    }

    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let cells = self.starts[row] as usize..self.starts[row + 1] as usize;
        let columns = self.indices[cells.clone()].iter().map(|&column| column as usize);
        columns.zip(self.values[cells].iter().copied())
    }
}

pub(super) struct Sparse {
    pub sum: Sum,
    pub columns: usize,
    /// The stored values in a usual row.
    pub stored: usize,
}

/// What is known of one row alone.
#[derive(Clone, Copy)]
struct Summary {
    /// The sum of its own terms; for a correlation, one over its length.
    size: f64,
    mean: f64,
}

pub(super) struct Block<'a> {
    rows: SparseRows<'a>,
    summaries: Vec<Summary>,
    /// Where each column's cells start in `cells`.
    starts: Vec<usize>,
    cells: Vec<(u32, f64)>,
}

impl Sparse {
    fn summary(&self, values: impl Iterator<Item = f64> + Clone) -> Summary {
        let (n, zeros) = (self.columns as f64, (self.columns - values.clone().count()) as f64);
        let is_centred = self.sum == Sum::Products { centred: true };
        let mean = if is_centred { values.clone().sum::<f64>() / n } else { 0.0 };
        let squares = values.clone().map(|x| (x - mean).powi(2)).sum::<f64>() + zeros * mean * mean;
        let first = values.clone().next().unwrap_or(0.0);
        let is_flat = is_centred && zeros == 0.0 && values.clone().all(|x| x == first);
        let size = match self.sum {
            Sum::Sizes => values.map(f64::abs).sum(),
            Sum::Squares { .. } => squares,
            Sum::Products { .. } if is_flat || squares == 0.0 => f64::NAN,
            Sum::Products { .. } => squares.sqrt().recip(),
        };
        Summary { size, mean }
    }

    /// One pair's sum, by merging its two rows.
    #[cold]
    fn exactly(&self, sides: [(&Block, usize); 2]) -> f64 {
        let [own, other] = sides.map(|(block, row)| block.summaries[row]);
        let term = |x: f64, y: f64| match self.sum {
            Sum::Sizes => (x - y).abs(),
            Sum::Squares { .. } => (x - y).powi(2),
            Sum::Products { .. } => {
                ((x - own.mean) * own.size - (y - other.mean) * other.size).powi(2) / 2.0
            }
        };
        let [mut a, mut b] = sides.map(|(block, row)| block.rows.row(row).peekable());
        let (mut total, mut empty) = (0.0, self.columns);
        while let Some(column) = a.peek().into_iter().chain(b.peek()).map(|cell| cell.0).min() {
            let [x, y] = [&mut a, &mut b]
                .map(|row| row.next_if(|cell| cell.0 == column).map_or(0.0, |cell| cell.1));
            total += term(x, y);
            empty -= 1;
        }
        total + empty as f64 * term(0.0, 0.0)
    }
}

impl<'a> Metric<'a> for Sparse {
    type Block = Block<'a>;
    type Scratch = ();

    fn plan(&self) -> Plan {
        const BLOCK: usize = 2048;
        Plan {
            block: BLOCK,
            strip: 16,
            object_work: 10.0 * self.stored as f64,
            object_bytes: 16 * (self.stored + 1) + 8 * self.columns / BLOCK,
            scratch_bytes: 16 * self.columns,
            pair_work: 2.0 + self.stored.pow(2) as f64 / self.columns as f64,
            symmetric: true,
        }
    }

    fn prepare(&self, objects: Objects<'a>, (): &mut (), watch: &mut Watch) -> Result<Block<'a>> {
        let Objects::Sparse(rows) = objects else {
            return Err(Error::Invalid("both inputs must be sparse, or neither".into()));
        };
        let mut starts = vec![0; self.columns + 1];
        for (column, value) in (0..rows.count()).flat_map(|row| rows.row(row)) {
            ensure!(
                value.abs() < 1e150,
                "a sparse matrix cannot hold NaN, or values too large to square"
            );
            starts[column] += 1;
        }
        (1..starts.len()).for_each(|column| starts[column] += starts[column - 1]);
        let mut cells = vec![(0, 0.0); rows.stored()];
        for row in (0..rows.count()).rev() {
            for (column, value) in rows.row(row) {
                starts[column] -= 1;
                cells[starts[column]] = (row as u32, value);
            }
        }
        let summaries = (0..rows.count()).map(|row| self.summary(rows.row(row).map(|cell| cell.1)));
        watch.spend(10.0 * rows.stored() as f64)?;
        Ok(Block { summaries: summaries.collect(), rows, starts, cells })
    }

    fn fill(
        &self,
        a: &Block,
        b: &Block,
        tile: &mut Tile,
        (): &mut (),
        watch: &mut Watch,
    ) -> Result<()> {
        for row in tile.rows.clone() {
            let (first, own) = (tile.first_wanted(row), a.summaries[row]);
            let line = &mut tile.row(row)[..b.summaries.len()];
            line.fill(0.0);
            for (column, x) in a.rows.row(row) {
                let cells = b.cells[b.starts[column]..b.starts[column + 1]].iter().rev();
                let cells = cells.take_while(|cell| cell.0 as usize >= first);
                match self.sum {
                    Sum::Sizes => cells.for_each(|&(at, y)| {
                        line[at as usize] += x.abs() + y.abs() - (x - y).abs()
                    }),
                    _ => cells.for_each(|&(at, y)| line[at as usize] += x * y),
                }
            }
            for (column, (cell, other)) in line.iter_mut().zip(&b.summaries).enumerate().skip(first)
            {
                let (total, parts) = match self.sum {
                    Sum::Sizes => (own.size + other.size - *cell, own.size + other.size),
                    Sum::Squares { .. } => {
                        (own.size + other.size - 2.0 * *cell, own.size + other.size)
                    }
                    Sum::Products { .. } => {
                        let (level, scale) =
                            (self.columns as f64 * own.mean * other.mean, own.size * other.size);
                        let r = ((*cell - level) * scale).clamp(-1.0, 1.0);
                        (1.0 - r, 1.0 + level.abs() * scale)
                    }
                };
                let total = if total < LEAST_LEFT * parts {
                    self.exactly([(a, row), (b, column)])
                } else {
                    total
                };
                *cell =
                    if self.sum == (Sum::Squares { root: true }) { total.sqrt() } else { total };
            }
            watch.spend(line.len() as f64 * self.plan().pair_work)?;
        }
        Ok(())
    }
}
