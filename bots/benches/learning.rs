//! The learning environment without Python or batching: each episode is observed and stepped until it ends.

#![allow(missing_docs, reason = "criterion's macros generate public functions")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use std::hint::black_box;
use tiltyard_bots::learning::{Environment, Orders, Sheet, check_actions};
use tiltyard_core::{Player, Values, conquest::Setup};

const PLANET_COUNT: usize = 64;
/// Large enough that the branch predictor cannot memorise the matches.
const MAP_COUNT: u64 = 64;

fn benchmark_steps(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("learning steps");
    let mut planets = [[0.0; 8]; PLANET_COUNT];
    let mut overall = [0.0; 5];
    let mut legal = [[0; 8]; PLANET_COUNT];
    let mut sheets = [Sheet { planets: &mut planets, overall: &mut overall, legal: &mut legal }];
    let wait_action = [0; 2 * PLANET_COUNT];
    let mut orders = Orders::default();
    for opponent in ["nearest", "random", "turtle", "rusher"] {
        let setup = Setup::new("handbook", &Values::new()).unwrap();
        let environment = Environment::new(setup, &[Player::bot(opponent)]).unwrap();
        let mut play_episodes = || {
            let mut step_count = 0;
            for mut episode in (0..MAP_COUNT).flat_map(|map| environment.deal(1, 2 * map..2 * map + 2).unwrap()) {
                while !episode.is_over() {
                    episode.observe(black_box(&mut sheets));
                    check_actions(black_box(&wait_action), 1, PLANET_COUNT).unwrap();
                    episode.step(black_box(&wait_action), &mut orders);
                    step_count += 1;
                }
            }
            step_count
        };
        group.throughput(Throughput::Elements(play_episodes())).sample_size(10);
        group.bench_function(opponent, |bencher| bencher.iter(&mut play_episodes));
    }
}

criterion_group!(benches, benchmark_steps);
criterion_main!(benches);
