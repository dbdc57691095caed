//! Infers the destinations of hidden fleets from their size, their origin and the elapsed flight time.

use super::planet_graph::{Edge, PlanetGraph};
use super::{SeatSet, to_hours};
use arrayvec::ArrayVec;
use rand::RngExt;
use tiltyard_core::Rng;
use tiltyard_core::conquest::{FleetId, Observation, ObservedFleet, Planet, PlanetId, Time};

/// The number of nearest planets evaluated for one fleet. After it has passed them all, the next ones are evaluated.
const MAX_EVALUATED_PLANETS: usize = 12;
/// The maximum number of candidate destinations kept per fleet.
const MAX_CANDIDATES: usize = 6;
/// The likelihood of a reinforcement, on the scale of [`compute_attack_likelihood`].
const REINFORCEMENT_LIKELIHOOD: f32 = 0.3;

/// A possible destination of a hidden fleet, with an unnormalised probability `weight`.
#[derive(Clone, Copy, Debug)]
pub struct DestinationCandidate {
    pub to: PlanetId,
    pub arrival_time: Time,
    weight: f32,
}

/// Another seat's fleet, with its most likely destinations.
#[derive(Clone, Debug)]
pub struct TrackedFleet {
    pub fleet: ObservedFleet,
    /// Sorted by descending weight. A fleet without candidates is lost or has an irrelevant destination, and is no
    /// longer tracked.
    pub candidates: ArrayVec<DestinationCandidate, MAX_CANDIDATES>,
}

/// Tracks the other seats' unrevealed fleets across decisions.
#[derive(Clone, Debug, Default)]
pub struct FleetTracker {
    /// Sorted by fleet id.
    tracked_fleets: Vec<TrackedFleet>,
    /// The planets at the previous decision, which is the state that a new fleet's sender observed.
    previous_planets: Vec<Planet>,
    /// The lowest fleet id that has not been observed yet.
    next_fleet_id: FleetId,
}

impl FleetTracker {
    /// Updates the tracked fleets for a new decision. Fleets of `allies` are assumed not to attack each other's
    /// planets.
    pub fn update_fleets(
        &mut self,
        observation: &Observation<'_>,
        planets: &[Planet],
        graph: &mut PlanetGraph,
        allies: SeatSet,
    ) {
        if self.previous_planets.is_empty() {
            self.previous_planets.extend(planets);
        }
        for arrival in observation.iter_arrivals() {
            if let Ok(index) = self.find_fleet_index(arrival.id) {
                self.tracked_fleets.remove(index);
            }
        }
        for fleet in observation.list_other_fleets_from(self.next_fleet_id) {
            self.tracked_fleets.push(TrackedFleet { fleet, candidates: ArrayVec::new() });
            self.next_fleet_id = FleetId(fleet.id.0 + 1);
        }

        self.tracked_fleets.retain_mut(|tracked| {
            tracked.candidates.retain(|candidate| candidate.arrival_time > observation.now());
            if tracked.candidates.is_empty() {
                tracked.infer_destinations(observation, &self.previous_planets, graph, allies);
            }
            !tracked.candidates.is_empty()
        });
        self.previous_planets.copy_from_slice(planets);
    }

    pub fn tracked_fleets(&self) -> &[TrackedFleet] {
        &self.tracked_fleets
    }

    /// Samples a destination for `fleet`, in proportion to the candidates' weights.
    pub fn sample_destination(&self, fleet: &ObservedFleet, rng: &mut Rng) -> Option<PlanetId> {
        let candidates = &self.tracked_fleets[self.find_fleet_index(fleet.id).ok()?].candidates;
        // `choose_weighted` would allocate, for every fleet in every sampled state.
        let mut remaining_weight =
            rng.random::<f32>() * candidates.iter().map(|candidate| candidate.weight).sum::<f32>();
        let sampled = candidates.iter().find(|candidate| {
            remaining_weight -= candidate.weight;
            remaining_weight < 0.0
        });
        sampled.or(candidates.first()).map(|candidate| candidate.to)
    }

    fn find_fleet_index(&self, id: FleetId) -> Result<usize, usize> {
        self.tracked_fleets.binary_search_by_key(&id, |tracked| tracked.fleet.id)
    }
}

impl TrackedFleet {
    fn infer_destinations(
        &mut self,
        observation: &Observation<'_>,
        planets: &[Planet],
        graph: &mut PlanetGraph,
        allies: SeatSet,
    ) {
        let map = observation.map();
        let rules = observation.rules();
        let fleet = self.fleet;
        let compute_arrival_time = |edge: &Edge| fleet.launch.saturating_add(edge.travel_time);
        let unreached =
            graph.get_edges(map, fleet.from).iter().skip_while(|edge| compute_arrival_time(edge) <= observation.now());
        for edge in unreached
            .take_while(|edge| compute_arrival_time(edge) <= observation.framing().end)
            .take(MAX_EVALUATED_PLANETS)
        {
            let to = edge.to;
            let travel_time = edge.travel_time;
            let arrival_time = compute_arrival_time(edge);
            let target = rules.advance_planet(&map[to], &planets[to.index()], arrival_time);
            let Some(planet_owner) = target.owner else { continue };
            let likelihood = if planet_owner == fleet.owner {
                REINFORCEMENT_LIKELIHOOD
            } else if observation.get_team(planet_owner) == observation.get_team(fleet.owner)
                || allies.contains(planet_owner) && allies.contains(fleet.owner)
            {
                continue;
            } else {
                let break_even =
                    rules.size_factor.compute_break_even_ratio(map[fleet.from].attack, map[to].defense) as f32;
                compute_attack_likelihood(fleet.ships as f32 / (break_even * target.ships as f32 + 1.0))
            };
            // Near planets are much more likely, because ships in flight are unavailable for other moves.
            let offset_hours = to_hours(travel_time) + 6.0;
            let weight = likelihood / (offset_hours * offset_hours * offset_hours);
            let index = self.candidates.iter().filter(|candidate| candidate.weight >= weight).count();
            if index < MAX_CANDIDATES {
                self.candidates.truncate(MAX_CANDIDATES - 1);
                self.candidates.insert(index, DestinationCandidate { to, arrival_time, weight });
            }
        }
    }
}

/// The relative likelihood of an attack with `strength` times the smallest winning fleet. It peaks at `strength` = 1.
fn compute_attack_likelihood(strength: f32) -> f32 {
    if strength < 1.0 { 0.2 * strength * strength } else { 0.5 + 2.0 / strength }
}
