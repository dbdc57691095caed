//! Parameter values, their text syntax, and name normalization.

use crate::{Result, refuse};
use serde::{Deserialize, Serialize, Serializer};
use std::{collections::BTreeMap, fmt};

/// The characters that delimit quoted text.
const QUOTES: [char; 2] = ['"', '\''];

/// A parameter's value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number, true, false or text")]
pub enum Value {
    /// A boolean.
    Switch(bool),
    /// An integer.
    Whole(i64),
    /// A finite real number.
    Real(f64),
    /// A choice, a file path or other text.
    Text(String),
    /// An unquoted token that is a non-canonical spelling of a number or a boolean, such as `2.10`, `011` or `TRUE`.
    ///
    /// Its type depends on the parameter: [`Parameter::validate_value`](crate::Parameter::validate_value) or [`Value::infer_type`]
    /// converts it to another variant, so checked rules never contain it. It serializes as the number or boolean.
    #[serde(skip_deserializing, serialize_with = "serialize_token")]
    Untyped(String),
}

/// Values by parameter name.
pub type Values = BTreeMap<String, Value>;

impl Value {
    /// Parses a command-line value without losing its spelling.
    ///
    /// A value in double or single quotes is text; inside it, a backslash escapes that quote or a backslash. Any other
    /// value is a number or a boolean if it is spelled as one, and otherwise text.
    pub fn parse(text: &str) -> Self {
        let text = text.trim();
        if let Some((content, "")) = parse_quoted_prefix(text) {
            return Self::Text(content);
        }
        match parse_token(text) {
            // An integer beyond 64 bits may display as typed although the float has rounded it.
            Self::Real(_) if !text.contains('.') => Self::Untyped(text.to_owned()),
            value if value.to_string() == text => value,
            _ => Self::Untyped(text.to_owned()),
        }
    }

    /// As [`Value::parse`], but rejects malformed quoting.
    ///
    /// # Errors
    /// If `text` starts with a quote and does not end at the matching quote.
    pub fn try_parse(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.starts_with(QUOTES) && !matches!(parse_quoted_prefix(text), Some((_, ""))) {
            refuse!(
                "invalid quoted value `{text:.80}`: expected it to end at its closing quote; \
                 write \\\" for a quote inside the text"
            );
        }
        Ok(Self::parse(text))
    }

    /// Splits `text` at each `separator` outside quotes. A quote opens text only at the start, or after `,` or `=`.
    pub fn split_unquoted<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = &'a str> {
        let mut remainder = Some(text);
        std::iter::from_fn(move || {
            let text = remainder.take()?;
            let mut unscanned = text;
            let mut is_token_start = true;
            while let Some(character) = unscanned.chars().next() {
                if let Some(rest) = unscanned.strip_prefix(separator) {
                    remainder = Some(rest);
                    break;
                }
                unscanned = if is_token_start && QUOTES.contains(&character) {
                    parse_quoted_prefix(unscanned).map_or("", |(_, rest)| rest)
                } else {
                    &unscanned[character.len_utf8()..]
                };
                is_token_start = matches!(character, ',' | '=') || (is_token_start && character.is_whitespace());
            }
            Some(&text[..text.len() - unscanned.len()])
        })
    }

    /// Resolves an [untyped](Value::Untyped) token for the undeclared parameter `name`. Other values are unchanged.
    ///
    /// # Errors
    /// If reading the token as a number would drop a leading zero, or digits of an integer beyond 64 bits.
    pub fn infer_type(&self, name: &str) -> Result<Self> {
        let Self::Untyped(token) = self else { return Ok(self.clone()) };
        let value = parse_token(token);
        let digits = token.trim_start_matches(['+', '-']).as_bytes();
        let has_leading_zero = matches!(digits, [b'0', b'0'..=b'9', ..]);
        let is_oversized_integer = matches!(value, Self::Real(_)) && digits.iter().all(u8::is_ascii_digit);
        if has_leading_zero || is_oversized_integer {
            refuse!(
                "ambiguous value `{token}` for `{name}`: write {} for the number, or '{name}=\"{token}\"' for the text \
                 (the single quotes stop the shell from removing the double quotes)",
                value.to_literal()
            );
        }
        Ok(value)
    }

    /// The value as a number, if it is one.
    pub fn as_number(&self) -> Option<f64> {
        match self {
            &Self::Whole(integer) => Some(integer as f64),
            &Self::Real(real) => Some(real),
            Self::Untyped(token) => parse_token(token).as_number(),
            Self::Switch(_) | Self::Text(_) => None,
        }
    }

    /// The text for `KEY=VALUE` in a command: [`Value::parse`] reads it back with the same type and value.
    pub fn to_literal(&self) -> String {
        match self {
            // The `Debug` format of a float keeps `.0`, and has an exponent instead of a long run of zeros.
            Self::Real(real) => format!("{real:?}"),
            Self::Text(text) if text.starts_with(QUOTES) || Self::parse(text) != *self => quote_text(text),
            other => other.to_string(),
        }
    }

    /// As [`Value::to_literal`], for an item of a comma-separated list: text with a separator is quoted too.
    pub fn to_list_item(&self) -> String {
        match self {
            Self::Text(text) if text.is_empty() || text.contains([',', '=']) || text.contains("..") => quote_text(text),
            other => other.to_literal(),
        }
    }

    /// The text for a sentence or a chart: as [`Value::to_literal`], but an integral real number has no `.0`.
    pub fn to_label(&self) -> String {
        match self {
            Self::Real(_) => self.to_literal().trim_end_matches(".0").to_owned(),
            other => other.to_literal(),
        }
    }
}

/// Writes text without quotes. [`Value::to_literal`] gives the form that can be parsed again.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(boolean) => boolean.fmt(formatter),
            Self::Whole(integer) => integer.fmt(formatter),
            Self::Real(real) => real.fmt(formatter),
            Self::Text(text) | Self::Untyped(text) => text.fmt(formatter),
        }
    }
}

/// Parses an unquoted token as an integer, a finite real number or a boolean, and otherwise as text.
pub(crate) fn parse_token(token: &str) -> Value {
    let parse_real = || token.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::Real);
    let parse_boolean = || token.to_lowercase().parse().ok().map(Value::Switch);
    let typed = token.parse().ok().map(Value::Whole).or_else(parse_real).or_else(parse_boolean);
    typed.unwrap_or_else(|| Value::Text(token.to_owned()))
}

fn serialize_token<S: Serializer>(token: &str, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    parse_token(token).serialize(serializer)
}

/// The unescaped content of the quoted text that starts `text`, and what follows it. `None` if there is none.
fn parse_quoted_prefix(text: &str) -> Option<(String, &str)> {
    let mut characters = text.chars();
    let quote = characters.next().filter(|first| QUOTES.contains(first))?;
    let mut content = String::new();
    loop {
        match characters.next()? {
            '\\' if characters.as_str().starts_with([quote, '\\']) => content.extend(characters.next()),
            character if character == quote => return Some((content, characters.as_str())),
            character => content.push(character),
        }
    }
}

fn quote_text(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Lowercases `name` and removes whitespace, dashes and underscores, so that spellings of one name compare equal.
pub fn normalize_name(name: &str) -> String {
    let retained = name.chars().filter(|character| !character.is_whitespace() && !"_-".contains(*character));
    retained.flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn infer_value(text: &str) -> Result<Value> {
        Value::try_parse(text)?.infer_type("x")
    }

    #[test]
    fn undeclared_parameters_accept_ordinary_number_spellings() {
        assert_eq!(infer_value("0.50"), Ok(Value::Real(0.5)));
        assert_eq!(infer_value("1e-5"), Ok(Value::Real(0.00001)));
        assert_eq!(infer_value("+5"), Ok(Value::Whole(5)));
        assert_eq!(infer_value("0"), Ok(Value::Whole(0)));
        assert_eq!(infer_value("True"), Ok(Value::Switch(true)));
    }

    #[test]
    fn undeclared_parameters_reject_numbers_that_would_lose_digits() {
        for token in ["011", "-007", "12345678901234567890123", "100000000000000000000"] {
            let message = infer_value(token).unwrap_err().to_string();
            assert!(message.contains(&format!("'x=\"{token}\"'")), "{message}");
        }
    }

    #[test]
    fn literals_and_list_items_round_trip() {
        let texts = ["2.10", "5", "TRUE", "", " a ", "a,b", "1..2", "k='", "\"", "'a'", "C:\\", "\"\\\"", "plain"];
        let numbers = [1.0, 0.5, 1e20, 1e-9].map(Value::Real);
        let values = texts.map(|text| Value::Text(text.to_owned())).into_iter().chain(numbers);
        for value in values.chain([Value::Whole(i64::MIN), Value::Switch(false)]) {
            assert_eq!(infer_value(&value.to_literal()), Ok(value.clone()));
            let list = format!("{0}, {0}", value.to_list_item());
            let items: Result<Vec<Value>> = Value::split_unquoted(&list, ",").map(infer_value).collect();
            assert_eq!(items, Ok(vec![value; 2]), "{list}");
        }
    }

    #[test]
    fn malformed_quoting_is_rejected() {
        assert!(["\"011", "\"a\"b", "'a\\'"].iter().all(|text| Value::try_parse(text).is_err()));
        assert_eq!(Value::split_unquoted("king's,queen's", ",").count(), 2);
    }
}
