//! Runs the tuner on an arena, for `tune` and `exploit`.

use super::space::ParameterSpace;
use crate::{
    charts::{ChartData, EstimateRow, Grouping},
    context::{StudyContext, distribute_seeds},
    say,
    setup::Setup,
    target::Target,
};
use rand::RngExt;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{Error, Purpose, Result, Seed, Values};
use tiltyard_reports::{Axis, Chart, Scale};
use tiltyard_runner::{Bout, Matches};
use tiltyard_stats::{Moments, Tuner, TuningProblem};

/// The column of the table of estimates that holds a trial's number, counted from 1.
const TRIAL_COLUMN: &str = "trial";

/// The definition of a parameter search.
pub struct Search<'a> {
    /// The baseline rules and players.
    pub setup: &'a Setup,
    pub space: &'a ParameterSpace,
    pub targets: &'a [Target],
    /// If given, only line-ups with this player are played.
    pub player: Option<&'a str>,
    /// The experiment name of the trials' rounds.
    pub experiment: &'a str,
}

/// The unconfirmed result of a search.
pub struct SearchResult {
    pub best: Values,
    /// Each trial's estimate of each target's metric.
    pub trial_rows: Vec<EstimateRow>,
    /// For each target, the metric's value in each trial that measured it.
    trial_values: Vec<Vec<f64>>,
}

impl Search<'_> {
    /// The line-ups under `values`, with one seed each.
    pub fn build_bouts(&self, values: &Values) -> Result<Vec<Bout>> {
        let mut bouts = self.setup.with_values(values)?.bouts(0..1)?;
        let is_seated = |bout: &Bout, label: &str| bout.fixture.players.iter().any(|player| player.label == label);
        bouts.retain(|bout| self.player.is_none_or(|label| is_seated(bout, label)));
        Ok(bouts)
    }

    /// The number of matches on one seed, under the baseline rules.
    pub fn count_matches_per_seed(&self) -> Result<u64> {
        Ok(self.build_bouts(&Values::new())?.iter().map(Bout::count_matches).sum())
    }

    /// Searches with up to `search_matches`, for values that will be confirmed on `confirmation_matches` more.
    pub fn run_trials(
        &self,
        context: &mut StudyContext,
        search_matches: u64,
        confirmation_matches: u64,
    ) -> Result<SearchResult> {
        // A user's game declares no metrics, so a target that this many trials never reported is an unknown name.
        const TRIALS_BEFORE_NAME_CHECK: usize = 12;
        let matches_per_seed = self.count_matches_per_seed()?;
        let is_allowed = |point: &[f64]| self.build_bouts(&self.space.decode_point(point)).is_ok();
        let mut tuner = Tuner::new(TuningProblem {
            dimensions: self.space.to_dimensions(),
            baseline: self.space.encode_baseline(),
            targets: self.targets.iter().map(Target::to_range).collect(),
            is_allowed: &is_allowed,
            seed_budget: search_matches / matches_per_seed,
            confirmation_seed_count: confirmation_matches / matches_per_seed,
            seed: Seed::of_run(self.setup.seed, get_next_seed_index(context)).stream(Purpose::Study).random(),
        });
        let mut trial_rows = Vec::new();
        let mut trial_values = vec![Vec::new(); self.targets.len()];
        let mut reported = Measures::default();
        let mut trial_count = 0;
        while let Some(trial) = tuner.ask() {
            trial_count += 1;
            let values = self.space.decode_point(&trial.values);
            let bouts = self.build_bouts(&values)?;
            let matches = play_fresh_seeds(context, self.experiment, bouts, trial.seed_count * matches_per_seed)?;
            let measures = Measures::from_matches(&matches)?;
            let get_moments = |target: &Target| measures.metrics.get(&target.name).map(|measure| measure.moments);
            let moments: Vec<Moments> =
                self.targets.iter().map(|target| get_moments(target).unwrap_or_default()).collect();
            tuner.tell(&trial, &moments);
            for (target, measured) in self.targets.iter().zip(&mut trial_values) {
                if let Some(estimate) = measures.get(&target.name) {
                    let row = EstimateRow::from_metric(&measures.metrics[&target.name].metric, &measures, estimate);
                    trial_rows.push(row.with_parameters(&values).with_parameter(TRIAL_COLUMN, trial_count));
                    measured.push(estimate.value);
                }
            }
            reported.metrics.extend(measures.metrics);
            if trial_count == TRIALS_BEFORE_NAME_CHECK {
                self.targets.iter().try_for_each(|target| reported.find_metric(&target.name).map(drop))?;
            }
        }
        let best = tuner.select_solution().ok_or_else(|| self.build_infeasibility_error())?;
        Ok(SearchResult { best: self.space.decode_point(&best), trial_rows, trial_values })
    }

    /// The error for ranges in which the game accepts no values, with the game's reason at their midpoint.
    fn build_infeasibility_error(&self) -> Error {
        let midpoint: Vec<f64> =
            self.space.to_dimensions().iter().map(|dimension| dimension.compute_quantile(0.5)).collect();
        let values = self.space.decode_point(&midpoint);
        let message = "the game refuses nearly all values in these ranges; change them";
        match self.build_bouts(&values) {
            Ok(_) => Error::invalid_input(message),
            Err(cause) => cause.with_context(format_args!("{message}. At {}", say::format_values(&values))),
        }
    }
}

impl SearchResult {
    /// A chart for each target, from `trials`, the table's [`SearchResult::trial_rows`]. `confirmed` has the metrics.
    pub fn build_charts(&self, trials: &ChartData, targets: &[Target], confirmed: &Measures) -> Vec<Chart> {
        let build_chart = |(target, values): (&Target, &Vec<f64>)| {
            let metric = &confirmed.metrics.get(&target.name).filter(|_| !values.is_empty())?.metric;
            // An unbounded side of the band extends to the most extreme trial.
            let values = values.iter().copied();
            let low = if target.low.is_finite() { target.low } else { values.clone().fold(target.high, f64::min) };
            let high = if target.high.is_finite() { target.high } else { values.fold(target.low, f64::max) };
            Some(Chart::new(
                format!("trials-{}", target.name),
                format!("The search for {}", target.name),
                "Small trials sample the ranges first. Larger ones then converge on the answer.",
                trials.filter_full_names([&target.name]).build_lines(
                    TRIAL_COLUMN,
                    Axis::new(TRIAL_COLUMN, Scale::Linear),
                    say::create_metric_axis(&target.name, metric).guided("target", low, high),
                    Grouping::single(&target.name),
                ),
            ))
        };
        targets.iter().zip(&self.trial_values).filter_map(build_chart).collect()
    }
}

/// Plays `bouts` as a round of `experiment`, on as many unused seeds as fit in `match_count`, and at least one.
pub fn play_fresh_seeds(
    context: &mut StudyContext,
    experiment: &str,
    bouts: Vec<Bout>,
    match_count: u64,
) -> Result<Matches> {
    let matches_per_seed: u64 = bouts.iter().map(|bout| bout.rotations as u64).sum();
    let bouts = distribute_seeds(bouts, get_next_seed_index(context), match_count - match_count % matches_per_seed);
    let matches = context.play_round(bouts)?;
    context.name_last_round(experiment);
    Ok(matches)
}

/// A sentence, with a leading space, on the parameters `names` that a search left at a bound. Empty if there are none.
pub fn describe_values_at_bounds(names: &[String]) -> String {
    match names {
        [] => String::new(),
        [name] => format!(" {name} is at an end of its range, and values beyond it were not tried."),
        _ => {
            format!(" {} are at ends of their ranges, and values beyond them were not tried.", say::format_list(names))
        }
    }
}

fn get_next_seed_index(context: &StudyContext) -> u64 {
    context.rounds().last().and_then(|round| round.plan().bouts.first()).map_or(0, |bout| bout.seeds.end)
}
