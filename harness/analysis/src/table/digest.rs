//! The per-row input of the digest, which depends only on match results.

use super::group::{MetricKeys, RowView};
use tiltyard_core::Tally;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Hashes each metric's name and seat.
pub fn hash_metric_keys(metric_keys: &MetricKeys) -> Vec<u64> {
    let to_hash_seed = |seat: &Option<usize>| seat.map_or(0, |seat| seat as u64 + 1);
    metric_keys.iter().map(|(name, seat)| xxh3_64_with_seed(name.as_bytes(), to_hash_seed(seat))).collect()
}

/// Appends a row's digest input to `bytes`: its seed, a hash of its scores and tallies, and its players' labels.
#[inline]
pub fn append_row_bytes(view: RowView<'_>, key_hashes: &[u64], bytes: &mut Vec<u8>) {
    let seats = view.get_row().seats;
    let mut hash = seats.iter().fold(0, |hash, seat| hash_pair(hash, seat.score, seat.fault.is_some().into()));
    for (key_index, &key_hash) in key_hashes.iter().enumerate() {
        let tally = view.get_tally(key_index);
        // Addition commutes, so the hash does not depend on the order in which a game reports its metrics.
        if tally != Tally::default() {
            hash = hash.wrapping_add(hash_pair(key_hash, tally.sum, tally.count));
        }
    }
    bytes.extend([view.deal.seed.0, xxh3_64(&hash.to_le_bytes())].map(u64::to_le_bytes).as_flattened());
    (0..seats.len()).filter_map(|seat| view.get_label(seat)).for_each(|label| bytes.extend(label.as_bytes()));
}

#[inline]
fn hash_pair(seed: u64, first: f64, second: f64) -> u64 {
    xxh3_64_with_seed([first, second].map(f64::to_le_bytes).as_flattened(), seed)
}
