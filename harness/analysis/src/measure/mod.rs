//! Converts match rows to estimates. All matches on one seed are summed first, because the seed is the independent
//! unit.

mod changes;
mod seeds;
mod slot_mapping;
mod slots;

pub use {
    changes::compute_changes,
    seeds::{SeedTallies, for_each_seed_tally},
    slot_mapping::get_score_metrics,
    slots::{SlotKey, Slots},
};

use std::collections::BTreeMap;
use tiltyard_core::{Error, Metric, MetricKind, Result};
use tiltyard_runner::Matches;
use tiltyard_stats::{Estimate, Moments, Support};

/// One metric, accumulated over many seeds.
#[derive(Clone, Debug)]
pub struct Measure {
    /// The metric's declaration, with its full name.
    pub metric: Metric,
    /// The running sums of the metric over seeds.
    pub moments: Moments,
}

impl Measure {
    /// Returns the set of values that the metric can take.
    pub fn get_support(&self) -> Support {
        get_support(self.metric.kind)
    }

    /// Estimates the metric with a 95% interval. Returns `None` if no match measured it.
    ///
    /// A metric without a declared scale has no interval until the sample [indicates](Moments::has_observed_scale) one:
    /// if it is 0 on every seed, a rare value of any size may have been missed.
    pub fn compute_estimate(&self) -> Option<Estimate> {
        let estimate = self.moments.estimate(self.get_support())?;
        let has_scale = has_declared_scale(&self.metric) || self.moments.has_observed_scale();
        Some(if has_scale { estimate } else { Estimate::without_interval(estimate.value, estimate.n) })
    }
}

/// Whether `metric` has a unit. A metric that an external program reports has none, and its kind is only inferred from
/// the values observed so far.
fn has_declared_scale(metric: &Metric) -> bool {
    !metric.unit.is_empty()
}

/// Converts a metric's kind to the equivalent [`Support`].
pub fn get_support(kind: MetricKind) -> Support {
    match kind {
        MetricKind::Share => Support::Share,
        MetricKind::Amount => Support::Amount,
        MetricKind::Signed => Support::Signed,
    }
}

/// Every metric of one group of bouts.
#[derive(Clone, Debug, Default)]
pub struct Measures {
    /// The metrics by full name, such as `draws` or `score.rusher`.
    pub metrics: BTreeMap<String, Measure>,
    /// The head-to-head scores by (player, opponent), in both orders.
    pub pairs: BTreeMap<(String, String), Moments>,
}

impl Measures {
    /// Measures all bouts together.
    ///
    /// # Errors
    /// If the matches cannot be read.
    pub fn from_matches(matches: &Matches) -> Result<Self> {
        Ok(Self::from_groups(matches, 1, |_| Some(0))?.remove(0))
    }

    /// Measures `group_count` groups of bouts. `get_group` maps a bout index to its group.
    ///
    /// # Errors
    /// If the matches cannot be read.
    pub fn from_groups(
        matches: &Matches,
        group_count: usize,
        get_group: impl Fn(usize) -> Option<usize>,
    ) -> Result<Vec<Self>> {
        let mut sums = vec![Vec::<Moments>::new(); group_count];
        let slots = for_each_seed_tally(matches, get_group, |seed| {
            for &group in seed.groups {
                let sums = &mut sums[group];
                let tallies = seed.get_group_tallies(group);
                sums.resize(tallies.len(), Moments::default());
                sums.iter_mut().zip(tallies).for_each(|(moments, tally)| moments.add_seed(tally.sum, tally.count));
            }
        })?;
        let build_measures = |sums: Vec<Moments>| {
            let mut measures = Self::default();
            for (slot, (key, metric)) in slots.iter().enumerate() {
                let moments = sums.get(slot).copied().unwrap_or_default();
                match key.clone() {
                    SlotKey::Metric(name) => {
                        drop(measures.metrics.insert(name, Measure { metric: metric.clone(), moments }))
                    }
                    SlotKey::Pair(player, opponent) => drop(measures.pairs.insert((player, opponent), moments)),
                }
            }
            measures
        };
        Ok(sums.into_iter().map(build_measures).collect())
    }

    /// Returns the estimate of `metric`, or `None` if it is unknown or no match measured it.
    pub fn get(&self, metric: &str) -> Option<Estimate> {
        self.metrics.get(metric)?.compute_estimate()
    }

    /// Looks up a metric by a name that the user gave.
    ///
    /// # Errors
    /// If there is no such metric. The message suggests the most similar name.
    pub fn find_metric(&self, metric: &str) -> Result<&Measure> {
        self.metrics.get(metric).ok_or_else(|| Error::unknown_name("metric", metric, self.metrics.keys()))
    }

    /// Estimates the score of `player` against `opponent`. Returns `None` if they played no match.
    pub fn estimate_pair_score(&self, player: &str, opponent: &str) -> Option<Estimate> {
        self.pairs.get(&(player.to_owned(), opponent.to_owned()))?.estimate(Support::Share)
    }

    /// Estimates every measured metric, by name, as in a summary's `metrics`.
    pub fn collect_estimates(&self) -> BTreeMap<&str, Estimate> {
        self.metrics.iter().filter_map(|(name, measure)| Some((name.as_str(), measure.compute_estimate()?))).collect()
    }
}
