//! The client and worker sides of Dask execution: serializing jobs into self-contained tasks, and playing them.

use crate::{call::CallContext, callbacks::PythonCallbacks, errors::to_py_error};
use pyo3::{prelude::*, pybacked::PyBackedBytes};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fs, path::Path};
use tiltyard::core::{Value, refuse};
use tiltyard::runner::{Block, Job, Remote};
use tiltyard::{Error, Host, Options, Result, Setup};

/// The maximum number of tasks per round: enough to balance the load of many workers, with little scheduler overhead.
const MAX_TASKS: usize = 256;

/// The payload of one Dask task. It contains every input of its jobs except external programs.
#[derive(Serialize, Deserialize)]
struct Task {
    options: Options,
    jobs: Vec<Job>,
    /// The content of each file that the jobs' rules reference, by path.
    files: BTreeMap<String, Vec<u8>>,
}

/// The client side: a [`Remote`] that plays jobs as Dask tasks.
pub struct DaskRemote {
    setup: Setup,
    /// `tiltyard._cluster.submit_tasks`, bound to a client. It yields each task's blocks, or an empty list at each poll.
    submit_tasks: Py<PyAny>,
    context: CallContext,
}

impl DaskRemote {
    pub fn new(options: &Options, host: &Host, submit_tasks: Py<PyAny>, context: CallContext) -> Result<Self> {
        Ok(Self { setup: host.create_setup(options)?.0, submit_tasks, context })
    }

    fn serialize_task(&self, jobs: &[Job]) -> Result<String> {
        let mut files = BTreeMap::new();
        for job in jobs {
            for path in self.setup.list_rule_files(&job.bout.fixture.rules)? {
                if !files.contains_key(path) {
                    let content = fs::read(path)
                        .map_err(|error| Error::io(format!("cannot read {path}: {error}")).with_source(error))?;
                    files.insert(path.to_owned(), content);
                }
            }
        }
        // Each job has its own rules. The paths in `set` may not exist on a worker, so it is cleared.
        let options = Options { set: Vec::new(), ..Options::from_setup(&self.setup) };
        serde_json::to_string(&Task { options, jobs: jobs.to_vec(), files })
            .map_err(|error| Error::invalid_input(format!("cannot serialize a Dask task: {error}")).with_source(error))
    }

    fn call_client<T>(&self, callback: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
        self.context.cancellation().check_cancelled()?;
        self.context.call_python(callback).map_err(|error| error.with_context("the Dask client"))
    }
}

impl Remote for DaskRemote {
    fn play_jobs(&self, jobs: Vec<Job>, store_block: &(dyn Fn(Block) -> Result<()> + Sync)) -> Result<()> {
        let tasks = jobs.chunks(jobs.len().div_ceil(MAX_TASKS).max(1)).map(|jobs| self.serialize_task(jobs));
        let tasks = tasks.collect::<Result<Vec<_>>>()?;
        let generator = self.call_client(|py| Ok(self.submit_tasks.bind(py).call1((tasks,))?.try_iter()?.unbind()))?;
        let poll_blocks = |py: Python<'_>| -> PyResult<Option<Vec<PyBackedBytes>>> {
            generator.bind(py).clone().next().map(|blocks| blocks?.extract()).transpose()
        };
        let result = std::iter::from_fn(|| self.call_client(poll_blocks).transpose())
            .try_for_each(|blocks| blocks?.iter().try_for_each(|bytes| store_block(Block::from_bytes(bytes)?)));
        // Dropping the generator cancels the pending tasks.
        Python::try_attach(|py| generator.drop_ref(py));
        result
    }
}

/// The worker side: plays a task, and returns its serialized blocks. It is stateless, so Dask may retry a task.
#[pyfunction]
pub fn play_task(py: Python<'_>, task_json: &str, callbacks: PythonCallbacks) -> PyResult<Vec<Vec<u8>>> {
    let mut task: Task = serde_json::from_str(task_json).map_err(|error| {
        to_py_error(Error::io(format!("cannot deserialize a Dask task: {error}")).with_source(error))
    })?;
    // Programs run in the client's working directory if it exists on the worker, and otherwise in the worker's.
    task.options.directory.take_if(|directory| !directory.is_dir());
    let context = CallContext::default();
    let host = callbacks.into_host(&task.options, &context).map_err(to_py_error)?;
    let temporary_directory = tempfile::tempdir()?;
    context.run_interruptibly(py, move || task.play_jobs(&host, temporary_directory.path()))
}

impl Task {
    fn play_jobs(&self, host: &Host, temporary_directory: &Path) -> Result<Vec<Vec<u8>>> {
        let mut local_paths = BTreeMap::new();
        for (index, (path, content)) in self.files.iter().enumerate() {
            let extension = Path::new(path).extension().unwrap_or_default();
            let local_path = temporary_directory.join(index.to_string()).with_extension(extension);
            fs::write(&local_path, content).map_err(|error| {
                Error::io(format!("a worker cannot write its copy of {path}: {error}")).with_source(error)
            })?;
            local_paths.insert(path, Value::Text(local_path.display().to_string()));
        }
        let mut setup = host.create_setup(&self.options)?.0;
        let mut blocks = Vec::new();
        for job in &self.jobs {
            let mut fixture = job.bout.fixture.clone();
            for value in fixture.rules.set.values_mut() {
                if let Value::Text(text) = value
                    && let Some(local_path) = local_paths.get(text)
                {
                    *value = local_path.clone();
                }
            }
            setup.rules = fixture.rules.clone();
            if setup.create_bout(fixture.players.clone(), 0..0)?.inputs != job.bout.inputs {
                refuse!(
                    "the files of {} are missing or different on a worker; put the same files on every worker, under the same path or in its working directory",
                    tiltyard::say::format_list(setup.list_commands().iter().map(|command| format!("`{command}`"))),
                );
            }
            job.play_until_cancelled(&mut *setup.arena.stage(&fixture)?, &host.cancellation, |block| {
                blocks.push(block.to_bytes());
                Ok(true)
            })?;
        }
        Ok(blocks)
    }
}
