//! Checks whether any strategy is dominant or useless.

use super::{Band, Hearing, Question, build_win_predicate};
use crate::{
    charts::EstimateRow,
    say,
    shared::{rankings::Rankings, standings},
};
use itertools::Itertools;
use tiltyard_core::{MetricKind::Share, Result};
use tiltyard_reports::{Finding, Section};
use tiltyard_stats::{Estimate, Extremum, compute_corrected_confidence};

/// A check on one extreme matchup of each player.
struct MatchupCheck {
    band: Band,
    extremum: Extremum,
    /// The adjective for a player that fails the check.
    defect: &'static str,
    advice: &'static str,
}

const DOMINANCE: MatchupCheck = MatchupCheck {
    band: Band::at_most("dominance", Share, 0.6, "Each player's score in its hardest matchup"),
    extremum: Extremum::Minimum,
    defect: "dominant",
    advice: "Weaken what it relies on, or strengthen its nearest counter.",
};

const VIABILITY: MatchupCheck = MatchupCheck {
    band: Band::at_least("viability", Share, 0.35, "Each player's score in its easiest matchup"),
    extremum: Extremum::Maximum,
    defect: "useless",
    advice: "Make what it relies on pay better, or give it someone to beat.",
};

/// The question on dominant and useless strategies.
pub(crate) struct StrategyQuestion;

/// The matchup in which a player has its lowest or its highest score.
struct ExtremeMatchup<'a> {
    player: &'a str,
    opponent: &'a str,
    /// The score against `opponent`, with an interval that accounts for the selection among opponents.
    score: Estimate,
}

impl MatchupCheck {
    /// Finds each player's extreme matchup.
    fn find_matchups<'a>(&self, hearing: &Hearing<'a>) -> Vec<ExtremeMatchup<'a>> {
        let labels = hearing.setup.players.iter().map(|player| player.label.as_str());
        let find_matchup = |player| {
            let matchups =
                labels.clone().filter_map(|other| Some((other, hearing.measures.estimate_pair_score(player, other)?)));
            let (opponents, scores): (Vec<_>, Vec<_>) = matchups.unzip();
            let (index, score) = self.extremum.select_estimate(&scores)?;
            Some(ExtremeMatchup { player, opponent: opponents[index], score: score.map(|share| share.clamp(0.0, 1.0)) })
        };
        labels.clone().filter_map(find_matchup).collect()
    }

    /// Builds the finding, or returns `None` if no matchup was played.
    fn build_finding(&self, hearing: &mut Hearing<'_>) -> Result<Option<Finding>> {
        let matchups = self.find_matchups(hearing);
        let judgement = hearing.judge(&self.band, &matchups.iter().map(|matchup| matchup.score).collect_vec());
        let Some(&ExtremeMatchup { player, opponent, score }) = matchups.get(judgement.worst_index) else {
            return Ok(None);
        };
        let is_hardest = self.extremum == Extremum::Minimum;
        let defect = self.defect;
        let healthy_title =
            if is_hardest && score.with_confidence(compute_corrected_confidence(matchups.len())).low > 0.5 {
                format!("{player} beats all others, but not by much")
            } else {
                format!("No strategy is {defect}")
            };
        let title = judgement.pick(
            healthy_title,
            format!("{player} is {defect}"),
            format!("Cannot tell whether {player} is {defect}"),
        );
        let score = say::format_share(score);
        let [superlative, comparative] = if is_hardest { ["hardest", "less"] } else { ["easiest", "more"] };
        let player_evidence = format!("{player} scores {score} in its {superlative} matchup, against {opponent}.");
        let healthy_evidence = format!("Every player has a matchup in which it scores {score} or {comparative}.");
        let evidence = judgement.pick(healthy_evidence, &player_evidence, &player_evidence);
        let [winner, loser] = if is_hardest { [player, opponent] } else { [opponent, player] };
        Ok(Some(Finding {
            replay: hearing.add_replay(hearing.round_robin, build_win_predicate(winner, loser))?,
            advice: judgement.filter_advice(self.advice),
            command: hearing.format_tournament_command(),
            chart: Some("matchups".into()),
            ..judgement.finding(title, evidence)
        }))
    }
}

impl Question for StrategyQuestion {
    fn bands(&self) -> Vec<Band> {
        vec![DOMINANCE.band, VIABILITY.band]
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        let setup = hearing.setup;
        let rankings = Rankings::from_matches(hearing.round_robin, &setup.players, hearing.measures)?;
        let format_finding = |finding: Finding| format!(" {}. {}", finding.title, finding.evidence);
        // The Nash mix and any cycle are further evidence on dominance, so they are appended to the first finding.
        let mut ranking_evidence: String = [rankings.describe_nash_mix(), rankings.describe_cycles()]
            .into_iter()
            .flatten()
            .map(format_finding)
            .collect();
        // With two players, one is useless if and only if the other is dominant, so one check suffices.
        for check in [DOMINANCE, VIABILITY].iter().take(setup.players.len().saturating_sub(1)) {
            let Some(mut finding) = check.build_finding(hearing)? else { continue };
            finding.evidence += &std::mem::take(&mut ranking_evidence);
            hearing.find(finding);
        }
        let measures = hearing.measures;
        let pair_data = hearing.add_estimates("round_robin", EstimateRow::from_pairs(measures));
        let charts = vec![
            standings::build_score_chart(&setup.players, measures, hearing.round_robin_estimates),
            standings::build_matchup_chart(&setup.players, measures, &pair_data),
        ];
        hearing.add_section(Section::new("Strategies", "Every line-up played the same maps, from every seat.", charts));
        let rating_data = rankings.add_estimates(hearing.result);
        hearing.add_section(rankings.build_section(&rating_data));
        hearing.result.summary.extend(rankings.to_summary());
        Ok(())
    }
}
