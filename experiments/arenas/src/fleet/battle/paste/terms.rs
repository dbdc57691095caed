//! The vocabulary of reports other than unit names, in English, German and French. The names are in `terms.csv`.

use itertools::Itertools;
use std::{collections::HashMap, sync::LazyLock};
use tiltyard_core::fleet::{Resources, Side, Technology, UnitTable, normalize_name};
use tiltyard_core::{Error, Result};

/// The meaning of a name that has a count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Item {
    Unit(usize),
    Technology(Technology),
    /// One unit of a resource.
    Resource(Resources),
    /// A building, missile, technology or resource that has no effect on a battle.
    NonCombat,
}

/// The meaning of the words at the start of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Label {
    /// The heading of one participant in a combat report.
    Side(Side),
    Section(Section),
    /// A later round, or the result.
    End,
    Metadata,
    /// The first cell of a table row, such as `Type` or `Total`.
    Row,
}

/// The kind of a section of a report.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Section {
    /// Units or stored resources. An unknown name is an error.
    #[default]
    Combat,
    /// Buildings or research. An unknown name is skipped, unless it resembles a unit or a combat technology.
    Infrastructure,
    /// Loot or debris, whose resources are not the planet's stock.
    Proceeds,
}

/// The items and labels by normalized name. A name such as `Defense` is both.
#[derive(Default)]
struct Vocabulary {
    items: HashMap<String, Item>,
    labels: HashMap<String, Label>,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let mut vocabulary = Vocabulary::default();
    for (kind, names) in include_str!("terms.csv").lines().skip(1).filter_map(|row| row.split_once(',')) {
        let keys = names.split('|').map(normalize_name);
        match parse_item_kind(kind) {
            Some(item) => vocabulary.items.extend(keys.map(|key| (key, item))),
            None => vocabulary.labels.extend(keys.map(|key| (key, parse_label_kind(kind)))),
        }
    }
    vocabulary
});

fn parse_item_kind(kind: &str) -> Option<Item> {
    match kind {
        "metal" => Some(Item::Resource(Resources::new(1.0, 0.0, 0.0))),
        "crystal" => Some(Item::Resource(Resources::new(0.0, 1.0, 0.0))),
        "deuterium" => Some(Item::Resource(Resources::new(0.0, 0.0, 1.0))),
        "non_combat" => Some(Item::NonCombat),
        _ => Technology::ALL.into_iter().find(|technology| technology.name() == kind).map(Item::Technology),
    }
}

fn parse_label_kind(kind: &str) -> Label {
    match kind {
        "attacker" => Label::Side(Side::Attacker),
        "defender" => Label::Side(Side::Defender),
        "combat_section" => Label::Section(Section::Combat),
        "infrastructure_section" => Label::Section(Section::Infrastructure),
        "proceeds_section" => Label::Section(Section::Proceeds),
        "end" => Label::End,
        "metadata" => Label::Metadata,
        "row_label" => Label::Row,
        _ => unreachable!("terms.csv has an unknown kind `{kind}`"),
    }
}

/// Removes the word "technology", in any of the languages, from a normalized name.
fn strip_technology_affix(key: &str) -> &str {
    let stems =
        ["technology", "technologie", "technik", "tech"].into_iter().filter_map(|affix| key.strip_suffix(affix));
    stems.chain(key.strip_prefix("technologie")).next().unwrap_or(key)
}

pub(super) fn get_technology(name: &str) -> Option<Technology> {
    match VOCABULARY.items.get(strip_technology_affix(&normalize_name(name))) {
        Some(&Item::Technology(technology)) => Some(technology),
        _ => None,
    }
}

/// Returns the technology called `name`, or an error that suggests the most similar name.
pub fn find_technology(name: &str) -> Result<Technology> {
    get_technology(name).ok_or_else(|| Error::unknown_name("research", name, Technology::ALL.map(Technology::name)))
}

/// Looks up a name. The unit table takes precedence over the built-in vocabulary.
pub(super) fn get_item(table: &UnitTable, name: &str) -> Option<Item> {
    table.get_unit_index(name).map(Item::Unit).or_else(|| {
        let key = normalize_name(name);
        let item = VOCABULARY.items.get(&key).or_else(|| VOCABULARY.items.get(key.strip_suffix('s')?));
        item.copied().or_else(|| get_technology(name).map(Item::Technology))
    })
}

/// Creates the error for an unknown name, with a technology as the suggestion if it resembles one.
pub(super) fn create_unknown_name_error(table: &UnitTable, name: &str) -> Error {
    match is_similar_to_technology(&normalize_name(name)) {
        true => Error::unknown_name("research", name, Technology::ALL.map(Technology::name)),
        false => Error::unknown_name("unit", name, table.units().iter().map(|unit| &unit.name)),
    }
}

/// Splits a line into its longest leading label and the remaining text.
pub(super) fn split_label<'a>(table: &UnitTable, line: &'a str) -> Option<(Label, &'a str)> {
    const MAX_LABEL_BYTES: usize = 40;
    let word_ends = line.match_indices(|character: char| !character.is_alphanumeric()).map(|(index, _)| index);
    let prefixes =
        word_ends.chain([line.len()]).take_while(|&end| end <= MAX_LABEL_BYTES).map(|end| line.split_at(end));
    let labels = prefixes.filter_map(|(prefix, rest)| {
        let label =
            VOCABULARY.labels.get(&normalize_name(prefix)).filter(|_| table.get_unit_index(prefix).is_none())?;
        Some((*label, rest))
    });
    labels.last()
}

/// Whether `name` is a unit or a combat technology, or is within a few typing errors of one.
pub(super) fn is_similar_to_combat_name(table: &UnitTable, name: &str) -> bool {
    let key = normalize_name(name);
    let mut unit_names = table.units().iter().flat_map(|unit| unit.aliases.iter().chain([&unit.name]));
    match get_item(table, name) {
        Some(item) => matches!(item, Item::Unit(_) | Item::Technology(_)),
        None => is_similar_to_technology(&key) || unit_names.any(|known| is_similar(&key, &normalize_name(known))),
    }
}

fn is_similar_to_technology(key: &str) -> bool {
    let technologies = VOCABULARY.items.iter().filter(|(_, item)| matches!(item, Item::Technology(_)));
    technologies.map(|(stem, _)| stem).cartesian_product(["technology", "technik"]).any(|(stem, suffix)| {
        // The suffix is common to all technologies, so it must not count as similarity.
        is_similar(strip_technology_affix(key), stem)
            || key.strip_prefix(stem.as_str()).is_some_and(|rest| is_similar(rest, suffix))
    })
}

/// Whether `key` is within one edit per four characters of `known`, not counting a plural ending.
fn is_similar(key: &str, known: &str) -> bool {
    let max_distance = known.len() / 4;
    [key, key.trim_end_matches('s')].into_iter().any(|form| {
        form.len().abs_diff(known.len()) <= max_distance && strsim::osa_distance(form, known) <= max_distance
    })
}
