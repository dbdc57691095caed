//! Fights one battle many times, with the same results on any number of threads.

use rayon::prelude::*;
use std::ops::{ControlFlow, Range};
use std::sync::Mutex;
use std::time::Instant;
use tiltyard_core::fleet::{Battle, BattleState, Engine, Side};
use tiltyard_core::{Purpose, Result, Seed};
use tiltyard_runner::CancellationToken;

/// The seed and cancellation token of a series of runs.
#[derive(Clone, Copy)]
pub(super) struct Sampler<'a> {
    pub seed: u64,
    pub cancellation: &'a CancellationToken,
}

/// Estimates the seconds per run from the battle alone, so that no result depends on a clock.
fn estimate_run_seconds(battle: &Battle) -> f64 {
    let unit_count: f64 =
        Side::BOTH.iter().flat_map(|&side| battle.get_stacks(side)).map(|stack| stack.count as f64).sum();
    let pair_count = (battle.get_stacks(Side::Attacker).len() * battle.get_stacks(Side::Defender).len()) as f64;
    // Fitted to the example battles: linear in the unit count for single units, and sublinear for grouped units.
    1e-7 + (2e-8 * unit_count).min(5e-8 * pair_count * unit_count.min(1e10).sqrt())
}

/// Chooses a run count that takes about a second, rounded down to one significant digit. The maximum, 10,000, gives the
/// odds to within one percentage point.
pub(super) fn choose_default_run_count(battle: &Battle) -> u64 {
    let runs = (1.0 / estimate_run_seconds(battle)).clamp(1.0, 10_000.0) as u64;
    let step = 10_u64.pow(runs.ilog10());
    runs / step * step
}

/// Fights `runs` times, and calls `observe_result` with each final state in order until it returns `Break`. Returns the
/// seconds spent fighting.
pub(super) fn fight_runs(
    battle: &Battle,
    Sampler { seed, cancellation }: Sampler<'_>,
    runs: u64,
    mut observe_result: impl FnMut(&BattleState) -> ControlFlow<()>,
) -> Result<f64> {
    // A block is about a millisecond of runs, and has its own random stream.
    let block_size = (1e-3 / estimate_run_seconds(battle)).clamp(1.0, 500.0) as u64;
    let block_size = block_size.next_multiple_of(battle.get_batch_size());
    let attacker_stack_count = battle.get_stacks(Side::Attacker).len();
    let row_width = 1 + attacker_stack_count + battle.get_stacks(Side::Defender).len();
    let engines: Vec<Mutex<Engine>> = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
    let fight_block = |index: u64| {
        let mut engine = engines[rayon::current_thread_index().unwrap_or(0)]
            .lock()
            .expect("no thread panics while it holds an engine");
        let mut rng = Seed::of_run(seed, index).stream(Purpose::Rules);
        let runs = block_size.min(runs - index * block_size);
        let mut rows = Vec::with_capacity(runs as usize * row_width);
        engine.fight_many(battle, runs, &mut rng, |state| {
            rows.push(state.rounds.into());
            rows.extend_from_slice(&state.survivors.attacker);
            rows.extend_from_slice(&state.survivors.defender);
        })?;
        cancellation.check_cancelled().map(|()| rows)
    };
    let mut seconds = 0.0;
    let mut state = BattleState::default();
    for batch in split_batches(runs.div_ceil(block_size)) {
        let started = Instant::now();
        let blocks: Vec<Vec<u64>> = batch.into_par_iter().map(fight_block).collect::<Result<_>>()?;
        seconds += started.elapsed().as_secs_f64();
        for row in blocks.iter().flat_map(|rows| rows.chunks(row_width)) {
            state.rounds = row[0] as u32;
            row[1..=attacker_stack_count].clone_into(&mut state.survivors.attacker);
            row[1 + attacker_stack_count..].clone_into(&mut state.survivors.defender);
            if observe_result(&state).is_break() {
                return Ok(seconds);
            }
        }
    }
    Ok(seconds)
}

/// Splits the block indices into batches of increasing size, so that an early exit wastes little work. The maximum size
/// bounds memory.
fn split_batches(blocks: u64) -> impl Iterator<Item = Range<u64>> {
    let threads = rayon::current_num_threads() as u64;
    let create_batch =
        move |start: u64| (start < blocks).then(|| start..blocks.min(start + (3 * start).clamp(threads, 32 * threads)));
    std::iter::successors(create_batch(0), move |last| create_batch(last.end))
}
