//! The inputs and outputs of one audit question.

use super::{Band, Judgement};
use crate::{
    charts::{ChartData, EstimateRow},
    replay::StoredMatch,
    result::StudyResult,
    setup::Setup,
    target::Target,
};
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{ErrorKind, Result, Values};
use tiltyard_reports::{Finding, Section};
use tiltyard_runner::{Matches, Row, SeedMatches};
use tiltyard_stats::Estimate;
use xxhash_rust::xxh3::xxh3_64;

/// The context in which a [`Question`](super::Question) is evaluated: the audit's matches and estimates, the user's
/// bands, and the report that the question adds to.
pub struct Hearing<'a> {
    /// The game, rules and players.
    pub setup: &'a Setup,
    /// The round robin, played with [`Fixture::detailed`](tiltyard_core::Fixture::detailed).
    pub round_robin: &'a Matches,
    /// The metrics of the round robin.
    pub measures: &'a Measures,
    /// The matches of the question's own bouts.
    pub matches: &'a Matches,
    /// The requested match count divided by that of a default audit.
    pub match_count_scale: f64,
    /// The rows of `measures` in the table of estimates.
    pub round_robin_estimates: &'a ChartData,
    /// The `--matches` value that the sample sizes of this question correspond to.
    pub(crate) match_count: u64,
    pub(crate) result: &'a mut StudyResult,
    pub(crate) overrides: &'a [Target],
    /// The number of bands in the whole audit, for the multiple-testing correction.
    pub(crate) band_count: usize,
}

impl Hearing<'_> {
    /// Tests whether all `estimates` are inside `band`, with the user's override applied and a Bonferroni correction.
    pub fn judge(&self, band: &Band, estimates: &[Estimate]) -> Judgement {
        Judgement::new(&self.resolve_band(band), estimates, self.band_count, self.match_count)
    }

    /// Returns `band` with the user's `--band` override applied, if there is one.
    pub fn resolve_band(&self, band: &Band) -> Band {
        let user_range = self.overrides.iter().rev().find(|target| target.name == band.name);
        user_range.map_or(*band, |target| Band { low: target.low, high: target.high, ..*band })
    }

    /// Adds a replay of an early match that satisfies `predicate` to the run directory, and returns its path for
    /// [`Finding::replay`]. Returns `None` if there is no such match, or the game produces no replay page.
    ///
    /// # Errors
    /// If the matches cannot be read or replayed.
    pub fn add_replay(
        &mut self,
        matches: &Matches,
        predicate: impl FnMut(SeedMatches<'_>, Row<'_>) -> bool,
    ) -> Result<Option<String>> {
        // An event that does not occur within this many seeds is not representative of a finding.
        const MAX_SEEDS: u64 = 200;
        let first_seed = matches.plan().bouts.iter().map(|bout| bout.seeds.start).min().unwrap_or(0);
        let Some(recording) = StoredMatch::find(&matches.truncate_seeds(first_seed + MAX_SEEDS), predicate)? else {
            return Ok(None);
        };
        let page = match recording.replay(&*self.setup.arena, &self.setup.players) {
            // A match above the replay size limit gets no replay, and the audit continues.
            Err(error) if error.kind() == ErrorKind::LimitExceeded => None,
            replay => replay?.render_viewer(),
        };
        let Some(page) = page else { return Ok(None) };
        let path = format!("replays/{:08x}.html", xxh3_64(&page) >> 32);
        if self.result.files.iter().all(|(existing_path, _)| *existing_path != path) {
            self.result.files.push((path.clone(), page));
        }
        Ok(Some(path))
    }

    /// Formats the command that plays the round robin with more matches.
    pub fn format_tournament_command(&self) -> Option<String> {
        Some(self.setup.format_command(["tournament", "--matches", "20000"]))
    }

    /// Adds a finding.
    pub fn find(&mut self, finding: Finding) {
        self.result.findings.push(finding);
    }

    /// Adds `rows` to the table of estimates under the name `experiment`, and returns them for charts.
    pub fn add_estimates(&mut self, experiment: &str, rows: impl IntoIterator<Item = EstimateRow>) -> ChartData {
        self.result.add_estimates(experiment, rows)
    }

    /// As [`Hearing::add_estimates`], with a row for each metric at each (parameter values, measures) point.
    pub fn add_measures<'b>(
        &mut self,
        experiment: &str,
        points: impl IntoIterator<Item = (&'b Values, &'b Measures)>,
    ) -> ChartData {
        self.result.add_measures(experiment, points)
    }

    /// Adds a section of the report.
    pub fn add_section(&mut self, section: Section) {
        self.result.sections.push(section);
    }
}

/// Returns a predicate for matches in which the player labelled `winner` beats `loser`.
pub fn build_win_predicate(winner: &str, loser: &str) -> impl Fn(SeedMatches<'_>, Row<'_>) -> bool {
    move |played, row| {
        let find_seat =
            |player| (0..row.seats.len()).find(|&seat| played.bout.fixture.get_label(row.deal, seat) == player);
        find_seat(winner).zip(find_seat(loser)).is_some_and(|(winner, loser)| row.compare_seats(winner, loser) == 1.0)
    }
}
