//! Sobol indices of a noisy response: how much of its variance each parameter explains.

use crate::Moments;
use crate::estimate::{CONFIDENCE, Estimate, compute_student_quantile};
use serde::Serialize;

/// One parameter's shares of the variance of a metric's expected value, excluding sampling noise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SobolIndex {
    /// The first-order index: the share that the parameter explains alone.
    pub first: Estimate,
    /// The total index: the share that the parameter explains alone and through interactions.
    pub total: Estimate,
}

/// Saltelli's design (2010). A row holds two unrelated points, A and B, and then for each parameter A with that one
/// parameter taken from B.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SobolDesign {
    /// The number of varied parameters, at most [`SobolDesign::MAX_PARAMETERS`].
    pub parameter_count: usize,
    /// The seed that scrambles the sequence.
    pub seed: u32,
}

/// The responses at one row's points, measured twice on disjoint seeds. The points of one measurement may share seeds,
/// which reduces variance. Different rows must not share seeds.
pub type SobolRow = [Vec<f64>; 2];

impl SobolDesign {
    /// The maximum number of parameters. Each uses two dimensions of the sequence.
    pub const MAX_PARAMETERS: usize = sobol_burley::NUM_DIMENSIONS as usize / 2;

    /// The maximum number of rows, which is the length of the sequence.
    pub const MAX_ROWS: usize = 1 << 16;

    /// The number of points in a row.
    pub fn count_row_points(&self) -> usize {
        self.parameter_count + 2
    }

    /// Generates the points of `row`, with each coordinate in `0.0..1.0`.
    pub fn generate_row(&self, row: usize) -> Vec<Vec<f64>> {
        let sample_dimension =
            |dimension: usize| f64::from(sobol_burley::sample(row as u32, dimension as u32, self.seed));
        let build_point = |from_b: &dyn Fn(usize) -> bool| {
            (0..self.parameter_count)
                .map(|parameter| sample_dimension(2 * parameter + usize::from(from_b(parameter))))
                .collect()
        };
        let mixed = (0..self.parameter_count).map(|swapped| build_point(&|parameter| parameter == swapped));
        [build_point(&|_| false), build_point(&|_| true)].into_iter().chain(mixed).collect()
    }

    /// Estimates each parameter's indices, with the estimators of Saltelli (first order) and Jansen (total).
    ///
    /// Every product has one factor from each measurement, so noise does not bias the variance. If the variance of the
    /// response is not significantly positive, every interval is 0 to 1.
    pub fn estimate_indices(&self, rows: &[SobolRow]) -> Vec<SobolIndex> {
        let base_responses = rows.iter().flatten().flat_map(|responses| &responses[..2]);
        let mean =
            base_responses.map(|&response| (response, 1.0)).collect::<Moments>().compute_ratio().unwrap_or_default();
        let compute_cross_products = |product: &dyn Fn(&[f64], &[f64]) -> f64| -> Vec<f64> {
            rows.iter()
                .map(|[first_measurement, second_measurement]| {
                    f64::midpoint(
                        product(first_measurement, second_measurement),
                        product(second_measurement, first_measurement),
                    )
                })
                .collect()
        };
        let variances = compute_cross_products(&|x, y| (x[0] - x[1]) * (y[0] - y[1]) / 2.0);
        let variance: Moments = variances.iter().map(|&variance| (variance, 1.0)).collect();
        let has_variance = variance.estimate_student(CONFIDENCE).is_some_and(|variance| variance.low > 0.0);
        let n = rows.len() as u64;
        let estimate_share = |numerators: Vec<f64>| {
            let ratio: Moments = numerators.into_iter().zip(variances.iter().copied()).collect();
            let Some(value) = ratio.compute_ratio().filter(|_| has_variance) else {
                return Estimate::new(0.0, 0.0, 1.0, n);
            };
            let margin = compute_student_quantile(CONFIDENCE, n) * ratio.compute_variance().sqrt();
            Estimate::from_margin(value, margin, n).map(|share| share.clamp(0.0, 1.0))
        };
        let compute_index = |mixed: usize| SobolIndex {
            first: estimate_share(compute_cross_products(&|x, y| (x[1] - mean) * (y[mixed] - y[0]))),
            total: estimate_share(compute_cross_products(&|x, y| (x[mixed] - x[0]) * (y[mixed] - y[0]) / 2.0)),
        };
        (2..self.count_row_points()).map(compute_index).collect()
    }
}
