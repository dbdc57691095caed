//! The audit's false-positive rate on balanced games.

use crate::toy::run_to_summary;

#[test]
fn false_positive_rate_on_a_balanced_game_is_at_most_five_percent() {
    let false_positives = (0..20).filter(|seed| {
        let rules = ["plain", "cyclic"][seed % 2];
        run_to_summary(&format!(
            "balance --rules {rules} --player rock --player paper --player scissors --matches 300 --seed {seed}"
        ))["findings"][0]["verdict"]
            == "problem"
    });
    assert!(false_positives.count() <= 1);
}
