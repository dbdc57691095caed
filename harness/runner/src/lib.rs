//! Plays planned matches in parallel and stores them. It is independent of any game or bot.
//!
//! A [`Plan`] lists the matches. A [`Runner`] plays those missing from the [`Journal`], in any order. [`Matches`]
//! then reads all matches back in plan order, so no result depends on threads, shards or an interruption.
//!
//! ```
//! # use std::sync::Arc;
//! # use tiltyard_core::{Arena, Fixture, Result};
//! use tiltyard_runner::{Bout, Folder, Matches, Plan, Runner};
//!
//! /// Plays 100 seeds from both seats, and counts the draws.
//! fn count_draws(arena: Arc<dyn Arena>, fixture: Fixture, directory: &Folder) -> Result<usize> {
//!     let bout = Bout { fixture, seeds: 0..100, rotations: 2, varied: Default::default(), inputs: 0 };
//!     let plan = Plan { seed: 1, bouts: vec![bout] };
//!     Runner::new(arena, directory.journal(), None, plan.matches()).play(&plan)?;
//!     let mut draws = 0;
//!     Matches::new(plan, directory.journal()).for_each_seed(|played| {
//!         draws += played[0].rows().filter(|row| row.sides_in_first() > 1).count();
//!         Ok(())
//!     })?;
//!     Ok(draws)
//! }
//! # struct Coins;
//! # impl Arena for Coins {
//! #     fn name(&self) -> String { "coins".into() }
//! #     fn version(&self) -> String { "1".into() }
//! #     fn parameters(&self, _: &tiltyard_core::Rules) -> Result<Vec<tiltyard_core::Parameter>> { Ok(vec![]) }
//! #     fn bots(&self, _: &tiltyard_core::Rules) -> Result<Vec<tiltyard_core::BotInfo>> { Ok(vec![]) }
//! #     fn stage(&self, _: &Fixture) -> Result<Box<dyn tiltyard_core::Stage + '_>> { Ok(Box::new(Coins)) }
//! # }
//! # impl tiltyard_core::Stage for Coins {
//! #     fn metrics(&self) -> &[tiltyard_core::Metric] { &[] }
//! #     fn play(&mut self, deal: tiltyard_core::Deal, outcome: &mut tiltyard_core::Outcome) -> Result<()> {
//! #         outcome.score([0.0, deal.rotation as f64]);
//! #         Ok(())
//! #     }
//! # }
//! # let players = ["a", "b"].map(tiltyard_core::Player::bot).into();
//! # let fixture = Fixture { rules: tiltyard_core::Rules::named("standard"), players, detailed: false };
//! # let scratch = tempfile::tempdir().unwrap();
//! # let (directory, _) = Folder::claim(scratch.path(), Default::default())?;
//! # assert_eq!(count_draws(Arc::new(Coins), fixture, &directory)?, 100);
//! # Ok::<(), tiltyard_core::Error>(())
//! ```

mod block;
mod cancellation;
mod directory;
mod io_error;
mod journal;
mod matches;
mod mutex;
mod plan;
mod play;
mod program;
mod progress;
mod recheck;
mod schedule;
mod threads;

pub use block::{Block, Row};
pub use cancellation::CancellationToken;
pub use directory::{FORMAT, Folder, Manifest};
pub use journal::Journal;
pub use matches::{Matches, SeedMatches};
pub use plan::{Bout, Job, Plan, Shard};
pub use play::{Remote, Runner};
pub use program::{MAX_LINE_BYTES, ProcessLease, Program, sanitize_output};
pub use progress::{Progress, ProgressSink};
pub use recheck::compare_journals;
pub use threads::build_thread_pool;
