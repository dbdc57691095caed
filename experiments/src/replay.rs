//! The `replay` command.

use crate::{Experiment, Host, Run, run::EXPERIMENT_FILE};
use clap::Args;
use serde::{Deserialize, Serialize};
use std::{fmt, fs, path::PathBuf};
use tiltyard_arenas::fleet::{FleetArena, migrate_format_1_rules};
use tiltyard_core::{Arena, Error, Result, refuse};
use tiltyard_reports::{is_viewer, sanitize_text};
use tiltyard_runner::Folder;
pub use tiltyard_studies::replay::Replay;
use tiltyard_studies::replay::StoredMatch;
use tiltyard_studies::say;

/// The arguments of `replay`.
#[derive(Args, Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReplayArgs {
    /// A run directory, or a replay's .json file to draw again
    #[arg(value_name = "DIR|FILE")]
    pub path: PathBuf,
    /// The row of matches.parquet, counted from 0
    #[arg(long, value_name = "N", default_value_t)]
    #[serde(default)]
    pub row: u64,
}

/// The result of the `replay` command.
#[derive(Clone, Debug, Serialize)]
pub struct ReplayResult {
    /// The match, without its timeline.
    #[serde(flatten)]
    pub replay: Replay,
    /// Whether the match was replayed and its outcome equals the recorded outcome.
    pub checked: bool,
    /// The viewer's page, if the game has a viewer.
    pub viewer: Option<PathBuf>,
}

impl ReplayArgs {
    /// Replays the match, and writes its viewer into the run directory or beside the file.
    ///
    /// # Errors
    /// If there is no such match, its format is newer than this program's, or its outcome differs from the stored one.
    pub fn replay_match(&self, host: &Host) -> Result<ReplayResult> {
        let (replay, checked, page) = if self.path.is_file() { self.redraw_file()? } else { self.replay_row(host)? };
        let viewer = replay.story.is_some().then_some(page);
        Ok(ReplayResult { replay: Replay { story: None, ..replay }, checked, viewer })
    }

    fn redraw_file(&self) -> Result<(Replay, bool, PathBuf)> {
        let replay = Replay::read(&self.path)?;
        let path = self.path.with_extension("html");
        if fs::read(&path).is_ok_and(|content| !is_viewer(&content)) {
            refuse!("{} is not a replay page, and would be overwritten; move it, or rename the replay", path.display());
        }
        let map_write_error =
            |error: std::io::Error| Error::io(format!("cannot write {}: {error}", path.display())).with_source(error);
        replay.render_viewer().map_or(Ok(()), |page| fs::write(&path, page).map_err(map_write_error))?;
        Ok((replay, false, path))
    }

    fn replay_row(&self, host: &Host) -> Result<(Replay, bool, PathBuf)> {
        let directory = Folder::open(&self.path)?;
        let mut recording = self.find_stored_match(&directory)?;
        let options = Experiment::read(&self.path.join(EXPERIMENT_FILE))?.options;
        let (arena, _) = host.resolve_arena(&options)?;
        if directory.manifest().format == 1 && host.arena.is_none() && arena.name() == FleetArena.name() {
            migrate_format_1_rules(recording.rules_mut());
        }
        let roster = options.players.iter().map(|player| player.parse()).collect::<Result<Vec<_>>>()?;
        let replay = recording.replay(&*arena, &roster)?;
        let checked = replay.story.is_some() || recording.verify_outcome(&*arena)?;
        let stem = format!("replays/row-{}", self.row);
        replay.render_files(&stem).iter().try_for_each(|(name, content)| Folder::write(&self.path, name, content))?;
        Ok((replay, checked, self.path.join(stem + ".html")))
    }

    fn find_stored_match(&self, directory: &Folder) -> Result<StoredMatch> {
        let mut rows = 0;
        for round in Run::read_rounds(directory)? {
            let mut next = rows..;
            rows += round.plan().matches();
            if self.row < rows
                && let Some(found) = StoredMatch::find(&round, |_, _| next.next() == Some(self.row))?
            {
                return Ok(found);
            }
        }
        refuse!("there is no row {} in {}; its {rows} rows are counted from 0", self.row, self.path.display())
    }
}

impl fmt::Display for ReplayResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Replay { result, arena, rules, varied, deal, .. } = &self.replay;
        let varied: String = say::format_arguments(varied).map(|value| format!(", {value}")).collect();
        let lines = [
            format!("{result}: {}.", self.replay.describe_scores()),
            format!("{arena} ({rules} rules{varied}), seed {}, rotation {}.", deal.seed.0, deal.rotation),
        ];
        lines.iter().try_for_each(|line| writeln!(f, "{}", sanitize_text(line)))?;
        let status =
            if self.checked { "Played again, it ended as recorded" } else { "Shown as recorded, and not played again" };
        writeln!(f, "{status}.")?;
        self.viewer.iter().try_for_each(|page| writeln!(f, "\nReplay: {}", page.display()))
    }
}
