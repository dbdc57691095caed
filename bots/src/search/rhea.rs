//! Rolling-horizon evolution (Perez et al., 2013), as a (1+1) evolutionary algorithm with a shift buffer.

use super::{Coach, Method, Plan, PlannedMove, Simulator};
use rand::RngExt;
use tiltyard_core::{Game, Rng};

/// The maximum [`PlannedMove::delay`], in decisions.
const MAX_DELAY: u8 = 3;
/// The maximum number of passes of insertion mutations over the candidate moves. More passes find almost no better
/// plans.
const MAX_PASSES: usize = 2;

/// Evolves a plan for the next `MAX_DELAY + 1` decisions. An offspring replaces its parent if its fitness, the mean
/// gain, is higher. The delayed moves of the final plan seed the next decision's search.
#[derive(Debug, Default)]
pub struct Rhea {
    parent: Plan,
}

impl Rhea {
    /// Returns a copy of the parent with one move removed, rescheduled or inserted. An insertion increments
    /// `insertion_count`.
    fn mutate_parent<G: Game, C: Coach<G>>(
        &self,
        simulator: &Simulator<G, C>,
        insertion_count: &mut usize,
        rng: &mut Rng,
    ) -> Plan {
        let mut offspring = self.parent.clone();
        if !offspring.is_empty() && rng.random_ratio(1, 5) {
            let removed = offspring.swap_remove(rng.random_range(0..offspring.len()));
            if rng.random() {
                let delay = (removed.delay + rng.random_range(1..=MAX_DELAY)) % (MAX_DELAY + 1);
                offspring.push(PlannedMove { delay, ..removed });
            }
            return offspring;
        }
        // Moves are inserted in the coach's order, so that a small budget is spent on those of highest heuristic value.
        let move_index = *insertion_count % simulator.move_count();
        let is_first_pass = *insertion_count < simulator.move_count();
        *insertion_count += 1;
        let delay = if is_first_pass { 0 } else { rng.random_range(0..=MAX_DELAY) };
        simulator.insert_move(&offspring, PlannedMove { delay, ..PlannedMove::from_index(move_index) })
    }
}

impl Method for Rhea {
    fn choose_plan<G: Game, C: Coach<G>>(&mut self, simulator: &mut Simulator<G, C>, rng: &mut Rng) -> Plan {
        self.parent = simulator.build_plan(self.parent.iter().filter_map(|&planned| simulator.shift_move(planned)));
        let mut parent_fitness = simulator.simulate_mean_gain(&self.parent).unwrap_or(0.0);
        if parent_fitness <= 0.0 {
            self.parent.clear();
            parent_fitness = 0.0;
        }
        let mut insertion_count = 0;
        while insertion_count < MAX_PASSES * simulator.move_count() {
            let offspring = self.mutate_parent(simulator, &mut insertion_count, rng);
            let Some(fitness) = simulator.simulate_mean_gain(&offspring) else { break };
            if fitness > parent_fitness {
                self.parent = offspring;
                parent_fitness = fitness;
            }
        }
        self.parent.clone()
    }
}
