//! `tournament`: ranks a set of players.

use super::StudyMethod;
use crate::{
    charts::EstimateRow,
    command,
    context::{StudyContext, distribute_seeds},
    result::StudyResult,
    say,
    setup::Setup,
    shared::{duplicates, rankings::Rankings, require_min_seeds, standings},
};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{Player, Result, Values, refuse};
use tiltyard_reports::{Finding, Section};
use tiltyard_runner::Bout;

/// The arguments of `tournament`. Without a format, every pair meets.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[command(arg = command::build_players_argument("The players [default: the game's own field]"))]
pub struct Tournament {
    /// Play only the first player's matches
    #[arg(long)]
    pub gauntlet: bool,
    /// Seat all players at one table
    #[arg(long, conflicts_with = "gauntlet")]
    pub free_for_all: bool,
}

impl Tournament {
    /// The format's name, for the `experiment` column of the tables.
    fn get_format_name(&self) -> &'static str {
        match self {
            Self { free_for_all: true, .. } => "free_for_all",
            Self { gauntlet: true, .. } => "gauntlet",
            _ => "round_robin",
        }
    }
}

impl StudyMethod for Tournament {
    fn compute_default_match_count(&self, _: &Setup) -> Result<u64> {
        Ok(2000)
    }

    fn plan_rounds(&self, setup: &Setup, match_count: u64) -> Result<Vec<Vec<Bout>>> {
        if setup.players.len() < 2 {
            refuse!("a tournament needs two players or more; name one twice for a mirror match");
        }
        let mut lineups = if self.free_for_all { vec![setup.players.clone()] } else { setup.list_matchups()? };
        lineups.retain(|lineup| !self.gauntlet || lineup.contains(&setup.players[0]));
        let bouts = lineups.into_iter().map(|lineup| setup.create_bout(lineup, 0..0)).collect::<Result<_>>()?;
        Ok(vec![distribute_seeds(bouts, 0, match_count)])
    }

    fn compute_result(&self, context: &mut StudyContext) -> Result<StudyResult> {
        let experiment = self.get_format_name();
        context.name_round(0, experiment);
        let matches = context.get_first_round();
        let players = &context.setup.players;
        let mut result = StudyResult::new("Tournament", Measures::from_matches(&matches)?);
        let rankings = Rankings::from_matches(&matches, players, &result.measures)?;
        let metric_data = result.add_summary_estimates(experiment, &Values::new());
        let pair_rows: Vec<_> = EstimateRow::from_pairs(&result.measures).collect();
        let pair_data = result.add_estimates(experiment, pair_rows);
        let rating_data = rankings.add_estimates(&mut result);
        let mut charts = vec![standings::build_score_chart(players, &result.measures, &metric_data)];
        result.set_summary_key("pairs", standings::serialize_pairs(&result.measures));
        result.summary.extend(rankings.to_summary());
        if context.setup.arena.seating(&context.setup.rules)?.rotates {
            charts.push(standings::build_matchup_chart(players, &result.measures, &pair_data));
            result.findings = rankings.build_findings();
            result.sections.push(rankings.build_section(&rating_data));
        } else {
            result.findings.push(describe_fixed_sides(players, &result.measures));
        }
        if matches.plan().bouts.iter().any(|bout| bout.fixture.players.len() > 2) {
            result.findings.extend(describe_shared_wins(&result.measures));
        }
        result.findings.extend(standings::describe_missing_intervals(&result.measures));
        result.sections.insert(0, Section::new("Standings", "", charts));
        result.sections.push(standings::build_metric_section(&result.measures));
        duplicates::report_duplicates(&matches, &mut result)?;
        Ok(result)
    }
}

/// The finding for a game whose players are its fixed sides, where a rating would only restate the score.
fn describe_fixed_sides(players: &[Player], measures: &Measures) -> Finding {
    let scores = standings::rank_by_score(players, measures);
    let title = match scores[..] {
        [(label, best), (_, next), ..] if require_min_seeds(best).low > next.high => {
            format!("These rules favour the {label}")
        }
        _ => "Neither side is clearly favoured".to_owned(),
    };
    let results =
        say::format_list(scores.iter().map(|(side, score)| format!("the {side} scores {}", say::format_share(*score))));
    let evidence = format!("With a draw counting half, {results}. Sides never swap, so they are not ranked.");
    Finding { chart: Some("scores".into()), ..Finding::new(title, evidence) }
}

/// Explains a high `draws` rate in matches of more than two seats, where it does not imply that all players tied.
fn describe_shared_wins(measures: &Measures) -> Option<Finding> {
    const MIN_REPORTED_RATE: f64 = 0.1;
    let draws = measures.get("draws").filter(|draws| (MIN_REPORTED_RATE..=1.0).contains(&draws.value))?;
    Some(Finding::new(
        format!("First place was shared in {} of matches", say::format_share(draws)),
        "`draws` counts every match in which two or more sides tie for first, even if others finish below them. \
         The tied sides share the win.",
    ))
}
