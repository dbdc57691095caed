//! The statistical studies on a user's own game, and their run directories.

use crate::{
    own_game::{TOY, create_toy_directory},
    support::TestDirectory,
};
use serde_json::{Value, json};

/// The option that selects the game in `fixtures/ranges.py`.
const RANGES_GAME: &str = "--arena 'cmd:python3 ranges.py'";

fn create_ranges_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.copy("cli/tests/cli/fixtures/ranges.py");
    directory
}

fn collect_point_values(summary: &Value, name: &str) -> Value {
    summary["points"].as_array().unwrap().iter().map(|point| point["params"][name].clone()).collect()
}

/// The arguments of the command that the first finding suggests.
fn get_suggested_arguments(summary: &Value) -> &str {
    summary["findings"][0]["command"].as_str().unwrap().strip_prefix("tiltyard ").unwrap()
}

#[test]
fn tuned_rule_file_of_an_external_game_is_accepted_by_compare() {
    let directory = create_toy_directory();
    let tuned = directory.run_json(&format!("tune x=-3..9 --target x=2.5 {TOY} --matches 1000 --out tuned"));
    assert_eq!(tuned["verdict"], "met");
    let compared = directory.run_json(&format!("compare --to tuned/tuned.toml {TOY} --matches 100 --out compared"));
    assert!((compared["changes"]["x"]["value"].as_f64().unwrap() - 2.5).abs() < 0.03);

    std::fs::remove_file(directory.path("tuned/tuned.toml")).unwrap();
    assert_eq!(directory.run_json("run compared/experiment.toml --out again")["changes"], compared["changes"]);
}

#[test]
fn unknown_target_metric_stops_the_search_early() {
    create_toy_directory().assert_error(
        2,
        &format!("tune x=0..1 --target drows=0 {TOY} --matches 100000"),
        "Did you mean `draws`",
    );
}

#[test]
fn merged_sensitivity_shards_equal_the_unsharded_run() {
    let directory = create_toy_directory();
    let line = format!("sensitivity x=0..1 seat=0,0.1 {TOY} --matches 400");
    (0..2).for_each(|shard| drop(directory.run_text(&format!("{line} --shard {shard}/2 --out part{shard}"))));
    assert_eq!(directory.run_json("merge part0 part1 --out all")["indices"], directory.run_json(&line)["indices"]);
}

#[test]
fn duel_detects_a_seed_independent_game_and_stops_early() {
    let directory = TestDirectory::new();
    directory.write("fixed.py", "import sys\nfor line in sys.stdin:\n    print('{\"scores\": [1, 1]}', flush=True)\n");
    let summary = directory.run_json("duel new old --arena 'cmd:python3 fixed.py'");
    assert_eq!(summary["duplicates"], json!([{ "players": ["new", "old"], "repeats": "across_seeds" }]));
    assert!(summary["verdict"] == "not_better" && summary["matches"].as_u64() < Some(200));
}

#[test]
fn intervals_have_nominal_coverage_on_correlated_matches_under_a_null_patch() {
    let directory = TestDirectory::new();
    directory.copy("cli/tests/cli/fixtures/coins.py");
    let summary = directory.run_json("compare idle=1 --arena 'cmd:python3 coins.py' --matches 600");
    for (key, expected) in [("metrics", 0.3), ("changes", 0.0)] {
        let estimates = (0..800).map(|coin| &summary[key][format!("coin{coin}")]);
        let covers =
            |estimate: &&Value| (estimate["low"].as_f64()..=estimate["high"].as_f64()).contains(&Some(expected));
        let coverage = estimates.filter(covers).count() as f64 / 800.0;
        assert!((0.93..=0.97).contains(&coverage), "{key}: {coverage}");
    }
    assert!(summary["changes"].as_object().unwrap().values().all(|change| change["verdict"] == "inconclusive"));
}

#[test]
fn fixed_sides_get_scores_and_no_ratings() {
    let text = TestDirectory::new().run_text("tournament --arena waves --set attackers=220 --matches 200");
    assert!(text.contains("These rules favour the attacker") && !text.contains("Elo"), "{text}");
}

#[test]
fn arena_command_without_prefix_suggests_the_prefix() {
    TestDirectory::new().assert_error(
        2,
        "tournament --arena 'python3 toy.py'",
        r#"write --arena "cmd:python3 toy.py""#,
    );
}

#[test]
fn crossing_interval_brackets_the_truth_and_the_suggested_sweep_narrows_it() {
    let directory = create_ranges_directory();
    let get_bracket =
        |summary: &Value| ["low", "high"].map(|end| summary["crossings"][0]["at"][0][end].as_f64().unwrap());
    let coarse =
        directory.run_json(&format!("sweep rate=0.00001..1:6 --target score.a=0.5 --matches 2400 {RANGES_GAME}"));
    assert_eq!(get_bracket(&coarse), [0.00001, 0.200008]);
    assert!(coarse["findings"][0]["evidence"].as_str().unwrap().ends_with("sweep rate=1e-5..0.200008:11:log."));
    let [low, high] = get_bracket(&directory.run_json(get_suggested_arguments(&coarse)));
    assert!(low <= 0.001 && 0.001 <= high && high < 10.0 * low, "{low} to {high}");
}

#[test]
fn log_range_is_spaced_plotted_and_interpolated_by_ratio() {
    let directory = create_ranges_directory();
    let line = format!("sweep rate=1e-6..1:4:log --target score.a=0.5 --matches 2400 {RANGES_GAME} --out run");
    let summary = directory.run_json(&line);
    assert_eq!(collect_point_values(&summary, "rate"), json!([1e-6, 1e-4, 1e-2, 1.0]));
    let crossing = summary["crossings"][0]["at"][0]["value"].as_f64().unwrap();
    assert!((0.0007..0.0014).contains(&crossing), "{crossing}");
    assert!(directory.read("run/report.html").contains("on a log scale"));
}

#[test]
fn tune_searches_a_log_range() {
    let line = format!("tune rate=1e-9..1:log --target score.a=0.5 --matches 6000 {RANGES_GAME}");
    let best = create_ranges_directory().run_json(&line)["best"]["rate"].as_f64().unwrap();
    assert!((0.0007..0.0014).contains(&best), "{best}");
}

#[test]
fn tune_returns_a_step_of_the_range() {
    // The target is met at 54, and the baseline is not a step either.
    let line = format!("tune price=0..100:11 --set price=54 --target score.a=0.47 --matches 4000 {RANGES_GAME}");
    let best = create_ranges_directory().run_json(&line)["best"]["price"].as_f64().unwrap();
    assert!([50.0, 60.0].contains(&best), "{best}");
}

#[test]
fn quoted_list_items_reach_the_game_as_text() {
    let directory = create_ranges_directory();
    let line = format!(r#"sweep 'build="2.1","2.10","011","a,b..c"' --matches 800 {RANGES_GAME} --out run"#);
    let summary = directory.run_json(&line);
    assert_eq!(collect_point_values(&summary, "build"), json!(["2.1", "2.10", "011", "a,b..c"]));
    assert!(summary["points"][1]["metrics"]["score.a"]["low"].as_f64() > Some(0.7));
    assert_eq!(directory.run_json("run run/experiment.toml --out again")["digest"], summary["digest"]);
}

#[test]
fn numeric_text_survives_suggested_commands_and_experiment_files() {
    let directory = create_ranges_directory();
    let line =
        format!(r#"tune 'build="2.1","2.10"' --set 'build="011"' --target score.a=0.8 --matches 1000 {RANGES_GAME}"#);
    let tuned = directory.run_json(&line);
    assert_eq!(tuned["best"]["build"], "2.10");
    let compared = directory.run_json(&format!("{} --matches 400 --out run", get_suggested_arguments(&tuned)));
    assert!((compared["changes"]["score.a"]["value"].as_f64().unwrap() - 0.5).abs() < 0.15);
    assert_eq!(directory.run_json("run run/experiment.toml --out again")["digest"], compared["digest"]);
}

#[test]
fn ambiguous_unquoted_values_are_rejected_with_the_quoted_form() {
    let directory = create_ranges_directory();
    for (arguments, expected) in [
        ("sweep build=2.1,2.10,2.9", r#"'build="2.1","2.10","2.9"'"#),
        ("sweep build=2.9,2.10", r#"'build="2.9","2.10"'"#),
        ("sweep mask=011,110", r#"'mask="011","110"'"#),
        ("sweep code=1e3,1000", r#"'code="1e3","1000"'"#),
        ("sweep path=../a,../b", r#"'path="../a","../b"'"#),
        ("sweep id=1,12345678901234567890", r#"'id="1","12345678901234567890"'"#),
        ("compare build=2.10 --set build=2.1", r#"'build="2.10"'"#),
        ("compare mask=011", r#"'mask="011"'"#),
        ("tournament --set mask=011", r#"'mask="011"'"#),
    ] {
        directory.assert_error(2, &format!("{arguments} {RANGES_GAME}"), expected);
    }
}

#[test]
fn ordinary_number_spellings_reach_the_game_as_numbers() {
    let line = format!("sweep rate=0.9,0.50,1e-5,+5 --set price=0.50 --matches 8 {RANGES_GAME}");
    assert_eq!(collect_point_values(&create_ranges_directory().run_json(&line), "rate"), json!([0.9, 0.5, 1e-5, 5]));
}

#[test]
fn players_that_tie_for_first_have_no_leader() {
    let line = format!("tournament a b weak --free-for-all --matches 300 {RANGES_GAME}");
    let text = create_ranges_directory().run_text(&line);
    assert!(
        text.contains("a and b tie for first place") && text.contains("First place was shared in 100.0%"),
        "{text}"
    );
    assert!(!text.contains("leads") && !text.contains("strongest"), "{text}");
}
