//! Rows as the screen reads them: a length times a direction in 16-bit integers.

use super::super::{Block, Scratch, describe_panels};
use super::{Screen, WIDTH};
use crate::Result;
use crate::metrics::Sum;
use crate::pairwise::Objects;
use crate::parallel::Watch;
use crate::simd::float::{Aligned, Float};
use crate::simd::*;

/// The length of a rounded direction. Its square leaves room in 31 bits.
pub(super) const SCALE: f64 = 32_000.0;
/// A row with a larger square could overflow single precision, and is never ruled out.
const LARGEST_SQUARE: f64 = 1e30;
/// Adding this rounds to a whole number, which is then in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// Two consecutive terms of each row of a panel.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Terms(pub [i32; WIDTH]);

/// Two rows are at least the sum of their `own` parts apart, less the product of their `lengths`
/// and their directions.
#[derive(Clone, Copy, Default)]
pub(super) struct Sizes {
    pub(super) own: [f32; WIDTH],
    pub(super) lengths: [f32; WIDTH],
    /// The length of the direction's second half, which bounds what that can add to a product.
    pub(super) rests: [f32; WIDTH],
}

pub(crate) struct Rounded<'a, T> {
    pub(super) gaps: Block<'a>,
    /// By panel, then by pair of terms.
    pub(super) directions: Vec<Terms>,
    pub(super) sizes: Vec<Sizes>,
    /// Row after row, each filled up to whole cache lines.
    pub(super) features: Aligned<T>,
    /// Per panel, a bit for each row that is complete and has features.
    pub(super) usable: Vec<u16>,
}

impl<T> Rounded<'_, T> {
    #[inline(always)]
    pub(super) fn is_usable(&self, row: usize) -> bool {
        self.usable[row / WIDTH] >> (row % WIDTH) & 1 == 1
    }
}

impl<'a, T: Float> Screen<'_, 'a, T> {
    pub(super) fn rounded(
        &self,
        objects: Objects<'a>,
        scratch: &mut Scratch,
        watch: &mut Watch,
    ) -> Result<Rounded<'a, T>> {
        let (count, panels) = (objects.count(), objects.count().div_ceil(WIDTH));
        let mut block = Rounded {
            gaps: Block { rows: objects, gappy: Vec::new(), features: Vec::new() },
            directions: vec![Terms::default(); panels * self.points().div_ceil(2)],
            sizes: vec![Sizes::default(); panels],
            features: Aligned::zeros(panels * WIDTH * self.stride()),
            usable: vec![0; panels],
        };
        block.gaps = describe_panels(self.general, objects, (scratch, watch), |first, slots| {
            dispatch!(simd => self.round(simd, slots, first, &mut block));
        })?;
        for row in block.gaps.gappy.iter().copied().chain(count..panels * WIDTH) {
            block.usable[row / WIDTH] &= !(1 << (row % WIDTH));
        }
        Ok(block)
    }

    /// Enters eight rows, from `first` on.
    #[inline(always)]
    fn round<S: Simd>(&self, simd: S, slots: &mut [Slot], first: usize, block: &mut Rounded<T>) {
        let (stride, [mut squares, mut rest]) = (self.stride(), [splat(simd, 0.0); 2]);
        let rows = block.features.get_mut()[first * stride..].chunks_exact_mut(stride);
        for (lane, row) in rows.take(LANES).enumerate() {
            row.iter_mut().zip(&*slots).for_each(|(x, slot)| *x = T::narrow(slot.0[lane]));
        }
        for (slot, &centre) in slots.iter_mut().zip(&self.centre) {
            let offset = T::widen(simd, &slot.0.map(T::narrow)) - centre;
            squares = offset.mul_add(offset, squares);
            slot.store(offset);
        }
        let (panel, half) = (first / WIDTH, first % WIDTH);
        let scale = splat(simd, SCALE) / squares.sqrt();
        for slot in &slots[2 * self.halfway()..] {
            rest = slot.load(simd).mul_add(slot.load(simd), rest);
        }
        let rests = (rest.sqrt() * scale * (1.0 + 1e-6)).to_array();
        let terms = &mut block.directions[panel * self.points().div_ceil(2)..];
        for (pair, terms) in slots.chunks(2).zip(terms) {
            let mut both = Words::splat(simd, 0);
            for (slot, shift) in pair.iter().zip([0, 16]) {
                both |= ((slot.load(simd) * scale + ROUNDER).to_bits() & 0xffff) << shift;
            }
            terms.0[half..][..LANES].copy_from_slice(&both.to_array().map(|bits| bits as i32));
        }
        // 1 - r is half the squared distance of unit rows.
        let share = if matches!(self.sum, Sum::Products { .. }) { 0.5 } else { 1.0 };
        let rounding = 1e-5 * (self.points() as f64).sqrt();
        for (lane, square) in (half..).zip(squares.to_array()) {
            let sizes = &mut block.sizes[panel];
            (sizes.own[lane], sizes.lengths[lane]) = match square < LARGEST_SQUARE {
                true => (
                    (share * square * (1.0 - rounding)) as f32,
                    ((2.0 * share * square).sqrt() / SCALE) as f32,
                ),
                false => (f32::NAN, 0.0),
            };
            sizes.rests[lane] = rests[lane - half].min(2.0 * SCALE) as f32;
            block.usable[panel] |= u16::from(!square.is_nan()) << lane;
        }
    }
}
