//! A column of `f64` values, stored in the narrowest lossless encoding.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// Most tallies are constants or small counts. A stored block is read several times, so values are decoded on access
/// rather than unpacked into a vector. The order of the variants is part of the journal format.
#[derive(Debug, Serialize, Deserialize)]
pub enum Column {
    Constant(f64),
    U8(ByteBuf),
    F32(ByteBuf),
    F64(ByteBuf),
}

impl Column {
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        match self {
            Self::Constant(number) => *number,
            Self::U8(bytes) => bytes[row].into(),
            Self::F32(bytes) => f32::from_le_bytes(bytes.as_chunks().0[row]).into(),
            Self::F64(bytes) => f64::from_le_bytes(bytes.as_chunks().0[row]),
        }
    }
}

impl FromIterator<f64> for Column {
    fn from_iter<Numbers: IntoIterator<Item = f64>>(numbers: Numbers) -> Self {
        let numbers: Vec<f64> = numbers.into_iter().collect();
        let first = numbers.first().copied().unwrap_or_default();
        if is_lossless(&numbers, |_| first) {
            Self::Constant(first)
        } else if is_lossless(&numbers, |number| (number as u8).into()) {
            Self::U8(pack_numbers(&numbers, |number| [number as u8]))
        } else if is_lossless(&numbers, |number| (number as f32).into()) {
            Self::F32(pack_numbers(&numbers, |number| (number as f32).to_le_bytes()))
        } else {
            Self::F64(pack_numbers(&numbers, f64::to_le_bytes))
        }
    }
}

fn is_lossless(numbers: &[f64], round_trip: impl Fn(f64) -> f64) -> bool {
    numbers.iter().all(|&number| round_trip(number).to_bits() == number.to_bits())
}

fn pack_numbers<const BYTES: usize>(numbers: &[f64], encode: impl Fn(f64) -> [u8; BYTES]) -> ByteBuf {
    numbers.iter().copied().map(encode).collect::<Vec<_>>().into_flattened().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn column_round_trips_boundary_values_of_each_encoding() {
        let edges = [0.0, -0.0, 1.0, 255.0, 256.0, -1.0, 0.5, 0.1, 16_777_217.0, f64::MAX, f64::MIN_POSITIVE];
        for pair in edges.iter().flat_map(|&one| edges.map(|other| [one, other])) {
            let column = Column::from_iter(pair);
            assert_eq!([0, 1].map(|row| column.get(row).to_bits()), pair.map(f64::to_bits), "{pair:?}");
        }
    }
}
