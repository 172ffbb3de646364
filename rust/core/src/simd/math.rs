//! Elementary functions on vectors, good to a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::*;

const EXPONENT_BIAS: u64 = 1023;
const MANTISSA_BITS: u32 = 52;

/// `2 / (2k + 1)`: ln m is the sum of these times s^(2k + 1), with s = (m - 1) / (m + 1).
const LOG_SERIES: [f64; 11] = {
    let (mut series, mut k) = ([0.0; 11], 0);
    while k < series.len() {
        series[k] = 2.0 / (2 * k + 1) as f64;
        k += 1;
    }
    series
};

/// `1 / k!`
const EXP_SERIES: [f64; 14] = {
    let (mut series, mut k) = ([1.0; 14], 1);
    while k < series.len() {
        series[k] = series[k - 1] / k as f64;
        k += 1;
    }
    series
};

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: Lanes<S>, coefficients: &[f64; N]) -> Lanes<S> {
    let mut sum = splat(x.simd, coefficients[N - 1]);
    for degree in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[degree]);
    }
    sum
}

/// The natural logarithm of positive, normal values.
#[inline(always)]
pub(crate) fn ln<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    // The offset moves the mantissa's range from [1, 2) to [sqrt(1/2), sqrt(2)).
    let shifted = x.to_bits() + (1.0_f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let exponent = counts_as_floats(shifted >> MANTISSA_BITS) - EXPONENT_BIAS as f64;
    let fraction = shifted & ((1 << MANTISSA_BITS) - 1);
    let mantissa = Lanes::from_bits(fraction + FRAC_1_SQRT_2.to_bits());
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    exponent.mul_add(LN_2, s * polynomial(s * s, &LOG_SERIES))
}

/// e^x. Results under 1e-307 are 0, and those over 1e308 are infinite.
#[inline(always)]
pub(crate) fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    // Adding this rounds to an integer and leaves it, biased, in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64 + EXPONENT_BIAS as f64;
    // ln 2 in two parts; the first has few enough bits that its multiples are exact.
    const LN_2_HIGH: f64 = 0.693_145_751_953_125;
    const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;
    let rounded = x.mul_add(1.0 / LN_2, ROUNDER);
    let halvings = rounded - ROUNDER;
    let rest = halvings.mul_add(-LN_2_LOW, halvings.mul_add(-LN_2_HIGH, x));
    let value =
        polynomial(rest, &EXP_SERIES) * Lanes::from_bits(rounded.to_bits() << MANTISSA_BITS);
    let value = only(!x.simd_lt(-707.0), value);
    x.simd_gt(709.4).select(splat(x.simd, f64::INFINITY), value)
}

/// `x` to a positive power, for `x >= 0`. Subnormal values count as 0.
#[inline(always)]
pub(crate) fn power<S: Simd>(x: Lanes<S>, exponent: f64) -> Lanes<S> {
    let value = x.simd_lt(f64::INFINITY).select(exp(ln(x) * exponent), x);
    only(!x.simd_lt(f64::MIN_POSITIVE), value)
}

/// The cube root of `x >= 0`. Subnormal values count as 0.
#[inline(always)]
pub(crate) fn cube_root<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    // A float's high bits are nearly its logarithm, so a third of them is within 4% of x^(-1/3).
    const GUESS: f64 = 0x553e_f0ff as f64 + (1_u64 << 52) as f64;
    let guess = counts_as_floats(x.to_bits() >> 32_u32).mul_add(-1.0 / 3.0, GUESS);
    let mut inverse = Lanes::from_bits(guess.to_bits() << 32_u32);
    for _ in 0..2 {
        // The series of (1 - error)^(-1/3).
        let error = (x * inverse).mul_add(-inverse * inverse, 1.0);
        let series = polynomial(error, &[1.0 / 3.0, 2.0 / 9.0, 14.0 / 81.0]);
        inverse = (inverse * error).mul_add(series, inverse);
    }
    let root = x.simd_lt(f64::INFINITY).select(x * inverse * inverse, x);
    only(!x.simd_lt(f64::MIN_POSITIVE), root)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_match_the_standard_library_at_every_level() {
        for level in Level::available() {
            set_level(level.name()).unwrap();
            for x in (-7000..7000).map(|step| f64::from(step) * 0.1003) {
                let y = x.exp();
                let (up, down) = dispatch!(simd => (exp(splat(simd, x))[0], ln(splat(simd, y))[0]));
                assert!((up / y - 1.0).abs() < 1e-15, "exp({x})");
                assert!((down - y.ln()).abs() <= 1e-15 * x.abs(), "ln({y})");
                let root = dispatch!(simd => cube_root(splat(simd, y))[0]);
                assert!((root / y.cbrt() - 1.0).abs() < 1e-15, "cube_root({y})");
            }
            for edge in [0.0, 1.0, f64::INFINITY] {
                assert_eq!(dispatch!(simd => power(splat(simd, edge), 0.3)[0]), edge);
                assert_eq!(dispatch!(simd => cube_root(splat(simd, edge))[0]), edge);
            }
        }
    }
}
