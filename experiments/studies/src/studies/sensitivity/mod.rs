//! `sensitivity`: estimates the Sobol indices of parameters over their ranges.

mod sampling;

use super::StudyMethod;
use crate::{
    charts::{ChartData, EstimateRow, Grouping},
    context::StudyContext,
    result::StudyResult,
    say,
    setup::Setup,
    shared::{require_min_seeds, space::ParameterSpace, standings},
};
use clap::Args;
use indexmap::IndexMap;
use itertools::Itertools;
use sampling::SamplingPlan;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::Result;
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section};
use tiltyard_runner::Bout;
use tiltyard_stats::{MIN_SEEDS, SobolIndex};

/// The maximum number of metrics with their own finding and chart, unless `--metric` is given.
const MAX_REPORTED_METRICS: usize = 8;
/// The metrics of the indices in the table of estimates.
const FIRST_ORDER_METRIC: &str = "first_order_index";
const TOTAL_METRIC: &str = "total_index";
/// The columns that name an index's game metric and its parameter.
const RESPONSE_COLUMN: &str = "response";
const PARAMETER_COLUMN: &str = "parameter";

/// The arguments of `sensitivity`.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sensitivity {
    /// The parameters, each NAME=LOW..HIGH[:STEPS][:log] or NAME=A,B,C
    #[arg(value_name = "NAME=RANGE")]
    pub vary: Vec<String>,
    /// A metric to report on; repeatable [default: those that the parameters move most clearly]
    #[arg(long = "metric", value_name = "METRIC")]
    pub metrics: Vec<String>,
}

/// One metric's indices, by parameter.
type Indices<'a> = IndexMap<&'a str, SobolIndex>;

impl StudyMethod for Sensitivity {
    fn validate_arguments(&mut self, setup: &Setup) -> Result<()> {
        self.metrics.iter().try_for_each(|metric| setup.check_metric(metric))
    }

    fn compute_default_match_count(&self, _: &Setup) -> Result<u64> {
        Ok(40_000)
    }

    fn plan_rounds(&self, setup: &Setup, match_count: u64) -> Result<Vec<Vec<Bout>>> {
        Ok(vec![SamplingPlan::new(&ParameterSpace::parse(&self.vary, setup)?, setup, match_count)?.bouts])
    }

    fn compute_result(&self, context: &mut StudyContext) -> Result<StudyResult> {
        let space = ParameterSpace::parse(&self.vary, &context.setup)?;
        let plan = SamplingPlan::new(&space, &context.setup, context.requested_match_count)?;
        let matches = context.get_first_round();
        let names = || space.variables.iter().map(|variable| variable.name.as_str());
        let indices: BTreeMap<String, Indices<'_>> = (plan.collect_responses(&matches)?.into_iter())
            .map(|(metric, rows)| (metric, names().zip(plan.design.estimate_indices(&rows)).collect()))
            .collect();
        let mut result = StudyResult::new(
            format!("Sensitivity to {}", say::format_list(names())),
            Measures::from_matches(&matches)?,
        );
        self.metrics.iter().try_for_each(|metric| result.measures.find_metric(metric).map(drop))?;
        let data =
            result.add_estimates("indices", indices.iter().flat_map(|(metric, indices)| build_rows(metric, indices)));

        let selected =
            result.measures.metrics.keys().filter(|name| self.metrics.is_empty() || self.metrics.contains(name));
        let (constant, varying): (Vec<_>, Vec<_>) = selected.partition(|name| {
            let moments = result.measures.metrics[*name].moments;
            moments.compute_variance() == 0.0 && moments.seed_count() >= MIN_SEEDS
        });
        let compute_bound = |metric: &String| indices.get(metric).map_or(0.0, compute_max_lower_bound);
        let (mut significant, insignificant): (Vec<_>, Vec<_>) =
            varying.into_iter().partition(|metric| compute_bound(metric) > 0.0);
        significant.sort_by(|left, right| compute_bound(right).total_cmp(&compute_bound(left)));
        significant.sort_by_key(|metric| say::get_display_rank(metric));
        let reported = significant.iter().take(if self.metrics.is_empty() { MAX_REPORTED_METRICS } else { usize::MAX });
        let mut findings: Vec<Finding> =
            reported.clone().map(|metric| build_finding(metric, &indices[*metric])).collect();
        findings.extend((!insignificant.is_empty()).then(|| {
            let match_count = say::format_count(4 * context.count_played_matches());
            Finding::new(
                format!(
                    "No parameter's effect stands out from the noise in {}",
                    say::format_metric_names(&insignificant)
                ),
                format!(
                    "Wider ranges, or {match_count} matches, may show one in {}.",
                    say::format_list(&insignificant)
                ),
            )
        }));
        findings.extend((!constant.is_empty()).then(|| {
            let evidence = format!("Every seed gave the same {}.", say::format_list(&constant));
            Finding::new(format!("{} never varied", say::format_metric_names(&constant)), evidence)
        }));
        let charts = reported.map(|metric| build_chart(metric, &data));
        let section = Section {
            tables: vec![standings::build_metric_table(&result.measures)],
            ..Section::new(
                "What moves each metric",
                format!(
                    "{} were drawn evenly from their ranges. An index is a share of the variance that they cause in a \
                     metric; the noise of single matches is left out. The table gives averages over the ranges.",
                    say::format_list(&self.vary)
                ),
                build_overview_chart(&significant, &data).into_iter().chain(charts).collect(),
            )
        };
        result.findings = findings;
        result.sections.push(section);
        result.set_summary_key("indices", indices);
        Ok(result)
    }
}

/// The largest lower confidence bound on any parameter's total index, or 0.
fn compute_max_lower_bound(indices: &Indices<'_>) -> f64 {
    indices.values().map(|index| require_min_seeds(index.total).low).fold(0.0, f64::max)
}

/// The rows of the table of estimates for one metric's indices.
fn build_rows(metric: &str, indices: &Indices<'_>) -> impl Iterator<Item = EstimateRow> {
    indices.iter().flat_map(move |(&parameter, index)| {
        [EstimateRow::new(FIRST_ORDER_METRIC, index.first), EstimateRow::new(TOTAL_METRIC, index.total)]
            .map(|row| row.with_parameter(RESPONSE_COLUMN, metric).with_parameter(PARAMETER_COLUMN, parameter))
    })
}

fn build_finding(metric: &str, indices: &Indices<'_>) -> Finding {
    let ranked =
        indices.iter().sorted_by(|left, right| right.1.total.value.total_cmp(&left.1.total.value)).collect_vec();
    let leaders = ranked.iter().filter(|(_, index)| index.total.high >= ranked[0].1.total.low && index.total.low > 0.0);
    let shares = ranked.iter().map(|(name, index)| format!("{name} {}", say::format_share(index.total)));
    Finding {
        chart: Some(format!("indices-{metric}")),
        ..Finding::new(
            format!("{metric} depends most on {}", say::format_list(leaders.map(|(name, _)| name))),
            format!("Shares of its variance, with joint effects: {}.", shares.format(", ")),
        )
    }
}

fn build_chart(metric: &str, data: &ChartData) -> Chart {
    let series = [(FIRST_ORDER_METRIC, "alone (first order)"), (TOTAL_METRIC, "in all (total)")];
    Chart::new(
        format!("indices-{metric}"),
        metric,
        "A gap between a parameter's two bars means that its effect depends on the others.",
        data.filter_parameter(RESPONSE_COLUMN, metric).build_bars(
            Grouping::by_parameter(PARAMETER_COLUMN),
            Grouping::by_metric().with_labels(series),
            Axis::new("share of variance", Scale::Percent),
        ),
    )
}

/// A heat map of the total indices of `metrics`, unless there are none.
fn build_overview_chart(metrics: &[&String], data: &ChartData) -> Option<Chart> {
    (!metrics.is_empty()).then(|| {
        Chart::new(
            "overview",
            "Total indices",
            "Every metric that the parameters clearly move. One near 0% throughout can be left alone.",
            data.filter_metric(TOTAL_METRIC).build_heat_map(
                ("parameter", Grouping::by_parameter(PARAMETER_COLUMN)),
                ("metric", Grouping::by_parameter(RESPONSE_COLUMN).with_order(metrics)),
                Axis::new("share of variance", Scale::Percent),
            ),
        )
    })
}
