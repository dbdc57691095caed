//! Tests each metric for a trend or an interior extremum along one parameter.

use crate::{
    say,
    shared::{estimate_for_verdict, require_min_seeds},
};
use itertools::Itertools;
use std::collections::BTreeMap;
use tiltyard_analysis::measure::{self, Measures};
use tiltyard_core::{Metric, Value};
use tiltyard_reports::Finding;
use tiltyard_stats::{Change, Estimate, compute_corrected_confidence};

/// The measurements along one parameter.
pub(super) struct Trends<'a> {
    pub name: &'a str,
    pub levels: &'a [Value],
    /// The measures at each level.
    pub measures: &'a [Measures],
    /// Each metric's change from the first level to the last.
    pub changes: BTreeMap<String, (Metric, Change)>,
    /// The number of curves in the whole sweep, for the multiple-comparison correction.
    pub test_count: usize,
}

impl Trends<'_> {
    /// A finding for each of the first `max_findings` metrics that change, one for the others that do, and one for
    /// those with no significant change.
    pub fn build_findings(
        &self,
        metrics: &[Metric],
        max_findings: usize,
        find_chart_id: impl Fn(&Metric) -> Option<String>,
    ) -> Vec<Finding> {
        let name = self.name;
        let [first, .., last] = self.levels else {
            let title = format!("{name} has one value, so there is no trend");
            return vec![Finding::new(title, "The report has its figures.")];
        };
        let [first, last] = [first, last].map(Value::to_label);
        let mut findings = Vec::new();
        let mut unchanged = Vec::new();
        for metric in metrics {
            match self.describe_extremum(metric, &first, &last).or_else(|| self.describe_trend(metric, &first, &last)) {
                Some(finding) => findings.push(Finding { chart: find_chart_id(metric), ..finding }),
                None => unchanged.push(&metric.name),
            }
        }
        if findings.len() > max_findings + 1 {
            let titles = findings.drain(max_findings..).map(|finding| finding.title).join("; ");
            findings.push(Finding::new(format!("What else moves with {name}"), format!("{titles}.")));
        }
        findings.extend((!unchanged.is_empty()).then(|| {
            Finding::new(
                format!(
                    "No clear change in {} as {name} goes from {first} to {last}",
                    say::format_metric_names(&unchanged)
                ),
                format!("More matches may show one in {}.", say::format_list(&unchanged)),
            )
        }));
        findings
    }

    /// Reports a significant paired difference between the levels labelled `first` and `last`.
    fn describe_trend(&self, metric: &Metric, first: &str, last: &str) -> Option<Finding> {
        let (_, change) = self.changes.get(&metric.name)?;
        let change = change
            .estimate_with_confidence(measure::get_support(metric.kind), compute_corrected_confidence(self.test_count));
        let [start, end] = self.get_endpoints(metric)?.map(|estimate| say::format_value(metric.kind, estimate.value));
        let verb = if change.value > 0.0 { "rises" } else { "falls" };
        (!require_min_seeds(change).covers(0.0)).then(|| {
            Finding::new(
                format!("{} {verb} from {start} at {}={first} to {end} at {last}", metric.name, self.name),
                format!("The change is {}, allowing for testing many.", say::format_change(metric.kind, change)),
            )
        })
    }

    /// Reports a level that is significantly above both endpoints or below both, which a trend test would miss.
    fn describe_extremum(&self, metric: &Metric, first: &str, last: &str) -> Option<Finding> {
        let confidence = compute_corrected_confidence(self.test_count * self.levels.len());
        let estimate_corrected =
            |measures: &Measures| estimate_for_verdict(measures.metrics.get(&metric.name)?, confidence);
        let start = estimate_corrected(self.measures.first()?)?;
        let end = estimate_corrected(self.measures.last()?)?;
        // Negative infinity if any of the three has no interval.
        let compute_gap =
            |point: Estimate| (point.low - start.high.max(end.high)).max(start.low.min(end.low) - point.high);
        let (level, measures, _) = (self.levels.iter().zip(self.measures))
            .filter_map(|(level, measures)| Some((level, measures, compute_gap(estimate_corrected(measures)?))))
            .filter(|&(.., gap)| gap > 0.0)
            .max_by(|left, right| left.2.total_cmp(&right.2))?;
        let extremum = measures.get(&metric.name)?;
        let side = if extremum.value > start.value { "higher" } else { "lower" };
        let [start, end] = self.get_endpoints(metric)?.map(|estimate| say::format_estimate(metric.kind, estimate));
        Some(Finding::new(
            format!("{} is {side} at {}={} than at {first} and {last}", metric.name, self.name, level.to_label()),
            format!(
                "It is {} there, {start} at {first} and {end} at {last}.",
                say::format_estimate(metric.kind, extremum)
            ),
        ))
    }

    fn get_endpoints(&self, metric: &Metric) -> Option<[Estimate; 2]> {
        Some([self.measures.first()?.get(&metric.name)?, self.measures.last()?.get(&metric.name)?])
    }
}
