//! The equilibrium over mixed forces, by the double oracle algorithm (McMahan, Gordon and Blum, 2003): solve the game
//! restricted to the known forces, add `counter`'s best response to the solution, and repeat.

use super::sampler::{BattleSampler, TrialContext, estimate_bounded_mean};
use itertools::Itertools;
use tiltyard_bots::fleet::BestResponseSearch;
use tiltyard_core::Result;
use tiltyard_core::fleet::{Fleet, UnitKind};
use tiltyard_stats::{Estimate, MIN_SEEDS, nash_mix};

/// The limit on the best responses in one search.
pub(super) const MAX_RESPONSES: usize = 10;

/// A search stops once its best response gains less than this share of the budget, which is about the payoffs' noise.
pub(super) const GAIN_TOLERANCE: f64 = 0.02;

/// An approximate equilibrium: a probability distribution over forces.
pub(super) struct Equilibrium {
    /// The forces with their probabilities, the most probable first.
    pub forces: Vec<(Fleet, f64)>,
    /// The most probable force's share of the budget for each unit.
    pub modal_weights: Vec<f64>,
    /// The margin of the last best response against `forces`, from fresh battles, as a share of the budget.
    pub response_gain: f64,
}

impl Equilibrium {
    /// Runs one search, in the game in which every ship except `banned_unit` is on sale.
    pub fn solve_game(sampler: &BattleSampler, banned_unit: Option<usize>, context: &mut TrialContext) -> Result<Self> {
        const BATTLES_PER_PAIR: usize = 3;
        let choices =
            sampler.game.iter_purchasable_units(UnitKind::Ship).filter(|&unit| Some(unit) != banned_unit).collect_vec();
        // A shorter search is biased towards single-unit forces, so a small audit does not shorten it.
        let oracle = BestResponseSearch {
            candidate_count: choices.len() + (80.0 * sampler.effort.clamp(1.0, 3.0)) as usize,
            choices,
        };
        let mut candidates =
            oracle.choices.iter().map(|&unit| sampler.game.create_equal_weights(&[unit])).collect_vec();
        let mut strategies = Vec::<(Vec<f64>, Fleet)>::new();
        let mut payoffs = Vec::<Vec<f64>>::new();
        let mut response_count = 0;
        loop {
            for weights in candidates.drain(..) {
                let force = sampler.buy_force(&weights, 1.0);
                if force.units.is_empty() && !strategies.is_empty() {
                    continue;
                }
                let mut row = Vec::new();
                for ((_, opponent), opponent_row) in strategies.iter().zip(&mut payoffs) {
                    let margins = (0..BATTLES_PER_PAIR).map(|_| sampler.sample_margin(&force, opponent, context));
                    let payoff = margins.sum::<Result<f64>>()? / BATTLES_PER_PAIR as f64;
                    row.push(payoff);
                    opponent_row.push(-payoff);
                }
                row.push(0.0);
                payoffs.push(row);
                strategies.push((weights, force));
            }
            let mut solution = Self::from_probabilities(&strategies, &nash_mix(&payoffs));
            let TrialContext { engine, rng } = context;
            let response = oracle.find_best_response(&sampler.game, sampler.budget, &solution.forces, engine, rng)?;
            solution.response_gain = solution.sample_margin(sampler, &sampler.buy_force(&response, 1.0), context)?;
            response_count += 1;
            if solution.has_converged() || response_count == MAX_RESPONSES {
                return Ok(solution);
            }
            candidates.push(response);
        }
    }

    /// Keeps the strategies whose probability is at least 1/30 of the largest, and normalises their probabilities.
    fn from_probabilities(strategies: &[(Vec<f64>, Fleet)], probabilities: &[f64]) -> Self {
        let min_probability = probabilities.iter().copied().fold(0.0, f64::max) / 30.0;
        let support = strategies
            .iter()
            .zip(probabilities.iter().copied())
            .filter(|&(_, probability)| probability >= min_probability)
            .sorted_by(|a, b| b.1.total_cmp(&a.1))
            .collect_vec();
        let total: f64 = support.iter().map(|(_, probability)| probability).sum();
        let ((modal_weights, _), _) = support[0];
        Self {
            forces: support.iter().map(|((_, force), probability)| (force.clone(), probability / total)).collect(),
            modal_weights: modal_weights.clone(),
            response_gain: 0.0,
        }
    }

    /// Whether the search stopped at [`GAIN_TOLERANCE`], and not at [`MAX_RESPONSES`].
    pub fn has_converged(&self) -> bool {
        self.response_gain < GAIN_TOLERANCE
    }

    /// Samples the expected margin of `force` against the equilibrium, with one battle against each of its forces.
    pub fn sample_margin(&self, sampler: &BattleSampler, force: &Fleet, context: &mut TrialContext) -> Result<f64> {
        self.forces
            .iter()
            .map(|(opponent, probability)| Ok(probability * sampler.sample_margin(force, opponent, context)?))
            .sum()
    }

    /// The expected share of the budget that is spent on `unit`.
    pub fn compute_spending_share(&self, sampler: &BattleSampler, unit: usize) -> f64 {
        let count_units =
            |force: &Fleet| force.units.iter().find(|entry| entry.0 == unit).map_or(0.0, |entry| entry.1 as f64);
        let mean_count: f64 = self.forces.iter().map(|(force, probability)| probability * count_units(force)).sum();
        mean_count * sampler.game.get_unit_price(unit) / sampler.budget.funds
    }
}

/// Whether the results of `solutions` support an interval: there are [`MIN_SEEDS`] or more, and at least half converged.
pub(super) fn supports_interval(solutions: &[Equilibrium]) -> bool {
    let converged_count = solutions.iter().filter(|solution| solution.has_converged()).count();
    solutions.len() as u64 >= MIN_SEEDS && 2 * converged_count >= solutions.len()
}

/// Estimates a property of the true equilibrium from `values`, which has its value in each of `solutions`.
///
/// Every search stops short of the equilibrium, and the bias that the searches share does not average out. We assume
/// that it is at most the standard deviation between searches, or `resolution` if that is larger, and add it to both
/// ends of the confidence interval of the mean.
pub(super) fn estimate_with_search_error(solutions: &[Equilibrium], values: &[f64], resolution: f64) -> Estimate {
    let mean = estimate_bounded_mean(values);
    if !supports_interval(solutions) {
        return Estimate::without_interval(mean.value, mean.n);
    }
    let variance = values.iter().map(|value| (value - mean.value).powi(2)).sum::<f64>() / (values.len() - 1) as f64;
    // Searches that all find the same solution have no sampling error, only the error of their resolution.
    let sampling_margin = if values.iter().all_equal() { 0.0 } else { mean.high - mean.value };
    Estimate::from_margin(mean.value, sampling_margin + variance.sqrt().max(resolution), mean.n)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_solutions(count: usize, response_gain: f64) -> Vec<Equilibrium> {
        (0..count).map(|_| Equilibrium { forces: Vec::new(), modal_weights: Vec::new(), response_gain }).collect()
    }

    #[test]
    fn search_error_does_not_shrink_with_the_number_of_searches() {
        let values = [0.3, 0.5].repeat(500);
        let estimate = estimate_with_search_error(&build_solutions(1000, 0.0), &values, 0.05);
        assert!(estimate.covers(0.3) && estimate.covers(0.5) && !estimate.covers(0.52), "{estimate:?}");
    }

    #[test]
    fn few_or_unconverged_searches_give_no_interval() {
        let values = [0.3, 0.5].repeat(5);
        assert!(estimate_with_search_error(&build_solutions(10, 0.0), &values, 0.05).has_interval());
        assert!(!estimate_with_search_error(&build_solutions(10, 0.1), &values, 0.05).has_interval());
        assert!(!estimate_with_search_error(&build_solutions(4, 0.0), &values[..4], 0.05).has_interval());
    }
}
