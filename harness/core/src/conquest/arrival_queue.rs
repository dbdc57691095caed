//! The fleets in flight, in buckets by the decision before which each is due.

use super::{Arrival, ArrivalKind, Fleet, FleetId, ObservedArrival, PlanetId, Time};
use crate::Seat;
use std::mem::swap;

/// The number of buckets in the timing wheel. A fleet due more decisions ahead than this is reinserted on each
/// revolution.
pub(super) const BUCKET_COUNT: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Flight {
    pub fleet: Fleet,
    pub id: FleetId,
    /// The reveal time.
    pub due: Time,
}

impl Flight {
    /// The sort key of reveals: the due time, then the fleet id.
    #[inline]
    fn get_sort_key(&self) -> u64 {
        u64::from(self.due) << 32 | u64::from(self.id.0)
    }

    /// The public record of this fleet's arrival.
    #[inline]
    fn to_observed_arrival(self, ArrivalOutcome { defender, encounter, won }: ArrivalOutcome) -> ObservedArrival {
        let Fleet { sender, from, to, ships, .. } = self.fleet;
        ObservedArrival { id: self.id, at: self.due, sender, from, to, ships, defender, encounter, won }
    }
}

/// The public part of an [`Arrival`].
#[derive(Clone, Copy, Debug)]
pub(super) struct ArrivalOutcome {
    defender: Option<Seat>,
    encounter: ArrivalKind,
    won: bool,
}

impl From<&Arrival> for ArrivalOutcome {
    #[inline]
    fn from(arrival: &Arrival) -> Self {
        Self { defender: arrival.before.owner, encounter: arrival.encounter, won: arrival.won }
    }
}

/// The fleets that are due between two decisions.
#[derive(Debug, Default)]
pub(super) struct Bucket {
    /// Fleets that must be resolved in order.
    pub ordered: Vec<Flight>,
    /// Fleets that are too weak for the natives of an unmodified planet. In the alpha era they change no state, so
    /// they are not sorted.
    pub certain_defeats: Vec<Flight>,
}

impl Bucket {
    #[inline]
    fn is_empty(&self) -> bool {
        self.ordered.is_empty() && self.certain_defeats.is_empty()
    }

    #[inline]
    fn copy_from(&mut self, source: &Self) {
        if !(self.is_empty() && source.is_empty()) {
            self.ordered.clone_from(&source.ordered);
            self.certain_defeats.clone_from(&source.certain_defeats);
        }
    }

    /// Moves the fleets for which `predicate` is true to `output`.
    pub fn extract_into(&mut self, mut predicate: impl FnMut(&Flight) -> bool, output: &mut Vec<Flight>) {
        for list in [&mut self.ordered, &mut self.certain_defeats] {
            output.extend(list.extract_if(.., |flight| predicate(flight)));
        }
    }
}

/// A timing wheel of the fleets in flight. A fleet's bucket is hidden information, because it implies the arrival time.
#[derive(Debug, Default)]
pub(super) struct ArrivalQueue {
    wheel: [Bucket; BUCKET_COUNT],
    /// Fleets that will never be revealed. Only their senders know this.
    pub lost: Vec<Flight>,
    /// The fleets that became due since the last decision.
    pub due_fleets: Bucket,
    /// The outcomes of the fleets in `due.ordered` that have been resolved so far.
    pub outcomes: Vec<ArrivalOutcome>,
    launch_count: u32,
    indexer: BucketIndexer,
}

/// Maps a time to a bucket index.
#[derive(Clone, Copy, Debug, Default)]
struct BucketIndexer {
    /// The first second of bucket 0.
    start_time: Time,
    /// 2^64 divided by the duration of a bucket in seconds, rounded up.
    reciprocal: u64,
}

impl ArrivalQueue {
    /// Redistributes the fleets into buckets for decisions every `period` seconds from `now`.
    pub fn set_period(&mut self, now: Time, period: Time) {
        self.indexer = BucketIndexer { start_time: now + 1, reciprocal: u64::MAX / u64::from(period) + 1 };
        // Reuse the spare capacity of `self.lost` as a scratch buffer, to avoid an allocation.
        let lost_count = self.lost.len();
        let mut scratch = std::mem::take(&mut self.lost);
        self.wheel
            .iter_mut()
            .filter(|bucket| !bucket.is_empty())
            .for_each(|bucket| bucket.extract_into(|_| true, &mut scratch));
        scratch.drain(lost_count..).for_each(|flight| self.insert_flight(flight));
        self.lost = scratch;
    }

    pub fn copy_from(&mut self, source: &Self) {
        let Self { wheel, lost, due_fleets, outcomes, launch_count, indexer } = source;
        self.wheel.iter_mut().zip(wheel).for_each(|(bucket, source_bucket)| bucket.copy_from(source_bucket));
        self.lost.clone_from(lost);
        self.due_fleets.copy_from(due_fleets);
        self.outcomes.clone_from(outcomes);
        self.launch_count = *launch_count;
        self.indexer = *indexer;
    }

    /// Iterates over the fleets that will be revealed.
    #[inline]
    pub fn iter_in_flight(&self) -> impl Iterator<Item = &Flight> + Clone {
        self.wheel.iter().flat_map(|bucket| bucket.ordered.iter().chain(&bucket.certain_defeats))
    }

    /// Iterates over the fleets in flight and the lost fleets.
    #[inline]
    pub fn iter_unrevealed(&self) -> impl Iterator<Item = &Flight> + Clone {
        self.iter_in_flight().chain(&self.lost)
    }

    /// Iterates over the fleets revealed since the last decision, with the certain defeats last.
    #[inline]
    pub fn iter_arrivals(&self) -> impl Iterator<Item = ObservedArrival> + Clone {
        let defeat = ArrivalOutcome { defender: None, encounter: ArrivalKind::Natives, won: false };
        let hopeless = self.due_fleets.certain_defeats.iter().map(move |flight| flight.to_observed_arrival(defeat));
        self.due_fleets
            .ordered
            .iter()
            .zip(&self.outcomes)
            .map(|(flight, &outcome)| flight.to_observed_arrival(outcome))
            .chain(hopeless)
    }

    /// The index of the bucket of `time`. A bucket covers the times after one decision, up to and including the next.
    #[inline]
    fn get_bucket_index(&self, time: Time) -> usize {
        // Exact division by multiplication (Lemire, Kaser and Kurz, 2019), because this is on the critical path of
        // every launch.
        ((u128::from(time.wrapping_sub(self.indexer.start_time)) * u128::from(self.indexer.reciprocal)) >> 64) as usize
            % BUCKET_COUNT
    }

    #[inline(always)]
    pub fn add_fleet(&mut self, fleet: Fleet, due: Time, is_defeat: bool) -> FleetId {
        let id = FleetId(self.launch_count);
        let bucket = &mut self.wheel[self.get_bucket_index(due)];
        self.launch_count = self.launch_count.wrapping_add(1);
        if is_defeat { &mut bucket.certain_defeats } else { &mut bucket.ordered }.push(Flight { fleet, id, due });
        id
    }

    fn insert_flight(&mut self, flight: Flight) {
        self.wheel[self.get_bucket_index(flight.due)].ordered.push(flight);
    }

    /// Moves the fleets that are due by the decision at `until` from the wheel to `self.due`, in reveal order.
    #[inline]
    pub fn take_due_fleets(&mut self, until: Time) {
        let bucket = &mut self.wheel[self.get_bucket_index(until)];
        let due_fleets = &mut self.due_fleets;
        swap(bucket, due_fleets);
        bucket.ordered.clear();
        bucket.certain_defeats.clear();
        self.outcomes.clear();
        due_fleets.ordered.sort_unstable_by_key(Flight::get_sort_key);
        if due_fleets.ordered.last().is_some_and(|flight| flight.due > until) {
            std::hint::cold_path();
            due_fleets.extract_into(|flight| flight.due > until, &mut bucket.ordered);
        }
    }

    /// Postpones the next unresolved fleet to the time `due`. `until` is the end of the current period.
    pub fn postpone_arrival(&mut self, due: Time, until: Time) {
        let flight = Flight { due, ..self.due_fleets.ordered.remove(self.outcomes.len()) };
        if due > until {
            return self.insert_flight(flight);
        }
        self.due_fleets.ordered.push(flight);
        self.due_fleets.ordered[self.outcomes.len()..].sort_unstable_by_key(Flight::get_sort_key);
    }

    /// Marks the next unresolved fleet as lost.
    pub fn mark_next_lost(&mut self) {
        self.lost.push(self.due_fleets.ordered.remove(self.outcomes.len()));
    }

    /// Moves the certain defeats bound for `planet`, which has been modified, to the ordered lists. `is_capture` is
    /// true if the last resolved fleet captured it, and false if it was staked.
    pub fn reorder_certain_defeats(&mut self, planet: PlanetId, is_capture: bool) {
        for Bucket { ordered, certain_defeats: hopeless } in &mut self.wheel {
            if hopeless.iter().any(|flight| flight.fleet.to == planet) {
                ordered.extend(hopeless.extract_if(.., |flight| flight.fleet.to == planet));
            }
        }
        if is_capture {
            let Bucket { ordered, certain_defeats: hopeless } = &mut self.due_fleets;
            let resolved_count = self.outcomes.len();
            let capture_key = ordered[resolved_count - 1].get_sort_key();
            ordered.extend(
                hopeless.extract_if(.., |flight| flight.fleet.to == planet && flight.get_sort_key() > capture_key),
            );
            ordered[resolved_count..].sort_unstable_by_key(Flight::get_sort_key);
        }
    }

    /// Changes the reveal time of `flight` to `due`.
    pub fn reschedule_flight(&mut self, flight: Flight, due: Time) {
        let Bucket { ordered, certain_defeats: hopeless } = &mut self.wheel[self.get_bucket_index(flight.due)];
        [ordered, hopeless].into_iter().for_each(|list| list.retain(|other| other.id != flight.id));
        self.insert_flight(Flight { due, ..flight });
    }

    /// Calls `redirect` on each unrevealed fleet that `seat` did not send, in launch order. `redirect` may modify the
    /// fleet, and returns whether it will be revealed.
    pub fn redirect_other_fleets(&mut self, seat: Seat, mut redirect: impl FnMut(&mut Flight) -> bool) {
        let mut scratch = std::mem::take(&mut self.lost);
        for bucket in self.wheel.iter_mut().filter(|bucket| !bucket.is_empty()) {
            bucket.extract_into(|flight| flight.fleet.sender != seat, &mut scratch);
        }
        scratch.sort_unstable_by_key(|flight| flight.id);
        scratch.retain_mut(|flight| {
            let is_in_flight = flight.fleet.sender != seat && redirect(flight);
            if is_in_flight {
                self.insert_flight(*flight);
            }
            !is_in_flight
        });
        self.lost = scratch;
    }
}
