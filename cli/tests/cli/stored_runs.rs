//! Run directories and replays of every released format open, redraw and replay with the results that they stored.

use crate::support::{TestDirectory, get_repository_root};
use serde_json::Value;
use std::{fs, path::PathBuf};
use tiltyard::{
    Run,
    analysis::MatchTable,
    runner::{FORMAT, Folder},
};

/// Every fixture: a run directory that the release of its format wrote, without the files that `report` redraws.
fn list_fixtures() -> Vec<PathBuf> {
    let list_runs =
        |format| fs::read_dir(get_repository_root().join(format!("cli/tests/cli/fixtures/format-{format}")));
    (1..=FORMAT).flat_map(|format| list_runs(format).unwrap()).map(|entry| entry.unwrap().path()).collect()
}

fn copy_fixture(fixture: &std::path::Path) -> TestDirectory {
    let directory = TestDirectory::new();
    for file in fs::read_dir(fixture).unwrap().flatten() {
        directory.write(&format!("run/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    directory
}

#[test]
fn stored_run_redraws_and_its_journal_has_the_stored_digest() {
    for fixture in list_fixtures() {
        let directory = copy_fixture(&fixture);
        let stored: Value = serde_json::from_str(&directory.read("run/summary.json")).unwrap();
        assert_eq!(directory.run_json("report run"), stored, "{fixture:?}");
        assert!(directory.read("run/report.html").contains(stored["digest"].as_str().unwrap()), "{fixture:?}");
        let rounds = Run::read_rounds(&Folder::open(&directory.path("run")).unwrap()).unwrap();
        assert_eq!(MatchTable::from_rounds(&rounds).unwrap().digest(), stored["digest"], "{fixture:?}");
    }
}

/// `replayed-rows.json` holds what the release printed for `replay --row N --json`, by row.
#[test]
fn stored_rows_replay_with_their_seating_and_scores() {
    for fixture in list_fixtures() {
        let directory = copy_fixture(&fixture);
        let rows: serde_json::Map<String, Value> =
            serde_json::from_str(&directory.read("run/replayed-rows.json")).unwrap();
        assert!(!rows.is_empty(), "{fixture:?}");
        for (row, expected) in rows {
            let replayed = directory.run_json(&format!("replay run --row {row}"));
            for key in ["players", "seats", "result", "deal", "checked"] {
                assert_eq!(replayed[key], expected[key], "{fixture:?}, row {row}, {key}");
            }
        }
    }
}

#[test]
fn format_1_replay_file_opens() {
    let directory = copy_fixture(&get_repository_root().join("cli/tests/cli/fixtures/format-1/match"));
    let summary: Value = serde_json::from_str(&directory.read("run/summary.json")).unwrap();
    assert_eq!(directory.run_json("replay run/replay.json")["result"], summary["findings"][0]["title"]);
}

#[test]
fn format_1_run_is_not_extended() {
    let directory = copy_fixture(&get_repository_root().join("cli/tests/cli/fixtures/format-1/own-game"));
    directory.assert_error(2, "run run/experiment.toml --matches 60 --out run", "another version of Tiltyard");
}
