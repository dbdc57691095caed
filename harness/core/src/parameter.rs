//! Parameters of games and bots: their declarations, and validation of values against them.

use crate::{Error, Result, Value, normalize_name, value::parse_token};
use serde::Serialize;
use std::{fmt, ops::RangeInclusive};

/// The values that a parameter accepts. Both bounds of a range are inclusive.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Range {
    /// Real numbers from the lower bound to the upper bound.
    Real(f64, f64),
    /// Integers from the lower bound to the upper bound.
    Whole(i64, i64),
    /// One of these strings.
    Choice(Vec<String>),
    /// `true` or `false`.
    Switch,
    /// Text that the game parses.
    Text,
    /// A file path, or the empty string. The file's content becomes part of a run's identity.
    File,
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real(low, high) => write!(f, "a number from {low} to {high}"),
            Self::Whole(low, high) => write!(f, "a whole number from {low} to {high}"),
            Self::Choice(choices) => write!(f, "one of {}", choices.join(", ")),
            Self::Switch => f.write_str("true or false"),
            Self::Text => f.write_str("text"),
            Self::File => f.write_str("a file's path"),
        }
    }
}

/// A parameter's declaration, which drives `--set`, file checks, `list`, sweeps and the docs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Parameter {
    /// The name that users type.
    pub name: String,
    /// The unit, for axis labels. Empty for a pure number.
    pub unit: String,
    /// The accepted values.
    pub range: Range,
    /// The value if none is set.
    pub default: Value,
    /// One line of help.
    pub help: String,
    /// Whether it grants a bot compute or resources, which a player cannot choose. `exploit` does not vary it.
    pub handicap: bool,
}

impl Parameter {
    /// A parameter of any range.
    pub fn new(name: &str, unit: &str, range: Range, default: Value, help: &str) -> Self {
        Self { name: name.to_owned(), unit: unit.to_owned(), range, default, help: help.to_owned(), handicap: false }
    }

    /// The same parameter, marked as a handicap.
    #[must_use]
    pub fn into_handicap(self) -> Self {
        Self { handicap: true, ..self }
    }

    /// A real-valued parameter.
    pub fn real(name: &str, unit: &str, range: RangeInclusive<f64>, default: f64, help: &str) -> Self {
        Self::new(name, unit, Range::Real(*range.start(), *range.end()), Value::Real(default), help)
    }

    /// An integer parameter.
    pub fn whole(name: &str, unit: &str, range: RangeInclusive<i64>, default: i64, help: &str) -> Self {
        Self::new(name, unit, Range::Whole(*range.start(), *range.end()), Value::Whole(default), help)
    }

    /// A parameter that takes one of `choices`.
    pub fn choice(name: &str, choices: &[&str], default: &str, help: &str) -> Self {
        let choices = choices.iter().map(|&choice| choice.to_owned()).collect();
        Self::new(name, "", Range::Choice(choices), Value::Text(default.to_owned()), help)
    }

    /// A boolean parameter.
    pub fn switch(name: &str, default: bool, help: &str) -> Self {
        Self::new(name, "", Range::Switch, Value::Switch(default), help)
    }

    /// A text parameter, which the game parses.
    pub fn text(name: &str, default: &str, help: &str) -> Self {
        Self::new(name, "", Range::Text, Value::Text(default.to_owned()), help)
    }

    /// Finds a declaration by name, in any letter case, with `-` for `_` or neither: `sizeFactor` is `size_factor`.
    ///
    /// # Errors
    /// If `name` is not declared. The error suggests the most similar name.
    pub fn find_by_name<'a>(declared: &'a [Self], name: &str) -> Result<&'a Self> {
        let exact = declared.iter().find(|parameter| parameter.name == name);
        exact
            .or_else(|| declared.iter().find(|parameter| normalize_name(&parameter.name) == normalize_name(name)))
            .ok_or_else(|| Error::unknown_name("parameter", name, declared.iter().map(|parameter| &parameter.name)))
    }

    /// Converts `value` to this parameter's type. A text, choice or file parameter keeps the original spelling.
    ///
    /// # Errors
    /// If it is of another type or out of range.
    pub fn validate_value(&self, value: &Value) -> Result<Value> {
        let scalar = match value {
            Value::Text(text) | Value::Untyped(text) => parse_token(text.trim()),
            other => other.clone(),
        };
        let checked = match &self.range {
            &Range::Real(low, high) => scalar.as_number().filter(|real| (low..=high).contains(real)).map(Value::Real),
            &Range::Whole(low, high) => {
                let integer = match scalar {
                    Value::Whole(integer) => Some(integer),
                    Value::Real(real) if real.fract() == 0.0 => i64::try_from(real as i128).ok(),
                    _ => None,
                };
                integer.filter(|integer| (low..=high).contains(integer)).map(Value::Whole)
            }
            Range::Choice(choices) => {
                let text = value.to_string();
                let exact = choices.iter().find(|choice| **choice == text);
                let find_ignoring_case = || choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim()));
                exact.or_else(find_ignoring_case).cloned().map(Value::Text)
            }
            Range::Switch => match scalar {
                Value::Switch(_) => Some(scalar),
                Value::Whole(bit @ (0 | 1)) => Some(Value::Switch(bit == 1)),
                _ => None,
            },
            Range::Text | Range::File => Some(Value::Text(value.to_string())),
        };
        checked.ok_or_else(|| Error::invalid_input(format!("`{}` must be {}, not `{value}`", self.name, self.range)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_parameters_receive_the_original_spelling() {
        let tokens = ["2.1", "2.10", "011", "1e3", "+5", "1.0", "TRUE", "true", "12345678901234567890123"];
        let file = Parameter::new("x", "", Range::File, Value::Text(String::new()), "");
        for parameter in [Parameter::text("x", "", ""), Parameter::choice("x", &tokens, "2.1", ""), file] {
            for token in tokens {
                assert_eq!(parameter.validate_value(&Value::parse(token)), Ok(Value::Text(token.to_owned())));
            }
        }
        assert!(Parameter::choice("x", &["2.1"], "2.1", "").validate_value(&Value::parse("2.10")).is_err());
    }

    #[test]
    fn numeric_parameters_accept_any_spelling_without_rounding() {
        let parameter = Parameter::whole("x", "", 0..=i64::MAX, 0, "");
        for (token, expected) in [("011", 11), ("1e3", 1000), ("\"7\"", 7), ("9007199254740993", 9007199254740993)] {
            assert_eq!(parameter.validate_value(&Value::parse(token)), Ok(Value::Whole(expected)));
        }
        assert!(parameter.validate_value(&Value::parse("9223372036854775808")).is_err());
    }
}
