//! The move generator: attacks sized to their target, joint attacks, rescues and redeployments.

use super::{DefenceOutcome, Route, TacticalState, to_hours};
use tiltyard_core::Seat;
use tiltyard_core::conquest::{Dispatch, GiftFilter, Observation, Order, Planet, PlanetId, Ships, Time};

/// The maximum number of fleets in a move.
const MAX_LAUNCHES: usize = 3;
/// The size of a rescue, as a multiple of the forecast shortfall.
const RESCUE_MARGIN: f32 = 1.2;
/// An attack adds this many hours of the target's production, so that the captured planet has a garrison.
const GARRISON_HOURS: f32 = 4.0;
/// A planet joins a joint attack only if its spare ships exceed the defenders divided by this value.
const MIN_WAVE_DIVISOR: Ships = 5;

/// One fleet of a move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FleetLaunch {
    pub from: PlanetId,
    pub ships: Ships,
}

/// One or more fleets sent to the same planet.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// Unused elements have 0 ships.
    launches: [FleetLaunch; MAX_LAUNCHES],
    pub to: PlanetId,
    /// The arrival time of the last fleet.
    pub arrival_time: Time,
    /// The estimated gain, in the units of [`Valuation`](super::Valuation).
    pub gain: f32,
    /// The other player to whom the ships are a gift, if that player owns the destination on arrival.
    recipient: Option<Seat>,
}

/// The size limits of an attack, as multiples of the smallest winning fleet.
#[derive(Clone, Copy, Debug)]
pub struct SizeLimits {
    pub min_multiple: f32,
    pub max_multiple: f32,
}

impl Move {
    /// A move that sends one fleet of `ships` along a route.
    pub fn from_route(Route { from, to, arrival_time }: Route, ships: Ships, gain: f32) -> Self {
        let mut launches = [FleetLaunch::default(); MAX_LAUNCHES];
        launches[0] = FleetLaunch { from, ships };
        Self { launches, to, arrival_time, gain, recipient: None }
    }

    #[inline]
    pub fn iter_launches(&self) -> impl Iterator<Item = FleetLaunch> + Clone + use<> {
        self.launches.into_iter().take_while(|launch| launch.ships > 0)
    }

    pub fn count_ships(&self) -> f32 {
        self.iter_launches().map(|launch| launch.ships as f32).sum()
    }

    /// Returns this move with `partner` as the gift recipient, unless it already has one.
    pub fn with_gift_recipient(self, partner: Option<Seat>) -> Self {
        Self { recipient: self.recipient.or(partner), ..self }
    }

    /// The gain, discounted by the time from `now` to the arrival.
    pub fn compute_discounted_gain(&self, now: Time) -> f32 {
        self.gain / (to_hours(self.arrival_time - now) + 12.0)
    }

    /// The order that launches `launch` at the decision of `observation`.
    pub fn to_order(self, observation: &Observation<'_>, launch: FleetLaunch) -> Order {
        let mut dispatch = Dispatch::new(launch.from, self.to, launch.ships);
        if observation.rules().is_live() {
            dispatch.gift = self.recipient.is_some();
            dispatch.filter = self.recipient.map_or(GiftFilter::Allies, GiftFilter::Player);
            if self.iter_launches().count() > 1 {
                let compute_arrival_time = |launch: FleetLaunch| {
                    observation.now().saturating_add(observation.map().get_travel_time(launch.from, self.to))
                };
                dispatch.wanted = self.iter_launches().map(compute_arrival_time).fold(self.arrival_time, Time::max);
            }
        }
        Order::Dispatch(dispatch)
    }
}

impl TacticalState {
    /// Plans an attack along `route` with spare ships. Returns `None` if they are below the minimum of `limits`, or if
    /// the target is not attackable.
    #[inline]
    pub fn plan_attack(&self, observation: &Observation<'_>, route: Route, limits: SizeLimits) -> Option<Move> {
        let spare = self.spare[route.from.index()];
        let target = (spare > 0).then(|| self.predict_target(observation, route.to, route.arrival_time))??;
        let attack = observation.map()[route.from].attack;
        let required_ships = Self::estimate_required_ships(observation, route.to, &target, attack);
        (spare as f32 >= required_ships * limits.min_multiple).then(|| {
            let garrison = self.valuation.compute_hourly_production(&observation.map()[route.to]) * GARRISON_HOURS;
            let ships =
                spare.min((required_ships * limits.max_multiple.max(limits.min_multiple) + garrison).ceil() as Ships);
            Move::from_route(
                route,
                ships,
                self.estimate_gain(observation, route.to, route.arrival_time, &target, ships, attack),
            )
        })
    }

    /// Plans an attack from two or three of `routes`, which share a target, if they total `margin` times the ships
    /// needed.
    fn plan_joint_attack(&self, observation: &Observation<'_>, routes: &[Route], margin: f32) -> Option<Move> {
        let map = observation.map();
        let rules = observation.rules();
        // Fleets combine only in the live era. In the alpha era each wave fights the whole garrison separately.
        let split_penalty = if rules.is_live() { 1.0 } else { 1.0 + rules.size_factor.to_fraction() as f32 / 2.0 };
        let mut joint = Move::from_route(*routes.first()?, 0, 0.0);
        let mut count = 0;
        let mut weighted_attack = 0.0;
        for route in routes {
            let ships = self.spare[route.from.index()];
            let target = self.predict_target(observation, route.to, route.arrival_time)?;
            if ships <= target.ships / MIN_WAVE_DIVISOR {
                continue;
            }
            joint.launches[count] = FleetLaunch { from: route.from, ships };
            count += 1;
            joint.arrival_time = route.arrival_time;
            weighted_attack += ships as f32 * map[route.from].attack as f32;
            let ships = joint.count_ships() / split_penalty;
            let attack = (weighted_attack / joint.count_ships()).ceil() as u32;
            if count > 1 && ships >= Self::estimate_required_ships(observation, joint.to, &target, attack) * margin {
                joint.gain =
                    self.estimate_gain(observation, joint.to, joint.arrival_time, &target, ships as Ships, attack);
                return Some(joint);
            }
            if count == MAX_LAUNCHES {
                break;
            }
        }
        None
    }

    /// Pushes the joint attacks along `routes` to `moves`. Removes weak origins from `routes`, and sorts it by target
    /// and arrival time.
    pub fn push_joint_attacks(
        &self,
        observation: &Observation<'_>,
        routes: &mut Vec<Route>,
        margin: f32,
        moves: &mut Vec<Move>,
    ) {
        routes.retain(|route| self.spare[route.from.index()] > self.get_planet(route.to).ships / MIN_WAVE_DIVISOR);
        routes.sort_unstable_by_key(|route| (route.to, route.arrival_time, route.from));
        let shared = routes.chunk_by(|a, b| a.to == b.to).filter(|routes| routes.len() > 1);
        moves.extend(shared.filter_map(|routes| self.plan_joint_attack(observation, routes, margin)));
    }

    /// Iterates over the single-fleet moves that save `to`, an allied planet that is forecast to fall.
    pub fn iter_rescues(&self, observation: &Observation<'_>, to: PlanetId) -> impl Iterator<Item = Move> {
        let map = observation.map();
        let planet = self.get_planet(to);
        let shortfall_at = match self.forecast.get_defence_outcome(to) {
            DefenceOutcome::Falls { arrival_time, shortfall } => Some((
                arrival_time,
                shortfall as f32 * RESCUE_MARGIN / Self::compute_untaxed_fraction(observation, planet.owner),
            )),
            DefenceOutcome::Holds { .. } => None,
        };
        shortfall_at.into_iter().flat_map(move |(capture_time, shortfall)| {
            self.sources.iter().filter(move |source| source.id != to).filter_map(move |source| {
                let route = Route {
                    from: source.id,
                    to,
                    arrival_time: observation.now().saturating_add(map.get_travel_time(source.id, to)),
                };
                let is_feasible =
                    route.arrival_time < capture_time && self.spare[source.id.index()] as f32 >= shortfall.max(1.0);
                let rescue = Move::from_route(
                    route,
                    (shortfall as Ships).max(1),
                    self.valuation.compute_capture_value(&map[to], planet, capture_time),
                );
                is_feasible.then_some(Move {
                    recipient: planet.owner.filter(|&planet_owner| planet_owner != observation.seat()),
                    ..rescue
                })
            })
        })
    }

    /// Iterates over the moves that send the spare ships of `sources[from]` to another own planet that is safe and
    /// below its cap. The gain is the relative improvement in attack position, and may be negative.
    pub fn iter_redeployments(&self, observation: &Observation<'_>, from: usize) -> impl Iterator<Item = Move> {
        let map = observation.map();
        let origin = self.sources[from];
        let ships = self.spare[origin.id.index()];
        self.sources.iter().filter(move |source| source.id != origin.id && ships > 0).filter_map(move |source| {
            let to = source.id;
            let travel_time = map.get_travel_time(origin.id, source.id);
            let arrival_time = Some(observation.now().saturating_add(travel_time))
                .filter(|&arrival_time| arrival_time <= self.deadline)?;
            let destination = self.forecast.predict_planet(map, to, arrival_time);
            let free_capacity = observation
                .rules()
                .compute_cap(&map[to])
                .map_or(Ships::MAX, |cap| cap.saturating_sub(destination.ships));
            let is_safe = destination.active
                && destination.owner == Some(observation.seat())
                && self.forecast.get_final_owner(to) == destination.owner;
            // Concentrated ships have a higher value, and ships in flight have none.
            let concentration_factor =
                1.0 + 0.25 * destination.ships as f32 / (destination.ships as f32 + ships as f32);
            let gain = source.attack_potential * concentration_factor
                / (origin.attack_potential * (1.0 + to_hours(travel_time) / 72.0) + 1.0)
                - 1.0;
            (is_safe && free_capacity > ships / 2)
                .then(|| Move::from_route(Route { from: origin.id, to, arrival_time }, ships.min(free_capacity), gain))
        })
    }

    pub fn select_best_redeployment(&self, observation: &Observation<'_>, from: usize) -> Option<Move> {
        self.iter_redeployments(observation, from).max_by(|a, b| a.gain.total_cmp(&b.gain))
    }

    /// The fraction of a gift to `planet_owner` that remains after tax.
    fn compute_untaxed_fraction(observation: &Observation<'_>, planet_owner: Option<Seat>) -> f32 {
        let own_seat = observation.seat();
        let rules = observation.rules();
        let is_tax_free = planet_owner.is_none_or(|planet_owner| {
            planet_owner == own_seat
                || observation.get_alliances(own_seat).is_allied_with(observation.get_alliances(planet_owner))
        });
        if is_tax_free { 1.0 } else { 1.0 - rules.gift_tax as f32 / 10_000.0 }
    }

    /// The forecast state of `to` at `arrival_time`, if an enemy has it staked then and no ally is forecast to capture
    /// it.
    #[inline]
    fn predict_target(&self, observation: &Observation<'_>, to: PlanetId, arrival_time: Time) -> Option<Planet> {
        // Exclude allied planets: if the forecast capture does not happen, the fleet would attack the ally.
        let planet_owner = self.get_planet(to).owner.filter(|&planet_owner| planet_owner != observation.seat());
        let is_unclaimed =
            !self.allies.contains(self.forecast.get_final_owner(to)) && !self.allies.contains(planet_owner);
        is_unclaimed
            .then(|| self.forecast.predict_planet(observation.map(), to, arrival_time))
            .filter(|planet| planet.active && !self.allies.contains(planet.owner))
    }

    /// An estimate of the smallest fleet with the stat `attack` that captures `target`.
    #[inline]
    fn estimate_required_ships(observation: &Observation<'_>, to: PlanetId, target: &Planet, attack: u32) -> f32 {
        observation.rules().size_factor.compute_break_even_ratio(attack, observation.map()[to].defense) as f32
            * target.ships as f32
            + 2.0
    }

    fn estimate_gain(
        &self,
        observation: &Observation<'_>,
        to: PlanetId,
        arrival_time: Time,
        target: &Planet,
        ships: Ships,
        attack: u32,
    ) -> f32 {
        let stats = &observation.map()[to];
        let losses = observation.rules().size_factor.resolve_fight(ships, target.ships, attack, stats.defense);
        self.valuation.compute_capture_value(stats, target, arrival_time)
            + (losses.defender as f32 - losses.attacker as f32) * self.valuation.compute_ship_value(arrival_time)
    }
}
