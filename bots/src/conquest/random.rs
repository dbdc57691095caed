//! `random`: gives random legal orders.

use super::Entry;
use rand::{RngExt, seq::IndexedRandom};
use tiltyard_core::conquest::{MAX_FLEET, Match, Observation, Order, PlanetId};
use tiltyard_core::{Bot, BotKind, Parameter, Rng};

pub(super) const ENTRY: Entry = Entry {
    name: "random",
    kind: BotKind::Scripted,
    help: "Stakes, sends and exits at random, within the rules.",
    parameters: || {
        let declare_probability = |name, default, help| Parameter::real(name, "", 0.0..=1.0, default, help);
        vec![
            declare_probability("send_chance", 0.15, "The chance that a planet sends a fleet at a decision."),
            declare_probability("exit_chance", 0.005, "The chance that a staked planet begins to exit at a decision."),
        ]
    },
    build: |settings| {
        Box::new(Random { send_chance: settings.real("send_chance"), exit_chance: settings.real("exit_chance") })
    },
};

struct Random {
    send_chance: f64,
    exit_chance: f64,
}

impl Bot<Match> for Random {
    fn decide(&mut self, observation: &Observation<'_>, rng: &mut Rng, orders: &mut Vec<Order>) {
        if observation.rules().is_paused(observation.now()) {
            return;
        }
        let map = observation.map();
        let own_seat = observation.seat();
        for (from, planet) in observation.my_planets().filter(|(_, planet)| !planet.is_exiting()) {
            if planet.active && rng.random_bool(self.exit_chance) {
                orders.push(Order::Exit { planet: from });
            } else if planet.ships > 0
                && rng.random_bool(self.send_chance)
                && let Some(&to) = map.neighbours(from).choose(rng)
            {
                orders.push(Order::Send { from, to, ships: rng.random_range(1..=planet.ships.min(MAX_FLEET)) });
            }
        }
        if observation.compute_withdrawable(own_seat) > 0 {
            orders.push(Order::Withdraw);
        }
        let planet = PlanetId(rng.random_range(0..map.planets().len() as u16));
        if map[planet].stake <= observation.get_wallet(own_seat)
            && observation.compute_garrison_if_staked(planet).is_some()
        {
            orders.push(Order::Stake { planet });
        }
    }
}
