//! The `--report` output: one run, round by round.

use serde::Serialize;
use tiltyard_core::fleet::{Battle, BySide, Engine, Planet, PostBattleResult, Resources, Side, UnitTable};
use tiltyard_core::{Purpose, Result, Seed};

#[derive(Debug, Serialize)]
pub(super) struct RoundReport {
    pub winner: Option<Side>,
    /// The shots that each side fired in each round.
    pub shots: Vec<BySide<u64>>,
    pub units: BySide<Vec<StackReport>>,
    pub losses: BySide<Resources>,
    pub loot: Resources,
    pub debris: Resources,
    /// This battle's debris plus the debris that was already in orbit.
    pub debris_in_orbit: Resources,
    pub moon_chance: Option<f64>,
}

#[derive(Debug, Serialize)]
pub(super) struct StackReport {
    pub fleet: usize,
    pub unit: String,
    /// The unit count at the start and after each round.
    pub counts: Vec<u64>,
    pub rebuilt: u64,
}

impl RoundReport {
    /// Records the same run that `--runs 1` fights with `seed`.
    pub fn from_seed(table: &UnitTable, planet: &Planet, battle: &Battle, seed: u64) -> Result<Self> {
        let mut engine = Engine::default();
        let mut rounds = Vec::new();
        let mut post_battle = PostBattleResult::default();
        let mut rng = Seed::of_run(seed, 0).stream(Purpose::Rules);
        let mut shots = Vec::new();
        let state = engine.fight_with_observer(battle, &mut rng, |round_state, shot_counts| {
            rounds.push(round_state.clone());
            shots.push(shot_counts);
        })?;
        post_battle.compute_result(battle, state, planet, &mut Seed(seed).stream(Purpose::Study));
        let units = BySide::from_fn(|side| {
            let stack_reports = battle.get_stacks(side).iter().enumerate().map(|(index, stack)| StackReport {
                fleet: stack.fleet,
                unit: table.units()[stack.unit].name.clone(),
                counts: [stack.count]
                    .into_iter()
                    .chain(rounds.iter().map(|round| round.survivors[side][index]))
                    .collect(),
                rebuilt: if side == Side::Defender { post_battle.rebuilt[index] } else { 0 },
            });
            stack_reports.collect()
        });
        Ok(Self {
            winner: state.winner(),
            shots,
            units,
            losses: BySide::from_fn(|side| post_battle.sum_losses(side)),
            loot: post_battle.loot.iter().copied().sum(),
            debris: post_battle.debris,
            debris_in_orbit: post_battle.debris + planet.debris,
            moon_chance: post_battle.moon_chance,
        })
    }
}
