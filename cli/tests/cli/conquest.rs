//! The conquest arena and its audit, and its calculators compared with results recorded from the contracts.

use crate::audit::titles;
use crate::support::{TestDirectory, get_repository_root};
use serde_json::{Value, json};
use std::{fs, path::PathBuf};

const RECORD_FILES: [&str; 7] = [
    "combat.csv",
    "planets.csv",
    "planets_by_version.csv",
    "production.csv",
    "travel.csv",
    "traces_alpha.jsonl",
    "traces_live.jsonl",
];

/// Returns the path of the committed sample of a record file, and of the full set if `TILTYARD_SHARED` is set.
fn list_record_paths(name: &str) -> Vec<PathBuf> {
    let full = std::env::var_os("TILTYARD_SHARED").map(|shared| PathBuf::from(shared).join("conquest"));
    [get_repository_root().join("experiments/recorded")]
        .into_iter()
        .chain(full)
        .map(|parent| parent.join(name))
        .collect()
}

fn read_sample(name: &str) -> String {
    fs::read_to_string(&list_record_paths(name)[0]).unwrap()
}

#[test]
fn every_recorded_row_and_step_is_reproduced() {
    let directory = TestDirectory::new();
    for name in RECORD_FILES {
        for file in list_record_paths(name) {
            let text = fs::read_to_string(file).unwrap();
            directory.write(name, &text);
            let verification = directory.run_json(&format!("verify {name}"));
            assert_eq!(verification["checked"], text.lines().count() - usize::from(name.ends_with("csv")), "{name}");
            assert_eq!(verification["steps"], text.matches("\"op\"").count(), "{name}");
        }
    }
}

fn get_only_difference(directory: &TestDirectory, file: &str) -> Value {
    let verification: Value =
        serde_json::from_slice(&directory.assert_exit_status(1, &format!("verify {file} --json")).stdout).unwrap();
    assert_eq!(verification["differences"].as_array().unwrap().len(), 1);
    verification["differences"][0].clone()
}

#[test]
fn verify_detects_an_off_by_one_in_the_last_cell_of_each_table() {
    let directory = TestDirectory::new();
    for name in RECORD_FILES.iter().filter(|name| name.ends_with("csv")) {
        let text = read_sample(name);
        let (before, last) = text.trim_end().rsplit_once(',').unwrap();
        let actual: i64 = last.parse().unwrap();
        directory.write(name, format!("{before},{}\n", actual + 1));
        let difference = get_only_difference(&directory, name);
        assert_eq!(
            [&difference["line"], &difference["expected"], &difference["actual"]],
            [&json!(text.lines().count()), &json!(actual + 1), &json!(actual)]
        );
    }
}

#[test]
fn verify_reports_the_step_and_field_of_an_off_by_one_in_a_game() {
    let directory = TestDirectory::new();
    let game: Value = serde_json::from_str(read_sample("traces_live.jsonl").lines().next().unwrap()).unwrap();
    let find_step = |op: &str| game["steps"].as_array().unwrap().iter().position(|step| step["op"] == op).unwrap();
    for (op, pointer, field) in [
        ("stake", "state/0/2", "state[0].ships"),
        ("send", "bounds/3", "bounds.max_y"),
        ("resolve", "result/fleet_loss", "result.fleet_loss"),
        ("withdraw", "paid/0", "paid[0]"),
        ("view", "view/2/3", "view[2].upkeep"),
    ] {
        let mut changed = game.clone();
        let number = changed.pointer_mut(&format!("/steps/{}/{pointer}", find_step(op))).unwrap();
        *number = json!(number.as_i64().unwrap() + 1);
        directory.write("game.jsonl", changed.to_string());
        let difference = get_only_difference(&directory, "game.jsonl");
        assert_eq!((&difference["step"], &difference["field"]), (&json!(find_step(op)), &json!(field)));
    }
}

#[test]
fn verify_rejects_malformed_records_and_names_the_cause() {
    let directory = TestDirectory::new();
    let game = read_sample("traces_live.jsonl").lines().next().unwrap().to_owned();
    for (content, expected) in [
        (game.replacen("\"bounds\"", "\"bonds\"", 1), "Did you mean `bounds`"),
        (game.replacen("\"player\":1", "\"player\":0", 1), "line 1: step 0: `player` must be a player from 1 to 8"),
        (game.replacen("\"gift_tax\":2000", "\"gift_tax\":20000", 1), "`gift_tax` must be"),
        (game[..100].to_owned(), "one whole game"),
        (format!("[\n{game}\n]"), "one whole game"),
        (read_sample("combat.csv").replacen("defender_loss", "losses", 1), "no column `defender_loss`"),
        (read_sample("combat.csv").lines().next().unwrap().to_owned(), "nothing to verify"),
        ("a,b\n1,2\n".to_owned(), "is neither"),
    ] {
        directory.write("records", content);
        directory.assert_error(2, "verify records", expected);
    }
}

#[test]
fn batch_losses_equal_the_recorded_contract_results() {
    let directory = TestDirectory::new();
    for file in list_record_paths("combat.csv") {
        let text = fs::read_to_string(file).unwrap().replace('\r', "");
        let inputs = text.lines().map(|line| line.split(',').take(5).collect::<Vec<_>>().join(";") + "\r\n");
        directory.write("fights.csv", inputs.collect::<String>());
        assert_eq!(directory.run_text("battle conquest --batch fights.csv"), text);
    }
}

#[test]
fn a_single_fight_reports_the_minimum_winning_fleet() {
    let directory = TestDirectory::new();
    let run_fight = |attackers| {
        directory.run_json(&format!(
            "battle conquest --attackers {attackers} --defenders 100000 --attack 4000 --defense 10000"
        ))
    };
    let below_minimum = run_fight(179_128);
    let at_minimum = run_fight(179_129);
    assert_eq!(
        (&below_minimum["attacker_wins"], &below_minimum["smallest_winning_fleet"]),
        (&json!(false), &json!(179_129))
    );
    assert_eq!((&at_minimum["attacker_wins"], &at_minimum["attacker_loss"]), (&json!(true), &json!(179_128)));
    directory.assert_error(2, "battle conquest --attackers 1 --defenders 1 --attack 1 --defense 0", "at least 1");
    directory.assert_error(
        2,
        "battle conquest --attackers 1 --defenders 1 --attack 1 --defense 1 --size-factor 2",
        "0 to 1",
    );
    directory.assert_error(2, "battle conquest --attackers 1", "--defenders");
}

#[test]
fn map_lists_the_contract_planets_and_does_not_overwrite_a_file() {
    let directory = TestDirectory::new();
    let report = directory.run_json("map --rules live --set genesis=live --out map.svg");
    let planets = report["planets"].as_array().unwrap();
    assert_eq!(planets.len(), 64);
    assert!(planets.iter().any(|planet| planet["x"] == 3 && planet["y"] == 1 && planet["garrison"] == 83_354));
    assert!(planets.is_sorted_by_key(|planet| -planet["production_per_token"].as_f64().unwrap()));
    assert!(directory.read("map.svg").contains("bounds at the start"));
    directory.assert_error(2, "map --out map.svg", "already exists with different content");
}

const SMALL_GAME_OPTIONS: &str = "--set planets=12 --set homes=2 --set days=6 --set decision_hours=12";

#[test]
fn digest_depends_on_the_seed_but_not_on_the_thread_count() {
    let directory = TestDirectory::new();
    let compute_digest = |threads, seed| {
        let options = format!("--rules live --matches 200 --threads {threads} --seed {seed} --out {threads}-{seed}");
        directory.run_json(&format!("tournament random rusher {SMALL_GAME_OPTIONS} {options}"))["digest"].clone()
    };
    let first = compute_digest(1, 1);
    assert!([2, 7].iter().all(|&threads| compute_digest(threads, 1) == first));
    assert_ne!(compute_digest(1, 2), first);
}

#[test]
fn ablation_removes_orders_without_counting_them_as_illegal() {
    let collect_metrics = |bot| {
        TestDirectory::new().run_json(&format!("tournament idle {bot} {SMALL_GAME_OPTIONS} --matches 40"))["metrics"]
            .clone()
    };
    let baseline = collect_metrics("nearest");
    let ablated = collect_metrics("nearest:without=attacking");
    assert!(baseline["attack_success"].is_object() && ablated["attack_success"].is_null());
    assert!(ablated["fleets"]["value"].as_f64().unwrap() > 0.0);
    assert_eq!(ablated["illegal_orders"]["value"], 0.0);
}

#[test]
fn disabling_attacks_also_applies_to_partners_without_an_alliance() {
    let format_player = |label| format!("{label}=loyalist:alliance=false,without=attacking");
    let players = ["a", "b", "c", "d"].map(format_player).join(" ");
    let summary =
        TestDirectory::new().run_json(&format!("tournament {players} --rules live --set seats=4 --matches 4"));
    assert!(summary["metrics"]["fleets"]["value"].as_f64().unwrap() > 0.0);
    assert!(summary["metrics"]["attack_success"].is_null());
}

#[test]
fn disabling_alliances_is_equivalent_to_zero_partners() {
    let collect_metrics = |arguments| {
        let players = format!("a=loyalist b=loyalist c=loyalist loner=loyalist:{arguments}");
        TestDirectory::new().run_json(&format!("tournament {players} --rules live --set seats=4 --matches 4"))["metrics"].clone()
    };
    assert_eq!(collect_metrics("without=allying"), collect_metrics("partners=0"));
}

#[test]
fn each_of_two_players_controls_all_seats_of_a_team() {
    let directory = TestDirectory::new();
    let summary = directory.run_json("tournament rusher idle --set teams=aabb --set days=7 --matches 12");
    assert_eq!(summary["metrics"]["score.rusher"]["value"], 1.0);
    directory.assert_error(2, "tournament rusher idle --set teams=aabb --set seats=3", "leave out `seats`");
}

#[test]
fn team_membership_is_independent_of_seating() {
    let metrics = TestDirectory::new()
        .run_json(&format!("tournament idle rusher nearest {SMALL_GAME_OPTIONS} --set teams=aab --matches 30"))["metrics"]
        .clone();
    let get_value = |name: &str| metrics[name]["value"].as_f64().unwrap();
    assert_eq!(get_value("points.idle"), get_value("points.rusher"));
    assert!((get_value("points.idle") - get_value("tokens.idle") - get_value("tokens.rusher")).abs() < 1e-3);
    assert_eq!(get_value("points.nearest"), get_value("tokens.nearest"));
}

#[test]
fn audit_detects_a_seat_bonus_and_an_unprofitable_mechanic() {
    let directory = TestDirectory::new();
    let run_audit = |set: &str| {
        directory.run_json(&format!("balance {SMALL_GAME_OPTIONS} --ladder idle --ladder rusher --matches 8000 {set}"))
    };
    let problems = titles(&run_audit("--set first_seat_bonus=100 --set defense_mean=70000"), "problem");
    for expected in ["The seats are uneven: seat 0 has the advantage", "Attacking pays too little"] {
        assert!(problems.iter().any(|title| title == expected), "{problems:?}");
    }
    let default_audit = run_audit("");
    assert!(titles(&default_audit, "healthy").iter().any(|title| title == "Attacking matters"));
    assert!(titles(&default_audit, "problem").iter().all(|title| !title.contains("seat")));
}
