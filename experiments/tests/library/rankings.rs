use crate::toy::{assert_near, assert_refused, assert_within_error, has_finding, run_to_summary};
use serde_json::json;

#[test]
fn tournament_finds_the_cycle_and_the_nash_mix() {
    let result = run_to_summary("tournament rock scissors paper --rules cyclic --set rock_bonus=0.1 --matches 12000");
    assert_eq!(result["cycles"], json!([["rock", "scissors", "paper"]]));
    // Each share is in proportion to the margin between the other two.
    for (player, share) in [("rock", 2.0 / 6.0), ("scissors", 1.0 / 6.0), ("paper", 3.0 / 6.0)] {
        assert_within_error(&result["nash"][player], share);
    }
    assert!(has_finding(&result, "rock is the strongest"));
    let counters = result["findings"][2]["evidence"].as_str().unwrap();
    assert!(has_finding(&result, "counters") && counters.contains("paper scores") && !counters.contains("rock scores"));
}

#[test]
fn ratings_match_the_true_scores() {
    let result = run_to_summary("tournament rock paper --set rock_bonus=0.25 --matches 4000");
    assert_within_error(&result["ratings"]["rock"], 200.0 * 3_f64.log10());
    assert_near(&result["alpha_rank"]["rock"], 1.0, 1e-6);
    assert_eq!(result["duplicates"], json!([]));
}

#[test]
fn gauntlet_rates_all_players_and_omits_the_nash_mix() {
    let result = run_to_summary("tournament rock scissors paper --gauntlet --matches 400");
    assert_eq!((result["ratings"].as_object().unwrap().len(), &result["nash"]), (3, &json!({})));
}

#[test]
fn duel_stops_early_with_the_correct_verdict() {
    for (players, verdict, title) in
        [("rock paper", "better", "rock beats paper"), ("paper rock", "not_better", "rock beats it")]
    {
        let result = run_to_summary(&format!("duel {players} --set rock_bonus=0.2"));
        assert!(
            result["verdict"] == verdict && has_finding(&result, title) && result["matches"].as_u64() < Some(600),
            "{result}"
        );
    }
}

#[test]
fn duel_stopping_point_is_independent_of_thread_count_and_match_limit() {
    let compute_digest =
        |options| run_to_summary(&format!("duel rock paper --set rock_bonus=0.06 {options}"))["digest"].clone();
    assert_eq!(compute_digest("--threads 1"), compute_digest("--threads 3 --matches 30001"));
}

#[test]
fn duel_is_inconclusive_at_the_match_limit() {
    let result = run_to_summary("duel rock paper --matches 21");
    assert_eq!((&result["verdict"], &result["matches"]), (&json!("inconclusive"), &json!(22)));
}

#[test]
fn duel_rejects_invalid_arguments() {
    assert_refused("duel rock paper scissors", "two players");
    assert_refused("duel rock paper --elo0 5 --elo1 -5", "must be below");
    assert_refused("duel rock paper --elo1 NaN", "must be below");
    assert_refused("duel rock paper --alpha 0", "chances of error");
    assert_refused("duel rock paper --elo1 300 --normalized", "within ±200");
}

#[test]
fn equal_players_have_no_leader_or_best_strategy() {
    let result = run_to_summary("tournament rock scissors paper --matches 600");
    assert!(has_finding(&result, "No player is clearly the strongest") && !has_finding(&result, "best strategy"));
}

#[test]
fn normalized_duel_labels_its_bounds_as_normalized_elo() {
    let result = run_to_summary("duel rock paper --set rock_bonus=0.2 --normalized");
    assert!(result["findings"][0]["evidence"].as_str().unwrap().ends_with("0 against 20 normalized Elo."));
}

#[test]
fn seven_seeds_give_no_ranking_or_duel_verdict() {
    let ranked = run_to_summary("tournament rock paper --set rock_bonus=0.5 --matches 14");
    assert!(has_finding(&ranked, "Too few seeds") && !has_finding(&ranked, "strongest"));
    let duel = "duel rock paper --set rock_bonus=0.5 --elo1 600 --alpha 0.4 --beta 0.4";
    assert_eq!(run_to_summary(&format!("{duel} --matches 14"))["verdict"], "inconclusive");
    assert_eq!(run_to_summary(&format!("{duel} --matches 16"))["verdict"], "better");
}
