//! Coverage on rare and heavy-tailed amounts. An estimate without an interval excludes nothing, so it counts as
//! covering.

use crate::simulate_frequency;
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};
use rand_pcg::Pcg64Mcg;
use tiltyard_stats::{CONFIDENCE, Change, Estimate, Moments, Support};

const RUN_COUNT: u64 = 500;

/// A distribution of one seed's value.
struct Distribution {
    name: &'static str,
    mean: f64,
    support: Support,
    sample: fn(&mut Pcg64Mcg) -> f64,
    /// Each sample size to test, with the minimum coverage at that size.
    min_coverages: &'static [(usize, f64)],
}

const NOMINAL: &[(usize, f64)] = &[(20, 0.93), (50, 0.93), (100, 0.93), (400, 0.93)];

/// 100 in 2% of matches and otherwise 0, averaged over the two matches of a seed.
fn sample_jackpot(rng: &mut Pcg64Mcg) -> f64 {
    50.0 * (f64::from(rng.random_bool(0.02)) + f64::from(rng.random_bool(0.02)))
}

fn sample_normal(rng: &mut Pcg64Mcg) -> f64 {
    rng.sample(StandardNormal)
}

fn sample_exponential(rng: &mut Pcg64Mcg) -> f64 {
    rng.sample(Exp1)
}

fn list_distributions() -> Vec<Distribution> {
    use Support::{Amount, Signed};
    let create = |name, mean, support, sample: fn(&mut Pcg64Mcg) -> f64, min_coverages| Distribution {
        name,
        mean,
        support,
        sample,
        min_coverages,
    };
    // A jackpot that has not occurred is undetectable on a noisy base, so these need enough seeds to contain one.
    let from_100_seeds = &NOMINAL[2..];
    // A small sample of a very heavy tail often contains no large value, and then appears light-tailed.
    let very_heavy: &[_] = &[(20, 0.9), (50, 0.92), (100, 0.92), (400, 0.93)];
    vec![
        create("jackpot", 2.0, Amount, sample_jackpot, NOMINAL),
        create("jackpot on a constant", 12.0, Amount, |rng| 10.0 + sample_jackpot(rng), NOMINAL),
        create("rare loss", -2.0, Signed, |rng| -sample_jackpot(rng), NOMINAL),
        create("jackpot of random size", 2.0, Amount, |rng| sample_jackpot(rng) * sample_exponential(rng), NOMINAL),
        create("jackpot on noise", 2.0, Signed, |rng| sample_normal(rng) + sample_jackpot(rng), from_100_seeds),
        create("lognormal 1", 0.5_f64.exp(), Amount, |rng| sample_normal(rng).exp(), NOMINAL),
        create("lognormal 2", 2.0_f64.exp(), Amount, |rng| (2.0 * sample_normal(rng)).exp(), very_heavy),
        create("Pareto 2.5", 2.5 / 1.5, Amount, |rng| (sample_exponential(rng) / 2.5).exp(), NOMINAL),
        create("Pareto 1.5", 3.0, Amount, |rng| (sample_exponential(rng) / 1.5).exp(), very_heavy),
    ]
}

/// Asserts the coverage of `multiple` times each distribution's mean by `simulate_estimate`.
fn assert_coverage(multiple: f64, simulate_estimate: impl Fn(&Distribution, usize, &mut Pcg64Mcg) -> Estimate) {
    let mut failures = Vec::new();
    for distribution in list_distributions() {
        for &(seed_count, min_coverage) in distribution.min_coverages {
            let mut interval_count = 0;
            let coverage = simulate_frequency(RUN_COUNT, |rng| {
                let estimate = simulate_estimate(&distribution, seed_count, rng);
                interval_count += u64::from(estimate.has_interval());
                estimate.covers(multiple * distribution.mean)
            });
            let outcome = format!("{}, {seed_count} seeds: {coverage}, {interval_count} intervals", distribution.name);
            println!("{outcome}");
            // Omitting intervals must not be what achieves the coverage of a large sample.
            if coverage < min_coverage || (seed_count >= 100 && interval_count < RUN_COUNT) {
                failures.push(outcome);
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn means_of_rare_and_heavy_tailed_amounts_are_covered() {
    assert_coverage(1.0, |distribution, seed_count, rng| {
        let moments: Moments = (0..seed_count).map(|_| ((distribution.sample)(rng), 1.0)).collect();
        let estimate = moments.estimate(distribution.support).unwrap();
        assert!(distribution.support == Support::Signed || !estimate.has_interval() || estimate.low >= 0.0);
        estimate
    });
}

#[test]
fn paired_changes_with_shared_events_are_covered() {
    assert_coverage(0.5, |distribution, seed_count, rng| {
        let values: Vec<f64> = (0..seed_count).map(|_| (distribution.sample)(rng)).collect();
        let seeds = values.iter().map(|&value| [(value, 1.0), (1.5 * value, 1.0)]);
        Change::from_paired_seeds(seeds).unwrap().estimate_with_confidence(distribution.support, CONFIDENCE)
    });
}

#[test]
fn paired_changes_with_independent_events_are_covered() {
    assert_coverage(1.0, |distribution, seed_count, rng| {
        let mut sample_seed = || [1.0, 2.0].map(|factor| (factor * (distribution.sample)(rng), 1.0));
        let seeds: Vec<_> = (0..seed_count).map(|_| sample_seed()).collect();
        Change::from_paired_seeds(seeds.into_iter()).unwrap().estimate_with_confidence(distribution.support, CONFIDENCE)
    });
}

#[test]
fn sparse_changes_in_a_share_are_covered() {
    for seed_count in [10, 30, 100] {
        let coverage = simulate_frequency(2000, |rng| {
            let mut sample_seed = || [0.02, 0.1].map(|probability| (f64::from(rng.random_bool(probability)), 1.0));
            let seeds: Vec<_> = (0..seed_count).map(|_| sample_seed()).collect();
            Change::from_paired_seeds(seeds.into_iter())
                .unwrap()
                .estimate_with_confidence(Support::Share, CONFIDENCE)
                .covers(0.08)
        });
        assert!(coverage >= 0.94, "{seed_count} seeds: {coverage}");
    }
}

#[test]
fn large_light_tailed_samples_keep_the_student_interval() {
    let unchanged_share = simulate_frequency(100, |rng| {
        let moments: Moments = (0..2000).map(|_| (sample_exponential(rng), 1.0)).collect();
        let [corrected, student] = [moments.estimate(Support::Signed), moments.estimate_student(CONFIDENCE)];
        corrected == student
    });
    assert!(unchanged_share >= 0.99, "{unchanged_share}");
}

#[test]
fn interval_is_independent_of_the_order_of_seeds() {
    let mut seeds: Vec<_> = (0..300).map(|seed| (f64::from(seed % 7), f64::from(1 + seed % 3))).collect();
    seeds[..4].fill((500.0, 2.0));
    let estimate_seeds =
        |seeds: &[(f64, f64)]| seeds.iter().copied().collect::<Moments>().estimate(Support::Signed).unwrap();
    let outliers_first = estimate_seeds(&seeds);
    seeds.reverse();
    let outliers_last = estimate_seeds(&seeds);
    assert!(outliers_first.high - outliers_first.value > 2.0 * (outliers_first.value - outliers_first.low));
    assert!((outliers_first.high - outliers_last.high).abs() < 1e-9, "{outliers_first:?}, {outliers_last:?}");
}
