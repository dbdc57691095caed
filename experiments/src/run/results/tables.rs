//! The run directory's two tables: `matches.parquet`, and `estimates.parquet` with its CSV copy.

use super::Run;
use serde::Deserialize;
use std::{collections::BTreeMap, path::Path};
use tiltyard_analysis::{
    estimates::{EstimateRow, EstimateTable},
    files,
    polars::prelude::{ChunkFull, ChunkFullNull, DataFrame, IntoColumn, StringChunked},
};
use tiltyard_core::{Error, Result, Values};
use tiltyard_runner::Folder;
use tiltyard_stats::Estimate;

pub(super) const MATCHES_FILE: &str = "matches.parquet";
const ESTIMATES_FILE: &str = "estimates.parquet";
const ESTIMATES_CSV_FILE: &str = "estimates.csv";

impl Run {
    /// Reads the table of estimates, with one row for each estimate.
    ///
    /// A run directory from version 0.1 has no `estimates.parquet`, so its table is built from `summary.json`.
    ///
    /// # Errors
    /// If the file is corrupt.
    pub fn estimates(&self) -> Result<DataFrame> {
        let path = self.folder.join(ESTIMATES_FILE);
        if path.exists() { files::read_parquet(&path) } else { self.convert_summary() }
    }

    /// Reads the whole match table into memory, with one row for each match.
    ///
    /// # Errors
    /// If `matches.parquet` is missing or corrupt.
    pub fn matches(&self) -> Result<DataFrame> {
        let mut frame = files::read_parquet(&self.folder.join(MATCHES_FILE))?;
        // Version 0.1 wrote neither column.
        let scenario = StringChunked::full_null("scenario".into(), frame.height());
        let experiment = StringChunked::full("experiment".into(), self.get_study_name(), frame.height());
        for column in [scenario, experiment] {
            if frame.get_column_index(column.name()).is_none() {
                frame.insert_column(0, column.into_column()).expect("the column is new and has the frame's height");
            }
        }
        Ok(frame)
    }

    /// Writes the files of the table of estimates, if the run directory lacks them.
    pub(super) fn write_missing_estimates(&self) -> Result<()> {
        if [ESTIMATES_FILE, ESTIMATES_CSV_FILE].iter().all(|name| self.folder.join(name).exists()) {
            return Ok(());
        }
        write_estimates(&self.folder, &self.estimates()?)
    }

    fn get_study_name(&self) -> &str {
        self.summary["study"].as_str().unwrap_or_default()
    }

    /// Builds a table of estimates from the summary's `metrics`, `points`, `pairs`, `ratings` and `changes`.
    fn convert_summary(&self) -> Result<DataFrame> {
        let summary = SummaryEstimates::deserialize(&self.summary).map_err(|error| {
            let directory = self.folder.display();
            Error::invalid_input(format!("invalid summary.json in {directory}: {error}; repeat the run to rewrite it"))
                .with_source(error)
        })?;
        let labels: Vec<&str> = self.page.players.iter().map(String::as_str).collect();
        let convert_metrics = |metrics: &BTreeMap<String, Estimate>| -> Vec<EstimateRow> {
            metrics.iter().map(|(name, &estimate)| EstimateRow::from_full_name(name, &labels, estimate)).collect()
        };
        let study_name = self.get_study_name();
        let experiment = match study_name {
            "balance" | "tournament" => "round_robin",
            "sweep" => "pooled",
            other => other,
        };
        let point_rows = summary.points.iter().flat_map(|point| {
            convert_metrics(&point.metrics).into_iter().map(|row| row.with_parameters(&point.params))
        });
        let pair_rows =
            summary.pairs.iter().map(|pair| EstimateRow::from_pair(&pair.player, &pair.opponent, pair.score));
        let rating_rows =
            summary.ratings.iter().map(|(label, &rating)| EstimateRow::new("rating", rating).with_player(label));
        let change_rows = convert_metrics(&summary.changes).into_iter().map(|row| row.with_metric_suffix("_change"));

        let mut table = EstimateTable::default();
        table.add_rows(experiment, convert_metrics(&summary.metrics).into_iter().chain(pair_rows));
        table.add_rows(study_name, point_rows);
        table.add_rows("ratings", rating_rows);
        table.add_rows("changes", change_rows);
        Ok(table.to_frame())
    }
}

/// Writes `estimates.parquet` and `estimates.csv`.
pub(super) fn write_estimates(directory: &Path, frame: &DataFrame) -> Result<()> {
    Folder::write_with(directory, ESTIMATES_FILE, |file| files::write_parquet(frame, file))?;
    Folder::write_with(directory, ESTIMATES_CSV_FILE, |file| {
        files::write_csv(frame, file, tiltyard_reports::escape_csv_cell)
    })
}

/// The keys of `summary.json` that hold estimates.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SummaryEstimates {
    metrics: BTreeMap<String, Estimate>,
    points: Vec<SweepPoint>,
    pairs: Vec<PairScore>,
    ratings: BTreeMap<String, Estimate>,
    changes: BTreeMap<String, Estimate>,
}

/// An entry of the summary's `points`.
#[derive(Deserialize)]
struct SweepPoint {
    params: Values,
    metrics: BTreeMap<String, Estimate>,
}

/// An entry of the summary's `pairs`.
#[derive(Deserialize)]
struct PairScore {
    player: String,
    opponent: String,
    score: Estimate,
}
