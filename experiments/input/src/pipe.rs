//! Lets a pipe, such as `/dev/stdin` or `<(command)`, be read more than once.
//!
//! A game parses the tables that its rules name each time it is constructed, but a pipe yields its content only once.

use std::collections::BTreeMap;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::sync::{Mutex, PoisonError};
use std::{fs, path::Path};
use tiltyard_core::{Result, refuse};

/// The result of reading each pipe, by device and inode. An anonymous pipe cannot change after its end of file.
static PIPE_CONTENTS: Mutex<BTreeMap<(u64, u64), Result<String>>> = Mutex::new(BTreeMap::new());

/// Calls `read_file`, unless `path` is a pipe that was already read.
///
/// A second read of a named pipe is an error: it could have a new writer, or block forever without one.
pub(crate) fn read_cached(path: &Path, read_file: impl FnOnce() -> Result<String>) -> Result<String> {
    let Some(metadata) = fs::metadata(path).ok().filter(|metadata| metadata.file_type().is_fifo()) else {
        return read_file();
    };
    let key = (metadata.dev(), metadata.ino());
    let mut contents = PIPE_CONTENTS.lock().unwrap_or_else(PoisonError::into_inner);
    let is_named = fs::canonicalize(path).is_ok();
    if is_named && contents.contains_key(&key) {
        refuse!(InaccessiblePath:
            "{} is a named pipe, but this input is read more than once; save it to a regular file",
            path.display()
        );
    }
    contents.entry(key).or_insert_with(read_file).clone()
}
