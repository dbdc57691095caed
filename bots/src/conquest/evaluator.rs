//! The state evaluation for one team: material, plus the positional terms of the threat map.
//!
//! The weights were tuned by simultaneous perturbation (SPSA), in matches against the strongest scripts.

use super::tactics::TacticalState;
use super::threat_map::ThreatMap;
use tiltyard_core::conquest::{MAX_SEATS, Match, Observation};
use tiltyard_core::{Game, Seat};

/// The relative value of a ship on an exiting planet, which can defend but cannot be sent.
const EXITING_SHIP_VALUE: f32 = 0.3;
/// The cost of one unit of positive upkeep, relative to the value of a ship.
const UPKEEP_COST: f32 = 0.85;

/// Scores the final state of a rollout for the searching seat's team.
#[derive(Debug, Default)]
pub struct Evaluator {
    /// The weight of each seat: 1 for the own team, and -1 divided by the number of other teams for the rest.
    weights: [f32; MAX_SEATS],
    threat_map: ThreatMap,
}

impl Evaluator {
    /// Updates the seat weights and the threat map for a new decision.
    pub fn prepare_decision(&mut self, observation: &Observation<'_>, tactics: &TacticalState) {
        let seats = Seat::all(observation.get_seat_count());
        let is_first_of_team = |seat: &Seat| {
            seats.clone().find(|&other| observation.get_team(other) == observation.get_team(*seat)) == Some(*seat)
        };
        let rival_count = seats.clone().filter(is_first_of_team).count().max(2) - 1;
        for seat in seats {
            self.weights[seat.index()] = if observation.is_on_my_team(seat) { 1.0 } else { -1.0 / rival_count as f32 };
        }
        self.threat_map.prepare_decision(observation.map(), tactics);
    }

    /// The team's advantage in `state`, in the units of [`Valuation`](super::tactics::Valuation).
    pub fn evaluate_state(&mut self, state: &Match, tactics: &TacticalState) -> f32 {
        self.evaluate_material(state, tactics)
            + if state.is_over() { 0.0 } else { self.threat_map.evaluate_position(state, tactics) }
    }

    fn evaluate_material(&self, state: &Match, tactics: &TacticalState) -> f32 {
        let valuation = &tactics.valuation;
        let now = state.now();
        let get_weight = |seat: Seat| self.weights[seat.index()];
        let mut ships = 0.0;
        let mut other_value = 0.0;
        for &id in tactics.graph.staked_ids() {
            let planet = &state.get_planet(id);
            let stats = &state.map()[id];
            if let Some(owner) = planet.owner.filter(|_| planet.active) {
                let garrison = planet.ships as f32 * if planet.is_exiting() { EXITING_SHIP_VALUE } else { 1.0 };
                ships += get_weight(owner) * (garrison - UPKEEP_COST * planet.upkeep.max(0) as f32);
                other_value += get_weight(owner) * valuation.compute_holding_value(stats, planet, now);
            }
        }
        ships += state.iter_fleets().map(|fleet| get_weight(fleet.owner) * fleet.ships as f32).sum::<f32>();
        other_value += Seat::all(state.seats())
            .map(|seat| get_weight(seat) * valuation.compute_token_value(state.compute_banked(seat)))
            .sum::<f32>();
        ships * valuation.compute_ship_value(now) + other_value
    }
}
