//! Alliance membership. In the live era it determines which fleets are gifts, and which gifts are taxed.

use super::{Rejection, Time};
use serde::{Deserialize, Serialize};

/// Identifies an alliance. Every value is valid, and in a match any seat may join any alliance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AllianceId(pub u8);

/// The alliances of one player (at most four), each with its join time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Memberships {
    entries: [(AllianceId, Time); 4],
    count: u8,
}

impl Memberships {
    /// The `(alliance, join time)` entries, in the contract's order.
    #[inline]
    pub fn as_slice(&self) -> &[(AllianceId, Time)] {
        &self.entries[..usize::from(self.count)]
    }

    /// The time at which the player joined `alliance`, or `None` if it is not a member.
    pub fn get_join_time(&self, alliance: AllianceId) -> Option<Time> {
        self.as_slice().iter().find(|entry| entry.0 == alliance).map(|entry| entry.1)
    }

    /// Whether the two players share an alliance.
    pub fn is_allied_with(&self, other: &Self) -> bool {
        self.iter_shared_join_times(other).next().is_some()
    }

    /// The contract's `trusted` predicate: whether the two players count as allies at `time`.
    pub fn is_trusted_at(&self, other: &Self, time: Time) -> bool {
        self.iter_shared_join_times(other).any(|join_time| join_time < time)
            || self.iter_shared_join_times(other).last() == Some(time)
    }

    /// For each alliance of both players, the later of their two join times.
    fn iter_shared_join_times(&self, other: &Self) -> impl Iterator<Item = Time> {
        self.as_slice().iter().filter_map(|&(alliance, join_time)| Some(join_time.max(other.get_join_time(alliance)?)))
    }

    pub(super) fn add_alliance(&mut self, alliance: AllianceId, now: Time) -> Result<(), Rejection> {
        if self.get_join_time(alliance).is_some() {
            return Err(Rejection::AlreadyMember);
        }
        *self.entries.get_mut(usize::from(self.count)).ok_or(Rejection::TooManyAlliances)? = (alliance, now);
        self.count += 1;
        Ok(())
    }

    pub(super) fn remove_alliance(&mut self, alliance: AllianceId) -> Result<(), Rejection> {
        let index = self.as_slice().iter().position(|entry| entry.0 == alliance).ok_or(Rejection::NotMember)?;
        self.count -= 1;
        self.entries[index] = self.entries[usize::from(self.count)];
        Ok(())
    }
}
