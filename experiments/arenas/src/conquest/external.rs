//! Bots that run as subprocesses. Each decision is one line of JSON to the program and one line in reply.

use super::bot_factory::{BotFactory, PlayerMatchRecord};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};
use tiltyard_core::conquest::{Match, Observation, Order, StartMessage};
use tiltyard_core::{Bot, Error, Result, Rng};
use tiltyard_runner::{CancellationToken, ProcessLease, Program};
use tiltyard_studies::setup::SetupOptions;

/// The default timeout of one reply.
const DEFAULT_TIMEOUT_SECONDS: f64 = 5.0;
/// The order limit of one decision, which is over twice the maximum planet count.
const MAX_ORDERS: usize = 10_000;

/// The message that a bot receives at a decision.
#[derive(Serialize)]
pub struct Request<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<MatchStart<'a>>,
    #[serde(flatten)]
    observation: Observation<'a>,
}

/// The part of a request that only a match's first decision has.
#[derive(Serialize)]
struct MatchStart<'a> {
    /// A seed for the bot's RNG. It is drawn from the seat's stream, so it reveals nothing about the other streams.
    #[serde(rename = "dice")]
    rng_seed: u32,
    #[serde(flatten)]
    match_info: StartMessage<'a>,
}

impl<'a> Request<'a> {
    /// Creates the request for a decision. If `is_first_decision` is set, it includes the `start` object.
    pub fn new(observation: &Observation<'a>, is_first_decision: bool, rng: &mut Rng) -> Self {
        let start = is_first_decision
            .then(|| MatchStart { rng_seed: rng.random(), match_info: observation.to_start_message() });
        Self { start, observation: *observation }
    }
}

/// A bot's reply to a request.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with the key `orders`")]
struct Reply {
    orders: Vec<Order>,
}

/// A program's orders and fault in one match, which suffice to replay it.
#[derive(Default, Serialize, Deserialize)]
struct Transcript {
    orders: Vec<Vec<Order>>,
    fault: Option<String>,
}

/// A run's programs by command. They persist across fixtures, so that each process starts once.
pub(super) struct ProgramRegistry {
    directory: PathBuf,
    timeout: Duration,
    cancellation: CancellationToken,
    programs: Mutex<HashMap<String, Arc<Program>>>,
}

impl ProgramRegistry {
    pub fn new(options: &SetupOptions) -> Result<Self> {
        let timeout = options.get_timeout(DEFAULT_TIMEOUT_SECONDS)?;
        Ok(Self {
            directory: options.resolve_path("."),
            timeout,
            cancellation: options.cancellation.clone(),
            programs: Mutex::default(),
        })
    }

    /// Creates the bot of the player `label`, which runs `command`.
    pub fn create_bot(&self, label: &str, command: &str) -> ExternalBot {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        let program = programs.entry(command.to_owned()).or_insert_with(|| {
            Program::with_cancellation(command, &self.directory, self.timeout, self.cancellation.clone())
        });
        ExternalBot {
            label: label.to_owned(),
            program: Arc::clone(program),
            process: program.lease_process(),
            last_request: Vec::new(),
            transcript: Transcript::default(),
            decision_index: 0,
            is_replay: false,
        }
    }
}

/// One player of a fixture that is controlled by a program.
pub(super) struct ExternalBot {
    label: String,
    program: Arc<Program>,
    process: ProcessLease,
    last_request: Vec<u8>,
    transcript: Transcript,
    decision_index: usize,
    is_replay: bool,
}

impl ExternalBot {
    /// The reason that it forfeited the current match, if any.
    pub fn get_fault(&self) -> Option<&str> {
        self.transcript.fault.as_deref()
    }

    /// The last request sent to the program.
    pub fn last_request(&self) -> &[u8] {
        &self.last_request
    }

    fn request_orders(&mut self, request: &Request<'_>) -> std::result::Result<Vec<Order>, String> {
        self.last_request.clear();
        serde_json::to_writer(&mut self.last_request, request).expect("an observation serializes to JSON");
        self.last_request.push(b'\n');
        self.process.send_request(&self.last_request, |reply| match serde_json::from_slice(reply) {
            Ok(Reply { orders }) if orders.len() <= MAX_ORDERS => Ok(orders),
            Ok(_) => Err(format!("that is over the limit of {MAX_ORDERS} orders")),
            Err(error) => {
                let error = tiltyard_input::describe_json_error(&error);
                Err(format!("{error}; expected {{\"orders\": [{{\"order\": \"stake\", \"planet\": 3}}, …]}}"))
            }
        })
    }
}

impl Bot<Match> for ExternalBot {
    fn decide(&mut self, observation: &Observation<'_>, rng: &mut Rng, orders: &mut Vec<Order>) {
        if !self.is_replay && self.transcript.fault.is_none() {
            match self.request_orders(&Request::new(observation, self.decision_index == 0, rng)) {
                Ok(new_orders) => self.transcript.orders.push(new_orders),
                Err(fault) => self.transcript.fault = Some(fault),
            }
        }
        orders.extend(self.transcript.orders.get(self.decision_index).into_iter().flatten());
        self.decision_index += 1;
    }
}

impl BotFactory for ExternalBot {
    fn create_bot(&mut self, transcript: Option<&str>) -> Result<Box<dyn Bot<Match> + '_>> {
        let convert_error = |error: serde_json::Error| {
            let message = format!("the stored orders of `{}` are corrupt ({error}); run the study again", self.label);
            Error::invalid_input(message).with_source(error)
        };
        self.transcript = transcript.map(serde_json::from_str).transpose().map_err(convert_error)?.unwrap_or_default();
        self.decision_index = 0;
        self.is_replay = transcript.is_some();
        Ok(Box::new(self))
    }

    fn finish_match(&mut self, _final_observation: &Observation<'_>) -> Result<PlayerMatchRecord> {
        if let Some(fault) = self.get_fault().filter(|_| !self.is_replay && !self.program.has_answered()) {
            let advice =
                "It failed before its first valid reply, so the run stops. `tiltyard check-bot` explains the protocol.";
            return Err(Error::game_failed(format!("the bot `{}` {fault}\n{advice}", self.label)));
        }
        let transcript = serde_json::to_string(&self.transcript).expect("orders serialize to JSON");
        Ok(PlayerMatchRecord { fault: self.transcript.fault.take(), transcript })
    }
}
