//! One-ply search, followed by greedy forward selection of moves.

use super::{Coach, Method, Plan, PlannedMove, Simulator};
use tiltyard_core::{Game, Rng};

/// Ranks single moves with up to half of the budget, then adds them to the plan in rank order if its gain increases.
#[derive(Debug, Default)]
pub struct Lookahead {
    /// Each move with its total gain when played alone, in descending order of gain.
    ranked_moves: Vec<(f32, PlannedMove)>,
}

impl Method for Lookahead {
    fn choose_plan<G: Game, C: Coach<G>>(&mut self, simulator: &mut Simulator<G, C>, _rng: &mut Rng) -> Plan {
        let ranking_budget = simulator.remaining_rollouts() / 2;
        let move_count = simulator.move_count().min(ranking_budget);
        let rollouts_per_move = (ranking_budget / move_count.max(1)).clamp(1, simulator.determinization_count());
        self.ranked_moves.clear();
        for planned in (0..move_count).map(PlannedMove::from_index) {
            let gains = (0..rollouts_per_move).filter_map(|index| simulator.simulate_gain(&[planned], index));
            self.ranked_moves.push((gains.sum(), planned));
        }
        self.ranked_moves.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.move_index.cmp(&b.1.move_index)));

        let mut best_plan = Plan::new();
        let mut best_gain = 0.0;
        for &(_, planned) in &self.ranked_moves {
            let candidate = simulator.insert_move(&best_plan, planned);
            let Some(gain) = simulator.simulate_mean_gain(&candidate) else { break };
            if gain > best_gain {
                best_plan = candidate;
                best_gain = gain;
            }
        }
        best_plan
    }
}
