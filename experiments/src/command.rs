//! Studies as command lines: read by the `tiltyard` command, and written into reports.

use crate::{Experiment, Options};
use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};
use serde::Deserialize;
use serde_json::Value as Json;
use std::ffi::OsString;
use tiltyard_core::{Error, Result, Value};
use tiltyard_studies::{
    command::{PLAYERS_ID, format_command, format_option},
    studies::Study,
};

/// Adds a subcommand for each study, with the options that they share.
pub fn add_study_subcommands(command: Command) -> Command {
    let studies = Study::augment_subcommands(Command::new("studies"));
    let add_options = |study: &Command| {
        // The options' own description must not replace the study's.
        Options::augment_args(study.clone()).about(study.get_about().cloned().unwrap_or_default())
    };
    command.subcommands(studies.get_subcommands().map(add_options))
}

/// The experiment on a command line parsed by [`add_study_subcommands`], if it names a study.
pub fn parse_experiment(arguments: &ArgMatches) -> Option<Experiment> {
    let (_, study_arguments) = arguments.subcommand().filter(|(name, _)| Study::has_subcommand(name))?;
    let mut options = Options::from_arg_matches(study_arguments).ok()?;
    options
        .players
        .splice(0..0, study_arguments.try_get_many(PLAYERS_ID).ok().flatten().into_iter().flatten().cloned());
    Some(Experiment { study: Study::from_arg_matches(arguments).ok()?, options })
}

impl Experiment {
    /// Reads a study and its options as the `tiltyard` command does, from the arguments after the program's name.
    ///
    /// # Errors
    /// With the usage, if they are not a valid study command.
    pub fn from_arguments(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> Result<Self> {
        let command = add_study_subcommands(Command::new("tiltyard")).no_binary_name(true).subcommand_required(true);
        let matches =
            command.try_get_matches_from(arguments).map_err(|usage| Error::invalid_input(usage.to_string()))?;
        Ok(parse_experiment(&matches).expect("every subcommand is a study"))
    }
}

/// The command that runs an experiment, quoted for a POSIX shell.
pub(crate) fn format_experiment(experiment: &Experiment) -> String {
    let keys = experiment.to_keys();
    let studies = add_study_subcommands(Command::new("tiltyard"));
    let study = keys["study"].as_str().and_then(|name| studies.find_subcommand(name)).expect("a study is a subcommand");
    let format_value = |value: &Json| match value {
        Json::String(text) => text.clone(),
        number => number.to_string().trim_end_matches(".0").to_owned(),
    };
    let format_literal =
        |value: &Json| Value::deserialize(value).map_or_else(|_| value.to_string(), |value| value.to_literal());
    let mut positionals = vec![study.get_name().to_owned()];
    let mut options = Vec::new();
    for argument in study.get_arguments() {
        let values = match keys.get(argument.get_id().as_str()) {
            None | Some(Json::Null | Json::Bool(false)) => Vec::new(),
            Some(Json::Array(values)) => values.iter().map(format_value).collect(),
            Some(Json::Object(values)) => {
                values.iter().map(|(key, value)| format!("{key}={}", format_literal(value))).collect()
            }
            Some(value) => vec![format_value(value)],
        };
        for value in values {
            match argument.get_long() {
                None => positionals.push(value),
                Some(long) if !argument.get_action().takes_values() => options.push(format!("--{long}")),
                Some(long) => options.extend(format_option(long, value)),
            }
        }
    }
    format_command(positionals.into_iter().chain(options))
}
