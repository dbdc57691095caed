//! Detects stored matches that an external game or bot would no longer produce.
//!
//! A program's dependencies cannot be inspected, so the only evidence that it is unchanged is that it returns the same
//! results on the same seeds.

use crate::{Block, Bout, Job, Journal, Plan, block::list_tally_keys};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
};
use tiltyard_core::{Error, ErrorKind, Result, SeatOrder, Seed, Tally};
use xxhash_rust::xxh3::Xxh3;

/// The smallest sample, in matches. It detects a change to 1% of the matches 95% of the time.
const MIN_SAMPLE_MATCHES: u64 = 300;
/// Above [`MIN_SAMPLE_MATCHES`], the number of stored seeds for each replayed seed.
const SEEDS_PER_SAMPLED_SEED: u64 = 50;
/// The maximum number of forfeit seeds added to a run's sample. Fixing a crash changes only those matches.
const MAX_FAULT_SEEDS: usize = 20;

/// The stored matches that a run has yet to sample.
pub(crate) struct Recheck {
    /// By journal key, the seed ranges that were stored before the run started. Each lies within one block.
    unchecked_seeds: HashMap<u128, Vec<Range<u64>>>,
    remaining_min_matches: u64,
    remaining_fault_seeds: usize,
}

impl Recheck {
    pub(crate) fn new(journal: &Journal) -> Self {
        Self {
            unchecked_seeds: journal.list_blocks(),
            remaining_min_matches: MIN_SAMPLE_MATCHES,
            remaining_fault_seeds: MAX_FAULT_SEEDS,
        }
    }

    /// One-seed jobs, evenly spaced over the stored matches that `plan` reuses, with at least one for each such bout.
    pub(crate) fn select_sample(&mut self, plan: &Plan, journal: &Journal) -> Result<Vec<Job>> {
        if self.unchecked_seeds.is_empty() {
            return Ok(Vec::new());
        }
        let count_seeds = |ranges: &[Range<u64>]| ranges.iter().map(|range| range.end - range.start).sum::<u64>();
        let reused: Vec<_> = plan.bouts.iter().map(|bout| (bout, self.take_ranges(bout, plan.seed))).collect();
        let reused_matches: u64 = reused.iter().map(|(bout, ranges)| count_seeds(ranges) * bout.rotations as u64).sum();
        let sample_matches =
            self.remaining_min_matches.max(reused_matches / SEEDS_PER_SAMPLED_SEED).clamp(1, reused_matches.max(1));
        let mut sample = Vec::new();
        for (bout, ranges) in reused.iter().filter(|(_, ranges)| !ranges.is_empty()) {
            let seed_count = count_seeds(ranges);
            let sample_size = (seed_count * sample_matches).div_ceil(reused_matches);
            let mut seeds = BTreeSet::new();
            let mut range_offset = 0;
            let mut offsets = (0..sample_size).map(|index| index * seed_count / sample_size).peekable();
            for range in ranges {
                let next_range_offset = range_offset + (range.end - range.start);
                while let Some(offset) = offsets.next_if(|&offset| offset < next_range_offset) {
                    seeds.insert(range.start + offset - range_offset);
                }
                range_offset = next_range_offset;
                seeds.extend(self.take_fault_seeds(bout, plan.seed, range, journal)?);
            }
            self.remaining_min_matches = self.remaining_min_matches.saturating_sub(sample_size * bout.rotations as u64);
            sample.extend(seeds.into_iter().map(|seed_index| create_job(plan.seed, bout, seed_index)));
        }
        Ok(sample)
    }

    /// Removes the unchecked seeds that `bout` uses, and returns them.
    fn take_ranges(&mut self, bout: &Bout, run_seed: u64) -> Vec<Range<u64>> {
        let Some(unchecked) = self.unchecked_seeds.get_mut(&bout.compute_key(run_seed)) else { return Vec::new() };
        let Range { start, end } = bout.seeds;
        let inside = unchecked.iter().map(|range| range.start.max(start)..range.end.min(end));
        let inside = inside.filter(|range| !range.is_empty()).collect();
        let outside =
            unchecked.iter().flat_map(|range| [range.start..range.end.min(start), range.start.max(end)..range.end]);
        *unchecked = outside.filter(|range| !range.is_empty()).collect();
        inside
    }

    /// Selects the seeds of `range` on which a seat forfeited, up to [`MAX_FAULT_SEEDS`] per run.
    fn take_fault_seeds(
        &mut self,
        bout: &Bout,
        run_seed: u64,
        range: &Range<u64>,
        journal: &Journal,
    ) -> Result<Vec<u64>> {
        if self.remaining_fault_seeds == 0 {
            return Ok(Vec::new());
        }
        let block = journal.read_block(bout.compute_key(run_seed), range.start)?;
        let rows = block.iter_fault_flags(bout.fixture.players.len()).enumerate().filter(|&(_, has_fault)| has_fault);
        let seeds = rows.map(|(row, _)| block.seeds.start + (row / bout.rotations) as u64);
        let seeds: Vec<u64> = seeds.filter(|seed| range.contains(seed)).take(self.remaining_fault_seeds).collect();
        self.remaining_fault_seeds -= seeds.len();
        Ok(seeds)
    }
}

fn create_job(run_seed: u64, bout: &Bout, seed_index: u64) -> Job {
    Job { seed: run_seed, bout: Bout { seeds: seed_index..seed_index + 1, ..bout.clone() } }
}

/// One-seed jobs of about [`MIN_SAMPLE_MATCHES`] matches, evenly spaced over `plan`. They depend on `plan` alone.
pub(crate) fn select_common_sample(plan: &Plan) -> Vec<Job> {
    let stride = plan.matches().div_ceil(MIN_SAMPLE_MATCHES).max(1);
    let mut sample = Vec::new();
    let mut skipped_seeds = 0;
    for bout in &plan.bouts {
        let seeds = (bout.seeds.start + skipped_seeds..bout.seeds.end).step_by(stride as usize);
        sample.extend(seeds.map(|seed_index| create_job(plan.seed, bout, seed_index)));
        skipped_seeds = (skipped_seeds + stride - (bout.seeds.end - bout.seeds.start) % stride) % stride;
    }
    sample
}

/// A match's results by name, such as "the score of seat 0", in a form that does not depend on the order of metrics.
type MatchResults = BTreeMap<String, String>;

/// The results of each rotation of a one-seed `job`, from the block that holds its seed.
fn describe_results(job: &Job, block: &Block) -> Vec<MatchResults> {
    let Bout { fixture, seeds, rotations, .. } = &job.bout;
    let first_row = (seeds.start - block.seeds.start) as usize * rotations;
    let describe_rotation = |rotation| {
        let deal = job.bout.create_deal(Seed::of_run(job.seed, seeds.start), rotation, SeatOrder::Shuffled);
        let outcome = block.get_row(first_row + rotation, deal, fixture.players.len()).to_outcome();
        let mut results = MatchResults::new();
        for (seat, seat_outcome) in outcome.seats.iter().enumerate() {
            let score =
                if seat_outcome.fault.is_some() { "a forfeit".to_owned() } else { seat_outcome.score.to_string() };
            results.insert(format!("`{}`'s score in seat {seat}", fixture.get_label(deal, seat)), score);
        }
        for ((metric, seat), tally) in list_tally_keys(&block.metrics, fixture.players.len()).zip(outcome.tallies) {
            if tally != Tally::default() {
                let seat = seat.map(|seat| format!(" of seat {seat}")).unwrap_or_default();
                let value =
                    if tally.count == 1.0 { tally.sum.to_string() } else { format!("{}/{}", tally.sum, tally.count) };
                results.insert(format!("metric `{}`{seat}", metric.name), value);
            }
        }
        // After a forfeit the transcript quotes the program's error output, which may differ between runs.
        if !outcome.transcript.is_empty() && outcome.seats.iter().all(|seat| seat.fault.is_none()) {
            let hash = xxhash_rust::xxh3::xxh3_64(outcome.transcript.as_bytes());
            results.insert("the hash of the external bots' orders".to_owned(), format!("{hash:016x}"));
        }
        results
    };
    (0..*rotations).map(describe_rotation).collect()
}

/// The results of each job of `sample`, from the `blocks` that playing it produced in any order.
fn describe_sample(sample: &[Job], blocks: &[Block]) -> Result<Vec<Vec<MatchResults>>> {
    let blocks: HashMap<_, _> = blocks.iter().map(|block| ((block.key, block.seeds.clone()), block)).collect();
    let describe_job = |job: &Job| match blocks.get(&(job.bout.compute_key(job.seed), job.bout.seeds.clone())) {
        Some(block) => Ok(describe_results(job, block)),
        None => {
            Err(Error::game_failed(format!("no worker returned the matches of seed index {}", job.bout.seeds.start)))
        }
    };
    sample.iter().map(describe_job).collect()
}

pub(crate) fn compute_sample_digest(sample: &[Job], blocks: &[Block]) -> Result<String> {
    let mut hasher = Xxh3::new();
    hasher.update(&serde_json::to_vec(&describe_sample(sample, blocks)?).expect("results serialize as JSON"));
    Ok(format!("{:032x}", hasher.digest128()))
}

/// Compares the freshly played `blocks` of `sample` with the same matches in `journal`.
pub(crate) fn compare_sample(sample: &[Job], blocks: &[Block], journal: &Journal) -> Result<()> {
    let mut results = sample.iter().zip(describe_sample(sample, blocks)?);
    results.try_for_each(|(job, current)| compare_results(job, &read_results(job, journal)?, &current))
}

/// Whether two journals agree on a sample of the matches of `plan` that both hold.
///
/// # Errors
/// If a journal cannot be read.
pub fn compare_journals(plan: &Plan, stored: &Journal, current: &Journal) -> Result<bool> {
    for job in Recheck::new(stored).select_sample(plan, stored)? {
        let is_in_both = current.find_gaps(job.bout.compute_key(job.seed), &job.bout.seeds).is_empty();
        if is_in_both && read_results(&job, stored)? != read_results(&job, current)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn read_results(job: &Job, journal: &Journal) -> Result<Vec<MatchResults>> {
    Ok(describe_results(job, &journal.read_block(job.bout.compute_key(job.seed), job.bout.seeds.start)?))
}

fn compare_results(job: &Job, stored: &[MatchResults], current: &[MatchResults]) -> Result<()> {
    for (stored, current) in stored.iter().zip(current) {
        if let Some(name) = stored.keys().chain(current.keys()).find(|&name| stored.get(name) != current.get(name)) {
            let [before, now] = [stored, current].map(|results| results.get(name).map_or("absent", String::as_str));
            let message = format!(
                "the stored matches differ from those that the game and bots play now: at seed index {}, {name} was \
                 {before} and is now {now}. If a program or a file that it reads has changed, choose another directory \
                 with --out. If a program is not repeatable from its seed, add --no-recheck",
                job.bout.seeds.start
            );
            return Err(Error::new(ErrorKind::RunConflict, message));
        }
    }
    Ok(())
}
