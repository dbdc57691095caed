//! Takes an experiment from its options to a finished run directory.

mod default_directory;
mod merge;
mod prepare;
mod results;

use crate::{Experiment, Host, Options, command::format_experiment};
use default_directory::claim_default_directory;
pub use merge::{merge, merge_without_recheck};
use prepare::PreparedRun;
pub(crate) use results::EXPERIMENT_FILE;
pub use results::{Run, report};
use std::path::Path;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::Result;
use tiltyard_runner::{Folder, Runner, build_thread_pool};
use tiltyard_studies::{
    command::{format_command, format_option},
    context::StudyContext,
    result::StudyResult,
};

/// Runs an experiment and writes its run directory.
///
/// Repeating an interrupted call resumes it. Matches of an external program or of the [`Host::arena`] are resumed only
/// in the directory that [`Options::out`] names, and only after a sample of them has given the same results again.
///
/// # Errors
/// An input error on a bad experiment or directory; otherwise if the game or the disk fails, or the run is cancelled.
pub fn run(experiment: &Experiment, host: &Host) -> Result<Run> {
    let options = &experiment.options;
    let threads = build_thread_pool(options.threads)?;
    let (setup, arena) = host.create_setup(options)?;
    let prepared = PreparedRun::new(experiment, setup, arena)?;
    // No hash covers the modules and data files that a program reads.
    let is_external = host.arena.is_some() || !prepared.setup.list_commands().is_empty();
    let (mut directory, previous) = match &options.out {
        Some(path) => Folder::claim(path, prepared.manifest.clone())?,
        None => claim_default_directory(&prepared, !is_external)?,
    };
    if !previous.is_some_and(|previous| previous.finished) {
        Folder::write(directory.path(), EXPERIMENT_FILE, prepared.experiment.to_toml()?.as_bytes())?;
    }
    if let Some(announce) = host.announce {
        let verb = if directory.journal().sum_play_seconds() > 0.0 { "Resuming" } else { "Writing" };
        announce(&format!("{}\n{verb} {}", prepared.describe_plan(), directory.path().display()));
    }

    let arena = prepared.setup.arena.clone();
    let mut runner = Runner::new(arena, directory.journal(), host.remote.clone(), prepared.count_matches())
        .with_cancellation(host.cancellation.clone());
    if let Some(sink) = &host.progress {
        runner = runner.with_progress(sink.clone());
    }
    let needs_recheck = is_external && !options.no_recheck;
    if needs_recheck {
        runner = runner.with_recheck();
    }
    let resume_note = describe_resumption(&prepared.experiment, options, directory.path(), host);
    let result = threads.install(|| {
        if let Some(plan) = prepared.unsharded_plan.as_ref().filter(|_| needs_recheck) {
            directory.set_sample_digest(runner.compute_sample_digest(plan)?);
        }
        execute_study(prepared, Some(runner), directory, options.png)
    });
    result.map_err(|error| if error.kind().is_input_error() { error } else { error.with_note(resume_note) })
}

/// Plays the plan, evaluates the study, and writes the results.
fn execute_study(prepared: PreparedRun, runner: Option<Runner>, directory: Folder, png: bool) -> Result<Run> {
    let PreparedRun { experiment, setup, arena, manifest, rounds, .. } = prepared;
    let mut context = StudyContext::new(setup, manifest.matches, runner, directory.journal());
    context.play_rounds(rounds)?;
    let result = match manifest.shard {
        None => experiment.study.to_method(&*arena).compute_result(&mut context)?,
        Some(shard) => StudyResult::new(
            format!("Shard {shard}, for `tiltyard merge`"),
            Measures::from_matches(&context.get_first_round())?,
        ),
    };
    context.runner = None;
    results::write_results(&experiment, &context, result, directory, png)
}

/// Says how to resume the run of the normalised `experiment` in `directory`, which was started with `options`.
fn describe_resumption(experiment: &Experiment, options: &Options, directory: &Path, host: &Host) -> String {
    let kept = format!("The matches played so far are kept in {}.", directory.display());
    // A library caller, such as a Python function, has no command line.
    if host.announce.is_none() {
        return format!("{kept} To resume, repeat the call with `out` set to that directory.");
    }
    let Options { threads, png, no_recheck, .. } = *options;
    let command = if options.directory.is_none() && options.expect.is_empty() {
        let options =
            Options { out: Some(directory.to_owned()), threads, png, no_recheck, ..experiment.options.clone() };
        format_experiment(&Experiment { study: experiment.study.clone(), options })
    } else {
        // Only an experiment file can give a working directory or expectations.
        let mut arguments = vec!["run".to_owned(), directory.join(EXPERIMENT_FILE).display().to_string()];
        arguments.extend(format_option("out", directory.display().to_string()));
        arguments.extend(
            experiment.options.matches.into_iter().flat_map(|count| format_option("matches", count.to_string())),
        );
        arguments.extend(threads.into_iter().flat_map(|count| format_option("threads", count.to_string())));
        arguments.extend(png.then(|| "--png".to_owned()));
        arguments.extend(no_recheck.then(|| "--no-recheck".to_owned()));
        format_command(arguments)
    };
    format!("{kept} To resume, run:\n  {command}")
}
