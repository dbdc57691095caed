//! Turns termination signals into cancellation of the running command.

use signal_hook::{consts, flag};
use std::{ffi::c_int, sync::Arc};
use tiltyard::CancellationToken;

/// The exit status of an interrupted command.
pub const INTERRUPTED_STATUS: u8 = 130;

/// Returns a token that the first termination signal cancels. A second signal exits the process immediately.
pub fn create_signal_token() -> CancellationToken {
    let is_cancelled = Arc::default();
    for signal in list_termination_signals() {
        // If registration fails, the signal kills the process, and the journal survives that too.
        flag::register_conditional_shutdown(signal, INTERRUPTED_STATUS.into(), Arc::clone(&is_cancelled)).ok();
        flag::register(signal, Arc::clone(&is_cancelled)).ok();
    }
    is_cancelled.into()
}

fn list_termination_signals() -> Vec<c_int> {
    cfg_select! {
        // `nohup` protects a process by starting it with SIGHUP ignored, and a handler would undo that.
        unix => [consts::SIGINT, consts::SIGTERM].into_iter().chain((!is_ignored(consts::SIGHUP)).then_some(consts::SIGHUP)).collect(),
        _ => vec![consts::SIGINT, consts::SIGTERM],
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only writes to `action`.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
