//! Selects the final parameter values.

use super::{Acquisition, MetricModel, Tuner, schedule::FINAL_TRIAL_COUNT};
use crate::Moments;

impl Tuner<'_> {
    /// Returns the best values found, or `None` if no trial was played.
    ///
    /// These are the incumbent's values, unless the final trials contradict the models or a completed trial is
    /// significantly better.
    pub fn select_solution(&self) -> Option<Vec<f64>> {
        let last = self.trial_positions.len().checked_sub(1).filter(|_| !self.incumbent.is_empty())?;
        let final_trials = (0..=last).rev().take(FINAL_TRIAL_COUNT as usize);
        let final_losses: Moments = final_trials.map(|trial| (self.compute_observed_loss(trial, -1.0), 1.0)).collect();
        let predicted_loss = self
            .build_objective(Acquisition::ExpectedLoss, &self.baseline, 0.0, &|_| true)
            .compute_cost(&self.incumbent);
        let (best, loss) = match final_losses.compute_ratio()? {
            // Near a discontinuity the models are unreliable, so only an evaluated position is trusted.
            loss if loss > 4.0 * predicted_loss + 1e-3 || self.models.iter().any(MetricModel::has_discontinuity) => {
                (self.trial_positions[last].clone(), self.compute_observed_loss(last, -1.0))
            }
            loss => (self.revert_ineffective_changes(self.incumbent.clone(), Acquisition::ExpectedLoss), loss),
        };
        // The minimum of 100 noisy losses is biased downwards by about 2.5 standard errors.
        let candidates = self
            .trial_positions
            .iter()
            .enumerate()
            .map(|(trial, position)| (self.compute_observed_loss(trial, 2.5), position));
        let (pessimistic_loss, candidate) = candidates.min_by(|left, right| left.0.total_cmp(&right.0))?;
        Some(self.convert_to_values(if pessimistic_loss < loss { candidate } else { &best }))
    }

    /// Computes a trial's sum of squared residuals, with each residual's magnitude increased by `error_multiplier`
    /// standard errors.
    fn compute_observed_loss(&self, trial: usize, error_multiplier: f64) -> f64 {
        let residuals = self.models.iter().map(|model| model.get_observed_residual(trial));
        residuals
            .map(|(residual, standard_error)| (residual.abs() + error_multiplier * standard_error).max(0.0).powi(2))
            .sum()
    }

    /// Restores baseline values, all at once or one at a time, wherever the cost increases by no more than its noise at
    /// `best`.
    pub(super) fn revert_ineffective_changes(&self, mut best: Vec<f64>, acquisition: Acquisition) -> Vec<f64> {
        let compute_noise = |model: &MetricModel| {
            let (residual, deviation) = model.predict_residual(&best);
            deviation * (deviation + 2.0 * residual.abs())
        };
        let noise: f64 = self.models.iter().map(compute_noise).sum();
        let is_allowed = |position: &[f64]| self.is_position_allowed(position);
        let objective = self.build_objective(acquisition, &self.baseline, 0.0, &is_allowed);
        let cost = objective.compute_cost(&best);
        let unchanged: Vec<f64> =
            best.iter().zip(&self.baseline).map(|(&coordinate, baseline)| baseline.unwrap_or(coordinate)).collect();
        if objective.compute_cost(&unchanged) <= cost + 2.0 * noise && is_allowed(&unchanged) {
            return unchanged;
        }
        for (axis, baseline) in unchanged.into_iter().enumerate() {
            let changed = std::mem::replace(&mut best[axis], baseline);
            if objective.compute_cost(&best) > cost + noise || !is_allowed(&best) {
                best[axis] = changed;
            }
        }
        best
    }
}
