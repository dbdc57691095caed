//! The run directory. One run writes it at a time, and a run that fails leaves earlier results intact.

mod files;
mod manifest;

pub use manifest::{FORMAT, Manifest};

use crate::{Journal, io_error::map_io_error};
use files::TEMPORARY_FILE;
use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};
use tiltyard_core::{Error, ErrorKind, Result, refuse};

const MANIFEST_FILE: &str = "run.json";
const JOURNAL_FILE: &str = "played.journal";
const STAGING_DIRECTORY: &str = ".tiltyard-staging";

/// An open run directory: its manifest and its journal. It is locked until it and its journal are dropped.
pub struct Folder {
    path: PathBuf,
    journal: Arc<Journal>,
    manifest: Manifest,
}

impl Folder {
    /// Opens a directory for writing the run that `manifest` describes. It must be new or empty, or hold the same run.
    ///
    /// Returns the directory, and the manifest that it held. A finished run stays finished and readable until
    /// [`Folder::finish`] replaces its results.
    ///
    /// # Errors
    /// If the directory holds anything else, is in use, or cannot be written. It is then left unchanged.
    pub fn claim(path: &Path, manifest: Manifest) -> Result<(Self, Option<Manifest>)> {
        fs::create_dir_all(path).map_err(map_unwritable_error(path))?;
        // Checked before the lock, so that a refusal creates no file, and again under it, to exclude a race.
        read_compatible_manifest(path, &manifest)?;
        let journal_path = path.join(JOURNAL_FILE);
        let file = File::options().read(true).append(true).create(true).open(&journal_path);
        let file = file.map_err(map_unwritable_error(path))?;
        check_lock(file.try_lock(), path)?;
        let previous = read_compatible_manifest(path, &manifest)?;
        let journal = Arc::new(Journal::open(file, &journal_path, manifest.get_seat_order())?);
        if !previous.as_ref().is_some_and(|previous| previous.finished) {
            Self::write_json(path, MANIFEST_FILE, &manifest)?;
        }
        Ok((Self { path: path.to_owned(), journal, manifest }, previous))
    }

    /// Opens a finished run for reading.
    ///
    /// # Errors
    /// If it is not a finished run, or is being written.
    pub fn open(path: &Path) -> Result<Self> {
        let manifest = Manifest::read(path)?;
        let journal_path = path.join(JOURNAL_FILE);
        let file = File::open(&journal_path).map_err(|error| {
            let message = format!("cannot read {}: {error}", journal_path.display());
            Error::new(ErrorKind::InaccessiblePath, message).with_source(error)
        })?;
        check_lock(file.try_lock_shared(), path)?;
        if !manifest.finished {
            let path = path.display();
            refuse!(RunConflict: "the run in {path} has not finished; repeat its command with --out {path} to resume it");
        }
        let journal = Arc::new(Journal::open(file, &journal_path, manifest.get_seat_order())?);
        Ok(Self { path: path.to_owned(), journal, manifest })
    }

    /// The directory's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The manifest that identifies the directory's run.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The journal of the run's stored matches.
    pub fn journal(&self) -> Arc<Journal> {
        Arc::clone(&self.journal)
    }

    /// Sets [`Manifest::sample_digest`], which [`Folder::finish`] writes.
    pub fn set_sample_digest(&mut self, digest: String) {
        self.manifest.sample_digest = Some(digest);
    }

    /// Creates an empty directory for the run's results. [`Folder::finish`] moves its files into the run directory.
    ///
    /// # Errors
    /// If it cannot be created.
    pub fn create_staging_directory(&self) -> Result<PathBuf> {
        let staging_directory = self.path.join(STAGING_DIRECTORY);
        if staging_directory.exists() {
            fs::remove_dir_all(&staging_directory).map_err(map_io_error("remove", &staging_directory))?;
        }
        fs::create_dir(&staging_directory).map_err(map_io_error("create", &staging_directory))?;
        Ok(staging_directory)
    }

    /// Moves the staged results into the run directory, and marks the run as finished.
    ///
    /// # Errors
    /// If a file cannot be moved or written.
    pub fn finish(self) -> Result<()> {
        let staging_directory = self.path.join(STAGING_DIRECTORY);
        if staging_directory.exists() {
            // The run counts as unfinished while its directory holds a mixture of old and new results.
            Self::write_json(&self.path, MANIFEST_FILE, &Manifest { finished: false, ..self.manifest.clone() })?;
            move_entries(&staging_directory, &self.path).map_err(map_io_error("write", &self.path))?;
        }
        Self::write_json(&self.path, MANIFEST_FILE, &Manifest { finished: true, ..self.manifest })
    }
}

/// Returns the manifest in `path`, or `None` if the directory is empty. Refuses a run that `requested` cannot extend.
fn read_compatible_manifest(path: &Path, requested: &Manifest) -> Result<Option<Manifest>> {
    // A run that was killed before it wrote its manifest leaves a temporary file and an empty journal.
    let is_leftover = |entry: fs::DirEntry| {
        entry.file_name() == TEMPORARY_FILE
            || (entry.file_name() == JOURNAL_FILE && entry.metadata().is_ok_and(|metadata| metadata.len() == 0))
    };
    if fs::read_dir(path).map_err(map_unwritable_error(path))?.flatten().all(is_leftover) {
        return Ok(None);
    }
    let name = path.display();
    if !path.join(MANIFEST_FILE).exists() {
        refuse!(RunConflict: "{name} holds files that are not a Tiltyard run; choose a new or empty directory with --out");
    }
    let stored = Manifest::read(path)?;
    let shard_mismatch = (stored.shard != requested.shard).then_some("another shard");
    let size_mismatch = (stored.finished && stored.matches > requested.matches).then_some("a run with more matches");
    match stored.find_mismatch(requested).or(shard_mismatch).or(size_mismatch) {
        Some(reason) => {
            refuse!(RunConflict: "{name} holds {reason}; choose another directory with --out, or delete this one")
        }
        None => Ok(Some(stored)),
    }
}

fn map_unwritable_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        let message = format!("cannot write to {}: {error}; choose another --out", path.display());
        Error::new(ErrorKind::InaccessiblePath, message).with_source(error)
    }
}

/// Refuses a directory that another process has locked.
///
/// Many cluster file systems fail every `flock` call (ENOLCK, ENOSYS or EOPNOTSUPP). The run then proceeds without a
/// lock: the journal is append-only and every block is read against its checksum, so a result cannot be corrupted.
fn check_lock(attempt: std::result::Result<(), TryLockError>, directory: &Path) -> Result<()> {
    match attempt {
        Ok(()) | Err(TryLockError::Error(_)) => Ok(()),
        Err(TryLockError::WouldBlock) => {
            refuse!(RunConflict: "{} is in use by another run; wait for it, or choose another directory", directory.display())
        }
    }
}

/// Moves every file under `source` to the same relative path under `destination`, and removes `source`.
fn move_entries(source: &Path, destination: &Path) -> io::Result<()> {
    fs::create_dir_all(destination)?;
    for entry in fs::read_dir(source)?.collect::<io::Result<Vec<_>>>()? {
        let target = destination.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            move_entries(&entry.path(), &target)?
        } else {
            fs::rename(entry.path(), target)?
        }
    }
    fs::remove_dir(source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsupported_lock_is_ignored_and_held_lock_is_refused() {
        let path = Path::new("run");
        assert_eq!(check_lock(Err(TryLockError::Error(io::ErrorKind::Unsupported.into())), path), Ok(()));
        assert_eq!(check_lock(Err(TryLockError::WouldBlock), path).unwrap_err().kind(), ErrorKind::RunConflict);
    }

    #[test]
    fn staged_results_replace_finished_ones_only_on_finish() {
        let directory = tempfile::tempdir().unwrap();
        let stage_summary = |matches: u64| {
            let (run, _) = Folder::claim(directory.path(), Manifest { matches, ..Manifest::default() }).unwrap();
            Folder::write_json(&run.create_staging_directory().unwrap(), "charts/summary.json", &matches).unwrap();
            run
        };
        let read_state = || {
            let summary: u64 = Folder::read_json(directory.path(), "charts/summary.json").unwrap();
            (Folder::open(directory.path()).unwrap().manifest().matches, summary)
        };
        stage_summary(10).finish().unwrap();
        drop(stage_summary(20));
        assert_eq!(read_state(), (10, 10));
        stage_summary(30).finish().unwrap();
        assert_eq!(read_state(), (30, 30));
    }
}
