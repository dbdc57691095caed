use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use tiltyard_stats::{Dimension::*, *};

/// A tuning problem whose metrics have known true means.
#[derive(Clone)]
struct TestProblem {
    dimensions: Vec<Dimension>,
    baseline: Option<Vec<f64>>,
    targets: Vec<TargetRange>,
    true_means: fn(&[f64]) -> Vec<f64>,
    is_allowed: fn(&[f64]) -> bool,
    seeds: u64,
    /// The coefficient of variation of an amount.
    noise: f64,
}

fn create_point_target(value: f64) -> TargetRange {
    TargetRange { low: value, high: value }
}

fn compute_logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

impl TestProblem {
    fn new(dimensions: &[Dimension], targets: &[f64], true_means: fn(&[f64]) -> Vec<f64>) -> Self {
        let dimensions = dimensions.to_vec();
        let targets = targets.iter().map(|&value| create_point_target(value)).collect();
        Self { dimensions, baseline: None, targets, true_means, is_allowed: |_| true, seeds: 8000, noise: 0.0 }
    }

    fn run_tuner(&self, seed: u64) -> Vec<f64> {
        let mut rng = Pcg64Mcg::seed_from_u64(!seed);
        let mut tuner = Tuner::new(TuningProblem {
            dimensions: self.dimensions.clone(),
            baseline: (0..self.dimensions.len())
                .map(|axis| self.baseline.as_ref().map(|baseline| baseline[axis]))
                .collect(),
            targets: self.targets.clone(),
            is_allowed: &self.is_allowed,
            seed_budget: self.seeds,
            confirmation_seed_count: self.seeds / 4,
            seed,
        });
        let mut used_seeds = 0;
        while let Some(trial) = tuner.ask() {
            assert!((self.is_allowed)(&trial.values));
            let measure_metric = |(mean, target): (f64, &TargetRange)| {
                let mut sample_value = || match target.low {
                    ..=1.0 => f64::from(rng.random_bool(mean)),
                    _ => mean * (1.0 + self.noise * rng.sample::<f64, _>(StandardNormal)),
                };
                (0..trial.seed_count).map(|_| (sample_value(), 1.0)).collect()
            };
            let measured: Vec<Moments> =
                (self.true_means)(&trial.values).into_iter().zip(&self.targets).map(measure_metric).collect();
            tuner.tell(&trial, &measured);
            used_seeds += trial.seed_count;
        }
        assert_eq!(used_seeds, self.seeds);
        tuner.select_solution().unwrap()
    }

    fn compute_loss(&self, values: &[f64]) -> f64 {
        let compute_squared_error =
            |(value, target): (f64, &TargetRange)| (value - value.clamp(target.low, target.high)).powi(2);
        (self.true_means)(values).into_iter().zip(&self.targets).map(compute_squared_error).sum()
    }

    /// Returns the solution with the median loss among three runs, and that loss.
    fn find_median_solution(&self) -> (Vec<f64>, f64) {
        let mut solutions: Vec<_> =
            (0..3).map(|seed| self.run_tuner(seed)).map(|best| (best.clone(), self.compute_loss(&best))).collect();
        solutions.sort_by(|left, right| left.1.total_cmp(&right.1));
        solutions.swap_remove(1)
    }
}

fn evaluate_three_matchups(x: &[f64]) -> Vec<f64> {
    let [a, b, c, d] = [0, 1, 2, 3].map(|axis| 2.0 * x[axis] - 1.0);
    let logits = [
        1.2 + 3.0 * a - 2.0 * b + 1.5 * a * c + 0.5 * d,
        -1.4 - 1.5 * a + 2.5 * c + b * b + 0.8 * (3.0 * d).tanh(),
        -0.4 + b - 1.5 * c + 2.0 * d - 1.2 * a * a + 0.5 * (3.0 * b).sin(),
    ];
    logits.map(compute_logistic).to_vec()
}

const UNIT: Dimension = Real(0.0, 1.0);

#[test]
fn three_matchups_converge_to_near_the_noise_floor() {
    let problem = TestProblem::new(&[UNIT; 4], &[0.5, 0.5, 0.65], evaluate_three_matchups);
    assert!((problem.compute_loss(&[0.5; 4]) - 0.225_266_214).abs() < 1e-9);
    assert!(TestProblem { seeds: 16_000, ..problem }.find_median_solution().1 <= 0.00016);
}

#[test]
fn a_narrow_ramp_between_plateaus_is_found() {
    let problem = TestProblem::new(&[UNIT; 2], &[0.5], |x| vec![0.1 + 0.8 * ((x[0] - 0.71) / 0.03).clamp(0.0, 1.0)]);
    assert!(problem.find_median_solution().1 < 0.0004);
}

#[test]
fn small_feasible_region_in_a_plateau_is_found() {
    let problem = TestProblem::new(&[UNIT; 3], &[0.5], |x| {
        vec![if x[0] > 0.75 && x[1] < 0.25 { 0.3 + 0.4 * x[2] } else { 0.95 }]
    });
    assert!(TestProblem { baseline: Some(vec![0.3, 0.6, 0.1]), ..problem }.find_median_solution().1 < 0.0004);
}

#[test]
fn continuous_solution_is_preferred_to_a_nearer_discontinuity() {
    let problem = TestProblem::new(&[UNIT; 2], &[0.5], |x| vec![0.1 + 0.45 * x[1] + 0.45 * f64::from(x[0] > 0.4)]);
    assert!(TestProblem { baseline: Some(vec![0.3, 0.4]), ..problem }.find_median_solution().1 < 0.0025);
}

#[test]
fn target_inside_a_discontinuity_selects_the_nearer_side() {
    let problem = TestProblem::new(&[UNIT], &[0.5], |x| vec![if x[0] < 0.37 { 0.15 } else { 0.6 }]);
    assert!(problem.find_median_solution().0[0] >= 0.37);
}

#[test]
fn targets_that_conflict_get_the_best_trade_off() {
    let problem = TestProblem::new(&[UNIT; 2], &[0.3, 0.7], |x| vec![x[0], x[0] * (0.8 + 0.2 * x[1])]);
    assert!(problem.find_median_solution().1 < 0.08 + 0.0005);
}

#[test]
fn integer_choice_and_real_parameters_are_tuned_jointly() {
    let true_means = |x: &[f64]| {
        let (bonus, speed) = [(-2.0, 0.0), (0.0, 2.5), (0.7, 0.3), (2.0, -2.0)][x[2] as usize];
        vec![
            compute_logistic(0.5 * (x[1] - 9.0) + 2.0 * x[0] + bonus),
            compute_logistic(3.0 * x[0] - 1.2 + speed * 2.0 - 0.6),
        ]
    };
    let problem = TestProblem::new(&[UNIT, Integer(1.0, 20.0), Choice(4)], &[0.5, 0.5], true_means);
    let (best, loss) = TestProblem { baseline: Some(vec![0.9, 15.0, 1.0]), ..problem }.find_median_solution();
    assert!(best[1].fract() == 0.0 && loss < 0.0006, "{best:?}");
}

#[test]
fn smallest_change_is_selected_and_irrelevant_parameters_keep_their_baseline() {
    let problem = TestProblem::new(&[UNIT; 3], &[0.5], |x| vec![compute_logistic(4.0 * (x[0] + x[1] - 1.2))]);
    let (best, loss) = TestProblem { baseline: Some(vec![0.2, 0.6, 0.123_456_7]), ..problem }.find_median_solution();
    assert!((best[0] - 0.4).abs() < 0.1 && best[2] == 0.123_456_7 && loss < 0.0002, "{best:?}");
}

#[test]
fn baseline_inside_the_range_is_kept_and_one_outside_moves_just_inside() {
    let problem = TestProblem {
        targets: vec![TargetRange { low: 0.4, high: 0.7 }],
        ..TestProblem::new(&[UNIT; 2], &[], |x| vec![x[0]])
    };
    assert_eq!(TestProblem { baseline: Some(vec![0.6, 0.3]), ..problem.clone() }.find_median_solution().0, [0.6, 0.3]);
    let moved = TestProblem { baseline: Some(vec![0.1, 0.3]), ..problem }.find_median_solution().0;
    assert!((0.41..0.52).contains(&moved[0]), "{moved:?}");
}

#[test]
fn an_amount_that_spans_orders_of_magnitude_is_tuned_beside_a_share() {
    let targets = vec![create_point_target(40.0), create_point_target(0.5)];
    let true_means = |x: &[f64]| vec![x[0] * (6.0 * x[1]).exp(), compute_logistic(4.0 * x[1] - 1.0)];
    for noise in [0.0, 0.5] {
        let problem = TestProblem {
            targets: targets.clone(),
            noise,
            ..TestProblem::new(&[Real(1.0, 1e4), UNIT], &[], true_means)
        };
        let metrics = true_means(&problem.find_median_solution().0);
        assert!((metrics[0] - 40.0).abs() < 1.0 && (metrics[1] - 0.5).abs() < 0.02, "{metrics:?}");
    }
}

#[test]
fn share_with_target_one_is_maximised() {
    let true_means = |x: &[f64]| vec![0.2 + 0.55 * (-6.0 * ((x[0] - 0.7).powi(2) + (x[1] - 0.25).powi(2))).exp()];
    let problem =
        TestProblem { baseline: Some(vec![0.2, 0.8, 0.5, 0.5]), ..TestProblem::new(&[UNIT; 4], &[1.0], true_means) };
    assert!(true_means(&problem.find_median_solution().0)[0] > 0.73);
}

#[test]
fn many_parameters_of_which_few_matter_are_tuned() {
    let problem = TestProblem::new(&[UNIT; 12], &[0.5, 0.5, 0.65], evaluate_three_matchups);
    assert!(TestProblem { baseline: Some(vec![0.5; 12]), ..problem }.find_median_solution().1 < 0.001);
}

#[test]
fn disallowed_values_are_never_proposed() {
    let problem = TestProblem {
        is_allowed: |x| x[0] + x[1] <= 1.0,
        ..TestProblem::new(&[UNIT; 2], &[0.9], |x| vec![x[0] * x[1]])
    };
    let best = problem.find_median_solution().0;
    assert!(best[0] + best[1] <= 1.0 && best[0] * best[1] > 0.22, "{best:?}");
}

#[test]
fn any_budget_gives_a_solution_within_the_ranges() {
    for seeds in [1, 2, 3, 10, 50] {
        let problem =
            TestProblem { seeds, ..TestProblem::new(&[UNIT, Integer(4.0, 4.0), Choice(1)], &[0.5], |x| vec![x[0]]) };
        let best = problem.run_tuner(seeds);
        assert!((0.0..=1.0).contains(&best[0]) && best[1..] == [4.0, 0.0]);
    }
}

#[test]
fn point_target_verdict_requires_the_interval_inside_or_outside_its_tolerance() {
    let judge_share = |wins: u32, games: u32| {
        create_point_target(0.5).judge_moments(
            &(0..games).map(|game| (f64::from(game < wins), 1.0)).collect(),
            Support::Share,
            1,
        )
    };
    assert_eq!(judge_share(1010, 2000), Attainment::Met);
    assert_eq!(judge_share(50, 100), Attainment::Inconclusive);
    assert_eq!(judge_share(9400, 20_000), Attainment::NotMet);
    let lead: Moments = (0..2000).map(|game| (if game % 2 == 0 { 510.0 } else { -500.0 }, 1.0)).collect();
    assert_eq!(create_point_target(0.0).judge_moments(&lead, Support::Signed, 1), Attainment::Met);
    assert_eq!(create_point_target(60.0).judge_moments(&lead, Support::Signed, 1), Attainment::NotMet);
}

/// The number of hits to kill is an integer, so both metrics are step functions, and only `speed` changes them
/// continuously.
fn evaluate_step_function(x: &[f64]) -> Vec<f64> {
    let [damage, armour, speed, weapon] = x.try_into().unwrap();
    let (force, reach) = [(1.0, 0.0), (1.4, -0.9), (0.8, 0.7)][weapon as usize];
    let hit_count = (100.0 / (damage * force - armour).max(1.0)).ceil();
    let wins = 0.5 + 0.12 * (6.0 - hit_count) + 0.2 * reach + 0.3 * (speed - 0.5);
    vec![
        wins.clamp(0.03, 0.97),
        compute_logistic(0.45 * (hit_count.min(20.0) - 8.0) + 0.25 * armour - 2.0 * speed - 0.5),
    ]
}

#[test]
fn step_function_is_tuned() {
    let problem =
        TestProblem::new(&[Real(5.0, 40.0), Integer(0.0, 10.0), UNIT, Choice(3)], &[0.5, 0.25], evaluate_step_function);
    assert!(TestProblem { seeds: 16_000, ..problem }.find_median_solution().1 < 0.001);
}
