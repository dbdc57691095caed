//! The maximum-entropy Nash mix of a symmetric zero-sum game (Balduzzi and others, 2018).

use nalgebra::{DMatrix, DVector};

/// Computes the mixed strategy that no player beats on average. Among such strategies it has maximum entropy, so
/// identical players get equal shares.
///
/// `payoff[i][j]` is the payoff of `i` against `j`. Only `payoff[i][j] - payoff[j][i]` is used, so scores and margins
/// are equivalent. Shares are accurate to about 1e-6, and the cost is cubic in the number of players.
pub fn nash_mix(payoff: &[Vec<f64>]) -> Vec<f64> {
    // The logit equilibrium, `mix = softmax(margins · mix / temperature)`, is unique in a zero-sum game and converges
    // to the solution as the temperature tends to 0. Below this temperature, rounding error dominates.
    const MIN_TEMPERATURE: f64 = 2e-9;
    const MIN_SHARE: f64 = 1e-6;
    let player_count = payoff.len();
    let margins = DMatrix::from_fn(player_count, player_count, |i, j| payoff[i][j] - payoff[j][i]);
    let margins = &margins / margins.amax().max(f64::MIN_POSITIVE);
    let mut logits = DVector::zeros(player_count);
    let mut temperature = 1.0;
    while temperature > MIN_TEMPERATURE && player_count > 1 {
        logits = solve_logit_equilibrium(&margins, temperature, logits);
        temperature /= 3.0;
    }
    let mix = compute_softmax(&logits).map(|share| if share < MIN_SHARE { 0.0 } else { share });
    mix.iter().map(|share| share / mix.sum()).collect()
}

/// Finds the logit equilibrium at `temperature` by damped Newton steps from `logits`, the solution at a higher
/// temperature.
fn solve_logit_equilibrium(margins: &DMatrix<f64>, temperature: f64, mut logits: DVector<f64>) -> DVector<f64> {
    const MAX_STEPS: usize = 100;
    let compute_residual = |logits: &DVector<f64>| logits * temperature - margins * compute_softmax(logits);
    for _ in 0..MAX_STEPS {
        let mix = compute_softmax(&logits);
        let residual = compute_residual(&logits);
        if residual.amax() < 1e-7 * temperature {
            break;
        }
        let expected_margins = margins * &mix;
        let jacobian = DMatrix::from_fn(mix.len(), mix.len(), |i, j| {
            f64::from(i == j) * temperature - (margins[(i, j)] - expected_margins[i]) * mix[j]
        });
        let Some(step) = jacobian.lu().solve(&residual) else { break };
        let mut candidates = (0..30).map(|halvings| &logits - &step * 0.5_f64.powi(halvings));
        let Some(improved) = candidates.find(|next| compute_residual(next).norm() < residual.norm()) else { break };
        logits = improved;
    }
    logits
}

fn compute_softmax(logits: &DVector<f64>) -> DVector<f64> {
    let max_logit = logits.iter().copied().fold(f64::MIN, f64::max);
    let weights = logits.map(|logit| (logit - max_logit).exp());
    &weights / weights.sum()
}
