//! Advances a match between decisions, and reveals the fleets that become due.

use super::arrival_queue::{ArrivalQueue, Flight};
use super::{Event, Match, Recorder, Rejection, Rules, Time};
use crate::{Game, Purpose, Seed};
use rand::RngExt;

impl Match {
    /// Raises the time between decisions to `period` seconds, so that a rollout takes fewer steps. A shorter `period`
    /// is ignored.
    pub fn extend_decision_period(&mut self, period: Time) {
        if period > self.framing().period {
            self.clock.framing.period = period.min(self.framing().end);
            self.arrival_queue.set_period(self.now(), self.framing().period);
        }
    }

    /// Advances by `decision_count` decisions without orders, or to the end of the match.
    pub fn advance_by(&mut self, decision_count: u32) {
        self.advance_with_recorder(decision_count, &mut ());
    }

    /// [`Match::advance_by`], reporting events to `recorder`.
    #[inline]
    pub fn advance_with_recorder(&mut self, decision_count: u32, recorder: &mut impl Recorder) {
        for _ in 0..decision_count {
            if self.is_over() {
                break;
            }
            self.clock.now = (self.now() + self.framing().period).min(self.framing().end);
            self.clock.precedence.swap(0, 1);
            self.arrival_queue.take_due_fleets(self.clock.now);
            if self.framing().missed_reveal > 0.0 {
                self.drop_missed_reveals(recorder);
            }
            if !self.arrival_queue.due_fleets.ordered.is_empty() {
                self.reveal_due_fleets(recorder);
            }
            for Flight { fleet, id, due } in &self.arrival_queue.due_fleets.certain_defeats {
                recorder.record_event(Event::Arrived(
                    *due,
                    *id,
                    fleet,
                    &self.world.build_certain_defeat_arrival(fleet),
                ));
            }
        }
        if !(self.inbox.is_empty() && self.outbox.is_empty()) {
            std::mem::swap(&mut self.inbox, &mut self.outbox);
            self.outbox.clear();
        }
        recorder.record_event(Event::Reached(self));
    }

    #[cold]
    fn drop_missed_reveals(&mut self, recorder: &mut impl Recorder) {
        let probability = self.clock.framing.missed_reveal;
        let ArrivalQueue { due_fleets, lost, .. } = &mut self.arrival_queue;
        let previous_count = lost.len();
        // Each fleet draws from its own stream, so that the result is independent of the order of the buckets.
        let salt: u64 = self.rng.random();
        due_fleets.extract_into(
            |flight| Seed::of_run(salt, flight.id.0.into()).stream(Purpose::Rules).random_bool(probability),
            lost,
        );
        for Flight { fleet, id, due } in &lost[previous_count..] {
            recorder.record_event(Event::Lost(*due, *id, fleet));
        }
    }

    /// Reveals the due fleets in order, each at its due time.
    #[inline(never)]
    fn reveal_due_fleets(&mut self, recorder: &mut impl Recorder) {
        while let Some(Flight { fleet, id, due }) =
            self.arrival_queue.due_fleets.ordered.get(self.arrival_queue.outcomes.len())
        {
            match self.world.resolve_arrival(fleet, *due) {
                Ok(arrival) => {
                    recorder.record_event(Event::Arrived(*due, *id, fleet, &arrival));
                    self.arrival_queue.outcomes.push((&arrival).into());
                    if arrival.won && arrival.before.is_unmodified() {
                        self.arrival_queue.reorder_certain_defeats(fleet.to, true);
                    }
                }
                Err(rejection) => self.handle_rejected_arrival(rejection, recorder),
            }
        }
    }

    /// Removes the next due fleet, whose reveal was rejected, and either postpones it or marks it as lost.
    #[cold]
    fn handle_rejected_arrival(&mut self, rejection: Rejection, recorder: &mut impl Recorder) {
        let Flight { id, fleet, due } = self.arrival_queue.due_fleets.ordered[self.arrival_queue.outcomes.len()];
        // After the combined attack has closed, the fleet can be revealed as a separate attack.
        let retry_time = fleet.get_combine_time() + Rules::COMBINE_WINDOW;
        if rejection == Rejection::WeakerThanBefore
            && self.map().rules().check_reveal_window(&fleet, retry_time).is_ok()
        {
            self.arrival_queue.postpone_arrival(retry_time, self.now());
        } else {
            recorder.record_event(Event::Lost(due, id, &fleet));
            self.arrival_queue.mark_next_lost();
        }
    }
}
