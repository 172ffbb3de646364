//! What a kernel needs in order to be written once for both precisions.

use super::*;

/// `f32` or `f64`, with its vector of one cache line.
pub(crate) trait Float: Copy + Default + Send + Sync + Into<f64> + 'static {
    type Line<S: Simd>: Copy + std::ops::Sub<Output = Self::Line<S>>;
    const PER_LINE: usize = 64 / size_of::<Self>();

    fn narrow(value: f64) -> Self;
    fn splat<S: Simd>(self, simd: S) -> Self::Line<S>;
    fn load<S: Simd>(simd: S, values: &[Self]) -> Self::Line<S>;
    fn store<S: Simd>(line: Self::Line<S>, values: &mut [Self]);
    fn mul_add<S: Simd>(a: Self::Line<S>, b: Self::Line<S>, sum: Self::Line<S>) -> Self::Line<S>;

    /// Under this, 1 - r from a product of `points` terms has too few digits; 0 for doubles.
    #[inline(always)]
    fn too_near(points: usize) -> f64 {
        if size_of::<Self>() == 4 { (points + 4) as f64 * f64::from(f32::EPSILON) } else { 0.0 }
    }

    /// The first eight values, as doubles.
    #[inline(always)]
    fn widen<S: Simd>(simd: S, values: &[Self]) -> Lanes<S> {
        let values = &values[..LANES];
        Lanes::from_fn(
            simd,
            #[inline(always)]
            |lane| values[lane].into(),
        )
    }
}

macro_rules! float {
    ($float:ty, $line:ident) => {
        impl Float for $float {
            type Line<S: Simd> = fearless_simd::$line<S>;

            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn splat<S: Simd>(self, simd: S) -> Self::Line<S> {
                fearless_simd::$line::splat(simd, self)
            }

            #[inline(always)]
            fn load<S: Simd>(simd: S, values: &[Self]) -> Self::Line<S> {
                fearless_simd::$line::from_slice(simd, &values[..Self::PER_LINE])
            }

            #[inline(always)]
            fn store<S: Simd>(line: Self::Line<S>, values: &mut [Self]) {
                line.store_slice(&mut values[..Self::PER_LINE]);
            }

            #[inline(always)]
            fn mul_add<S: Simd>(
                a: Self::Line<S>,
                b: Self::Line<S>,
                sum: Self::Line<S>,
            ) -> Self::Line<S> {
                a.mul_add(b, sum)
            }
        }
    };
}

float!(f32, f32x16);
float!(f64, f64x8);

/// Zeros that start on a cache line.
#[derive(Default)]
pub(crate) struct Aligned<T> {
    values: Vec<T>,
    start: usize,
}

impl<T: Float> Aligned<T> {
    pub fn zeros(length: usize) -> Self {
        let values = vec![T::default(); length + T::PER_LINE];
        Self { start: values.as_ptr().align_offset(64).min(T::PER_LINE), values }
    }

    pub fn get(&self) -> &[T] {
        &self.values[self.start..]
    }

    pub fn get_mut(&mut self) -> &mut [T] {
        &mut self.values[self.start..]
    }
}
