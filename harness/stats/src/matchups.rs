//! Head-to-head results, grouped by seed so that the intervals of rankings allow for correlated matches.

use crate::cycles::find_shortest_paths;
use crate::elo::{BradleyTerry, ELO_PER_LOGIT, build_laplacian};
use crate::estimate::{CONFIDENCE, Estimate, MIN_SEEDS, compute_student_quantile};
use crate::{Moments, nash_mix};
use nalgebra::{DMatrix, DVector};
use rand::{SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64Mcg;

/// The number of independent batches that seeds are pooled into. It gives a stable variance in bounded memory.
const BATCH_COUNT: u64 = 256;

/// The pseudo-wins added to each side of each pair if the graph of wins is not strongly connected (the Jeffreys prior).
const PRIOR_WINS: f64 = 0.5;

/// The points that each player scored against each other player.
#[derive(Clone, Debug)]
pub struct Matchups {
    player_count: usize,
    seed_count: u64,
    batches: Vec<DMatrix<f64>>,
}

impl Matchups {
    /// Creates an empty table for `player_count` players.
    pub fn new(player_count: usize) -> Self {
        Self { player_count, seed_count: 0, batches: Vec::new() }
    }

    /// Records that `player` scored `points` in `games` against `opponent`, who scored the remainder. `seed` is an
    /// index from 0, and results with the same `seed` may be correlated.
    #[inline]
    pub fn add(&mut self, seed: u64, player: usize, opponent: usize, points: f64, games: f64) {
        if seed >= self.seed_count {
            self.seed_count = seed + 1;
            self.batches.resize_with(self.seed_count.min(BATCH_COUNT) as usize, || {
                DMatrix::zeros(self.player_count, self.player_count)
            });
        }
        let batch = &mut self.batches[(seed % BATCH_COUNT) as usize];
        batch[(player, opponent)] += points;
        batch[(opponent, player)] += games - points;
    }

    /// Computes each player's score against each other player, from 0 to 1. A pair with no games scores 0.5.
    pub fn scores(&self) -> Vec<Vec<f64>> {
        self.compute_scores(&self.sum_batches(self.batches.iter()))
    }

    /// Estimates Bradley-Terry ratings in Elo, with a mean of zero and sandwich intervals (Liang and Zeger, 1986).
    pub fn ratings(&self) -> Vec<Estimate> {
        let points = self.sum_batches(self.batches.iter());
        let count_reachable = |start| {
            find_shortest_paths(start, self.player_count, |i, j| points[(i, j)] > 0.0).iter().flatten().count() + 1
        };
        let prior_wins = if (0..self.player_count).all(|start| count_reachable(start) == self.player_count) {
            0.0
        } else {
            PRIOR_WINS
        };
        let fit = BradleyTerry::from_wins(
            &self.build_table(|i, j| points[(i, j)] + prior_wins * f64::from(count_games(&points, i, j) > 0.0)),
        );
        let inverse_information = fit.compute_covariance();
        // A pair with the same score on every seed has no sample variance, so assign it the variance of one differing
        // seed.
        let compute_single_seed_variance = |i, j| {
            let games_per_seed = (count_games(&points, i, j) / self.seed_count as f64).max(1.0);
            fit.compute_information(i, j).min(games_per_seed) * games_per_seed
        };
        let unobserved_covariance = build_laplacian(self.player_count, |i, j| {
            if self.is_pair_constant(i, j) { compute_single_seed_variance(i, j) } else { 0.0 }
        });
        let covariance = &inverse_information
            * (self.compute_points_covariance(&points) + unobserved_covariance)
            * &inverse_information;
        // With few seeds, a player's residuals against two opponents can cancel, so apply the same minimum to the
        // result.
        let min_covariance = &inverse_information
            * build_laplacian(self.player_count, compute_single_seed_variance)
            * &inverse_information;
        let quantile = compute_student_quantile(CONFIDENCE, self.batches.len() as u64) * ELO_PER_LOGIT;
        let compute_margin = |i: usize| quantile * covariance[(i, i)].max(min_covariance[(i, i)]).max(0.0).sqrt();
        fit.to_elo()
            .into_iter()
            .enumerate()
            .map(|(player, elo)| Estimate::from_margin(elo, compute_margin(player), self.seed_count))
            .collect()
    }

    fn is_pair_constant(&self, i: usize, j: usize) -> bool {
        self.batches.iter().map(|batch| (batch[(i, j)], count_games(batch, i, j))).collect::<Moments>().is_constant()
    }

    /// Estimates the sampling covariance of the players' total points.
    fn compute_points_covariance(&self, points: &DMatrix<f64>) -> DMatrix<f64> {
        let scores = self.compute_scores(points);
        let batch_count = self.batches.len() as f64;
        let mut covariance = DMatrix::zeros(self.player_count, self.player_count);
        for batch in &self.batches {
            let compute_residual = |i: usize| {
                (0..self.player_count).map(|j| batch[(i, j)] - count_games(batch, i, j) * scores[i][j]).sum()
            };
            let residuals = DVector::from_fn(self.player_count, |i, _| compute_residual(i));
            covariance.ger(batch_count / (batch_count - 1.0).max(1.0), &residuals, &residuals, 1.0);
        }
        covariance
    }

    /// Estimates the maximum-entropy Nash equilibrium, with percentile intervals from a bootstrap over seeds.
    pub fn estimate_nash_mix(&self, bootstrap_seed: u64) -> Vec<Estimate> {
        // Use fewer resamples for many players, because the cost of each is cubic in their number.
        let resample_count = (20_000_000 / self.player_count.max(1).pow(3)).clamp(40, 400);
        let mut rng = Pcg64Mcg::seed_from_u64(bootstrap_seed);
        let mixes: Vec<Vec<f64>> = (0..resample_count)
            .map(|_| {
                let resample = self.batches.iter().filter_map(|_| self.batches.choose(&mut rng));
                nash_mix(&self.compute_scores(&self.sum_batches(resample)))
            })
            .collect();
        let tail_count = (resample_count as f64 * (1.0 - CONFIDENCE) / 2.0) as usize;
        // The bootstrap underestimates the variance of a very small sample.
        let has_too_few_seeds = self.seed_count < MIN_SEEDS;
        let build_estimate = |(player, share): (usize, f64)| {
            let mut shares: Vec<f64> = mixes.iter().map(|mix| mix[player]).collect();
            shares.sort_by(f64::total_cmp);
            let [low, high] = if has_too_few_seeds {
                [0.0, 1.0]
            } else {
                [shares[tail_count], shares[resample_count - 1 - tail_count]]
            };
            Estimate::new(share, low, high, self.seed_count)
        };
        nash_mix(&self.scores()).into_iter().enumerate().map(build_estimate).collect()
    }

    fn sum_batches<'a>(&self, batches: impl Iterator<Item = &'a DMatrix<f64>>) -> DMatrix<f64> {
        batches.fold(DMatrix::zeros(self.player_count, self.player_count), |total, batch| total + batch)
    }

    fn compute_scores(&self, points: &DMatrix<f64>) -> Vec<Vec<f64>> {
        self.build_table(
            |i, j| if count_games(points, i, j) > 0.0 { points[(i, j)] / count_games(points, i, j) } else { 0.5 },
        )
    }

    fn build_table(&self, compute_cell: impl Fn(usize, usize) -> f64) -> Vec<Vec<f64>> {
        (0..self.player_count).map(|i| (0..self.player_count).map(|j| compute_cell(i, j)).collect()).collect()
    }
}

fn count_games(points: &DMatrix<f64>, i: usize, j: usize) -> f64 {
    points[(i, j)] + points[(j, i)]
}
