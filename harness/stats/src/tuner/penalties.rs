//! Penalises positions where the trials were worse than the models predicted, so that the search leaves them.
//!
//! The Gaussian process interpolates across a discontinuity, so it predicts the target value at the step. The step may
//! be too small to detect in one trial, but not in several together.

use super::{Dimension, metric_model::MetricModel};

/// The minimum number of trials that are tested together.
const MIN_WINDOW: usize = 6;
/// The maximum number of trials that are tested together.
const MAX_WINDOW: usize = 12;
/// The significance threshold in standard errors. It is high because the test is repeated after every trial.
const SIGNIFICANCE_THRESHOLD: f64 = 5.0;
/// The minimum loss that is penalised. It corresponds to a residual of about three percentage points.
const MIN_LOSS: f64 = 1e-3;
/// The distance on the unit scale over which a penalty decays.
const PENALTY_RADIUS: f64 = 0.12;

/// Radial penalties around the positions where trials contradicted the models.
#[derive(Clone, Debug, Default)]
pub(super) struct LocalPenalties {
    /// The number of consecutive latest trials for which the models predicted that the targets would be met.
    window_length: usize,
    /// The penalised positions, each with the loss observed there.
    centers: Vec<(Vec<f64>, f64)>,
}

impl LocalPenalties {
    /// Tests the latest of `trial_count` trials. `predicted_position` is the incumbent, if the models predicted that it
    /// meets the targets.
    pub fn record_trial(&mut self, models: &[MetricModel], trial_count: usize, predicted_position: Option<&[f64]>) {
        self.window_length = predicted_position.map_or(0, |_| (self.window_length + 1).min(MAX_WINDOW));
        let Some(position) = predicted_position.filter(|_| self.window_length >= MIN_WINDOW) else { return };
        let mut excess = 0.0;
        let mut variance = 0.0;
        for trial in trial_count - self.window_length..trial_count {
            for (residual, standard_error) in models.iter().map(|model| model.get_observed_residual(trial)) {
                excess += residual * residual - standard_error * standard_error;
                variance += 2.0 * standard_error.powi(4);
            }
        }
        let loss = excess / self.window_length as f64;
        if excess > SIGNIFICANCE_THRESHOLD * variance.sqrt() && loss > MIN_LOSS {
            self.centers.push((position.to_vec(), loss));
            self.window_length = 0;
        }
    }

    /// Computes the residual that each penalty contributes at `position`.
    pub fn compute_residuals(&self, dimensions: &[Dimension], position: &[f64]) -> impl Iterator<Item = f64> {
        self.centers.iter().map(move |(center, loss)| {
            let distances = dimensions
                .iter()
                .zip(position)
                .zip(center)
                .map(|((dimension, &a), &b)| dimension.compute_distance(a, b));
            loss.sqrt() * (-distances.map(|distance| (distance / PENALTY_RADIUS).powi(2)).sum::<f64>()).exp()
        })
    }
}
