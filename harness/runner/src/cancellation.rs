//! Cooperative cancellation of one run.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};
use tiltyard_core::{Error, Result};

/// A flag that long-running work polls. Clones share the flag, and the default token is a new, unset one.
#[derive(Clone, Debug, Default)]
pub struct CancellationToken(Arc<AtomicBool>);

impl CancellationToken {
    /// Requests cancellation of all work that holds this token. Completed matches stay in the journal.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether the token has been cancelled.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Lets long-running work return early.
    ///
    /// # Errors
    /// [`ErrorKind::Interrupted`](tiltyard_core::ErrorKind::Interrupted) once the token has been cancelled.
    #[inline]
    pub fn check_cancelled(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::interrupted()) } else { Ok(()) }
    }
}

/// Wraps a flag that is set externally, such as by a signal handler.
impl From<Arc<AtomicBool>> for CancellationToken {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}
