//! Reads a battle from a JSON or TOML file.

use super::paste::{ParsedFleet, ResearchAmount, SkippedText, find_technology, parse_fleets};
use serde::Deserialize;
use serde_json::Value as Json;
use std::path::Path;
use tiltyard_core::fleet::{BuilderGame, BySide, Fleet, Planet, Side};
use tiltyard_core::{Error, Result, refuse};
use tiltyard_input::{Document, number::parse_count};

#[derive(Default, Deserialize)]
#[serde(default)]
struct BattleFile {
    attackers: Vec<FleetEntry>,
    defenders: Vec<FleetEntry>,
    planet: Planet,
}

/// `tech` and `units` are tables, or text as on the command line.
#[derive(Default, Deserialize)]
#[serde(default)]
struct FleetEntry {
    tech: Json,
    units: Json,
    carrying: u64,
}

pub(super) fn read_battle(
    game: &BuilderGame,
    path: &Path,
    skipped: &mut Vec<SkippedText>,
) -> Result<(BySide<Vec<Fleet>>, Planet)> {
    let document = Document::read(path)?;
    let file: BattleFile = document.deserialize_value(Json::Object(document.root.clone()))?;
    let Planet { resources, production, debris, .. } = file.planet;
    if [resources, production, debris]
        .iter()
        .flat_map(|stock| stock.to_array())
        .any(|amount| !(0.0..=1e30).contains(&amount))
    {
        return Err(
            document.locate_error("planet", Error::invalid_input("the planet's amounts must be from 0 to 1e30"))
        );
    }
    let fleets = BySide::try_from_fn(|side| {
        let entries = if side == Side::Attacker { &file.attackers } else { &file.defenders };
        let read_entry = |(index, entry): (usize, &FleetEntry)| {
            let source = format!("{}, {side} {}", path.display(), index + 1);
            entry.read_fleet(game, &document, parse_fleets(game, side, &source, &entry.join_text(), skipped)?)
        };
        entries.iter().enumerate().map(read_entry).collect::<Result<_>>()
    })?;
    Ok((fleets, file.planet))
}

impl FleetEntry {
    /// Joins those of `units` and `tech` that are text.
    fn join_text(&self) -> String {
        [&self.tech, &self.units].into_iter().filter_map(Json::as_str).collect::<Vec<_>>().join("\n")
    }

    /// Adds the entry's tables to the fleet that was parsed from its text.
    fn read_fleet(&self, game: &BuilderGame, document: &Document, parsed_text: Vec<ParsedFleet>) -> Result<Fleet> {
        let create_error = |message| document.locate_error("units", Error::invalid_input(message));
        let Ok([parsed]) = <[ParsedFleet; 1]>::try_from(parsed_text) else {
            return Err(create_error("`units` lists several allies; give each an entry of its own"));
        };
        if parsed.resources.compute_total() > 0.0 {
            return Err(create_error("resources belong in `planet.resources`, or in a fleet's `carrying`"));
        }
        let mut fleet = Fleet { carrying: self.carrying as f64, ..parsed.fleet };
        visit_entries(document, "tech", &self.tech, |name, amount| {
            let technology = find_technology(name)?;
            if fleet.research.get_level(technology) > 0.0 {
                refuse!("{} is given twice; keep one", technology.name());
            }
            fleet.research.set_level(technology, ResearchAmount::parse(amount)?.to_level(technology)?);
            Ok(())
        })?;
        visit_entries(document, "units", &self.units, |name, count| {
            fleet.units.push((game.table.find_unit(name)?, parse_count(count)?));
            Ok(())
        })?;
        Ok(fleet)
    }
}

/// Calls `visit_entry` with each name in `table`, which is the value of `key`, and with the text of its amount.
fn visit_entries(
    document: &Document,
    key: &str,
    table: &Json,
    mut visit_entry: impl FnMut(&str, &str) -> Result<()>,
) -> Result<()> {
    match table {
        Json::Null | Json::String(_) => Ok(()),
        Json::Object(table) => table.iter().try_for_each(|(name, amount)| {
            format_amount(amount)
                .and_then(|amount| visit_entry(name, &amount))
                .map_err(|error| document.locate_error(name, error.with_context(format_args!("`{name}`"))))
        }),
        _ => Err(document
            .locate_error(key, Error::invalid_input(format!("`{key}` must be a table of names and numbers, or text")))),
    }
}

fn format_amount(value: &Json) -> Result<String> {
    match (value, value.as_f64()) {
        (Json::String(text), _) => Ok(text.clone()),
        (_, Some(number)) if number.fract() == 0.0 => Ok(number.to_string()),
        _ => refuse!("expected a whole number, or for research a percentage such as \"165%\", not {value}"),
    }
}
