//! Renders the findings as plain text for the terminal, and as Markdown for a pull request.

use crate::{Finding, Page, Verdict, text};
use itertools::Itertools;

/// The findings that have one verdict.
pub struct FindingGroup<'a> {
    /// The verdict's name, which is also its CSS class.
    pub verdict_name: &'static str,
    /// A symbol that distinguishes verdicts without colour.
    pub symbol: char,
    /// Whether these findings are shown with their advice and follow-up command.
    pub needs_attention: bool,
    pub findings: Vec<&'a Finding>,
}

impl<'a> FindingGroup<'a> {
    /// Groups the findings of `page` by verdict, problems first. Empty groups are omitted.
    pub fn from_page(page: &'a Page) -> Vec<Self> {
        let verdicts = [
            (Some(Verdict::Problem), "problem", '✕'),
            (Some(Verdict::Inconclusive), "inconclusive", '?'),
            (Some(Verdict::Healthy), "healthy", '✓'),
            (None, "measured", '•'),
        ];
        let groups = verdicts.map(|(verdict, verdict_name, symbol)| Self {
            verdict_name,
            symbol,
            needs_attention: matches!(verdict, Some(Verdict::Problem | Verdict::Inconclusive)),
            findings: page.findings.iter().filter(|finding| finding.verdict == verdict).collect(),
        });
        groups.into_iter().filter(|group| !group.findings.is_empty()).collect()
    }

    /// Formats the group's size, such as "3 problems".
    pub fn format_count(&self) -> String {
        let plural = if self.verdict_name == "problem" && self.findings.len() > 1 { "s" } else { "" };
        format!("{} {}{plural}", self.findings.len(), self.verdict_name)
    }
}

/// Renders the findings of `page` as plain text for a terminal, problems first, with no control characters.
///
/// Problems and inconclusive findings include their advice, follow-up command and replay path.
pub fn terminal(page: &Page) -> String {
    let groups = FindingGroup::from_page(page);
    let mut lines = vec![page.title.clone()];
    if groups.iter().any(|group| group.verdict_name != "measured") {
        lines.push(groups.iter().map(FindingGroup::format_count).join(", "));
    }
    for group in &groups {
        for finding in &group.findings {
            lines.extend([String::new(), format!("[{}] {}", group.verdict_name, finding.title)]);
            lines.extend((!finding.evidence.is_empty()).then(|| format!("    {}", finding.evidence)));
            let steps = [("Try", &finding.advice), ("Dig deeper", &finding.command), ("Replay", &finding.replay)];
            let steps = steps.iter().filter_map(|(name, step)| Some(format!("    {name}: {}", step.as_ref()?)));
            lines.extend(steps.filter(|_| group.needs_attention));
        }
    }
    lines.iter().map(|line| text::sanitize_text(line) + "\n").collect()
}

/// Renders the findings of `page` as Markdown, problems first.
pub fn render_markdown(page: &Page) -> String {
    let mut blocks = vec![format!("## {}", text::escape_markdown(&page.title))];
    let format_fact = |(name, value): &(String, String)| {
        format!("**{}:** {}", text::escape_markdown(name), text::escape_markdown(value))
    };
    blocks.push(page.facts.iter().map(format_fact).join(" · "));
    for group in FindingGroup::from_page(page) {
        blocks.push(format!("### {} {}", group.symbol, group.format_count()));
        blocks
            .push(group.findings.iter().map(|finding| render_markdown_item(finding, group.needs_attention)).join("\n"));
    }
    blocks.extend(
        (!page.command.is_empty()).then(|| format!("To repeat this run: {}", text::format_code_span(&page.command))),
    );
    blocks.iter().filter(|block| !block.is_empty()).join("\n\n") + "\n"
}

fn render_markdown_item(finding: &Finding, with_steps: bool) -> String {
    let mut lines = vec![format!(
        "- **{}**<br>{}",
        text::escape_markdown(&finding.title),
        text::escape_markdown(&finding.evidence)
    )];
    if with_steps {
        lines.extend(finding.band.iter().map(|band| format!("  - Band: {}", text::escape_markdown(band))));
        lines.extend(finding.advice.iter().map(|advice| format!("  - Try: {}", text::escape_markdown(advice))));
        lines.extend(
            finding.command.iter().map(|command| format!("  - Dig deeper: {}", text::format_code_span(command))),
        );
    }
    lines.join("\n")
}
