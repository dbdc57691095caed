//! Alpha-rank (Omidshafiei and others, 2019): the stationary distribution of an evolving population over strategies.

/// The model of the fixation probability of a mutant strategy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection {
    /// Fermi selection in a finite population.
    Finite {
        /// The selection intensity.
        alpha: f64,
        /// The population size.
        population: f64,
    },
    /// The limit of infinite selection intensity: the better strategy fixates, apart from a small perturbation.
    Infinite {
        /// The fixation probability of the worse strategy.
        perturbation: f64,
    },
}

impl Selection {
    fn compute_fixation_probability(self, advantage: f64) -> f64 {
        let is_tie = advantage.abs() < 1e-14;
        match self {
            Self::Finite { alpha, population } if is_tie || alpha == 0.0 => 1.0 / population,
            Self::Finite { alpha, population } => {
                (-alpha * advantage).exp_m1() / (-population * alpha * advantage).exp_m1()
            }
            Self::Infinite { .. } if is_tie => 0.5,
            Self::Infinite { perturbation } if advantage > 0.0 => 1.0 - perturbation,
            Self::Infinite { perturbation } => perturbation,
        }
    }
}

/// Computes each strategy's stationary probability in a single population. `payoff[i][j]` is the payoff of `i` against
/// `j`.
pub fn compute_alpha_rank(payoff: &[Vec<f64>], selection: Selection) -> Vec<f64> {
    // Keeps the Markov chain irreducible if a probability underflows.
    const MIN_PROBABILITY: f64 = 1e-100;
    let strategies = 0..payoff.len();
    let compute_rate = |resident: usize, mutant: usize| {
        selection.compute_fixation_probability(payoff[mutant][resident] - payoff[resident][mutant]).max(MIN_PROBABILITY)
    };
    compute_stationary_distribution(
        strategies.clone().map(|from| strategies.clone().map(|to| compute_rate(from, to)).collect()).collect(),
    )
}

/// Computes the stationary distribution of the Markov chain with the transition `rates` (Grassmann, Taksar and Heyman,
/// 1985). The algorithm has no subtraction, so it is accurate when rates differ by many orders of magnitude.
fn compute_stationary_distribution(mut rates: Vec<Vec<f64>>) -> Vec<f64> {
    for last in (1..rates.len()).rev() {
        let (kept, removed) = rates.split_at_mut(last);
        let exit_rates = &removed[0][..last];
        let total_exit_rate: f64 = exit_rates.iter().sum();
        for row in kept {
            row[last] /= total_exit_rate;
            let indirect_rate = row[last];
            row.iter_mut().zip(exit_rates).for_each(|(rate, exit_rate)| *rate += indirect_rate * exit_rate);
        }
    }
    let mut shares: Vec<f64> = Vec::new();
    for state in 0..rates.len() {
        let inflow = shares.iter().zip(&rates).map(|(share, row)| share * row[state]).sum();
        shares.push(if state == 0 { 1.0 } else { inflow });
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
    }
    shares
}
