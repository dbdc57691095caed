//! The volley engine: samples the shot count for each pair of stacks, and applies each count at once.
//!
//! Rapidfire depends on the target's type and never on its damage, so chains need not be simulated. If a shot ends its
//! chain with probability q, the last shots of n chains are multinomial over the stacks, and the number of other shots
//! is NegativeBinomial(n, q). That is a Poisson count with a gamma-distributed mean, so it splits into one Poisson
//! count per stack.

use super::hit_allocation::HitAllocator;
use super::resource_meter::{ResourceMeter, StackUsage, work};
use super::sampling::{BinomialSampler, sample_gamma, sample_poisson};
use super::{Method, battle::PreparedSide, engine::SideState, stack_state::StackState, vec_ops::replace_contents};
use crate::{Result, Rng};

#[derive(Debug, Default)]
pub(super) struct VolleySide {
    stack_states: Vec<StackState>,
    /// The stacks that fire this round and their counts, in order.
    shooters: Vec<(usize, u64)>,
    chain_ends: ChainEndSampler,
    /// For each shooter, the mean number of non-final shots per target unit, before multiplying by that unit's
    /// continuation probability.
    extra_shots: Vec<f64>,
    allocator: HitAllocator,
}

impl VolleySide {
    /// Iterates over the time and memory that each stack used in the last battle.
    pub fn iter_usage(&self) -> impl Iterator<Item = StackUsage> {
        self.stack_states.iter().map(|stack_state| stack_state.usage)
    }
}

impl SideState for VolleySide {
    fn start_battle(&mut self, target_side: &PreparedSide, counts: &[u64], method: Method, rng: &mut Rng) {
        self.allocator.binomials.seed_generator(rng);
        self.stack_states.resize_with(target_side.stacks.len(), StackState::default);
        for (index, (stack_state, &count)) in self.stack_states.iter_mut().zip(counts).enumerate() {
            stack_state.start_battle(target_side, index, count, method);
        }
    }

    fn receive_fire(
        &mut self,
        target_side: &PreparedSide,
        shooters: impl Iterator<Item = (usize, u64)>,
        meter: &mut ResourceMeter,
        rng: &mut Rng,
    ) -> Result<u64> {
        replace_contents(&mut self.shooters, shooters.filter(|&(_, count)| count > 0));
        let Self { stack_states, shooters, chain_ends, extra_shots, allocator } = self;
        meter.charge_work((stack_states.len() * shooters.len()) as u64 * work::VOLLEY, 0)?;
        chain_ends.sample_targets(stack_states, target_side, shooters, &mut allocator.binomials, rng);
        let shooter_weights = shooters.iter().zip(chain_ends.get_total_weights(shooters.len()));
        replace_contents(extra_shots, shooter_weights.map(|(&(_, chains), weight)| sample_gamma(rng, chains) / weight));
        // Process one target stack at a time, for cache locality. The shooters stay in firing order, which affects
        // shields and explosions.
        let target_count = stack_states.len();
        let mut shot_count = 0;
        let last_shots = chain_ends.chains[target_count * shooters.len()..].chunks(shooters.len());
        for ((target, stack_state), last_shots) in stack_states.iter_mut().enumerate().zip(last_shots) {
            let initial_work = meter.work();
            for ((&(stack, _), &last_shots), extra_shots) in shooters.iter().zip(last_shots).zip(&*extra_shots) {
                let shot = &target_side.get_shots_from(stack)[target];
                let continuation_weight = stack_state.size() as f64 * (1.0 - shot.chain_end_probability);
                let shots = last_shots as u64 + sample_poisson(rng, continuation_weight * extra_shots);
                stack_state.receive_volley(&shot.hit, shots, allocator, meter, rng)?;
                shot_count += shots;
            }
            // End the stack's round immediately, so that only one stack at a time holds the many states with damaged
            // shields.
            stack_state.end_round(meter)?;
            stack_state.usage.work += meter.work() - initial_work;
        }
        Ok(shot_count)
    }

    fn end_round(&mut self, _: &PreparedSide, survivors: &mut [u64]) {
        for (stack_state, survivors) in self.stack_states.iter().zip(survivors) {
            *survivors = stack_state.size();
        }
    }
}

/// Samples the target stack of each chain's last shot. Chains are split down a binary tree of the targets, so that one
/// level's draws form one batch. Node n has children 2n and 2n + 1, the second half of the nodes are the targets, and
/// each node has one value per shooter.
#[derive(Debug, Default)]
struct ChainEndSampler {
    weights: Vec<f64>,
    chains: Vec<f64>,
}

impl ChainEndSampler {
    fn sample_targets(
        &mut self,
        stack_states: &[StackState],
        target_side: &PreparedSide,
        shooters: &[(usize, u64)],
        binomials: &mut BinomialSampler,
        rng: &mut Rng,
    ) {
        let Self { weights, chains } = self;
        let target_count = stack_states.len();
        let shooter_count = shooters.len();
        let get_left_child_range = move |node: usize| 2 * node * shooter_count..(2 * node + 1) * shooter_count;
        weights.resize(target_count * shooter_count, 0.0);
        for (target, stack_state) in stack_states.iter().enumerate() {
            let ends =
                shooters.iter().map(|&(stack, _)| target_side.get_shots_from(stack)[target].chain_end_probability);
            weights.extend(ends.map(|end| end * stack_state.size() as f64));
        }
        for node in (1..target_count).rev() {
            for (index, child) in (node * shooter_count..).zip(get_left_child_range(node)) {
                weights[index] = weights[child] + weights[child + shooter_count];
            }
        }
        // Node 0 is not used.
        replace_contents(chains, shooters.iter().chain(shooters).map(|&(_, count)| count as f64));
        while chains.len() < 2 * target_count * shooter_count {
            let level = chains.len() / shooter_count / 2..target_count.min(chains.len() / shooter_count);
            let parents = level.start * shooter_count..level.end * shooter_count;
            let left_children = level.flat_map(get_left_child_range).zip(parents.clone());
            let probabilities =
                left_children.map(|(child, index)| weights[child] / weights[index].max(f64::MIN_POSITIVE));
            let drawn =
                binomials.sample_with_probabilities(probabilities, chains[parents.clone()].iter().copied(), rng);
            for (start, drawn) in parents.step_by(shooter_count).zip(drawn.chunks(shooter_count)) {
                chains.extend_from_slice(drawn);
                chains.extend_from_within(start..start + shooter_count);
                chains.iter_mut().rev().zip(drawn.iter().rev()).for_each(|(right_count, drawn)| *right_count -= drawn);
            }
        }
    }

    /// Returns, for each shooter, the probability that a shot ends its chain, multiplied by the number of target units.
    fn get_total_weights(&self, shooters: usize) -> &[f64] {
        &self.weights[shooters..2 * shooters]
    }
}
