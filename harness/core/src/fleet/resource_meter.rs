//! Deterministic accounting of the time and memory that one run of the volley engine uses.

use crate::{Error, ErrorKind, Result};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The cost of each operation in units of work. One unit is about a nanosecond; the values are fitted to benchmarks.
pub(super) mod work {
    pub const VOLLEY: u64 = 150;
    pub const GROUP_DRAW: u64 = 50;
    pub const GROUP_SCAN: u64 = 3;
    pub const SINGLE_SHOT: u64 = 8;
    pub const UNIT_UNDER_MANY_HITS: u64 = 60;
}

/// The memory of each stored item, in bytes.
pub(super) mod bytes {
    pub const SINGLE: usize = 16;
    pub const IDLE_GROUP: usize = 32;
    /// A group of the stack that is receiving fire, including both sides' scratch buffers (measured).
    pub const ACTIVE_GROUP: usize = 220;
}

/// The limits at which a running battle is aborted. They apply only if the cost estimate was too low.
const MAX_WORK: u64 = 600_000_000_000;
const MAX_BYTES: usize = 1_000_000_000;
/// Only one battle in the process may use more memory than this, so that threads do not multiply the peak.
const MAX_SHARED_BYTES: usize = 180_000_000;

static LARGE_BATTLE_LOCK: Mutex<()> = Mutex::new(());

/// The time and memory that one stack used as a target during one run.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StackUsage {
    pub work: u64,
    /// The maximum memory while the stack was receiving fire.
    pub peak_bytes: usize,
    /// The maximum memory of its units between rounds, without spare buffer capacity.
    pub retained_bytes: usize,
}

/// Counts one run's work and memory, and enforces the limits.
#[derive(Debug)]
pub(super) struct ResourceMeter {
    work: u64,
    work_limit: u64,
    /// The memory of all stacks between rounds.
    retained_bytes: usize,
    lock_guard: Option<MutexGuard<'static, ()>>,
}

impl Default for ResourceMeter {
    fn default() -> Self {
        Self::with_work_limit(MAX_WORK)
    }
}

impl ResourceMeter {
    pub fn with_work_limit(work_limit: u64) -> Self {
        Self { work: 0, work_limit, retained_bytes: 0, lock_guard: None }
    }

    pub fn work(&self) -> u64 {
        self.work
    }

    /// Whether the run exceeded [`MAX_SHARED_BYTES`], and so holds the lock until the meter is dropped.
    pub fn is_exclusive(&self) -> bool {
        self.lock_guard.is_some()
    }

    /// Adds `work`, and checks the limits with `active_bytes` in use by the current target stack.
    /// Blocks while another thread runs a large battle, if this one is large too.
    #[inline]
    pub fn charge_work(&mut self, work: u64, active_bytes: usize) -> Result<()> {
        self.work += work;
        let total_bytes = self.retained_bytes + active_bytes;
        if self.work > self.work_limit || total_bytes > MAX_SHARED_BYTES {
            return self.enforce_limits(total_bytes);
        }
        Ok(())
    }

    /// Records that one stack's memory between rounds changed from `old_bytes` to `new_bytes`.
    pub fn update_retained_bytes(&mut self, old_bytes: usize, new_bytes: usize) -> Result<()> {
        self.retained_bytes = self.retained_bytes + new_bytes - old_bytes;
        self.charge_work(0, 0)
    }

    #[cold]
    fn enforce_limits(&mut self, total_bytes: usize) -> Result<()> {
        if self.work > self.work_limit || total_bytes > MAX_BYTES {
            return Err(create_limit_error());
        }
        self.lock_guard.get_or_insert_with(|| LARGE_BATTLE_LOCK.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(())
    }
}

pub(super) fn create_limit_error() -> Error {
    Error::new(
        ErrorKind::LimitExceeded,
        "this battle is too large to fight exactly: its units would reach so many distinct hull and shield states that \
         one run could exceed the limit of 1 GB or about a minute; scale both sides down, or merge allied fleets",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meter_locks_above_the_shared_size_and_fails_above_the_limits() {
        let mut meter = ResourceMeter::with_work_limit(10);
        meter.charge_work(10, MAX_SHARED_BYTES).unwrap();
        assert!(!meter.is_exclusive());
        meter.update_retained_bytes(0, MAX_SHARED_BYTES + 1).unwrap();
        assert!(meter.is_exclusive() && LARGE_BATTLE_LOCK.try_lock().is_err());
        assert_eq!(meter.charge_work(0, MAX_BYTES).unwrap_err().kind(), ErrorKind::LimitExceeded);
        assert_eq!(meter.charge_work(1, 0).unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}
