//! The result of a match.

use crate::Tally;
use serde::{Deserialize, Serialize};

/// The result of one seat.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SeatOutcome {
    /// The highest wins, and equal is a draw. Must be finite. Team mates carry their team's score.
    pub score: f64,
    /// Seats on one team win together. `None` plays alone.
    pub team: Option<u8>,
    /// The reason for the seat's forfeit, if any. A forfeit loses to every other seat, regardless of scores.
    pub fault: Option<String>,
}

/// The result of one match.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// One entry per seat, in seat order.
    pub seats: Vec<SeatOutcome>,
    /// In the order of [`Stage::metrics`](crate::Stage::metrics): one per match metric, and one per seat for a per-seat metric.
    pub tallies: Vec<Tally>,
    /// The orders of external programs, which a replay needs. Empty for built-in bots.
    pub transcript: String,
}

impl Outcome {
    /// Appends one seat without a team for each of `scores`, in seat order.
    pub fn score(&mut self, scores: impl IntoIterator<Item = f64>) {
        self.seats.extend(scores.into_iter().map(|score| SeatOutcome { score, team: None, fault: None }));
    }

    /// Empties it for the next match, keeping its buffers.
    pub fn clear(&mut self) {
        self.seats.clear();
        self.tallies.clear();
        self.transcript.clear();
    }
}
