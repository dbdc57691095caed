//! The built-in games, and the lookup of an arena by name.

use std::sync::Arc;
pub use tiltyard_arenas::*;
use tiltyard_core::{Error, Result, refuse};
use tiltyard_studies::{audit::Audited, setup::SetupOptions};

/// The arena when none is named.
pub(crate) const DEFAULT_ARENA: &str = "conquest";

/// Opens the arena that `options` name.
///
/// # Errors
/// If there is none, suggesting the most similar name.
pub fn open_arena(options: &SetupOptions) -> Result<Arc<dyn Audited>> {
    let name = options.arena.as_deref().unwrap_or(DEFAULT_ARENA).trim();
    if let Some(command) = name.strip_prefix("cmd:") {
        return Ok(Arc::new(ProgramArena::from_command(command.trim(), options)?));
    }
    if name.contains([' ', '.', '/', '\\']) {
        refuse!(UnknownName: "`{name}` is not a built-in game; to play a program of your own, write --arena \"cmd:{name}\"");
    }
    let built_in: Vec<Arc<dyn Audited>> =
        vec![Arc::new(conquest::Conquest::new(options)?), Arc::new(fleet::FleetArena), Arc::new(waves::Waves)];
    let arena = built_in.iter().find(|arena| arena.name().eq_ignore_ascii_case(name)).cloned();
    let names = built_in.iter().map(|arena| arena.name()).chain(["cmd:COMMAND".to_owned()]);
    arena.ok_or_else(|| Error::unknown_name("arena", name, names))
}
