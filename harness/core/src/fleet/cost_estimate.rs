//! Estimates the time and memory of a battle before it is fought, so that one over the limits is refused promptly.
//!
//! The cost depends on the number of distinct hull and shield states, which has no closed form. A battle that a simple
//! upper bound does not clear is therefore fought in *pilot runs* with scaled-down counts, and each stack's cost is
//! extrapolated. Pilot runs use a fixed seed and count work rather than time, so the decision is repeatable.

use super::engine::measure_usage;
use super::resource_meter::{ResourceMeter, StackUsage, bytes, create_limit_error, work};
use super::state_groups::MAX_RETAINED_STATES;
use super::{Battle, Side, Stack};
use crate::{Purpose, Result, Seed};
use std::ops::Range;

/// The limit on a run's estimated work, which corresponds to about a minute.
const MAX_ESTIMATED_WORK: f64 = 6e10;
const MAX_ESTIMATED_BYTES: f64 = 8.5e8;
/// The work of all pilot runs together: about half a second.
const PILOT_WORK_BUDGET: u64 = 500_000_000;
/// The ratio of the unit counts of consecutive pilot runs.
const PILOT_GROWTH: f64 = 4.0;
/// Noise in the stacks' growth exponents inflates an estimate up to threefold. That is harmless while a larger pilot run
/// can follow. For the last estimate, each exponent is moved this far toward that of the whole battle.
const FINAL_SHRINKAGE: f64 = 0.5;

/// Checks that one run of `battle` is expected to stay within the time and memory limits.
///
/// # Errors
/// [`ErrorKind::LimitExceeded`](crate::ErrorKind::LimitExceeded) if no estimate within the pilot budget shows that.
pub(super) fn check_limits(battle: &Battle) -> Result<()> {
    if is_trivially_within_limits(battle) {
        return Ok(());
    }
    // The first pilot run needs enough units on the smaller side to preserve the force ratio.
    let smaller_side = count_units(battle, Side::Attacker).min(count_units(battle, Side::Defender));
    let mut scale = (4000.0 / smaller_side).min(PILOT_GROWTH.powi(-2));
    let mut last_verdict = Err(create_limit_error());
    let mut work_budget = PILOT_WORK_BUDGET;
    let mut previous_usage: Option<Vec<StackUsage>> = None;
    loop {
        let mut meter = ResourceMeter::with_work_limit(work_budget);
        let mut rng = Seed(0).stream(Purpose::Rules);
        let usage = measure_usage(battle, |count| scale_count(count, scale), &mut meter, &mut rng).ok();
        work_budget = work_budget.saturating_sub(meter.work());
        // A pilot run that exhausts the budget leaves the previous one's estimate as the last.
        let Some(usage) = usage else { return last_verdict };
        let is_within_limits =
            |shrinkage| is_estimate_within_limits(battle, scale, &usage, previous_usage.as_deref(), shrinkage);
        if is_within_limits(0.0) {
            return Ok(());
        }
        last_verdict = if is_within_limits(FINAL_SHRINKAGE) { Ok(()) } else { Err(create_limit_error()) };
        if scale >= 1.0 || work_budget < 2 * meter.work() {
            return last_verdict;
        }
        previous_usage = Some(usage);
        scale = (scale * PILOT_GROWTH).min(1.0);
    }
}

fn count_units(battle: &Battle, side: Side) -> f64 {
    battle.get_stacks(side).iter().map(|stack| stack.count as f64).sum()
}

fn scale_count(count: u64, scale: f64) -> u64 {
    (count as f64 * scale).ceil() as u64
}

/// Returns the fixed work of all volleys, which does not depend on the unit counts.
fn compute_volley_work(battle: &Battle) -> f64 {
    let pair_count = battle.get_stacks(Side::Attacker).len() * battle.get_stacks(Side::Defender).len();
    2.0 * pair_count as f64 * f64::from(battle.rules.rounds) * work::VOLLEY as f64
}

/// Whether the battle is within the limits even if every unit that is hit is stored and simulated individually.
fn is_trivially_within_limits(battle: &Battle) -> bool {
    const MAX_DAMAGED_PER_STACK: f64 = 2e6;
    const MAX_DAMAGED_PER_SIDE: f64 = 2e7;
    // Above this many hits per unit, a volley's cost no longer grows with its shot count.
    const MAX_HITS_PER_UNIT: f64 = 32.0;
    let mut total_work = compute_volley_work(battle);
    for side in Side::BOTH {
        let unit_count = count_units(battle, side);
        let bound_hits = |(index, shooter): (usize, &Stack)| {
            let end_probabilities =
                battle.sides[side].get_shots_from(index).iter().map(|shot| shot.chain_end_probability);
            (shooter.count as f64 / end_probabilities.fold(1.0, f64::min)).min(MAX_HITS_PER_UNIT * unit_count)
        };
        let hits_per_round: f64 = battle.get_stacks(side.get_enemy()).iter().enumerate().map(bound_hits).sum();
        let hit_count = hits_per_round * f64::from(battle.rules.rounds);
        let largest_stack = battle.get_stacks(side).iter().map(|stack| stack.count).max().unwrap_or(0) as f64;
        if hit_count.min(largest_stack) > MAX_DAMAGED_PER_STACK || hit_count.min(unit_count) > MAX_DAMAGED_PER_SIDE {
            return false;
        }
        total_work += hit_count * work::SINGLE_SHOT as f64;
    }
    total_work <= MAX_ESTIMATED_WORK
}

/// Extrapolates the `usage` of a pilot run at `scale` to the full battle, and compares it with the limits.
/// `shrinkage`, from 0 to 1, is the weight of the whole battle's growth exponent in each stack's.
fn is_estimate_within_limits(
    battle: &Battle,
    scale: f64,
    usage: &[StackUsage],
    previous_usage: Option<&[StackUsage]>,
    shrinkage: f64,
) -> bool {
    // The growth exponent of a smaller stack is too noisy to use, so its cost is taken to be linear.
    const MIN_COUNT_FOR_EXPONENT: u64 = 200;
    let estimate_costs = |get_cost: fn(&StackUsage) -> f64| -> Vec<f64> {
        let compute_exponent = |indices: Range<usize>| {
            let sum_costs = |usage: &[StackUsage]| usage[indices.clone()].iter().map(get_cost).sum::<f64>().max(1.0);
            previous_usage.map_or(1.0, |previous| (sum_costs(usage) / sum_costs(previous)).log(PILOT_GROWTH).min(1.0))
        };
        let battle_exponent = compute_exponent(0..usage.len());
        let estimate_stack_cost = |(index, stack): (usize, &Stack)| {
            let pilot_count = scale_count(stack.count, scale);
            let exponent = match pilot_count < MIN_COUNT_FOR_EXPONENT {
                true => 1.0,
                false => shrinkage * battle_exponent + (1.0 - shrinkage) * compute_exponent(index..index + 1),
            };
            get_cost(&usage[index]) * extrapolate_growth(exponent, stack.count as f64 / pilot_count as f64)
        };
        Side::BOTH.into_iter().flat_map(|side| battle.get_stacks(side)).enumerate().map(estimate_stack_cost).collect()
    };
    let total_work = compute_volley_work(battle) + estimate_costs(|usage| usage.work as f64).iter().sum::<f64>();
    let stack_peaks = estimate_costs(|usage| usage.peak_bytes as f64);
    let peak_bytes = stack_peaks.iter().copied().fold(0.0, f64::max);
    // Between rounds, each stack also keeps its group buffers, up to a fixed size.
    let buffered_groups =
        stack_peaks.iter().map(|peak| (peak / bytes::ACTIVE_GROUP as f64).min(MAX_RETAINED_STATES as f64));
    let retained_bytes = estimate_costs(|usage| usage.retained_bytes as f64).iter().sum::<f64>()
        + buffered_groups.sum::<f64>() * bytes::IDLE_GROUP as f64;
    total_work <= MAX_ESTIMATED_WORK && retained_bytes + peak_bytes <= MAX_ESTIMATED_BYTES
}

/// Returns the factor by which a cost that is locally proportional to count^`exponent` grows over `count_ratio`.
///
/// A sublinear exponent decreases as the states saturate. Per decade of counts, it is raised to the power
/// `EXPONENT_DECAY`, which is a slower decrease than measured, so the result errs high. A linear cost stays linear.
fn extrapolate_growth(exponent: f64, count_ratio: f64) -> f64 {
    const EXPONENT_DECAY: f64 = 1.3;
    const MIN_EXPONENT: f64 = 0.1;
    let mut exponent = exponent.clamp(MIN_EXPONENT, 1.0);
    let mut remaining_ratio = count_ratio;
    let mut growth = 1.0;
    while remaining_ratio > 1.0 {
        exponent = exponent.powf(EXPONENT_DECAY).max(MIN_EXPONENT);
        growth *= remaining_ratio.min(10.0).powf(exponent);
        remaining_ratio /= 10.0;
    }
    growth
}
