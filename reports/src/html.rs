//! Renders the report as one self-contained HTML page.

use crate::{DrawError, Finding, Page, figure::Figure, summary::FindingGroup, text};
use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

#[derive(Template)]
#[template(path = "report.html")]
struct ReportTemplate<'a> {
    page: &'a Page,
    groups: Vec<FindingGroup<'a>>,
    /// The page's figures, indexed by section.
    figures: &'a [Vec<Figure<'a>>],
}

/// Renders `report.html`. Every interpolated text passes through [`text::HtmlEscaper`].
pub fn render_report(page: &Page, figures: &[Vec<Figure<'_>>]) -> Result<String, DrawError> {
    ReportTemplate { page, groups: FindingGroup::from_page(page), figures }.render().map_err(DrawError::new)
}

impl ReportTemplate<'_> {
    fn find_figure(&self, finding: &Finding) -> Option<&Figure<'_>> {
        self.figures.iter().flatten().find(|figure| figure.is_cited_by(finding))
    }

    fn get_replay_path<'f>(&self, finding: &'f Finding) -> Option<&'f str> {
        finding.replay.as_deref().filter(|path| text::is_contained_path(path))
    }

    /// Whether there are enough findings to need a list of their titles.
    fn has_overview(&self) -> bool {
        self.page.findings.len() > 4
    }
}

impl Figure<'_> {
    fn is_cited_by(&self, finding: &Finding) -> bool {
        finding.chart.as_ref() == Some(&self.chart.id)
    }

    fn encode_csv_url(&self) -> String {
        format!("data:text/csv;charset=utf-8;base64,{}", BASE64_STANDARD.encode(&self.csv))
    }
}
