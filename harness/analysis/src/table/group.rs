//! Batches a run's rows into groups of a few thousand, which threads process in parallel.

use indexmap::IndexSet;
use std::sync::Arc;
use tiltyard_core::{Deal, Result, Tally};
use tiltyard_runner::{Block, Bout, Matches, Row, SeedMatches};

/// The (metric name, seat) of each tally column. The seat is `None` for a metric of the whole match.
pub type MetricKeys = IndexSet<(String, Option<usize>)>;

/// Consecutive rows in plan order. It references the journal blocks, and copies no values.
#[derive(Default)]
pub struct RowGroup<'a> {
    sources: Vec<BlockSource<'a>>,
    /// For each row: its index in `sources`, its index in that source's block, and its deal.
    rows: Vec<(usize, usize, Deal)>,
}

/// A journal block, with the round and bout that it belongs to.
struct BlockSource<'a> {
    round_index: usize,
    bout: &'a Bout,
    block: Arc<Block>,
    /// For each of the [`MetricKeys`], the index of the block's tally.
    tally_indices: Arc<[Option<usize>]>,
}

/// A reference to one row of a group.
#[derive(Clone, Copy)]
pub struct RowView<'a> {
    source: &'a BlockSource<'a>,
    index: usize,
    pub deal: Deal,
}

impl<'a> RowView<'a> {
    pub fn get_round_index(self) -> usize {
        self.source.round_index
    }

    pub fn get_bout(self) -> &'a Bout {
        self.source.bout
    }

    pub fn get_seed_index(self) -> u64 {
        self.source.block.seeds().start + (self.index / self.get_bout().rotations) as u64
    }

    #[inline]
    pub fn get_row(self) -> Row<'a> {
        self.source.block.get_row(self.index, self.deal, self.get_bout().fixture.players.len())
    }

    /// Returns the label of the player in `seat`, or `None` if the match has fewer seats.
    #[inline]
    pub fn get_label(self, seat: usize) -> Option<&'a str> {
        let fixture = &self.get_bout().fixture;
        (seat < fixture.players.len()).then(|| fixture.get_label(self.deal, seat))
    }

    /// Returns the tally for index `key_index` of the [`MetricKeys`], which is empty if the match has none.
    #[inline]
    pub fn get_tally(self, key_index: usize) -> Tally {
        let tally_index = self.source.tally_indices.get(key_index).copied().flatten();
        tally_index.and_then(|tally_index| self.source.block.get_tally(self.index, tally_index)).unwrap_or_default()
    }
}

impl RowGroup<'_> {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn get_view(&self, row_index: usize) -> RowView<'_> {
        let (source_index, index, deal) = self.rows[row_index];
        RowView { source: &self.sources[source_index], index, deal }
    }

    #[inline]
    pub fn iter_views(&self) -> impl ExactSizeIterator<Item = RowView<'_>> {
        (0..self.len()).map(|row_index| self.get_view(row_index))
    }
}

/// Visits the rows of `rounds` in groups of about `row_count` rows, and inserts each new metric into `metric_keys`.
pub fn for_each_group(
    rounds: &[Matches],
    row_count: usize,
    metric_keys: &mut MetricKeys,
    mut visit_group: impl FnMut(&RowGroup<'_>, &MetricKeys) -> Result<()>,
) -> Result<()> {
    let mut group = RowGroup::default();
    for (round_index, matches) in rounds.iter().enumerate() {
        let bouts = &matches.plan().bouts;
        // For each bout: its tally indices, and the index of its last source, which may be from an earlier group.
        let mut bout_states = vec![(Arc::default(), 0); bouts.len()];
        matches.for_each_seed(|seed| {
            for &played in seed {
                let (tally_indices, source_index) = &mut bout_states[played.bout_index];
                if played.has_new_tally_keys {
                    *tally_indices = map_tally_indices(played, metric_keys);
                }
                if !group.sources.get(*source_index).is_some_and(|source| Arc::ptr_eq(&source.block, played.block)) {
                    *source_index = group.sources.len();
                    let bout = &bouts[played.bout_index];
                    let block = Arc::clone(played.block);
                    group.sources.push(BlockSource {
                        round_index,
                        bout,
                        block,
                        tally_indices: Arc::clone(tally_indices),
                    });
                }
                group.rows.extend(played.rows().map(|row| (*source_index, row.index, row.deal)));
                if group.len() >= row_count {
                    visit_group(&group, metric_keys)?;
                    group.sources.clear();
                    group.rows.clear();
                }
            }
            Ok(())
        })?;
    }
    if group.rows.is_empty() { Ok(()) } else { visit_group(&group, metric_keys) }
}

fn map_tally_indices(played: SeedMatches<'_>, metric_keys: &mut MetricKeys) -> Arc<[Option<usize>]> {
    let mut tally_indices = Vec::new();
    for (tally_index, (metric, seat)) in played.list_tally_keys().enumerate() {
        let (key_index, _) = metric_keys.insert_full((metric.name.clone(), seat));
        tally_indices.resize(metric_keys.len(), None);
        tally_indices[key_index] = Some(tally_index);
    }
    tally_indices.into()
}
