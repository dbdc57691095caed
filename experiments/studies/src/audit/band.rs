//! The audit's bands, and the verdicts of estimates against them.

use crate::target::Target;
use serde::Serialize;
use std::fmt;
use tiltyard_core::MetricKind;
use tiltyard_reports::{Axis, Finding, Verdict};
use tiltyard_stats::Estimate;

/// The named range in which the audit considers a quantity healthy. Defaults are our assumptions, and `--band`
/// overrides them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Band {
    /// The name that `--band` takes.
    pub name: &'static str,
    /// A description of the quantity, as a phrase that "should be" can follow.
    pub help: &'static str,
    /// The kind of the quantity, which determines its number format.
    pub kind: MetricKind,
    /// The lower bound, which may be negative infinity.
    pub low: f64,
    /// The upper bound, which may be infinity.
    pub high: f64,
}

impl Band {
    /// Creates a band with both bounds.
    pub const fn from_bounds(name: &'static str, kind: MetricKind, low: f64, high: f64, help: &'static str) -> Self {
        Self { name, help, kind, low, high }
    }

    /// Creates a band with no lower bound.
    pub const fn at_most(name: &'static str, kind: MetricKind, high: f64, help: &'static str) -> Self {
        Self { name, help, kind, low: f64::NEG_INFINITY, high }
    }

    /// Creates a band with no upper bound.
    pub const fn at_least(name: &'static str, kind: MetricKind, low: f64, help: &'static str) -> Self {
        Self { name, help, kind, low, high: f64::INFINITY }
    }

    /// Adds the band to `axis` as a guide. An open band is drawn as its finite bound.
    pub fn add_guide(&self, axis: Axis) -> Axis {
        let (low, high) = self.to_target().get_finite_bounds();
        axis.guided(format!("healthy: {self}"), low, high)
    }

    fn to_target(self) -> Target {
        Target { name: self.name.to_owned(), low: self.low, high: self.high }
    }
}

/// Formats the range, such as `at most 20%`.
impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_target().format_range(self.kind))
    }
}

/// The result of testing a set of estimates against a band.
#[derive(Clone, Debug)]
pub struct Judgement {
    /// Problem if any corrected interval is outside the band, and healthy if all intervals are inside it. An estimate
    /// with no interval or too few seeds is inconclusive.
    pub verdict: Verdict,
    /// The index of the estimate with the worst verdict, and among those the largest excess over the band. With no
    /// estimates it is 0, and the verdict is inconclusive.
    pub worst_index: usize,
    band_description: String,
    /// If inconclusive, a sentence on how many matches a verdict needs.
    sample_size_advice: Option<String>,
}

impl Judgement {
    /// Tests `estimates` against `band`, which is one of `band_count` in an audit of `match_count` matches.
    pub(super) fn new(band: &Band, estimates: &[Estimate], band_count: usize, match_count: u64) -> Self {
        let target = band.to_target();
        let test_count = estimates.len() * band_count;
        let compute_excess = |index: usize| target.compute_excess(estimates[index].value);
        let judge_index = |index: usize| target.judge_estimate(estimates[index], test_count);
        let worst = (0..estimates.len()).min_by(|&left, &right| {
            judge_index(left).cmp(&judge_index(right)).then(compute_excess(right).total_cmp(&compute_excess(left)))
        });
        let verdict = worst.map_or(Verdict::Inconclusive, judge_index);
        let inconclusive_index = worst.filter(|_| verdict == Verdict::Inconclusive);
        Self {
            verdict,
            worst_index: worst.unwrap_or(0),
            band_description: format!("{} should be {band}. Change it with --band {}=LOW..HIGH.", band.help, band.name),
            sample_size_advice: inconclusive_index
                .map(|index| target.format_sample_size_advice(estimates[index], test_count, match_count)),
        }
    }

    /// Returns the text that corresponds to the verdict.
    pub fn pick(
        &self,
        healthy: impl Into<String>,
        problem: impl Into<String>,
        inconclusive: impl Into<String>,
    ) -> String {
        match self.verdict {
            Verdict::Healthy => healthy.into(),
            Verdict::Problem => problem.into(),
            Verdict::Inconclusive => inconclusive.into(),
        }
    }

    /// Returns `advice` if the verdict is a problem, and otherwise `None`.
    pub fn filter_advice(&self, advice: impl Into<String>) -> Option<String> {
        (self.verdict == Verdict::Problem).then(|| advice.into())
    }

    /// Creates a finding with this verdict and band. If it is inconclusive, the number of matches that a verdict needs
    /// is appended to `evidence`.
    pub fn finding(&self, title: impl Into<String>, evidence: impl fmt::Display) -> Finding {
        Finding {
            verdict: Some(self.verdict),
            band: Some(self.band_description.clone()),
            ..Finding::new(title, format!("{evidence}{}", self.sample_size_advice.as_deref().unwrap_or_default()))
        }
    }
}
