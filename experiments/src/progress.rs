//! A progress bar on the terminal.

use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use std::{
    fmt::Write,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};
use tiltyard_runner::{Progress, ProgressSink};

/// Draws one run's progress on standard error, if that is a terminal.
pub struct TerminalProgress {
    bar: ProgressBar,
    reused_matches: AtomicU64,
}

impl Default for TerminalProgress {
    fn default() -> Self {
        let write_rate =
            |state: &ProgressState, output: &mut dyn Write| write!(output, "{:.0}", state.per_sec()).unwrap_or(());
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} matches, {rate}/s, {eta} left")
            .expect("the template is valid")
            .with_key("rate", write_rate);
        Self { bar: ProgressBar::no_length().with_style(style), reused_matches: AtomicU64::new(0) }
    }
}

impl ProgressSink for TerminalProgress {
    fn update_progress(&self, progress: Progress) {
        self.bar.update(|state| {
            state.set_len(progress.total_matches);
            state.set_pos(progress.completed_matches);
        });
        // Reused matches take no time, and would inflate the rate.
        if self.reused_matches.swap(progress.reused_matches, Relaxed) != progress.reused_matches {
            self.bar.reset_eta();
        }
    }

    fn finish_progress(&self) {
        self.bar.finish_and_clear();
    }
}
