//! Intervals and verdicts when the data are scarce or heavy-tailed.

use crate::support::TestDirectory;
use serde_json::Value;

const GAME: &str = r#"
import json, random, sys
for line in sys.stdin:
    request = json.loads(line)
    rng = random.Random(f"{request['seed']}{request['players']}")
    jackpot = 100 * (rng.random() < 0.02)
    metrics = {"jackpot": jackpot, "income": 10 + jackpot, "turns": rng.gauss(30, 3), "illegal_orders": 0}
    print(json.dumps({"scores": [rng.random(), rng.random()], "metrics": metrics}), flush=True)
"#;

fn create_game_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("jackpot.py", GAME);
    directory
}

fn get_interval(estimate: &Value) -> Option<(f64, f64)> {
    estimate["low"].as_f64().zip(estimate["high"].as_f64())
}

#[test]
fn lever_measured_on_one_seed_is_inconclusive() {
    let summary = TestDirectory::new().run_json("balance --matches 300 --seed 7");
    let findings = summary["findings"].as_array().unwrap().iter();
    let lever_findings: Vec<_> =
        findings.filter(|finding| finding["band"].as_str().is_some_and(|band| band.contains("lever_swing"))).collect();
    assert!(!lever_findings.is_empty());
    for finding in lever_findings {
        assert_eq!(finding["verdict"], "inconclusive", "{finding}");
        assert!(finding["evidence"].as_str().unwrap().contains("too few seeds for a verdict"), "{finding}");
    }
}

#[test]
fn rare_amount_has_a_covering_interval_or_none() {
    let directory = create_game_directory();
    let mut miss_count = 0;
    let mut eventless_run_count = 0;
    for seed in 0..20 {
        let command = format!("tournament a b --arena 'cmd:python3 jackpot.py' --matches 40 --threads 1 --seed {seed}");
        let metrics = &directory.run_json(&command)["metrics"];
        for (name, mean) in [("jackpot", 2.0), ("income", 12.0)] {
            let interval = get_interval(&metrics[name]);
            miss_count += u32::from(interval.is_some_and(|(low, high)| mean < low || high < mean));
            assert!(interval.is_none_or(|(low, _)| low >= 0.0), "{}", metrics[name]);
        }
        eventless_run_count += u32::from(metrics["jackpot"]["value"] == 0.0);
        assert!(get_interval(&metrics["score.a"]).is_some());
    }
    assert!(miss_count <= 2 && eventless_run_count > 0, "{miss_count} misses, {eventless_run_count} eventless runs");
}

#[test]
fn expectations_need_enough_seeds_and_events() {
    let directory = create_game_directory();
    let cases = [
        ("turns", 6, "high = 100", "inconclusive", "too few seeds"),
        ("score.a", 6, "low = 0.999", "inconclusive", "too few seeds"),
        ("turns", 40, "high = 100", "healthy", "It is"),
        ("illegal_orders", 40, "high = 0.5", "inconclusive", "too few events"),
        ("illegal_orders", 400, "high = 0.05", "healthy", "on all 200 seeds"),
    ];
    for (metric, match_count, bounds, verdict, evidence) in cases {
        let header = "study = 'tournament'\narena = 'cmd:python3 jackpot.py'\nplayers = ['a', 'b']";
        let expectation = format!("[[expect]]\nmetric = '{metric}'\n{bounds}");
        directory.write("gate.toml", format!("{header}\nmatches = {match_count}\n{expectation}"));
        let summary = directory.run_json("run gate.toml");
        let mut findings = summary["findings"].as_array().unwrap().iter();
        let finding = findings.find(|finding| finding["title"].as_str().unwrap().contains("should be")).unwrap();
        assert_eq!(finding["verdict"], verdict, "{finding}");
        assert!(finding["evidence"].as_str().unwrap().contains(evidence), "{finding}");
    }
}
