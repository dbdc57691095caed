//! The identity of the run in a directory, and its compatibility with another run.

use super::{Folder, MANIFEST_FILE};
use crate::Shard;
use serde::{Deserialize, Serialize};
use std::path::Path;
use tiltyard_core::{Result, SeatOrder, refuse};

/// The version of the run directory's format.
pub const FORMAT: u32 = 2;

/// The content of `run.json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// The value of [`FORMAT`] in the release that wrote the manifest.
    pub format: u32,
    /// A hash of the experiment, excluding its number of matches and its shard.
    pub experiment: String,
    /// The arena's version.
    pub engine: String,
    /// A hash of the files that the rules name.
    pub files: u64,
    /// A hash of the files that external commands name.
    pub programs: u64,
    /// The shard of the experiment, or `None` for all of it.
    pub shard: Option<Shard>,
    /// A hash of the results of the sample that every shard of an external game or bot plays.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample_digest: Option<String>,
    /// The number of matches requested.
    pub matches: u64,
    /// Whether every result has been written.
    pub finished: bool,
}

impl Default for Manifest {
    fn default() -> Self {
        Self {
            format: FORMAT,
            experiment: String::new(),
            engine: String::new(),
            files: 0,
            programs: 0,
            shard: None,
            sample_digest: None,
            matches: 0,
            finished: false,
        }
    }
}

impl Manifest {
    /// Reads a run directory's manifest.
    ///
    /// # Errors
    /// If `directory` is not a run directory, or a later version wrote it.
    pub fn read(directory: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct FormatHeader {
            format: u32,
        }
        let FormatHeader { format } = Folder::read_json(directory, MANIFEST_FILE)?;
        if format > FORMAT {
            let directory = directory.display();
            refuse!(
                "{directory} is in run format {format}, newer than this program's {FORMAT}; upgrade Tiltyard to open it"
            );
        }
        Folder::read_json(directory, MANIFEST_FILE)
    }

    /// How the run seated three or more players. Format 1 only rotated them.
    pub(super) fn get_seat_order(&self) -> SeatOrder {
        if self.format == 1 { SeatOrder::Listed } else { SeatOrder::Shuffled }
    }

    /// Describes why matches played under `self` cannot be combined with those played under `other`, if they cannot.
    pub fn find_mismatch(&self, other: &Self) -> Option<&'static str> {
        [
            (self.format != other.format, "matches played by another version of Tiltyard"),
            (self.experiment != other.experiment, "another experiment"),
            (self.engine != other.engine, "matches played by another version of the game"),
            (self.files != other.files, "matches played with other content in a file that the rules name"),
            (self.programs != other.programs, "matches played by a program that has changed since"),
        ]
        .into_iter()
        .find_map(|(differs, reason)| differs.then_some(reason))
    }
}
