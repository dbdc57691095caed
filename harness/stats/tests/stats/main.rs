//! Tests the statistics against reference values from other tools, and in seeded simulations with known true values.

mod heavy_tails;
mod intervals;
mod rankings;
mod reference;
mod sequential;
mod sobol;
mod tuner;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

/// Returns the share of `run_count` seeded simulations in which `is_event` is true.
fn simulate_frequency(run_count: u64, mut is_event: impl FnMut(&mut Pcg64Mcg) -> bool) -> f64 {
    (0..run_count).filter(|&run| is_event(&mut Pcg64Mcg::seed_from_u64(run))).count() as f64 / run_count as f64
}

#[track_caller]
fn assert_covers_95(coverage: f64) {
    assert!((0.93..=0.97).contains(&coverage), "coverage is {coverage}");
}
