//! Tests of the search methods on a toy game whose optimal plan is known.

use rand::RngExt;
use std::{cell::Cell, ops::Range};
use tiltyard_bots::search::{Coach, Lookahead, Mcts, Method, Portfolio, Rhea, Searcher};
use tiltyard_core::{Bot, Game, Purpose, Rng, Seat, Seed};

/// The mean reward of each item. The items of a pair (0 and 1, 2 and 3, …) are mutually exclusive, so the optimum is 1,
/// 2 and 6.
const REWARDS: [f32; 8] = [3.0, 8.0, 6.0, 2.0, -4.0, -2.0, 5.0, -9.0];
const HORIZON: u32 = 5;

/// A one-seat game of selecting items, whose rewards are shifted by a hidden random offset.
#[derive(Clone, Default)]
struct SelectionGame {
    reward_offset: f32,
    total_reward: f32,
}

impl Game for SelectionGame {
    type Observation<'a> = ();
    type Order = usize;

    fn seats(&self) -> usize {
        1
    }
    fn is_over(&self) -> bool {
        false
    }
    fn observe(&self, _: Seat) {}
    fn apply(&mut self, orders: &[Vec<usize>]) {
        self.total_reward += orders[0].iter().map(|&item| REWARDS[item] + self.reward_offset).sum::<f32>();
    }
    fn advance(&mut self) {
        // Rewards decrease with each decision.
        self.reward_offset -= 0.5;
    }
    fn score(&self, _: Seat) -> f64 {
        self.total_reward.into()
    }
    fn sample((): &(), rng: &mut Rng) -> Self {
        Self { reward_offset: rng.random_range(-1.0..1.0), total_reward: 0.0 }
    }
}

struct StepCountingCoach<'a>(&'a Cell<u32>);

impl Coach<SelectionGame> for StepCountingCoach<'_> {
    type Move = usize;

    fn begin_decision(&mut self, (): &(), _: &mut Vec<usize>) -> Seat {
        Seat(0)
    }
    fn generate_moves(&mut self, (): &(), moves: &mut Vec<usize>) {
        moves.extend(0..REWARDS.len());
    }
    fn generate_script_moves(&mut self, (): &(), moves: &mut Vec<usize>, scripts: &mut Vec<Range<usize>>) {
        moves.extend([0, 2, 4, 6, 1, 3, 5, 7]);
        scripts.extend([0..4, 4..8]);
    }
    fn sample_determinization(&mut self, (): &(), rng: &mut Rng, state: &mut SelectionGame) {
        *state = SelectionGame::sample(&(), rng);
    }
    fn is_compatible(&self, mut chosen: impl Iterator<Item = usize>, extra: &usize) -> bool {
        chosen.all(|item| item / 2 != extra / 2)
    }
    fn is_continuation(&self, earlier: &usize, later: &usize) -> bool {
        earlier == later
    }
    fn append_orders(&self, (): &(), item: &usize, orders: &mut Vec<usize>) {
        orders.push(*item);
    }
    fn compute_penalty(&self, _: &usize) -> f32 {
        0.0
    }
    fn get_rollout_horizon(&self) -> u32 {
        HORIZON
    }
    fn advance_state(&self, state: &mut SelectionGame, decisions: u32) {
        (0..decisions).for_each(|_| state.advance());
        self.0.set(self.0.get() + decisions);
    }
    fn evaluate_state(&mut self, state: &SelectionGame) -> f32 {
        state.total_reward
    }
    fn finish_decision(&mut self, (): &(), _: &mut Vec<usize>) {}
}

/// The items that a search selects, and the number of steps that it simulates.
type SearchResult = (Vec<usize>, u32);

fn run_search<M: Method + Default>(budget: u32) -> SearchResult {
    let steps = Cell::new(0);
    let mut orders = Vec::new();
    Searcher::new(StepCountingCoach(&steps), M::default(), budget).decide(
        &(),
        &mut Seed(1).stream(Purpose::Bot(0)),
        &mut orders,
    );
    orders.sort_unstable();
    (orders, steps.get())
}

const METHODS: [fn(u32) -> SearchResult; 4] =
    [run_search::<Lookahead>, run_search::<Portfolio>, run_search::<Rhea>, run_search::<Mcts>];

#[test]
fn every_method_finds_the_best_plan() {
    assert_eq!(METHODS.map(|run_search| run_search(10_000).0), [[1, 2, 6]; 4]);
}

#[test]
fn no_method_simulates_more_steps_than_its_budget() {
    for budget in (0..40).chain([100, 300, 1000]) {
        assert!(METHODS.iter().all(|run_search| run_search(budget).1 <= budget), "{budget}");
    }
}
