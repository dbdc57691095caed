//! Estimates and classifies the effect of a patch on each metric.

use crate::{say, shared::require_min_seeds};
use itertools::Itertools;
use serde::Serialize;
use tiltyard_analysis::measure::{self, Measures};
use tiltyard_core::{Metric, MetricKind, Result};
use tiltyard_runner::Matches;
use tiltyard_stats::{
    CONFIDENCE, Estimate, compute_corrected_confidence, compute_wilson_interval, estimate_required_seeds,
};

/// The equivalence margin: absolute for a share, and relative to the larger value for any other metric.
pub(super) const NEGLIGIBLE_CHANGE: f64 = 0.03;

/// The sign of a statistically significant change.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Direction {
    Up,
    Down,
    Inconclusive,
}

/// The effect of the patch on one metric.
#[derive(Serialize)]
pub(super) struct MetricChange {
    #[serde(skip)]
    pub metric: Metric,
    #[serde(flatten)]
    pub change: Estimate,
    pub verdict: Direction,
    /// The interval that decides the verdict. The intervals of all metrics are simultaneous at 95%.
    corrected: Estimate,
    /// Whether the size of the change, or the share of seeds that it affects, is within [`NEGLIGIBLE_CHANGE`].
    #[serde(rename = "steady")]
    pub is_negligible: bool,
    /// Whether every seed gave the same value on both sides.
    #[serde(skip)]
    pub is_identical: bool,
    pub before: Estimate,
    pub after: Estimate,
}

/// The change in every metric that both sides measured: the scores first, and then by descending relative size.
///
/// `get_side` maps a bout's index to 0 before the patch and 1 after it.
pub(super) fn compute_changes(
    matches: &Matches,
    get_side: impl Fn(usize) -> Option<usize>,
    before: &Measures,
    after: &Measures,
) -> Result<Vec<MetricChange>> {
    let changes = measure::compute_changes(matches, get_side)?;
    let confidence = compute_corrected_confidence(changes.values().filter(|(_, change)| !change.is_zero()).count());
    let changes = changes.into_iter().filter_map(|(name, (metric, change))| {
        let before = before.get(&name)?;
        let after = after.get(&name)?;
        let seed_count = before.n.min(after.n);
        let estimate_change = |confidence| {
            require_min_seeds(Estimate {
                n: seed_count,
                ..change.estimate_with_confidence(measure::get_support(metric.kind), confidence)
            })
        };
        let corrected = estimate_change(confidence);
        let verdict = match corrected {
            Estimate { low, .. } if low > 0.0 => Direction::Up,
            Estimate { high, .. } if high < 0.0 => Direction::Down,
            _ => Direction::Inconclusive,
        };
        let is_identical = change.is_zero();
        // A metric with no interval on either side has too few events to show a change.
        let is_measured = before.has_interval() || after.has_interval();
        let is_rare = is_identical && is_measured && is_enough_identical_seeds(seed_count);
        let is_small = corrected.high.max(-corrected.low) <= NEGLIGIBLE_CHANGE * compute_scale(&metric, before, after);
        let change = estimate_change(CONFIDENCE);
        let is_negligible = is_rare || is_small;
        Some(MetricChange { metric, change, verdict, corrected, is_negligible, is_identical, before, after })
    });
    let compute_magnitude = |change: &MetricChange| change.to_relative().value.abs();
    let changes = changes.sorted_by(|left, right| compute_magnitude(right).total_cmp(&compute_magnitude(left)));
    Ok(changes.sorted_by_key(|change| say::get_display_rank(&change.metric.name)).collect())
}

/// Whether `seed_count` unchanged seeds show that a patch affects at most [`NEGLIGIBLE_CHANGE`] of all seeds.
pub(super) fn is_enough_identical_seeds(seed_count: u64) -> bool {
    compute_wilson_interval(0, seed_count, CONFIDENCE).high <= NEGLIGIBLE_CHANGE
}

/// The denominator of a relative change: 1 for a share, and otherwise the larger magnitude of the two values.
fn compute_scale(metric: &Metric, before: Estimate, after: Estimate) -> f64 {
    let larger = before.value.abs().max(after.value.abs());
    if metric.kind == MetricKind::Share || larger == 0.0 { 1.0 } else { larger }
}

impl MetricChange {
    /// The corrected change, divided by the metric's scale.
    pub fn to_relative(&self) -> Estimate {
        self.corrected.map(|change| change / compute_scale(&self.metric, self.before, self.after))
    }

    /// The corrected change, with its interval and unit.
    pub fn format_change(&self) -> String {
        let unit = if self.metric.kind == MetricKind::Share { "" } else { &self.metric.unit };
        format!("{} {unit}", say::format_change(self.metric.kind, self.corrected)).trim_end().to_owned()
    }

    pub fn format_verdict(&self) -> &'static str {
        match self.verdict {
            Direction::Up => "rose",
            Direction::Down => "fell",
            Direction::Inconclusive if self.is_negligible => "did not move",
            Direction::Inconclusive => "needs more matches",
        }
    }

    /// The approximate factor by which the match count must grow to show a change, or that any change is negligible.
    pub fn estimate_sample_factor(&self) -> Option<f64> {
        let relative = self.to_relative();
        let thresholds = [0.0, NEGLIGIBLE_CHANGE.copysign(relative.value)];
        let seed_count =
            thresholds.into_iter().filter_map(|threshold| estimate_required_seeds(relative, threshold)).min()?;
        Some(seed_count as f64 / relative.n as f64)
    }
}
