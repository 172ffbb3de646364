//! Local costs for one pair of series, handed out an anti-diagonal at a time.

use std::ops::Range;

use super::Cost;
use crate::Matrix;
use crate::error::{Result, ensure, ensure_memory};
use crate::matrix::pieces;
use crate::metrics::lock_step::{Block, General, LockStep, Scratch};
use crate::metrics::minkowski::{Chebyshev, Euclidean, Manhattan, Minkowski, SquaredEuclidean};
use crate::metrics::{Cosine, Pearson};
use crate::pairwise::Objects;
use crate::parallel::Watch;
use crate::simd::*;

/// Time points per side of a tile of costs.
pub(super) const SIDE: usize = 32;

pub(super) trait Costs {
    /// Writes the costs of the cells (i, diagonal - i) for i in `rows`; an undefined one as infinite.
    fn fill(
        &mut self,
        diagonal: usize,
        rows: Range<usize>,
        out: &mut [f64],
        watch: &mut Watch,
    ) -> Result<()>;

    /// Whether any cost so far was undefined.
    fn met_undefined(&self) -> bool {
        false
    }
}

/// The cost of a difference in one gene.
#[inline(always)]
pub(super) fn one_gene<S: Simd>(difference: Lanes<S>, squared: bool) -> Lanes<S> {
    if squared { difference * difference } else { difference.abs() }
}

/// One gene on each side, both padded by a vector.
pub(super) struct OneGene {
    a: Vec<f64>,
    b_reversed: Vec<f64>,
    squared: bool,
}

impl OneGene {
    pub fn new(a: Matrix, b: Matrix, cost: Cost) -> Result<Self> {
        ensure_memory(8.0 * (a.columns() + b.columns()) as f64, "use shorter series")?;
        let mut b_reversed: Vec<f64> = [0.0; LANES].into_iter().chain(b.values(0)).collect();
        b_reversed.reverse();
        Ok(Self {
            a: a.values(0).chain([0.0; LANES]).collect(),
            b_reversed,
            squared: cost == Cost::Squared,
        })
    }
}

impl Costs for OneGene {
    fn fill(
        &mut self,
        diagonal: usize,
        rows: Range<usize>,
        out: &mut [f64],
        _: &mut Watch,
    ) -> Result<()> {
        let first = self.b_reversed.len() - LANES - 1 - (diagonal - rows.start);
        let (a, b) = (&self.a[rows.start..], &self.b_reversed[first..]);
        let out = out[..rows.len().next_multiple_of(LANES)].as_chunks_mut::<LANES>().0.iter_mut();
        let squared = self.squared;
        dispatch!(simd => {
            for ((out, a), b) in out.zip(a.as_chunks::<LANES>().0.iter()).zip(b.as_chunks::<LANES>().0.iter()) {
                one_gene(load(simd, a, 0) - load(simd, b, 0), squared).store_slice(out);
            }
        });
        Ok(())
    }
}

/// The user's own matrix.
pub(super) struct Given<'a>(pub Matrix<'a>);

impl Costs for Given<'_> {
    fn fill(
        &mut self,
        diagonal: usize,
        rows: Range<usize>,
        out: &mut [f64],
        _: &mut Watch,
    ) -> Result<()> {
        for (row, cell) in rows.zip(out) {
            let cost = self.0.get(row, diagonal - row);
            ensure!(
                cost >= 0.0 || cost.is_nan(),
                "cost_matrix[{row}, {}] is {cost}; costs cannot be negative",
                diagonal - row
            );
            *cell = cost.min(f64::INFINITY);
        }
        Ok(())
    }
}

/// None where the cost is a plain difference in one gene.
pub(super) fn point_metric<'a>(cost: Cost, genes: usize) -> Result<Option<Box<General<'a>>>> {
    Ok(Some(match cost {
        Cost::Pearson => {
            ensure!(
                genes >= 3,
                "the pearson cost compares genes and needs at least 3, not {genes}"
            );
            Box::new(LockStep::new(Pearson, genes, None))
        }
        Cost::Cosine => Box::new(LockStep::new(Cosine, genes, None)),
        _ if genes == 1 => return Ok(None),
        Cost::Euclidean => Box::new(LockStep::new(Minkowski(Euclidean), genes, None)),
        Cost::Squared => Box::new(LockStep::new(Minkowski(SquaredEuclidean), genes, None)),
        Cost::Manhattan => Box::new(LockStep::new(Minkowski(Manhattan), genes, None)),
        Cost::Chebyshev => Box::new(LockStep::new(Minkowski(Chebyshev), genes, None)),
    }))
}

pub(super) fn prepare_points<'a>(
    metric: &General<'a>,
    series: Matrix<'a>,
    scratch: &mut Scratch,
    watch: &mut Watch,
) -> Result<Vec<Block<'a>>> {
    let blocks = pieces(0..series.columns(), SIDE).map(|times| series.transposed().slice(times));
    blocks.map(|block| metric.prepare(Objects::Rows(block), scratch, watch)).collect()
}

/// Costs that come in square tiles. A diagonal crosses at most two in each row of tiles, and only
/// those are kept, so memory is linear.
pub(super) struct Tiled<F> {
    /// Fills the tile at (down, across), whose rows are `SIDE` apart.
    fill_tile: F,
    /// By row of tiles and the parity of their column, each with that column.
    tiles: Vec<[(Option<usize>, Vec<f64>); 2]>,
    met_undefined: bool,
}

impl<F: FnMut((usize, usize), &mut Vec<f64>, &mut Watch) -> Result<()>> Tiled<F> {
    pub fn new(rows: usize, fill_tile: F) -> Self {
        Self {
            fill_tile,
            tiles: vec![Default::default(); rows.div_ceil(SIDE)],
            met_undefined: false,
        }
    }
}

impl<F: FnMut((usize, usize), &mut Vec<f64>, &mut Watch) -> Result<()>> Costs for Tiled<F> {
    fn fill(
        &mut self,
        diagonal: usize,
        mut rows: Range<usize>,
        mut out: &mut [f64],
        watch: &mut Watch,
    ) -> Result<()> {
        while !rows.is_empty() {
            let (i, j) = (rows.start, diagonal - rows.start);
            let (held, tile) = &mut self.tiles[i / SIDE][j / SIDE % 2];
            if held.replace(j / SIDE) != Some(j / SIDE) {
                (self.fill_tile)((i / SIDE, j / SIDE), tile, watch)?;
            }
            let count = rows.len().min(SIDE - i % SIDE).min(j % SIDE + 1);
            let costs = tile[i % SIDE * SIDE + j % SIDE..].iter().step_by(SIDE - 1);
            for (cell, cost) in out.split_off_mut(..count).unwrap_or_default().iter_mut().zip(costs)
            {
                self.met_undefined |= cost.is_nan();
                *cell = cost.min(f64::INFINITY);
            }
            rows.start += count;
        }
        Ok(())
    }

    fn met_undefined(&self) -> bool {
        self.met_undefined
    }
}
