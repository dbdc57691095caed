//! Builds the findings, charts and tables of a played sweep.

use super::{Sweep, crossing::TargetCurve, trends::Trends};
use crate::{
    charts::{ChartData, EstimateRow, Grouping},
    command::format_option,
    result::StudyResult,
    say,
    setup::Setup,
    shared::grid::Grid,
    target::Target,
};
use indexmap::IndexMap;
use itertools::{Itertools, chain};
use serde_json::json;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{Metric, Result, Values};
use tiltyard_reports::{Axis, Chart, Finding, Section, Table};
use tiltyard_runner::Matches;

/// The maximum number of charts in a section. `--metric` selects others, and the summary has every metric.
const MAX_CHARTS: usize = 24;
/// The maximum number of trend findings for one variable, unless `--metric` names more metrics.
const MAX_TREND_FINDINGS: usize = 6;

/// A played sweep, with the metrics to report.
pub(super) struct SweepReport<'a> {
    pub arguments: &'a Sweep,
    pub setup: &'a Setup,
    pub grid: &'a Grid,
    pub matches: &'a Matches,
    pub targets: Vec<Target>,
    /// The metrics to report, in order of priority.
    pub metrics: Vec<Metric>,
}

impl SweepReport<'_> {
    /// A metric's family and series name: `score.rusher` is the series `rusher` in the chart of `score`.
    fn split_metric_name<'m>(&self, metric: &'m Metric) -> (&'m str, String) {
        let strip_label = |label: &str| Some((metric.name.strip_suffix(label)?.strip_suffix('.')?, label.to_owned()));
        let player =
            self.setup.players.iter().filter(|_| metric.per_seat).find_map(|player| strip_label(&player.label));
        let seat = metric.name.strip_prefix("seat_score.").map(|seat| ("seat_score", format!("seat {seat}")));
        player.or(seat).unwrap_or((&metric.name, "all players".to_owned()))
    }

    fn build_axis(&self, name: &str, metrics: &[&Metric]) -> Axis {
        let axis = say::create_metric_axis(name, metrics[0]);
        let target = self.targets.iter().find(|target| metrics.iter().any(|metric| metric.name == target.name));
        let Some(target) = target else { return axis };
        let (low, high) = target.get_finite_bounds();
        axis.guided(format!("target for {}", target.name), low, high)
    }

    /// A heat map for each metric. `data` holds the rows of every point of a grid of two variables.
    pub fn build_heat_map_section(&self, data: &ChartData) -> Section {
        let build_chart = |metric: &Metric| {
            let axis = self.build_axis(&metric.name, &[metric]);
            let plot = self.grid.build_heat_map(&data.filter_full_names([&metric.name]), axis);
            Chart::new(format!("map-{}", metric.name), metric.name.clone(), metric.help.clone(), plot)
        };
        Section::new("Both parameters together", "", self.metrics.iter().take(MAX_CHARTS).map(build_chart).collect())
    }

    /// Adds one variable's curves, crossings and trends. `measures` has an entry for each level, and `data` their rows.
    pub fn add_variable(
        &self,
        variable_index: usize,
        measures: &[Measures],
        data: &ChartData,
        result: &mut StudyResult,
    ) -> Result<()> {
        let variable = &self.grid.variables[variable_index];
        let levels = &self.grid.levels[variable_index];
        let name = &variable.name;
        let mut families = IndexMap::<&str, Vec<&Metric>>::new();
        for metric in &self.metrics {
            families.entry(self.split_metric_name(metric).0).or_default().push(metric);
        }
        families.truncate(MAX_CHARTS);
        let find_chart_id = |metric: &Metric| {
            let (family, _) = self.split_metric_name(metric);
            families.contains_key(family).then(|| format!("{family}-by-{name}"))
        };
        let build_chart = |(family, metrics): (&&str, &Vec<&Metric>)| {
            let labels = metrics.iter().map(|metric| (&metric.name, self.split_metric_name(metric).1));
            let plot = self.grid.build_curves(
                variable_index,
                &data.filter_full_names(metrics.iter().map(|metric| &metric.name)),
                self.build_axis(family, metrics),
                Grouping::by_full_name().with_labels(labels),
            );
            Chart::new(format!("{family}-by-{name}"), format!("{family} against {name}"), metrics[0].help.clone(), plot)
        };
        let others =
            say::format_list(self.grid.variables.iter().map(|other| &other.name).filter(|other| *other != name));
        let pooling_note = if others.is_empty() { others } else { format!("Averaged over the values of {others}.") };
        let charts = families.iter().map(build_chart).collect();
        result.sections.push(Section::new(format!("Against {name}"), &pooling_note, charts));

        let mut findings = Vec::new();
        for (target, target_text) in self.targets.iter().zip(&self.arguments.targets) {
            let metric = result.measures.find_metric(&target.name)?.metric.clone();
            let curve = TargetCurve::new(variable, levels, measures, &metric, target);
            let finding = curve.build_finding(|range| self.format_refinement(variable_index, range, target_text));
            findings.push(Finding { chart: find_chart_id(&metric), ..finding });
            record_crossings(name, &metric, &curve, result);
        }
        let changes = self.grid.compute_endpoint_changes(self.matches, variable_index)?;
        let test_count = self.metrics.len() * self.grid.variables.len();
        let trends = Trends { name, levels, measures, changes, test_count };
        let max_findings = self.arguments.metrics.len().max(MAX_TREND_FINDINGS);
        findings.extend(trends.build_findings(&self.metrics, max_findings, find_chart_id));
        let append_note = |finding: Finding| Finding {
            evidence: format!("{} {pooling_note}", finding.evidence).trim_end().into(),
            ..finding
        };
        result.findings.extend(findings.into_iter().map(append_note));
        Ok(())
    }

    /// The command that repeats the sweep for one target, with `range` replacing one variable's argument.
    fn format_refinement(&self, variable_index: usize, range: &str, target: &str) -> String {
        let mut ranges = self.arguments.vary.clone();
        range.clone_into(&mut ranges[variable_index]);
        self.setup.format_command(chain!(["sweep".to_owned()], ranges, format_option("target", target.to_owned())))
    }

    /// A table of the first metrics at the first points. `point_measures` has an entry for each point.
    pub fn build_table_section(&self, point_measures: &[Measures]) -> Section {
        const MAX_COLUMNS: usize = 6;
        const MAX_ROWS: usize = 200;
        let metrics = &self.metrics[..self.metrics.len().min(MAX_COLUMNS)];
        let build_row = |(point, measures): (&Values, &Measures)| {
            let format_cell = |metric: &Metric| {
                measures
                    .get(&metric.name)
                    .map_or("no data".into(), |estimate| say::format_estimate(metric.kind, estimate))
            };
            chain!([say::format_values(point)], metrics.iter().map(format_cell)).collect()
        };
        let header = chain!(["Point"], metrics.iter().map(|metric| metric.name.as_str()));
        let rows = self.grid.points.iter().zip(point_measures).take(MAX_ROWS).map(build_row);
        let text = "summary.json and estimates.csv have every metric at every point.";
        Section {
            tables: vec![Table::new("Values with 95% intervals", header, rows)],
            ..Section::new("Figures", text, Vec::new())
        }
    }
}

/// Adds the crossings of `metric` along `parameter` to the summary and to the table of estimates.
fn record_crossings(parameter: &str, metric: &Metric, curve: &TargetCurve<'_>, result: &mut StudyResult) {
    let rows = curve.crossings.iter().enumerate().map(|(index, crossing)| {
        EstimateRow::from_metric(metric, &result.measures, crossing.location)
            .with_metric_suffix("_crossing")
            .with_parameter("parameter", parameter)
            .with_parameter("target", crossing.level)
            .with_parameter("crossing", index)
    });
    let rows = rows.collect_vec();
    result.add_estimates("crossings", rows);
    let locations = curve.crossings.iter().map(|crossing| crossing.location).collect_vec();
    let entries = result.summary.entry("crossings").or_insert(json!([]));
    let entry = json!({ "parameter": parameter, "metric": metric.name, "at": locations });
    entries.as_array_mut().expect("`crossings` is an array").push(entry);
}
