//! Allocates the seed budget to trials.

/// The number of trials in [`Phase::Finalize`].
pub(super) const FINAL_TRIAL_COUNT: u64 = 6;

/// A stage of the search, in chronological order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// Small trials on a space-filling design.
    InitialDesign,
    /// Small trials at positions that might meet the targets, nearest to the baseline first.
    Explore,
    /// Large trials at the incumbent, unless another position might be significantly better.
    Refine,
    /// Large trials at the incumbent.
    Finalize,
}

/// Returns each trial's phase and seed count. The last trials get most seeds, because only trials near the solution
/// improve its precision.
pub(super) fn build_schedule(dimension_count: u64, seed_count: u64) -> Vec<(Phase, u64)> {
    let small_trial_count = (12 + 7 * dimension_count).min(90);
    let phases = [
        (Phase::InitialDesign, small_trial_count, 10),
        (Phase::Explore, small_trial_count, 18),
        (Phase::Refine, 36, 54),
        (Phase::Finalize, FINAL_TRIAL_COUNT, 18),
    ];
    let mut schedule = Vec::new();
    let mut allocated_seeds = 0;
    let mut cumulative_percent = 0;
    for (phase, trial_count, phase_percent) in phases {
        cumulative_percent += phase_percent;
        let budget = (u128::from(seed_count) * cumulative_percent).div_ceil(100) as u64 - allocated_seeds;
        // A trial needs two seeds to estimate its variance.
        let trial_count = trial_count.min(budget.div_ceil(2));
        schedule.extend((0..trial_count).map(|trial| (phase, (budget + trial) / trial_count)));
        allocated_seeds += budget;
    }
    schedule
}
