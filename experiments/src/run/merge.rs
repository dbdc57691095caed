//! Joins the shards of one experiment into the run that a single machine would have made.

use super::{EXPERIMENT_FILE, Run, execute_study, prepare::PreparedRun};
use crate::{Experiment, Host};
use itertools::Itertools;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};
use tiltyard_core::{Result, refuse};
use tiltyard_runner::{Folder, Runner, build_thread_pool, compare_journals};

/// Joins shards into the run directory `out`. It starts no program.
///
/// # Errors
/// If a shard is missing, repeated, unfinished or of another experiment, or if two shards disagree on the sample of
/// matches that every shard of an external game or bot plays.
pub fn merge(shards: &[PathBuf], out: &Path, host: &Host) -> Result<Run> {
    let shards = open_shards(shards)?;
    check_samples_agree(&shards)?;
    merge_shards(&shards, out, host)
}

/// As [`merge`] without comparing the shards' samples, for a program that is not repeatable from its seed.
///
/// # Errors
/// If a shard is missing, repeated, unfinished, or of another experiment.
pub fn merge_without_recheck(shards: &[PathBuf], out: &Path, host: &Host) -> Result<Run> {
    merge_shards(&open_shards(shards)?, out, host)
}

fn merge_shards(shards: &[Folder], out: &Path, host: &Host) -> Result<Run> {
    let first = &shards[0];
    let mut experiment = Experiment::read(&first.path().join(EXPERIMENT_FILE))?;
    experiment.options.shard = None;
    let (mut setup, arena) = host.create_setup(&experiment.options)?;
    // The programs need not be on this machine.
    setup.programs = first.manifest().programs;
    let prepared = PreparedRun::new(&experiment, setup, arena)?;
    if let Some(reason) = first.manifest().find_mismatch(&prepared.manifest) {
        refuse!(RunConflict: "{} holds {reason}; merge with the program and files that played it", first.path().display());
    }
    let (directory, _) = Folder::claim(out, prepared.manifest.clone())?;
    // The journal keeps a stored match in preference to a shard's, so the two must be equal.
    for shard in shards {
        for round in Run::read_rounds(shard)? {
            if !compare_journals(round.plan(), &directory.journal(), &shard.journal())? {
                refuse!(
                    RunConflict: "{} holds matches that differ from those in {}; choose another directory with --out",
                    out.display(),
                    shard.path().display()
                );
            }
        }
    }
    shards.iter().try_for_each(|shard| directory.journal().append_journal(&shard.journal()))?;
    // Built-in bots may replay the matches of a corrupt block.
    let create_runner = || {
        Runner::new(prepared.setup.arena.clone(), directory.journal(), None, 0)
            .with_cancellation(host.cancellation.clone())
    };
    let runner = prepared.setup.list_commands().is_empty().then(create_runner);
    build_thread_pool(None)?.install(|| execute_study(prepared, runner, directory, false))
}

/// Opens the shards, and checks that they are all the shards of one experiment, each once.
fn open_shards(paths: &[PathBuf]) -> Result<Vec<Folder>> {
    let shards = paths.iter().map(|path| Folder::open(path)).collect::<Result<Vec<_>>>()?;
    let Some(first) = shards.first() else { refuse!("no shards are named; give their directories") };
    let mut paths_by_index = BTreeMap::new();
    let count = first.manifest().shard.map_or(0, |shard| shard.count);
    for directory in &shards {
        let path = directory.path().display();
        let manifest = directory.manifest();
        let Some(shard) = manifest.shard else { refuse!("{path} is a whole run; merge only runs made with --shard") };
        let count_mismatch = (shard.count != count).then_some("a shard of another split");
        let size_mismatch = (manifest.matches != first.manifest().matches).then_some("another number of matches");
        if let Some(reason) = manifest.find_mismatch(first.manifest()).or(count_mismatch).or(size_mismatch) {
            refuse!(RunConflict: "{path} holds {reason}, unlike {}; merge shards of one command", first.path().display());
        }
        if let Some(earlier) = paths_by_index.insert(shard.index, directory.path()) {
            refuse!("shard {shard} is repeated, in {} and {path}; name it once", earlier.display());
        }
    }
    if let Some(index) = (0..count).find(|index| !paths_by_index.contains_key(index)) {
        refuse!("shard {index}/{count} is missing; play it with --shard {index}/{count} and name its directory");
    }
    Ok(shards)
}

fn check_samples_agree(shards: &[Folder]) -> Result<()> {
    let mut groups = BTreeMap::<&str, Vec<String>>::new();
    for directory in shards {
        if let (Some(digest), Some(shard)) = (&directory.manifest().sample_digest, directory.manifest().shard) {
            groups.entry(digest).or_default().push(format!("{} (shard {shard})", directory.path().display()));
        }
    }
    if groups.len() > 1 {
        refuse!(
            RunConflict: "the shards disagree on a sample of matches that each of them played: {}. If a program or a file \
             that it reads changed between them, play the outdated shards again, in new directories. If a program is not \
             repeatable from its seed, add --no-recheck",
            groups.values().map(|paths| paths.join(", ")).sorted().join(" against ")
        );
    }
    Ok(())
}
