//! Regression cases from other simulators' bug reports, and invalid input.

use super::*;
use tiltyard_core::ErrorKind;

fn fight_once(rules: Ruleset, battle: &Value) -> BattleState {
    Engine::default().fight(&prepare_battle(rules, battle, Method::Auto).unwrap(), &mut create_rng(1)).unwrap().clone()
}

#[test]
fn rapidfire_is_rolled_against_the_type_just_hit_and_never_summed() {
    let battle =
        create_duel(json!({"deathstar": 1}), json!({"deathstar": 1, "solar_satellite": 1, "espionage_probe": 1}));
    for method in Method::ALL {
        let battle = prepare_battle(Ruleset::CLASSIC, &battle, method).unwrap();
        let mut engine = Engine::default();
        let mut rng = create_rng(1);
        let mut shots = Sample::default();
        for _ in 0..5000 {
            let observe_round = |state: &BattleState, shot_counts: BySide<u64>| {
                shots.0.extend((state.rounds == 1).then_some(shot_counts.attacker as f64))
            };
            engine.fight_with_observer(&battle, &mut rng, observe_round).unwrap();
        }
        assert!(shots.compute_z_against(3.0 / (1.0 + 2.0 / 1250.0), 0.0, f64::INFINITY) < 4.0, "{}", shots.mean());
    }
}

#[test]
fn a_hundred_billion_light_lasers_bounce_off_deathstars() {
    let lasers = create_duel(json!({"deathstar": 100}), json!({"light_laser": 100_000_000_000_u64}));
    let final_state = fight_once(Ruleset::CLASSIC, &lasers);
    assert_eq!((final_state.rounds, &final_state.survivors.attacker[..]), (6, &[100][..]));
    let battle = prepare_battle(Ruleset::CLASSIC, &lasers, Method::Auto).unwrap();
    assert_eq!(battle.list_bouncing_shots(&fixtures::load_classic_table(), Side::Defender)[0].weapons_needed, Some(40));
    assert_eq!(battle.list_bouncing_shots(&fixtures::load_classic_table(), Side::Attacker), []);
}

#[test]
fn cruisers_bounce_off_deathstars_until_weapons_level_three() {
    let mut cruisers = create_duel(json!({"cruiser": 100_000}), json!({"deathstar": 1}));
    let battle = prepare_battle(Ruleset::CLASSIC, &cruisers, Method::Auto).unwrap();
    assert_eq!(battle.list_bouncing_shots(&fixtures::load_classic_table(), Side::Attacker)[0].weapons_needed, Some(3));
    for (level, winner) in [(2, None), (3, Some(Side::Attacker))] {
        cruisers["attackers"][0]["tech"] = json!({"weapons": level});
        assert_eq!(fight_once(Ruleset::CLASSIC, &cruisers).winner(), winner);
    }
}

#[test]
fn equal_forces_of_700_000_cruisers_have_similar_losses() {
    let survivors =
        fight_once(Ruleset::CLASSIC, &create_duel(json!({"cruiser": 700_000}), json!({"cruiser": 700_000}))).survivors;
    assert!(
        survivors.attacker[0] < 350_000 && survivors.attacker[0].abs_diff(survivors.defender[0]) < 7000,
        "{survivors:?}"
    );
}

#[test]
fn shots_at_destroyed_units_are_counted_without_simulating_each() {
    let targets = json!({"espionage_probe": 500_000, "solar_satellite": 500_000});
    let battle =
        prepare_battle(Ruleset::CLASSIC, &create_duel(json!({"deathstar": MAX_UNITS_PER_SIDE}), targets), Method::Auto)
            .unwrap();
    let mut engine = Engine::default();
    let mut shots = 0;
    let final_state = engine
        .fight_with_observer(&battle, &mut create_rng(1), |_, shot_counts| shots += shot_counts.attacker)
        .unwrap();
    assert_eq!((final_state.rounds, final_state.winner()), (1, Some(Side::Attacker)));
    assert!((shots as f64 / MAX_UNITS_PER_SIDE as f64 - 1250.0).abs() < 0.01);
}

#[test]
fn battle_without_damage_is_a_draw() {
    let final_state = fight_once(
        Ruleset::CLASSIC,
        &create_duel(json!({"espionage_probe": MAX_UNITS_PER_SIDE}), json!({"espionage_probe": 7})),
    );
    assert_eq!((final_state.rounds, final_state.winner(), &final_state.survivors.defender[..]), (6, None, &[7][..]));
}

#[test]
fn no_round_is_fought_against_an_empty_side() {
    let raid = fight_once(Ruleset::MWARFARE, &create_duel(json!({"cruiser": 1}), json!({"cruiser": 0})));
    assert_eq!((raid.rounds, raid.winner()), (0, Some(Side::Attacker)));
    assert_eq!(fight_once(Ruleset::MWARFARE, &create_duel(json!({}), json!({}))).winner(), None);
}

#[test]
fn out_of_range_rapidfire_is_refused() {
    let mut table = fixtures::load_classic_table();
    assert!(
        [0.0, -3.0, 1e9, f64::INFINITY, f64::NAN, 2.5].iter().all(|&shots| table.set_rapidfire(0, 0, shots).is_err())
    );
}

#[test]
fn maximum_rapidfire_terminates_under_every_rule_set() {
    let mut table = fixtures::load_classic_table();
    table.set_rapidfire(2, 2, MAX_RAPIDFIRE.into()).unwrap();
    let fleets =
        fixtures::parse_fleets(&table, &create_duel(json!({"light_fighter": 1_000_000}), json!({"light_fighter": 5})));
    for rules in Ruleset::ALL {
        let battle = Battle::new(&rules, &table, &fleets).unwrap();
        let mut shots = 0;
        Engine::default()
            .fight_with_observer(&battle, &mut create_rng(1), |_, shot_counts| shots += shot_counts.attacker)
            .unwrap();
        assert!((shots as f64 / 1e6 / f64::from(MAX_RAPIDFIRE) - 1.0).abs() < 0.005, "{}: {shots}", rules.name);
    }
}

#[test]
fn battles_past_a_limit_are_refused() {
    for (attacker, method, kind, expected) in [
        (json!({"cruiser": u64::MAX, "bomber": u64::MAX}), Method::Auto, ErrorKind::LimitExceeded, "per side"),
        (json!({"cruiser": 1_000_000_000}), Method::Shots, ErrorKind::LimitExceeded, "unit by unit"),
        (json!({"rocket_launcher": 1}), Method::Auto, ErrorKind::InvalidInput, "cannot attack"),
    ] {
        let error =
            prepare_battle(Ruleset::CLASSIC, &create_duel(attacker, json!({"cruiser": 1})), method).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn each_rule_set_raises_values_by_its_own_formulas() {
    let table = fixtures::load_classic_table();
    let research = Research::from_fn(|technology| [7, 3, 9, 5, 2, 4][technology as usize]);
    let compute_stats = |rules: Ruleset, name| {
        let strength = rules.compute_stats(&table.units()[table.find_unit(name).unwrap()], research);
        [strength.attack, strength.shield, strength.hull]
    };
    // A heavy fighter is 150, 25 and 1000, and a light laser 100, 25 and 200.
    assert_eq!(compute_stats(Ruleset::CLASSIC, "heavy_fighter"), [255, 32, 1900]);
    assert_eq!(compute_stats(Ruleset::OGAMEX, "light_laser"), [170, 32, 380]);
    assert_eq!(compute_stats(Ruleset::MWARFARE, "heavy_fighter"), [255, 32, 1000]);
    assert_eq!(compute_stats(Ruleset::MWARFARE, "light_laser"), [170, 32, 350]);
    assert_eq!(compute_stats(Ruleset::MWARFARE_S2, "heavy_fighter"), [255, 32, 1000]);
    assert_eq!(compute_stats(Ruleset::MWARFARE_S2, "light_laser"), [195, 38, 350]);
}

#[test]
fn battle_with_too_many_states_is_refused_before_it_runs() {
    let create_unit = |id, hull, attack| Unit { id, name: format!("u{id}"), hull, attack, ..Unit::default() };
    let mut table = UnitTable::new(vec![create_unit(0, 10.0, 1.0), create_unit(1, MAX_UNIT_VALUE, 0.0)]).unwrap();
    table.set_rapidfire(0, 1, 10_000.0).unwrap();
    let create_side = |units| vec![Fleet { units, ..Fleet::default() }];
    let fleets =
        BySide { attacker: create_side(vec![(0, MAX_UNITS_PER_SIDE)]), defender: create_side(vec![(1, 100_000_000)]) };
    assert_eq!(Battle::new(&Ruleset::CLASSIC, &table, &fleets).unwrap_err().kind(), ErrorKind::LimitExceeded);
}

/// Prepares an example battle with every count multiplied, and every fleet repeated with increasing research.
fn prepare_scaled_example(name: &str, multiple: u64, copy_count: u32) -> tiltyard_core::Result<Battle> {
    let table = fixtures::load_classic_table();
    let fleets = fixtures::parse_fleets(&table, &fixtures::read_example(name));
    let scale_fleet = |fleet: &Fleet, level_offset: u32| Fleet {
        research: Research::from_fn(|technology| fleet.research[technology] + level_offset),
        units: fleet.units.iter().map(|&(unit, count)| (unit, count * multiple)).collect(),
        carrying: 0.0,
    };
    let scaled = BySide::from_fn(|side| {
        fleets[side].iter().flat_map(|fleet| (0..copy_count).map(|copy| scale_fleet(fleet, copy))).collect()
    });
    Battle::new(&Ruleset::CLASSIC, &table, &scaled)
}

#[test]
fn billion_unit_battles_are_accepted_with_four_allies_and_refused_with_sixteen() {
    for (name, multiple) in [("billion", 1), ("billion", 9000), ("uneven", 1000), ("allies", 10_000)] {
        prepare_scaled_example(name, multiple, 1).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
    assert_eq!(prepare_scaled_example("allies", 2500, 4).unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn fractional_research_applies_its_exact_percentage() {
    let table = fixtures::load_classic_table();
    let mut research = Research::default();
    research.set_level(Technology::Weapons, Technology::Weapons.convert_percent_to_level(152.3));
    let battleship = &table.units()[table.find_unit("battleship").unwrap()];
    assert_eq!(Ruleset::CLASSIC.compute_stats(battleship, research).attack, 2523);
}
