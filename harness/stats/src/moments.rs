//! A ratio of sums, estimated with the seed as the independent unit.

use crate::estimate::{
    CONFIDENCE, Estimate, MIN_SEEDS, MIN_SEEDS_WITHOUT_EVENTS, Support, bound_unobserved_probability,
    compute_normal_quantile, compute_score_interval, compute_student_quantile,
};
use crate::tails::{PowerSums, TailWeights};

/// Running sums for `Σ sum / Σ count` and its cluster-robust variance (Cochran, Sampling Techniques, chapter 6).
///
/// Powers are taken of residuals about a recent value of the ratio, so a large offset causes no loss of precision.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    seed_count: u64,
    sum: f64,
    count: f64,
    count_squared: f64,
    pivot: f64,
    residual_squared: f64,
    residual_by_count: f64,
    power_sums: PowerSums,
}

impl Moments {
    /// Adds one seed's totals over all of its matches. A seed whose `sum` and `count` are both 0 is ignored.
    #[inline]
    pub fn add_seed(&mut self, sum: f64, count: f64) {
        if sum == 0.0 && count == 0.0 {
            return;
        }
        self.seed_count += 1;
        self.sum += sum;
        self.count += count;
        if self.seed_count.is_power_of_two() {
            self.update_pivot();
        }
        let residual = sum - self.pivot * count;
        self.count_squared += count * count;
        self.residual_squared += residual * residual;
        self.residual_by_count += residual * count;
        self.power_sums.add_residual(residual, count);
    }

    /// Moves the pivot to the current ratio, and adjusts the sums of residuals to match.
    #[cold]
    fn update_pivot(&mut self) {
        let Some(ratio) = self.compute_ratio() else { return };
        let shift = ratio - self.pivot;
        self.residual_squared += shift * (shift * self.count_squared - 2.0 * self.residual_by_count);
        self.residual_by_count -= shift * self.count_squared;
        self.power_sums.shift_residuals(shift);
        self.pivot = ratio;
    }

    fn to_centered(mut self) -> Self {
        self.update_pivot();
        self
    }

    /// The number of seeds that were added and not ignored.
    pub fn seed_count(&self) -> u64 {
        self.seed_count
    }

    /// `Σ count`.
    pub fn count(&self) -> f64 {
        self.count
    }

    /// Computes `Σ sum / Σ count`. Returns `None` if `Σ count` is 0.
    pub fn compute_ratio(&self) -> Option<f64> {
        Some(self.sum / self.count).filter(|ratio| self.count != 0.0 && !ratio.is_nan())
    }

    /// Computes the variance of the ratio. It is 0 for a single seed, and if all seeds are equal up to rounding error.
    pub fn compute_variance(&self) -> f64 {
        let centered = self.to_centered();
        let seed_count = self.seed_count as f64;
        // Rounding error in a long sum displaces the pivot, so subtract the component that this displacement explains.
        let dispersion = centered.residual_squared - centered.residual_by_count.powi(2) / self.count_squared;
        let rounding_error = (4.0 * f64::EPSILON * centered.pivot).powi(2) * self.count_squared;
        let rounding_error = rounding_error + seed_count * f64::EPSILON * self.residual_squared;
        if self.seed_count < 2 || (dispersion <= rounding_error && rounding_error.is_finite()) {
            return 0.0;
        }
        // `min` also converts the NaN of an overflow to the largest variance.
        (centered.residual_squared / self.count.powi(2) * seed_count / (seed_count - 1.0)).min(f64::MAX)
    }

    /// Whether every seed has the same ratio, up to rounding error.
    pub fn is_constant(&self) -> bool {
        self.compute_variance() == 0.0
    }

    /// Whether the sample indicates the scale of a quantity whose range and unit are unknown. A constant 0 never does,
    /// and another constant does from [`MIN_SEEDS_WITHOUT_EVENTS`] seeds on.
    pub fn has_observed_scale(&self) -> bool {
        !self.is_constant() || (self.sum != 0.0 && self.seed_count >= MIN_SEEDS_WITHOUT_EVENTS)
    }

    pub(crate) fn compute_tail_weights(&self) -> TailWeights {
        let centered = self.to_centered();
        centered.power_sums.compute_tail_weights(centered.residual_squared, self.seed_count)
    }

    /// Estimates the ratio with a 95% interval. Returns `None` if `Σ count` is 0.
    pub fn estimate(&self, support: Support) -> Option<Estimate> {
        self.estimate_with_confidence(support, CONFIDENCE)
    }

    /// Estimates the ratio with an interval at `confidence`, which is between 0 and 1.
    ///
    /// A share always has an interval. An unbounded quantity has none below [`MIN_SEEDS`] seeds, and none below
    /// [`MIN_SEEDS_WITHOUT_EVENTS`] seeds if it is constant or a single seed accounts for most of its variance.
    pub fn estimate_with_confidence(&self, support: Support, confidence: f64) -> Option<Estimate> {
        let value = self.compute_ratio()?;
        Some(if support == Support::Share && (0.0..=1.0).contains(&value) {
            self.estimate_share(value, confidence)
        } else {
            self.estimate_unbounded(value, support != Support::Signed && value >= 0.0, confidence)
        })
    }

    /// Estimates the ratio with Student's interval and no tail correction, for seeds that are close to normal, such as
    /// means of many trials. A single seed gives no interval.
    pub fn estimate_student(&self, confidence: f64) -> Option<Estimate> {
        let value = self.compute_ratio()?;
        Some(if self.seed_count < 2 {
            Estimate::without_interval(value, self.seed_count)
        } else if self.is_constant() {
            self.estimate_constant(value, [value.abs().max(1.0); 2], confidence)
        } else {
            Estimate::from_margin(value, self.compute_margin(confidence), self.seed_count)
        })
    }

    fn compute_margin(&self, confidence: f64) -> f64 {
        compute_student_quantile(confidence, self.seed_count) * self.compute_variance().sqrt()
    }

    /// Equal seeds show only that different ones are rare. Those are assumed to lie within `deviations` (below and
    /// above) of `value`.
    fn estimate_constant(&self, value: f64, deviations: [f64; 2], confidence: f64) -> Estimate {
        let probability = bound_unobserved_probability(confidence, self.seed_count);
        Estimate::new(value, value - probability * deviations[0], value + probability * deviations[1], self.seed_count)
    }

    /// Computes Wilson's interval on the effective sample size (Korn and Graubard, 1998).
    ///
    /// The variance of a share is largest when each seed's share is 0 or 1, which bounds the width. One game for each
    /// seed thus gives exactly Wilson's interval.
    fn estimate_share(&self, share: f64, confidence: f64) -> Estimate {
        if self.is_constant() {
            return self.estimate_constant(share, [share, 1.0 - share], confidence);
        }
        let seed_count = self.seed_count as f64;
        let bernoulli_variance = share * (1.0 - share);
        let worst_case_ratio = self.count_squared / self.count.powi(2);
        let observed_ratio = self.compute_variance() * (seed_count - 1.0) / seed_count / bernoulli_variance;
        let max_width_factor = compute_normal_quantile(confidence).powi(2) * worst_case_ratio.max(observed_ratio);
        let width_factor = if self.seed_count < MIN_SEEDS {
            // The sample variance of so few seeds is unreliable, so assume the worst case.
            max_width_factor
        } else {
            (self.compute_margin(confidence).powi(2) / bernoulli_variance).min(max_width_factor)
        };
        compute_score_interval(share, width_factor, self.seed_count)
    }

    fn estimate_unbounded(&self, value: f64, is_non_negative: bool, confidence: f64) -> Estimate {
        let seed_count = self.seed_count;
        let tail_weights = self.compute_tail_weights();
        let lacks_events = self.is_constant() || tail_weights.is_single_event();
        if seed_count < if lacks_events { MIN_SEEDS_WITHOUT_EVENTS } else { MIN_SEEDS } {
            return Estimate::without_interval(value, seed_count);
        }
        if self.is_constant() {
            let deviation = value.abs().max(1.0);
            let deviation_below = if is_non_negative { value } else { deviation };
            return self.estimate_constant(value, [deviation_below, deviation], confidence);
        }
        let margin = self.compute_margin(confidence);
        let [lower_factor, upper_factor] = tail_weights.compute_margin_factors(false);
        let low = value - margin * lower_factor;
        let high = value + margin * upper_factor;
        if !is_non_negative || value == 0.0 {
            return Estimate::new(value, low, high, seed_count);
        }
        // The score interval for a variance that is proportional to the mean. Its lower bound is positive.
        let half_relative_margin = margin / value / 2.0;
        let score_factor = (half_relative_margin + half_relative_margin.hypot(1.0)).powi(2);
        let low = if upper_factor > lower_factor {
            // With few events the score bound is too high. Use the gamma quantile (Wilson and Hilferty, 1931).
            let cube_root = 1.0 - self.compute_variance() / (9.0 * value * value) - margin / (3.0 * value);
            value * cube_root.max(0.0).powi(3)
        } else if lower_factor > 1.0 {
            low.max(0.0)
        } else {
            value / score_factor
        };
        Estimate::new(value, low, high.max(value * score_factor), seed_count)
    }
}

/// Adds each `(sum, count)` as one seed.
impl FromIterator<(f64, f64)> for Moments {
    fn from_iter<Seeds: IntoIterator<Item = (f64, f64)>>(seeds: Seeds) -> Self {
        let mut moments = Self::default();
        seeds.into_iter().for_each(|(sum, count)| moments.add_seed(sum, count));
        moments
    }
}
