//! Prints the nanoseconds of one calibration step: a PCG32 draw, then a write to a random index of a 4 MiB buffer.
//!
//! Peers' times are scaled by this figure, to convert them from the machine on which they were measured.

use std::{hint::black_box, time::Instant};

const CELL_COUNT: usize = 1 << 20;
const STEP_COUNT: u32 = 200_000_000;

fn main() {
    let mut cells = vec![1_u32; CELL_COUNT];
    let mut state = 42_u64;
    let start_time = Instant::now();
    for _ in 0..STEP_COUNT {
        let random_value = (((state >> 18 ^ state) >> 27) as u32).rotate_right((state >> 59) as u32);
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let cell = &mut cells[random_value as usize % CELL_COUNT];
        *cell = cell.wrapping_add(random_value);
    }
    black_box(&cells);
    println!("{}", start_time.elapsed().as_secs_f64() * 1e9 / f64::from(STEP_COUNT));
}
