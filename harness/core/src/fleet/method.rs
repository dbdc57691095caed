//! The simulation methods, and the selection of the fastest.

use super::{Battle, Side, simd_engine};
use crate::{Result, refuse};

/// A simulation method. All methods sample the same distribution, so forcing one serves as a cross-check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The fastest method for the battle, and within it for each group of equal units.
    Auto,
    /// Simulates every shot of every chain.
    Shots,
    /// Samples the number of shots at each stack, and applies them to individual units.
    Volleys,
    /// Samples the same numbers, and applies them to counts of equal units.
    States,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 4] = [Self::Auto, Self::Shots, Self::Volleys, Self::States];
}

/// The method selected for one battle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    /// With [`Method::Auto`], each stack chooses between groups and single units.
    pub method: Method,
    /// Whether repeated runs use the SIMD engine.
    pub uses_simd: bool,
}

/// The size of a battle, summed over both sides.
#[derive(Default)]
pub(super) struct BattleSize {
    unit_count: f64,
    /// Pairs of a firing stack and a target stack.
    volley_count: f64,
    first_round_shots: f64,
    /// An upper bound: chains lengthen as the targets that end them are destroyed.
    worst_round_shots: f64,
}

impl BattleSize {
    pub fn from_battle(battle: &Battle) -> Self {
        let mut size = Self::default();
        for side in Side::BOTH {
            let target_side = &battle.sides[side];
            let iter_counts = || target_side.stacks.iter().map(|stack| stack.count as f64);
            let unit_count: f64 = iter_counts().sum();
            for (index, shooter) in battle.get_stacks(side.get_enemy()).iter().enumerate() {
                let end_probabilities = target_side.get_shots_from(index).iter().map(|shot| shot.chain_end_probability);
                let end_weight: f64 =
                    end_probabilities.clone().zip(iter_counts()).map(|(end, count)| end * count).sum();
                size.first_round_shots += shooter.count as f64 * unit_count / end_weight.max(f64::MIN_POSITIVE);
                size.worst_round_shots += shooter.count as f64 / end_probabilities.fold(1.0, f64::min);
                size.volley_count += target_side.stacks.len() as f64;
            }
            size.unit_count += unit_count;
        }
        size
    }

    /// Whether simulating each shot is faster, if one volley costs as much as `shots_per_volley` shots.
    fn is_per_shot_faster(&self, shots_per_volley: f64) -> bool {
        // The limit on shots in a round, which corresponds to about 0.1 s.
        const MAX_SHOTS_PER_ROUND: f64 = 3e7;
        self.first_round_shots + self.unit_count < shots_per_volley * self.volley_count
            && self.worst_round_shots < MAX_SHOTS_PER_ROUND
    }

    /// Chooses the fastest plan. The constants are fitted to battles of many sizes and compositions.
    pub fn choose_fastest_plan(&self, battle: &Battle) -> Plan {
        // More units than this do not fit in the cache.
        const MAX_PER_SHOT_UNITS: f64 = 3e5;
        const SHOTS_PER_VOLLEY: f64 = 130.0;
        const SIMD_SHOTS_PER_VOLLEY: f64 = 300.0;
        let is_per_shot = self.is_per_shot_faster(SHOTS_PER_VOLLEY) && self.unit_count < MAX_PER_SHOT_UNITS;
        Plan {
            method: if is_per_shot { Method::Shots } else { Method::Auto },
            uses_simd: self.is_per_shot_faster(SIMD_SHOTS_PER_VOLLEY) && simd_engine::is_supported(battle),
        }
    }

    /// Creates the plan that uses only `method`, or fails if that exceeds the limits.
    pub fn create_plan(&self, battle: &Battle, method: Method) -> Result<Plan> {
        // About 1 GB, and one minute per round.
        const MAX_SINGLE_UNITS: f64 = 4e7;
        const MAX_SINGLE_SHOTS: f64 = 2e10;
        match method {
            Method::Auto => Ok(self.choose_fastest_plan(battle)),
            Method::Shots | Method::Volleys
                if self.unit_count > MAX_SINGLE_UNITS || self.worst_round_shots > MAX_SINGLE_SHOTS =>
            {
                refuse!(LimitExceeded: "this battle is too large to fight unit by unit; use `Method::Auto` or `Method::States`")
            }
            _ => Ok(Plan { method, uses_simd: method == Method::Shots && simd_engine::is_supported(battle) }),
        }
    }
}
