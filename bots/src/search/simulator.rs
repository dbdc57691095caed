//! Runs rollouts of plans in determinizations, and enforces the step budget.

use super::Coach;
use arrayvec::ArrayVec;
use std::ops::Range;
use tiltyard_core::{Game, Rng, Seat};

/// The maximum number of determinizations per decision.
const MAX_DETERMINIZATIONS: usize = 16;
/// The number of plans that the budget must cover in every determinization before another one is sampled. Low-variance
/// estimates of a few plans win more matches than noisy estimates of many, whose maximum is biased upward.
const MIN_PLANS_PER_DETERMINIZATION: usize = 12;

/// One move of a plan, with the decision at which it is played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlannedMove {
    /// The index into this decision's candidate moves.
    pub move_index: u16,
    /// The number of decisions until the move is played.
    pub delay: u8,
}

impl PlannedMove {
    /// The candidate move at `move_index`, with no delay.
    pub fn from_index(move_index: usize) -> Self {
        Self { move_index: move_index as u16, delay: 0 }
    }
}

/// An unordered set of moves. Only those with no delay are played in the real match.
pub type Plan = ArrayVec<PlannedMove, 24>;

/// The forward model of one decision: its candidate moves, determinizations and remaining budget.
///
/// Every plan is evaluated in the same determinizations (common random numbers), which reduces the variance of the
/// differences between plans. A rollout does not allocate once the buffers have reached their capacity.
pub struct Simulator<G: Game, C: Coach<G>> {
    coach: C,
    /// The maximum number of simulated steps per decision.
    budget: u32,
    seat: Seat,
    moves: Vec<C::Move>,
    previous_moves: Vec<C::Move>,
    script_ranges: Vec<Range<usize>>,
    /// A scratch state for rollouts at index 0, followed by the determinizations.
    states: Vec<G>,
    /// The value of the empty plan in each determinization.
    baseline_values: ArrayVec<f32, MAX_DETERMINIZATIONS>,
    orders_by_seat: Vec<Vec<G::Order>>,
    remaining_rollouts: usize,
}

impl<G: Game, C: Coach<G>> Simulator<G, C> {
    pub(super) fn new(coach: C, budget: u32) -> Self {
        Self {
            coach,
            budget,
            seat: Seat(0),
            moves: Vec::new(),
            previous_moves: Vec::new(),
            script_ranges: Vec::new(),
            states: Vec::new(),
            baseline_values: ArrayVec::new(),
            orders_by_seat: Vec::new(),
            remaining_rollouts: 0,
        }
    }

    /// Resets the budget, generates the candidate moves, and samples and evaluates the determinizations.
    pub(super) fn begin_decision(
        &mut self,
        observation: &G::Observation<'_>,
        uses_script_moves: bool,
        rng: &mut Rng,
        orders: &mut Vec<G::Order>,
    ) {
        self.seat = self.coach.begin_decision(observation, orders);
        std::mem::swap(&mut self.moves, &mut self.previous_moves);
        self.moves.clear();
        self.script_ranges.clear();
        if uses_script_moves {
            self.coach.generate_script_moves(observation, &mut self.moves, &mut self.script_ranges);
        } else {
            self.coach.generate_moves(observation, &mut self.moves);
        }
        self.remaining_rollouts = (self.budget / self.coach.get_rollout_horizon()) as usize;
        self.moves.truncate(if self.remaining_rollouts > 1 { u16::MAX.into() } else { 0 });
        self.baseline_values.clear();
        if self.moves.is_empty() {
            return;
        }
        let determinization_count =
            (self.remaining_rollouts / MIN_PLANS_PER_DETERMINIZATION).clamp(1, MAX_DETERMINIZATIONS);
        while self.states.len() <= determinization_count {
            self.states.push(G::sample(observation, rng));
        }
        self.orders_by_seat.resize_with(self.states[0].seats(), Vec::new);
        for determinization_index in 0..determinization_count {
            self.coach.sample_determinization(observation, rng, &mut self.states[1 + determinization_index]);
            let baseline_value = self.run_rollout(&[], determinization_index);
            self.baseline_values.push(baseline_value);
        }
    }

    /// Appends to `orders` those of the moves in `plan` that have no delay, and then the coach's final orders.
    pub(super) fn finish_decision(
        &mut self,
        observation: &G::Observation<'_>,
        plan: &[PlannedMove],
        orders: &mut Vec<G::Order>,
    ) {
        for planned in plan.iter().filter(|planned| planned.delay == 0) {
            self.coach.append_orders(observation, self.get_move(planned), orders);
        }
        self.coach.finish_decision(observation, orders);
    }

    fn get_move(&self, planned: &PlannedMove) -> &C::Move {
        &self.moves[usize::from(planned.move_index)]
    }

    /// The number of candidate moves. A lower index has a higher heuristic value.
    pub fn move_count(&self) -> usize {
        self.moves.len()
    }

    /// The index range of each script's moves. Empty unless [`Method::USES_SCRIPT_MOVES`] is set.
    ///
    /// [`Method::USES_SCRIPT_MOVES`]: super::Method::USES_SCRIPT_MOVES
    pub fn script_ranges(&self) -> &[Range<usize>] {
        &self.script_ranges
    }

    /// The number of determinizations sampled at this decision.
    pub fn determinization_count(&self) -> usize {
        self.baseline_values.len()
    }

    /// The number of rollouts that the remaining budget allows.
    pub fn remaining_rollouts(&self) -> usize {
        self.remaining_rollouts
    }

    /// Whether `plan` has spare capacity, and `candidate` is compatible with its moves.
    pub fn can_add_move(&self, plan: &Plan, candidate: PlannedMove) -> bool {
        let selected = plan.iter().map(|planned| *self.get_move(planned));
        !plan.is_full() && self.coach.is_compatible(selected, self.get_move(&candidate))
    }

    /// Returns `plan` with `inserted` added, and without the moves that are then incompatible.
    pub fn insert_move(&self, plan: &[PlannedMove], inserted: PlannedMove) -> Plan {
        let others = plan.iter().copied().filter(|other| other.move_index != inserted.move_index);
        self.build_plan([inserted].into_iter().chain(others))
    }

    /// Builds a plan from `candidates` in order, skipping each that is incompatible with those already added.
    pub fn build_plan(&self, candidates: impl IntoIterator<Item = PlannedMove>) -> Plan {
        let mut plan = Plan::new();
        for candidate in candidates {
            if self.can_add_move(&plan, candidate) {
                plan.push(candidate);
            }
        }
        plan
    }

    /// Maps a move of the previous decision's plan to this decision's candidates, and decrements its delay.
    /// Returns `None` if it was already played, or no candidate corresponds to it.
    pub fn shift_move(&self, planned: PlannedMove) -> Option<PlannedMove> {
        let previous = self.previous_moves.get(usize::from(planned.move_index))?;
        let delay = planned.delay.checked_sub(1)?;
        let move_index = self.moves.iter().position(|current| self.coach.is_continuation(previous, current))?;
        Some(PlannedMove { delay, ..PlannedMove::from_index(move_index) })
    }

    /// The gain of `plan` in one determinization: its value minus that of the empty plan. Returns `None` if the budget
    /// is exhausted.
    pub fn simulate_gain(&mut self, plan: &[PlannedMove], determinization_index: usize) -> Option<f32> {
        (self.remaining_rollouts > 0)
            .then(|| self.run_rollout(plan, determinization_index) - self.baseline_values[determinization_index])
    }

    /// The mean gain of `plan` over all determinizations. Returns `None` if the budget is exhausted.
    pub fn simulate_mean_gain(&mut self, plan: &[PlannedMove]) -> Option<f32> {
        let determinization_count = self.determinization_count();
        let total_gain: Option<f32> = (0..determinization_count).map(|index| self.simulate_gain(plan, index)).sum();
        Some(total_gain? / determinization_count as f32)
    }

    /// Plays `plan` up to the horizon, and returns the last state's value minus the moves' penalties.
    fn run_rollout(&mut self, plan: &[PlannedMove], determinization_index: usize) -> f32 {
        self.remaining_rollouts -= 1;
        let (state, determinizations) = self.states.split_first_mut().expect("`begin_decision` fills `states`");
        state.clone_from(&determinizations[determinization_index]);
        let get_move = |planned: &PlannedMove| &self.moves[usize::from(planned.move_index)];
        let horizon = self.coach.get_rollout_horizon();
        let mut depth = 0;
        while depth < horizon && !state.is_over() {
            let orders = &mut self.orders_by_seat[self.seat.index()];
            orders.clear();
            for planned in plan.iter().filter(|planned| u32::from(planned.delay) == depth) {
                self.coach.append_orders(&state.observe(self.seat), get_move(planned), orders);
            }
            state.apply(&self.orders_by_seat);
            let later_delays = plan.iter().map(|planned| planned.delay.into()).filter(|&delay| delay > depth);
            let next_depth = later_delays.fold(horizon, u32::min);
            self.coach.advance_state(state, next_depth - depth);
            depth = next_depth;
        }
        let total_penalty: f32 = plan.iter().map(|planned| self.coach.compute_penalty(get_move(planned))).sum();
        self.coach.evaluate_state(state) - total_penalty
    }
}
