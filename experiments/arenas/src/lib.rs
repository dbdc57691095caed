//! The built-in games, each with its adapter, metrics, audit checks and calculator, and the adapter for external games.

mod censored;
mod combat_models;
pub mod conquest;
pub mod fleet;
mod program;
pub mod waves;

pub use program::{GameConnection, GameRequest, GameResponse, ProgramArena};

/// The [`Arena::version`](tiltyard_core::Arena::version) of the built-in games: a hash of their source.
pub const ENGINE: &str = env!("TILTYARD_ENGINE");
