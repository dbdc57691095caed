//! Invariants that hold for all orders and parameter values.

use crate::{RULE_SETS, fuzz_bot, parse_values, start_match};
use rand::RngExt;
use std::collections::HashMap;
use tiltyard_core::conquest::{
    ArrivalKind, Event, Losses, Match, Order, PlanetId, Recorder, Setup, SizeFactor, Tokens, list_parameters,
};
use tiltyard_core::{Game, Range, Rng, Seat, Seed, Value, Values, check_conformance};

/// Checks the conservation of tokens and ships during a match.
#[derive(Default)]
struct ConservationChecker {
    context: String,
    tokens: Option<Tokens>,
    ships_in_flight: u64,
    /// The upper bound on the total number of ships at the next decision.
    ship_limit: Option<u64>,
    /// For each planet, the maximum number of ships that a stake can add before the next decision.
    stake_yields: Vec<u64>,
    is_live: bool,
    /// The ships that each owner has lost in attacks on each planet.
    attack_losses: HashMap<(PlanetId, Seat), u64>,
    combined: u64,
}

impl Recorder for ConservationChecker {
    fn record_event(&mut self, event: Event<'_>) {
        match event {
            Event::Reached(game) => self.check_totals(game),
            Event::Ordered(_, Order::Stake { planet }, Ok(())) => {
                self.raise_ship_limit(self.stake_yields[planet.index()])
            }
            Event::Ordered(..) => {}
            Event::Launched(_, fleet) => self.ships_in_flight += u64::from(fleet.ships),
            Event::Lost(_, _, fleet) => self.ships_in_flight -= u64::from(fleet.ships),
            Event::Arrived(time, _, fleet, arrival) => {
                assert!(time >= fleet.get_arrival_time(), "{}", self.context);
                self.ships_in_flight -= u64::from(fleet.ships);
                self.combined += u64::from(arrival.acc_attack > 0);
                let input_ships = u64::from(arrival.before.ships) + u64::from(fleet.ships);
                let extra = u64::from(arrival.ships_after).saturating_sub(input_ships);
                // Only a late wave of a combined attack may exceed the sum, by the refund of earlier waves' losses.
                let attack_losses = self.attack_losses.entry((fleet.to, fleet.owner)).or_default();
                let refundable =
                    if arrival.encounter == ArrivalKind::Gift && self.is_live { *attack_losses } else { 0 };
                assert!(extra <= refundable, "{}: {arrival:?}", self.context);
                *attack_losses = *attack_losses + u64::from(arrival.fleet_loss) - extra;
                self.raise_ship_limit(extra);
            }
        }
    }
}

impl ConservationChecker {
    fn raise_ship_limit(&mut self, ships: u64) {
        self.ship_limit = self.ship_limit.map(|ship_limit| ship_limit + ships);
    }

    fn check_totals(&mut self, game: &Match) {
        let tokens = Seat::all(game.seats()).map(|seat| game.compute_banked(seat) + game.compute_staked(seat)).sum();
        assert_eq!(*self.tokens.get_or_insert(tokens), tokens, "{}", self.context);

        let ships = self.ships_in_flight + game.iter_planets().map(|planet| u64::from(planet.ships)).sum::<u64>();
        assert!(self.ship_limit.is_none_or(|ship_limit| ships <= ship_limit), "{}", self.context);
        let rules = game.map().rules();
        // Add one ship for the rounding of production, and one second of production for the rounding of upkeep.
        let yields =
            game.map().planets().iter().map(|stats| rules.compute_production(stats, game.framing().period + 1) + 2);
        let produced: u64 =
            yields.clone().zip(game.iter_planets()).map(|(ships, planet)| ships * u64::from(planet.active)).sum();
        self.stake_yields = yields.map(|ships| ships + u64::from(rules.acquire_ships)).collect();
        self.ship_limit = Some(ships + produced);
    }
}

fn play_checked_match(setup: &Setup, context: String, seed: u64) -> ConservationChecker {
    let mut checker =
        ConservationChecker { context, is_live: setup.rules().is_live(), ..ConservationChecker::default() };
    setup
        .start(Seed(seed), setup.get_seat_count())
        .unwrap()
        .play_to_end(&mut fuzz_bot::create_table(seed, setup.get_seat_count()), Some(&mut checker));
    checker
}

#[test]
fn tokens_are_conserved_and_ships_come_only_from_production_and_stakes() {
    let mut rng = Rng::new(1);
    let mut combined = 0;
    for base in RULE_SETS {
        for seed in 0..300 {
            let (setup, overrides) = fuzz_bot::sample_setup(base, &mut rng);
            combined += play_checked_match(&setup, format!("{base}, seed {seed}, {overrides:?}"), seed).combined;
        }
    }
    assert!(combined > 100, "random play should reach combined attacks");
}

#[test]
fn invariants_hold_at_the_limits_of_every_parameter() {
    for base in ["handbook", "live"] {
        for parameter in list_parameters(base).unwrap() {
            let limits = match parameter.range {
                Range::Real(low, high) => [Value::Real(low), Value::Real(high)],
                Range::Whole(low, high) => [Value::Whole(low), Value::Whole(high)],
                _ => continue,
            };
            for limit in limits {
                let overrides = Values::from([(parameter.name.clone(), limit)]);
                assert!(
                    play_checked_match(&Setup::new(base, &overrides).unwrap(), format!("{base}, {overrides:?}"), 1)
                        .tokens
                        .is_some()
                );
            }
        }
    }
}

#[test]
fn maximum_parameter_values_do_not_overflow() {
    let overrides = "production_scale=100 speed_up=1000 acquire_ships=1000000000 upkeep_rate=10000 days=3650 \
               decision_hours=240 stake_multiplier=1000000 spare_tokens=1000000 planets=8 attack_mean=70000";
    for (base, cap) in [("alpha2", 2_592_000), ("live", 2_592_000), ("live", 1), ("live", 0), ("handbook", 0)] {
        let setup = Setup::new(base, &parse_values(&format!("{overrides} cap_duration={cap}"))).unwrap();
        assert!(
            (0..20).all(|seed| play_checked_match(&setup, format!("{base}, cap {cap}, seed {seed}"), seed)
                .tokens
                .is_some())
        );
    }
}

#[test]
fn rejected_order_leaves_the_state_unchanged() {
    let mut rng = Rng::new(2);
    let mut rejected_count = 0;
    for base in RULE_SETS {
        let mut game = start_match(base, "planets=12 seats=3 homes=2", 3);
        let mut table = fuzz_bot::create_table(3, 3);
        // Force the map's lazy route tables, whose initialisation would change the debug output.
        game.map().iter_ids().for_each(|id| assert!(!game.map().neighbours(id).is_empty()));
        while !game.is_over() {
            let before = format!("{game:?}");
            let order = fuzz_bot::sample_order(&game.observe(Seat(0)), &mut rng);
            if game.apply_order(Seat(0), &order).is_err() {
                assert_eq!(format!("{game:?}"), before, "{order:?}");
                rejected_count += 1;
            }
            table.play_decision(&mut game);
        }
    }
    assert!(rejected_count > 100);
}

#[test]
fn hidden_destination_does_not_leak_into_observations_or_samples() {
    for base in RULE_SETS {
        for seed in 0..10 {
            let mut game = start_match(base, "planets=16 homes=4", seed);
            let mut table = fuzz_bot::create_table(seed, 2);
            (0..seed).for_each(|_| table.play_decision(&mut game));
            let observation = game.observe(Seat(0));
            let Some((from, _)) = observation.my_planets().find(|(_, home)| home.ships > 0 && !home.is_exiting())
            else {
                continue;
            };
            let [near, far] = [8, 14].map(|rank| game.map().neighbours(from)[rank]);
            let arrival = game.now() + game.map().get_travel_time(from, near);
            let mut games = [near, far].map(|to| {
                let mut game = game.clone();
                game.apply(&[vec![Order::Send { from, to, ships: 1 }]]);
                game
            });
            while games[0].now() < arrival {
                let views = games.each_ref().map(|game| game.observe(Seat(1)));
                assert_eq!(serde_json::to_value(views[0]).unwrap(), serde_json::to_value(views[1]).unwrap());
                let samples = views.map(|view| Match::sample(&view, &mut Rng::new(5)));
                assert!(format!("{:?}", samples[0]) == format!("{:?}", samples[1]), "{base}, seed {seed}");
                games.iter_mut().for_each(Game::advance);
            }
        }
    }
}

#[test]
fn every_rule_set_passes_the_conformance_check() {
    for base in RULE_SETS {
        let game = start_match(base, "planets=12 seats=3 homes=2 days=8 missed_reveal=0.2", 4);
        assert_eq!(check_conformance(game, &mut fuzz_bot::create_table(4, 3), &mut Rng::new(4)), Ok(()), "{base}");
    }
}

#[test]
fn no_seat_has_an_advantage_in_mirror_matches() {
    const MATCHES: u64 = 3000;
    for (base, seats) in [("handbook", 2), ("live", 3)] {
        let setup = Setup::new(base, &parse_values("planets=12 homes=2 days=6")).unwrap();
        let mut wins = vec![0.0; seats];
        for seed in 0..MATCHES {
            let mut game = setup.start(Seed(seed), seats).unwrap();
            fuzz_bot::create_table(seed, seats).play(&mut game);
            let beats_all = |seat| Seat::all(seats).all(|other| other == seat || game.score(seat) > game.score(other));
            Seat::all(seats).for_each(|seat| wins[seat.index()] += f64::from(beats_all(seat)));
        }
        let decided = wins.iter().sum::<f64>();
        let expected_share = 1.0 / seats as f64;
        let deviation = (decided * expected_share * (1.0 - expected_share)).sqrt();
        assert!(wins.iter().all(|wins| (wins - decided * expected_share).abs() < 3.5 * deviation), "{base}: {wins:?}");
    }
}

#[test]
fn rollout_does_not_allocate_after_warm_up() {
    for base in ["handbook", "live"] {
        let mut game = start_match(base, "planets=16", 6);
        let mut table = fuzz_bot::create_table(6, 2);
        (0..20).for_each(|_| table.play_decision(&mut game));
        let mut scratch = game.clone();
        let mut run_rollout = || {
            let observation = game.observe(Seat(0));
            let rng = &mut Rng::new(6);
            observation.sample_state_into(&mut scratch, rng, |fleet, _| {
                observation.get_possible_destinations(fleet).first().copied()
            });
            while !scratch.is_over() {
                scratch.apply_order(Seat(0), &fuzz_bot::sample_order(&scratch.observe(Seat(0)), rng)).ok();
                scratch.advance();
            }
        };
        // The queue swaps its buffers, so several rollouts are needed to grow them all.
        (0..20).for_each(|_| run_rollout());
        assert_eq!(allocation_counter::measure(run_rollout).count_total, 0, "{base}");
    }
}

/// The reference implementation of the combat formula, in 128-bit arithmetic.
fn resolve_reference_fight(millionths: u32, attackers: u32, defenders: u32, attack: u32, defense: u32) -> Losses {
    let compute_damage = |sides: [u32; 5]| {
        let [s, n, m, p, q] = sides.map(u128::from);
        n * (1_000_000 - s + s * n / m) * p / (q * 1_000_000)
    };
    match compute_damage([millionths, attackers, defenders, attack, defense]) {
        attacker_damage if attacker_damage < defenders.into() => {
            Losses { attacker: attackers, defender: attacker_damage as u32 }
        }
        _ => {
            let defender_damage = compute_damage([millionths, defenders, attackers, defense, attack]) as u32;
            Losses { attacker: defender_damage.min(attackers - 1), defender: defenders }
        }
    }
}

#[test]
fn fights_and_minimum_winning_fleets_match_the_reference_formula() {
    let rng = &mut Rng::new(7);
    for _ in 0..200_000 {
        let [attackers, defenders, attack, defense] =
            [(); 4].map(|()| (rng.random::<u32>() >> rng.random_range(0..32)).max(1));
        let millionths = [0, 1, 500_000, 1_000_000, rng.random_range(0..1_000_000)][rng.random_range(0..5)];
        let formula = SizeFactor::from_millionths(millionths).unwrap();
        let resolve_reference = |attackers| resolve_reference_fight(millionths, attackers, defenders, attack, defense);
        assert_eq!(formula.resolve_fight(attackers, defenders, attack, defense), resolve_reference(attackers));
        let smallest = formula.compute_min_winning_fleet(defenders, attack, defense);
        assert!(smallest == u32::MAX || resolve_reference(smallest).defender == defenders);
        assert!(smallest == 1 || resolve_reference(smallest - 1).defender < defenders);
    }
}
