//! Technologies and a player's research levels.

use Technology::{Armour, Defense, Hyperspace, Ion, Shielding, Weapons};
use std::ops::{Index, IndexMut};

/// The maximum level of a technology.
pub const MAX_RESEARCH_LEVEL: u32 = 1000;
/// Fractions of a level are stored in these units, so that bonuses are computed in integer arithmetic.
pub(super) const STEPS_PER_LEVEL: u64 = 10_000;

/// A technology that affects a battle or its loot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Technology {
    /// The technology that increases attack.
    Weapons,
    /// The technology that increases shields.
    Shielding,
    /// Increases hulls, in OGame.
    Armour,
    /// MWarfare's Defense Technology, which strengthens defences and protects resources.
    Defense,
    /// Increases defences' shields, in MWarfare's second season.
    Ion,
    /// Increases ships' cargo capacity.
    Hyperspace,
}

impl Technology {
    /// Every technology of any rule set.
    pub const ALL: [Self; 6] = [Weapons, Shielding, Armour, Defense, Ion, Hyperspace];

    /// The technology's key in files and parameters.
    pub fn name(self) -> &'static str {
        ["weapons", "shielding", "armour", "defense", "ion", "hyperspace"][self as usize]
    }

    /// Converts a percentage, as a report prints it, to a level. A level is 10%, or 5% for hyperspace.
    pub fn convert_percent_to_level(self, percent: f64) -> f64 {
        percent / if self == Hyperspace { 5.0 } else { 10.0 }
    }
}

/// A player's level in each technology. Indexing accesses the integer part of a level.
///
/// A level has a fractional part if it was given as a percentage that includes other bonuses, such as 165%.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Research {
    levels: [u32; Technology::ALL.len()],
    /// In units of 1 / [`STEPS_PER_LEVEL`].
    fractions: [u16; Technology::ALL.len()],
}

impl Research {
    /// Creates research with the integer level that `get_level` returns for each technology.
    pub fn from_fn(get_level: impl FnMut(Technology) -> u32) -> Self {
        Self { levels: Technology::ALL.map(get_level), ..Self::default() }
    }

    /// Returns a level, including its fractional part.
    pub fn get_level(&self, technology: Technology) -> f64 {
        self.count_steps(technology) as f64 / STEPS_PER_LEVEL as f64
    }

    /// Sets a non-negative level, rounded to four decimal places.
    pub fn set_level(&mut self, technology: Technology, level: f64) {
        let step_count = (level * STEPS_PER_LEVEL as f64).round() as u64;
        self[technology] = (step_count / STEPS_PER_LEVEL).try_into().unwrap_or(u32::MAX);
        self.fractions[technology as usize] = (step_count % STEPS_PER_LEVEL) as u16;
    }

    pub(super) fn count_steps(&self, technology: Technology) -> u64 {
        u64::from(self[technology]) * STEPS_PER_LEVEL + u64::from(self.fractions[technology as usize])
    }
}

impl Index<Technology> for Research {
    type Output = u32;

    fn index(&self, technology: Technology) -> &u32 {
        &self.levels[technology as usize]
    }
}

impl IndexMut<Technology> for Research {
    fn index_mut(&mut self, technology: Technology) -> &mut u32 {
        &mut self.levels[technology as usize]
    }
}
