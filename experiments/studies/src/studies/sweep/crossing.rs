//! Reports where a swept metric crosses its target.

use crate::{
    say,
    shared::estimate_for_verdict,
    target::Target,
    vary::{Spacing, Variable},
};
use itertools::Itertools;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{Metric, Value};
use tiltyard_reports::Finding;
use tiltyard_stats::{Estimate, compute_corrected_confidence, find_crossings};

/// The number of steps in a suggested sweep over a crossing's bracket.
const REFINEMENT_STEPS: usize = 11;
/// A bracket whose bounds have at least this ratio is refined with logarithmic steps.
const MIN_LOGARITHMIC_RATIO: f64 = 100.0;

/// One crossing of a bound of the target.
pub(super) struct Crossing {
    /// The metric's value at the crossing.
    pub level: f64,
    /// The parameter's value. Its interval is the bracket, if the data give one.
    pub location: Estimate,
}

/// One metric along one variable, compared with its target.
pub(super) struct TargetCurve<'a> {
    variable: &'a Variable,
    metric: &'a Metric,
    target: &'a Target,
    /// Each measured level, with its 95% interval and with an interval that is simultaneous over all levels.
    points: Vec<(&'a Value, Estimate, Estimate)>,
    pub crossings: Vec<Crossing>,
}

impl<'a> TargetCurve<'a> {
    /// `measures` has an entry for each of `levels`.
    pub fn new(
        variable: &'a Variable,
        levels: &'a [Value],
        measures: &[Measures],
        metric: &'a Metric,
        target: &'a Target,
    ) -> Self {
        // Any level may end a bracket, so the intervals must hold at all levels together.
        let confidence = compute_corrected_confidence(levels.len());
        let build_point = |(level, measures): (&'a Value, &Measures)| {
            let measure = measures.metrics.get(&metric.name)?;
            let simultaneous = estimate_for_verdict(measure, confidence)?;
            Some((level, measure.compute_estimate()?, simultaneous))
        };
        let points = levels.iter().zip(measures).filter_map(build_point).collect_vec();
        let curve = points.iter().filter_map(|&(level, _, simultaneous)| Some((level.as_number()?, simultaneous)));
        let curve = curve.sorted_by(|(left, _), (right, _)| left.total_cmp(right)).collect_vec();
        let interpolate = |low, high, fraction| variable.get_spacing().interpolate(low, high, fraction);
        let find_level_crossings = |level| {
            find_crossings(&curve, level, interpolate).into_iter().map(move |location| Crossing { level, location })
        };
        let bounds = [target.low, target.high].into_iter().dedup().filter(|bound| bound.is_finite());
        Self { variable, metric, target, points, crossings: bounds.flat_map(find_level_crossings).collect() }
    }

    /// The finding. `format_command` gives the command that repeats the sweep with another range for this variable.
    pub fn build_finding(&self, format_command: impl Fn(&str) -> String) -> Finding {
        let name = &self.variable.name;
        let mut evidence = self.crossings.iter().map(|crossing| self.describe_crossing(crossing)).collect_vec();
        let inside = self.points.iter().filter(|(.., simultaneous)| self.target.contains_interval(*simultaneous));
        let inside = inside.map(|(level, ..)| level.to_label()).collect_vec();
        if !inside.is_empty() {
            evidence.push(format!("It is clearly in the band at {name}={}.", say::format_list(&inside)));
        }
        let brackets = self.crossings.iter().map(|crossing| crossing.location);
        let brackets = brackets.filter(|location| location.has_interval()).collect_vec();
        let overlaps_target = |estimate: Estimate| estimate.low <= self.target.high && self.target.low <= estimate.high;
        let outcome = if !inside.is_empty() || !brackets.is_empty() {
            "reaches"
        } else if !self.crossings.is_empty() || self.points.iter().any(|point| overlaps_target(point.2)) {
            "may reach"
        } else {
            "was not seen to reach"
        };
        let compute_excess = |estimate: Estimate| self.target.compute_excess(estimate.value);
        let nearest =
            self.points.iter().min_by(|left, right| compute_excess(left.1).total_cmp(&compute_excess(right.1)));
        if let Some((level, estimate, _)) = nearest.filter(|_| evidence.is_empty()) {
            let estimate = say::format_estimate(self.metric.kind, *estimate);
            evidence.push(format!(
                "Of the values tried, it comes nearest at {name}={}, with {estimate}.",
                level.to_label()
            ));
        }
        let band = self.target.format_range(self.metric.kind);
        let title = format!("{} {outcome} its target of {band} in this range of {name}", self.metric.name);
        // The advice is part of the evidence, because the terminal omits `advice` for a finding without a verdict.
        let mut command = None;
        if let Some((advice, range)) = brackets.iter().find_map(|&bracket| self.suggest_refinement(bracket)) {
            evidence.push(advice);
            command = range.as_deref().map(format_command);
        } else if outcome == "may reach" {
            evidence.push(format!("To decide, raise --matches or widen the range of {name}."));
        }
        Finding { command, ..Finding::new(title, evidence.join(" ")) }
    }

    fn describe_crossing(&self, crossing: &Crossing) -> String {
        let name = &self.variable.name;
        let level = say::format_value(self.metric.kind, crossing.level);
        let value = say::format_number(crossing.location.value);
        if !crossing.location.has_interval() {
            return format!("It seems to cross {level} near {name}={value}, but is not clearly on both sides of it.");
        }
        let [low, high] = [crossing.location.low, crossing.location.high].map(|bound| Value::Real(bound).to_label());
        format!("It crosses {level} between {name}={low} and {high}; interpolation suggests {value}.")
    }

    /// Advice on narrowing `bracket`, with a finer range if more steps would help. `None` for consecutive integers.
    fn suggest_refinement(&self, bracket: Estimate) -> Option<(String, Option<String>)> {
        let Estimate { low, high, .. } = bracket;
        let is_integer = self.points.iter().all(|(level, ..)| matches!(level, Value::Whole(_)));
        if is_integer && high - low <= 1.0 {
            return None;
        }
        let numbers = self.points.iter().filter_map(|(level, ..)| level.as_number());
        // A level inside the bracket is not significantly off target. With several, noise limits the precision.
        if numbers.filter(|&number| low < number && number < high).count() > 1 {
            return Some(("To narrow the interval, raise --matches.".to_owned(), None));
        }
        let is_logarithmic =
            self.variable.get_spacing() == Spacing::Logarithmic || (low > 0.0 && high >= MIN_LOGARITHMIC_RATIO * low);
        let [low, high] = [low, high].map(|bound| Value::Real(bound).to_label());
        let log_option = if is_logarithmic { ":log" } else { "" };
        let int_option = if is_integer { ":int" } else { "" };
        let range = format!("{}={low}..{high}:{REFINEMENT_STEPS}{log_option}{int_option}", self.variable.name);
        Some((format!("To narrow the interval, sweep {range}."), Some(range)))
    }
}
