//! The findings, charts and table of `compare`.

use super::change::{Direction, MetricChange, NEGLIGIBLE_CHANGE, is_enough_identical_seeds};
use crate::{
    charts::{EstimateRow, Grouping},
    result::StudyResult,
    say,
};
use itertools::Itertools;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::MetricKind;
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section, Table};
use tiltyard_stats::MIN_SEEDS;

/// The maximum number of bars in a chart. The table has every metric.
const MAX_BARS: usize = 25;
/// The suffix of the rows that hold [`MetricChange::to_relative`].
const RELATIVE_SUFFIX: &str = "_relative_change";

/// A finding for each significant change, one for the negligible changes, and one for the undecided.
pub(super) fn build_findings(changes: &[MetricChange], match_count: u64) -> Vec<Finding> {
    let seed_count = changes.iter().map(|change| change.change.n).max().unwrap_or(0);
    if seed_count < MIN_SEEDS {
        let evidence =
            format!("A verdict needs at least {MIN_SEEDS} seeds, and this run has {seed_count}; raise --matches.");
        return vec![Finding::new("Too few seeds to tell what the patch changed", evidence)];
    }
    if changes.iter().all(|change| change.is_identical) {
        return vec![if is_enough_identical_seeds(seed_count) {
            let evidence =
                "Every seed gave the same results. The values may be today's, or may not affect these players.";
            Finding::new("The patch changed nothing", evidence)
        } else {
            let evidence = "That is too few to rule out a change in some of the matches; raise --matches.";
            Finding::new(format!("The patch changed nothing on these {seed_count} seeds"), evidence)
        }];
    }
    let (significant, others): (Vec<_>, Vec<_>) =
        changes.iter().partition(|change| change.verdict != Direction::Inconclusive);
    let (negligible, undecided): (Vec<_>, Vec<_>) = others.into_iter().partition(|change| change.is_negligible);
    let mut findings: Vec<Finding> = significant.into_iter().map(describe_change).collect();
    findings.extend((!negligible.is_empty()).then(|| describe_negligible_changes(&negligible)));
    findings.extend((!undecided.is_empty()).then(|| describe_undecided_changes(&undecided, match_count)));
    findings
}

fn describe_change(change: &MetricChange) -> Finding {
    let [before, after] = [change.before, change.after].map(|side| say::format_value(change.metric.kind, side.value));
    let title = format!("{} {} from {before} to {after}", change.metric.name, change.format_verdict());
    let chart_id = if change.metric.kind == MetricKind::Share { "shares" } else { "amounts" };
    Finding {
        chart: Some(chart_id.into()),
        ..Finding::new(title, format!("The change is {}.", change.format_change()))
    }
}

fn describe_negligible_changes(changes: &[&MetricChange]) -> Finding {
    let (identical, small): (Vec<&MetricChange>, Vec<_>) = changes.iter().partition(|change| change.is_identical);
    let limit = say::format_number(NEGLIGIBLE_CHANGE * 100.0);
    let evidence = [
        (!small.is_empty())
            .then(|| format!("Any change is under {limit} points or {limit}% in {}.", list_names(&small))),
        (!identical.is_empty()).then(|| format!("No seed showed any change in {}.", list_names(&identical))),
    ];
    Finding::new(format!("{} did not move", summarize_names(changes)), evidence.into_iter().flatten().join(" "))
}

fn describe_undecided_changes(changes: &[&MetricChange], match_count: u64) -> Finding {
    let factors = changes.iter().filter_map(|change| change.estimate_sample_factor());
    let factors = factors.sorted_by(f64::total_cmp).collect_vec();
    let advice = factors.get(factors.len() / 2).map(|median| {
        format!(
            " About {} matches would settle half of these or more.",
            say::format_approximate_count(median * match_count as f64)
        )
    });
    Finding::new(
        format!("For {} it takes more matches to tell", summarize_names(changes)),
        format!("A change is neither shown nor ruled out in {}.{}", list_names(changes), advice.unwrap_or_default()),
    )
}

fn list_names(changes: &[&MetricChange]) -> String {
    say::format_list(changes.iter().map(|change| &change.metric.name).sorted())
}

fn summarize_names(changes: &[&MetricChange]) -> String {
    say::format_metric_names(&changes.iter().map(|change| &change.metric.name).collect_vec())
}

/// A finding on the metrics that cannot be compared, because only one side measured them.
pub(super) fn describe_unpaired_metrics(before: &Measures, after: &Measures) -> Option<Finding> {
    let describe_side = |side: &Measures, other: &Measures, side_name: &str| {
        let names: Vec<_> = side.collect_estimates().into_keys().filter(|name| other.get(name).is_none()).collect();
        (!names.is_empty()).then(|| format!("Only {side_name} the patch: {}.", say::format_list(names)))
    };
    let sides = [describe_side(before, after, "before"), describe_side(after, before, "after")];
    let evidence = sides.into_iter().flatten().join(" ");
    (!evidence.is_empty()).then(|| Finding::new("Some metrics had something to count on one side only", evidence))
}

/// Adds the changes to the table of estimates, and a section with their charts and table.
pub(super) fn add_changes(changes: &[MetricChange], result: &mut StudyResult) {
    let build_row = |change: &MetricChange| {
        EstimateRow::from_metric(&change.metric, &result.measures, change.change).with_metric_suffix("_change")
    };
    let rows = changes.iter().map(build_row).collect_vec();
    result.add_estimates("changes", rows);
    let mut add_chart = |id: &str, title: &str, axis_label: &str, is_share: bool| {
        let selected = changes.iter().filter(|change| (change.metric.kind == MetricKind::Share) == is_share);
        let rows = selected.take(MAX_BARS).map(|change| {
            EstimateRow::from_metric(&change.metric, &result.measures, change.to_relative())
                .with_metric_suffix(RELATIVE_SUFFIX)
        });
        let rows = Some(rows.collect_vec()).filter(|rows| !rows.is_empty())?;
        let plot = result.add_estimates("changes", rows).build_bars(
            Grouping::by_full_name().with_format(|name| name.replacen(RELATIVE_SUFFIX, "", 1)),
            Grouping::single("change"),
            Axis::new(axis_label, Scale::Percent).guided("no change", 0.0, 0.0),
        );
        Some(Chart::new(id, title, "A whisker clear of zero is a real change.", plot))
    };
    let charts = [
        add_chart("shares", "Changes in scores and rates", "change (points)", true),
        add_chart("amounts", "Changes in amounts", "change (of the larger value)", false),
    ];
    let format_row = |change: &MetricChange| {
        let [before, after] = [change.before, change.after].map(|side| say::format_estimate(change.metric.kind, side));
        let verdict = change.format_verdict().to_owned();
        vec![
            change.metric.name.clone(),
            before,
            after,
            change.format_change(),
            verdict,
            say::format_count(change.change.n),
        ]
    };
    let header = ["Metric", "Before", "After", "Change", "Verdict", "Seeds"];
    result.sections.push(Section {
        tables: vec![Table::new("Every metric", header, changes.iter().map(format_row))],
        ..Section::new(
            "What changed",
            "Both sets of rules were played on the same seeds. The changes' intervals are widened to hold all \
             together at 95%, so a patch that does nothing raises a false alarm in at most one run in twenty.",
            charts.into_iter().flatten().collect(),
        )
    });
}
