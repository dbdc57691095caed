//! A game of rock, paper and scissors with known win probabilities, played in this process.

use rand::RngExt;
use serde_json::Value as Json;
use std::{f64::consts::PI, sync::Arc};
use tempfile::TempDir;
use tiltyard::{Experiment, Host, Result, Run, audit::Audited, core::*};

/// Rock beats scissors, scissors paper and paper rock, each by `cycle`. Rock also gains `rock_bonus` against all,
/// and any bot up to 0.2 at the optimal `aim` of 0.8. On a `map_weight` share of the seeds, all rotations share one draw.
struct Toy;

struct ToyStage {
    rules: Settings,
    /// Each player's bot index and aim.
    players: Vec<(usize, f64)>,
    metrics: Vec<Metric>,
}

const BOTS: [&str; 3] = ["rock", "scissors", "paper"];

impl Arena for Toy {
    fn name(&self) -> String {
        "toy".into()
    }

    fn version(&self) -> String {
        "1".into()
    }

    fn rule_sets(&self) -> Vec<RuleSet> {
        ["plain", "cyclic"].map(|name| RuleSet { name: name.into(), help: String::new() }).into()
    }

    fn parameters(&self, rules: &Rules) -> Result<Vec<Parameter>> {
        let declare_real = |name, range, default| Parameter::real(name, "", range, default, "");
        Ok(vec![
            declare_real("cycle", 0.0..=0.5, if rules.base == "cyclic" { 0.2 } else { 0.0 }),
            declare_real("rock_bonus", -0.5..=0.5, 0.0),
            declare_real("map_weight", 0.0..=1.0, 0.5),
            declare_real("x", -PI..=PI, 0.0),
            declare_real("y", -PI..=PI, 0.0),
            declare_real("z", -PI..=PI, 0.0),
            Parameter::whole("rounds", "", 1..=50, 10, ""),
            Parameter::choice("pace", &["slow", "brisk", "fast"], "slow", ""),
        ])
    }

    fn bots(&self, _: &Rules) -> Result<Vec<BotInfo>> {
        let parameters = vec![Parameter::real("aim", "", 0.0..=1.0, 0.0, "")];
        Ok(BOTS.map(|name| BotInfo::scripted(name, "", parameters.clone())).into())
    }

    fn default_players(&self, _: &Rules) -> Vec<Player> {
        vec![Player::bot("rock"), Player::bot("paper")]
    }

    fn stage(&self, fixture: &Fixture) -> Result<Box<dyn Stage + '_>> {
        let bots = self.bots(&fixture.rules)?;
        let resolve_player =
            |player| BotInfo::resolve(&bots, player).map(|(bot, settings)| (bot, settings.real("aim")));
        Ok(Box::new(ToyStage {
            rules: Settings::new(&self.parameters(&fixture.rules)?, &fixture.rules.set)?,
            players: fixture.players.iter().map(resolve_player).collect::<Result<_>>()?,
            metrics: ["ishigami", "minutes"].map(|name| Metric::new(name, MetricKind::Signed, "", "")).into(),
        }))
    }
}

impl Audited for Toy {}

impl Stage for ToyStage {
    fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    fn play(&mut self, deal: Deal, outcome: &mut Outcome) -> Result<()> {
        let get_real = |name| self.rules.real(name);
        let compute_strength = |(bot, aim): (usize, f64), other: usize| {
            let advantage =
                get_real("cycle") * f64::from(other == (bot + 1) % 3) + get_real("rock_bonus") * f64::from(bot == 0);
            advantage + 0.2 * (1.0 - (aim / 0.8 - 1.0).powi(2))
        };
        let first = self.players[0];
        let second = self.players[1];
        let win_probability = 0.5 + compute_strength(first, second.0) - compute_strength(second, first.0);
        let mut map_rng = deal.seed.stream(Purpose::Map);
        let mut match_rng = deal.seed.stream(Purpose::Bot(deal.rotation));
        let sample: f64 =
            if map_rng.random_bool(get_real("map_weight")) { map_rng.random() } else { match_rng.random() };
        outcome.score((0..2).map(|seat| f64::from((deal.player_in(seat, 2) == 0) == (sample < win_probability))));

        let ishigami = get_real("x").sin() * (1.0 + 0.1 * get_real("z").powi(4)) + 7.0 * get_real("y").sin().powi(2);
        let pace = [("slow", 7.0), ("brisk", 3.0), ("fast", 1.0)]
            .into_iter()
            .find(|pace| pace.0 == self.rules.get_text("pace"));
        let minutes = pace.unwrap().1 * self.rules.get_integer("rounds") as f64;
        outcome.tallies.extend([ishigami, minutes].map(|mean| Tally::one(mean + match_rng.random_range(-2.0..2.0))));
        Ok(())
    }
}

/// Runs a command line on the toy game, in a temporary directory that is deleted when the second value is dropped.
pub fn run_study(line: &str) -> Result<(Run, TempDir)> {
    let mut experiment = Experiment::from_arguments(shell_words::split(line).unwrap())?;
    let directory = TempDir::new().unwrap();
    experiment.options.out = Some(directory.path().join("run"));
    Ok((tiltyard::run(&experiment, &Host { arena: Some(Arc::new(Toy)), ..Host::default() })?, directory))
}

pub fn run_to_summary(line: &str) -> Json {
    run_study(line).unwrap().0.summary
}

#[track_caller]
pub fn assert_refused(line: &str, expected: &str) {
    assert!(
        matches!(run_study(line), Err(error) if error.kind().is_input_error() && error.to_string().contains(expected)),
        "{line}"
    );
}

/// Allows three standard errors, since one 95% interval in twenty misses by design.
#[track_caller]
pub fn assert_within_error(estimate: &Json, expected: f64) {
    let [low, high] = ["low", "high"].map(|end| estimate[end].as_f64().unwrap());
    assert_near(&estimate["value"], expected, 0.75 * (high - low));
}

#[track_caller]
pub fn assert_near(value: &Json, expected: f64, tolerance: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() <= tolerance, "{value} should be near {expected}");
}

/// Whether some finding's title contains `text`.
pub fn has_finding(summary: &Json, text: &str) -> bool {
    summary["findings"].as_array().unwrap().iter().any(|finding| finding["title"].as_str().unwrap().contains(text))
}
