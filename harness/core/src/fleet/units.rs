//! Unit types and their rapidfire against each other.

use super::Resources;
use crate::{Error, Result, refuse};
use std::{collections::HashMap, sync::Arc};
use unicode_normalization::UnicodeNormalization;

/// OGame's units, as CSV. They substitute for MWarfare's, which are not public.
pub const OGAME_UNITS: &str = include_str!("data/units.csv");

/// A built-in rapidfire table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RapidfireTable {
    /// OGame's classic table, with version 7's values for the three units that it added.
    Classic,
    /// OGameX's table.
    Ogamex,
}

impl RapidfireTable {
    /// Every built-in table.
    pub const ALL: [Self; 2] = [Self::Classic, Self::Ogamex];

    /// The table's value of the `rapidfire_table` parameter.
    pub fn as_str(self) -> &'static str {
        ["classic", "ogamex"][self as usize]
    }

    /// The table as CSV, with the columns `shooter`, `target` and `rapidfire`.
    pub fn as_csv(self) -> &'static str {
        [include_str!("data/rapidfire.csv"), include_str!("data/rapidfire_ogamex.csv")][self as usize]
    }
}

/// The maximum cost, hull, shield, attack or cargo capacity. At maximum research, its hundredths fit in 64 bits.
pub const MAX_UNIT_VALUE: f64 = 1e10;
/// The maximum rapidfire value, at which the shot count of the largest side fits in 64 bits.
pub const MAX_RAPIDFIRE: u32 = 100_000;
const MAX_UNIT_TYPES: usize = 500;

/// Whether a unit is a ship or a planetary defence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnitKind {
    /// A mobile unit, which can attack and leaves debris.
    #[default]
    Ship,
    /// A stationary unit, which only defends and may be rebuilt.
    Defence,
}

/// One type of unit, before research.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unit {
    /// The game's numeric id. Ships fire in ascending id order, followed by defences.
    pub id: u32,
    /// The name in parameters and results.
    pub name: String,
    /// Other names that players use.
    pub aliases: Vec<String>,
    /// Whether the unit is a ship or a defence.
    pub kind: UnitKind,
    /// The build cost.
    pub cost: Resources,
    /// Hull points: one tenth of the structure value.
    pub hull: f64,
    /// Shield points at the start of each round.
    pub shield: f64,
    /// The damage of one shot.
    pub attack: f64,
    /// The base cargo capacity.
    pub cargo: f64,
    /// The maximum count that a builder may buy. It does not apply to `battle fleet`.
    pub limit: Option<u64>,
}

impl Unit {
    /// Validates the unit's values against the engine's limits.
    ///
    /// # Errors
    /// If a value is out of range or the name is empty.
    pub fn validate_values(&self) -> Result<()> {
        let values = [
            ("metal", self.cost.metal, 0.0),
            ("crystal", self.cost.crystal, 0.0),
            ("deuterium", self.cost.deuterium, 0.0),
            ("hull", self.hull, 1.0),
            ("shield", self.shield, 0.0),
            ("attack", self.attack, 0.0),
            ("cargo", self.cargo, 0.0),
        ];
        match values.iter().find(|(_, value, minimum)| !(*minimum..=MAX_UNIT_VALUE).contains(value)) {
            Some((name, value, minimum)) => {
                refuse!("the {name} of `{}` must be from {minimum} to {MAX_UNIT_VALUE}, not {value}", self.name)
            }
            None if normalize_name(&self.name).is_empty() => refuse!("a unit's name needs a letter or a digit"),
            None => Ok(()),
        }
    }
}

/// Every unit type, in firing order. Other types refer to a unit type by its index in this table.
#[derive(Clone, Debug, PartialEq)]
pub struct UnitTable {
    units: Vec<Unit>,
    /// A row-major matrix, indexed by shooter and then by target.
    rapidfire: Vec<u32>,
    /// The unit index for each normalized name, alias and id.
    indices_by_name: Arc<HashMap<String, usize>>,
}

impl UnitTable {
    /// Creates a table of `units` in which every rapidfire value is 1.
    ///
    /// # Errors
    /// If the unit count or a value is out of range, or two units share a name or an id.
    pub fn new(mut units: Vec<Unit>) -> Result<Self> {
        if units.is_empty() {
            refuse!("the unit table has no rows; expected 1 to {MAX_UNIT_TYPES} units");
        }
        if units.len() > MAX_UNIT_TYPES {
            refuse!(LimitExceeded: "the unit table has {} units; the limit is {MAX_UNIT_TYPES}", units.len());
        }
        units.sort_by_key(|unit| (unit.kind, unit.id));
        let mut indices_by_name = HashMap::new();
        for (index, unit) in units.iter().enumerate() {
            unit.validate_values()?;
            for name in unit.aliases.iter().chain([&unit.name, &unit.id.to_string()]) {
                if let Some(other) = indices_by_name.insert(normalize_name(name), index).filter(|&other| other != index)
                {
                    refuse!(
                        "`{name}` is a name, alias or id of both `{}` and `{}`; change one",
                        units[other].name,
                        unit.name
                    );
                }
            }
        }
        Ok(Self { rapidfire: vec![1; units.len().pow(2)], units, indices_by_name: Arc::new(indices_by_name) })
    }

    /// The units, in firing order.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// Applies `change` to one unit. It must not modify the id, names or kind.
    ///
    /// # Errors
    /// If a resulting value is out of range.
    pub fn update_unit(&mut self, unit: usize, change: impl FnOnce(&mut Unit)) -> Result<()> {
        change(&mut self.units[unit]);
        self.units[unit].validate_values()
    }

    /// Returns the index of a unit by name, alias or id, in any letter case, singular or plural.
    ///
    /// # Errors
    /// If no unit matches. The message suggests the most similar name.
    pub fn find_unit(&self, name: &str) -> Result<usize> {
        self.get_unit_index(name)
            .ok_or_else(|| Error::unknown_name("unit", name, self.units.iter().map(|unit| &unit.name)))
    }

    /// As [`UnitTable::find_unit`], but returns `None` for an unknown name.
    pub fn get_unit_index(&self, name: &str) -> Option<usize> {
        let key = normalize_name(name);
        let english_singulars = [("", ""), ("s", ""), ("es", ""), ("ies", "y")]
            .into_iter()
            .filter_map(|(plural, singular)| key.strip_suffix(plural).map(|stem| stem.to_owned() + singular));
        // French pluralizes both the noun and the adjective: `chasseurs légers`.
        let french_singular = std::iter::once_with(|| {
            let words = name.split_whitespace().map(normalize_name);
            words.map(|word| word.strip_suffix('s').unwrap_or(&word).to_owned()).collect()
        });
        english_singulars.chain(french_singular).find_map(|form| self.indices_by_name.get(&form).copied())
    }

    /// Returns the mean number of shots that `shooter` fires per round at a side that consists only of `target`.
    pub fn get_rapidfire(&self, shooter: usize, target: usize) -> u32 {
        self.rapidfire[shooter * self.units.len() + target]
    }

    /// Sets one rapidfire value.
    ///
    /// # Errors
    /// If `shots` is not an integer from 1 to [`MAX_RAPIDFIRE`].
    pub fn set_rapidfire(&mut self, shooter: usize, target: usize, shots: f64) -> Result<()> {
        if !(1.0..=f64::from(MAX_RAPIDFIRE)).contains(&shots) || shots.fract() != 0.0 {
            refuse!(
                "the rapidfire of `{}` against `{}` must be a whole number from 1 (none) to {MAX_RAPIDFIRE}, so that \
                 its chain of shots ends, not {shots}",
                self.units[shooter].name,
                self.units[target].name
            );
        }
        self.rapidfire[shooter * self.units.len() + target] = shots as u32;
        Ok(())
    }
}

/// Removes the letter case, accents, spaces and punctuation of a name, for comparison.
pub fn normalize_name(name: &str) -> String {
    let characters = name.nfd().filter(|character| character.is_alphanumeric());
    characters.flat_map(char::to_lowercase).collect::<String>().replace('ß', "ss")
}
