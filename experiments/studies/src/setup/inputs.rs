//! Hashes of a setup's external inputs: the files that its rules name, and those that its commands name.

use super::Setup;
use itertools::Itertools;
use std::{fs, path::Path};
use tiltyard_core::{Parameter, Player, Range, Result, Rules, Value, refuse};
use xxhash_rust::xxh3::Xxh3;

impl Setup {
    /// A hash of the files that the rules name.
    pub fn hash_rule_files(&self) -> Result<u64> {
        let mut hasher = Xxh3::new();
        for path in self.list_rule_files(&self.rules)? {
            if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
                refuse!(
                    InaccessiblePath: "{path} is a pipe or a device, and resuming or replaying a study reads it again; \
                     save its content to a regular file and name that"
                );
            }
            hasher.update(&fs::read(path).unwrap_or_default());
        }
        Ok(hasher.digest())
    }

    /// The paths of the files that `rules` name.
    ///
    /// # Errors
    /// If the game's parameters come from one of them, and it cannot be read.
    pub fn list_rule_files<'a>(&self, rules: &'a Rules) -> Result<Vec<&'a str>> {
        // This runs for every bout, so avoid building the parameter declarations when no value can be a path.
        if !rules.set.values().any(|value| matches!(value, Value::Text(_))) {
            return Ok(Vec::new());
        }
        let get_path = |parameter: Parameter| match (parameter.range, rules.set.get(&parameter.name)) {
            (Range::File, Some(Value::Text(path))) if !path.is_empty() => Some(path.as_str()),
            _ => None,
        };
        Ok(self.arena.parameters(rules)?.into_iter().filter_map(get_path).collect())
    }

    /// The external commands that playing would start.
    pub fn list_commands(&self) -> Vec<&str> {
        self.arena.command().into_iter().chain(self.players.iter().filter_map(Player::get_command)).unique().collect()
    }

    /// A hash of the files that those commands name.
    pub(super) fn hash_programs(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for arguments in self.list_commands().iter().map(|command| shell_words::split(command).unwrap_or_default()) {
            let files = arguments.iter().enumerate().filter(|&(index, argument)| index == 0 || !is_output(argument));
            for file in files.map(|(_, argument)| self.options.resolve_path(argument)).filter(|file| file.is_file()) {
                hasher.update(&fs::read(file).unwrap_or_default());
            }
        }
        hasher.digest()
    }
}

/// Whether a command's argument looks like a file that it writes, whose growth must not stop a run from resuming.
fn is_output(argument: &str) -> bool {
    Path::new(argument)
        .extension()
        .is_none_or(|extension| ["log", "txt", "out", "err", "jsonl", "pid"].iter().any(|known| extension == *known))
}
