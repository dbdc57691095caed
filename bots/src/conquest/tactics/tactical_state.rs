//! One seat's analysis of a decision: the forecast, the spare ships and the attack routes.

use super::forecast::{ExpectedArrival, Forecast};
use super::planet_graph::{Edge, PlanetGraph};
use super::tracker::FleetTracker;
use super::{DefenceOutcome, EconomyPolicy, Move, SeatSet, Valuation, to_hours};
use tiltyard_core::Seat;
use tiltyard_core::conquest::{AllianceId, MAX_FLEET, Observation, Order, Planet, PlanetId, Ships, Time};

/// The minimum number of targets per planet, regardless of distance.
const MIN_TARGETS: usize = 2;
/// The maximum number of targets per planet, so that the cost is linear in the number of planets.
const MAX_TARGETS: usize = 12;

/// A route from an own planet to a staked planet that an enemy owns or is forecast to capture.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub from: PlanetId,
    pub to: PlanetId,
    /// The arrival time of a fleet sent now.
    pub arrival_time: Time,
}

/// An own planet that can send fleets.
#[derive(Clone, Copy, Debug)]
pub struct SourcePlanet {
    pub id: PlanetId,
    /// The garrison needed to stop the strongest attack that an enemy could launch now.
    pub threat: f32,
    /// The quality of the planet as an origin of attacks: its attack stat, scaled by its proximity to targets.
    pub attack_potential: f32,
}

/// One seat's analysis of the current decision. It persists between decisions, to retain the tracked fleets and its
/// buffers.
#[derive(Debug, Default)]
pub struct TacticalState {
    /// The current state of every planet.
    planets: Vec<Planet>,
    pub valuation: Valuation,
    pub tracker: FleetTracker,
    pub forecast: Forecast,
    /// The own seat, and the seats that it will not attack.
    pub allies: SeatSet,
    pub graph: PlanetGraph,
    pub sources: Vec<SourcePlanet>,
    pub routes: Vec<Route>,
    /// For each planet, the ships that the move generator may use.
    pub spare: Vec<Ships>,
    /// The latest useful arrival time: the end of the match, or the second before the pause.
    pub deadline: Time,
    /// The moves committed at this decision so far.
    pub committed: Vec<Move>,
}

impl TacticalState {
    /// Updates the state for a new decision, and finds the targets within a travel time of `reach`. No ships are spare
    /// until [`TacticalState::compute_spare_ships`] is called.
    pub fn update_state(&mut self, observation: &Observation<'_>, allies: SeatSet, reach: Time) {
        let map = observation.map();
        let rules = observation.rules();
        if self.spare.is_empty() {
            self.valuation = Valuation::new(observation);
        }
        self.spare.clear();
        self.spare.resize(map.planets().len(), 0);
        self.allies = allies;
        self.deadline = observation.framing().end;
        if rules.is_interrupted_by_pause(observation.now(), self.deadline) {
            self.deadline = rules.bootstrap_end - 1;
        }
        self.planets.resize(map.planets().len(), Planet::default());
        observation.iter_modified_planets().for_each(|(id, planet)| self.planets[id.index()] = planet);
        self.graph.update_staked_planets(&self.planets);
        self.tracker.update_fleets(observation, &self.planets, &mut self.graph, allies);
        let own_arrivals = observation
            .iter_my_fleets()
            .map(|own| (own.fleet.from, own.fleet.to, own.due, own.fleet.owner, own.fleet.ships));
        let other_arrivals = self.tracker.tracked_fleets().iter().map(|tracked| {
            let fleet = &tracked.fleet;
            let candidate = tracked.candidates[0];
            (fleet.from, candidate.to, candidate.arrival_time, fleet.owner, fleet.ships)
        });
        let to_expected_arrival = |(from, to, arrival_time, owner, ships)| {
            (to, ExpectedArrival { arrival_time, owner, ships, attack: map[from].attack })
        };
        self.forecast.rebuild_timelines(
            map,
            &self.planets,
            allies,
            own_arrivals.chain(other_arrivals).map(to_expected_arrival),
        );

        self.committed.clear();
        self.sources.clear();
        self.routes.clear();
        for (id, _) in observation.my_planets().filter(|(_, planet)| !planet.is_exiting()) {
            self.collect_attack_routes(observation, id, reach);
        }
    }

    /// The current state of planet `id`.
    #[inline]
    pub fn get_planet(&self, id: PlanetId) -> &Planet {
        &self.planets[id.index()]
    }

    fn collect_attack_routes(&mut self, observation: &Observation<'_>, id: PlanetId, reach: Time) {
        let map = observation.map();
        let stats = &observation.map()[id];
        let mut threat = 0.0_f32;
        let mut proximity = 0.0;
        let mut target_count = 0;
        for &Edge { to, travel_time } in self.graph.get_edges(map, id) {
            let planet = &self.planets[to.index()];
            if self.allies.contains(self.forecast.get_final_owner(to)) & self.allies.contains(planet.owner) {
                continue;
            }
            if target_count == MAX_TARGETS || travel_time > reach && target_count >= MIN_TARGETS {
                break;
            }
            target_count += 1;
            proximity += 1.0 / (to_hours(travel_time) + 12.0);
            if !self.allies.contains(planet.owner) && !planet.is_exiting() {
                let damage = planet.ships as f32 * map[to].attack as f32 / stats.defense as f32;
                threat = threat.max(
                    damage - self.valuation.compute_hourly_production(stats) * to_hours(map.get_travel_time(to, id)),
                );
            }
            let arrival_time = observation.now().saturating_add(travel_time);
            if arrival_time <= self.deadline {
                self.routes.push(Route { from: id, to, arrival_time });
            }
        }
        let attack = stats.attack as f32;
        self.sources.push(SourcePlanet { id, threat, attack_potential: attack * proximity.sqrt() });
    }

    /// Sets each source planet's spare ships: its surplus over the expected attacks, keeping a reserve of `guard` times
    /// its `threat`. A planet that is forecast to fall has none.
    pub fn compute_spare_ships(&mut self, observation: &Observation<'_>, guard: f32) {
        for source in &self.sources {
            let planet = self.get_planet(source.id);
            let stats = &observation.map()[source.id];
            let mut reserve = if planet.active { (guard * source.threat) as Ships } else { 0 };
            // A planet at its cap produces nothing, so the reserve is limited to half of the cap.
            reserve = reserve.min(observation.rules().compute_cap(stats).map_or(Ships::MAX, |cap| cap / 2));
            self.spare[source.id.index()] = match self.forecast.get_defence_outcome(source.id) {
                DefenceOutcome::Holds { spare } => {
                    spare.min(self.count_available_ships(observation, source.id).saturating_sub(reserve))
                }
                DefenceOutcome::Falls { .. } => 0,
            };
        }
    }

    /// Marks the whole garrison of planet `id` as spare.
    pub fn release_garrison(&mut self, observation: &Observation<'_>, id: PlanetId) {
        self.spare[id.index()] = self.count_available_ships(observation, id);
    }

    /// The number of ships that can still be sent from planet `id` at this decision.
    fn count_available_ships(&self, observation: &Observation<'_>, id: PlanetId) -> Ships {
        // In the live era each launch removes one additional ship from a decaying garrison.
        let decay = if observation.rules().is_live() { 2 * MAX_TARGETS as Ships } else { 0 };
        self.forecast.get_current_planet(id).ships.saturating_sub(decay).min(MAX_FLEET)
    }

    /// Pushes the orders of `chosen`, and applies it to the spare ships and the forecast.
    pub fn commit_move(&mut self, observation: &Observation<'_>, chosen: &Move, orders: &mut Vec<Order>) {
        let map = observation.map();
        // Without an on-chain alliance, the only way to avoid attacking a partner that captures the target first is to
        // name it as the gift recipient.
        let is_allied = |seat| {
            seat != observation.seat()
                && observation.get_alliances(seat).is_allied_with(observation.get_alliances(observation.seat()))
        };
        let has_no_alliance = !Seat::all(observation.get_seat_count()).any(is_allied);
        let partner = Seat::all(observation.get_seat_count())
            .find(|&seat| has_no_alliance && self.allies.contains(seat) && !observation.is_on_my_team(seat));
        let chosen = &chosen.with_gift_recipient(partner);
        self.committed.push(*chosen);
        for launch in chosen.iter_launches() {
            self.spare[launch.from.index()] = self.spare[launch.from.index()].saturating_sub(launch.ships);
            if self.get_planet(launch.from).owner == Some(observation.seat()) {
                self.forecast.remove_ships(map, launch.from, launch.ships);
                orders.push(chosen.to_order(observation, launch));
            }
            let arrival = ExpectedArrival {
                arrival_time: chosen.arrival_time,
                owner: observation.seat(),
                ships: launch.ships,
                attack: map[launch.from].attack,
            };
            self.forecast.add_arrival(map, chosen.to, arrival);
        }
    }

    /// Starts an early exit if `economy` selects a planet. Its spare ships are redeployed first, because the exit would
    /// destroy them.
    pub fn start_early_exit(
        &mut self,
        observation: &Observation<'_>,
        economy: &EconomyPolicy,
        orders: &mut Vec<Order>,
    ) {
        let exiting_id = economy.select_early_exit(observation, self);
        let Some(index) = self.sources.iter().position(|source| Some(source.id) == exiting_id) else { return };
        if let Some(redeployment) = self.select_best_redeployment(observation, index) {
            self.commit_move(observation, &redeployment, orders);
        }
        let planet = self.sources.remove(index).id;
        self.spare[planet.index()] = 0;
        orders.push(Order::Exit { planet });
    }

    /// In the live era, joins the team's alliance, so that team mates' fleets never attack each other.
    pub fn join_team_alliance(observation: &Observation<'_>, orders: &mut Vec<Order>) {
        let alliance = AllianceId(observation.get_team(observation.seat()));
        if observation.rules().is_live()
            && observation.get_alliances(observation.seat()).as_slice().is_empty()
            && SeatSet::from_own_team(observation).len() > 1
        {
            orders.push(Order::Join { alliance });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conquest::tactics::SizeLimits;
    use tiltyard_core::conquest::{DAY, Setup};
    use tiltyard_core::{Game, Seed, Values};

    #[test]
    fn minimal_attack_captures_its_target_as_forecast() {
        let mut attack_count = 0;
        for (rules, seed) in ["handbook", "alpha1", "alpha2", "live"].into_iter().cycle().zip(1..60) {
            let mut game = Setup::new(rules, &Values::new()).unwrap().start(Seed(seed), 2).unwrap();
            game.advance_by(32);
            let observation = game.observe(Seat(0));
            let mut tactics = TacticalState::default();
            let mut orders = Vec::new();
            tactics.update_state(&observation, SeatSet::from_own_team(&observation), 4 * DAY);
            tactics.compute_spare_ships(&observation, 0.0);
            let plan_exact_attack = |&route: &Route| {
                tactics.plan_attack(&observation, route, SizeLimits { min_multiple: 1.0, max_multiple: 1.0 })
            };
            let Some(attack) = tactics.routes.iter().find_map(plan_exact_attack) else { continue };
            tactics.commit_move(&observation, &attack, &mut orders);
            game.apply(&[orders]);
            while game.now() < attack.arrival_time {
                game.advance();
            }
            let actual = game.get_planet(attack.to);
            let forecast = tactics.forecast.predict_planet(game.map(), attack.to, game.now());
            assert_eq!((actual.owner, forecast.owner), (Some(Seat(0)), Some(Seat(0))), "{rules} {seed}");
            // The forecast advances a planet in two steps and the engine in one, and each step rounds.
            assert!(actual.ships.abs_diff(forecast.ships) <= 10, "{rules} {seed}: {actual:?} {forecast:?}");
            attack_count += 1;
        }
        assert!(attack_count > 20, "{attack_count}");
    }
}
