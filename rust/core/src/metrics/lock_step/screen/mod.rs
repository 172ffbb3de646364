//! Finds the few pairs within a bound, by ruling out the others in 16-bit integers.
//!
//! A row is a length times a direction, which is rounded to integers. Their product, plus the most
//! that the rounding can have cost, gives a distance that the pair cannot be under. Only a pair that
//! may be within its bound is then summed in floats, so the result is exact. Under a tight bound,
//! half of the terms are often enough to tell.

mod rounding;

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::{f32x16, i16x32, i32x16};

use super::{General, Scratch};
use crate::Result;
use crate::matrix::pieces;
use crate::metrics::Sum;
use crate::metrics::profile::{one_minus, without_sign};
use crate::pairwise::{Metric, Objects, Plan, Tile};
use crate::parallel::Watch;
use crate::simd::float::Float;
use crate::simd::*;
use rounding::{Rounded, SCALE, Sizes, Terms};

/// Rows per panel.
const WIDTH: usize = 16;
/// Rows in flight against one panel.
const QUAD: usize = 4;
const CENTRE_SAMPLE: usize = 64;
const PATIENCE: usize = 4;

pub(crate) struct Screen<'m, 'a, T> {
    /// Describes the rows, and does the pairs with gaps.
    general: &'m General<'a>,
    sum: Sum,
    is_absolute: bool,
    /// Directions are taken from here. Rows that all lie far from it would all look alike.
    centre: Vec<f64>,
    /// The most by which rounding changes the product of two directions.
    slack: f32,
    precision: PhantomData<T>,
}

#[derive(Default)]
pub(crate) struct Buffers {
    /// The columns' and then the tile's rows', in whole panels.
    bounds: Vec<f32>,
    /// The first `kept` are the quads with survivors.
    quads: Vec<(usize, usize, u64)>,
    kept: usize,
}

/// One panel, with its rows' bounds.
#[derive(Clone, Copy)]
struct Panel<'p> {
    directions: &'p [Terms],
    sizes: &'p Sizes,
    bounds: &'p [f32; WIDTH],
}

/// Four rows of `a`, from `first` on, against `b`.
#[derive(Clone, Copy)]
struct Quad<'p> {
    a: Panel<'p>,
    first: usize,
    b: Panel<'p>,
}

impl Quad<'_> {
    /// Adds these pairs of terms to the products of the directions.
    #[inline(always)]
    fn add<S: Simd>(self, simd: S, terms: Range<usize>, sums: &mut [i32x16<S>; QUAD]) {
        let first = self.first & (WIDTH - QUAD);
        for (x, y) in self.a.directions[terms.clone()].iter().zip(&self.b.directions[terms]) {
            let y: i16x32<S> = i32x16::load_array_ref(simd, &y.0).bitcast();
            unroll!(row in [0, 1, 2, 3] {
                let x: i16x32<S> = i32x16::splat(simd, x.0[first + row]).bitcast();
                sums[row] += x.pairwise_dot_product(y);
            });
        }
    }
}

/// A bound in single precision, and no lower.
#[inline(always)]
fn loosened(bound: f64) -> f32 {
    (bound + bound.abs() * 1e-6 + 1e-30).max(-1.0) as f32
}

impl<'m, 'a, T: Float> Screen<'m, 'a, T> {
    /// `rows` are some of those that will be compared.
    pub fn new(
        general: &'m General<'a>,
        (sum, is_absolute): (Sum, bool),
        rows: Objects<'a>,
        points: usize,
    ) -> Self {
        let median = |column| {
            let sample = (0..rows.count()).step_by(rows.count().div_ceil(CENTRE_SAMPLE));
            let mut values: Vec<f64> = match rows {
                Objects::Rows(own) => sample.map(|row| own.get(row, column)).collect(),
                Objects::Singles(own) => sample.map(|row| own.get(row, column)).collect(),
                _ => unreachable!("only dense rows are compared point by point"),
            };
            values.retain(|value| value.is_finite());
            let middle = values.len() / 2;
            if middle == 0 { 0.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
        };
        let centre = match sum {
            Sum::Products { .. } => vec![0.0; points],
            _ => (0..points).map(median).collect(),
        };
        // It moves a direction by at most half a unit in each term.
        let slack = (SCALE * (points as f64).sqrt() + points as f64 / 4.0) as f32;
        Self { general, sum, is_absolute, centre, slack, precision: PhantomData }
    }

    fn points(&self) -> usize {
        self.centre.len()
    }

    fn stride(&self) -> usize {
        self.points().next_multiple_of(T::PER_LINE)
    }

    /// In pairs of terms.
    fn halfway(&self) -> usize {
        self.points() / 4
    }

    /// A single-precision sum along two rows.
    #[inline(always)]
    fn along<S: Simd, const DIFFERENCES: bool>(simd: S, [a, b]: [&[T]; 2]) -> f64 {
        let mut sum = T::default().splat(simd);
        for (x, y) in a.chunks_exact(T::PER_LINE).zip(b.chunks_exact(T::PER_LINE)) {
            let (x, y) = (T::load(simd, x), T::load(simd, y));
            sum = if DIFFERENCES { T::mul_add(x - y, x - y, sum) } else { T::mul_add(x, y, sum) };
        }
        let mut parts = [T::default(); 2 * LANES];
        T::store(sum, &mut parts);
        sum_lanes(T::widen(simd, &parts) + T::widen(simd, &parts[LANES..]))
    }

    /// The sums of eight pairs. Doubles are added in the general kernel's order, for the same bits.
    #[inline(always)]
    fn totals<S: Simd, const DIFFERENCES: bool>(
        &self,
        simd: S,
        pairs: &[[&[T]; 2]; LANES],
    ) -> Lanes<S> {
        if size_of::<T>() == 4 {
            return Lanes::from_fn(
                simd,
                #[inline(always)]
                |lane| Self::along::<S, DIFFERENCES>(simd, pairs[lane]),
            );
        }
        let (points, mut total) = (self.points(), splat(simd, 0.0));
        let [mut a, mut b] = [[&pairs[0][0][..points]; LANES]; 2];
        unroll!(lane in [0, 1, 2, 3, 4, 5, 6, 7] {
            (a[lane], b[lane]) = (&pairs[lane][0][..points], &pairs[lane][1][..points]);
        });
        for point in 0..points {
            let x = Lanes::from_fn(
                simd,
                #[inline(always)]
                |lane| a[lane][point].into(),
            );
            let y = Lanes::from_fn(
                simd,
                #[inline(always)]
                |lane| b[lane][point].into(),
            );
            total = if DIFFERENCES { (x - y).mul_add(x - y, total) } else { x.mul_add(y, total) };
        }
        total
    }

    #[inline(always)]
    fn distances<S: Simd>(&self, simd: S, pairs: &[[&[T]; 2]; LANES]) -> [f64; LANES] {
        if !matches!(self.sum, Sum::Products { .. }) {
            return self.totals::<S, true>(simd, pairs).to_array();
        }
        let mut distances =
            one_minus(self.totals::<S, false>(simd, pairs), self.points()).to_array();
        for (distance, &pair) in distances.iter_mut().zip(pairs) {
            if *distance < T::too_near(self.points()) {
                *distance = Self::along::<S, true>(simd, pair) / 2.0;
            }
        }
        if self.is_absolute { distances.map(without_sign) } else { distances }
    }

    /// Sixteen bits per row of the quad, set for the rows of the panel that may be within bounds.
    #[inline(always)]
    fn survivors<S: Simd, const IS_HALFWAY: bool>(
        &self,
        simd: S,
        quad: Quad,
        sums: &[i32x16<S>; QUAD],
    ) -> u64 {
        let (left, right, first) = (quad.a.sizes, quad.b.sizes, quad.first & (WIDTH - QUAD));
        let own = f32x16::load_array_ref(simd, &right.own);
        let lengths = f32x16::load_array_ref(simd, &right.lengths);
        let (bounds, mut too_far) = (f32x16::load_array_ref(simd, quad.b.bounds), 0);
        unroll!(row in [0, 1, 2, 3] {
            let mut product: f32x16<S> = sums[row].to_float();
            if self.is_absolute {
                product = product.abs();
            }
            if IS_HALFWAY {
                let rests = f32x16::load_array_ref(simd, &right.rests);
                product = rests.mul_add(left.rests[first + row], product);
            }
            let least = ((product + self.slack) * lengths)
                .mul_add(-left.lengths[first + row], own + left.own[first + row]);
            let bounds = bounds.max(quad.a.bounds[first + row]);
            too_far |= least.simd_gt(bounds).to_bitmask() << (WIDTH * row);
        });
        !too_far
    }

    /// Notes the first row, the panel and the survivors of each quad that has any.
    #[inline(always)]
    fn screen<S: Simd>(
        &self,
        simd: S,
        [a, b]: [&Rounded<T>; 2],
        tile: &Tile,
        buffers: &mut Buffers,
    ) {
        let (halfway, pairs) = (self.halfway(), self.points().div_ceil(2));
        let (of_columns, of_rows) = buffers.bounds.as_chunks().0.split_at(b.usable.len());
        // Looking halfway goes on for as long as it mostly succeeds.
        let mut patience = PATIENCE;
        for (rows, bounds) in pieces(tile.rows.clone(), WIDTH).zip(of_rows) {
            let own = rows.start / WIDTH;
            let directions = &a.directions[own * pairs..][..pairs];
            let left = Panel { directions, sizes: &a.sizes[own], bounds };
            let panels = b.directions.chunks_exact(pairs).zip(&b.sizes).zip(of_columns).enumerate();
            for (panel, ((directions, sizes), bounds)) in
                panels.skip(tile.first_wanted(rows.start) / WIDTH)
            {
                for first in (0..rows.len()).step_by(QUAD) {
                    let quad = Quad { a: left, first, b: Panel { directions, sizes, bounds } };
                    let mut sums = [i32x16::splat(simd, 0); QUAD];
                    if patience == 0 {
                        quad.add(simd, 0..pairs, &mut sums);
                    } else {
                        quad.add(simd, 0..halfway, &mut sums);
                        if self.survivors::<S, true>(simd, quad, &sums) == 0 {
                            patience += 1;
                            continue;
                        }
                        patience -= 1;
                        quad.add(simd, halfway..pairs, &mut sums);
                    }
                    // Written whether or not it is kept, since a branch here is hard to predict.
                    let found = self.survivors::<S, false>(simd, quad, &sums);
                    buffers.quads[buffers.kept] = (rows.start + first, panel, found);
                    buffers.kept += usize::from(found != 0);
                }
            }
        }
    }

    /// Lists the survivors with their exact distances.
    #[inline(always)]
    fn list<S: Simd>(&self, simd: S, [a, b]: [&Rounded<T>; 2], tile: &mut Tile, buffers: &Buffers) {
        let stride = self.stride();
        for &(first, panel, mut found) in &buffers.quads[..buffers.kept] {
            while found != 0 {
                let bit = found.trailing_zeros() as usize;
                let (row, column) = (first + bit / WIDTH, panel * WIDTH + bit % WIDTH);
                found &= found - 1;
                if a.is_usable(row) && b.is_usable(column) && tile.wants(row, column) {
                    tile.listed.push((row, column, 0.0));
                }
            }
        }
        for listed in tile.listed.chunks_mut(LANES) {
            let mut pairs = [[&a.features.get()[..0]; 2]; LANES];
            for (lane, pair) in pairs.iter_mut().enumerate() {
                let (row, column, _) = listed[lane.min(listed.len() - 1)];
                *pair = [
                    &a.features.get()[row * stride..][..stride],
                    &b.features.get()[column * stride..][..stride],
                ];
            }
            for (entry, distance) in listed.iter_mut().zip(self.distances(simd, &pairs)) {
                entry.2 = distance;
            }
        }
    }
}

impl<'a, T: Float> Metric<'a> for Screen<'_, 'a, T> {
    type Block = Rounded<'a, T>;
    type Scratch = (Scratch, Buffers);

    fn plan(&self) -> Plan {
        let block = if self.points() <= 200 { 256 } else { 128 };
        let pair_work = 0.2 + 0.006 * self.points() as f64;
        let object_bytes = (size_of::<T>() + 2) * self.stride() + 16;
        Plan { block, strip: 32, pair_work, object_bytes, ..self.general.plan() }
    }

    fn screens(&self) -> bool {
        true
    }

    fn prepare(
        &self,
        objects: Objects<'a>,
        (scratch, _): &mut Self::Scratch,
        watch: &mut Watch,
    ) -> Result<Self::Block> {
        self.rounded(objects, scratch, watch)
    }

    fn fill(
        &self,
        a: &Self::Block,
        b: &Self::Block,
        tile: &mut Tile,
        (scratch, buffers): &mut Self::Scratch,
        watch: &mut Watch,
    ) -> Result<()> {
        let (of_rows, of_columns) = tile.bounds.expect("a screen is only asked to select");
        let columns = b.usable.len() * WIDTH;
        let (bounds, rows) = (&mut buffers.bounds, tile.rows.len().next_multiple_of(WIDTH));
        bounds.clear();
        bounds.extend(of_columns[..b.gaps.len()].iter().copied().map(loosened));
        bounds.resize(columns, 0.0);
        bounds.extend(of_rows[..tile.rows.len()].iter().copied().map(loosened));
        bounds.resize(columns + rows, 0.0);
        buffers.quads.resize(buffers.quads.len().max(rows / QUAD * b.usable.len()), (0, 0, 0));
        buffers.kept = 0;
        if a.gaps.gappy.len() < a.gaps.len() && b.gaps.gappy.len() < b.gaps.len() {
            dispatch!(simd => self.screen(simd, [a, b], tile, buffers));
            dispatch!(simd => self.list(simd, [a, b], tile, buffers));
        }
        let exact = 0.2 * (tile.listed.len() * self.stride()) as f64;
        watch.spend(self.plan().pair_work * (tile.rows.len() * columns) as f64 + exact)?;
        tile.has_cells = !(a.gaps.gappy.is_empty() && b.gaps.gappy.is_empty());
        if tile.has_cells {
            tile.rows.clone().for_each(|row| tile.row(row).fill(f64::NAN));
            self.general.fill(&a.gaps, &b.gaps, tile, scratch, watch)?;
            if self.is_absolute {
                tile.map_cells(without_sign);
            }
        }
        Ok(())
    }
}
