//! The output of a study.

use crate::charts::{ChartData, EstimateRow};
use serde::Serialize;
use serde_json::{Map, Value as Json, json};
use tiltyard_analysis::{estimates::EstimateTable, measure::Measures, polars::frame::DataFrame};
use tiltyard_core::Values;
use tiltyard_reports::{Finding, Section};

/// The findings, estimates and report content of one study.
pub struct StudyResult {
    /// The report's heading.
    pub title: String,
    /// The summary's `metrics`, against which expectations are checked.
    pub measures: Measures,
    /// The conclusions that open the report.
    pub findings: Vec<Finding>,
    /// The report's charts and tables.
    pub sections: Vec<Section>,
    /// The study-specific keys of `summary.json`.
    pub summary: Map<String, Json>,
    /// Additional files for the run directory, as (relative path, content).
    pub files: Vec<(String, Vec<u8>)>,
    estimates: EstimateTable,
    /// Whether `measures` has been added to `estimates`.
    has_summary_estimates: bool,
}

impl StudyResult {
    /// Creates a result with no findings.
    pub fn new(title: impl Into<String>, measures: Measures) -> Self {
        Self {
            title: title.into(),
            measures,
            findings: Vec::new(),
            sections: Vec::new(),
            summary: Map::new(),
            files: Vec::new(),
            estimates: EstimateTable::default(),
            has_summary_estimates: false,
        }
    }

    /// Sets `key` in the summary.
    pub fn set_summary_key(&mut self, key: &str, value: impl Serialize) {
        self.summary.insert(key.to_owned(), json!(value));
    }

    /// Adds `rows` to the table of estimates under the name `experiment`, and returns them for charts.
    pub fn add_estimates(&mut self, experiment: &str, rows: impl IntoIterator<Item = EstimateRow>) -> ChartData {
        ChartData::new(self.estimates.add_rows(experiment, rows))
    }

    /// As [`StudyResult::add_estimates`], with a row for each metric at each (parameter values, measures) point.
    pub fn add_measures<'a>(
        &mut self,
        experiment: &str,
        points: impl IntoIterator<Item = (&'a Values, &'a Measures)>,
    ) -> ChartData {
        let rows = points.into_iter().flat_map(|(values, measures)| EstimateRow::from_measures(values, measures));
        self.add_estimates(experiment, rows)
    }

    /// As [`StudyResult::add_estimates`], with a row for each of the summary's metrics, measured at `parameters`.
    pub fn add_summary_estimates(&mut self, experiment: &str, parameters: &Values) -> ChartData {
        self.has_summary_estimates = true;
        ChartData::new(self.estimates.add_rows(experiment, EstimateRow::from_measures(parameters, &self.measures)))
    }

    /// Builds the table of estimates. If the study did not add the summary's metrics, they go under `study_name`.
    pub fn build_estimate_frame(&mut self, study_name: &str) -> DataFrame {
        if !self.has_summary_estimates {
            self.add_summary_estimates(study_name, &Values::new());
        }
        self.estimates.to_frame()
    }
}
