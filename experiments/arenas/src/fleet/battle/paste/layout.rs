//! Recognises the layouts of pasted reports: counts on the line below their names, and lines of surrounding text.

use super::entries::{
    Entry, MAX_NAME_WORDS, ResearchAmount, is_numeric, normalize_research_marks, parse_entries, split_runs,
    split_tokens,
};
use super::terms::{Item, Label, Section, create_unknown_name_error, get_item, is_similar_to_combat_name, split_label};
use itertools::Itertools;
use tiltyard_core::fleet::UnitTable;
use tiltyard_core::{Result, refuse};

/// Removes a leading row label, such as `Type` or `Total:`. Returns `None` if the line has none.
pub(super) fn strip_row_label<'a>(table: &UnitTable, line: &'a str) -> Option<&'a str> {
    let (label, rest) = split_label(table, line)?;
    (label == Label::Row).then(|| rest.trim_start_matches(['.', ':', ',', ';', '|', ' ', '\t']))
}

/// Whether `line` consists of exactly one run of numbers, or of words if `expects_numbers` is false.
fn is_single_run(line: &str, expects_numbers: bool) -> bool {
    matches!(split_runs(line)[..], [(is_numbers, _)] if is_numbers == expects_numbers)
}

/// Splits a row at explicit cell separators: tabs, `|`, `;` and runs of spaces.
fn split_cells(row: &str) -> impl Iterator<Item = &str> {
    row.split(['\t', '|', ';']).flat_map(|cell| cell.split("  ")).map(str::trim).filter(|cell| !cell.is_empty())
}

/// Splits a header row into names. Within a cell, the longest known name is taken first.
fn split_names<'a>(table: &UnitTable, header: &'a str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for cell in split_cells(header).flat_map(|cell| cell.split(',')) {
        let tokens = split_tokens(cell).collect_vec();
        let mut remaining = &tokens[..];
        while let Some(first) = remaining.first() {
            let get_name = |word_count: usize| &cell[first.start..remaining[word_count - 1].end];
            let mut word_counts = (1..=MAX_NAME_WORDS.min(remaining.len())).rev();
            let word_count = word_counts.find(|&count| get_item(table, get_name(count)).is_some());
            let word_count = word_count.unwrap_or(remaining.len());
            names.push(get_name(word_count));
            remaining = &remaining[word_count..];
        }
    }
    names
}

/// Parses a line of names and the line of amounts below it, or one count and the name below it. Returns `None` if the
/// two lines do not have that form.
pub(super) fn parse_line_pair(
    table: &UnitTable,
    section: Section,
    first_line: &str,
    second_line: &str,
) -> Option<Result<Vec<Entry>>> {
    let [header, amounts] = [first_line, second_line].map(|line| strip_row_label(table, line).unwrap_or(line));
    let is_amount = |text: &str| ResearchAmount::parse(text).is_ok();
    if is_amount(first_line) && !first_line.ends_with('%') && is_single_run(second_line, false) {
        return Some(parse_entries(table, section, &format!("{second_line}: {first_line}")));
    }
    if !is_single_run(header, false) || !is_single_run(amounts, true) {
        return None;
    }
    let mut names = split_names(table, header);
    // An unknown name may start with a known one, as `Metal Refinery` does.
    if is_amount(amounts) && names.iter().any(|name| get_item(table, name).is_none()) {
        names = vec![header];
    }
    let parse_columns = || {
        let amounts = normalize_research_marks(amounts);
        let splits =
            [split_cells(&amounts).collect_vec(), amounts.split_whitespace().collect(), amounts.split(',').collect()];
        let Some(cells) = splits.iter().find(|cells| cells.len() == names.len()) else {
            if let Some(unknown) = names.iter().find(|name| get_item(table, name).is_none()) {
                return Err(create_unknown_name_error(table, unknown));
            }
            refuse!("`{header:.60}` has {} names, but the line below it does not have as many counts", names.len());
        };
        let parse_column = |(name, cell): (&&str, &&str)| {
            parse_entries(table, section, &format!("{name}: {}", cell.trim_end_matches(',')))
        };
        names.iter().zip(cells).map(parse_column).flatten_ok().collect()
    };
    Some(parse_columns())
}

/// Whether `line` is a row of a combat report's table that gives each unit's attack, shield or hull.
pub(super) fn is_statistics_row(table: &UnitTable, line: &str, column_count: usize) -> bool {
    let [(false, name), (true, values)] = &split_runs(line)[..] else { return false };
    let values = &line[values.clone()];
    matches!(get_item(table, &line[name.clone()]), Some(Item::Technology(_)))
        && !line.contains('%')
        && values.split_whitespace().count() >= column_count
}

/// Returns the end offset of the last coordinate or time in `line`, such as `[1:203:8]` or `12:30:05`.
fn find_coordinates_end(line: &str) -> Option<usize> {
    let is_triple = |word: &str| {
        let parts = word.split(|character: char| !character.is_ascii_digit() && character != ':');
        parts.map(|part| part.split(':').filter(|number| !number.is_empty()).count()).any(|count| count == 3)
    };
    let words = line.split_inclusive(char::is_whitespace).scan(0, |end, word| {
        *end += word.len();
        Some((*end, word))
    });
    words.filter(|(_, word)| is_triple(word)).last().map(|(end, _)| end)
}

/// Whether a number in `text` is next to a name that resembles a unit or a combat technology, or to a resource.
fn has_counted_name(table: &UnitTable, text: &str) -> bool {
    let tokens = split_tokens(text).collect_vec();
    let numeric_indices = tokens.iter().positions(|token| is_numeric(&text[token.clone()]));
    let mut neighbours = numeric_indices.cartesian_product(1..=3).flat_map(|(index, word_count)| {
        let before = index.checked_sub(word_count).map(|start| &tokens[start..index]);
        before.into_iter().chain(tokens.get(index + 1..index + 1 + word_count))
    });
    neighbours.any(|words| {
        let name = &text[words[0].start..words[words.len() - 1].end];
        name.contains(char::is_alphabetic)
            && (matches!(get_item(table, name), Some(Item::Resource(_))) || is_similar_to_combat_name(table, name))
    })
}

/// Parses a line that is not a list of entries, but may be a title, a sentence or a heading followed by entries.
/// Returns `None` if it is none of those, or if skipping its text could drop a unit, a technology or a resource.
pub(super) fn parse_surrounding_text(table: &UnitTable, section: Section, line: &str) -> Option<Vec<Entry>> {
    const MIN_SENTENCE_WORDS: usize = 4;
    const MAX_TITLE_WORDS: usize = 20;
    let label = split_label(table, line);
    let coordinates_end = find_coordinates_end(line);
    let skip_text = |text: &str| Entry::NonCombat(text.trim().to_owned());
    let start = match (label, coordinates_end) {
        (Some((Label::End | Label::Section(Section::Proceeds), _)), _) => return Some(vec![skip_text(line)]),
        // The name of a player or a planet, which precedes the coordinates, can be anything.
        (Some(_), Some(end)) => end,
        (Some((_, rest)), None) => line.len() - rest.len(),
        (None, Some(end)) => Some(end).filter(|&end| !has_counted_name(table, &line[..end]))?,
        (None, None) => {
            let is_sentence = line.ends_with(['.', '!', '?']) && split_tokens(line).count() >= MIN_SENTENCE_WORDS;
            let is_subheading = section == Section::Infrastructure
                && is_single_run(line, false)
                && !is_similar_to_combat_name(table, line);
            return ((is_sentence || is_subheading) && !has_counted_name(table, line)).then(|| vec![skip_text(line)]);
        }
    };
    let is_bare_heading = coordinates_end.is_none() && matches!(label, Some((Label::Section(_) | Label::Row, _)));
    let word_starts = split_tokens(&line[start..]).map(|token| start + token.start);
    for word_start in word_starts.take(if is_bare_heading { 1 } else { MAX_TITLE_WORDS }) {
        let (title, rest) = line.split_at(word_start);
        // A trailing date or percentage is part of the title, unless it can be the three combat technologies.
        let is_data = |entries: &Vec<Entry>| rest.contains(char::is_alphabetic) || entries.len() >= 3;
        if let Some(entries) = parse_entries(table, section, rest).ok().filter(is_data) {
            let title_entry = (!is_bare_heading).then(|| skip_text(title));
            return (!has_counted_name(table, &title[start..]))
                .then(|| title_entry.into_iter().chain(entries).collect());
        }
    }
    let rest = &line[start..];
    // A heading may be followed by a total, as in `Fleets: 1.200`, or by words, but not by an unknown entry.
    let is_heading_total = matches!(label, Some((Label::Section(_), _))) && is_single_run(rest, true);
    let is_skippable = match is_bare_heading {
        true => is_heading_total || (is_single_run(rest, false) && !is_similar_to_combat_name(table, line)),
        false => !has_counted_name(table, rest),
    };
    is_skippable.then(|| vec![skip_text(line)])
}
