//! Tests of fleet combat against external engines, the written rules and the other methods.

mod cases;
mod fixtures;
mod methods;
mod post_battle;
mod reference;

use serde_json::{Value, json};
use std::collections::BTreeMap;
use tiltyard_core::fleet::*;
use tiltyard_core::{Purpose, Rng, Seed};

fn create_rng(seed: u64) -> Rng {
    Seed(seed).stream(Purpose::Rules)
}

/// Creates a battle with one fleet per side and no research.
fn create_duel(attacker: Value, defender: Value) -> Value {
    json!({"attackers": [{"units": attacker}], "defenders": [{"units": defender}]})
}

fn prepare_battle(rules: Ruleset, battle: &Value, method: Method) -> tiltyard_core::Result<Battle> {
    let table = fixtures::load_classic_table();
    Battle::new(&rules, &table, &fixtures::parse_fleets(&table, battle))?.with_method(method)
}

/// Samples of one quantity.
#[derive(Clone, Debug, Default)]
struct Sample(Vec<f64>);

impl Sample {
    fn count_runs(&self) -> f64 {
        self.0.len() as f64
    }

    fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.count_runs()
    }

    /// Returns the squared deviations from the mean, whose mean is the variance.
    fn to_squared_deviations(&self) -> Self {
        let mean = self.mean();
        Self(self.0.iter().map(|value| (value - mean).powi(2)).collect())
    }

    fn variance(&self) -> f64 {
        self.to_squared_deviations().mean()
    }

    /// Computes the two-sample z score of the mean. It uses the larger variance for both, because one sample may miss a
    /// rare event.
    fn compute_z_against(&self, mean: f64, variance: f64, runs: f64) -> f64 {
        let error = (variance.max(self.variance()) * (1.0 / runs + 1.0 / self.count_runs())).sqrt();
        if self.mean() == mean { 0.0 } else { (self.mean() - mean).abs() / error }
    }

    fn compute_z_score(&self, other: &Self) -> f64 {
        self.compute_z_against(other.mean(), other.variance(), other.count_runs())
    }
}

/// Collects each quantity of `final_states`, keyed by its JSON pointer in a reference entry.
fn collect_samples(table: &UnitTable, battle: &Battle, final_states: &[BattleState]) -> BTreeMap<String, Sample> {
    let create_sample = |measure: &dyn Fn(&BattleState) -> u64| {
        Sample(final_states.iter().map(|state| measure(state) as f64).collect())
    };
    let mut samples = BTreeMap::from([
        ("/rounds".to_owned(), create_sample(&|state| state.rounds.into())),
        ("/draws".to_owned(), create_sample(&|state| state.winner().is_none().into())),
    ]);
    for side in Side::BOTH {
        samples.insert(format!("/{side}_wins"), create_sample(&|state| (state.winner() == Some(side)).into()));
        let stacks = battle.get_stacks(side);
        for unit in stacks.iter().map(|stack| stack.unit) {
            let count_survivors = |state: &BattleState| {
                stacks
                    .iter()
                    .zip(&state.survivors[side])
                    .filter(|(stack, _)| stack.unit == unit)
                    .map(|(_, survivors)| survivors)
                    .sum()
            };
            samples.insert(format!("/{side}_survivors/{}", table.units()[unit].name), create_sample(&count_survivors));
        }
    }
    samples
}

fn sample_engine(table: &UnitTable, battle: &Battle, runs: u64, seed: u64) -> BTreeMap<String, Sample> {
    let mut final_states = Vec::new();
    Engine::default()
        .fight_many(battle, runs, &mut create_rng(seed), |final_state| final_states.push(final_state.clone()))
        .unwrap();
    assert_eq!(final_states.len() as u64, runs);
    collect_samples(table, battle, &final_states)
}

/// As `sample_engine`, but without the SIMD engine.
fn sample_single_runs(table: &UnitTable, battle: &Battle, runs: u64, seed: u64) -> BTreeMap<String, Sample> {
    let mut engine = Engine::default();
    let mut rng = create_rng(seed);
    collect_samples(
        table,
        battle,
        &(0..runs).map(|_| engine.fight(battle, &mut rng).unwrap().clone()).collect::<Vec<_>>(),
    )
}
