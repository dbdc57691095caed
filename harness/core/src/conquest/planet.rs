//! A planet's id, constant stats and mutable state.

use super::{MAX_GARRISON, Ships, Time, Tokens};
use crate::Seat;
use serde::{Deserialize, Serialize};

/// The index of a planet in its map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlanetId(pub u16);

impl PlanetId {
    /// The id as an index into a per-planet array.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// The constant attributes of a planet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PlanetStats {
    /// The column of the planet's cell.
    pub x: i32,
    /// The row of the planet's cell.
    pub y: i32,
    /// The x offset within the cell, in quarter cells: -1, 0 or 1.
    pub sub_x: i8,
    /// The y offset within the cell, in quarter cells: -1, 0 or 1.
    pub sub_y: i8,
    /// The price of staking the planet, which an exit pays back.
    pub stake: Tokens,
    /// Ships produced per hour while staked, before `speed_up`.
    pub production: u32,
    /// The attack stat of fleets sent from the planet.
    pub attack: u32,
    /// The defense stat of ships on the planet.
    pub defense: u32,
    /// The speed of fleets sent from the planet. The nominal speed is 10,000.
    pub speed: u32,
    /// The number of native ships.
    pub natives: Ships,
}

impl PlanetStats {
    /// The position, in quarter cells.
    #[inline]
    pub fn get_position(&self) -> (i64, i64) {
        (4 * i64::from(self.x) + i64::from(self.sub_x), 4 * i64::from(self.y) + i64::from(self.sub_y))
    }
}

/// A planet's state at the time `last_updated`. [`Rules::advance_planet`](super::Rules::advance_planet) computes a
/// later state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Planet {
    /// The owner, if any.
    pub owner: Option<Seat>,
    /// Whether the planet is staked. Only a staked planet produces.
    pub active: bool,
    /// The garrison, excluding natives.
    pub ships: Ships,
    /// The production debt for ships sent. Production stops while it is positive. Live rules only.
    pub upkeep: i64,
    /// The surplus over the cap, which determines the decay rate. Live rules only.
    pub overflow: Ships,
    /// The start time of the exit, or 0 if the planet is not exiting.
    pub exit_start: Time,
    /// The time of this state, or 0 if the planet is unmodified.
    pub last_updated: Time,
}

impl Planet {
    /// Whether an exit is in progress. An exiting planet cannot send fleets.
    #[inline]
    pub fn is_exiting(&self) -> bool {
        self.exit_start != 0
    }

    /// Whether the planet has never been staked or captured. In the live era a failed attack also makes this false.
    #[inline]
    pub fn is_unmodified(&self) -> bool {
        self.last_updated == 0
    }

    /// Adds `ships` to the garrison, up to [`MAX_GARRISON`].
    #[inline]
    pub fn add_ships(&mut self, ships: Ships) {
        self.ships = self.ships.saturating_add(ships).min(MAX_GARRISON);
    }

    /// Gives the planet to `owner` with a garrison of `ships`. The stake stays on it, and any exit is cancelled.
    #[inline]
    pub(super) fn record_capture(&mut self, owner: Seat, ships: Ships) {
        *self = Self { owner: Some(owner), ships, exit_start: 0, ..*self };
    }
}
