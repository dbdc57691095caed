//! Tests of the bots through their public interface, on fixed seeds.

mod conquest;
mod diplomacy;
mod search;

use tiltyard_bots::conquest::{build, catalogue};
use tiltyard_core::conquest::{Match, MatchCounts, Recorder, Setup};
use tiltyard_core::{Bot, BotInfo, Seed, Table, Value};

/// Parses a setup from `RULES KEY=VALUE…`.
fn parse_setup(rules: &str) -> Setup {
    let mut arguments = rules.split(' ');
    let base = arguments.next().unwrap();
    let overrides =
        arguments.map(|pair| pair.split_once('=').unwrap()).map(|(key, value)| (key.to_owned(), Value::parse(value)));
    Setup::new(base, &overrides.collect()).unwrap()
}

/// Builds a bot from `NAME:KEY=VALUE…`.
fn build_bot(player: &str) -> Box<dyn Bot<Match> + Send> {
    let (index, settings) = BotInfo::resolve(&catalogue(), &player.parse().unwrap()).unwrap();
    build(index, &settings)
}

/// Plays one match with `players` in seat order.
fn play_match(setup: &Setup, players: &[&str], seed: u64, recorder: Option<&mut dyn Recorder>) -> (Match, MatchCounts) {
    let bots = players.iter().map(|player| build_bot(player) as _);
    let mut game = setup.start(Seed(seed), players.len()).unwrap();
    game.set_teams(setup.teams().iter().copied());
    let counts = game.play_to_end(&mut Table::new(Seed(seed), bots), recorder);
    (game, counts)
}
