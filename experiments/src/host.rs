//! The calling program's configuration of a run, and the resolution of options into a validated setup.

use crate::{
    arenas::{DEFAULT_ARENA, open_arena},
    experiment::Options,
};
use std::sync::Arc;
use tiltyard_core::{Arena, Result, refuse};
use tiltyard_runner::{CancellationToken, ProgressSink, Remote};
use tiltyard_studies::{
    audit::Audited,
    setup::{Setup, SetupOptions, SetupSource},
};

/// The calling program's configuration of a run. The default plays the named arena in this process, with no output.
#[derive(Clone, Default)]
pub struct Host {
    /// The caller's own arena, which replaces the one that the options name.
    pub arena: Option<Arc<dyn Audited>>,
    /// A hash of that game's code, if its version does not cover it. Matches of other code are played again.
    pub fingerprint: u64,
    /// An executor outside this process, such as a cluster.
    pub remote: Option<Arc<dyn Remote>>,
    /// Receives a description of the plan before anything is played.
    pub announce: Option<fn(&str)>,
    /// Stops the run when it is cancelled.
    pub cancellation: CancellationToken,
    /// Receives the run's progress.
    pub progress: Option<Arc<dyn ProgressSink>>,
}

impl Host {
    /// The same host, whose runs stop when `cancellation` is cancelled.
    #[must_use]
    pub fn with_cancellation(self, cancellation: CancellationToken) -> Self {
        Self { cancellation, ..self }
    }

    /// The same host, reporting progress to `sink`, such as a [`TerminalProgress`](crate::TerminalProgress).
    #[must_use]
    pub fn with_progress(self, sink: Arc<dyn ProgressSink>) -> Self {
        Self { progress: Some(sink), ..self }
    }

    /// The caller's own game, or else the one that `options` name, with the options that apply to it.
    pub(crate) fn resolve_arena(&self, options: &Options) -> Result<(Arc<dyn Audited>, SetupOptions)> {
        let options = SetupOptions {
            fingerprint: self.fingerprint,
            cancellation: self.cancellation.clone(),
            ..options.to_setup_options()
        };
        let arena = match (&self.arena, &options.arena) {
            (None, _) => open_arena(&options)?,
            (Some(arena), Some(name)) if !name.trim().eq_ignore_ascii_case(arena.name().trim()) => {
                refuse!("this program plays {}, and not `{name}`; leave out --arena", arena.name())
            }
            (Some(arena), _) => Arc::clone(arena),
        };
        let name = Some(arena.name()).filter(|name| name != DEFAULT_ARENA);
        Ok((arena, SetupOptions { arena: name, ..options }))
    }

    /// Checks `options` against the caller's own game, or else the one that they name. Returns the arena too.
    ///
    /// # Errors
    /// On any unknown name or value out of range.
    pub fn create_setup(&self, options: &Options) -> Result<(Setup, Arc<dyn Audited>)> {
        let (arena, options) = self.resolve_arena(options)?;
        Ok((Setup::for_arena(arena.clone(), &options)?, arena))
    }
}

impl SetupSource for Options {
    fn resolve_arena(&self) -> Result<(Arc<dyn Arena>, SetupOptions)> {
        let (arena, options) = Host::default().resolve_arena(self)?;
        Ok((arena, options))
    }
}
