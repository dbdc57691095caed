//! The model of one metric, and its residual from its target.

use super::gaussian_process::{GaussianProcess, Sample};
use super::{Dimension, TargetRange};
use crate::Moments;

/// One metric's measurements and Gaussian process, on a common scale on which the residuals of all metrics are
/// comparable.
#[derive(Clone, Debug)]
pub(super) struct MetricModel {
    target: TargetRange,
    trial_moments: Vec<Moments>,
    /// The residual of an amount is linear up to about this size, and logarithmic beyond it. `None` for a share.
    linear_range: Option<f64>,
    /// The transformed residual that maps to 1.
    residual_unit: f64,
    /// A factor that makes a residual of 1% of an amount count at least as much as one percentage point of a share.
    weight: f64,
    /// The target range, and that range reduced by a safety margin, on the common scale.
    ranges: [(f64, f64); 2],
    /// If a discontinuity spans the target, the value from which samples are mirrored. See
    /// [`MetricModel::detect_discontinuity`].
    mirror_threshold: Option<f64>,
    samples: Vec<Sample>,
    process: GaussianProcess,
}

impl MetricModel {
    pub fn new(target: TargetRange, dimensions: &[Dimension]) -> Self {
        let process = GaussianProcess::new(dimensions);
        Self {
            target,
            trial_moments: Vec::new(),
            linear_range: None,
            residual_unit: 1.0,
            weight: 1.0,
            ranges: [(0.0, 0.0); 2],
            mirror_threshold: None,
            samples: Vec::new(),
            process,
        }
    }

    pub fn record_trial(&mut self, moments: Moments) {
        self.trial_moments.push(moments);
    }

    fn get_target_center(&self) -> f64 {
        let TargetRange { low, high } = self.target;
        [f64::midpoint(low, high), low, high].into_iter().find(|bound| bound.is_finite()).unwrap_or_default()
    }

    fn iter_values(&self) -> impl Iterator<Item = f64> {
        self.trial_moments.iter().filter_map(Moments::compute_ratio).filter(|value| value.is_finite())
    }

    /// Sets the scale from the trials so far, which should cover the whole space. A share keeps its scale. Another
    /// metric is scaled so that its typical residual is 1/3, like that of a share.
    pub fn calibrate_scale(&mut self) {
        let is_share = self.iter_values().chain([self.get_target_center()]).all(|value| (0.0..=1.0).contains(&value));
        // A share that stays near a small target is scaled like an amount.
        if is_share && self.iter_values().chain([self.get_target_center()]).any(|value| value > 0.1) {
            return;
        }
        let mut residuals: Vec<f64> = self
            .iter_values()
            .map(|value| (value - self.get_target_center()).abs())
            .filter(|&residual| residual > 0.0)
            .collect();
        residuals.sort_by(f64::total_cmp);
        if let Some(&lower_quartile) = residuals.get(residuals.len() / 4) {
            let linear_range = *self.linear_range.insert(lower_quartile.max(self.get_target_center().abs()));
            let squares: f64 =
                residuals.iter().map(|residual| (residual / linear_range).min(1e100).asinh().powi(2)).sum();
            self.residual_unit = 3.0 * (squares / residuals.len() as f64).sqrt();
            if self.get_target_center() != 0.0 {
                self.weight = (self.residual_unit * linear_range / self.get_target_center().abs()).clamp(1.0, 30.0);
            }
        }
    }

    /// Returns `value` on the common scale, and the derivative of the transformation there.
    fn transform_value(&self, value: f64) -> (f64, f64) {
        let residual = (value - self.get_target_center()).clamp(-1e100, 1e100);
        let Some(linear_range) = self.linear_range else { return (residual, 1.0) };
        (
            (residual / linear_range).clamp(-1e100, 1e100).asinh() / self.residual_unit,
            1.0 / (residual.hypot(linear_range) * self.residual_unit),
        )
    }

    /// Refits the model to the trials at `positions`. The solution will be confirmed on `confirming_seeds` seeds.
    pub fn refit_process(&mut self, positions: &[Vec<f64>], confirming_seeds: u64, hyperparameter_steps: usize) {
        // The sample variance of a small trial is unreliable, so it is shrunk towards the pooled variance, which has
        // the weight of this many seeds.
        const PRIOR_SEEDS: f64 = 30.0;
        let summarize_trial = |moments: &Moments| {
            let (value, slope) = self.transform_value(moments.compute_ratio().filter(|value| value.is_finite())?);
            let seed_count = moments.seed_count() as f64;
            Some((value, (moments.compute_variance() * slope * slope * seed_count).min(1e6), seed_count))
        };
        let results: Vec<_> = self.trial_moments.iter().map(summarize_trial).collect();
        let pooled_variance: Moments = results
            .iter()
            .flatten()
            .map(|(_, seed_variance, seed_count)| (seed_variance * (seed_count - 1.0), seed_count - 1.0))
            .collect();
        let pooled_variance = pooled_variance.compute_ratio().unwrap_or_default();
        let worst =
            results.iter().flatten().map(|result| result.0).max_by(|left, right| left.abs().total_cmp(&right.abs()));
        let build_sample = |(position, result): (&Vec<f64>, &Option<(f64, f64, f64)>)| {
            // Values at which the metric is never measured cannot meet its target: use a large residual with a large
            // variance.
            let (value, variance) = result.map_or((worst.unwrap_or(1.0), 0.1), |(value, seed_variance, seed_count)| {
                (
                    value,
                    (seed_variance * (seed_count - 1.0) + pooled_variance * PRIOR_SEEDS)
                        / (seed_count - 1.0 + PRIOR_SEEDS)
                        / seed_count,
                )
            });
            let is_mirrored = self.mirror_threshold.is_some_and(|mirror_threshold| value / mirror_threshold >= 1.0);
            Sample { position: position.clone(), value: if is_mirrored { -value } else { value }, variance }
        };
        self.samples = positions.iter().zip(&results).map(build_sample).collect();
        self.process.fit_samples(self.samples.clone(), hyperparameter_steps);

        // Reduce the range by a margin, so that the confirmation's interval also fits inside it.
        let low = self.transform_value(self.target.low).0;
        let high = self.transform_value(self.target.high).0;
        let margin = (4.0 * (pooled_variance / confirming_seeds.max(1) as f64).sqrt()).max(0.005);
        let margin = margin.min((high - low) / 2.0);
        self.ranges = [(low, high), (low + margin, high - margin)];
    }

    /// Tests whether the latest trials, all predicted to be on target, are significantly off target on both sides.
    ///
    /// If so, a discontinuity spans the target, and the Gaussian process would always predict the target value at the
    /// step. Mirroring the farther side's samples onto the nearer side keeps their distance from the target and removes
    /// the false crossing.
    pub fn detect_discontinuity(&mut self) -> bool {
        const WINDOW_LENGTH: usize = 8;
        const MIN_RESIDUAL: f64 = 0.03;
        let latest = (0..self.samples.len()).rev().take(WINDOW_LENGTH);
        let is_off = |&trial: &usize| {
            let (residual, standard_error) = self.get_observed_residual(trial);
            residual.abs() > MIN_RESIDUAL.max(2.5 * standard_error)
        };
        let off_target_values: Vec<f64> = latest.filter(is_off).map(|trial| self.samples[trial].value).collect();
        let find_nearest = |sign: f64| {
            off_target_values.iter().map(|value| value * sign).filter(|&residual| residual > 0.0).reduce(f64::min)
        };
        let sides = find_nearest(1.0).zip(find_nearest(-1.0)).filter(|_| off_target_values.len() >= WINDOW_LENGTH - 1);
        let Some((above, below)) = sides else { return false };
        self.mirror_threshold = Some(0.7 * if above > below { above } else { -below });
        true
    }

    pub fn has_discontinuity(&self) -> bool {
        self.mirror_threshold.is_some()
    }

    /// Predicts the residual at `position`, with its standard deviation.
    pub fn predict_residual(&self, position: &[f64]) -> (f64, f64) {
        let (mean, deviation) = self.process.predict_value(position);
        self.compute_residual(mean, deviation)
    }

    /// Whether the predicted residual at `position` exceeds two standard deviations.
    pub fn is_off_target(&self, position: &[f64]) -> bool {
        let (residual, deviation) = self.predict_residual(position);
        residual.abs() > 2.0 * deviation
    }

    /// Returns the residual that `trial` measured, with its standard error.
    pub fn get_observed_residual(&self, trial: usize) -> (f64, f64) {
        self.compute_residual(self.samples[trial].value, self.samples[trial].variance.sqrt())
    }

    /// Computes the weighted, signed residual of `value` from the target, and weights `deviation` likewise.
    fn compute_residual(&self, value: f64, deviation: f64) -> (f64, f64) {
        // A residual inside the target range has half weight, so that another target takes priority over the safety
        // margin.
        let [range_residual, inner_residual] = self.ranges.map(|(low, high)| value - value.max(low).min(high));
        (self.weight * f64::midpoint(range_residual, inner_residual), self.weight * deviation)
    }

    /// Computes the variance of the trials' results, which includes both parameter effects and noise.
    pub fn compute_sample_variance(&self) -> f64 {
        let values: Moments = self.samples.iter().map(|sample| (sample.value, 1.0)).collect();
        values.compute_variance() * values.count()
    }
}
