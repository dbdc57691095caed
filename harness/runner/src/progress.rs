//! Progress reporting, independent of any display.

/// The state of a run, counted in matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Matches that are in the journal, including the reused ones.
    pub completed_matches: u64,
    /// Matches that were already in the journal when their round started.
    pub reused_matches: u64,
    /// The expected total number of matches. It grows if a study plays more than its initial estimate.
    pub total_matches: u64,
}

/// Receives a [`Runner`](crate::Runner)'s progress, from any of its threads.
pub trait ProgressSink: Send + Sync {
    /// Called at the start of each round and after each stored block.
    fn update_progress(&self, progress: Progress);

    /// Called when the runner is dropped, whether or not it succeeded.
    fn finish_progress(&self) {}
}
