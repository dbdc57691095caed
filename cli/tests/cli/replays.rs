//! `match`, `replay`, and the replays that an audit attaches.

use crate::support::TestDirectory;
use serde_json::{Value, json};

const SHORT: &str = "--set days=4 --set planets=24";

#[test]
fn a_match_writes_a_replay_that_its_row_repeats() {
    let directory = TestDirectory::new();
    let played = directory.run_json(&format!("match rusher nearest {SHORT} --out one"));
    assert_eq!((&played["matches"], &played["players"]), (&json!(1), &json!(["rusher", "nearest"])));
    let again = directory.run_json("replay one");
    assert_eq!((&again["seats"], &again["checked"]), (&played["seats"], &json!(true)));
    assert_eq!(directory.read("one/replays/row-0.html"), directory.read("one/replay.html"));
    directory.assert_error(2, "match rusher nearest turtle", "--set seats=3");
    directory.assert_error(2, "match rusher nearest --matches 5", "one match");
}

#[test]
fn rows_count_by_seed_then_point_then_rotation() {
    let directory = TestDirectory::new();
    directory
        .run_text(&format!("sweep size_factor=0,1 --player rusher --player nearest {SHORT} --matches 8 --out run"));
    let [first, row] = [0, 7].map(|row| directory.run_json(&format!("replay run --row {row}")));
    assert_eq!((&row["players"], row["varied"]["size_factor"].as_f64()), (&json!(["nearest", "rusher"]), Some(1.0)));
    assert_ne!(first["deal"]["seed"], row["deal"]["seed"]);
    directory.assert_error(2, "replay run --row 8", "its 8 rows are counted from 0");
}

#[test]
fn external_bot_match_replays_without_starting_the_bot() {
    let directory = TestDirectory::new();
    directory.copy("examples/bot.py");
    let played = directory.run_json(&format!("match 'cmd:python3 bot.py' nearest {SHORT} --out one"));
    directory.write("bot.py", "open('started', 'w')");
    assert_eq!(directory.run_json("replay one")["seats"], played["seats"]);
    assert!(!directory.path("started").exists());
}

#[test]
fn game_without_a_viewer_prints_its_result() {
    let directory = TestDirectory::new();
    directory.run_text("match --arena waves --set attackers=900 --out waves");
    let text = directory.run_text("replay waves");
    assert!(
        text.starts_with("attacker wins") && text.contains("ended as recorded") && !text.contains("Replay:"),
        "{text}"
    );

    directory.write("game.py", "import sys\nfor line in sys.stdin: print('{\"scores\": [0, 2]}', flush=True)");
    directory.run_text("match --arena 'cmd:python3 game.py' --out own");
    directory.write("game.py", "open('started', 'w')");
    let shown = directory.run_json("replay own");
    assert_eq!((&shown["result"], &shown["checked"]), (&json!("b wins"), &json!(false)));
    assert!(!directory.path("started").exists());
}

#[test]
fn a_replay_file_is_drawn_again_unless_it_is_newer_or_would_overwrite() {
    let directory = TestDirectory::new();
    directory.run_text(&format!("match rusher nearest {SHORT} --out one"));
    directory.write("kept.json", directory.read("one/replay.json"));
    directory.run_text("replay kept.json");
    assert_eq!(directory.read("kept.html"), directory.read("one/replay.html"));
    directory.write("kept.html", "my notes");
    directory.assert_error(2, "replay kept.json", "would be overwritten");
    directory.write("newer.json", r#"{"format": 2}"#);
    directory.assert_error(2, "replay newer.json", "upgrade Tiltyard");
    directory.assert_error(2, "replay one/summary.json", "is not a replay file");
}

#[test]
fn audit_finding_links_to_a_match_that_shows_it() {
    let directory = TestDirectory::new();
    let audit = directory.run_json(&format!("balance --player rusher --player idle {SHORT} --matches 50 --out run"));
    let is_dominance_finding = |finding: &&Value| finding["title"].as_str().unwrap().ends_with("rusher is dominant");
    let path =
        audit["findings"].as_array().unwrap().iter().find(is_dominance_finding).unwrap()["replay"].as_str().unwrap();
    assert!(directory.read(&format!("run/{path}")).contains(r#""result":"rusher wins""#));
    assert!(directory.read("run/report.html").contains(&format!(r#"href="{path}""#)));
}
