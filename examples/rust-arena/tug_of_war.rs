//! A game of your own, in Rust: two players pull a rope, and pulling hard tires them.
//!
//! It takes the commands that `tiltyard` does: `cargo run --release --example tug_of_war -- sweep fatigue=0..0.3:7`.

use rand::RngExt;
use std::{env, process::ExitCode, sync::Arc};
use tiltyard::core::{
    Arena, BotInfo, Deal, Fixture, Metric, MetricKind, Outcome, Parameter, Purpose, Rules, Settings, Stage, Tally,
    refuse,
};
use tiltyard::{Host, Result, audit::Audited};

const PULLS: usize = 20;

struct TugOfWar;

fn parameters() -> Vec<Parameter> {
    vec![Parameter::real("fatigue", "share a pull", 0.0..=0.5, 0.1, "The strength that a full effort costs.")]
}

fn bots() -> Vec<BotInfo> {
    let bot = |name, effort, help| {
        BotInfo::scripted(name, help, vec![Parameter::real("effort", "", 0.0..=1.0, effort, "How hard it pulls.")])
    };
    vec![bot("sprinter", 1.0, "Gives all at once."), bot("stayer", 0.6, "Paces itself.")]
}

impl Arena for TugOfWar {
    fn name(&self) -> String {
        "tug-of-war".into()
    }

    fn version(&self) -> String {
        env!("CARGO_PKG_VERSION").into()
    }

    fn parameters(&self, _: &Rules) -> Result<Vec<Parameter>> {
        Ok(parameters())
    }

    fn bots(&self, _: &Rules) -> Result<Vec<BotInfo>> {
        Ok(bots())
    }

    fn stage(&self, fixture: &Fixture) -> Result<Box<dyn Stage + '_>> {
        let [first, second] = &fixture.players[..] else { refuse!("a rope has two ends; name two players") };
        let effort = |player| -> Result<f64> { Ok(BotInfo::resolve(&bots(), player)?.1.real("effort")) };
        Ok(Box::new(Rope {
            fatigue: Settings::new(&parameters(), &fixture.rules.set)?.real("fatigue"),
            efforts: [effort(first)?, effort(second)?],
            metrics: [
                Metric::new("margin", MetricKind::Amount, "metres", "How far the winner is ahead."),
                Metric::new("strength", MetricKind::Share, "share", "What is left at the end.").per_seat(),
            ],
        }))
    }
}

/// With the default implementation, the audit runs only the game-independent checks.
impl Audited for TugOfWar {}

struct Rope {
    fatigue: f64,
    efforts: [f64; 2],
    metrics: [Metric; 2],
}

impl Stage for Rope {
    fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    fn play(&mut self, deal: Deal, outcome: &mut Outcome) -> Result<()> {
        let mut rng = deal.seed.stream(Purpose::Rules);
        let efforts = [0, 1].map(|seat| self.efforts[deal.player_in(seat, 2)]);
        let mut strength = [1.0; 2];
        let mut pulled = [0.0; 2];
        for _ in 0..PULLS {
            for seat in 0..2 {
                pulled[seat] += strength[seat] * efforts[seat] * rng.random::<f64>();
                strength[seat] *= 1.0 - self.fatigue * efforts[seat].powi(2);
            }
        }
        outcome.score(pulled);
        // In the order of `metrics`: one tally for a metric of the match, and one for each seat for the others.
        outcome.tallies.push(Tally::one((pulled[0] - pulled[1]).abs()));
        outcome.tallies.extend(strength.map(Tally::one));
        Ok(())
    }
}

fn host() -> Host {
    Host { arena: Some(Arc::new(TugOfWar)), ..Host::default() }
}

fn main() -> ExitCode {
    tiltyard_cli::main(env::args_os().collect(), &host()).into()
}

#[test]
fn the_sprinter_wins_only_while_pulling_is_cheap() {
    let out = tempfile::tempdir().unwrap();
    let arguments = ["sweep", "fatigue=0..0.3:7", "--out", out.path().to_str().unwrap()];
    let summary = tiltyard::run(&tiltyard::Experiment::from_arguments(arguments).unwrap(), &host()).unwrap().summary;
    let score = |point: usize| summary["points"][point]["metrics"]["score.sprinter"]["value"].as_f64().unwrap();
    assert!(score(0) > 0.9 && score(6) < 0.2);
}

#[test]
fn its_command_knows_this_game_and_no_other() {
    let status = |line: &str| tiltyard_cli::main(line.split(' ').map(Into::into).collect(), &host());
    assert_eq!(status("tug list parameters --set fatigue=0.2"), 0);
    assert_eq!(status("tug list parameters --arena fleet"), 2);
}
