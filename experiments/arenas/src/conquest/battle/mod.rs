//! `battle conquest`: resolves one fight, or a table of fights.

mod batch;

use batch::{BatchEncoder, BatchReader};
use clap::Args;
use serde::{Deserialize, Serialize};
use std::{fmt, path::PathBuf};
use tiltyard_core::conquest::{Losses, Ships, SizeFactor};
use tiltyard_core::{Error, Result, refuse};
use tiltyard_input::{TableRow, number::parse_count};
use tiltyard_studies::say;

/// The value in the handbook, and in every deployment after the first.
const DEFAULT_SIZE_FACTOR: f64 = 0.5;

/// The arguments of `battle conquest`.
#[derive(Args, Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BattleArgs {
    /// Attacking ships
    #[arg(long, value_name = "N", value_parser = parse_ship_count)]
    pub attackers: Option<Ships>,
    /// Defending ships, or natives
    #[arg(long, value_name = "N", value_parser = parse_ship_count)]
    pub defenders: Option<Ships>,
    /// The attack stat of the fleet's source planet; real planets have 4000 to 10000
    #[arg(long, value_name = "STAT")]
    pub attack: Option<u32>,
    /// The defense stat of the target planet
    #[arg(long, value_name = "STAT")]
    pub defense: Option<u32>,
    /// sizeFactor, from 0 to 1 [default: 0.5]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    pub size_factor: Option<f64>,
    /// Resolve each row of a CSV file: num_attack, num_defense, attack, defense, size_factor6 (in millionths)
    #[arg(long, value_name = "FILE")]
    pub batch: Option<PathBuf>,
}

/// The result of `battle conquest`.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum BattleOutput {
    /// The result of one fight.
    Single(FightReport),
    /// The result for each row of a file.
    Batch(Vec<FightResult>),
}

/// The validated inputs of the combat formula.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Fight {
    attackers: Ships,
    defenders: Ships,
    attack: u32,
    defense: u32,
    size_factor: SizeFactor,
}

/// A fight and its losses.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FightResult {
    /// The input values of the fight.
    #[serde(flatten)]
    pub fight: Fight,
    /// Attacking ships destroyed.
    pub attacker_loss: Ships,
    /// Defending ships destroyed.
    pub defender_loss: Ships,
}

/// A fight's losses, its winner and the minimum winning fleet.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FightReport {
    /// The inputs and losses.
    #[serde(flatten)]
    pub result: FightResult,
    /// Whether the attacker captures the planet.
    pub attacker_wins: bool,
    /// The minimum number of attackers that captures it. `None` if no count below 2^32 does.
    pub smallest_winning_fleet: Option<Ships>,
}

impl BattleArgs {
    /// Resolves the fight, or every row of the `batch` file. [`BattleArgs::stream_batch`] does that in constant memory.
    ///
    /// # Errors
    /// If a number is missing or out of range, or the file is unreadable or malformed.
    pub fn resolve_fights(&self) -> Result<BattleOutput> {
        if self.batch.is_some() {
            let mut reader = BatchReader::open(self)?;
            let results = std::iter::from_fn(|| reader.resolve_next_fight().transpose());
            return results.collect::<Result<_>>().map(BattleOutput::Batch);
        }
        let size_factor = validate_size_factor(self.size_factor.unwrap_or(DEFAULT_SIZE_FACTOR))?;
        let [Some(attackers), Some(defenders), Some(attack), Some(defense)] = self.get_fight_arguments() else {
            return Err(create_usage_error());
        };
        Ok(BattleOutput::Single(Fight::new(attackers, defenders, attack, defense, size_factor)?.create_report()))
    }

    fn get_fight_arguments(&self) -> [Option<u32>; 4] {
        [self.attackers, self.defenders, self.attack, self.defense]
    }
}

fn create_usage_error() -> Error {
    Error::invalid_input("expected either all of --attackers, --defenders, --attack and --defense, or --batch FILE")
}

fn parse_ship_count(text: &str) -> Result<Ships> {
    Ships::try_from(parse_count(text)?)
        .map_err(|error| Error::invalid_input(format!("expected at most {} ships", Ships::MAX)).with_source(error))
}

/// Validates a size factor from the user.
///
/// # Errors
/// If `value` is not from 0 to 1.
pub fn validate_size_factor(value: f64) -> Result<SizeFactor> {
    if !(0.0..=1.0).contains(&value) {
        refuse!("`size_factor` must be from 0 to 1, not {value}");
    }
    Ok(SizeFactor::new(value))
}

impl Fight {
    pub(super) const COLUMNS: [&str; 5] = ["num_attack", "num_defense", "attack", "defense", "size_factor6"];
    pub(super) const RESULT_COLUMNS: [&str; 2] = ["attacker_loss", "defender_loss"];

    /// Validates the inputs of a fight.
    ///
    /// # Errors
    /// If `defense` is 0 and both sides have ships.
    #[inline]
    pub fn new(attackers: Ships, defenders: Ships, attack: u32, defense: u32, size_factor: SizeFactor) -> Result<Self> {
        if defense == 0 && attackers > 0 && defenders > 0 {
            refuse!("`defense` is 0; expected at least 1, since the formula divides by it");
        }
        Ok(Self { attackers, defenders, attack, defense, size_factor })
    }

    /// Parses a row of a table whose required columns start with [`Fight::COLUMNS`].
    ///
    /// If `size_factor` is given, the last of those columns is not read.
    pub(super) fn from_line(line: TableRow<'_>, size_factor: Option<SizeFactor>) -> Result<Self> {
        let attackers = line.parse_required_integer(0)?;
        let defenders = line.parse_required_integer(1)?;
        let attack = line.parse_required_integer(2)?;
        let defense = line.parse_required_integer(3)?;
        let parse_size_factor = || {
            let millionths = line.parse_required_integer(4)?;
            SizeFactor::from_millionths(millionths).ok_or_else(|| {
                line.create_error(format_args!("`size_factor6` is {millionths}; expected millionths from 0 to 1000000"))
            })
        };
        let size_factor = size_factor.map_or_else(parse_size_factor, Ok)?;
        Self::new(attackers, defenders, attack, defense, size_factor).map_err(|error| line.locate_error(error))
    }

    /// Computes each side's losses.
    #[inline]
    pub fn compute_losses(self) -> Losses {
        self.size_factor.resolve_fight(self.attackers, self.defenders, self.attack, self.defense)
    }

    fn resolve_fight(self) -> FightResult {
        let losses = self.compute_losses();
        FightResult { fight: self, attacker_loss: losses.attacker, defender_loss: losses.defender }
    }

    fn is_attacker_win(self) -> bool {
        self.attackers > 0 && self.compute_losses().defender == self.defenders
    }

    fn create_report(self) -> FightReport {
        let is_solvable = self.defense > 0 || self.defenders == 0;
        let minimum =
            is_solvable.then(|| self.size_factor.compute_min_winning_fleet(self.defenders, self.attack, self.defense));
        let smallest_winning_fleet = minimum.filter(|&attackers| Self { attackers, ..self }.is_attacker_win());
        FightReport { result: self.resolve_fight(), attacker_wins: self.is_attacker_win(), smallest_winning_fleet }
    }
}

/// Formats one fight as sentences, and a batch as CSV.
impl fmt::Display for BattleOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single(report) => report.fmt(f),
            Self::Batch(results) => {
                let mut encoder = BatchEncoder::new(false);
                results.iter().for_each(|result| encoder.append_row(result));
                f.write_str(&String::from_utf8_lossy(&encoder.buffer))
            }
        }
    }
}

impl fmt::Display for FightReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_ships = |ships: Ships| say::format_count(ships.into());
        let FightResult { fight, attacker_loss, defender_loss } = self.result;
        let verdict = if self.attacker_wins { "The attacker takes the planet" } else { "The attack fails" };
        writeln!(f, "{verdict}, at sizeFactor {}.", fight.size_factor.to_fraction())?;
        for (side, ships, loss) in
            [("attacker", fight.attackers, attacker_loss), ("defender", fight.defenders, defender_loss)]
        {
            let [loss, ships, survivors] = [loss, ships, ships - loss].map(format_ships);
            writeln!(f, "The {side} loses {loss} of {ships} ships, and keeps {survivors}.")?;
        }
        match self.smallest_winning_fleet {
            Some(ships) => writeln!(f, "The smallest fleet that wins is {}.", format_ships(ships)),
            None => writeln!(f, "No fleet can win."),
        }
    }
}
