//! The state through which a study plays its rounds.

use crate::setup::Setup;
use std::{collections::BTreeMap, sync::Arc};
use tiltyard_core::{Result, refuse};
use tiltyard_runner::{Bout, Journal, Matches, Plan, Runner};

/// The maximum number of bouts in one round: grid points times line-ups.
pub const MAX_BOUTS: usize = 200_000;

/// Plays a study's rounds, and records them for the run's match table.
///
/// A repeated command runs the study again from the start, and reads its matches from the journal. So a study must be a
/// pure function of its setup and its match results, and derive any randomness from the run's seed.
pub struct StudyContext {
    /// The game, rules and players.
    pub setup: Setup,
    /// The requested number of matches.
    pub requested_match_count: u64,
    /// `None` while merging shards that external programs played, since a merge must not start those programs.
    pub runner: Option<Runner>,
    /// The store of played matches.
    pub journal: Arc<Journal>,
    rounds: Vec<Matches>,
    /// The experiment name of each round that the study has named, by round index.
    round_names: BTreeMap<usize, String>,
}

impl StudyContext {
    /// Creates a context with no rounds.
    pub fn new(setup: Setup, matches: u64, runner: Option<Runner>, journal: Arc<Journal>) -> Self {
        Self {
            setup,
            requested_match_count: matches,
            runner,
            journal,
            rounds: Vec::new(),
            round_names: BTreeMap::new(),
        }
    }

    /// Plays one round.
    pub fn play_round(&mut self, bouts: Vec<Bout>) -> Result<Matches> {
        Ok(self.play_rounds(vec![bouts])?.remove(0))
    }

    /// Plays several rounds as one plan, so that no thread is idle between them.
    pub fn play_rounds(&mut self, rounds: Vec<Vec<Bout>>) -> Result<Vec<Matches>> {
        let create_plan = |bouts| Plan { seed: self.setup.seed, bouts };
        let combined_plan = create_plan(rounds.concat());
        if combined_plan.bouts.len() > MAX_BOUTS {
            refuse!(
                LimitExceeded: "the study has {} combinations of line-up and parameter values, over the limit of \
                {MAX_BOUTS}; use fewer players or steps",
                combined_plan.bouts.len()
            );
        }
        self.runner.iter().try_for_each(|runner| runner.play(&combined_plan))?;
        let create_round = |bouts| {
            Matches::new(create_plan(bouts), Arc::clone(&self.journal))
                .with_cancellation(self.setup.cancellation().clone())
        };
        let rounds: Vec<_> = rounds.into_iter().map(create_round).collect();
        self.rounds.extend(rounds.clone());
        Ok(rounds)
    }

    /// Sets the `experiment` column of the round at `index` in the match table. The default is the study's name.
    pub fn name_round(&mut self, index: usize, experiment: impl Into<String>) {
        self.round_names.insert(index, experiment.into());
    }

    /// As [`StudyContext::name_round`], for the most recently played round.
    pub fn name_last_round(&mut self, experiment: impl Into<String>) {
        if let Some(index) = self.rounds.len().checked_sub(1) {
            self.name_round(index, experiment);
        }
    }

    /// Returns the name of the round at `index`, if the study has set one.
    pub fn get_round_name(&self, index: usize) -> Option<&str> {
        self.round_names.get(&index).map(String::as_str)
    }

    /// Removes the last round's seed indices from `end` on, which were played after a stopping rule had decided.
    pub fn truncate_last_round(&mut self, end: u64) {
        if let Some(last) = self.rounds.last_mut() {
            *last = last.truncate_seeds(end);
        }
    }

    /// Returns the first round of the study's plan.
    pub fn get_first_round(&self) -> Matches {
        self.rounds[0].clone()
    }

    /// The rounds played so far.
    pub fn rounds(&self) -> &[Matches] {
        &self.rounds
    }

    /// Counts the matches played so far.
    pub fn count_played_matches(&self) -> u64 {
        self.rounds.iter().map(|round| round.plan().matches()).sum()
    }
}

/// Gives every bout the same seed range from `first_seed`: the shortest that totals at least `match_count` matches.
pub fn distribute_seeds(mut bouts: Vec<Bout>, first_seed: u64, match_count: u64) -> Vec<Bout> {
    let matches_per_seed: u64 = bouts.iter().map(|bout| bout.rotations as u64).sum();
    for bout in &mut bouts {
        bout.seeds = first_seed..first_seed + match_count.div_ceil(matches_per_seed).max(1);
    }
    bouts
}
