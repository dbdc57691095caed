//! Assigns an index (a slot) to each measured quantity, so that summing a row needs no name lookup.

use indexmap::IndexMap;
use tiltyard_core::{Metric, MetricKind};

/// The quantity that a slot accumulates.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SlotKey {
    /// A metric, by its full name.
    Metric(String),
    /// The first player's score against the second. A draw counts as 0.5.
    Pair(String, String),
}

/// The slots assigned so far, each with its metric's declaration and full name.
#[derive(Clone, Debug, Default)]
pub struct Slots(IndexMap<SlotKey, Metric>);

impl Slots {
    /// Returns the slot for the score of `player` against `opponent`, if they have played a match so far.
    pub fn find_pair_slot(&self, player: &str, opponent: &str) -> Option<usize> {
        self.0.get_index_of(&SlotKey::Pair(player.to_owned(), opponent.to_owned()))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Iterates over the slots in index order.
    pub fn iter(&self) -> impl Iterator<Item = (&SlotKey, &Metric)> {
        self.0.iter()
    }

    pub(super) fn insert_key(&mut self, key: SlotKey, metric: &Metric) -> usize {
        let name = if let SlotKey::Metric(name) = &key { name.clone() } else { metric.name.clone() };
        let entry = self.0.entry(key);
        let slot = entry.index();
        let declaration = entry.or_insert_with(|| Metric { name, ..metric.clone() });
        // An external program's metric has its kind inferred separately in each block.
        declaration.kind = merge_kinds(declaration.kind, metric.kind);
        if declaration.unit != metric.unit {
            declaration.unit.clear();
        }
        slot
    }

    pub(super) fn add_metric(&mut self, metric: &Metric, owner: Option<&str>) -> usize {
        self.insert_key(
            SlotKey::Metric(owner.map_or_else(|| metric.name.clone(), |owner| format!("{}.{owner}", metric.name))),
            metric,
        )
    }
}

/// Returns the narrowest kind that includes the values of both kinds.
fn merge_kinds(first: MetricKind, second: MetricKind) -> MetricKind {
    match (first, second) {
        (MetricKind::Signed, _) | (_, MetricKind::Signed) => MetricKind::Signed,
        (MetricKind::Amount, _) | (_, MetricKind::Amount) => MetricKind::Amount,
        (MetricKind::Share, MetricKind::Share) => MetricKind::Share,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use MetricKind::{Amount, Share, Signed};

    #[test]
    fn inferred_kind_is_the_widest_in_any_block_order() {
        let cases =
            [([Share, Share, Share], Share), ([Share, Amount, Share], Amount), ([Share, Amount, Signed], Signed)];
        for (mut kinds, expected) in cases {
            for _ in 0..kinds.len() {
                kinds.rotate_left(1);
                let mut slots = Slots::default();
                for kind in kinds {
                    slots.add_metric(&Metric::new("gold", kind, "", ""), None);
                }
                assert_eq!(slots.0[0].kind, expected, "{kinds:?}");
            }
        }
    }
}
