//! Tests of the match format, and of the contract rules that no recorded game covers.

use crate::{parse_values, start_match};
use tiltyard_core::conquest::{AllianceId, DAY, Dispatch, FleetId, HOUR, Match, Message, Order, PlanetId, Rejection};
use tiltyard_core::conquest::{START, Setup, TOKEN};
use tiltyard_core::{Game, Seat};

const FIRST_SEAT: Seat = Seat(0);
const SECOND_SEAT: Seat = Seat(1);

fn build_send(from: PlanetId, to: PlanetId, ships: u32) -> Order {
    Order::Send { from, to, ships }
}

fn find_home(game: &Match, seat: Seat) -> PlanetId {
    game.observe(seat).my_planets().next().unwrap().0
}

fn advance_until(game: &mut Match, time: u32) {
    while game.now() < time {
        game.advance();
    }
}

#[test]
fn initial_wealth_is_equal_except_for_first_seat_bonus() {
    for seed in 0..50 {
        let game = start_match("handbook", "seats=5 first_seat_bonus=7", seed);
        let compute_wealth = |seat| game.compute_banked(seat) + game.compute_staked(seat);
        assert!(Seat::all(5).skip(1).all(|seat| compute_wealth(seat) + 7 * TOKEN == compute_wealth(FIRST_SEAT)));
        assert!(
            Seat::all(5)
                .all(|seat| game.observe(seat).my_planets().count() == 3 && game.compute_banked(seat) >= 80 * TOKEN)
        );
    }
}

#[test]
fn contested_stake_is_won_by_each_seat_on_half_of_the_seeds() {
    let wins = (0..400).filter(|&seed| {
        let mut game = start_match("handbook", "spare_tokens=200", seed);
        let planet = game
            .map()
            .iter_ids()
            .find(|&id| game.observe(FIRST_SEAT).compute_garrison_if_staked(id).is_some())
            .unwrap();
        game.apply(&[vec![Order::Stake { planet }], vec![Order::Stake { planet }]]);
        game.world().get_stored_planet(planet).owner == Some(FIRST_SEAT)
    });
    assert!((165..=235).contains(&wins.count()));
}

#[test]
fn staking_another_seats_planet_is_allowed_only_if_it_is_unstaked_and_empty() {
    let mut game = start_match("handbook", "homes=1 spare_tokens=200", 1);
    let origin = find_home(&game, SECOND_SEAT);
    let is_stakeable = |id: &&PlanetId| game.observe(FIRST_SEAT).compute_garrison_if_staked(**id).is_some();
    let planet = *game.map().neighbours(origin).iter().find(is_stakeable).unwrap();
    game.advance();
    game.apply(&[]);
    assert_eq!(game.apply_order(FIRST_SEAT, &Order::Stake { planet: origin }), Err(Rejection::AlreadyStaked));

    advance_until(&mut game, 2 * DAY);
    game.apply_order(SECOND_SEAT, &build_send(origin, planet, game.get_planet(origin).ships)).unwrap();
    let arrival_time = game.now() + game.map().get_travel_time(origin, planet);
    advance_until(&mut game, arrival_time);
    assert_eq!(game.apply_order(FIRST_SEAT, &Order::Stake { planet }), Err(Rejection::Occupied));

    game.apply_order(SECOND_SEAT, &build_send(planet, origin, game.get_planet(planet).ships)).unwrap();
    assert_eq!(game.get_planet(planet).owner, Some(SECOND_SEAT));
    assert_eq!(game.apply_order(FIRST_SEAT, &Order::Stake { planet }), Ok(()));
    assert_eq!(game.get_planet(planet).owner, Some(FIRST_SEAT));
}

#[test]
fn an_exit_scores_in_full_and_a_team_scores_its_sum() {
    let mut game = start_match("handbook", "seats=3 homes=1", 1);
    let planet = find_home(&game, FIRST_SEAT);
    let wallet = game.compute_banked(FIRST_SEAT);
    let stake = game.map()[planet].stake;
    game.apply_order(FIRST_SEAT, &Order::Exit { planet }).unwrap();
    advance_until(&mut game, START + 3 * DAY);
    assert_eq!(game.score(FIRST_SEAT), (wallet + stake / 4) as f64 / TOKEN as f64);
    game.advance();
    assert_eq!(game.score(FIRST_SEAT), (wallet + stake) as f64 / TOKEN as f64);
    game.apply_order(FIRST_SEAT, &Order::Withdraw).unwrap();
    assert_eq!(game.observe(FIRST_SEAT).get_wallet(FIRST_SEAT), wallet + stake);
    game.set_teams([0, 1, 0]);
    assert_eq!(game.score(Seat(2)), game.compute_seat_score(FIRST_SEAT) + game.compute_seat_score(Seat(2)));
}

#[test]
fn message_is_delivered_only_to_its_recipient_at_the_next_decision() {
    let mut game = start_match("handbook", "seats=3", 1);
    let count_messages =
        |game: &Match| Seat::all(3).map(|seat| game.observe(seat).iter_inbox().count()).collect::<Vec<_>>();
    game.apply_order(FIRST_SEAT, &Order::Tell { to: SECOND_SEAT, message: Message::OfferTruce { until: DAY } })
        .unwrap();
    for expected in [[0, 0, 0], [0, 1, 0], [0, 0, 0]] {
        assert_eq!(count_messages(&game), expected);
        game.advance();
    }
}

#[test]
fn lost_fleet_remains_visible_to_other_seats() {
    let mut game = start_match("handbook", "missed_reveal=1", 1);
    game.apply_order(FIRST_SEAT, &build_send(find_home(&game, FIRST_SEAT), find_home(&game, SECOND_SEAT), 10)).unwrap();
    game.advance_by(u32::MAX);
    assert_eq!(
        (game.observe(FIRST_SEAT).iter_my_fleets().count(), game.observe(SECOND_SEAT).other_fleets().len()),
        (0, 1)
    );
}

#[test]
fn reveal_delay_is_limited_to_the_reveal_window() {
    let mut game = start_match("live", "decision_hours=0.25", 1);
    game.apply_order(FIRST_SEAT, &build_send(find_home(&game, FIRST_SEAT), find_home(&game, SECOND_SEAT), 10)).unwrap();
    let arrival = game.observe(FIRST_SEAT).iter_my_fleets().next().unwrap().due;
    let build_delay = |delay| Order::Delay { fleet: FleetId(0), delay };
    assert_eq!(game.apply_order(SECOND_SEAT, &build_delay(HOUR)), Err(Rejection::NoSuchFleet));
    assert_eq!(game.apply_order(FIRST_SEAT, &build_delay(12 * HOUR)), Err(Rejection::TooLate));
    game.apply_order(FIRST_SEAT, &build_delay(11 * HOUR)).unwrap();
    advance_until(&mut game, arrival + 5 * HOUR);
    game.apply_order(FIRST_SEAT, &build_delay(0)).unwrap();
    game.advance();
    assert_eq!(game.observe(SECOND_SEAT).iter_arrivals().count(), 1);
}

#[test]
fn rejected_wave_is_retried_after_the_combined_attack_closes() {
    for decision_hours in [0.1, 24.0] {
        let mut game = start_match(
            "live",
            &format!("speed_up=100 cap_duration=0 time_per_distance=4 days=1 decision_hours={decision_hours}"),
            1,
        );
        let fleet = Dispatch {
            wanted: 600,
            ..Dispatch::new(find_home(&game, FIRST_SEAT), find_home(&game, SECOND_SEAT), 40_000)
        };
        game.apply(&[vec![Order::Dispatch(fleet), Order::Dispatch(Dispatch { ships: 1, delay: 2000, ..fleet })]]);
        if decision_hours < 1.0 {
            advance_until(&mut game, 2601);
            assert_eq!(game.observe(FIRST_SEAT).iter_my_fleets().map(|own| own.due).collect::<Vec<_>>(), [600 + 2700]);
        }
        game.advance_by(u32::MAX);
        assert_eq!(game.observe(SECOND_SEAT).other_fleets().len(), 0);
    }
}

#[test]
fn the_pause_stops_orders_completes_exits_and_strands_fleets() {
    let mut game = start_match("live", "bootstrap_end=7200", 1);
    let first_home = find_home(&game, FIRST_SEAT);
    let second_home = find_home(&game, SECOND_SEAT);
    game.apply(&[vec![build_send(first_home, second_home, 10)], vec![Order::Exit { planet: second_home }]]);
    game.advance();
    assert_eq!(game.compute_withdrawable(SECOND_SEAT), game.map()[second_home].stake);
    for order in [
        build_send(first_home, second_home, 1),
        Order::Stake { planet: second_home },
        Order::Transfer { planet: first_home, to: SECOND_SEAT },
    ] {
        assert_eq!(game.apply_order(FIRST_SEAT, &order), Err(Rejection::Paused));
    }
    advance_until(&mut game, 7200 + DAY);
    game.apply_order(FIRST_SEAT, &build_send(first_home, second_home, 20)).unwrap();
    game.advance_by(u32::MAX);
    assert_eq!(game.observe(SECOND_SEAT).other_fleets().iter().map(|fleet| fleet.ships).collect::<Vec<_>>(), [10]);
}

#[test]
fn a_player_joins_four_alliances_at_most_and_none_under_the_handbook() {
    let join_alliance =
        |game: &mut Match, number| game.apply_order(FIRST_SEAT, &Order::Join { alliance: AllianceId(number) });
    let mut game = start_match("live", "", 1);
    assert!((0..4).all(|number| join_alliance(&mut game, number).is_ok()));
    assert_eq!(
        [join_alliance(&mut game, 0), join_alliance(&mut game, 4)],
        [Err(Rejection::AlreadyMember), Err(Rejection::TooManyAlliances)]
    );
    assert_eq!(join_alliance(&mut start_match("handbook", "", 1), 0), Err(Rejection::NotInTheseRules));
}

#[test]
fn spreads_scale_the_deviation_of_stats_from_the_mean() {
    let real = start_match("handbook", "", 1);
    let changed = start_match("handbook", "attack_spread=2 defense_spread=0 defense_mean=9000", 1);
    for (real, changed) in real.map().planets().iter().zip(changed.map().planets()) {
        assert_eq!((changed.attack, changed.defense, changed.x), (2 * real.attack - 7000, 9000, real.x));
    }
}

#[test]
fn invalid_parameter_values_give_errors_with_a_remedy() {
    for (overrides, expected) in [
        ("attack_spread=2 attack_mean=6000", "lower the spread or raise the mean"),
        ("days=3650 decision_hours=0.1", "lower `days`"),
        ("bootstrap_end=9 infinity_start=5", "raise `infinity_start`"),
        ("teams=aa", "one team"),
        ("teams=2", "one letter per player"),
        ("genesis=0x12", "64 hex digits"),
        ("stake_table=D", "A, B, C or 16"),
    ] {
        assert!(
            Setup::new("live", &parse_values(overrides)).unwrap_err().to_string().contains(expected),
            "{overrides}"
        );
    }
}

#[test]
fn orders_round_trip_through_json() {
    let truce = Order::Tell { to: SECOND_SEAT, message: Message::OfferTruce { until: 9 } };
    let plain = r#"{"order":"send","from":3,"to":7,"ships":40}"#;
    for (order, json) in [
        (Order::Dispatch(Dispatch::new(PlanetId(3), PlanetId(7), 40)), plain),
        (Order::Withdraw, r#"{"order":"withdraw"}"#),
        (truce, r#"{"order":"tell","to":1,"message":{"say":"offer_truce","until":9}}"#),
    ] {
        assert_eq!(serde_json::to_string(&order).unwrap(), json);
        assert_eq!(serde_json::from_str::<Order>(json).unwrap(), order);
    }
    assert_eq!(serde_json::to_string(&build_send(PlanetId(3), PlanetId(7), 40)).unwrap(), plain);
}
