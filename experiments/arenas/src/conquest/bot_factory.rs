//! Factories that create a player's bot for each match.

use super::ablation::{AblatedBot, Mechanic};
use std::sync::LazyLock;
use tiltyard_bots::conquest as bots;
use tiltyard_core::conquest::{Match, Observation};
use tiltyard_core::{Bot, BotInfo, Player, Result, Settings, Value};

/// Creates one player's bots on one thread. It persists across matches, so it can keep a process running.
pub trait BotFactory {
    /// Creates the bot for the next match. In a replay, `transcript` is the stored result of [`BotFactory::finish_match`].
    ///
    /// # Errors
    /// If the run must abort.
    fn create_bot(&mut self, transcript: Option<&str>) -> Result<Box<dyn Bot<Match> + '_>>;

    /// Finishes the match, given the player's observation of its final state.
    ///
    /// # Errors
    /// If the run must abort.
    fn finish_match(&mut self, _final_observation: &Observation<'_>) -> Result<PlayerMatchRecord> {
        Ok(PlayerMatchRecord::default())
    }
}

/// A player's fault and transcript from one match.
#[derive(Debug, Default)]
pub struct PlayerMatchRecord {
    /// The reason for a forfeit, if any.
    pub fault: Option<String>,
    /// The data that replaces the bot in a replay. Empty if the seed determines its orders.
    pub transcript: String,
}

/// Creates the factory of a built-in bot.
pub fn create_built_in_factory(player: &Player) -> Result<Box<dyn BotFactory>> {
    let (index, mut settings) = BotInfo::resolve(get_catalogue(), player)?;
    let disabled_mechanic = Mechanic::from_settings(&settings);
    // Otherwise a diplomatic bot would honour truces whose acceptance messages the ablation removes.
    let is_diplomat = get_catalogue()[index].parameters.iter().any(|parameter| parameter.name == "partners");
    if is_diplomat && disabled_mechanic == Some(Mechanic::Allying) {
        settings = BotInfo::resolve(get_catalogue(), &player.clone().with("partners", Value::Whole(0)))?.1;
    }
    Ok(Box::new(BuiltInFactory { index, settings, disabled_mechanic }))
}

/// Returns the built-in bots, each with the added parameter that disables a mechanic.
pub fn get_catalogue() -> &'static [BotInfo] {
    static CATALOGUE: LazyLock<Vec<BotInfo>> = LazyLock::new(|| {
        let mut catalogue = bots::catalogue();
        catalogue.iter_mut().for_each(|bot| bot.parameters.push(Mechanic::declare_parameter()));
        catalogue
    });
    &CATALOGUE
}

/// The factory of a built-in bot.
struct BuiltInFactory {
    /// The bot's index in the catalogue.
    index: usize,
    settings: Settings,
    disabled_mechanic: Option<Mechanic>,
}

impl BotFactory for BuiltInFactory {
    fn create_bot(&mut self, _transcript: Option<&str>) -> Result<Box<dyn Bot<Match> + '_>> {
        let bot = bots::build(self.index, &self.settings);
        Ok(match self.disabled_mechanic {
            Some(mechanic) => Box::new(AblatedBot { bot, mechanic }),
            None => bot,
        })
    }
}
