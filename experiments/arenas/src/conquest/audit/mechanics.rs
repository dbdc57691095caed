//! Ablation of each mechanic: a bot plays a copy of itself whose orders for that mechanic are dropped.

use super::{assign_disjoint_seeds, build_free_for_all, build_values, resolve_game_setup, select_builtin_bots};
use crate::conquest::ablation::Mechanic;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{MetricKind::Share, Player, Result, Value};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section, Verdict};
use tiltyard_runner::{Bout, Row, SeedMatches};
use tiltyard_stats::{Estimate, compute_corrected_confidence};
use tiltyard_studies::{
    audit::{Band, Hearing, Question, build_win_predicate},
    charts::{EstimateRow, Grouping},
    say,
    setup::Setup,
};

const MECHANIC: Band = Band::at_least("mechanic", Share, 0.55, "A bot's score against its twin that lacks a mechanic");
/// The labels of a bot and of its ablated copy. They are the same for every bot, so that scores can be pooled.
const PAIR_LABELS: [&str; 2] = ["unbarred", "barred"];

/// One mechanic, and the bots that play with and without it.
struct Ablation {
    mechanic: Mechanic,
    setup: Setup,
    bots: Vec<Player>,
}

/// Plays one ablation for each mechanic.
pub struct MechanicQuestion(Vec<Ablation>);

impl MechanicQuestion {
    pub fn new(setup: &Setup) -> Result<Self> {
        let mut ablations = Vec::new();
        for mechanic in Mechanic::ALL {
            // An alliance needs more than two seats, and a bot that forms alliances.
            let (seats, bots) = if mechanic == Mechanic::Allying {
                (4, vec![Player::bot("loyalist")])
            } else {
                (2, select_builtin_bots(setup))
            };
            let setup = build_free_for_all(setup, seats)?;
            if resolve_game_setup(&setup)?.check_seats(seats).is_ok() {
                ablations.push(Ablation { mechanic, setup, bots });
            }
        }
        Ok(Self(ablations))
    }
}

impl Ablation {
    fn build_player_pair(&self, bot: &Player) -> Vec<Player> {
        let build_player = |name: &str| bot.clone().with(Mechanic::PARAMETER, Value::Text(name.to_owned()));
        vec![
            build_player(Mechanic::NONE).labelled(PAIR_LABELS[0]),
            build_player(self.mechanic.as_str()).labelled(PAIR_LABELS[1]),
        ]
    }

    fn build_bouts(&self) -> Result<Vec<Bout>> {
        let build_bout = |bot: &Player| {
            let mut bout = self.setup.with_players(self.build_player_pair(bot)).bouts(0..0)?.swap_remove(0);
            let [label, mechanic] = [&bot.label, self.mechanic.as_str()].map(|text| Value::Text(text.to_owned()));
            bout.varied.extend(build_values([("twin", label), (Mechanic::PARAMETER, mechanic)]));
            Ok(bout)
        };
        let match_count = if self.mechanic == Mechanic::Allying { 400 } else { 1000 };
        Ok(assign_disjoint_seeds(self.bots.iter().map(build_bout).collect::<Result<_>>()?, match_count))
    }

    /// Builds the finding from each bot's score against its ablated copy, and from their pooled score.
    ///
    /// A mechanic is healthy if any bot significantly gains by it. Otherwise the pooled score is judged. It cannot
    /// show a problem while the best bot's own score is inside the band, or has too few seeds.
    fn build_finding(
        &self,
        hearing: &Hearing<'_>,
        bot_scores: &[Option<Estimate>],
        pooled_score: Estimate,
    ) -> Option<Finding> {
        let scores = self.bots.iter().zip(bot_scores).filter_map(|(bot, score)| Some((bot, (*score)?)));
        let (best_bot, best_score) = scores.clone().max_by(|(_, a), (_, b)| a.value.total_cmp(&b.value))?;
        let corrected_score = best_score.with_confidence(compute_corrected_confidence(bot_scores.len()));
        let min_score = hearing.resolve_band(&MECHANIC).low;
        let pooled_judgement = hearing.judge(&MECHANIC, &[pooled_score]);
        let is_best_bot_decisive = match pooled_judgement.verdict {
            Verdict::Problem => best_score.value >= min_score || !best_score.supports_verdict(),
            _ => best_score.supports_verdict() && corrected_score.low >= min_score,
        };
        let judgement =
            if is_best_bot_decisive { hearing.judge(&MECHANIC, &[corrected_score]) } else { pooled_judgement };

        let name = self.mechanic.as_str();
        let label = &best_bot.label;
        let (subject, advice) = match self.mechanic {
            Mechanic::Exiting => ("Exiting", "Shorten exit_duration, or lower held_stake_value."),
            Mechanic::Reinforcing => {
                ("Reinforcing", "Shorten time_per_distance, or raise size_factor to reward massing.")
            }
            Mechanic::Attacking => ("Attacking", "Raise attack_mean, lengthen exit_duration, or lengthen the match."),
            Mechanic::Staking => ("Staking again", "Raise spare_tokens, production_scale or acquire_ships."),
            Mechanic::Allying => {
                ("Allying", "Give allies more to gain together, as the live rules' combined attacks do.")
            }
        };
        let title = judgement.pick(
            format!("{subject} matters"),
            format!("{subject} pays too little"),
            format!("Cannot tell whether {} pays", subject.to_lowercase()),
        );
        let mut evidence = if self.mechanic == Mechanic::Allying {
            format!(
                "At four seats, two {label}s score {} against two that are barred from {name}.",
                say::format_share(best_score)
            )
        } else {
            let best_labels: Vec<_> =
                scores.filter(|(_, score)| score.value == best_score.value).map(|(bot, _)| &bot.label).collect();
            let highest = format!(
                " The highest score is {}, by {}.",
                say::format_share(best_score),
                say::format_list(&best_labels)
            );
            let highest = if best_labels.len() < bot_scores.len() { &highest } else { "" };
            format!(
                "Bots score {} against their twins that are barred from {name}.{highest}",
                say::format_share(pooled_score)
            )
        };
        if self.mechanic == Mechanic::Exiting {
            let held_stake_value = resolve_game_setup(&self.setup).ok()?.framing().held_stake_value;
            evidence += &format!(
                " This depends on held_stake_value={held_stake_value}, which is our setting and not the game's."
            );
        }
        let players: Vec<String> = self.build_player_pair(best_bot).iter().map(Player::to_string).collect();
        Some(Finding {
            advice: judgement.filter_advice(advice),
            command: Some(self.setup.with_players(Vec::new()).format_command(["tournament", &players[0], &players[1]])),
            chart: Some("mechanics".into()),
            ..judgement.finding(title, evidence)
        })
    }
}

impl Question for MechanicQuestion {
    fn get_experiment_name(&self) -> &str {
        "mechanics"
    }

    fn bands(&self) -> Vec<Band> {
        vec![MECHANIC]
    }

    fn plan_bouts(&self, _setup: &Setup) -> Result<Vec<Bout>> {
        Ok(self.0.iter().map(Ablation::build_bouts).collect::<Result<Vec<_>>>()?.concat())
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        let ablation_indices: Vec<usize> = self
            .0
            .iter()
            .enumerate()
            .flat_map(|(index, ablation)| std::iter::repeat_n(index, ablation.bots.len()))
            .collect();
        let get_score = |measures: &Measures| measures.estimate_pair_score(PAIR_LABELS[0], PAIR_LABELS[1]);
        let pooled_measures =
            Measures::from_groups(hearing.matches, self.0.len(), |bout| Some(ablation_indices[bout]))?;
        let mut bout_measures = Measures::from_groups(hearing.matches, ablation_indices.len(), Some)?.into_iter();
        let mut bot_rows = Vec::new();
        for (index, ablation) in self.0.iter().enumerate() {
            let bot_scores: Vec<_> =
                bout_measures.by_ref().take(ablation.bots.len()).map(|measures| get_score(&measures)).collect();
            let pooled_score = get_score(&pooled_measures[index]);
            if let Some(finding) = pooled_score.and_then(|score| ablation.build_finding(hearing, &bot_scores, score)) {
                let expects_win = finding.verdict != Some(Verdict::Problem);
                let is_example = |played: SeedMatches<'_>, row: Row<'_>| {
                    ablation_indices[played.bout_index] == index
                        && build_win_predicate(PAIR_LABELS[0], PAIR_LABELS[1])(played, row) == expects_win
                };
                let replay = hearing.add_replay(hearing.matches, is_example)?;
                hearing.find(Finding { replay, ..finding });
            }
            let build_row = |score| {
                EstimateRow::new("mechanic_score", score)
                    .with_parameter(Mechanic::PARAMETER, ablation.mechanic.as_str())
            };
            hearing.add_estimates(self.get_experiment_name(), pooled_score.map(build_row));
            for (bot, score) in ablation.bots.iter().zip(bot_scores) {
                bot_rows.extend(score.map(|score| build_row(score).with_player(&bot.label)));
            }
        }
        let axis =
            hearing.resolve_band(&MECHANIC).add_guide(Axis::new("score against the barred twin", Scale::Percent));
        let data = hearing.add_estimates(self.get_experiment_name(), bot_rows);
        let plot = data.build_bars(Grouping::by_parameter(Mechanic::PARAMETER), Grouping::by_player(), axis);
        let caption = "50% means that the mechanic gives that bot nothing. Allying is tried at four seats.";
        hearing.add_section(Section::new(
            "Mechanics",
            "Each bot meets a twin whose orders for one mechanic are dropped. The twin does not replan around \
                   the gap, so this is what the mechanic is worth to that strategy.",
            vec![Chart::new("mechanics", "What each mechanic is worth", caption, plot)],
        ));
        Ok(())
    }
}
