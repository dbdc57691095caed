//! Components that the scripts and search bots share: destination inference, planet forecasts and move generation.

mod economy;
mod forecast;
mod moves;
mod planet_graph;
mod tactical_state;
mod tracker;
mod valuation;

pub use economy::{EconomyPolicy, ExitPolicy};
pub use forecast::DefenceOutcome;
pub use moves::{FleetLaunch, Move, SizeLimits};
pub use tactical_state::{Route, TacticalState};
pub use valuation::Valuation;

use tiltyard_core::Seat;
use tiltyard_core::conquest::{HOUR, Observation, Time};

/// Converts `seconds` to hours.
#[inline]
pub fn to_hours(seconds: Time) -> f32 {
    seconds as f32 / HOUR as f32
}

/// A set of seats, stored as a bit mask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SeatSet(u8);

impl SeatSet {
    /// The observing seat and its team mates.
    pub fn from_own_team(observation: &Observation<'_>) -> Self {
        Seat::all(observation.get_seat_count())
            .filter(|&seat| observation.is_on_my_team(seat))
            .fold(Self::default(), Self::with_seat)
    }

    pub fn with_seat(self, seat: Seat) -> Self {
        Self(self.0 | 1 << seat.0)
    }

    #[inline]
    pub fn contains(self, seat: impl Into<Option<Seat>>) -> bool {
        u32::from(self.0) >> seat.into().map_or(u8::BITS as u8, |seat| seat.0) & 1 == 1
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }
}
