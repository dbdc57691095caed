//! The stored result of one match, and the ranking of its seats.

use super::Block;
use tiltyard_core::{Deal, Outcome, SeatOutcome, Tally};

/// One played match.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// The match's seed and rotation.
    pub deal: Deal,
    /// The outcome of each seat.
    pub seats: &'a [SeatOutcome],
    pub(crate) block: &'a Block,
    /// The row's index in its block.
    pub index: usize,
}

impl Row<'_> {
    /// As [`Outcome::tallies`], with an empty tally for each one that the outcome omitted.
    #[inline]
    pub fn iter_tallies(self) -> impl Iterator<Item = Tally> {
        (0..).map_while(move |tally_index| self.block.get_tally(self.index, tally_index))
    }

    /// A copy of the stored outcome.
    pub fn to_outcome(self) -> Outcome {
        let transcript = self.block.transcripts.get(&self.index).cloned().unwrap_or_default();
        Outcome { seats: self.seats.to_vec(), tallies: self.iter_tallies().collect(), transcript }
    }

    /// The result of `seat` against `other`: 1 for a win, 0.5 for a draw, 0 for a loss. A forfeit ranks below any score.
    #[inline]
    pub fn compare_seats(&self, seat: usize, other: usize) -> f64 {
        let get_score = |seat: &SeatOutcome| if seat.fault.is_some() { f64::NEG_INFINITY } else { seat.score };
        let score = get_score(&self.seats[seat]);
        let other_score = get_score(&self.seats[other]);
        f64::from(u8::from(score > other_score) + u8::from(score >= other_score)) / 2.0
    }

    /// Whether `seat` and `other` are the same seat or on the same team.
    #[inline]
    pub fn is_same_side(&self, seat: usize, other: usize) -> bool {
        seat == other || self.seats[seat].team.is_some_and(|team| self.seats[other].team == Some(team))
    }

    /// Whether no other seat ranks above `seat`.
    #[inline]
    pub fn is_unbeaten(&self, seat: usize) -> bool {
        (0..self.seats.len()).all(|other| self.compare_seats(seat, other) > 0.0)
    }

    /// The first seat of the side that won, or `None` for a draw.
    #[inline]
    pub fn find_winner(&self) -> Option<usize> {
        let mut unbeaten = (0..self.seats.len()).filter(|&seat| self.is_unbeaten(seat));
        unbeaten.next().filter(|&first| unbeaten.all(|other| self.is_same_side(first, other)))
    }

    /// The number of sides tied for first rank. More than one is a draw.
    #[inline]
    pub fn sides_in_first(&self) -> usize {
        let is_first_of_side =
            |seat: usize| !(0..seat).any(|other| self.is_same_side(seat, other) && self.is_unbeaten(other));
        (0..self.seats.len()).filter(|&seat| self.is_unbeaten(seat) && is_first_of_side(seat)).count()
    }
}
