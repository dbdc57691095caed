//! The number parser for tables and pasted text: `7,000,000`, `339'811`, `67 214 000`, `2,5`, `1.2m`, `1E+06`.
//!
//! Only one form is ambiguous: a single point or comma before exactly three digits, as in `24.000`. In a whole number
//! that mark groups thousands, unless the surrounding table shows that it is the decimal mark.

use tiltyard_core::{Error, Result, refuse};

/// Magnitude suffixes and their powers of ten. A suffix precedes any shorter one that it ends with.
const SUFFIXES: [(&str, i32); 7] = [("kk", 6), ("k", 3), ("mn", 6), ("m", 6), ("bn", 9), ("b", 9), ("t", 12)];

/// Parses a whole number of zero or more that stands alone, such as a pasted unit count. `24.000` is 24,000.
///
/// # Errors
/// If `text` is negative, fractional, malformed or above [`u64::MAX`].
pub fn parse_count(text: &str) -> Result<u64> {
    let text = text.trim();
    if text.starts_with(['-', '−']) {
        refuse!("the count `{text:.80}` is negative; expected 0 or more");
    }
    // Outside a table, `24.00` is more likely a mistyped `24.000` than a number with fixed decimals.
    let literal = Literal::parse(text).filter(|literal| !literal.has_padded_fraction() && !text.starts_with('+'));
    let Some(count) = literal.and_then(|literal| literal.to_integer(MarkRole::Grouping)) else {
        refuse!("`{text:.80}` is not a whole count; expected a number such as 24000, 24,000 or 1.2m");
    };
    u64::try_from(count).map_err(|error| {
        Error::invalid_input(format!("the count `{text:.80}` is too large; expected at most {}", u64::MAX))
            .with_source(error)
    })
}

/// The function of a point or comma in a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MarkRole {
    /// The mark separates thousands.
    Grouping,
    /// The mark separates the integer part from the fraction.
    Decimal,
}

/// A syntactically valid number, before an ambiguous mark is resolved.
#[derive(Debug)]
pub(crate) struct Literal {
    is_negative: bool,
    /// The digits before the decimal or ambiguous mark, without grouping.
    integer: String,
    /// The digits after that mark.
    pub fraction: String,
    /// The power of ten from a suffix or an exponent.
    exponent: i32,
    /// The point or comma that could be either a grouping mark or the decimal mark.
    pub ambiguous_mark: Option<char>,
    /// The decimal mark that the text implies: a point for both `2.5` and `1,200,000`.
    pub implied_decimal_mark: Option<char>,
}

impl Literal {
    /// Returns `None` if `text` is not a number.
    pub fn parse(text: &str) -> Option<Self> {
        let lowercase = text.to_lowercase();
        let is_negative = lowercase.starts_with(['-', '−']);
        let unsigned = lowercase.strip_prefix(['-', '−', '+']).unwrap_or(&lowercase);
        let suffixed = SUFFIXES.iter().find_map(|&(suffix, power)| Some((unsigned.strip_suffix(suffix)?, power)));
        let scientific = unsigned.split_once('e').and_then(|(mantissa, power)| Some((mantissa, power.parse().ok()?)));
        let (mantissa, exponent) = suffixed.or(scientific).unwrap_or((unsigned, 0));
        let mantissa = mantissa.trim_end();

        let last_mark = mantissa.chars().rfind(|&character| is_mark(character));
        let decimal_mark = last_mark.filter(|&mark| matches!(mark, '.' | ',') && mantissa.matches(mark).count() == 1);
        let (integer, fraction) = decimal_mark.and_then(|mark| mantissa.split_once(mark)).unwrap_or((mantissa, ""));
        if mantissa.is_empty() || (decimal_mark.is_some() && !is_digits(fraction)) {
            return None;
        }
        let grouping_mark = integer.chars().find(|&character| is_mark(character));
        let integer = remove_grouping(integer, grouping_mark)?;

        let could_be_grouped = is_leading_group(&integer) && fraction.len() == 3;
        // `1,200k` could be 1.2k or 1200k. A point before a suffix is a decimal mark, as games print it.
        if could_be_grouped && suffixed.is_some() && decimal_mark == Some(',') {
            return None;
        }
        let ambiguous_mark = decimal_mark.filter(|_| could_be_grouped && suffixed.or(scientific).is_none());
        let implied_decimal_mark = match grouping_mark {
            Some('.') => Some(','),
            Some(',') => Some('.'),
            _ => decimal_mark.filter(|_| ambiguous_mark.is_none() && suffixed.is_none()),
        };
        let fraction = fraction.to_owned();
        Some(Self { is_negative, integer, fraction, exponent, ambiguous_mark, implied_decimal_mark })
    }

    /// The exact value, saturated to the range of `i128`, or `None` if it has a fraction.
    ///
    /// `role` applies only to an ambiguous mark.
    pub fn to_integer(&self, role: MarkRole) -> Option<i128> {
        let digits = format!("{}{}", self.integer, self.fraction);
        let significand = digits.trim_end_matches('0');
        if significand.is_empty() {
            return Some(0);
        }
        let power = self.compute_power(role) + (digits.len() - significand.len()) as i64;
        let scale = 10_i128.saturating_pow(u32::try_from(power).ok()?);
        let magnitude = significand.parse().unwrap_or(i128::MAX).saturating_mul(scale);
        Some(if self.is_negative { -magnitude } else { magnitude })
    }

    /// The nearest `f64`, or `None` if it is not finite. `role` applies only to an ambiguous mark.
    pub fn to_real(&self, role: MarkRole) -> Option<f64> {
        let sign = if self.is_negative { "-" } else { "" };
        let normalized = format!("{sign}{}{}e{}", self.integer, self.fraction, self.compute_power(role));
        normalized.parse().ok().filter(|value: &f64| value.is_finite())
    }

    /// The power of ten that scales the concatenated digits of `integer` and `fraction`.
    fn compute_power(&self, role: MarkRole) -> i64 {
        let is_grouped = self.ambiguous_mark.is_some() && role == MarkRole::Grouping;
        i64::from(self.exponent) - if is_grouped { 0 } else { self.fraction.len() as i64 }
    }

    fn has_padded_fraction(&self) -> bool {
        self.ambiguous_mark.is_none() && self.exponent == 0 && self.fraction.len() > 1
    }
}

fn is_mark(character: char) -> bool {
    ",.'’_".contains(character) || (character.is_whitespace() && !character.is_control())
}

/// Whether `text` is one or more ASCII digits.
pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_leading_group(text: &str) -> bool {
    is_digits(text) && text.len() <= 3 && !text.starts_with('0')
}

/// Returns the digits of an integer part that is empty, plain, or grouped in threes by `mark`.
///
/// A leading zero is invalid: `000` is usually the last group of a number that was split at a separator.
fn remove_grouping(integer: &str, mark: Option<char>) -> Option<String> {
    let Some(mark) = mark else {
        let is_valid = matches!(integer, "" | "0") || (is_digits(integer) && !integer.starts_with('0'));
        return is_valid.then(|| integer.to_owned());
    };
    let mut groups = integer.split(mark);
    let is_valid =
        groups.next().is_some_and(is_leading_group) && groups.all(|group| group.len() == 3 && is_digits(group));
    is_valid.then(|| integer.replace(mark, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parse_count_accepts_grouping_suffixes_and_exponents() {
        for (text, expected) in [
            ("7,000,000", 7_000_000),
            ("7.000.000", 7_000_000),
            ("339'811", 339_811),
            ("67 214 000", 67_214_000),
            ("1\u{a0}000", 1000),
            ("24.000", 24_000),
            ("24,000", 24_000),
            ("24.0", 24),
            ("5k", 5000),
            ("5 kk", 5_000_000),
            ("1.2m", 1_200_000),
            ("1.234Mn", 1_234_000),
            ("1,5K", 1500),
            ("0", 0),
            ("1e6", 1_000_000),
            ("1,234E+06", 1_234_000),
            ("18446744073709551615", u64::MAX),
        ] {
            assert_eq!(parse_count(text), Ok(expected), "{text}");
        }
    }

    #[test]
    fn parse_count_rejects_malformed_fractional_and_oversized_numbers() {
        let malformed = ["", "k", "-5", "1.", "000", "1,00", "12,00,000", "1\t000", "1,000.000", "1,200k", "1..000"];
        let out_of_range = ["2.5", "0.500", "1.2345k", "1e-1", "18446744073709551616", "1e99", "1e2147483647"];
        for text in malformed.into_iter().chain(out_of_range) {
            assert!(parse_count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn mark_role_applies_only_to_an_ambiguous_mark() {
        for (text, as_decimal, as_grouping) in [
            ("1.250", 1.25, 1250.0),
            ("−1,250", -1.25, -1250.0),
            ("0.250", 0.25, 0.25),
            ("1000.250", 1000.25, 1000.25),
            ("1.200,5", 1200.5, 1200.5),
            ("1 200.125", 1200.125, 1200.125),
            (".5", 0.5, 0.5),
            ("2.5e-1", 0.25, 0.25),
        ] {
            let literal = Literal::parse(text).unwrap();
            assert_eq!(literal.to_real(MarkRole::Decimal), Some(as_decimal), "{text}");
            assert_eq!(literal.to_real(MarkRole::Grouping), Some(as_grouping), "{text}");
        }
    }
}
