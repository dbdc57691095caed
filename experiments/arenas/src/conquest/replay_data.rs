//! The complete state history of one match, including hidden information, for the replay viewer.
//!
//! Times are seconds, from [`START`] to the framing's end. Token amounts are in 1/10,000 of a token, and scores in
//! whole tokens. Lists by seat, by planet and by fleet are indexed by [`Seat`], [`PlanetId`] and fleet number.

use serde::Serialize;
use tiltyard_core::conquest::{
    Arrival, Bounds, Event, Fleet, Match, MatchFormat, Order, PlanetId, Recorder, Rejection,
};
use tiltyard_core::conquest::{PlanetStats, Rules, START, Ships, Time, Tokens};
use tiltyard_core::{Game, Result, Seat, refuse};

/// The limit on planets times decisions, which keeps a replay small enough for a browser.
const MAX_PLANET_FRAMES: usize = 2_000_000;

/// A match from its first decision to its end.
#[derive(Clone, Debug, Serialize)]
pub struct ReplayData {
    /// Each seat's label.
    pub players: Vec<String>,
    /// Each seat's team.
    pub teams: Vec<u8>,
    /// The game's rules.
    pub rules: Rules,
    /// The match's length, decision interval and scoring.
    pub framing: MatchFormat,
    /// The stats of each planet, by planet id.
    pub planets: Vec<PlanetStats>,
    /// The state at each decision, before its orders, and at the end.
    pub frames: Vec<Frame>,
    /// Every fleet, in order of launch.
    pub fleets: Vec<FleetRecord>,
    /// Every order except the launches in `fleets`: stakes, exits, messages and rejected orders.
    pub orders: Vec<OrderRecord>,
}

/// The state at one time.
#[derive(Clone, Debug, Serialize)]
pub struct Frame {
    /// The game time of the frame.
    pub time: Time,
    /// The region in which planets may be staked.
    pub bounds: Bounds,
    /// Each seat's score, which is its team's.
    pub scores: Vec<f64>,
    /// Each seat's wallet and completed exits.
    pub banked: Vec<Tokens>,
    /// Each seat's stakes.
    pub staked: Vec<Tokens>,
    /// The planets whose state has changed since the map was generated. The others still have their natives.
    pub planets: Vec<PlanetSnapshot>,
}

/// One planet in a frame.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct PlanetSnapshot {
    /// The planet's index.
    pub id: PlanetId,
    /// The seat that owns the planet, if any.
    pub owner: Option<Seat>,
    /// Whether it is staked.
    pub active: bool,
    /// The number of ships on the planet.
    pub ships: Ships,
    /// When its exit began, or 0.
    pub exit_start: Time,
}

/// One fleet, with its true destination.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FleetRecord {
    /// The fleet as launched.
    #[serde(flatten)]
    pub fleet: Fleet,
    /// When it was revealed or lost. `None` if it was still flying at the end.
    pub ended: Option<Time>,
    /// The result of its arrival. `None` if it was never revealed.
    pub arrival: Option<Arrival>,
}

/// One order and its result.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct OrderRecord {
    /// When it was given.
    pub time: Time,
    /// The seat that gave it.
    pub seat: Seat,
    /// The order that the seat submitted.
    #[serde(flatten)]
    pub order: Order,
    /// The reason for its rejection, if any.
    pub refused: Option<Rejection>,
}

impl ReplayData {
    pub(super) fn new(game: &Match, players: Vec<String>) -> Result<Self> {
        let framing = *game.framing();
        let planets = game.map().planets().to_vec();
        let planet_frames = planets.len() * (framing.end - START).div_ceil(framing.period) as usize;
        if planet_frames > MAX_PLANET_FRAMES {
            refuse!(LimitExceeded:
                "a replay holds {MAX_PLANET_FRAMES} planets x decisions at most, and this match has {planet_frames}; \
                 lower `planets` or `days`, or raise `decision_hours`"
            );
        }
        let rules = *game.map().rules();
        Ok(Self { players, teams: vec![], rules, framing, planets, frames: vec![], fleets: vec![], orders: vec![] })
    }
}

impl Frame {
    fn from_match(game: &Match) -> Self {
        let iter_seats = || Seat::all(game.seats());
        let modified = game.map().iter_ids().zip(game.iter_planets()).filter(|(_, planet)| !planet.is_unmodified());
        let planets = modified.map(|(id, planet)| PlanetSnapshot {
            id,
            owner: planet.owner,
            active: planet.active,
            ships: planet.ships,
            exit_start: planet.exit_start,
        });
        Self {
            time: game.now(),
            bounds: game.world().bounds(),
            scores: iter_seats().map(|seat| game.score(seat)).collect(),
            banked: iter_seats().map(|seat| game.compute_banked(seat)).collect(),
            staked: iter_seats().map(|seat| game.compute_staked(seat)).collect(),
            planets: planets.collect(),
        }
    }
}

impl Recorder for ReplayData {
    fn record_event(&mut self, event: Event<'_>) {
        match event {
            Event::Reached(game) => {
                self.teams = Seat::all(game.seats()).map(|seat| game.get_team(seat)).collect();
                self.frames.push(Frame::from_match(game));
            }
            Event::Ordered(_, Order::Send { .. } | Order::Dispatch(_), Ok(())) => {}
            Event::Ordered(seat, &order, result) => {
                let time = self.frames.last().map_or(START, |frame| frame.time);
                self.orders.push(OrderRecord { time, seat, order, refused: result.err() });
            }
            Event::Launched(_, &fleet) => self.fleets.push(FleetRecord { fleet, ended: None, arrival: None }),
            Event::Arrived(time, id, &fleet, &arrival) => {
                self.fleets[id.0 as usize] = FleetRecord { fleet, ended: Some(time), arrival: Some(arrival) };
            }
            Event::Lost(time, id, _) => self.fleets[id.0 as usize].ended = Some(time),
        }
    }
}
