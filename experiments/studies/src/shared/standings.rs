//! Scores, matchups and the table of metrics, as every study with several players reports them.

use crate::{
    charts::{ChartData, Grouping},
    say,
};
use itertools::Itertools;
use serde_json::{Value as Json, json};
use tiltyard_analysis::measure::Measures;
use tiltyard_core::Player;
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section, Table};
use tiltyard_stats::Estimate;

/// Each player's label and overall score, the highest first.
pub fn rank_by_score<'a>(players: &'a [Player], measures: &Measures) -> Vec<(&'a str, Estimate)> {
    let get_score =
        |player: &'a Player| Some((player.label.as_str(), measures.get(&format!("score.{}", player.label))?));
    players.iter().filter_map(get_score).sorted_by(|(_, left), (_, right)| right.value.total_cmp(&left.value)).collect()
}

/// The summary's `pairs`: each matchup, in both orders.
pub fn serialize_pairs(measures: &Measures) -> Vec<Json> {
    let build_entry = |(player, opponent): &(String, String)| {
        Some(
            json!({ "player": player, "opponent": opponent, "score": measures.estimate_pair_score(player, opponent)? }),
        )
    };
    measures.pairs.keys().filter_map(build_entry).collect()
}

/// A bar for each player's overall score. `data` holds the table's rows for `measures`.
pub fn build_score_chart(players: &[Player], measures: &Measures, data: &ChartData) -> Chart {
    let scores = rank_by_score(players, measures);
    let mean = scores.iter().map(|(_, score)| score.value).sum::<f64>() / scores.len().max(1) as f64;
    let axis = Axis::new("score (share of wins)", Scale::Percent).guided("the players' average", mean, mean);
    let categories = Grouping::by_player().with_order(scores.iter().map(|(label, _)| label));
    Chart::new(
        "scores",
        "Overall score",
        "Each player's share of wins over all its matches. A draw is shared.",
        data.filter_metric("score").build_bars(categories, Grouping::single("score"), axis),
    )
}

/// The matchup matrix, the highest scoring player first. `data` holds the table's rows for the pairs of `measures`.
pub fn build_matchup_chart(players: &[Player], measures: &Measures, data: &ChartData) -> Chart {
    let labels = rank_by_score(players, measures).into_iter().map(|(label, _)| label).collect_vec();
    Chart::new(
        "matchups",
        "Matchups",
        "How often the player of each row finishes above the opponent of each column. A draw counts half.",
        data.build_heat_map(
            ("opponent", Grouping::by_parameter("opponent").with_order(&labels)),
            ("player", Grouping::by_player().with_order(&labels)),
            Axis::new("score of the row's player", Scale::Percent).guided("even", 0.5, 0.5),
        ),
    )
}

/// A finding that lists the metrics whose data do not support an interval, if there are any.
pub fn describe_missing_intervals(measures: &Measures) -> Option<Finding> {
    let estimates = measures.collect_estimates().into_iter();
    let missing = estimates.filter(|(_, estimate)| !estimate.has_interval()).collect_vec();
    let reasons = missing.iter().filter_map(|(_, estimate)| estimate.explain_missing_interval()).unique().join(" or ");
    let names = missing.iter().map(|(name, _)| name).collect_vec();
    let values =
        missing.iter().map(|(name, estimate)| format!("{name} averaged {}", say::format_number(estimate.value)));
    (!missing.is_empty()).then(|| {
        Finding::new(
            format!("No interval for {}: {reasons}", say::format_metric_names(&names)),
            format!("{} The true means may be far from these; raise --matches.", say::format_truncated_list(values)),
        )
    })
}

/// The last section of a report, which holds [`build_metric_table`].
pub fn build_metric_section(measures: &Measures) -> Section {
    Section { tables: vec![build_metric_table(measures)], ..Section::new("Figures", "", Vec::new()) }
}

/// A table of every metric, with its interval and seed count.
pub fn build_metric_table(measures: &Measures) -> Table {
    let rows = measures.metrics.iter().filter_map(|(name, measure)| {
        let estimate = measure.compute_estimate()?;
        let value = say::format_estimate(measure.metric.kind, estimate);
        Some(vec![name.clone(), value, measure.metric.unit.clone(), say::format_count(estimate.n)])
    });
    Table::new("Every metric", ["Metric", "Value (95% interval)", "Unit", "Seeds"], rows)
}
