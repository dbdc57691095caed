//! Random generators and distribution samplers for the engines.

mod batch;
mod binomial;
mod simd_math;

use crate::Rng;
use fearless_simd::{f64x8, prelude::*, u32x16, u64x8};
use rand::RngExt;
use rand_distr::{Gamma, Poisson};
pub(super) use {batch::BinomialSampler, binomial::sample_binomial};

/// A probability treated as 0. The largest side would not observe it in 10^16 battles, and it is below a draw's
/// resolution.
pub(super) const NEGLIGIBLE_PROBABILITY: f64 = 1e-30;

/// Maps 64 random bits to a uniform integer in `0..bound`. Also returns the unused bits.
#[inline]
pub(super) fn sample_bounded(random_bits: u64, bound: u64) -> (u64, u64) {
    let product = u128::from(random_bits) * u128::from(bound);
    ((product >> 64) as u64, product as u64)
}

/// A generator for single shots, seeded from the battle's. One step needs half as many instructions.
pub(super) struct FastRng(fastrand::Rng);

impl FastRng {
    #[inline]
    pub fn from(rng: &mut Rng) -> Self {
        Self(fastrand::Rng::with_seed(rng.random()))
    }

    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.0.u64(..)
    }
}

/// Sixteen parallel generators, seeded from the battle's. Each is Doty-Humphrey's SFC32, which needs only operations
/// that every SIMD instruction set has.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SimdRng([[u32; 16]; 4]);

impl SimdRng {
    pub fn from(rng: &mut Rng) -> Self {
        let mut words = [[0; 16]; 4];
        rng.fill(words.as_flattened_mut());
        Self(words)
    }

    #[inline(always)]
    pub fn next_u32x16<S: Simd>(&mut self, simd: S) -> u32x16<S> {
        let [a, b, c, counter] = self.0;
        let [a, b, c, counter]: [u32x16<S>; 4] =
            [a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), counter.simd_into(simd)];
        let draw = a + b + counter;
        self.0 = [
            (b ^ (b >> 9)).into(),
            (c + (c << 3)).into(),
            (((c << 21) | (c >> 11)) + draw).into(),
            (counter + 1).into(),
        ];
        draw
    }

    /// Samples eight uniform values in `[0, 1)`.
    #[inline(always)]
    pub fn sample_uniform<S: Simd>(&mut self, simd: S) -> f64x8<S> {
        ((self.next_u32x16(simd).bitcast::<u64x8<S>>() >> 12) | 1.0_f64.to_bits()).bitcast::<f64x8<S>>() - 1.0
    }
}

#[inline]
pub(super) fn sample_poisson(rng: &mut Rng, mean: f64) -> u64 {
    if mean > 0.0 { rng.sample(Poisson::new(mean).expect("the limits keep shots within 64 bits")) as u64 } else { 0 }
}

/// Samples the sum of `count` exponential variables of mean 1.
pub(super) fn sample_gamma(rng: &mut Rng, count: u64) -> f64 {
    rng.sample(Gamma::new(count as f64, 1.0).expect("a volley has a shooter"))
}

/// A Poisson distribution of hits per unit, stored as the conditional probability of one more hit at each count.
#[derive(Debug, Default)]
pub(super) struct HitCountDistribution {
    /// The probability of at least one hit.
    pub hit_probability: f64,
    /// The minimum hit count of a unit that is hit.
    pub min_hits: u64,
    /// The probability that a unit with `min_hits + index` hits receives another. The last entry is 0.
    pub continuation_probabilities: Vec<f64>,
}

impl HitCountDistribution {
    /// Returns a hit count below which the probability is under [`NEGLIGIBLE_PROBABILITY`], by the Chernoff bound.
    pub fn compute_lower_bound(mean: f64) -> u64 {
        (mean - 12.0 * mean.sqrt()) as u64
    }

    /// Sets the distribution to exactly one hit per unit.
    pub fn set_single_hit(&mut self) {
        self.hit_probability = 1.0;
        self.min_hits = 1;
        self.continuation_probabilities.clear();
        self.continuation_probabilities.push(0.0);
    }

    pub fn set_mean(&mut self, mean: f64) {
        self.min_hits = Self::compute_lower_bound(mean).max(1);
        self.hit_probability = -(-mean).exp_m1();
        self.continuation_probabilities.clear();
        // The masses are unnormalized, so the first is 1.
        let mut mass = 1.0;
        let mut peak = 1.0_f64;
        let mut hits = self.min_hits as f64;
        while mass > peak * NEGLIGIBLE_PROBABILITY {
            self.continuation_probabilities.push(mass);
            hits += 1.0;
            mass *= mean / hits;
            peak = peak.max(mass);
        }
        let mut tail_mass = 0.0;
        for entry in self.continuation_probabilities.iter_mut().rev() {
            let inclusive_mass = tail_mass + *entry;
            *entry = tail_mass / inclusive_mass;
            tail_mass = inclusive_mass;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Purpose, Seed};

    pub fn assert_moments(mean: f64, variance: f64, mut draw: impl FnMut(&mut Rng) -> u64) {
        const DRAWS: f64 = 200_000.0;
        let mut rng = Seed(7).stream(Purpose::Rules);
        let z_scores: Vec<f64> =
            (0..DRAWS as usize).map(|_| (draw(&mut rng) as f64 - mean) / variance.sqrt()).collect();
        let compute_moment = |power| z_scores.iter().map(|z_score| z_score.powi(power)).sum::<f64>() / DRAWS;
        assert!(compute_moment(1).abs() < 4.5 / DRAWS.sqrt(), "mean {mean} is off by {} deviations", compute_moment(1));
        assert!(
            (compute_moment(2) - 1.0).abs() < 4.5 * ((compute_moment(4) - 1.0) / DRAWS).sqrt(),
            "variance at mean {mean}"
        );
    }

    #[test]
    fn simd_generator_is_uniform_and_independent_across_steps_and_lanes() {
        const DRAWS: usize = 100_000;
        let mut rng = SimdRng::from(&mut Seed(5).stream(Purpose::Rules));
        let mut observed = vec![0.0; 1 << 12];
        fearless_simd::dispatch!(fearless_simd::Level::new(), simd => for _ in 0..DRAWS {
            let first = rng.next_u32x16(simd);
            let second = rng.next_u32x16(simd);
            for lane in (0..16).step_by(2) {
                let cell = [first[lane] >> 29, first[lane] & 7, second[lane] >> 29, first[lane + 1] >> 29];
                observed[cell.iter().fold(0, |cell, &bits| 8 * cell + bits as usize)] += 1.0;
            }
        });
        let cells = observed.len() as f64;
        let expected = (8 * DRAWS) as f64 / observed.len() as f64;
        let chi_squared: f64 = observed.iter().map(|observed: &f64| (observed - expected).powi(2) / expected).sum();
        assert!((chi_squared - cells).abs() < 4.0 * (2.0 * cells).sqrt(), "{chi_squared} on {cells} cells");
    }

    #[test]
    fn poisson_samples_have_the_expected_mean_and_variance() {
        for mean in [0.01, 3.0, 11.9, 12.0, 40.0, 1e4, 1e9, 1e15, 1e18] {
            assert_moments(mean, mean, |rng| sample_poisson(rng, mean));
        }
    }

    #[test]
    fn hit_count_distribution_has_the_requested_mean() {
        for mean in [1e-12, 0.1, 7.0, 143.0, 145.0, 200.0, 1e4, 1e7] {
            let mut counts = HitCountDistribution::default();
            counts.set_mean(mean);
            let tail_probabilities =
                counts.continuation_probabilities.iter().scan(1.0, |tail, continuation_probabilities| {
                    *tail *= continuation_probabilities;
                    Some(*tail)
                });
            let total = counts.hit_probability * (counts.min_hits as f64 + tail_probabilities.sum::<f64>());
            assert!((total / mean - 1.0).abs() < 1e-12, "{total} for {mean}");
        }
    }
}
