//! Counts of units by state.

use super::hit::Health;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// A buffer with more entries than this is freed or shrunk at the end of a round.
pub(super) const MAX_RETAINED_STATES: usize = 1 << 16;

/// A count of units for each state. A state's index is stable until the round ends, even if its count is 0.
#[derive(Debug, Default)]
pub(super) struct StateGroups {
    /// Indices into `states`. Entries are four bytes, because cache misses dominate a large battle.
    indices: HashTable<u32>,
    states: Vec<Health>,
    /// Integer unit counts, by state index.
    pub counts: Vec<f64>,
}

/// `count` units of the group at `index`.
#[derive(Clone, Copy, Debug)]
pub(super) struct GroupSubset {
    pub index: usize,
    pub count: f64,
}

impl StateGroups {
    pub fn clear(&mut self) {
        self.indices.clear();
        self.states.clear();
        self.counts.clear();
    }

    #[inline]
    pub fn get_state(&self, index: usize) -> Health {
        self.states[index]
    }

    /// Returns the index of a state, inserting the state if it is new.
    #[inline(always)]
    pub fn get_or_insert_index(&mut self, health: Health) -> usize {
        let hash = FxBuildHasher.hash_one(health);
        if let Some(&index) = self.indices.find(hash, |&index| self.states[index as usize] == health) {
            return index as usize;
        }
        let index = self.states.len();
        self.states.push(health);
        self.counts.push(0.0);
        self.indices.insert_unique(hash, index as u32, |&index| FxBuildHasher.hash_one(self.states[index as usize]));
        index
    }

    /// Iterates over each state and its count.
    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Health, &mut f64)> {
        self.states.iter().copied().zip(&mut self.counts)
    }

    /// Iterates over the states with a positive count.
    pub fn iter_occupied(&self) -> impl Iterator<Item = (Health, f64)> {
        self.states.iter().copied().zip(self.counts.iter().copied()).filter(|&(_, count)| count > 0.0)
    }

    /// Sets every unit's shield to `shield`, and merges the states that become equal.
    pub fn restore_shields(&mut self, shield: f64) {
        let occupied: Vec<_> = self.iter_occupied().collect();
        // Free a large allocation: few states remain, and the next target stack can use the memory.
        if self.states.len() > MAX_RETAINED_STATES {
            *self = Self::default();
        }
        self.clear();
        for (health, count) in occupied {
            let index = self.get_or_insert_index(Health { shield, ..health });
            self.counts[index] += count;
        }
    }
}

/// Sums integer counts. The sum is exact in any order, so it uses eight accumulators.
pub(super) fn sum_counts(counts: &[f64]) -> u64 {
    let (chunks, remainder) = counts.as_chunks::<8>();
    let sums = chunks.iter().fold([0.0; 8], |sums, chunk| std::array::from_fn(|lane| sums[lane] + chunk[lane]));
    sums.iter().chain(remainder).sum::<f64>() as u64
}
