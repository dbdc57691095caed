use crate::{assert_covers_95, simulate_frequency};
use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use tiltyard_stats::*;

/// Simulates a round robin in which one uniform variate determines all games on a seed.
fn simulate_round_robin(
    rng: &mut Pcg64Mcg,
    player_count: usize,
    seeds: u64,
    score: impl Fn(usize, usize) -> f64,
) -> Matchups {
    let mut matchups = Matchups::new(player_count);
    for seed in 0..seeds {
        let variate: f64 = rng.random();
        for (i, j) in (0..player_count).flat_map(|i| (0..i).map(move |j| (i, j))) {
            matchups.add(seed, i, j, 2.0 * f64::from(variate < score(i, j)), 2.0);
        }
    }
    matchups
}

#[test]
fn rating_coverage_is_nominal_with_within_seed_correlation() {
    let elo = [-120.0, -20.0, 40.0, 100.0];
    for seeds in [100, 600] {
        let compute_ratings =
            |rng: &mut _| simulate_round_robin(rng, 4, seeds, |i, j| convert_elo_to_score(elo[i] - elo[j])).ratings();
        assert_covers_95(simulate_frequency(1000, |rng| compute_ratings(rng)[0].covers(elo[0])));
    }
}

#[test]
fn rating_interval_stays_wide_when_residuals_cancel() {
    let mut matchups = Matchups::new(3);
    for (seed, points) in [0.0, 1.0, 0.0, 1.0].into_iter().enumerate() {
        matchups.add(seed as u64, 0, 1, points, 1.0);
        matchups.add(seed as u64, 0, 2, 1.0 - points, 1.0);
    }
    assert!(matchups.ratings()[0].high > 100.0);
}

#[test]
fn rating_interval_of_identical_players_matches_their_score_interval() {
    let mut matchups = Matchups::new(2);
    (0..100).for_each(|seed| matchups.add(seed, 0, 1, 1.0, 2.0));
    // Up to 3.7% of seeds could have an unobserved result, and each player's rating is half of the difference.
    assert!((matchups.ratings()[0].high - convert_score_to_elo(0.5185) / 2.0).abs() < 1.0);
}

#[test]
fn all_wins_and_all_draws_give_finite_ratings_with_nonzero_width() {
    let compute_ratings = |points: f64| {
        let mut matchups = Matchups::new(2);
        (0..100).for_each(|seed| matchups.add(seed, 0, 1, points, 1.0));
        matchups.ratings()[0]
    };
    let undefeated = compute_ratings(1.0);
    let draws = compute_ratings(0.5);
    assert!((undefeated.value - 460.639).abs() < 0.001 && (100.0..400.0).contains(&undefeated.low), "{undefeated:?}");
    assert!(draws.value.abs() < 1e-9 && (1.0..20.0).contains(&draws.high), "{draws:?}");
}

#[test]
fn nash_mix_is_unexploitable_and_symmetric_in_identical_players() {
    let pass_rate = simulate_frequency(300, |rng| {
        let player_count = rng.random_range(1..14);
        // Coarse payoffs produce ties, and thus multiple equilibria.
        let steps = [1, 3, 1000][rng.random_range(0..3)];
        let mut sample_payoff = || f64::from(rng.random_range(0..=steps)) / f64::from(steps);
        let base_payoff: Vec<Vec<f64>> =
            (0..player_count).map(|_| (0..player_count).map(|_| sample_payoff()).collect()).collect();
        let margin = |i: usize, j: usize| {
            base_payoff[i % player_count][j % player_count] - base_payoff[j % player_count][i % player_count]
        };
        let payoff: Vec<Vec<f64>> =
            (0..=player_count).map(|i| (0..=player_count).map(|j| margin(i, j)).collect()).collect();
        let mix = nash_mix(&payoff);
        let compute_gain = |row: &Vec<f64>| row.iter().zip(&mix).map(|(margin, share)| margin * share).sum::<f64>();
        payoff.iter().all(|row| compute_gain(row) < 1e-5) && (mix[0] - mix[player_count]).abs() < 1e-5
    });
    assert_eq!(pass_rate, 1.0);
}

#[test]
fn the_bootstrap_covers_the_true_nash_mix() {
    let score = |i: usize, j: usize| if i - j == 1 { 0.8 } else { 0.3 };
    let coverage =
        simulate_frequency(40, |rng| simulate_round_robin(rng, 3, 200, score).estimate_nash_mix(1)[1].covers(0.25));
    assert!(coverage >= 0.85, "{coverage}");
}

#[test]
fn cycles_of_any_length_are_found_and_a_total_order_has_none() {
    assert_eq!(find_cycles(5, |i, j| i < 4 && j == (i + 1) % 4), [[0, 1, 2, 3]]);
    assert_eq!(find_cycles(3, |i, j| i == (j + 1) % 3), [[0, 2, 1]]);
    assert!(find_cycles(6, |i, j| i < j).is_empty());
}
