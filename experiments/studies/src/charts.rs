//! Builds plots from rows of the table of estimates, so that a chart shows the numbers that the table holds.

use indexmap::IndexMap;
use itertools::{Itertools, izip};
pub use tiltyard_analysis::estimates::EstimateRow;
use tiltyard_analysis::{
    estimates::{ParameterValue, format_parameter_column, get_parameter_column_name},
    polars::prelude::{
        BooleanChunked, ChunkCompareEq, ChunkFull, ChunkSort, Column, DataFrame, Float64Chunked, NewChunkedArray,
        SortOptions, StringChunked,
    },
};
use tiltyard_reports::{Axis, Plot, Reading, Series};

/// The group key of a row whose `player` is null.
const POOLED_KEY: &str = "all players";
const SCHEMA_INVARIANT: &str = "the frame has the schema of the table of estimates";

/// A selection of rows from the table of estimates.
#[derive(Clone, Debug)]
pub struct ChartData {
    frame: DataFrame,
}

impl ChartData {
    /// Wraps a frame that `EstimateTable::add_rows` returned.
    pub(crate) fn new(frame: DataFrame) -> Self {
        Self { frame }
    }

    /// Selects the rows whose `metric` column equals `metric`, for all players.
    #[must_use]
    pub fn filter_metric(&self, metric: &str) -> Self {
        self.filter_metrics([metric])
    }

    /// Selects the rows whose `metric` column is one of `metrics`.
    #[must_use]
    pub fn filter_metrics(&self, metrics: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let column = self.get_text_column("metric");
        let masks = metrics.into_iter().map(|metric| column.equal(metric.as_ref()));
        match masks.reduce(|union, mask| union | mask) {
            Some(mask) => self.filter_rows(&mask),
            None => Self::new(self.frame.clear()),
        }
    }

    /// Selects rows by full name: `METRIC.PLAYER`, or `METRIC` for a pooled row.
    #[must_use]
    pub fn filter_full_names(&self, full_names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let full_names = full_names.into_iter().map(|name| name.as_ref().to_owned()).collect_vec();
        // Filter by every possible `metric` first, so that full names are formatted for few rows.
        let prefixes = full_names.iter().flat_map(|name| name.match_indices('.').map(|(index, _)| &name[..index]));
        let candidates = self.filter_metrics(prefixes.chain(full_names.iter().map(String::as_str)).unique());
        let keys = candidates.compute_keys(&GroupKey::FullName);
        let mask = keys.iter().map(|key| full_names.iter().any(|name| key == Some(name)));
        candidates.filter_rows(&BooleanChunked::from_iter_values("mask".into(), mask))
    }

    /// Selects the rows in which the parameter `name` equals `value`.
    #[must_use]
    pub fn filter_parameter(&self, name: &str, value: impl Into<ParameterValue>) -> Self {
        let keys = self.compute_keys(&GroupKey::Parameter(name));
        self.filter_rows(&keys.equal(value.into().0.to_string().as_str()))
    }

    /// Sorts the rows by `value`, the largest first. Ties keep their order.
    #[must_use]
    pub fn sort_by_value_descending(&self) -> Self {
        let options = SortOptions::new().with_order_descending(true).with_nulls_last(true);
        let options = options.with_maintain_order(true).with_multithreaded(false);
        // `DataFrame::sort` would gather the rows on polars' global thread pool, which deadlocks after a fork.
        let order = self.get_number_column("value").arg_sort(options);
        let columns = self.frame.try_apply_columns(|column| column.take(&order));
        Self::new(columns.and_then(DataFrame::new_infer_height).expect("the order is a permutation of the rows"))
    }

    /// Builds a line chart with one curve for each group of `series`, against the numeric parameter `x_parameter`.
    ///
    /// Rows with no numeric value of `x_parameter` are omitted.
    pub fn build_lines(&self, x_parameter: &str, x: Axis, y: Axis, series: Grouping<'_>) -> Plot {
        let (labels, series_indices) = self.assign_groups(series);
        let mut series = labels.into_iter().map(|name| Series { name, points: Vec::new() }).collect_vec();
        if let Ok(x_values) = self.frame.column(&get_parameter_column_name(x_parameter)).and_then(Column::f64) {
            for (series_index, x_value, reading) in izip!(series_indices, x_values.iter(), self.iter_readings()) {
                if let (Some(series_index), Some(x_value), Some(reading)) = (series_index, x_value, reading) {
                    series[series_index].points.push((x_value, reading));
                }
            }
        }
        for curve in &mut series {
            curve.points.sort_by(|(left, _), (right, _)| left.total_cmp(right));
        }
        Plot::Lines { x, y, series }
    }

    /// Builds a bar chart with one cluster for each group of `categories`, and in it a bar for each group of `series`.
    pub fn build_bars(&self, categories: Grouping<'_>, series: Grouping<'_>, value: Axis) -> Plot {
        let pivot = self.pivot_readings(series, categories);
        let series = pivot.row_labels.into_iter().zip(pivot.cells).collect();
        Plot::Bars { categories: pivot.column_labels, value, series }
    }

    /// Builds a heat map. `columns` and `rows` are each a title and a grouping. The first row is drawn at the top.
    pub fn build_heat_map(&self, columns: (&str, Grouping<'_>), rows: (&str, Grouping<'_>), value: Axis) -> Plot {
        let pivot = self.pivot_readings(rows.1, columns.1);
        Plot::HeatMap {
            columns: (columns.0.to_owned(), pivot.column_labels),
            rows: (rows.0.to_owned(), pivot.row_labels),
            value,
            cells: pivot.cells,
        }
    }

    fn filter_rows(&self, mask: &BooleanChunked) -> Self {
        Self::new(self.frame.filter_seq(mask).expect("the mask has one entry for each row"))
    }

    fn get_text_column(&self, name: &str) -> &StringChunked {
        self.frame.column(name).and_then(Column::str).expect(SCHEMA_INVARIANT)
    }

    fn get_number_column(&self, name: &str) -> &Float64Chunked {
        self.frame.column(name).and_then(Column::f64).expect(SCHEMA_INVARIANT)
    }

    /// Iterates over each row's reading, which is `None` if the row has only bounds.
    fn iter_readings(&self) -> impl Iterator<Item = Option<Reading>> {
        let [values, lows, highs] = ["value", "low", "high"].map(|name| self.get_number_column(name).iter());
        izip!(values, lows, highs).map(|(value, low, high)| {
            let value = value?;
            Some(Reading { value, low: low.unwrap_or(f64::NEG_INFINITY), high: high.unwrap_or(f64::INFINITY) })
        })
    }

    /// Computes each row's group key, which is null if the row has no value of the parameter.
    fn compute_keys(&self, key: &GroupKey<'_>) -> StringChunked {
        let players = self.get_text_column("player").iter();
        match *key {
            GroupKey::Constant(label) => StringChunked::full("key".into(), label, self.frame.height()),
            GroupKey::Metric => self.get_text_column("metric").clone(),
            GroupKey::Player => {
                StringChunked::from_iter_values("key".into(), players.map(|player| player.unwrap_or(POOLED_KEY)))
            }
            GroupKey::FullName => {
                let parts = self.get_text_column("metric").iter().zip(players);
                let full_names = parts.map(|(metric, player)| metric.into_iter().chain(player).join("."));
                StringChunked::from_iter_values("key".into(), full_names)
            }
            GroupKey::Parameter(name) => match self.frame.column(&get_parameter_column_name(name)) {
                Ok(column) => format_parameter_column(column),
                Err(_) => std::iter::repeat_n(None::<&str>, self.frame.height()).collect(),
            },
        }
    }

    /// Returns the groups' labels, and each row's group index, which is `None` if the row is in no group.
    fn assign_groups(&self, grouping: Grouping<'_>) -> (Vec<String>, Vec<Option<usize>>) {
        let keys = self.compute_keys(&grouping.key);
        let labels_by_key = grouping
            .labels_by_key
            .unwrap_or_else(|| keys.iter().flatten().unique().map(|key| (key.to_owned(), key.to_owned())).collect());
        let indices = keys.iter().map(|key| labels_by_key.get_index_of(key?)).collect();
        (labels_by_key.values().map(|label| (grouping.format_label)(label)).collect(), indices)
    }

    fn pivot_readings(&self, rows: Grouping<'_>, columns: Grouping<'_>) -> PivotTable {
        let (row_labels, row_indices) = self.assign_groups(rows);
        let (column_labels, column_indices) = self.assign_groups(columns);
        let mut cells = vec![vec![None; column_labels.len()]; row_labels.len()];
        for (row_index, column_index, reading) in izip!(row_indices, column_indices, self.iter_readings()) {
            if let Some((row_index, column_index)) = row_index.zip(column_index) {
                cells[row_index][column_index] = reading;
            }
        }
        PivotTable { row_labels, column_labels, cells }
    }
}

/// Readings arranged by two groupings.
struct PivotTable {
    row_labels: Vec<String>,
    column_labels: Vec<String>,
    /// Indexed by row and then column.
    cells: Vec<Vec<Option<Reading>>>,
}

/// How rows are divided into a chart's series, categories, rows or columns.
///
/// By default, groups are in order of first appearance, and are labelled with their keys.
pub struct Grouping<'a> {
    key: GroupKey<'a>,
    labels_by_key: Option<IndexMap<String, String>>,
    format_label: Box<dyn Fn(&str) -> String + 'a>,
}

/// The source of a row's group key.
enum GroupKey<'a> {
    Constant(&'a str),
    Metric,
    Player,
    FullName,
    Parameter(&'a str),
}

impl<'a> Grouping<'a> {
    fn new(key: GroupKey<'a>) -> Self {
        Self { key, labels_by_key: None, format_label: Box::new(str::to_owned) }
    }

    /// Creates one group of all rows.
    pub fn single(label: &'a str) -> Self {
        Self::new(GroupKey::Constant(label)).with_order([label])
    }

    /// Creates a group for each value of `metric`.
    pub fn by_metric() -> Self {
        Self::new(GroupKey::Metric)
    }

    /// Creates a group for each value of `player`. Pooled rows have the key `all players`.
    pub fn by_player() -> Self {
        Self::new(GroupKey::Player)
    }

    /// Creates a group for each full name: `METRIC.PLAYER`, or `METRIC` for a pooled row.
    pub fn by_full_name() -> Self {
        Self::new(GroupKey::FullName)
    }

    /// Creates a group for each value of the parameter `name`. The key is the value as text.
    pub fn by_parameter(name: &'a str) -> Self {
        Self::new(GroupKey::Parameter(name))
    }

    /// Restricts the groups to `keys`, in that order. A key with no rows is an empty group.
    #[must_use]
    pub fn with_order(self, keys: impl IntoIterator<Item = impl ToString>) -> Self {
        self.with_labels(keys.into_iter().map(|key| (key.to_string(), key)))
    }

    /// As [`Grouping::with_order`], from (key, label) pairs.
    #[must_use]
    pub fn with_labels(self, pairs: impl IntoIterator<Item = (impl ToString, impl ToString)>) -> Self {
        let labels_by_key = pairs.into_iter().map(|(key, label)| (key.to_string(), label.to_string())).collect();
        Self { labels_by_key: Some(labels_by_key), ..self }
    }

    /// Applies `format_label` to each label.
    #[must_use]
    pub fn with_format(self, format_label: impl Fn(&str) -> String + 'a) -> Self {
        Self { format_label: Box::new(format_label), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tiltyard_analysis::estimates::EstimateTable;

    fn create_data() -> ChartData {
        let scores = [("a.b", 2.0, 0.25), ("c", 2.0, 0.75), ("a.b", 1.0, 0.5)];
        let rows = scores.map(|(label, x, y)| EstimateRow::exact("score", y).with_player(label).with_parameter("n", x));
        let pooled = EstimateRow::exact("draws", 0.125).with_parameter("n", 1.0);
        ChartData::new(EstimateTable::default().add_rows("test", rows.into_iter().chain([pooled])))
    }

    fn create_cells<const N: usize>(values: [Option<f64>; N]) -> Vec<Option<Reading>> {
        values.map(|value| value.map(Reading::exact)).into()
    }

    #[test]
    fn lines_select_by_full_name_and_sort_by_x() {
        let data = create_data().filter_full_names(["score.a.b", "draws"]);
        let plot = data.build_lines("n", Axis::default(), Axis::default(), Grouping::by_player());
        let series = vec![Series::exact("a.b", [(1.0, 0.5), (2.0, 0.25)]), Series::exact(POOLED_KEY, [(1.0, 0.125)])];
        assert_eq!(plot, Plot::Lines { x: Axis::default(), y: Axis::default(), series });
    }

    #[test]
    fn bars_follow_the_sort_order() {
        let data = create_data().filter_parameter("n", 2_i64).sort_by_value_descending();
        let plot = data.build_bars(Grouping::by_player(), Grouping::single("s"), Axis::default());
        let series = vec![("s".into(), create_cells([Some(0.75), Some(0.25)]))];
        assert_eq!(plot, Plot::Bars { categories: vec!["c".into(), "a.b".into()], value: Axis::default(), series });
    }

    #[test]
    fn heat_map_follows_an_explicit_order_and_leaves_gaps() {
        let columns = Grouping::by_parameter("n").with_order([1, 2, 3]).with_format(|key| format!("n={key}"));
        let rows = Grouping::by_player().with_labels([("c", "C"), ("a.b", "A")]);
        let expected = Plot::HeatMap {
            columns: ("x".into(), vec!["n=1".into(), "n=2".into(), "n=3".into()]),
            rows: ("y".into(), vec!["C".into(), "A".into()]),
            value: Axis::default(),
            cells: vec![create_cells([None, Some(0.75), None]), create_cells([Some(0.5), Some(0.25), None])],
        };
        let data = create_data().filter_metric("score");
        assert_eq!(data.build_heat_map(("x", columns), ("y", rows), Axis::default()), expected);
    }

    #[test]
    fn empty_selection_gives_an_empty_plot() {
        let data = create_data().filter_metric("absent").filter_parameter("absent", 1.0).sort_by_value_descending();
        let plot = data.build_lines("absent", Axis::default(), Axis::default(), Grouping::by_full_name());
        assert_eq!(plot, Plot::Lines { x: Axis::default(), y: Axis::default(), series: Vec::new() });
    }
}
