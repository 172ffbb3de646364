//! Runs a [`Formula`] over blocks of rows: four rows against eight at a time where both are
//! complete, and on the shared points where they are not.

use std::ops::Range;

use super::formula::{Broadcast, Formula, Pair, Side};
use super::ranks::Ranker;
use crate::matrix::pieces;
use crate::pairwise::{Metric, Objects, Plan, Tile};
use crate::parallel::Watch;
use crate::simd::*;
use crate::{Error, Matrix, Result};

/// Rows in flight against one panel.
const QUAD: usize = 4;
/// Features folded before moving to the next rows, so that a panel's share stays in L1 cache.
const CHUNK: usize = 192;

pub(crate) struct LockStep<F> {
    formula: F,
    points: usize,
    min_overlap: usize,
}

/// Rows split by kind, so that a few with gaps do not slow the rest.
pub(crate) struct Block<'a> {
    rows: Matrix<'a>,
    complete: Vec<usize>,
    gappy: Vec<usize>,
    /// The complete rows' features, a panel after another.
    features: Vec<Slot>,
}

impl Block<'_> {
    pub fn len(&self) -> usize {
        self.rows.rows()
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    slots: Vec<Slot>,
    ranker: Ranker,
}

/// Cuts consecutive buffers of these lengths from `slots`, which grows to fit.
#[inline(always)]
fn carve<const N: usize>(slots: &mut Vec<Slot>, lengths: [usize; N]) -> [&mut [Slot]; N] {
    slots.resize(slots.len().max(lengths.iter().sum()), Slot::default());
    let mut rest = &mut slots[..];
    lengths.map(|length| rest.split_off_mut(..length).unwrap_or_default())
}

/// Lays up to eight rows side by side, and says whether all it read was finite.
#[inline(always)]
fn gather<S: Simd>(simd: S, rows: Matrix, members: &[usize], panel: &mut [Slot]) -> bool {
    let (first, last) = (members[0], members.len() - 1);
    let lanes: [usize; LANES] = std::array::from_fn(|lane| members[lane.min(last)]);
    let consecutive = members[last] == first + last;
    let slices = lanes.map(|row| rows.contiguous_row(row).unwrap_or_default());
    let by_rows = slices.iter().all(|slice| slice.len() == panel.len());
    let mut residue = splat(simd, 0.0);
    for (column, slot) in panel.iter_mut().enumerate() {
        let values = match rows.run_down::<LANES>(first, column).filter(|_| consecutive) {
            Some(run) => load(simd, run, 0),
            None if by_rows => Lanes::from_fn(
                simd,
                #[inline(always)]
                |lane| slices[lane][column],
            ),
            None => Lanes::from_fn(
                simd,
                #[inline(always)]
                |lane| rows.get(lanes[lane], column),
            ),
        };
        slot.store(values);
        residue = with_residue(residue, values);
    }
    residue.simd_eq(0.0).all_true()
}

/// Where the lanes of a panel go in a row of a tile.
struct Columns<'a> {
    members: &'a [usize],
    last: usize,
    is_run: bool,
}

impl<'a> Columns<'a> {
    #[inline(always)]
    fn new(members: &'a [usize]) -> Self {
        let last = members[members.len() - 1];
        Self { members, last, is_run: members.len() == LANES && last == members[0] + LANES - 1 }
    }

    #[inline(always)]
    fn scatter<S: Simd>(&self, distances: Lanes<S>, row: &mut [f64]) {
        if self.is_run {
            return distances.store_slice(&mut row[self.last + 1 - LANES..][..LANES]);
        }
        for (&column, distance) in self.members.iter().zip(distances.to_array()) {
            row[column] = distance;
        }
    }
}

/// The positions in the ascending `members` of those within `rows`.
fn positions(members: &[usize], rows: &Range<usize>) -> Range<usize> {
    members.partition_point(|&row| row < rows.start)..members.partition_point(|&row| row < rows.end)
}

impl<F: Formula> LockStep<F> {
    pub fn new(formula: F, points: usize, min_overlap: Option<usize>) -> Self {
        Self { formula, points, min_overlap: min_overlap.unwrap_or(0).max(F::MIN_OVERLAP) }
    }

    /// Describes the block's complete rows. If `hopeful`, gives up at a value that is not finite.
    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        block: &mut Block,
        hopeful: bool,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<bool> {
        let width = self.formula.width(self.points);
        let [points] = carve(&mut scratch.slots, [self.points]);
        block.features.clear();
        block.features.reserve_exact(block.complete.len().div_ceil(LANES) * width);
        for members in block.complete.chunks(LANES) {
            if !gather(simd, block.rows, members, points) && hopeful {
                return Ok(false);
            }
            let start = block.features.len();
            block.features.resize(start + width, Slot::default());
            self.formula.describe(simd, points, &mut block.features[start..], &mut scratch.ranker);
            watch.spend(self.plan_work().0 * LANES as f64)?;
        }
        Ok(true)
    }

    fn plan_work(&self) -> (f64, f64) {
        (2.0 * self.formula.width(self.points) as f64, self.formula.work(self.points))
    }

    #[inline(always)]
    fn finish<S: Simd>(
        &self,
        total: Lanes<S>,
        a: impl Side,
        b: &[Slot],
        watch: &mut Watch,
    ) -> Lanes<S> {
        let (points, min_overlap) = (self.points, self.min_overlap);
        self.formula.finish(total.simd, Pair { total, a, b, points, min_overlap, watch })
    }

    #[inline(always)]
    fn fill_complete<S: Simd>(
        &self,
        simd: S,
        (a, b): (&Block, &Block),
        tile: &mut Tile,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        let width = self.formula.width(self.points);
        let folded = self.formula.terms(self.points) * F::SPAN;
        let wanted = positions(&a.complete, &tile.rows);
        let quads = wanted.start / QUAD..wanted.end.div_ceil(QUAD);
        let panels = b.complete.len().div_ceil(LANES);
        let carried = if folded > CHUNK { quads.len() * panels * QUAD } else { 0 };
        let [partial] = carve(&mut scratch.slots, [carried]);
        let chunks = pieces(0..folded.max(1), CHUNK);
        let work = (QUAD * LANES) as f64 * self.formula.work(self.points) / chunks.len() as f64;
        for chunk in chunks {
            let count = chunk.end.min(folded) - chunk.start;
            for (panel, members) in b.complete.chunks(LANES).enumerate() {
                let (b_features, columns) =
                    (&b.features[panel * width..][..width], Columns::new(members));
                for quad in quads.clone() {
                    let first = quad * QUAD;
                    if wanted.is_empty() || !tile.wants(a.complete[first], columns.last) {
                        break;
                    }
                    let a_features = &a.features[first / LANES * width..][..width];
                    let lane = quad % 2 * QUAD;
                    let saved = (panel * quads.len() + quad - quads.start) * QUAD;
                    let mut totals = [splat(simd, 0.0); QUAD];
                    if chunk.start > 0 {
                        unroll!(row in [0, 1, 2, 3] { totals[row] = partial[saved + row].load(simd); });
                    }
                    let a_terms = a_features.part(chunk.start, count).chunks_exact(F::SPAN);
                    let b_terms = b_features.part(chunk.start, count).chunks_exact(F::SPAN);
                    for (a_term, b_term) in a_terms.zip(b_terms) {
                        unroll!(row in [0, 1, 2, 3] {
                            let a_term = Broadcast { panel: a_term, lane: lane + row };
                            totals[row] = self.formula.add_term(totals[row], a_term, b_term);
                        });
                    }
                    if chunk.end < folded {
                        unroll!(row in [0, 1, 2, 3] { partial[saved + row].store(totals[row]); });
                        continue;
                    }
                    unroll!(row in [0, 1, 2, 3] {
                        if wanted.contains(&(first + row)) {
                            let a_row = Broadcast { panel: a_features, lane: lane + row };
                            let distances = self.finish(totals[row], a_row, b_features, watch);
                            columns.scatter(distances, tile.row(a.complete[first + row]));
                        }
                    });
                }
                watch.spend(work * quads.len() as f64)?;
            }
        }
        Ok(())
    }

    /// The pairs of `single` rows, one at a time, and `spread` rows, in lanes, on the points that
    /// the two share. The single ones are the tile's rows, or if `transposed` its columns.
    #[inline(always)]
    fn fill_shared<S: Simd>(
        &self,
        simd: S,
        [(single, singles), (spread, spreads)]: [(Matrix, &[usize]); 2],
        transposed: bool,
        tile: &mut Tile,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        let (n, width) = (self.points, self.formula.width(self.points));
        let folded = self.formula.terms(n) * F::SPAN;
        let [panel, own_points, other_points, own_features, other_features] =
            carve(&mut scratch.slots, [n, n, n, width, width]);
        let (object_work, pair_work) = self.plan_work();
        for members in spreads.chunks(LANES) {
            let columns = Columns::new(members);
            gather(simd, spread, members, panel);
            for &own in singles {
                if !if transposed {
                    tile.wants(members[0], own)
                } else {
                    tile.wants(own, columns.last)
                } {
                    continue;
                }
                let mut shared = splat(simd, 0.0);
                for (point, value) in single.values(own).take(n).enumerate() {
                    let (x, y) = (splat(simd, value), panel[point].load(simd));
                    let both = x.simd_eq(x) & y.simd_eq(y);
                    // A set mask is NaN as a float.
                    let gap = (!both).to_vector().cast_unsigned();
                    own_points[point].store_words(x.to_bits() | gap);
                    other_points[point].store_words(y.to_bits() | gap);
                    shared += ones(simd, both);
                }
                for (points, features) in
                    [(&mut *own_points, &mut *own_features), (other_points, other_features)]
                {
                    self.formula.describe(simd, points, features, &mut scratch.ranker);
                }
                let (a, b): (&[Slot], &[Slot]) = if transposed {
                    (other_features, own_features)
                } else {
                    (own_features, other_features)
                };
                let mut total = splat(simd, 0.0);
                for (a_term, b_term) in
                    a.chunks_exact(F::SPAN).zip(b[..folded].chunks_exact(F::SPAN))
                {
                    total = self.formula.add_term(total, a_term, b_term);
                }
                let enough = shared.simd_ge(self.min_overlap as f64);
                let distances =
                    enough.select(self.finish(total, a, b, watch), splat(simd, f64::NAN));
                if transposed {
                    members
                        .iter()
                        .zip(distances.to_array())
                        .for_each(|(&row, value)| tile.row(row)[own] = value);
                } else {
                    columns.scatter(distances, tile.row(own));
                }
                watch.spend(LANES as f64 * (2.0 * object_work + pair_work))?;
            }
        }
        Ok(())
    }
}

impl<'a, F: Formula> Metric<'a> for LockStep<F> {
    type Block = Block<'a>;
    type Scratch = Scratch;

    fn plan(&self) -> Plan {
        let (object_work, pair_work) = self.plan_work();
        // Long rows come from memory, and a square tile reads the fewest per pair.
        let (block, strip) = if self.points > 2 * CHUNK { (40, 40) } else { (256, 16) };
        let width = self.formula.width(self.points);
        let scratch_bytes = (4 * self.points + 2 * width) * size_of::<Slot>();
        Plan { block, strip, object_work, object_bytes: 8 * (width + 2), scratch_bytes, pair_work }
    }

    fn prepare(
        &self,
        objects: Objects<'a>,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<Block<'a>> {
        let Objects::Rows(rows) = objects else { unreachable!("Job::points refuses series") };
        let complete = (0..rows.rows()).collect();
        let mut block = Block { rows, complete, gappy: Vec::new(), features: Vec::new() };
        let mut hopeful = true;
        while !dispatch!(simd => self.describe(simd, &mut block, hopeful, scratch, watch))? {
            if rows.first_infinite().is_some() {
                return Err(Error::Infinite);
            }
            let is_complete = |&row: &usize| F::HANDLES_GAPS || !rows.values(row).any(f64::is_nan);
            (block.complete, block.gappy) = (0..rows.rows()).partition(is_complete);
            hopeful = false;
        }
        Ok(block)
    }

    fn fill(
        &self,
        a: &Block<'a>,
        b: &Block<'a>,
        tile: &mut Tile,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        if self.points < self.min_overlap {
            tile.rows.clone().for_each(|row| tile.row(row).fill(f64::NAN));
            return Ok(());
        }
        dispatch!(simd => self.fill_complete(simd, (a, b), tile, scratch, watch))?;
        if F::HANDLES_GAPS || a.gappy.is_empty() && b.gappy.is_empty() {
            return Ok(());
        }
        let all_rows: Vec<usize> = tile.rows.clone().collect();
        let gappy_rows = &a.gappy[positions(&a.gappy, &tile.rows)];
        // Gappy columns that would leave most of a panel empty meet the rows in lanes instead.
        let left_over = if all_rows.len() >= LANES { b.gappy.len() % LANES } else { 0 };
        let (in_lanes, alone) = b.gappy.split_at(b.gappy.len() - left_over);
        for (sides, transposed) in [
            ([(a.rows, &all_rows[..]), (b.rows, in_lanes)], false),
            ([(b.rows, alone), (a.rows, &all_rows[..])], true),
            ([(a.rows, gappy_rows), (b.rows, &b.complete[..])], false),
        ] {
            if !sides[0].1.is_empty() {
                dispatch!(simd => self.fill_shared(simd, sides, transposed, tile, scratch, watch))?;
            }
        }
        Ok(())
    }
}
