//! The orders and messages that a seat can issue.

use super::{AllianceId, FleetId, GiftFilter, PlanetId, Ships, Time};
use crate::Seat;
use serde::{Deserialize, Serialize};

/// One action. In JSON: `{"order": "send", "from": 3, "to": 7, "ships": 40000}`.
///
/// A seat's orders apply in sequence, so a stake can spend the proceeds of a preceding withdrawal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "order", rename_all = "snake_case", deny_unknown_fields)]
#[repr(u8)] // An explicit discriminant is faster to test than a niche-encoded one.
pub enum Order {
    /// Pays a planet's stake from the wallet. The seat becomes its owner, and it starts to produce.
    Stake {
        /// An unstaked planet within the bounds, with no other player's ships.
        planet: PlanetId,
    },
    /// Launches a fleet without options. It reinforces the sender's planets and attacks all others.
    #[serde(skip_deserializing)]
    Send {
        /// The origin: one of the seat's planets that is not exiting.
        from: PlanetId,
        /// The destination: any other planet.
        to: PlanetId,
        /// The number of ships, from 1 to the whole garrison.
        ships: Ships,
    },
    /// Launches a fleet with options. In JSON it is also a `send`. With default options it is equivalent to
    /// [`Order::Send`], and equally fast.
    #[serde(rename = "send")]
    Dispatch(Dispatch),
    /// Changes the delay between the arrival and the reveal of a fleet in flight.
    Delay {
        /// One of the seat's own fleets.
        fleet: FleetId,
        /// The delay in seconds, less than the reveal window. If the resulting time has passed, the reveal is
        /// immediate.
        delay: Time,
    },
    /// Starts the exit of a stake.
    Exit {
        /// One of the seat's staked planets.
        planet: PlanetId,
    },
    /// Moves the stakes of all completed exits into the wallet.
    Withdraw,
    /// Joins an alliance. Live rules only.
    Join {
        /// The alliance to join.
        alliance: AllianceId,
    },
    /// Leaves an alliance. Live rules only.
    Leave {
        /// The alliance to leave.
        alliance: AllianceId,
    },
    /// Transfers a planet and its stake to another seat. Live rules only.
    Transfer {
        /// One of the seat's planets.
        planet: PlanetId,
        /// The new owner.
        to: Seat,
    },
    /// Sends a private message, which is delivered at the next decision.
    Tell {
        /// The seat that receives the message.
        to: Seat,
        /// The message for seat `to`.
        message: Message,
    },
}

impl Order {
    /// The origin, destination and ship count, if this order sends a fleet without options, in either variant.
    #[inline]
    pub(super) fn as_plain_send(&self) -> Option<(PlanetId, PlanetId, Ships)> {
        match *self {
            Self::Send { from, to, ships }
            | Self::Dispatch(Dispatch {
                from,
                to,
                ships,
                delay: 0,
                owner: None,
                gift: false,
                filter: GiftFilter::Any,
                wanted: 0,
            }) => Some((from, to, ships)),
            _ => None,
        }
    }
}

/// The parameters of a send order. `owner`, `gift`, `filter` and `wanted` require the live rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    /// The origin: one of the seat's planets that is not exiting.
    pub from: PlanetId,
    /// The destination: any other planet.
    pub to: PlanetId,
    /// The number of ships, from 1 to the whole garrison.
    pub ships: Ships,
    /// The delay in seconds between arrival and reveal, less than the reveal window.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delay: Time,
    /// The seat that receives a captured planet. `None` means the sender.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owner: Option<Seat>,
    /// Whether the fleet joins another player's garrison instead of attacking it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gift: bool,
    /// The destination owners to which `gift` applies.
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: GiftFilter,
    /// The earliest permitted arrival time, or 0. Fleets with the same owner, destination and `wanted` form a combined
    /// attack.
    #[serde(default, skip_serializing_if = "is_default")]
    pub wanted: Time,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Dispatch {
    /// A fleet with default options. Set options with `Dispatch { wanted, ..Dispatch::new(from, to, ships) }`.
    #[inline]
    pub fn new(from: PlanetId, to: PlanetId, ships: Ships) -> Self {
        Self { from, to, ships, ..Self::default() }
    }

    /// Whether the order uses an option that requires the live rules.
    #[inline]
    pub(super) fn requires_live_rules(&self, sender: Seat) -> bool {
        self.gift
            || self.wanted != 0
            || !matches!(self.filter, GiftFilter::Any)
            || self.owner.is_some_and(|owner| owner != sender)
    }
}

/// A private message between seats. The engine does not enforce it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "say", rename_all = "snake_case", deny_unknown_fields)]
pub enum Message {
    /// Proposes that the sender and the recipient do not attack each other.
    OfferTruce {
        /// The end time of the truce.
        until: Time,
    },
    /// Accepts a proposed truce.
    AcceptTruce {
        /// The end time of the truce.
        until: Time,
    },
    /// Requests a joint attack.
    Strike {
        /// The planet to attack.
        planet: PlanetId,
        /// The arrival time.
        at: Time,
    },
}

/// A message with its sender and recipient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct MessageEnvelope {
    /// The seat that sent the message.
    pub from: Seat,
    /// The seat that receives the message.
    pub to: Seat,
    /// The message for seat `to`.
    pub message: Message,
}
