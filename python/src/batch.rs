//! A batch of episodes that are stepped in lockstep.

use crate::arrays::{build_map_array, build_observation};
use crate::{arguments::parse_arguments, errors::to_py_error};
use numpy::{PyArray1, PyArray3, PyReadonlyArrayDyn};
use pyo3::{prelude::*, types::PyDict};
use rayon::{ThreadPool, prelude::*};
use std::iter::repeat_n;
use std::sync::{Mutex, PoisonError};
use tiltyard::core::{Error, Result, conquest::Setup, refuse};
use tiltyard::runner::build_thread_pool;
use tiltyard_bots::learning::{Environment, Episode, Orders, Sheet, Standing, check_actions};

/// The maximum of rows times planets in a batch, at which its arrays take about 300 MB.
const MAX_PLANET_ROWS: usize = 1 << 22;

/// Episodes that all terminate on the same step. Every array has one row per learner of each episode.
#[pyclass(module = "tiltyard._native")]
pub struct EpisodeBatch {
    environment: Environment,
    pool: Option<ThreadPool>,
    match_count: usize,
    /// The mutex only makes the class `Sync`, as PyO3 requires. It is never contended.
    episodes: Mutex<Vec<Episode>>,
    map_array: Option<Py<PyArray3<f32>>>,
    seed: u64,
    next_match_index: u64,
}

#[pymethods]
impl EpisodeBatch {
    /// `options_json` gives the rules, and in `players` the opponents of one learner. With none, every seat learns.
    #[new]
    fn new(options_json: &str, match_count: i64) -> PyResult<Self> {
        let options = parse_arguments("the environment", options_json);
        options.and_then(|options| Self::from_options(&options, match_count)).map_err(to_py_error)
    }

    #[getter]
    fn learner_count(&self) -> usize {
        self.environment.learner_count()
    }

    #[getter]
    fn planet_count(&self) -> usize {
        self.environment.planet_count()
    }

    /// Starts the first matches of `seed`, or without one the next matches of the current seed.
    fn reset<'py>(&mut self, py: Python<'py>, seed: Option<u64>) -> PyResult<Bound<'py, PyDict>> {
        if let Some(seed) = seed {
            self.seed = seed;
            self.next_match_index = 0;
        }
        let match_indices = self.next_match_index..self.next_match_index + self.match_count as u64;
        let episodes = py.detach(|| self.environment.deal(self.seed, match_indices.clone())).map_err(to_py_error)?;
        let maps: Vec<_> = episodes.iter().flat_map(|episode| repeat_n(episode.map(), self.learner_count())).collect();
        self.map_array = Some(build_map_array(py, &maps, self.planet_count())?.unbind());
        self.episodes = Mutex::new(episodes);
        self.next_match_index = match_indices.end;
        self.update_and_observe(py, |_, _, _| ())
    }

    /// Plays one decision. `actions` has one row per learner of each match.
    fn step<'py>(&mut self, py: Python<'py>, actions: PyReadonlyArrayDyn<'py, i64>) -> PyResult<Bound<'py, PyDict>> {
        if self.is_over() {
            return Err(to_py_error(Error::invalid_input("no episode is in progress; call reset() before step()")));
        }
        let actions = actions.as_slice()?;
        let stride = self.learner_count() * 2 * self.planet_count();
        check_actions(actions, self.match_count * self.learner_count(), self.planet_count()).map_err(to_py_error)?;
        self.update_and_observe(py, |index, episode, orders| episode.step(&actions[index * stride..][..stride], orders))
    }

    /// Whether the episodes have terminated, or none has started.
    fn is_over(&mut self) -> bool {
        self.episodes_mut().first().is_none_or(Episode::is_over)
    }

    /// Returns the arrays of each learner's current score, lead and reward.
    fn compute_standings<'py>(&mut self, py: Python<'py>) -> [Bound<'py, PyArray1<f64>>; 3] {
        let rows: Vec<_> = self.episodes_mut().iter().flat_map(Episode::standings).collect();
        let build_column = |get_field: fn(&Standing) -> f64| PyArray1::from_iter(py, rows.iter().map(get_field));
        [build_column(|row| row.score), build_column(|row| row.lead), build_column(|row| row.reward)]
    }
}

impl EpisodeBatch {
    fn from_options(options: &tiltyard::Options, match_count: i64) -> Result<Self> {
        let tiltyard::Setup { rules, players, .. } = tiltyard::Setup::new(options)?;
        let environment = Environment::new(Setup::new(&rules.base, &rules.set)?, &players[..options.players.len()])?;
        let max_matches = MAX_PLANET_ROWS / (environment.learner_count() * environment.planet_count());
        let Some(match_count) = usize::try_from(match_count).ok().filter(|count| (1..=max_matches).contains(count))
        else {
            refuse!("`num_envs` gives a batch of {match_count} matches: expected 1 to {max_matches} under these rules");
        };
        // Dispatching to a thread pool costs more than one step of a single match.
        let is_parallel = match_count > 1 && options.threads != Some(1);
        Ok(Self {
            environment,
            pool: is_parallel.then(|| build_thread_pool(options.threads)).transpose()?,
            match_count,
            episodes: Mutex::default(),
            map_array: None,
            seed: 0,
            next_match_index: 0,
        })
    }

    fn episodes_mut(&mut self) -> &mut [Episode] {
        self.episodes.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Applies `update` to each episode, and encodes its observation immediately, while it is in the CPU cache.
    fn update_and_observe<'py>(
        &self,
        py: Python<'py>,
        update: impl Fn(usize, &mut Episode, &mut Orders) + Sync,
    ) -> PyResult<Bound<'py, PyDict>> {
        let episodes = &mut *self.episodes.lock().unwrap_or_else(PoisonError::into_inner);
        let process_episode =
            |orders: &mut Orders, (index, (episode, sheets)): (usize, (&mut Episode, &mut [Sheet<'_>]))| {
                update(index, episode, orders);
                episode.observe(sheets);
            };
        let map_array = self.map_array.as_ref().expect("`reset` sets `map_array` together with `episodes`");
        let learner_count = self.learner_count();
        build_observation(map_array.bind(py), |sheets| {
            py.detach(|| match &self.pool {
                Some(pool) => pool.install(|| {
                    let items = episodes.par_iter_mut().zip(sheets.par_chunks_mut(learner_count));
                    items.enumerate().for_each_init(Orders::default, process_episode);
                }),
                None => {
                    let mut orders = Orders::default();
                    let items = episodes.iter_mut().zip(sheets.chunks_mut(learner_count));
                    items.enumerate().for_each(|item| process_episode(&mut orders, item));
                }
            });
        })
    }
}
