//! `nearest`: the simplest bot that attacks. The match benchmark uses it.

use super::Entry;
use std::hint::select_unpredictable;
use tiltyard_core::conquest::{Map, Match, Observation, Order, PlanetId, Time};
use tiltyard_core::{Bot, BotKind, Rng};

pub(super) const ENTRY: Entry = Entry {
    name: "nearest",
    kind: BotKind::Scripted,
    help: "Each of its planets sends half its ships to the nearest planet that it does not own.",
    parameters: Vec::new,
    build: |_| Box::<Nearest>::default(),
};

/// Caches each planet's target, and recomputes only the targets that a change of ownership affects.
#[derive(Default)]
struct Nearest {
    /// Whether the bot owns each planet, indexed by id.
    owned: Vec<bool>,
    /// One route per owned planet.
    routes: Vec<TargetRoute>,
}

#[derive(Clone, Copy)]
struct TargetRoute {
    from: PlanetId,
    /// The nearest planet that the bot does not own, or `from` if it owns every planet.
    to: PlanetId,
    travel_time: Time,
}

impl TargetRoute {
    /// The number of neighbours tested at a time. One chunk usually contains the target, which avoids a branch
    /// misprediction.
    const CHUNK_SIZE: usize = 12;

    #[inline(always)]
    fn find_nearest_target(from: PlanetId, map: &Map, owned: &[bool]) -> Self {
        let find_unowned = |neighbours: &[PlanetId]| {
            neighbours.get(build_mask(neighbours, |to| !owned[to.index()]).trailing_zeros() as usize).copied()
        };
        match map.neighbours(from).chunks(Self::CHUNK_SIZE).find_map(find_unowned) {
            Some(to) => Self { from, to, travel_time: map.get_travel_time(from, to) },
            None => Self { from, to: from, travel_time: Time::MAX },
        }
    }

    /// A sort key that orders targets as [`Map::neighbours`] does.
    fn get_sort_key(self) -> u64 {
        u64::from(self.travel_time) << 16 | u64::from(self.to.0)
    }
}

/// A bit mask in which bit `i` is set if `items[i]` satisfies `predicate`. `items` has at most 64 elements.
#[inline(always)]
fn build_mask<T>(items: &[T], predicate: impl Fn(&T) -> bool) -> u64 {
    items.iter().rev().fold(0, |bits, item| 2 * bits + u64::from(predicate(item)))
}

impl Nearest {
    #[cold]
    fn initialize_routes(&mut self, observation: &Observation<'_>) {
        self.owned.resize(observation.iter_planets().len(), false);
        self.routes.reserve(observation.iter_planets().len());
        observation.my_planets().for_each(|(planet, _)| self.update_ownership(observation, planet));
    }

    fn owns_all_planets(&self) -> bool {
        self.routes.len() == self.owned.len()
    }

    /// Updates `owned` and `routes` for the current owner of `planet`.
    #[inline(never)]
    fn update_ownership(&mut self, observation: &Observation<'_>, planet: PlanetId) {
        let map = observation.map();
        let is_owned = observation.get_planet(planet).owner == Some(observation.seat());
        if std::mem::replace(&mut self.owned[planet.index()], is_owned) == is_owned {
            return;
        }
        if is_owned { self.add_planet(map, planet) } else { self.remove_planet(map, planet) }
    }

    fn add_planet(&mut self, map: &Map, planet: PlanetId) {
        self.routes.push(TargetRoute { from: planet, to: planet, travel_time: 0 });
        for routes in self.routes.chunks_mut(64) {
            let mut stale = build_mask(routes, |route| route.to == planet);
            while let Some(route) = routes.get_mut(stale.trailing_zeros() as usize) {
                *route = TargetRoute::find_nearest_target(route.from, map, &self.owned);
                stale &= stale - 1;
            }
        }
    }

    fn remove_planet(&mut self, map: &Map, planet: PlanetId) {
        let mut lost_index = 0;
        for (index, route) in self.routes.iter_mut().enumerate() {
            let candidate = TargetRoute { to: planet, travel_time: map.get_travel_time(route.from, planet), ..*route };
            *route = select_unpredictable(candidate.get_sort_key() < route.get_sort_key(), candidate, *route);
            lost_index = select_unpredictable(route.from == planet, index, lost_index);
        }
        self.routes.swap_remove(lost_index);
    }

    /// Pushes one order per route. Returns `Err` with the first origin that has become unowned.
    #[inline]
    fn push_orders(&self, observation: Observation<'_>, orders: &mut Vec<Order>) -> Result<(), PlanetId> {
        for &TargetRoute { from, to, .. } in &self.routes {
            let planet = observation.get_planet(from);
            planet.owner.ok_or(from)?;
            if planet.ships > 1 && !planet.is_exiting() {
                orders.push(Order::Send { from, to, ships: planet.ships / 2 });
            }
        }
        Ok(())
    }
}

impl Bot<Match> for Nearest {
    fn decide(&mut self, observation: &Observation<'_>, _rng: &mut Rng, orders: &mut Vec<Order>) {
        if self.owned.is_empty() {
            self.initialize_routes(observation);
        }
        observation.get_claimed_planets().iter().for_each(|&planet| self.update_ownership(observation, planet));
        // This bot never exits, so only decay in the live era can remove a planet without listing it as claimed.
        if self.owns_all_planets() && !observation.rules().is_live() {
            return;
        }
        while let Err(unowned_planet) = self.push_orders(*observation, orders) {
            orders.clear();
            self.update_ownership(observation, unowned_planet);
        }
        if self.owns_all_planets() || observation.rules().is_paused(observation.now()) {
            orders.clear();
        }
    }
}
