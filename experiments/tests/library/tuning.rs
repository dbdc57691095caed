use crate::toy::{assert_near, assert_refused, assert_within_error, has_finding, run_study, run_to_summary};
use serde_json::json;
use tiltyard::core::ErrorKind;

#[test]
fn compare_separates_changed_from_unchanged_metrics() {
    let result = run_to_summary("compare rock_bonus=0.1 rounds=9 --matches 2000");
    let changes = &result["changes"];
    for (metric, verdict, expected) in
        [("score.rock", "up", 0.1), ("score.paper", "down", -0.1), ("ishigami", "inconclusive", 0.0)]
    {
        assert_eq!(changes[metric]["verdict"], verdict);
        assert_within_error(&changes[metric], expected);
    }
    assert!(has_finding(&result, "minutes fell from 70 to 63") && changes["ishigami"]["steady"] == true);
}

#[test]
fn compare_to_keeps_set_overrides_and_drops_rule_file_overrides() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("long.toml");
    std::fs::write(&file, "rounds = 20").unwrap();
    let file = shell_words::quote(file.to_str().unwrap());
    let changes =
        &run_to_summary(&format!("compare --rules {file} --set pace=fast --to cyclic --matches 2000"))["changes"];
    assert_near(&changes["minutes"]["value"], -10.0, 1e-6);
    assert_within_error(&changes["score.paper"], 0.2);
    let changes = &run_to_summary(&format!("compare --set rounds=5 --to {file} --matches 100"))["changes"];
    assert_near(&changes["minutes"]["value"], 105.0, 1e-6);
}

#[test]
fn compare_accepts_a_player_parameter() {
    assert_within_error(&run_to_summary("compare rock.aim=0.8 --matches 2000")["changes"]["score.rock"], 0.2);
}

#[test]
fn sensitivity_recovers_the_ishigami_indices_under_noise() {
    let result =
        run_to_summary("sensitivity x=-3.14159..3.14159 y=-3.14159..3.14159 z=-3.14159..3.14159 --matches 10000");
    assert_eq!(result["matches"], 10_000);
    for (parameter, first, total) in [("x", 0.3139, 0.5576), ("y", 0.4424, 0.4424), ("z", 0.0, 0.2437)] {
        assert_within_error(&result["indices"]["ishigami"][parameter]["first"], first);
        assert_within_error(&result["indices"]["ishigami"][parameter]["total"], total);
    }
    assert!(has_finding(&result, "ishigami depends most on x") && !has_finding(&result, "minutes depends"));
}

#[test]
fn tune_meets_targets_within_budget_and_writes_a_valid_rule_file() {
    let line = "tune rock_bonus=-0.5..0.5 rounds=1..12 pace=slow,brisk,fast x=-1..1 --rules cyclic --matches 20000";
    let (run, _directory) = run_study(&format!("{line} --target score.rock=0.5 --target minutes=32..34")).unwrap();
    let result = &run.summary;
    let best = &result["best"];
    assert_near(&best["rock_bonus"], 0.2, 0.02);
    assert_eq!([&best["rounds"], &best["pace"], &best["x"]], [&json!(11), &json!("brisk"), &json!(0.0)]);
    assert_eq!((&result["verdict"], &result["matches"]), (&json!("met"), &json!(20_000)));

    let rules = run.folder.join("tuned.toml");
    let replayed = run_to_summary(&format!("tournament --rules {}", shell_words::quote(rules.to_str().unwrap())));
    assert_near(&replayed["metrics"]["minutes"]["value"], 33.0, 0.2);
    assert_near(&replayed["metrics"]["score.rock"]["value"], 0.5, 0.05);
}

#[test]
fn unreachable_target_is_not_met_and_reports_the_range_bound() {
    let result = run_to_summary("tune rock_bonus=-0.1..0.1 --target score.rock=0.8.. --matches 4000");
    assert_eq!(result["verdict"], "not_met");
    assert_near(&result["best"]["rock_bonus"], 0.1, 0.002);
    assert_eq!(result["at_range_end"], json!(["rock_bonus"]));
    assert!(result["findings"][0]["evidence"].as_str().unwrap().contains("rock_bonus is at an end of its range"));
}

#[test]
fn tune_is_independent_of_thread_count() {
    let run_with_threads = |threads| {
        run_to_summary(&format!("tune rock.aim=0..1 --target score.rock=0.6 --matches 600 --threads {threads}"))
    };
    assert_eq!(run_with_threads(1)["digest"], run_with_threads(3)["digest"]);
}

#[test]
fn exploit_finds_the_optimum_and_a_valid_lower_bound() {
    let best = &run_to_summary("exploit --set rock_bonus=0.1 --matches 16000")["best"];
    assert_eq!(best["player"], "rock");
    assert_near(&best["params"]["rock.aim"], 0.8, 0.25);
    assert_within_error(&best["before"], 0.6);
    assert_near(&best["lower_bound"], 0.75, 0.05);
}

#[test]
fn adapt_verdict_is_met_only_if_players_are_already_optimal() {
    let line = "tune rock_bonus=-0.5..0.5 --target score.rock=0.4..0.6 --adapt --matches 20000";
    for (players, verdict) in [("", "not_met"), ("--player rock:aim=0.8 --player paper:aim=0.8", "met")] {
        let result = run_to_summary(&format!("{line} {players}"));
        assert_eq!((&result["verdict"], &result["adapt"]["verdict"]), (&json!("met"), &json!(verdict)));
        assert!(result["matches"].as_u64() <= Some(20_000));
    }
}

#[test]
fn invalid_arguments_are_rejected_with_a_reason() {
    assert_refused("compare", "nothing to compare");
    assert_refused("compare rounds=3 rounds=4", "twice");
    assert_refused("tune map_weight=0..1", "--target");
    assert_refused("tune map_weight=0..1 --target minuts=3", "Did you mean `minutes`");
    assert_refused("tune map_weight=0..1 --target minutes=3 --matches 4", "--matches 10 or more");
    assert_refused("sensitivity", "nothing is varied");
    assert_refused("exploit --only rok", "Did you mean `rock`");
    assert_refused("exploit --vary map_weight=0..1", "belongs to no player");
    assert_refused("exploit --matches 20", "or more");
}

#[test]
fn sweep_finds_an_interior_maximum() {
    let result = run_to_summary("sweep y=0..3.14159:5 rounds=5,10 --matches 2000");
    assert!(has_finding(&result, "ishigami is higher at y=1.570795 than at 0 and 3.14159"), "{}", result["findings"]);
    assert!(has_finding(&result, "minutes rises from 35") && !has_finding(&result, "minutes is higher"));
}

#[test]
fn sweep_reports_reaching_a_target_only_if_significant() {
    assert!(has_finding(
        &run_to_summary("sweep rock_bonus=-0.01,0.01 --target score.rock=0.5 --matches 200"),
        "may reach"
    ));
    assert!(has_finding(
        &run_to_summary("sweep rock_bonus=-0.2,0.2 --target score.rock=0.5 --matches 400"),
        "score.rock reaches"
    ));
    assert!(has_finding(
        &run_to_summary("sweep rock_bonus=-0.2,0.2 --target score.rock=50 --matches 40"),
        "did you mean 50%?"
    ));
}

#[test]
fn baseline_patch_is_reported_as_no_change() {
    assert_eq!(run_to_summary("compare rounds=10 --matches 600")["findings"][0]["title"], "The patch changed nothing");
    let result = run_to_summary("compare rounds=10 --matches 40");
    assert!(has_finding(&result, "The patch changed nothing on these 10 seeds"));
    assert_eq!(result["changes"]["score.rock"]["steady"], false);
}

#[test]
fn exploit_uses_only_the_steps_of_a_range() {
    let result = run_to_summary("exploit --vary rock.aim=0..1:4 --matches 8000");
    // The optimum is 0.8, and the steps on either side of it score within one point of each other.
    let aim = result["best"]["params"]["rock.aim"].as_f64().unwrap();
    assert!([0.666666666667, 1.0].contains(&aim), "{aim}");
}

#[test]
fn sensitivity_uses_only_the_steps_of_a_range() {
    // The term 7 sin²(y) is 0 at both steps, and averages 3.5 between them.
    let result = run_to_summary("sensitivity y=0..3.14159:2 rounds=1..50 --matches 2000");
    assert_within_error(&result["metrics"]["ishigami"], 0.0);
}

#[test]
fn sensitivity_samples_a_log_range_uniformly_by_ratio() {
    // The mean of a log-uniform variable on [1, 50] is 49 / ln 50, and a round lasts 7 minutes.
    let result = run_to_summary("sensitivity rounds=1..50:log --matches 6000");
    assert_near(&result["metrics"]["minutes"]["value"], 7.0 * 49.0 / 50_f64.ln(), 2.0);
}

#[test]
fn invalid_ranges_are_rejected() {
    assert_refused("sweep map_weight=0..1:5:log", "greater than 0");
    assert_refused("sweep map_weight=0..1:5:7", "STEPS is given twice");
    assert_refused("sweep map_weight=0..1:1", "2 to 10000 steps");
    assert_refused("sweep map_weight=1..0", "less than HIGH");
    assert_refused("sweep 'pace=\"slow,fast'", "closing quote");
}

#[test]
fn oversized_grids_and_lists_exceed_a_limit() {
    let list: Vec<String> = (0..10_001).map(|index| (f64::from(index) / 20_000.0).to_string()).collect();
    let players = "--player rock ".repeat(100);
    for arguments in [
        format!("tune --target draws=0 map_weight={}", list.join(",")),
        // The duplicates must not hide the last value.
        format!("sweep map_weight={}1", "0,".repeat(10_001)),
        "sweep x=0..1:10000 y=0..1:10000 z=0..1:10000".to_owned(),
        "sweep x=0..1:10001".to_owned(),
        format!("sweep x=0..1:10000 {players}"),
    ] {
        assert_eq!(run_study(&arguments).err().map(|error| error.kind()), Some(ErrorKind::LimitExceeded));
    }
}

#[test]
fn seven_seeds_give_no_verdict() {
    let compared = run_to_summary("compare rock_bonus=0.5 --set rock_bonus=-0.5 rounds=50 --matches 28");
    let changes = compared["changes"].as_object().unwrap();
    assert!(changes.values().all(|change| change["verdict"] == "inconclusive" && change["steady"] == false));
    assert!(has_finding(&compared, "Too few seeds"));

    let swept = run_to_summary("sweep rock_bonus=-0.5,0.5 --target score.rock=0.5 --matches 28");
    assert!(has_finding(&swept, "may reach") && !has_finding(&swept, "rises") && !has_finding(&swept, "falls"));
    assert!(swept["crossings"][0]["at"][0]["low"].is_null());

    assert_eq!(run_to_summary("tune rounds=1..5 --target minutes=500..600 --matches 70")["verdict"], "inconclusive");
    let exploited = run_to_summary("exploit --only rock --set rock_bonus=0.5 --matches 112");
    assert_eq!(exploited["findings"][0]["verdict"], "inconclusive");
}
