//! Finds parameter values that bring several noisy metrics to their targets at once.
//!
//! Each metric has its own model, so a trial gives the sign of each metric's error as well as its size.

mod dimension;
mod gaussian_process;
mod metric_model;
mod objective;
mod penalties;
mod propose;
mod schedule;
mod solution;

pub use dimension::Dimension;

use crate::{Moments, TargetRange};
use metric_model::MetricModel;
use objective::{Acquisition, Objective};
use penalties::LocalPenalties;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use schedule::{Phase, build_schedule};

/// The specification of a tuning run: parameters, targets and seed budget.
pub struct TuningProblem<'a> {
    /// The parameters, at most [`TuningProblem::MAX_DIMENSIONS`].
    pub dimensions: Vec<Dimension>,
    /// Each parameter's baseline value, if known. Among equally good solutions, the one nearest to these is selected.
    pub baseline: Vec<Option<f64>>,
    /// One target for each metric. To maximise a share, set its target to 1.
    pub targets: Vec<TargetRange>,
    /// Whether the game accepts a combination of values. Trials use only accepted combinations.
    pub is_allowed: &'a dyn Fn(&[f64]) -> bool,
    /// The total number of seeds for all trials.
    pub seed_budget: u64,
    /// The number of additional seeds on which the solution will be confirmed. It determines the safety margin inside a
    /// target range.
    pub confirmation_seed_count: u64,
    /// The seed of the tuner's random number generator.
    pub seed: u64,
}

impl TuningProblem<'_> {
    /// The maximum number of parameters that a few hundred trials can model.
    pub const MAX_DIMENSIONS: usize = 32;
}

/// Parameter values to evaluate, on seeds that no other trial uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// One value for each dimension.
    pub values: Vec<f64>,
    /// The number of seeds to play.
    pub seed_count: u64,
}

/// A Bayesian optimiser with an ask/tell interface: [`ask`](Self::ask) for a trial, play it and [`tell`](Self::tell)
/// the result until no trials remain, then call [`answer`](Self::select_solution). The trials are a deterministic function of
/// the results.
pub struct Tuner<'a> {
    problem: TuningProblem<'a>,
    schedule: Vec<(Phase, u64)>,
    /// The baseline values as positions on the unit scale.
    baseline: Vec<Option<f64>>,
    rng: Pcg64Mcg,
    /// The index of the next point of the Sobol sequence.
    sobol_index: u32,
    /// The position of each completed trial.
    trial_positions: Vec<Vec<f64>>,
    models: Vec<MetricModel>,
    penalties: LocalPenalties,
    /// The best position so far, according to the models. Empty until the initial design is complete.
    incumbent: Vec<f64>,
}

impl<'a> Tuner<'a> {
    /// Creates a tuner for `problem`.
    pub fn new(problem: TuningProblem<'a>) -> Self {
        let baseline = problem.dimensions.iter().zip(&problem.baseline);
        Self {
            schedule: build_schedule(problem.dimensions.len() as u64, problem.seed_budget),
            baseline: baseline.map(|(dimension, value)| value.map(|value| dimension.encode_value(value))).collect(),
            rng: Pcg64Mcg::seed_from_u64(problem.seed),
            sobol_index: 0,
            trial_positions: Vec::new(),
            models: problem.targets.iter().map(|&target| MetricModel::new(target, &problem.dimensions)).collect(),
            penalties: LocalPenalties::default(),
            incumbent: Vec::new(),
            problem,
        }
    }

    /// Returns the next trial, or `None` if the seed budget is exhausted or no allowed values were found.
    pub fn ask(&mut self) -> Option<Trial> {
        let &(phase, seeds) = self.schedule.get(self.trial_positions.len())?;
        let position = match phase {
            Phase::InitialDesign if self.trial_positions.is_empty() => {
                let baseline: Option<Vec<f64>> = self.baseline.iter().copied().collect();
                baseline.filter(|baseline| self.is_position_allowed(baseline)).or_else(|| self.pick_design_point())?
            }
            Phase::InitialDesign => self.pick_design_point().unwrap_or_else(|| self.trial_positions[0].clone()),
            _ => self.propose_position(phase),
        };
        Some(Trial { values: self.convert_to_values(&position), seed_count: seeds })
    }

    /// Records a trial's measurements, one for each target.
    pub fn tell(&mut self, trial: &Trial, measurements: &[Moments]) {
        let positions = self.problem.dimensions.iter().zip(&trial.values);
        self.trial_positions.push(positions.map(|(dimension, &value)| dimension.encode_value(value)).collect());
        self.models.iter_mut().zip(measurements).for_each(|(model, &measurements)| model.record_trial(measurements));
        if self.schedule.get(self.trial_positions.len()).is_some_and(|&(next, _)| next == Phase::InitialDesign) {
            return;
        }
        let is_first_fit = self.incumbent.is_empty();
        let hyperparameter_steps =
            if is_first_fit { 25 } else { 6 * usize::from(self.trial_positions.len().is_multiple_of(8)) };
        let refinement_count =
            self.schedule.iter().take(self.trial_positions.len()).filter(|(phase, _)| *phase == Phase::Refine).count();
        let predicts_success =
            refinement_count > 0 && !self.has_stagnated() && !self.models.iter().any(MetricModel::has_discontinuity);
        for model in &mut self.models {
            if is_first_fit {
                model.calibrate_scale();
            }
            let predicted_success = refinement_count >= 4 && !model.is_off_target(&self.incumbent);
            model.refit_process(&self.trial_positions, self.problem.confirmation_seed_count, hyperparameter_steps);
            if predicted_success && model.detect_discontinuity() {
                model.refit_process(&self.trial_positions, self.problem.confirmation_seed_count, 25);
            }
        }
        if is_first_fit {
            self.incumbent = self.trial_positions[0].clone();
        }
        self.penalties.record_trial(
            &self.models,
            self.trial_positions.len(),
            predicts_success.then_some(&self.incumbent),
        );
        let is_early = self.schedule.get(self.trial_positions.len()).is_some_and(|&(next, _)| next == Phase::Explore);
        self.incumbent = self.minimize_objective(Acquisition::ExpectedLoss, &self.baseline.clone(), is_early);
    }

    /// Whether the models predict with confidence that even the incumbent misses a target.
    fn has_stagnated(&self) -> bool {
        self.models.iter().any(|model| model.is_off_target(&self.incumbent))
    }

    fn build_objective<'b>(
        &'b self,
        acquisition: Acquisition,
        anchor: &'b [Option<f64>],
        anchor_weight: f64,
        is_allowed: &'b dyn Fn(&[f64]) -> bool,
    ) -> Objective<'b> {
        Objective {
            dimensions: &self.problem.dimensions,
            models: &self.models,
            penalties: &self.penalties,
            acquisition,
            anchor,
            anchor_weight,
            is_allowed,
        }
    }

    fn is_position_allowed(&self, position: &[f64]) -> bool {
        (self.problem.is_allowed)(&self.convert_to_values(position))
    }

    /// Converts a position to parameter values. Baseline values are returned without rounding.
    fn convert_to_values(&self, position: &[f64]) -> Vec<f64> {
        let convert_axis = |(axis, dimension): (usize, &Dimension)| match self.problem.baseline[axis] {
            Some(baseline) if self.baseline[axis] == Some(position[axis]) => dimension.clamp(baseline),
            _ => dimension.decode_position(position[axis]),
        };
        self.problem.dimensions.iter().enumerate().map(convert_axis).collect()
    }
}
