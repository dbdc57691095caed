//! Detects matches that duplicate others, and so add no evidence.

use crate::{result::StudyResult, say};
use itertools::Itertools;
use serde::Serialize;
use tiltyard_core::{Outcome, Result};
use tiltyard_reports::{Finding, Verdict};
use tiltyard_runner::Matches;

/// The number of seeds examined. Results that are identical on all of them are assumed to stay identical.
const MAX_EXAMINED_SEEDS: u64 = 200;
/// On fewer seeds, a game with few possible results repeats them by chance.
const MIN_EXAMINED_SEEDS: usize = 10;

/// The way in which a line-up's matches are identical.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum DuplicateKind {
    /// Every seed gave the same matches.
    AcrossSeeds,
    /// On every seed, each seat had the same result in every rotation.
    AcrossRotations,
}

#[derive(Serialize)]
struct Duplicate<'a> {
    players: Vec<&'a str>,
    repeats: DuplicateKind,
}

/// The comparison state of one line-up.
#[derive(Clone, Default)]
struct DuplicateTracker {
    first_outcomes: Vec<Outcome>,
    seed_count: usize,
    seeds_differ: bool,
    rotations_differ: bool,
}

/// Adds the summary's `duplicates`, and a finding for each kind of them.
pub fn report_duplicates(matches: &Matches, result: &mut StudyResult) -> Result<()> {
    let duplicates = find_duplicates(matches)?;
    let descriptions = [
        (
            DuplicateKind::AcrossSeeds,
            "Every seed gave the very same result",
            "If the seed changes nothing, these are one match many times over, and their intervals are too narrow",
            "Have the game draw all its random numbers from the seed.",
        ),
        (
            DuplicateKind::AcrossRotations,
            "Swapping seats changed nothing",
            "These players play alike, so a seed's rotations are one match",
            "Check that they are the bots and settings that you meant.",
        ),
    ];
    for (repeats, title, meaning, advice) in descriptions {
        let lineups = duplicates.iter().filter(|duplicate| duplicate.repeats == repeats);
        let lineups: Vec<String> = lineups.map(|duplicate| say::format_list(&duplicate.players)).collect();
        result.findings.extend((!lineups.is_empty()).then(|| Finding {
            verdict: Some(Verdict::Inconclusive),
            advice: Some(advice.into()),
            ..Finding::new(
                format!("{title}, so some matches are duplicates"),
                format!("{meaning}: {}", say::format_truncated_list(lineups.into_iter())),
            )
        }));
    }
    result.set_summary_key("duplicates", duplicates);
    Ok(())
}

fn find_duplicates(matches: &Matches) -> Result<Vec<Duplicate<'_>>> {
    let bouts = &matches.plan().bouts;
    let mut trackers = vec![DuplicateTracker::default(); bouts.len()];
    matches.truncate_seeds(MAX_EXAMINED_SEEDS).for_each_seed(|seed| {
        for played in seed {
            let tracker = &mut trackers[played.bout_index];
            let iter_outcomes = || played.rows().map(|row| Outcome { transcript: String::new(), ..row.to_outcome() });
            if tracker.seed_count == 0 {
                tracker.first_outcomes = iter_outcomes().collect();
            }
            tracker.seed_count += 1;
            tracker.seeds_differ |= iter_outcomes().ne(tracker.first_outcomes.iter().cloned());
            tracker.rotations_differ |= played.bout.rotations == 1 || !iter_outcomes().all_equal();
        }
        Ok(())
    })?;
    let duplicates = bouts.iter().zip(trackers).filter(|(_, tracker)| tracker.seed_count >= MIN_EXAMINED_SEEDS);
    let duplicates = duplicates.filter_map(|(bout, tracker)| {
        let repeats = match tracker {
            DuplicateTracker { seeds_differ: false, .. } => DuplicateKind::AcrossSeeds,
            DuplicateTracker { rotations_differ: false, .. } => DuplicateKind::AcrossRotations,
            _ => return None,
        };
        let players = bout.fixture.players.iter().map(|player| player.label.as_str()).unique().collect();
        Some(Duplicate { players, repeats })
    });
    Ok(duplicates.collect())
}
