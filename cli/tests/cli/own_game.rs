//! A user's own game, through `--arena cmd:`.

use crate::support::{GAME, TestDirectory, get_value};

/// The `--arena` option that selects the game in `toy.py`.
pub const TOY: &str = "--arena 'cmd:python3 toy.py'";

pub fn create_toy_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.copy("cli/tests/cli/fixtures/toy.py");
    directory
}

#[test]
fn a_sweep_finds_where_a_known_curve_crosses_its_target() {
    let summary = create_toy_directory().run_json(&format!("sweep x=0..1:5 --target x=0.6 --matches 1000 {TOY}"));
    assert_eq!(summary["points"].as_array().unwrap().len(), 5);
    assert_eq!(summary["points"][1]["params"]["x"], 0.25);
    let crossing = &summary["crossings"][0]["at"][0];
    assert!((crossing["value"].as_f64().unwrap() - 0.6).abs() < 0.02, "{crossing}");
}

#[test]
fn example_game_score_rises_with_sword_damage() {
    let directory = TestDirectory::new();
    directory.copy("examples/duel_game.py");
    let game = "--arena 'cmd:python3 duel_game.py' --player knight --player archer";
    let summary = directory.run_json(&format!("sweep sword_damage=4,16 --matches 400 {game}"));
    let get_score = |point: usize| summary["points"][point]["metrics"]["score.knight"]["value"].as_f64().unwrap();
    assert!(get_score(0) < 0.2 && get_score(1) > 0.8);
}

#[test]
fn metrics_first_reported_mid_run_give_one_digest_on_any_thread_count() {
    let directory = create_toy_directory();
    let runs = [1, 2, 7]
        .map(|threads| directory.run_json(&format!("tournament a bb ccc --matches 600 --threads {threads} {TOY}")));
    assert!(runs.iter().all(|run| run["digest"] == runs[0]["digest"] && run["metrics"] == runs[0]["metrics"]));
    assert_eq!(runs[0]["metrics"]["rare"]["value"], 1.0);
}

#[test]
fn a_failing_game_stops_the_run_with_its_cause_and_the_run_resumes() {
    let directory = create_toy_directory();
    let command = format!("tournament a bb --matches 400 {TOY}");
    let whole = directory.run_json(&format!("{command} --out whole"));
    for (failure, cause) in [
        (r#"{"scores": ["won", 0]}"#, "expected a number;"),
        ("dies", "the dragon is missing"),
        ("hangs", "no answer within"),
        ("floods", "over the limit"),
        ("hello", "answered `hello`"),
        (r#"{"scores": [1]}"#, "expected 2"),
        (r#"{"scores": [1, 0], "metrics": {"x": "high"}}"#, "returned \"high\" for the metric `x`"),
    ] {
        directory.write("broken", failure);
        let limit = if failure == "hangs" { "--time-limit 1" } else { "" };
        directory.assert_error(3, &format!("{command} {limit} --out run"), cause);
    }
    std::fs::remove_file(directory.path("broken")).unwrap();
    assert_eq!(directory.run_json(&format!("{command} --out run"))["digest"], whole["digest"]);
}

#[test]
fn null_score_is_a_forfeit_and_adds_no_points() {
    let directory = TestDirectory::new();
    directory.write_game(
        "[None if name == 'flaky' and rng.random() < 0.1 else 100 + rng.random() for name in request['players']]",
    );
    let summary = directory.run_json(&format!("tournament steady flaky --matches 2000 {GAME}"));
    assert!((160..=240).contains(&summary["faults"]["flaky"].as_u64().unwrap()), "{}", summary["faults"]);
    assert_eq!(summary["faults"]["steady"], 0);
    assert!((get_value(&summary, "score.steady") - 0.55).abs() < 0.03);
    assert!(get_value(&summary, "points.flaky") > 100.0);
}

#[test]
fn identical_players_score_alike_whatever_the_order_in_which_they_are_named() {
    let directory = TestDirectory::new();
    directory.write_game(
        "[rng.gauss(0, 1) - 9 * (name == 'weak') + 2 * (request['players'][seat - 1] == 'weak') \
          for seat, name in enumerate(request['players'])]",
    );
    for players in ["ann bob weak", "bob ann weak", "ann bob cat weak"] {
        let summary = directory.run_json(&format!("tournament {players} --free-for-all --matches 3000 {GAME}"));
        let difference = get_value(&summary, "score.ann") - get_value(&summary, "score.bob");
        assert!(difference.abs() < 0.08, "{players}: {difference}");
    }
    let summary = directory.run_json(&format!("match ann bob cat weak --seed 3 {GAME}"));
    assert_eq!(summary["players"], serde_json::json!(["ann", "bob", "cat", "weak"]));
}

#[test]
fn control_characters_in_error_output_reach_neither_terminal_nor_report() {
    let directory = TestDirectory::new();
    directory.write("game.py", r"import sys; sys.exit('\x1b]0;title\x07\x1b[31mred\x1b[0m\r\x08\x9b alert')");
    let output = directory.assert_exit_status(3, &format!("tournament a b {GAME}"));
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(error.contains("red") && error.contains("alert"), "{error}");
    assert!(error.chars().all(|character| character == '\n' || !character.is_control()), "{error:?}");
}
