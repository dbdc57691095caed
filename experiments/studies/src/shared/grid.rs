//! A grid of parameter values, with its bouts, measures and charts. Sweeps and audits share it.

use crate::{
    charts::{ChartData, Grouping},
    context::MAX_BOUTS,
    say,
    setup::Setup,
    vary::{MAX_POINTS, Spacing, Variable},
};
use itertools::Itertools;
use std::collections::BTreeMap;
use tiltyard_analysis::measure::{self, Measures};
use tiltyard_core::{Metric, Result, Value, Values, refuse};
use tiltyard_reports::{Axis, Plot, Scale};
use tiltyard_runner::{Bout, Matches};
use tiltyard_stats::Change;

/// The approximate number of points whose line-ups are counted before a grid's bouts are built.
const SAMPLED_POINTS: usize = 16;

/// The Cartesian product of some variables' levels.
#[derive(Clone, Debug)]
pub struct Grid {
    pub(crate) variables: Vec<Variable>,
    /// The levels of each variable.
    pub(crate) levels: Vec<Vec<Value>>,
    /// The combinations of levels, with the last variable changing fastest.
    pub points: Vec<Values>,
}

impl Grid {
    /// Parses variables in the syntax of `sweep`, such as `size_factor=0..1:6`.
    ///
    /// # Errors
    /// If one is malformed, out of range or repeated, or there are too many points.
    pub fn parse(arguments: &[String], setup: &Setup) -> Result<Self> {
        let variables = Variable::parse_all(arguments, setup)?;
        let mut levels: Vec<Vec<Value>> = Vec::new();
        for variable in &variables {
            levels.push(variable.compute_levels());
            if levels.iter().map(Vec::len).product::<usize>() > MAX_POINTS {
                refuse!(
                    LimitExceeded: "a grid of {} values is over the limit of {MAX_POINTS} points; use fewer steps, \
                    or `sensitivity`",
                    levels.iter().map(Vec::len).join(" × ")
                );
            }
        }
        let names = || variables.iter().map(|variable| variable.name.clone());
        let combinations = levels.iter().map(|levels| levels.iter().cloned()).multi_cartesian_product();
        let points = combinations.map(|values| names().zip(values).collect()).collect();
        Ok(Self { variables, levels, points })
    }

    /// Every line-up at every point, with an empty seed range.
    ///
    /// # Errors
    /// If the arena refuses a point, or there are too many bouts.
    pub fn create_bouts(&self, setup: &Setup) -> Result<Vec<Bout>> {
        let check_bout_count = |bout_count: usize| {
            if bout_count > MAX_BOUTS {
                refuse!(
                    LimitExceeded: "{} points times their line-ups are over the limit of {MAX_BOUTS}; use fewer \
                    steps or players",
                    self.points.len()
                );
            }
            Ok(())
        };
        // Building bouts is slow, so first extrapolate their count from the minimum line-up count of sampled points.
        let stride = (self.points.len() / SAMPLED_POINTS) | 1;
        let sample = self.points.iter().step_by(stride).chain(self.points.last());
        let lineup_counts = sample.filter_map(|point| Some(setup.with_values(point).ok()?.list_lineups().ok()?.len()));
        check_bout_count(lineup_counts.min().unwrap_or(0) * self.points.len())?;
        let mut bouts = Vec::new();
        for point in &self.points {
            let point_bouts = setup.with_values(point).and_then(|setup| setup.bouts(0..0));
            bouts.extend(
                point_bouts.map_err(|error| error.with_context(format_args!("at {}", say::format_values(point))))?,
            );
            check_bout_count(bouts.len())?;
        }
        Ok(bouts)
    }

    /// For each bout of `matches`, which were planned from this grid, the index of its point.
    fn compute_point_indices(matches: &Matches) -> Vec<usize> {
        let points = matches.plan().bouts.chunk_by(|left, right| left.varied == right.varied).enumerate();
        points.flat_map(|(point_index, bouts)| std::iter::repeat_n(point_index, bouts.len())).collect()
    }

    /// For each bout of `matches`, the index of one variable's level.
    fn compute_level_indices(&self, matches: &Matches, variable_index: usize) -> Vec<usize> {
        let stride: usize = self.levels[variable_index + 1..].iter().map(Vec::len).product();
        let level_count = self.levels[variable_index].len();
        Self::compute_point_indices(matches).into_iter().map(|index| index / stride % level_count).collect()
    }

    /// The measures at each point.
    ///
    /// # Errors
    /// If the matches cannot be read.
    pub fn measure_points(&self, matches: &Matches) -> Result<Vec<Measures>> {
        let point_indices = Self::compute_point_indices(matches);
        Measures::from_groups(matches, self.points.len(), |bout_index| Some(point_indices[bout_index]))
    }

    /// The measures at each level of one variable, pooled over the levels of the others.
    ///
    /// # Errors
    /// If the matches cannot be read.
    pub fn measure_levels(&self, matches: &Matches, variable_index: usize) -> Result<Vec<Measures>> {
        let level_indices = self.compute_level_indices(matches, variable_index);
        Measures::from_groups(matches, self.levels[variable_index].len(), |bout_index| Some(level_indices[bout_index]))
    }

    /// The change in each metric from a variable's first level to its last, paired by seed.
    ///
    /// # Errors
    /// If the matches cannot be read.
    pub fn compute_endpoint_changes(
        &self,
        matches: &Matches,
        variable_index: usize,
    ) -> Result<BTreeMap<String, (Metric, Change)>> {
        let level_indices = self.compute_level_indices(matches, variable_index);
        let endpoints = [0, self.levels[variable_index].len() - 1];
        measure::compute_changes(matches, |bout_index| {
            endpoints.iter().position(|&index| index == level_indices[bout_index])
        })
    }

    /// Plots `data` against one variable, with a curve for each group of `series`. Non-numeric levels get bars.
    pub fn build_curves(&self, variable_index: usize, data: &ChartData, y: Axis, series: Grouping<'_>) -> Plot {
        let variable = &self.variables[variable_index];
        if self.levels[variable_index].iter().any(|level| level.as_number().is_none()) {
            let categories = self.group_by_level(variable_index, false);
            return data.build_bars(categories.with_format(|label| format!("{}={label}", variable.name)), series, y);
        }
        let scale = if variable.get_spacing() == Spacing::Logarithmic { Scale::Log } else { Scale::Linear };
        data.build_lines(&variable.name, Axis::new(variable.format_label(), scale), y, series)
    }

    /// Plots `data`, one metric at each point of a grid of two variables. The first variable is horizontal.
    pub fn build_heat_map(&self, data: &ChartData, value: Axis) -> Plot {
        let [column_title, row_title] = [0, 1].map(|index| self.variables[index].format_label());
        // Rows are drawn from the top, and the first level belongs at the bottom, as on an axis.
        let rows = self.group_by_level(1, true);
        data.build_heat_map((&column_title, self.group_by_level(0, false)), (&row_title, rows), value)
    }

    fn group_by_level(&self, variable_index: usize, is_reversed: bool) -> Grouping<'_> {
        let mut labels = self.levels[variable_index].iter().map(|level| (level, level.to_label())).collect_vec();
        if is_reversed {
            labels.reverse();
        }
        Grouping::by_parameter(&self.variables[variable_index].name).with_labels(labels)
    }
}
