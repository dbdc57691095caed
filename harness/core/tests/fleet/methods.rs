//! Checks that every method samples the distribution that the shot-by-shot rules define.

use super::*;
use rand::{RngExt, seq::SliceRandom};

fn assert_same_distribution(actual: &BTreeMap<String, Sample>, expected: &BTreeMap<String, Sample>, context: &str) {
    for ((path, actual), expected) in actual.iter().zip(expected.values()) {
        assert!(
            actual.compute_z_score(expected) < 4.5,
            "{context} {path}: means {} and {}",
            actual.mean(),
            expected.mean()
        );
        let z = actual.to_squared_deviations().compute_z_score(&expected.to_squared_deviations());
        assert!(z < 4.5, "{context} {path}: variances {} and {}", actual.variance(), expected.variance());
    }
}

/// A direct implementation of the rules, which shares no code with the engine.
fn fight_reference_implementation(table: &UnitTable, battle: &Battle, ogamex: bool, rng: &mut Rng) -> BattleState {
    // Each unit's stack, hull and shield, in hundredths.
    let mut units = BySide::from_fn(|side| {
        let mut stacks: Vec<_> = battle.get_stacks(side).iter().enumerate().collect();
        if ogamex {
            stacks.shuffle(rng);
            stacks.sort_by_key(|(_, stack)| stack.fleet);
        }
        let side_units =
            stacks.iter().flat_map(|(index, stack)| vec![(*index, 100 * stack.stats.hull, 0); stack.count as usize]);
        side_units.collect::<Vec<(usize, u64, u64)>>()
    });
    let mut rounds = 0;
    while rounds < 6 && !units.attacker.is_empty() && !units.defender.is_empty() {
        for side in Side::BOTH {
            let shooters = units[side.get_enemy()].clone();
            let targets = &mut units[side];
            targets.iter_mut().for_each(|unit| unit.2 = 100 * battle.get_stacks(side)[unit.0].stats.shield);
            for shooter in shooters.iter().map(|unit| &battle.get_stacks(side.get_enemy())[unit.0]) {
                loop {
                    let target_index = rng.random_range(0..targets.len());
                    let (stack, hull, shield) = &mut targets[target_index];
                    let target = &battle.get_stacks(side)[*stack];
                    let attack = 100 * shooter.stats.attack;
                    let cell = target.stats.shield;
                    let percent = target.stats.hull;
                    if attack < cell && ogamex {
                        break;
                    }
                    if attack >= cell || *shield == 0 {
                        if attack < *shield {
                            *shield -= if ogamex { attack } else { attack / cell * cell };
                        } else {
                            *hull = hull.saturating_sub(attack - std::mem::take(shield));
                        }
                        let explodes = match ogamex {
                            true => {
                                *hull < 70 * percent && rng.random_range(0..101) < (100 * percent - *hull) / percent
                            }
                            false => *hull <= 70 * percent && rng.random_range(0..100 * percent) >= *hull,
                        };
                        *hull *= u64::from(!explodes);
                    }
                    let rapidfire = table.get_rapidfire(shooter.unit, target.unit);
                    if if ogamex {
                        rng.random_ratio(10_000 / rapidfire, 10_000)
                    } else {
                        rng.random_ratio(1, rapidfire)
                    } {
                        break;
                    }
                }
            }
        }
        Side::BOTH.into_iter().for_each(|side| units[side].retain(|unit| unit.1 > 0));
        rounds += 1;
    }
    let count_survivors = |side, stack| units[side].iter().filter(|unit| unit.0 == stack).count() as u64;
    let survivors =
        BySide::from_fn(|side| (0..battle.get_stacks(side).len()).map(|stack| count_survivors(side, stack)).collect());
    BattleState { rounds, survivors }
}

/// Samples an integer in `0..maximum`, log-uniformly.
fn sample_log_uniform(rng: &mut Rng, maximum: f64) -> f64 {
    maximum.powf(rng.random()).floor() - 1.0
}

fn generate_random_battle(
    rng: &mut Rng,
    max_value: f64,
    max_count: f64,
    max_rapidfire: f64,
) -> (UnitTable, BySide<Vec<Fleet>>) {
    let mut create_unit = |id| Unit {
        id,
        name: format!("unit {id}"),
        hull: 1.0 + sample_log_uniform(rng, max_value),
        shield: sample_log_uniform(rng, max_value),
        attack: sample_log_uniform(rng, max_value.powf(0.7)),
        ..Unit::default()
    };
    let mut table = UnitTable::new((0..4).map(&mut create_unit).collect()).unwrap();
    for _ in 0..5 {
        table
            .set_rapidfire(rng.random_range(0..4), rng.random_range(0..4), 1.0 + sample_log_uniform(rng, max_rapidfire))
            .unwrap();
    }
    let mut create_fleet = |_| Fleet {
        research: Research::from_fn(|_| rng.random_range(0..20)),
        units: (0..2).map(|_| (rng.random_range(0..4), sample_log_uniform(rng, max_count) as u64)).collect(),
        carrying: 0.0,
    };
    (table, BySide::from_fn(|_| (0..2).map(&mut create_fleet).collect()))
}

#[test]
fn every_method_matches_the_reference_implementation_on_random_units() {
    for seed in 0..24 {
        let mut rng = create_rng(seed);
        let (table, fleets) = generate_random_battle(&mut rng, 2000.0, 200.0, 30.0);
        let rules = [Ruleset::CLASSIC, Ruleset::OGAMEX][seed as usize % 2];
        let battles =
            Method::ALL.map(|method| Battle::new(&rules, &table, &fleets).unwrap().with_method(method).unwrap());
        let final_states: Vec<_> =
            (0..400).map(|_| fight_reference_implementation(&table, &battles[0], seed % 2 == 1, &mut rng)).collect();
        let reference = collect_samples(&table, &battles[0], &final_states);
        assert_same_distribution(
            &sample_single_runs(&table, &battles[1], 400, seed),
            &reference,
            &format!("{seed} singly"),
        );
        for (battle, method) in battles.iter().zip(Method::ALL) {
            assert_same_distribution(
                &sample_engine(&table, battle, 400, seed),
                &reference,
                &format!("{seed} {method:?}"),
            );
        }
    }
}

#[test]
fn methods_agree_in_mean_and_variance_on_large_battles() {
    let table = fixtures::load_classic_table();
    let mixed = create_duel(
        json!({"light_fighter": 9000, "cruiser": 2500, "bomber": 300}),
        json!({"battleship": 1000, "rocket_launcher": 15000, "ion_cannon": 900}),
    );
    for (rules, battle, runs) in [(Ruleset::CLASSIC, &mixed, 1000), (Ruleset::MWARFARE, &mixed, 400)] {
        let sample_method =
            |method| sample_engine(&table, &prepare_battle(rules, battle, method).unwrap(), runs, method as u64);
        let shots = sample_method(Method::Shots);
        for method in [Method::Auto, Method::Volleys, Method::States] {
            assert_same_distribution(&sample_method(method), &shots, &format!("{} {method:?}", rules.name));
        }
    }
}

#[test]
fn simd_lanes_are_independent() {
    let battle = prepare_battle(Ruleset::MWARFARE, &fixtures::read_example("tiny"), Method::Auto).unwrap();
    let batch_size = battle.get_batch_size() as usize;
    let mut survivors = Vec::new();
    assert!(batch_size > 1);
    let record_survivors =
        |final_state: &BattleState| survivors.push(final_state.survivors.defender.iter().sum::<u64>() as f64);
    Engine::default().fight_many(&battle, 160_000, &mut create_rng(1), record_survivors).unwrap();
    let sums = Sample(survivors.chunks(batch_size).map(|runs| runs.iter().sum()).collect());
    assert!(
        sums.to_squared_deviations().compute_z_against(
            batch_size as f64 * Sample(survivors).variance(),
            0.0,
            f64::INFINITY
        ) < 4.0
    );
}

#[test]
fn the_methods_agree_when_every_unit_takes_hundreds_of_hits() {
    let create_unit =
        |id, hull, shield, attack| Unit { id, name: format!("u{id}"), hull, shield, attack, ..Unit::default() };
    let table = UnitTable::new(vec![create_unit(0, 1.0, 1.0, 1.0), create_unit(1, 1070.0, 20.0, 0.0)]).unwrap();
    let create_side = |units| vec![Fleet { units, ..Fleet::default() }];
    let fleets = BySide { attacker: create_side(vec![(0, 27_000)]), defender: create_side(vec![(1, 150)]) };
    let mut rules = Ruleset::CLASSIC;
    rules.rounds = 2;
    let sample_method = |method| {
        sample_engine(&table, &Battle::new(&rules, &table, &fleets).unwrap().with_method(method).unwrap(), 1000, 3)
    };
    let shots = sample_method(Method::Shots);
    assert!(
        (30.0..120.0).contains(&shots["/defender_survivors/u1"].mean()),
        "the battle must destroy some defenders but not all"
    );
    for method in [Method::Volleys, Method::States] {
        assert_same_distribution(&sample_method(method), &shots, &format!("{method:?}"));
    }
}

#[test]
fn a_trillion_lethal_shots_match_the_occupancy_distribution() {
    let shots = 1e12;
    let bins = 1e12;
    let mut rules = Ruleset::CLASSIC;
    rules.rounds = 1;
    let battle = create_duel(json!({"battleship": shots as u64}), json!({"rocket_launcher": bins as u64}));
    let samples = sample_engine(
        &fixtures::load_classic_table(),
        &prepare_battle(rules, &battle, Method::Auto).unwrap(),
        20_000,
        1,
    );
    let missed = &samples["/defender_survivors/rocket_launcher"];
    let empty = f64::exp(-shots / bins);
    let variance = bins * empty * (1.0 - (1.0 + shots / bins) * empty);
    assert!(missed.compute_z_against(bins * empty, variance, f64::INFINITY) < 4.0);
    assert!(missed.to_squared_deviations().compute_z_against(variance, 0.0, f64::INFINITY) < 4.0);
}

#[test]
fn random_battles_at_the_limits_end_without_gaining_units() {
    let mut engine = Engine::default();
    for seed in 0..100 {
        let mut rng = create_rng(seed);
        let (max_value, max_count) =
            [(300.0, MAX_UNITS_PER_SIDE as f64 / 4.0), (MAX_UNIT_VALUE, 1e4)][seed as usize / 4 % 2];
        let (table, fleets) = generate_random_battle(&mut rng, max_value, max_count, 10_000.0);
        let battle = Battle::new(&Ruleset::ALL[seed as usize % 4], &table, &fleets).unwrap();
        let final_state = engine.fight(&battle, &mut rng).unwrap();
        for side in Side::BOTH {
            assert!(
                battle
                    .get_stacks(side)
                    .iter()
                    .zip(&final_state.survivors[side])
                    .all(|(stack, &survivors)| survivors <= stack.count)
            );
        }
    }
}

#[test]
fn result_is_independent_of_the_engines_previous_battles() {
    let examples = ["tiny", "small", "medium"].map(fixtures::read_example);
    for method in Method::ALL {
        let [tiny, small, medium] =
            examples.each_ref().map(|battle| prepare_battle(Ruleset::MWARFARE, battle, method).unwrap());
        let mut used = Engine::default();
        used.fight(&medium, &mut create_rng(1)).unwrap();
        used.fight_many(&tiny, 20, &mut create_rng(1), |_| {}).unwrap();
        let collect_states = |engine: &mut Engine| {
            let mut final_states = vec![engine.fight(&small, &mut create_rng(2)).unwrap().clone()];
            engine
                .fight_many(&small, 20, &mut create_rng(3), |final_state| final_states.push(final_state.clone()))
                .unwrap();
            final_states
        };
        assert_eq!(collect_states(&mut used), collect_states(&mut Engine::default()));
    }
}
