//! `match`: plays one match and writes its replay.

use super::StudyMethod;
use crate::{command, context::StudyContext, replay::StoredMatch, result::StudyResult, say, setup::Setup};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{Result, refuse};
use tiltyard_reports::{Finding, Section, Table};
use tiltyard_runner::Bout;

/// The arguments of `match`.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[command(arg = command::build_players_argument("The players, in seat order [default: the first of the game's own]"))]
pub struct Match {}

impl StudyMethod for Match {
    fn compute_default_match_count(&self, _setup: &Setup) -> Result<u64> {
        Ok(1)
    }

    fn plan_rounds(&self, setup: &Setup, match_count: u64) -> Result<Vec<Vec<Bout>>> {
        if match_count != 1 {
            refuse!("`match` plays one match, not {match_count}; omit --matches, and select another with --seed");
        }
        let lineup = setup.list_lineups()?.swap_remove(0);
        let player_count = setup.players.len();
        if lineup.len() < player_count && setup.players != setup.arena.default_players(&setup.rules) {
            let alternative = setup
                .find_parameter("seats")
                .map(|_| format!(", or add --set seats={player_count}"))
                .unwrap_or_default();
            refuse!("{player_count} players are named for {} seats; name fewer{alternative}", lineup.len());
        }
        Ok(vec![vec![Bout { rotations: 1, ..setup.create_bout(lineup, 0..1)? }]])
    }

    fn compute_result(&self, context: &mut StudyContext) -> Result<StudyResult> {
        let matches = context.get_first_round();
        let replay = StoredMatch::find(&matches, |_, _| true)?
            .expect("one match was played")
            .replay(&*context.setup.arena, &context.setup.players)?;
        let mut result = StudyResult::new(format!("One match of {}", replay.arena), Measures::from_matches(&matches)?);
        result.files = replay.render_files("replay");
        let page = result.files.first().map(|(name, _)| name.clone());
        result.findings.push(Finding {
            replay: page.clone(),
            ..Finding::new(replay.result.clone(), format!("{}.", replay.describe_scores()))
        });
        let rows = result.measures.metrics.iter().filter_map(|(name, measure)| {
            Some(vec![
                name.clone(),
                say::format_value(measure.metric.kind, measure.compute_estimate()?.value),
                measure.metric.help.clone(),
            ])
        });
        let header = ["metric", "value", "meaning"];
        let tables = vec![Table::new("Metrics", header, rows)];
        result.sections.push(Section { tables, ..Section::new("What was measured", "", Vec::new()) });
        result.set_summary_key("players", &replay.players);
        result.set_summary_key("seats", &replay.seats);
        result.set_summary_key("replay", page);
        Ok(result)
    }
}
