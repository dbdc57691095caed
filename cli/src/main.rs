//! The `tiltyard` executable. The Python package installs the same command.

fn main() -> std::process::ExitCode {
    tiltyard_cli::main(std::env::args_os().collect(), &tiltyard::Host::default()).into()
}
