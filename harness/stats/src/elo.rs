//! The Elo scale, and the Bradley-Terry model that estimates ratings on it.

use nalgebra::{DMatrix, DVector};
use std::f64::consts::LN_10;

/// Elo points in one unit of log odds.
pub(crate) const ELO_PER_LOGIT: f64 = 400.0 / LN_10;

/// Converts a score to an Elo difference. The score is clamped to 0.1%..99.9%, which limits the result to about ±1,200.
pub fn convert_score_to_elo(score: f64) -> f64 {
    let score = score.clamp(0.001, 0.999);
    ELO_PER_LOGIT * (score / (1.0 - score)).ln()
}

/// Converts an Elo difference to the expected score.
pub fn convert_elo_to_score(elo: f64) -> f64 {
    compute_logistic(elo / ELO_PER_LOGIT)
}

fn compute_logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// Strengths fitted jointly by maximum likelihood (Bradley and Terry, 1952), with a mean of zero.
#[derive(Clone, Debug)]
pub struct BradleyTerry {
    wins: DMatrix<f64>,
    logits: DVector<f64>,
}

impl BradleyTerry {
    /// Fits `wins[i][j]`, the games that `i` won against `j`, with a draw as half a win for each.
    ///
    /// The likelihood has a maximum only if the graph of wins is strongly connected.
    pub fn from_wins(wins: &[Vec<f64>]) -> Self {
        // Far from the optimum, a full Newton step can overshoot.
        const MAX_STEP_LENGTH: f64 = 1.0;
        const MAX_STEPS: usize = 1000;
        let player_count = wins.len();
        let wins = DMatrix::from_fn(player_count, player_count, |i, j| if i == j { 0.0 } else { wins[i][j] });
        let mut fit = Self { wins, logits: DVector::zeros(player_count) };
        for _ in 0..MAX_STEPS {
            let compute_surplus = |i, j| fit.wins[(i, j)] - fit.count_games(i, j) * fit.compute_win_probability(i, j);
            let step =
                fit.compute_covariance() * DMatrix::from_fn(player_count, player_count, compute_surplus).column_sum();
            fit.logits += &step * (MAX_STEP_LENGTH / step.amax()).min(1.0);
            if step.amax() < 1e-9 {
                break;
            }
        }
        fit
    }

    /// Returns each player's rating in Elo.
    pub fn to_elo(&self) -> Vec<f64> {
        self.logits.iter().map(|logit| logit * ELO_PER_LOGIT).collect()
    }

    /// Computes each rating's standard error, assuming independent games.
    pub fn compute_standard_errors(&self) -> Vec<f64> {
        self.compute_covariance().diagonal().iter().map(|variance| variance.max(0.0).sqrt() * ELO_PER_LOGIT).collect()
    }

    fn count_games(&self, i: usize, j: usize) -> f64 {
        self.wins[(i, j)] + self.wins[(j, i)]
    }

    fn compute_win_probability(&self, i: usize, j: usize) -> f64 {
        compute_logistic(self.logits[i] - self.logits[j])
    }

    /// Computes the Fisher information in the games between `i` and `j`.
    pub(crate) fn compute_information(&self, i: usize, j: usize) -> f64 {
        self.count_games(i, j) * self.compute_win_probability(i, j) * self.compute_win_probability(j, i)
    }

    /// Computes the inverse of the Fisher information, for logits with a mean of zero.
    pub(crate) fn compute_covariance(&self) -> DMatrix<f64> {
        let player_count = self.logits.len();
        let information = build_laplacian(player_count, |i, j| self.compute_information(i, j));
        // The offset fixes the mean, which the likelihood does not identify. The ridge term does the same for
        // disconnected groups of players.
        let offset = information.amax().max(1.0) / player_count as f64;
        let regularized =
            information.add_scalar(offset) + DMatrix::identity(player_count, player_count) * offset * 1e-13;
        let inverse = regularized.try_inverse().unwrap_or_else(|| DMatrix::zeros(player_count, player_count));
        inverse.add_scalar(-1.0 / (offset * (player_count * player_count) as f64))
    }
}

/// Builds the graph Laplacian with edge weights `variance`: the covariance of the players' totals, if each pair's
/// points have that variance.
pub(crate) fn build_laplacian(player_count: usize, variance: impl Fn(usize, usize) -> f64) -> DMatrix<f64> {
    let pairs = DMatrix::from_fn(player_count, player_count, variance);
    DMatrix::from_diagonal(&pairs.column_sum()) - pairs
}
