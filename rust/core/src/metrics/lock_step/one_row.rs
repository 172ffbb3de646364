//! One row against many, which are read as they lie. A block with anything odd in it, such as a
//! gap, goes to the general kernel.

use super::{Block, General, Scratch};
use crate::metrics::Sum;
use crate::metrics::profile::one_minus;
use crate::pairwise::{Metric, Objects, Plan, Tile};
use crate::parallel::Watch;
use crate::simd::float::Float;
use crate::simd::*;
use crate::{Matrix, Result};

const MOST_POINTS_ACROSS: usize = 16;

pub(crate) struct OneRow<'m, 'a> {
    pub general: &'m General<'a>,
    pub sum: Sum,
    pub points: usize,
}

#[inline(always)]
fn add<S: Simd>(sum: Sum, totals: &mut [Lanes<S>; 3], x: Lanes<S>, y: Lanes<S>) {
    match sum {
        Sum::Squares { .. } => totals[0] = (x - y).mul_add(x - y, totals[0]),
        Sum::Sizes => totals[0] += (x - y).abs(),
        Sum::Products { .. } => {
            *totals = [x.mul_add(y, totals[0]), y.mul_add(y, totals[1]), totals[2] + y]
        }
    }
}

/// The three sums of each of `count` rows, a row at a time.
#[inline(always)]
fn along<S: Simd, T: Float>(
    simd: S,
    sum: Sum,
    query: &[Slot],
    (values, n): (&[T], usize),
    count: usize,
) -> [Lanes<S>; 3] {
    let (last, whole) = query.split_last().expect("a row has points");
    let tail = whole.len() * LANES;
    let is_point = Lanes::from_fn(simd, |lane| (tail + lane) as f64).simd_lt(n as f64);
    let mut sums = [Slot::filled(1.0), Slot::filled(1.0), Slot::default()];
    for lane in 0..count {
        let row = &values[lane * n..];
        // Moments about a point of the row lie too near the mean to cancel.
        let origin = if sum == (Sum::Products { centred: true }) { row[0].into() } else { 0.0 };
        let mut totals = [splat(simd, 0.0); 3];
        for (x, y) in whole.iter().zip(row.chunks_exact(LANES)) {
            add(sum, &mut totals, x.load(simd), T::widen(simd, y) - origin);
        }
        let y = match row.get(tail..tail + LANES) {
            Some(run) => T::widen(simd, run),
            None => Lanes::from_fn(simd, |lane| row.get(tail + lane).map_or(0.0, |&y| y.into())),
        };
        add(sum, &mut totals, last.load(simd), only(is_point, y - origin));
        sums[0].0[lane] = sum_lanes(totals[0]);
        if matches!(sum, Sum::Products { .. }) {
            (sums[1].0[lane], sums[2].0[lane]) = (sum_lanes(totals[1]), sum_lanes(totals[2]));
        }
    }
    [sums[0].load(simd), sums[1].load(simd), sums[2].load(simd)]
}

/// The same with a row in each lane, for rows so short that adding up the lanes would dominate.
#[inline(always)]
fn across<S: Simd, T: Float>(
    simd: S,
    sum: Sum,
    query: &[Slot],
    (values, n): (&[T], usize),
    count: usize,
) -> [Lanes<S>; 3] {
    let mut rows = [&values[..n]; LANES];
    unroll!(lane in [1, 2, 3, 4, 5, 6, 7] { rows[lane] = &values[lane.min(count - 1) * n..][..n]; });
    let (mut totals, mut origin) = ([splat(simd, 0.0); 3], splat(simd, 0.0));
    for point in 0..n {
        let y = Lanes::from_fn(
            simd,
            #[inline(always)]
            |lane| rows[lane][point].into(),
        );
        if point == 0 && sum == (Sum::Products { centred: true }) {
            origin = y;
        }
        add(sum, &mut totals, splat(simd, query[point / LANES].0[point % LANES]), y - origin);
    }
    totals
}

/// Writes the distances from `query`, which is padded with zeros. False unless all are finite.
#[inline(always)]
fn stream<S: Simd, T: Float>(
    simd: S,
    sum: Sum,
    query: &[Slot],
    rows: Matrix<T>,
    cells: &mut [f64],
) -> bool {
    let Some(values) = rows.row_major() else { return false };
    let (n, mut residue) = (rows.columns(), splat(simd, 0.0));
    // Rounding leaves the mean of a centred query a little off zero.
    let offset = query.iter().flat_map(|slot| slot.0).sum::<f64>() / n as f64;
    for (panel, cells) in cells.chunks_mut(LANES).enumerate() {
        let rest = (&values[panel * LANES * n..], n);
        let [total, squares, plain] = match n <= MOST_POINTS_ACROSS {
            true => across(simd, sum, query, rest, cells.len()),
            false => along(simd, sum, query, rest, cells.len()),
        };
        let distances = match sum {
            Sum::Squares { root: true } => total.sqrt(),
            Sum::Products { centred } => {
                let size = if centred { squares - plain * plain / n as f64 } else { squares };
                let total = if centred { total - plain * offset } else { total };
                let in_range = size.simd_gt(1e-150) & size.simd_lt(1e150);
                in_range.select(one_minus(total / size.sqrt(), n), splat(simd, f64::NAN))
            }
            _ => total,
        };
        residue = with_residue(residue, distances);
        super::complete::store_front(distances, cells);
    }
    residue.simd_eq(0.0).all_true()
}

#[inline(always)]
fn stream_by<S: Simd, T: Float>(
    simd: S,
    sum: Sum,
    query: &[Slot],
    rows: Matrix<T>,
    cells: &mut [f64],
) -> bool {
    // Each arm is compiled for its own sum.
    match sum {
        Sum::Squares { root } => stream(simd, Sum::Squares { root }, query, rows, cells),
        Sum::Sizes => stream(simd, Sum::Sizes, query, rows, cells),
        Sum::Products { centred } => stream(simd, Sum::Products { centred }, query, rows, cells),
    }
}

impl<'a> Metric<'a> for OneRow<'_, 'a> {
    /// The rows; and of a single one, its description and its features in a row.
    type Block = (Objects<'a>, Option<(Block<'a>, Vec<Slot>)>);
    type Scratch = Scratch;

    fn plan(&self) -> Plan {
        let pair_work = 0.5 + 0.3 * self.points as f64;
        let block = if self.points <= MOST_POINTS_ACROSS { 8192 } else { 1024 };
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
        let in_a_row = |slots: &[Slot]| {
            Slot(std::array::from_fn(|at| slots.get(at).map_or(0.0, |slot| slot.0[0])))
        };
        let query = described.features.chunks(LANES).map(in_a_row).collect();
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
        let is_done = described.gappy.is_empty()
            && match b.0 {
                Objects::Rows(rows) => {
                    dispatch!(simd => stream_by(simd, self.sum, query, rows, cells))
                }
                Objects::Singles(rows) => {
                    dispatch!(simd => stream_by(simd, self.sum, query, rows, cells))
                }
                _ => false,
            };
        if !is_done {
            let rows = self.general.prepare(b.0, scratch, watch)?;
            self.general.fill(described, &rows, tile, scratch, watch)?;
        }
        watch.spend(b.0.count() as f64 * self.plan().pair_work)
    }
}
