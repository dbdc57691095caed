//! A named target range: parsing, formatting and verdicts. Sweeps, tuning, expectations and the audit's bands use it.

use crate::say;
use std::str::FromStr;
use tiltyard_core::{Error, MetricKind, Result, Value};
use tiltyard_reports::Verdict;
use tiltyard_stats::{self as stats, Attainment, Estimate, MIN_SEEDS};

/// A name with its target value or range: `NAME=VALUE` or `NAME=LOW..HIGH`, where one bound may be omitted.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// The name of the metric, or of the audit's band.
    pub name: String,
    /// The lower bound, which may be negative infinity.
    pub low: f64,
    /// The upper bound, which may be infinity. It equals `low` for a single value.
    pub high: f64,
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse_bound = |text: &str, default: f64| match text.trim() {
            "" => Some(default),
            bound => match bound.strip_suffix('%') {
                Some(percent) => Value::parse(percent).as_number().map(|percent| percent / 100.0),
                None => Value::parse(bound).as_number(),
            },
        };
        let target = text.rsplit_once('=').and_then(|(name, band)| {
            let (low, high) = band.split_once("..").unwrap_or((band, band));
            Some(Self {
                name: name.trim().to_owned(),
                low: parse_bound(low, f64::NEG_INFINITY)?,
                high: parse_bound(high, f64::INFINITY)?,
            })
        });
        target
            .filter(|target| target.low <= target.high && (target.low.is_finite() || target.high.is_finite()))
            .ok_or_else(|| {
                Error::invalid_input(format!(
                    "invalid target `{text}`: expected NAME=VALUE, or NAME=LOW..HIGH with LOW <= HIGH"
                ))
            })
    }
}

impl Target {
    /// Returns the two bounds to draw. For an open range both are its finite bound.
    pub fn get_finite_bounds(&self) -> (f64, f64) {
        let select_finite = |bound: f64, other: f64| if bound.is_finite() { bound } else { other };
        (select_finite(self.low, self.high), select_finite(self.high, self.low))
    }

    /// Formats the range for a quantity of the given `kind`.
    pub fn format_range(&self, kind: MetricKind) -> String {
        // Round off the floating-point error of the conversion, and keep the digits that the user gave.
        let format_percent = |share: f64| format!("{}%", (share * 1e12).round() / 1e10);
        let format_bound = |bound: f64| match kind {
            MetricKind::Share if bound > 1.0 => format!("{} (did you mean {bound}%?)", format_percent(bound)),
            MetricKind::Share => format_percent(bound),
            _ => bound.to_string(),
        };
        match (self.low, self.high) {
            (low, high) if low == high => format_bound(low),
            (low, high) if low.is_infinite() => format!("at most {}", format_bound(high)),
            (low, high) if high.is_infinite() => format!("at least {}", format_bound(low)),
            (low, high) => format!("{} to {}", format_bound(low), format_bound(high)),
        }
    }

    /// The range without its name.
    pub fn to_range(&self) -> stats::TargetRange {
        stats::TargetRange { low: self.low, high: self.high }
    }

    /// Computes the distance from `value` to the range. It is negative inside the range.
    pub fn compute_excess(&self, value: f64) -> f64 {
        self.to_range().compute_excess(value)
    }

    /// Whether `estimate` supports a verdict and its whole interval is inside the range.
    pub fn contains_interval(&self, estimate: Estimate) -> bool {
        self.to_range().contains_interval(estimate)
    }

    /// Tests `estimate` as one of `test_count` estimates, with [`stats::TargetRange::judge_estimate`].
    pub fn judge_estimate(&self, estimate: Estimate, test_count: usize) -> Verdict {
        match self.to_range().judge_estimate(estimate, test_count) {
            Attainment::NotMet => Verdict::Problem,
            Attainment::Inconclusive => Verdict::Inconclusive,
            Attainment::Met => Verdict::Healthy,
        }
    }

    /// Formats a sentence, with a leading space, on how many matches would decide an `estimate` that is inconclusive
    /// after `match_count` matches.
    pub fn format_sample_size_advice(&self, estimate: Estimate, test_count: usize, match_count: u64) -> String {
        let match_count = match_count as f64;
        let required_matches = (self.to_range().estimate_sample_factor(estimate, test_count))
            .map(|factor| match_count * factor.max(1.2))
            .filter(|required| (1.0..=(1000.0 * match_count).max(1e6)).contains(required));
        if estimate.n < MIN_SEEDS && !estimate.is_exact() {
            // An interval from so few seeds does not predict the required sample size, so give only the minimum.
            let minimum =
                say::format_approximate_count(match_count.max(1.0) * MIN_SEEDS as f64 / estimate.n.max(1) as f64);
            let seed_count = estimate.n;
            return format!(
                " There are too few seeds for a verdict ({seed_count} of {MIN_SEEDS}): play about {minimum} matches or more."
            );
        }
        match required_matches.map(say::format_approximate_count) {
            Some(required) if estimate.has_interval() => format!(" About {required} matches would settle it."),
            Some(required) => {
                format!(" There are too few events for a verdict: play about {required} matches or more.")
            }
            None => " It lies too near the band's edge to settle.".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn target_parses_as_a_value_or_a_possibly_open_range() {
        let parse_range = |text: &str| text.parse::<Target>().ok().map(|target| (target.low, target.high));
        assert_eq!(parse_range("score.a=50%"), Some((0.5, 0.5)));
        assert_eq!(parse_range("x = -1 .. 2"), Some((-1.0, 2.0)));
        assert_eq!(parse_range("x=..2"), Some((f64::NEG_INFINITY, 2.0)));
        assert_eq!(["x=2..1", "x=", "x=nan", "x"].map(parse_range), [None; 4]);
    }

    #[test]
    fn scarce_data_are_inconclusive_and_the_text_gives_the_reason() {
        let target: Target = "x=0..10".parse().unwrap();
        let cases = [
            (Estimate::from_margin(5.0, 0.1, 2), "too few seeds for a verdict (2 of 8): play about 400 matches"),
            (Estimate::from_margin(50.0, 0.1, 4), "too few seeds for a verdict (4 of 8): play about 200 matches"),
            (Estimate::without_interval(5.0, 20), "too few events for a verdict: play about 500 matches"),
        ];
        for (estimate, expected) in cases {
            assert_eq!(target.judge_estimate(estimate, 1), Verdict::Inconclusive);
            let text = target.format_sample_size_advice(estimate, 1, 100);
            assert!(text.contains(expected), "{text}");
        }
    }
}
