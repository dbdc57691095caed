//! Executes the orders of one decision.

use super::arrival_queue::BUCKET_COUNT;
use super::rejection::ensure_rule;
use super::{
    Dispatch, Event, FleetId, MAX_SEATS, Match, Message, MessageEnvelope, Order, PlanetId, Recorder, Rejection, Time,
};
use crate::{Game, Seat};
use arrayvec::ArrayVec;

impl Match {
    /// [`Game::apply`], reporting events to `recorder`.
    ///
    /// A successful stake ends a seat's turn, and its remaining orders wait for the next round. So contested planets
    /// are distributed as in a draft.
    #[inline]
    pub fn apply_with_recorder(&mut self, orders: &[Vec<Order>], recorder: &mut impl Recorder) {
        self.world.claimed.clear();
        let mut pending_turns = ArrayVec::<_, MAX_SEATS>::new();
        for seat in self.clock.precedence[0].into_iter().take(self.seats()) {
            let Some(seat_orders) = orders.get(seat.index()).filter(|seat_orders| !seat_orders.is_empty()) else {
                continue;
            };
            pending_turns.extend(self.execute_turn(seat, seat_orders, recorder).map(|remaining| (seat, remaining)));
        }
        while let Some((seat, remaining)) = pending_turns.pop_at(0) {
            pending_turns.extend(self.execute_turn(seat, remaining, recorder).map(|remaining| (seat, remaining)));
        }
    }

    /// Executes `orders` up to and including the first successful stake. Returns the remaining orders if there was one.
    #[inline(never)]
    fn execute_turn<'a>(
        &mut self,
        seat: Seat,
        orders: &'a [Order],
        recorder: &mut impl Recorder,
    ) -> Option<&'a [Order]> {
        let horizon = self.compute_horizon();
        let mut remaining = orders.iter();
        while let Some(order) = remaining.next() {
            let result = self.execute_order(seat, order, horizon, recorder);
            if matches!(order, Order::Stake { .. }) && result.is_ok() {
                return Some(remaining.as_slice());
            }
        }
        None
    }

    /// The latest due time that is within both the match and one revolution of the timing wheel. Only a fleet due by
    /// then may skip the ordered list.
    fn compute_horizon(&self) -> Time {
        self.framing().end.min(self.now() + BUCKET_COUNT as Time * self.framing().period)
    }

    /// Executes one order of `seat` immediately, outside the order precedence. Rollouts use this.
    ///
    /// # Errors
    /// If the order is illegal. The state is then unchanged.
    pub fn apply_order(&mut self, seat: Seat, order: &Order) -> Result<(), Rejection> {
        self.execute_order(seat, order, self.compute_horizon(), &mut ())
    }

    /// Executes and records one order. Every send without options, from any caller and in either variant, tries the
    /// fast path here first. `horizon` is the result of [`Match::compute_horizon`].
    #[inline(always)]
    fn execute_order(
        &mut self,
        seat: Seat,
        order: &Order,
        horizon: Time,
        recorder: &mut impl Recorder,
    ) -> Result<(), Rejection> {
        if let Some((from, to, ships)) = order.as_plain_send()
            && let Some((fleet, is_defeat)) = self.world.try_send_fast(seat, from, to, ships, self.now())
        {
            let id = self.arrival_queue.add_fleet(fleet, fleet.earliest, is_defeat & (fleet.earliest <= horizon));
            recorder.record_event(Event::Launched(id, &fleet));
            recorder.record_event(Event::Ordered(seat, order, Ok(())));
            return Ok(());
        }
        self.execute_general_order(seat, order, recorder)
    }

    /// Executes and records any order, with all checks. It is out of line to keep the loop of fast sends small.
    #[inline(never)]
    fn execute_general_order(
        &mut self,
        seat: Seat,
        order: &Order,
        recorder: &mut impl Recorder,
    ) -> Result<(), Rejection> {
        let now = self.now();
        let result = match *order {
            Order::Send { from, to, ships } => self.execute_send(seat, &Dispatch::new(from, to, ships), recorder),
            Order::Dispatch(ref dispatch) => self.execute_send(seat, dispatch, recorder),
            Order::Stake { planet } => self.execute_stake(seat, planet),
            Order::Delay { fleet, delay } => self.execute_delay(seat, fleet, delay),
            Order::Exit { planet } => self.world.begin_exit(seat, planet, now),
            Order::Withdraw => {
                self.world.collect_exits(seat, self.map().iter_ids(), now);
                Ok(())
            }
            Order::Join { alliance } => self.world.join_alliance(seat, alliance, now),
            Order::Leave { alliance } => self.world.leave_alliance(seat, alliance),
            Order::Transfer { planet, to } => self.world.transfer_planet(seat, to, planet, now),
            Order::Tell { to, message } => self.post_message(MessageEnvelope { from: seat, to, message }),
        };
        recorder.record_event(Event::Ordered(seat, order, result));
        result
    }

    #[inline(always)]
    fn execute_send(&mut self, seat: Seat, order: &Dispatch, recorder: &mut impl Recorder) -> Result<(), Rejection> {
        ensure_rule(order.delay < self.map().rules().resolve_window, Rejection::TooLate)?;
        let fleet = self.world.send_fleet(seat, order, self.clock.now)?;
        let due = fleet.get_arrival_time().saturating_add(order.delay);
        let id = self.arrival_queue.add_fleet(fleet, due, false);
        recorder.record_event(Event::Launched(id, &fleet));
        Ok(())
    }

    fn execute_stake(&mut self, seat: Seat, id: PlanetId) -> Result<(), Rejection> {
        let result = self.world.stake_planet(seat, id, self.clock.now);
        if result.is_ok() {
            self.arrival_queue.reorder_certain_defeats(id, false);
        }
        let has_lost_race = || self.world.claimed.contains(&id) && self.world.get_stored_planet(id).owner != Some(seat);
        if result == Err(Rejection::AlreadyStaked) && has_lost_race() { Err(Rejection::LostStakeRace) } else { result }
    }

    fn execute_delay(&mut self, seat: Seat, id: FleetId, delay: Time) -> Result<(), Rejection> {
        let now = self.now();
        let window = self.map().rules().resolve_window;
        let own_flight =
            self.arrival_queue.iter_in_flight().find(|flight| flight.id == id && flight.fleet.sender == seat);
        let flight = *own_flight.ok_or(Rejection::NoSuchFleet)?;
        let arrival = flight.fleet.get_arrival_time();
        let due = arrival.saturating_add(delay).max(now + 1);
        ensure_rule(due - arrival < window, Rejection::TooLate)?;
        self.arrival_queue.reschedule_flight(flight, due);
        Ok(())
    }

    fn post_message(&mut self, envelope: MessageEnvelope) -> Result<(), Rejection> {
        self.world.check_seat(envelope.to)?;
        if let Message::Strike { planet, .. } = envelope.message {
            self.world.find_planet(planet)?;
        }
        self.outbox.push(envelope);
        Ok(())
    }
}
