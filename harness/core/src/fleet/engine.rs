//! The round loop of a battle, shared by the scalar engines.

use super::resource_meter::{ResourceMeter, StackUsage};
use super::simd_engine::{LANE_COUNT, SimdEngine};
use super::{
    Battle, BySide, Method, Side, battle::PreparedSide, per_shot_engine::PerShotSide, vec_ops::replace_contents,
    volley_engine::VolleySide,
};
use crate::{Result, Rng};

/// The state of a battle after a round.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BattleState {
    /// The rounds fought so far.
    pub rounds: u32,
    /// The units left in each of [`Battle::get_stacks`], before any is rebuilt.
    pub survivors: BySide<Vec<u64>>,
}

impl BattleState {
    /// Returns the only side that has survivors, or `None` for a draw.
    pub fn winner(&self) -> Option<Side> {
        Side::BOTH.into_iter().find(|&side| self.has_survivors(side) && !self.has_survivors(side.get_enemy()))
    }

    #[inline]
    fn has_survivors(&self, side: Side) -> bool {
        self.survivors[side].iter().any(|&count| count > 0)
    }
}

/// An engine's representation of one side's units.
pub(super) trait SideState {
    /// Resets the side to `counts` undamaged units per stack.
    fn start_battle(&mut self, target_side: &PreparedSide, counts: &[u64], method: Method, rng: &mut Rng);

    /// Applies one round of fire from `shooters`, each an enemy stack index and its unit count. Returns the number of
    /// shots.
    fn receive_fire(
        &mut self,
        target_side: &PreparedSide,
        shooters: impl Iterator<Item = (usize, u64)>,
        meter: &mut ResourceMeter,
        rng: &mut Rng,
    ) -> Result<u64>;

    /// Removes destroyed units, restores shields and writes each stack's survivor count.
    fn end_round(&mut self, target_side: &PreparedSide, survivors: &mut [u64]);
}

/// Simulates battles, reusing its buffers between them. A result depends only on the battle and the random generator.
#[derive(Debug, Default)]
pub struct Engine {
    per_shot_sides: BySide<PerShotSide>,
    volley_sides: BySide<VolleySide>,
    /// Allocated lazily, because its tables are large.
    simd_engine: Option<SimdEngine>,
    round_loop: RoundLoop,
}

impl Engine {
    /// Fights a battle once.
    ///
    /// # Errors
    /// If the battle exceeds the memory or work limit although [`Battle::new`] estimated that it would not.
    pub fn fight(&mut self, battle: &Battle, rng: &mut Rng) -> Result<&BattleState> {
        self.fight_with_observer(battle, rng, |_, _| {})
    }

    /// As [`Engine::fight`], calling `observe_round` after each round with the state and each side's shot count.
    ///
    /// # Errors
    /// As [`Engine::fight`].
    pub fn fight_with_observer(
        &mut self,
        battle: &Battle,
        rng: &mut Rng,
        observe_round: impl FnMut(&BattleState, BySide<u64>),
    ) -> Result<&BattleState> {
        let mut meter = ResourceMeter::default();
        self.round_loop.set_counts(battle, |count| count);
        let result = match battle.plan.method {
            Method::Shots => {
                self.round_loop.run_rounds(battle, &mut self.per_shot_sides, &mut meter, rng, observe_round)
            }
            _ => self.round_loop.run_rounds(battle, &mut self.volley_sides, &mut meter, rng, observe_round),
        };
        if meter.is_exclusive() {
            // Free the buffers before the next large battle is allowed to proceed.
            self.volley_sides = BySide::default();
        }
        result.map(|()| &self.round_loop.state)
    }

    /// Fights a battle `runs` times, and calls `observe_result` with each final state. For a small battle this is about
    /// twice as fast as [`Engine::fight`], because [`Battle::get_batch_size`] runs are vectorized.
    ///
    /// # Errors
    /// As [`Engine::fight`].
    pub fn fight_many(
        &mut self,
        battle: &Battle,
        runs: u64,
        rng: &mut Rng,
        mut observe_result: impl FnMut(&BattleState),
    ) -> Result<()> {
        if battle.plan.uses_simd && 2 * runs >= LANE_COUNT as u64 {
            self.simd_engine.get_or_insert_default().fight_many(battle, runs, rng, observe_result);
            return Ok(());
        }
        (0..runs).try_for_each(|_| self.fight(battle, rng).map(&mut observe_result))
    }
}

/// Fights `battle` once in the volley engine with each count mapped by `scale_count`, and returns each stack's usage,
/// the attacker's stacks first.
///
/// # Errors
/// If `meter` reaches its limit.
pub(super) fn measure_usage(
    battle: &Battle,
    scale_count: impl Fn(u64) -> u64,
    meter: &mut ResourceMeter,
    rng: &mut Rng,
) -> Result<Vec<StackUsage>> {
    let mut round_loop = RoundLoop::default();
    let mut sides = BySide::<VolleySide>::default();
    round_loop.set_counts(battle, scale_count);
    round_loop.run_rounds(battle, &mut sides, meter, rng, |_, _| {})?;
    Ok(sides.attacker.iter_usage().chain(sides.defender.iter_usage()).collect())
}

/// The part of a battle's state that is independent of the engine.
#[derive(Debug, Default)]
struct RoundLoop {
    /// Each side's stacks, in firing order.
    order: BySide<Vec<usize>>,
    state: BattleState,
}

impl RoundLoop {
    fn set_counts(&mut self, battle: &Battle, scale_count: impl Fn(u64) -> u64) {
        for side in Side::BOTH {
            replace_contents(
                &mut self.state.survivors[side],
                battle.get_stacks(side).iter().map(|stack| scale_count(stack.count)),
            );
        }
    }

    fn run_rounds(
        &mut self,
        battle: &Battle,
        side_states: &mut BySide<impl SideState>,
        meter: &mut ResourceMeter,
        rng: &mut Rng,
        mut observe_round: impl FnMut(&BattleState, BySide<u64>),
    ) -> Result<()> {
        let Self { order, state } = self;
        state.rounds = 0;
        for side in Side::BOTH {
            side_states[side].start_battle(&battle.sides[side], &state.survivors[side], battle.plan.method, rng);
            battle.draw_firing_order(side, &mut order[side], rng);
        }
        while state.rounds < battle.rules.rounds && Side::BOTH.iter().all(|&side| state.has_survivors(side)) {
            // Fire is simultaneous, so losses are counted only after both sides have fired.
            let shots = BySide::try_from_fn(|side| {
                let counts = &state.survivors[side][..];
                let enemy = side.get_enemy();
                let shooters = order[side].iter().map(|&stack| (stack, counts[stack]));
                side_states[enemy].receive_fire(&battle.sides[enemy], shooters, meter, rng)
            })?;
            for side in Side::BOTH {
                side_states[side].end_round(&battle.sides[side], &mut state.survivors[side]);
            }
            state.rounds += 1;
            observe_round(state, shots);
        }
        Ok(())
    }
}
