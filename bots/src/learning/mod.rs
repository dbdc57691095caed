//! Conquest as a reinforcement-learning environment, with observations and actions as numeric arrays.
//!
//! An [`Environment`] creates [`Episode`]s, in which learners play against built-in bots. A [`View`] applies the same
//! encoding to any other match, so that a trained policy can play in a study.
//!
//! ```
//! use tiltyard_bots::learning::{Environment, Orders, Sheet};
//! use tiltyard_core::{Player, Values, conquest::Setup};
//!
//! let environment = Environment::new(Setup::new("handbook", &Values::new())?, &[Player::bot("rusher")])?;
//! let mut episode = environment.deal(1, 0..1)?.remove(0);
//! let mut planets = [[0.0; 8]; 64];
//! let mut overall = [0.0; 5];
//! let mut legal = [[0; 8]; 64];
//! let mut sheets = [Sheet { planets: &mut planets, overall: &mut overall, legal: &mut legal }];
//! while !episode.is_over() {
//!     episode.observe(&mut sheets);
//!     let all_wait = [0; 2 * 64];
//!     episode.step(&all_wait, &mut Orders::default());
//! }
//! assert!(episode.standings().all(|standing| standing.lead < 0.0));
//! # Ok::<(), tiltyard_core::Error>(())
//! ```

mod actions;
mod episode;
mod fleet_counts;
mod view;

pub use actions::{ActionMask, MOVES, check_actions};
pub use episode::{Environment, Episode, Orders, Standing};
pub use view::{MAP_FEATURES, OVERALL_FEATURES, PLANET_FEATURES, Sheet, View, encode_map};
