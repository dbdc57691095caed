//! Deserializes typed values from a parsed document, with error messages in the user's terms.

use crate::normalize_name;
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, Visitor};
use serde_json::{Map, Value};
use std::fmt::Display;
use tiltyard_core::{Error, Result};

/// Returns the entry of `known` that equals `name`, ignoring letter case, spaces, hyphens and underscores.
///
/// # Errors
/// If there is none. The message calls the name a `noun`, such as "key", and suggests the most similar entry.
pub fn resolve_name<'a>(noun: &str, name: &str, known: &[&'a str]) -> Result<&'a str> {
    let exact_match = known.iter().find(|&&candidate| candidate == name);
    let entry =
        exact_match.or_else(|| known.iter().find(|candidate| normalize_name(candidate) == normalize_name(name)));
    entry.copied().ok_or_else(|| Error::unknown_name(noun, name, known))
}

/// A deserializer that matches keys and enum variants by [`resolve_name`], accepts a single item where a list is expected,
/// and accepts `5.0` where an integer is expected.
pub(crate) struct LenientDeserializer(pub Value);

type DeserializeResult<T> = std::result::Result<T, serde_json::Error>;

/// 2^53, beyond which an `f64` may have lost digits.
const MAX_EXACT_FLOAT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

impl LenientDeserializer {
    fn create_type_error(&self, expected: impl Display) -> serde_json::Error {
        de::Error::custom(format_args!("expected {expected}, not {:.80}", self.0.to_string()))
    }

    fn to_integer<T: TryFrom<i128> + Display>(&self, min: T, max: T) -> DeserializeResult<T> {
        let convert_float = || self.0.as_f64().filter(|real| real.fract() == 0.0 && real.abs() < MAX_EXACT_FLOAT);
        let integer = self.0.as_number().and_then(|number| number.as_i128());
        let integer = integer.or_else(|| Some(convert_float()? as i128)).and_then(|integer| integer.try_into().ok());
        integer.ok_or_else(|| self.create_type_error(format_args!("a whole number from {min} to {max}")))
    }
}

impl IntoDeserializer<'_, serde_json::Error> for LenientDeserializer {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Replaces each key by its declared spelling in `known`.
fn normalize_keys(
    map: Map<String, Value>,
    known: &[&'static str],
) -> DeserializeResult<impl Iterator<Item = (&'static str, LenientDeserializer)> + use<>> {
    let entries =
        map.into_iter().map(|(key, value)| Ok((resolve_name("key", &key, known)?, LenientDeserializer(value))));
    entries.collect::<Result<Vec<_>>>().map(Vec::into_iter).map_err(de::Error::custom)
}

macro_rules! deserialize_integers {
    ($($method:ident => $visit:ident: $integer:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> DeserializeResult<V::Value> {
            visitor.$visit(self.to_integer(<$integer>::MIN, <$integer>::MAX)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for LenientDeserializer {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> DeserializeResult<V::Value> {
        match self.0 {
            Value::Array(items) => SeqDeserializer::new(items.into_iter().map(Self)).deserialize_any(visitor),
            Value::Object(map) => {
                MapDeserializer::new(map.into_iter().map(|(key, value)| (key, Self(value)))).deserialize_any(visitor)
            }
            scalar => scalar.deserialize_any(visitor),
        }
    }

    deserialize_integers! {
        deserialize_u8 => visit_u8: u8,
        deserialize_u16 => visit_u16: u16,
        deserialize_u32 => visit_u32: u32,
        deserialize_u64 => visit_u64: u64,
        deserialize_i32 => visit_i32: i32,
        deserialize_i64 => visit_i64: i64
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> DeserializeResult<V::Value> {
        visitor.visit_f64(self.0.as_f64().ok_or_else(|| self.create_type_error("a number"))?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        keys: &[&'static str],
        visitor: V,
    ) -> DeserializeResult<V::Value> {
        match self.0 {
            Value::Object(map) => MapDeserializer::new(normalize_keys(map, keys)?).deserialize_any(visitor),
            _ => Err(self.create_type_error(format_args!("a table with {}", keys.join(", ")))),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &str,
        variants: &[&'static str],
        visitor: V,
    ) -> DeserializeResult<V::Value> {
        match self.0 {
            Value::String(name) => visitor
                .visit_enum(resolve_name("choice", &name, variants).map_err(de::Error::custom)?.into_deserializer()),
            Value::Object(map) if map.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(normalize_keys(map, variants)?)))
            }
            _ => Err(self.create_type_error(format_args!("one of {}", variants.join(", ")))),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> DeserializeResult<V::Value> {
        if self.0.is_array() { self } else { Self(Value::Array(vec![self.0])) }.deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> DeserializeResult<V::Value> {
        if self.0.as_array().is_none_or(|items| items.len() != length) {
            return Err(self.create_type_error(format_args!("a list of {length} items")));
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> DeserializeResult<V::Value> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _name: &str, visitor: V) -> DeserializeResult<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i128 u128 f32 char str string bytes byte_buf unit unit_struct tuple_struct map identifier ignored_any
    }
}
