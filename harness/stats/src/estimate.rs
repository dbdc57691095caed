//! A value with its confidence interval, and the quantiles that intervals are computed from.

use serde::{Deserialize, Deserializer, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The confidence level of every interval, unless its function takes a `confidence` argument.
pub const CONFIDENCE: f64 = 0.95;

/// The minimum number of seeds for a verdict, and for an interval that uses the sample variance.
pub const MIN_SEEDS: u64 = 8;

/// The minimum number of seeds for an interval on an unbounded quantity that is constant, or has a single outlier.
///
/// A sample of this size contains, with probability 95%, any event that occurs on 3% of seeds.
pub const MIN_SEEDS_WITHOUT_EVENTS: u64 = 100;

/// A measured value and its confidence interval.
///
/// `value` is always finite. Where the data cannot support an interval, both bounds are infinite, and serialise as
/// `null`. Such an estimate [covers](Self::covers) every value, so it excludes none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The point estimate.
    pub value: f64,
    /// The lower bound, or negative infinity if there is no interval.
    #[serde(deserialize_with = "deserialize_lower_bound")]
    pub low: f64,
    /// The upper bound, or infinity if there is no interval.
    #[serde(deserialize_with = "deserialize_upper_bound")]
    pub high: f64,
    /// The number of independent seeds in the sample.
    pub n: u64,
}

fn deserialize_lower_bound<'de, Source: Deserializer<'de>>(source: Source) -> Result<f64, Source::Error> {
    Ok(Option::deserialize(source)?.unwrap_or(f64::NEG_INFINITY))
}

fn deserialize_upper_bound<'de, Source: Deserializer<'de>>(source: Source) -> Result<f64, Source::Error> {
    Ok(Option::deserialize(source)?.unwrap_or(f64::INFINITY))
}

impl Estimate {
    /// An estimate whose interval is extended to contain `value`. It has no interval if either bound is not finite.
    pub fn new(value: f64, low: f64, high: f64, n: u64) -> Self {
        let estimate = Self::without_interval(value, n);
        if low.is_finite() && high.is_finite() {
            Self { low: low.min(estimate.value), high: high.max(estimate.value), ..estimate }
        } else {
            estimate
        }
    }

    /// An estimate with the interval `value ± margin`.
    pub fn from_margin(value: f64, margin: f64, n: u64) -> Self {
        Self::new(value, value - margin, value + margin, n)
    }

    /// A point estimate from a sample that cannot support an interval.
    pub fn without_interval(value: f64, n: u64) -> Self {
        Self { value: value.clamp(f64::MIN, f64::MAX), low: f64::NEG_INFINITY, high: f64::INFINITY, n }
    }

    /// Whether both bounds are finite.
    pub fn has_interval(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    /// Whether the interval has zero width, as that of a computed rather than sampled value does.
    pub fn is_exact(self) -> bool {
        self.low == self.high
    }

    /// Whether a verdict may be based on this estimate: it is exact, or has an interval from [`MIN_SEEDS`] or more.
    pub fn supports_verdict(self) -> bool {
        self.is_exact() || (self.has_interval() && self.n >= MIN_SEEDS)
    }

    /// Returns the reason why there is no interval, or `None` if there is one.
    pub fn explain_missing_interval(self) -> Option<&'static str> {
        (!self.has_interval()).then_some(if self.n < MIN_SEEDS { "too few seeds" } else { "too few events" })
    }

    /// Applies the monotonic function `convert` to the value and to the bounds, if there is an interval.
    #[must_use]
    pub fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        if !self.has_interval() {
            return Self::without_interval(convert(self.value), self.n);
        }
        let [first, second] = [self.low, self.high].map(&convert);
        Self::new(convert(self.value), first.min(second), first.max(second), self.n)
    }

    /// Rescales a 95% interval to `confidence`, assuming that the error has Student's t distribution.
    #[must_use]
    pub fn with_confidence(self, confidence: f64) -> Self {
        let factor = compute_student_quantile(confidence, self.n) / compute_student_quantile(CONFIDENCE, self.n);
        // Saturate, so that a one-sided interval that ends at `f64::MIN` or `f64::MAX` keeps its other bound.
        self.map(|bound| (self.value + (bound - self.value) * factor).clamp(f64::MIN, f64::MAX))
    }

    /// Whether the interval contains `value`.
    pub fn covers(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}

/// The set of values that a quantity can take, which determines its interval method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// From 0 to 1.
    Share,
    /// Zero or more.
    Amount,
    /// Any number.
    Signed,
}

/// Computes the score interval (Wilson, 1927) for `wins` in `n` independent games. For `n` = 0 it is 0 to 1.
pub fn compute_wilson_interval(wins: u64, n: u64, confidence: f64) -> Estimate {
    if n == 0 {
        return Estimate::new(0.5, 0.0, 1.0, 0);
    }
    compute_score_interval(wins as f64 / n as f64, compute_normal_quantile(confidence).powi(2) / n as f64, n)
}

/// Computes the set of `p` with `(share - p)² ≤ width_factor · p (1 - p)`. `width_factor` is z² / sample size.
pub(crate) fn compute_score_interval(share: f64, width_factor: f64, n: u64) -> Estimate {
    let center = (share + width_factor / 2.0) / (1.0 + width_factor);
    let margin =
        (width_factor * share * (1.0 - share) + width_factor * width_factor / 4.0).sqrt() / (1.0 + width_factor);
    Estimate::new(share, (center - margin).max(0.0), (center + margin).min(1.0), n)
}

/// Estimates the total number of seeds at which the interval would exclude `threshold`, if the value did not change.
/// For an estimate without an interval, it is the number at which one can be expected.
///
/// Returns `None` if the value equals `threshold`, or is so close that no feasible run could separate them.
pub fn estimate_required_seeds(estimate: Estimate, threshold: f64) -> Option<u64> {
    // Days of computation even for the fastest game.
    const MAX_SEEDS: f64 = 1e12;
    if !estimate.has_interval() {
        return Some(if estimate.n < MIN_SEEDS { MIN_SEEDS } else { MIN_SEEDS_WITHOUT_EVENTS.max(2 * estimate.n) });
    }
    let margin =
        if threshold < estimate.value { estimate.value - estimate.low } else { estimate.high - estimate.value };
    let seed_count = estimate.n as f64 * (margin / (threshold - estimate.value)).powi(2);
    (seed_count <= MAX_SEEDS).then(|| (seed_count as u64 + 1).max(estimate.n))
}

/// Computes the half-width of a two-sided interval in standard errors, for a known variance.
pub(crate) fn compute_normal_quantile(confidence: f64) -> f64 {
    -Normal::standard().inverse_cdf((1.0 - confidence) / 2.0)
}

/// Computes the half-width of a two-sided interval in standard errors, for a variance estimated from `seed_count`
/// seeds.
pub(crate) fn compute_student_quantile(confidence: f64, seed_count: u64) -> f64 {
    // From this sample size on, the Student and normal quantiles agree to four digits.
    const NORMAL_APPROXIMATION_SEEDS: u64 = 20_000;
    match StudentsT::new(0.0, 1.0, seed_count.max(2) as f64 - 1.0) {
        Ok(student) if seed_count < NORMAL_APPROXIMATION_SEEDS => -student.inverse_cdf((1.0 - confidence) / 2.0),
        _ => compute_normal_quantile(confidence),
    }
}

/// Computes the upper bound on the probability of an outcome that occurred on none of `seed_count` seeds.
pub(crate) fn bound_unobserved_probability(confidence: f64, seed_count: u64) -> f64 {
    compute_wilson_interval(0, seed_count, confidence).high
}
