//! Command-line pieces that studies share: positional players, and the commands that reports suggest.

use clap::{Arg, ArgAction};

/// The clap id of a study's positional players.
pub const PLAYERS_ID: &str = "PLAYER";

/// Lets a study take players as positional arguments. They precede any `--player`.
pub(crate) fn build_players_argument(help: &'static str) -> Arg {
    Arg::new(PLAYERS_ID).action(ArgAction::Append).help(help)
}

/// The arguments that give `value` to the option `--long`. A value that starts with `-` is joined with `=`.
pub fn format_option(long: &str, value: String) -> Vec<String> {
    if value.starts_with('-') { vec![format!("--{long}={value}")] } else { vec![format!("--{long}"), value] }
}

/// A `tiltyard` command line, quoted for a POSIX shell.
pub fn format_command(arguments: impl IntoIterator<Item = String>) -> String {
    let is_safe = |character: char| character.is_ascii_alphanumeric() || "_-=.,:/+".contains(character);
    let quote = |argument: String| {
        if !argument.is_empty() && argument.chars().all(is_safe) {
            argument
        } else {
            shell_words::quote(&argument).into_owned()
        }
    };
    format!("tiltyard {}", arguments.into_iter().map(quote).collect::<Vec<_>>().join(" "))
}
