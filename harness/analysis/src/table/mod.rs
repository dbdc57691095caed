//! The match table, with one row for each match, and the digest of its rows.

mod digest;
mod frame;
mod group;

use crate::files::RowGroupWriter;
use frame::ColumnLayout;
use group::{MetricKeys, RowGroup, for_each_group};
use rayon::prelude::*;
use std::{collections::BTreeMap, io::Write};
use tiltyard_core::{Result, Tally};
use tiltyard_runner::Matches;
use xxhash_rust::xxh3::Xxh3;

/// The target number of cells in a row group, which bounds the memory that writing uses.
const CELLS_PER_GROUP: usize = 1 << 20;
/// The minimum rows in a group of a wide table, since the Parquet writer keeps metadata for each column of each group.
const MIN_GROUP_ROWS: usize = 4096;

/// A run's matches as a table, streamed from the journal. Its methods run on the caller's rayon pool.
pub struct MatchTable<'a> {
    rounds: &'a [Matches],
    metric_keys: MetricKeys,
    /// For each metric key, whether any tally has a count other than 1, so that sum and count each need a column.
    is_weighted: Vec<bool>,
    digest: String,
    faults: BTreeMap<String, (u64, String)>,
}

impl<'a> MatchTable<'a> {
    /// Scans `rounds` once, to determine the columns, the digest and the faults.
    ///
    /// # Errors
    /// If the matches cannot be read.
    pub fn from_rounds(rounds: &'a [Matches]) -> Result<Self> {
        let mut metric_keys = MetricKeys::new();
        let mut is_weighted = Vec::new();
        let mut faults = BTreeMap::new();
        let mut hasher = Xxh3::new();
        for_each_group(rounds, 4 * MIN_GROUP_ROWS, &mut metric_keys, |group, metric_keys| {
            let key_hashes = digest::hash_metric_keys(metric_keys);
            let append_row = |mut bytes, row_index| {
                digest::append_row_bytes(group.get_view(row_index), &key_hashes, &mut bytes);
                bytes
            };
            let chunks: Vec<Vec<u8>> = (0..group.len()).into_par_iter().fold(Vec::new, append_row).collect();
            chunks.iter().for_each(|bytes| hasher.update(bytes));
            is_weighted.resize(metric_keys.len(), false);
            is_weighted.par_iter_mut().enumerate().filter(|(_, flag)| !**flag).for_each(|(key_index, flag)| {
                let mut tallies = group.iter_views().map(|view| view.get_tally(key_index));
                *flag = tallies.any(|tally| tally.count != 1.0 && tally != Tally::default());
            });
            count_faults(group, &mut faults);
            Ok(())
        })?;
        Ok(Self { rounds, metric_keys, is_weighted, digest: format!("{:032x}", hasher.digest128()), faults })
    }

    /// A hash of all rows in plan order. Equal digests mean equal results.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// For each player who forfeited: the number of forfeits, and the last fault message.
    pub fn faults(&self) -> &BTreeMap<String, (u64, String)> {
        &self.faults
    }

    /// Writes the table as Parquet, one row group at a time. `experiment_names` has one entry for each round.
    ///
    /// # Errors
    /// If the matches cannot be read, or `output` cannot be written.
    pub fn write_parquet(&self, experiment_names: &[&str], output: &mut dyn Write) -> Result<()> {
        let layout = ColumnLayout::new(self, experiment_names);
        // Each frame is dropped after the next is built, so that the allocator does not return its pages to the system.
        let mut frame = layout.build_frame(&RowGroup::default());
        let mut writer = RowGroupWriter::new(output, frame.schema())?;
        let rows_per_group = (CELLS_PER_GROUP / frame.width()).max(MIN_GROUP_ROWS);
        for_each_group(self.rounds, rows_per_group, &mut self.metric_keys.clone(), |group, _| {
            frame = layout.build_frame(group);
            writer.write_frame(&frame)
        })?;
        writer.write_footer()
    }
}

fn count_faults(group: &RowGroup<'_>, faults: &mut BTreeMap<String, (u64, String)>) {
    for view in group.iter_views() {
        for (seat, outcome) in view.get_row().seats.iter().enumerate() {
            if let Some(fault) = &outcome.fault
                && let Some(player) = view.get_label(seat)
            {
                let (count, last_fault) = faults.entry(player.to_owned()).or_default();
                *count += 1;
                last_fault.clone_from(fault);
            }
        }
    }
}
