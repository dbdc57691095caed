//! Batched binomial sampling, which dominates the time of a large battle.
//!
//! Samples are computed eight at a time. They are first partitioned by algorithm, so that lanes finish at similar
//! times.

use super::SimdRng;
use super::binomial::{MAX_INVERSION_MEAN, propose_candidate, sample_binomial, sample_by_inversion, test_acceptance};
use super::simd_math::{exp, ln_1p};
use crate::{Rng, fleet::vec_ops::replace_contents};
use fearless_simd::{Level, dispatch, f64x8, mask32x8, prelude::*, u32x8};

const WIDTH: usize = 8;
/// Eight inversions take as long as the slowest, so in a large batch those with a mean below this are grouped.
const MAX_SHORT_INVERSION_MEAN: f64 = 2.0;
/// Up to this many draws, scalar sampling is faster.
const MAX_SCALAR_DRAWS: usize = 2;

/// Samples batches of binomial variables, reusing its buffers. Counts are integers below 2^53.
#[derive(Debug, Default)]
pub struct BinomialSampler {
    rng: SimdRng,
    trials: Vec<f64>,
    probabilities: Vec<f64>,
    counts: Vec<f64>,
    /// The uniform draw of an inversion, or the height of a rejection candidate.
    uniforms: Vec<f64>,
    /// The probability of 0 successes for each listed inversion.
    zero_masses: Vec<f64>,
    /// The indices of the short inversions, the long inversions and the rejection samples.
    indices: [Vec<u32>; 3],
}

impl BinomialSampler {
    /// Seeds the SIMD generator from `rng`.
    pub fn seed_generator(&mut self, rng: &mut Rng) {
        self.rng = SimdRng::from(rng);
    }

    /// Samples the successes for each trial count, with one shared probability.
    #[inline]
    pub fn sample_with_probability(
        &mut self,
        probability: f64,
        trials: impl Iterator<Item = f64>,
        rng: &mut Rng,
    ) -> &[f64] {
        replace_contents(&mut self.trials, trials);
        let draw_count = self.trials.len();
        if draw_count <= MAX_SCALAR_DRAWS || probability == 0.0 {
            self.sample_scalar(|_| probability, rng);
        } else {
            self.sample_equal_probabilities(probability);
        }
        &self.counts[..draw_count]
    }

    /// Samples the successes for each trial count, with its own probability.
    #[inline]
    pub fn sample_with_probabilities(
        &mut self,
        probabilities: impl Iterator<Item = f64>,
        trials: impl Iterator<Item = f64>,
        rng: &mut Rng,
    ) -> &[f64] {
        let mut pending = std::mem::take(&mut self.probabilities);
        replace_contents(&mut pending, probabilities);
        pending.extend([0.0; WIDTH]);
        replace_contents(&mut self.trials, trials);
        let draw_count = self.trials.len();
        if draw_count <= MAX_SCALAR_DRAWS {
            self.sample_scalar(|index| pending[index], rng);
        } else {
            self.sample_mixed_probabilities(&pending);
        }
        self.probabilities = pending;
        &self.counts[..draw_count]
    }

    fn sample_scalar(&mut self, get_probability: impl Fn(usize) -> f64, rng: &mut Rng) {
        for (index, count) in ensure_length(&mut self.counts, self.trials.len()).iter_mut().enumerate() {
            *count = sample_binomial(rng, self.trials[index] as u64, get_probability(index)) as f64;
        }
    }

    fn sample_equal_probabilities(&mut self, probability: f64) {
        dispatch!(Level::new(), simd => {
            let rate = ln_1p(-fold_probability(f64x8::splat(simd, probability)));
            self.sample_batch(simd, move |_| probability, move |_| rate);
        });
    }

    fn sample_mixed_probabilities(&mut self, probabilities: &[f64]) {
        let probabilities = &probabilities[..self.trials.len().next_multiple_of(WIDTH)];
        dispatch!(Level::new(), simd => {
            self.sample_batch(simd, move |index| probabilities[index], #[inline(always)] |probability| ln_1p(-probability));
        });
    }

    /// Each sample counts the rarer of success and failure, and is complemented at the end. `rate` computes ln(1 -
    /// probability).
    #[inline(always)]
    fn sample_batch<S: Simd>(
        &mut self,
        simd: S,
        get_probability: impl Fn(usize) -> f64 + Copy,
        rate: impl Fn(f64x8<S>) -> f64x8<S>,
    ) {
        let length = self.trials.len().next_multiple_of(WIDTH);
        self.trials.extend([0.0; WIDTH]);
        let trials = &self.trials[..length];
        let mut rng = self.rng;
        let counts = ensure_length(&mut self.counts, length);
        let uniforms = ensure_length(&mut self.uniforms, length);
        let zero_masses = ensure_length(&mut self.zero_masses, length);
        let [short, long, rejections] = &mut self.indices;
        let padded_length = length + WIDTH;
        let short = ensure_length(short, padded_length);
        let long = ensure_length(long, padded_length);
        let rejections = ensure_length(rejections, padded_length);
        let short_mean_limit = if length > 2 * WIDTH { MAX_SHORT_INVERSION_MEAN } else { MAX_INVERSION_MEAN };
        let mut short_count = 0;
        let mut long_count = 0;
        let mut rejection_count = 0;
        for start in (0..length).step_by(WIDTH) {
            let indices = u32x8::from_fn(simd, |lane| lane as u32) + start as u32;
            let mean = load_lanes(simd, trials, start)
                * fold_probability(f64x8::from_fn(simd, |lane| get_probability(start + lane)));
            let uniform = rng.sample_uniform(simd);
            uniform.store_slice(&mut uniforms[start..][..WIDTH]);
            counts[start..][..WIDTH].fill(0.0);
            let is_short = mean.simd_lt(short_mean_limit).to_bitmask();
            let is_large = mean.simd_ge(MAX_INVERSION_MEAN).to_bitmask();
            // The probability of 0 is at least 1 - mean, and most short inversions end there.
            append_indices(short, &mut short_count, indices, is_short & uniform.simd_ge(1.0 - mean).to_bitmask());
            append_indices(long, &mut long_count, indices, !(is_short | is_large));
            append_indices(rejections, &mut rejection_count, indices, is_large);
        }
        for (list, length) in [(short, short_count), (long, long_count)] {
            pad_indices(list, length);
            // Compute the probabilities of 0 in a separate, branchless pass.
            for start in (0..length).step_by(WIDTH) {
                let (trials, probability) =
                    gather_parameters(simd, trials, get_probability, read_index_chunk(list, start));
                exp(trials * rate(probability)).store_slice(&mut zero_masses[start..][..WIDTH]);
            }
            for start in (0..length).step_by(WIDTH) {
                let indices = read_index_chunk(list, start);
                let (trials, probability) = gather_parameters(simd, trials, get_probability, indices);
                scatter_lanes(
                    counts,
                    indices,
                    sample_by_inversion(
                        trials,
                        probability,
                        load_lanes(simd, zero_masses, start),
                        gather_lanes(simd, uniforms, indices),
                    ),
                );
            }
        }
        // Candidates that fail the squeeze test get the full test, and those that fail it get a new candidate.
        let mut is_proposing = false;
        while rejection_count > 0 {
            is_proposing = !is_proposing;
            pad_indices(rejections, rejection_count);
            let pending = std::mem::take(&mut rejection_count);
            for start in (0..pending).step_by(WIDTH) {
                let indices = read_index_chunk(rejections, start);
                let (trials, probability) = gather_parameters(simd, trials, get_probability, indices);
                let accepted = if is_proposing {
                    let (count, height, squeezed) =
                        propose_candidate(trials, probability, rng.sample_uniform(simd), rng.sample_uniform(simd));
                    scatter_lanes(counts, indices, count);
                    scatter_lanes(uniforms, indices, height);
                    squeezed
                } else {
                    test_acceptance(
                        trials,
                        probability,
                        gather_lanes(simd, counts, indices),
                        gather_lanes(simd, uniforms, indices),
                    )
                };
                let unpadded = (1 << WIDTH.min(pending - start)) - 1;
                append_indices(rejections, &mut rejection_count, indices.simd_into(simd), unpadded & !accepted);
            }
        }
        for (index, (count, trials)) in counts.iter_mut().zip(trials).enumerate() {
            *count = if get_probability(index) > 0.5 { trials - *count } else { *count };
        }
        self.rng = rng;
    }
}

#[inline(always)]
fn fold_probability<S: Simd>(probability: f64x8<S>) -> f64x8<S> {
    probability.min(1.0 - probability)
}

#[inline(always)]
fn gather_parameters<S: Simd>(
    simd: S,
    trials: &[f64],
    get_probability: impl Fn(usize) -> f64,
    indices: [u32; WIDTH],
) -> (f64x8<S>, f64x8<S>) {
    (
        gather_lanes(simd, trials, indices),
        fold_probability(f64x8::from_fn(simd, |lane| get_probability(indices[lane] as usize))),
    )
}

#[inline(always)]
fn ensure_length<T: Copy + Default>(list: &mut Vec<T>, length: usize) -> &mut [T] {
    if list.len() < length {
        list.resize(length, T::default());
    }
    &mut list[..length]
}

#[inline(always)]
fn load_lanes<S: Simd>(simd: S, values: &[f64], start: usize) -> f64x8<S> {
    f64x8::from_slice(simd, &values[start..][..WIDTH])
}

#[inline(always)]
fn gather_lanes<S: Simd>(simd: S, values: &[f64], indices: [u32; WIDTH]) -> f64x8<S> {
    f64x8::from_fn(simd, |lane| values[indices[lane] as usize])
}

/// Writes the last lane first, so that padding never overwrites the sample that it duplicates.
#[inline(always)]
fn scatter_lanes<S: Simd>(values: &mut [f64], indices: [u32; WIDTH], lanes: f64x8<S>) {
    for lane in (0..WIDTH).rev() {
        values[indices[lane] as usize] = lanes[lane];
    }
}

/// Appends the indices whose bits are set to the first `length` entries of `list`.
#[inline(always)]
fn append_indices<S: Simd>(list: &mut [u32], length: &mut usize, indices: u32x8<S>, bits: u64) {
    indices.compress(mask32x8::from_bitmask(indices.simd, bits)).store_slice(&mut list[*length..][..WIDTH]);
    *length += (bits as u8).count_ones() as usize;
}

/// Pads the first `length` entries of `list` to a full vector by repeating the last.
#[inline(always)]
fn pad_indices(list: &mut [u32], length: usize) {
    let last = list[length.saturating_sub(1)];
    list[length..][..WIDTH].fill(last);
}

#[inline(always)]
fn read_index_chunk(list: &[u32], start: usize) -> [u32; WIDTH] {
    *list[start..].first_chunk().expect("a list is padded")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Purpose, Seed};
    use statrs::distribution::{Binomial, Discrete};

    #[test]
    fn native_and_baseline_instruction_sets_give_identical_samples() {
        let [native, baseline_result] = [Level::new(), Level::baseline()].map(|level| {
            let mut binomials =
                BinomialSampler { trials: (0..4000).map(|index| 1.005_f64.powi(index).floor()).collect(), ..BinomialSampler::default() };
            binomials.seed_generator(&mut Seed(1).stream(Purpose::Rules));
            dispatch!(level, simd => binomials.sample_batch(simd, |index| (index % 97) as f64 / 96.0, |probability| ln_1p(-probability)));
            binomials.counts
        });
        assert_eq!(native, baseline_result);
    }

    #[test]
    fn batched_samples_pass_a_chi_squared_test() {
        const BATCHES: usize = 20_000;
        const COPIES: usize = 37;
        #[rustfmt::skip]
        let cases = [
            (1, 0.4), (9, 0.3), (7, 0.0), (7, 1.0), (0, 0.5), (27, 0.5), (28, 0.5), (200, 0.08), (5000, 0.000_02),
            (5000, 0.003), (1000, 0.7), (300, 0.999), (90_000, 0.01),
        ];
        let mut binomials = BinomialSampler::default();
        let mut rng = Seed(3).stream(Purpose::Rules);
        binomials.seed_generator(&mut rng);
        let mut observed = cases.map(|(trials, _)| vec![0.0; trials as usize + 1]);
        for _ in 0..BATCHES {
            let iter_batch = || cases.into_iter().cycle().take(COPIES * cases.len());
            let counts = binomials.sample_with_probabilities(
                iter_batch().map(|case| case.1),
                iter_batch().map(|case| case.0 as f64),
                &mut rng,
            );
            counts.iter().enumerate().for_each(|(index, &count)| observed[index % cases.len()][count as usize] += 1.0);
        }
        for ((trials, probability), observed) in cases.into_iter().zip(observed) {
            let distribution = Binomial::new(probability, trials).unwrap();
            let cells = (0..=trials)
                .map(|index| (observed[index as usize], (BATCHES * COPIES) as f64 * distribution.pmf(index)));
            let terms: Vec<f64> = cells
                .filter(|cell| cell.1 > 5.0)
                .map(|(observed, expected)| (observed - expected).powi(2) / expected)
                .collect();
            let chi_squared = terms.iter().sum::<f64>();
            let cells = terms.len() as f64;
            assert!(
                chi_squared < cells + 4.0 * f64::sqrt(2.0 * cells),
                "{trials} at {probability}: {chi_squared} on {cells} cells"
            );
        }
    }
}
