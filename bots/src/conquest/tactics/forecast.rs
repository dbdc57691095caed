//! Forecasts each planet's owner and garrison, assuming that the fleets in flight arrive and no others are sent.
//!
//! Growth, reinforcement and capture call the engine's rules. Two simplifications remain: natives are ignored, since
//! the bots attack only staked planets, and live arrivals use the alpha rule, without orbits, tax or changes to upkeep.

use super::SeatSet;
use tiltyard_core::Seat;
use tiltyard_core::conquest::{MAX_GARRISON, Map, Planet, PlanetId, Ships, Time, compute_combined_attack_stat};

/// The factor by which a defence must exceed the break-even size, because the attacker wins a tie.
const SAFETY_FACTOR: f32 = 1.05;

/// A fleet that is expected to arrive at a planet.
#[derive(Clone, Copy, Debug)]
pub struct ExpectedArrival {
    pub arrival_time: Time,
    pub owner: Seat,
    pub ships: Ships,
    pub attack: u32,
}

/// The predicted outcome of the expected attacks on a planet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefenceOutcome {
    /// The planet is held, even if `spare` ships leave now.
    Holds { spare: Ships },
    /// The planet is captured at `arrival_time`, with `shortfall` too few ships.
    Falls { arrival_time: Time, shortfall: Ships },
}

/// The predicted timeline of every planet.
#[derive(Clone, Debug, Default)]
pub struct Forecast {
    current_planets: Vec<Planet>,
    /// For each planet, its expected arrivals in time order, each with the planet's state immediately afterwards.
    timelines: Vec<Vec<(ExpectedArrival, Planet)>>,
    /// For each planet, its owner after the last expected arrival.
    final_owners: Vec<Option<Seat>>,
    /// For each planet, its defence outcome. Valid only for allied planets with expected arrivals.
    defence_outcomes: Vec<DefenceOutcome>,
    allies: SeatSet,
}

impl Forecast {
    /// Rebuilds the forecast from the current `planets` and the expected `arrivals`, each with its destination.
    pub fn rebuild_timelines(
        &mut self,
        map: &Map,
        planets: &[Planet],
        allies: SeatSet,
        arrivals: impl Iterator<Item = (PlanetId, ExpectedArrival)>,
    ) {
        planets.clone_into(&mut self.current_planets);
        self.timelines.resize_with(planets.len(), Vec::new);
        self.timelines.iter_mut().for_each(Vec::clear);
        self.final_owners.clear();
        self.final_owners.extend(planets.iter().map(|planet| planet.owner));
        self.defence_outcomes.resize(planets.len(), DefenceOutcome::Holds { spare: 0 });
        self.allies = allies;
        arrivals.for_each(|(to, arrival)| self.insert_arrival(map, to, arrival));
        for id in map.iter_ids() {
            if !self.timelines[id.index()].is_empty() {
                self.simulate_timeline(map, id);
            }
        }
    }

    /// Adds an expected arrival at `to`, and updates that planet's forecast.
    pub fn add_arrival(&mut self, map: &Map, to: PlanetId, arrival: ExpectedArrival) {
        self.insert_arrival(map, to, arrival);
        self.simulate_timeline(map, to);
    }

    /// Removes `ships` from planet `from` now, and updates its forecast.
    pub fn remove_ships(&mut self, map: &Map, from: PlanetId, ships: Ships) {
        self.current_planets[from.index()].ships -= ships;
        self.simulate_timeline(map, from);
    }

    /// The current state of planet `id`, minus the ships already ordered to leave.
    #[inline]
    pub fn get_current_planet(&self, id: PlanetId) -> &Planet {
        &self.current_planets[id.index()]
    }

    /// The state of planet `id` that a fleet arriving at `time` would find.
    #[inline]
    pub fn predict_planet(&self, map: &Map, id: PlanetId, time: Time) -> Planet {
        let earlier = self.timelines[id.index()].iter().rfind(|(arrival, _)| arrival.arrival_time <= time);
        map.rules().advance_planet(&map[id], earlier.map_or(self.get_current_planet(id), |(_, after)| after), time)
    }

    /// The owner of planet `id` after all expected arrivals.
    #[inline]
    pub fn get_final_owner(&self, id: PlanetId) -> Option<Seat> {
        self.final_owners[id.index()]
    }

    /// The predicted defence outcome of allied planet `id`.
    #[inline]
    pub fn get_defence_outcome(&self, id: PlanetId) -> DefenceOutcome {
        let has_no_arrivals = self.timelines[id.index()].is_empty();
        if has_no_arrivals {
            DefenceOutcome::Holds { spare: self.get_current_planet(id).ships }
        } else {
            self.defence_outcomes[id.index()]
        }
    }

    #[inline]
    fn insert_arrival(&mut self, map: &Map, to: PlanetId, arrival: ExpectedArrival) {
        let timeline = &mut self.timelines[to.index()];
        let index = timeline.iter().filter(|(earlier, _)| earlier.arrival_time < arrival.arrival_time).count();
        match timeline.get_mut(index) {
            Some((other, _))
                if map.rules().is_live()
                    && (other.arrival_time, other.owner) == (arrival.arrival_time, arrival.owner) =>
            {
                other.merge_wave(&arrival);
            }
            _ => timeline.insert(index, (arrival, Planet::default())),
        }
    }

    fn simulate_timeline(&mut self, map: &Map, id: PlanetId) {
        let rules = map.rules();
        let stats = &map[id];
        let mut planet = *self.get_current_planet(id);
        let is_allied = self.allies.contains(planet.owner);
        let mut outcome = DefenceOutcome::Holds { spare: planet.ships };
        for (arrival, after) in &mut self.timelines[id.index()] {
            planet = Planet {
                last_updated: arrival.arrival_time,
                ..rules.advance_planet(stats, &planet, arrival.arrival_time)
            };
            if let DefenceOutcome::Holds { spare } = outcome
                && is_allied & !self.allies.contains(arrival.owner) & planet.active
            {
                let ratio = rules.size_factor.compute_break_even_ratio(arrival.attack, stats.defense) as f32;
                let required_ships = (arrival.ships as f32 / ratio * SAFETY_FACTOR) as Ships;
                outcome = match planet.ships.checked_sub(required_ships) {
                    Some(surplus) => DefenceOutcome::Holds { spare: spare.min(surplus) },
                    None => DefenceOutcome::Falls {
                        arrival_time: arrival.arrival_time,
                        shortfall: required_ships - planet.ships,
                    },
                };
            }
            let is_gift = rules.is_live() && self.allies.contains(arrival.owner) && self.allies.contains(planet.owner);
            if is_gift || planet.owner == Some(arrival.owner) {
                planet.add_ships(arrival.ships);
            } else {
                rules.attack_garrison(stats, &mut planet, arrival.owner, arrival.ships, arrival.attack);
            }
            *after = planet;
        }
        self.final_owners[id.index()] = planet.owner;
        self.defence_outcomes[id.index()] = outcome;
    }
}

impl ExpectedArrival {
    /// Merges `other` into this arrival, as a wave of the same combined attack.
    fn merge_wave(&mut self, other: &Self) {
        self.attack = compute_combined_attack_stat([(self.ships, self.attack), (other.ships, other.attack)]);
        self.ships = self.ships.saturating_add(other.ships).min(MAX_GARRISON);
    }
}
