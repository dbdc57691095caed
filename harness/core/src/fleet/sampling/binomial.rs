//! Binomial sampling: by inversion for a small mean, and by rejection otherwise.

use super::NEGLIGIBLE_PROBABILITY;
use super::simd_math::{exp, ln, ln_1p};
use crate::Rng;
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rand::RngExt;
use rand_distr::Binomial;

/// Below this mean, inversion is faster than rejection. It also keeps the arguments of Stirling's series far from 0.
pub(super) const MAX_INVERSION_MEAN: f64 = 14.0;

/// Samples the number of successes in `trials` trials.
#[inline]
pub fn sample_binomial(rng: &mut Rng, trials: u64, probability: f64) -> u64 {
    // `rand_distr` loses precision as `trials` grows. At 10^16 its variance is measurably wrong.
    const MAX_PRECISE_TRIALS: u64 = 1 << 20;
    match probability {
        ..=0.0 => 0,
        1.0.. => trials,
        _ if trials < MAX_PRECISE_TRIALS => {
            rng.sample(Binomial::new(trials, probability).expect("the chance is from 0 to 1"))
        }
        ..=0.5 => sample_large_binomial(rng, trials, probability),
        _ => trials - sample_large_binomial(rng, trials, 1.0 - probability),
    }
}

/// Samples one value for a probability of at most 0.5, computed identically in every lane.
fn sample_large_binomial(rng: &mut Rng, trials: u64, probability: f64) -> u64 {
    let uses_inversion = trials as f64 * probability < MAX_INVERSION_MEAN;
    dispatch!(Level::new(), simd => {
        let trials = f64x8::splat(simd, trials as f64);
        let probability = f64x8::splat(simd, probability);
        if uses_inversion {
            return sample_by_inversion(trials, probability, exp(trials * ln_1p(-probability)), f64x8::splat(simd, rng.random()))[0] as u64;
        }
        loop {
            let u = f64x8::splat(simd, rng.random());
            let v = f64x8::splat(simd, rng.random());
            let (count, height, accepted) = propose_candidate(trials, probability, u, v);
            if accepted != 0 || test_acceptance(trials, probability, count, height) != 0 {
                return count[0] as u64;
            }
        }
    })
}

/// Accumulates the probability mass from 0, whose probability is `mass`, until it exceeds `uniform`.
#[inline(always)]
pub(super) fn sample_by_inversion<S: Simd>(
    trials: f64x8<S>,
    probability: f64x8<S>,
    mut mass: f64x8<S>,
    mut uniform: f64x8<S>,
) -> f64x8<S> {
    let odds = probability / (1.0 - probability);
    let zero = f64x8::splat(trials.simd, 0.0);
    let mut count = zero;
    let mut step = 0.0;
    loop {
        uniform -= mass;
        mass = (mass * (odds * (trials - step) * (1.0 / (step + 1.0)))).max(NEGLIGIBLE_PROBABILITY);
        let is_active = uniform.simd_ge(0.0) & mass.simd_gt(NEGLIGIBLE_PROBABILITY);
        if is_active.all_false() {
            return count;
        }
        step += 1.0;
        count = is_active.select(zero + step, count);
    }
}

/// Maps two uniform draws to a candidate count and a height, and returns the mask of lanes that pass the squeeze test.
/// This is algorithm BTRS, with its constants, from Hörmann, "The generation of binomial random variates" (1993).
#[inline(always)]
pub(super) fn propose_candidate<S: Simd>(
    trials: f64x8<S>,
    probability: f64x8<S>,
    u: f64x8<S>,
    v: f64x8<S>,
) -> (f64x8<S>, f64x8<S>, u64) {
    let deviation = (trials * probability * (1.0 - probability)).sqrt();
    let b = 1.15 + 2.53 * deviation;
    let a = -0.0873 + 0.0248 * b + 0.01 * probability;
    let u = u - 0.5;
    let edge = 0.5 - u.abs();
    let count = ((2.0 * a / edge + b) * u + trials * probability + 0.5).floor();
    let height = v * (2.83 * b + 5.1) * deviation * edge * edge / (b * (a + b * edge * edge));
    (count, height, (edge.simd_ge(0.07) & (v * b).simd_le(0.92 * b - 4.2)).to_bitmask())
}

/// Returns the mask of lanes whose height is at most the probability of their count divided by that of the mode.
#[inline(always)]
pub(super) fn test_acceptance<S: Simd>(
    trials: f64x8<S>,
    probability: f64x8<S>,
    count: f64x8<S>,
    height: f64x8<S>,
) -> u64 {
    let odds = probability / (1.0 - probability);
    let mode = ((trials + 1.0) * probability).floor();
    // Stirling's series, arranged so that no two huge terms cancel.
    let k = count + 1.0;
    let m = mode + 1.0;
    let gap = count - mode;
    let rest_k = trials + 2.0 - k;
    let rest_m = trials + 2.0 - m;
    let log_ratio = gap * ln(odds * rest_k / k) - (m - 0.5) * ln_1p(gap / m) - (rest_m - 0.5) * ln_1p(-gap / rest_m)
        + (compute_stirling_tail(m) + compute_stirling_tail(rest_m)
            - compute_stirling_tail(k)
            - compute_stirling_tail(rest_k));
    (count.simd_ge(0.0) & count.simd_le(trials) & ln(height).simd_le(log_ratio)).to_bitmask()
}

#[inline(always)]
fn compute_stirling_tail<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let inverse = 1.0 / x;
    let square = inverse * inverse;
    inverse * (1.0 / 12.0 - square * (1.0 / 360.0 - square * (1.0 / 1260.0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::sampling::tests::assert_moments;

    #[test]
    fn binomial_samples_have_the_expected_mean_and_variance() {
        for trials in [3, 60, 1_000, 1_000_000_000, 10_u64.pow(16), 10_u64.pow(18)] {
            let count = trials as f64;
            for probability in [0.3 / count, 2.0 / count, 13.0 / count, 15.0 / count, 400.0 / count, 0.01, 0.45, 0.9] {
                if probability < 1.0 {
                    assert_moments(count * probability, count * probability * (1.0 - probability), |rng| {
                        sample_binomial(rng, trials, probability)
                    });
                }
            }
        }
    }
}
