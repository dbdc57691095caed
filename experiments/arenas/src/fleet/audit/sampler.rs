//! Samples battles between purchased forces, repeated on independent seeds.

use super::bisection::find_threshold;
use crate::{censored::CensoredEstimate, fleet::GameConfig};
use itertools::iproduct;
use rayon::prelude::*;
use tiltyard_core::fleet::{
    BuildBudget, BuilderGame, Engine, Fleet, MAX_UNITS_PER_SIDE, Planet, PostBattleResult, Side, UnitKind,
};
use tiltyard_core::{Purpose, Result, Rng, Seed};
use tiltyard_reports::{Axis, Finding, Plot, Scale, Verdict};
use tiltyard_runner::CancellationToken;
use tiltyard_stats::{CONFIDENCE, Estimate, MIN_SEEDS, Moments, Support};
use tiltyard_studies::{
    audit::{Hearing, Judgement},
    charts::{EstimateRow, Grouping},
};

/// A search for the cost ratio of two forces ranges from the reciprocal of this value to this value.
const MAX_COST_RATIO: f64 = 30.0;

/// The limit on the funds of one force. No price is under 1, so this keeps a force within the engine's unit limit.
const MAX_FUNDS: f64 = MAX_UNITS_PER_SIDE as f64 / 4.0;

/// The game and seed from which an audit question samples its battles.
#[derive(Clone)]
pub(super) struct BattleSampler {
    pub game: BuilderGame,
    pub budget: BuildBudget,
    seed: u64,
    /// As [`Hearing::match_count_scale`].
    pub effort: f64,
    cancellation: CancellationToken,
}

/// The engine and random number generator of one repetition.
pub(super) struct TrialContext {
    pub engine: Engine,
    pub rng: Rng,
}

impl TrialContext {
    pub fn new(run_seed: u64, seed_index: u64) -> Self {
        Self { engine: Engine::default(), rng: Seed::of_run(run_seed, seed_index).stream(Purpose::Study) }
    }
}

impl BattleSampler {
    pub fn new(hearing: &Hearing<'_>) -> Result<Self> {
        let setup = hearing.setup;
        let game = GameConfig::new(&setup.rules)?;
        Ok(Self {
            game: game.builder_game,
            budget: game.budget,
            seed: setup.seed,
            effort: hearing.match_count_scale,
            cancellation: setup.cancellation().clone(),
        })
    }

    pub fn get_unit_name(&self, unit: usize) -> String {
        self.game.table.units()[unit].name.clone()
    }

    /// A copy in which the cost of `unit` is multiplied by `factor`.
    pub fn with_price_factor(&self, unit: usize, factor: f64) -> Self {
        let mut sampler = self.clone();
        // The edit is applied even if the cost exceeds the table's limit, and such a cost is still a valid price.
        sampler.game.table.update_unit(unit, |unit| unit.cost = unit.cost * factor).ok();
        sampler
    }

    /// The largest price factor at which `budget_share` of the budget still buys one `unit`.
    pub fn compute_affordable_factor(&self, unit: usize, budget_share: f64) -> f64 {
        // The margin keeps a rounding error from reducing the count to zero.
        (1.0 - 1e-9) * budget_share * self.budget.funds / self.game.get_unit_price(unit)
    }

    /// Buys a force with `budget_multiple` times the budget.
    pub fn buy_force(&self, weights: &[f64], budget_multiple: f64) -> Fleet {
        let funds = (self.budget.funds * budget_multiple).min(MAX_FUNDS);
        self.game.buy_force(weights, BuildBudget { funds, ..self.budget })
    }

    /// The weights that spend equally on each fighting unit of `kind`.
    pub fn compute_even_weights(&self, kind: UnitKind) -> Vec<f64> {
        self.game.create_equal_weights(&self.game.list_combat_units(kind))
    }

    pub fn buy_even_force(&self, kind: UnitKind, budget_multiple: f64) -> Fleet {
        self.buy_force(&self.compute_even_weights(kind), budget_multiple)
    }

    /// Samples one attack of `sides[0]` on `sides[1]`. Returns whether it won, and its result on each of `planets`.
    pub fn sample_attack<const N: usize>(
        &self,
        sides: [&Fleet; 2],
        planets: [Planet; N],
        context: &mut TrialContext,
    ) -> Result<(bool, [PostBattleResult; N])> {
        self.cancellation.check_cancelled()?;
        let battle = self.game.prepare_attack(sides[0], sides[1])?;
        let ending = context.engine.fight(&battle, &mut context.rng)?;
        let compute_post_battle = |planet| {
            let mut post_battle = PostBattleResult::default();
            post_battle.compute_result(&battle, ending, &planet, &mut context.rng);
            post_battle
        };
        Ok((ending.winner() == Some(Side::Attacker), planets.map(compute_post_battle)))
    }

    /// Runs one search for the smallest attacking force for which `is_too_small` is false, as a multiple of
    /// `defender_funds`.
    pub fn find_cost_ratio(
        defender_funds: f64,
        context: &mut TrialContext,
        is_too_small: impl FnMut(f64, &mut TrialContext) -> Result<bool>,
    ) -> Result<CensoredEstimate> {
        let max_ratio = MAX_COST_RATIO.min(MAX_FUNDS / defender_funds);
        find_threshold(MAX_COST_RATIO.recip()..=max_ratio, context, is_too_small)
    }

    /// Runs one search for the smallest fleet with `weights` that destroys `defence`, as a multiple of the defence's cost.
    pub fn find_breaking_ratio(
        &self,
        weights: &[f64],
        defence: &Fleet,
        context: &mut TrialContext,
    ) -> Result<CensoredEstimate> {
        let defence_cost = self.game.compute_force_cost(defence);
        Self::find_cost_ratio(defence_cost, context, |ratio, context| {
            let fleet = self.buy_force(weights, defence_cost / self.budget.funds * ratio);
            Ok(!self.sample_attack([&fleet, defence], [], context)?.0)
        })
    }

    /// Builds a fleet that is evenly matched with one budget spent by `weights` on units of `kind`. The result of a
    /// one-sided battle would not respond to a small change.
    pub fn build_matched_opponent(&self, kind: UnitKind, weights: &[f64]) -> Result<Fleet> {
        let force = self.buy_force(weights, 1.0);
        if kind == UnitKind::Ship {
            return Ok(force);
        }
        let mut context = self.create_context(u64::MAX / 2);
        let ratio = self.find_breaking_ratio(&self.compute_even_weights(UnitKind::Ship), &force, &mut context)?;
        Ok(self.buy_even_force(UnitKind::Ship, 0.8 * ratio.clamped.value))
    }

    /// Samples the value that `force` destroys minus the value that it loses, as a share of the budget.
    pub fn sample_margin(&self, force: &Fleet, opponent: &Fleet, context: &mut TrialContext) -> Result<f64> {
        self.cancellation.check_cancelled()?;
        Ok(self.game.sample_margin(force, opponent, &mut context.engine, &mut context.rng)? / self.budget.funds)
    }

    pub fn create_context(&self, seed_index: u64) -> TrialContext {
        TrialContext::new(self.seed, seed_index)
    }

    /// Scales the number of repetitions in a default audit, `default_count`, by the audit's effort.
    pub fn scale_count(&self, default_count: u64) -> u64 {
        (default_count as f64 * self.effort) as u64
    }

    /// Runs `trial` in parallel on independent seeds: `default_count` in a default audit, and [`MIN_SEEDS`] at least.
    pub fn repeat_trial<T: Send>(
        &self,
        default_count: u64,
        trial: impl Fn(&mut TrialContext) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let count = self.scale_count(default_count).max(MIN_SEEDS);
        (0..count).into_par_iter().map(|index| trial(&mut self.create_context(index))).collect()
    }

    /// Repeats `search` as [`Self::repeat_trial`] does, and combines the ratios that it finds.
    pub fn estimate_ratio(
        &self,
        default_count: u64,
        search: impl Fn(&mut TrialContext) -> Result<CensoredEstimate> + Sync,
    ) -> Result<CensoredEstimate> {
        Ok(CensoredEstimate::from_searches(self.repeat_trial(default_count, search)?, estimate_bounded_mean))
    }

    /// As [`CensoredEstimate::build_finding`]. In a small audit the repetitions are not proportional to the matches, so
    /// the number of matches that would decide an inconclusive finding cannot be extrapolated.
    pub fn build_finding(
        &self,
        judgement: &Judgement,
        deciding_estimate: CensoredEstimate,
        title: String,
        evidence: String,
    ) -> Finding {
        let finding = deciding_estimate.build_finding(judgement, title, evidence.clone());
        if self.effort < 1.0 && judgement.verdict == Verdict::Inconclusive && !deciding_estimate.is_censored() {
            Finding {
                evidence: evidence + " Without --matches, the audit repeats the search on more seeds.",
                ..finding
            }
        } else {
            finding
        }
    }

    /// Estimates the margin of each unit in `rows` against each in `columns`, with the whole budget spent on each. Adds
    /// the estimates under `experiment`, and returns their heat map. `rows` and `columns` are (title, units).
    pub fn build_margin_heat_map(
        &self,
        hearing: &mut Hearing<'_>,
        experiment: &str,
        rows: (&str, &[usize]),
        columns: (&str, &[usize]),
    ) -> Result<Plot> {
        let mut estimates = Vec::new();
        for (&unit, &opponent) in iproduct!(rows.1, columns.1).filter(|(unit, opponent)| unit != opponent) {
            let [force, opposing_force] =
                [unit, opponent].map(|unit| self.buy_force(&self.game.create_equal_weights(&[unit]), 1.0));
            // A margin is the mean over attacking and defending, but defences cannot attack, so one term is zero.
            let scale = if self.game.table.units()[opponent].kind == UnitKind::Defence { 2.0 } else { 1.0 };
            let margins =
                self.repeat_trial(24, |context| Ok(scale * self.sample_margin(&force, &opposing_force, context)?))?;
            estimates.push(
                EstimateRow::new("margin", estimate_mean(margins))
                    .with_parameter("unit", self.get_unit_name(unit))
                    .with_parameter("opponent", self.get_unit_name(opponent)),
            );
        }
        let group_units = |parameter, units: &[usize]| {
            Grouping::by_parameter(parameter).with_order(units.iter().map(|&unit| self.get_unit_name(unit)))
        };
        Ok(hearing.add_estimates(experiment, estimates).build_heat_map(
            (columns.0, group_units("opponent", columns.1)),
            (rows.0, group_units("unit", rows.1)),
            Axis::new("value destroyed less value lost, as a share of the budget", Scale::Percent)
                .guided("even", 0.0, 0.0),
        ))
    }
}

/// Estimates the mean of one or more `values`. It has no interval if they are constant or dominated by outliers.
pub(super) fn estimate_mean(values: impl IntoIterator<Item = f64>) -> Estimate {
    let moments: Moments = values.into_iter().map(|value| (value, 1.0)).collect();
    moments.estimate(Support::Signed).expect("every trial runs at least once")
}

/// Estimates the mean of one or more `values` from a bounded range, with Student's t interval.
pub(super) fn estimate_bounded_mean(values: &[f64]) -> Estimate {
    let moments: Moments = values.iter().map(|&value| (value, 1.0)).collect();
    moments.estimate_student(CONFIDENCE).expect("every trial runs at least once")
}
