//! The studies. Each is written once against the arena, and never names a game.
//!
//! To add one, write a struct of its arguments that implements [`StudyMethod`], and add it to `define_studies!`.
//! Its fields become its command line and its keys in experiment files, so give each optional one a serde default.

mod balance;
mod compare;
mod duel;
mod exploit;
mod sensitivity;
mod single_match;
mod sweep;
mod tournament;
mod tune;

use crate::{audit::Audited, context::StudyContext, result::StudyResult, setup::Setup};
use balance::Audit;
pub use balance::Balance;
use clap::Subcommand;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};
use tiltyard_core::Result;
use tiltyard_runner::Bout;

macro_rules! define_studies {
    ($($(#[$help:meta])* $name:ident($arguments:ty),)*) => {
        /// A study, with its arguments.
        #[derive(Clone, Debug, Subcommand, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum Study {
            /// What is wrong with this game's balance?
            #[command(after_help = "Examples:\n  tiltyard balance\n  tiltyard balance --arena fleet --open")]
            Balance(Balance),
            $($(#[$help])* $name($arguments),)*
        }

        impl Study {
            /// The implementation of this study. Only `balance` uses `arena`, for the game's own audit questions.
            pub fn to_method<'a>(&'a self, arena: &'a dyn Audited) -> Box<dyn StudyMethod + 'a> {
                match self {
                    Self::Balance(arguments) => Box::new(Audit { arguments, arena }),
                    $(Self::$name(study) => Box::new(study.clone()),)*
                }
            }

            /// Calls [`StudyMethod::validate_arguments`], and keeps the arguments that it normalises.
            ///
            /// # Errors
            /// If an argument is invalid for `setup`.
            pub fn validate_arguments(&mut self, setup: &Setup, arena: &dyn Audited) -> Result<()> {
                match self {
                    Self::Balance(arguments) => Audit { arguments, arena }.validate_arguments(setup),
                    $(Self::$name(study) => study.validate_arguments(setup),)*
                }
            }
        }
    };
}

define_studies! {
    /// How do the metrics move with these parameters?
    #[command(after_help = "Example:\n  tiltyard sweep size_factor=0..1:11 attack_spread=0,1,2")]
    Sweep(sweep::Sweep),
    /// What does this patch change?
    #[command(after_help = "Examples:\n  tiltyard compare size_factor=0.7\n  tiltyard compare --to live")]
    Compare(compare::Compare),
    /// Which values meet these targets?
    #[command(after_help = "Example:\n  tiltyard tune size_factor=0..1 --target attack_success=0.5")]
    Tune(tune::Tune),
    /// Which parameters matter?
    #[command(after_help = "Example:\n  tiltyard sensitivity size_factor=0..1 days=7..28")]
    Sensitivity(sensitivity::Sensitivity),
    /// How far can a player get by adapting to the rules?
    #[command(after_help = "Example:\n  tiltyard exploit rusher turtle --set size_factor=0.7")]
    Exploit(exploit::Exploit),
    /// Who is strongest, and who counters whom?
    #[command(after_help = "Example:\n  tiltyard tournament rusher expander turtle raider")]
    Tournament(tournament::Tournament),
    /// Is the new bot better? Stops as soon as it knows
    #[command(after_help = "Example:\n  tiltyard duel rusher nearest --elo0 0 --elo1 10")]
    Duel(duel::Duel),
    /// What happens in one match? Writes a replay
    #[command(after_help = "Example:\n  tiltyard match rusher turtle --seed 7 --open")]
    Match(single_match::Match),
}

impl Study {
    /// The study's name, and its study-specific keys in an experiment file.
    pub fn to_keys(&self) -> (String, Map<String, Json>) {
        let tagged: Map<String, Json> = serde_json::from_value(json!(self)).expect("a study is a tagged struct");
        let (name, arguments) = tagged.into_iter().next().expect("a study has a name");
        (name, arguments.as_object().cloned().unwrap_or_default())
    }
}

/// The implementation of a study: validation, planning and analysis.
pub trait StudyMethod {
    /// Validates the arguments before the run directory is created, and normalizes those that depend on other files.
    fn validate_arguments(&mut self, _setup: &Setup) -> Result<()> {
        Ok(())
    }

    /// The number of matches to play if `--matches` is not given.
    fn compute_default_match_count(&self, setup: &Setup) -> Result<u64>;

    /// The rounds to play before the analysis, which can be sharded. Empty if the study chooses matches adaptively.
    fn plan_rounds(&self, _setup: &Setup, _match_count: u64) -> Result<Vec<Vec<Bout>>> {
        Ok(Vec::new())
    }

    /// Computes the result from the planned rounds in `context`. An adaptive study plays its rounds here.
    fn compute_result(&self, context: &mut StudyContext) -> Result<StudyResult>;
}
