//! Checks whether skill determines results, rather than the seat, the map or random numbers.

use super::{
    Band, Hearing, Question, build_win_predicate,
    fairness::{DRAWS, SEAT_EDGE, compute_seat_advantages},
};
use crate::{
    charts::{EstimateRow, Grouping},
    context::distribute_seeds,
    say,
    setup::Setup,
};
use itertools::Itertools;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{BotKind, MetricKind::Share, Player, Range, Result, Value, refuse};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section, Verdict};
use tiltyard_runner::{Bout, Matches};
use tiltyard_stats::{Estimate, Extremum, Moments, Support, compute_corrected_confidence};

const SKILL: Band = Band::at_least("skill", Share, 0.55, "The stronger player's score in the widest matchup");
const MAP_LUCK: Band =
    Band::at_most("map_luck", Share, 0.75, "The share of maps on which one seat wins whoever sits there");

/// The question on skill.
pub(crate) struct SkillQuestion {
    /// Players known to differ in skill, the weakest first. Empty if the game has none.
    ladder: Vec<Player>,
    /// The number of matches in a default audit.
    match_count: u64,
}

impl SkillQuestion {
    /// Uses the players of `--ladder`, or else the arena's first search bot at three budgets.
    pub(crate) fn new(setup: &Setup, match_count: u64, ladder_arguments: &[String]) -> Result<Self> {
        let mut ladder = ladder_arguments.iter().map(|argument| argument.parse()).collect::<Result<Vec<Player>>>()?;
        if ladder.len() == 1 {
            refuse!("--ladder was given once, but needs two players or more; give it once for each, the weakest first");
        }
        let bots = setup.arena.bots(&setup.rules)?;
        let search_bot = bots.iter().filter(|bot| bot.kind == BotKind::Search).find_map(|bot| {
            let budget = bot.parameters.iter().find(|parameter| parameter.name == "budget")?;
            let (Range::Whole(min_budget, _), Value::Whole(default_budget)) = (&budget.range, &budget.default) else {
                return None;
            };
            Some((&bot.name, *min_budget, *default_budget))
        });
        if let Some((name, min_budget, default_budget)) = search_bot.filter(|_| ladder.is_empty() && match_count > 0) {
            let create_player = |budget: i64| {
                Player::bot(name).with("budget", Value::Whole(budget)).labelled(format!("{name}-{budget}"))
            };
            ladder = [default_budget / 16, default_budget / 4, default_budget]
                .map(|budget| create_player(budget.max(min_budget)))
                .into();
            ladder.dedup();
        }
        Player::deduplicate_labels(&mut ladder);
        Ok(Self { ladder, match_count })
    }

    /// Iterates over the players outside the ladder, which the strongest player also plays against.
    fn iter_other_players<'a>(&'a self, setup: &'a Setup) -> impl Iterator<Item = &'a Player> {
        setup.players.iter().filter(|player| self.ladder.iter().all(|other| other.label != player.label))
    }

    /// Adds the findings on the matches between the ladder's `bottom` (weakest) and `top` (strongest) players.
    fn check_ladder(&self, hearing: &mut Hearing<'_>, bottom: &Player, top: &Player) -> Result<()> {
        let setup = hearing.setup;
        let ladder_bout_count = self.ladder.len() - 1;
        let sides = Measures::from_groups(hearing.matches, 2, |bout| Some(usize::from(bout >= ladder_bout_count)))?;
        let duel_command =
            Some(setup.with_players(Vec::new()).format_command(["duel", &top.to_string(), &bottom.to_string()]));
        let bottom = &bottom.label;
        let top = &top.label;
        let Some(score) = sides[0].estimate_pair_score(top, bottom) else { return Ok(()) };
        let judgement = hearing.judge(&SKILL, &[score]);
        let problem_title = if score.high < 0.5 {
            format!("Skill does not pay: {bottom} beats {top}")
        } else {
            "Skill does not pay: a coin would decide much the same".to_owned()
        };
        let title = judgement.pick("Skill pays", problem_title, "Cannot tell whether skill pays");
        let ladder_matches = hearing.matches;
        let replay = hearing.add_replay(ladder_matches, build_win_predicate(top, bottom))?;
        hearing.find(Finding {
            replay,
            advice: judgement.filter_advice("Give choices more weight, or the dice less."),
            command: duel_command.clone(),
            chart: Some("ladder".into()),
            ..judgement.finding(title, format!("{top} scores {} against {bottom}.", say::format_share(score)))
        });

        if let Some((ladder_luck, round_robin_luck)) =
            estimate_seat_determined_share(hearing.matches, ladder_bout_count - 1..ladder_bout_count)?
                .zip(estimate_seat_determined_share(hearing.round_robin, 0..usize::MAX)?)
        {
            let judgement = hearing.judge(&MAP_LUCK, &[ladder_luck]);
            let title = judgement.pick(
                "The map seldom outweighs skill",
                "The map outweighs skill",
                "Cannot tell whether the map outweighs skill",
            );
            hearing.add_estimates(self.get_experiment_name(), [EstimateRow::new("map_luck", ladder_luck)]);
            let ladder_luck = say::format_share(ladder_luck);
            let round_robin_luck = say::format_share(round_robin_luck);
            let evidence = format!(
                "Between {top} and {bottom}, one seat wins whoever sits there on {ladder_luck} of the maps. In the field it is \
                 {round_robin_luck}."
            );
            let replay = hearing.add_replay(ladder_matches, build_win_predicate(bottom, top))?;
            hearing.find(Finding {
                replay,
                advice: judgement.filter_advice("Make the starting positions more alike."),
                command: duel_command.clone(),
                chart: Some("ladder".into()),
                ..judgement.finding(title, evidence)
            });
        }
        self.check_seats_and_draws(hearing, &sides[0], duel_command);

        self.add_charts(hearing, &sides, bottom, top);
        Ok(())
    }

    /// Adds the report section. `sides` has the measures of the ladder, and of the strongest player against the others.
    fn add_charts(&self, hearing: &mut Hearing<'_>, sides: &[Measures], bottom: &str, top: &str) {
        let build_row = |measures: &Measures, player: &str, opponent: &str| {
            let score = measures.estimate_pair_score(player, opponent)?;
            Some(EstimateRow::new("matchup", score).with_player(player).with_parameter("opponent", opponent))
        };
        let ladder_rows = self.ladder.iter().filter_map(|player| build_row(&sides[0], &player.label, bottom));
        let opponent_rows =
            self.iter_other_players(hearing.setup).filter_map(|other| build_row(&sides[1], top, &other.label));
        let opponents = Grouping::by_parameter("opponent").with_format(|label| format!("against {label}"));
        let specifications = [
            (
                "ladder",
                format!("Each rung against {bottom}"),
                ladder_rows.collect_vec(),
                Grouping::by_player(),
                "score",
            ),
            ("top-rung", format!("{top} against the field"), opponent_rows.collect_vec(), opponents, top),
        ];
        let mut charts = Vec::new();
        for (id, title, rows, categories, series) in specifications {
            if rows.is_empty() {
                continue;
            }
            let axis = Axis::new("score (a draw counts half)", Scale::Percent).guided("even", 0.5, 0.5);
            let chart_data = hearing.add_estimates(self.get_experiment_name(), rows);
            let plot = chart_data.build_bars(categories, Grouping::single(series), axis);
            let caption = "A stronger rung should score more. A number after a search bot is its budget.";
            charts.push(Chart::new(id, title, caption, plot));
        }
        hearing.add_section(Section::new("Skill", "", charts));
    }

    /// Repeats the seat and draw checks on the `measures` of the ladder's matches.
    fn check_seats_and_draws(&self, hearing: &mut Hearing<'_>, measures: &Measures, command: Option<String>) {
        let Some((draws, seat)) = measures.get("draws").zip(measures.get("seat_score.0")) else { return };
        let cases = [
            (DRAWS, vec![draws], "drawn too often", format!("{} of their matches are drawn", say::format_share(draws))),
            (
                SEAT_EDGE,
                compute_seat_advantages(measures),
                "swayed by the seat",
                format!("seat 0 wins {}", say::format_share(seat)),
            ),
        ];
        let players = say::format_list(self.ladder.iter().map(|player| &player.label));
        for (band, estimates, defect, evidence) in cases {
            let judgement = hearing.judge(&band, &estimates);
            let title = judgement.pick(
                format!("Matches on the skill ladder are not {defect}"),
                format!("Matches on the skill ladder are {defect}"),
                format!("Cannot tell whether matches on the skill ladder are {defect}"),
            );
            let finding = judgement.finding(title, format!("Among {players}, {evidence}."));
            hearing.find(Finding { command: command.clone(), chart: Some("ladder".into()), ..finding });
        }
    }

    /// Checks skill without a ladder. An uneven matchup in the round robin shows that decisions affect the result.
    /// Without one, balanced players and a random result are indistinguishable, unless swapping the players never
    /// changes which seat wins.
    fn check_round_robin(hearing: &mut Hearing<'_>) -> Result<()> {
        let setup = hearing.setup;
        let measures = hearing.measures;
        let matchups =
            measures.pairs.keys().filter_map(|pair| Some((pair, measures.estimate_pair_score(&pair.0, &pair.1)?)));
        // Keep each matchup once, from the side of the player with the higher score.
        let matchups = matchups.filter(|(pair, score)| score.value > 0.5 || (score.value == 0.5 && pair.0 < pair.1));
        let (pairs, scores): (Vec<_>, Vec<_>) = matchups.unzip();
        let widest = Extremum::Maximum.select_estimate(&scores);
        let Some(((index, score), luck)) =
            widest.zip(estimate_seat_determined_share(hearing.round_robin, 0..usize::MAX)?)
        else {
            return Ok(());
        };
        let (player, opponent) = pairs[index];
        let score = score.map(|share| share.clamp(0.0, 1.0));
        let evidence = format!(
            "In the widest matchup, {player} scores {} against {opponent}. On {} of the seeds, one seat wins whoever \
             sits there.",
            say::format_share(score),
            say::format_share(luck),
        );
        // The default players of a user's game are placeholder names, which need not play differently.
        let are_placeholders =
            setup.arena.accepts_any_name() && setup.players == setup.arena.default_players(&setup.rules);
        let are_distinct =
            !are_placeholders && setup.players.iter().map(|player| player.control.to_string()).all_unique();
        let luck_judgement = hearing.judge(&MAP_LUCK, &[luck]);
        let skill_judgement = hearing.judge(&SKILL, &[score]);
        let finding = if are_distinct && luck.value == 1.0 && luck_judgement.verdict == Verdict::Problem {
            Finding {
                advice: luck_judgement
                    .filter_advice("Give choices a part in the result, or check that the game reads who is playing."),
                ..luck_judgement.finding("Who plays never changes the result: a coin or the seat decides", evidence)
            }
        } else if skill_judgement.verdict == Verdict::Healthy {
            skill_judgement.finding("Who plays makes a difference", evidence)
        } else {
            let title = if score.supports_verdict() && score.with_confidence(compute_corrected_confidence(2)).low > 0.5
            {
                "Who plays makes a difference, but perhaps too small a one"
            } else {
                "Cannot tell whether the players are evenly matched or a coin decides"
            };
            let advice =
                "Well matched players look like a coin. Add --ladder WEAK --ladder STRONG to see if skill pays.";
            Finding {
                verdict: Some(Verdict::Inconclusive),
                advice: Some(advice.into()),
                ..skill_judgement.finding(title, evidence)
            }
        };
        hearing.find(Finding {
            command: hearing.format_tournament_command(),
            chart: Some("matchups".into()),
            ..finding
        });
        Ok(())
    }
}

impl Question for SkillQuestion {
    fn bands(&self) -> Vec<Band> {
        vec![SKILL, MAP_LUCK]
    }

    fn get_experiment_name(&self) -> &str {
        "skill"
    }

    fn plan_bouts(&self, setup: &Setup) -> Result<Vec<Bout>> {
        let [bottom, .., top] = self.ladder.as_slice() else { return Ok(Vec::new()) };
        let create_bout = |first: &Player, other: &Player| {
            let pair = setup.with_players(vec![first.clone(), other.clone()]);
            pair.create_bout(pair.list_lineups()?.swap_remove(0), 0..0)
        };
        let ladder_bouts = self.ladder[1..].iter().map(|player| create_bout(player, bottom)).collect::<Result<_>>()?;
        let other_bouts = self.iter_other_players(setup).map(|other| create_bout(top, other)).collect::<Result<_>>()?;
        let half_count = self.match_count / 2;
        Ok([distribute_seeds(ladder_bouts, 0, half_count), distribute_seeds(other_bouts, 0, half_count)].concat())
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        match self.ladder.as_slice() {
            [bottom, .., top] => self.check_ladder(hearing, bottom, top),
            _ => Self::check_round_robin(hearing),
        }
    }
}

/// Estimates the share of seeds on which one seat wins in every rotation, over the bouts with an index in `bouts`.
fn estimate_seat_determined_share(matches: &Matches, bouts: std::ops::Range<usize>) -> Result<Option<Estimate>> {
    let mut moments = Moments::default();
    matches.for_each_seed(|seed| {
        let mut seat_decided_count = 0.0;
        let mut bout_count = 0.0;
        for played in seed.iter().filter(|played| bouts.contains(&played.bout_index)) {
            let wins_every_rotation =
                |seat| played.rows().all(|row| row.is_unbeaten(seat) && row.sides_in_first() == 1);
            seat_decided_count += f64::from((0..played.bout.fixture.players.len()).any(wins_every_rotation));
            bout_count += 1.0;
        }
        moments.add_seed(seat_decided_count, bout_count);
        Ok(())
    })?;
    Ok(moments.estimate(Support::Share))
}
