//! Portfolio greedy search (Churchill and Buro, 2013): hill climbing from the best script's plan.

use super::{Coach, Method, Plan, PlannedMove, Simulator};
use tiltyard_core::{Game, Rng};

/// Seeds the search with the best script's plan, then toggles one move at a time until it reaches a local optimum.
#[derive(Debug, Default)]
pub struct Portfolio;

impl Method for Portfolio {
    const USES_SCRIPT_MOVES: bool = true;

    fn choose_plan<G: Game, C: Coach<G>>(&mut self, simulator: &mut Simulator<G, C>, _rng: &mut Rng) -> Plan {
        let mut best_plan = Plan::new();
        let mut best_gain = 0.0;
        for script_index in 0..simulator.script_ranges().len() {
            let move_indices = simulator.script_ranges()[script_index].clone();
            let script_plan = simulator.build_plan(move_indices.map(PlannedMove::from_index));
            if let Some(gain) = simulator.simulate_mean_gain(&script_plan).filter(|&gain| gain > best_gain) {
                best_plan = script_plan;
                best_gain = gain;
            }
        }
        let mut untried_count = simulator.move_count();
        for toggled in (0..simulator.move_count()).map(PlannedMove::from_index).cycle() {
            let reduced: Plan = best_plan.iter().copied().filter(|&other| other != toggled).collect();
            let was_removed = reduced.len() < best_plan.len();
            let candidate = if was_removed { reduced } else { simulator.insert_move(&best_plan, toggled) };
            let Some(gain) = simulator.simulate_mean_gain(&candidate) else { break };
            if gain > best_gain {
                best_plan = candidate;
                best_gain = gain;
                untried_count = simulator.move_count();
            }
            untried_count -= 1;
            if untried_count == 0 {
                break;
            }
        }
        best_plan
    }
}
