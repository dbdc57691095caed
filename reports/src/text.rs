//! Escapes and sanitizes user-supplied text for each output format.

use askama::filters::{Escaper, Html};
use std::{collections::HashSet, fmt};

/// Whether `character` is a control character, a line separator, a bidirectional override, or forbidden in XML.
fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Returns `text` as one line, with a space for each control character, bidirectional override or XML non-character.
pub fn sanitize_text(text: &str) -> String {
    text.replace(is_unprintable, " ")
}

/// The escaper of the HTML templates, set in `askama.toml`. It applies [`sanitize_text`], and then escapes markup.
#[derive(Clone, Copy)]
pub struct HtmlEscaper;

impl Escaper for HtmlEscaper {
    fn write_escaped_str<W: fmt::Write>(&self, output: W, text: &str) -> fmt::Result {
        Html.write_escaped_str(output, &sanitize_text(text))
    }
}

/// Sanitizes a CSV text cell, and prefixes `'` if a spreadsheet would evaluate it as a formula.
pub fn escape_csv_cell(text: &str) -> String {
    let text = sanitize_text(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite);
    if is_formula { format!("'{text}") } else { text }
}

/// Escapes `text` so that Markdown renders it literally, and it triggers no @-mention.
pub fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in sanitize_text(text).trim().chars() {
        match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '$' => {
                escaped.extend(['\\', character])
            }
            // Code hosts detect mentions after unescaping, so a zero-width space must follow the `@`.
            '@' => escaped.push_str("@\u{200b}"),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Formats `code` as a Markdown code span, with a fence longer than any run of backticks in it.
pub fn format_code_span(code: &str) -> String {
    let longest_run = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    format!("{fence} {} {fence}", sanitize_text(code))
}

/// Whether `path` is a relative path that cannot escape the run directory.
pub fn is_contained_path(path: &str) -> bool {
    !path.contains([':', '\\']) && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

/// Allocates unique names that are valid as file names and HTML anchors.
#[derive(Default)]
pub struct NameAllocator(HashSet<String>);

impl NameAllocator {
    /// Allocates an unused name derived from `requested_name`. It is lowercase, since some file systems ignore case.
    pub fn allocate_name(&mut self, requested_name: &str) -> String {
        const MAX_STEM_LENGTH: usize = 80;
        let words = requested_name.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
        let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_ascii_lowercase();
        stem.truncate(MAX_STEM_LENGTH);
        // Windows reserves these names for devices.
        if matches!(stem.trim_end_matches(char::is_numeric), "aux" | "com" | "con" | "lpt" | "nul" | "prn") {
            stem.push_str("-chart");
        } else if stem.is_empty() {
            stem.push_str("chart");
        }
        let mut name = stem.clone();
        let mut suffix = 1;
        while !self.0.insert(name.clone()) {
            suffix += 1;
            name = format!("{stem}-{suffix}");
        }
        name
    }
}
