//! Per-planet counts of the ships in flight that one seat can observe.

use tiltyard_core::Seat;
use tiltyard_core::conquest::{Event, MAX_SEATS, Observation, PlanetId, Recorder};

/// Either computed from an observation, or updated incrementally as a [`Recorder`], which is much cheaper.
pub struct FleetCounts {
    seat: Seat,
    is_rival: [bool; MAX_SEATS],
    /// Rivals' ships, indexed by origin planet.
    launched_ships: Vec<i64>,
    /// The seat's own ships, indexed by destination planet.
    inbound_ships: Vec<i64>,
    /// A superset of the planets whose entry in `inbound_ships` is positive.
    destinations: Vec<PlanetId>,
}

impl FleetCounts {
    pub fn from_observation(observation: &Observation<'_>) -> Self {
        let planet_count = observation.iter_planets().len();
        let mut counts = Self {
            seat: observation.seat(),
            is_rival: std::array::from_fn(|other| !observation.is_on_my_team(Seat(other as u8))),
            launched_ships: vec![0; planet_count],
            inbound_ships: vec![0; planet_count],
            destinations: Vec::new(),
        };
        for own in observation.iter_my_fleets() {
            counts.add_own_ships(own.fleet.to, own.fleet.ships.into());
        }
        for fleet in observation.other_fleets() {
            counts.add_other_ships(fleet.sender, fleet.from, fleet.ships.into());
        }
        counts
    }

    #[inline]
    pub fn get_launched_ships(&self, origin: PlanetId) -> i64 {
        self.launched_ships[origin.index()]
    }

    /// Each destination of the seat's own fleets, with its number of inbound ships.
    #[inline]
    pub fn iter_inbound_ships(&mut self) -> impl Iterator<Item = (PlanetId, i64)> {
        self.destinations.retain(|destination| self.inbound_ships[destination.index()] > 0);
        self.destinations.iter().map(|&destination| (destination, self.inbound_ships[destination.index()]))
    }

    #[inline]
    fn add_own_ships(&mut self, destination: PlanetId, ship_delta: i64) {
        if self.inbound_ships[destination.index()] == 0 {
            self.destinations.push(destination);
        }
        self.inbound_ships[destination.index()] += ship_delta;
    }

    #[inline]
    fn add_other_ships(&mut self, sender: Seat, origin: PlanetId, ship_delta: i64) {
        self.launched_ships[origin.index()] += ship_delta * i64::from(self.is_rival[sender.index()]);
    }
}

impl Recorder for FleetCounts {
    #[inline(always)]
    fn record_event(&mut self, event: Event<'_>) {
        let (fleet, ship_delta) = match event {
            Event::Launched(_, fleet) => (fleet, i64::from(fleet.ships)),
            Event::Arrived(_, _, fleet, _) => (fleet, -i64::from(fleet.ships)),
            // The loss of a fleet is observable only by its sender.
            Event::Lost(_, _, fleet) if fleet.sender == self.seat => (fleet, -i64::from(fleet.ships)),
            _ => return,
        };
        if fleet.sender == self.seat {
            self.add_own_ships(fleet.to, ship_delta);
        } else {
            self.add_other_ships(fleet.sender, fleet.from, ship_delta);
        }
    }
}
