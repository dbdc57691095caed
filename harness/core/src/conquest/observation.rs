//! The information about a match that is available to one seat.

use super::arrival_queue::Flight;
use super::{
    Bounds, Fleet, FleetId, GiftFilter, Map, Match, MatchFormat, Memberships, MessageEnvelope, ObservedArrival,
    OwnFleet, Planet,
};
use super::{ObservedFleet, PlanetId, Rules, Ships, Time, Tokens};
use crate::{Game, Rng, Seat};
use rand::RngExt;

/// One seat's view of a match. It borrows the match, and copies nothing.
///
/// It exposes everything that is public on the chain, and the seat's own fleets and messages. It does not expose other
/// seats' destinations or messages, or the match's seed.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    game: &'a Match,
    seat: Seat,
}

impl<'a> Observation<'a> {
    #[inline]
    pub(super) fn new(game: &'a Match, seat: Seat) -> Self {
        Self { game, seat }
    }

    /// The observing seat.
    #[inline]
    pub fn seat(&self) -> Seat {
        self.seat
    }

    /// The number of seats in the match.
    #[inline]
    pub fn get_seat_count(&self) -> usize {
        self.game.seats()
    }

    /// The team of `seat`. A seat without team mates is the only member of its team.
    #[inline]
    pub fn get_team(&self, seat: Seat) -> u8 {
        self.game.get_team(seat)
    }

    /// Whether `seat` is the observing seat or one of its team mates.
    #[inline]
    pub fn is_on_my_team(&self, seat: Seat) -> bool {
        self.get_team(seat) == self.get_team(self.seat)
    }

    /// The current time.
    #[inline]
    pub fn now(&self) -> Time {
        self.game.now()
    }

    /// The match's length, decision interval and scoring.
    #[inline]
    pub fn framing(&self) -> &'a MatchFormat {
        self.game.framing()
    }

    /// The rules, including the combat formula.
    #[inline]
    pub fn rules(&self) -> &'a Rules {
        self.map().rules()
    }

    /// The planets' stats, travel times and neighbours.
    #[inline]
    pub fn map(&self) -> &'a Map {
        self.game.map()
    }

    /// The region in which planets may be staked.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.game.world.bounds()
    }

    /// The current state of planet `id`. Each call advances the stored state, so copy the result if it is read often.
    #[inline(always)]
    pub fn get_planet(&self, id: PlanetId) -> Planet {
        self.game.get_planet(id)
    }

    /// Iterates over the current state of every planet, in id order.
    #[inline]
    pub fn iter_planets(&self) -> impl ExactSizeIterator<Item = Planet> + Clone + use<'a> {
        self.game.iter_planets()
    }

    /// Iterates over the current state of the planets that are modified. On a large map these are a small subset.
    #[inline]
    pub fn iter_modified_planets(&self) -> impl Iterator<Item = (PlanetId, Planet)> + Clone + use<'a> {
        let game = self.game;
        game.world.non_virgin_ids.iter().map(move |&id| (id, game.get_planet(id)))
    }

    /// Iterates over the id and current state of each planet that the observing seat owns, in id order.
    #[inline]
    pub fn my_planets(&self) -> impl Iterator<Item = (PlanetId, Planet)> + Clone + use<'a> {
        let game = self.game;
        let own_seat = Some(self.seat);
        let stored =
            game.world.non_virgin_ids.iter().filter(move |&&id| game.world.get_stored_planet(id).owner == own_seat);
        stored.map(move |&id| (id, game.get_planet(id))).filter(move |(_, planet)| planet.owner == own_seat)
    }

    /// The planets that were staked, captured or transferred since the last decision; at the first decision, the homes.
    /// Planets that became unowned through an exit or decay are not included.
    #[inline]
    pub fn get_claimed_planets(&self) -> &'a [PlanetId] {
        &self.game.world.claimed
    }

    /// The state of planet `id` at a later `time`, assuming that no action affects it before then.
    #[inline]
    pub fn get_planet_at(&self, id: PlanetId, time: Time) -> Planet {
        self.game.world.get_planet_at(id, time.max(self.now()))
    }

    /// The smallest fleet from `from` that captures `to` at `time`, from its natives or its garrison, assuming that no
    /// other action affects `to` before then.
    #[inline]
    pub fn compute_ships_to_capture(&self, from: PlanetId, to: PlanetId, time: Time) -> Ships {
        let rules = self.rules();
        let target = &self.map()[to];
        let defenders = rules.count_defenders(target, &self.get_planet_at(to, time));
        rules.size_factor.compute_min_winning_fleet(defenders, self.map()[from].attack, target.defense)
    }

    /// The garrison that `planet` would have if the observing seat staked it now, or `None` if the rules forbid that
    /// stake. The wallet is not checked.
    pub fn compute_garrison_if_staked(&self, planet: PlanetId) -> Option<Ships> {
        self.game.world.validate_stake(self.seat, planet, self.now()).ok()
    }

    /// The amount that `seat` can stake without withdrawing.
    #[inline]
    pub fn get_wallet(&self, seat: Seat) -> Tokens {
        self.game.world.accounts[seat.index()].wallet
    }

    /// The amount that a withdrawal would pay `seat` now.
    pub fn compute_withdrawable(&self, seat: Seat) -> Tokens {
        self.game.compute_withdrawable(seat)
    }

    /// The score of the team of `seat` if the match ended now, in whole tokens.
    pub fn compute_score(&self, seat: Seat) -> f64 {
        self.game.score(seat)
    }

    /// The alliances of `seat`.
    #[inline]
    pub fn get_alliances(&self, seat: Seat) -> &'a Memberships {
        self.game.world.get_alliances(seat)
    }

    /// Iterates over the fleets in flight that the observing seat sent, in unspecified order.
    #[inline]
    pub fn iter_my_fleets(&self) -> impl Iterator<Item = OwnFleet> + Clone + use<'a> {
        let own_seat = self.seat;
        let own_flights =
            self.game.arrival_queue.iter_in_flight().filter(move |flight| flight.fleet.sender == own_seat);
        own_flights.map(|&Flight { id, due, fleet, .. }| OwnFleet { id, due, fleet })
    }

    /// The unrevealed fleets of all other seats, including team mates, in launch order. Lost fleets remain in the list.
    pub fn other_fleets(&self) -> Vec<ObservedFleet> {
        self.list_other_fleets_from(FleetId(0))
    }

    /// The elements of [`Observation::other_fleets`] whose id is at least `first_id`.
    pub fn list_other_fleets_from(&self, first_id: FleetId) -> Vec<ObservedFleet> {
        let mut fleets = Vec::new();
        let is_listed = |flight: &&Flight| flight.id >= first_id && flight.fleet.sender != self.seat;
        self.game
            .arrival_queue
            .iter_unrevealed()
            .filter(is_listed)
            .for_each(|flight| fleets.push(to_observed_fleet(flight)));
        // Sort, because the order of the buckets would leak arrival times.
        fleets.sort_unstable_by_key(|fleet| fleet.id);
        fleets
    }

    /// The planets that `fleet` cannot have reached yet, nearest to its origin first. They include its destination,
    /// unless it is lost or its reveal is delayed.
    pub fn get_possible_destinations(&self, fleet: &ObservedFleet) -> &'a [PlanetId] {
        let neighbours = self.map().neighbours(fleet.from);
        let elapsed = self.now() - fleet.launch;
        &neighbours[neighbours.partition_point(|&to| self.map().get_travel_time(fleet.from, to) <= elapsed)..]
    }

    /// Iterates over the fleets of all seats that were revealed since the last decision. They are in time order, except
    /// that failed attacks on unmodified planets may be last.
    #[inline]
    pub fn iter_arrivals(&self) -> impl Iterator<Item = ObservedArrival> + Clone + use<'a> {
        self.game.arrival_queue.iter_arrivals()
    }

    /// Iterates over the messages that were sent to the observing seat at the last decision.
    pub fn iter_inbox(&self) -> impl Iterator<Item = &'a MessageEnvelope> + Clone + use<'a> {
        let own_seat = self.seat;
        self.game.inbox.iter().filter(move |envelope| envelope.to == own_seat)
    }

    /// Builds a full state for simulation (a determinization), in which `guess_destination` chooses the destination of
    /// each of [`Observation::other_fleets`].
    ///
    /// A guess of `None` marks the fleet as lost. A fleet whose guessed arrival time has passed is treated as delayed,
    /// and is revealed immediately. A guessed fleet reinforces its owner's planets and attacks all others.
    pub fn sample_state(
        &self,
        rng: &mut Rng,
        guess_destination: impl FnMut(&ObservedFleet, &mut Rng) -> Option<PlanetId>,
    ) -> Match {
        let mut state = self.game.clone();
        self.resample_hidden_state(&mut state, rng, guess_destination);
        state
    }

    /// [`Observation::sample_state`] into an existing `state`. It does not allocate once the buffers of `state` have
    /// enough capacity.
    pub fn sample_state_into(
        &self,
        state: &mut Match,
        rng: &mut Rng,
        guess_destination: impl FnMut(&ObservedFleet, &mut Rng) -> Option<PlanetId>,
    ) {
        state.clone_from(self.game);
        self.resample_hidden_state(state, rng, guess_destination);
    }

    fn resample_hidden_state(
        &self,
        state: &mut Match,
        rng: &mut Rng,
        mut guess_destination: impl FnMut(&ObservedFleet, &mut Rng) -> Option<PlanetId>,
    ) {
        state.replace_rng(Rng::new(rng.random()));
        state.world.clear_cached_routes();
        state.inbox.retain(|envelope| envelope.to == self.seat);
        state.outbox.retain(|envelope| envelope.from == self.seat);
        state.arrival_queue.redirect_other_fleets(self.seat, |flight| {
            let Fleet { from, launch, .. } = flight.fleet;
            let to = guess_destination(&to_observed_fleet(flight), rng).filter(|&to| to != from);
            let travel_time = to.map_or(0, |to| self.map().get_travel_time(from, to));
            let earliest = launch.saturating_add(travel_time).max(self.now() + 1);
            let gift = false;
            let filter = GiftFilter::Any;
            let wanted = 0;
            flight.fleet = Fleet { to: to.unwrap_or(from), earliest, gift, filter, wanted, ..flight.fleet };
            flight.due = earliest;
            to.is_some()
        });
    }
}

#[inline]
fn to_observed_fleet(flight: &Flight) -> ObservedFleet {
    let Fleet { sender, owner, from, ships, launch, .. } = flight.fleet;
    ObservedFleet { id: flight.id, sender, owner, from, ships, launch }
}
