//! Fleet combat as an arena: two builders each buy a force, and take turns to attack.

mod audit;
mod battle;
mod parameters;
mod tables;

use super::ENGINE;
pub use battle::{FleetBattle, Forecast};
use parameters::GameConfig;
pub use parameters::migrate_format_1_rules;
use tiltyard_bots::fleet::{Builder, list_builders};
use tiltyard_core::MetricKind::{Amount, Share, Signed};
use tiltyard_core::fleet::{Battle, BuilderGame, Engine, Planet, PostBattleResult, Ruleset, Side};
use tiltyard_core::{
    Arena, BotInfo, Deal, Fixture, Metric, Outcome, Parameter, Player, Purpose, Result, RuleSet, Rules, Seed, Stage,
    Tally, refuse,
};

const SUBSTITUTE_UNITS_NOTE: &str =
    "unit values are OGame's classic ones, which stand in for MWarfare's unpublished table.";

/// The arena `fleet`.
pub struct FleetArena;

impl Arena for FleetArena {
    fn name(&self) -> String {
        "fleet".to_owned()
    }

    fn version(&self) -> String {
        ENGINE.to_owned()
    }

    fn rule_sets(&self) -> Vec<RuleSet> {
        Ruleset::ALL.iter().map(|rules| RuleSet { name: rules.name.to_owned(), help: rules.help.to_owned() }).collect()
    }

    fn parameters(&self, rules: &Rules) -> Result<Vec<Parameter>> {
        Ok(GameConfig::load_defaults(rules)?.0.declare_parameters(true))
    }

    fn bots(&self, rules: &Rules) -> Result<Vec<BotInfo>> {
        Ok(list_builders(&GameConfig::load_defaults(rules)?.0.builder_game))
    }

    /// One builder for each combat ship that the budget can buy, and their even mix.
    fn default_players(&self, rules: &Rules) -> Vec<Player> {
        let list_warship_players = |GameConfig { builder_game, budget }| -> Vec<Player> {
            builder_game
                .iter_affordable_warships(budget)
                .map(|unit| Player::bot(&builder_game.table.units()[unit].name))
                .collect()
        };
        // Invalid rules are reported when the first match is staged.
        let game = GameConfig::new(rules).or_else(|_| GameConfig::load_defaults(rules).map(|(game, _)| game));
        game.map(list_warship_players).unwrap_or_default().into_iter().chain([Player::bot("mix")]).collect()
    }

    fn stage(&self, fixture: &Fixture) -> Result<Box<dyn Stage + '_>> {
        let GameConfig { builder_game, budget } = GameConfig::new(&fixture.rules)?;
        let [first, second] = &fixture.players[..] else {
            refuse!("a fleet match has two players, not {}", fixture.players.len());
        };
        let builders = [Builder::new(&builder_game, first, budget)?, Builder::new(&builder_game, second, budget)?];
        let engine = Engine::default();
        let post_battle = PostBattleResult::default();
        let metrics = declare_metrics();
        let mut stage = FleetStage { builder_game, builders, prepared: None, engine, post_battle, metrics };
        if !stage.builders.iter().any(Builder::is_searching) {
            // The forces do not depend on the seed, so a battle over the limits is refused before any match is played.
            stage.prepared = Some(stage.prepare_battles(Seed(0))?);
        }
        Ok(Box::new(stage))
    }
}

fn declare_metrics() -> Vec<Metric> {
    vec![
        Metric::new("attacker_wins", Share, "", "The battles that the attacker won."),
        Metric::new("stalemates", Share, "", "The battles that neither side won."),
        Metric::new("rounds", Amount, "rounds", "The length of a battle."),
        Metric::new("debris", Amount, "resources", "The debris of a battle."),
        Metric::new("net_value", Signed, "resources", "Value destroyed less value lost: the match's score.").per_seat(),
        Metric::new("losses", Amount, "", "Value lost for good in a battle, over the value of the force.").per_seat(),
    ]
}

struct FleetStage {
    builder_game: BuilderGame,
    builders: [Builder; 2],
    prepared: Option<PreparedBattles>,
    engine: Engine,
    post_battle: PostBattleResult,
    metrics: Vec<Metric>,
}

/// The battles between the forces bought for one seed, indexed by player.
struct PreparedBattles {
    seed: Seed,
    /// Each player's attack on the other.
    attacks: [Battle; 2],
    costs: [f64; 2],
}

impl FleetStage {
    fn prepare_battles(&mut self, seed: Seed) -> Result<PreparedBattles> {
        let is_searching = self.builders.iter().any(Builder::is_searching);
        if let Some(prepared) = self.prepared.take().filter(|prepared| prepared.seed == seed || !is_searching) {
            return Ok(prepared);
        }
        let game = &self.builder_game;
        let builders = &self.builders;
        let mut build_force = |player: usize| {
            let mut rng = seed.stream(Purpose::Bot(player));
            builders[player].build_force(game, &builders[1 - player], &mut self.engine, &mut rng)
        };
        let first = build_force(0)?;
        let second = build_force(1)?;
        let attacks = [game.prepare_attack(&first, &second)?, game.prepare_attack(&second, &first)?];
        Ok(PreparedBattles {
            seed,
            attacks,
            costs: [game.compute_force_cost(&first), game.compute_force_cost(&second)],
        })
    }
}

impl Stage for FleetStage {
    fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    /// Seat 0 attacks first. Both forces start each battle undamaged.
    fn play(&mut self, deal: Deal, outcome: &mut Outcome) -> Result<()> {
        let prepared = self.prepare_battles(deal.seed)?;
        let mut rng = deal.seed.stream(Purpose::Rules);
        let rates = self.builder_game.rates;
        let mut totals = [0.0; 4];
        let mut lost_value = [0.0; 2];
        for seat in 0..2 {
            let battle = &prepared.attacks[deal.player_in(seat, 2)];
            let state = self.engine.fight(battle, &mut rng)?;
            self.post_battle.compute_result(battle, state, &Planet::default(), &mut rng);
            lost_value[seat] += self.post_battle.sum_losses(Side::Attacker).compute_value(rates);
            lost_value[1 - seat] += self.post_battle.sum_losses(Side::Defender).compute_value(rates);
            let attacker_won = state.winner() == Some(Side::Attacker);
            let is_draw = state.winner().is_none();
            let observed = [
                attacker_won.into(),
                is_draw.into(),
                state.rounds.into(),
                self.post_battle.debris.compute_value(rates),
            ];
            totals.iter_mut().zip(observed).for_each(|(total, value): (_, f64)| *total += value);
        }
        let scores = [lost_value[1] - lost_value[0], lost_value[0] - lost_value[1]];
        outcome.score(scores);
        outcome.tallies.extend(totals.map(|total| Tally::from_ratio(total, 2.0)));
        outcome.tallies.extend(scores.map(Tally::one));
        outcome.tallies.extend(
            [0, 1].map(|seat| Tally::from_ratio(lost_value[seat], 2.0 * prepared.costs[deal.player_in(seat, 2)])),
        );
        self.prepared = Some(prepared);
        Ok(())
    }
}
