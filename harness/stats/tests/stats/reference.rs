use serde::de::DeserializeOwned;
use serde_json::Value;
use std::{env, fs, path::Path};
use tiltyard_stats::*;

/// Checks every committed case of `topic`, and the full set if `TILTYARD_SHARED` is set. `solve` returns (actual,
/// expected).
fn check_reference_cases(topic: &str, solve: impl Fn(&Value) -> (Vec<f64>, Vec<f64>)) {
    let full_set = env::var_os("TILTYARD_SHARED").map(|shared| Path::new(&shared).join("stats/reference.json"));
    let full_set = full_set.map(|path| fs::read_to_string(path).unwrap());
    for text in [Some(include_str!("reference.json")), full_set.as_deref()].into_iter().flatten() {
        let reference = &serde_json::from_str::<Value>(text).unwrap()[topic];
        let tolerance: f64 = read_field(reference, "tolerance");
        for case in reference["cases"].as_array().unwrap() {
            let (actual, expected) = solve(case);
            assert_eq!(actual.len(), expected.len());
            assert!(actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= tolerance), "{actual:?} for {case}");
        }
    }
}

fn read_field<T: DeserializeOwned>(case: &Value, key: &str) -> T {
    T::deserialize(&case[key]).unwrap()
}

#[test]
fn wilson_intervals_match_scipy() {
    check_reference_cases("wilson", |case| {
        let wins = read_field(case, "wins");
        let n = read_field(case, "n");
        let confidence = read_field(case, "confidence");
        let games: Moments = (0..n).map(|game| (f64::from(game < wins), 1.0)).collect();
        let actual = [
            compute_wilson_interval(wins, n, confidence),
            games.estimate_with_confidence(Support::Share, confidence).unwrap(),
        ];
        let bounds = actual.iter().flat_map(|estimate| [estimate.low, estimate.high]);
        (bounds.collect(), [read_field(case, "low"), read_field(case, "high")].repeat(2))
    });
}

#[test]
fn bradley_terry_matches_choix() {
    check_reference_cases("bradley_terry", |case| {
        let mut wins: Vec<Vec<f64>> = read_field(case, "wins");
        wins.iter_mut().flatten().for_each(|won| *won += read_field::<f64>(case, "pseudo_wins_per_ordered_pair"));
        let fit = BradleyTerry::from_wins(&wins);
        let errors = fit.compute_standard_errors().into_iter().map(|elo| elo * 10_f64.ln() / 400.0).collect();
        let expected: [Vec<f64>; 2] = [read_field(case, "elo"), read_field(case, "theta_standard_error")];
        ([fit.to_elo(), errors].concat(), expected.concat())
    });
}

#[test]
fn alpha_rank_matches_open_spiel() {
    check_reference_cases("alpha_rank", |case| {
        let selection = match case["alpha"].as_f64() {
            Some(alpha) => Selection::Finite { alpha, population: read_field(case, "m") },
            None => Selection::Infinite { perturbation: read_field(case, "inf_alpha_eps") },
        };
        (compute_alpha_rank(&read_field::<Vec<_>>(case, "payoff"), selection), read_field(case, "pi"))
    });
}

#[test]
fn nash_mixes_match_the_exact_ones() {
    check_reference_cases("maxent_nash", |case| {
        (nash_mix(&read_field::<Vec<_>>(case, "payoff")), read_field(case, "exact"))
    });
}

#[test]
fn likelihood_ratios_match_fishtest() {
    check_reference_cases("sprt_pentanomial", |case| {
        let elo0 = read_field(case, "elo0");
        let elo1 = read_field(case, "elo1");
        let model = read_field(case, "model");
        let scores = SeedScores::from_pentanomial(read_field(case, "pentanomial"));
        (
            vec![Sprt { elo0, elo1, model, alpha: 0.05, beta: 0.05 }.compute_llr(&scores)],
            vec![read_field(case, "llr_fishtest")],
        )
    });
}
