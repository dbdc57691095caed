//! Game-balance studies over parallel headless matches.
//!
//! Data flows one way: [`Experiment`] → plan → matches → DataFrames → findings → report. [`run()`] performs every
//! step, and the command line and the Python package are thin front ends over it.
//!
//! Run a study, written as on the command line:
//!
//! ```
//! use tiltyard::{Experiment, Host};
//!
//! let directory = tempfile::tempdir().unwrap();
//! let mut experiment = Experiment::from_arguments(["tournament", "nearest", "idle", "--matches", "20"])?;
//! experiment.options.out = Some(directory.path().to_owned());
//! let run = tiltyard::run(&experiment, &Host::default())?;
//! assert_eq!(run.summary["matches"], 20);
//! assert!(run.report().exists());
//! # Ok::<(), tiltyard::Error>(())
//! ```
//!
//! Check rules and players, with nothing played:
//!
//! ```
//! use tiltyard::{Options, Setup};
//!
//! let options = Options { players: vec!["rushr".into()], ..Options::default() };
//! let error = Setup::new(&options)?.bouts(0..1).unwrap_err();
//! assert!(error.to_string().contains("Did you mean `rusher`?"));
//! # Ok::<(), tiltyard::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Plug in a game | [`core::Arena`] and [`audit::Audited`], passed as [`Host::arena`] |
//! | Add to its audit | [`audit::Question`], with [`measure`] for the figures and [`say`] for the text |
//! | Calculate one battle | The calculators in [`arenas`] |
//! | Build another front end | [`command`], [`input`], [`list`] and [`replay`] |

pub mod arenas;
pub mod command;
mod experiment;
mod host;
pub mod list;
mod progress;
pub mod replay;
mod run;

pub use experiment::{Expectation, Experiment, Options};
pub use host::Host;
pub use progress::TerminalProgress;
pub use run::{Run, merge, merge_without_recheck, report, run};
pub use tiltyard_analysis::{self as analysis, measure};
pub use tiltyard_core::{self as core, Error, ErrorKind, Result};
pub use tiltyard_input as input;
pub use tiltyard_reports as reports;
pub use tiltyard_runner::{self as runner, CancellationToken};
pub use tiltyard_stats as stats;
pub use tiltyard_studies::{audit, say, setup::Setup, studies::Study, target::Target};
