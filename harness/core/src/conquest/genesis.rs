//! The genesis hash, from which a deployed universe is derived.

use crate::{Error, Result};
use sha3::{Digest, Keccak256};
use std::str::FromStr;

/// The random bits that determine one planet.
pub(super) struct PlanetBits {
    pub bits: u64,
    /// The position within the cell on each axis, from 0 to 2.
    pub offsets: [u32; 2],
}

/// The hash that determines every planet of a deployed universe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Genesis([u8; 32]);

impl Genesis {
    const DEPLOYED: [(&str, &str); 6] = [
        ("alpha1", "cce77b122615b6093c0df0c7392bec6f537eb7a0595c337a573ee6d96d1107c8"),
        ("alpha2", "015e3b02f1bb647546a9856205a64f1c2263856de7acb3fe65aa303c9c8ce7fc"),
        ("beta", "f69ea25ce5e4aa509188e7ece284702358d8df5e656a9a3c8509506343f9faa8"),
        ("defcon", "defd8666ec077c932b62f77bcfea4badcb3c296fc1f8a8792c9b7ca2ee6c8c4c"),
        ("2025_1", "69ab0921cc2bcc5c203b2bccc4b5ce33acb9520a4776421236c81ad3da565991"),
        ("live", "69ab0921cc2bcc5c203b2bccc4b5ce33acb9520a4776421236c81ad3da565991"),
    ];

    /// The random bits of the planet in cell (`x`, `y`), or `None` if the cell is empty.
    pub(super) fn derive_planet_bits(&self, x: i32, y: i32) -> Option<PlanetBits> {
        let hasher = Keccak256::new().chain_update(self.0).chain_update(i128::from(y).to_be_bytes());
        let hash: [u8; 32] = hasher.chain_update(i128::from(x).to_be_bytes()).finalize().into();
        let bits = hash[24..].iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        // 256 and 4 are both 1 modulo 3, so the 256-bit remainders equal the remainders of digit sums.
        let digits: u32 = hash.iter().map(|&byte| u32::from(byte)).sum();
        let offsets = [digits % 3, (digits - (bits & 3) as u32) % 3];
        (bits >> 52 & 15 == 1).then_some(PlanetBits { bits, offsets })
    }
}

/// Parses 64 hex digits, with or without `0x`, or the name of a deployment.
impl FromStr for Genesis {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lowercase = text.trim().to_lowercase();
        let deployed_hash = Self::DEPLOYED.iter().find(|(name, _)| *name == lowercase).map(|&(_, hex)| hex);
        let hex = deployed_hash.unwrap_or_else(|| lowercase.strip_prefix("0x").unwrap_or(&lowercase));
        let digits: Option<Vec<u32>> = hex.chars().map(|digit| digit.to_digit(16)).collect();
        let digits = digits.filter(|digits| digits.len() == 64).ok_or_else(|| {
            let names = Self::DEPLOYED.map(|(name, _)| name).join(", ");
            Error::invalid_input(format!(
                "invalid `genesis` value `{text:.80}`: expected 64 hex digits or one of {names}"
            ))
        })?;
        Ok(Self(std::array::from_fn(|index| (digits[2 * index] * 16 + digits[2 * index + 1]) as u8)))
    }
}
