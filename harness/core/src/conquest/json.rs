//! Serialises an observation as JSON, for bots in other languages.
//!
//! Constant data is sent once, in a [`StartMessage`], and planets are stored by column. Both shorten the line sent at
//! each decision, whose parsing dominates the run time of a simple bot.

use super::{
    AllianceId, Bounds, MatchFormat, MessageEnvelope, Observation, ObservedArrival, ObservedFleet, OwnFleet, Planet,
    Rules, Ships,
};
use super::{PlanetStats, Time, Tokens};
use crate::Seat;
use serde::Serialize;
use std::iter::zip;

/// The part of a seat's observation that is constant throughout a match.
#[derive(Serialize)]
pub struct StartMessage<'a> {
    seat: Seat,
    teams: Vec<u8>,
    framing: &'a MatchFormat,
    rules: &'a Rules,
    map: Vec<&'a PlanetStats>,
}

impl<'a> Observation<'a> {
    /// The constant data, which the observation's own JSON omits.
    pub fn to_start_message(&self) -> StartMessage<'a> {
        StartMessage {
            seat: self.seat(),
            teams: Seat::all(self.get_seat_count()).map(|seat| self.get_team(seat)).collect(),
            framing: self.framing(),
            rules: self.rules(),
            map: self.map().iter_ids().map(|id| &self.map()[id]).collect(),
        }
    }
}

/// The JSON form of an observation. Amounts of money are in 1/10,000 of a token, and scores are in whole tokens.
#[derive(Serialize)]
struct ObservationDocument<'a> {
    now: Time,
    bounds: Bounds,
    seats: Vec<SeatEntry>,
    planets: PlanetColumns,
    my_fleets: Vec<OwnFleet>,
    other_fleets: Vec<ObservedFleet>,
    landings: Vec<ObservedArrival>,
    inbox: Vec<&'a MessageEnvelope>,
}

#[derive(Serialize)]
struct SeatEntry {
    wallet: Tokens,
    withdrawable: Tokens,
    score: f64,
    alliances: Vec<AllianceId>,
}

#[derive(Serialize)]
struct PlanetColumns {
    owner: Vec<Option<Seat>>,
    active: Vec<bool>,
    ships: Vec<Ships>,
    /// The ships that an attack would fight now: the natives or the garrison.
    defenders: Vec<Ships>,
    exit_start: Vec<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    upkeep: Option<Vec<i64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    overflow: Option<Vec<Ships>>,
}

fn collect_column<T>(planets: &[Planet], field: impl Fn(&Planet) -> T) -> Vec<T> {
    planets.iter().map(field).collect()
}

impl Serialize for Observation<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let build_seat_entry = |seat| SeatEntry {
            wallet: self.get_wallet(seat),
            withdrawable: self.compute_withdrawable(seat),
            score: self.compute_score(seat),
            alliances: self.get_alliances(seat).as_slice().iter().map(|entry| entry.0).collect(),
        };
        let rules = self.rules();
        let current_planets = Vec::from_iter(self.iter_planets());
        let is_live = rules.is_live();
        let planets = PlanetColumns {
            owner: collect_column(&current_planets, |planet| planet.owner),
            active: collect_column(&current_planets, |planet| planet.active),
            ships: collect_column(&current_planets, |planet| planet.ships),
            defenders: zip(self.map().planets(), &current_planets)
                .map(|(stats, planet)| rules.count_defenders(stats, planet))
                .collect(),
            exit_start: collect_column(&current_planets, |planet| planet.exit_start),
            upkeep: is_live.then(|| collect_column(&current_planets, |planet| planet.upkeep)),
            overflow: is_live.then(|| collect_column(&current_planets, |planet| planet.overflow)),
        };
        let mut my_fleets = Vec::from_iter(self.iter_my_fleets());
        my_fleets.sort_unstable_by_key(|own| own.id);
        let mut landings = Vec::from_iter(self.iter_arrivals());
        landings.sort_unstable_by_key(|landing| (landing.at, landing.id));
        let document = ObservationDocument {
            now: self.now(),
            bounds: self.bounds(),
            seats: Seat::all(self.get_seat_count()).map(build_seat_entry).collect(),
            planets,
            my_fleets,
            other_fleets: self.other_fleets(),
            landings,
            inbox: self.iter_inbox().collect(),
        };
        document.serialize(serializer)
    }
}
