use crate::{assert_covers_95, simulate_frequency};
use proptest::prelude::{any, prop, proptest};
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};
use rand_pcg::Pcg64Mcg;
use tiltyard_stats::*;

fn measure_coverage(
    seeds: usize,
    support: Support,
    true_value: f64,
    sample_seed: impl Fn(&mut Pcg64Mcg) -> (f64, f64),
) -> f64 {
    simulate_frequency(2000, |rng| {
        (0..seeds).map(|_| sample_seed(rng)).collect::<Moments>().estimate(support).unwrap().covers(true_value)
    })
}

fn sample_wins(rng: &mut Pcg64Mcg, games: u32, probability: f64) -> (f64, f64) {
    ((0..games).filter(|_| rng.random_bool(probability)).count() as f64, f64::from(games))
}

#[test]
fn share_coverage_is_nominal_for_any_within_seed_correlation() {
    for seeds in [30, 300] {
        assert_covers_95(measure_coverage(seeds, Support::Share, 0.3, |rng| sample_wins(rng, 2, 0.3)));
        assert_covers_95(measure_coverage(seeds, Support::Share, 0.5, |rng| {
            let probability = if rng.random() { 0.02 } else { 0.98 };
            let games = rng.random_range(1..8);
            sample_wins(rng, games, probability)
        }));
        assert_covers_95(measure_coverage(seeds, Support::Share, 0.5, |rng| {
            (sample_wins(rng, 1, 0.9).0 + sample_wins(rng, 1, 0.1).0, 2.0)
        }));
    }
}

#[test]
fn skewed_amounts_rare_events_and_ratios_are_covered() {
    // The tail correction makes the interval of a small skewed sample slightly conservative.
    let exponential = measure_coverage(50, Support::Amount, 1.0, |rng| (rng.sample(Exp1), 1.0));
    let rare_event = measure_coverage(500, Support::Amount, 0.02, |rng| sample_wins(rng, 1, 0.02));
    for coverage in [exponential, rare_event] {
        assert!((0.94..0.985).contains(&coverage), "{coverage}");
    }
    assert_covers_95(measure_coverage(100, Support::Amount, 2.0, |rng| (rng.random_range(0.0..4.0), rng.sample(Exp1))));
}

#[test]
fn large_offset_does_not_reduce_precision() {
    let sample_noisy = |rng: &mut Pcg64Mcg| (1e12 + rng.sample::<f64, _>(StandardNormal), 1.0);
    assert_covers_95(measure_coverage(50, Support::Signed, 1e12, sample_noisy));
    assert_covers_95(measure_coverage(200, Support::Signed, 1e12, sample_noisy));
}

#[test]
fn constant_share_has_the_width_of_a_zero_event_wilson_interval() {
    for seeds in [1, 10, 100_000] {
        for share in [0.0, 0.1, 0.5, 1.0] {
            let moments: Moments = (0..seeds).map(|seed| f64::from(2 + seed % 3)).map(|n| (share * n, n)).collect();
            let estimate = moments.estimate(Support::Share).unwrap();
            assert!(
                (estimate.high - estimate.low - compute_wilson_interval(0, seeds as u64, 0.95).high).abs() < 1e-9,
                "{estimate:?}"
            );
        }
    }
    assert_eq!(Moments::default().estimate(Support::Amount), None);
}

#[test]
fn halving_the_margin_requires_four_times_the_seeds() {
    let estimate = Estimate::from_margin(0.5, 0.25, 100);
    assert_eq!(estimate_required_seeds(estimate, 0.625), Some(401));
    assert_eq!(estimate_required_seeds(estimate, 0.0), Some(100));
    assert_eq!(estimate_required_seeds(estimate, 0.5), None);
}

/// Simulates the paired change in a share that rises by `shift`, with a random effect of the seed that both sides
/// share.
fn simulate_change(rng: &mut Pcg64Mcg, shift: f64, confidence: f64) -> Estimate {
    let mut sample_seed = || {
        let base_probability = rng.random_range(0.1..0.8);
        [sample_wins(rng, 4, base_probability), sample_wins(rng, 6, base_probability + shift)]
    };
    let seeds: Vec<_> = (0..60).map(|_| sample_seed()).collect();
    Change::from_paired_seeds(seeds.into_iter()).unwrap().estimate_with_confidence(Support::Share, confidence)
}

#[test]
fn paired_changes_are_covered() {
    assert_covers_95(simulate_frequency(2000, |rng| simulate_change(rng, 0.1, CONFIDENCE).covers(0.1)));
}

#[test]
fn family_wise_error_rate_of_twenty_metrics_is_five_percent() {
    let false_positive_rate = simulate_frequency(1000, |rng| {
        (0..20).any(|_| !simulate_change(rng, 0.0, compute_corrected_confidence(20)).covers(0.0))
    });
    assert!((0.03..0.065).contains(&false_positive_rate), "{false_positive_rate}");
}

#[test]
fn constant_shift_is_significant_on_ten_seeds_and_has_no_interval_on_seven() {
    let estimate_shift = |seeds: u32| {
        let seeds = (0..seeds).map(|seed| [(f64::from(seed), 1.0), (f64::from(seed) + 0.1, 1.0)]);
        Change::from_paired_seeds(seeds).unwrap().estimate_with_confidence(Support::Amount, CONFIDENCE)
    };
    assert!(!estimate_shift(7).has_interval() && estimate_shift(10).low > 0.0);
}

#[test]
fn fewer_than_the_minimum_seeds_give_no_verdict() {
    let target = TargetRange { low: -100.0, high: 100.0 };
    for seed_count in 1..=MIN_SEEDS {
        let expected = if seed_count < MIN_SEEDS { Attainment::Inconclusive } else { Attainment::Met };
        let values = (0..seed_count).map(|seed| ((seed % 4) as f64 / 10.0, 1.0));
        let moments: Moments = values.clone().collect();
        let change = Change::from_paired_seeds(values.map(|after| [(0.5, 1.0), after])).unwrap();
        for support in [Support::Share, Support::Amount, Support::Signed] {
            assert_eq!(target.judge_moments(&moments, support, 1), expected);
            assert_eq!(target.judge_estimate(change.estimate_with_confidence(support, CONFIDENCE), 1), expected);
        }
    }
}

#[test]
fn exact_and_one_sided_estimates_get_a_verdict() {
    let target = TargetRange { low: 1.0, high: 2.0 };
    assert_eq!(target.judge_estimate(Estimate::from_margin(1.5, 0.0, 1), 20), Attainment::Met);
    assert_eq!(target.judge_estimate(Estimate::new(0.1, f64::MIN, 0.1, 10), 20), Attainment::NotMet);
}

#[test]
fn missing_interval_serializes_as_null_and_survives_transformations() {
    let estimate = Estimate::without_interval(2.5, 20);
    let json = serde_json::to_string(&estimate).unwrap();
    assert_eq!(json, r#"{"value":2.5,"low":null,"high":null,"n":20}"#);
    assert_eq!(serde_json::from_str::<Estimate>(&json).unwrap(), estimate);
    assert_eq!(estimate.with_confidence(0.99).map(|value| value.clamp(0.0, 9.0)), estimate);
    assert_eq!(estimate.explain_missing_interval(), Some("too few events"));
    assert_eq!(Estimate::without_interval(2.5, 2).explain_missing_interval(), Some("too few seeds"));
}

#[test]
fn interval_of_an_extremum_accounts_for_selection() {
    for extremum in [Extremum::Minimum, Extremum::Maximum] {
        let coverage = simulate_frequency(1000, |rng| {
            let estimates =
                [(); 10].map(|()| compute_wilson_interval(sample_wins(rng, 200, 0.5).0 as u64, 200, CONFIDENCE));
            extremum.select_estimate(&estimates).unwrap().1.covers(0.5)
        });
        // The uncorrected interval of the selected estimate has a coverage of about 78%.
        assert!((0.95..0.995).contains(&coverage), "{coverage}");
    }
}

proptest! {
    #[test]
    fn bounds_are_ordered_and_both_finite_or_both_infinite(seeds in prop::collection::vec((any::<f64>(), 0.0..3.0), 1..20)) {
        let moments: Moments = seeds.into_iter().collect();
        for support in [Support::Share, Support::Amount, Support::Signed] {
            let Estimate { value, low, high, .. } = moments.estimate(support).unwrap();
            assert!(value.is_finite() && low <= value && value <= high && low.is_finite() == high.is_finite());
        }
    }
}
