//! A Gaussian-process model of one metric's response (Rasmussen and Williams, 2006, chapters 2 and 5).

use super::Dimension;
use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

/// One trial's result for one metric.
#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub position: Vec<f64>,
    pub value: f64,
    pub variance: f64,
}

/// A Gaussian process with a Matérn 5/2 kernel and one length scale for each parameter, for values of order 1.
#[derive(Clone, Debug)]
pub(super) struct GaussianProcess {
    dimensions: Vec<Dimension>,
    /// The logarithms of each length scale, the amplitude and the nugget (the noise in addition to sampling error).
    log_hyperparameters: Vec<f64>,
    samples: Vec<Sample>,
    prior_mean: f64,
    inverse_squared_lengths: Vec<f64>,
    cholesky_factor: DMatrix<f64>,
    weights: DVector<f64>,
}

/// A normal prior on the logarithm of a hyperparameter, with hard limits.
struct Prior {
    mean: f64,
    deviation: f64,
    limits: (f64, f64),
}

/// A length scale may be from 1% of a parameter's range to so long that the parameter has no effect.
const LENGTH_SCALE_PRIOR: Prior = Prior { mean: 0.0, deviation: 1.5, limits: (-5.0, 5.0) };
const AMPLITUDE_PRIOR: Prior = Prior { mean: -1.0, deviation: 1.0, limits: (-6.0, 2.5) };
/// The lower limit keeps the covariance invertible for a deterministic game. The upper limit prevents a discontinuity
/// from being fitted as noise, which would smooth the whole model.
const NUGGET_PRIOR: Prior = Prior { mean: -6.0, deviation: 2.0, limits: (-8.5, -4.0) };

impl GaussianProcess {
    pub fn new(dimensions: &[Dimension]) -> Self {
        let mut process = Self {
            dimensions: dimensions.to_vec(),
            log_hyperparameters: Vec::new(),
            samples: Vec::new(),
            prior_mean: 0.0,
            inverse_squared_lengths: Vec::new(),
            cholesky_factor: DMatrix::zeros(0, 0),
            weights: DVector::zeros(0),
        };
        process.log_hyperparameters = process.iter_priors().map(|prior| prior.mean).collect();
        process
    }

    fn iter_priors(&self) -> impl Iterator<Item = &'static Prior> + use<> {
        std::iter::repeat_n(&LENGTH_SCALE_PRIOR, self.dimensions.len()).chain([&AMPLITUDE_PRIOR, &NUGGET_PRIOR])
    }

    /// Computes the signal variance and the nugget variance.
    fn compute_variances(&self) -> [f64; 2] {
        [0, 1].map(|index| (2.0 * self.log_hyperparameters[self.dimensions.len() + index]).exp())
    }

    /// Fits the process to `samples`, after `step_count` Rprop steps (Riedmiller) on the hyperparameters' posterior.
    pub fn fit_samples(&mut self, samples: Vec<Sample>, step_count: usize) {
        self.prior_mean = samples.iter().map(|sample| sample.value).sum::<f64>() / samples.len().max(1) as f64;
        self.samples = samples;
        let mut step_sizes = vec![0.25_f64; self.log_hyperparameters.len()];
        for step in 0..=step_count {
            let cholesky = self.solve_weights();
            if step == step_count {
                self.cholesky_factor = cholesky.unpack();
                break;
            }
            let gradient = self.compute_gradient(&cholesky.inverse());
            let priors = self.iter_priors();
            for (((log_value, step_size), derivative), prior) in
                self.log_hyperparameters.iter_mut().zip(&mut step_sizes).zip(gradient).zip(priors)
            {
                let derivative = derivative - (*log_value - prior.mean) / prior.deviation.powi(2);
                *step_size = (*step_size * if derivative * *step_size >= 0.0 { 1.2 } else { -0.5 }).clamp(-0.7, 0.7);
                *log_value = (*log_value + *step_size).clamp(prior.limits.0, prior.limits.1);
            }
        }
    }

    fn solve_weights(&mut self) -> Cholesky<f64, Dyn> {
        self.inverse_squared_lengths = self.log_hyperparameters[..self.dimensions.len()]
            .iter()
            .map(|log_value| (-2.0 * log_value).exp())
            .collect();
        let [signal_variance, nugget_variance] = self.compute_variances();
        let samples = &self.samples;
        let lower = DMatrix::from_fn(samples.len(), samples.len(), |i, j| match i.cmp(&j) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => signal_variance + nugget_variance + samples[i].variance,
            std::cmp::Ordering::Greater => {
                signal_variance
                    * compute_matern_kernel(self.compute_scaled_distance(&samples[i].position, &samples[j].position))
            }
        });
        // The nugget on the diagonal exceeds any rounding error, so the matrix is positive definite.
        let cholesky = Cholesky::new_unchecked(lower);
        self.weights = cholesky.solve(&DVector::from_fn(samples.len(), |i, _| samples[i].value - self.prior_mean));
        cholesky
    }

    /// Computes the gradient of the log marginal likelihood with respect to the log hyperparameters.
    fn compute_gradient(&self, inverse: &DMatrix<f64>) -> Vec<f64> {
        let [signal_variance, nugget_variance] = self.compute_variances();
        let mut gradient = vec![0.0; self.dimensions.len()];
        let mut amplitude_derivative = 0.0;
        let mut nugget_derivative = 0.0;
        for (i, first) in self.samples.iter().enumerate() {
            let compute_sensitivity = |j: usize| self.weights[i] * self.weights[j] - inverse[(j, i)];
            amplitude_derivative += compute_sensitivity(i) * signal_variance;
            nugget_derivative += compute_sensitivity(i) * nugget_variance;
            for (j, second) in self.samples[..i].iter().enumerate() {
                let distance = self.compute_scaled_distance(&first.position, &second.position);
                amplitude_derivative +=
                    2.0 * compute_sensitivity(j) * signal_variance * compute_matern_kernel(distance);
                let length_factor =
                    compute_sensitivity(j) * signal_variance * 5.0 / 3.0 * (1.0 + distance) * (-distance).exp();
                let squared_distances = self.compute_squared_distances(&first.position, &second.position);
                gradient
                    .iter_mut()
                    .zip(squared_distances)
                    .for_each(|(derivative, squared_distance)| *derivative += length_factor * squared_distance);
            }
        }
        gradient.extend([amplitude_derivative, nugget_derivative]);
        gradient
    }

    fn compute_squared_distances(&self, first: &[f64], second: &[f64]) -> impl Iterator<Item = f64> {
        let scaled = self.dimensions.iter().zip(&self.inverse_squared_lengths);
        scaled
            .zip(first.iter().zip(second))
            .map(|((dimension, scale), (&a, &b))| dimension.compute_distance(a, b).powi(2) * scale)
    }

    /// Computes the distance in length scales, multiplied by √5.
    fn compute_scaled_distance(&self, first: &[f64], second: &[f64]) -> f64 {
        (5.0 * self.compute_squared_distances(first, second).sum::<f64>()).sqrt()
    }

    /// Predicts the posterior mean and standard deviation at `position`.
    pub fn predict_value(&self, position: &[f64]) -> (f64, f64) {
        let [signal_variance, _] = self.compute_variances();
        let covariances = self.samples.iter().map(|sample| {
            signal_variance * compute_matern_kernel(self.compute_scaled_distance(position, &sample.position))
        });
        let mut covariances = DVector::from_iterator(self.samples.len(), covariances);
        let mean = self.prior_mean + covariances.dot(&self.weights);
        self.cholesky_factor.solve_lower_triangular_unchecked_mut(&mut covariances);
        (mean, (signal_variance - covariances.norm_squared()).max(0.0).sqrt())
    }
}

fn compute_matern_kernel(distance: f64) -> f64 {
    (1.0 + distance + distance * distance / 3.0) * (-distance).exp()
}
