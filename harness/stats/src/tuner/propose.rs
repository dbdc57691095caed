//! Selects the position of the next trial.

use super::{Acquisition, Dimension, MetricModel, Phase, Tuner};
use rand::{RngExt, seq::IndexedRandom};
use rand_distr::StandardNormal;

impl Tuner<'_> {
    /// Returns the position of the next trial in `phase`.
    pub(super) fn propose_position(&mut self, phase: Phase) -> Vec<f64> {
        let incumbent: Vec<_> = self.incumbent.iter().copied().map(Some).collect();
        let is_stuck = self.has_stagnated();
        let cycle_index = self.trial_positions.len() % 4;
        match phase {
            // On a plateau the models have no gradient, so only sampling elsewhere can find an improvement.
            Phase::Explore if is_stuck && cycle_index == 0 => {
                self.pick_design_point().unwrap_or_else(|| self.incumbent.clone())
            }
            Phase::Explore | Phase::Refine if is_stuck && cycle_index == 2 => self.perturb_incumbent(),
            Phase::Explore => {
                let anchor: Vec<_> =
                    self.baseline.iter().zip(incumbent).map(|(baseline, incumbent)| baseline.or(incumbent)).collect();
                self.minimize_objective(Acquisition::Optimistic(1.5), &anchor, true)
            }
            Phase::Refine => self.minimize_objective(Acquisition::Optimistic(1.5), &incumbent, false),
            Phase::InitialDesign | Phase::Finalize => {
                self.revert_ineffective_changes(self.incumbent.clone(), Acquisition::Optimistic(0.0))
            }
        }
    }

    /// Returns the incumbent with one parameter resampled, cycling through the parameters. This detects a parameter
    /// whose effect is only local.
    fn perturb_incumbent(&mut self) -> Vec<f64> {
        let axis = self.trial_positions.len() / 4 % self.incumbent.len();
        let mut position = self.incumbent.clone();
        let shifted = position[axis] + self.rng.random_range(0.25..0.75);
        position[axis] = self.problem.dimensions[axis].sample_position(shifted.fract());
        if self.is_position_allowed(&position) { position } else { self.incumbent.clone() }
    }

    /// Returns the next allowed point of a Sobol sequence.
    pub(super) fn pick_design_point(&mut self) -> Option<Vec<f64>> {
        // Bounds the run time if the game rejects nearly all values in the ranges.
        const MAX_POINTS: u32 = 20_000;
        while self.sobol_index < MAX_POINTS {
            let draw_variate =
                |axis: usize| sobol_burley::sample(self.sobol_index, axis as u32, self.problem.seed as u32).into();
            let dimensions = self.problem.dimensions.iter().enumerate();
            let position: Vec<f64> =
                dimensions.map(|(axis, dimension)| dimension.sample_position(draw_variate(axis))).collect();
            self.sobol_index += 1;
            if self.is_position_allowed(&position) {
                return Some(position);
            }
        }
        None
    }

    /// Returns the best position according to the models. If `is_early`, the penalty on the distance from `anchor`
    /// selects among the positions that meet the targets. Later it is too small to keep a metric off its target.
    pub(super) fn minimize_objective(
        &mut self,
        acquisition: Acquisition,
        anchor: &[Option<f64>],
        is_early: bool,
    ) -> Vec<f64> {
        let total_variance = self.models.iter().map(MetricModel::compute_sample_variance).sum::<f64>().max(1e-9);
        let anchor_weight = total_variance * if is_early { 0.1 } else { 3e-4 };
        let candidates = self.generate_candidates(anchor);
        let neighbours = self.sample_neighbours();
        let is_allowed = |position: &[f64]| self.is_position_allowed(position);
        let objective = self.build_objective(acquisition, anchor, anchor_weight, &is_allowed);
        // A discrete step has a high cost until the real parameters compensate for it, so some are always optimised
        // locally.
        let optimized_neighbours = neighbours.into_iter().map(|neighbour| objective.optimize_locally(neighbour));
        objective
            .find_minimum(candidates.into_iter().chain(optimized_neighbours).collect(), 2)
            .unwrap_or_else(|| self.incumbent.clone())
    }

    /// Generates starting points: the incumbent, the anchor, completed trials, and random points at several distances
    /// from the incumbent.
    fn generate_candidates(&mut self, anchor: &[Option<f64>]) -> Vec<Vec<f64>> {
        let anchor =
            self.incumbent.iter().zip(anchor).map(|(&coordinate, anchor)| anchor.unwrap_or(coordinate)).collect();
        let mut candidates = vec![self.incumbent.clone(), anchor];
        candidates
            .extend((0..6).map(|_| self.trial_positions[self.rng.random_range(0..self.trial_positions.len())].clone()));
        candidates.extend(self.trial_positions.last().cloned());
        for radius in [f64::INFINITY, f64::INFINITY, 0.3, 0.05, 0.005].repeat(12) {
            let perturb_coordinate = |(dimension, &coordinate): (&Dimension, &f64)| match dimension {
                _ if radius.is_infinite() => dimension.sample_position(self.rng.random()),
                Dimension::Choice(_) => coordinate,
                _ => dimension
                    .snap_position((coordinate + radius * self.rng.sample::<f64, _>(StandardNormal)).clamp(0.0, 1.0)),
            };
            candidates.push(self.problem.dimensions.iter().zip(&self.incumbent).map(perturb_coordinate).collect());
        }
        candidates
    }

    /// Samples two of the positions that are one discrete step from the incumbent.
    fn sample_neighbours(&mut self) -> Vec<Vec<f64>> {
        let mut neighbours = Vec::new();
        for (axis, dimension) in self.problem.dimensions.iter().enumerate() {
            for coordinate in dimension
                .list_neighbours(self.incumbent[axis])
                .into_iter()
                .filter(|&coordinate| coordinate != self.incumbent[axis])
            {
                neighbours.push([&self.incumbent[..axis], &[coordinate], &self.incumbent[axis + 1..]].concat());
            }
        }
        neighbours.sample(&mut self.rng, 2).cloned().collect()
    }
}
