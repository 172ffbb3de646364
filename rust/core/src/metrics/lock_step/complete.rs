//! Pairs of complete rows, from their features: four rows against eight at a time.

use std::ops::Range;

use super::{Block, CHUNK, LockStep, Scratch, carve};
use crate::Result;
use crate::matrix::pieces;
use crate::metrics::formula::{Broadcast, Formula, Pair, Side};
use crate::pairwise::Tile;
use crate::parallel::Watch;
use crate::simd::*;

/// Rows in flight against one panel.
const QUAD: usize = 4;

/// Up to four rows of a panel against a run of panels, over some of their features.
struct Sweep<'a> {
    a: Broadcast<'a>,
    b: &'a [Slot],
    chunk: Range<usize>,
    /// Totals that wait for the next chunk or to be finished.
    carried: &'a mut [Slot],
    /// Where each row's distances go; empty for a row that is left out.
    lines: [&'a mut [f64]; QUAD],
}

impl<F: Formula> LockStep<F> {
    pub(super) fn fill_complete(
        &self,
        a: &Block,
        b: &Block,
        tile: &mut Tile,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        if b.gappy.len() == b.len() || b.features.is_empty() {
            return Ok(());
        }
        let (width, folded) = (self.formula.width(self.points), self.folded());
        let (quads, panels) = (pieces(tile.rows.clone(), QUAD), b.len().div_ceil(LANES));
        let per_quad = if folded > CHUNK { panels * QUAD } else { QUAD };
        let [carried] = carve(&mut scratch.slots, [quads.len() * per_quad]);
        let chunks = pieces(0..folded.max(1), CHUNK);
        let work = (QUAD * b.len()) as f64 * self.formula.work(self.points) / chunks.len() as f64;
        for chunk in chunks {
            for (index, quad) in quads.clone().enumerate() {
                let first_panel = tile.first_wanted(quad.start) / LANES;
                let mut lines: [&mut [f64]; QUAD] = Default::default();
                for ((row, line), kept) in tile.lines(quad.clone()).zip(&mut lines) {
                    if a.gappy.binary_search(&row).is_err() {
                        *kept = line.get_mut(first_panel * LANES..b.len()).unwrap_or_default();
                    }
                }
                let panel = a.features.as_slice().part(quad.start / LANES * width, width);
                let sweep = Sweep {
                    a: Broadcast { panel, lane: quad.start },
                    b: &b.features[first_panel * width..],
                    chunk: chunk.start..chunk.end.min(folded),
                    carried: &mut carried[index * per_quad..][..per_quad],
                    lines,
                };
                match sweep.lines.iter().rposition(|line| !line.is_empty()) {
                    None => continue,
                    Some(0) => dispatch!(simd => self.sweep::<_, 1>(simd, sweep, watch)),
                    Some(_) if F::ENDS_IN_ROOT && folded <= CHUNK => {
                        dispatch!(simd => self.staggered(simd, sweep, watch));
                    }
                    Some(_) => dispatch!(simd => self.sweep::<_, QUAD>(simd, sweep, watch)),
                }
                watch.spend(work)?;
            }
        }
        Ok(())
    }

    /// How many features the fold reads.
    pub(super) fn folded(&self) -> usize {
        self.formula.terms(self.points) * F::SPAN
    }

    #[inline(always)]
    fn sweep<S: Simd, const ROWS: usize>(&self, simd: S, sweep: Sweep, watch: &mut Watch) {
        let width = self.formula.width(self.points);
        let (a, chunk) = (sweep.a.part(0, width), sweep.chunk.clone());
        let (a_terms, is_last) = (a.part(chunk.start, chunk.len()), chunk.end == self.folded());
        for (index, b) in sweep.b.chunks_exact(width).enumerate() {
            let mut totals = [splat(simd, 0.0); QUAD];
            if chunk.start > 0 {
                unroll!(row in [0, 1, 2, 3] { totals[row] = sweep.carried[index * QUAD + row].load(simd); });
            }
            self.fold::<S, ROWS>(&mut totals, a_terms, b.part(chunk.start, chunk.len()));
            unroll!(row in [0, 1, 2, 3] {
                if !is_last {
                    sweep.carried[index * QUAD + row].store(totals[row]);
                } else if row < ROWS {
                    self.finish(totals[row], (a.below(row), b), sweep.lines[row], index, watch);
                }
            });
        }
    }

    /// `sweep` for a single chunk, with each panel's roots spread over the next panel's fold.
    #[inline(always)]
    fn staggered<S: Simd>(&self, simd: S, sweep: Sweep, watch: &mut Watch) {
        let width = self.formula.width(self.points);
        let (a, terms) = (sweep.a.part(0, width), self.formula.terms(self.points));
        let cuts = [0, 1, 2, 3, 4].map(|quarter| quarter * terms / QUAD * F::SPAN);
        let (mut panels, mut previous) = (sweep.b.chunks_exact(width), None);
        // Kept in registers, these would crowd out the running totals.
        let waiting = &mut sweep.carried[..QUAD];
        for index in 0..=panels.len() {
            let (panel, mut totals) = (panels.next(), [splat(simd, 0.0); QUAD]);
            unroll!(row in [0, 1, 2, 3] {
                if let Some(b) = previous {
                    let total = waiting[row].load(simd);
                    self.finish(total, (a.below(row), b), sweep.lines[row], index - 1, watch);
                }
                if let Some(b) = panel {
                    let (start, count) = (cuts[row], cuts[row + 1] - cuts[row]);
                    self.fold::<S, QUAD>(&mut totals, a.part(start, count), b.part(start, count));
                }
            });
            unroll!(row in [0, 1, 2, 3] { waiting[row].store(totals[row]); });
            previous = panel;
        }
    }

    /// Writes one row's distances to the panel at `index`, as far as `line` has room.
    #[inline(always)]
    fn finish<S: Simd>(
        &self,
        total: Lanes<S>,
        (a, b): (Broadcast, &[Slot]),
        line: &mut [f64],
        index: usize,
        watch: &mut Watch,
    ) {
        if index * LANES < line.len() {
            let pair =
                Pair { total, a, b, points: self.points, min_overlap: self.min_overlap, watch };
            store_front(self.formula.finish(total.simd, pair), &mut line[index * LANES..]);
        }
    }

    /// Adds the terms of `ROWS` rows, from `a` on, with `b`.
    #[inline(always)]
    fn fold<S: Simd, const ROWS: usize>(
        &self,
        totals: &mut [Lanes<S>; QUAD],
        a: Broadcast,
        b: &[Slot],
    ) {
        for (panel, b_term) in a.panel.chunks_exact(F::SPAN).zip(b.chunks_exact(F::SPAN)) {
            unroll!(row in [0, 1, 2, 3] {
                if row < ROWS {
                    let a_term = Broadcast { panel, ..a }.below(row);
                    totals[row] = self.formula.add_term(totals[row], a_term, b_term);
                }
            });
        }
    }
}

impl Broadcast<'_> {
    /// Another row of the quad that starts here. The mask tells the compiler that they are adjacent.
    #[inline(always)]
    fn below(self, row: usize) -> Self {
        Self { lane: (self.lane & QUAD) + row, ..self }
    }
}

/// Stores as many values as fit.
#[inline(always)]
pub(super) fn store_front<S: Simd>(values: Lanes<S>, cells: &mut [f64]) {
    #[cold]
    #[inline(never)]
    fn store_few(values: [f64; LANES], cells: &mut [f64]) {
        cells.copy_from_slice(&values[..cells.len()]);
    }
    match cells.first_chunk_mut() {
        Some(whole) => values.store_array(whole),
        None => store_few(values.to_array(), cells),
    }
}
