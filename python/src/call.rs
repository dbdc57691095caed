//! Runs native work on a worker thread without the GIL, while the calling thread runs Python's signal handlers.

use crate::errors::to_py_error;
use pyo3::prelude::*;
use std::{
    panic::resume_unwind,
    sync::{
        Arc, Mutex, OnceLock,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};
use tiltyard::{CancellationToken, Error, Host, Result};

/// The interval at which Python's signal handlers run.
const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The default stack size of a main thread, on which the command line does the same work.
const STACK_BYTES: usize = 8 << 20;

/// The state of one call from Python. Clones share it, and separate calls share nothing.
#[derive(Clone, Default)]
pub struct CallContext {
    /// The first Python exception, which is re-raised with its traceback after the work has stopped.
    exception: Arc<OnceLock<PyErr>>,
    cancellation: CancellationToken,
}

impl CallContext {
    /// The token that is cancelled when a signal handler raises an exception during this call.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancellation
    }

    /// Returns a default host with this call's cancellation token.
    pub fn create_host(&self) -> Host {
        Host::default().with_cancellation(self.cancellation.clone())
    }

    /// Runs `callback` with the GIL from any thread, and stores its exception.
    ///
    /// # Errors
    /// If `callback` raises an exception, or an earlier one has, or the call is cancelled.
    pub fn call_python<T>(&self, callback: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
        let result = Python::try_attach(|py| {
            if self.exception.get().is_some() {
                return Err(Error::game_failed("was not called, because of an earlier exception"));
            }
            callback(py).map_err(|exception| {
                let type_name = exception.get_type(py).name().map_or("an exception".into(), |name| name.to_string());
                self.exception.get_or_init(|| exception);
                Error::game_failed(format!("raised {type_name}"))
            })
        });
        result.ok_or_else(Error::interrupted)?
    }

    /// Runs `work` on a new thread, and waits for it without the GIL.
    ///
    /// The first Ctrl-C cancels the work and waits for it to stop. A second one returns immediately. A re-raised Python
    /// exception gets the work's error message as a note, which names the run directory to resume.
    pub fn run_interruptibly<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        // The channel disconnects when the worker returns or panics.
        let (sender, receiver) = mpsc::channel::<()>();
        let receiver = Mutex::new(receiver);
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let _sender = sender;
            work()
        })?;
        let is_running = || {
            receiver
                .lock()
                .is_ok_and(|receiver| receiver.recv_timeout(SIGNAL_POLL_INTERVAL) == Err(RecvTimeoutError::Timeout))
        };
        let wait_for_worker = || -> PyResult<()> {
            while py.detach(is_running) {
                py.check_signals()?;
            }
            Ok(())
        };
        let signal_exception = wait_for_worker().err();
        if let Some(exception) = &signal_exception {
            self.cancellation.cancel();
            self.exception.get_or_init(|| exception.clone_ref(py));
            wait_for_worker()?;
        }
        let result = py.detach(|| worker.join()).unwrap_or_else(|panic| resume_unwind(panic));
        let exception = signal_exception.or_else(|| self.exception.get().map(|exception| exception.clone_ref(py)));
        match (result, exception) {
            (result, None) => result.map_err(to_py_error),
            (Ok(_), Some(exception)) => Err(exception),
            (Err(error), Some(exception)) => {
                exception.add_note(py, error.to_string())?;
                Err(exception)
            }
        }
    }
}
