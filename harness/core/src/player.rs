//! Player specifications: `[LABEL=]BOT[:KEY=VALUE,…]` or `[LABEL=]cmd:COMMAND`.

use crate::{Error, Result, Value, Values, refuse};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// A labelled participant in a study.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Player {
    /// The name in results, unique within a study.
    pub label: String,
    /// The bot or program that controls it.
    pub control: Control,
}

/// The bot or program that controls a player.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    /// One of the arena's bots.
    Bot {
        /// The bot's name.
        name: String,
        /// The parameters that differ from its defaults.
        set: Values,
    },
    /// A command line, run as a child process.
    Program(String),
}

impl Player {
    /// A bot with its defaults, labelled with its name.
    pub fn bot(name: &str) -> Self {
        Self { label: name.to_owned(), control: Control::Bot { name: name.to_owned(), set: Values::new() } }
    }

    /// The same player under another label.
    #[must_use]
    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    /// The same bot with one parameter changed. A program has no parameters, and is returned unchanged.
    #[must_use]
    pub fn with(mut self, parameter: &str, value: Value) -> Self {
        if let Control::Bot { set, .. } = &mut self.control {
            set.insert(parameter.to_owned(), value);
        }
        self
    }

    /// The command line, if the player is a program.
    pub fn get_command(&self) -> Option<&str> {
        if let Control::Program(command) = &self.control { Some(command) } else { None }
    }

    /// Makes labels unique by adding a suffix to each duplicate: `nearest`, `nearest-2`.
    pub fn deduplicate_labels(players: &mut [Self]) {
        let original_labels: Vec<String> = players.iter().map(|player| player.label.clone()).collect();
        for index in 0..players.len() {
            let mut suffix = 1;
            while players[..index].iter().any(|earlier| earlier.label == players[index].label)
                || (suffix > 1 && original_labels.contains(&players[index].label))
            {
                suffix += 1;
                players[index].label = format!("{}-{suffix}", original_labels[index]);
            }
        }
    }
}

impl Control {
    /// The label of a player without an explicit one: the bot's name, or the program's script or executable.
    fn derive_label(&self) -> &str {
        match self {
            Self::Bot { name, .. } => name,
            Self::Program(command) => {
                let mut files = command.split_whitespace().filter_map(|argument| argument.rsplit(['/', '\\']).next());
                let first = files.clone().next();
                let script = files.find_map(|file| file.split_once('.').filter(|_| !file.starts_with(['-', '.'])));
                let name = script.map(|(stem, _)| stem).or(first).unwrap_or_default();
                let is_name_character = |character: char| character.is_alphanumeric() || "_-".contains(character);
                name.split(|character| !is_name_character(character)).find(|part| !part.is_empty()).unwrap_or("program")
            }
        }
    }
}

impl FromStr for Player {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let head = text.split(':').next().unwrap_or_default();
        // The last `=` before any `:` ends the label, so a label may contain `=` itself.
        let (label, rest) = match head.rfind('=').filter(|&index| index > 0) {
            Some(index) => (Some(text[..index].trim()), &text[index + 1..]),
            None => (None, text),
        };
        let (name, arguments) = rest.split_once(':').unwrap_or((rest, ""));
        let control = match name.trim() {
            "cmd" if !arguments.trim().is_empty() => Control::Program(arguments.trim().to_owned()),
            "" | "cmd" => refuse!("`{text}` names no bot; expected [LABEL=]BOT[:KEY=VALUE,…] or [LABEL=]cmd:COMMAND"),
            name => Control::Bot { name: name.to_owned(), set: parse_settings(text, arguments)? },
        };
        let label = label.unwrap_or(control.derive_label()).to_owned();
        if label.is_empty() || label.chars().count() > 100 || label.contains(char::is_control) {
            refuse!(
                "a player's label must be 1 to 100 printable characters; change the one in `{}`",
                text.escape_debug()
            );
        }
        Ok(Self { label, control })
    }
}

fn parse_settings(specification: &str, arguments: &str) -> Result<Values> {
    let mut settings = Values::new();
    for assignment in Value::split_unquoted(arguments, ",").filter(|assignment| !assignment.trim().is_empty()) {
        let Some((key, value)) = assignment.split_once('=') else {
            refuse!("`{assignment}` in player `{specification}` has no value; expected KEY=VALUE");
        };
        let value = match Value::try_parse(value)? {
            // Stored as text, so that the spelling survives serialization. A bot's declaration converts it to a
            // number if necessary, and an external game receives it as typed.
            Value::Untyped(token) => Value::Text(token),
            value => value,
        };
        if settings.insert(key.trim().to_owned(), value).is_some() {
            refuse!("player `{specification}` sets `{}` twice; keep one", key.trim());
        }
    }
    Ok(settings)
}

/// Formats a setting's value so that [`parse_settings`] reads it back, with no unnecessary quotes.
fn format_setting(value: &Value) -> String {
    match value {
        Value::Text(text) => {
            let is_token = Value::parse(text) == Value::Untyped(text.clone());
            let is_plain = value.to_literal() == *text && !text.contains([',', '"', '\'']);
            if is_token || is_plain { text.clone() } else { value.to_list_item() }
        }
        other => other.to_string(),
    }
}

/// Writes the form that [`FromStr`] parses.
impl fmt::Display for Player {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.label != self.control.derive_label() {
            write!(formatter, "{}=", self.label)?;
        }
        self.control.fmt(formatter)
    }
}

/// Writes a player specification without its label.
impl fmt::Display for Control {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program(command) => write!(formatter, "cmd:{command}"),
            Self::Bot { name, set } => {
                formatter.write_str(name)?;
                set.iter().enumerate().try_for_each(|(index, (key, value))| {
                    let separator = if index == 0 { ':' } else { ',' };
                    write!(formatter, "{separator}{key}={}", format_setting(value))
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_keep_their_spelling() {
        for specification in ["witch:a=2.10,b=011,c=TRUE,d=1.0,e=1e3,f=7", r#"w=witch:deck="a,b=c",id="7",path=../x"#] {
            assert_eq!(specification.parse::<Player>().unwrap().to_string(), specification);
        }
        let expected = Player::bot("witch").with("deck", Value::Text("a,b".to_owned()));
        assert_eq!("witch:deck='a,b'".parse(), Ok(expected));
        assert!("witch:deck=\"a,b".parse::<Player>().is_err());
    }
}
