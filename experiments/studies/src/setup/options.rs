//! The unchecked options from which a [`Setup`](super::Setup) is built.

use crate::command::{format_command, format_option};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};
use tiltyard_core::{Result, Value, refuse};
use tiltyard_runner::CancellationToken;

/// The options that select the rules, the players and the seed. Each corresponds to the flag of the same name.
#[derive(Clone, Debug, Default)]
pub struct SetupOptions {
    /// The `--arena` value of suggested commands. `None` for the default arena.
    pub arena: Option<String>,
    /// A rule set's name, or a rule file.
    pub rules: Option<String>,
    /// Parameter overrides.
    pub set: Vec<(String, Value)>,
    /// Player specifications.
    pub players: Vec<String>,
    /// The run's seed.
    pub seed: Option<u64>,
    /// Seats in a match of a user's own game.
    pub seats: Option<usize>,
    /// Seconds that an external program has for each answer.
    pub time_limit: Option<f64>,
    /// The base of relative paths, and the working directory of external programs.
    pub directory: Option<PathBuf>,
    /// A hash of the calling program's game code, if the arena's version does not cover it.
    pub fingerprint: u64,
    /// Cancels external programs and long computations.
    pub cancellation: CancellationToken,
}

impl SetupOptions {
    /// Resolves a path that the user gave against [`SetupOptions::directory`].
    pub fn resolve_path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.directory.as_deref().unwrap_or(Path::new("")).join(path)
    }

    /// The timeout for each answer of an external program.
    ///
    /// # Errors
    /// If `time_limit` is out of range.
    pub fn get_timeout(&self, default_seconds: f64) -> Result<Duration> {
        match self.time_limit.unwrap_or(default_seconds) {
            seconds @ 0.01..=86_400.0 => Ok(Duration::from_secs_f64(seconds)),
            seconds => refuse!("--time-limit must be from 0.01 to 86400 seconds, not {seconds}"),
        }
    }

    /// A `tiltyard` command line made of `arguments` followed by these options.
    pub fn format_command(&self, arguments: impl IntoIterator<Item = impl ToString>) -> String {
        let options = itertools::chain!(
            self.arena.clone().map(|arena| ("arena", arena)),
            self.rules.clone().map(|rules| ("rules", rules)),
            self.set.iter().map(|(name, value)| ("set", format!("{name}={}", value.to_literal()))),
            self.players.iter().map(|player| ("player", player.clone())),
            self.seed.map(|seed| ("seed", seed.to_string())),
            self.seats.map(|seats| ("seats", seats.to_string())),
            self.time_limit.map(|seconds| ("time-limit", seconds.to_string())),
        );
        let options = options.flat_map(|(long, value)| format_option(long, value));
        format_command(arguments.into_iter().map(|argument| argument.to_string()).chain(options))
    }
}
