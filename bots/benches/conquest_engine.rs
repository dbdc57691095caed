//! Benchmarks the conquest engine: whole matches (per fleet), state copies, and fights in bulk.

#![allow(missing_docs, reason = "criterion's macros make public functions")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rand::RngExt;
use std::hint::black_box;
use tiltyard_bots::conquest::{build, catalogue};
use tiltyard_core::conquest::{Match, Setup, SizeFactor};
use tiltyard_core::{BotInfo, Player, Rng, Seed, Table, Value};

/// The number of distinct maps: enough that the branch predictor cannot memorise the matches.
const SEED_COUNT: u64 = 50;

/// The workload on which Planet Wars engines are compared, with a variable number of planets and seats.
fn create_setup(rules: &str, planets: i64, seats: i64) -> Setup {
    let overrides = [("planets", planets), ("seats", seats), ("homes", 5), ("days", 25)];
    Setup::new(rules, &overrides.map(|(name, value)| (name.to_owned(), Value::Whole(value))).into()).unwrap()
}

fn create_table_factory(seats: usize) -> impl Fn(Seed) -> Table<'static, Match> {
    let (index, settings) = BotInfo::resolve(&catalogue(), &Player::bot("nearest")).unwrap();
    move |seed| Table::new(seed, (0..seats).map(|_| build(index, &settings) as _))
}

fn benchmark_matches(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("conquest fleets");
    for (rules, planets, seats) in [("handbook", 22, 2), ("live", 22, 2), ("handbook", 64, 8), ("handbook", 500, 8)] {
        let setup = create_setup(rules, planets, seats);
        let create_table = create_table_factory(seats as usize);
        let count_fleets = |seed| {
            let mut game = setup.start(seed, setup.get_seat_count()).unwrap();
            game.play_to_end(&mut create_table(seed), None).compute_total(|seat| seat.fleets)
        };
        let play_matches = || (0..SEED_COUNT).map(Seed).map(count_fleets).sum::<u64>();
        group.throughput(Throughput::Elements(play_matches())).sample_size(20);
        group
            .bench_function(format!("{rules}, {planets} planets, {seats} seats"), |bencher| bencher.iter(play_matches));
    }
}

fn benchmark_copies(criterion: &mut Criterion) {
    let mut game = create_setup("handbook", 22, 2).start(Seed(1), 2).unwrap();
    let mut table = create_table_factory(2)(Seed(1));
    (0..100).for_each(|_| table.play_decision(&mut game));
    let mut copy = game.clone();
    let mut group = criterion.benchmark_group("conquest copies");
    group.throughput(Throughput::Elements(1));
    group.bench_function("22 planets at halfway", |bencher| bencher.iter(|| copy.clone_from(black_box(&game))));
}

fn benchmark_fights(criterion: &mut Criterion) {
    let rng = &mut Rng::new(1);
    let ranges = [1..1_000_000, 1..1_000_000, 4000..10_000, 4000..10_000];
    let fights: Vec<[u32; 4]> = (0..100_000).map(|_| ranges.clone().map(|range| rng.random_range(range))).collect();
    let formula = black_box(SizeFactor::new(0.5));
    let sum_losses = |&[attackers, defenders, attack, defense]: &[u32; 4]| {
        let losses = formula.resolve_fight(attackers, defenders, attack, defense);
        u64::from(losses.attacker) + u64::from(losses.defender)
    };
    let mut group = criterion.benchmark_group("conquest fights");
    group.throughput(Throughput::Elements(fights.len() as u64));
    group.bench_function("random", |bencher| bencher.iter(|| black_box(&fights).iter().map(sum_losses).sum::<u64>()));
}

criterion_group!(benches, benchmark_matches, benchmark_copies, benchmark_fights);
criterion_main!(benches);
