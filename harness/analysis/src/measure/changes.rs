//! Compares two sides of a plan on the same seeds.

use super::{SlotKey, for_each_seed_tally, has_declared_scale};
use std::collections::BTreeMap;
use tiltyard_core::{Metric, Result, Tally};
use tiltyard_runner::Matches;
use tiltyard_stats::Change;

/// Computes each metric's change from side 0 to side 1, paired by seed. `get_side` maps a bout index to its side.
pub fn compute_changes(
    matches: &Matches,
    get_side: impl Fn(usize) -> Option<usize>,
) -> Result<BTreeMap<String, (Metric, Change)>> {
    // Beyond this number, seeds are pooled into groups. Groups are also independent, and memory use stays bounded.
    const MAX_GROUPS: u64 = 20_000;
    let mut sums = Vec::<Vec<[Tally; 2]>>::new();
    let slots = for_each_seed_tally(matches, get_side, |seed| {
        sums.resize(seed.slots.len(), Vec::new());
        let group = (seed.index % MAX_GROUPS) as usize;
        for (slot, _) in seed.slots.iter().enumerate().filter(|(_, (key, _))| matches!(key, SlotKey::Metric(_))) {
            let groups = &mut sums[slot];
            groups.resize(groups.len().max(group + 1), [Tally::default(); 2]);
            (0..2).for_each(|side| groups[group][side] += seed.get_tally(side, Some(slot)));
        }
    })?;
    let compute_change = |((_, metric), groups): ((&SlotKey, &Metric), &Vec<[Tally; 2]>)| {
        let change = Change::from_paired_seeds(groups.iter().map(|sides| sides.map(|tally| (tally.sum, tally.count))))?;
        let change = if has_declared_scale(metric) { change } else { change.with_undeclared_scale() };
        Some((metric.name.clone(), (metric.clone(), change)))
    };
    Ok(slots.iter().zip(&sums).filter_map(compute_change).collect())
}
