//! The full record of a fleet, and the views of it that seats observe.

use super::{AllianceId, ArrivalKind, Memberships, PlanetId, Ships, Time};
use crate::Seat;
use serde::{Deserialize, Serialize};

/// Identifies a fleet within a match. Ids increase in launch order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FleetId(pub u32);

/// Selects the destination owners to which a fleet's `gift` flag applies. For other owners the flag is inverted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GiftFilter {
    /// Any owner of the destination.
    #[default]
    Any,
    /// The fleet is a gift to allies and an attack on others, regardless of the flag.
    Allies,
    /// A filter that matches only the player in this seat.
    Player(Seat),
    /// The members of one alliance.
    Alliance(AllianceId),
}

impl GiftFilter {
    /// Whether a fleet with this filter and `gift` flag is a gift to `planet_owner`, another player. `fleet_alliances`
    /// are the alliances of the fleet's owner, and `planet_alliances` those of `planet_owner`.
    #[inline]
    pub fn is_gift_to(
        self,
        gift: bool,
        planet_owner: Seat,
        fleet_alliances: &Memberships,
        planet_alliances: &Memberships,
    ) -> bool {
        match self {
            Self::Any => gift,
            Self::Allies => fleet_alliances.is_allied_with(planet_alliances),
            Self::Player(seat) => (seat == planet_owner) == gift,
            Self::Alliance(alliance) => planet_alliances.get_join_time(alliance).is_some() == gift,
        }
    }
}

/// A launched fleet, including the fields that are hidden from other seats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Fleet {
    /// The seat that launched the fleet.
    pub sender: Seat,
    /// The seat that receives a captured planet.
    pub owner: Seat,
    /// The origin, which determines the attack stat and the speed.
    pub from: PlanetId,
    /// The destination planet.
    pub to: PlanetId,
    /// The number of ships.
    pub ships: Ships,
    /// The launch time.
    pub launch: Time,
    /// The launch time plus the travel time.
    pub earliest: Time,
    /// The arrival time that the sender requested, or 0 for none.
    pub wanted: Time,
    /// Whether the fleet joins another player's garrison instead of attacking it.
    pub gift: bool,
    /// The destination owners to which `gift` applies.
    pub filter: GiftFilter,
    /// The upkeep charged to the origin at launch.
    #[serde(skip)]
    pub(super) advance_credit: Ships,
}

impl Fleet {
    /// The time at which the reveal window opens.
    #[inline]
    pub fn get_arrival_time(&self) -> Time {
        self.earliest.max(self.wanted)
    }

    /// The time that the fleets of one combined attack share: `wanted` if set, otherwise `earliest`.
    #[inline]
    pub(super) fn get_combine_time(&self) -> Time {
        if self.wanted == 0 { self.earliest } else { self.wanted }
    }
}

/// A fleet in flight, as observed by its sender.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct OwnFleet {
    /// The fleet's id.
    pub id: FleetId,
    /// The reveal time: the arrival time plus any delay.
    pub due: Time,
    /// The full record of the fleet.
    #[serde(flatten)]
    pub fleet: Fleet,
}

/// An unrevealed fleet, as observed by the other seats. It may already be lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ObservedFleet {
    /// The fleet's id.
    pub id: FleetId,
    /// The seat that launched the fleet.
    pub sender: Seat,
    /// The seat that receives a captured planet.
    pub owner: Seat,
    /// The origin, which determines the attack stat and the speed.
    pub from: PlanetId,
    /// The number of ships.
    pub ships: Ships,
    /// The launch time.
    pub launch: Time,
}

/// The public record of a revealed fleet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ObservedArrival {
    /// The fleet's id.
    pub id: FleetId,
    /// The reveal time.
    pub at: Time,
    /// The seat that launched the fleet.
    pub sender: Seat,
    /// The origin planet.
    pub from: PlanetId,
    /// The destination planet.
    pub to: PlanetId,
    /// The number of ships.
    pub ships: Ships,
    /// The owner of the destination before the arrival.
    pub defender: Option<Seat>,
    /// The kind of arrival.
    pub encounter: ArrivalKind,
    /// Whether the fleet captured the planet.
    pub won: bool,
}
