//! The objective function over the models' predictions, and its minimisation. It plays no matches.

use super::Dimension;
use super::metric_model::MetricModel;
use super::penalties::LocalPenalties;
use nalgebra::{DMatrix, DVector};

/// How the objective treats the models' uncertainty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Acquisition {
    /// The expected squared residual, which penalises uncertainty. Used to select the solution.
    ExpectedLoss,
    /// The squared residual after reducing its magnitude by this many standard deviations. Used for exploration.
    Optimistic(f64),
}

/// A least-squares objective: the metrics' residuals, the distance from an anchor, and the local penalties.
pub(super) struct Objective<'a> {
    pub dimensions: &'a [Dimension],
    pub models: &'a [MetricModel],
    pub penalties: &'a LocalPenalties,
    pub acquisition: Acquisition,
    /// The position from which distance is penalised, for each dimension that has one.
    pub anchor: &'a [Option<f64>],
    /// The cost of moving one parameter across its whole range.
    pub anchor_weight: f64,
    pub is_allowed: &'a dyn Fn(&[f64]) -> bool,
}

impl Objective<'_> {
    fn compute_residuals(&self, position: &[f64]) -> DVector<f64> {
        let metric_residuals = self.models.iter().flat_map(|model| {
            let (residual, deviation) = model.predict_residual(position);
            match self.acquisition {
                Acquisition::ExpectedLoss => [residual, deviation],
                Acquisition::Optimistic(deviations) => {
                    [(residual.abs() - deviations * deviation).max(0.0).copysign(residual), 0.0]
                }
            }
        });
        let anchor_residuals =
            self.dimensions.iter().zip(position).zip(self.anchor).map(|((dimension, &coordinate), anchor)| {
                anchor.map_or(0.0, |anchor| self.anchor_weight.sqrt() * dimension.compute_distance(coordinate, anchor))
            });
        DVector::from_vec(
            metric_residuals
                .chain(anchor_residuals)
                .chain(self.penalties.compute_residuals(self.dimensions, position))
                .collect(),
        )
    }

    pub fn compute_cost(&self, position: &[f64]) -> f64 {
        self.compute_residuals(position).norm_squared()
    }

    /// Locally optimises the `start_count` allowed candidates of lowest cost, and returns the best allowed position
    /// found.
    pub fn find_minimum(&self, candidates: Vec<Vec<f64>>, start_count: usize) -> Option<Vec<f64>> {
        let rank_positions = |positions: Vec<Vec<f64>>| {
            let mut costed: Vec<_> =
                positions.into_iter().map(|position| (self.compute_cost(&position), position)).collect();
            costed.sort_by(|left, right| left.0.total_cmp(&right.0));
            costed.dedup();
            costed.into_iter().map(|(_, position)| position).filter(|position| (self.is_allowed)(position))
        };
        let starts: Vec<_> = rank_positions(candidates).take(start_count).collect();
        rank_positions(starts.into_iter().flat_map(|start| [self.optimize_locally(start.clone()), start]).collect())
            .next()
    }

    /// Optimises with integers relaxed to real numbers, rounds them, and then re-optimises the real parameters.
    pub fn optimize_locally(&self, start: Vec<f64>) -> Vec<f64> {
        let relaxed = self.run_levenberg_marquardt(start, |dimension| !matches!(dimension, Dimension::Choice(_)));
        let rounded: Vec<f64> = self
            .dimensions
            .iter()
            .zip(&relaxed)
            .map(|(dimension, &coordinate)| dimension.snap_position(coordinate))
            .collect();
        if rounded == relaxed {
            rounded
        } else {
            self.run_levenberg_marquardt(rounded, |dimension| matches!(dimension, Dimension::Real(..)))
        }
    }

    /// Takes Levenberg-Marquardt steps within the unit box, along the dimensions for which `is_free` is true.
    fn run_levenberg_marquardt(&self, mut position: Vec<f64>, is_free: impl Fn(Dimension) -> bool) -> Vec<f64> {
        const MAX_STEPS: usize = 12;
        const DIFFERENCE_STEP: f64 = 1e-5;
        let mut residuals = self.compute_residuals(&position);
        let mut damping = 1e-2;
        for _ in 0..MAX_STEPS {
            let mut jacobian = DMatrix::zeros(residuals.len(), position.len());
            for axis in (0..position.len()).filter(|&axis| is_free(self.dimensions[axis])) {
                let mut displaced = position.clone();
                displaced[axis] += DIFFERENCE_STEP;
                let derivative = (self.compute_residuals(&displaced) - &residuals) / DIFFERENCE_STEP;
                let blocking_bound = if derivative.dot(&residuals) > 0.0 { 0.0 } else { 1.0 };
                if position[axis] != blocking_bound {
                    jacobian.set_column(axis, &derivative);
                }
            }
            let hessian = jacobian.tr_mul(&jacobian);
            let gradient = jacobian.tr_mul(&residuals);
            let cost = residuals.norm_squared();
            let improved = (0..8).find_map(|_| {
                damping *= 5.0;
                let damped = &hessian + DMatrix::identity(position.len(), position.len()) * damping;
                let step = damped.cholesky()?.solve(&gradient);
                let next: Vec<f64> =
                    position.iter().zip(&step).map(|(coordinate, step)| (coordinate - step).clamp(0.0, 1.0)).collect();
                let next_residuals = self.compute_residuals(&next);
                (next_residuals.norm_squared() < cost).then_some((next, next_residuals))
            });
            let Some(improved) = improved else { break };
            (position, residuals) = improved;
            damping /= 25.0;
            if residuals.norm_squared() > 0.999 * cost {
                break;
            }
        }
        position
    }
}
