//! The `battle fleet` calculator: the odds, losses and loot of one battle.

mod display;
mod distribution;
mod file;
mod forecast;
mod min_win;
mod paste;
mod round_report;
mod runs;

use super::GameConfig;
use clap::Args;
pub use forecast::Forecast;
use paste::{ParsedFleet, SkippedText, parse_fleets};
use runs::Sampler;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use tiltyard_core::fleet::{Battle, BuilderGame, BySide, Fleet, Planet, Side, Technology};
use tiltyard_core::{Result, Value, refuse};
use tiltyard_input::read_document_text;
use tiltyard_runner::{CancellationToken, build_thread_pool};
use tiltyard_studies::{
    assignments::{self, parse_assignment},
    say,
    setup::{Setup, SetupOptions},
};

const MAX_RUNS: u64 = 1_000_000_000;

/// The arguments of `battle fleet`.
#[derive(Args, Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct FleetBattle {
    /// The battle, as JSON or TOML
    #[arg(required_unless_present = "attacker")]
    pub file: Option<PathBuf>,
    /// An attacking fleet, as text or a text file: "1000 light fighter, 50 cruiser, 16-15-16"; repeat for allies
    #[arg(long, value_name = "FLEET", allow_hyphen_values = true)]
    pub attacker: Vec<String>,
    /// A defending fleet, the planet's own first, which may list its stock too: "800 RL, 1.2m metal"
    #[arg(long, value_name = "FLEET", allow_hyphen_values = true)]
    pub defender: Vec<String>,
    /// The planet's daily production, which Defense Technology protects: "90k metal, 40k crystal"
    #[arg(long, value_name = "RESOURCES")]
    pub production: Option<String>,
    /// mwarfare, mwarfare-s2, classic, ogamex, or a rule file [default: mwarfare]
    #[arg(long, value_name = "NAME|FILE")]
    pub rules: Option<String>,
    /// Change a value, such as cruiser.attack=450 or rebuild=0.5; repeatable; see `list parameters --arena fleet`
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    #[serde(deserialize_with = "assignments::deserialize")]
    pub set: Vec<(String, Value)>,
    /// A table of units [default: OGame's]
    #[arg(long, value_name = "FILE.csv")]
    pub units: Option<String>,
    /// A table of rapidfire [default: OGame's classic one; OGameX's under ogamex]
    #[arg(long, value_name = "FILE.csv")]
    pub rapidfire: Option<String>,
    /// Battles to fight [default: 10,000, or fewer if they would take over a second]
    #[arg(long, value_name = "N")]
    pub runs: Option<u64>,
    /// Find the smallest multiple of the attacking fleet that wins this share of battles, such as 0.95
    #[arg(long, value_name = "SHARE")]
    pub min_win: Option<f64>,
    /// Show one battle round by round too
    #[arg(long)]
    pub report: bool,
    /// The source of all randomness [default: 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Threads to fight on, which never change the result [default: one a core]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
}

impl FleetBattle {
    /// Fights the battle repeatedly, and summarizes the runs.
    ///
    /// # Errors
    /// If a file, a fleet or an option is invalid, the battle exceeds a limit, or `cancellation` is cancelled.
    pub fn simulate_battle(&self, cancellation: &CancellationToken) -> Result<Forecast> {
        if let Some(runs) = self.runs.filter(|runs| !(1..=MAX_RUNS).contains(runs)) {
            refuse!("--runs must be from 1 to {}, not {runs}", say::format_count(MAX_RUNS));
        }
        build_thread_pool(self.threads)?.install(|| self.compute_forecast(cancellation))
    }

    fn compute_forecast(&self, cancellation: &CancellationToken) -> Result<Forecast> {
        let tables = [("units", &self.units), ("rapidfire", &self.rapidfire)];
        let tables = tables.into_iter().filter_map(|(name, path)| Some((name.to_owned(), Value::Text(path.clone()?))));
        let set = self.set.iter().cloned().chain(tables).collect();
        let options = SetupOptions { rules: self.rules.clone(), set, ..SetupOptions::default() };
        let rules = Setup::for_arena(std::sync::Arc::new(super::FleetArena), &options)?.rules;
        let game = GameConfig::new(&rules)?.builder_game;
        let mut skipped = Vec::new();
        let (mut fleets, planet) = self.read_sides(&game, &mut skipped)?;
        if !fleets.attacker.iter().flat_map(|fleet| &fleet.units).any(|&(_, count)| count > 0) {
            refuse!(
                "the attacker has no ships; give some, as in --attacker \"100 cruiser\" or under `attackers` in a file"
            );
        }
        let seed = self.seed.unwrap_or(1);
        let mut min_win = None;
        if let Some(target) = self.min_win {
            // The search uses a different seed, so that the reported odds have no selection bias.
            let sampler = Sampler { seed: !seed, cancellation };
            min_win = Some(min_win::search_multiple(&game, &fleets, target, sampler, self.runs)?);
        }
        if let Some(multiple) = min_win.and_then(|result| result.multiple) {
            fleets = min_win::scale_side(&fleets, Side::Attacker, multiple);
        }
        let battle = Battle::new(&game.rules, &game.table, &fleets)?;
        let runs = self.runs.unwrap_or_else(|| runs::choose_default_run_count(&battle));
        let mut forecast = Forecast::from_runs(&game, &fleets, &planet, &battle, Sampler { seed, cancellation }, runs)?;
        forecast.skipped = skipped;
        forecast.min_win = min_win;
        forecast.report = self
            .report
            .then(|| round_report::RoundReport::from_seed(&game.table, &planet, &battle, seed))
            .transpose()?;

        let is_researched = |technology: &Technology| {
            fleets.attacker.iter().chain(&fleets.defender).any(|fleet| fleet.research.get_level(*technology) > 0.0)
        };
        let unused_research = Technology::ALL.into_iter().filter(|technology| {
            is_researched(technology)
                && *technology != Technology::Hyperspace
                && !game.rules.technologies.contains(technology)
        });
        let unused_research = say::format_list(unused_research.map(Technology::name));
        let builder_settings = say::format_list(
            Technology::ALL.map(Technology::name).into_iter().filter(|name| rules.set.contains_key(*name)),
        );
        let is_undefended = battle.get_stacks(Side::Defender).is_empty();
        let notes = [
            (is_undefended, "the defender has no units, so no round is fought.".to_owned()),
            (!is_undefended && !forecast.has_losses(), "no unit was destroyed in any of these battles.".to_owned()),
            (
                !unused_research.is_empty(),
                format!("{unused_research} research does nothing under {} rules; see --rules.", game.rules.name),
            ),
            (
                !builder_settings.is_empty(),
                format!("setting {builder_settings} is for builders; here each fleet lists its own research."),
            ),
            (
                self.runs.is_none() && runs < 100,
                "a battle this large is fought few times; raise --runs to narrow the intervals.".to_owned(),
            ),
            (super::parameters::get_file_path(&rules, "units").is_none(), super::SUBSTITUTE_UNITS_NOTE.to_owned()),
        ];
        forecast.notes = notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect();
        Ok(forecast)
    }

    /// Reads the fleets and planet of the battle file and of the command line. Appends unused text to `skipped`.
    fn read_sides(&self, game: &BuilderGame, skipped: &mut Vec<SkippedText>) -> Result<(BySide<Vec<Fleet>>, Planet)> {
        let (mut fleets, mut planet) =
            self.file.as_ref().map(|path| file::read_battle(game, path, skipped)).transpose()?.unwrap_or_default();
        for (side, arguments) in [(Side::Attacker, &self.attacker), (Side::Defender, &self.defender)] {
            for argument in arguments {
                let (source, text) = match Path::new(argument) {
                    path if path.exists() && !path.is_dir() => (argument.clone(), read_document_text(path)?),
                    _ => (format!("--{side}"), argument.clone()),
                };
                if source == *argument && text.trim().is_empty() {
                    refuse!("the --{side} file {source} is empty; expected a list of units, such as `50 cruiser`");
                }
                for ParsedFleet { mut fleet, resources } in parse_fleets(game, side, &source, &text, skipped)? {
                    match side {
                        Side::Attacker => fleet.carrying = resources.compute_total(),
                        Side::Defender => planet.resources += resources,
                    }
                    fleets[side].push(fleet);
                }
            }
        }
        if fleets.defender.is_empty() {
            refuse!("there is no defender; give --defender, or `defenders` in a file (it may list no units)");
        }
        let production = self.production.as_deref().unwrap_or_default();
        for ParsedFleet { fleet, resources } in parse_fleets(game, Side::Defender, "--production", production, skipped)?
        {
            if fleet != Fleet::default() {
                refuse!(
                    "--production lists units or research; expected only resources, as in \"90k metal, 40k crystal\""
                );
            }
            planet.production += resources;
        }
        Ok((fleets, planet))
    }
}
