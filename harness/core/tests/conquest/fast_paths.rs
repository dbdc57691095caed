//! Tests that compare each fast path of the engine with the general path.

use crate::{RULE_SETS, fuzz_bot, start_match};
use rand::RngExt;
use tiltyard_core::conquest::{
    Arrival, ArrivalKind, Dispatch, Event, FleetId, Match, Order, Recorder, Rejection, Time,
};
use tiltyard_core::{Game, Rng, Seat, Seed};

#[derive(Debug, Default, PartialEq)]
struct ResultLog {
    results: Vec<Result<(), Rejection>>,
    fleet_results: Vec<(FleetId, Time, Option<Arrival>)>,
}

impl Recorder for ResultLog {
    fn record_event(&mut self, event: Event<'_>) {
        match event {
            Event::Ordered(_, _, result) => self.results.push(result),
            Event::Arrived(time, id, _, &arrival) => self.fleet_results.push((id, time, Some(arrival))),
            Event::Lost(time, id, _) => self.fleet_results.push((id, time, None)),
            Event::Reached(_) | Event::Launched(..) => {}
        }
    }
}

/// Samples sends of about the size that captures a near planet, and inserts one fuzzed order.
fn sample_orders(game: &Match, seat: Seat, rng: &mut Rng) -> Vec<Order> {
    let observation = game.observe(seat);
    let sample_send = |(from, _)| {
        let to = observation.map().neighbours(from)[rng.random_range(0..3)];
        let winning_size = observation.compute_ships_to_capture(from, to, observation.now());
        Order::Send {
            from,
            to,
            ships: winning_size.saturating_sub([0, 1, 2, winning_size / 2, winning_size / 2][rng.random_range(0..5)]),
        }
    };
    let mut orders: Vec<Order> = observation.my_planets().map(sample_send).collect();
    orders.insert(rng.random_range(orders.len() / 2..=orders.len()), fuzz_bot::sample_order(&observation, rng));
    orders
}

/// Names the sender as the owner of a plain fleet. The fleet is the same, but an option rules out the fast path.
fn force_general_path(order: Order, sender: Seat) -> Order {
    match order {
        Order::Send { from, to, ships } => {
            Order::Dispatch(Dispatch { owner: Some(sender), ..Dispatch::new(from, to, ships) })
        }
        other => other,
    }
}

/// The fast path is observable: it reports a certain defeat by natives after the other arrivals of the same period.
#[test]
fn both_send_variants_take_the_fast_path_from_any_position_in_a_turn() {
    let initial = start_match("handbook", "homes=1 decision_hours=240", 1);
    let from = initial.observe(Seat(0)).my_planets().next().unwrap().0;
    let near = initial.map().neighbours(from)[0];
    let far = initial.observe(Seat(1)).my_planets().next().unwrap().0;
    let list_destinations = |order: Order, is_direct: bool| {
        let mut game = initial.clone();
        let orders = vec![Order::Withdraw, order, Order::Send { from, to: far, ships: 1 }];
        if is_direct {
            orders.iter().for_each(|order| game.apply_order(Seat(0), order).unwrap());
        } else {
            game.apply(&[orders]);
        }
        game.advance();
        game.observe(Seat(0)).iter_arrivals().map(|landing| landing.to).collect::<Vec<_>>()
    };
    let send = Order::Send { from, to: near, ships: 1 };
    for is_direct in [false, true] {
        assert_eq!(list_destinations(force_general_path(send, Seat(0)), is_direct), [near, far]);
        assert_eq!(list_destinations(send, is_direct), [far, near]);
        assert_eq!(list_destinations(Order::Dispatch(Dispatch::new(from, near, 1)), is_direct), [far, near]);
    }
}

#[test]
fn fast_send_path_matches_general_path() {
    let rng = &mut Rng::new(8);
    let mut failed_attack_count = 0;
    for (seed, base) in (0..400).zip(RULE_SETS.into_iter().cycle()) {
        let (setup, overrides) = fuzz_bot::sample_setup(base, rng);
        let mut games = [(); 2].map(|()| setup.start(Seed(seed), setup.get_seat_count()).unwrap());
        while !games[0].is_over() {
            let plain: Vec<_> =
                Seat::all(setup.get_seat_count()).map(|seat| sample_orders(&games[0], seat, rng)).collect();
            let general_orders: Vec<_> = Seat::all(setup.get_seat_count())
                .zip(&plain)
                .map(|(seat, own)| own.iter().map(|&order| force_general_path(order, seat)).collect())
                .collect();
            let [fast_result, general_result] = [(0, plain), (1, general_orders)].map(|(index, orders)| {
                let mut log = ResultLog::default();
                games[index].apply_with_recorder(&orders, &mut log);
                games[index].advance_with_recorder(1, &mut log);
                log.fleet_results.sort_by_key(|fleet_result| fleet_result.0);
                (log, games[index].iter_planets().collect::<Vec<_>>())
            });
            assert_eq!(fast_result, general_result, "{base}, seed {seed}, {overrides:?}");
            let is_failed_native_attack = |arrival: &Arrival| arrival.encounter == ArrivalKind::Natives && !arrival.won;
            failed_attack_count += fast_result
                .0
                .fleet_results
                .iter()
                .filter_map(|fleet_result| fleet_result.2)
                .filter(is_failed_native_attack)
                .count();
        }
        let [fast_result, general_result] =
            games.each_ref().map(|game| serde_json::to_value(game.observe(Seat(0))).unwrap());
        assert_eq!(fast_result, general_result, "{base}, seed {seed}, {overrides:?}");
    }
    assert!(failed_attack_count > 10_000, "{failed_attack_count}");
}

#[test]
fn neighbours_are_sorted_by_travel_time_for_every_map_size() {
    for planets in [6, 129, 130, 700] {
        let game = start_match("handbook", &format!("planets={planets}"), planets);
        let map = game.map();
        for from in map.iter_ids().step_by(5) {
            let mut others: Vec<_> = map.iter_ids().filter(|&to| to != from).collect();
            others.sort_by_key(|&to| map.get_travel_time(from, to));
            assert_eq!(map.neighbours(from), others, "{planets} planets");
        }
    }
}

#[test]
fn longer_decision_period_gives_the_same_state_without_orders() {
    let rng = &mut Rng::new(10);
    for (seed, base) in (0..80).zip(RULE_SETS.into_iter().cycle()) {
        let mut game = start_match(base, "planets=12 decision_hours=0.7 days=6", seed);
        for _ in 0..seed {
            game.apply(&[Seat(0), Seat(1)].map(|seat| sample_orders(&game, seat, rng)));
            game.advance();
        }
        let mut slow = game.clone();
        slow.extend_decision_period(rng.random_range(1..100_000));
        [&mut game, &mut slow].into_iter().for_each(|game| game.advance_by(u32::MAX));
        assert!(game.iter_planets().eq(slow.iter_planets()), "{base}, seed {seed}");
        assert_eq!(game.iter_fleets().count(), slow.iter_fleets().count(), "{base}, seed {seed}");
    }
}

#[test]
fn cached_growth_matches_the_general_advance() {
    let rng = &mut Rng::new(9);
    for (seed, base) in (0..200).zip(RULE_SETS.into_iter().cycle()) {
        let overrides = format!(
            "planets=12 production_scale={} speed_up={}",
            rng.random_range(0.0..100.0),
            [1, 7, 1000][rng.random_range(0..3)]
        );
        let mut game = start_match(base, &overrides, seed);
        let mut table = fuzz_bot::create_table(seed, 2);
        while !game.is_over() {
            table.play_decision(&mut game);
            for id in game.map().iter_ids() {
                let time = game.now().saturating_add(rng.random::<Time>() >> rng.random_range(0..32));
                let expected =
                    game.map().rules().advance_planet(&game.map()[id], game.world().get_stored_planet(id), time);
                assert_eq!(game.world().get_planet_at(id, time), expected, "{base}, seed {seed}, {overrides}");
            }
        }
    }
}
