//! Parses fleets from text: typed on a command line, or pasted from a game's spy or combat report.

mod entries;
mod layout;
mod terms;
#[cfg(test)]
mod tests;

pub(super) use entries::ResearchAmount;
use entries::{Entry, parse_entries};
use itertools::Itertools;
use layout::{is_statistics_row, parse_line_pair, parse_surrounding_text, strip_row_label};
use serde::Serialize;
pub(super) use terms::find_technology;
use terms::{Label, Section, split_label};
use tiltyard_core::fleet::{BuilderGame, Fleet, Resources, Side, Technology, UnitTable};
use tiltyard_core::{Result, refuse};

const MAX_LINES: usize = 10_000;

/// A non-empty line or part of one, with its line number from 1.
type NumberedText = (usize, String);

/// One fleet and the resources listed with it.
#[derive(Debug, Default, PartialEq)]
pub(super) struct ParsedFleet {
    pub fleet: Fleet,
    pub resources: Resources,
}

/// The content of a text.
#[derive(Debug, Default)]
struct ParsedText {
    /// One fleet, or one per ally in a combat report. Never empty.
    fleets: Vec<ParsedFleet>,
    /// The text that was not used, in line order.
    skipped: Vec<NumberedText>,
}

/// Text of a report that has no effect on the battle.
#[derive(Debug, Serialize)]
pub(super) struct SkippedText {
    /// The file or option that contained the text.
    pub source: String,
    /// The line number in the text, from 1.
    pub line: usize,
    pub text: String,
}

/// Parses the fleets of `side` from `text`, which messages call `source`. Appends unused text to `skipped`.
pub(super) fn parse_fleets(
    game: &BuilderGame,
    side: Side,
    source: &str,
    text: &str,
    skipped: &mut Vec<SkippedText>,
) -> Result<Vec<ParsedFleet>> {
    let parsed = parse_text(game, side, text).map_err(|error| error.with_context(source))?;
    skipped.extend(parsed.skipped.into_iter().map(|(line, text)| SkippedText {
        source: source.to_owned(),
        line,
        text: text.replace(char::is_control, " "),
    }));
    Ok(parsed.fleets)
}

/// Parses units, research and resources. From a combat report that has both sides, only `side` is read, as it was
/// before the first round.
fn parse_text(game: &BuilderGame, side: Side, text: &str) -> Result<ParsedText> {
    let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim).zip(1..);
    let lines = lines.filter(|(line, _)| line.contains(char::is_alphanumeric));
    let lines: Vec<NumberedText> = lines.map(|(line, number)| (number, line.to_owned())).take(MAX_LINES + 1).collect();
    if lines.len() > MAX_LINES {
        refuse!(LimitExceeded: "the text has more than {MAX_LINES} lines; paste one report");
    }
    let mut parsed = ParsedText::default();
    let mut previous_heading = None;
    for (block, is_selected) in select_blocks(game, side, &lines) {
        // A repeated heading starts a later round of the same fleet.
        let is_repeat = is_selected && previous_heading.replace(&block[0].1) == Some(&block[0].1);
        if is_selected && !is_repeat {
            let fleet = parse_block(game, block, &mut parsed.skipped)?;
            match parsed.fleets.last_mut() {
                // Research or resources that precede the first heading with units belong to that fleet.
                Some(last) if last.fleet.units.is_empty() || fleet.fleet.units.is_empty() => last.merge_from(fleet),
                _ => parsed.fleets.push(fleet),
            }
        } else {
            parsed.skipped.extend_from_slice(block);
        }
    }
    if parsed.fleets.is_empty() {
        parsed.fleets.push(ParsedFleet::default());
    }
    if parsed.fleets[0] == ParsedFleet::default() && lines.iter().any(|(_, line)| has_report_key(line)) {
        refuse!("a report key holds no data, and only the game's server can open it; paste the report's units");
    }
    Ok(parsed)
}

impl ParsedFleet {
    /// Adds the units and resources of `other`, and its research if `self` has no units or no research.
    fn merge_from(&mut self, other: Self) {
        let has_research = |fleet: &Fleet| fleet.research != Fleet::default().research;
        if has_research(&other.fleet) && (self.fleet.units.is_empty() || !has_research(&self.fleet)) {
            self.fleet.research = other.fleet.research;
        }
        self.fleet.units.extend(other.fleet.units);
        self.resources += other.resources;
    }
}

/// Splits `lines` at each attacker or defender heading, and returns each block with whether it is read for `side`.
fn select_blocks<'a>(game: &BuilderGame, side: Side, lines: &'a [NumberedText]) -> Vec<(&'a [NumberedText], bool)> {
    let get_side = |(_, line): &NumberedText| match split_label(&game.table, line) {
        Some((Label::Side(side), _)) => Some(side),
        _ => None,
    };
    let blocks = lines.chunk_by(|_, next| get_side(next).is_none()).collect_vec();
    let has_both_sides = blocks.iter().filter_map(|block| get_side(&block[0])).dedup().count() > 1;
    let mut sides_with_units = Vec::new();
    let select_block = |block: &'a [NumberedText]| {
        let Some(block_side) = get_side(&block[0]).filter(|_| has_both_sides) else { return (block, true) };
        // A block with an error counts as having units, so that the error is reported if the block is selected.
        let has_units = !parse_block(game, block, &mut Vec::new()).is_ok_and(|parsed| parsed.fleet.units.is_empty());
        if has_units && sides_with_units.last() != Some(&block_side) {
            sides_with_units.push(block_side);
        }
        // The second round starts when the first side appears again.
        (block, block_side == side && sides_with_units.len() <= 2)
    };
    blocks.into_iter().map(select_block).collect()
}

/// Whether `line` contains a word like `sr-en-123-0a1b`.
fn has_report_key(line: &str) -> bool {
    line.to_lowercase().split([' ', '\t', ':']).any(|word| {
        word.matches('-').count() >= 3 && ["sr-", "cr-", "rr-", "mr-"].iter().any(|prefix| word.starts_with(prefix))
    })
}

/// Parses the lines of one fleet, and appends the text that it does not use to `skipped`.
fn parse_block(game: &BuilderGame, mut lines: &[NumberedText], skipped: &mut Vec<NumberedText>) -> Result<ParsedFleet> {
    let is_multiline = lines.last().is_some_and(|(number, _)| *number > 1);
    let mut parsed = ParsedFleet::default();
    let mut research = Vec::new();
    let mut section = Section::default();
    while let Some((line_number, line)) = lines.first() {
        if !parsed.fleet.units.is_empty() && matches!(split_label(&game.table, line), Some((Label::End, _))) {
            skipped.extend_from_slice(lines);
            break;
        }
        let entries = parse_next_lines(&game.table, &mut section, &mut lines).map_err(|error| match is_multiline {
            true => error.with_context(format_args!("line {line_number}")),
            false => error,
        })?;
        for (number, entry) in entries {
            match entry {
                Entry::Unit(unit, count) => parsed.fleet.units.push((unit, count)),
                Entry::Research(technology, amount) => research.push((technology, amount)),
                Entry::Resources(resources) => parsed.resources += resources,
                Entry::NonCombat(text) => skipped.push((number, text)),
            }
        }
    }
    apply_research(game.rules.technologies, research, &mut parsed.fleet)?;
    Ok(parsed)
}

/// Consumes one line, or the lines of one table, and returns the entries with their line numbers.
fn parse_next_lines(
    table: &UnitTable,
    section: &mut Section,
    lines: &mut &[NumberedText],
) -> Result<Vec<(usize, Entry)>> {
    let (line_number, line) = lines.split_off_first().expect("the caller checks that a line remains");
    let label = split_label(table, line);
    if let Some((Label::Section(new_section), rest)) = label
        && !rest.contains(char::is_alphanumeric)
    {
        *section = new_section;
        return Ok(Vec::new());
    }
    let own_entries = parse_entries(table, *section, line);
    let pair = lines
        .first()
        .filter(|_| own_entries.is_err())
        .and_then(|(_, next_line)| parse_line_pair(table, *section, line, next_line));
    let mut source_text = line.clone();
    let mut statistics_rows = Vec::new();
    let mut entries = match pair {
        Some(Ok(entries)) => {
            source_text = format!("{line} {}", lines[0].1);
            *lines = &lines[1..];
            let is_unit_table = entries.iter().any(|entry| matches!(entry, Entry::Unit(..)))
                && (entries.len() > 1 || strip_row_label(table, line).is_some());
            let row_count = lines
                .iter()
                .take_while(|(_, row)| is_unit_table && is_statistics_row(table, row, entries.len()))
                .count();
            statistics_rows
                .extend(lines[..row_count].iter().map(|(number, row)| (*number, Entry::NonCombat(row.clone()))));
            *lines = &lines[row_count..];
            entries
        }
        _ if has_report_key(line) && line.split_whitespace().count() <= 3 => vec![Entry::NonCombat(line.clone())],
        // A title may be followed by a line of research, so an invalid pair is an error only if nothing else applies.
        Some(Err(error)) => label.and_then(|_| parse_surrounding_text(table, *section, line)).ok_or(error)?,
        None => own_entries.or_else(|error| {
            let entries = parse_surrounding_text(table, *section, line).ok_or(error)?;
            // `Loot: 50%` is complete, whereas `Loot` or `Research: ...` starts a section.
            if let Some((Label::Section(new_section), rest)) = label
                && (new_section != Section::Proceeds || !rest.contains(|character: char| character.is_ascii_digit()))
            {
                *section = new_section;
            }
            Result::Ok(entries)
        })?,
    };
    if *section == Section::Proceeds {
        if entries.iter().any(|entry| matches!(entry, Entry::Unit(..) | Entry::Research(..))) {
            *section = Section::Combat;
        } else {
            entries = vec![Entry::NonCombat(source_text)];
        }
    }
    Ok(entries.into_iter().map(|entry| (*line_number, entry)).chain(statistics_rows).collect())
}

/// Sets the research of `fleet`. Unnamed amounts are assigned to the technologies of `order`.
fn apply_research(
    order: &[Technology],
    research: Vec<(Option<Technology>, ResearchAmount)>,
    fleet: &mut Fleet,
) -> Result<()> {
    let unnamed_count = research.iter().filter(|(technology, _)| technology.is_none()).count();
    if unnamed_count > 0 && !(3..=order.len()).contains(&unnamed_count) {
        let names = order.iter().map(|technology| technology.name()).join(", ");
        refuse!("found {unnamed_count} unnamed research values; give one level each for {names}, as in 16-15-16");
    }
    let mut unnamed = order.iter().copied();
    let mut assigned = Vec::new();
    for (technology, amount) in
        research.into_iter().filter_map(|(name, amount)| Some((name.or_else(|| unnamed.next())?, amount)))
    {
        if assigned.contains(&technology) {
            refuse!("{} is given twice; keep one, and give each ally a fleet of its own", technology.name());
        }
        assigned.push(technology);
        fleet.research.set_level(technology, amount.to_level(technology)?);
    }
    Ok(())
}
