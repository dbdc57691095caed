//! Tests tuned values against their targets, on seeds that the search did not use.

use crate::{context::StudyContext, say, setup::Setup, shared::search, target::Target};
use itertools::Itertools;
use std::collections::BTreeMap;
use tiltyard_analysis::measure::{Measure, Measures};
use tiltyard_core::Result;
use tiltyard_reports::{Table, Verdict};
use tiltyard_stats::{Attainment, Estimate};

/// The targets' metrics, measured on fresh seeds.
pub(super) struct Confirmation<'a> {
    pub measures: Measures,
    checks: Vec<TargetCheck<'a>>,
    pub match_count: u64,
}

/// One target, with its measurement and verdict.
struct TargetCheck<'a> {
    target: &'a Target,
    measure: Measure,
    attainment: Attainment,
}

impl TargetCheck<'_> {
    fn format_estimate(&self) -> String {
        let kind = self.measure.metric.kind;
        self.measure
            .compute_estimate()
            .map_or("never measured".to_owned(), |estimate| say::format_estimate(kind, estimate))
    }

    fn format_target(&self) -> String {
        self.target.format_range(self.measure.metric.kind)
    }
}

impl<'a> Confirmation<'a> {
    /// Plays up to `match_count` matches of `setup` as a round of `experiment`, and judges each target.
    pub fn play_round(
        context: &mut StudyContext,
        experiment: &str,
        setup: &Setup,
        targets: &'a [Target],
        match_count: u64,
    ) -> Result<Self> {
        let matches = search::play_fresh_seeds(context, experiment, setup.bouts(0..0)?, match_count)?;
        let measures = Measures::from_matches(&matches)?;
        let check_target = |target: &'a Target| {
            let measure = measures.find_metric(&target.name)?.clone();
            let attainment = if measure.compute_estimate().is_some_and(Estimate::supports_verdict) {
                target.to_range().judge_moments(&measure.moments, measure.get_support(), targets.len())
            } else {
                Attainment::Inconclusive
            };
            Ok(TargetCheck { target, measure, attainment })
        };
        let checks = targets.iter().map(check_target).collect::<Result<_>>()?;
        Ok(Self { checks, measures, match_count: matches.plan().matches() })
    }

    /// The worst attainment of any target.
    pub fn get_attainment(&self) -> Attainment {
        self.checks.iter().map(|check| check.attainment).min().unwrap_or(Attainment::Met)
    }

    /// The finding's verdict for [`Confirmation::get_attainment`].
    pub fn get_verdict(&self) -> Verdict {
        select_by_attainment(self.get_attainment(), [Verdict::Healthy, Verdict::Problem, Verdict::Inconclusive])
    }

    /// The estimate of each target's metric.
    pub fn collect_estimates(&self) -> BTreeMap<&str, Estimate> {
        self.checks
            .iter()
            .filter_map(|check| Some((check.target.name.as_str(), check.measure.compute_estimate()?)))
            .collect()
    }

    /// A sentence with each target and its estimate.
    pub fn format_results(&self) -> String {
        let results = self.checks.iter().map(|check| {
            format!("{} is {}, for a target of {}", check.target.name, check.format_estimate(), check.format_target())
        });
        format!("On {} fresh matches, {}.", say::format_count(self.match_count), results.format("; "))
    }

    /// Advice on deciding the inconclusive targets of a run of `run_match_count` matches.
    pub fn format_advice(&self, run_match_count: u64) -> String {
        let estimate_factor = |TargetCheck { target, measure, .. }: &TargetCheck<'_>| {
            target.to_range().estimate_confirmation_factor(&measure.moments, measure.get_support())
        };
        let factor = self.checks.iter().filter_map(estimate_factor).fold(2.0, f64::max);
        format!(
            "Allow about {} matches, or give a wider band.",
            say::format_approximate_count(factor * run_match_count as f64)
        )
    }

    pub fn build_table(&self) -> Table {
        let format_row = |check: &TargetCheck<'_>| {
            let verdict = select_by_attainment(check.attainment, ["met", "not met", "cannot tell"]).to_owned();
            vec![check.target.name.clone(), check.format_target(), check.format_estimate(), verdict]
        };
        let header = ["Metric", "Target", "Confirmed (95% interval)", "Verdict"];
        Table::new("Targets", header, self.checks.iter().map(format_row))
    }
}

pub(super) fn select_by_attainment<T>(attainment: Attainment, [met, not_met, inconclusive]: [T; 3]) -> T {
    match attainment {
        Attainment::Met => met,
        Attainment::NotMet => not_met,
        Attainment::Inconclusive => inconclusive,
    }
}
