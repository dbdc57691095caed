//! The reasons for which the rules reject an action.

use serde::Serialize;

/// The reason for which an action was rejected. A rejected action does not change the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum Rejection {
    #[error("the planet id is not in the map")]
    NoSuchPlanet,
    #[error("the seat index is not in the match")]
    NoSuchSeat,
    #[error("`fleet` is not one of the player's fleets in flight")]
    NoSuchFleet,
    #[error("the order or one of its options requires `era=live`")]
    NotInTheseRules,
    #[error("the game is paused")]
    Paused,
    #[error("the player does not own the planet")]
    NotOwner,
    #[error("the planet is already staked")]
    AlreadyStaked,
    #[error("another player staked the planet at the same decision")]
    #[serde(rename = "forestalled")]
    LostStakeRace,
    #[error("the planet is not staked")]
    NotStaked,
    #[error("the planet holds another player's ships")]
    Occupied,
    #[error("the planet is out of bounds")]
    OutOfBounds,
    #[error("the wallet holds less than the stake")]
    #[serde(rename = "too_poor")]
    InsufficientFunds,
    #[error("the natives would defeat the stake's `acquire_ships`")]
    NativesTooStrong,
    #[error("the planet is exiting")]
    Exiting,
    #[error("`ships` must be at least 1 and less than 2^30")]
    BadFleetSize,
    #[error("`ships` exceeds the garrison of the origin")]
    TooFewShips,
    #[error("`from` and `to` must be different planets")]
    SamePlanet,
    #[error("the fleet has not arrived")]
    TooEarly,
    #[error("the reveal time is after the end of the reveal window")]
    TooLate,
    #[error("a sum of ships would reach 2^32")]
    TooManyShips,
    #[error("the combined attack would deal less damage than its earlier waves did")]
    WeakerThanBefore,
    #[error("the player is already in that alliance")]
    AlreadyMember,
    #[error("the player is not in that alliance")]
    NotMember,
    #[error("the player is already in the maximum of four alliances")]
    TooManyAlliances,
}

impl Rejection {
    /// Whether the order counts as illegal. Losing a race for a stake does not, because the seat could not predict it.
    #[inline]
    pub fn is_illegal(self) -> bool {
        self != Self::LostStakeRace
    }
}

/// Returns `Err(rejection)` unless `condition` is true.
#[inline]
pub(super) fn ensure_rule(condition: bool, rejection: Rejection) -> Result<(), Rejection> {
    if condition {
        return Ok(());
    }
    std::hint::cold_path();
    Err(rejection)
}
