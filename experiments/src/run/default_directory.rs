//! Chooses a run directory under `runs/` when the user names none.

use super::prepare::PreparedRun;
use std::{fs, io, path::Path};
use tiltyard_core::Result;
use tiltyard_runner::{Folder, Manifest};

const RUNS_DIRECTORY: &str = "runs";

/// Claims the first directory named after the experiment that is new or, if `can_resume`, holds a run to resume or extend.
pub(super) fn claim_default_directory(prepared: &PreparedRun, can_resume: bool) -> Result<(Folder, Option<Manifest>)> {
    let manifest = &prepared.manifest;
    let shard = manifest.shard.map(|shard| format!("-shard-{}-of-{}", shard.index, shard.count)).unwrap_or_default();
    let name = format!("{}-{}{shard}", prepared.experiment.study.to_keys().0, &manifest.experiment[..8]);
    // If this fails, so does `Folder::claim`, which reports the cause.
    fs::create_dir_all(RUNS_DIRECTORY).ok();
    let mut attempt = 1;
    loop {
        let path =
            Path::new(RUNS_DIRECTORY).join(if attempt == 1 { name.clone() } else { format!("{name}-{attempt}") });
        // Creation is atomic, so two runs that start together get different directories, even without file locks.
        if !fs::create_dir(&path).is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
            return Folder::claim(&path, manifest.clone());
        }
        let is_incomplete = |stored: Manifest| !stored.finished || stored.matches < manifest.matches;
        if can_resume
            && Manifest::read(&path).is_ok_and(is_incomplete)
            && let Ok(claimed) = Folder::claim(&path, manifest.clone())
        {
            return Ok(claimed);
        }
        attempt += 1;
    }
}
