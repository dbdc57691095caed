//! A user's own game, which answers one request a match and declares nothing.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use tiltyard_core::{
    Arena, BotInfo, Deal, Error, Fixture, Metric, MetricKind, Outcome, Parameter, Player, Result, Rules, SeatOutcome,
    Seating, Stage, Tally, Value, Values, refuse,
};
use tiltyard_runner::Program;
use tiltyard_studies::{audit::Audited, setup::SetupOptions};

/// The most metrics that a game may name.
const MAX_METRICS: usize = 1000;
/// Larger numbers would overflow when they are squared and summed.
const MAX_MAGNITUDE: f64 = 1e100;

/// The unit of a metric whose values are all true or false.
const BOOLEAN_UNIT: &str = "share of matches";

/// The request for one match.
#[derive(Debug, Serialize)]
pub struct GameRequest<'a> {
    /// The parameters that the user set.
    pub params: &'a Values,
    /// The source of the match's randomness.
    pub seed: u64,
    /// The players, in seat order.
    pub players: Vec<&'a str>,
}

/// A game's response to a [`GameRequest`].
#[derive(Debug, Deserialize)]
pub struct GameResponse {
    /// In the order of the players. The highest wins, and null is a forfeit by that seat.
    pub scores: Vec<Option<f64>>,
    /// Numbers, or true and false. One that is missing or null has no observation in this match.
    #[serde(default)]
    pub metrics: Option<IndexMap<String, Option<Value>>>,
}

/// One thread's connection to a game. An error message is a predicate that follows the game's name.
pub type GameConnection = Box<dyn FnMut(&GameRequest<'_>) -> std::result::Result<GameResponse, String>>;

/// The arena of a game that runs outside this program.
pub struct ProgramArena {
    name: String,
    command: Option<String>,
    seats: Option<usize>,
    connect: Box<dyn Fn() -> GameConnection + Send + Sync>,
}

impl ProgramArena {
    /// A game reached through `connect`, which must itself start nothing. Without `seats`, everyone named plays.
    pub fn new(
        name: String,
        seats: Option<usize>,
        connect: impl Fn() -> GameConnection + Send + Sync + 'static,
    ) -> Self {
        Self { name, command: None, seats, connect: Box::new(connect) }
    }

    /// A game that runs as child processes, exchanging a line of JSON a match.
    pub fn from_command(command: &str, options: &SetupOptions) -> Result<Self> {
        if command.is_empty() {
            refuse!("`cmd:` names no command; write --arena \"cmd:python3 my_game.py\"");
        }
        let program = Program::with_cancellation(
            command,
            &options.resolve_path("."),
            options.get_timeout(30.0)?,
            options.cancellation.clone(),
        );
        let arena = Self::new(format!("cmd:{command}"), options.seats, move || {
            let mut process = program.lease_process();
            let mut line = Vec::new();
            Box::new(move |request| {
                line.clear();
                serde_json::to_writer(&mut line, request).map_err(|error| error.to_string())?;
                line.push(b'\n');
                let describe_error = |error| {
                    let error = tiltyard_input::describe_json_error(&error);
                    format!("{error}; expected {{\"scores\": [1, 0], \"metrics\": {{\"turns\": 31}}}}")
                };
                process.send_request(&line, |answer| serde_json::from_slice(answer).map_err(describe_error))
            })
        });
        Ok(Self { command: Some(command.to_owned()), ..arena })
    }
}

impl Arena for ProgramArena {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn version(&self) -> String {
        "external".to_owned()
    }

    fn parameters(&self, _: &Rules) -> Result<Vec<Parameter>> {
        Ok(Vec::new())
    }

    fn bots(&self, _: &Rules) -> Result<Vec<BotInfo>> {
        Ok(Vec::new())
    }

    fn accepts_any_name(&self) -> bool {
        true
    }

    fn default_players(&self, _: &Rules) -> Vec<Player> {
        vec![Player::bot("a"), Player::bot("b")]
    }

    fn command(&self) -> Option<&str> {
        self.command.as_deref()
    }

    fn seating(&self, _: &Rules) -> Result<Seating> {
        Ok(Seating { seats: self.seats, rotates: true })
    }

    fn stage(&self, fixture: &Fixture) -> Result<Box<dyn Stage + '_>> {
        Ok(Box::new(ProgramStage {
            game: &self.name,
            call_game: (self.connect)(),
            params: fixture.rules.set.clone(),
            // Labels exist only in our results, so the game receives each player's specification without its label.
            players: fixture.players.iter().map(|player| player.control.to_string()).collect(),
            metrics: Vec::new(),
            metric_indices: HashMap::new(),
        }))
    }
}

impl Audited for ProgramArena {}

struct ProgramStage<'a> {
    game: &'a str,
    call_game: GameConnection,
    params: Values,
    players: Vec<String>,
    metrics: Vec<Metric>,
    metric_indices: HashMap<String, usize>,
}

impl ProgramStage<'_> {
    fn record_answer(&mut self, answer: GameResponse, outcome: &mut Outcome) -> std::result::Result<(), String> {
        let is_in_range = |number: &f64| number.abs() <= MAX_MAGNITUDE;
        if answer.scores.len() != self.players.len() || !answer.scores.iter().flatten().all(is_in_range) {
            return Err(format!(
                "returned the scores {}; expected {}, each null or a number within ±{MAX_MAGNITUDE:e}",
                serde_json::json!(answer.scores),
                self.players.len()
            ));
        }
        outcome.seats.extend(answer.scores.into_iter().map(|score| SeatOutcome {
            score: score.unwrap_or(0.0),
            team: None,
            fault: score.is_none().then(|| "returned a null score".to_owned()),
        }));
        for (name, value) in answer.metrics.into_iter().flatten().filter_map(|(name, value)| Some((name, value?))) {
            let number = if let Value::Switch(is_on) = value { Some(f64::from(is_on)) } else { value.as_number() };
            let Some(number) = number.filter(is_in_range) else {
                let value = serde_json::json!(value);
                return Err(format!(
                    "returned {value} for the metric `{name}`; expected a number within ±{MAX_MAGNITUDE:e}"
                ));
            };
            let index = *self.metric_indices.entry(name).or_insert_with_key(|name| {
                self.metrics.push(Metric::new(name, MetricKind::Share, BOOLEAN_UNIT, "Reported by the game."));
                self.metrics.len() - 1
            });
            if index >= MAX_METRICS {
                return Err(format!("returned over {MAX_METRICS} different metric names; use fewer"));
            }
            // A number has no known scale, which an empty unit signifies, even while it has only been 0 or 1.
            if !matches!(value, Value::Switch(_)) {
                self.metrics[index].unit.clear();
            }
            // The game declares no kinds, so each metric has the narrowest kind that holds its values so far.
            let kind = &mut self.metrics[index].kind;
            if number < 0.0 {
                *kind = MetricKind::Signed;
            } else if *kind == MetricKind::Share && number != 0.0 && number != 1.0 {
                *kind = MetricKind::Amount;
            }
            outcome.tallies.resize(outcome.tallies.len().max(index + 1), Tally::default());
            outcome.tallies[index] = Tally::one(number);
        }
        Ok(())
    }
}

impl Stage for ProgramStage<'_> {
    fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    fn play(&mut self, deal: Deal, outcome: &mut Outcome) -> Result<()> {
        let seats = self.players.len();
        let players = (0..seats).map(|seat| self.players[deal.player_in(seat, seats)].as_str()).collect();
        let answer = (self.call_game)(&GameRequest { params: &self.params, seed: deal.seed.0, players });
        answer
            .and_then(|answer| self.record_answer(answer, outcome))
            .map_err(|reason| Error::game_failed(format!("on seed {}, the game `{}` {reason}", deal.seed.0, self.game)))
    }
}
