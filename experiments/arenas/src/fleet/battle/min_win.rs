//! The `--min-win` search: the smallest multiple of the attacking fleet that reaches a target win rate.

use super::runs::{Sampler, choose_default_run_count, fight_runs};
use serde::Serialize;
use std::ops::ControlFlow;
use tiltyard_core::fleet::{Battle, BuilderGame, BySide, Fleet, MAX_UNITS_PER_SIDE, Side};
use tiltyard_core::{Result, refuse};
use tiltyard_stats::compute_wilson_interval;

/// The step size while bracketing: a third of a decade.
const STRIDE: i32 = 300;

/// The result of `--min-win`.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct MinWinResult {
    /// The target win rate.
    pub target: f64,
    /// Each attacking count is multiplied by this and rounded up. `None` if no multiple wins that often.
    pub multiple: Option<f64>,
}

/// Multiplies each count of `side` by `multiple`, rounding up.
pub(super) fn scale_side(fleets: &BySide<Vec<Fleet>>, side: Side, multiple: f64) -> BySide<Vec<Fleet>> {
    let mut fleets = fleets.clone();
    for (_, count) in fleets[side].iter_mut().flat_map(|fleet| &mut fleet.units) {
        // 1.1 x 10 must give 11, although the floating-point product is slightly larger.
        *count = (*count as f64 * multiple * (1.0 - 1e-15)).ceil() as u64;
    }
    fleets
}

/// Maps a step to a multiple with three significant digits: step 0 is 1, step 1 is 1.01 and step -1 is 0.999.
fn compute_multiple(step: i32) -> f64 {
    format!("{}e{}", 100 + step.rem_euclid(900), step.div_euclid(900) - 2).parse().expect("the text is a valid float")
}

fn iter_counts(fleets: &[Fleet]) -> impl Iterator<Item = f64> {
    fleets.iter().flat_map(|fleet| &fleet.units).map(|&(_, count)| count as f64)
}

/// Finds the smallest multiple of the attacker whose win rate reaches `target`, assuming that the rate is monotonic.
pub(super) fn search_multiple(
    game: &BuilderGame,
    fleets: &BySide<Vec<Fleet>>,
    target: f64,
    sampler: Sampler<'_>,
    runs: Option<u64>,
) -> Result<MinWinResult> {
    if !(target > 0.0 && target < 1.0) {
        refuse!("--min-win must be a share above 0 and below 1, such as 0.95, not {target}");
    }
    check_search_limits(game, fleets, sampler)?;
    let scale_attacker = |step| scale_side(fleets, Side::Attacker, compute_multiple(step));
    let found_step = bisect_steps(&fleets.attacker, 1, |step| {
        let battle = Battle::new(&game.rules, &game.table, &scale_attacker(step))?;
        is_target_reached(&battle, target, sampler, runs.unwrap_or_else(|| choose_default_run_count(&battle)))
    })?;
    // Many multiples round up to the same small fleet. The largest of them is closest to that fleet's actual size.
    let multiple = found_step.and_then(|first_step| {
        let found = scale_attacker(first_step);
        (first_step..first_step + 3 * STRIDE).take_while(|&step| scale_attacker(step) == found).last()
    });
    Ok(MinWinResult { target, multiple: multiple.map(compute_multiple) })
}

/// Refuses a search before it starts if the evenly matched battle, which is the most expensive, exceeds the limits.
/// That battle is located by a coarse search on a scaled-down copy.
fn check_search_limits(game: &BuilderGame, fleets: &BySide<Vec<Fleet>>, sampler: Sampler<'_>) -> Result<()> {
    const MAX_UNCHECKED_DEFENDERS: f64 = 1e6;
    const SCALED_DEFENDERS: f64 = 1e4;
    let defender_count: f64 = iter_counts(&fleets.defender).sum();
    if defender_count <= MAX_UNCHECKED_DEFENDERS {
        return Ok(());
    }
    let scale = SCALED_DEFENDERS / defender_count;
    let scaled = scale_side(fleets, Side::Defender, scale);
    let found_step = bisect_steps(&fleets.attacker, STRIDE / 8, |step| {
        let scaled = scale_side(&scaled, Side::Attacker, scale * compute_multiple(step));
        is_target_reached(&Battle::new(&game.rules, &game.table, &scaled)?, 0.5, sampler, 1)
    })?;
    let Some(multiple) = found_step.map(compute_multiple) else { return Ok(()) };
    Battle::new(&game.rules, &game.table, &scale_side(fleets, Side::Attacker, multiple))
        .map(drop)
        .map_err(|error| error.with_context(format_args!("--min-win needs about {multiple} times the attacker")))
}

/// Returns the lowest step, within `tolerance`, for which `is_sufficient` holds. `None` if no legal fleet size does.
fn bisect_steps(
    attacker: &[Fleet],
    tolerance: i32,
    is_sufficient: impl Fn(i32) -> Result<bool>,
) -> Result<Option<i32>> {
    let unit_count: f64 = iter_counts(attacker).sum();
    let largest_count = iter_counts(attacker).fold(0.0, f64::max);
    // Bracket the answer, moving outward from the given fleet.
    let mut low = -STRIDE;
    let mut high = 0;
    while !is_sufficient(high)? {
        low = high;
        high += STRIDE;
        if unit_count.max(1.0) * compute_multiple(high) > MAX_UNITS_PER_SIDE as f64 / 2.0 {
            return Ok(None);
        }
    }
    while high <= 0 && largest_count * compute_multiple(high) > 1.0 && is_sufficient(low)? {
        high = low;
        low -= STRIDE;
    }
    while high - low > tolerance {
        let middle = low.midpoint(high);
        if is_sufficient(middle)? { high = middle } else { low = middle }
    }
    Ok(Some(high))
}

/// Whether the attacker wins at least `target` of `runs` battles. Stops once a 99.999% interval excludes `target`.
fn is_target_reached(battle: &Battle, target: f64, sampler: Sampler<'_>, runs: u64) -> Result<bool> {
    let mut win_count = 0;
    let mut run_count = 0_u64;
    fight_runs(battle, sampler, runs, |state| {
        win_count += u64::from(state.winner() == Some(Side::Attacker));
        run_count += 1;
        let is_decided = run_count >= 8
            && run_count.is_power_of_two()
            && !compute_wilson_interval(win_count, run_count, 0.99999).covers(target);
        if is_decided { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(win_count as f64 >= target * run_count as f64)
}
