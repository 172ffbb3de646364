//! The one SIMD layer. A kernel is written once over [`Lanes`] and compiled for every level.
//!
//! Everything between `dispatch!` and a vector operation must be `#[inline(always)]`, closures
//! included: code that is not inlined silently loses the CPU features.

pub(crate) mod float;
mod level;
pub(crate) mod math;

pub use level::{Level, set_level};

pub(crate) use fearless_simd::prelude::*;
pub(crate) use level::Backend;

/// Values per vector. It is the same at every level, so data layouts are too.
pub(crate) const LANES: usize = 8;

/// Eight values in registers: one with AVX-512, two with AVX2, four with NEON.
pub(crate) type Lanes<S> = fearless_simd::f64x8<S>;

/// Eight 64-bit words, for sign bits and counts.
pub(crate) type Words<S> = fearless_simd::u64x8<S>;

/// Eight values in memory, on one cache line.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Slot(pub [f64; LANES]);

impl Slot {
    pub const fn filled(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Lanes<S> {
        Lanes::load_array_ref(simd, &self.0)
    }

    /// The bits that `store_words` left here.
    #[inline(always)]
    pub fn load_words<S: Simd>(&self, simd: S) -> Words<S> {
        self.load(simd).to_bits()
    }

    #[inline(always)]
    pub fn store_words<S: Simd>(&mut self, words: Words<S>) {
        self.store(Lanes::from_bits(words));
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, lanes: Lanes<S>) {
        lanes.store_array(&mut self.0);
    }
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f64) -> Lanes<S> {
    Lanes::splat(simd, value)
}

/// The eight values from `values[start]` on.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f64], start: usize) -> Lanes<S> {
    Lanes::from_slice(simd, &values[start..start + LANES])
}

/// `value` in the lanes where `point` is observed, and `otherwise` where it is NaN.
#[inline(always)]
pub(crate) fn if_observed<S: Simd>(point: Lanes<S>, value: Lanes<S>, otherwise: f64) -> Lanes<S> {
    let observed = point.simd_eq(point);
    match otherwise {
        0.0 => only(observed, value),
        _ => observed.select(value, splat(point.simd, otherwise)),
    }
}

/// One where `mask` is set, else zero.
#[inline(always)]
pub(crate) fn ones<S: Simd>(simd: S, mask: fearless_simd::mask64x8<S>) -> Lanes<S> {
    only(mask, splat(simd, 1.0))
}

/// `value` where `mask` is set, else zero. With AVX2 this is one operation where `select` is two.
#[inline(always)]
pub(crate) fn only<S: Simd>(mask: fearless_simd::mask64x8<S>, value: Lanes<S>) -> Lanes<S> {
    Lanes::from_bits(mask.to_vector().cast_unsigned() & value.to_bits())
}

/// Adds one where `mask` is set, which as an integer is -1.
#[inline(always)]
pub(crate) fn tally<S: Simd>(counts: Words<S>, mask: fearless_simd::mask64x8<S>) -> Words<S> {
    counts - mask.to_vector().cast_unsigned()
}

/// The lesser value; `current` where `candidate` is NaN. Plain `min` varies by CPU on NaN.
#[inline(always)]
pub(crate) fn lesser<S: Simd>(current: Lanes<S>, candidate: Lanes<S>) -> Lanes<S> {
    candidate.simd_lt(current).select(candidate, current)
}

/// The greater value; `current` where `candidate` is NaN.
#[inline(always)]
pub(crate) fn greater<S: Simd>(current: Lanes<S>, candidate: Lanes<S>) -> Lanes<S> {
    candidate.simd_gt(current).select(candidate, current)
}

/// Starting from 0, a residue stays equal to 0 for as long as the values are finite.
#[inline(always)]
pub(crate) fn with_residue<S: Simd>(residue: Lanes<S>, values: Lanes<S>) -> Lanes<S> {
    Lanes::from_bits(residue.to_bits() | (values * 0.0).to_bits())
}

/// The sum of the lanes, in one order at every level.
#[inline(always)]
pub(crate) fn sum_lanes<S: Simd>(lanes: Lanes<S>) -> f64 {
    let (low, high) = lanes.split();
    let (low, high) = (low + high).split();
    let pair = low + high;
    pair[0] + pair[1]
}

/// Counts below 2^52 as floats. AVX2 has no instruction for the general conversion.
#[inline(always)]
pub(crate) fn counts_as_floats<S: Simd>(counts: Words<S>) -> Lanes<S> {
    const TWO_TO_52: f64 = (1_u64 << 52) as f64;
    Lanes::from_bits(counts | TWO_TO_52.to_bits()) - TWO_TO_52
}

/// Runs `$body` with `$simd` bound to the current level's token.
macro_rules! dispatch {
    ($simd:ident => $body:expr) => {
        match $crate::simd::Level::current().0 {
            $crate::simd::Backend::Scalar($simd) => dispatch!(@with $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Backend::Avx2($simd) => dispatch!(@with $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Backend::Avx512($simd) => dispatch!(@with $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Backend::Neon($simd) => dispatch!(@with $simd, $body),
        }
    };
    (@with $simd:ident, $body:expr) => {
        $crate::simd::Simd::vectorize($simd, #[inline(always)] || $body)
    };
}
pub(crate) use dispatch;

/// Repeats `$body` for each listed index, so that arrays indexed by it stay in registers.
macro_rules! unroll {
    ($index:ident in [$($value:literal),+] $body:block) => {
        $({
            let $index: usize = $value;
            $body
        })+
    };
}
pub(crate) use unroll;
