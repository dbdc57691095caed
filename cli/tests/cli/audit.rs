//! The audit reports injected defects, and no others.

use crate::own_game::{TOY, create_toy_directory};
use serde_json::Value;

/// Returns the titles of the findings in `summary` that have `verdict`.
pub fn titles(summary: &Value, verdict: &str) -> Vec<String> {
    let findings = summary["findings"].as_array().unwrap().iter().filter(|finding| finding["verdict"] == verdict);
    findings.map(|finding| finding["title"].as_str().unwrap().to_owned()).collect()
}

fn run_audit(options: &str) -> Value {
    create_toy_directory().run_json(&format!("balance {TOY} {options}"))
}

#[test]
fn seat_advantage_is_the_first_finding_unless_its_band_is_widened() {
    let summary = run_audit("--set seat=0.15");
    assert_eq!(titles(&summary, "problem"), ["The seats are uneven: seat 0 has the advantage"]);
    assert_eq!(summary["findings"][0]["verdict"], "problem");
    let widened = run_audit("--set seat=0.15 --band seat_edge=-0.3..0.3");
    assert!(titles(&widened, "problem").is_empty());
    assert!(titles(&widened, "healthy").contains(&"The seats are nearly even: seat 0 has a small advantage".into()));
}

#[test]
fn a_dominant_and_a_useless_player_are_named() {
    let summary = run_audit("--set skill=1.2 --matches 9000 --player a --player bbb --player ccccc");
    assert_eq!(titles(&summary, "problem"), ["ccccc is dominant", "a is useless"]);
}

#[test]
fn random_game_is_a_problem_only_with_a_ladder() {
    let ladder = "--ladder a --ladder bbbb --matches 20000";
    assert!(titles(&run_audit(&format!("--set skill=0 {ladder}")), "problem")[0].contains("coin"));
    assert!(titles(&run_audit(ladder), "healthy").contains(&"Skill pays".to_owned()));
    let without_ladder = run_audit("--set skill=0");
    assert!(titles(&without_ladder, "problem").is_empty());
    assert!(titles(&without_ladder, "inconclusive")[0].contains("coin"));
}

#[test]
fn game_that_ignores_players_is_a_problem_only_with_distinct_named_players() {
    let directory = create_toy_directory();
    let game = "import json, sys\nfor line in sys.stdin:\n    toss = json.loads(line)['seed'] % 2\n    \
                print(json.dumps({'scores': [toss, 1 - toss]}), flush=True)\n";
    directory.write("coin.py", game);
    let find_problems =
        |players| titles(&directory.run_json(&format!("balance --arena 'cmd:python3 coin.py' {players}")), "problem");
    assert_eq!(
        find_problems("--player knight --player archer"),
        ["Who plays never changes the result: a coin or the seat decides"]
    );
    assert!(find_problems("").is_empty() && find_problems("--player knight --player knight").is_empty());
}

#[test]
fn single_value_band_is_rejected() {
    create_toy_directory().assert_error(2, &format!("balance {TOY} --band draws=0.2"), "write NAME=LOW..HIGH");
}

#[test]
fn expectations_are_met_breached_or_inconclusive() {
    let directory = create_toy_directory();
    let write_gate = |band: &str| {
        let header = "study = 'tournament'\narena = 'cmd:python3 toy.py'\nplayers = ['a', 'bbb']\nmatches = 400";
        directory.write("gate.toml", format!("{header}\n[[expect]]\nmetric = 'score.bbb'\n{band}"));
    };
    write_gate("low = 0.55");
    assert!(directory.run_text("run gate.toml").contains("Expectation met"));
    write_gate("low = 0.7");
    assert!(directory.run_text("run gate.toml").contains("Cannot tell whether the expectation holds"));
    write_gate("high = 0.5");
    directory.assert_error(1, "run gate.toml", "Starting the program: python3 toy.py");
    write_gate("hihg = 0.5");
    directory.assert_error(
        2,
        "run gate.toml",
        "gate.toml, line 7: `expect[0]`: unknown key `hihg`. Did you mean `high`?",
    );
}

#[test]
fn reversed_ladder_is_reported_as_the_weaker_player_winning() {
    let summary = run_audit("--set skill=1.2 --ladder bbbb --ladder a");
    assert!(titles(&summary, "problem").contains(&"Skill does not pay: bbbb beats a".to_owned()), "{summary}");
}
