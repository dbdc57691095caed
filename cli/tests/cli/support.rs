//! A temporary directory to run the binary in.

use serde_json::Value;
use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};
use tempfile::TempDir;

/// The repository's root.
pub fn get_repository_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// The `--arena` option that selects the game written by [`TestDirectory::write_game`].
pub const GAME: &str = "--arena 'cmd:python3 -B game.py'";

/// The point estimate of `metric` in a summary.
#[track_caller]
pub fn get_value(summary: &Value, metric: &str) -> f64 {
    summary["metrics"][metric]["value"].as_f64().unwrap()
}

pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `game.py`, whose scores are the Python expression `scores` of `request` and a seeded `rng`.
    pub fn write_game(&self, scores: &str) {
        let script = format!(
            "import json, random, sys\nfor line in sys.stdin:\n    request = json.loads(line)\n    \
             rng = random.Random(line)\n    print(json.dumps({{'scores': {scores}}}), flush=True)\n"
        );
        self.write("game.py", script);
    }

    /// Copies the repository file `from` into this directory, keeping its file name.
    pub fn copy(&self, from: &str) {
        fs::copy(get_repository_root().join(from), self.0.path().join(Path::new(from).file_name().unwrap())).unwrap();
    }

    /// Builds a command for the binary, with `line` split into arguments by shell rules.
    pub fn build_command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tiltyard"));
        command.args(shell_words::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    /// Runs `line`, and asserts that its exit status is `status`.
    #[track_caller]
    pub fn assert_exit_status(&self, status: i32, line: &str) -> Output {
        let output = self.build_command(line).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
        output
    }

    /// Runs `line`, asserts success, and returns its standard output.
    #[track_caller]
    pub fn run_text(&self, line: &str) -> String {
        String::from_utf8(self.assert_exit_status(0, line).stdout).unwrap()
    }

    /// Runs `line` with `--json`, asserts success, and returns its parsed output.
    #[track_caller]
    pub fn run_json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run_text(&format!("{line} --json"))).unwrap()
    }

    /// Runs `line`, and asserts that it exits with `status` and that its error message contains `expected`.
    #[track_caller]
    pub fn assert_error(&self, status: i32, line: &str, expected: &str) {
        let error = String::from_utf8(self.assert_exit_status(status, line).stderr).unwrap();
        assert!(error.contains(expected), "`{line}` should print {expected:?}, but printed:\n{error}");
    }
}
