//! Fleet combat as in MWarfare and OGame, exact at any size.
//!
//! A [`Battle`] is prepared once from a [`Ruleset`], a [`UnitTable`] and two sides' fleets. An [`Engine`] then fights
//! it any number of times. Every [`Method`] draws from the same distribution as the shot-by-shot rules.
//!
//! ```
//! use tiltyard_core::fleet::{Battle, BySide, Engine, Fleet, Ruleset, Side, Unit, UnitTable};
//! use tiltyard_core::{Purpose, Seed};
//!
//! let fighter = Unit { name: "fighter".into(), hull: 400.0, shield: 10.0, attack: 50.0, ..Unit::default() };
//! let table = UnitTable::new(vec![fighter])?;
//! let fleet = |count| vec![Fleet { units: vec![(0, count)], ..Fleet::default() }];
//! let fleets = BySide { attacker: fleet(1_000_000_000), defender: fleet(1_000_000) };
//! let battle = Battle::new(&Ruleset::CLASSIC, &table, &fleets)?;
//!
//! let mut engine = Engine::default();
//! let standing = engine.fight(&battle, &mut Seed(1).stream(Purpose::Rules))?;
//! assert_eq!(standing.winner(), Some(Side::Attacker));
//! # Ok::<(), tiltyard_core::Error>(())
//! ```

// `hit` defines the effect of one hit. `method` selects one of three engines that allocate hits to units:
// `per_shot_engine`, `simd_engine` (16 runs at once) or `volley_engine`, which passes each stack's shots to
// `stack_state` and `hit_allocation`. `cost_estimate` and `resource_meter` enforce the time and memory limits.
mod amount;
mod battle;
mod builder_game;
mod cost_estimate;
mod engine;
mod hit;
mod hit_allocation;
mod method;
mod per_shot_engine;
mod post_battle;
mod research;
mod resource_meter;
mod resources;
mod rules;
mod sampling;
mod side;
mod simd_engine;
mod stack_state;
mod state_groups;
mod units;
mod vec_ops;
mod volley_engine;

pub use battle::{Battle, Bounce, Fleet, MAX_UNITS_PER_SIDE, Stack};
pub use builder_game::{BuildBudget, BuilderGame};
pub use engine::{BattleState, Engine};
pub use method::Method;
pub use post_battle::{Planet, PostBattleResult};
pub use research::{MAX_RESEARCH_LEVEL, Research, Technology};
pub use resources::Resources;
pub use rules::{CombatStats, PostBattleRules, Ruleset};
pub use side::{BySide, Side};
pub use units::{
    MAX_RAPIDFIRE, MAX_UNIT_VALUE, OGAME_UNITS, RapidfireTable, Unit, UnitKind, UnitTable, normalize_name,
};
