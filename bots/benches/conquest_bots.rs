//! Benchmarks a default two-seat match of each bot against `expander`.

use criterion::Criterion;
use tiltyard_bots::conquest::{build, catalogue};
use tiltyard_core::conquest::Setup;
use tiltyard_core::{BotInfo, Player, Result, Seed, Table, Values};

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    let bots = catalogue();
    let resolve_bot = |name: &str| BotInfo::resolve(&bots, &Player::bot(name));
    for rules in ["handbook", "live"] {
        let setup = Setup::new(rules, &Values::new())?;
        for bot in &bots {
            let players = [resolve_bot(&bot.name)?, resolve_bot("expander")?];
            let mut seeds = (0..).map(Seed);
            let mut play_match = || {
                let seed = seeds.next()?;
                let mut table = Table::new(seed, players.iter().map(|(index, settings)| build(*index, settings) as _));
                Some(setup.start(seed, 2).ok()?.play_to_end(&mut table, None))
            };
            criterion.bench_function(&format!("{rules}/{}", bot.name), |bencher| bencher.iter(&mut play_match));
        }
    }
    criterion.final_summary();
    Ok(())
}
