//! The match table's columns, and the conversion of a row group to a DataFrame.

use super::{
    MatchTable,
    group::{RowGroup, RowView},
};
use polars::prelude::*;
use rayon::prelude::*;
use std::collections::BTreeMap;
use tiltyard_core::{Tally, Value};

/// The source of a column's values. A `usize` is a seat, except in `Tally`, where it is a metric key's index.
enum ColumnSource<'a> {
    /// The experiment name of each round.
    Experiment(&'a [&'a str]),
    Scenario,
    Integer(fn(RowView<'_>) -> u64),
    Rules,
    Winner,
    Player(usize),
    Score(usize),
    Fault(usize),
    NumberParameter(&'a str),
    TextParameter(&'a str),
    Tally(usize, fn(Tally) -> f64),
}

/// Each column's name and source.
pub struct ColumnLayout<'a>(Vec<(PlSmallStr, ColumnSource<'a>)>);

impl<'a> ColumnLayout<'a> {
    pub fn new(table: &MatchTable<'a>, experiment_names: &'a [&'a str]) -> Self {
        let bouts = table.rounds.iter().flat_map(|round| &round.plan().bouts);
        let mut columns = Vec::new();
        let mut used_names = PlHashSet::new();
        let mut add_column = |name: &str, source| {
            // A user's game may give a metric or parameter the name of another column.
            let mut name = name.to_owned();
            while !used_names.insert(name.to_lowercase()) {
                name.push('_');
            }
            columns.push((name.into(), source));
        };
        add_column("experiment", ColumnSource::Experiment(experiment_names));
        add_column("scenario", ColumnSource::Scenario);
        add_column("round", ColumnSource::Integer(|view| view.get_round_index() as u64));
        add_column("seed_index", ColumnSource::Integer(|view| view.get_seed_index()));
        add_column("seed", ColumnSource::Integer(|view| view.deal.seed.0));
        add_column("rotation", ColumnSource::Integer(|view| view.deal.rotation as u64));
        add_column("rules", ColumnSource::Rules);
        add_column("winner", ColumnSource::Winner);
        for seat in 0..bouts.clone().map(|bout| bout.fixture.players.len()).max().unwrap_or(0) {
            add_column(&format!("player_{seat}"), ColumnSource::Player(seat));
            add_column(&format!("score_{seat}"), ColumnSource::Score(seat));
            add_column(&format!("fault_{seat}"), ColumnSource::Fault(seat));
        }
        let mut is_numeric_by_name = BTreeMap::new();
        for (name, value) in bouts.flat_map(|bout| &bout.varied) {
            *is_numeric_by_name.entry(name.as_str()).or_insert(true) &= value.as_number().is_some();
        }
        for (name, is_numeric) in is_numeric_by_name {
            let source =
                if is_numeric { ColumnSource::NumberParameter(name) } else { ColumnSource::TextParameter(name) };
            add_column(name, source);
        }
        for ((name, seat), key_index) in table.metric_keys.iter().zip(0..).collect::<BTreeMap<_, _>>() {
            let name = seat.map_or_else(|| name.clone(), |seat| format!("{name}_{seat}"));
            if table.is_weighted[key_index] {
                add_column(&format!("{name}.sum"), ColumnSource::Tally(key_index, |tally| tally.sum));
                add_column(&format!("{name}.count"), ColumnSource::Tally(key_index, |tally| tally.count));
            } else {
                add_column(&name, ColumnSource::Tally(key_index, |tally| tally.sum / tally.count));
            }
        }
        Self(columns)
    }

    pub fn build_frame(&self, group: &RowGroup<'_>) -> DataFrame {
        let columns = self.0.par_iter().map(|(name, source)| build_column(name.clone(), source, group)).collect();
        DataFrame::new(group.len(), columns).expect("the columns have equal lengths and unique names")
    }
}

fn build_column(name: PlSmallStr, source: &ColumnSource<'_>, group: &RowGroup<'_>) -> Column {
    let views = group.iter_views();
    match *source {
        ColumnSource::Experiment(names) => collect_text(name, views.map(|view| names.get(view.get_round_index()))),
        ColumnSource::Scenario => StringChunked::full_null(name, group.len()).into_column(),
        ColumnSource::Integer(get_integer) => {
            Int64Chunked::from_vec(name, views.map(|view| get_integer(view) as i64).collect()).into_column()
        }
        ColumnSource::Rules => collect_text(name, views.map(|view| Some(&view.get_bout().fixture.rules.base))),
        ColumnSource::Winner => collect_text(name, views.map(|view| view.get_label(view.get_row().find_winner()?))),
        ColumnSource::Player(seat) => collect_text(name, views.map(|view| view.get_label(seat))),
        ColumnSource::Score(seat) => {
            collect_numbers(name, views.map(|view| Some(view.get_row().seats.get(seat)?.score)))
        }
        ColumnSource::Fault(seat) => {
            collect_text(name, views.map(|view| view.get_row().seats.get(seat)?.fault.as_ref()))
        }
        ColumnSource::NumberParameter(key) => {
            collect_numbers(name, views.map(|view| view.get_bout().varied.get(key)?.as_number()))
        }
        ColumnSource::TextParameter(key) => {
            collect_text(name, views.map(|view| view.get_bout().varied.get(key).map(Value::to_string)))
        }
        ColumnSource::Tally(key_index, get_number) => {
            collect_numbers(name, views.map(|view| Some(get_number(view.get_tally(key_index)))))
        }
    }
}

/// Collects a `Float64` column. NaN, which an empty tally's 0 / 0 gives, is null too.
fn collect_numbers(name: PlSmallStr, values: impl Iterator<Item = Option<f64>>) -> Column {
    let values: Vec<f64> = values.map(|value| value.unwrap_or(f64::NAN)).collect();
    let has_nulls = values.iter().any(|value| value.is_nan());
    let validity = has_nulls.then(|| values.iter().map(|value| !value.is_nan()).collect());
    Float64Chunked::from_vec_validity(name, values, validity).into_column()
}

fn collect_text<S: AsRef<str>>(name: PlSmallStr, values: impl Iterator<Item = Option<S>>) -> Column {
    StringChunked::from_iter_options(name, values).into_column()
}
