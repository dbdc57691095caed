//! The tidy table of estimates: one row for each estimate.

mod row;

pub use row::{EstimateRow, ParameterValue};

use indexmap::IndexSet;
use polars::prelude::*;
use std::collections::BTreeSet;
use tiltyard_core::Value;

/// The columns that precede the parameter columns.
const LEADING_COLUMNS: [&str; 2] = ["experiment", "scenario"];
/// The columns that follow the parameter columns.
const TRAILING_COLUMNS: [&str; 6] = ["metric", "player", "value", "low", "high", "n"];

/// The estimates of a study.
///
/// Its columns are `experiment`, `scenario`, one for each parameter, `metric`, `player`, `value`, `low`, `high` and `n`.
/// A parameter column is `Float64` if all its values are numbers, and `String` otherwise. An empty cell is null.
#[derive(Clone, Debug, Default)]
pub struct EstimateTable {
    /// One frame for each call of [`EstimateTable::add_rows`], with only the parameter columns that its rows use.
    frames: Vec<DataFrame>,
}

impl EstimateTable {
    /// Appends `rows` under the name `experiment`, and returns them as a DataFrame that shares the table's memory.
    pub fn add_rows(&mut self, experiment: &str, rows: impl IntoIterator<Item = EstimateRow>) -> DataFrame {
        let frame = build_frame(experiment, &Vec::from_iter(rows));
        self.frames.push(frame.clone());
        frame
    }

    /// Concatenates all rows, in the order in which they were added.
    pub fn to_frame(&self) -> DataFrame {
        let mut parameter_names = IndexSet::new();
        for frame in &self.frames {
            let columns = &frame.columns()[LEADING_COLUMNS.len()..frame.width() - TRAILING_COLUMNS.len()];
            parameter_names.extend(columns.iter().map(|column| column.name().as_str()));
        }
        if self.frames.is_empty() {
            return build_frame("", &[]);
        }
        let names = LEADING_COLUMNS.into_iter().chain(parameter_names).chain(TRAILING_COLUMNS);
        DataFrame::new_infer_height(names.map(|name| self.concatenate_column(name)).collect())
            .expect("the columns have equal lengths and unique names")
    }

    /// Concatenates the column `name` of every frame, with nulls where a frame lacks it.
    fn concatenate_column(&self, name: &str) -> Column {
        let mut types = self.frames.iter().filter_map(|frame| frame.schema().get(name));
        let first_type = types.next().expect("at least one frame has the column");
        let data_type = if types.all(|other| other == first_type) { first_type } else { &DataType::String };
        let mut concatenated = Series::new_empty(name.into(), data_type);
        for frame in &self.frames {
            let part = match frame.column(name) {
                Ok(column) if column.dtype() == data_type => column.as_materialized_series().clone(),
                Ok(column) => format_parameter_column(column).into_series(),
                Err(_) => Series::full_null(name.into(), frame.height(), data_type),
            };
            concatenated.append(&part).expect("the parts have the same type");
        }
        concatenated.rechunk().into_column()
    }
}

/// Returns the name of a parameter's column: `parameter`, plus `_` if it could collide with a fixed column.
pub fn get_parameter_column_name(parameter: &str) -> String {
    let stem = parameter.trim_end_matches('_');
    let is_reserved = LEADING_COLUMNS.iter().chain(&TRAILING_COLUMNS).any(|name| name.eq_ignore_ascii_case(stem));
    format!("{parameter}{}", if is_reserved { "_" } else { "" })
}

/// Converts a parameter column to text, with numbers written as [`Value`] displays them.
pub fn format_parameter_column(column: &Column) -> StringChunked {
    match column.f64() {
        Ok(numbers) => {
            let texts = numbers.iter().map(|number| Some(Value::Real(number?).to_string()));
            StringChunked::from_iter_options(column.name().clone(), texts)
        }
        Err(_) => column.str().expect("a parameter column holds numbers or text").clone(),
    }
}

fn build_frame(experiment: &str, rows: &[EstimateRow]) -> DataFrame {
    let mut columns = vec![
        StringChunked::full("experiment".into(), experiment, rows.len()).into_column(),
        StringChunked::full_null("scenario".into(), rows.len()).into_column(),
    ];
    let parameters: BTreeSet<&String> = rows.iter().flat_map(|row| row.parameters.keys()).collect();
    columns.extend(parameters.into_iter().map(|parameter| build_parameter_column(parameter, rows)));
    let build_number_column = |name: &str, get_number: fn(&EstimateRow) -> Option<f64>| {
        Float64Chunked::from_iter_options(name.into(), rows.iter().map(get_number)).into_column()
    };
    columns.extend([
        StringChunked::from_iter_values("metric".into(), rows.iter().map(|row| &row.metric)).into_column(),
        StringChunked::from_iter_options("player".into(), rows.iter().map(|row| row.player.as_ref())).into_column(),
        build_number_column("value", |row| row.value),
        build_number_column("low", |row| row.low),
        build_number_column("high", |row| row.high),
        Int64Chunked::from_iter_options("n".into(), rows.iter().map(|row| Some(row.sample_size? as i64))).into_column(),
    ]);
    DataFrame::new(rows.len(), columns).expect("the columns have equal lengths and unique names")
}

fn build_parameter_column(parameter: &str, rows: &[EstimateRow]) -> Column {
    let name = get_parameter_column_name(parameter).into();
    let values = rows.iter().map(|row| row.parameters.get(parameter));
    if values.clone().flatten().all(|value| value.as_number().is_some()) {
        Float64Chunked::from_iter_options(name, values.map(|value| value?.as_number())).into_column()
    } else {
        StringChunked::from_iter_options(name, values.map(|value| value.map(Value::to_string))).into_column()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tiltyard_stats::Estimate;

    #[test]
    fn experiments_concatenate_with_nulls_and_mixed_parameter_types_become_text() {
        let mut table = EstimateTable::default();
        let noisy = EstimateRow::new("draws", Estimate::from_margin(0.5, 0.25, 9));
        table.add_rows("first", [noisy.with_parameter("mask", 2.0).with_parameter("n", 3_i64)]);
        table.add_rows("empty", []);
        let rare = EstimateRow::new("gold", Estimate::without_interval(4.0, 9));
        table.add_rows(
            "second",
            [rare.with_player("a").with_parameter("mask", "011"), EstimateRow::exact("ratio", 1.0)],
        );
        table.add_rows("third", [EstimateRow::from_bounds("price", None, Some(0.05), 8)]);
        let expected = df! {
            "experiment" => ["first", "second", "second", "third"],
            "scenario" => [None::<&str>; 4],
            "mask" => [Some("2"), Some("011"), None, None],
            "n_" => [Some(3.0), None, None, None],
            "metric" => ["draws", "gold", "ratio", "price"],
            "player" => [None, Some("a"), None, None],
            "value" => [Some(0.5), Some(4.0), Some(1.0), None],
            "low" => [Some(0.25), None, Some(1.0), None],
            "high" => [Some(0.75), None, Some(1.0), Some(0.05)],
            "n" => [Some(9_i64), Some(9), None, Some(8)],
        };
        assert!(table.to_frame().equals_missing(&expected.unwrap()), "{}", table.to_frame());
    }
}
