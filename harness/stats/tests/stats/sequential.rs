use crate::simulate_frequency;
use rand::RngExt;
use tiltyard_stats::*;

const TEST: Sprt = Sprt { elo0: 0.0, elo1: 50.0, model: EloModel::Logistic, alpha: 0.05, beta: 0.05 };

/// Runs `test` to its end, and returns the decision and the number of seeds used.
fn simulate_duel(test: Sprt, mut sample_score: impl FnMut() -> f64) -> (Decision, u32) {
    let mut scores = SeedScores::default();
    let decide = |seeds| {
        scores.add_score(sample_score());
        (test.classify_llr(test.compute_llr(&scores)), seeds)
    };
    (1..20_000).map(decide).find(|&(decision, _)| decision != Decision::Inconclusive).unwrap()
}

#[test]
fn error_rates_are_nominal_with_and_without_within_seed_correlation() {
    for correlation in [0.0, 0.8] {
        for (elo, error) in [(TEST.elo0, Decision::Better), (TEST.elo1, Decision::NotBetter)] {
            let error_rate = simulate_frequency(1000, |rng| {
                let sample_pair = || {
                    let first = rng.random_bool(convert_elo_to_score(elo));
                    let second =
                        if rng.random_bool(correlation) { first } else { rng.random_bool(convert_elo_to_score(elo)) };
                    f64::midpoint(first.into(), second.into())
                };
                simulate_duel(TEST, sample_pair).0 == error
            });
            println!("correlation {correlation}, lead {elo}: {error_rate}");
            assert!((0.025..0.065).contains(&error_rate), "{error_rate}");
        }
    }
}

#[test]
fn constant_scores_and_extreme_bounds_stop_within_200_seeds() {
    let normalized = Sprt { model: EloModel::Normalized, ..TEST };
    let extreme = [Sprt { elo1: 1e9, ..TEST }, Sprt { elo1: 200.0, ..normalized }];
    for test in [TEST, normalized].into_iter().chain(extreme) {
        for (score, expected) in [(1.0, Decision::Better), (0.5, Decision::NotBetter), (0.0, Decision::NotBetter)] {
            let (decision, seeds) = simulate_duel(test, || score);
            assert!(decision == expected && seeds < 200, "{test:?} at {score}: {decision:?} after {seeds}");
        }
    }
}
