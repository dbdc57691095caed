//! `tiltyard._native`: the extension module of the Python package. Arguments and results are JSON or numpy arrays.

mod arguments;
mod arrays;
mod batch;
mod calculators;
mod call;
mod callbacks;
mod cluster;
mod errors;
mod studies;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        arguments::format_values,
        batch::EpisodeBatch,
        calculators::{resolve_fights, run_calculator},
        cluster::play_task,
        errors::{InputError, RunError},
        studies::{get_experiment_schema, merge_shards, read_experiment, redraw_report, run_experiment},
    };
    use pyo3::prelude::*;
    use tiltyard_bots::learning;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const ENGINE: &str = tiltyard::arenas::ENGINE;
    #[pymodule_export]
    const FORMAT: u32 = tiltyard::runner::FORMAT;
    #[pymodule_export]
    const MOVES: [&str; 8] = learning::MOVES;
    #[pymodule_export]
    const MAP_FEATURES: [&str; 8] = learning::MAP_FEATURES;
    #[pymodule_export]
    const PLANET_FEATURES: [&str; 8] = learning::PLANET_FEATURES;
    #[pymodule_export]
    const OVERALL_FEATURES: [&str; 5] = learning::OVERALL_FEATURES;

    /// Runs a `tiltyard` command line, and returns its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| tiltyard_cli::main(arguments, &tiltyard::Host::default()))
    }
}
