//! `check-bot`: tests an external bot against the protocol, and reports its first violation.

use super::{
    bot_factory::{self, BotFactory},
    external::{ExternalBot, ProgramRegistry},
};
use clap::Args;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::fmt;
use tiltyard_core::conquest::{self, Event, Order, Recorder};
use tiltyard_core::{Bot, Game, Player, Purpose, Result, Seat, Seed};
use tiltyard_runner::CancellationToken;
use tiltyard_studies::setup::SetupOptions;

/// The arguments of `check-bot`.
#[derive(Args, Clone, Debug, Deserialize)]
pub struct CheckBotArgs {
    /// The command that starts the bot, such as "python3 my_bot.py"
    pub command: String,
    /// The rule set or rule file to play under
    #[arg(long, value_name = "NAME|FILE")]
    pub rules: Option<String>,
    /// Timeout of each reply [default: 5]
    #[arg(long, value_name = "SECONDS")]
    pub time_limit: Option<f64>,
}

/// The result of `check-bot`.
#[derive(Debug, Default, Serialize)]
pub struct ProtocolReport {
    /// The descriptions of the checks that passed.
    pub passed: Vec<&'static str>,
    /// The first violation, if any.
    pub mistake: Option<ProtocolViolation>,
}

/// An invalid reply, an illegal order or a nondeterministic decision.
#[derive(Debug, Serialize)]
pub struct ProtocolViolation {
    /// The description of the check that failed.
    pub step: &'static str,
    /// The number of the decision, from 1.
    pub decision: usize,
    /// The description of the violation.
    pub cause: String,
    /// The request that the bot was answering.
    pub request: String,
}

/// The description, seed and seat of each test match.
const TEST_MATCHES: [(&str, Seed, Seat); 3] = [
    ("plays a whole match with legal orders", Seed(1), Seat(0)),
    ("plays another, on a new map and from the other seat", Seed(2), Seat(1)),
    ("gives the same orders when the first match comes again", Seed(1), Seat(0)),
];

impl CheckBotArgs {
    /// Plays the bot against `nearest` until its first violation.
    ///
    /// # Errors
    /// If the rules are invalid, or `cancellation` is cancelled.
    pub fn check_protocol(&self, cancellation: &CancellationToken) -> Result<ProtocolReport> {
        let options = SetupOptions {
            rules: self.rules.clone(),
            time_limit: self.time_limit,
            cancellation: cancellation.clone(),
            ..SetupOptions::default()
        };
        let rules = super::create_setup(&options)?.rules;
        let setup = conquest::Setup::new(&rules.base, &rules.set)?;
        let command = self.command.trim();
        let command = command.strip_prefix("cmd:").unwrap_or(command);
        let mut bot = ProgramRegistry::new(&options)?.create_bot(command, command);
        let mut report = ProtocolReport::default();
        let mut first_match_orders = Vec::new();
        for (step, seed, seat) in TEST_MATCHES {
            let mut actual = Vec::new();
            let expected = if seed == TEST_MATCHES[0].1 { &first_match_orders[..] } else { &[] };
            if let Some(cause) = play_test_match(&mut bot, &setup, seed, seat, expected, &mut actual, cancellation)? {
                let request = String::from_utf8_lossy(bot.last_request()).trim_end().to_owned();
                report.mistake = Some(ProtocolViolation { step, decision: actual.len(), cause, request });
                break;
            }
            report.passed.push(step);
            if first_match_orders.is_empty() {
                first_match_orders = actual;
            }
        }
        Ok(report)
    }
}

/// Plays one match and appends each decision's orders to `actual`. Returns the first violation, if any.
///
/// A decision that has an entry in `expected` must equal it.
fn play_test_match(
    bot: &mut ExternalBot,
    setup: &conquest::Setup,
    seed: Seed,
    seat: Seat,
    expected: &[Vec<Order>],
    actual: &mut Vec<Vec<Order>>,
    cancellation: &CancellationToken,
) -> Result<Option<String>> {
    let mut game = setup.start(seed, setup.get_seat_count())?;
    let mut opponents: Vec<_> =
        (0..game.seats()).map(|_| bot_factory::create_built_in_factory(&Player::bot("nearest"))).try_collect()?;
    let mut opponents: Vec<_> = opponents.iter_mut().map(|opponent| opponent.create_bot(None)).try_collect()?;
    let mut rng = seed.stream(Purpose::Bot(0));
    drop(bot.create_bot(None)?);
    while !game.is_over() {
        let mut orders = vec![Vec::new(); game.seats()];
        for other in Seat::all(game.seats()) {
            let player: &mut dyn Bot<_> = if other == seat { bot } else { &mut *opponents[other.index()] };
            player.decide(&game.observe(other), &mut rng, &mut orders[other.index()]);
        }
        cancellation.check_cancelled()?;
        let mut recorder = IllegalOrderRecorder { seat, violation: None };
        game.apply_with_recorder(&orders, &mut recorder);
        game.advance();
        let bot_orders = orders.swap_remove(seat.index());
        let has_diverged = expected.get(actual.len()).is_some_and(|expected_orders| *expected_orders != bot_orders);
        let nondeterminism = has_diverged.then(|| {
            "gave different orders for the same match, so its runs cannot be repeated; \
             reset its state at each `start`, and seed its random number generator from `start.dice`"
                .to_owned()
        });
        actual.push(bot_orders);
        if let Some(violation) = bot.get_fault().map(str::to_owned).or(recorder.violation).or(nondeterminism) {
            return Ok(Some(violation));
        }
    }
    Ok(None)
}

/// Records one seat's first illegal order.
struct IllegalOrderRecorder {
    seat: Seat,
    violation: Option<String>,
}

impl Recorder for IllegalOrderRecorder {
    fn record_event(&mut self, event: Event<'_>) {
        if let Event::Ordered(seat, order, Err(rejection)) = event
            && seat == self.seat
            && rejection.is_illegal()
        {
            let order = serde_json::json!(order);
            self.violation
                .get_or_insert(format!("gave the illegal order {order}: {rejection}. A run drops and counts these."));
        }
    }
}

impl fmt::Display for ProtocolReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.passed.iter().try_for_each(|step| writeln!(f, "ok      {step}"))?;
        let Some(ProtocolViolation { step, decision, cause, request }) = &self.mistake else {
            return f.write_str("The bot is ready to play.");
        };
        let prefix: String = request.chars().take(300).collect();
        write!(f, "FAILED  {step}\n\nAt decision {decision}, the bot {cause}\n\n")?;
        write!(f, "The request was (--json prints it in full):\n{prefix}…")
    }
}
