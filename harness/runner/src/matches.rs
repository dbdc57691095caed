//! Reads a played plan back in plan order, one seed at a time, in bounded memory.

use crate::{Block, Bout, CancellationToken, Journal, Plan, Row, block::list_tally_keys};
use std::{collections::BTreeMap, sync::Arc};
use tiltyard_core::{Metric, Result, SeatOrder, Seed};

/// The matches of one plan.
#[derive(Clone)]
pub struct Matches {
    plan: Arc<Plan>,
    journal: Arc<Journal>,
    cancellation: CancellationToken,
}

/// One bout's matches on one seed.
#[derive(Clone, Copy)]
pub struct SeedMatches<'a> {
    /// The bout's index in the plan.
    pub bout_index: usize,
    /// The bout that these matches belong to.
    pub bout: &'a Bout,
    /// The seed's index in the run.
    pub seed_index: u64,
    /// Whether this is the bout's first seed, or [`SeedMatches::list_tally_keys`] differ from those of its previous seed.
    pub has_new_tally_keys: bool,
    seed: Seed,
    seat_order: SeatOrder,
    /// The block that stores these matches.
    pub block: &'a Arc<Block>,
}

impl<'a> SeedMatches<'a> {
    /// Iterates over the matches, one row for each rotation.
    #[inline]
    pub fn rows(self) -> impl Iterator<Item = Row<'a>> {
        let first = (self.seed_index - self.block.seeds.start) as usize * self.bout.rotations;
        let seats = self.bout.fixture.players.len();
        (0..self.bout.rotations).map(move |rotation| {
            self.block.get_row(first + rotation, self.bout.create_deal(self.seed, rotation, self.seat_order), seats)
        })
    }

    /// The metric of each of a row's tallies, with its seat if the metric is per seat.
    pub fn list_tally_keys(self) -> impl Iterator<Item = (&'a Metric, Option<usize>)> {
        list_tally_keys(&self.block.metrics, self.bout.fixture.players.len())
    }
}

impl Matches {
    /// The matches of `plan`, which must all be in `journal` by the time they are read.
    pub fn new(plan: Plan, journal: Arc<Journal>) -> Self {
        Self { plan: Arc::new(plan), journal, cancellation: CancellationToken::default() }
    }

    /// Makes [`Matches::for_each_seed`] stop when `cancellation` is cancelled.
    #[must_use]
    pub fn with_cancellation(self, cancellation: CancellationToken) -> Self {
        Self { cancellation, ..self }
    }

    /// The plan that was played.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Returns the subset of matches whose seed index is below `end`.
    #[must_use]
    pub fn truncate_seeds(&self, end: u64) -> Self {
        let mut plan = self.plan().clone();
        for bout in &mut plan.bouts {
            bout.seeds.end = end.clamp(bout.seeds.start, bout.seeds.end);
        }
        Self { plan: Arc::new(plan), ..self.clone() }
    }

    /// Calls `visit` with each seed's matches, in plan order.
    ///
    /// # Errors
    /// If the journal cannot be read, the run is cancelled, or `visit` fails.
    pub fn for_each_seed(&self, mut visit: impl FnMut(&[SeedMatches<'_>]) -> Result<()>) -> Result<()> {
        let bouts = &self.plan.bouts;
        let mut pending_bouts: Vec<usize> = (0..bouts.len()).filter(|&index| !bouts[index].seeds.is_empty()).collect();
        pending_bouts.sort_by_key(|&index| std::cmp::Reverse(bouts[index].seeds.start));
        // Each active bout's current block, and the seed index at which its tally keys last changed.
        let mut open_blocks = BTreeMap::<usize, (Arc<Block>, u64)>::new();
        let mut next_seed = 0;
        while !open_blocks.is_empty() || !pending_bouts.is_empty() {
            self.cancellation.check_cancelled()?;
            let get_first_seed = |index: &usize| bouts[*index].seeds.start;
            if open_blocks.is_empty() {
                next_seed = pending_bouts.last().map_or(next_seed, get_first_seed);
            }
            while let Some(index) = pending_bouts.pop_if(|index| get_first_seed(index) == next_seed) {
                open_blocks.insert(
                    index,
                    (self.journal.read_block(bouts[index].compute_key(self.plan.seed), next_seed)?.into(), next_seed),
                );
            }
            for (block, keys_start) in open_blocks.values_mut().filter(|(block, _)| block.seeds.end == next_seed) {
                let next_block = self.journal.read_block(block.key, next_seed)?;
                if next_block.metrics != block.metrics {
                    *keys_start = next_seed;
                }
                *block = next_block.into();
            }
            // No block or bout starts or ends before this seed index.
            let ends = open_blocks.iter().map(|(&index, (block, _))| block.seeds.end.min(bouts[index].seeds.end));
            let end = ends.chain(pending_bouts.last().map(get_first_seed)).min().unwrap_or(next_seed);
            let mut played = Vec::with_capacity(open_blocks.len());
            for seed_index in next_seed..end {
                let seed = Seed::of_run(self.plan.seed, seed_index);
                played.clear();
                played.extend(open_blocks.iter().map(|(&index, (block, keys_start))| {
                    let has_new_tally_keys = seed_index == *keys_start;
                    SeedMatches {
                        bout_index: index,
                        bout: &bouts[index],
                        seed_index,
                        has_new_tally_keys,
                        seed,
                        seat_order: self.journal.seat_order,
                        block,
                    }
                }));
                visit(&played)?;
            }
            next_seed = end;
            open_blocks.retain(|&index, _| bouts[index].seeds.end > next_seed);
        }
        Ok(())
    }
}
