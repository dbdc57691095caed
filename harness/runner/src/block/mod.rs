//! The played matches of one bout on consecutive seeds.

mod column;
mod row;

use column::Column;
pub use row::Row;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, ops::Range};
use tiltyard_core::{Deal, Error, Metric, Outcome, Result, SeatOutcome, Tally};

/// The unit of storage in the journal, and of transfer between machines. Its field order is part of the format.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Block {
    pub(crate) key: u128,
    pub(crate) seeds: Range<u64>,
    pub(crate) match_count: usize,
    pub(crate) metrics: Vec<Metric>,
    seats: Seats,
    /// The sums and the counts of each of the [`list_tally_keys`].
    tallies: Vec<[Column; 2]>,
    pub(crate) transcripts: BTreeMap<usize, String>,
}

/// [`Seats`] as they are stored.
#[derive(Serialize, Deserialize)]
struct PackedSeats {
    count: usize,
    scores: Column,
    /// Negative for a seat without a team.
    teams: Column,
    faults: Vec<(usize, String)>,
}

/// The seats of all rows, one row after another.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "PackedSeats", into = "PackedSeats")]
struct Seats(Vec<SeatOutcome>);

impl From<Seats> for PackedSeats {
    fn from(Seats(seats): Seats) -> Self {
        Self {
            count: seats.len(),
            scores: seats.iter().map(|seat| seat.score).collect(),
            teams: seats.iter().map(|seat| seat.team.map_or(-1.0, f64::from)).collect(),
            faults: seats.into_iter().enumerate().filter_map(|(index, seat)| Some((index, seat.fault?))).collect(),
        }
    }
}

impl From<PackedSeats> for Seats {
    fn from(PackedSeats { count, scores, teams, faults }: PackedSeats) -> Self {
        let get_team = |index| u8::try_from(teams.get(index) as i32).ok();
        let mut seats: Vec<_> = (0..count)
            .map(|index| SeatOutcome { score: scores.get(index), team: get_team(index), fault: None })
            .collect();
        faults.into_iter().for_each(|(index, fault)| seats[index].fault = Some(fault));
        Self(seats)
    }
}

/// The metric of each tally in a row, with its seat if the metric is per seat.
pub(crate) fn list_tally_keys(metrics: &[Metric], seats: usize) -> impl Iterator<Item = (&Metric, Option<usize>)> {
    metrics.iter().flat_map(move |metric| {
        (0..if metric.per_seat { seats } else { 1 }).map(move |seat| (metric, metric.per_seat.then_some(seat)))
    })
}

/// Accumulates outcomes into a [`Block`].
pub(crate) struct BlockBuilder {
    block: Block,
    tallies: Vec<Tally>,
    /// Each row's range in `tallies`. Rows differ in width when a game reports a new metric during the block.
    rows: Vec<Range<usize>>,
}

impl BlockBuilder {
    pub(crate) fn new(key: u128, seed_index: u64) -> Self {
        let block = Block { key, seeds: seed_index..seed_index, ..Block::default() };
        Self { block, tallies: Vec::new(), rows: Vec::new() }
    }

    /// Adds the next seed's rotations.
    pub(crate) fn push_seed(&mut self, rotations: &mut [Outcome]) {
        for outcome in rotations {
            if !outcome.transcript.is_empty() {
                self.block.transcripts.insert(self.rows.len(), std::mem::take(&mut outcome.transcript));
            }
            self.rows.push(self.tallies.len()..self.tallies.len() + outcome.tallies.len());
            self.tallies.append(&mut outcome.tallies);
            self.block.seats.0.append(&mut outcome.seats);
        }
        self.block.seeds.end += 1;
    }

    /// Packs the rows into columns, for a game that declares `metrics` and has `seat_count` seats.
    ///
    /// # Errors
    /// If the game returned a number that is not finite, or more tallies than it declared.
    pub(crate) fn build(self, metrics: &[Metric], seat_count: usize) -> Result<Block> {
        self.validate_rows(metrics, seat_count)?;
        let Self { block, tallies, rows } = self;
        let width = rows.iter().map(Range::len).max().unwrap_or(0);
        let pack_columns = |tally_index: usize| {
            let column = rows.iter().map(|row| tallies[row.clone()].get(tally_index).copied().unwrap_or_default());
            [column.clone().map(|tally| tally.sum).collect(), column.map(|tally| tally.count).collect()]
        };
        let tallies = (0..width).map(pack_columns).collect();
        Ok(Block { match_count: rows.len(), metrics: metrics.to_vec(), tallies, ..block })
    }

    fn validate_rows(&self, metrics: &[Metric], seat_count: usize) -> Result<()> {
        let keys: Vec<_> = list_tally_keys(metrics, seat_count).collect();
        for (row_index, (row, seats)) in self.rows.iter().zip(self.block.seats.0.chunks(seat_count.max(1))).enumerate()
        {
            let tallies = &self.tallies[row.clone()];
            let (problem, expected) = if let Some(seat) = seats.iter().position(|seat| !seat.score.is_finite()) {
                (format!("the score of seat {seat} is {}", seats[seat].score), "a finite number".to_owned())
            } else if tallies.len() > keys.len() {
                (format!("the game returned {} tallies", tallies.len()), format!("at most the {} declared", keys.len()))
            } else if let Some(index) =
                tallies.iter().position(|tally| !(tally.sum.is_finite() && tally.count.is_finite()))
            {
                let Tally { sum, count } = tallies[index];
                let value = if sum.is_finite() { count } else { sum };
                (format!("metric `{}` is {value}", keys[index].0.name), "a finite number".to_owned())
            } else {
                continue;
            };
            let Range { start, end } = self.block.seeds;
            let seed_index = start + row_index as u64 * (end - start) / self.rows.len() as u64;
            return Err(Error::game_failed(format!("{problem} at seed index {seed_index}; expected {expected}")));
        }
        Ok(())
    }
}

impl Block {
    /// The seed indices of the block's matches.
    #[inline]
    pub fn seeds(&self) -> &Range<u64> {
        &self.seeds
    }

    /// Whether any seat forfeited in each match, in row order.
    pub(crate) fn iter_fault_flags(&self, seat_count: usize) -> impl Iterator<Item = bool> {
        self.seats.0.chunks(seat_count.max(1)).map(|seats| seats.iter().any(|seat| seat.fault.is_some()))
    }

    /// Returns the row at `index`, for a match played with `deal` by `seats` players.
    #[inline]
    pub fn get_row(&self, index: usize, deal: Deal, seats: usize) -> Row<'_> {
        Row { deal, seats: &self.seats.0[index * seats..][..seats], block: self, index }
    }

    /// The tally at `tally_index` of the match at index `row`, if the block has that column.
    #[inline]
    pub fn get_tally(&self, row: usize, tally_index: usize) -> Option<Tally> {
        self.tallies.get(tally_index).map(|[sums, counts]| Tally::from_ratio(sums.get(row), counts.get(row)))
    }

    /// Serializes and compresses the block.
    pub fn to_bytes(&self) -> Vec<u8> {
        lz4_flex::block::compress_prepend_size(&postcard::to_vec(self).expect("a block is plain data"))
    }

    /// Deserializes the output of [`Block::to_bytes`].
    ///
    /// # Errors
    /// If `bytes` is not a valid serialized block.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let create_error = || Error::io("a stored block of matches is corrupt; repeat the command to play it again");
        let serialized =
            lz4_flex::block::decompress_size_prepended(bytes).map_err(|error| create_error().with_source(error))?;
        postcard::from_bytes(&serialized).map_err(|error| create_error().with_source(error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tiltyard_core::{MetricKind, Seed};

    #[test]
    fn serialized_block_round_trips_and_pads_short_rows() {
        let metrics = ["always", "late"].map(|name| Metric::new(name, MetricKind::Signed, "", ""));
        let seat = |score, team, fault: Option<&str>| SeatOutcome { score, team, fault: fault.map(str::to_owned) };
        let outcomes = [
            Outcome {
                seats: vec![seat(0.1, Some(0), None), seat(-2.0, None, Some("hung"))],
                tallies: vec![Tally::from_ratio(3.0, 7.0)],
                transcript: String::new(),
            },
            Outcome {
                seats: vec![seat(5.0, Some(255), None), seat(5.0, None, None)],
                tallies: vec![Tally::one(0.3), Tally::from_flag(true)],
                transcript: "orders".to_owned(),
            },
        ];
        let mut builder = BlockBuilder::new(1, 0);
        builder.push_seed(&mut outcomes.clone());
        let block = Block::from_bytes(&builder.build(&metrics, 2).unwrap().to_bytes()).unwrap();
        for (rotation, mut outcome) in outcomes.into_iter().enumerate() {
            outcome.tallies.resize(metrics.len(), Tally::default());
            assert_eq!(block.get_row(rotation, Deal::new(Seed(0), rotation, 2), 2).to_outcome(), outcome);
        }
    }

    #[test]
    fn non_finite_tally_error_names_metric_and_seed_index() {
        let mut builder = BlockBuilder::new(1, 11);
        for value in [1.0, f64::NAN] {
            let mut outcome = Outcome { tallies: vec![Tally::one(value)], ..Outcome::default() };
            outcome.score([1.0, 0.0]);
            builder.push_seed(&mut [outcome]);
        }
        let error = builder.build(&[Metric::new("gold", MetricKind::Signed, "", "")], 2).unwrap_err();
        assert_eq!(error.to_string(), "metric `gold` is NaN at seed index 12; expected a finite number");
    }
}
