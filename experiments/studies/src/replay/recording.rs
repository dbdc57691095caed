//! A stored row of a run, and its replay.

use super::Replay;
use crate::say;
use tiltyard_core::{Arena, Deal, Error, Fixture, Outcome, Player, Result, Rules, Tally, Values};
use tiltyard_reports::REPLAY_FORMAT;
use tiltyard_runner::{Matches, Row, SeedMatches};

/// A match as it was recorded.
pub struct StoredMatch {
    fixture: Fixture,
    deal: Deal,
    outcome: Outcome,
    /// The parameter values that the match's study varied.
    varied: Values,
    /// The labels of the players that share first place.
    winners: Vec<String>,
    is_drawn: bool,
}

impl StoredMatch {
    /// The rules that it is replayed under, for migrating those of an earlier format.
    pub fn rules_mut(&mut self) -> &mut Rules {
        &mut self.fixture.rules
    }

    /// The first match, in plan order, that `is_match` accepts.
    pub fn find(matches: &Matches, mut is_match: impl FnMut(SeedMatches<'_>, Row<'_>) -> bool) -> Result<Option<Self>> {
        let mut found = None;
        matches.for_each_seed(|seed| {
            if found.is_none() {
                let mut rows = seed.iter().flat_map(|&played| played.rows().map(move |row| (played, row)));
                found = rows.find(|&(played, row)| is_match(played, row)).map(|(played, row)| Self::new(played, row));
            }
            Ok(())
        })?;
        Ok(found)
    }

    fn new(played: SeedMatches<'_>, row: Row<'_>) -> Self {
        let winners = (0..row.seats.len()).filter(|&seat| row.is_unbeaten(seat));
        Self {
            fixture: played.bout.fixture.clone(),
            deal: row.deal,
            outcome: row.to_outcome(),
            varied: played.bout.varied.clone(),
            winners: winners.map(|seat| played.bout.fixture.get_label(row.deal, seat).to_owned()).collect(),
            is_drawn: row.sides_in_first() > 1,
        }
    }

    /// Plays the match again for its timeline, if the arena has a viewer. Fails if the outcome differs from the stored one.
    pub fn replay(&self, arena: &dyn Arena, roster: &[Player]) -> Result<Replay> {
        let mut replayed = Outcome::default();
        let story = arena.stage(&self.fixture)?.replay(self.deal, &self.outcome.transcript, &mut replayed)?;
        if story.is_some() {
            self.compare_outcome(&replayed)?;
        }
        let winners = say::format_list(&self.winners);
        Ok(Replay {
            format: REPLAY_FORMAT,
            arena: arena.name(),
            rules: self.fixture.rules.base.clone(),
            varied: self.varied.clone(),
            deal: self.deal,
            players: (0..self.outcome.seats.len())
                .map(|seat| self.fixture.get_label(self.deal, seat).to_owned())
                .collect(),
            roster: roster.iter().map(|player| player.label.clone()).collect(),
            seats: self.outcome.seats.clone(),
            result: match self.winners.len() {
                _ if self.is_drawn => format!("A draw between {winners}"),
                1 => format!("{winners} wins"),
                _ => format!("{winners} win"),
            },
            story,
        })
    }

    /// Plays a match without a viewer again and compares its outcome. Returns false if that would start a program.
    pub fn verify_outcome(&self, arena: &dyn Arena) -> Result<bool> {
        if arena.command().is_some() || self.fixture.players.iter().any(|player| player.get_command().is_some()) {
            return Ok(false);
        }
        let mut replayed = Outcome::default();
        arena.stage(&self.fixture)?.play(self.deal, &mut replayed)?;
        self.compare_outcome(&replayed).map(|()| true)
    }

    fn compare_outcome(&self, replayed: &Outcome) -> Result<()> {
        let list_scores = |outcome: &Outcome| -> Vec<_> {
            outcome.seats.iter().map(|seat| (seat.score, seat.fault.is_some())).collect()
        };
        // A stored row is padded with empty tallies.
        let padding = self.outcome.tallies.strip_prefix(&replayed.tallies[..]);
        let same_tallies = padding.is_some_and(|padding| padding.iter().all(|tally| *tally == Tally::default()));
        if list_scores(replayed) == list_scores(&self.outcome) && same_tallies {
            return Ok(());
        }
        Err(Error::game_failed(
            "the replayed outcome differs from the stored one, so the game or a file that its rules name has changed since; \
             replay it with the version and files that played it",
        ))
    }
}
