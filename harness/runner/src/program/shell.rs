//! The platform's shell invocation for a user's command.

use process_wrap::std::CommandWrap;
use std::{
    path::Path,
    process::{Command, Stdio},
};

/// The command in its own process group, so that killing it kills its descendants.
pub fn build_shell_command(line: &str, directory: &Path) -> CommandWrap {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/S /C \"{line}\""));
    // The shell remains the parent of the program, and kills the whole group when it receives SIGTERM.
    #[cfg(unix)]
    command.args(["-c", r#"trap 'kill -9 0' TERM; exec 3<&0; eval "$1" <&3 3<&- & wait $!"#, "sh", line]);
    command.current_dir(directory).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code)]
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe {
        // The kernel then sends the shell SIGTERM when the run exits, even after `kill -9`.
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
            Ok(())
        });
    }
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    command
}
