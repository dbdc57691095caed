//! Match events, and the trait that receives them.

use super::{Arrival, Fleet, FleetId, Match, Order, Rejection, Time};
use crate::Seat;

/// An event in a match.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The clock reached a decision or the end of the match. The orders that follow are given at this time.
    Reached(&'a Match),
    /// A seat's order was executed (`Ok`) or rejected (`Err`).
    Ordered(Seat, &'a Order, Result<(), Rejection>),
    /// A fleet was launched. This event immediately precedes the [`Event::Ordered`] of its order.
    Launched(FleetId, &'a Fleet),
    /// A fleet was revealed at this time.
    Arrived(Time, FleetId, &'a Fleet, &'a Arrival),
    /// A fleet that was due at this time will never be revealed.
    Lost(Time, FleetId, &'a Fleet),
}

/// Receives the events of a match. The implementation for `()` ignores them, and compiles to nothing.
pub trait Recorder {
    /// Handles one event. Events are in time order, except that a lost fleet or a failed attack on an unmodified
    /// planet, which change no planet, may be reported anywhere between the two surrounding decisions.
    fn record_event(&mut self, event: Event<'_>);
}

impl Recorder for () {
    #[inline(always)]
    fn record_event(&mut self, _event: Event<'_>) {}
}

impl<A: Recorder + ?Sized, B: Recorder + ?Sized> Recorder for (&mut A, &mut B) {
    #[inline(always)]
    fn record_event(&mut self, event: Event<'_>) {
        self.0.record_event(event);
        self.1.record_event(event);
    }
}
