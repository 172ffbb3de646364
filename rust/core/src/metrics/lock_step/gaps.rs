//! Pairs in which a row has gaps, on the points that the two share.

use super::{Block, LockStep, Scratch, carve, gather};
use crate::Result;
use crate::metrics::formula::{Formula, Pair};
use crate::metrics::ranks::Ranker;
use crate::pairwise::{Objects, Tile};
use crate::parallel::Watch;
use crate::simd::*;

/// Some rows of a block, ascending.
type Chosen<'a> = (Objects<'a>, &'a [usize]);

impl<F: Formula> LockStep<F> {
    pub(super) fn fill_gaps(
        &self,
        a: &Block,
        b: &Block,
        tile: &mut Tile,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        let rows: Vec<usize> = tile.rows.clone().collect();
        let [start, end] =
            [tile.rows.start, tile.rows.end].map(|end| a.gappy.partition_point(|&row| row < end));
        let gappy_rows = &a.gappy[start..end];
        let complete_columns = if gappy_rows.is_empty() { Vec::new() } else { b.complete() };
        // Gappy columns that would leave most of a panel empty meet the rows in lanes instead.
        let left_over = if rows.len() >= LANES { b.gappy.len() % LANES } else { 0 };
        let (in_lanes, alone) = b.gappy.split_at(b.gappy.len() - left_over);
        for (sides, transposed) in [
            ([(a.rows, &rows[..]), (b.rows, in_lanes)], false),
            ([(b.rows, alone), (a.rows, &rows[..])], true),
            ([(a.rows, gappy_rows), (b.rows, &complete_columns[..])], false),
        ] {
            if !sides[0].1.is_empty() {
                dispatch!(simd => self.fill_shared(simd, sides, transposed, tile, scratch, watch))?;
            }
        }
        Ok(())
    }

    /// The pairs of `single` rows, one at a time, and `spread` rows, in lanes. The single ones are
    /// the tile's rows, or if `transposed` its columns.
    #[inline(always)]
    fn fill_shared<S: Simd>(
        &self,
        simd: S,
        [(single, singles), (spread, spreads)]: [Chosen; 2],
        transposed: bool,
        tile: &mut Tile,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        let (n, width) = (self.points, self.formula.width(self.points));
        let [panel, buffers] = carve(&mut scratch.slots, [n, 2 * (n + width)]);
        let work = LANES as f64 * (2.0 * self.object_work() + self.formula.work(n));
        let mut copy = Vec::new();
        for members in spreads.chunks(LANES) {
            let lanes = std::array::from_fn(|lane| members[lane.min(members.len() - 1)]);
            gather(spread, lanes, panel);
            for &own in singles {
                let (row, column) =
                    if transposed { (lanes[0], own) } else { (own, lanes[LANES - 1]) };
                if !tile.wants(row, column) {
                    continue;
                }
                let values = row_values(single, own, &mut copy);
                let (mut distances, mut shared) = self.formula.across_gaps(simd, values, panel);
                let open = !distances.simd_eq(distances);
                if (open & shared.simd_ge(self.min_overlap as f64)).any_true() {
                    let count = keep_shared(simd, values, panel, buffers);
                    let anew = self.describe_anew(simd, buffers, &mut scratch.ranker, watch);
                    (distances, shared) = (open.select(anew, distances), count);
                }
                let enough = shared.simd_ge(self.min_overlap as f64);
                let distances = enough.select(distances, splat(simd, f64::NAN)).to_array();
                let found = members.iter().zip(distances);
                if transposed {
                    found.for_each(|(&row, distance)| tile.row(row)[own] = distance);
                } else {
                    let line = tile.row(own);
                    found.for_each(|(&column, distance)| line[column] = distance);
                }
                watch.spend(work)?;
            }
        }
        Ok(())
    }

    /// The distances between the two panels at the front of `buffers`, lane by lane.
    #[inline(always)]
    fn describe_anew<S: Simd>(
        &self,
        simd: S,
        buffers: &mut [Slot],
        ranker: &mut Ranker,
        watch: &mut Watch,
    ) -> Lanes<S> {
        let (points, min_overlap) = (self.points, self.min_overlap);
        let (panels, features) = buffers.split_at_mut(2 * points);
        let width = features.len() / 2;
        for (panel, features) in panels.chunks_exact_mut(points).zip(features.chunks_mut(width)) {
            self.formula.describe(simd, panel, features, ranker);
        }
        let (a, b) = features.split_at(width);
        let mut total = splat(simd, 0.0);
        let b_terms = b[..self.folded()].chunks_exact(F::SPAN);
        for (a_term, b_term) in a.chunks_exact(F::SPAN).zip(b_terms) {
            total = self.formula.add_term(total, a_term, b_term);
        }
        self.formula.finish(simd, Pair { total, a, b, points, min_overlap, watch })
    }
}

/// Writes `row` and then `panel` to `out`, each with the other's gaps too. Counts what is left.
#[inline(always)]
fn keep_shared<S: Simd>(simd: S, row: &[f64], panel: &[Slot], out: &mut [Slot]) -> Lanes<S> {
    let (own, other) = out.split_at_mut(panel.len());
    let mut shared = Words::splat(simd, 0);
    for ((&x, y), (own, other)) in row.iter().zip(panel).zip(own.iter_mut().zip(other)) {
        let (x, y) = (splat(simd, x), y.load(simd));
        let both = x.simd_eq(x) & y.simd_eq(y);
        // A set mask is NaN as a float.
        let gap = (!both).to_vector().cast_unsigned();
        own.store_words(x.to_bits() | gap);
        other.store_words(y.to_bits() | gap);
        shared = tally(shared, both);
    }
    counts_as_floats(shared)
}

/// One row as doubles: in place, or else in `copy`.
fn row_values<'a>(rows: Objects<'a>, row: usize, copy: &'a mut Vec<f64>) -> &'a [f64] {
    copy.clear();
    match rows {
        Objects::Rows(matrix) => match matrix.contiguous_row(row) {
            Some(values) => return values,
            None => copy.extend(matrix.values(row)),
        },
        Objects::Singles(matrix) => copy.extend(matrix.values(row)),
        _ => unreachable!("only dense rows are compared point by point"),
    }
    copy
}
