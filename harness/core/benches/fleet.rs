//! The time to fight each battle in `examples/fleet` many times, as the calculator does, and once, as a match does.
#![allow(missing_docs)]

#[path = "../tests/fleet/fixtures.rs"]
mod fixtures;

use criterion::{Criterion, criterion_group, criterion_main};
use std::time::Instant;
use tiltyard_core::fleet::*;
use tiltyard_core::{Purpose, Seed};

fn benchmark_battles(criterion: &mut Criterion) {
    let table = fixtures::load_classic_table();
    let mut group = criterion.benchmark_group("fleet");
    group.sample_size(10);
    for name in ["tiny", "small", "medium", "large", "swarm", "billion", "uneven", "allies", "every-type", "duel"] {
        for rules in [Ruleset::CLASSIC, Ruleset::MWARFARE] {
            let battle =
                Battle::new(&rules, &table, &fixtures::parse_fleets(&table, &fixtures::read_example(name))).unwrap();
            let mut engine = Engine::default();
            let mut rng = Seed(1).stream(Purpose::Rules);
            group.bench_function(format!("{name}/{}", rules.name), |bencher| {
                bencher.iter_custom(|runs| {
                    let started = Instant::now();
                    engine
                        .fight_many(&battle, runs, &mut rng, |final_state| _ = std::hint::black_box(final_state))
                        .unwrap();
                    started.elapsed()
                });
            });
            if battle.get_batch_size() > 1 {
                group.bench_function(format!("{name}/{}/once", rules.name), |bencher| {
                    bencher.iter(|| engine.fight(&battle, &mut rng).unwrap().rounds);
                });
            }
        }
    }
}

criterion_group!(benches, benchmark_battles);
criterion_main!(benches);
