//! Atomic writes of a run directory's files.

use super::Folder;
use crate::io_error::map_io_error;
use serde::{Serialize, de::DeserializeOwned};
use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
};
use tiltyard_core::{Error, Result};

/// A file is written under this name and then renamed, so that a reader never sees a partial file.
pub const TEMPORARY_FILE: &str = ".tiltyard-writing";

impl Folder {
    /// Atomically writes the file `name` in `directory`, with the content that `write_content` produces.
    ///
    /// # Errors
    /// If `write_content` fails, or the file cannot be written.
    pub fn write_with(
        directory: &Path,
        name: &str,
        write_content: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let path = directory.join(name);
        let temporary_path = directory.join(TEMPORARY_FILE);
        let mut file = BufWriter::new(File::create(&temporary_path).map_err(map_io_error("write", &path))?);
        write_content(&mut file)?;
        let commit_file = || {
            file.flush()?;
            drop(file);
            fs::create_dir_all(path.parent().unwrap_or(directory))?;
            fs::rename(&temporary_path, &path)
        };
        commit_file().map_err(map_io_error("write", &path))
    }

    /// As [`Folder::write_with`], for content that is already in memory.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn write(directory: &Path, name: &str, content: &[u8]) -> Result<()> {
        Self::write_with(directory, name, |file| {
            file.write_all(content).map_err(map_io_error("write", &directory.join(name)))
        })
    }

    /// As [`Folder::write`], serializing `content` as JSON.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn write_json(directory: &Path, name: &str, content: &impl Serialize) -> Result<()> {
        Self::write(directory, name, &serde_json::to_vec_pretty(content).expect("results serialize as JSON"))
    }

    /// Deserializes the file that [`Folder::write_json`] wrote.
    ///
    /// # Errors
    /// If the file is missing or corrupt.
    pub fn read_json<T: DeserializeOwned>(directory: &Path, name: &str) -> Result<T> {
        let content = fs::read(directory.join(name)).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        content.map_err(|error| {
            let directory = directory.display();
            let message = format!("{directory} is not a complete run directory ({name}: {error}); check the path");
            Error::invalid_input(message).with_source(error)
        })
    }
}
