//! The traits of a game with decisions: its state, and the bots that observe part of it.

use crate::{Purpose, Rng, Seed};
use serde::{Deserialize, Serialize};

/// A player's position in a match, counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Seat(pub u8);

impl Seat {
    /// The seat's index in a list with one entry per seat.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    /// Every seat in a match of `seats` seats.
    #[inline]
    pub fn all(seats: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        (0..seats as u8).map(Self)
    }
}

/// One state of a game in which all seats decide at once.
///
/// [`Clone::clone_from`] copies into an existing state, and allocates nothing once that state's buffers have grown.
pub trait Game: Clone {
    /// The state that is visible to one seat. It exposes no hidden state.
    type Observation<'a>: Serialize
    where
        Self: 'a;
    /// An action that a seat can submit at a decision.
    type Order;

    /// The number of seats in the match.
    fn seats(&self) -> usize;

    /// Whether no decision is left.
    fn is_over(&self) -> bool;

    /// Returns the observation of `seat` at the current decision.
    fn observe(&self, seat: Seat) -> Self::Observation<'_>;

    /// Executes one list of orders per seat. Illegal orders are dropped, and no seat is favoured in a conflict.
    fn apply(&mut self, orders: &[Vec<Self::Order>]);

    /// Advances to the next decision, or to the end.
    fn advance(&mut self);

    /// The score of `seat` if the game ended now. The highest wins.
    fn score(&self, seat: Seat) -> f64;

    /// A full state that would give this observation, with everything hidden drawn from `rng`.
    fn sample(observation: &Self::Observation<'_>, rng: &mut Rng) -> Self;
}

/// A player of one match. A new one is made for every match, so it may keep state between decisions.
pub trait Bot<G: Game> {
    /// Pushes this decision's orders onto the empty `orders`.
    ///
    /// It is called once at every decision, before any seat's orders apply. All its randomness must come from `rng`.
    fn decide(&mut self, observation: &G::Observation<'_>, rng: &mut Rng, orders: &mut Vec<G::Order>);
}

impl<G: Game, B: Bot<G> + ?Sized> Bot<G> for &mut B {
    fn decide(&mut self, observation: &G::Observation<'_>, rng: &mut Rng, orders: &mut Vec<G::Order>) {
        (**self).decide(observation, rng, orders);
    }
}

/// The bots of one match in seat order, each with its own random stream.
pub struct Table<'a, G: Game> {
    bots: Vec<(Box<dyn Bot<G> + 'a>, Rng)>,
    orders: Vec<Vec<G::Order>>,
}

impl<'a, G: Game> Table<'a, G> {
    /// Seats `bots` for the match of `seed`.
    pub fn new(seed: Seed, bots: impl IntoIterator<Item = Box<dyn Bot<G> + 'a>>) -> Self {
        let bots: Vec<_> = bots.into_iter().zip((0..).map(|seat| seed.stream(Purpose::Bot(seat)))).collect();
        // Capacity for a typical decision's orders, to avoid reallocation.
        Self { orders: bots.iter().map(|_| Vec::with_capacity(32)).collect(), bots }
    }

    /// Asks every bot for this decision's orders.
    #[inline]
    pub fn collect_orders(&mut self, game: &G) -> &[Vec<G::Order>] {
        for (seat, ((bot, rng), orders)) in self.bots.iter_mut().zip(&mut self.orders).enumerate() {
            orders.clear();
            bot.decide(&game.observe(Seat(seat as u8)), rng, orders);
        }
        &self.orders
    }

    /// Plays one decision.
    pub fn play_decision(&mut self, game: &mut G) {
        let orders = self.collect_orders(game);
        game.apply(orders);
        game.advance();
    }

    /// Plays `game` to its end.
    pub fn play(&mut self, game: &mut G) {
        while !game.is_over() {
            self.play_decision(game);
        }
    }
}

/// Plays `game` to its end at `table`, and checks at every decision that it satisfies the contract of [`Game`].
///
/// # Errors
/// Names the first invariant that the game violated.
pub fn check_conformance<G: Game>(mut game: G, table: &mut Table<'_, G>, rng: &mut Rng) -> Result<(), String> {
    let serialize_observation =
        |game: &G, seat| serde_json::to_string(&game.observe(seat)).map_err(|error| error.to_string());
    let mut copy = game.clone();
    let mut decision = 0;
    while !game.is_over() {
        let report_violation = |invariant: &str| Err(format!("decision {decision}: {invariant}"));
        for seat in Seat::all(game.seats()) {
            copy = G::sample(&game.observe(seat), rng);
            if serialize_observation(&copy, seat)? != serialize_observation(&game, seat)? {
                return report_violation("a sampled state must give the observation that it was sampled from");
            }
        }
        copy.clone_from(&game);
        let orders = table.collect_orders(&game);
        for state in [&mut game, &mut copy] {
            state.apply(orders);
            state.advance();
        }
        for seat in Seat::all(game.seats()) {
            if !game.score(seat).is_finite() {
                return report_violation("scores must be finite");
            }
            if serialize_observation(&copy, seat)? != serialize_observation(&game, seat)?
                || copy.score(seat) != game.score(seat)
            {
                return report_violation("a copy must reach the same state as its original");
            }
        }
        decision += 1;
    }
    Ok(())
}
