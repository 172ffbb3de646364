//! Products and squared differences of complete rows, in either precision, as a blocked matrix
//! product. Terms are added in the general kernel's order, so doubles get the same bits.

use std::marker::PhantomData;
use std::ops::Range;

use super::{Block, CHUNK, General, Scratch, describe_panels};
use crate::Result;
use crate::matrix::pieces;
use crate::metrics::Sum;
use crate::metrics::profile::one_minus;
use crate::pairwise::{Metric, Objects, Plan, Tile};
use crate::parallel::Watch;
use crate::simd::float::{Aligned, Float};
use crate::simd::*;

pub(crate) struct Packed<'m, 'a, T> {
    /// Describes the rows, and does the pairs with gaps.
    pub general: &'m General<'a>,
    pub sum: Sum,
    pub points: usize,
    pub precision: PhantomData<T>,
}

pub(crate) struct Panels<'a, T> {
    gaps: Block<'a>,
    /// By panel of two cache lines' rows, then by term.
    features: Aligned<T>,
}

/// Adds terms for `ROWS` rows of the panel `a`, from `first` on, against `LINES` lines of `b`.
#[inline(always)]
fn add_terms<S: Simd, T: Float, const DIFFERENCES: bool, const ROWS: usize, const LINES: usize>(
    simd: S,
    (a, first): (&[T], usize),
    (b, line): (&[T], usize),
    totals: &mut [T],
    is_fresh: bool,
) {
    let (per_line, width) = (T::PER_LINE, 2 * T::PER_LINE);
    let (first, line) = (first.min(width - ROWS), line.min(2 - LINES));
    let mut sums = [[T::default().splat(simd); 2]; LANES];
    let place = |row: usize, own: usize| row * width + (line + own) * per_line;
    unroll!(row in [0, 1, 2, 3, 4, 5, 6, 7] { unroll!(own in [0, 1] {
        if row < ROWS && own < LINES && !is_fresh {
            sums[row][own] = T::load(simd, &totals[place(row, own)..]);
        }
    }); });
    for (a, b) in a.chunks_exact(width).zip(b.chunks_exact(width)) {
        let y = [T::load(simd, &b[place(0, 0)..]), T::load(simd, &b[place(0, LINES - 1)..])];
        unroll!(row in [0, 1, 2, 3, 4, 5, 6, 7] { if row < ROWS {
            let x = a[first + row].splat(simd);
            unroll!(own in [0, 1] { if own < LINES {
                let (left, right) = if DIFFERENCES { (x - y[own], x - y[own]) } else { (x, y[own]) };
                sums[row][own] = T::mul_add(left, right, sums[row][own]);
            } });
        } });
    }
    unroll!(row in [0, 1, 2, 3, 4, 5, 6, 7] { unroll!(own in [0, 1] {
        if row < ROWS && own < LINES {
            T::store(sums[row][own], &mut totals[place(row, own)..]);
        }
    }); });
}

/// Eight rows against a panel, in as few passes as the registers allow.
#[inline(always)]
fn add_group<S: Simd, T: Float, const DIFFERENCES: bool>(
    simd: S,
    (a, first): (&[T], usize),
    b: &[T],
    totals: &mut [T],
    is_fresh: bool,
) {
    if size_of::<S::f64s>() == 64 {
        return add_terms::<S, T, DIFFERENCES, 8, 2>(simd, (a, first), (b, 0), totals, is_fresh);
    }
    for (half, totals) in totals.chunks_exact_mut(8 * T::PER_LINE).enumerate() {
        for line in 0..2 {
            add_terms::<S, T, DIFFERENCES, 4, 1>(
                simd,
                (a, first + 4 * half),
                (b, line),
                totals,
                is_fresh,
            );
        }
    }
}

impl<T: Float> Packed<'_, '_, T> {
    const WIDTH: usize = 2 * T::PER_LINE;

    /// Some terms of the panel that holds `row`.
    #[inline(always)]
    fn terms<'f>(&self, block: &'f Panels<T>, row: usize, terms: &Range<usize>) -> &'f [T] {
        let start = (row / Self::WIDTH * self.points + terms.start) * Self::WIDTH;
        &block.features.get()[start..][..terms.len() * Self::WIDTH]
    }

    /// 1 - r from the differences of two unit rows, where their product has too few digits.
    #[cold]
    fn near_zero(&self, sides: [(&Panels<T>, usize); 2]) -> f64 {
        if std::ptr::eq(sides[0].0, sides[1].0) && sides[0].1 == sides[1].1 {
            return 0.0;
        }
        let [a, b] = sides.map(|(block, row)| {
            self.terms(block, row, &(0..self.points))[row % Self::WIDTH..]
                .iter()
                .step_by(Self::WIDTH)
        });
        a.zip(b).map(|(&x, &y)| (x.into() - y.into()).powi(2)).sum::<f64>() / 2.0
    }

    #[inline(always)]
    fn finish<S: Simd>(
        &self,
        simd: S,
        totals: &[T],
        cells: &mut [f64],
        sides: [(&Panels<T>, usize); 2],
    ) {
        let doubtful = T::too_near(self.points);
        for (index, (totals, cells)) in
            totals.as_chunks::<LANES>().0.iter().zip(cells.chunks_mut(LANES)).enumerate()
        {
            let total = T::widen(simd, totals);
            let distances = match self.sum {
                Sum::Products { .. } => one_minus(total, self.points),
                Sum::Squares { root: true } => total.sqrt(),
                _ => total,
            };
            super::complete::store_front(distances, cells);
            let is_rough = size_of::<T>() == 4 && matches!(self.sum, Sum::Products { .. });
            if is_rough && distances.simd_lt(doubtful).any_true() {
                for (lane, cell) in
                    cells.iter_mut().enumerate().filter(|(_, cell)| **cell < doubtful)
                {
                    *cell =
                        self.near_zero([sides[0], (sides[1].0, sides[1].1 + index * LANES + lane)]);
                }
            }
        }
    }

    #[inline(always)]
    fn multiply<S: Simd>(
        &self,
        simd: S,
        [a, b]: [&Panels<T>; 2],
        tile: &mut Tile,
        totals: &mut [T],
        watch: &mut Watch,
    ) -> Result<()> {
        let (groups, size) = (pieces(tile.rows.clone(), LANES), LANES * Self::WIDTH);
        for terms in pieces(0..self.points, CHUNK) {
            for (panel, columns) in pieces(0..b.gaps.len(), Self::WIDTH).enumerate() {
                for (group, rows) in groups.clone().enumerate() {
                    if !tile.wants(rows.start, columns.end - 1) {
                        continue;
                    }
                    // With a single chunk nothing is carried, and one place stays in cache.
                    let place = if self.points > CHUNK { panel * groups.len() + group } else { 0 };
                    let totals = &mut totals[place * size..][..size];
                    let x = (self.terms(a, rows.start, &terms), rows.start % Self::WIDTH);
                    let y = self.terms(b, columns.start, &terms);
                    match self.sum {
                        Sum::Products { .. } => {
                            add_group::<S, T, false>(simd, x, y, totals, terms.start == 0)
                        }
                        _ => add_group::<S, T, true>(simd, x, y, totals, terms.start == 0),
                    }
                    if terms.end == self.points {
                        for ((row, line), totals) in
                            tile.lines(rows).zip(totals.chunks(Self::WIDTH))
                        {
                            self.finish(
                                simd,
                                totals,
                                &mut line[columns.clone()],
                                [(a, row), (b, columns.start)],
                            );
                        }
                    }
                }
            }
            watch.spend(0.02 * (terms.len() * tile.rows.len() * b.gaps.len()) as f64)?;
        }
        Ok(())
    }
}

impl<'a, T: Float> Metric<'a> for Packed<'_, 'a, T> {
    type Block = Panels<'a, T>;
    type Scratch = (Scratch, Aligned<T>);

    fn plan(&self) -> Plan {
        let (block, strip) = if self.points <= CHUNK { (256, 64) } else { (128, 64) };
        let pair_work = 0.4 + 0.0025 * (self.points * size_of::<T>()) as f64;
        let object_bytes = size_of::<T>() * self.points + 8;
        Plan { block, strip, pair_work, object_bytes, ..self.general.plan() }
    }

    fn prepare(
        &self,
        objects: Objects<'a>,
        (scratch, _): &mut Self::Scratch,
        watch: &mut Watch,
    ) -> Result<Self::Block> {
        let length = objects.count().next_multiple_of(Self::WIDTH) * self.points;
        let mut features = Aligned::<T>::zeros(length);
        let gaps = describe_panels(self.general, objects, (scratch, watch), |first, slots| {
            let start = first / Self::WIDTH * self.points * Self::WIDTH + first % Self::WIDTH;
            for (term, slot) in features.get_mut()[start..].chunks_mut(Self::WIDTH).zip(slots) {
                term[..LANES].copy_from_slice(&slot.0.map(T::narrow));
            }
        })?;
        Ok(Panels { gaps, features })
    }

    fn fill(
        &self,
        a: &Self::Block,
        b: &Self::Block,
        tile: &mut Tile,
        (scratch, totals): &mut Self::Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        if totals.get().is_empty() {
            *totals = Aligned::zeros(self.plan().block * self.plan().strip);
        }
        if b.gaps.gappy.len() < b.gaps.len() {
            dispatch!(simd => self.multiply(simd, [a, b], tile, totals.get_mut(), watch))?;
        }
        self.general.fill(&a.gaps, &b.gaps, tile, scratch, watch)
    }
}
