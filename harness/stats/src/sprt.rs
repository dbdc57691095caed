//! The sequential test that chess engines use: a generalised SPRT on seat-swapped pairs (Van den Bergh).

use crate::elo::{ELO_PER_LOGIT, convert_elo_to_score};
use serde::{Deserialize, Serialize};
use std::f64::consts::SQRT_2;

/// What a test's Elo bounds measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EloModel {
    /// The mean score, on the same logistic scale as ratings.
    #[default]
    Logistic,
    /// The mean score divided by its standard deviation, so that a test's length is independent of the draw rate.
    Normalized,
}

impl EloModel {
    /// Returns the largest magnitude of a bound that the model can test.
    pub fn get_max_bound(self) -> f64 {
        match self {
            Self::Logistic => f64::MAX,
            // From 231 on, the iteration for the maximum-likelihood distribution has no valid first step.
            Self::Normalized => 200.0,
        }
    }
}

/// The state of a sequential test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The test accepted the difference `elo1`.
    Better,
    /// The test accepted the difference `elo0`.
    NotBetter,
    /// More seeds are needed.
    Inconclusive,
}

/// The histogram of a player's mean score on a seed. With two matches for each seed, it is the pentanomial
/// distribution.
#[derive(Clone, Debug, PartialEq)]
pub struct SeedScores(Vec<(f64, u64)>);

impl Default for SeedScores {
    fn default() -> Self {
        Self::from_pentanomial([0; 5])
    }
}

impl SeedScores {
    /// Creates a histogram from the numbers of pairs that scored 0, ½, 1, 1½ and 2 points.
    pub fn from_pentanomial(counts: [u64; 5]) -> Self {
        Self([0.0, 0.25, 0.5, 0.75, 1.0].into_iter().zip(counts).collect())
    }

    /// Adds a seed on which the player's mean score, from 0 to 1, was `score`.
    pub fn add_score(&mut self, score: f64) {
        match self.0.iter_mut().find(|(existing, _)| (existing - score).abs() < 1e-9) {
            Some((_, count)) => *count += 1,
            None => self.0.push((score, 1)),
        }
    }

    /// Each score, with the number of seeds that had it.
    pub fn get_counts(&self) -> &[(f64, u64)] {
        &self.0
    }
}

/// A sequential probability ratio test of the Elo difference `elo1` against `elo0`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sprt {
    /// The Elo difference under the null hypothesis.
    pub elo0: f64,
    /// The Elo difference under the alternative hypothesis. It must exceed `elo0`.
    pub elo1: f64,
    /// The scale of `elo0` and `elo1`.
    pub model: EloModel,
    /// The probability of [`Decision::Better`] if the difference is `elo0`.
    pub alpha: f64,
    /// The probability of [`Decision::NotBetter`] if the difference is `elo1`.
    pub beta: f64,
}

impl Sprt {
    /// Computes the lower and upper log-likelihood ratios at which the test stops (Wald, 1945).
    pub fn compute_bounds(&self) -> (f64, f64) {
        ((self.beta / (1.0 - self.alpha)).ln(), ((1.0 - self.beta) / self.alpha).ln())
    }

    /// Returns the decision for the log-likelihood ratio `llr`.
    pub fn classify_llr(&self, llr: f64) -> Decision {
        match self.compute_bounds() {
            (lower, _) if llr <= lower => Decision::NotBetter,
            (_, upper) if llr >= upper => Decision::Better,
            _ => Decision::Inconclusive,
        }
    }

    /// Computes the log-likelihood ratio between the maximum-likelihood score distributions under `elo1` and `elo0`.
    pub fn compute_llr(&self, scores: &SeedScores) -> f64 {
        // Gives unobserved scores a positive probability. Fishtest and fastchess use the same count.
        const MIN_COUNT: f64 = 0.001;
        let counts: Vec<(f64, f64)> =
            scores.0.iter().map(|&(score, count)| (score, MIN_COUNT.max(count as f64))).collect();
        let [null, alternative] = [self.elo0, self.elo1].map(|elo| self.fit_distribution(&counts, elo));
        counts.iter().zip(null).zip(alternative).map(|(((_, count), p0), p1)| count * (p1 / p0).ln()).sum()
    }

    /// Computes the maximum-likelihood probabilities of the scores in `counts`, given the Elo difference `elo`.
    fn fit_distribution(&self, counts: &[(f64, f64)], elo: f64) -> Vec<f64> {
        if self.model == EloModel::Logistic {
            let mean = convert_elo_to_score(elo).clamp(1e-9, 1.0 - 1e-9);
            return maximize_empirical_likelihood(counts, |score| score - mean);
        }
        // The constraint contains the distribution's standard deviation, so it is linearised and iterated to
        // convergence.
        let ratio = elo * SQRT_2 / (2.0 * ELO_PER_LOGIT);
        let mut probabilities = vec![1.0 / counts.len() as f64; counts.len()];
        for _ in 0..20 {
            let compute_expectation = |function: &dyn Fn(f64) -> f64| {
                counts.iter().zip(&probabilities).map(|(&(score, _), p)| p * function(score)).sum()
            };
            let mean: f64 = compute_expectation(&|score| score);
            let deviation = f64::sqrt(compute_expectation(&|score| (score - mean).powi(2)));
            let next = maximize_empirical_likelihood(counts, |score| {
                score - 0.5 - ratio * deviation * (1.0 + ((score - mean) / deviation).powi(2)) / 2.0
            });
            let has_converged = next.iter().zip(&probabilities).all(|(new, old)| (new - old).abs() < 1e-10);
            probabilities = next;
            if has_converged {
                break;
            }
        }
        probabilities
    }
}

/// Computes the maximum-likelihood probabilities under which `excess` has mean zero (empirical likelihood: Owen, 1988).
fn maximize_empirical_likelihood(counts: &[(f64, f64)], excess: impl Fn(f64) -> f64) -> Vec<f64> {
    let terms: Vec<(f64, f64)> = counts.iter().map(|&(score, count)| (excess(score), count)).collect();
    let find_extreme = |select: fn(f64, f64) -> f64, start| terms.iter().map(|term| term.0).fold(start, select);
    // Between these Lagrange multipliers every probability is positive, and the mean excess decreases monotonically.
    let mut low = -1.0 / find_extreme(f64::max, 1e-12);
    let mut high = -1.0 / find_extreme(f64::min, -1e-12);
    let compute_weight = |multiplier: f64, (excess, count): (f64, f64)| count / (1.0 + multiplier * excess).max(1e-300);
    for _ in 0..100 {
        let middle = f64::midpoint(low, high);
        if middle == low || middle == high {
            break;
        }
        let mean_excess: f64 = terms.iter().map(|&term| compute_weight(middle, term) * term.0).sum();
        *(if mean_excess > 0.0 { &mut low } else { &mut high }) = middle;
    }
    let total: f64 = terms.iter().map(|term| term.1).sum();
    terms.iter().map(|&term| compute_weight(low, term) / total).collect()
}
