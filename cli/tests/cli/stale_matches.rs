//! Stored matches are never reused after the program that played them has changed.

use crate::support::{GAME, TestDirectory, get_value};
use std::{collections::BTreeMap, fs, path::PathBuf};

/// A game in which `a` wins with the probability in `settings.py`, a module that the command does not name.
fn create_game_directory(win_probability: f64) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_game(
        "[int((name == 'a') == a_wins) for a_wins in [rng.random() < __import__('settings').get_probability(request)] \
          for name in request['players']]",
    );
    set_probability(&directory, &win_probability.to_string());
    directory
}

fn set_probability(directory: &TestDirectory, expression: &str) {
    directory.write("settings.py", format!("def get_probability(request):\n    return {expression}\n"));
}

fn read_files(directory: &TestDirectory, name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let files =
        walkdir::WalkDir::new(directory.path(name)).into_iter().flatten().filter(|entry| entry.path().is_file());
    files.map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap())).collect()
}

#[test]
fn run_without_out_never_reuses_external_matches() {
    let directory = create_game_directory(0.9);
    directory.run_json(&format!("tournament a b --matches 2000 {GAME}"));
    assert_eq!(directory.run_json(&format!("duel a b --matches 5000 {GAME}"))["verdict"], "better");
    set_probability(&directory, "0.1");
    let summary = directory.run_json(&format!("tournament a b --matches 2400 {GAME}"));
    assert!((get_value(&summary, "score.a") - 0.1).abs() < 0.02);
    assert_eq!(directory.run_json(&format!("duel a b --matches 10000 {GAME}"))["verdict"], "not_better");
}

#[test]
fn run_with_out_refuses_matches_that_no_longer_repeat_and_changes_no_file() {
    for study in ["tournament a b", "duel a b", "tune x=0..1 --target score.a=0.5"] {
        let directory = create_game_directory(0.9);
        directory.run_json(&format!("{study} --matches 1000 --out run {GAME}"));
        let files = read_files(&directory, "run");
        set_probability(&directory, "0.8");
        for matches in [1000, 1200] {
            directory.assert_error(2, &format!("{study} --matches {matches} --out run {GAME}"), "--no-recheck");
            assert!(read_files(&directory, "run") == files, "{study}");
        }
    }
}

#[test]
fn change_at_one_point_of_a_sweep_is_detected() {
    let directory = create_game_directory(1.0);
    let command = format!("sweep x=1..400:400:int --matches 1600 --out run {GAME}");
    directory.run_json(&command);
    set_probability(&directory, "float(request['params']['x'] != 333)");
    directory.assert_error(2, &command, "differ from those that the game and bots play now");
}

#[test]
fn fix_of_a_rare_forfeit_is_detected() {
    let directory = TestDirectory::new();
    directory.write_game("[None if request['seed'] % 997 == __import__('settings').CRASH else 1, 0]");
    let command = format!("tournament a b --matches 6000 --out run {GAME}");
    directory.write("settings.py", "CRASH = 5");
    assert!(directory.run_json(&command)["faults"]["a"].as_u64() > Some(0));
    directory.write("settings.py", "CRASH = None");
    directory.assert_error(2, &command, "was a forfeit and is now 1");
}

#[test]
fn no_recheck_extends_and_merges_runs_of_a_program_that_is_not_repeatable() {
    let directory = TestDirectory::new();
    directory.write_game("[random.random(), random.random()]");
    let command = format!("tournament a b {GAME}");
    directory.run_json(&format!("{command} --matches 100 --out run"));
    directory.assert_error(2, &format!("{command} --matches 200 --out run"), "not repeatable");
    assert_eq!(directory.run_json(&format!("{command} --matches 200 --out run --no-recheck"))["matches"], 200);
    for shard in 0..2 {
        directory.run_json(&format!("{command} --matches 100 --shard {shard}/2 --out s{shard}"));
    }
    directory.assert_error(2, "merge s0 s1 --out merged", "--no-recheck");
    assert_eq!(directory.run_json("merge s0 s1 --out merged --no-recheck")["matches"], 100);
}

#[test]
fn merge_refuses_shards_that_disagree_and_an_output_that_holds_other_matches() {
    let directory = create_game_directory(0.9);
    let play_shard = |index: u32, name: &str| {
        directory.run_json(&format!("tournament a b --matches 2000 --shard {index}/2 --out {name} {GAME}"))
    };
    play_shard(0, "old0");
    play_shard(1, "old1");
    directory.run_json("merge old0 old1 --out merged");
    set_probability(&directory, "0.1");
    play_shard(0, "new0");
    play_shard(1, "new1");
    directory.assert_error(2, "merge old0 new1 --out mixed", "new1 (shard 1/2) against old0 (shard 0/2)");
    directory.assert_error(2, "merge new0 new1 --out merged", "holds matches that differ");
    assert!((get_value(&directory.run_json("merge new0 new1 --out fresh"), "score.a") - 0.1).abs() < 0.02);
}

#[test]
fn failed_repeat_or_extension_leaves_the_finished_run_whole() {
    let directory = create_game_directory(0.9);
    let command = format!("tournament a b --out run {GAME}");
    let summary = directory.run_json(&format!("{command} --matches 200"));
    let files = read_files(&directory, "run");
    directory.write("settings.py", "def (");
    for options in ["--matches 200", "--matches 400", "--matches 400 --no-recheck"] {
        directory.assert_error(3, &format!("{command} {options}"), "SyntaxError");
        assert!(read_files(&directory, "run") == files, "{options}");
    }
    assert_eq!(directory.run_json("report run"), summary);
    directory.run_json("replay run --row 199");
}

#[test]
fn failure_prints_a_command_that_resumes_the_run() {
    let directory = create_game_directory(0.9);
    directory.write("study.toml", "study = 'tournament'\narena = 'cmd:python3 -B game.py'\nmatches = 600");
    let expected = directory.run_json("run study.toml --out whole");
    for command in [format!("tournament a b --matches 600 {GAME}"), "run study.toml".to_owned()] {
        set_probability(&directory, "0.9 if request['seed'] % 100 else 1 / 0");
        let error = String::from_utf8(directory.assert_exit_status(3, &command).stderr).unwrap();
        set_probability(&directory, "0.9");
        let resume_command = error.lines().last().unwrap().trim().strip_prefix("tiltyard ").unwrap();
        let output = directory.assert_exit_status(0, &format!("{resume_command} --json"));
        assert!(String::from_utf8_lossy(&output.stderr).contains("Resuming runs/"), "{resume_command}");
        assert_eq!(serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["digest"], expected["digest"]);
    }
}
