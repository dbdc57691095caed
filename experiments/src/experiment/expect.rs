//! `[[expect]]` entries, which make an experiment a gate in continuous integration.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{Result, refuse};
use tiltyard_reports::{Finding, Verdict};
use tiltyard_stats::MIN_SEEDS_WITHOUT_EVENTS;
use tiltyard_studies::{say, target::Target};

/// A band that a metric must stay in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The metric, such as `draws` or `score.rusher`.
    pub metric: String,
    /// The lower bound.
    #[serde(default, alias = "min", skip_serializing_if = "Option::is_none")]
    pub low: Option<f64>,
    /// The upper bound.
    #[serde(default, alias = "max", skip_serializing_if = "Option::is_none")]
    pub high: Option<f64>,
}

impl Expectation {
    /// Converts the bounds to a [`Target`]. Fails if both are absent, or `low` exceeds `high`.
    pub(crate) fn to_target(&self) -> Result<Target> {
        let low = self.low.unwrap_or(f64::NEG_INFINITY);
        let high = self.high.unwrap_or(f64::INFINITY);
        if self.low.or(self.high).is_none() || low > high {
            refuse!("the expectation on `{}` needs `low`, `high`, or both in that order", self.metric);
        }
        Ok(Target { name: self.metric.clone(), low, high })
    }

    /// Tests the expectation, as one of `test_count`, on a run of `match_count` matches.
    pub(crate) fn check_measures(&self, measures: &Measures, test_count: usize, match_count: u64) -> Result<Finding> {
        let band = self.to_target()?;
        let measure = measures.find_metric(&self.metric)?;
        // A metric that is constant on many seeds is treated as deterministic, even if its scale is unknown.
        let is_deterministic =
            measure.moments.is_constant() && measure.moments.seed_count() >= MIN_SEEDS_WITHOUT_EVENTS;
        let estimate =
            if is_deterministic { measure.moments.estimate(measure.get_support()) } else { measure.compute_estimate() };
        let judgement = estimate.map(|estimate| (estimate, band.judge_estimate(estimate, test_count)));
        let verdict = judgement.map_or(Verdict::Inconclusive, |(_, verdict)| verdict);
        let outcome = match verdict {
            Verdict::Healthy => "Expectation met",
            Verdict::Problem => "Expectation breached",
            Verdict::Inconclusive => "Cannot tell whether the expectation holds",
        };
        let evidence = judgement.map_or("No match measured it.".to_owned(), |(estimate, _)| {
            let sample_size_advice = (verdict == Verdict::Inconclusive)
                .then(|| band.format_sample_size_advice(estimate, test_count, match_count));
            let kind = measure.metric.kind;
            let measured = if is_deterministic {
                format!(
                    "{} on all {} seeds, which does not rule out a rarer event",
                    say::format_value(kind, estimate.value),
                    say::format_count(estimate.n)
                )
            } else {
                say::format_estimate(kind, estimate)
            };
            format!("It is {measured}.{}", sample_size_advice.unwrap_or_default())
        });
        let title = format!("{outcome}: {} should be {}", self.metric, band.format_range(measure.metric.kind));
        Ok(Finding { verdict: Some(verdict), ..Finding::new(title, evidence) })
    }
}
