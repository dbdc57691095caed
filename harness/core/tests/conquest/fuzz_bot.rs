//! A fuzzing bot that gives every kind of order, legal or illegal, and random setups from the full parameter ranges.

use rand::{RngExt, seq::IndexedRandom};
use tiltyard_core::conquest::{
    AllianceId, Dispatch, FleetId, GiftFilter, Match, Message, Observation, Order, PlanetId,
};
use tiltyard_core::conquest::{Setup, list_parameters};
use tiltyard_core::{Bot, Range, Rng, Seat, Seed, Table, Value, Values};

pub struct FuzzBot;

pub fn create_table(seed: u64, seats: usize) -> Table<'static, Match> {
    Table::new(Seed(seed), (0..seats).map(|_| Box::new(FuzzBot) as _))
}

impl Bot<Match> for FuzzBot {
    fn decide(&mut self, observation: &Observation<'_>, rng: &mut Rng, orders: &mut Vec<Order>) {
        orders.extend((0..4).map(|_| sample_order(observation, rng)));
    }
}

pub fn sample_order(observation: &Observation<'_>, rng: &mut Rng) -> Order {
    let now = observation.now();
    let planet_count = observation.iter_planets().len() as u16;
    let any_planet = PlanetId(rng.random_range(0..=planet_count));
    let owned_count = observation.my_planets().count().max(1);
    let own_planet = observation.my_planets().nth(rng.random_range(0..owned_count)).map_or(any_planet, |(id, _)| id);
    let seat = Seat(rng.random_range(0..=observation.get_seat_count() as u8));
    let alliance = AllianceId(rng.random_range(0..6));
    let extreme_value = *[0, 1, u32::MAX, 1 << 30, (1 << 30) - 1].choose(rng).unwrap();
    let garrison = observation.iter_planets().nth(own_planet.index()).map_or(0, |planet| planet.ships);
    // Use few targets and rounded times, so that attacks coincide and combine.
    let plain = Dispatch::new(own_planet, PlanetId(any_planet.0 % 5), rng.random_range(0..=garrison));
    let filter = *[GiftFilter::Any, GiftFilter::Allies, GiftFilter::Player(seat), GiftFilter::Alliance(alliance)]
        .choose(rng)
        .unwrap();
    match rng.random_range(0..40) {
        0..=9 => Order::Send { from: plain.from, to: plain.to, ships: plain.ships },
        10 => Order::Send { from: own_planet, to: any_planet, ships: garrison / 50 },
        11 => {
            Order::Send { from: *[own_planet, any_planet].choose(rng).unwrap(), to: any_planet, ships: extreme_value }
        }
        12..=17 => Order::Dispatch(Dispatch { wanted: (now / 86_400 + 2) * 86_400, ..plain }),
        18..=21 => Order::Dispatch(Dispatch { owner: Some(seat), gift: rng.random(), filter, ..plain }),
        22 => Order::Dispatch(Dispatch { ships: extreme_value, to: any_planet, ..plain }),
        23 => Order::Dispatch(Dispatch { wanted: extreme_value, from: any_planet, ..plain }),
        24 => Order::Dispatch(Dispatch { wanted: extreme_value, delay: 1, ..plain }),
        25 => Order::Dispatch(Dispatch { delay: extreme_value, ..plain }),
        26 | 27 => {
            let fleet = observation.iter_my_fleets().map(|own| own.id).max().unwrap_or(FleetId(extreme_value));
            Order::Delay { fleet, delay: *[extreme_value, 5000].choose(rng).unwrap() }
        }
        28..=32 => Order::Stake { planet: any_planet },
        33 => Order::Exit { planet: own_planet },
        34 => Order::Withdraw,
        35 | 36 => Order::Join { alliance },
        37 => Order::Leave { alliance },
        38 => Order::Transfer { planet: own_planet, to: seat },
        _ => Order::Tell { to: seat, message: Message::Strike { planet: any_planet, at: extreme_value } },
    }
}

/// Samples a setup of rule set `base` in which six parameters are at a limit of their range or at a random value, and
/// which has fewer than 400 decisions.
pub fn sample_setup(base: &str, rng: &mut Rng) -> (Setup, Values) {
    loop {
        let mut overrides = Values::from([("planets".to_owned(), Value::Whole(16))]);
        for parameter in list_parameters(base).unwrap().sample(rng, 6) {
            let fraction = *[0.0, 1.0, rng.random(), rng.random::<f64>() / 1000.0].choose(rng).unwrap();
            let value = match parameter.range {
                Range::Real(low, high) => Value::Real(low + fraction * (high - low)),
                Range::Whole(low, high) => Value::Whole(low + (fraction * (high - low) as f64) as i64),
                _ => continue,
            };
            overrides.insert(parameter.name.clone(), value);
        }
        let is_short = |setup: &Setup| setup.framing().end / setup.framing().period < 400;
        if let Some(setup) = Setup::new(base, &overrides)
            .ok()
            .filter(|setup| is_short(setup) && setup.check_seats(setup.get_seat_count()).is_ok())
        {
            return (setup, overrides);
        }
    }
}
