//! `battle fleet`, and the fleet arena.

use crate::support::TestDirectory;
use serde_json::{Value, json};

const RAID: &str = "battle fleet --attacker '60 LF, 5 cruisers, 2 large cargo' --defender '80 RL, 3 BS, 90k metal'";

fn remove_timing(mut answer: Value) -> Value {
    assert!(answer["play_seconds"].take().as_f64().unwrap() > 0.0);
    answer
}

#[test]
fn forecast_matches_an_external_engine_for_any_thread_count() {
    let directory = TestDirectory::new();
    directory.copy("harness/core/tests/fleet/reference.json");
    let reference: Value = serde_json::from_str(&directory.read("reference.json")).unwrap();
    let case = reference["cases"].as_array().unwrap().iter().find(|case| case["name"] == "acs_two_fleets").unwrap();
    directory.write("allies.json", case["battle"].to_string());
    let [one, three] = [1, 3].map(|threads| {
        remove_timing(
            directory.run_json(&format!("battle fleet allies.json --rules classic --runs 5000 --threads {threads}")),
        )
    });
    assert_eq!(one, three);
    let expected = &case["expected"]["classic"];
    assert!(expected.as_object().unwrap().keys().all(|key| key == "engine" || one.get(key).is_some()));
    for path in ["/rounds", "/attacker_survivors/cruiser", "/attacker_survivors/light_fighter"] {
        let get_statistic = |answer: &Value, key: &str| answer.pointer(path).unwrap()[key].as_f64().unwrap();
        for key in ["mean", "sd"] {
            assert!(
                (get_statistic(&one, key) - get_statistic(expected, key)).abs() < 0.08 * get_statistic(expected, "sd"),
                "{path} {key}"
            );
        }
    }
}

#[test]
fn argument_pasted_file_and_toml_give_identical_results() {
    let directory = TestDirectory::new();
    directory.write("spied.txt", "\u{feff}Metal\t90.000\r\nBattleship\t3\r\nMissile Launchers\t80\r\n");
    let toml = "attackers = { units = '60 LF, 5 cruisers, 2 large cargo' }\nplanet.resources.metal = 90_000\n\
                [[Defenders]]\nunits = { RL = 80, Battleships = '3' }";
    directory.write("raid.toml", toml);
    let expected = remove_timing(directory.run_json(&format!("{RAID} --runs 50")));
    assert_eq!(remove_timing(directory.run_json("battle fleet raid.toml --runs 50")), expected);
    assert_eq!(
        remove_timing(
            directory.run_json("battle fleet --attacker '204:60;206:5;203:2' --defender spied.txt --runs 50")
        ),
        expected
    );
}

#[test]
fn round_report_separates_destroyed_and_rebuilt_counts() {
    let line = "battle fleet --attacker '900 cruisers' --defender '100 RL, 5k crystal' --runs 1 --report";
    let answer = TestDirectory::new().run_json(line);
    let launchers = &answer["report"]["units"]["defender"][0];
    assert_eq!((&answer["report"]["winner"], &launchers["counts"]), (&json!("attacker"), &json!([100, 0])));
    assert_eq!(
        answer["losses"]["defender"]["metal"]["mean"],
        2000.0 * (100.0 - launchers["rebuilt"].as_f64().unwrap())
    );
    assert_eq!(answer["profit"]["total"]["mean"], 2500.0);
    let text = TestDirectory::new().run_text(line);
    assert!(
        ["won by the attacker", "rebuilt", "OGame's classic ones"].iter().all(|fragment| text.contains(fragment)),
        "{text}"
    );
}

#[test]
fn bouncing_shots_are_listed_with_the_required_weapons_level() {
    let text = TestDirectory::new()
        .run_text("battle fleet --attacker '100 RIP' --defender '100b light lasers, 5 cruisers' --runs 5");
    let has_bounce_row =
        |shooter: &str, level: &str| text.lines().any(|line| line.contains(shooter) && line.ends_with(level));
    assert!(
        has_bounce_row("defender's light_laser", "weapons 40") && has_bounce_row("defender's cruiser", "weapons 3"),
        "{text}"
    );
}

#[test]
fn min_win_finds_the_smallest_fleet_from_above_or_below() {
    let directory = TestDirectory::new();
    let run_battle = |cruisers: u64, more: &str| {
        directory.run_json(&format!(
            "battle fleet --attacker '{cruisers} cruisers' --defender '4 battleships' --runs 2000 {more}"
        ))
    };
    let [from_below, from_above] = [1, 500].map(|start| {
        run_battle(start, "--min-win 0.9")["fleets"]["attacker"][0]["units"][0]["count"].as_u64().unwrap()
    });
    assert_eq!(from_below, from_above);
    let get_odds_bound = |cruisers, end: &str| run_battle(cruisers, "")["odds"]["attacker"][end].as_f64().unwrap();
    assert!(get_odds_bound(from_below, "high") >= 0.9 && get_odds_bound(from_below - 1, "low") < 0.9);
    let unwinnable = directory.run_json("battle fleet --attacker '1 LF' --defender '1 RIP' --min-win 0.5 --runs 20");
    assert_eq!(unwinnable["min_win"], json!({"target": 0.5, "multiple": null}));
}

#[test]
fn a_users_own_tables_replace_ogames_in_battles_and_studies() {
    let directory = TestDirectory::new();
    directory.write("u.csv", "My game\r\nName;Kind;Metal;Crystal;Structure;Shield;Attack\r\nWasp;Ship;10;0;100;0,5;20\r\nMoth;ship;10;0;100;0;20\r\n");
    directory.write("r.csv", "target,shooter,rapidfire\nmoth,wasp,9\n");
    let answer = directory
        .run_json("battle fleet --attacker '50 wasps' --defender '50 moths' --units u.csv --rapidfire r.csv --runs 99");
    assert!(answer["attacker_wins"].as_u64().unwrap() > 95 && answer["notes"] == json!([]));
    let summary = directory.run_json(
        "tournament wasp moth --arena fleet --set units=u.csv --set rapidfire=r.csv --set budget=500 --matches 40",
    );
    assert!(summary["metrics"]["score.wasp"]["value"].as_f64().unwrap() > 0.9);
}

#[test]
fn invalid_battles_are_refused_with_their_cause() {
    let directory = TestDirectory::new();
    directory.write("negative.json", "{\"attackers\": [{\"units\": {\n\"cruiser\": -5}}], \"defenders\": [{}]}");
    directory.write("misspelt.toml", "[[atackers]]\nunits = { cruiser = 5 }");
    directory.assert_error(2, "battle fleet negative.json", "line 2: `cruiser`: the count `-5` is negative");
    directory.write("empty.txt", "\n");
    directory.assert_error(2, "battle fleet --attacker '5 cruiser' --defender empty.txt", "empty.txt is empty");
    directory.assert_error(2, "battle fleet misspelt.toml", "Did you mean `attackers`?");
    directory.assert_error(2, "battle fleet --attacker '5 crusier' --defender '1 RL'", "Did you mean `cruiser`?");
    directory.assert_error(2, "battle fleet --attacker '0 cruiser' --defender '1 RL'", "the attacker has no ships");
    directory.assert_error(2, "battle fleet --attacker '5 cruiser'", "no defender");
    directory.assert_error(2, "battle fleet --attacker '5 cruiser' --defender sr-en-123-abcdef", "game's server");
    directory.assert_error(2, &format!("{RAID} --runs 0"), "--runs must be");
    directory.assert_error(2, &format!("{RAID} --min-win 95"), "such as 0.95");
}

#[test]
fn unit_values_are_sweepable_and_counter_beats_a_fixed_mix() {
    let directory = TestDirectory::new();
    let sweep = directory
        .run_json("sweep cruiser.attack=0,4000 --arena fleet --player cruiser --player battleship --matches 40");
    let scores = [0, 1].map(|point| sweep["points"][point]["metrics"]["score.cruiser"]["value"].as_f64().unwrap());
    assert_eq!(scores, [0.0, 1.0]);
    let duel = directory
        .run_json("tournament counter mix:cruiser=2,light_fighter=1 --arena fleet --set budget=2e6 --matches 20");
    assert_eq!(duel["metrics"]["score.counter"]["value"], 1.0);
}

#[test]
fn the_audit_finds_a_unit_at_a_tenth_of_its_price() {
    let directory = TestDirectory::new();
    for unit in ["destroyer", "light_laser"] {
        let audit = directory
            .run_json(&format!("balance --arena fleet --set {unit}.price=0.1 --set budget=5e6 --matches 6000"));
        let mut findings = audit["findings"].as_array().unwrap().iter();
        assert!(
            findings.any(
                |finding| finding["verdict"] == "problem" && finding["title"] == format!("{unit} is far too cheap")
            ),
            "{:#}",
            audit["findings"]
        );
    }
}

#[test]
fn a_warship_that_the_budget_cannot_buy_is_no_default_player() {
    let ratings = &TestDirectory::new().run_json("tournament --arena fleet --set budget=3e6 --matches 100")["ratings"];
    assert!(ratings.get("destroyer").is_some() && ratings.get("deathstar").is_none(), "{ratings}");
}

#[test]
fn ogamex_uses_its_own_rapidfire_table_and_per_unit_rebuild() {
    let directory = TestDirectory::new();
    let command = "battle fleet --rules ogamex --attacker '200 bomber' --defender '300 gauss, 20 plasma' --runs 200";
    let answer = directory.run_json(command);
    assert_eq!(answer["attacker_wins"], 200);
    assert!((answer["attacker_survivors"]["bomber"]["mean"].as_f64().unwrap() - 146.0).abs() < 3.0);
    assert_eq!(directory.run_json(&format!("{command} --set rapidfire_table=classic"))["attacker_wins"], 0);
    // Binomial(1000, 0.7) has a standard deviation of 14.5, and a uniform draw from 600 to 800 has 57.7.
    for (options, expected_sd) in [("", 14.5), ("--set rebuild_method=bulk", 57.7)] {
        let answer = directory.run_json(&format!(
            "battle fleet --rules ogamex --attacker '500 bomber' --defender '1000 light laser' --runs 1000 {options}"
        ));
        let rebuilt = &answer["fleets"]["defender"][0]["units"][0]["rebuilt"];
        assert!((rebuilt["sd"].as_f64().unwrap() / expected_sd - 1.0).abs() < 0.1, "{rebuilt}");
    }
}

#[test]
fn a_pair_without_rapidfire_can_be_swept() {
    let sweep = TestDirectory::new().run_json(
        "sweep battleship.rapidfire.cruiser=1,20 --arena fleet --player cruiser --player battleship --matches 40",
    );
    assert_eq!([0, 1].map(|point| &sweep["points"][point]["metrics"]["score.cruiser"]["value"]), [1.0, 0.0]);
}

#[test]
fn hyperspace_adds_five_percent_of_the_hold_for_its_owner_only() {
    let answer = TestDirectory::new().run_json(
        "battle fleet --rules ogamex --attacker '10 small cargo, hyperspace 10' --attacker '10 SC' --defender '900k metal'",
    );
    assert_eq!([0, 1].map(|ally| &answer["fleets"]["attacker"][ally]["loot"]["total"]["mean"]), [75_000.0, 50_000.0]);
    assert_eq!(answer["fleets"]["attacker"][0]["tech"]["hyperspace"], 10);
}

#[test]
fn skipped_report_lines_appear_in_text_and_json() {
    let directory = TestDirectory::new();
    directory.write("report.txt", "Defence\nLight Laser\n30\nBuilding\nShipyard\n9\nWeapons 115%\n");
    let command = "battle fleet --rules classic --attacker '4 cruiser' --defender report.txt --runs 10";
    let answer = directory.run_json(command);
    assert_eq!(answer["skipped"], json!([{"source": "report.txt", "line": 5, "text": "Shipyard: 9"}]));
    assert_eq!(answer["fleets"]["defender"][0]["tech"], json!({"weapons": 11.5, "shielding": 0, "armour": 0}));
    assert_eq!(answer["fleets"]["defender"][0]["units"][0]["attack"], 215);
    assert!(directory.run_text(command).contains("report.txt, line 5: Shipyard: 9"));
}

#[test]
fn unknown_table_columns_are_refused_by_name_unless_ignored() {
    let directory = TestDirectory::new();
    let command = "battle fleet --attacker '5 wasp' --defender '5 wasp' --runs 1 --units u.csv";
    for column in ["Cargo capacity", "deut", "role"] {
        directory.write(
            "u.csv",
            format!("name,kind,metal,crystal,hull,shield,attack,speed,{column}\nwasp,ship,9,0,9,0,9,9,9"),
        );
        directory.assert_error(2, command, &format!("unknown column `{column}`"));
        directory.assert_exit_status(0, &format!("{command} --set 'ignored_columns={column}'"));
    }
    directory.write("r.csv", "shooter,target,rapidfire,chance\ncruiser,cruiser,2,50\n");
    directory.assert_error(2, "tournament --arena fleet --set rapidfire=r.csv", "unknown column `chance`");
}

#[test]
fn oversized_battle_is_refused_with_every_option() {
    let directory = TestDirectory::new();
    let create_allies = |side: &str, count: &str| {
        let units = ["LF", "HF", "cruiser", "BS", "bomber", "BC"].map(|unit| format!("{count} {unit}")).join(", ");
        (10..26).map(|level| format!(" --{side} '{units}, {level}-{}-{level}'", 40 - level)).collect::<String>()
    };
    for (attacker_count, options) in [("50m", "--runs 100"), ("5", "--min-win 0.9")] {
        let sides = create_allies("attacker", attacker_count) + &create_allies("defender", "50m");
        directory.assert_error(2, &format!("battle fleet --rules classic {sides} {options}"), "too large");
    }
}
