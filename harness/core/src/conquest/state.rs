//! The state of a match: the world, the clock, fleets in flight, messages and scores.

use super::arrival_queue::ArrivalQueue;
use super::{
    Event, Fleet, MAX_SEATS, Map, MatchCounts, MatchFormat, MessageEnvelope, Observation, Order, Planet, PlanetId,
    Recorder, START,
};
use super::{Time, Tokens, World, to_whole_tokens};
use crate::{Game, Rng, Seat, Table};
use rand::{RngExt, seq::SliceRandom};

/// The full state of one match, including hidden information. [`Setup::start`](super::Setup::start) creates one.
#[derive(Debug)]
pub struct Match {
    pub(super) world: World,
    pub(super) arrival_queue: ArrivalQueue,
    pub(super) clock: MatchClock,
    pub(super) inbox: Vec<MessageEnvelope>,
    pub(super) outbox: Vec<MessageEnvelope>,
    /// The rules' random stream, which determines the order precedence and the missed reveals.
    pub(super) rng: Rng,
}

/// The `Copy` part of a match: its format, time, teams and order precedence.
#[derive(Clone, Copy, Debug)]
pub(super) struct MatchClock {
    pub framing: MatchFormat,
    pub now: Time,
    pub teams: [u8; MAX_SEATS],
    /// The order in which seats' orders apply, and its reverse. It is drawn once, and the two are swapped at every
    /// decision, so that any two seats alternate.
    pub precedence: [[Seat; MAX_SEATS]; 2],
}

impl Match {
    /// Creates a match on `world` at its first decision, with each seat on its own team.
    pub fn new(world: World, framing: MatchFormat, rng: Rng) -> Self {
        let teams = std::array::from_fn(|seat| seat as u8);
        let mut game =
            Self::from_parts(world, MatchClock { framing, now: START, teams, precedence: Default::default() }, rng);
        game.replace_rng(game.rng.clone());
        game.arrival_queue.set_period(START, framing.period);
        game
    }

    fn from_parts(world: World, clock: MatchClock, rng: Rng) -> Self {
        Self { world, arrival_queue: ArrivalQueue::default(), clock, inbox: vec![], outbox: vec![], rng }
    }

    /// Replaces the rules' random stream, and redraws the order precedence from it.
    pub(super) fn replace_rng(&mut self, rng: Rng) {
        self.rng = rng;
        let seats = self.seats();
        let mut order = std::array::from_fn(|seat| Seat(seat as u8));
        order[..seats].shuffle(&mut self.rng);
        self.clock.precedence = [order; 2];
        self.clock.precedence[1][..seats].reverse();
    }

    /// Assigns `teams` to the seats, in seat order. Seats with equal team numbers share a score.
    pub fn set_teams(&mut self, teams: impl IntoIterator<Item = u8>) {
        self.clock.teams.iter_mut().zip(teams).for_each(|(slot, team)| *slot = team);
    }

    /// The team of `seat`.
    #[inline]
    pub fn get_team(&self, seat: Seat) -> u8 {
        self.clock.teams[seat.index()]
    }

    /// The state that the contracts would store.
    #[inline]
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The planets' stats and the rules.
    #[inline]
    pub fn map(&self) -> &Map {
        &self.world.map
    }

    /// The match's length, decision interval and scoring.
    #[inline]
    pub fn framing(&self) -> &MatchFormat {
        &self.clock.framing
    }

    /// The current time.
    #[inline]
    pub fn now(&self) -> Time {
        self.clock.now
    }

    /// The current state of planet `id`.
    #[inline(always)]
    pub fn get_planet(&self, id: PlanetId) -> Planet {
        self.world.get_planet_at(id, self.now())
    }

    /// Iterates over the current state of every planet, in id order.
    #[inline]
    pub fn iter_planets(&self) -> impl ExactSizeIterator<Item = Planet> + Clone {
        self.map().iter_ids().map(|id| self.get_planet(id))
    }

    /// Iterates over the fleets in flight, in unspecified order. Lost fleets are excluded.
    #[inline]
    pub fn iter_fleets(&self) -> impl Iterator<Item = &Fleet> + Clone {
        self.arrival_queue.iter_in_flight().map(|flight| &flight.fleet)
    }

    /// The amount that a withdrawal would pay `seat` now.
    pub fn compute_withdrawable(&self, seat: Seat) -> Tokens {
        let exited: Tokens = self.world.iter_exited_planets(seat, self.now()).map(|id| self.map()[id].stake).sum();
        self.world.accounts[seat.index()].credit + exited
    }

    /// The sum of the stakes on the planets of `seat`, including exits in progress.
    pub fn compute_staked(&self, seat: Seat) -> Tokens {
        let rules = self.map().rules();
        let is_held = |planet: &Planet| {
            planet.active && planet.owner == Some(seat) && !rules.is_exit_complete(planet, self.now())
        };
        self.world
            .non_virgin_ids
            .iter()
            .filter(|&&id| is_held(self.world.get_stored_planet(id)))
            .map(|&id| self.map()[id].stake)
            .sum()
    }

    /// The amount of `seat` that cannot be captured: its wallet plus its completed exits.
    pub fn compute_banked(&self, seat: Seat) -> Tokens {
        self.world.accounts[seat.index()].wallet + self.compute_withdrawable(seat)
    }

    /// The score of `seat` without its team mates, in whole tokens.
    pub fn compute_seat_score(&self, seat: Seat) -> f64 {
        self.compute_weighted_score(self.compute_banked(seat), self.compute_staked(seat))
    }

    fn compute_weighted_score(&self, banked: Tokens, staked: Tokens) -> f64 {
        // Round to the smallest unit, so that equal scores compare equal as floats.
        to_whole_tokens(banked + (staked as f64 * self.framing().held_stake_value).round() as Tokens)
    }

    /// Plays the match to its end with the bots in `table`, and reports events to `recorder` if one is given.
    pub fn play_to_end(&mut self, table: &mut Table<'_, Self>, recorder: Option<&mut dyn Recorder>) -> MatchCounts {
        let mut counts = MatchCounts::default();
        match recorder {
            Some(recorder) => self.play_with_recorder(table, &mut (&mut counts, recorder)),
            None => self.play_with_recorder(table, &mut counts),
        }
        counts
    }

    fn play_with_recorder(&mut self, table: &mut Table<'_, Self>, recorder: &mut impl Recorder) {
        recorder.record_event(Event::Reached(self));
        while !self.is_over() {
            let orders = table.collect_orders(self);
            self.apply_with_recorder(orders, recorder);
            self.advance_with_recorder(1, recorder);
        }
    }
}

impl Game for Match {
    type Observation<'a> = Observation<'a>;
    type Order = Order;

    #[inline]
    fn seats(&self) -> usize {
        self.world.accounts.len()
    }

    #[inline]
    fn is_over(&self) -> bool {
        self.now() >= self.framing().end
    }

    #[inline]
    fn observe(&self, seat: Seat) -> Observation<'_> {
        Observation::new(self, seat)
    }

    fn apply(&mut self, orders: &[Vec<Order>]) {
        self.apply_with_recorder(orders, &mut ());
    }

    fn advance(&mut self) {
        self.advance_by(1);
    }

    /// The score of the whole team of `seat`, in whole tokens.
    fn score(&self, seat: Seat) -> f64 {
        let team = Seat::all(self.seats()).filter(|&other| self.get_team(other) == self.get_team(seat));
        self.compute_weighted_score(
            team.clone().map(|seat| self.compute_banked(seat)).sum(),
            team.map(|seat| self.compute_staked(seat)).sum(),
        )
    }

    /// Draws each hidden fleet's destination uniformly from the planets that it cannot have reached yet.
    fn sample(observation: &Observation<'_>, rng: &mut Rng) -> Self {
        observation.sample_state(rng, |fleet, rng| {
            let candidates = observation.get_possible_destinations(fleet);
            (!candidates.is_empty()).then(|| candidates[rng.random_range(0..candidates.len())])
        })
    }
}

impl Clone for Match {
    fn clone(&self) -> Self {
        let mut copy = Self::from_parts(self.world.clone(), self.clock, self.rng.clone());
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        let Self { world, arrival_queue, clock, inbox, outbox, rng } = source;
        self.world.clone_from(world);
        self.arrival_queue.copy_from(arrival_queue);
        self.clock = *clock;
        self.inbox.clone_from(inbox);
        self.outbox.clone_from(outbox);
        self.rng.clone_from(rng);
    }
}
