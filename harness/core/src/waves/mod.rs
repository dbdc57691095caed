//! Wave combat: two sides fire simultaneously, once a wave, until one has no soldiers.
//!
//! ```
//! use tiltyard_core::{Settings, Value, Values, waves::Battle};
//!
//! let set = Values::from(["attackers", "defenders"].map(|side| (side.to_owned(), Value::Whole(1))));
//! let duel = Battle::new(&Settings::new(&Battle::parameters(), &set)?)?;
//! let odds = duel.exact_odds().expect("a small battle");
//! assert!((odds.draw - 1.0 / 3.0).abs() < 1e-12);
//! # Ok::<(), tiltyard_core::Error>(())
//! ```

mod battle;
mod distribution;
mod exact;
mod odds;
mod sampler;

pub use battle::{Arrival, Battle, Side};
pub use odds::{Odds, SideStatistics};
pub use sampler::BattleOutcome;
