use crate::simulate_frequency;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use std::f64::consts::PI;
use tiltyard_stats::*;

/// Ishigami's first-order and total indices, from the closed form.
const ISHIGAMI_INDICES: [(f64, f64); 3] = [(0.313_905, 0.557_589), (0.442_411, 0.442_411), (0.0, 0.243_684)];

fn evaluate_ishigami(point: &[f64]) -> f64 {
    let [x, y, z] = [0, 1, 2].map(|axis| PI * (2.0 * point[axis] - 1.0));
    x.sin() + 7.0 * y.sin().powi(2) + 0.1 * z.powi(4) * x.sin()
}

fn estimate_indices(rng: &mut Pcg64Mcg, rows: usize, noise: f64, response: fn(&[f64]) -> f64) -> Vec<SobolIndex> {
    let design = SobolDesign { parameter_count: 3, seed: rng.random() };
    let mut measure_point = |point: &Vec<f64>| response(point) + noise * rng.sample::<f64, _>(StandardNormal);
    let measure_row = |row| [(); 2].map(|()| design.generate_row(row).iter().map(&mut measure_point).collect());
    design.estimate_indices(&(0..rows).map(measure_row).collect::<Vec<SobolRow>>())
}

#[test]
fn ishigami_matches_the_closed_form() {
    for (index, (first, total)) in
        estimate_indices(&mut Pcg64Mcg::seed_from_u64(1), 4096, 0.0, evaluate_ishigami).iter().zip(ISHIGAMI_INDICES)
    {
        assert!((index.first.value - first).abs() < 0.01 && (index.total.value - total).abs() < 0.01, "{index:?}");
        assert!(index.first.covers(first) && index.total.covers(total) && index.total.high < total + 0.05);
    }
}

#[test]
fn noise_larger_than_the_signal_does_not_bias_the_indices() {
    let runs: Vec<_> =
        (0..400).map(|run| estimate_indices(&mut Pcg64Mcg::seed_from_u64(run), 1024, 5.0, evaluate_ishigami)).collect();
    let measure_coverage =
        |covers: &dyn Fn(&[SobolIndex]) -> bool| runs.iter().filter(|run| covers(run)).count() as f64 / 400.0;
    for (parameter, (first, total)) in ISHIGAMI_INDICES.into_iter().enumerate() {
        let first = measure_coverage(&|run| run[parameter].first.covers(first));
        let total = measure_coverage(&|run| run[parameter].total.covers(total));
        println!("parameter {parameter}: {first}, {total}");
        assert!(first >= 0.93 && total >= 0.93, "{first}, {total}");
    }
    assert!(runs.iter().flatten().all(|index| index.total.high - index.total.low < 0.6));
}

#[test]
fn pure_noise_is_attributed_to_no_parameter() {
    let false_positive_rate = simulate_frequency(200, |rng| {
        estimate_indices(rng, 128, 1.0, |_| 3.0).iter().any(|index| index.total.low > 0.0)
    });
    assert!(false_positive_rate < 0.05, "{false_positive_rate}");
}
