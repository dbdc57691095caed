//! `KEY=VALUE` lists: repeated options on a command line, and a table or a list in a file.
//!
//! The module is a serde `with` target for `Vec<(String, Value)>`.

use serde::{Deserialize, Deserializer, Serializer, de::Error as _};
use serde_json::Value as Json;
use tiltyard_core::{Value, Values, refuse};

/// Parses `KEY=VALUE`.
///
/// # Errors
/// If `text` has no `=` or no key, or its value has malformed quotes.
pub fn parse_assignment(text: &str) -> tiltyard_core::Result<(String, Value)> {
    match text.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => Ok((key.trim().to_owned(), Value::try_parse(value)?)),
        _ => refuse!("invalid assignment `{text}`: expected KEY=VALUE"),
    }
}

/// Serializes the assignments as a table, or as a list of `KEY=VALUE` strings if a table would lose a value's spelling.
///
/// # Errors
/// If `serializer` fails.
pub fn serialize<S: Serializer>(assignments: &[(String, Value)], serializer: S) -> Result<S::Ok, S::Error> {
    if assignments.iter().any(|(_, value)| matches!(value, Value::Untyped(_))) {
        return serializer.collect_seq(assignments.iter().map(|(key, value)| format!("{key}={}", value.to_literal())));
    }
    serializer.collect_map(assignments.iter().map(|(key, value)| (key, value)))
}

/// Deserializes a table, a list of `KEY=VALUE` strings, or one such string.
///
/// # Errors
/// On any other value.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, Value)>, D::Error> {
    let items = match Json::deserialize(deserializer)? {
        Json::Object(table) => {
            let mut values = Values::new();
            tiltyard_input::flatten_table("", table, &mut values).map_err(D::Error::custom)?;
            return Ok(values.into_iter().collect());
        }
        Json::Array(items) => items,
        item => vec![item],
    };
    let parse_item = |item: &Json| match item {
        Json::String(text) => parse_assignment(text).map_err(D::Error::custom),
        other => Err(D::Error::custom(format_args!("expected a table of values, or KEY=VALUE, not {other}"))),
    };
    items.iter().map(parse_item).collect()
}

/// A note for each value, such as `2.10`, whose trailing zero is dropped when an undeclared parameter receives it.
pub fn describe_dropped_zeros(assignments: &[(String, Value)]) -> Vec<String> {
    let describe = |(name, value): &(String, Value)| {
        let token = value.to_string();
        let number = value.infer_type(name).ok()?.to_literal();
        let has_dropped_zero = matches!(value, Value::Untyped(_)) && token != number && token.starts_with(&number);
        has_dropped_zero.then(|| format!("{name}={token} is the number {number}; for text, write '{name}=\"{token}\"'"))
    };
    assignments.iter().filter_map(describe).collect()
}
