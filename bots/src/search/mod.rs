//! Search bots for any [`Game`].
//!
//! A [`Coach`] supplies the domain knowledge: move generation, determinization of hidden state, and the evaluation
//! function. A [`Method`] is a search algorithm, which selects a [`Plan`] of those moves by running rollouts in a
//! [`Simulator`]. A [`Searcher`] combines a coach and a method into a [`Bot`].

mod lookahead;
mod mcts;
mod portfolio;
mod rhea;
mod simulator;

pub use lookahead::Lookahead;
pub use mcts::Mcts;
pub use portfolio::Portfolio;
pub use rhea::Rhea;
pub use simulator::{Plan, PlannedMove, Simulator};

use std::ops::Range;
use tiltyard_core::{Bot, Game, Rng, Seat};

/// The game-specific part of a search bot, for one seat: move generator, determinization sampler and evaluator.
pub trait Coach<G: Game> {
    /// A macro-action: a group of orders that the search adds to or removes from a plan as one unit.
    type Move: Copy;

    /// Updates the coach's state from `observation`, and appends to `orders` those that are chosen without search.
    /// Returns the searching seat. It is called first at each decision.
    fn begin_decision(&mut self, observation: &G::Observation<'_>, orders: &mut Vec<G::Order>) -> Seat;

    /// Appends the candidate moves to `moves`, in descending order of heuristic value.
    fn generate_moves(&mut self, observation: &G::Observation<'_>, moves: &mut Vec<Self::Move>);

    /// Appends each portfolio script's moves to `moves`, and their index range in `moves` to `script_ranges`.
    fn generate_script_moves(
        &mut self,
        observation: &G::Observation<'_>,
        moves: &mut Vec<Self::Move>,
        script_ranges: &mut Vec<Range<usize>>,
    );

    /// Overwrites `state` with a determinization: a full state, sampled from the belief given `observation`.
    fn sample_determinization(&mut self, observation: &G::Observation<'_>, rng: &mut Rng, state: &mut G);

    /// Whether `candidate` can be played together with all of `selected`.
    fn is_compatible(&self, selected: impl Iterator<Item = Self::Move> + Clone, candidate: &Self::Move) -> bool;

    /// Whether `current`, a move of this decision, corresponds to `previous`, a move of the previous decision.
    fn is_continuation(&self, previous: &Self::Move, current: &Self::Move) -> bool;

    /// Appends the orders of `selected` to `orders`. `observation` is of this decision, or of a later one in a rollout.
    fn append_orders(&self, observation: &G::Observation<'_>, selected: &Self::Move, orders: &mut Vec<G::Order>);

    /// The cost of `selected` that a rollout does not measure, in the units of [`Coach::evaluate_state`].
    fn compute_penalty(&self, selected: &Self::Move) -> f32;

    /// The length of a rollout, in decisions. At least 1.
    fn get_rollout_horizon(&self) -> u32;

    /// Advances `state` by `decision_count` decisions, at which no plan gives orders.
    fn advance_state(&self, state: &mut G, decision_count: u32);

    /// The value to the searching seat of `state`, the last state of a rollout.
    fn evaluate_state(&mut self, state: &G) -> f32;

    /// Appends to `orders` those that must follow the selected moves. It is called last at each decision.
    fn finish_decision(&mut self, observation: &G::Observation<'_>, orders: &mut Vec<G::Order>);
}

/// A search algorithm: a policy for allocating a [`Simulator`]'s rollout budget among plans.
pub trait Method {
    /// Whether its moves come from [`Coach::generate_script_moves`] instead of [`Coach::generate_moves`].
    const USES_SCRIPT_MOVES: bool = false;

    /// Returns the best plan found within the budget. `simulator` has at least one candidate move.
    fn choose_plan<G: Game, C: Coach<G>>(&mut self, simulator: &mut Simulator<G, C>, rng: &mut Rng) -> Plan;
}

/// A bot that runs the search algorithm `M` at each decision.
pub struct Searcher<G: Game, C: Coach<G>, M> {
    simulator: Simulator<G, C>,
    method: M,
}

impl<G: Game, C: Coach<G>, M: Method> Searcher<G, C, M> {
    /// Creates a bot that simulates at most `budget` steps per decision.
    pub fn new(coach: C, method: M, budget: u32) -> Self {
        Self { simulator: Simulator::new(coach, budget), method }
    }
}

impl<G: Game, C: Coach<G>, M: Method> Bot<G> for Searcher<G, C, M> {
    fn decide(&mut self, observation: &G::Observation<'_>, rng: &mut Rng, orders: &mut Vec<G::Order>) {
        self.simulator.begin_decision(observation, M::USES_SCRIPT_MOVES, rng, orders);
        let has_moves = self.simulator.move_count() > 0;
        let plan = if has_moves { self.method.choose_plan(&mut self.simulator, rng) } else { Plan::new() };
        self.simulator.finish_decision(observation, &plan, orders);
    }
}
