//! `verify`: compares the engine with results recorded from the real game.

mod games;
mod tables;

use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use std::{fmt, path::PathBuf};
use tiltyard_core::conquest::{Rules, TOKEN, Tokens};
use tiltyard_core::{Result, refuse};
use tiltyard_input::read_text;
use tiltyard_studies::say;

/// The arguments of `verify`.
#[derive(Args, Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VerifyArgs {
    /// Recorded fights, planets, production or journeys (CSV), or games (JSON Lines); see docs/verify.md
    pub file: PathBuf,
}

/// The result of comparing a file of records with the engine.
#[derive(Clone, Debug, Serialize)]
pub struct Verification {
    /// The kind of record: `fights`, `planets`, `production steps`, `journeys` or `games`.
    pub kind: &'static str,
    /// The number of rows or games checked.
    pub checked: usize,
    /// The number of game steps replayed.
    pub steps: usize,
    /// The first difference in each row or game that has one.
    pub differences: Vec<Difference>,
    /// The table's columns that were not read.
    pub ignored_columns: Vec<String>,
}

/// The first field in which a record differs from the engine.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Difference {
    /// The line of the file, from 1.
    pub line: u64,
    /// The game's name, if it has one.
    pub game: Option<String>,
    /// The game's step, from 0.
    pub step: Option<usize>,
    /// The name of the field.
    pub field: String,
    /// The recorded value.
    pub expected: Json,
    /// The engine's value.
    pub actual: Json,
    /// The reason for a rejection, if only the record or only the engine rejected the action.
    pub cause: Option<String>,
}

type Comparison = std::result::Result<(), Box<Difference>>;

fn compare_field<T: PartialEq + Serialize>(field: impl fmt::Display, expected: T, actual: T) -> Comparison {
    if expected == actual {
        return Ok(());
    }
    Err(Box::new(Difference {
        field: field.to_string(),
        expected: json!(expected),
        actual: json!(actual),
        ..Difference::default()
    }))
}

impl VerifyArgs {
    /// Checks every row or game.
    ///
    /// # Errors
    /// If the file cannot be read, is malformed, has an unknown kind of record, or has no records.
    pub fn verify_records(&self) -> Result<Verification> {
        let name = self.file.display().to_string();
        let text = read_text(&self.file)?;
        if text.trim().is_empty() {
            refuse!("{name} is empty; expected a CSV table or JSON Lines of games");
        }
        // JSON after a comment or inside an array must get a JSON error, not one about missing columns.
        let mut first_lines = text.trim_start().lines().take(3);
        let is_json = first_lines.any(|line| line.trim_start_matches([' ', '\t', '[']).starts_with('{'));
        let verification =
            if is_json { games::verify_games(&name, &text) } else { tables::verify_table(&name, &text) }?;
        if verification.checked == 0 {
            refuse!("{name} has a header but no rows, so there is nothing to verify");
        }
        Ok(verification)
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_LISTED_DIFFERENCES: usize = 50;
        let format_count = |count: usize| say::format_count(count as u64);
        let steps =
            if self.steps > 0 { format!(" ({} steps replayed)", format_count(self.steps)) } else { String::new() };
        let matching = format_count(self.checked - self.differences.len());
        writeln!(f, "{matching} of {} {} match{steps}.", format_count(self.checked), self.kind)?;
        if !self.ignored_columns.is_empty() {
            writeln!(f, "Ignored columns: {}.", self.ignored_columns.join(", ").replace(char::is_control, " "))?;
        }
        self.differences.iter().take(MAX_LISTED_DIFFERENCES).try_for_each(|difference| writeln!(f, "{difference}"))?;
        match self.differences.len().saturating_sub(MAX_LISTED_DIFFERENCES) {
            0 => Ok(()),
            omitted_count => writeln!(f, "And {} more; --json lists them all.", format_count(omitted_count)),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        self.game.iter().try_for_each(|game| write!(f, ", game {}", json!(game)))?;
        self.step.iter().try_for_each(|step| write!(f, ", step {step}"))?;
        write!(f, ": {}: expected {}, actual {}", self.field, self.expected, self.actual)?;
        self.cause.iter().try_for_each(|cause| write!(f, " (refused: {})", cause.replace(char::is_control, " ")))
    }
}

/// The unit of token amounts in a deployment's records. The alphas and the beta used whole tokens.
fn get_token_unit(rules: &Rules) -> Tokens {
    if rules.is_live() { 1 } else { TOKEN }
}
