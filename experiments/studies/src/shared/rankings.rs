//! Ratings, counters, cycles and the Nash mix, from any matches among a set of players.

use super::require_min_seeds;
use crate::{
    charts::{ChartData, EstimateRow, Grouping},
    result::StudyResult,
    say,
};
use itertools::{Itertools, chain, izip};
use serde_json::{Map, Value as Json, json};
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{Player, Result};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section};
use tiltyard_runner::Matches;
use tiltyard_stats::{
    Estimate, MIN_SEEDS, Matchups, Selection, Support, compute_alpha_rank, compute_corrected_confidence, find_cycles,
};

/// Alpha-rank's selection intensity: a clear advantage dominates the result, and one point of noise does not.
const SELECTION: Selection = Selection::Finite { alpha: 10.0, population: 50.0 };
/// Ratings closer than this, in Elo, differ only by the rounding error of the fit.
const RATING_TOLERANCE: f64 = 1e-3;

/// The rankings of a set of players. Every list is in the order of `labels`.
#[derive(Clone, Debug)]
pub struct Rankings {
    /// The players' labels.
    pub labels: Vec<String>,
    /// Ratings in Elo, with a mean of zero.
    pub ratings: Vec<Estimate>,
    /// `scores[i][j]` is `i`'s score against `j`, if they played each other.
    pub scores: Vec<Vec<Option<Estimate>>>,
    /// `wins[i][j]` is whether that score is significantly above 0.5, corrected for the number of pairs.
    pub wins: Vec<Vec<bool>>,
    /// Cycles of significant wins, in which each player beats the next and the last beats the first.
    pub cycles: Vec<Vec<usize>>,
    /// Each player's share of the maximum-entropy Nash mix. Empty unless every pair played.
    pub nash: Vec<Estimate>,
    /// Each player's share under alpha-rank. Empty unless every pair played.
    pub alpha_rank: Vec<f64>,
}

impl Rankings {
    /// Ranks `players` on `matches`, whose seed indices start at 0 and whose measures are `measures`.
    ///
    /// # Errors
    /// If the matches cannot be read.
    pub fn from_matches(matches: &Matches, players: &[Player], measures: &Measures) -> Result<Self> {
        let labels: Vec<String> = players.iter().map(|player| player.label.clone()).collect();
        let matchups = collect_matchups(matches, &labels)?;
        let confidence = compute_corrected_confidence(measures.pairs.len() / 2);
        let is_significant_win = |player: &str, opponent: &str| {
            let moments = measures.pairs.get(&(player.to_owned(), opponent.to_owned()));
            let score = moments.and_then(|moments| moments.estimate_with_confidence(Support::Share, confidence));
            score.is_some_and(|score| require_min_seeds(score).low > 0.5)
        };
        let wins = build_pair_matrix(&labels, is_significant_win);
        let all_met =
            labels.iter().array_combinations().all(|[one, other]| measures.estimate_pair_score(one, other).is_some());
        Ok(Self {
            ratings: matchups.ratings(),
            cycles: find_cycles(labels.len(), |winner, loser| wins[winner][loser]),
            nash: if all_met { matchups.estimate_nash_mix(matches.plan().seed) } else { Vec::new() },
            alpha_rank: if all_met { compute_alpha_rank(&matchups.scores(), SELECTION) } else { Vec::new() },
            scores: build_pair_matrix(&labels, |player, opponent| measures.estimate_pair_score(player, opponent)),
            wins,
            labels,
        })
    }

    /// The players' indices, the highest rated first.
    fn sort_by_rating(&self) -> Vec<usize> {
        let compare = |&left: &usize, &right: &usize| self.ratings[right].value.total_cmp(&self.ratings[left].value);
        (0..self.labels.len()).sorted_by(compare).collect()
    }

    /// The summary's `ratings`, `cycles`, `nash` and `alpha_rank`.
    pub fn to_summary(&self) -> Map<String, Json> {
        let key_by_label = |values: Vec<Json>| Json::Object(self.labels.iter().cloned().zip(values).collect());
        let to_json = |estimates: &[Estimate]| key_by_label(estimates.iter().map(|estimate| json!(estimate)).collect());
        let label_cycle = |cycle: &Vec<usize>| cycle.iter().map(|&index| json!(self.labels[index])).collect::<Json>();
        Map::from_iter([
            ("ratings".to_owned(), to_json(&self.ratings)),
            ("cycles".to_owned(), self.cycles.iter().map(label_cycle).collect()),
            ("nash".to_owned(), to_json(&self.nash)),
            ("alpha_rank".to_owned(), key_by_label(self.alpha_rank.iter().map(|&share| json!(share)).collect())),
        ])
    }

    /// Findings on the leader, and on any extreme matchups, counters, cycles and Nash mix. They refer to the charts of
    /// [`Rankings::build_section`] and [`build_matchup_chart`](super::standings::build_matchup_chart).
    pub fn build_findings(&self) -> Vec<Finding> {
        chain!(self.describe_leader(), self.describe_extreme_matchups(), self.describe_counters())
            .chain(chain!(self.describe_cycles(), self.describe_nash_mix()))
            .collect()
    }

    /// Names a leader only if it is significantly ahead of every other player.
    fn describe_leader(&self) -> Option<Finding> {
        let order = self.sort_by_rating();
        let (&first, others) = order.split_first()?;
        let top_rating = self.ratings[first];
        let is_level = |index: usize| top_rating.value - self.ratings[index].value < RATING_TOLERANCE;
        let is_contender = |&index: &usize| {
            is_level(index) || (self.ratings[index].high >= top_rating.low && !self.wins[first][index])
        };
        let contenders = order.iter().copied().filter(is_contender).sorted().collect_vec();
        let names = say::format_list(contenders.iter().map(|&index| &self.labels[index]));
        let title = match contenders.len() {
            _ if top_rating.n < MIN_SEEDS => {
                format!("Too few seeds to rank the players; at least {MIN_SEEDS} are needed")
            }
            1 => format!("{names} is the strongest"),
            count if count == order.len() => "No player is clearly the strongest".to_owned(),
            _ if contenders.iter().all(|&index| is_level(index)) => format!("{names} tie for first place"),
            _ => format!("{names} are the strongest, with no clear order among them"),
        };
        let ratings =
            order.iter().map(|&index| format!("{} {}", self.labels[index], say::format_elo(self.ratings[index])));
        let runner_up = others.iter().find(|&&opponent| self.scores[first][opponent].is_some());
        let matchup = self.format_matchups(runner_up.map(|&opponent| (first, opponent)).into_iter());
        Some(build_finding(title, format!("{matchup} Elo: {}.", ratings.format(", ")), "ratings"))
    }

    /// The scores of some (player, opponent) pairs, as a sentence.
    fn format_matchups(&self, pairs: impl Iterator<Item = (usize, usize)>) -> String {
        say::format_truncated_list(pairs.filter_map(|(player, opponent)| {
            let score = say::format_share(self.scores[player][opponent]?);
            Some(format!("{} scores {score} against {}", self.labels[player], self.labels[opponent]))
        }))
    }

    fn get_score(&self, (player, opponent): (usize, usize)) -> f64 {
        self.scores[player][opponent].map_or(0.0, |score| score.value)
    }

    /// Every significant win as (winner, loser), the highest score first.
    fn iter_significant_wins(&self) -> impl Iterator<Item = (usize, usize)> {
        let pairs = (0..self.labels.len()).cartesian_product(0..self.labels.len());
        pairs
            .filter(|&(winner, loser)| self.wins[winner][loser])
            .sorted_by(|&left, &right| self.get_score(right).total_cmp(&self.get_score(left)))
    }

    fn describe_extreme_matchups(&self) -> Option<Finding> {
        let (winner, loser) = self.iter_significant_wins().next().filter(|_| self.labels.len() > 2)?;
        let top_score = self.get_score((winner, loser));
        let title = match self.iter_significant_wins().take_while(|&pair| self.get_score(pair) == top_score).count() {
            1 => format!("The most lopsided matchup is {} against {}", self.labels[winner], self.labels[loser]),
            tie_count => format!("{tie_count} matchups tie as the most lopsided"),
        };
        Some(build_finding(title, self.format_matchups(self.iter_significant_wins()), "matchups"))
    }

    fn describe_counters(&self) -> Option<Finding> {
        let is_upset = |&(winner, loser): &(usize, usize)| {
            self.ratings[loser].value - self.ratings[winner].value >= RATING_TOLERANCE
        };
        let upsets = self.iter_significant_wins().filter(is_upset).collect_vec();
        let &(winner, loser) = upsets.first()?;
        let title = format!("{} counters {}, though it is rated lower", self.labels[winner], self.labels[loser]);
        Some(build_finding(title, self.format_matchups(upsets.into_iter()), "matchups"))
    }

    /// A finding with the number of cycles and a shortest one, if there are any.
    pub(crate) fn describe_cycles(&self) -> Option<Finding> {
        let cycle = self.cycles.first()?;
        let shortest = cycle.iter().chain(&cycle[..1]).map(|&index| &self.labels[index]).join(" beats ");
        let evidence = match self.cycles.len() {
            1 => format!("{shortest}."),
            cycle_count => format!("Of {cycle_count} such loops, a shortest is: {shortest}."),
        };
        let title = "The matchups go round in a cycle, which ratings cannot show".to_owned();
        Some(build_finding(title, evidence, "matchups"))
    }

    /// A finding on the players in the support of the Nash mix.
    pub(crate) fn describe_nash_mix(&self) -> Option<Finding> {
        // For two players the mix is implied by the score, and without a significant win it is noise.
        if self.nash.len() < 3 || self.iter_significant_wins().next().is_none() {
            return None;
        }
        let support = self.sort_by_rating().into_iter().filter(|&index| self.nash[index].high > 0.0).collect_vec();
        let names = say::format_list(support.iter().map(|&index| &self.labels[index]));
        let shares =
            support.iter().map(|&index| format!("{} {}", self.labels[index], say::format_share(self.nash[index])));
        let shares = format!("The shares of play that no player beats on average: {}.", shares.format(", "));
        let (title, evidence) = if support.len() == 1 {
            (format!("The best strategy is always to pick {names}"), "No other player beats it.".to_owned())
        } else if support.iter().all(|&index| self.nash[index].low > 0.0) {
            (format!("The best strategy mixes {names}"), shares)
        } else {
            (format!("The best strategy draws on some or all of {names}"), shares)
        };
        Some(build_finding(title, evidence, "mix"))
    }

    /// Adds each player's `rating`, `nash_share` and `alpha_rank_share` to the table, as the experiment `ratings`.
    pub fn add_estimates(&self, result: &mut StudyResult) -> ChartData {
        let ratings = self.ratings.iter().map(|&rating| EstimateRow::new("rating", rating));
        let nash = self.nash.iter().map(|&share| EstimateRow::new("nash_share", share));
        let alpha_rank = self.alpha_rank.iter().map(|&share| EstimateRow::exact("alpha_rank_share", share));
        let rows = izip!(chain!(ratings, nash, alpha_rank), self.labels.iter().cycle());
        result.add_estimates("ratings", rows.map(|(row, label)| row.with_player(label)))
    }

    /// The charts of the ratings and the mix, from the rows that [`Rankings::add_estimates`] returns.
    pub fn build_section(&self, data: &ChartData) -> Section {
        let order = self.sort_by_rating();
        let build_bars = |axis: Axis, series: &[(&str, &str)]| {
            let categories = Grouping::by_player().with_order(order.iter().map(|&index| &self.labels[index]));
            data.build_bars(categories, Grouping::by_metric().with_labels(series.iter().copied()), axis)
        };
        let mut charts = vec![Chart::new(
            "ratings",
            "Ratings",
            "Fitted to all matchups at once. A lead of 100 Elo is a score of 64%.",
            build_bars(Axis::new("rating (Elo)", Scale::Linear), &[("rating", "rating")]),
        )];
        charts.extend((self.nash.len() >= 3).then(|| {
            Chart::new(
                "mix",
                "What people would play",
                "The Nash mix is the most even one that no player beats. Alpha-rank is the share of time that \
                 a population spends on each player, when it keeps copying whatever wins.",
                build_bars(
                    Axis::new("share of play", Scale::Percent),
                    &[("nash_share", "Nash mix"), ("alpha_rank_share", "alpha-rank")],
                ),
            )
        }));
        Section::new("Rankings", "", charts)
    }
}

fn build_pair_matrix<T>(labels: &[String], compute_cell: impl Fn(&str, &str) -> T) -> Vec<Vec<T>> {
    labels.iter().map(|player| labels.iter().map(|opponent| compute_cell(player, opponent)).collect()).collect()
}

fn build_finding(title: String, evidence: String, chart_id: &str) -> Finding {
    Finding { chart: Some(chart_id.into()), ..Finding::new(title, evidence) }
}

/// Collects every result between two seats on different sides. Players outside `labels` are skipped.
fn collect_matchups(matches: &Matches, labels: &[String]) -> Result<Matchups> {
    let find_index = |player: &Player| labels.iter().position(|label| *label == player.label);
    let lineups: Vec<Vec<_>> =
        matches.plan().bouts.iter().map(|bout| bout.fixture.players.iter().map(find_index).collect()).collect();
    let mut matchups = Matchups::new(labels.len());
    let mut players_by_seat = Vec::new();
    matches.for_each_seed(|seed| {
        for played in seed {
            let lineup = &lineups[played.bout_index];
            let seat_count = lineup.len();
            for row in played.rows() {
                players_by_seat.clear();
                players_by_seat.extend((0..seat_count).map(|seat| lineup[row.deal.player_in(seat, seat_count)]));
                for (seat, other) in (1..seat_count).flat_map(|seat| (0..seat).map(move |other| (seat, other))) {
                    if let (Some(player), Some(opponent)) = (players_by_seat[seat], players_by_seat[other])
                        && player != opponent
                        && !row.is_same_side(seat, other)
                    {
                        matchups.add(played.seed_index, player, opponent, row.compare_seats(seat, other), 1.0);
                    }
                }
            }
        }
        Ok(())
    })?;
    Ok(matchups)
}
