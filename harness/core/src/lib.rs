//! Combat models, the conquest economy, and the traits that connect games and bots.
//!
//! Nothing here does I/O or starts a thread. A game plugs into every study by implementing [`Arena`].
//!
//! A parameter is declared once, and checks what users type:
//!
//! ```
//! use tiltyard_core::{Parameter, Settings, Value, Values};
//!
//! let declared = [Parameter::real("sword_damage", "hit points", 0.0..=50.0, 12.0, "What one blow takes.")];
//! let typed = |text| Values::from([("swordDamage".to_owned(), Value::parse(text))]);
//! assert_eq!(Settings::new(&declared, &typed("12.5"))?.real("sword_damage"), 12.5);
//! assert!(Settings::new(&declared, &typed("51")).is_err());
//! # Ok::<(), tiltyard_core::Error>(())
//! ```
//!
//! A player is a label, a bot and its settings:
//!
//! ```
//! use tiltyard_core::{Player, Value};
//!
//! let player: Player = "bold=rusher:reach=4".parse()?;
//! assert_eq!(player, Player::bot("rusher").with("reach", Value::Whole(4)).labelled("bold"));
//! # Ok::<(), tiltyard_core::Error>(())
//! ```
//!
//! All randomness comes from a seed, in one stream for each purpose:
//!
//! ```
//! use tiltyard_core::{Purpose, Seed};
//!
//! let seed = Seed::of_run(1, 0);
//! assert_eq!(seed.stream(Purpose::Map), seed.stream(Purpose::Map));
//! assert_ne!(seed.stream(Purpose::Map), seed.stream(Purpose::Bot(0)));
//! ```

mod arena;
mod bot_info;
pub mod conquest;
mod error;
mod fixture;
pub mod fleet;
mod game;
mod metric;
mod outcome;
mod parameter;
mod player;
mod seed;
mod settings;
mod value;
pub mod waves;

pub use arena::{Arena, Seating, Stage};
pub use bot_info::{BotInfo, BotKind};
pub use error::{Error, ErrorKind, Result};
pub use fixture::{Deal, Fixture, RuleSet, Rules, SeatOrder};
pub use game::{Bot, Game, Seat, Table, check_conformance};
pub use metric::{Metric, MetricKind, Tally};
pub use outcome::{Outcome, SeatOutcome};
pub use parameter::{Parameter, Range};
pub use player::{Control, Player};
pub use seed::{Purpose, Rng, Seed};
pub use settings::Settings;
pub use value::{Value, Values, normalize_name};
