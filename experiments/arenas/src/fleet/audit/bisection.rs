//! Bisection for a break-even ratio, with a noisy predicate.

use super::sampler::TrialContext;
use crate::censored::CensoredEstimate;
use rand::RngExt;
use std::ops::RangeInclusive;
use tiltyard_core::Result;

/// Runs one search, on a logarithmic scale, for the ratio in `range` up to which `is_below_threshold` is true.
///
/// If the predicate has the same result at every split point and at the nearer end of `range`, the result is a bound.
pub(super) fn find_threshold(
    range: RangeInclusive<f64>,
    context: &mut TrialContext,
    mut is_below_threshold: impl FnMut(f64, &mut TrialContext) -> Result<bool>,
) -> Result<CensoredEstimate> {
    const SPLIT_COUNT: usize = 9;
    let (min_ratio, max_ratio) = range.into_inner();
    let mut low = min_ratio;
    let mut high = max_ratio;
    for _ in 0..SPLIT_COUNT {
        // Jittering the split point turns the discretisation error into variance, which the interval then includes.
        let split = low * (high / low).powf(context.rng.random_range(0.45..0.55));
        if is_below_threshold(split, context)? { low = split } else { high = split }
    }
    Ok(if low == min_ratio && !is_below_threshold(min_ratio, context)? {
        CensoredEstimate::from_upper_bound(min_ratio)
    } else if high == max_ratio && is_below_threshold(max_ratio, context)? {
        CensoredEstimate::from_lower_bound(max_ratio)
    } else {
        CensoredEstimate::from_value((low * high).sqrt())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threshold_outside_the_range_gives_a_bound() {
        let search = |threshold: f64| {
            find_threshold(0.05..=20.0, &mut TrialContext::new(1, 0), |ratio, _| Ok(ratio < threshold)).unwrap()
        };
        assert_eq!(search(0.001), CensoredEstimate::from_upper_bound(0.05));
        assert_eq!(search(25.0), CensoredEstimate::from_lower_bound(20.0));
        for threshold in [0.0501, 1.7, 19.99] {
            let result = search(threshold);
            assert!(!result.is_censored() && (result.clamped.value / threshold - 1.0).abs() < 0.015, "{result:?}");
        }
    }
}
