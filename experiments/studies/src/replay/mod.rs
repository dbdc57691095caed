//! Replays of single matches: rebuilt from a row of a run, checked against the stored result, with no program started.

mod recording;

use crate::say;
pub use recording::StoredMatch;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use std::path::Path;
use tiltyard_core::{Deal, Error, Result, SeatOutcome, Values, refuse};
use tiltyard_input::read_text;
use tiltyard_reports::{REPLAY_FORMAT, render_viewer};

/// The content of a replay file: a match's result, and its timeline (`story`).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    /// The version of the file's format.
    pub format: u32,
    /// The name of the arena.
    pub arena: String,
    /// The name of the rule set.
    pub rules: String,
    /// The values that the match's study varied.
    pub varied: Values,
    /// The seed and the rotation.
    pub deal: Deal,
    /// The label of the player in each seat.
    pub players: Vec<String>,
    /// Every player of the run, in the order that assigns their colours.
    pub roster: Vec<String>,
    /// The outcome of each seat.
    pub seats: Vec<SeatOutcome>,
    /// A sentence that names the winner.
    pub result: String,
    /// The timeline that the viewer draws, if the arena has a viewer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub story: Option<Json>,
}

impl Replay {
    /// The viewer's page, if there is a timeline.
    pub fn render_viewer(&self) -> Option<Vec<u8>> {
        self.story.as_ref().map(|_| render_viewer(&serde_json::json!(self)).into_bytes())
    }

    /// The viewer's page and the replay file, as `STEM.html` and `STEM.json`. Empty if there is no timeline.
    pub fn render_files(&self, stem: &str) -> Vec<(String, Vec<u8>)> {
        let pair_with_json =
            |page| [("html", page), ("json", serde_json::to_vec(self).expect("a replay is plain data"))];
        self.render_viewer()
            .into_iter()
            .flat_map(pair_with_json)
            .map(|(extension, content)| (format!("{stem}.{extension}"), content))
            .collect()
    }

    /// A phrase that lists each seat's score.
    pub fn describe_scores(&self) -> String {
        let describe_seat = |(index, (player, seat)): (usize, (&String, &SeatOutcome))| match &seat.fault {
            Some(fault) => format!("{player} in seat {index} forfeits (it {fault})"),
            None if seat.score.abs() >= 1e4 => {
                format!("{player} in seat {index} scores {}", say::format_number(seat.score))
            }
            None => format!("{player} in seat {index} scores {}", (seat.score * 1e4).round() / 1e4),
        };
        say::format_list(self.players.iter().zip(&self.seats).enumerate().map(describe_seat))
    }

    /// Reads a replay file.
    pub fn read(path: &Path) -> Result<Self> {
        let map_parse_error = |error: serde_json::Error| {
            let path = path.display();
            Error::invalid_input(format!(
                "{path} is not a replay file ({error}); name a run directory, or a replay's .json file"
            ))
        };
        let document: Json = serde_json::from_str(&read_text(path)?).map_err(map_parse_error)?;
        if let Some(format) = document["format"].as_u64().filter(|&format| format > REPLAY_FORMAT.into()) {
            let path = path.display();
            refuse!(
                "{path} is in replay format {format}, newer than this program's {REPLAY_FORMAT}; upgrade Tiltyard to open it"
            );
        }
        serde_json::from_value(document).map_err(map_parse_error)
    }
}
