//! The arithmetic of a hit, generic over a scalar (one run) and a SIMD vector (several runs).

use super::sampling::sample_bounded;
use fearless_simd::{i32x16, prelude::*, u32x16, u64x8};
use std::ops::{Add, Mul, Sub};

/// An integer number of hundredths of a point, or a vector of them. Every operation is branchless.
pub(super) trait Amount: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    /// The unsigned type of random bits and of sampling bounds.
    type Bits: Copy;

    /// Converts `value` to the type of `self`.
    fn splat_like(self, value: i32) -> Self;

    fn clamp_max(self, maximum: Self) -> Self;

    fn clamp_min(self, minimum: Self) -> Self;

    /// Returns `self` where `high > low`, and 0 elsewhere.
    fn keep_if_greater(self, high: Self, low: Self) -> Self;

    /// Converts to the exclusive upper bound of [`Amount::sample_below`].
    fn to_bound(self) -> Self::Bits;

    /// Maps `random_bits` to a uniform integer in `0..bound`.
    fn sample_below(bound: Self::Bits, random_bits: Self::Bits) -> Self;
}

/// Amounts stay below 2^53, where `f64` is exact. Unlike integers, it has single-instruction minimum and maximum on
/// every processor. `f64::min` would add four instructions for NaN handling.
impl Amount for f64 {
    type Bits = u64;

    #[inline]
    fn splat_like(self, value: i32) -> Self {
        value.into()
    }

    #[inline]
    fn clamp_max(self, maximum: Self) -> Self {
        if self < maximum { self } else { maximum }
    }

    #[inline]
    fn clamp_min(self, minimum: Self) -> Self {
        if self > minimum { self } else { minimum }
    }

    #[inline]
    fn keep_if_greater(self, high: Self, low: Self) -> Self {
        if high > low { self } else { 0.0 }
    }

    #[inline]
    fn to_bound(self) -> u64 {
        self as u64
    }

    #[inline]
    fn sample_below(bound: u64, random_bits: u64) -> Self {
        sample_bounded(random_bits, bound).0 as i64 as f64
    }
}

impl<S: Simd> Amount for i32x16<S> {
    type Bits = u32x16<S>;

    #[inline(always)]
    fn splat_like(self, value: i32) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    fn clamp_max(self, maximum: Self) -> Self {
        self.min(maximum)
    }

    #[inline(always)]
    fn clamp_min(self, minimum: Self) -> Self {
        self.max(minimum)
    }

    #[inline(always)]
    fn keep_if_greater(self, high: Self, low: Self) -> Self {
        high.simd_gt(low).select(self, self.splat_like(0))
    }

    #[inline(always)]
    fn to_bound(self) -> u32x16<S> {
        self.bitcast()
    }

    #[inline(always)]
    fn sample_below(bound: u32x16<S>, random_bits: u32x16<S>) -> Self {
        // The high half of each product, for the even lanes and then the odd ones.
        const LOW_MASK: u64 = u32::MAX as u64;
        let bound: u64x8<S> = bound.bitcast();
        let random_bits: u64x8<S> = random_bits.bitcast();
        let even = (bound & LOW_MASK) * (random_bits & LOW_MASK);
        let odd = (bound >> 32) * (random_bits >> 32);
        ((even >> 32) | (odd & !LOW_MASK)).bitcast()
    }
}
