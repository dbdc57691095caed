//! Checks the seat advantage and the share of drawn matches.

use super::{Band, Hearing, Question};
use crate::{
    charts::{EstimateRow, Grouping},
    say,
};
use itertools::Itertools;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{MetricKind::Share, Result};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section};
use tiltyard_runner::{Bout, Row, SeedMatches};
use tiltyard_stats::{Estimate, compute_corrected_confidence};

pub(crate) const SEAT_EDGE: Band =
    Band::from_bounds("seat_edge", Share, -0.05, 0.05, "Each seat's share of wins, less an even share,");
pub(crate) const DRAWS: Band = Band::at_most("draws", Share, 0.2, "The share of matches drawn");

/// The question on seat advantage and draws.
pub(crate) struct FairnessQuestion;

/// Returns each seat's share of wins.
fn get_seat_scores(measures: &Measures) -> Vec<Estimate> {
    (0..).map_while(|seat| measures.get(&format!("seat_score.{seat}"))).collect()
}

/// Computes each seat's share of wins minus the mean over seats.
pub(crate) fn compute_seat_advantages(measures: &Measures) -> Vec<Estimate> {
    let scores = get_seat_scores(measures);
    let mean_score = scores.iter().map(|score| score.value).sum::<f64>() / scores.len() as f64;
    scores.iter().map(|score| score.map(|share| share - mean_score)).collect()
}

impl Question for FairnessQuestion {
    fn bands(&self) -> Vec<Band> {
        vec![SEAT_EDGE, DRAWS]
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        let charts = [check_seats(hearing)?, check_draws(hearing)?];
        hearing.add_section(Section::new("Seats and draws", "", charts.into_iter().flatten().collect()));
        Ok(())
    }
}

/// Adds the finding on seat advantage, and returns its chart.
fn check_seats(hearing: &mut Hearing<'_>) -> Result<Option<Chart>> {
    let scores = get_seat_scores(hearing.measures);
    let advantages = compute_seat_advantages(hearing.measures);
    let Some(best_seat) = scores.iter().position_max_by(|left, right| left.value.total_cmp(&right.value)) else {
        return Ok(None);
    };
    let judgement = hearing.judge(&SEAT_EDGE, &advantages);
    let best_advantage = advantages[best_seat].with_confidence(compute_corrected_confidence(advantages.len()));
    let has_advantage = best_advantage.supports_verdict() && best_advantage.low > 0.0;
    // With three or more seats, one seat can be at a disadvantage while the others are equal.
    let problem_title = if scores.len() > 2 && advantages[judgement.worst_index].value < 0.0 {
        format!("The seats are uneven: seat {} is at a disadvantage", judgement.worst_index)
    } else {
        format!("The seats are uneven: seat {best_seat} has the advantage")
    };
    let title = if has_advantage {
        judgement.pick(
            format!("The seats are nearly even: seat {best_seat} has a small advantage"),
            problem_title,
            format!("Seat {best_seat} has an advantage, which may be too large"),
        )
    } else {
        judgement.pick("The seats are even", problem_title, "Cannot tell whether the seats are even")
    };
    let is_best_seat_win = |_: SeedMatches<'_>, row: Row<'_>| {
        best_seat < row.seats.len() && row.is_unbeaten(best_seat) && row.sides_in_first() == 1
    };
    let replay = hearing.add_replay(hearing.round_robin, is_best_seat_win)?;
    let clauses =
        scores.iter().enumerate().map(|(seat, score)| format!("seat {seat} wins {}", say::format_share(*score)));
    hearing.find(Finding {
        replay,
        advice: judgement.filter_advice("Even out what the seats start with, or who moves first."),
        command: hearing.format_tournament_command(),
        chart: Some("seats".into()),
        ..judgement.finding(title, format!("With every player in every seat, {}.", say::format_list(clauses)))
    });

    let mean_score = scores[best_seat].value - advantages[best_seat].value;
    let axis = Axis::new("share of wins", Scale::Percent).guided("even", mean_score, mean_score);
    let seats = (0..scores.len()).map(|seat| (format!("seat_score.{seat}"), format!("seat {seat}")));
    let seats = Grouping::by_full_name().with_labels(seats);
    let plot = hearing.round_robin_estimates.build_bars(seats, Grouping::single("all players"), axis);
    let caption = "Each seat's share of wins. Every player sat in every seat on the same maps.";
    Ok(Some(Chart::new("seats", "Seat advantage", caption, plot)))
}

/// Adds the finding on draws, and returns its chart.
fn check_draws(hearing: &mut Hearing<'_>) -> Result<Option<Chart>> {
    let Some(draws) = hearing.measures.get("draws") else { return Ok(None) };
    let judgement = hearing.judge(&DRAWS, &[draws]);
    let title = judgement.pick(
        "Most matches are decided",
        "Too many matches are drawn",
        "Cannot tell whether too many matches are drawn",
    );
    let replay = hearing.add_replay(hearing.round_robin, |_, row| row.sides_in_first() > 1)?;
    hearing.find(Finding {
        replay,
        advice: judgement.filter_advice("Reward attacking, lengthen the match, or break ties."),
        command: hearing.format_tournament_command(),
        chart: Some("draws".into()),
        ..judgement.finding(title, format!("{} of the matches are drawn.", say::format_share(draws)))
    });
    build_draws_chart(hearing, draws).map(Some)
}

fn build_draws_chart(hearing: &mut Hearing<'_>, overall: Estimate) -> Result<Chart> {
    const MAX_LINEUPS: usize = 15;
    let bouts = &hearing.round_robin.plan().bouts;
    let by_lineup = Measures::from_groups(hearing.round_robin, bouts.len(), Some)?;
    let format_lineup = |bout: &Bout| say::format_list(bout.fixture.players.iter().map(|player| &player.label));
    let mut draws = (bouts.iter().zip(by_lineup))
        .filter_map(|(bout, measures)| Some((format_lineup(bout), measures.get("draws")?)))
        .collect_vec();
    draws.retain(|(_, share)| share.value > 0.0 && bouts.len() > 1);
    draws.sort_by(|(_, left), (_, right)| right.value.total_cmp(&left.value));
    draws.truncate(MAX_LINEUPS);
    draws.insert(0, ("all line-ups".to_owned(), overall));
    let rows =
        draws.into_iter().map(|(lineup, share)| EstimateRow::new("draws", share).with_parameter("lineup", lineup));
    let axis = hearing.resolve_band(&DRAWS).add_guide(Axis::new("share of matches drawn", Scale::Percent));
    let chart_data = hearing.add_estimates("lineups", rows);
    let plot = chart_data.build_bars(Grouping::by_parameter("lineup"), Grouping::single("draws"), axis);
    let caption = "The share of matches drawn: in all, and in the line-ups that draw most, if any do.";
    Ok(Chart::new("draws", "Draws by line-up", caption, plot))
}
