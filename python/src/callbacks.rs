//! Adapters from a Python function to an arena, and from Python classes to conquest bots.

use crate::arrays::{build_map_array, build_observation};
use crate::call::CallContext;
use numpy::{PyArray3, PyArrayDyn, PyArrayMethods};
use pyo3::prelude::*;
use rand::RngExt;
use std::sync::Arc;
use tiltyard::arenas::conquest::{BotFactory, Conquest, PlayerMatchRecord, external::Request};
use tiltyard::arenas::{self, GameRequest, ProgramArena};
use tiltyard::core::conquest::{Match, Observation, Order};
use tiltyard::core::{Arena, Bot, Player, Rng, refuse};
use tiltyard::{Error, Host, Options, Result};
use tiltyard_bots::learning::{View, check_actions};

/// The Python game and bots of one study, extracted from `tiltyard._callbacks.PythonCallbacks`.
#[derive(FromPyObject)]
pub struct PythonCallbacks {
    game: Option<(String, Py<PyAny>)>,
    bots: Vec<BotCallback>,
    fingerprint: u64,
}

#[derive(FromPyObject)]
struct BotCallback {
    name: String,
    /// Whether the callback exchanges numpy arrays instead of JSON.
    is_policy: bool,
    /// Takes a seed, and returns the decision function for one match.
    factory: Py<PyAny>,
}

impl PythonCallbacks {
    /// Returns a host whose arena calls this game or these bots, and whose runs `context` can cancel.
    pub fn into_host(self, options: &Options, context: &CallContext) -> Result<Host> {
        let mut host = Host { fingerprint: self.fingerprint, ..context.create_host() };
        if !self.bots.is_empty() {
            host.arena = Some(Arc::new(create_conquest_arena(self.bots, options, context)?));
        } else if let Some((name, function)) = self.game {
            host.arena = Some(Arc::new(create_function_arena(name, options.seats, function, context.clone())));
        }
        Ok(host)
    }
}

fn create_conquest_arena(bots: Vec<BotCallback>, options: &Options, context: &CallContext) -> Result<Conquest> {
    let mut setup_options = options.to_setup_options();
    setup_options.cancellation = context.cancellation().clone();
    let mut arena = Conquest::new(&setup_options)?;
    if !arenas::open_arena(&setup_options).is_ok_and(|requested| requested.name() == arena.name()) {
        refuse!(
            "invalid `arena` `{}` for a Python bot: expected conquest; omit `arena`, or give the players as strings",
            options.arena.as_deref().unwrap_or_default()
        );
    }
    for callback in bots.into_iter().map(Arc::new) {
        let context = context.clone();
        arena.register_bot(callback.name.clone(), move |player: &Player| {
            Box::new(PythonBot {
                label: player.label.clone(),
                callback: Arc::clone(&callback),
                context: context.clone(),
                decision_function: None,
                policy_state: None,
                error: None,
            })
        });
    }
    Ok(arena)
}

fn create_function_arena(
    name: String,
    seats: Option<usize>,
    function: Py<PyAny>,
    context: CallContext,
) -> ProgramArena {
    let call_game = Arc::new(move |request: &GameRequest<'_>| {
        let request_json = serde_json::to_string(request).map_err(|error| error.to_string())?;
        let response_json: String = context
            .call_python(|py| function.call1(py, (request_json,))?.extract(py))
            .map_err(|error| error.to_string())?;
        serde_json::from_str(&response_json).map_err(|error| {
            format!(
                "returned {response_json:.200}: {error}; expected a finite score or None for each player, \
                 or {{\"scores\": [1, 0], \"metrics\": {{\"turns\": 31}}}}"
            )
        })
    });
    ProgramArena::new(name, seats, move || {
        let call_game = Arc::clone(&call_game);
        Box::new(move |request| call_game(request))
    })
}

/// One player of a fixture, whose decisions are delegated to Python.
struct PythonBot {
    label: String,
    callback: Arc<BotCallback>,
    context: CallContext,
    /// The result of `callback.factory` for the current match, created at its first decision.
    decision_function: Option<Py<PyAny>>,
    /// A policy's observation encoder and `map` array for the current match.
    policy_state: Option<(View, Py<PyArray3<f32>>)>,
    /// The first error of the current match.
    error: Option<Error>,
}

impl PythonBot {
    /// The outer error is a Python exception, and the inner one is an invalid return value.
    fn request_orders(
        &mut self,
        py: Python<'_>,
        observation: &Observation<'_>,
        rng: &mut Rng,
        orders: &mut Vec<Order>,
    ) -> PyResult<Result<()>> {
        let is_first_decision = self.decision_function.is_none();
        let function = match &self.decision_function {
            Some(function) => function,
            None => self.decision_function.insert(self.callback.factory.call1(py, (rng.random::<u64>(),))?),
        };
        let function = function.bind(py);
        if !self.callback.is_policy {
            let request = Request::new(observation, is_first_decision, rng);
            let request_json = serde_json::to_string(&request).expect("a request is serializable as JSON");
            let response_json: String = function.call1((request_json,))?.extract()?;
            return Ok(serde_json::from_str(&response_json).map(|parsed| *orders = parsed).map_err(|error| {
                let expected = "a list of orders, such as [{\"order\": \"stake\", \"planet\": 3}]";
                Error::game_failed(format!("returned {response_json:.200}: {error}; expected {expected}"))
                    .with_source(error)
            }));
        }
        let planet_count = observation.iter_planets().len();
        let (view, map_array) = match &mut self.policy_state {
            Some(state) => state,
            None => {
                let map_array = build_map_array(py, &[observation.map()], planet_count)?;
                self.policy_state.insert((View::new(observation), map_array.unbind()))
            }
        };
        let arrays =
            build_observation(map_array.bind(py), |sheets| view.encode_observation(observation, &mut sheets[0]))?;
        let action = function.call1((arrays,))?.cast_into::<PyArrayDyn<i64>>()?.readonly();
        let action = action.as_slice()?;
        Ok(check_actions(action, 1, planet_count).map(|()| view.decode_action(observation, action, orders)))
    }
}

impl Bot<Match> for PythonBot {
    fn decide(&mut self, observation: &Observation<'_>, rng: &mut Rng, orders: &mut Vec<Order>) {
        if self.error.is_none() {
            let context = self.context.clone();
            self.error = context.call_python(|py| self.request_orders(py, observation, rng, orders)).flatten().err();
        }
    }
}

impl BotFactory for PythonBot {
    fn create_bot(&mut self, _transcript: Option<&str>) -> Result<Box<dyn Bot<Match> + '_>> {
        self.decision_function = None;
        self.policy_state = None;
        Ok(Box::new(self))
    }

    /// An error in a Python bot stops the run, whereas an external program's error is a forfeit.
    fn finish_match(&mut self, _final_observation: &Observation<'_>) -> Result<PlayerMatchRecord> {
        match self.error.take() {
            Some(error) => Err(error.with_context(format_args!("the bot `{}`", self.label))),
            None => Ok(PlayerMatchRecord::default()),
        }
    }
}
