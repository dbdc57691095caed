//! Descriptions of the matches to play: bouts, plans, jobs and shards.

use serde::{Deserialize, Serialize};
use std::{fmt, ops::Range, str::FromStr};
use tiltyard_core::{Deal, Error, Fixture, Result, SeatOrder, Seed, Values};
use xxhash_rust::xxh3::xxh3_128;

/// A batch of matches: one [`Fixture`], played on a range of seed indices, in every rotation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bout {
    /// The rules and the players.
    pub fixture: Fixture,
    /// Seed indices. Bouts that share an index play on the same map, which pairs their results.
    pub seeds: Range<u64>,
    /// The number of matches on each seed.
    pub rotations: usize,
    /// The parameter values that the study varies for this bout. They become columns of the match table.
    pub varied: Values,
    /// A hash of the fixture's external inputs: unit files, programs and the caller's code.
    pub inputs: u64,
}

impl Bout {
    /// The number of matches.
    pub fn count_matches(&self) -> u64 {
        (self.seeds.end - self.seeds.start) * self.rotations as u64
    }

    /// Creates the deal for `seed` and `rotation`. A bout of one rotation keeps its players in the listed order.
    #[inline]
    pub(crate) fn create_deal(&self, seed: Seed, rotation: usize, seat_order: SeatOrder) -> Deal {
        match seat_order {
            SeatOrder::Shuffled if self.rotations > 1 => Deal::new(seed, rotation, self.fixture.players.len()),
            _ => Deal { seed, rotation, seat_order: SeatOrder::Listed },
        }
    }

    /// The journal key: equal for two bouts exactly when they give the same matches on the same seed index.
    ///
    /// It hashes the fixture's JSON, so the serde names of [`Fixture`] and its fields are part of the journal format.
    pub(crate) fn compute_key(&self, run_seed: u64) -> u128 {
        let identity = (&self.fixture, self.rotations, self.inputs, run_seed);
        xxh3_128(&serde_json::to_vec(&identity).expect("a fixture is plain data"))
    }
}

/// One round of a study. Plan order is by seed index, then bout, then rotation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The run's seed.
    pub seed: u64,
    /// The bouts to play.
    pub bouts: Vec<Bout>,
}

impl Plan {
    /// The number of matches.
    pub fn matches(&self) -> u64 {
        self.bouts.iter().map(Bout::count_matches).sum()
    }
}

/// A subset of a plan that one thread or cluster worker plays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The run's seed.
    pub seed: u64,
    /// The bout, restricted to this job's seeds.
    pub bout: Bout,
}

/// One of several equal parts of a plan, written `INDEX/COUNT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// The index of the shard, from 0.
    pub index: u32,
    /// The number of shards.
    pub count: u32,
}

impl Shard {
    /// Restricts each bout to this shard's seeds.
    pub fn restrict_bouts(self, bouts: &mut [Bout]) {
        let count = u64::from(self.count);
        for (bout_index, bout) in bouts.iter_mut().enumerate() {
            // The slice is offset by the bout index, so that bouts with fewer seeds than shards are spread evenly.
            let slice = (u64::from(self.index) + bout_index as u64) % count;
            let Range { start, end } = bout.seeds;
            let get_boundary =
                |slice: u64| start + (u128::from(end - start) * u128::from(slice) / u128::from(count)) as u64;
            bout.seeds = get_boundary(slice)..get_boundary(slice + 1);
        }
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.split_once('/')
            .and_then(|(index, count)| {
                Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
            })
            .filter(|shard| shard.index < shard.count)
            .ok_or_else(|| {
                Error::invalid_input(format!(
                    "invalid --shard value `{text}`: expected INDEX/COUNT with 0 <= INDEX < COUNT, such as 0/4"
                ))
            })
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
