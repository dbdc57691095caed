//! Aggregates the runs of one battle.

use super::distribution::{Distribution, ResourceDistribution};
use super::{
    min_win::MinWinResult,
    paste::SkippedText,
    round_report::RoundReport,
    runs::{Sampler, fight_runs},
};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Number;
use std::ops::ControlFlow;
use tiltyard_core::fleet::{
    Battle, BattleState, BuilderGame, BySide, CombatStats, Fleet, Planet, PostBattleResult, Resources, Side,
    Technology, UnitKind,
};
use tiltyard_core::{Purpose, Result, Seed};
use tiltyard_stats::{CONFIDENCE, Estimate, compute_wilson_interval};

/// The odds, losses, loot and debris of a fleet battle. It implements `Display` and `Serialize`.
#[derive(Debug, Default, Serialize)]
pub struct Forecast {
    pub(super) rules: &'static str,
    pub(super) runs: u64,
    attacker_wins: u64,
    draws: u64,
    defender_wins: u64,
    pub(super) odds: IndexMap<&'static str, Estimate>,
    pub(super) rounds: Distribution,
    /// By unit, over all of a side's fleets, before any is rebuilt.
    attacker_survivors: IndexMap<String, Distribution>,
    defender_survivors: IndexMap<String, Distribution>,
    pub(super) fleets: BySide<Vec<FleetForecast>>,
    pub(super) losses: BySide<ResourceDistribution>,
    pub(super) loot: ResourceDistribution,
    pub(super) debris: ResourceDistribution,
    /// The attackers' loot minus their losses.
    pub(super) profit: ResourceDistribution,
    /// The profit if the attackers also collect this battle's debris.
    pub(super) profit_with_debris: ResourceDistribution,
    pub(super) moon_chance: Option<Distribution>,
    pub(super) bounces: Vec<BouncingShot>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) min_win: Option<MinWinResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) report: Option<RoundReport>,
    /// The text of pasted reports that was not used.
    pub(super) skipped: Vec<SkippedText>,
    pub(super) notes: Vec<String>,
    play_seconds: f64,
}

#[derive(Debug, Serialize)]
pub(super) struct FleetForecast {
    pub tech: IndexMap<&'static str, Number>,
    pub units: Vec<StackForecast>,
    pub losses: ResourceDistribution,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loot: Option<ResourceDistribution>,
}

#[derive(Debug, Serialize)]
pub(super) struct StackForecast {
    pub unit: String,
    pub count: u64,
    #[serde(flatten)]
    pub strength: CombatStats,
    pub destroyed: Distribution,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebuilt: Option<Distribution>,
}

#[derive(Debug, Serialize)]
pub(super) struct BouncingShot {
    pub side: Side,
    pub shooter: String,
    pub attack: u64,
    pub target: String,
    pub shield: u64,
    pub weapons_needed: Option<u32>,
}

impl Forecast {
    /// Fights `battle`, which was prepared from `fleets`, `runs` times.
    pub(super) fn from_runs(
        game: &BuilderGame,
        fleets: &BySide<Vec<Fleet>>,
        planet: &Planet,
        battle: &Battle,
        sampler: Sampler<'_>,
        runs: u64,
    ) -> Result<Self> {
        let get_name = |unit: usize| game.table.units()[unit].name.clone();
        let mut forecast = Self {
            rules: game.rules.name,
            runs,
            fleets: BySide::from_fn(|side| create_fleet_forecasts(game, battle, side, &fleets[side])),
            ..Self::default()
        };
        // Each stack's index among its side's distinct unit types.
        let type_indices = BySide::from_fn(|side| -> Vec<usize> {
            let survivors = forecast.get_survivors_mut(side);
            battle
                .get_stacks(side)
                .iter()
                .map(|stack| survivors.insert_full(get_name(stack.unit), Distribution::default()).0)
                .collect()
        });
        let mut post_battle = PostBattleResult::default();
        let mut rng = Seed(sampler.seed).stream(Purpose::Study);
        let mut survivors_by_type = Vec::new();
        let seconds = fight_runs(battle, sampler, runs, |state| {
            post_battle.compute_result(battle, state, planet, &mut rng);
            forecast.add_run(state, &post_battle);
            for side in Side::BOTH {
                survivors_by_type.clear();
                survivors_by_type.resize(forecast.get_survivors_mut(side).len(), 0);
                type_indices[side]
                    .iter()
                    .zip(&state.survivors[side])
                    .for_each(|(&type_index, count)| survivors_by_type[type_index] += count);
                forecast
                    .get_survivors_mut(side)
                    .values_mut()
                    .zip(&survivors_by_type)
                    .for_each(|(distribution, &count)| distribution.add_sample(count as f64));
            }
            ControlFlow::Continue(())
        })?;
        forecast.play_seconds = seconds;
        let results =
            [("attacker", forecast.attacker_wins), ("draw", forecast.draws), ("defender", forecast.defender_wins)];
        forecast.odds = results
            .into_iter()
            .map(|(result, count)| (result, compute_wilson_interval(count, runs, CONFIDENCE)))
            .collect();
        for side in Side::BOTH {
            forecast.bounces.extend(battle.list_bouncing_shots(&game.table, side).into_iter().map(|bounce| {
                BouncingShot {
                    side,
                    shooter: get_name(bounce.shooter.unit),
                    attack: bounce.shooter.stats.attack,
                    target: get_name(bounce.target.unit),
                    shield: bounce.target.stats.shield,
                    weapons_needed: bounce.weapons_needed,
                }
            }));
        }
        Ok(forecast)
    }

    /// Whether any unit was destroyed in any run.
    pub(super) fn has_losses(&self) -> bool {
        let stacks = Side::BOTH.iter().flat_map(|&side| &self.fleets[side]).flat_map(|fleet| &fleet.units);
        stacks.into_iter().any(|stack| stack.destroyed.compute_summary().mean > 0.0)
    }

    fn get_survivors_mut(&mut self, side: Side) -> &mut IndexMap<String, Distribution> {
        match side {
            Side::Attacker => &mut self.attacker_survivors,
            Side::Defender => &mut self.defender_survivors,
        }
    }

    fn add_run(&mut self, state: &BattleState, post_battle: &PostBattleResult) {
        *match state.winner() {
            Some(Side::Attacker) => &mut self.attacker_wins,
            Some(Side::Defender) => &mut self.defender_wins,
            None => &mut self.draws,
        } += 1;
        self.rounds.add_sample(state.rounds.into());
        for side in Side::BOTH {
            self.losses[side].add_sample(post_battle.sum_losses(side));
            for (index, fleet) in self.fleets[side].iter_mut().enumerate() {
                fleet.losses.add_sample(post_battle.losses[side][index]);
                fleet.loot.iter_mut().for_each(|loot| loot.add_sample(post_battle.loot[index]));
            }
            for (index, stack) in self.fleets[side].iter_mut().flat_map(|fleet| &mut fleet.units).enumerate() {
                stack.destroyed.add_sample((stack.count - state.survivors[side][index]) as f64);
                stack.rebuilt.iter_mut().for_each(|rebuilt| rebuilt.add_sample(post_battle.rebuilt[index] as f64));
            }
        }
        let loot: Resources = post_battle.loot.iter().copied().sum();
        let profit = loot - post_battle.sum_losses(Side::Attacker);
        self.loot.add_sample(loot);
        self.debris.add_sample(post_battle.debris);
        self.profit.add_sample(profit);
        self.profit_with_debris.add_sample(profit + post_battle.debris);
        if let Some(probability) = post_battle.moon_chance {
            self.moon_chance.get_or_insert_default().add_sample(probability);
        }
    }
}

fn create_fleet_forecasts(game: &BuilderGame, battle: &Battle, side: Side, fleets: &[Fleet]) -> Vec<FleetForecast> {
    let create_forecast = |fleet: &Fleet| FleetForecast {
        tech: list_research(game, fleet),
        units: Vec::new(),
        losses: ResourceDistribution::default(),
        loot: (side == Side::Attacker).then(ResourceDistribution::default),
    };
    let mut forecasts: Vec<FleetForecast> = fleets.iter().map(create_forecast).collect();
    for stack in battle.get_stacks(side) {
        forecasts[stack.fleet].units.push(StackForecast {
            unit: game.table.units()[stack.unit].name.clone(),
            count: stack.count,
            strength: stack.stats,
            destroyed: Distribution::default(),
            rebuilt: (stack.kind == UnitKind::Defence).then(Distribution::default),
        });
    }
    forecasts
}

/// Lists the levels of the rule set's combat technologies, and of hyperspace if the fleet has it.
fn list_research(game: &BuilderGame, fleet: &Fleet) -> IndexMap<&'static str, Number> {
    let hyperspace = Some(Technology::Hyperspace).filter(|&technology| fleet.research.get_level(technology) > 0.0);
    let create_entry = |technology: Technology| {
        let level = fleet.research.get_level(technology);
        let fractional_level = Number::from_f64(level).filter(|_| level.fract() != 0.0);
        (technology.name(), fractional_level.unwrap_or(fleet.research[technology].into()))
    };
    game.rules.technologies.iter().copied().chain(hyperspace).map(create_entry).collect()
}
