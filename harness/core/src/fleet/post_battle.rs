//! Post-battle processing: rebuilding, debris, the moon probability and loot.

use super::{
    Battle, BattleState, BySide, PostBattleRules, Resources, Side, Technology, UnitKind, rules::LootOrder,
    sampling::sample_binomial,
};
use crate::Rng;
use rand::RngExt;
use serde::Deserialize;

/// The state of the attacked planet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Planet {
    /// The stored resources.
    pub resources: Resources,
    /// A day's production, of which Defense Technology protects a share.
    pub production: Resources,
    /// The debris already in orbit.
    pub debris: Resources,
    /// Whether the planet already has a moon.
    pub moon: bool,
}

/// The losses, debris and loot of one battle. Amounts are rounded down.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PostBattleResult {
    /// The units rebuilt in each of the defender's [`Battle::get_stacks`].
    pub rebuilt: Vec<u64>,
    /// The cost of each fleet's units that were destroyed and not rebuilt.
    pub losses: BySide<Vec<Resources>>,
    /// This battle's debris.
    pub debris: Resources,
    /// The probability that a moon forms. `None` if the rule set has no formula for it.
    pub moon_chance: Option<f64>,
    /// The loot of each attacking fleet.
    pub loot: Vec<Resources>,
    /// The free cargo capacity of each attacking fleet's survivors.
    free_capacities: Vec<f64>,
}

impl PostBattleResult {
    /// Computes the result from `state`, the final state of `battle`. Reuses the buffers of `self`.
    pub fn compute_result(&mut self, battle: &Battle, state: &BattleState, planet: &Planet, rng: &mut Rng) {
        self.count_losses(battle, state, rng);
        let percent = (self.debris.compute_total() / 100_000.0).floor().min(20.0);
        self.moon_chance =
            battle.rules.post_battle.has_moon_formula.then_some(if planet.moon { 0.0 } else { percent / 100.0 });
        self.compute_loot(battle, state, planet);
    }

    /// Returns the cost of a side's units that were destroyed and not rebuilt.
    pub fn sum_losses(&self, side: Side) -> Resources {
        self.losses[side].iter().copied().sum()
    }

    fn count_losses(&mut self, battle: &Battle, state: &BattleState, rng: &mut Rng) {
        let rules = &battle.rules.post_battle;
        let mut ships = Resources::default();
        let mut defences = Resources::default();
        self.rebuilt.clear();
        for side in Side::BOTH {
            self.losses[side].clear();
            self.losses[side].resize(battle.sides[side].fleets.len(), Resources::default());
            for (stack, &survivors) in battle.get_stacks(side).iter().zip(&state.survivors[side]) {
                let destroyed = stack.count - survivors;
                let rebuilt =
                    if stack.kind == UnitKind::Defence { rules.draw_rebuilt_count(destroyed, rng) } else { 0 };
                let lost = stack.cost * (destroyed - rebuilt) as f64;
                self.losses[side][stack.fleet] += lost;
                match stack.kind {
                    UnitKind::Ship => ships += lost,
                    UnitKind::Defence if rules.debris_includes_rebuilt => defences += stack.cost * destroyed as f64,
                    UnitKind::Defence => defences += lost,
                }
                if side == Side::Defender {
                    self.rebuilt.push(rebuilt);
                }
            }
        }
        let defence_debris = Resources::new(rules.defence_debris, rules.defence_debris, 0.0);
        self.debris = ships.take_fraction(rules.ship_debris) + defences.take_fraction(defence_debris);
    }

    fn compute_loot(&mut self, battle: &Battle, state: &BattleState, planet: &Planet) {
        let rules = &battle.rules.post_battle;
        let attackers = &battle.sides.attacker;
        self.free_capacities.clear();
        self.free_capacities.extend(attackers.fleets.iter().map(|fleet| -fleet.carrying));
        for (stack, &survivors) in attackers.stacks.iter().zip(&state.survivors.attacker) {
            self.free_capacities[stack.fleet] += stack.cargo * survivors as f64;
        }
        self.free_capacities.iter_mut().for_each(|fleet_capacity| *fleet_capacity = fleet_capacity.floor().max(0.0));
        let capacity: f64 = self.free_capacities.iter().sum();

        self.loot.clear();
        self.loot.resize(self.free_capacities.len(), Resources::default());
        if state.winner() == Some(Side::Attacker) && capacity > 0.0 && planet.resources.compute_total() > 0.0 {
            let level =
                battle.sides.defender.fleets.first().map_or(0.0, |owner| owner.research.get_level(Technology::Defense));
            let loot = load_cargo(rules.compute_lootable(planet, level), capacity, rules.loot_order);
            for (fleet_loot, &fleet_capacity) in self.loot.iter_mut().zip(&self.free_capacities) {
                let prorate_amount = |amount: f64, fleet_capacity: f64| {
                    if fleet_capacity == capacity { amount } else { amount * fleet_capacity / capacity }
                };
                *fleet_loot = loot
                    .zip_with(Resources::from_uniform_amount(fleet_capacity), |amount, fleet_capacity| {
                        prorate_amount(amount, fleet_capacity).floor()
                    });
            }
        }
    }
}

impl PostBattleRules {
    /// Computes the loot for unlimited cargo capacity, given the owner's level of Defense Technology.
    fn compute_lootable(&self, planet: &Planet, defense_level: f64) -> Resources {
        let protected =
            planet.production.take_fraction(Resources::from_uniform_amount(self.protection * defense_level));
        let exposed = planet.resources.zip_with(protected, |stored, protected| (stored - protected).max(0.0));
        exposed.take_fraction(Resources::from_uniform_amount(self.loot))
    }

    fn draw_rebuilt_count(&self, destroyed: u64, rng: &mut Rng) -> u64 {
        if !self.rebuilds_in_bulk || destroyed < 10 {
            return sample_binomial(rng, destroyed, self.rebuild);
        }
        // The rate is uniform within 10 percentage points of `rebuild`, or a narrower range that stays within 0 to 1.
        let half_width = self.rebuild.min(1.0 - self.rebuild).min(0.1);
        (destroyed as f64 * (self.rebuild + half_width * rng.random_range(-1.0..1.0))) as u64
    }
}

/// Loads `lootable` resources into `capacity`.
fn load_cargo(lootable: Resources, capacity: f64, loot_order: LootOrder) -> Resources {
    let lootable = lootable.to_array();
    let mut ascending_indices = [0, 1, 2];
    ascending_indices.sort_by(|&a, &b| lootable[a].total_cmp(&lootable[b]));
    // Each step is a resource index and a divisor. It loads at most the free capacity over that divisor.
    let steps: &[(usize, f64)] = match loot_order {
        LootOrder::Sequential => &[(0, 3.0), (1, 2.0), (2, 1.0), (0, 2.0), (1, 1.0)],
        LootOrder::Even => &[(ascending_indices[0], 3.0), (ascending_indices[1], 2.0), (ascending_indices[2], 1.0)],
    };
    let mut loaded = [0.0; 3];
    let mut free_capacity = capacity;
    for &(resource, divisor) in steps {
        let amount = (free_capacity / divisor).floor().min(lootable[resource] - loaded[resource]);
        loaded[resource] += amount;
        free_capacity -= amount;
    }
    Resources::new(loaded[0], loaded[1], loaded[2])
}
