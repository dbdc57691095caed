//! The difference between two ratios measured on the same seeds.

use crate::Moments;
use crate::estimate::{
    CONFIDENCE, Estimate, MIN_SEEDS, MIN_SEEDS_WITHOUT_EVENTS, Support, bound_unobserved_probability,
    compute_student_quantile,
};
use crate::tails::TailWeights;

/// Computes the confidence level at which `test_count` intervals have a joint coverage of 95% (Bonferroni).
pub fn compute_corrected_confidence(test_count: usize) -> f64 {
    1.0 - (1.0 - CONFIDENCE) / test_count.max(1) as f64
}

/// The paired difference between two ratios of sums. Noise that both sides share on a seed cancels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    before: f64,
    difference: f64,
    variance: f64,
    tail_weights: TailWeights,
    seed_count: u64,
    /// Whether either side [indicates the scale](Moments::has_observed_scale) of the quantity.
    has_observed_scale: bool,
    /// Whether the quantity has a declared range or unit.
    has_declared_scale: bool,
}

impl Change {
    /// Compares each seed's `(sum, count)` before and after. Returns `None` if either side's total count is 0.
    pub fn from_paired_seeds(seeds: impl Iterator<Item = [(f64, f64); 2]> + Clone) -> Option<Self> {
        let seeds = seeds.filter(|sides| *sides != [(0.0, 0.0); 2]);
        let [before, after]: [Moments; 2] = [0, 1].map(|side| seeds.clone().map(|sides| sides[side]).collect());
        let ratio_before = before.compute_ratio()?;
        let ratio_after = after.compute_ratio()?;
        let compute_influence =
            |(sum, count): (f64, f64), ratio: f64, side: &Moments| (sum - ratio * count) / side.count();
        let influences: Moments = seeds
            .map(|[old, new]| {
                (compute_influence(new, ratio_after, &after) - compute_influence(old, ratio_before, &before), 1.0)
            })
            .collect();
        let variance = influences.compute_variance() * influences.count().powi(2);
        let magnitude = ratio_before.abs().max(ratio_after.abs());
        let rounding_error = (4.0 * f64::EPSILON * magnitude).powi(2) / influences.count();
        Some(Self {
            before: ratio_before,
            difference: ratio_after - ratio_before,
            variance: if variance > rounding_error { variance } else { 0.0 },
            tail_weights: influences.compute_tail_weights(),
            // The side with fewer seeds limits the degrees of freedom.
            seed_count: before.seed_count().min(after.seed_count()),
            has_observed_scale: before.has_observed_scale() || after.has_observed_scale(),
            has_declared_scale: true,
        })
    }

    /// Marks the quantity as having no declared range or unit. If both sides are the same constant and that does not
    /// [indicate the scale](Moments::has_observed_scale), the change then has no interval.
    #[must_use]
    pub fn with_undeclared_scale(self) -> Self {
        Self { has_declared_scale: false, ..self }
    }

    /// Whether both sides were equal on every seed.
    pub fn is_zero(&self) -> bool {
        self.difference == 0.0 && self.variance == 0.0
    }

    /// Estimates after minus before, with an interval at `confidence`. `support` is that of the ratios themselves.
    ///
    /// There is no interval below [`MIN_SEEDS`] seeds. For an unbounded quantity there is also none below
    /// [`MIN_SEEDS_WITHOUT_EVENTS`] seeds if no seed differs, or a single seed accounts for most of the variance.
    pub fn estimate_with_confidence(&self, support: Support, confidence: f64) -> Estimate {
        let is_bounded = support == Support::Share;
        let lacks_events = self.is_zero() || (self.variance > 0.0 && self.tail_weights.is_single_event());
        let min_seeds = if lacks_events && !is_bounded { MIN_SEEDS_WITHOUT_EVENTS } else { MIN_SEEDS };
        let lacks_scale = self.is_zero() && !self.has_declared_scale && !self.has_observed_scale;
        if self.seed_count < min_seeds || lacks_scale {
            return Estimate::without_interval(self.difference, self.seed_count);
        }
        // Equal differences show only that other differences are rare. The factor 2.5 makes a constant shift
        // significant at about the sample size that a sign test needs.
        let unobserved_probability = bound_unobserved_probability(confidence, self.seed_count);
        let [lower_margin, upper_margin] = if self.is_zero() {
            [unobserved_probability * self.before.abs().max(1.0); 2]
        } else if self.variance == 0.0 {
            // A small sample of an unbounded quantity shows the sign of a constant shift, but may lack a large event.
            let min_fraction = if is_bounded || self.seed_count >= MIN_SEEDS_WITHOUT_EVENTS { 0.0 } else { 0.9 };
            [(unobserved_probability * 2.5).max(min_fraction) * self.difference.abs(); 2]
        } else {
            let margin = compute_student_quantile(confidence, self.seed_count) * self.variance.sqrt();
            let tail_weights = if is_bounded { self.tail_weights } else { self.tail_weights.symmetrize_sparse() };
            tail_weights.compute_margin_factors(is_bounded).map(|factor| margin * factor)
        };
        let limit = if is_bounded { 1.0 } else { f64::INFINITY };
        let low = (self.difference - lower_margin).max(-limit);
        let high = (self.difference + upper_margin).min(limit);
        Estimate::new(self.difference, low, high, self.seed_count)
    }
}
