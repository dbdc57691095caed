//! The inputs of a match: the rules, the players, the seed and the seating.

use crate::{Player, Seed, Values};
use serde::{Deserialize, Serialize};

/// A named set of defaults.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RuleSet {
    /// The name that `--rules` takes.
    pub name: String,
    /// One line of help.
    pub help: String,
}

/// A named rule set, with some values changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// The name of one of [`Arena::rule_sets`](crate::Arena::rule_sets).
    pub base: String,
    /// The parameter values that override the rule set's defaults.
    pub set: Values,
}

impl Rules {
    /// The rule set `base`, with no value changed.
    pub fn named(base: &str) -> Self {
        Self { base: base.to_owned(), set: Values::new() }
    }
}

/// The configuration of a match: everything that decides it except its [`Deal`].
///
/// Its JSON form is hashed into journal keys, so its serde names and those of its fields must not change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixture {
    /// The rule set and its overridden values.
    pub rules: Rules,
    /// The line-up, with one player per seat. [`Deal::player_in`] maps a seat to an index in it.
    pub players: Vec<Player>,
    /// Whether to tally the audit's histograms too, which cost time and space.
    pub detailed: bool,
}

impl Fixture {
    /// The label of the player in `seat`.
    #[inline]
    pub fn get_label(&self, deal: Deal, seat: usize) -> &str {
        &self.players[deal.player_in(seat, self.players.len())].label
    }
}

/// The order in which a line-up is seated before it is rotated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SeatOrder {
    /// The order of [`Fixture::players`].
    #[default]
    Listed,
    /// A uniformly random permutation drawn from the seed, so that no player has fixed neighbours.
    Shuffled,
}

impl SeatOrder {
    fn is_listed(&self) -> bool {
        *self == Self::Listed
    }
}

/// Selects one match of a fixture: its seed, and which player takes which seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deal {
    /// The source of its randomness.
    pub seed: Seed,
    /// The cyclic shift of the seat order, from 0 to the number of seats minus 1.
    pub rotation: usize,
    /// The order that is rotated.
    #[serde(default, skip_serializing_if = "SeatOrder::is_listed")]
    pub seat_order: SeatOrder,
}

impl Deal {
    /// The deal that a study uses for `rotation` of `seed`, in a match of `seat_count` seats.
    ///
    /// Two players are not shuffled, since their two rotations are all of their orders.
    #[inline]
    pub fn new(seed: Seed, rotation: usize, seat_count: usize) -> Self {
        Self { seed, rotation, seat_order: if seat_count > 2 { SeatOrder::Shuffled } else { SeatOrder::Listed } }
    }

    /// The index in [`Fixture::players`] of the player in `seat`, out of `seats`.
    #[inline]
    pub fn player_in(self, seat: usize, seats: usize) -> usize {
        let position = (seat + self.rotation) % seats;
        match self.seat_order {
            SeatOrder::Listed => position,
            SeatOrder::Shuffled => self.seed.get_permuted_index(position, seats),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashMap;

    fn list_seating(seed_index: u64, rotation: usize, seat_count: usize) -> Vec<usize> {
        let deal = Deal::new(Seed::of_run(1, seed_index), rotation, seat_count);
        (0..seat_count).map(|seat| deal.player_in(seat, seat_count)).collect()
    }

    #[test]
    fn seat_order_is_a_uniform_permutation() {
        let mut counts = HashMap::<Vec<usize>, u32>::new();
        (0..24_000).for_each(|seed_index| *counts.entry(list_seating(seed_index, 0, 4)).or_default() += 1);
        assert_eq!(counts.len(), 24);
        assert!(counts.values().all(|count| (880..=1120).contains(count)), "{counts:?}");
    }

    #[test]
    fn rotations_shift_one_permutation_and_two_seats_keep_their_order() {
        for seed_index in 0..20 {
            assert_eq!(list_seating(seed_index, 0, 2), [0, 1]);
            for seat_count in [3, 8, 100] {
                let mut expected = list_seating(seed_index, 0, seat_count);
                expected.rotate_left(2);
                assert_eq!(list_seating(seed_index, 2, seat_count), expected);
                expected.sort_unstable();
                assert!(expected.into_iter().eq(0..seat_count));
            }
        }
    }
}
