//! Vectorized `ln` and `exp`. They use only operations that round identically on every processor.

use fearless_simd::{f64x8, prelude::*, u64x8};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Adding this value rounds a number to an integer, which is left in the low mantissa bits.
const ROUNDING_BIAS: f64 = (3_u64 << 51) as f64;
const EXPONENT_BIT: u32 = 52;

/// The natural logarithm of positive numbers.
#[inline(always)]
pub(super) fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    compute_ln(x, x - 1.0)
}

/// ln(1 + x), precise even where x is tiny.
#[inline(always)]
pub(super) fn ln_1p<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    compute_ln(x + 1.0, x)
}

/// Splits `x` into a power of two and a factor 1 + f near 1, whose logarithm is 2 artanh(f / (2 + f)).
#[inline(always)]
fn compute_ln<S: Simd>(x: f64x8<S>, x_minus_one: f64x8<S>) -> f64x8<S> {
    const ARTANH: [f64; 10] = {
        let mut terms = [0.0; 10];
        let mut index = 0;
        while index < terms.len() {
            terms[index] = 2.0 / (2 * index + 1) as f64;
            index += 1;
        }
        terms
    };
    const ONE: u64 = 1.0_f64.to_bits();
    let bits: u64x8<S> = x.bitcast();
    let exponent = (bits + (ONE - FRAC_1_SQRT_2.to_bits())) >> EXPONENT_BIT;
    let factor: f64x8<S> = (bits + ONE - (exponent << EXPONENT_BIT)).bitcast();
    let binary_exponent =
        (exponent + (ROUNDING_BIAS.to_bits() - (ONE >> EXPONENT_BIT))).bitcast::<f64x8<S>>() - ROUNDING_BIAS;
    let f = binary_exponent.simd_eq(0.0).select(x_minus_one, factor - 1.0);
    let ratio = f / (f + 2.0);
    binary_exponent * LN_2 + ratio * evaluate_polynomial(ratio * ratio, ARTANH)
}

/// Computes e^x for x from -700 to 700.
#[inline(always)]
pub(super) fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const TAYLOR: [f64; 14] = {
        let mut terms = [1.0; 14];
        let mut index = 1;
        while index < terms.len() {
            terms[index] = terms[index - 1] / index as f64;
            index += 1;
        }
        terms
    };
    let binary_exponent = x * LOG2_E + ROUNDING_BIAS;
    let rest = evaluate_polynomial(x - (binary_exponent - ROUNDING_BIAS) * LN_2, TAYLOR);
    (rest.bitcast::<u64x8<S>>() + (binary_exponent.bitcast::<u64x8<S>>() << EXPONENT_BIT)).bitcast()
}

/// Evaluates a polynomial by Estrin's scheme, which shortens the dependency chain.
#[inline(always)]
fn evaluate_polynomial<S: Simd, const N: usize>(x: f64x8<S>, terms: [f64; N]) -> f64x8<S> {
    let mut sums = [x; N];
    for index in 0..N {
        sums[index] = f64x8::splat(x.simd, terms[index]);
    }
    let mut power = x;
    for stride in [1, 2, 4, 8] {
        for pair in 0..N / 2 {
            let index = 2 * pair * stride;
            if index + stride < N {
                sums[index] += power * sums[index + stride];
            }
        }
        power *= power;
    }
    sums[0]
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn simd_functions_match_the_standard_library() {
        for step in -4000..4000 {
            let power = f64::from(step) / 100.0;
            let x = (f64::from(step) / 100.0).exp();
            let actual = dispatch!(Level::new(), simd => {
                let splat_value = |value| f64x8::splat(simd, value);
                [exp(splat_value(power)), ln(splat_value(x)), ln_1p(splat_value(x)), ln_1p(splat_value(-0.5 / (1.0 + x)))].map(|lanes| lanes[0])
            });
            for (actual, expected) in actual.into_iter().zip([x, x.ln(), x.ln_1p(), (-0.5 / (1.0 + x)).ln_1p()]) {
                assert!((actual - expected).abs() <= 1e-14 * expected.abs(), "{actual} for {expected} at {power}");
            }
        }
    }
}
