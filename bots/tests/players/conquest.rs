use crate::{build_bot, parse_setup, play_match};
use tiltyard_bots::conquest::catalogue;
use tiltyard_core::conquest::{ArrivalKind, Event, PlanetId, Recorder, Ships, list_parameters};
use tiltyard_core::{Game, Range, Rng, Seat, Seed, Table};

const SCRIPTS: [&str; 6] = ["rusher", "expander", "turtle", "raider", "loyalist", "opportunist"];
const SEARCHERS: [&str; 4] = ["lookahead", "portfolio", "rhea", "mcts"];
const RULE_SETS: [&str; 4] = ["handbook", "alpha1", "alpha2", "live"];

/// The fraction of matches that `player` wins against `opponents`, playing each seed from both seats.
fn measure_win_rate(rules: &str, player: &str, opponents: &[&str], seeds: u64) -> f64 {
    let setup = parse_setup(rules);
    let mut wins = 0;
    let mut seed = 0;
    for opponent in opponents.iter().cycle().take(seeds as usize) {
        seed += 1;
        for (seat, players) in [(0, [player, opponent]), (1, [opponent, player])] {
            let (game, _) = play_match(&setup, &players, seed, None);
            wins += u32::from(game.score(Seat(seat)) > game.score(Seat(1 - seat)));
        }
    }
    f64::from(wins) / (2 * seeds) as f64
}

/// Eight bots that together cover all the bot code.
fn list_eight_players() -> Vec<&'static str> {
    vec!["random", "turtle", "raider", "loyalist", "loyalist", "opportunist", "portfolio:budget=200", "rhea:budget=200"]
}

#[test]
fn all_orders_are_legal_under_every_rule_set() {
    for (rules, seed) in RULE_SETS.into_iter().zip(1..) {
        for bot in catalogue() {
            let (_, counts) = play_match(&parse_setup(rules), &[&bot.name, "expander"], seed, None);
            assert_eq!(counts.compute_total(|seat| seat.illegal), 0, "{} under {rules}", bot.name);
        }
    }
}

#[test]
fn orders_are_legal_with_eight_seats_teams_a_pause_and_a_large_map() {
    let variants =
        ["live", "live teams=aabbcdcd", "handbook teams=abababab", "live bootstrap_end=400000", "alpha2 planets=500"];
    for (rules, seed) in variants.into_iter().zip(1..) {
        let (_, counts) = play_match(&parse_setup(rules), &list_eight_players(), seed, None);
        assert_eq!(counts.compute_total(|seat| seat.illegal), 0, "{rules}");
        assert!(counts.compute_total(|seat| seat.attacks_won) > 50, "{rules}");
    }
}

fn list_range_limits(range: &Range) -> Vec<String> {
    match *range {
        Range::Real(low, high) => vec![low.to_string(), high.to_string()],
        Range::Whole(low, high) => vec![low.to_string(), high.to_string()],
        _ => Vec::new(),
    }
}

#[test]
fn orders_are_legal_at_the_limits_of_every_rule_parameter() {
    // The size parameters only make a match long, and are tested separately.
    let sizes = ["planets", "seats", "homes", "days", "decision_hours"];
    for parameter in list_parameters("live").unwrap().iter().filter(|parameter| !sizes.contains(&&*parameter.name)) {
        for (value, base) in
            list_range_limits(&parameter.range).iter().flat_map(|value| [(value, "handbook"), (value, "live")])
        {
            let rules = format!("{base} planets=24 homes=1 days=6 decision_hours=6 {}={value}", parameter.name);
            let (_, counts) = play_match(&parse_setup(&rules), &list_eight_players(), 1, None);
            assert_eq!(counts.compute_total(|seat| seat.illegal), 0, "{rules}");
        }
    }
}

#[test]
fn orders_are_legal_at_extreme_match_sizes_and_decision_intervals() {
    for size in ["planets=6", "days=1", "days=1 decision_hours=0.05", "days=60 decision_hours=240", "homes=32"] {
        for bot in SCRIPTS.iter().chain(&SEARCHERS) {
            let (_, counts) = play_match(&parse_setup(&format!("live {size}")), &[bot, "rusher"], 1, None);
            assert_eq!(counts.compute_total(|seat| seat.illegal), 0, "{bot} with {size}");
        }
    }
}

#[test]
fn orders_are_legal_at_the_limits_of_every_bot_parameter() {
    let setup = parse_setup("live planets=24 homes=1 days=6 decision_hours=6");
    for bot in catalogue() {
        for parameter in &bot.parameters {
            for value in list_range_limits(&parameter.range) {
                let player = format!("{}:{}={value}", bot.name, parameter.name);
                let (_, counts) = play_match(&setup, &[&player, "loyalist", "rusher"], 1, None);
                assert_eq!(counts.compute_total(|seat| seat.illegal), 0, "{player}");
            }
        }
    }
}

#[test]
fn nearest_sends_half_of_every_garrison_to_the_nearest_planet_that_it_does_not_own() {
    #[derive(Default)]
    struct ExpectedLaunches(Vec<(PlanetId, PlanetId, Ships)>);
    impl Recorder for ExpectedLaunches {
        fn record_event(&mut self, event: Event<'_>) {
            match event {
                Event::Reached(game) => {
                    assert_eq!(self.0, []);
                    let observation = game.observe(Seat(0));
                    let origins =
                        observation.my_planets().filter(|(_, planet)| planet.ships > 1 && !planet.is_exiting());
                    self.0.extend(origins.filter_map(|(from, planet)| {
                        let is_unowned = |to: &&PlanetId| observation.get_planet(**to).owner != planet.owner;
                        Some((from, *game.map().neighbours(from).iter().find(is_unowned)?, planet.ships / 2))
                    }));
                }
                Event::Launched(_, fleet) if fleet.sender == Seat(0) => {
                    let index = self.0.iter().position(|&order| order == (fleet.from, fleet.to, fleet.ships));
                    self.0.swap_remove(index.expect("the fleet is one of those expected"));
                }
                _ => {}
            }
        }
    }
    let sizes = ["planets=6 days=40 production_scale=20", "planets=22 homes=5", "planets=30 time_per_distance=4"];
    for (rules, size) in RULE_SETS.into_iter().flat_map(|rules| sizes.map(|size| (rules, size))) {
        for (seed, opponent) in (1..=12).zip(["nearest", "random", "idle", "rusher"].into_iter().cycle()) {
            let (_, counts) = play_match(
                &parse_setup(&format!("{rules} {size}")),
                &["nearest", opponent],
                seed,
                Some(&mut ExpectedLaunches::default()),
            );
            assert_eq!(counts.0[0].illegal, 0, "{rules} {size}");
        }
    }
}

#[test]
fn every_script_beats_the_simple_bots() {
    for (rules, script) in ["handbook", "live"].into_iter().flat_map(|rules| SCRIPTS.map(|script| (rules, script))) {
        let rate = measure_win_rate(rules, script, &["idle", "random", "nearest"], 9);
        assert!(rate > 0.85, "{script} won {rate} under {rules}");
    }
}

#[test]
fn every_search_bot_beats_the_scripts() {
    for (searcher, rules) in SEARCHERS.into_iter().zip(["handbook", "live"].into_iter().cycle()) {
        let rate = measure_win_rate(rules, searcher, &SCRIPTS, 18);
        assert!(rate > 0.6, "{searcher} won {rate} under {rules}");
    }
}

#[test]
fn search_bot_beats_rusher_at_ten_times_the_decision_frequency() {
    let rate = measure_win_rate("handbook planets=24 days=8 decision_hours=0.3", "lookahead", &["rusher"], 8);
    assert!(rate > 0.7, "{rate}");
}

#[test]
fn search_allocation_count_is_independent_of_budget() {
    for rules in ["handbook", "live"] {
        let mut game = parse_setup(rules).start(Seed(1), 2).unwrap();
        let mut table = Table::new(Seed(1), ["rusher", "expander"].map(|player| build_bot(player) as _));
        (0..30).for_each(|_| table.play_decision(&mut game));
        let [small_budget_count, large_budget_count] =
            ["lookahead:budget=300", "lookahead:budget=3000"].map(|player| {
                let mut searcher = build_bot(player);
                let mut run_decision =
                    || searcher.decide(&game.observe(Seat(0)), &mut Rng::new(1), &mut Vec::with_capacity(99));
                (0..40).for_each(|_| run_decision());
                allocation_counter::measure(run_decision).count_total
            });
        assert_eq!(small_budget_count, large_budget_count, "{rules}");
    }
}

#[test]
fn the_same_seed_gives_the_same_match() {
    let count_events = |seed| play_match(&parse_setup("live"), &list_eight_players(), seed, None).1;
    assert_eq!(count_events(1), count_events(1));
    assert_ne!(count_events(1), count_events(2));
}

#[test]
fn exit_in_time_exits_every_stake_and_exit_never_exits_none() {
    let (game, counts) =
        play_match(&parse_setup("handbook"), &["turtle:exit=in_time,reach=1,restraint=5,margin=5", "idle"], 1, None);
    assert!(counts.0[0].exits >= 3);
    assert_eq!(game.compute_staked(Seat(0)), 0);

    let (_, counts) = play_match(&parse_setup("handbook"), &["raider:exit=never", "expander:exit=never"], 1, None);
    assert_eq!(counts.compute_total(|seat| seat.exits), 0);
}

#[test]
fn live_scripts_combine_attacks_and_never_attack_a_team_mate() {
    #[derive(Default)]
    struct BattleCounter {
        combined: u32,
        friendly: u32,
    }
    impl Recorder for BattleCounter {
        fn record_event(&mut self, event: Event<'_>) {
            if let Event::Arrived(_, _, fleet, arrival) = event
                && arrival.encounter == ArrivalKind::Battle
            {
                self.combined += u32::from(arrival.acc_attack > 0);
                self.friendly +=
                    u32::from(arrival.before.owner.is_some_and(|planet_owner| planet_owner.0 / 2 == fleet.owner.0 / 2));
            }
        }
    }
    let mut battles = BattleCounter::default();
    play_match(&parse_setup("live teams=aabb"), &SCRIPTS[..4], 1, Some(&mut battles));
    assert!(battles.combined > 0);
    assert_eq!(battles.friendly, 0);
}
