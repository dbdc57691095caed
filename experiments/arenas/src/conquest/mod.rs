//! The conquest.eth arena: the adapter between the game and its bots, its calculators and its audit.

mod ablation;
mod audit;
pub mod battle;
mod bot_factory;
mod check_bot;
mod details;
pub mod external;
pub mod map;
mod metrics;
pub mod replay_data;
mod stage;
pub mod verify;

pub use bot_factory::{BotFactory, PlayerMatchRecord};
pub use check_bot::{CheckBotArgs, ProtocolReport, ProtocolViolation};
use external::ProgramRegistry;
use stage::ConquestStage;
use std::collections::BTreeMap;
use tiltyard_bots::conquest as bots;
use tiltyard_core::conquest::{self, Setup};
use tiltyard_core::{Arena, BotInfo, Control, Fixture, Parameter, Player, Result, RuleSet, Rules, Seating, Stage};
use tiltyard_studies::setup::SetupOptions;

/// The arena of conquest.eth.
pub struct Conquest {
    programs: ProgramRegistry,
    /// The bots that the calling program registered, by name.
    custom_bots: BTreeMap<String, Box<FactoryConstructor>>,
}

/// Creates the factory of a custom bot for one player.
type FactoryConstructor = dyn Fn(&Player) -> Box<dyn BotFactory> + Send + Sync;

impl Conquest {
    /// Creates the arena. `options` give the working directory and the timeout of external bots.
    ///
    /// # Errors
    /// If the time limit is out of range.
    pub fn new(options: &SetupOptions) -> Result<Self> {
        Ok(Self { programs: ProgramRegistry::new(options)?, custom_bots: BTreeMap::new() })
    }

    /// Registers a custom bot under `name`. `create_factory` is called once for each thread and fixture.
    pub fn register_bot(
        &mut self,
        name: String,
        create_factory: impl Fn(&Player) -> Box<dyn BotFactory> + Send + Sync + 'static,
    ) {
        self.custom_bots.insert(name, Box::new(create_factory));
    }

    /// Creates the factory of the bot that controls `player`.
    fn create_bot_factory(&self, player: &Player) -> Result<Box<dyn BotFactory>> {
        match &player.control {
            Control::Program(command) => Ok(Box::new(self.programs.create_bot(&player.label, command))),
            Control::Bot { name, .. } => match self.custom_bots.get(name) {
                Some(create_factory) => Ok(create_factory(player)),
                None => bot_factory::create_built_in_factory(player),
            },
        }
    }
}

/// Validates `options` against the conquest arena.
fn create_setup(options: &SetupOptions) -> Result<tiltyard_studies::setup::Setup> {
    tiltyard_studies::setup::Setup::for_arena(std::sync::Arc::new(Conquest::new(options)?), options)
}

impl Arena for Conquest {
    fn name(&self) -> String {
        "conquest".to_owned()
    }

    fn version(&self) -> String {
        super::ENGINE.to_owned()
    }

    fn rule_sets(&self) -> Vec<RuleSet> {
        conquest::list_rule_sets()
    }

    fn parameters(&self, rules: &Rules) -> Result<Vec<Parameter>> {
        conquest::list_parameters(&rules.base)
    }

    fn bots(&self, _rules: &Rules) -> Result<Vec<BotInfo>> {
        let describe_custom_bot =
            |name: &String| BotInfo::scripted(name, "A bot that the calling program registered.", Vec::new());
        Ok(bot_factory::get_catalogue()
            .iter()
            .cloned()
            .chain(self.custom_bots.keys().map(describe_custom_bot))
            .collect())
    }

    fn default_players(&self, _rules: &Rules) -> Vec<Player> {
        bots::list_default_players()
    }

    fn seating(&self, rules: &Rules) -> Result<Seating> {
        Ok(Seating { seats: Some(Setup::new(&rules.base, &rules.set)?.get_seat_count()), rotates: true })
    }

    fn teams(&self, rules: &Rules) -> Result<Vec<u8>> {
        Ok(Setup::new(&rules.base, &rules.set)?.teams().to_vec())
    }

    fn stage(&self, fixture: &Fixture) -> Result<Box<dyn Stage + '_>> {
        let factories = fixture.players.iter().map(|player| self.create_bot_factory(player)).collect::<Result<_>>()?;
        Ok(Box::new(ConquestStage::new(fixture, factories)?))
    }
}
