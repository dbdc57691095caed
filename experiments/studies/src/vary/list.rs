//! Parses a variable's comma-separated list of values.

use super::{MAX_POINTS, SYNTAX, format_quoting_advice};
use indexmap::IndexMap;
use tiltyard_core::{Parameter, Result, Value, refuse};

/// Parses `text` as the distinct values of the parameter `name`, whose declaration is `parameter` if it has one.
///
/// # Errors
/// If the list is empty or too long, or an item is invalid. For an undeclared parameter, also if unquoted items appear
/// to be text that reading them as numbers would change.
pub(super) fn parse_list(name: &str, text: &str, parameter: Option<&Parameter>) -> Result<Vec<Value>> {
    let items = Value::split_unquoted(text, ",").map(str::trim).filter(|item| !item.is_empty());
    let items: Vec<&str> = items.take(MAX_POINTS + 1).collect();
    if items.is_empty() {
        refuse!("`{name}` has no values; expected {SYNTAX}");
    }
    if items.len() > MAX_POINTS {
        refuse!(LimitExceeded: "the list for `{name}` is over the limit of {MAX_POINTS} values; list fewer");
    }
    let mut values_by_label = IndexMap::new();
    for &item in &items {
        let parsed = Value::try_parse(item)?;
        let value = match parameter {
            Some(declared) => declared.validate_value(&parsed)?,
            None => match parsed.infer_type(name) {
                Ok(value) => value,
                Err(_) => refuse!(
                    "ambiguous value `{item:.80}` for `{name}`: as a number it would lose digits. Write a number \
                     without leading zeros, and with an exponent if it exceeds 64 bits; {}",
                    format_quoting_advice(name, text)
                ),
            },
        };
        let (earlier, value) = values_by_label.entry(value.to_label()).or_insert((item, value));
        if parameter.is_none() && *earlier != item && !matches!(value, Value::Text(_)) {
            refuse!(
                "ambiguous values for `{name}`: `{earlier}` and `{item}` both mean {}. Keep one; {}",
                value.to_label(),
                format_quoting_advice(name, text)
            );
        }
    }
    let version_pair = items.array_windows().find(|[earlier, later]| is_version_sequence(earlier, later));
    if let Some([earlier, later]) = version_pair.filter(|_| parameter.is_none()) {
        refuse!(
            "ambiguous values for `{name}`: `{later}` follows `{earlier}` as a version, but is less as a number. \
             For numbers, omit the trailing zero; {}",
            format_quoting_advice(name, text)
        );
    }
    Ok(values_by_label.into_values().map(|(_, value)| value).collect())
}

/// Whether two items such as `2.9` and `2.10` ascend as versions and descend as numbers, with a trailing zero.
///
/// Fractions below 1, such as `0.9,0.50`, are excluded because they are usually probabilities.
fn is_version_sequence(earlier: &str, later: &str) -> bool {
    let parse_version = |item: &str| {
        let (major, minor) = item.split_once('.')?;
        Some((major.parse::<u32>().ok()?, minor.parse::<u32>().ok()?))
    };
    let ascends = parse_version(earlier)
        .zip(parse_version(later))
        .is_some_and(|(first, second)| first.0 > 0 && first.0 == second.0 && first.1 < second.1);
    ascends && later.ends_with('0') && Value::parse(later).as_number() < Value::parse(earlier).as_number()
}
