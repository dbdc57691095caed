//! Running experiments, and opening run directories.

use crate::{
    arguments::parse_document, call::CallContext, callbacks::PythonCallbacks, cluster::DaskRemote, errors::to_py_error,
};
use pyo3::prelude::*;
use std::{path::PathBuf, sync::Arc};
use tiltyard::{Experiment, Run, TerminalProgress};

/// The arguments of `tiltyard.Run`: the directory, the summary as JSON, the text output, and `breached`.
type RunFields = (PathBuf, String, String, bool);

fn to_run_fields(run: Run) -> RunFields {
    (run.folder.clone(), run.summary.to_string(), run.to_string(), run.has_failed_expectation())
}

/// Runs the experiment in `arguments_json`, on a Dask cluster if `submit_tasks` is given. Errors name `function_name`.
#[pyfunction]
pub fn run_experiment(
    py: Python<'_>,
    function_name: &str,
    arguments_json: &str,
    callbacks: PythonCallbacks,
    submit_tasks: Option<Py<PyAny>>,
) -> PyResult<RunFields> {
    let document = parse_document(function_name, arguments_json).map_err(to_py_error)?;
    let experiment = Experiment::from_document(&document).map_err(to_py_error)?;
    let context = CallContext::default();
    let host = callbacks.into_host(&experiment.options, &context).map_err(to_py_error)?;
    let mut host = host.with_progress(Arc::new(TerminalProgress::default()));
    if let Some(submit_tasks) = submit_tasks {
        let remote = DaskRemote::new(&experiment.options, &host, submit_tasks, context.clone()).map_err(to_py_error)?;
        host.remote = Some(Arc::new(remote));
    }
    context.run_interruptibly(py, move || tiltyard::run(&experiment, &host).map(to_run_fields))
}

/// Returns the keys of the experiment file at `path` as JSON, with its paths relative to the working directory.
#[pyfunction]
pub fn read_experiment(path: PathBuf) -> PyResult<String> {
    Ok(serde_json::Value::Object(Experiment::read(&path).map_err(to_py_error)?.to_keys()).to_string())
}

/// Returns the JSON Schema of experiment files.
#[pyfunction]
pub fn get_experiment_schema() -> String {
    Experiment::generate_schema().to_string()
}

/// Redraws the report of the finished run in `directory`.
#[pyfunction]
pub fn redraw_report(py: Python<'_>, directory: PathBuf, png: bool) -> PyResult<RunFields> {
    CallContext::default().run_interruptibly(py, move || tiltyard::report(&directory, png).map(to_run_fields))
}

/// Merges `shards` into `output_directory`. With `no_recheck` it does not compare their common sample.
#[pyfunction]
pub fn merge_shards(
    py: Python<'_>,
    shards: Vec<PathBuf>,
    output_directory: PathBuf,
    no_recheck: bool,
) -> PyResult<RunFields> {
    let context = CallContext::default();
    let host = context.create_host();
    let merge = if no_recheck { tiltyard::merge_without_recheck } else { tiltyard::merge };
    context.run_interruptibly(py, move || merge(&shards, &output_directory, &host).map(to_run_fields))
}
