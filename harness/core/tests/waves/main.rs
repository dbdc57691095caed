//! Tests the exact odds of wave combat against recorded results, a naive Markov chain, and the sampler.

use proptest::{prelude::*, test_runner::RngSeed};
use statrs::distribution::{Binomial, Discrete};
use std::collections::BTreeMap;
use tiltyard_core::{
    Purpose, Result, Seed, Settings, Value, Values,
    waves::{Battle, Odds, Side},
};

fn try_parse_battle(set: &str) -> Result<Battle> {
    let pairs = set.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    let set: Values = pairs.map(|(name, value)| (name.to_owned(), Value::parse(value))).collect();
    Battle::new(&Settings::new(&Battle::parameters(), &set)?)
}

fn parse_battle(set: &str) -> Battle {
    try_parse_battle(set).unwrap()
}

const STATISTIC_NAMES: [&str; 9] = [
    "attacker_wins",
    "defender_wins",
    "draw",
    "mean_waves",
    "mean_attacker_survivors",
    "mean_defender_survivors",
    "mean_damage",
    "mean_attacker_losses",
    "mean_defender_losses",
];

fn extract_statistics(odds: &Odds) -> [f64; 9] {
    [
        odds.attacker_wins,
        odds.defender_wins,
        odds.draw,
        odds.mean_waves,
        odds.attacker.mean_survivors,
        odds.defender.mean_survivors,
        odds.compute_mean_damage(),
        odds.attacker.mean_losses,
        odds.defender.mean_losses,
    ]
}

/// The value of each of [`STATISTIC_NAMES`] for one outcome.
fn compute_outcome_statistics(survivors: [u64; 2], losses: [u64; 2], waves: f64, damage: u64) -> [f64; 9] {
    let [attackers, defenders] = survivors.map(|count| count as f64);
    let [won, lost, drawn] = [attackers > 0.0, defenders > 0.0, survivors == [0, 0]].map(f64::from);
    [won, lost, drawn, waves, attackers, defenders, damage as f64, losses[0] as f64, losses[1] as f64]
}

#[track_caller]
fn assert_close(name: &str, actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-8 * expected.abs().max(1.0), "{name}: {actual}, expected {expected}");
}

#[test]
fn exact_odds_match_the_recorded_results() {
    let mut files = vec![include_str!("reference.json").to_owned()];
    files.extend(
        std::env::var("TILTYARD_SHARED")
            .map(|directory| std::fs::read_to_string(directory + "/waves/reference.json").unwrap()),
    );
    for file in files {
        for case in serde_json::from_str::<serde_json::Value>(&file).unwrap()["cases"].as_array().unwrap() {
            let set: Values = serde_json::from_value(case["battle"].clone()).unwrap();
            let odds = Battle::new(&Settings::new(&Battle::parameters(), &set).unwrap()).unwrap().exact_odds().unwrap();
            let mut actual: BTreeMap<_, _> = STATISTIC_NAMES.into_iter().zip(extract_statistics(&odds)).collect();
            actual.insert("stalemate", odds.stalemate);
            for (name, expected) in case["expected"].as_object().unwrap() {
                assert_close(&format!("{name} of {set:?}"), actual[name.as_str()], expected.as_f64().unwrap());
            }
        }
    }
}

/// The reference implementation: applies the rules directly, one wave and one state at a time.
fn compute_naive_statistics(battle: &Battle) -> [f64; 9] {
    let compute_casualties = |side: &Side, soldiers: u64, target: &Side| {
        let save_probability = (target.points / battle.points_per_percent).min(100) as f64 / 100.0;
        let shots = soldiers.min(battle.frontage * side.players);
        let binomial = Binomial::new(battle.lethality * (1.0 - save_probability), shots).unwrap();
        (0..=shots).map(|casualties| (casualties, binomial.pmf(casualties))).collect::<Vec<_>>()
    };
    let sides = [&battle.attacker, &battle.defender];
    let mut total_soldiers = sides.map(|side| side.soldiers);
    let mut states = BTreeMap::from([(total_soldiers, 1.0)]);
    let mut sums = [0.0; 9];
    for wave in 1.. {
        let arrivals =
            sides.map(|side| side.reinforcements.iter().filter(|a| a.wave == wave).map(|a| a.soldiers).sum::<u64>());
        total_soldiers = [total_soldiers[0] + arrivals[0], total_soldiers[1] + arrivals[1]];
        for ([attackers, defenders], probability) in
            std::mem::take(&mut states).into_iter().filter(|(_, probability)| *probability > 1e-17)
        {
            let attackers = attackers + arrivals[0];
            let defenders = defenders + arrivals[1];
            let defender_losses = compute_casualties(sides[0], attackers, sides[1]);
            for (attacker_losses, first) in compute_casualties(sides[1], defenders, sides[0]) {
                for (defender_losses, second) in &defender_losses {
                    let survivors =
                        [attackers.saturating_sub(attacker_losses), defenders.saturating_sub(*defender_losses)];
                    *states.entry(survivors).or_default() += probability * first * second;
                }
            }
        }
        for (survivors, probability) in states.extract_if(.., |survivors, _| survivors.contains(&0)) {
            let statistics = compute_outcome_statistics(
                survivors,
                [total_soldiers[0] - survivors[0], total_soldiers[1] - survivors[1]],
                wave as f64,
                battle.compute_damage(survivors[0]),
            );
            sums = std::array::from_fn(|index| sums[index] + probability * statistics[index]);
        }
        if states.is_empty() {
            break;
        }
    }
    sums
}

fn generate_small_battles() -> impl Strategy<Value = Battle> {
    let generate_arrivals = || {
        let list = prop::collection::vec((1..8, 0..9), 0..3);
        list.prop_map(|list| list.iter().map(|(wave, soldiers)| format!("{wave}:{soldiers}+")).collect::<String>())
    };
    let generate_side = || (1..25, 1..3, prop_oneof![0..80, Just(200)], generate_arrivals());
    let lethality = prop_oneof![0.2..1.0, Just(1.0)];
    let battles = (generate_side(), generate_side(), 1..5, lethality).prop_map(|(a, d, frontage, lethality)| {
        let attacker =
            format!("attackers={} players={} attacker_points={} attacker_reinforcements={}", a.0, a.1, a.2, a.3);
        let defender = format!(
            "defenders={} defending_players={} defender_points={} defender_reinforcements={}",
            d.0, d.1, d.2, d.3
        );
        parse_battle(&format!("{attacker} {defender} frontage={frontage} lethality={lethality} soldiers_per_damage=3"))
    });
    battles.prop_filter("not a stalemate", |battle| !battle.is_stalemate())
}

fn assert_sampled_means_match(battle: &Battle) {
    const SAMPLE_COUNT: usize = 5_000;
    let mut rng = Seed(1).stream(Purpose::Rules);
    let outcomes = (0..SAMPLE_COUNT).map(|_| battle.sample_outcome(&mut rng));
    let samples: Vec<_> = outcomes
        .map(|outcome| compute_outcome_statistics(outcome.survivors, outcome.losses, outcome.waves, outcome.damage))
        .collect();
    for (index, exact) in extract_statistics(&battle.exact_odds().unwrap()).into_iter().enumerate() {
        let mean = samples.iter().map(|sample| sample[index]).sum::<f64>() / SAMPLE_COUNT as f64;
        let squares: f64 = samples.iter().map(|sample| (sample[index] - mean).powi(2)).sum();
        // The added 25 allows for an outcome that is too rare to appear in the sample.
        let standard_error = (squares + 25.0).sqrt() / SAMPLE_COUNT as f64;
        assert!(
            (mean - exact).abs() < 5.0 * standard_error,
            "{}: {mean}, expected {exact} in {battle:?}",
            STATISTIC_NAMES[index]
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn exact_odds_match_the_naive_chain(battle in generate_small_battles()) {
        let actual = extract_statistics(&battle.exact_odds().unwrap());
        for (index, expected) in compute_naive_statistics(&battle).into_iter().enumerate() {
            assert_close(STATISTIC_NAMES[index], actual[index], expected);
        }
    }

    #[test]
    fn sampled_means_match_exact_odds_for_small_battles(battle in generate_small_battles()) {
        assert_sampled_means_match(&battle);
    }
}

#[test]
fn sampled_means_match_exact_odds_for_large_long_and_reinforced_battles() {
    for set in [
        "attackers=100000 defenders=100000",
        "attackers=1000 defenders=1100 attacker_reinforcements=5:60+36:90 defender_reinforcements=40:50",
        "attackers=1900 defenders=3000 players=2 defender_points=30 attacker_points=10",
        "attackers=90 defenders=80 lethality=1e-30",
        "attackers=9 defenders=8 lethality=0.004 defender_reinforcements=150:3",
    ] {
        assert_sampled_means_match(&parse_battle(set));
    }
}

#[test]
fn large_symmetric_battle_has_symmetric_odds() {
    let odds = parse_battle("attackers=100000 defenders=100000").exact_odds().unwrap();
    assert_close("wins", odds.attacker_wins, odds.defender_wins);
    assert_close("total", odds.attacker_wins + odds.defender_wins + odds.draw, 1.0);
    assert_close("survivors", odds.attacker.mean_survivors, odds.defender.mean_survivors);
}

#[test]
fn zero_kill_probability_on_both_sides_is_a_stalemate() {
    for set in ["lethality=0", "attacker_points=200 defender_points=999"] {
        let odds = parse_battle(set).compute_odds();
        assert_eq!((odds.stalemate, odds.attacker_wins, odds.attacker.mean_survivors), (1.0, 0.0, 200.0));
        assert_eq!(parse_battle(set).sample_outcome(&mut Seed(1).stream(Purpose::Rules)).survivors, [200, 200]);
    }
}

#[test]
fn battle_above_the_work_limit_is_sampled_and_reports_its_sample_count() {
    let odds = parse_battle("attackers=1000000 defenders=1000000 frontage=1000000").compute_odds();
    assert_eq!(odds.sample_count, Some(100_000));
    assert!((odds.attacker_wins - 0.5).abs() < 0.01);
}

#[test]
fn find_min_attackers_returns_the_smallest_sufficient_count() {
    let battle = parse_battle("defenders=100 defender_points=40");
    let min_attackers = battle.find_min_attackers(0.95).unwrap();
    let compute_win_probability = |soldiers| battle.with_attackers(soldiers).compute_odds().attacker_wins;
    assert!(compute_win_probability(min_attackers - 1) < 0.95 && compute_win_probability(min_attackers) >= 0.95);
    assert_eq!(parse_battle("defenders=1").find_min_attackers(1.0 / 3.0), Some(1));
    assert_eq!(parse_battle("defender_points=200").find_min_attackers(0.5), None);
}

#[test]
fn invalid_reinforcements_are_rejected() {
    for text in ["50", "0:5", "3:-1", "3:1.5", "100001:1", "1:1000000+2:1", "1:18446744073709551615+1:1"] {
        let error = try_parse_battle(&format!("defender_reinforcements={text}")).unwrap_err();
        assert!(error.to_string().starts_with("`defender_reinforcements`: "), "{error}");
    }
}
