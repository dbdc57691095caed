//! The content of a report, as plain data. Studies build it, and this crate renders it.
//!
//! A run directory stores its page as `report.json`, so the report can be rendered again without playing matches.

use serde::{Deserialize, Deserializer, Serialize};

/// The content of one report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Page {
    /// The report's top-level heading.
    pub title: String,
    /// The run's metadata as (name, value), such as the arena, the rules and the number of matches.
    pub facts: Vec<(String, String)>,
    /// Players' labels. Each keeps one colour in every chart.
    pub players: Vec<String>,
    /// The conclusions, shown at the top of the page.
    pub findings: Vec<Finding>,
    /// The supporting charts and tables.
    pub sections: Vec<Section>,
    /// The command that repeats the run.
    pub command: String,
}

/// The result of comparing a finding's confidence interval with its band.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The interval is entirely outside the band.
    Problem,
    /// The interval crosses an edge of the band, or the data cannot support an interval.
    Inconclusive,
    /// The interval is entirely inside the band.
    Healthy,
}

/// One conclusion of a study, with its evidence and follow-up steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The conclusion, in one line.
    pub title: String,
    /// `None` for a measurement that has no band.
    pub verdict: Option<Verdict>,
    /// The supporting estimates, with their intervals.
    pub evidence: String,
    /// The band that the estimate was tested against, and how to override it.
    pub band: Option<String>,
    /// The suggested change to the game.
    pub advice: Option<String>,
    /// The command that investigates the finding further.
    pub command: Option<String>,
    /// The [`Chart::id`] of the chart that shows the finding's evidence.
    pub chart: Option<String>,
    /// The path of an example replay, relative to the run directory.
    pub replay: Option<String>,
}

/// A titled group of charts and tables on one topic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    /// The section's heading.
    pub title: String,
    /// A paragraph on what was measured. May be empty.
    pub text: String,
    /// The charts, which are shown before the tables.
    pub charts: Vec<Chart>,
    /// The tables, which are shown after the charts.
    pub tables: Vec<Table>,
}

/// A table of formatted text cells.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The heading above the table.
    pub title: String,
    /// The column names.
    pub header: Vec<String>,
    /// The cells, indexed by row and then column.
    pub rows: Vec<Vec<String>>,
}

/// A plot with its identifier, title and caption.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    /// The identifier, unique on a page. Its sanitized form names the chart's files and anchor.
    pub id: String,
    /// The heading above the chart.
    pub title: String,
    /// A note on how to interpret the chart.
    pub caption: String,
    /// The chart's type, axes and data.
    pub plot: Plot,
}

/// A chart's type, axes and data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Plot {
    /// Curves with interval bands.
    Lines {
        /// The horizontal axis.
        x: Axis,
        /// The vertical axis.
        y: Axis,
        /// One series for each curve.
        series: Vec<Series>,
    },
    /// Horizontal bars with interval whiskers: a group for each category, and in it a bar for each series.
    Bars {
        /// The category labels, from top to bottom.
        categories: Vec<String>,
        /// The value axis.
        value: Axis,
        /// Each series' name, and its [`Reading`] for each category.
        series: Vec<(String, Vec<Option<Reading>>)>,
    },
    /// A grid of coloured cells.
    HeatMap {
        /// The columns' title and labels.
        columns: (String, Vec<String>),
        /// The rows' title and labels, from the top.
        rows: (String, Vec<String>),
        /// The colour scale. With a guide, it diverges from the guide's value.
        value: Axis,
        /// The cell values, indexed by row and then column.
        cells: Vec<Vec<Option<Reading>>>,
    },
}

/// A scale and its label.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// The quantity and its unit.
    pub label: String,
    /// How values are positioned and formatted.
    pub scale: Scale,
    /// A value or band to mark, such as even odds or a target.
    pub guide: Option<Guide>,
}

/// How an axis positions and formats its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// Linear, with values formatted as plain numbers.
    #[default]
    Linear,
    /// Linear, with 0.5 formatted as 50%.
    Percent,
    /// Logarithmic. Values at or below zero are omitted.
    Log,
}

/// A marked band on an axis, or a line if its ends are equal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guide {
    /// The legend label.
    pub label: String,
    /// The band's lower bound, in axis units.
    pub low: f64,
    /// The band's upper bound, in axis units.
    pub high: f64,
}

/// The name and points of one curve in a line chart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// The legend label. A player's label gets that player's colour.
    pub name: String,
    /// The (x, y) points, in ascending order of x.
    pub points: Vec<(f64, Reading)>,
}

/// A finite value and its 95% interval. An exact value has both ends equal to it.
///
/// If the data cannot support an interval, the ends are infinite, which is `null` in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The point estimate.
    pub value: f64,
    /// The interval's lower end.
    #[serde(deserialize_with = "deserialize_lower_end")]
    pub low: f64,
    /// The interval's upper end.
    #[serde(deserialize_with = "deserialize_upper_end")]
    pub high: f64,
}

fn deserialize_lower_end<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::NEG_INFINITY))
}

fn deserialize_upper_end<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::INFINITY))
}

impl Finding {
    /// Creates a finding with no verdict and no follow-up steps.
    pub fn new(title: impl Into<String>, evidence: impl Into<String>) -> Self {
        Self { title: title.into(), evidence: evidence.into(), ..Self::default() }
    }
}

impl Section {
    /// Creates a section with no tables.
    pub fn new(title: impl Into<String>, text: impl Into<String>, charts: Vec<Chart>) -> Self {
        Self { title: title.into(), text: text.into(), charts, tables: Vec::new() }
    }
}

impl Table {
    /// Creates a table from its column names and rows.
    pub fn new(
        title: impl Into<String>,
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self { title: title.into(), header: header.into_iter().map(Into::into).collect(), rows: Vec::from_iter(rows) }
    }
}

impl Chart {
    /// Creates a chart of `plot`.
    pub fn new(id: impl Into<String>, title: impl Into<String>, caption: impl Into<String>, plot: Plot) -> Self {
        Self { id: id.into(), title: title.into(), caption: caption.into(), plot }
    }
}

impl Series {
    /// Creates a curve through (x, y) points that have no sampling error.
    pub fn exact(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { name: name.into(), points: points.into_iter().map(|(x, y)| (x, Reading::exact(y))).collect() }
    }
}

impl Reading {
    /// Creates a [`Reading`] with no sampling error: `low` and `high` equal `value`.
    pub fn exact(value: f64) -> Self {
        Self { value, low: value, high: value }
    }
}

impl Axis {
    /// Creates an axis with no guide.
    pub fn new(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale, guide: None }
    }

    /// Sets the axis's guide: a shaded band from `low` to `high`, or a dashed line if they are equal.
    #[must_use]
    pub fn guided(self, label: impl Into<String>, low: f64, high: f64) -> Self {
        Self { guide: Some(Guide { label: label.into(), low, high }), ..self }
    }
}
