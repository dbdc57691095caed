//! The four rule sets, which differ in data alone.

use super::research::STEPS_PER_LEVEL;
use super::{RapidfireTable, Research, Resources, Technology, Unit, UnitKind};
use crate::{Error, Result};
use Technology::{Armour, Defense, Hyperspace, Ion, Shielding, Weapons};
use serde::Serialize;

/// A unit's values after research, rounded down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct CombatStats {
    /// The damage of one shot.
    pub attack: u64,
    /// The shield points of an undamaged unit.
    pub shield: u64,
    /// The hull points of an undamaged unit.
    pub hull: u64,
}

/// The percentage that each level of the listed technologies adds to a value.
type Bonus = &'static [(Technology, u64)];

#[derive(Clone, Copy, Debug, PartialEq)]
struct Bonuses {
    attack: Bonus,
    shield: Bonus,
    hull: Bonus,
}

/// The shot rules on which OGame's and OGameX's engines differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ShotRules {
    /// A shot under 1% of the full shield bounces even once the shield is down.
    pub bounces_without_shield: bool,
    /// Such a shot ends its chain.
    pub bounce_ends_chain: bool,
    /// Shield damage is rounded down to whole hundredths of the full shield.
    pub has_shield_cells: bool,
    /// A hull at exactly 70% may explode.
    pub explodes_at_threshold: bool,
    /// An explosion occurs if a uniform integer from 0 to 100 is below the damage in whole percent.
    pub explodes_by_percent: bool,
    /// The probability that a chain ends is rounded down to a multiple of 1 / this value, if there is one. It is not
    /// rounded for a rapidfire above the value.
    pub chain_resolution: Option<u32>,
    /// A fleet's types fire in an order drawn for each battle.
    pub shuffles_firing_order: bool,
}

/// The order in which resources are loaded when the cargo capacity is insufficient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum LootOrder {
    /// Metal, crystal and deuterium in turn, then metal and crystal again.
    Sequential,
    /// Equal parts. Capacity that one resource cannot fill is divided among the others.
    Even,
}

/// The rules for debris, rebuilding and loot. Fractions range from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PostBattleRules {
    /// The share of lost ships' cost that becomes debris.
    pub ship_debris: Resources,
    /// The fraction of lost defences' metal and crystal cost that becomes debris.
    pub defence_debris: f64,
    /// The probability that a destroyed defence is rebuilt.
    pub rebuild: f64,
    /// The share of the unprotected stock that a winner may take.
    pub loot: f64,
    /// The share of a day's production that each level of Defense Technology protects.
    pub protection: f64,
    /// The fraction of a ship's base cargo capacity that each level of Hyperspace Technology adds.
    pub hyperspace_bonus: f64,
    /// Whether ten or more destroyed defences of a type share one rebuild draw. Otherwise each unit has its own.
    pub rebuilds_in_bulk: bool,
    pub(super) debris_includes_rebuilt: bool,
    pub(super) loot_order: LootOrder,
    /// Whether the game's formula for the moon probability is known.
    pub(super) has_moon_formula: bool,
}

/// A named set of combat rules: research bonuses, shot rules and post-battle rules.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ruleset {
    /// The name that `--rules` takes.
    pub name: &'static str,
    /// One line of help.
    pub help: &'static str,
    /// The combat technologies, in the order in which players quote their levels.
    pub technologies: &'static [Technology],
    /// The maximum number of rounds in a battle.
    pub rounds: u32,
    /// The built-in rapidfire table that applies by default.
    pub rapidfire_table: RapidfireTable,
    /// The rules for debris, rebuilding and loot.
    pub post_battle: PostBattleRules,
    ships: Bonuses,
    defences: Bonuses,
    pub(super) shot_rules: ShotRules,
}

const OGAME_BONUSES: Bonuses = Bonuses { attack: &[(Weapons, 10)], shield: &[(Shielding, 10)], hull: &[(Armour, 10)] };

impl Ruleset {
    /// Every rule set, the default first.
    pub const ALL: [Self; 4] = [Self::MWARFARE, Self::MWARFARE_S2, Self::CLASSIC, Self::OGAMEX];

    /// OGame, as its community describes it.
    pub const CLASSIC: Self = Self {
        name: "classic",
        help: "OGame, as its community's guides and simulators describe it.",
        technologies: &[Weapons, Shielding, Armour],
        rounds: 6,
        rapidfire_table: RapidfireTable::Classic,
        ships: OGAME_BONUSES,
        defences: OGAME_BONUSES,
        shot_rules: ShotRules {
            bounces_without_shield: false,
            bounce_ends_chain: false,
            has_shield_cells: true,
            explodes_at_threshold: true,
            explodes_by_percent: false,
            chain_resolution: None,
            shuffles_firing_order: false,
        },
        post_battle: PostBattleRules {
            ship_debris: Resources::new(0.3, 0.3, 0.0),
            defence_debris: 0.0,
            rebuild: 0.7,
            loot: 0.5,
            protection: 0.0,
            hyperspace_bonus: 0.05,
            rebuilds_in_bulk: true,
            debris_includes_rebuilt: true,
            loot_order: LootOrder::Sequential,
            has_moon_formula: true,
        },
    };

    /// The open-source game OGameX.
    pub const OGAMEX: Self = Self {
        name: "ogamex",
        help: "The open-source game OGameX, with its own shot rules, rapidfire table and per-unit rebuild.",
        shot_rules: ShotRules {
            bounces_without_shield: true,
            bounce_ends_chain: true,
            has_shield_cells: false,
            explodes_at_threshold: false,
            explodes_by_percent: true,
            chain_resolution: Some(10_000),
            shuffles_firing_order: true,
        },
        rapidfire_table: RapidfireTable::Ogamex,
        post_battle: PostBattleRules {
            rebuilds_in_bulk: false,
            debris_includes_rebuilt: false,
            loot_order: LootOrder::Even,
            ..Self::CLASSIC.post_battle
        },
        ..Self::CLASSIC
    };

    /// MWarfare, according to its wiki's overview. Unspecified shot rules are assumed to be those of OGameX, from which
    /// the game derives.
    pub const MWARFARE: Self = Self {
        name: "mwarfare",
        help: "MWarfare, by its wiki's overview of combat, with OGameX's shots.",
        technologies: &[Weapons, Shielding, Defense],
        rapidfire_table: RapidfireTable::Classic,
        ships: Bonuses { hull: &[], ..OGAME_BONUSES },
        defences: Bonuses { hull: &[(Defense, 15)], ..OGAME_BONUSES },
        post_battle: PostBattleRules {
            ship_debris: Resources::new(0.7, 0.4, 0.1),
            protection: 0.05,
            has_moon_formula: false,
            ..Self::OGAMEX.post_battle
        },
        ..Self::OGAMEX
    };

    /// MWarfare, by its wiki's page for season 2.
    pub const MWARFARE_S2: Self = Self {
        name: "mwarfare-s2",
        help: "MWarfare's season 2, where Defense and Ion Technology raise defences' attack and shields.",
        technologies: &[Weapons, Shielding, Defense, Ion],
        defences: Bonuses {
            attack: &[(Weapons, 10), (Defense, 5)],
            shield: &[(Ion, 15), (Defense, 5)],
            ..Self::MWARFARE.defences
        },
        ..Self::MWARFARE
    };

    /// Finds a rule set by name.
    ///
    /// # Errors
    /// If no rule set has that name. The message suggests the most similar name.
    pub fn from_name(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|rules| rules.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::unknown_name("rule set", name, Self::ALL.map(|rules| rules.name)))
    }

    /// Computes a unit's values with `research` applied. Integer arithmetic keeps the 1% threshold exact.
    pub fn compute_stats(&self, unit: &Unit, research: Research) -> CombatStats {
        let bonuses = match unit.kind {
            UnitKind::Ship => &self.ships,
            UnitKind::Defence => &self.defences,
        };
        let apply_bonus = |base: f64, bonus: Bonus| {
            const FULL: u64 = 100 * STEPS_PER_LEVEL;
            let added: u64 =
                bonus.iter().map(|&(technology, percent)| percent * research.count_steps(technology)).sum();
            ((base * 100.0).round() as u128 * u128::from(FULL + added) / u128::from(100 * FULL)) as u64
        };
        CombatStats {
            attack: apply_bonus(unit.attack, bonuses.attack),
            shield: apply_bonus(unit.shield, bonuses.shield),
            hull: apply_bonus(unit.hull, bonuses.hull),
        }
    }

    /// Computes a unit's cargo capacity with its owner's Hyperspace Technology.
    pub(super) fn compute_cargo_capacity(&self, unit: &Unit, research: Research) -> f64 {
        // The bonus is in whole ten-thousandths, because 0.05 x level is inexact in floating point.
        unit.cargo
            + unit.cargo * (self.post_battle.hyperspace_bonus * 1e4).round() * research.get_level(Hyperspace) / 1e4
    }
}
