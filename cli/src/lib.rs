//! The `tiltyard` command: a thin front end over the library.

mod commands;
mod output;
mod signals;

use clap::FromArgMatches;
use commands::{Cli, Command, build_command_line};
use output::CheckOutcome;
use std::ffi::OsString;
use tiltyard::{ErrorKind, Host, Result};

fn dispatch_command(arguments: Vec<OsString>, host: &Host) -> Result<CheckOutcome> {
    let matches = build_command_line().get_matches_from(arguments);
    let output = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).output;
    match tiltyard::command::parse_experiment(&matches) {
        Some(experiment) => commands::run_study(&experiment, host, output),
        None => Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).execute(host, output),
    }
}

/// Executes a command line, whose first argument is the program name, and returns the exit status.
///
/// With a [`Host::arena`], every study and `list` is about that game, which gives it a whole command of its own.
pub fn main(arguments: Vec<OsString>, host: &Host) -> u8 {
    match dispatch_command(arguments, host) {
        Ok(CheckOutcome::Passed) => 0,
        Ok(CheckOutcome::Failed) => 1,
        Err(error) => {
            output::print_note(&format!("error: {error}"));
            match error.kind() {
                ErrorKind::Interrupted => signals::INTERRUPTED_STATUS,
                kind if kind.is_input_error() => 2,
                _ => 3,
            }
        }
    }
}
