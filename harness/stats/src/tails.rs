//! The skewness and kurtosis of a sample mean, and the interval corrections that they require.
//!
//! A sample from a heavy-tailed distribution usually lacks the largest values, so it underestimates both the mean and
//! the variance, and Student's interval is too short on the side of the tail. The constants here are calibrated by
//! simulation on rare-event, lognormal and Pareto distributions; `tests/stats/heavy_tails.rs` checks the coverage.

/// The tail weight up to which Student's interval needs no correction. It corresponds to 100 rare events.
const NEGLIGIBLE_WEIGHT: f64 = 0.1;

/// The tail weight above which the correction stops increasing. It corresponds to 4 rare events.
const SATURATION_WEIGHT: f64 = 0.5;

/// The tail weight above which a single seed accounts for most of the variance.
const SINGLE_EVENT_WEIGHT: f64 = 0.75;

/// The third- and fourth-order power sums of residuals `r` and counts `c`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PowerSums {
    /// Element `k` is `Σ r^k c^(3 - k)`.
    third_order: [f64; 4],
    /// Element `k` is `Σ r^k c^(4 - k)`.
    fourth_order: [f64; 5],
}

impl PowerSums {
    /// Adds one seed's `residual` and `count` to the power sums.
    #[inline]
    pub fn add_residual(&mut self, residual: f64, count: f64) {
        let residual_squared = residual * residual;
        let count_squared = count * count;
        let terms =
            [count_squared * count, count_squared * residual, residual_squared * count, residual_squared * residual];
        for (index, term) in terms.into_iter().enumerate() {
            self.third_order[index] += term;
            self.fourth_order[index] += term * count;
        }
        self.fourth_order[4] += residual_squared * residual_squared;
    }

    /// Replaces every residual `r` with `r - shift · c`, by the binomial theorem.
    pub fn shift_residuals(&mut self, shift: f64) {
        for sums in [self.third_order.as_mut_slice(), self.fourth_order.as_mut_slice()] {
            for first_power in 1..sums.len() {
                for power in (first_power..sums.len()).rev() {
                    sums[power] -= shift * sums[power - 1];
                }
            }
        }
    }

    /// Computes the tail weights of `seed_count` centered residuals whose squares sum to `residual_squared`.
    pub fn compute_tail_weights(&self, residual_squared: f64, seed_count: u64) -> TailWeights {
        let skewness = self.third_order[3] / residual_squared.powf(1.5);
        let excess_kurtosis = self.fourth_order[4] / residual_squared.powi(2) - 3.0 / seed_count as f64;
        if !(skewness + excess_kurtosis).is_finite() {
            // The fourth powers overflowed or underflowed, so apply the largest correction.
            return TailWeights { lower: SATURATION_WEIGHT, upper: SATURATION_WEIGHT };
        }
        // Kurtosis that the skewness does not account for indicates outliers on both sides.
        let symmetric_weight = (excess_kurtosis - skewness * skewness).max(0.0).sqrt();
        TailWeights { lower: symmetric_weight.max(-skewness), upper: symmetric_weight.max(skewness) }
    }
}

/// How far each tail of a sample mean departs from normality: 0 for none, and about `1 / √k` for `k` rare events.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TailWeights {
    lower: f64,
    upper: f64,
}

impl TailWeights {
    /// Whether a single seed accounts for most of the variance.
    pub fn is_single_event(self) -> bool {
        self.lower.max(self.upper) > SINGLE_EVENT_WEIGHT
    }

    /// Gives both tails the larger weight if there are too few events to show which tail is heavy. In a paired
    /// difference an event on either side is possible, and the sample may contain only one side's.
    pub fn symmetrize_sparse(self) -> Self {
        let weight = self.lower.max(self.upper);
        if weight > SATURATION_WEIGHT { Self { lower: weight, upper: weight } } else { self }
    }

    /// Computes the factors for the lower and upper margins of Student's interval. Each is 1 or more.
    ///
    /// If the quantity `is_bounded`, unobserved events cannot be arbitrarily large, and a linear correction suffices.
    pub fn compute_margin_factors(self, is_bounded: bool) -> [f64; 2] {
        [self.lower, self.upper].map(|weight| {
            if is_bounded {
                return 1.0 + 2.0 * (weight - NEGLIGIBLE_WEIGHT).max(0.0);
            }
            let excess = weight.clamp(NEGLIGIBLE_WEIGHT, SATURATION_WEIGHT) - NEGLIGIBLE_WEIGHT;
            1.0 + 3.0 * excess + 25.0 * excess * excess
        })
    }
}
