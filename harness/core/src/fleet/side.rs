//! The two sides of a battle.

use serde::Serialize;
use std::ops::{Index, IndexMut};

/// One side of a battle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// The attacking fleets.
    Attacker,
    /// The planet's ships and defences, and its allies.
    Defender,
}

impl Side {
    /// Both sides, the attacker first.
    pub const BOTH: [Self; 2] = [Self::Attacker, Self::Defender];

    /// Returns the opposing side.
    #[inline]
    #[must_use]
    pub fn get_enemy(self) -> Self {
        match self {
            Self::Attacker => Self::Defender,
            Self::Defender => Self::Attacker,
        }
    }
}

impl std::fmt::Display for Side {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Attacker => "attacker",
            Self::Defender => "defender",
        })
    }
}

/// A value for each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct BySide<T> {
    /// The attacker's value.
    pub attacker: T,
    /// The defender's value.
    pub defender: T,
}

impl<T> BySide<T> {
    /// Calls `create_value` for the attacker and then for the defender.
    pub fn from_fn(mut create_value: impl FnMut(Side) -> T) -> Self {
        Self { attacker: create_value(Side::Attacker), defender: create_value(Side::Defender) }
    }

    /// As [`BySide::from_fn`], for a fallible function.
    ///
    /// # Errors
    /// The first error that `create_value` returns.
    pub fn try_from_fn<E>(mut create_value: impl FnMut(Side) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self { attacker: create_value(Side::Attacker)?, defender: create_value(Side::Defender)? })
    }
}

impl<T> Index<Side> for BySide<T> {
    type Output = T;

    #[inline]
    fn index(&self, side: Side) -> &T {
        match side {
            Side::Attacker => &self.attacker,
            Side::Defender => &self.defender,
        }
    }
}

impl<T> IndexMut<Side> for BySide<T> {
    #[inline]
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Attacker => &mut self.attacker,
            Side::Defender => &mut self.defender,
        }
    }
}
