//! `duel`: a sequential probability ratio test of whether a new player is stronger than an old one.

use super::StudyMethod;
use crate::{
    charts::EstimateRow,
    command,
    context::StudyContext,
    result::StudyResult,
    say,
    setup::Setup,
    shared::{duplicates, rankings::Rankings, standings},
};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tiltyard_analysis::measure::{self, Measures};
use tiltyard_core::{Result, refuse};
use tiltyard_reports::{Axis, Chart, Finding, Plot, Scale, Section, Series, Table, Verdict};
use tiltyard_runner::{Matches, Plan};
use tiltyard_stats::{
    Decision, EloModel, Estimate, MIN_SEEDS, SeedScores, Sprt, convert_elo_to_score, convert_score_to_elo,
};

/// The arguments of `duel`.
#[derive(Args, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[command(arg = command::build_players_argument("The new player and then the old"))]
pub struct Duel {
    /// The lead that counts as not better
    #[arg(long, value_name = "ELO", default_value_t = Self::default().elo0, allow_negative_numbers = true)]
    pub elo0: f64,
    /// The lead that counts as better; halving the gap takes four times the matches
    #[arg(long, value_name = "ELO", default_value_t = Self::default().elo1, allow_negative_numbers = true)]
    pub elo1: f64,
    /// The chance of "better" when the lead is only elo0
    #[arg(long, value_name = "CHANCE", default_value_t = Self::default().alpha)]
    pub alpha: f64,
    /// The chance of "not better" when the lead is elo1
    #[arg(long, value_name = "CHANCE", default_value_t = Self::default().beta)]
    pub beta: f64,
    /// Read the bounds as normalized Elo, as fishtest does
    #[arg(long)]
    pub normalized: bool,
}

impl Default for Duel {
    fn default() -> Self {
        Self { elo0: 0.0, elo1: 20.0, alpha: 0.05, beta: 0.05, normalized: false }
    }
}

/// The state of the sequential test.
#[derive(Default)]
struct SprtState {
    scores: SeedScores,
    seed_count: u64,
    llr: f64,
    /// (seed count, log-likelihood ratio) pairs, sampled about every 1% of the seed count.
    history: Vec<(u64, f64)>,
}

impl SprtState {
    fn add_seed(&mut self, score: f64, test: &Sprt) {
        self.seed_count += 1;
        self.scores.add_score(score);
        self.llr = test.compute_llr(&self.scores);
        if self.history.last().is_none_or(|&(seed_count, _)| self.seed_count > seed_count + seed_count / 100) {
            self.history.push((self.seed_count, self.llr));
        }
    }

    /// The test's decision. The ratio uses the observed score distribution, so it needs at least [`MIN_SEEDS`] seeds.
    fn get_decision(&self, test: &Sprt) -> Decision {
        if self.seed_count < MIN_SEEDS { Decision::Inconclusive } else { test.classify_llr(self.llr) }
    }
}

impl Duel {
    fn to_sprt(&self) -> Sprt {
        let model = if self.normalized { EloModel::Normalized } else { EloModel::Logistic };
        Sprt { elo0: self.elo0, elo1: self.elo1, model, alpha: self.alpha, beta: self.beta }
    }

    /// Plays growing rounds, and adds their seeds in order, so that the stopping point is independent of the threads.
    fn run_test(&self, context: &mut StudyContext) -> Result<SprtState> {
        // Rounds are large enough to occupy the threads. Later ones play at most a fifth of all seeds past the stop.
        const MIN_ROUND_SEEDS: u64 = 16;
        let test = self.to_sprt();
        let setup = context.setup.clone();
        let max_seed_count = context.requested_match_count.div_ceil(setup.bouts(0..1)?[0].count_matches());
        let mut state = SprtState::default();
        let is_undecided = |state: &SprtState| state.get_decision(&test) == Decision::Inconclusive;
        while state.seed_count < max_seed_count && is_undecided(&state) {
            let end = max_seed_count.min(state.seed_count + MIN_ROUND_SEEDS.max(state.seed_count / 4));
            let round = context.play_round(setup.bouts(state.seed_count..end)?)?;
            measure::for_each_seed_tally(
                &round,
                |_| Some(0),
                |seed| {
                    let pair =
                        seed.get_tally(0, seed.slots.find_pair_slot(&setup.players[0].label, &setup.players[1].label));
                    if is_undecided(&state) {
                        state.add_seed(if pair.count > 0.0 { pair.sum / pair.count } else { 0.5 }, &test);
                    }
                },
            )?;
        }
        context.truncate_last_round(state.seed_count);
        Ok(state)
    }

    /// The approximate total number of matches that would decide the test, after `match_count` have not.
    fn estimate_required_matches(&self, state: &SprtState, match_count: f64) -> f64 {
        // The expected length is greatest when the truth is midway, where the ratio is a random walk without drift.
        // For games without draws, normalized and logistic Elo nearly agree.
        let score_gap = (convert_elo_to_score(self.elo1) - convert_elo_to_score(self.elo0)).max(1e-6);
        let (lower, upper) = self.to_sprt().compute_bounds();
        let worst_case = -lower * upper / 4.0 / score_gap.powi(2);
        let extrapolated = match_count * if state.llr < 0.0 { lower } else { upper } / state.llr;
        let min_factor = (MIN_SEEDS as f64 / state.seed_count as f64).max(2.0);
        worst_case.min(extrapolated.abs()).max(min_factor * match_count)
    }

    fn build_finding(&self, context: &StudyContext, state: &SprtState, score: Estimate) -> Finding {
        let new = &context.setup.players[0].label;
        let old = &context.setup.players[1].label;
        let unit = if self.normalized { "normalized Elo" } else { "Elo" };
        let decision = state.get_decision(&self.to_sprt());
        let title = match decision {
            Decision::Better if self.elo0 >= 0.0 || score.low > 0.5 => format!("{new} beats {old}"),
            Decision::Better => format!("{new} is not {} {unit} worse than {old}", say::format_number(-self.elo0)),
            Decision::NotBetter if score.high < 0.5 => format!("{new} is not better: {old} beats it"),
            Decision::NotBetter => format!("{new} is not {} {unit} better than {old}", say::format_number(self.elo1)),
            Decision::Inconclusive => format!("Cannot tell yet whether {new} is better than {old}"),
        };
        let is_undecided = decision == Decision::Inconclusive;
        Finding {
            verdict: is_undecided.then_some(Verdict::Inconclusive),
            advice: is_undecided.then(|| {
                let required = say::format_approximate_count(
                    self.estimate_required_matches(state, context.count_played_matches() as f64),
                );
                format!("Allow about {required} matches, or set --elo0 and --elo1 further apart.")
            }),
            chart: Some("test".into()),
            ..Finding::new(
                title,
                format!(
                    "{new} scored {} in {} matches, which is {} Elo. The test was of {} against {} {unit}.",
                    say::format_share(score),
                    say::format_count(context.count_played_matches()),
                    say::format_elo(score.map(convert_score_to_elo)),
                    say::format_number(self.elo0),
                    say::format_number(self.elo1),
                ),
            )
        }
    }

    fn build_section(&self, state: &SprtState, measures: &Measures) -> Section {
        let (lower, upper) = self.to_sprt().compute_bounds();
        let history = state.history.iter().copied().filter(|&(seed_count, _)| seed_count < state.seed_count);
        let history = [(0, 0.0)].into_iter().chain(history).chain([(state.seed_count, state.llr)]);
        let points = history.map(|(seed_count, llr)| (seed_count as f64, llr));
        let chart = Chart::new(
            "test",
            "The evidence, seed by seed",
            "The test stops when the line leaves the band: above it for better, below it for not better.",
            Plot::Lines {
                x: Axis::new("seeds", Scale::Linear),
                y: Axis::new("log-likelihood ratio", Scale::Linear).guided("keep playing", lower, upper),
                series: vec![Series::exact("evidence", points)],
            },
        );
        let rows = state
            .scores
            .get_counts()
            .iter()
            .map(|&(score, count)| vec![say::format_percent(score), say::format_count(count)]);
        let histogram = Table::new("Results by seed", ["The new player's score on a seed", "Seeds"], rows);
        let tables = vec![histogram, standings::build_metric_table(measures)];
        Section { tables, ..Section::new("The test", "", vec![chart]) }
    }
}

impl StudyMethod for Duel {
    fn validate_arguments(&mut self, setup: &Setup) -> Result<()> {
        if setup.players.len() != 2 {
            refuse!(
                "a duel needs two players, the new and then the old, not {}; for more, use `tournament`",
                setup.players.len()
            );
        }
        if !(self.elo0 < self.elo1 && self.elo0.is_finite() && self.elo1.is_finite()) {
            refuse!("--elo0 ({}) must be below --elo1 ({}), and both finite", self.elo0, self.elo1);
        }
        let max_bound = self.to_sprt().model.get_max_bound();
        if self.elo0.abs().max(self.elo1.abs()) > max_bound {
            refuse!(
                "--elo0 and --elo1 must lie within ±{max_bound} in normalized Elo; narrow them, or omit --normalized"
            );
        }
        if ![self.alpha, self.beta].iter().all(|probability| (1e-12..0.5).contains(probability)) {
            refuse!(
                "--alpha ({}) and --beta ({}) are chances of error, from 1e-12 to below 0.5; 0.05 is usual",
                self.alpha,
                self.beta
            );
        }
        Ok(())
    }

    fn compute_default_match_count(&self, _: &Setup) -> Result<u64> {
        Ok(40_000)
    }

    fn compute_result(&self, context: &mut StudyContext) -> Result<StudyResult> {
        let state = self.run_test(context)?;
        let test = self.to_sprt();
        let players = &context.setup.players;
        let plan = Plan { seed: context.setup.seed, bouts: context.setup.bouts(0..state.seed_count)? };
        let matches = Matches::new(plan, context.journal.clone());
        let mut result = StudyResult::new("Duel", Measures::from_matches(&matches)?);
        let Some(score) = result.measures.estimate_pair_score(&players[0].label, &players[1].label) else {
            refuse!("these rules put both players on one side; change the teams so that they meet");
        };
        result.findings.push(self.build_finding(context, &state, score));
        result.sections.push(self.build_section(&state, &result.measures));
        result.set_summary_key("verdict", state.get_decision(&test));
        result.set_summary_key("pairs", standings::serialize_pairs(&result.measures));
        let elo = score.map(convert_score_to_elo);
        result.set_summary_key("elo", elo);
        let elo_row = EstimateRow::new("elo_difference", elo).with_player(&players[0].label);
        let rows: Vec<_> = EstimateRow::from_pairs(&result.measures).chain([elo_row]).collect();
        result.add_estimates("duel", rows);
        let pentanomial: Vec<u64> = state.scores.get_counts().iter().take(5).map(|&(_, count)| count).collect();
        result.set_summary_key(
            "sprt",
            json!({ "llr": state.llr, "bounds": test.compute_bounds(), "pentanomial": pentanomial }),
        );
        let rankings = Rankings::from_matches(&matches, players, &result.measures)?;
        rankings.add_estimates(&mut result);
        result.summary.extend(rankings.to_summary());
        duplicates::report_duplicates(&matches, &mut result)?;
        Ok(result)
    }
}
