//! Conversion of Python arguments, which arrive as JSON.

use crate::errors::to_py_error;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use tiltyard::{Error, Result, core::Value, input::Document};

/// Parses the keyword arguments of `function_name`, given as a JSON object.
pub fn parse_document(function_name: &str, arguments_json: &str) -> Result<Document> {
    let root = serde_json::from_str(arguments_json)
        .map_err(|error| Error::invalid_input(format!("{function_name}: {error}")).with_source(error))?;
    Ok(Document::from_table(function_name, root))
}

/// Deserializes keyword arguments like the keys of a file, with the same error messages.
pub fn parse_arguments<T: DeserializeOwned>(function_name: &str, arguments_json: &str) -> Result<T> {
    let document = parse_document(function_name, arguments_json)?;
    document.deserialize_value(Json::Object(document.root.clone()))
}

/// Formats a JSON array of values as the command line's `A,B,C`, quoting text where its type would otherwise change.
#[pyfunction]
pub fn format_values(values_json: &str) -> PyResult<String> {
    let values: Vec<Value> = serde_json::from_str(values_json).map_err(|_| {
        to_py_error(Error::invalid_input(format!(
            "invalid parameter values {values_json:.200}: expected a list of numbers, booleans, strings or paths"
        )))
    })?;
    Ok(values.iter().map(Value::to_list_item).collect::<Vec<_>>().join(","))
}
