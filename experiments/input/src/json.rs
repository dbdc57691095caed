//! Parses JSON and rejects duplicate keys, of which `serde_json` would silently keep the last.

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value, error::Category, map::Entry};
use std::fmt;
use tiltyard_core::{Error, Result};

/// Parses one JSON value. `text` starts on `first_line` of the file `name`.
///
/// # Errors
/// If it is malformed, nested more than 128 levels deep, or has a key twice in one object.
pub fn parse_json(name: &str, first_line: usize, text: &str) -> Result<Value> {
    serde_json::from_str(text).map(|UniqueKeyValue(value)| value).map_err(|error| {
        let line_index = error.line().saturating_sub(1);
        let column = error.column();
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let byte = text.lines().nth(line_index).and_then(|line| line.as_bytes().get(column.checked_sub(1)?));
        let is_comment = error.classify() == Category::Syntax && matches!(byte, Some(b'/' | b'#'));
        let cause = if is_comment { "comments are not allowed; remove them" } else { cause };
        let line_number = first_line + line_index;
        Error::invalid_input(format!("{name}, line {line_number}, column {column}: invalid JSON: {cause}"))
            .with_source(error)
    })
}

/// The message of a deserialization error, with the Rust type that serde expected replaced by a JSON term.
pub fn describe_json_error(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let Some((cause, rest)) = message.rsplit_once(", expected ") else { return message };
    let expected = match rest.split(' ').next().unwrap_or_default() {
        "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => "a whole number within range",
        "f32" | "f64" => "a number",
        "struct" | "internally" => "an object",
        _ => return message,
    };
    format!("{cause}, expected {expected}")
}

/// A JSON value whose objects have no duplicate keys.
struct UniqueKeyValue(Value);

impl<'de> Deserialize<'de> for UniqueKeyValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(UniqueKeyVisitor).map(Self)
    }
}

struct UniqueKeyVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $scalar:ty),*) => {$(
        fn $method<E>(self, scalar: $scalar) -> std::result::Result<Value, E> {
            Ok(scalar.into())
        }
    )*};
}

impl<'de> Visitor<'de> for UniqueKeyVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> std::result::Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> std::result::Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(UniqueKeyValue(item)) = sequence.next_element()? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> std::result::Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            match object.entry(key) {
                Entry::Vacant(entry) => entry.insert(entries.next_value::<UniqueKeyValue>()?.0),
                Entry::Occupied(entry) => {
                    return Err(de::Error::custom(format_args!("duplicate key `{:.80}`; keep one", entry.key())));
                }
            };
        }
        Ok(Value::Object(object))
    }
}
