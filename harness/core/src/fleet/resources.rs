//! Metal, crystal and deuterium.

use serde::{Deserialize, Serialize};
use std::{iter::Sum, ops};

/// An amount of each resource. `f64` represents integers exactly up to 2^53, and cannot overflow here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resources {
    /// The amount of metal.
    pub metal: f64,
    /// The amount of crystal.
    pub crystal: f64,
    /// The amount of deuterium.
    pub deuterium: f64,
}

impl Resources {
    /// Creates a value from the three amounts.
    pub const fn new(metal: f64, crystal: f64, deuterium: f64) -> Self {
        Self { metal, crystal, deuterium }
    }

    /// Creates a value with the same amount of each resource.
    pub const fn from_uniform_amount(amount: f64) -> Self {
        Self::new(amount, amount, amount)
    }

    /// Returns metal, crystal and deuterium, in that order.
    pub fn to_array(self) -> [f64; 3] {
        [self.metal, self.crystal, self.deuterium]
    }

    /// Returns the unweighted sum.
    pub fn compute_total(self) -> f64 {
        self.metal + self.crystal + self.deuterium
    }

    /// Returns the sum weighted by the exchange `rates`.
    pub fn compute_value(self, rates: Self) -> f64 {
        self.zip_with(rates, |amount, rate| amount * rate).compute_total()
    }

    /// Returns a fraction of each resource, rounded down. Fractions are rounded to ten-thousandths, because 0.7 x 90 is
    /// below 63 in floating point.
    pub(super) fn take_fraction(self, fractions: Self) -> Self {
        self.zip_with(fractions, |amount, fraction| (amount * (fraction * 1e4).round() / 1e4).floor())
    }

    pub(super) fn zip_with(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self::new(
            combine(self.metal, other.metal),
            combine(self.crystal, other.crystal),
            combine(self.deuterium, other.deuterium),
        )
    }
}

impl ops::Add for Resources {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip_with(other, |a, b| a + b)
    }
}

impl ops::AddAssign for Resources {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl ops::Sub for Resources {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip_with(other, |a, b| a - b)
    }
}

impl ops::Mul<f64> for Resources {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self.zip_with(Self::from_uniform_amount(factor), |a, b| a * b)
    }
}

impl Sum for Resources {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), ops::Add::add)
    }
}
