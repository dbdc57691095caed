//! The `balance` audit: a game's balance problems, each with its uncertainty and a suggested change.
//!
//! The audit plays a round robin of the players, and then evaluates each [`Question`]. This module has the questions
//! that need only scores. An arena adds its own by implementing [`Audited`]. For example:
//!
//! ```
//! use tiltyard::audit::{Band, Hearing, Question};
//! use tiltyard::{Result, core::MetricKind, say};
//!
//! const TURNS: Band = Band::at_most("turns", MetricKind::Amount, 40.0, "The turns that a match lasts");
//!
//! struct Length;
//!
//! impl Question for Length {
//!     fn bands(&self) -> Vec<Band> {
//!         vec![TURNS]
//!     }
//!
//!     fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
//!         let Some(turns) = hearing.measures.get("turns") else { return Ok(()) };
//!         let result = hearing.judge(&TURNS, &[turns]);
//!         let title = result.pick("Matches are brisk", "Matches drag on", "Cannot tell whether matches drag on");
//!         hearing.find(result.finding(title, format!("A match lasts {} turns.", say::amount(turns))));
//!         Ok(())
//!     }
//! }
//! ```

mod band;
pub(crate) mod fairness;
mod hearing;
pub(crate) mod skill;
pub(crate) mod strategies;

use crate::setup::Setup;
pub use crate::{context::distribute_seeds, shared::grid::Grid};
pub use band::{Band, Judgement};
pub use hearing::{Hearing, build_win_predicate};
use tiltyard_core::{Arena, Result};
use tiltyard_runner::Bout;

/// An arena together with its game-specific audit questions. `impl Audited for MyGame {}` adds none.
pub trait Audited: Arena {
    /// Returns the audit questions that are specific to this game.
    ///
    /// # Errors
    /// If `setup` is invalid for one of the questions.
    fn questions(&self, _setup: &Setup) -> Result<Vec<Box<dyn Question>>> {
        Ok(Vec::new())
    }

    /// Returns the match counts of the game-independent questions in a default audit.
    fn get_default_match_counts(&self) -> AuditMatchCounts {
        AuditMatchCounts { round_robin: 4000, skill: 600 }
    }
}

/// The match counts of a default audit.
#[derive(Clone, Copy, Debug)]
pub struct AuditMatchCounts {
    /// The number of matches in the round robin.
    pub round_robin: u64,
    /// The number of matches with a search bot, or with the players of `--ladder`. Zero omits the search bot's ladder.
    pub skill: u64,
}

/// One check of the audit: it declares bands, may plan matches of its own, and adds findings to the report.
pub trait Question {
    /// Returns the bands that the question tests against, so that users can list and override them.
    fn bands(&self) -> Vec<Band>;

    /// Returns the `experiment` column of this question's bouts in the match table.
    fn get_experiment_name(&self) -> &str {
        "audit"
    }

    /// Returns the bouts that the question plays in a default audit, in addition to the round robin. `--matches` scales
    /// each bout's seed count proportionally.
    ///
    /// # Errors
    /// If the arena rejects a bout.
    fn plan_bouts(&self, _setup: &Setup) -> Result<Vec<Bout>> {
        Ok(Vec::new())
    }

    /// Adds the question's findings, estimates and report sections to `hearing`.
    ///
    /// # Errors
    /// If matches cannot be played or read.
    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()>;
}
