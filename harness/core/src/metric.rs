//! Metric declarations, and their per-match tallies.

use serde::{Deserialize, Serialize};
use std::ops::AddAssign;

/// One match's contribution to a metric. Over many matches the metric is `Σ sum / Σ count`, never a mean of ratios.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The numerator.
    pub sum: f64,
    /// The denominator. Zero if the match has no observation.
    pub count: f64,
}

impl Tally {
    /// One observation.
    #[inline]
    pub fn one(value: f64) -> Self {
        Self { sum: value, count: 1.0 }
    }

    /// One binary observation.
    #[inline]
    pub fn from_flag(happened: bool) -> Self {
        Self::one(f64::from(happened))
    }

    /// `sum` out of `count`, such as attacks won out of attacks made.
    #[inline]
    pub fn from_ratio(sum: f64, count: f64) -> Self {
        Self { sum, count }
    }
}

impl AddAssign for Tally {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.sum += other.sum;
        self.count += other.count;
    }
}

/// The values that a metric can take, which decide the shape of its interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MetricKind {
    /// Between 0 and 1.
    Share,
    /// A non-negative number.
    Amount,
    /// A number of either sign.
    Signed,
}

/// The declaration of a metric, which drives `list`, the match table and the charts.
///
/// A histogram is one metric per bin, named `histogram[bin]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Metric {
    /// The name that users type. A seat's metric is reported for each player, as `name.PLAYER`.
    pub name: String,
    /// The unit, for axis labels.
    pub unit: String,
    /// One line of help.
    pub help: String,
    /// The values that it can take.
    pub kind: MetricKind,
    /// Whether each seat has its own tally.
    pub per_seat: bool,
}

impl Metric {
    /// A metric of the whole match.
    pub fn new(name: impl Into<String>, kind: MetricKind, unit: &str, help: &str) -> Self {
        Self { name: name.into(), unit: unit.to_owned(), help: help.to_owned(), kind, per_seat: false }
    }

    /// The same metric, tallied for each seat.
    #[must_use]
    pub fn per_seat(self) -> Self {
        Self { per_seat: true, ..self }
    }
}
