//! The table of estimates and the match table.

use crate::support::{TestDirectory, get_repository_root};
use serde_json::Value as Json;
use std::fs;
use tiltyard::{
    Run,
    analysis::polars::prelude::{ChunkCompareEq, DataFrame, DataType},
    reports::{Plot, Reading},
};

const SHORT_MATCHES: &str = "--set days=2 --set planets=22";

fn open_run(directory: &TestDirectory) -> Run {
    tiltyard::report(&directory.path("run"), false).unwrap()
}

/// Selects the rows in which each (text column, value) pair matches.
fn filter_rows(frame: &DataFrame, conditions: &[(&str, &str)]) -> DataFrame {
    conditions.iter().fold(frame.clone(), |frame, &(name, value)| {
        frame.filter(&frame.column(name).unwrap().str().unwrap().equal(value)).unwrap()
    })
}

fn list_column_names(frame: &DataFrame) -> Vec<&str> {
    frame.columns().iter().map(|column| column.name().as_str()).collect()
}

/// Asserts that `rows` are the estimates `expected`, in order.
#[track_caller]
fn assert_estimates<'a>(rows: &DataFrame, expected: impl IntoIterator<Item = &'a Json>) {
    let expected = Vec::from_iter(expected);
    for name in ["value", "low", "high", "n"] {
        let column = rows.column(name).unwrap().cast(&DataType::Float64).unwrap();
        let expected_cells: Vec<_> = expected.iter().map(|estimate| estimate[name].as_f64()).collect();
        assert_eq!(column.f64().unwrap().to_vec(), expected_cells, "{name}");
    }
}

#[test]
fn full_names_split_into_metric_and_player_when_labels_contain_dots() {
    let directory = TestDirectory::new();
    let summary =
        directory.run_json(&format!("tournament v1.b=rusher b=turtle {SHORT_MATCHES} --matches 20 --out run"));
    let estimates = open_run(&directory).estimates().unwrap();
    for label in ["v1.b", "b"] {
        let rows = filter_rows(&estimates, &[("metric", "score"), ("player", label)]);
        assert_estimates(&rows, [&summary["metrics"][format!("score.{label}")]]);
    }
    let pooled = filter_rows(&estimates, &[("metric", "seat_score.0")]);
    assert_estimates(&pooled, [&summary["metrics"]["seat_score.0"]]);
    assert_eq!(pooled.column("player").unwrap().null_count(), 1);
}

#[test]
fn csv_copy_has_every_row_and_escapes_formulas() {
    let directory = TestDirectory::new();
    directory.run_text(&format!("tournament '@sum(a1)=rusher' turtle {SHORT_MATCHES} --matches 20 --out run"));
    let estimates = open_run(&directory).estimates().unwrap();
    let csv = directory.read("run/estimates.csv");
    assert_eq!(csv.lines().count(), 1 + estimates.height());
    assert!(csv.contains(r#""score","'@sum(a1)","#) && !csv.contains("\"@"), "{csv}");
    assert_eq!(filter_rows(&estimates, &[("metric", "score"), ("player", "@sum(a1)")]).height(), 1);
}

#[test]
fn sweep_tables_have_the_documented_columns_and_match_the_summary() {
    let directory = TestDirectory::new();
    let summary = directory.run_json(&format!("sweep size_factor=0..1:3 {SHORT_MATCHES} --matches 40 --out run"));
    let run = open_run(&directory);
    let matches = run.matches().unwrap();
    assert_eq!(list_column_names(&matches)[..3], ["experiment", "scenario", "round"]);
    assert_eq!(filter_rows(&matches, &[("experiment", "sweep")]).height(), summary["matches"]);
    assert_eq!(matches.column("scenario").unwrap().null_count(), matches.height());

    let written = run.estimates().unwrap();
    // Without the file, as in a version 0.1 run directory, the table comes from summary.json.
    fs::remove_file(directory.path("run/estimates.parquet")).unwrap();
    for estimates in [run.estimates().unwrap(), written] {
        let expected_names = ["experiment", "scenario", "size_factor", "metric", "player", "value", "low", "high", "n"];
        assert_eq!(list_column_names(&estimates), expected_names);
        let rows = filter_rows(&estimates, &[("experiment", "sweep"), ("metric", "score"), ("player", "rusher")]);
        assert_estimates(
            &rows,
            summary["points"].as_array().unwrap().iter().map(|point| &point["metrics"]["score.rusher"]),
        );
        assert_eq!(rows.column("size_factor").unwrap().f64().unwrap().to_vec(), [0.0, 0.5, 1.0].map(Some));
    }
}

#[test]
fn format_1_run_directory_yields_both_tables() {
    let directory = TestDirectory::new();
    for name in ["matches.parquet", "played.journal", "report.json", "run.json", "summary.json"] {
        let source = get_repository_root().join("cli/tests/cli/fixtures/format-1/match").join(name);
        directory.write(&format!("run/{name}"), fs::read(source).unwrap());
    }
    let run = open_run(&directory);
    let estimates = run.estimates().unwrap();
    assert_estimates(&estimates, run.summary["metrics"].as_object().unwrap().values());
    assert_eq!(directory.read("run/estimates.csv").lines().count(), 1 + estimates.height());
    assert_eq!(filter_rows(&estimates, &[("metric", "score"), ("player", &run.page.players[0])]).height(), 1);
    assert_eq!(filter_rows(&run.matches().unwrap(), &[("experiment", "match")]).height(), 1);
}

fn list_readings(plot: &Plot) -> Vec<Reading> {
    match plot {
        Plot::Lines { series, .. } => series.iter().flat_map(|curve| &curve.points).map(|point| point.1).collect(),
        Plot::Bars { series, .. } => series.iter().flat_map(|(_, readings)| readings).flatten().copied().collect(),
        Plot::HeatMap { cells, .. } => cells.iter().flatten().flatten().copied().collect(),
    }
}

/// Asserts that each row has a unique key, and that each charted value is in the table.
#[track_caller]
fn assert_table_covers_charts(run: &Run) {
    let estimates = run.estimates().unwrap();
    let is_duplicated = estimates.drop_many(["value", "low", "high", "n"]).is_duplicated().unwrap();
    assert!(!is_duplicated.any(), "{}", estimates.filter(&is_duplicated).unwrap());
    let values = estimates.column("value").unwrap().f64().unwrap().to_vec();
    for chart in run.page.sections.iter().flat_map(|section| &section.charts) {
        for reading in list_readings(&chart.plot) {
            assert!(
                values.contains(&Some(reading.value)),
                "{} of chart {} is not in the table",
                reading.value,
                chart.id
            );
        }
    }
}

#[test]
fn balance_tabulates_win_rates_and_loss_ratios_by_size_factor_and_spread() {
    let directory = TestDirectory::new();
    directory.run_text("balance --matches 300 --set days=4 --set planets=24 --out run");
    let run = open_run(&directory);
    assert_table_covers_charts(&run);
    let estimates = run.estimates().unwrap();
    let matches = run.matches().unwrap();
    for (experiment, parameter) in [("size_factor", "size_factor"), ("spreads", "attack_spread")] {
        assert!(filter_rows(&matches, &[("experiment", experiment)]).height() > 0, "{experiment}");
        for metric in ["score", "loss_ratio"] {
            let rows = filter_rows(&estimates, &[("experiment", experiment), ("metric", metric)]);
            let values = rows.column(parameter).unwrap().drop_nulls();
            assert!(values.n_unique().unwrap() > 1, "{experiment} {metric}");
        }
    }
    let rows = filter_rows(&estimates, &[("experiment", "round_robin"), ("metric", "score"), ("player", "rusher")]);
    assert_estimates(&rows, [&run.summary["metrics"]["score.rusher"]]);
}

#[test]
fn studies_draw_their_charts_from_the_table() {
    for command in [
        "tournament rusher turtle nearest",
        "compare size_factor=0.1",
        "sweep size_factor=0..1:2 homes=2,3",
        "sensitivity size_factor=0..1 attack_spread=0..2 --player rusher --player turtle",
        "tune first_seat_bonus=0..50 --target seat_score.0=0.6 --player rusher --player turtle",
    ] {
        let directory = TestDirectory::new();
        directory.run_text(&format!("{command} {SHORT_MATCHES} --matches 600 --out run"));
        assert_table_covers_charts(&open_run(&directory));
    }
}
