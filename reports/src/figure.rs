//! A chart prepared for output: its file name, a layout for each screen width, and its data as CSV.

use crate::{
    Chart, DrawError, Page, Plot, Reading,
    chart::{DisplayList, lay_out_plot},
    text::{NameAllocator, escape_csv_cell},
};

/// Widths in CSS pixels. Shrinking the wide layout to a phone would make its text too small to read.
const DESKTOP_WIDTH: f64 = 760.0;
const PHONE_WIDTH: f64 = 340.0;

pub struct Figure<'a> {
    pub chart: &'a Chart,
    /// The chart's id, sanitized and made unique for use as a file name and an anchor.
    pub name: String,
    pub wide: DisplayList,
    pub narrow: DisplayList,
    pub csv: Vec<u8>,
}

impl<'a> Figure<'a> {
    /// Builds the figures of each section of `page`.
    pub fn build_all(page: &'a Page) -> Result<Vec<Vec<Self>>, DrawError> {
        let mut name_allocator = NameAllocator::default();
        let mut build_figure = |chart: &'a Chart| {
            Ok(Self {
                chart,
                name: name_allocator.allocate_name(&chart.id),
                wide: lay_out_plot(&chart.plot, &page.players, DESKTOP_WIDTH),
                narrow: lay_out_plot(&chart.plot, &page.players, PHONE_WIDTH),
                csv: serialize_plot(&chart.plot).map_err(DrawError::new)?,
            })
        };
        page.sections.iter().map(|section| section.charts.iter().map(&mut build_figure).collect()).collect()
    }
}

/// Serializes `plot` as CSV. Each `Reading` is a row: two key columns, the value, and the interval's ends, if any.
fn serialize_plot(plot: &Plot) -> csv::Result<Vec<u8>> {
    // Quoting all text keeps it in one cell even where a spreadsheet splits on semicolons.
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    let header = match plot {
        Plot::Lines { x, y, .. } => ["series", &x.label, &y.label],
        Plot::Bars { value, .. } => ["series", "category", &value.label],
        Plot::HeatMap { columns, rows, value, .. } => [rows.0.as_str(), &columns.0, &value.label],
    };
    writer.write_record(header.into_iter().chain(["low", "high"]).map(escape_csv_cell))?;
    let mut write_row = |first_key: &str, second_key: &str, reading: &Reading| {
        let [low, high] = [reading.low, reading.high].map(|end| Some(end).filter(|end| end.is_finite()));
        writer.serialize((escape_csv_cell(first_key), escape_csv_cell(second_key), reading.value, low, high))
    };
    let mut write_grid_row = |first_key: &str, second_keys: &[String], readings: &[Option<Reading>]| {
        let mut cells = second_keys.iter().zip(readings);
        cells.try_for_each(|(second_key, reading)| {
            reading.iter().try_for_each(|reading| write_row(first_key, second_key, reading))
        })
    };
    match plot {
        Plot::Lines { series, .. } => series.iter().try_for_each(|series| {
            series.points.iter().try_for_each(|(x, reading)| write_row(&series.name, &x.to_string(), reading))
        }),
        Plot::Bars { categories, series, .. } => {
            series.iter().try_for_each(|(name, readings)| write_grid_row(name, categories, readings))
        }
        Plot::HeatMap { columns, rows, cells, .. } => {
            rows.1.iter().zip(cells).try_for_each(|(name, readings)| write_grid_row(name, &columns.1, readings))
        }
    }?;
    Ok(writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}
