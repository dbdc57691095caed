//! Tests of the conquest engine: invariants under random play, and the rules that no recorded game covers.

mod fast_paths;
mod fuzz_bot;
mod golden;
mod properties;
mod scenarios;

use tiltyard_core::conquest::{Match, Setup};
use tiltyard_core::{Seed, Value, Values};

const RULE_SETS: [&str; 4] = ["handbook", "alpha1", "alpha2", "live"];

/// Parses `KEY=VALUE KEY=VALUE…`.
fn parse_values(text: &str) -> Values {
    let pairs = text.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.map(|(name, value)| (name.to_owned(), Value::parse(value))).collect()
}

fn start_match(base: &str, overrides: &str, seed: u64) -> Match {
    let setup = Setup::new(base, &parse_values(overrides)).unwrap();
    setup.start(Seed(seed), setup.get_seat_count()).unwrap()
}
