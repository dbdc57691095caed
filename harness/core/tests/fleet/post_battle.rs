//! Worked examples of rebuilding, debris, moons and loot.

use super::*;

fn fight_and_settle(rules: Ruleset, battle: &Value, planet: Planet, seed: u64) -> (BattleState, PostBattleResult) {
    let battle = prepare_battle(rules, battle, Method::Auto).unwrap();
    let mut rng = create_rng(seed);
    let final_state = Engine::default().fight(&battle, &mut rng).unwrap().clone();
    let mut post_battle = PostBattleResult::default();
    post_battle.compute_result(&battle, &final_state, &planet, &mut rng);
    (final_state, post_battle)
}

fn create_planet(metal: f64, crystal: f64, deuterium: f64) -> Planet {
    Planet { resources: Resources::new(metal, crystal, deuterium), ..Planet::default() }
}

#[test]
fn defense_technology_protects_a_share_of_daily_production_in_mwarfare_alone() {
    let mut raid = create_duel(json!({"large_cargo": 100}), json!({}));
    raid["defenders"][0]["tech"] = json!({"defense": 6});
    let planet = Planet {
        production: Resources::new(100_000.0, 50_000.0, 40_000.0),
        ..create_planet(200_001.0, 80_000.0, 9_000.0)
    };
    // 30% of the daily production is protected: 30,000, 15,000 and 12,000.
    assert_eq!(fight_and_settle(Ruleset::MWARFARE, &raid, planet, 1).1.loot, [Resources::new(85_000.0, 32_500.0, 0.0)]);
    assert_eq!(
        fight_and_settle(Ruleset::CLASSIC, &raid, planet, 1).1.loot,
        [Resources::new(100_000.0, 40_000.0, 4_500.0)]
    );
}

#[test]
fn insufficient_capacity_is_filled_sequentially_or_evenly() {
    let compute_loot = |rules, planet| {
        fight_and_settle(rules, &create_duel(json!({"small_cargo": 6}), json!({})), planet, 1).1.loot[0]
    };
    let planet = create_planet(200_000.0, 4_000.0, 100_000.0);
    assert_eq!(compute_loot(Ruleset::CLASSIC, planet), Resources::new(10_000.0, 2_000.0, 18_000.0));
    assert_eq!(compute_loot(Ruleset::MWARFARE, planet), Resources::new(14_000.0, 2_000.0, 14_000.0));
    // The five steps leave space unused while metal remains, even where all of it would fit.
    assert_eq!(compute_loot(Ruleset::CLASSIC, create_planet(50_000.0, 0.0, 0.0)).metal, 20_000.0);
    assert_eq!(compute_loot(Ruleset::OGAMEX, create_planet(50_000.0, 0.0, 0.0)).metal, 25_000.0);
}

#[test]
fn loot_is_limited_to_the_survivors_free_capacity() {
    let mut raid = create_duel(json!({"small_cargo": 1, "light_fighter": 40}), json!({"gauss_cannon": 2}));
    raid["attackers"][0]["carrying"] = json!(100);
    let mut wins_without_cargo = 0;
    for seed in 0..300 {
        let (final_state, post_battle) = fight_and_settle(Ruleset::CLASSIC, &raid, create_planet(1e6, 1e6, 1e6), seed);
        let [cargo, fighters] = final_state.survivors.attacker[..] else { panic!() };
        let won = final_state.winner() == Some(Side::Attacker);
        assert_eq!(
            post_battle.loot[0].compute_total(),
            if won { (5000 * cargo + 50 * fighters - 100) as f64 } else { 0.0 }
        );
        wins_without_cargo += u32::from(won && cargo == 0);
    }
    assert!(wins_without_cargo > 0);
}

#[test]
fn allies_fight_with_their_own_research_and_have_their_own_losses_and_loot() {
    let create_ally =
        |level| json!({"tech": {"weapons": level, "shielding": level, "armour": level}, "units": {"cruiser": 5000}});
    let raid = json!({"attackers": [create_ally(15), create_ally(3)], "defenders": [{"units": {"battleship": 3000}}]});
    let battle = prepare_battle(Ruleset::CLASSIC, &raid, Method::Auto).unwrap();
    assert_eq!(
        battle.get_stacks(Side::Attacker).iter().map(|stack| stack.stats.attack).collect::<Vec<_>>(),
        [1000, 520]
    );
    let (final_state, post_battle) = fight_and_settle(Ruleset::CLASSIC, &raid, create_planet(1e9, 1e9, 1e9), 1);
    assert!(post_battle.losses.attacker[0].compute_total() * 2.0 < post_battle.losses.attacker[1].compute_total());
    for (loot, &survivors) in post_battle.loot.iter().zip(&final_state.survivors.attacker) {
        assert!((0.0..=3.0).contains(&(800.0 * survivors as f64 - loot.compute_total())));
    }
}

#[test]
fn winner_is_decided_before_defences_are_rebuilt() {
    let raid = create_duel(json!({"deathstar": 50}), json!({"rocket_launcher": 100}));
    for (rules, variance) in [(Ruleset::MWARFARE, 21.0), (Ruleset::OGAMEX, 21.0), (Ruleset::CLASSIC, 33.25)] {
        let battle = prepare_battle(rules, &raid, Method::Auto).unwrap();
        let mut rng = create_rng(1);
        let mut post_battle = PostBattleResult::default();
        let final_state = Engine::default().fight(&battle, &mut rng).unwrap().clone();
        assert_eq!((final_state.winner(), final_state.survivors.defender[0]), (Some(Side::Attacker), 0));
        let mut rebuilt = Sample::default();
        for _ in 0..5000 {
            post_battle.compute_result(&battle, &final_state, &Planet::default(), &mut rng);
            assert_eq!(post_battle.sum_losses(Side::Defender).metal, 2000.0 * (100 - post_battle.rebuilt[0]) as f64);
            rebuilt.0.push(post_battle.rebuilt[0] as f64);
        }
        assert!((rebuilt.mean() - 70.0).abs() < 0.8 && (rebuilt.variance() - variance).abs() < 2.0);
        assert_eq!(post_battle.debris, Resources::default());
    }
}

#[test]
fn debris_uses_the_rule_sets_rates_and_moon_chance_ignores_existing_debris() {
    let raid = create_duel(json!({"deathstar": 500}), json!({"cruiser": 90}));
    let planet_with_debris = Planet { debris: Resources::from_uniform_amount(1e9), ..Planet::default() };
    let classic = fight_and_settle(Ruleset::CLASSIC, &raid, planet_with_debris, 1).1;
    assert_eq!((classic.debris, classic.moon_chance), (Resources::new(540_000.0, 189_000.0, 0.0), Some(0.07)));
    let mwarfare = fight_and_settle(Ruleset::MWARFARE, &raid, planet_with_debris, 1).1;
    assert_eq!((mwarfare.debris, mwarfare.moon_chance), (Resources::new(1_260_000.0, 252_000.0, 18_000.0), None));
    assert_eq!(
        fight_and_settle(Ruleset::CLASSIC, &raid, Planet { moon: true, ..planet_with_debris }, 1).1.moon_chance,
        Some(0.0)
    );
    let large_battle = create_duel(json!({"deathstar": 5000}), json!({"cruiser": 900}));
    assert_eq!(fight_and_settle(Ruleset::CLASSIC, &large_battle, planet_with_debris, 1).1.moon_chance, Some(0.2));
}
