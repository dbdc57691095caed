//! The minimum or maximum of several estimated quantities.

use crate::{Estimate, compute_corrected_confidence};

/// Which extreme of a set of quantities to estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extremum {
    /// The smallest quantity.
    Minimum,
    /// The largest quantity.
    Maximum,
}

impl Extremum {
    /// Returns the index of the most extreme of `estimates`, and an estimate of the extreme of their true values.
    /// Returns `None` if `estimates` is empty.
    ///
    /// The smallest of several noisy values is biased downwards, so the upper bound of a minimum has a Bonferroni
    /// correction. Its lower bound is the smallest of all lower bounds, and needs none (Berger, 1982).
    pub fn select_estimate(self, estimates: &[Estimate]) -> Option<(usize, Estimate)> {
        let sign = if self == Self::Minimum { 1.0 } else { -1.0 };
        let oriented = estimates.iter().map(|estimate| estimate.map(|value| sign * value));
        let (index, minimum) =
            oriented.clone().enumerate().min_by(|left, right| left.1.value.total_cmp(&right.1.value))?;
        let low = oriented.map(|estimate| estimate.low).fold(minimum.low, f64::min);
        let high = minimum.with_confidence(compute_corrected_confidence(estimates.len())).high;
        Some((index, Estimate::new(minimum.value, low, high, minimum.n).map(|value| sign * value)))
    }
}
