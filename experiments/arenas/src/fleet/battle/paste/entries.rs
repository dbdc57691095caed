//! Parses the names and amounts on one line of text.

use super::terms::{Item, Section, create_unknown_name_error, get_item, get_technology, is_similar_to_combat_name};
use itertools::Itertools;
use std::ops::Range;
use tiltyard_core::fleet::{MAX_RESEARCH_LEVEL, Resources, Technology, UnitTable};
use tiltyard_core::{Result, refuse};
use tiltyard_input::number::parse_count;

const PAIR_SEPARATORS: [char; 5] = [':', '=', '×', '*', '|'];
const LEVEL_SEPARATORS: [char; 3] = ['-', '–', '/'];
const BRACKETS: [char; 4] = ['(', ')', '[', ']'];
/// The maximum number of words in a name that is not delimited by a count.
pub(super) const MAX_NAME_WORDS: usize = 5;

/// One name and its amount.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Entry {
    Unit(usize, u64),
    /// A research amount. Without a technology, it belongs to the next one in the rule set's order.
    Research(Option<Technology>, ResearchAmount),
    Resources(Resources),
    /// The text of an entry that has no effect on a battle.
    NonCombat(String),
}

/// A research value as it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ResearchAmount {
    Level(u64),
    Percent(f64),
}

impl ResearchAmount {
    /// Parses a level such as `16`, or a percentage such as `165%` or `152,5%`.
    pub fn parse(text: &str) -> Result<Self> {
        let Some(number) = text.trim().strip_suffix('%') else { return parse_count(text).map(Self::Level) };
        let number = number.trim().trim_start_matches('+').replace(',', ".");
        let is_decimal = number.chars().all(|character| character.is_ascii_digit() || character == '.');
        // `1.200%` could be 1.2% or 1200%. A larger value cannot be grouped, since it would exceed the maximum level.
        let has_three_decimals = number.split_once('.').is_some_and(|(_, fraction)| fraction.len() == 3);
        match number.parse::<f64>() {
            Ok(percent) if is_decimal && !(has_three_decimals && (1.0..=10.0).contains(&percent)) => {
                Ok(Self::Percent(percent))
            }
            _ => {
                refuse!("invalid percentage `{text:.60}`: expected 0 or more without grouping, such as 160% or 152.5%")
            }
        }
    }

    /// Converts the amount to a level of `technology`, and checks its range.
    pub fn to_level(self, technology: Technology) -> Result<f64> {
        let level = match self {
            Self::Level(level) => level as f64,
            Self::Percent(percent) => technology.convert_percent_to_level(percent),
        };
        if level > f64::from(MAX_RESEARCH_LEVEL) {
            refuse!("the level of {} must be from 0 to {MAX_RESEARCH_LEVEL}, not {level}", technology.name());
        }
        Ok(level)
    }
}

/// Parses every entry on a line. Entries are separated by commas or semicolons, or follow each other directly.
pub(super) fn parse_entries(table: &UnitTable, section: Section, line: &str) -> Result<Vec<Entry>> {
    let line = normalize_research_marks(line);
    let mut entries = Vec::new();
    let mut fields = split_fields(&line).peekable();
    while let Some(field) = fields.next() {
        let mut parse_field = || {
            let mut text = extract_research(field, &mut entries)?;
            if split_tokens(&text).next().is_none() {
                return Ok(());
            }
            // A comma-separated line has the count in the field after its name.
            if !text.contains(|character: char| character.is_ascii_digit()) {
                text.extend(fields.next_if(|next| parse_count(next).is_ok()).map(|count| format!(":{count}")));
            }
            match parse_single_pair(table, text.trim())? {
                Some(entry) => entries.push(entry),
                None => entries.extend(parse_pair_sequence(table, section, text.trim())?),
            }
            Result::Ok(())
        };
        parse_field().map_err(|error| error.with_context(format_args!("in `{field:.60}`")))?;
    }
    Ok(entries)
}

/// Makes each percentage one token, and each level sequence such as `16 - 15 - 16` one token.
pub(super) fn normalize_research_marks(line: &str) -> String {
    let mut normalized = String::with_capacity(line.len());
    let mut rest = line;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        let follows_digit = || normalized.trim_end().ends_with(|last: char| last.is_ascii_digit());
        let joins_levels = LEVEL_SEPARATORS.contains(&character)
            && rest.trim_start().starts_with(|next: char| next.is_ascii_digit())
            && follows_digit();
        if character == '%' || joins_levels {
            normalized.truncate(normalized.trim_end().len());
            rest = rest.trim_start_matches(|next| next == ' ' || LEVEL_SEPARATORS.contains(&next));
        }
        normalized.push(character);
        normalized.extend((character == '%').then_some(' '));
    }
    normalized
}

/// Splits at semicolons, and at commas that are not between two digits.
fn split_fields(line: &str) -> impl Iterator<Item = &str> {
    let is_digit = |index: usize| line.as_bytes().get(index).is_some_and(u8::is_ascii_digit);
    let separators = line.match_indices([';', ',']);
    let separators = separators
        .filter(move |&(index, mark)| mark != "," || !(is_digit(index.wrapping_sub(1)) && is_digit(index + 1)));
    let boundaries = [0].into_iter().chain(separators.map(|(index, _)| index + 1)).chain([line.len()]);
    let fields = boundaries.tuple_windows().map(|(start, end)| line[start..end].trim_end_matches([';', ',']).trim());
    fields.filter(|field| !field.is_empty())
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || PAIR_SEPARATORS.contains(&character)
}

/// Returns the byte ranges of the words and numbers in `text`. Punctuation and conjunctions are left out.
pub(super) fn split_tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let pieces = text.split_inclusive(is_separator).scan(0, |offset, piece| {
        let start = std::mem::replace(offset, *offset + piece.len());
        Some(start..start + piece.trim_end_matches(is_separator).len())
    });
    pieces.filter(|range| {
        let token = &text[range.clone()];
        token.contains(char::is_alphanumeric) && !["and", "und", "et"].contains(&token)
    })
}

/// Whether a token starts like a number, such as `50`, `-5` or `x50`.
pub(super) fn is_numeric(token: &str) -> bool {
    token.trim_start_matches(['-', '−', '+', 'x', 'X', '(', '[']).starts_with(|first: char| first.is_ascii_digit())
}

/// Appends research such as `16-15-16` or `Weapons: 160%` to `entries`, and returns the rest of `field`.
fn extract_research(field: &str, entries: &mut Vec<Entry>) -> Result<String> {
    let tokens = split_tokens(field).collect_vec();
    let get_text = |indices: Range<usize>| &field[tokens[indices.start].start..tokens[indices.end - 1].end];
    let get_token = |index: usize| get_text(index..index + 1).trim_matches(BRACKETS);
    // In `150% weapons 140% shields`, each name follows its percentage.
    let names_follow = !tokens.is_empty() && get_token(0).ends_with('%') && !is_numeric(get_token(tokens.len() - 1));
    let mut rest = String::new();
    let mut copied_bytes = 0;
    for index in 0..tokens.len() {
        let token = get_token(index);
        let levels: Option<Vec<u64>> = token.split(LEVEL_SEPARATORS).map(|level| level.parse().ok()).collect();
        let mut consumed = index..index + 1;
        if token.ends_with('%') {
            let mut name_ranges = (1..=MAX_NAME_WORDS).rev().filter_map(|word_count| match names_follow {
                true => Some(index + 1..index + 1 + word_count).filter(|range| range.end <= tokens.len()),
                false => Some(index.checked_sub(word_count)?..index)
                    .filter(|range| tokens[range.start].start >= copied_bytes),
            });
            let named = name_ranges.find_map(|range| Some((get_technology(get_text(range.clone()))?, range)));
            if let Some((_, range)) = &named {
                consumed = range.start.min(index)..range.end.max(index + 1);
            }
            entries.push(Entry::Research(named.map(|(technology, _)| technology), ResearchAmount::parse(token)?));
        } else if let Some(levels) = levels.filter(|levels| levels.len() > 1) {
            entries.extend(levels.into_iter().map(|level| Entry::Research(None, ResearchAmount::Level(level))));
        } else {
            continue;
        }
        rest.push_str(&field[copied_bytes..tokens[consumed.start].start.max(copied_bytes)]);
        copied_bytes = tokens[consumed.end - 1].end;
    }
    Ok(rest + &field[copied_bytes..])
}

fn parse_multiplier(text: &str) -> Result<u64> {
    parse_count(text.trim_matches(['x', 'X']))
}

fn create_entry(item: Item, count: u64, text: &str) -> Entry {
    match item {
        Item::Unit(unit) => Entry::Unit(unit, count),
        Item::Technology(technology) => Entry::Research(Some(technology), ResearchAmount::Level(count)),
        Item::Resource(resource) => Entry::Resources(resource * count as f64),
        Item::NonCombat => Entry::NonCombat(text.to_owned()),
    }
}

/// Parses `text` as one known name and one count, in either order. The name may be an id or contain digits, so every
/// split is tried. Returns `None` if no split is valid.
fn parse_single_pair(table: &UnitTable, text: &str) -> Result<Option<Entry>> {
    const MAX_PAIR_BYTES: usize = 200;
    if text.len() > MAX_PAIR_BYTES {
        return Ok(None);
    }
    let splits = text.match_indices(is_separator).flat_map(|(index, _)| {
        let left = text[..index].trim_matches(is_separator);
        let right = text[index..].trim_matches(is_separator);
        [(left, right), (right, left)]
    });
    let pairs = splits.filter_map(|(name, count)| Some((parse_multiplier(count).ok()?, get_item(table, name)?)));
    let pairs = pairs.collect_vec();
    // Both halves can be ids. Before a colon, the first half is the name.
    if !pairs.iter().all_equal() && !text.contains([':', '=']) {
        refuse!("either number could be the unit's id; write ID:COUNT");
    }
    Ok(pairs.first().map(|&(count, item)| create_entry(item, count, text)))
}

/// Returns the alternating runs of numeric and other tokens in `text`, each with whether it is numeric.
pub(super) fn split_runs(text: &str) -> Vec<(bool, Range<usize>)> {
    let tokens = split_tokens(text).map(|range| (is_numeric(&text[range.clone()]), range));
    let runs = tokens.coalesce(|previous, next| {
        // A suffix may be a token of its own, as in `5 k`.
        let is_suffix = previous.0 && parse_multiplier(&text[previous.1.start..next.1.end]).is_ok();
        if previous.0 == next.0 || is_suffix {
            Ok((previous.0, previous.1.start..next.1.end))
        } else {
            Err((previous, next))
        }
    });
    runs.collect()
}

/// Parses alternating names and counts, such as `Metal: 900 Crystal: 400` or `50 cruiser 20 bomber`.
fn parse_pair_sequence(table: &UnitTable, section: Section, text: &str) -> Result<Vec<Entry>> {
    let runs = split_runs(text);
    let (pairs, []) = runs.as_chunks::<2>() else {
        refuse!("each entry needs a unit and a whole count, such as `50 cruiser`");
    };
    let parse_pair = |[(is_count_first, first), (_, second)]: &[(bool, Range<usize>); 2]| {
        let (name, count) = if *is_count_first { (second, first) } else { (first, second) };
        let name = &text[name.clone()];
        let pair_text = &text[first.start..second.end];
        match get_item(table, name) {
            // Its amount is not used, and may be negative, as energy is.
            Some(Item::NonCombat) => Ok(Entry::NonCombat(pair_text.to_owned())),
            Some(item) => Ok(create_entry(item, parse_multiplier(&text[count.clone()])?, pair_text)),
            None if section == Section::Infrastructure && !is_similar_to_combat_name(table, name) => {
                Ok(Entry::NonCombat(pair_text.to_owned()))
            }
            None => Err(create_unknown_name_error(table, name)),
        }
    };
    pairs.iter().map(parse_pair).collect()
}
