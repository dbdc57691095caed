//! Converts I/O errors during a run.

use std::{io, path::Path};
use tiltyard_core::Error;

/// Converts an I/O error from the operation `verb` on `path`.
pub fn map_io_error(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::io(format!("cannot {verb} {}: {error}", path.display())).with_source(error)
}
