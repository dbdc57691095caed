//! The SIMD engine: simulates 16 runs of one battle shot by shot, one run per vector lane.
//!
//! The lane count is 16 on every processor, so the results are identical on all. Each lane advances through its
//! shooters independently. A finished lane fires zero-damage shots until every lane has finished.

use super::hit::{Health, Hit, HitParameters};
use super::sampling::SimdRng;
use super::{Battle, BattleState, BySide, Side, amount::Amount, rules::ShotRules, vec_ops::replace_contents};
use crate::Rng;
use fearless_simd::{Level, dispatch, i32x4, i32x8, i32x16, prelude::*, u8x16};

pub(super) const LANE_COUNT: usize = 16;

/// The difference of two values up to this size, in hundredths, fits in a 32-bit lane.
const MAX_STAT_VALUE: u64 = 10_000_000;

/// Rows of four numbers, stored as two halves. Every 16-bit index is in bounds, so reads need no bounds check.
type Table = [[i32; 2]; 2 * MAX_ROWS + 1];
const MAX_ROWS: usize = 1 << 15;

/// A unit's row is its hull, shield, tag and full shield. The tag's low half is the index of its stack's column in the
/// table of incoming shots. Its high half is the index of its stack's shots in the enemy's table.
const TAG: usize = 2;
/// The last row of each lane. It fires the table's first shots, which have zero damage.
const SENTINEL: [i32; 4] = [0; 4];

/// Whether a battle's sizes and values fit the SIMD tables. More units would not fit in the cache either.
pub(super) fn is_supported(battle: &Battle) -> bool {
    let stacks = BySide::from_fn(|side| battle.get_stacks(side));
    let mut strengths = stacks.attacker.iter().chain(stacks.defender).map(|stack| stack.stats);
    let count_units = |side| stacks[side].iter().map(|stack| stack.count).sum::<u64>();
    count_units(Side::Attacker).max(count_units(Side::Defender)) < (MAX_ROWS / LANE_COUNT) as u64
        && (stacks.attacker.len() + 1) * (stacks.defender.len() + 1) <= MAX_ROWS
        && strengths.all(|strength| strength.attack.max(strength.shield).max(strength.hull) <= MAX_STAT_VALUE)
}

fn as_rows(table: &mut Table) -> &mut [[i32; 4]] {
    table.as_flattened_mut().as_chunks_mut().0
}

fn allocate_table() -> Box<Table> {
    vec![[0; 2]; 2 * MAX_ROWS + 1].try_into().expect("the vector has the length of `Table`")
}

#[derive(Debug, Default)]
pub(super) struct SimdEngine {
    sides: BySide<SimdSide>,
    state: BattleState,
}

/// One side in every lane.
#[derive(Debug)]
struct SimdSide {
    /// The units of each lane, lane after lane, in firing order.
    units: Box<Table>,
    starts: [i32; LANE_COUNT],
    lengths: [i32; LANE_COUNT],
    /// The enemy's shots, by enemy stack and then by own stack: attack, shield damage, 1% of the hull, and the chain
    /// end threshold.
    shots: Box<Table>,
    order: Vec<usize>,
}

impl Default for SimdSide {
    fn default() -> Self {
        Self {
            units: allocate_table(),
            starts: [0; LANE_COUNT],
            lengths: [0; LANE_COUNT],
            shots: allocate_table(),
            order: Vec::new(),
        }
    }
}

impl SimdEngine {
    /// Fights `runs` times, and calls `observe_result` with each final state.
    pub fn fight_many(
        &mut self,
        battle: &Battle,
        runs: u64,
        rng: &mut Rng,
        mut observe_result: impl FnMut(&BattleState),
    ) {
        Side::BOTH.into_iter().for_each(|side| self.sides[side].write_shot_table(battle, side));
        for first in (0..runs).step_by(LANE_COUNT) {
            let rounds = self.fight_batch(Level::new(), battle, rng);
            for (lane, &rounds) in rounds.iter().enumerate().take((runs - first) as usize) {
                self.state.rounds = rounds;
                for side in Side::BOTH {
                    let survivors = &mut self.state.survivors[side];
                    replace_contents(survivors, battle.get_stacks(side).iter().map(|_| 0));
                    for unit in self.sides[side].get_lane_units(lane) {
                        survivors[usize::from(unit[TAG] as u16 / 2)] += 1;
                    }
                }
                observe_result(&self.state);
            }
        }
    }

    /// Fights one run per lane, and returns the round count of each.
    fn fight_batch(&mut self, level: Level, battle: &Battle, rng: &mut Rng) -> [u32; LANE_COUNT] {
        Side::BOTH.into_iter().for_each(|side| self.sides[side].start_battle(battle, side, rng));
        let BySide { attacker, defender } = &mut self.sides;
        let shot_rules = &battle.rules.shot_rules;
        let mut rng = SimdRng::from(rng);
        let mut rounds = [0; LANE_COUNT];
        for round in 1..=battle.rules.rounds {
            let active_lanes = (0..LANE_COUNT).filter(|&lane| attacker.lengths[lane].min(defender.lengths[lane]) > 0);
            active_lanes.for_each(|lane| rounds[lane] = round);
            if !rounds.contains(&round) {
                break;
            }
            defender.receive_fire(level, shot_rules, attacker, &mut rng);
            attacker.receive_fire(level, shot_rules, defender, &mut rng);
            attacker.end_round(level);
            defender.end_round(level);
        }
        rounds
    }
}

impl SimdSide {
    fn get_lane_units(&self, lane: usize) -> &[[i32; 4]] {
        &self.units.as_flattened().as_chunks().0[self.starts[lane] as usize..][..self.lengths[lane] as usize]
    }

    fn write_shot_table(&mut self, battle: &Battle, side: Side) {
        let target_side = &battle.sides[side];
        let mut rows = as_rows(&mut self.shots).chunks_mut(target_side.stacks.len().max(1));
        rows.next().expect("a table has rows").fill([0; 4]);
        for ((index, shooter), rows) in battle.get_stacks(side.get_enemy()).iter().enumerate().zip(rows) {
            for ((target, shot), row) in target_side.stacks.iter().zip(target_side.get_shots_from(index)).zip(rows) {
                let HitParameters { attack, shield_damage, hull_percent } =
                    HitParameters::new(&battle.rules.shot_rules, shooter.stats, target.stats);
                *row =
                    [attack as i32, shield_damage as i32, hull_percent as i32, (shot.chain_end_threshold >> 32) as i32];
            }
        }
    }

    fn start_battle(&mut self, battle: &Battle, side: Side, rng: &mut Rng) {
        let target_side = &battle.sides[side];
        let units = as_rows(&mut self.units);
        let mut end = 0;
        for (start, length) in self.starts.iter_mut().zip(&mut self.lengths) {
            *start = end as i32;
            battle.draw_firing_order(side, &mut self.order, rng);
            for &stack in &self.order {
                let Health { hull, shield } = target_side.full_health[stack];
                let count = target_side.stacks[stack].count as usize;
                let tag = 2 * ((((stack + 1) * target_side.enemy_stack_count) << 16) | stack);
                units[end..][..count].fill([hull as i32, shield as i32, tag as i32, shield as i32]);
                end += count;
            }
            units[end] = SENTINEL;
            *length = end as i32 - *start;
            end += 1;
        }
    }

    fn receive_fire(&mut self, level: Level, shot_rules: &ShotRules, enemy: &Self, rng: &mut SimdRng) {
        dispatch!(level, simd => {
            let units = &mut *self.units;
            let shots = &*self.shots;
            let shooters = &*enemy.units;
            let first = i32x16::simd_from(simd, self.starts);
            let length = i32x16::simd_from(simd, self.lengths);
            let start = i32x16::simd_from(simd, enemy.starts) * 2;
            let end = start + i32x16::simd_from(simd, enemy.lengths) * 2;
            let mut shooter = length.simd_gt(0).select(start, end);
            // Targets are sampled one iteration ahead, to hide the latency.
            let mut next_target = (first + i32x16::sample_below(length.to_bound(), rng.next_u32x16(simd))) * 2;
            while shooter.simd_lt(end).any_true() {
                // Reading single lanes from memory is faster than extracting them from a register.
                let indices = [shooter, next_target];
                let [shooter_indices, target_indices] = std::hint::black_box(&indices);
                let get_shooter_index = |lane: usize| usize::from(shooter_indices[lane] as u16);
                let get_target_index = |lane: usize| usize::from(target_indices[lane] as u16);
                next_target = (first + i32x16::sample_below(length.to_bound(), rng.next_u32x16(simd))) * 2;

                let mut shot_indices = [0; LANE_COUNT];
                let mut healths = [[0; 2]; LANE_COUNT];
                for lane in 0..LANE_COUNT {
                    let shooter_tag = shooters[get_shooter_index(lane) + 1][0];
                    let target_tag = units[get_target_index(lane) + 1][0];
                    shot_indices[lane] = ((shooter_tag >> 16) as u16).wrapping_add(target_tag as u16);
                }
                let [attack, shield_damage, hull_percent, chain_end_threshold] = gather_columns(simd, shots, &shot_indices);
                for lane in 0..LANE_COUNT {
                    healths[lane] = units[get_target_index(lane)];
                }
                let (low, high) = healths.as_flattened_mut().split_at_mut(LANE_COUNT);
                let (hull, shield) = i32x16::from_slice(simd, low).deinterleave(i32x16::from_slice(simd, high));

                // The chain test uses the high bits. Multiplying by a large odd number moves the low bits up for the
                // explosion test.
                let draw = rng.next_u32x16(simd);
                shooter = (shooter - draw.simd_le(chain_end_threshold.to_bound()).to_vector() * 2).min(end);
                let hit = Hit::new(shot_rules, HitParameters { attack, shield_damage, hull_percent });
                let Health { hull, shield } = hit.apply_hit(Health { hull, shield }, draw * 0x9e37_79b9);

                let pairs = hull.interleave(shield);
                pairs.0.store_slice(low);
                pairs.1.store_slice(high);
                for lane in 0..LANE_COUNT {
                    units[get_target_index(lane)] = healths[lane];
                }
            }
        });
    }

    /// Removes destroyed units and restores shields.
    fn end_round(&mut self, level: Level) {
        const RESTORE_SHIELD_SHUFFLE: [u8; 16] = [0, 1, 2, 3, 12, 13, 14, 15, 8, 9, 10, 11, 12, 13, 14, 15];
        dispatch!(level, simd => for (&start, length) in self.starts.iter().zip(&mut self.lengths) {
            let lane_units = &mut as_rows(&mut self.units)[start as usize..][..=*length as usize];
            let mut kept_count = 0;
            for index in 0..lane_units.len() - 1 {
                let is_alive = lane_units[index][0] > 0;
                lane_units[kept_count] = i32x4::simd_from(simd, lane_units[index]).swizzle_dyn(u8x16::simd_from(simd, RESTORE_SHIELD_SHUFFLE)).into();
                kept_count += usize::from(is_alive);
            }
            lane_units[kept_count] = SENTINEL;
            *length = kept_count as i32;
        });
    }
}

/// Transposes one row per lane into one vector per column. No shuffle crosses a 128-bit block, which would be slower.
#[inline(always)]
fn gather_columns<S: Simd>(simd: S, table: &Table, indices: &[u16; LANE_COUNT]) -> [i32x16<S>; 4] {
    let low = gather_half_columns(simd, table, &indices[..LANE_COUNT / 2]);
    let high = gather_half_columns(simd, table, &indices[LANE_COUNT / 2..]);
    [low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2]), low[3].combine(high[3])]
}

#[inline(always)]
fn gather_half_columns<S: Simd>(simd: S, table: &Table, indices: &[u16]) -> [i32x8<S>; 4] {
    let get_row = |lane: usize| table[indices[lane].into()..][..2].as_flattened();
    let mut pairs = [i32x8::splat(simd, 0); 4];
    for (lane, pair) in pairs.iter_mut().enumerate() {
        *pair = i32x4::from_slice(simd, get_row(lane)).combine(i32x4::from_slice(simd, get_row(lane + 4)));
    }
    let even = interleave_blocks(pairs[0], pairs[2]);
    let odd = interleave_blocks(pairs[1], pairs[3]);
    let front = interleave_blocks(even.0, odd.0);
    let back = interleave_blocks(even.1, odd.1);
    [front.0, front.1, back.0, back.1]
}

#[inline(always)]
fn interleave_blocks<S: Simd>(a: i32x8<S>, b: i32x8<S>) -> (i32x8<S>, i32x8<S>) {
    let (low, high) = a.interleave(b);
    let low = low.split();
    let high = high.split();
    (low.0.combine(high.0), low.1.combine(high.1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::{Fleet, Ruleset, Unit, UnitTable};
    use crate::{Purpose, Seed};

    #[test]
    fn native_and_baseline_instruction_sets_give_identical_battles() {
        let create_unit =
            |id, hull, shield, attack| Unit { id, name: format!("u{id}"), hull, shield, attack, ..Unit::default() };
        let mut table =
            UnitTable::new(vec![create_unit(0, 400.0, 10.0, 50.0), create_unit(1, 2700.0, 170.0, 400.0)]).unwrap();
        table.set_rapidfire(1, 0, 6.0).unwrap();
        let fleets = BySide::from_fn(|_| vec![Fleet { units: vec![(0, 90), (1, 12)], ..Fleet::default() }]);
        for rules in Ruleset::ALL {
            let battle = Battle::new(&rules, &table, &fleets).unwrap();
            let [native, baseline_result] = [Level::new(), Level::baseline()].map(|level| {
                let mut engine = SimdEngine::default();
                Side::BOTH.into_iter().for_each(|side| engine.sides[side].write_shot_table(&battle, side));
                let rounds = engine.fight_batch(level, &battle, &mut Seed(1).stream(Purpose::Rules));
                (rounds, engine.sides.attacker.units, engine.sides.defender.units)
            });
            assert_eq!(native, baseline_result);
        }
    }
}
