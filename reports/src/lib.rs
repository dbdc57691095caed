//! Renders charts, report pages and the replay viewer. It computes no statistics and does no I/O.
//!
//! ```
//! use tiltyard_reports::{Finding, Page, Verdict, terminal};
//!
//! let finding = Finding { verdict: Some(Verdict::Healthy), ..Finding::new("Seats are fair", "Each wins half.") };
//! let page = Page { title: "Balance".into(), findings: vec![finding], ..Page::default() };
//! assert!(terminal(&page).contains("Seats are fair"));
//! ```
//!
//! A chart is plain data too. It is rendered into the page, as SVG and as CSV:
//!
//! ```
//! use tiltyard_reports::{Axis, Chart, Page, Plot, Scale, Section, Series, draw};
//!
//! let plot = Plot::Lines {
//!     x: Axis::new("attackers", Scale::Linear),
//!     y: Axis::new("chance to win", Scale::Percent).guided("even", 0.5, 0.5),
//!     series: vec![Series::exact("attacker", [(100.0, 0.1), (200.0, 0.9)])],
//! };
//! let section = Section::new("Odds", "", vec![Chart::new("odds", "Odds by force", "", plot)]);
//! let files = draw(&Page { sections: vec![section], ..Page::default() }, false)?;
//! let paths: Vec<_> = files.iter().map(|(path, _)| path).collect();
//! assert_eq!(paths, ["report.html", "summary.md", "charts/odds.svg", "charts/odds.csv"]);
//! # Ok::<(), tiltyard_reports::DrawError>(())
//! ```

mod chart;
mod figure;
mod html;
mod page;
mod summary;
mod text;
mod viewer;

pub use chart::{PlanetMarker, UniverseMap};
pub use page::{Axis, Chart, Finding, Guide, Page, Plot, Reading, Scale, Section, Series, Table, Verdict};
pub use summary::terminal;
pub use text::{escape_csv_cell, sanitize_text};
pub use viewer::{REPLAY_FORMAT, is_viewer, render_viewer};

use figure::Figure;

/// A failure of a rendering library. No page content should cause one.
#[derive(Debug, thiserror::Error)]
#[error("cannot render the report: {0}")]
pub struct DrawError(String);

impl DrawError {
    fn new(cause: impl std::fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

/// Renders `page` to files, returned as (relative path, content) for the caller to write.
///
/// The files are `report.html`, `summary.md` for a pull request, and for each chart `charts/ID.svg`, `charts/ID.csv`
/// and, if `with_png`, `charts/ID.png`. For any page content, the paths are distinct and valid on every system.
///
/// # Errors
/// If a drawing library fails.
pub fn draw(page: &Page, with_png: bool) -> Result<Vec<(String, Vec<u8>)>, DrawError> {
    let figures = Figure::build_all(page)?;
    let mut files = vec![
        ("report.html".to_owned(), html::render_report(page, &figures)?.into_bytes()),
        ("summary.md".to_owned(), summary::render_markdown(page).into_bytes()),
    ];
    for figure in figures.into_iter().flatten() {
        let image = figure.wide.with_title(&figure.chart.title);
        files.push((format!("charts/{}.svg", figure.name), image.render_svg()?.into_bytes()));
        if with_png {
            files.push((format!("charts/{}.png", figure.name), image.render_png()?));
        }
        files.push((format!("charts/{}.csv", figure.name), figure.csv));
    }
    Ok(files)
}
