//! Local costs read straight from two genes x times arrays.
//!
//! For a single pair, laying the time points out in panels would take longer than using them. A
//! row-major array already has eight times side by side, so complete ones are read as they are.

use super::Cost;
use super::costs::SIDE;
use crate::matrix::pieces;
use crate::metrics::minkowski::{Chebyshev, Euclidean, Manhattan, Norm, SquaredEuclidean};
use crate::parallel::Watch;
use crate::simd::*;
use crate::{Matrix, Result};

const QUAD: usize = 4;
/// Genes summed before moving to the next times, so that their rows stay in L1 cache.
const CHUNK: usize = 64;

pub(super) struct InPlace<'a> {
    /// The values and the number of times of each series.
    series: [(&'a [f64], usize); 2],
    cost: Cost,
}

impl<'a> InPlace<'a> {
    /// None unless both series are row-major, complete and long enough to fill a vector.
    pub fn new(a: Matrix<'a>, b: Matrix<'a>, cost: Cost) -> Option<Self> {
        let series = [(a.row_major()?, a.columns()), (b.row_major()?, b.columns())];
        let suits = a.rows() > 1 && a.columns() >= QUAD && b.columns() >= LANES;
        let is_norm = !matches!(cost, Cost::Pearson | Cost::Cosine);
        let is_complete =
            |(values, _): (&[f64], usize)| dispatch!(simd => all_finite(simd, values));
        (suits && is_norm && series.into_iter().all(is_complete)).then_some(Self { series, cost })
    }

    pub fn fill(&self, at: (usize, usize), tile: &mut Vec<f64>, watch: &mut Watch) -> Result<()> {
        tile.resize(SIDE * SIDE, 0.0);
        dispatch!(simd => match self.cost {
            Cost::Squared => self.fill_by(simd, SquaredEuclidean, at, tile, watch),
            Cost::Manhattan => self.fill_by(simd, Manhattan, at, tile, watch),
            Cost::Chebyshev => self.fill_by(simd, Chebyshev, at, tile, watch),
            _ => self.fill_by(simd, Euclidean, at, tile, watch),
        })
    }

    #[inline(always)]
    fn fill_by<S: Simd>(
        &self,
        simd: S,
        norm: impl Norm,
        (down, across): (usize, usize),
        tile: &mut [f64],
        watch: &mut Watch,
    ) -> Result<()> {
        let [(a, n), (b, m)] = self.series;
        let (rows, columns) =
            (down * SIDE..n.min((down + 1) * SIDE), across * SIDE..m.min((across + 1) * SIDE));
        let mut partial = [[Slot::default(); QUAD]; SIDE * SIDE / (QUAD * LANES)];
        let mut chunks = a.chunks(CHUNK * n).zip(b.chunks(CHUNK * m)).peekable();
        while let Some((a, b)) = chunks.next() {
            let mut partial = partial.iter_mut();
            for panel in pieces(columns.clone(), LANES) {
                for (quad, saved) in pieces(rows.clone(), QUAD).zip(&mut partial) {
                    // At the last times, a whole vector reaches back over some that are done.
                    let (i, j) = (quad.start.min(n - QUAD), panel.start.min(m - LANES));
                    let mut totals = [splat(simd, 0.0); QUAD];
                    unroll!(row in [0, 1, 2, 3] { totals[row] = saved[row].load(simd); });
                    for (x, y) in a.chunks_exact(n).zip(b.chunks_exact(m)) {
                        let (x, y) = (&x[i..i + QUAD], load(simd, y, j));
                        unroll!(row in [0, 1, 2, 3] { totals[row] = norm.add(totals[row], splat(simd, x[row]) - y); });
                    }
                    unroll!(row in [0, 1, 2, 3] { saved[row].store(totals[row]); });
                    for row in quad.filter(|_| chunks.peek().is_none()) {
                        let costs =
                            norm.root(saved[row - i].load(simd), splat(simd, 1.0)).to_array();
                        let cells =
                            &mut tile[row % SIDE * SIDE + panel.start % SIDE..][..panel.len()];
                        cells.copy_from_slice(&costs[panel.start - j..]);
                    }
                }
            }
            watch.spend(0.05 * (CHUNK * SIDE * SIDE) as f64)?;
        }
        Ok(())
    }
}

#[inline(always)]
fn all_finite<S: Simd>(simd: S, values: &[f64]) -> bool {
    let (vectors, rest) = values.as_chunks::<LANES>();
    let mut residue = splat(simd, 0.0);
    for vector in vectors {
        residue = with_residue(residue, load(simd, vector, 0));
    }
    residue.simd_eq(0.0).all_true() && rest.iter().all(|value| value.is_finite())
}
