//! A user's bot or game, as long-lived child processes that answer each request line with a response line.

mod process;
mod shell;

pub use process::{MAX_LINE_BYTES, sanitize_output};

use crate::{CancellationToken, mutex::lock_mutex};
use process::{ChildProcess, ExchangeError, format_excerpt};
use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

/// A command, and the pool of its idle processes. They are terminated when it is dropped.
pub struct Program {
    command: String,
    directory: PathBuf,
    timeout: Duration,
    cancellation: CancellationToken,
    idle_processes: Mutex<Vec<ChildProcess>>,
    has_answered: AtomicBool,
}

/// Exclusive use of one of a program's processes. The process starts at the first request, and again after a failure.
pub struct ProcessLease {
    program: Arc<Program>,
    process: Option<ChildProcess>,
    response: Vec<u8>,
}

impl Program {
    /// Starts no process yet. The command runs in `sh` (`cmd` on Windows), in `directory`, with `timeout` for each
    /// response and twice that for a process's first.
    /// Its processes are killed when `cancellation` is cancelled.
    pub fn with_cancellation(
        command: &str,
        directory: &Path,
        timeout: Duration,
        cancellation: CancellationToken,
    ) -> Arc<Self> {
        Arc::new(Self {
            command: command.to_owned(),
            directory: directory.to_owned(),
            timeout,
            cancellation,
            idle_processes: Mutex::default(),
            has_answered: AtomicBool::new(false),
        })
    }

    /// Whether any process of this program has returned a valid response.
    pub fn has_answered(&self) -> bool {
        self.has_answered.load(Relaxed)
    }

    /// Leases a process until the returned value is dropped.
    pub fn lease_process(self: &Arc<Self>) -> ProcessLease {
        ProcessLease { program: Arc::clone(self), process: None, response: Vec::new() }
    }
}

impl ProcessLease {
    /// Sends `request`, which must end in a newline, and parses the response line with `parse_response`.
    ///
    /// # Errors
    /// A description of the fault, worded to follow the program's name, with its last standard error output. The
    /// process is terminated.
    pub fn send_request<T>(
        &mut self,
        request: &[u8],
        parse_response: impl FnOnce(&[u8]) -> Result<T, String>,
    ) -> Result<T, String> {
        let program = &self.program;
        let (mut process, timeout) = match self.process.take().or_else(|| lock_mutex(&program.idle_processes).pop()) {
            Some(process) => (process, program.timeout),
            None => {
                let process = ChildProcess::spawn(&program.command, &program.directory, program.cancellation.clone())
                    .map_err(|error| format!("could not be started: {error}"))?;
                (process, program.timeout * 2)
            }
        };
        let result = process.exchange_line(request, &mut self.response, timeout).and_then(|()| {
            parse_response(&self.response).map_err(|reason| {
                let reason = sanitize_output(&reason);
                ExchangeError::InvalidResponse(format!("answered `{}`: {reason}", format_excerpt(&self.response)))
            })
        });
        match result {
            Ok(response) => {
                program.has_answered.store(true, Relaxed);
                self.process = Some(process);
                Ok(response)
            }
            Err(error) => Err(process.describe_failure(error, timeout)),
        }
    }
}

impl Drop for ProcessLease {
    fn drop(&mut self) {
        lock_mutex(&self.program.idle_processes).extend(self.process.take());
    }
}
