//! Components that several studies and the audit share.

pub mod duplicates;
pub mod grid;
pub mod rankings;
pub mod search;
pub mod space;
pub mod standings;

use tiltyard_analysis::measure::Measure;
use tiltyard_stats::Estimate;

/// Removes the interval of an estimate from too few seeds for a verdict, so that no comparison with it succeeds.
pub fn require_min_seeds(estimate: Estimate) -> Estimate {
    if estimate.supports_verdict() { estimate } else { Estimate::without_interval(estimate.value, estimate.n) }
}

/// Estimates `measure` at `confidence`, without an interval unless its 95% estimate supports a verdict.
pub fn estimate_for_verdict(measure: &Measure, confidence: f64) -> Option<Estimate> {
    let estimate = require_min_seeds(measure.compute_estimate()?);
    if estimate.has_interval() {
        measure.moments.estimate_with_confidence(measure.get_support(), confidence)
    } else {
        Some(estimate)
    }
}
