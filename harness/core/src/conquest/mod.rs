//! The rules of conquest.eth, and our assumptions that turn it into a finite match.
//!
//! A [`World`] implements the game's contracts under any [`Rules`]. A [`Match`] adds a clock, fleets in flight and a
//! score, and gives each seat an [`Observation`]. A [`Setup`] validates the parameters and starts matches.
//!
//! ```
//! use tiltyard_core::conquest::{Order, Setup};
//! use tiltyard_core::{Game, Seat, Seed, Values};
//!
//! let mut game = Setup::new("handbook", &Values::new())?.start(Seed(1), 2)?;
//! let observation = game.observe(Seat(0));
//! let (home, _) = observation.my_planets().next().unwrap();
//! let order = Order::Send { from: home, to: observation.map().neighbours(home)[0], ships: 20_000 };
//! game.apply(&[vec![order], vec![]]);
//! assert_eq!(game.observe(Seat(1)).other_fleets()[0].ships, 20_000);
//! # Ok::<(), tiltyard_core::Error>(())
//! ```

mod alliance;
mod arrival;
mod arrival_queue;
mod clock;
mod combat;
mod counts;
mod event;
mod fleet;
mod framing;
mod genesis;
mod homes;
mod json;
mod live_records;
mod map;
mod observation;
mod order;
mod parameters;
mod planet;
mod planet_slot;
mod rejection;
mod rules;
mod setup;
mod state;
mod turn;
mod universe;
mod world;

pub use alliance::{AllianceId, Memberships};
pub use arrival::{Arrival, ArrivalKind, compute_combined_attack_stat};
pub use combat::{Losses, SizeFactor};
pub use counts::{MatchCounts, SeatCounts};
pub use event::{Event, Recorder};
pub use fleet::{Fleet, FleetId, GiftFilter, ObservedArrival, ObservedFleet, OwnFleet};
pub use framing::MatchFormat;
pub use genesis::Genesis;
pub use json::StartMessage;
pub use map::{Bounds, Map, compute_distance};
pub use observation::Observation;
pub use order::{Dispatch, Message, MessageEnvelope, Order};
pub use parameters::{list_parameters, list_rule_sets};
pub use planet::{Planet, PlanetId, PlanetStats};
pub use rejection::Rejection;
pub use rules::{Era, Rules};
pub use setup::Setup;
pub use state::Match;
pub use universe::PlanetGenerator;
pub use world::{Account, World};

/// A time or duration in seconds. As in the contracts, time 0 means "never", so a match begins at [`START`].
pub type Time = u32;
/// A number of ships.
pub type Ships = u32;
/// An amount of money, in 1/10,000 of a token.
pub type Tokens = u64;

/// The time of a match's first decision.
pub const START: Time = 1;
/// An hour, in seconds.
pub const HOUR: Time = 3600;
/// A day, in seconds.
pub const DAY: Time = 24 * HOUR;
/// One whole token.
pub const TOKEN: Tokens = 10_000;
/// The maximum number of seats in a match.
pub const MAX_SEATS: usize = 8;
/// The maximum number of ships on a planet.
pub const MAX_GARRISON: Ships = (1 << 31) - 1;
/// The maximum number of ships in a fleet.
pub const MAX_FLEET: Ships = (1 << 30) - 1;

/// Converts `amount` from 1/10,000 of a token to whole tokens.
#[inline]
pub fn to_whole_tokens(amount: Tokens) -> f64 {
    amount as f64 / TOKEN as f64
}
