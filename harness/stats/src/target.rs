//! The range that a quantity should lie in, and the test of an estimate against it.
//!
//! Tuning, sweeps, expectations and the audit all use this one test.

use crate::{Estimate, MIN_SEEDS, Moments, Support, compute_corrected_confidence, estimate_required_seeds};
use serde::Serialize;

/// The range that a quantity should lie in, or a single value if `low == high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TargetRange {
    /// The lower bound, which may be negative infinity.
    pub low: f64,
    /// The upper bound, which may be infinity.
    pub high: f64,
}

/// The result of testing an estimate against a target, ordered from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Attainment {
    /// The interval, corrected for multiple tests, is outside the target.
    NotMet,
    /// The interval overlaps a bound of the target, or the estimate does not support a verdict.
    Inconclusive,
    /// The 95% interval is inside the target.
    Met,
}

impl TargetRange {
    /// No interval fits inside a single value, so such a target is met within this fraction of the metric's scale.
    const ACCEPTANCE_TOLERANCE: f64 = 0.05;
    /// A single-value target is not met beyond this fraction of the metric's scale.
    const REJECTION_TOLERANCE: f64 = 0.01;

    /// Computes the distance from `value` to the range. It is negative inside the range.
    pub fn compute_excess(self, value: f64) -> f64 {
        (self.low - value).max(value - self.high)
    }

    /// Whether `estimate` supports a verdict and its whole interval is inside the range.
    pub fn contains_interval(self, estimate: Estimate) -> bool {
        estimate.supports_verdict() && self.low <= estimate.low && estimate.high <= self.high
    }

    /// Whether `estimate` supports a verdict and its whole interval is outside the range.
    pub fn excludes_interval(self, estimate: Estimate) -> bool {
        estimate.supports_verdict() && (estimate.high < self.low || estimate.low > self.high)
    }

    /// Tests `estimate` as one of `test_count` estimates.
    ///
    /// [`Attainment::NotMet`] requires the Bonferroni-corrected interval. [`Attainment::Met`] needs no correction,
    /// because the claim that all estimates are inside is an intersection-union test (Berger, 1982).
    pub fn judge_estimate(self, estimate: Estimate, test_count: usize) -> Attainment {
        classify_intervals(estimate, self, estimate.with_confidence(compute_corrected_confidence(test_count)), self)
    }

    /// Tests `moments`, from seeds that were not used for tuning, as one of `test_count` targets. It is the test of
    /// [`Self::judge_estimate`], with a tolerance around a single-value target.
    pub fn judge_moments(self, moments: &Moments, support: Support, test_count: usize) -> Attainment {
        let corrected = moments.estimate_with_confidence(support, compute_corrected_confidence(test_count));
        let Some((estimate, corrected)) = moments.estimate(support).zip(corrected) else {
            return Attainment::Inconclusive;
        };
        let acceptance_range = self.with_tolerance(moments, support, Self::ACCEPTANCE_TOLERANCE);
        let rejection_range = self.with_tolerance(moments, support, Self::REJECTION_TOLERANCE);
        classify_intervals(estimate, acceptance_range, corrected, rejection_range)
    }

    /// Estimates the factor by which the seed count must grow for a verdict on one of `test_count` estimates, if the
    /// value did not change. Returns `None` if the value is too close to a bound.
    pub fn estimate_sample_factor(self, estimate: Estimate, test_count: usize) -> Option<f64> {
        let is_outside = self.compute_excess(estimate.value) > 0.0;
        let interval =
            if is_outside { estimate.with_confidence(compute_corrected_confidence(test_count)) } else { estimate };
        let mut covered_bounds = [self.low, self.high].into_iter().filter(|&bound| interval.covers(bound));
        let seed_count = covered_bounds.try_fold(MIN_SEEDS.max(estimate.n), |maximum, bound| {
            Some(estimate_required_seeds(interval, bound)?.max(maximum))
        })?;
        Some(seed_count as f64 / estimate.n.max(1) as f64)
    }

    /// As [`Self::estimate_sample_factor`], with a tolerance around a single-value target.
    pub fn estimate_confirmation_factor(self, moments: &Moments, support: Support) -> Option<f64> {
        let acceptance_range = self.with_tolerance(moments, support, Self::ACCEPTANCE_TOLERANCE);
        acceptance_range.estimate_sample_factor(moments.estimate(support)?, 1)
    }

    /// Extends a single-value target by `tolerance` times the metric's scale on each side. A range is unchanged.
    ///
    /// The scale of a share is twice the Bernoulli standard deviation at the target, which is 1 at 50%. The scale of
    /// another metric is the larger of the target's magnitude and twice the standard deviation of a seed, so that a
    /// target near zero is attainable.
    fn with_tolerance(self, moments: &Moments, support: Support, tolerance: f64) -> Self {
        let scale = match support {
            _ if self.low < self.high => 0.0,
            Support::Share => 2.0 * (self.low * (1.0 - self.low)).max(0.01).sqrt(),
            _ if self.low == 0.0 && moments.is_constant() => 1.0,
            _ => self.low.abs().max(2.0 * (moments.compute_variance() * moments.seed_count() as f64).sqrt()),
        };
        Self { low: self.low - tolerance * scale, high: self.high + tolerance * scale }
    }
}

/// Rejects if `corrected` is outside `rejection_range`, and otherwise accepts if `estimate` is inside
/// `acceptance_range`.
fn classify_intervals(
    estimate: Estimate,
    acceptance_range: TargetRange,
    corrected: Estimate,
    rejection_range: TargetRange,
) -> Attainment {
    if rejection_range.excludes_interval(corrected) {
        Attainment::NotMet
    } else if acceptance_range.contains_interval(estimate) {
        Attainment::Met
    } else {
        Attainment::Inconclusive
    }
}
