//! Maps the values of a match row to slots: the game's own metrics, and those derived from its scores.

use super::{SlotKey, Slots};
use tiltyard_core::{Metric, MetricKind, Tally};
use tiltyard_runner::{Row, SeedMatches};

/// Returns the metrics that every arena has, which are derived from the scores.
pub fn get_score_metrics() -> [Metric; 4] {
    let score = "1 for a win and 0 for a loss or a forfeit; sides that share first place share the 1.";
    [
        Metric::new("score", MetricKind::Share, "share of wins", score).per_seat(),
        Metric::new("points", MetricKind::Signed, "game points", "The game's own score at the end, without forfeits.")
            .per_seat(),
        Metric::new(
            "draws",
            MetricKind::Share,
            "share of matches",
            "Matches in which two or more sides share first place, even if others finish below them.",
        ),
        Metric::new("seat_score", MetricKind::Share, "share of wins", "As `score`, by seat: `seat_score.0` and so on."),
    ]
}

/// The slot of each value in one bout's rows. Players are indexed as in its fixture.
#[derive(Clone, Default)]
pub struct SlotMapping {
    /// For each tally of a row: its seat, and its slot for each player that may occupy the seat.
    tallies: Vec<(Option<usize>, Vec<usize>)>,
    score: Vec<Option<usize>>,
    points: Vec<Option<usize>>,
    draws: Option<usize>,
    seat_score: Vec<Option<usize>>,
    pairs: Vec<Vec<Option<usize>>>,
    /// A scratch buffer for the current row's seating, which avoids an allocation for each row.
    players_by_seat: Vec<usize>,
}

impl SlotMapping {
    pub fn new(played: SeedMatches<'_>, slots: &mut Slots) -> Self {
        let labels: Vec<&str> = played.bout.fixture.players.iter().map(|player| player.label.as_str()).collect();
        let [score, points, draws, seat_score] = get_score_metrics();
        // A metric that the game declares overrides the derived metric of the same name.
        let mut add_derived_slot = |metric: &Metric, owner: Option<&str>| {
            let is_overridden = played
                .list_tally_keys()
                .any(|(declared, _)| declared.name == metric.name && declared.per_seat == metric.per_seat);
            (!is_overridden).then(|| slots.add_metric(metric, owner))
        };
        let seats = if played.bout.rotations > 1 { 0..labels.len() } else { 0..0 };
        let mut mapping = Self {
            score: labels.iter().map(|label| add_derived_slot(&score, Some(label))).collect(),
            points: labels.iter().map(|label| add_derived_slot(&points, Some(label))).collect(),
            draws: add_derived_slot(&draws, None),
            seat_score: seats.map(|seat| add_derived_slot(&seat_score, Some(&seat.to_string()))).collect(),
            ..Self::default()
        };
        for (metric, seat) in played.list_tally_keys() {
            let owners: Vec<_> = if seat.is_some() { labels.iter().copied().map(Some).collect() } else { vec![None] };
            mapping.tallies.push((seat, owners.into_iter().map(|owner| slots.add_metric(metric, owner)).collect()));
        }
        let mut add_pair_slot = |label: &str, other: &str| {
            (label != other).then(|| slots.insert_key(SlotKey::Pair(label.into(), other.into()), &score))
        };
        mapping.pairs =
            labels.iter().map(|label| labels.iter().map(|other| add_pair_slot(label, other)).collect()).collect();
        mapping
    }

    /// Adds the values of `row` to `totals`, which is indexed by slot.
    pub fn add_row(&mut self, row: Row<'_>, totals: &mut [Tally]) {
        let seat_count = row.seats.len();
        self.players_by_seat.clear();
        self.players_by_seat.extend((0..seat_count).map(|seat| row.deal.player_in(seat, seat_count)));
        let get_player = |seat: usize| self.players_by_seat[seat];
        for (tally, (seat, slots)) in row.iter_tallies().zip(&self.tallies) {
            totals[slots[seat.map_or(0, get_player)]] += tally;
        }
        let mut add_value =
            |slot: Option<usize>, value: f64| slot.into_iter().for_each(|slot| totals[slot] += Tally::one(value));
        let winner_count = row.sides_in_first();
        add_value(self.draws, f64::from(winner_count > 1));
        for seat in 0..seat_count {
            let share = f64::from(row.is_unbeaten(seat)) / winner_count as f64;
            add_value(self.score[get_player(seat)], share);
            // The stored score of a seat that forfeited is not a game result.
            let has_points = row.seats[seat].fault.is_none();
            add_value(self.points[get_player(seat)].filter(|_| has_points), row.seats[seat].score);
            add_value(self.seat_score.get(seat).copied().flatten(), share);
            for other in (0..seat_count).filter(|&other| !row.is_same_side(seat, other)) {
                add_value(self.pairs[get_player(seat)][get_player(other)], row.compare_seats(seat, other));
            }
        }
    }
}
