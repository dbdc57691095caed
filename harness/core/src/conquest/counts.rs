//! Per-seat counters that every match maintains. The standard metrics are computed from them.

use super::{ArrivalKind, Event, MAX_SEATS, Order, Recorder};

/// The counters of one seat in one match. A fight is attributed to the fleet's sender.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SeatCounts {
    /// Fleets launched.
    pub fleets: u64,
    /// Orders rejected as illegal.
    pub illegal: u64,
    /// Stakes made, excluding the home planets.
    pub stakes: u64,
    /// Exits started.
    pub exits: u64,
    /// Other players' exits that this seat cancelled by a capture.
    pub exits_caught: u64,
    /// Attacks on other players' ships.
    pub attacks: u64,
    /// Attacks on other players' ships that captured the planet.
    pub attacks_won: u64,
    /// Own ships lost in attacks on other players.
    pub ships_lost: u64,
    /// Defending ships destroyed in attacks on other players.
    pub ships_destroyed: u64,
    /// Attacks on natives.
    pub native_attacks: u64,
    /// Attacks on natives that captured the planet.
    pub native_attacks_won: u64,
    /// Own ships lost in attacks on natives.
    pub ships_lost_to_natives: u64,
}

/// The counters of a match, indexed by seat.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MatchCounts(pub [SeatCounts; MAX_SEATS]);

impl MatchCounts {
    /// Sums the counter that `count` selects over all seats.
    #[inline]
    pub fn compute_total(&self, count: impl Fn(&SeatCounts) -> u64) -> u64 {
        self.0.iter().map(count).sum()
    }
}

impl Recorder for MatchCounts {
    #[inline(always)]
    fn record_event(&mut self, event: Event<'_>) {
        match event {
            Event::Ordered(seat, _, Err(rejection)) => {
                self.0[seat.index()].illegal += u64::from(rejection.is_illegal())
            }
            Event::Launched(_, fleet) => self.0[fleet.sender.index()].fleets += 1,
            Event::Ordered(seat, Order::Stake { .. }, _) => self.0[seat.index()].stakes += 1,
            Event::Ordered(seat, Order::Exit { .. }, _) => self.0[seat.index()].exits += 1,
            Event::Arrived(_, _, fleet, arrival) => {
                let counts = &mut self.0[fleet.sender.index()];
                if arrival.won && arrival.before.is_exiting() {
                    counts.exits_caught += 1;
                }
                if arrival.encounter == ArrivalKind::Battle {
                    counts.attacks += 1;
                    counts.attacks_won += u64::from(arrival.won);
                    counts.ships_lost += u64::from(arrival.fleet_loss);
                    counts.ships_destroyed += u64::from(arrival.compute_defender_loss());
                } else if arrival.encounter == ArrivalKind::Natives {
                    counts.native_attacks += 1;
                    counts.native_attacks_won += u64::from(arrival.won);
                    counts.ships_lost_to_natives += u64::from(arrival.fleet_loss);
                }
            }
            _ => {}
        }
    }
}
