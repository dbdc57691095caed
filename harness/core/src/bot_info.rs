//! A bot as its arena declares it.

use crate::{Control, Error, Parameter, Player, Result, Settings, refuse};
use serde::Serialize;

/// The decision method of a bot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BotKind {
    /// The bot follows fixed rules.
    Scripted,
    /// By simulating ahead, within its `budget`.
    Search,
}

/// The declaration of a bot.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BotInfo {
    /// The name that users type.
    pub name: String,
    /// The bot's decision method.
    pub kind: BotKind,
    /// One line on how it plays.
    pub help: String,
    /// The parameters that users can set or tune.
    pub parameters: Vec<Parameter>,
}

impl BotInfo {
    /// A bot that plays by fixed rules.
    pub fn scripted(name: &str, help: &str, parameters: Vec<Parameter>) -> Self {
        Self { name: name.to_owned(), kind: BotKind::Scripted, help: help.to_owned(), parameters }
    }

    /// Finds a player's bot among `bots`, as an index, and checks its parameters.
    ///
    /// # Errors
    /// On an unknown bot or parameter, a value out of range, or a program.
    pub fn resolve(bots: &[Self], player: &Player) -> Result<(usize, Settings)> {
        let Control::Bot { name, set } = &player.control else {
            refuse!("`{}` is a program, and this arena takes only its own bots; see `list players`", player.label);
        };
        let Some(index) = bots.iter().position(|bot| bot.name.eq_ignore_ascii_case(name)) else {
            return Err(Error::unknown_name("bot", name, bots.iter().map(|bot| &bot.name)));
        };
        let settings = Settings::new(&bots[index].parameters, set);
        Ok((index, settings.map_err(|error| error.with_context(format_args!("player `{}`", player.label)))?))
    }
}
