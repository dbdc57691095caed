//! The options that all studies share.

use super::Expectation;
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use std::path::PathBuf;
use tiltyard_core::Value;
use tiltyard_runner::Shard;
use tiltyard_studies::{
    assignments::{self, parse_assignment},
    setup::{Setup, SetupOptions},
};

/// The options of every study.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[command(about = None, long_about = None, next_help_heading = "Options of every study")]
#[serde(default)]
pub struct Options {
    /// The game: conquest, fleet, waves, or cmd:COMMAND for your own [default: conquest]
    #[arg(long)]
    pub arena: Option<String>,
    /// A named rule set, or a file that extends one; see `list rules`
    #[arg(long, value_name = "NAME|FILE")]
    pub rules: Option<String>,
    /// Change a parameter of the game, or LABEL.KEY of a player; repeatable; see `list parameters`
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    #[serde(with = "assignments")]
    #[schemars(with = "Map<String, Json>")]
    pub set: Vec<(String, Value)>,
    /// A player, as [LABEL=]BOT[:KEY=VALUE,…] or [LABEL=]cmd:COMMAND; repeatable; see `list players`
    #[arg(long = "player", value_name = "PLAYER")]
    pub players: Vec<String>,
    /// Matches in all, rounded up to whole seeds; a maximum for studies that stop early
    #[arg(long, value_name = "N")]
    pub matches: Option<u64>,
    /// The source of all randomness [default: 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Play only shard I of N, counted from 0; `merge` joins the shards
    #[arg(long, value_name = "I/N")]
    #[schemars(with = "Option<String>")]
    pub shard: Option<Shard>,
    /// Players in a match of your own game [default: 2 in `tournament` and `balance`, else all who are named]
    #[arg(long, value_name = "N")]
    pub seats: Option<usize>,
    /// Time for each answer of an external program [default: 5 for a bot, 30 for a game]
    #[arg(long, value_name = "SECONDS")]
    pub time_limit: Option<f64>,
    /// Threads to play on; results do not depend on it [default: one per core]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
    /// The run directory [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Reuse the matches in --out without replaying a sample, for a program that is not repeatable from its seed
    #[arg(long)]
    pub no_recheck: bool,
    /// Write the charts as PNG too
    #[arg(long)]
    pub png: bool,
    /// The directory that relative paths start from and external programs run in [default: the file's own]
    #[arg(skip)]
    pub directory: Option<PathBuf>,
    /// Bands that metrics must stay in. A clear breach gives exit status 1.
    #[arg(skip)]
    pub expect: Vec<Expectation>,
}

impl Options {
    /// The options that give `setup`, with every default and rule file expanded.
    pub fn from_setup(setup: &Setup) -> Self {
        let SetupOptions { rules, set, players, seed, seats, time_limit, directory, .. } = setup.to_options();
        Self {
            arena: Some(setup.arena.name()),
            rules,
            set,
            players,
            seed,
            seats,
            time_limit,
            directory,
            ..Self::default()
        }
    }

    /// The subset that selects the game, the rules, the players and the seed.
    pub fn to_setup_options(&self) -> SetupOptions {
        let Self { arena, rules, set, players, seed, seats, time_limit, directory, .. } = self.clone();
        SetupOptions { arena, rules, set, players, seed, seats, time_limit, directory, ..SetupOptions::default() }
    }
}
