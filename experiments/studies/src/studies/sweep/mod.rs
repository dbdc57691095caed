//! `sweep`: measures the metrics over a grid of parameter values.

mod crossing;
mod report;
mod trends;

use super::StudyMethod;
use crate::{
    context::{StudyContext, distribute_seeds},
    result::StudyResult,
    say,
    setup::Setup,
    shared::grid::Grid,
    target::Target,
};
use clap::Args;
use itertools::Itertools;
use report::SweepReport;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{Metric, Result, Values};
use tiltyard_runner::Bout;

/// The arguments of `sweep`.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sweep {
    /// What to vary, as NAME=LOW..HIGH:STEPS[:log], NAME=A,B,C or, for text, 'NAME="A","B"'; several make a grid
    #[arg(value_name = "NAME=VALUES", required = true)]
    pub vary: Vec<String>,
    /// Mark a value or band, as METRIC=VALUE or METRIC=LOW..HIGH, and find where the curve crosses it; repeatable
    #[arg(long = "target", value_name = "METRIC=BAND")]
    pub targets: Vec<String>,
    /// Report on this metric only; repeatable [default: all]
    #[arg(long = "metric", value_name = "METRIC")]
    pub metrics: Vec<String>,
}

impl Sweep {
    fn parse_targets(&self) -> Result<Vec<Target>> {
        self.targets.iter().map(|target| target.parse()).collect()
    }

    /// The metrics to report: the targets' and those of `--metric`, or without that option all others too.
    fn select_metrics(&self, targets: &[Target], measures: &Measures) -> Result<Vec<Metric>> {
        let names = targets.iter().map(|target| &target.name).chain(&self.metrics);
        let mut metrics = names.map(|name| Ok(&measures.find_metric(name)?.metric)).collect::<Result<Vec<_>>>()?;
        if self.metrics.is_empty() {
            let measured = measures.metrics.values().filter(|measure| measure.compute_estimate().is_some());
            metrics.extend(
                measured.map(|measure| &measure.metric).sorted_by_key(|metric| say::get_display_rank(&metric.name)),
            );
        }
        Ok(metrics.into_iter().unique_by(|&metric| &metric.name).cloned().collect())
    }
}

impl StudyMethod for Sweep {
    fn validate_arguments(&mut self, setup: &Setup) -> Result<()> {
        let mut names = self.parse_targets()?.into_iter().map(|target| target.name).chain(self.metrics.clone());
        names.try_for_each(|name| setup.check_metric(&name))
    }

    fn compute_default_match_count(&self, setup: &Setup) -> Result<u64> {
        Ok((Grid::parse(&self.vary, setup)?.points.len() as u64 * 400).clamp(2000, 200_000))
    }

    fn plan_rounds(&self, setup: &Setup, match_count: u64) -> Result<Vec<Vec<Bout>>> {
        Ok(vec![distribute_seeds(Grid::parse(&self.vary, setup)?.create_bouts(setup)?, 0, match_count)])
    }

    fn compute_result(&self, context: &mut StudyContext) -> Result<StudyResult> {
        let grid = Grid::parse(&self.vary, &context.setup)?;
        let targets = self.parse_targets()?;
        let matches = context.get_first_round();
        let names = say::format_list(grid.variables.iter().map(|variable| &variable.name));
        let mut result = StudyResult::new(format!("Sweep of {names}"), Measures::from_matches(&matches)?);
        let metrics = self.select_metrics(&targets, &result.measures)?;
        let report =
            SweepReport { arguments: self, setup: &context.setup, grid: &grid, matches: &matches, targets, metrics };

        let point_measures = grid.measure_points(&matches)?;
        let point_data = result.add_measures("sweep", grid.points.iter().zip(&point_measures));
        if grid.variables.len() == 2 {
            result.sections.push(report.build_heat_map_section(&point_data));
        }
        if grid.variables.len() == 1 {
            report.add_variable(0, &point_measures, &point_data, &mut result)?;
        } else {
            for (index, (variable, levels)) in grid.variables.iter().zip(&grid.levels).enumerate() {
                let measures = grid.measure_levels(&matches, index)?;
                let values = levels.iter().map(|level| Values::from([(variable.name.clone(), level.clone())]));
                let data = result.add_measures(&variable.name, values.collect_vec().iter().zip(&measures));
                report.add_variable(index, &measures, &data, &mut result)?;
            }
        }
        result.sections.push(report.build_table_section(&point_measures));
        result.add_summary_estimates("pooled", &Values::new());
        let points = grid.points.iter().zip(&point_measures);
        let points =
            points.map(|(values, measures)| json!({ "params": values, "metrics": measures.collect_estimates() }));
        result.set_summary_key("points", points.collect_vec());
        Ok(result)
    }
}
