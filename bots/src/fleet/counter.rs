//! The search for a best response.

use rand::{RngExt, seq::IndexedRandom, seq::SliceRandom};
use tiltyard_core::fleet::{BuildBudget, BuilderGame, Engine, Fleet};
use tiltyard_core::{Result, Rng};

/// A best-response search: evaluates each single-unit force, then hill-climbs by moving funds between units.
#[derive(Clone, Debug)]
pub struct BestResponseSearch {
    /// The units that the search may buy.
    pub choices: Vec<usize>,
    /// The number of candidate forces. Each costs a battle against every opposing force.
    pub candidate_count: usize,
}

/// Returns `weights`, which sum to 1, with the fraction `share` of the total moved to `unit`.
pub fn shift_weight(weights: &[f64], unit: usize, share: f64) -> Vec<f64> {
    let mut weights: Vec<f64> = weights.iter().map(|weight| weight * (1.0 - share)).collect();
    weights[unit] += share;
    weights
}

impl BestResponseSearch {
    /// Returns the spending weights, by unit, that scored best against `opponents`: forces, each with its probability.
    ///
    /// # Errors
    /// If a battle exceeds a limit.
    pub fn find_best_response(
        &self,
        game: &BuilderGame,
        budget: BuildBudget,
        opponents: &[(Fleet, f64)],
        engine: &mut Engine,
        rng: &mut Rng,
    ) -> Result<Vec<f64>> {
        // The best candidate is re-evaluated at this interval, which reduces selection bias.
        const RESAMPLE_INTERVAL: usize = 6;
        let mut affordable_units = self.choices.clone();
        affordable_units.shuffle(rng);
        // An empty force loses nothing, but is not a valid response.
        affordable_units.retain(|&unit| game.get_unit_price(unit) <= budget.funds);
        let mut best = game.create_equal_weights(&[]);
        let mut best_margin = f64::NEG_INFINITY;
        let mut best_sample_count = 1.0;
        for attempt in 0..if affordable_units.is_empty() { 0 } else { self.candidate_count } {
            let weights = match affordable_units.get(attempt) {
                Some(&unit) => game.create_equal_weights(&[unit]),
                None if attempt % RESAMPLE_INTERVAL == 0 => best.clone(),
                None => mutate_weights(&best, &affordable_units, rng),
            };
            let force = game.buy_force(&weights, budget);
            let mut margin = 0.0;
            for (opponent, probability) in opponents {
                margin += probability * game.sample_margin(&force, opponent, engine, rng)?;
            }
            if weights == best {
                best_sample_count += 1.0;
                best_margin += (margin - best_margin) / best_sample_count;
            } else if margin > best_margin && !force.units.is_empty() {
                best = weights;
                best_margin = margin;
                best_sample_count = 1.0;
            }
        }
        Ok(best)
    }
}

/// Moves funds to a random unit, either from all other units or from one, whose weight may become 0.
fn mutate_weights(weights: &[f64], choices: &[usize], rng: &mut Rng) -> Vec<f64> {
    let target_unit = *choices.choose(rng).expect("there is a unit to buy");
    if rng.random() {
        return shift_weight(weights, target_unit, [0.05, 0.1, 0.2, 0.4][rng.random_range(0..4)]);
    }
    let used_units: Vec<usize> = (0..weights.len()).filter(|&unit| weights[unit] > 0.0).collect();
    let source_unit = *used_units.choose(rng).unwrap_or(&target_unit);
    let moved = weights[source_unit] * [0.25, 0.5, 1.0][rng.random_range(0..3)];
    let mut weights = weights.to_vec();
    weights[source_unit] -= moved;
    weights[target_unit] += moved;
    weights
}

#[cfg(test)]
mod tests {
    use super::*;
    use tiltyard_core::fleet::{Research, Resources, Ruleset, Unit, UnitTable};
    use tiltyard_core::{Purpose, Seed};

    /// Each of the first three units has rapidfire against the next, cyclically. The fourth is cheap and unarmed.
    fn create_game() -> BuilderGame {
        let create_unit = |id, metal, attack| {
            let cost = Resources::new(metal, 0.0, 0.0);
            Unit { id, name: format!("u{id}"), cost, hull: 400.0, attack, ..Unit::default() }
        };
        let units = vec![
            create_unit(0, 100.0, 50.0),
            create_unit(1, 100.0, 50.0),
            create_unit(2, 100.0, 50.0),
            create_unit(3, 10.0, 0.0),
        ];
        let mut table = UnitTable::new(units).unwrap();
        (0..3).for_each(|shooter| table.set_rapidfire(shooter, (shooter + 1) % 3, 3.0).unwrap());
        BuilderGame { rules: Ruleset::CLASSIC, table, rates: Resources::from_uniform_amount(1.0) }
    }

    fn search_weights(choices: &[usize], opponents: &[(usize, f64)]) -> Vec<f64> {
        let game = create_game();
        let budget = BuildBudget { funds: 100_000.0, research: Research::default() };
        let opponents: Vec<_> = opponents
            .iter()
            .map(|&(unit, probability)| (game.buy_force(&game.create_equal_weights(&[unit]), budget), probability))
            .collect();
        let search = BestResponseSearch { choices: choices.to_vec(), candidate_count: 100 };
        let mut rng = Seed(1).stream(Purpose::Bot(0));
        search.find_best_response(&game, budget, &opponents, &mut Engine::default(), &mut rng).unwrap()
    }

    #[test]
    fn search_selects_the_unit_with_rapidfire_against_the_likeliest_opponent() {
        assert!(search_weights(&[0, 1, 2], &[(1, 1.0)])[0] > 0.9);
        assert!(search_weights(&[0, 1, 2], &[(0, 0.9), (1, 0.1)])[2] > 0.5);
    }

    #[test]
    fn search_mixes_cheap_unarmed_units_with_combat_ships() {
        let weights = search_weights(&[0, 3], &[(0, 1.0)]);
        assert!(weights[0] > 0.4 && weights[3] > 0.05, "{weights:?}");
    }
}
