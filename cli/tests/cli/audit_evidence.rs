//! The games' audits claim no more than their matches and searches support, and write their estimates to the table.

use crate::support::TestDirectory;
use serde_json::Value;
use std::collections::BTreeMap;

/// A row of `estimates.csv`, by column name.
type EstimateRecord = BTreeMap<String, String>;

/// Returns the finding of `summary` that links to `chart`.
#[track_caller]
fn get_finding<'a>(summary: &'a Value, chart: &str) -> &'a Value {
    summary["findings"].as_array().unwrap().iter().find(|finding| finding["chart"] == chart).unwrap()
}

#[track_caller]
fn assert_contains(text: &Value, expected: &str) {
    assert!(text.as_str().unwrap().contains(expected), "expected {expected:?} in {text}");
}

/// Reads the rows of `run/estimates.csv` that have all of the (column, value) pairs in `filters`.
fn read_estimates(directory: &TestDirectory, filters: &[(&str, &str)]) -> Vec<EstimateRecord> {
    let text = directory.read("run/estimates.csv");
    let mut lines = text.lines().map(|line| line.split(',').map(|cell| cell.trim_matches('"').to_owned()));
    let header: Vec<String> = lines.next().unwrap().collect();
    lines
        .map(|cells| header.iter().cloned().zip(cells).collect::<EstimateRecord>())
        .filter(|row| filters.iter().all(|&(column, value)| row[column] == value))
        .collect()
}

#[track_caller]
fn parse_cell(row: &EstimateRecord, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn conquest_audit_on_one_seed_gives_no_verdict_on_size_factor_or_spreads() {
    let summary = TestDirectory::new().run_json("balance --matches 300 --seed 7");
    for chart in ["size-factor-wins", "size-factor-losses", "spreads-losses"] {
        let finding = get_finding(&summary, chart);
        assert_eq!(finding["verdict"], "inconclusive", "{finding:#}");
        assert_contains(&finding["title"], "Cannot tell how");
    }
}

#[test]
fn conquest_audit_tabulates_scores_and_loss_ratios_by_size_factor_and_spread() {
    let directory = TestDirectory::new();
    directory.run_text("balance --matches 300 --out run");
    for (metric, player) in [("score", "rusher"), ("loss_ratio", "")] {
        let select_rows = |experiment| {
            read_estimates(&directory, &[("experiment", experiment), ("metric", metric), ("player", player)])
        };
        let size_factors: Vec<f64> =
            select_rows("size_factor").iter().map(|row| parse_cell(row, "size_factor")).collect();
        assert_eq!(size_factors, [0.0, 0.2, 0.4, 0.6, 0.8, 1.0]);
        let spreads: Vec<[f64; 2]> = select_rows("spreads")
            .iter()
            .map(|row| ["attack_spread", "defense_spread"].map(|column| parse_cell(row, column)))
            .collect();
        assert_eq!(spreads, [0.0, 1.0, 2.0].map(|attack| [0.0, 1.0, 2.0].map(|defense| [attack, defense])).concat());
    }
    // A header, and one row for each of the nine cells.
    assert_eq!(directory.read("run/charts/spreads-losses.csv").lines().count(), 10);
}

#[test]
fn small_fleet_audit_covers_the_spending_shares_of_the_default_audit() {
    let directory = TestDirectory::new();
    let summary = directory.run_json("balance --arena fleet --matches 300 --out run");
    for (unit, default_share) in [("deathstar", 0.28), ("heavy_fighter", 0.39), ("light_fighter", 0.15)] {
        let row = &read_estimates(&directory, &[("metric", "spending_share"), ("unit", unit)])[0];
        let interval = parse_cell(row, "low")..parse_cell(row, "high");
        assert!(interval.contains(&default_share) && interval.end - interval.start < 0.5, "{unit}: {interval:?}");
    }
    let ban_finding = get_finding(&summary, "bans");
    assert_eq!(ban_finding["verdict"], "inconclusive");
    assert_contains(&ban_finding["evidence"], "cannot support an interval");
}

#[test]
fn entry_price_below_the_search_range_is_a_bound() {
    let directory = TestDirectory::new();
    let summary = directory.run_json("balance --arena fleet --matches 300 --set shielding=1000 --out run");
    let finding = get_finding(&summary, "entry-prices");
    assert_eq!(finding["verdict"], "problem");
    assert_contains(&finding["evidence"], "At no price down to 0.05 ");
    let row = &read_estimates(&directory, &[("metric", "entry_price"), ("unit", "cruiser")])[0];
    assert_eq!([&row["value"], &row["low"], &row["high"]], ["", "", "0.05"]);
    assert!(directory.read("run/report.html").contains("cruiser, at most 0.05"));
}

#[test]
fn fleet_searches_that_reach_their_upper_limit_give_bounds() {
    let directory = TestDirectory::new();
    // No shot penetrates the rocket launcher's shield. At the set price, 30% of the budget buys 2.63 battleships.
    let rules = "--set budget=1e6 --set rounds=100 --set rocket_launcher.shield=1e8 --set battleship.price=1.9 \
                 --set battleship.hull=1e6 --set battleship.shield=1e6 --set battleship.attack=5e5";
    let summary = directory.run_json(&format!("balance --arena fleet --matches 300 {rules} --out run"));
    assert_contains(&get_finding(&summary, "breaking-defences")["evidence"], "at least 30 times");
    assert_contains(&get_finding(&summary, "raids")["evidence"], "at least 30 times");
    let row = &read_estimates(&directory, &[("experiment", "fair_prices"), ("unit", "battleship")])[0];
    assert_eq!([&row["value"], &row["high"]], ["", ""]);
    assert!((parse_cell(row, "low") - 5.0 / 1.9).abs() < 1e-6);
}

#[test]
fn wave_searches_that_reach_their_limit_give_bounds() {
    let run_audit = |rules: &str| {
        TestDirectory::new()
            .run_json(&format!("balance --arena waves --matches 50 --set defenders=4 --set frontage=10 {rules}"))
    };
    let invulnerable = run_audit("--set defender_points=190");
    let finding = get_finding(&invulnerable, "points");
    assert_eq!(finding["title"], "Defence points are worth too much");
    assert_contains(&finding["evidence"], "to at least 1,000,000");

    let unsaturated = run_audit("--set soldiers_per_damage=400000");
    assert_contains(&get_finding(&unsaturated, "saturation")["evidence"], "No force of up to 1,000,000 attackers");

    let single_attacker = run_audit("--set attacker_points=200");
    assert_contains(&single_attacker["findings"][0]["evidence"], "at most 1 attacker");
}

#[test]
fn ally_worth_is_measured_at_the_largest_number_of_players() {
    let directory = TestDirectory::new();
    let rules = "--set players=100 --set frontage=1 --set defenders=120 --set defending_players=100 --set lethality=0.9 --set max_damage=0";
    directory.run_text(&format!("balance --arena waves --matches 50 {rules} --out run"));
    assert!(parse_cell(&read_estimates(&directory, &[("metric", "ally_worth")])[0], "value") > 0.001);
}

#[test]
fn mechanic_is_no_problem_while_one_bot_scores_inside_the_band() {
    // The pooled score for exiting is about 52%, and that of `turtle` about 67%.
    let get_exiting_verdict = |min_score: f64| {
        let summary = TestDirectory::new().run_json(&format!("balance --matches 3000 --band mechanic={min_score}.."));
        let mut findings = summary["findings"].as_array().unwrap().iter();
        let finding = findings.find(|finding| finding["evidence"].as_str().unwrap().contains("barred from exiting"));
        finding.unwrap()["verdict"].clone()
    };
    assert_eq!(get_exiting_verdict(0.63), "inconclusive");
    assert_eq!(get_exiting_verdict(0.8), "problem");
}
