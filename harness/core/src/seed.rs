//! All randomness, as a function of (run seed, seed index, purpose).

use serde::{Deserialize, Serialize};

/// The generator behind every random draw.
pub type Rng = rand_pcg::Pcg64Mcg;

/// The source of one map's randomness, shared by its seat rotations. Below 2^53, so JavaScript can read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Seed(pub u64);

/// The consumer of a random stream. Streams are independent, so a bot's draws never change the map or the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Map generation.
    Map,
    /// The random draws of the rules.
    Rules,
    /// The bot in this seat.
    Bot(usize),
    /// A study's own draws, such as a bootstrap or a tuner's trial points.
    Study,
}

impl Seed {
    /// The seed at `index` of the run seeded with `run`.
    #[inline]
    pub fn of_run(run: u64, index: u64) -> Self {
        Self(mix_bits(mix_bits(run) ^ index) >> 11)
    }

    /// A fresh generator for one purpose.
    #[inline]
    pub fn stream(self, purpose: Purpose) -> Rng {
        let stream_id = match purpose {
            Purpose::Map => 0,
            Purpose::Rules => 1,
            Purpose::Study => 2,
            Purpose::Bot(seat) => 3 + seat as u64,
        };
        let high = mix_bits(mix_bits(self.0) ^ stream_id);
        Rng::new(u128::from(high) << 64 | u128::from(mix_bits(high ^ self.0)))
    }

    /// The element at `position` of this seed's uniformly random permutation of `0..length`.
    ///
    /// It traces one position backwards through the swaps of a Fisher-Yates shuffle, so it needs no allocation. The
    /// draws are fixed here, and not taken from a library, because stored runs depend on them.
    pub(crate) fn get_permuted_index(self, position: usize, length: usize) -> usize {
        // The stream id `u64::MAX`, which no `Purpose` has.
        let state = mix_bits(!mix_bits(self.0));
        (1..length).rev().fold(position, |position, index| {
            let random_bits = mix_bits(state.wrapping_add(index as u64));
            let swapped_index = ((u128::from(random_bits) * (index as u128 + 1)) >> 64) as usize;
            match position {
                _ if position == index => swapped_index,
                _ if position == swapped_index => index,
                _ => position,
            }
        })
    }
}

/// The SplitMix64 finaliser (Steele, Lea and Flood, 2014). It is fixed here because stored runs depend on it.
#[inline]
fn mix_bits(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}
