//! Output streams: results go to standard output, and diagnostics to standard error.

use clap::Args;
use serde::Serialize;
use std::{
    fmt::Display,
    io::{self, ErrorKind, Write},
    path::Path,
};
use tiltyard::{Error, Result, Run, runner::sanitize_output};

/// Whether a command's expectations or verification passed.
pub enum CheckOutcome {
    Passed,
    Failed,
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print one JSON document and nothing else
    #[arg(long, global = true)]
    pub json: bool,
    /// Open the report or replay in a browser
    #[arg(long, global = true)]
    open: bool,
}

impl Output {
    /// Prints a result, as text or as JSON.
    pub fn print_result(self, result: &(impl Display + Serialize)) -> Result<CheckOutcome> {
        self.print_text_or_json(result, result).map(|()| CheckOutcome::Passed)
    }

    /// Prints a run's findings or its summary.
    pub fn print_run(self, run: &Run) -> Result<CheckOutcome> {
        self.print_text_or_json(run, &run.summary)?;
        self.open_page(&run.get_replay_path().unwrap_or_else(|| run.report()));
        Ok(if run.has_failed_expectation() { CheckOutcome::Failed } else { CheckOutcome::Passed })
    }

    /// Opens `page` in a browser, if the command line requested it.
    pub fn open_page(self, page: &Path) {
        if let Some(Err(error)) = self.open.then(|| open::that_detached(page)) {
            print_note(&format!("cannot open a browser: {error}; open {} yourself", page.display()));
        }
    }

    fn print_text_or_json(self, text: &impl Display, json: &impl Serialize) -> Result<()> {
        let text = if self.json {
            serde_json::to_string_pretty(json).expect("results serialize as JSON")
        } else {
            text.to_string()
        };
        print_line(text.trim_end_matches('\n'))
    }
}

/// Prints a result. A closed pipe, as after `head`, is not an error.
pub fn print_line(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::io(format!("cannot print the result: {error}")).with_source(error))
        }
        _ => Ok(()),
    }
}

/// Prints a diagnostic to standard error, without control characters. A write error has nowhere to be reported.
pub fn print_note(text: &str) {
    writeln!(io::stderr(), "{}", sanitize_output(text)).ok();
}
