//! Sums the tallies of all matches on one seed.

use super::{Slots, slot_mapping::SlotMapping};
use tiltyard_core::{Result, Tally};
use tiltyard_runner::Matches;

/// One seed's tallies, by group and slot.
pub struct SeedTallies<'a> {
    /// The seed's index in the run.
    pub index: u64,
    /// The slot declarations. Later seeds may append to them.
    pub slots: &'a Slots,
    /// The groups that played on this seed.
    pub groups: &'a [usize],
    tallies: &'a [Vec<Tally>],
}

impl SeedTallies<'_> {
    /// Returns the tallies of `group` by slot. Trailing slots may be absent, and the slice is empty if the group did
    /// not play on this seed.
    pub fn get_group_tallies(&self, group: usize) -> &[Tally] {
        self.tallies.get(group).map_or(&[], Vec::as_slice)
    }

    /// Returns the tally of `group` in `slot`, or zero if there is none.
    pub fn get_tally(&self, group: usize, slot: Option<usize>) -> Tally {
        slot.and_then(|slot| self.get_group_tallies(group).get(slot)).copied().unwrap_or_default()
    }
}

/// Calls `visit` with each seed's tallies, summed by group. `get_group` maps a bout index to its group.
pub fn for_each_seed_tally(
    matches: &Matches,
    get_group: impl Fn(usize) -> Option<usize>,
    mut visit: impl FnMut(&SeedTallies<'_>),
) -> Result<Slots> {
    let mut slots = Slots::default();
    let mut mappings = vec![SlotMapping::default(); matches.plan().bouts.len()];
    let mut tallies = Vec::<Vec<Tally>>::new();
    let mut groups = Vec::new();
    matches.for_each_seed(|seed| {
        groups.drain(..).for_each(|group: usize| tallies[group].clear());
        for &played in seed {
            let Some(group) = get_group(played.bout_index) else { continue };
            if played.has_new_tally_keys {
                mappings[played.bout_index] = SlotMapping::new(played, &mut slots);
            }
            tallies.resize_with(tallies.len().max(group + 1), Vec::new);
            groups.extend(tallies[group].is_empty().then_some(group));
            tallies[group].resize(slots.len(), Tally::default());
            played.rows().for_each(|row| mappings[played.bout_index].add_row(row, &mut tallies[group]));
        }
        visit(&SeedTallies { index: seed[0].seed_index, slots: &slots, groups: &groups, tallies: &tallies });
        Ok(())
    })?;
    Ok(slots)
}
