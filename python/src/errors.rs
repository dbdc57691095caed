//! The package's exception types, and the mapping of error kinds to them.

use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::{create_exception, prelude::*};
use tiltyard::{Error, ErrorKind};

create_exception!(tiltyard, InputError, PyValueError, "An argument or input file is invalid. No stored data changed.");
create_exception!(tiltyard, RunError, PyRuntimeError, "A valid run could not finish. Completed matches are stored.");

/// Converts `error` to the exception that corresponds to the command line's exit status.
pub fn to_py_error(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(message),
        kind if kind.is_input_error() => InputError::new_err(message),
        _ => RunError::new_err(message),
    }
}
