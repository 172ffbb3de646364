//! One row against many, which are read as they lie. A block with anything odd in it, such as a
//! gap, goes to the general kernel.

use super::folds::Fold;
use super::{Block, General, Scratch};
use crate::pairwise::{Metric, Objects, Plan, Tile};
use crate::parallel::Watch;
use crate::simd::float::Float;
use crate::simd::*;
use crate::{Matrix, Result};

pub(crate) struct OneRow<'m, 'a> {
    pub general: &'m General<'a>,
    pub stream: Stream,
    pub points: usize,
}

/// A [`Fold`] with its type erased.
#[derive(Clone, Copy)]
pub(crate) struct Stream {
    span: usize,
    run: fn(&[Slot], Objects, &mut [f64]) -> bool,
}

impl Stream {
    pub fn of<F: Fold>() -> Self {
        let run = |query: &[Slot], rows: Objects, cells: &mut [f64]| match (rows, query) {
            (Objects::Rows(rows), [_]) => {
                dispatch!(simd => stream::<_, F, _>(simd, &query[..1], rows, cells))
            }
            (Objects::Rows(rows), _) => {
                dispatch!(simd => stream::<_, F, _>(simd, query, rows, cells))
            }
            (Objects::Singles(rows), _) => {
                dispatch!(simd => stream::<_, F, _>(simd, query, rows, cells))
            }
            _ => false,
        };
        Self { span: F::SPAN, run }
    }
}

/// A row's total, in half as many lanes.
type Half<S> = fearless_simd::f64x4<S>;

#[inline(always)]
fn join<S: Simd, F: Fold>((a, b): (Half<S>, Half<S>)) -> Half<S> {
    if F::IS_MAXIMUM { a.max(b) } else { a + b }
}

/// Each of eight rows' totals, joined into a lane.
#[inline(always)]
fn join_rows<S: Simd, F: Fold>(rows: &[Half<S>; LANES]) -> Lanes<S> {
    let mut fours = [rows[0]; 2];
    for (four, rows) in fours.iter_mut().zip(rows.as_chunks::<4>().0.iter()) {
        let front = join::<S, F>(rows[0].deinterleave(rows[1]));
        let back = join::<S, F>(rows[2].deinterleave(rows[3]));
        *four = join::<S, F>(front.deinterleave(back));
    }
    fours[0].combine(fours[1])
}

/// The last rows again and again, so that they can be read as the others are.
#[cold]
fn repeated<'p, T: Float>(rows: &[T], length: usize, padded: &'p mut Vec<T>) -> &'p [T] {
    padded.clear();
    padded.extend(rows.iter().cycle().take(length));
    padded
}

/// Writes the distances from `query`, which is padded with zeros. False unless all are finite.
#[inline(always)]
fn stream<S: Simd, F: Fold, T: Float>(
    simd: S,
    query: &[Slot],
    rows: Matrix<T>,
    cells: &mut [f64],
) -> bool {
    let (Some(values), Some((last, whole))) = (rows.row_major(), query.split_last()) else {
        return false;
    };
    let (n, tail, zero) = (rows.columns(), whole.len() * LANES, splat(simd, 0.0));
    let is_point = Lanes::from_fn(simd, |lane| (tail + lane) as f64).simd_lt(n as f64);
    let mean = query.iter().flat_map(|slot| slot.0).sum::<f64>() / n as f64;
    // A row's last vector is read whole, and reaches into the next row.
    let (span, mut padded) = (LANES * n + LANES, Vec::new());
    let (last, mut residue, mut seen) = (last.load(simd), zero, zero);
    let mut halves = [[zero.split().0; LANES]; 3];
    for (panel, cells) in cells.chunks_mut(LANES).enumerate() {
        let mut rest = &values[panel * LANES * n..];
        if rest.len() < span {
            rest = repeated(rest, span, &mut padded);
        }
        for lane in 0..LANES {
            let row = &rest[lane * n..lane * n + tail + LANES];
            // Moments about a point of the row lie too near the mean to cancel.
            let origin = if F::IS_CENTRED { row[0].into() } else { 0.0 };
            let mut totals = [zero; 3];
            for (x, y) in whole.iter().zip(row.as_chunks::<LANES>().0.iter()) {
                let y = T::widen(simd, y) - origin;
                F::add(&mut totals, x.load(simd), y);
                seen += y;
            }
            let y = only(is_point, T::widen(simd, &row[tail..]) - origin);
            F::add(&mut totals, last, y);
            seen += y;
            for (halves, total) in halves.iter_mut().zip(totals).take(F::TOTALS) {
                halves[lane] = join::<S, F>(total.split());
            }
        }
        let mut totals = [zero; 3];
        for (total, halves) in totals.iter_mut().zip(&halves).take(F::TOTALS) {
            *total = join_rows::<S, F>(halves);
        }
        let distances = F::finish(totals, n, mean);
        residue = with_residue(residue, distances);
        super::complete::store_front(distances, cells);
    }
    with_residue(residue, if F::HIDES_GAPS { seen } else { zero }).simd_eq(0.0).all_true()
}

impl<'a> Metric<'a> for OneRow<'_, 'a> {
    /// The rows; and of a single one, its description and its features in a row.
    type Block = (Objects<'a>, Option<(Block<'a>, Vec<Slot>)>);
    type Scratch = Scratch;

    fn plan(&self) -> Plan {
        let pair_work = 0.5 + 0.3 * self.points as f64;
        let block = if self.points <= 2 * LANES { 8192 } else { 1024 };
        Plan { block, strip: 1, object_work: 0.0, pair_work, ..self.general.plan() }
    }

    fn prepare(
        &self,
        objects: Objects<'a>,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<Self::Block> {
        if objects.count() > 1 {
            return Ok((objects, None));
        }
        let described = self.general.prepare(objects, scratch, watch)?;
        let mut query = vec![Slot::default(); self.points.div_ceil(LANES)];
        for (point, feature) in
            (0..self.points).zip(described.features.iter().step_by(self.stream.span))
        {
            query[point / LANES].0[point % LANES] = feature.0[0];
        }
        Ok((objects, Some((described, query))))
    }

    fn fill(
        &self,
        a: &Self::Block,
        b: &Self::Block,
        tile: &mut Tile,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        let (described, query) = a.1.as_ref().expect("the driver puts the single row first");
        let cells = &mut tile.row(0)[..b.0.count()];
        let is_done = described.gappy.is_empty() && (self.stream.run)(query, b.0, cells);
        if !is_done {
            let rows = self.general.prepare(b.0, scratch, watch)?;
            self.general.fill(described, &rows, tile, scratch, watch)?;
        }
        watch.spend(b.0.count() as f64 * self.plan().pair_work)
    }
}
