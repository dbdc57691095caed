//! Tests of the wave combat calculator, arena and audit.

use crate::support::TestDirectory;
use serde_json::Value;

fn get_number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn two_attackers_defeat_one_defender_with_probability_19_over_21() {
    let odds = TestDirectory::new().run_json("battle waves --attackers 2 --defenders 1");
    assert!((get_number(&odds["attacker_wins"]) - 19.0 / 21.0).abs() < 1e-12);
    assert!((get_number(&odds["mean_hours"]) - 4.0 / 3.0 / 6.0).abs() < 1e-12);
    assert_eq!(odds["sampled"], Value::Null);
}

#[test]
fn min_win_reports_the_smallest_force_or_a_bound() {
    let directory = TestDirectory::new();
    assert_eq!(directory.run_json("battle waves --defenders 1 --min-win 0.9")["min_win"]["attackers"], 2);
    assert_eq!(directory.run_json("battle waves --defenders 1 --min-win 0.91")["attackers"], 3);
    assert!(
        directory
            .run_text("battle waves --defenders 9 --defender-points 200 --min-win 0.5")
            .contains("more than 1,000,000")
    );
    assert!(directory.run_text("battle waves --attackers 5 --defenders 9 --set lethality=0").contains("stalemate"));
}

#[test]
fn invalid_battle_arguments_are_rejected_with_their_cause() {
    let directory = TestDirectory::new();
    directory.assert_error(2, "battle waves --attackers -5 --defenders 1", "`attackers` must be a whole number from 1");
    directory.assert_error(2, "battle waves --attackers 5 --defenders 0", "`defenders` must be");
    directory.assert_error(2, "battle waves --defenders 5 --min-win 95", "such as 0.95");
    directory.assert_error(2, "battle waves --defenders 5 --min-win 0.999999999999", "to 0.99999999");
    directory.assert_error(2, "battle waves --attackers 5 --defenders 5 --set frontag=3", "Did you mean `frontage`?");
    directory.assert_error(2, "battle waves --attackers 5 --defenders 5 --attacker-reinforcements 50", "WAVE:SOLDIERS");
    directory.assert_error(2, "tournament attacker attacker --arena waves", "its two sides");
}

#[test]
fn sampled_matches_agree_with_exact_odds_in_either_player_order() {
    let directory = TestDirectory::new();
    let exact = directory.run_json("battle waves --attackers 70 --defenders 60 --defender-points 20");
    for players in ["attacker defender", "defender attacker"] {
        let set = "--set attackers=70 --set defenders=60 --set defender_points=20";
        let run = directory.run_json(&format!("tournament {players} --arena waves {set} --matches 2000"));
        let score = get_number(&exact["attacker_wins"]) + get_number(&exact["draw"]) / 2.0;
        for (metric, exact) in
            [("score.attacker", score), ("attacker_losses", get_number(&exact["mean_attacker_losses"]))]
        {
            let [value, low, high] = ["value", "low", "high"].map(|key| get_number(&run["metrics"][metric][key]));
            assert!((value - exact).abs() < high - low, "{metric}: {value}, expected {exact}");
        }
    }
}

fn list_problem_titles(set: &str) -> Vec<String> {
    let audit = TestDirectory::new()
        .run_json(&format!("balance --arena waves --matches 50 --set defenders=40 --set frontage=10 {set}"));
    let findings = audit["findings"].as_array().unwrap().iter().filter(|finding| finding["verdict"] == "problem");
    findings.map(|finding| finding["title"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn audit_reports_exactly_the_injected_problems() {
    let options = "--set wave_minutes=600 --set points_per_percent=100 --set max_damage=0 --band luck=0.05..1 --band headroom=2..9";
    let expected =
        ["Defence points are worth too little", "More soldiers stop helping just past break-even", "Battles drag on"];
    assert_eq!(list_problem_titles(options), expected);
    assert_eq!(list_problem_titles("--set defender_points=200"), ["The defender cannot be beaten"]);
}

#[test]
fn audit_charts_the_loss_ratios_of_the_three_combat_models() {
    let directory = TestDirectory::new();
    directory.run_text("balance --arena waves --matches 10 --set defender_points=200 --out run");
    let csv = directory.read("run/charts/combat-models.csv");
    let get_loss_ratio = |model: &str, ratio: &str| -> f64 {
        let mut rows = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
        rows.find(|row| row[0].contains(model) && row[1] == ratio).unwrap()[2].parse().unwrap()
    };
    for model in ["conquest", "fleet", "waves"] {
        assert!(
            (get_loss_ratio(model, "1") - 1.0).abs() < 0.05,
            "expected a loss ratio of 1 for equal forces in {model}"
        );
    }
    assert_eq!(get_loss_ratio("conquest", "4"), 0.625);
    assert!(get_loss_ratio("fleet", "4") < 0.625 && get_loss_ratio("waves", "4") > 0.9);
}
