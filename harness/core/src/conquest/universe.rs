//! Generates planets, from a genesis hash or from a random stream with the same distribution.

use super::genesis::PlanetBits;
use super::{Genesis, PlanetStats, Tokens};
use crate::{Error, Result, Rng, Settings};
use rand::RngExt;

/// The weight of each roll from 0 to 15, out of 64.
const ROLL_WEIGHTS: [u8; 16] = [1, 1, 2, 3, 4, 6, 7, 8, 8, 7, 6, 4, 3, 2, 1, 1];
const PRODUCTION: [u32; 16] =
    [1800, 2100, 2400, 2700, 3000, 3300, 3600, 3600, 3600, 3600, 4200, 5400, 6600, 7800, 9000, 12000];
const STAKE_TABLES: [(&str, [Tokens; 16]); 3] = [
    ("A", [4, 5, 5, 10, 10, 15, 15, 20, 20, 30, 30, 40, 40, 80, 80, 100]),
    ("B", [6, 8, 10, 12, 14, 16, 18, 20, 20, 22, 24, 32, 40, 48, 56, 72]),
    ("C", [100, 130, 170, 200, 240, 270, 300, 330, 330, 370, 400, 530, 670, 800, 930, 1200]),
];
/// The mean of the deployed attack and defense stats.
pub(super) const REAL_MEAN: i64 = 7000;

/// The roll for each 6-bit value.
const ROLLS: [u8; 64] = {
    let mut rolls = [0; 64];
    let mut roll = 0;
    let mut used_weight = 0;
    let mut index = 0;
    while index < 64 {
        if used_weight == ROLL_WEIGHTS[roll] {
            roll = roll + 1;
            used_weight = 0;
        }
        rolls[index] = roll as u8;
        used_weight = used_weight + 1;
        index = index + 1;
    }
    rolls
};

/// The lookup tables, indexed by roll, that convert random bits to planet stats.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanetGenerator {
    stakes: [Tokens; 16],
    /// Whether a second roll perturbs the price, as in the first alpha. Otherwise price and production use the same
    /// roll.
    stake_noise: bool,
    production: [u32; 16],
    attack: [u32; 16],
    defense: [u32; 16],
}

impl PlanetGenerator {
    pub(super) fn from_settings(settings: &Settings) -> Result<Self> {
        let build_table = |stat: &str| {
            let mean = settings.get_integer(&format!("{stat}_mean"));
            let spread = settings.real(&format!("{stat}_spread"));
            build_stat_table(mean, spread).ok_or_else(|| {
                Error::invalid_input(format!(
                    "`{stat}_spread` {spread} around `{stat}_mean` {mean} makes the minimum {stat} zero or \
                     negative; lower the spread or raise the mean"
                ))
            })
        };
        let multiplier = settings.get_integer("stake_multiplier") as Tokens;
        let step = settings.get_integer("stake_rounding") as Tokens;
        Ok(Self {
            stakes: parse_stake_table(settings.get_text("stake_table"))?.map(|units| units * multiplier / step * step),
            stake_noise: settings.get_boolean("stake_noise"),
            production: PRODUCTION.map(|real| (f64::from(real) * settings.real("production_scale")).round() as u32),
            attack: build_table("attack")?,
            defense: build_table("defense")?,
        })
    }

    /// The price of a planet with the median roll.
    pub fn get_median_stake(&self) -> Tokens {
        self.stakes[8]
    }

    /// The minimum and maximum attack stat.
    pub fn get_attack_range(&self) -> (u32, u32) {
        (self.attack[0], self.attack[15])
    }

    /// The minimum and maximum defense stat.
    pub fn get_defense_range(&self) -> (u32, u32) {
        (self.defense[0], self.defense[15])
    }

    /// The planet in cell (`x`, `y`) of the universe of `genesis`, or `None` if the cell is empty.
    pub fn generate_planet_at(&self, genesis: &Genesis, x: i32, y: i32) -> Option<PlanetStats> {
        genesis.derive_planet_bits(x, y).map(|planet_bits| self.build_planet(x, y, &planet_bits))
    }

    /// The `count` planets of the universe of `genesis` that are nearest to the origin, nearest first.
    pub(super) fn generate_from_genesis(&self, genesis: &Genesis, count: usize) -> Vec<PlanetStats> {
        iter_cells().filter_map(|(x, y)| self.generate_planet_at(genesis, x, y)).take(count).collect()
    }

    /// The `count` planets of a random universe that are nearest to the origin, nearest first. `near_cells` is a prefix
    /// of [`iter_cells`].
    pub(super) fn generate_from_rng(&self, near_cells: &[(i32, i32)], count: usize, rng: &mut Rng) -> Vec<PlanetStats> {
        let mut planets = Vec::with_capacity(count);
        for first_index in (0..).step_by(64) {
            // One bit per cell, each set with probability 1/16.
            let mut occupied = (0..4).fold(u64::MAX, |bits, _| bits & rng.random::<u64>());
            while occupied != 0 && planets.len() < count {
                let index = first_index + occupied.trailing_zeros() as usize;
                occupied &= occupied - 1;
                let (x, y) = near_cells
                    .get(index)
                    .copied()
                    .or_else(|| iter_cells().nth(index))
                    .expect("`iter_cells` is infinite");
                let offset = rng.random::<u32>();
                planets.push(self.build_planet(
                    x,
                    y,
                    &PlanetBits { bits: rng.random(), offsets: [offset % 3, offset / 3 % 3] },
                ));
            }
            if planets.len() == count {
                break;
            }
        }
        planets
    }

    fn build_planet(&self, x: i32, y: i32, planet_bits: &PlanetBits) -> PlanetStats {
        let get_roll = |shift: u32| usize::from(ROLLS[(planet_bits.bits >> shift & 63) as usize]);
        let price = if self.stake_noise {
            (get_roll(12) + get_roll(4).div_ceil(2)).saturating_sub(4).min(15)
        } else {
            get_roll(12)
        };
        PlanetStats {
            x,
            y,
            sub_x: 1 - planet_bits.offsets[0] as i8,
            sub_y: 1 - planet_bits.offsets[1] as i8,
            stake: self.stakes[price],
            production: self.production[get_roll(12)],
            attack: self.attack[get_roll(20)],
            defense: self.defense[get_roll(28)],
            speed: 5005 + 333 * get_roll(36) as u32,
            natives: 15_000 + 3000 * get_roll(44) as u32,
        }
    }
}

/// Builds an attack or defense table whose deviations from `mean` are `spread` times the deployed ones. Returns `None`
/// if an entry would not be positive.
fn build_stat_table(mean: i64, spread: f64) -> Option<[u32; 16]> {
    let compute_stat = |roll: usize| mean + (spread * (4000 + 400 * roll as i64 - REAL_MEAN) as f64).round() as i64;
    (compute_stat(0) > 0).then(|| std::array::from_fn(|roll| compute_stat(roll) as u32))
}

fn parse_stake_table(text: &str) -> Result<[Tokens; 16]> {
    let named = STAKE_TABLES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, table)| table);
    let parse_list = || {
        let entries = text.split([' ', ',']).filter(|entry| !entry.is_empty());
        let units = entries.map(|entry| entry.parse().ok().filter(|units| (1..=1_000_000).contains(units)));
        units.collect::<Option<Vec<Tokens>>>()?.try_into().ok()
    };
    named.or_else(parse_list).ok_or_else(|| {
        Error::invalid_input(format!(
            "invalid `stake_table` value `{text:.80}`: expected A, B, C or 16 integers from 1 to 1000000"
        ))
    })
}

/// Iterates over all cells, ordered by distance from the origin, then by column and row.
pub(super) fn iter_cells() -> impl Iterator<Item = (i32, i32)> {
    (0..).flat_map(|radius: i32| {
        let mut ring = Vec::new();
        for x in -radius..=radius {
            // The cells with radius² ≤ x² + y² < (radius + 1)².
            let rows = (radius * radius - x * x).isqrt()..=((radius + 1).pow(2) - 1 - x * x).isqrt();
            for y in rows.filter(|y| x * x + y * y >= radius * radius) {
                ring.extend([(x, y), (x, -y)].into_iter().take(if y == 0 { 1 } else { 2 }));
            }
        }
        ring.sort_unstable_by_key(|&(x, y)| (x * x + y * y, x, y));
        ring
    })
}
