//! Mirror matches, in which skill is equal: the effect of an early lead, and of the home planets' attributes.

use super::{
    add_replay_where, assign_disjoint_seeds, build_bin_rows, collect_bins, extract_estimates, select_builtin_bots,
};
use crate::conquest::details::{ATTRIBUTES, CHECKPOINTS, format_bin_name};
use itertools::iproduct;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{MetricKind::Share, Player, Result};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section};
use tiltyard_runner::Bout;
use tiltyard_studies::{
    audit::{Band, Hearing, Question},
    charts::{EstimateRow, Grouping},
    say,
    setup::Setup,
};

const SNOWBALL: Band =
    Band::at_most("snowball", Share, 0.8, "The win rate of whoever produces most a quarter of the way in");
const COMEBACKS: Band = Band::at_least("comebacks", Share, 0.1, "The share of winners who had trailed in wealth");
const HOMES: Band =
    Band::from_bounds("homes", Share, 0.35, 0.65, "The score of the seat whose homes have more of any one attribute");

const EXPERIMENT: &str = "mirror_matches";

/// Plays each built-in bot against copies of itself.
pub struct MirrorMatchQuestion;

impl Question for MirrorMatchQuestion {
    fn get_experiment_name(&self) -> &str {
        EXPERIMENT
    }

    fn bands(&self) -> Vec<Band> {
        vec![SNOWBALL, COMEBACKS, HOMES]
    }

    fn plan_bouts(&self, setup: &Setup) -> Result<Vec<Bout>> {
        let build_mirror_bout = |bot: Player| {
            let mut bout = setup.with_players(vec![bot]).bouts(0..0)?.swap_remove(0);
            // With one bot in every seat, a rotation would play the same match again.
            bout.rotations = 1;
            bout.fixture.detailed = true;
            Ok(bout)
        };
        Ok(assign_disjoint_seeds(
            select_builtin_bots(setup).into_iter().map(build_mirror_bout).collect::<Result<_>>()?,
            1600,
        ))
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        let measures = Measures::from_matches(hearing.matches)?;
        let charts = vec![evaluate_leads(hearing, &measures)?, evaluate_homes(hearing, &measures)?];
        let text = "Each bot plays copies of itself, so that skill explains nothing. Wealth is banked tokens plus \
                    stakes at their full price.";
        hearing.add_section(Section::new("Leads and homes", text, charts));
        Ok(())
    }
}

fn evaluate_leads(hearing: &mut Hearing<'_>, measures: &Measures) -> Result<Chart> {
    let matches = hearing.matches;
    let command = Some(hearing.setup.format_command(["balance", "--matches", "100000"]));
    let chart = Some("leads".to_owned());
    let early_lead_metric = format_bin_name("production_leader_wins", "1/4");
    if let Some(win_rate) = measures.get(&early_lead_metric) {
        let judgement = hearing.judge(&SNOWBALL, &[win_rate]);
        let title = judgement.pick(
            "An early lead does not settle the match",
            "The game snowballs: an early lead settles the match",
            "Cannot tell whether the game snowballs",
        );
        let halfway = measures.get(&format_bin_name("wealth_leader_wins", "1/2")).map(say::format_share);
        let evidence = format!(
            "Between equal bots, the top producer a quarter of the way in wins {}.{}",
            say::format_share(win_rate),
            halfway.map(|share| format!(" The richest at halfway wins {share}.")).unwrap_or_default(),
        );
        let advice =
            judgement.filter_advice("Slow the leader: cap production with cap_duration, or raise defense_mean.");
        let replay = add_replay_where(hearing, matches, &early_lead_metric, |won| won == 1.0)?;
        hearing.find(Finding {
            replay,
            advice,
            command: command.clone(),
            chart: chart.clone(),
            ..judgement.finding(title, evidence)
        });
    }
    if let [Some(comebacks), Some(changes), Some(draws)] =
        ["comebacks", "lead_changes", "draws"].map(|name| measures.get(name))
    {
        let judgement = hearing.judge(&COMEBACKS, &[comebacks]);
        let title =
            judgement.pick("Comebacks happen", "Comebacks are rare", "Cannot tell whether comebacks are too rare");
        let evidence = format!(
            "Between equal bots, {} of winners had trailed in wealth. The lead changes hands {} times a match, and {} \
             of matches are drawn.",
            say::format_share(comebacks),
            say::amount(changes),
            say::format_share(draws),
        );
        let advice =
            judgement.filter_advice("Make a captured stake easier to win back: lengthen exit_duration or the match.");
        let replay = add_replay_where(hearing, matches, "comebacks", |comeback| comeback == 1.0)?;
        hearing.find(Finding { replay, advice, command, chart, ..judgement.finding(title, evidence) });
        let estimates = [("comebacks", comebacks), ("lead_changes", changes), ("draws", draws)];
        hearing.add_estimates(EXPERIMENT, estimates.map(|(metric, estimate)| EstimateRow::new(metric, estimate)));
    }
    let histograms = [("production_leader_wins", "top producer"), ("wealth_leader_wins", "richest")];
    let rows = iproduct!(histograms, CHECKPOINTS).filter_map(|((histogram, _), &(progress, bin))| {
        Some(
            EstimateRow::new(histogram, measures.get(&format_bin_name(histogram, bin))?)
                .with_parameter("progress", progress),
        )
    });
    let plot = hearing.add_estimates(EXPERIMENT, rows).build_lines(
        "progress",
        Axis::new("share of the match played", Scale::Percent),
        Axis::new("leader's win rate", Scale::Percent),
        Grouping::by_metric().with_labels(histograms),
    );
    let caption = "How often whoever leads at that point goes on to win. Matches with no leader then are left out.";
    Ok(Chart::new("leads", "The chance to win given a lead", caption, plot))
}

fn evaluate_homes(hearing: &mut Hearing<'_>, measures: &Measures) -> Result<Chart> {
    let rows = collect_bins(measures, "better_homes_win", ATTRIBUTES.map(|(name, _)| name));
    let judgement = hearing.judge(&HOMES, &extract_estimates(&rows));
    if let Some((attribute, score)) = rows.get(judgement.worst_index) {
        let title = judgement.pick(
            "No attribute of the home planets decides matches",
            format!("The home planets' {attribute} decides matches"),
            format!("Cannot tell whether the home planets' {attribute} decides matches"),
        );
        let descriptions = rows.iter().map(|(attribute, score)| format!("{attribute} {}", say::format_share(*score)));
        let evidence = format!(
            "Between equal bots, the seat whose homes have more of it scores: {}.",
            say::format_list(descriptions)
        );
        let matches = hearing.matches;
        let metric = format_bin_name("better_homes_win", attribute);
        let replay = add_replay_where(hearing, matches, &metric, |won| won == score.value.round())?;
        hearing.find(Finding {
            replay,
            advice: judgement.filter_advice(format!(
                "Narrow the range of {attribute} among planets, or make their price reflect it."
            )),
            command: Some(hearing.setup.format_command(["sweep", "attack_spread=0,1", "defense_spread=0,1"])),
            chart: Some("homes".into()),
            ..judgement.finding(title, evidence)
        });
    }
    let axis = hearing.resolve_band(&HOMES).add_guide(Axis::new("score of the seat with more of it", Scale::Percent));
    let caption =
        "Summed over a seat's homes. Centrality is nearness to the origin. 50% means that it does not matter.";
    let data = hearing.add_estimates(EXPERIMENT, build_bin_rows("better_homes_win", &rows));
    let plot = data.build_bars(Grouping::by_parameter("bin"), Grouping::single("equal bots"), axis);
    Ok(Chart::new("homes", "Which attributes of home planets win", caption, plot))
}
