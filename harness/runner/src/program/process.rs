//! One child process, with a deadline for each response.

use super::shell::build_shell_command;
use crate::{CancellationToken, mutex::lock_mutex};
use process_wrap::std::ChildWrapper;
use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    process::{ChildStderr, ChildStdin, ChildStdout, ExitStatus},
    sync::{Arc, Mutex, mpsc},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

/// The longest line that a program may send, in bytes.
pub const MAX_LINE_BYTES: usize = 4 << 20;
/// The maximum number of bytes of a program's standard error that are retained.
const MAX_STDERR_BYTES: usize = 2000;
/// The interval at which a process's deadline is checked.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The time that a process has to exit after its standard input is closed.
const SHUTDOWN_GRACE_PERIOD: Duration = Duration::from_millis(200);

/// The reason why a request has no valid response.
pub enum ExchangeError {
    /// The process exited, was killed, or closed a pipe.
    PipeClosed,
    /// The response violates the protocol. The string describes the violation.
    InvalidResponse(String),
}

/// The state shared by a process's owner, its monitor thread and its standard error reader.
#[derive(Default)]
struct MonitorState {
    deadline: Option<Instant>,
    stderr: VecDeque<u8>,
}

pub struct ChildProcess {
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    state: Arc<Mutex<MonitorState>>,
    /// The monitor thread, which ends with the process and returns its exit status unless it was killed.
    monitor: Option<JoinHandle<Option<ExitStatus>>>,
}

impl ChildProcess {
    pub fn spawn(command_line: &str, directory: &Path, cancellation: CancellationToken) -> io::Result<Self> {
        let state = Arc::<Mutex<MonitorState>>::default();
        let (sender, pipes) = mpsc::channel();
        let mut command = build_shell_command(command_line, directory);
        let shared_state = Arc::clone(&state);
        // The monitor thread spawns the process, because PR_SET_PDEATHSIG fires when the spawning thread exits.
        let monitor = thread::Builder::new().spawn(move || match command.spawn() {
            Ok(mut process) => {
                sender.send(Ok(process.stdin().take().zip(process.stdout().take()))).ok();
                enforce_deadline(&mut *process, &shared_state, &cancellation)
            }
            Err(error) => sender.send(Err(error)).ok().and(None),
        })?;
        let (input, output) = pipes.recv().map_err(io::Error::other)??.expect("stdin and stdout are piped");
        Ok(Self { input: Some(input), output: BufReader::new(output), state, monitor: Some(monitor) })
    }

    pub fn exchange_line(&mut self, line: &[u8], answer: &mut Vec<u8>, timeout: Duration) -> Result<(), ExchangeError> {
        lock_mutex(&self.state).deadline = Some(Instant::now() + timeout);
        self.input.as_mut().and_then(|input| input.write_all(line).ok()).ok_or(ExchangeError::PipeClosed)?;
        #[cfg(unix)]
        spin_until_readable(self.output.get_ref());
        answer.clear();
        while answer.trim_ascii().is_empty() {
            let remaining_bytes = (MAX_LINE_BYTES + 1 - answer.len()) as u64;
            let read = self.output.by_ref().take(remaining_bytes).read_until(b'\n', answer).unwrap_or(0);
            if answer.len() > MAX_LINE_BYTES {
                return Err(ExchangeError::InvalidResponse(format!(
                    "sent a line over the limit of {MAX_LINE_BYTES} bytes"
                )));
            }
            if read == 0 || !answer.ends_with(b"\n") {
                return Err(ExchangeError::PipeClosed);
            }
        }
        lock_mutex(&self.state).deadline = None;
        // An extra line would be read as the next response, and every later result would be wrong.
        if !self.output.buffer().trim_ascii().is_empty() {
            let first = format_excerpt(answer);
            let advice = "print one line for each, and anything else to standard error";
            return Err(ExchangeError::InvalidResponse(format!(
                "answered with several lines, starting `{first}`; {advice}"
            )));
        }
        Ok(())
    }

    /// Closes standard input, and waits until the process has exited or been killed.
    fn shut_down(&mut self) -> Option<ExitStatus> {
        self.input = None;
        lock_mutex(&self.state).deadline = Some(Instant::now() + SHUTDOWN_GRACE_PERIOD);
        let monitor = self.monitor.take()?;
        monitor.thread().unpark();
        monitor.join().ok().flatten()
    }

    pub fn describe_failure(mut self, error: ExchangeError, timeout: Duration) -> String {
        let is_late = lock_mutex(&self.state).deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let description = match (error, self.shut_down()) {
            (ExchangeError::InvalidResponse(description), _) => description,
            (ExchangeError::PipeClosed, Some(status)) => format!("ended without an answer ({status})"),
            (ExchangeError::PipeClosed, None) if is_late => {
                format!("gave no answer within {} s; flush each line, or raise --time-limit", timeout.as_secs_f64())
            }
            (ExchangeError::PipeClosed, None) => "closed its input or output without an answer".to_owned(),
        };
        match sanitize_output(&String::from_utf8_lossy(lock_mutex(&self.state).stderr.make_contiguous())).trim() {
            "" => description,
            stderr => format!("{description}\nIts last error output:\n{stderr}"),
        }
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        self.shut_down();
    }
}

/// Busy-waits for up to 100 µs, as waking a blocked thread can take longer than a fast program takes to respond.
#[cfg(unix)]
fn spin_until_readable(output: &ChildStdout) {
    let until = Instant::now() + Duration::from_micros(100);
    while rustix::io::ioctl_fionread(output) == Ok(0) && Instant::now() < until {
        thread::yield_now();
    }
}

/// Removes terminal escape sequences from a program's output, and every control character but newline and tab.
pub fn sanitize_output(text: &str) -> String {
    let is_printable = |character: &char| !character.is_control() || ['\n', '\t'].contains(character);
    // Line by line, so that an unterminated escape sequence cannot hide the lines after it.
    let lines = text.lines().map(|line| anstream::adapter::strip_str(line).to_string());
    lines.collect::<Vec<_>>().join("\n").chars().filter(is_printable).collect()
}

/// The first 200 printable characters of a line, for an error message.
pub fn format_excerpt(line: &[u8]) -> String {
    sanitize_output(&String::from_utf8_lossy(line)).trim().chars().take(200).collect()
}

/// Waits until the process exits, misses its deadline or is cancelled, and then kills its process group.
fn enforce_deadline(
    process: &mut dyn ChildWrapper,
    state: &Arc<Mutex<MonitorState>>,
    cancellation: &CancellationToken,
) -> Option<ExitStatus> {
    let stderr = process.stderr().take().expect("stderr is piped");
    let shared_state = Arc::clone(state);
    let (done, drained) = mpsc::channel::<()>();
    thread::spawn(move || {
        collect_stderr(stderr, &shared_state);
        drop(done);
    });
    let status = loop {
        let status = process.try_wait().ok().flatten();
        let remaining = lock_mutex(state).deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if status.is_some() || remaining == Some(Duration::ZERO) || cancellation.is_cancelled() {
            break status;
        }
        thread::park_timeout(if remaining.is_some_and(|remaining| remaining <= SHUTDOWN_GRACE_PERIOD) {
            POLL_INTERVAL / 10
        } else {
            POLL_INTERVAL
        });
    };
    // This fails only if the whole group has already exited.
    process.kill().ok();
    drained.recv_timeout(SHUTDOWN_GRACE_PERIOD).ok();
    status
}

fn collect_stderr(mut stderr: ChildStderr, state: &Mutex<MonitorState>) {
    let mut buffer = [0; 8192];
    while let Ok(read @ 1..) = stderr.read(&mut buffer) {
        let tail = &mut lock_mutex(state).stderr;
        tail.extend(&buffer[..read]);
        tail.drain(..tail.len().saturating_sub(MAX_STDERR_BYTES));
    }
}
