//! The built-in bots for conquest.eth.
//!
//! ```
//! use tiltyard_bots::conquest::{build, catalogue};
//! use tiltyard_core::conquest::Setup;
//! use tiltyard_core::{BotInfo, Game, Player, Seed, Table, Values};
//!
//! let bot = |name| BotInfo::resolve(&catalogue(), &Player::bot(name)).map(|(index, set)| build(index, &set));
//! let mut game = Setup::new("handbook", &Values::new())?.start(Seed(1), 2)?;
//! Table::new(Seed(1), [bot("nearest")?, bot("idle")?].map(|bot| bot as _)).play(&mut game);
//! assert!(game.is_over());
//! # Ok::<(), tiltyard_core::Error>(())
//! ```

mod coach;
mod evaluator;
mod idle;
mod nearest;
mod random;
mod scripts;
mod searchers;
mod tactics;
mod threat_map;

use tiltyard_core::conquest::Match;
use tiltyard_core::{Bot, BotInfo, BotKind, Parameter, Player, Settings};

/// Every bot, in listing order.
const ROSTER: &[Entry] = &[
    idle::ENTRY,
    random::ENTRY,
    nearest::ENTRY,
    scripts::rusher::ENTRY,
    scripts::expander::ENTRY,
    scripts::turtle::ENTRY,
    scripts::raider::ENTRY,
    scripts::loyalist::ENTRY,
    scripts::opportunist::ENTRY,
    searchers::LOOKAHEAD,
    searchers::PORTFOLIO,
    searchers::RHEA,
    searchers::MCTS,
];

/// The declaration of a bot: its name, kind, help text, parameters and constructor. Each bot's file defines one.
struct Entry {
    name: &'static str,
    kind: BotKind,
    help: &'static str,
    parameters: fn() -> Vec<Parameter>,
    build: fn(&Settings) -> Box<dyn Bot<Match> + Send>,
}

/// Lists every bot with its parameters.
pub fn catalogue() -> Vec<BotInfo> {
    let to_bot_info = |&Entry { name, kind, help, parameters, .. }| BotInfo {
        name: name.to_owned(),
        kind,
        help: help.to_owned(),
        parameters: parameters(),
    };
    ROSTER.iter().map(to_bot_info).collect()
}

/// Builds a bot for one match, from the `index` and `settings` that [`BotInfo::resolve`] returns for the [`catalogue`].
///
/// # Panics
/// If `index` is out of range, or `settings` belongs to another bot.
pub fn build(index: usize, settings: &Settings) -> Box<dyn Bot<Match> + Send> {
    (ROSTER[index].build)(settings)
}

/// Lists the players that are used when the user names none.
pub fn list_default_players() -> Vec<Player> {
    ["rusher", "expander", "turtle", "raider"].map(Player::bot).into()
}
