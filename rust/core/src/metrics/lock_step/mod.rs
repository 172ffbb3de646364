//! Runs a [`Formula`] over blocks of rows: first as if all were complete, and then again for the
//! pairs with gaps, so that a few of those do not slow the rest.

mod complete;
pub(super) mod folds;
mod gaps;
mod one_row;
mod packed;
mod screen;

pub(super) use one_row::{OneRow, Stream};
pub(super) use packed::Packed;
pub(super) use screen::Screen;

use super::formula::Formula;
use super::profile::largest_size;
use super::ranks::Ranker;
use crate::matrix::pieces;
use crate::pairwise::{Metric, Objects, Plan, Tile};
use crate::parallel::Watch;
use crate::simd::float::Float;
use crate::simd::*;
use crate::{Error, Matrix, Result};

/// Features folded before moving to the next rows, so that their share stays in cache.
const CHUNK: usize = 192;

pub(crate) struct LockStep<F> {
    formula: F,
    points: usize,
    min_overlap: usize,
}

/// A formula's metric with its type erased, for the quicker ways that fall back on it.
pub(crate) type General<'a> = dyn Metric<'a, Block = Block<'a>, Scratch = Scratch>;

pub(crate) struct Block<'a> {
    rows: Objects<'a>,
    /// The rows whose features do not serve, ascending.
    gappy: Vec<usize>,
    /// Every row's features, a panel after another. Empty if only the gaps are left to do.
    features: Vec<Slot>,
}

impl Block<'_> {
    pub fn len(&self) -> usize {
        self.rows.count()
    }

    /// The rows that are not gappy, ascending.
    fn complete(&self) -> Vec<usize> {
        let mut gappy = self.gappy.iter().peekable();
        (0..self.len()).filter(|row| gappy.next_if_eq(&row).is_none()).collect()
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

/// Lays eight rows side by side, and gives a bit for each lane with a value that is not finite.
/// The rows ascend, but for repeats of the last, whose lanes may hold anything.
#[inline(always)]
fn gather_from<S: Simd, T: Float>(
    simd: S,
    rows: Matrix<T>,
    members: [usize; LANES],
    panel: &mut [Slot],
) -> u64 {
    let (length, mut residue) = (panel.len(), splat(simd, 0.0));
    if let Some(values) = rows.row_major() {
        let mut lanes = [&values[..length]; LANES];
        unroll!(lane in [0, 1, 2, 3, 4, 5, 6, 7] {
            lanes[lane] = &values[members[lane] * length..][..length];
        });
        for column in 0..length {
            let values = Lanes::from_fn(
                simd,
                #[inline(always)]
                |lane| lanes[lane][column].into(),
            );
            panel[column].store(values);
            residue = with_residue(residue, values);
        }
    } else {
        let is_run = members.windows(2).all(|pair| pair[1] <= pair[0] + 1);
        for (column, slot) in panel.iter_mut().enumerate() {
            let values = match rows.run_down::<LANES>(members[0], column).filter(|_| is_run) {
                Some(run) => T::widen(simd, run),
                None => Lanes::from_fn(
                    simd,
                    #[inline(always)]
                    |lane| rows.get(members[lane], column),
                ),
            };
            slot.store(values);
            residue = with_residue(residue, values);
        }
    }
    (!residue.simd_eq(0.0)).to_bitmask()
}

/// [`gather_from`] for either precision, compiled once for all the formulas.
#[inline(never)]
fn gather(rows: Objects, members: [usize; LANES], panel: &mut [Slot]) -> u64 {
    match rows {
        Objects::Rows(rows) => dispatch!(simd => gather_from(simd, rows, members, panel)),
        Objects::Singles(rows) => dispatch!(simd => gather_from(simd, rows, members, panel)),
        _ => unreachable!("only dense rows are compared point by point"),
    }
}

/// A bit for each lane that holds an infinity.
#[inline(always)]
fn infinite_lanes<S: Simd>(simd: S, panel: &[Slot]) -> u64 {
    largest_size(simd, panel).simd_eq(f64::INFINITY).to_bitmask()
}

/// Hands `keep` each panel's first row and features, to lay out its own way. Only the gaps stay.
fn describe_panels<'a>(
    general: &General<'a>,
    objects: Objects<'a>,
    (scratch, watch): (&mut Scratch, &mut Watch),
    mut keep: impl FnMut(usize, &mut [Slot]),
) -> Result<Block<'a>> {
    let mut gappy = Vec::new();
    for rows in pieces(0..objects.count(), LANES) {
        let mut described = general.prepare(objects.slice(rows.clone()), scratch, watch)?;
        gappy.extend(described.gappy.iter().map(|row| rows.start + row));
        keep(rows.start, &mut described.features);
    }
    Ok(Block { rows: objects, gappy, features: Vec::new() })
}

impl<F: Formula> LockStep<F> {
    pub fn new(formula: F, points: usize, min_overlap: Option<usize>) -> Self {
        Self { formula, points, min_overlap: min_overlap.unwrap_or(0).max(F::MIN_OVERLAP) }
    }

    fn object_work(&self) -> f64 {
        2.0 * self.formula.width(self.points) as f64
    }

    #[inline(always)]
    fn describe<'a, S: Simd>(
        &self,
        simd: S,
        rows: Objects<'a>,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<Block<'a>> {
        let (width, panels) = (self.formula.width(self.points), pieces(0..rows.count(), LANES));
        let [points] = carve(&mut scratch.slots, [self.points]);
        let (mut features, mut gappy) = (Vec::with_capacity(panels.len() * width), Vec::new());
        for panel in panels {
            let members = std::array::from_fn(|lane| (panel.start + lane).min(panel.end - 1));
            let lanes = gather(rows, members, points) & ((1 << panel.len()) - 1);
            if lanes != 0 && infinite_lanes(simd, points) & lanes != 0 {
                return Err(Error::Infinite);
            }
            if lanes != 0 && !F::HANDLES_GAPS {
                gappy.extend(panel.filter(|row| lanes >> (row % LANES) & 1 == 1));
            }
            let start = features.len();
            features.resize(start + width, Slot::default());
            self.formula.describe(simd, points, &mut features[start..], &mut scratch.ranker);
            watch.spend(self.object_work() * LANES as f64)?;
        }
        Ok(Block { rows, gappy, features })
    }
}

impl<'a, F: Formula> Metric<'a> for LockStep<F> {
    type Block = Block<'a>;
    type Scratch = Scratch;

    fn plan(&self) -> Plan {
        let width = self.formula.width(self.points);
        // Long rows come from memory, and a square tile reads the fewest per pair.
        let (block, strip) = match self.points {
            0..=24 => (512, 32),
            points if points <= 2 * CHUNK => (256, 16),
            _ => (40, 40),
        };
        Plan {
            block,
            strip,
            object_work: self.object_work(),
            object_bytes: 8 * (width + 1),
            scratch_bytes: (4 * self.points + 2 * width) * size_of::<Slot>(),
            pair_work: self.formula.work(self.points),
            symmetric: true,
        }
    }

    fn prepare(
        &self,
        objects: Objects<'a>,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<Block<'a>> {
        dispatch!(simd => self.describe(simd, objects, scratch, watch))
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
        self.fill_complete(a, b, tile, scratch, watch)?;
        if F::HANDLES_GAPS || a.gappy.is_empty() && b.gappy.is_empty() {
            return Ok(());
        }
        self.fill_gaps(a, b, tile, scratch, watch)
    }
}
