//! Single-observer information-set MCTS (Cowling, Powley and Whitehouse, 2012) over the searching seat's own moves.
//!
//! A node is a plan, and each child adds one move to it. A node's rollouts use different determinizations, so its
//! statistics are those of the information set.

use super::{Coach, Method, Plan, PlannedMove, Simulator};
use tiltyard_core::{Game, Rng};

/// The constant `c` of [`Mcts::select_child`], relative to the root's value.
const EXPLORATION_CONSTANT: f32 = 0.15;
/// The index of the root node, whose plan is empty.
const ROOT: usize = 0;

/// Builds a new tree at each decision, with progressive widening and max backup.
#[derive(Debug, Default)]
pub struct Mcts {
    nodes: Vec<Node>,
    /// The root's children as (mean gain, move), in descending order of gain. Deeper nodes expand moves in this order.
    ranked_moves: Vec<(f32, PlannedMove)>,
    /// The node indices from the root to the current iteration's leaf.
    path: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    /// The move that this node adds to its parent's plan.
    added_move: PlannedMove,
    visit_count: u32,
    /// The number of rollouts of this node's own plan, each in a different determinization.
    rollout_count: u32,
    /// The sum of those rollouts' gains.
    total_gain: f32,
    /// The maximum mean gain in this node's subtree.
    value: f32,
    /// Whether this node's subtree is fully expanded and evaluated.
    is_solved: bool,
    /// The number of moves that have been considered for expansion.
    considered_count: usize,
    first_child: Option<usize>,
    next_sibling: Option<usize>,
}

impl Mcts {
    fn iter_children(&self, parent: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[parent].first_child, |&child| self.nodes[child].next_sibling)
    }

    /// The mean gain of `node`'s own plan. Until it has a rollout in every determinization, `prior_gain` counts as one
    /// more sample, which shrinks an outlying first rollout.
    fn compute_mean_gain(&self, node: usize, prior_gain: f32, determinization_count: usize) -> f32 {
        let Node { rollout_count, total_gain, .. } = self.nodes[node];
        let prior_weight = (determinization_count as f32 - rollout_count as f32).min(1.0);
        (total_gain + prior_weight * prior_gain) / (rollout_count as f32 + prior_weight)
    }

    /// Adds a child to `parent` for the next move that is compatible with `plan`, and returns its index.
    ///
    /// Progressive widening: with `n` visits, the root considers `2 + n / 2` moves and any other node has `sqrt(n)`
    /// children. A node whose children are all solved is expanded regardless.
    fn expand_node<G: Game, C: Coach<G>>(
        &mut self,
        simulator: &Simulator<G, C>,
        parent: usize,
        plan: &Plan,
    ) -> Option<usize> {
        loop {
            let Node { visit_count, considered_count, first_child, .. } = self.nodes[parent];
            let added_move = if parent == ROOT {
                let can_widen = considered_count < simulator.move_count()
                    && (considered_count < 2 + visit_count as usize / 2 || self.select_child(ROOT, 0.0).is_none());
                can_widen.then(|| PlannedMove::from_index(considered_count))?
            } else {
                let can_widen = self.iter_children(parent).count().pow(2) < visit_count as usize
                    || self.select_child(parent, 0.0).is_none();
                self.ranked_moves.get(considered_count).filter(|&&(gain, _)| can_widen && gain > 0.0)?.1
            };
            self.nodes[parent].considered_count += 1;
            let is_duplicate = plan.contains(&added_move)
                || self.iter_children(parent).any(|child| self.nodes[child].added_move == added_move);
            if !is_duplicate && simulator.can_add_move(plan, added_move) {
                self.nodes[parent].first_child = Some(self.nodes.len());
                self.nodes.push(Node { added_move, next_sibling: first_child, ..Node::default() });
                return self.nodes[parent].first_child;
            }
        }
    }

    /// The unsolved child that maximises the PUCT bound with a uniform prior,
    /// `value + c * gain_scale * sqrt(parent visits) / (1 + child visits)`.
    fn select_child(&self, parent: usize, gain_scale: f32) -> Option<usize> {
        let exploration_weight = EXPLORATION_CONSTANT * gain_scale * (self.nodes[parent].visit_count as f32).sqrt();
        let compute_upper_bound =
            |child: usize| self.nodes[child].value + exploration_weight / (1 + self.nodes[child].visit_count) as f32;
        self.iter_children(parent)
            .filter(|&child| !self.nodes[child].is_solved)
            .max_by(|&a, &b| compute_upper_bound(a).total_cmp(&compute_upper_bound(b)))
    }

    /// Runs selection, expansion, one rollout and backpropagation. Returns `None` when the root is solved or the budget
    /// is exhausted.
    fn run_iteration<G: Game, C: Coach<G>>(&mut self, simulator: &mut Simulator<G, C>) -> Option<()> {
        let determinization_count = simulator.determinization_count();
        let gain_scale = self.nodes[ROOT].value;
        let mut node = ROOT;
        let mut plan = Plan::new();
        self.path.clear();
        self.path.push(ROOT);
        // A node is expanded only after it has a rollout in every determinization.
        while node == ROOT || self.nodes[node].rollout_count as usize == determinization_count {
            let child = self.expand_node(simulator, node, &plan).or_else(|| self.select_child(node, gain_scale));
            let Some(child) = child else {
                self.nodes[node].is_solved = true;
                return (node != ROOT).then_some(());
            };
            node = child;
            plan.push(self.nodes[node].added_move);
            self.path.push(node);
        }
        self.nodes[node].total_gain += simulator.simulate_gain(&plan, self.nodes[node].rollout_count as usize)?;
        self.nodes[node].rollout_count += 1;
        self.backpropagate_values(determinization_count);
        if let [root_move] = plan[..] {
            self.ranked_moves.retain(|&(_, other)| other != root_move);
            let gain = self.compute_mean_gain(node, 0.0, determinization_count);
            let rank = self.ranked_moves.partition_point(|&(other_gain, _)| other_gain >= gain);
            self.ranked_moves.insert(rank, (gain, root_move));
        }
        Some(())
    }

    /// Updates the nodes on `self.path`. The searching seat chooses every move in the tree, so a node's value is the
    /// maximum over its subtree and not the mean.
    fn backpropagate_values(&mut self, determinization_count: usize) {
        for depth in (0..self.path.len()).rev() {
            let node = self.path[depth];
            let parent = self.path[depth.saturating_sub(1)];
            let parent_gain = self.nodes[parent].total_gain / determinization_count as f32;
            let mean_gain = self.compute_mean_gain(node, parent_gain, determinization_count);
            self.nodes[node].value =
                self.iter_children(node).map(|child| self.nodes[child].value).fold(mean_gain, f32::max);
            self.nodes[node].visit_count += 1;
        }
    }
}

impl Method for Mcts {
    fn choose_plan<G: Game, C: Coach<G>>(&mut self, simulator: &mut Simulator<G, C>, _rng: &mut Rng) -> Plan {
        self.ranked_moves.clear();
        self.nodes.clear();
        self.nodes.push(Node::default());
        while self.run_iteration(simulator).is_some() {}

        // Follow the principal variation.
        let best_value = self.nodes[ROOT].value;
        let mut node = ROOT;
        let mut plan = Plan::new();
        while best_value > 0.0
            && let Some(child) = self.iter_children(node).find(|&child| self.nodes[child].value == best_value)
        {
            node = child;
            plan.push(self.nodes[node].added_move);
        }
        plan
    }
}
