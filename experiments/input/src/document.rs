//! TOML and JSON files. Keys match in any letter case, and an unknown key is an error with a suggestion.

use crate::{json::parse_json, lenient::LenientDeserializer, normalize_name, text::read_document_text};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value};
use std::path::Path;
use tiltyard_core::{Error, Result, refuse};

/// A parsed file, with its text for finding the line of a key.
pub struct Document {
    /// The top-level table.
    pub root: Map<String, Value>,
    name: String,
    text: String,
}

impl Document {
    /// Reads a file of up to [`crate::MAX_DOCUMENT_BYTES`].
    ///
    /// # Errors
    /// If it is too large, or neither TOML nor a JSON object. Both parsers limit nesting to about 100 levels.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&path.display().to_string(), read_document_text(path)?)
    }

    /// Parses `text`, whose format is detected from its content. Errors call it `name`.
    ///
    /// # Errors
    /// If it is neither TOML nor a JSON object.
    pub fn parse(name: &str, text: String) -> Result<Self> {
        let root = match toml::from_str(&text) {
            Ok(table) => convert_toml_table(table),
            Err(_) if is_json(name, &text) => match parse_json(name, 1, &text)? {
                Value::Object(root) => Ok(root),
                _ => refuse!("{name}: expected a JSON object at the top level, such as {{\"key\": 1}}"),
            },
            Err(error) => return Err(convert_toml_error(name, &text, error)),
        };
        let document = Self { root: Map::new(), name: name.to_owned(), text };
        match root {
            Ok(root) => Ok(Self { root, ..document }),
            Err(NonFiniteKey(key)) => {
                let message = format!("`{key}` must be one finite number; give a value or omit the key");
                Err(document.locate_error(&key, Error::invalid_input(message)))
            }
        }
    }

    /// Wraps content that has no file, such as the arguments of a Python call.
    pub fn from_table(name: &str, root: Map<String, Value>) -> Self {
        Self { root, name: name.to_owned(), text: String::new() }
    }

    /// Deserializes `value`, a part of the content. A key that the target struct does not declare is an error.
    ///
    /// # Errors
    /// With the file, the line if it is known, and the cause.
    pub fn deserialize_value<T: DeserializeOwned>(&self, value: Value) -> Result<T> {
        serde_path_to_error::deserialize(LenientDeserializer(value)).map_err(|error| {
            let path = error.path().to_string();
            let cause = error.inner().to_string();
            let unknown_key = cause.strip_prefix("unknown key `").and_then(|rest| rest.split('`').next());
            let last_key = path.rsplit('.').next().and_then(|segment| segment.split('[').next());
            let message = if path == "." { cause.clone() } else { format!("`{path}`: {cause}") };
            self.locate_error(
                unknown_key.or(last_key).unwrap_or_default(),
                Error::invalid_input(message).with_source(error),
            )
        })
    }

    /// Prefixes `error` with the file name, and with a line number if exactly one line sets `key`.
    pub fn locate_error(&self, key: &str, error: Error) -> Error {
        let key = normalize_name(key);
        let sets_key = |line: &str| {
            line.split(['=', ':']).next().is_some_and(|head| normalize_name(head).trim_matches('"') == key)
        };
        let mut lines = self.text.lines().enumerate().filter(|(_, line)| !key.is_empty() && sets_key(line));
        match (lines.next(), lines.next()) {
            (Some((index, _)), None) => error.with_context(format_args!("{}, line {}", self.name, index + 1)),
            _ => error.with_context(&self.name),
        }
    }
}

/// Whether `text`, which is not valid TOML, was written as JSON.
fn is_json(name: &str, text: &str) -> bool {
    let is_comment = |line: &str| ["#", "//", "/*", "*"].iter().any(|marker| line.starts_with(marker));
    let first_line = text.lines().map(str::trim).find(|line| !line.is_empty() && !is_comment(line));
    first_line.is_some_and(|line| line.starts_with('{'))
        || text.trim_start().starts_with("/*") && text.trim_end().ends_with('}')
        || Path::new(name).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
        || serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn convert_toml_error(name: &str, text: &str, error: toml::de::Error) -> Error {
    let compute_line_number = |offset: usize| text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
    let location = error.span().map(|span| format!(", line {}", compute_line_number(span.start))).unwrap_or_default();
    Error::invalid_input(format!("{name}{location}: invalid TOML: {}", error.message())).with_source(error)
}

/// The key of a TOML `nan` or `inf`. JSON has no such number, and `null` in its place would select the default.
struct NonFiniteKey(String);

fn convert_toml_table(table: toml::Table) -> std::result::Result<Map<String, Value>, NonFiniteKey> {
    table.into_iter().map(|(key, value)| convert_toml_value(&key, value).map(|value| (key, value))).collect()
}

fn convert_toml_value(key: &str, value: toml::Value) -> std::result::Result<Value, NonFiniteKey> {
    Ok(match value {
        toml::Value::Float(real) if !real.is_finite() => return Err(NonFiniteKey(key.to_owned())),
        toml::Value::Float(real) => real.into(),
        toml::Value::Integer(integer) => integer.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::String(text) => text.into(),
        toml::Value::Datetime(datetime) => datetime.to_string().into(),
        toml::Value::Array(items) => {
            items.into_iter().map(|item| convert_toml_value(key, item)).collect::<std::result::Result<_, _>>()?
        }
        toml::Value::Table(table) => convert_toml_table(table)?.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde::Deserialize;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default)]
    struct Options {
        matches: u32,
        time_limit: Option<f64>,
        label: String,
    }

    fn parse_options(name: &str, text: &str) -> Result<Options> {
        let document = Document::parse(name, text.to_owned())?;
        document.deserialize_value(Value::Object(document.root.clone()))
    }

    #[test]
    fn a_whole_float_is_an_integer_and_a_toml_date_is_text() {
        let expected = Options { matches: 2400, time_limit: Some(2.0), label: "2027-01-08".to_owned() };
        assert_eq!(parse_options("study", "matches = 2.4e3\ntime_limit = 2\nlabel = 2027-01-08"), Ok(expected));
    }

    #[test]
    fn errors_name_the_format_the_line_and_the_expected_value() {
        for (name, text, expected) in [
            ("study", "// note\n{\"matches\": 1}", "line 1, column 1: invalid JSON: comments are not allowed"),
            ("study", "# note\n\n{\"matches\": 1}", "invalid JSON: comments"),
            ("study", "/* a\nnote */ {\"matches\": 1}", "invalid JSON: comments"),
            ("study", "{\n\"matches\": 1 // note\n}", "line 2, column 14: invalid JSON: comments"),
            ("study.json", "\"matches\": 1}", "invalid JSON"),
            ("study", "[{\"matches\": 1}]", "expected a JSON object"),
            ("study", "{\"matches\": 1,\n\"matches\": 2}", "line 2, column 9: invalid JSON: duplicate key `matches`"),
            ("study", "// note\nmatches = 1", "line 1: invalid TOML"),
            ("study", "\ntime_limit = inf", "line 2: `time_limit` must be one finite number"),
            ("study", "matches = 1.5", "line 1: `matches`: expected a whole number from 0 to 4294967295, not 1.5"),
            ("study", "time_limit = 'long'", "`time_limit`: expected a number, not \"long\""),
        ] {
            let message = parse_options(name, text).unwrap_err().to_string();
            assert!(message.contains(expected), "{text:?}: {message}");
        }
    }
}
