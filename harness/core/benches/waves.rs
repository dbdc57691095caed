//! Benchmarks exact and sampled wave battles.

use criterion::{Criterion, criterion_group, criterion_main};
use tiltyard_core::{Purpose, Seed, Settings, Value, Values, waves::Battle};

fn build_battle(soldiers: i64) -> Battle {
    let set = Values::from(["attackers", "defenders"].map(|side| (side.to_owned(), Value::Whole(soldiers))));
    Settings::new(&Battle::parameters(), &set).and_then(|settings| Battle::new(&settings)).expect("valid settings")
}

fn benchmark_waves(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("waves");
    group.sample_size(10);
    for soldiers in [200, 1_000, 100_000] {
        let battle = build_battle(soldiers);
        let mut rng = Seed(1).stream(Purpose::Rules);
        group.bench_function(format!("exact/{soldiers}"), |bench| {
            bench.iter(|| battle.exact_odds().expect("the battle is within the work limit"))
        });
        group.bench_function(format!("sampled/{soldiers}"), |bench| bench.iter(|| battle.sample_outcome(&mut rng)));
    }
    group.finish();
}

criterion_group!(benches, benchmark_waves);
criterion_main!(benches);
