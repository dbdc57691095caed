//! Numeric ranges: `LOW..HIGH[:STEPS][:log][:int]`.

use super::{MAX_POINTS, SYNTAX, format_quoting_advice};
use itertools::Itertools;
use tiltyard_core::{Parameter, Range, Result, Value, refuse};

/// The number of levels in a grid over a range without `:STEPS`.
const DEFAULT_STEP_COUNT: usize = 11;
/// The largest magnitude of a bound. Every integer up to it is exact in an `f64`.
const MAX_MAGNITUDE: f64 = 1e15;

/// The spacing of values between two bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    /// Consecutive values have equal differences.
    Linear,
    /// With equal ratios. Both bounds must be positive.
    Logarithmic,
}

impl Spacing {
    /// The value at `fraction` of the way from `low` to `high`.
    pub fn interpolate(self, low: f64, high: f64, fraction: f64) -> f64 {
        match self {
            Self::Linear => low + (high - low) * fraction,
            // `libm` rounds alike on every CPU, and these values determine the matches.
            Self::Logarithmic => libm::exp(Self::Linear.interpolate(libm::log(low), libm::log(high), fraction)),
        }
    }

    /// The inverse of [`Spacing::interpolate`].
    pub fn compute_fraction(self, low: f64, high: f64, value: f64) -> f64 {
        match self {
            Self::Linear => (value - low) / (high - low),
            Self::Logarithmic => Self::Linear.compute_fraction(libm::log(low), libm::log(high), libm::log(value)),
        }
    }
}

/// The numbers from `low` to `high` inclusive, where `low < high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NumericRange {
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
    /// Whether only integers are permitted.
    pub is_integer: bool,
    /// The distribution of the steps or samples.
    pub spacing: Spacing,
    /// The `:STEPS` option, which restricts the range to [`NumericRange::compute_levels`].
    pub step_count: Option<usize>,
}

impl NumericRange {
    /// Parses `text` as a range of the parameter `name`, whose declaration is `parameter` if it has one.
    pub(super) fn parse(name: &str, text: &str, parameter: Option<&Parameter>) -> Result<Self> {
        let prefix = format!("invalid range `{name}={text:.80}`");
        let (low_text, remainder) = text.split_once("..").unwrap_or_default();
        let mut parts = remainder.split(':').map(str::trim);
        let parse_bound = |bound: &str| {
            let value = Value::parse(bound);
            match parameter.map_or(Ok(value.clone()), |declared| declared.validate_value(&value))?.as_number() {
                Some(number) => Ok(number),
                None => refuse!("{prefix}: expected numbers as LOW..HIGH; {}", format_quoting_advice(name, text)),
            }
        };
        let mut range = Self {
            low: parse_bound(low_text)?,
            high: parse_bound(parts.next().unwrap_or_default())?,
            is_integer: parameter.is_some_and(|declared| matches!(declared.range, Range::Whole(..))),
            spacing: Spacing::Linear,
            step_count: None,
        };
        for option in parts {
            match option.parse() {
                Ok(_) if range.step_count.is_some() => refuse!("{prefix}: STEPS is given twice; keep one"),
                Ok(count @ 2..=MAX_POINTS) => range.step_count = Some(count),
                Ok(count) if count > MAX_POINTS => refuse!(LimitExceeded: "{prefix}: expected 2 to {MAX_POINTS} steps"),
                _ if option.eq_ignore_ascii_case("int") => range.is_integer = true,
                _ if option.eq_ignore_ascii_case("log") => range.spacing = Spacing::Logarithmic,
                _ => refuse!("{prefix}: expected 2 to {MAX_POINTS} steps, `log` or `int`, as in {SYNTAX}"),
            }
        }
        let Self { low, high, .. } = range;
        if low >= high {
            refuse!("{prefix}: expected LOW to be less than HIGH");
        }
        if low.abs().max(high.abs()) > MAX_MAGNITUDE {
            refuse!("{prefix}: expected bounds within ±{MAX_MAGNITUDE:e}");
        }
        if range.is_integer && (low.fract() != 0.0 || high.fract() != 0.0) {
            refuse!("{prefix}: expected whole numbers as the bounds of an `int` range");
        }
        if range.spacing == Spacing::Logarithmic && low <= 0.0 {
            refuse!("{prefix}: expected LOW to be greater than 0 in a `log` range");
        }
        Ok(range)
    }

    /// The distinct values of the range's steps, ascending.
    pub fn compute_levels(&self) -> Vec<Value> {
        // Removes rounding error, so that three tenths of 0..1 is exactly the 0.3 that a user would type.
        const SIGNIFICANT_DIGITS: usize = 12;
        let last_step = self.step_count.unwrap_or(DEFAULT_STEP_COUNT) - 1;
        let compute_level = |step: usize| match self.spacing {
            // Multiplying before dividing keeps an integer level exact.
            Spacing::Linear => self.low + (self.high - self.low) * step as f64 / last_step as f64,
            spacing => spacing.interpolate(self.low, self.high, step as f64 / last_step as f64),
        };
        (0..=last_step).map(|step| self.round_to_value(compute_level(step), SIGNIFICANT_DIGITS)).dedup().collect()
    }

    /// Rounds `number` to an integer or to `significant_digits`, as the range requires, and clamps it to the range.
    pub fn round_to_value(&self, number: f64, significant_digits: usize) -> Value {
        if self.is_integer {
            return Value::Whole(number.round().clamp(self.low, self.high) as i64);
        }
        let decimals = significant_digits - 1;
        Value::Real(format!("{number:.decimals$e}").parse().unwrap_or(number).clamp(self.low, self.high))
    }

    /// Whether `number` is within 1% of a bound, relative to the span, or to the bound if that is positive and less.
    pub fn is_near_bound(&self, number: f64) -> bool {
        const RELATIVE_TOLERANCE: f64 = 0.01;
        let is_near = |bound: f64| {
            let scale = if self.low > 0.0 { bound.min(self.high - self.low) } else { self.high - self.low };
            (number - bound).abs() <= RELATIVE_TOLERANCE * scale
        };
        is_near(self.low) || is_near(self.high)
    }
}
