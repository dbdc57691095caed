//! A prepared battle: the stacks of each side, and the effect of each stack's shot on each enemy stack.

use super::cost_estimate::check_limits;
use super::hit::{Health, Shot, is_bouncing};
use super::method::{BattleSize, Plan};
use super::{
    BySide, CombatStats, MAX_RESEARCH_LEVEL, Method, Research, Resources, Ruleset, Side, Technology, UnitKind,
    UnitTable,
};
use super::{simd_engine::LANE_COUNT, vec_ops::replace_contents};
use crate::{Result, Rng, refuse};
use rand::seq::SliceRandom;

/// The maximum number of units per side.
pub const MAX_UNITS_PER_SIDE: u64 = 10_000_000_000_000;
/// The maximum number of stacks per side: every built-in type in over twice the 16 fleets that OGame allows.
const MAX_STACKS: usize = 1000;
/// The maximum number of fleets per side, which bounds the memory of per-fleet statistics.
const MAX_FLEETS: usize = 200;

/// One player's units in a battle.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fleet {
    /// The owner's research.
    pub research: Research,
    /// Each type's index in the [`UnitTable`], and its count.
    pub units: Vec<(usize, u64)>,
    /// The amount of resources already on board, which reduces the free cargo capacity.
    pub carrying: f64,
}

/// One fleet's units of one type.
#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    /// The fleet's index on its side.
    pub fleet: usize,
    /// The type's index in the [`UnitTable`].
    pub unit: usize,
    /// The initial unit count. Never zero.
    pub count: u64,
    /// One unit's values, after research.
    pub stats: CombatStats,
    /// Whether the unit is a ship or a defence.
    pub kind: UnitKind,
    /// One unit's cost.
    pub(super) cost: Resources,
    /// One unit's cargo capacity, after research.
    pub(super) cargo: f64,
}

/// A shot under 1% of its target's shield.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounce<'a> {
    /// The stack that fires the shot.
    pub shooter: &'a Stack,
    /// The stack that the shot bounces off.
    pub target: &'a Stack,
    /// The shooter's lowest level of weapons at which it would not bounce, if there is one.
    pub weapons_needed: Option<u32>,
}

/// One side's stacks and precomputed shots.
#[derive(Clone, Debug)]
pub(super) struct PreparedSide {
    pub fleets: Vec<Fleet>,
    /// The stacks of the side, in firing order.
    pub stacks: Vec<Stack>,
    /// An undamaged unit of each stack.
    pub full_health: Vec<Health>,
    /// The enemy's shots at this side: a row-major matrix, indexed by enemy stack and then by own stack.
    incoming: Vec<Shot>,
    pub enemy_stack_count: usize,
    /// The enemy's unit count divided by this side's.
    pub enemy_ratio: f64,
}

/// A battle, ready for an [`Engine`](super::Engine) to fight any number of times.
#[derive(Clone, Debug)]
pub struct Battle {
    pub(super) rules: Ruleset,
    pub(super) sides: BySide<PreparedSide>,
    pub(super) plan: Plan,
}

impl Battle {
    /// Prepares a battle. The first defending fleet owns the planet. A side may be empty.
    ///
    /// # Errors
    /// If a side exceeds a size limit, the estimated time or memory of one run exceeds its limit, or the attacker has a
    /// defence. The estimate takes up to about a second for a very large battle.
    pub fn new(rules: &Ruleset, table: &UnitTable, fleets: &BySide<Vec<Fleet>>) -> Result<Self> {
        let stacks = BySide::try_from_fn(|side| build_stacks(rules, table, side, &fleets[side]))?;
        let create_shot = |shooter: &Stack, target: &Stack| {
            Shot::new(&rules.shot_rules, shooter.stats, target.stats, table.get_rapidfire(shooter.unit, target.unit))
        };
        let count_units = |stacks: &[Stack]| stacks.iter().map(|stack| stack.count as f64).sum::<f64>();
        let sides = BySide::from_fn(|side| {
            let own_stacks = &stacks[side];
            let enemy_stacks = &stacks[side.get_enemy()];
            let incoming = enemy_stacks
                .iter()
                .flat_map(|shooter| own_stacks.iter().map(|target| create_shot(shooter, target)))
                .collect();
            PreparedSide {
                fleets: fleets[side].clone(),
                stacks: own_stacks.clone(),
                full_health: own_stacks.iter().map(|stack| Health::from_stats(stack.stats)).collect(),
                incoming,
                enemy_stack_count: enemy_stacks.len(),
                enemy_ratio: count_units(enemy_stacks) / count_units(own_stacks),
            }
        });
        let mut battle = Self { rules: *rules, sides, plan: Plan { method: Method::Auto, uses_simd: false } };
        battle.plan = BattleSize::from_battle(&battle).choose_fastest_plan(&battle);
        check_limits(&battle)?;
        Ok(battle)
    }

    /// Returns the same battle, restricted to one simulation method.
    ///
    /// # Errors
    /// If it is too large for that method.
    pub fn with_method(self, method: Method) -> Result<Self> {
        Ok(Self { plan: BattleSize::from_battle(&self).create_plan(&self, method)?, ..self })
    }

    /// Returns the number of runs that [`Engine::fight_many`](super::Engine::fight_many) vectorizes. A multiple of it
    /// uses every SIMD lane.
    pub fn get_batch_size(&self) -> u64 {
        if self.plan.uses_simd { LANE_COUNT as u64 } else { 1 }
    }

    /// Writes the order in which a side's stacks fire in one run.
    #[inline]
    pub(super) fn draw_firing_order(&self, side: Side, order: &mut Vec<usize>, rng: &mut Rng) {
        let stacks = self.get_stacks(side);
        replace_contents(order, 0..stacks.len());
        if self.rules.shot_rules.shuffles_firing_order {
            order.chunk_by_mut(|&a, &b| stacks[a].fleet == stacks[b].fleet).for_each(|fleet| fleet.shuffle(rng));
        }
    }

    /// A side's stacks, fleet by fleet and then in the table's order.
    pub fn get_stacks(&self, side: Side) -> &[Stack] {
        &self.sides[side].stacks
    }

    /// Lists the shots of `side` that bounce. `table` must be the table that the battle was prepared from.
    pub fn list_bouncing_shots(&self, table: &UnitTable, side: Side) -> Vec<Bounce<'_>> {
        let levels: Vec<u32> = (0..=MAX_RESEARCH_LEVEL).collect();
        let mut bounces = Vec::new();
        for shooter in self.get_stacks(side) {
            for target in
                self.get_stacks(side.get_enemy()).iter().filter(|target| is_bouncing(shooter.stats, target.stats))
            {
                let mut research = self.sides[side].fleets[shooter.fleet].research;
                let level_index = levels.partition_point(|&level| {
                    research.set_level(Technology::Weapons, level.into());
                    is_bouncing(self.rules.compute_stats(&table.units()[shooter.unit], research), target.stats)
                });
                bounces.push(Bounce { shooter, target, weapons_needed: levels.get(level_index).copied() });
            }
        }
        bounces
    }
}

impl PreparedSide {
    /// Returns one enemy stack's shot at each of this side's stacks.
    #[inline]
    pub fn get_shots_from(&self, shooter: usize) -> &[Shot] {
        &self.incoming[shooter * self.stacks.len()..][..self.stacks.len()]
    }
}

fn build_stacks(rules: &Ruleset, table: &UnitTable, side: Side, fleets: &[Fleet]) -> Result<Vec<Stack>> {
    if fleets.len() > MAX_FLEETS {
        refuse!(LimitExceeded: "the {side} has {} fleets; the limit is {MAX_FLEETS}, so merge some fleets", fleets.len());
    }
    let mut stacks: Vec<Stack> = Vec::new();
    let mut unit_count = 0_u64;
    for (fleet, Fleet { research, units, .. }) in fleets.iter().enumerate() {
        if let Some(technology) =
            Technology::ALL.into_iter().find(|&technology| research[technology] > MAX_RESEARCH_LEVEL)
        {
            refuse!(
                "the {side}'s {} must be from 0 to {MAX_RESEARCH_LEVEL}, not {}",
                technology.name(),
                research[technology]
            );
        }
        let first_index = stacks.len();
        for &(index, count) in units.iter().filter(|(_, count)| *count > 0) {
            let unit = &table.units()[index];
            unit_count = unit_count.saturating_add(count);
            if unit_count > MAX_UNITS_PER_SIDE {
                refuse!(LimitExceeded: "the {side} has more units than the limit of {MAX_UNITS_PER_SIDE} per side; reduce the counts");
            }
            if side == Side::Attacker && unit.kind == UnitKind::Defence {
                refuse!("`{}` is a defence and cannot attack; move it to the defender", unit.name);
            }
            match stacks[first_index..].iter_mut().find(|stack| stack.unit == index) {
                Some(stack) => stack.count += count,
                None => {
                    let strength = rules.compute_stats(unit, *research);
                    let kind = unit.kind;
                    let cost = unit.cost;
                    let cargo = rules.compute_cargo_capacity(unit, *research);
                    stacks.push(Stack { fleet, unit: index, count, stats: strength, kind, cost, cargo });
                }
            }
        }
        if stacks.len() > MAX_STACKS {
            refuse!(LimitExceeded: "the {side}'s fleets list more than {MAX_STACKS} unit types in total; merge some fleets");
        }
        stacks[first_index..].sort_by_key(|stack| stack.unit);
    }
    Ok(stacks)
}
