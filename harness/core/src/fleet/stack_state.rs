//! The state of one stack. Units in a common state are stored as a count, and those in a rare state individually.

use super::hit::{Health, Hit};
use super::hit_allocation::HitAllocator;
use super::resource_meter::{ResourceMeter, StackUsage, bytes, work};
use super::sampling::{FastRng, sample_binomial, sample_bounded};
use super::state_groups::{GroupSubset, MAX_RETAINED_STATES, StateGroups, sum_counts};
use super::{Method, battle::PreparedSide, vec_ops::retain_from};
use crate::{Result, Rng};

/// Above this many hits per unit, sampling each unit's hit count is faster than applying the hits one by one.
const MAX_HITS_APPLIED_SINGLY: f64 = 32.0;

#[derive(Debug, Default)]
pub(super) struct StackState {
    full_health: Health,
    /// The units that began the round. Those in neither `groups` nor `singles` have been destroyed.
    size: u64,
    groups: StateGroups,
    /// Individually stored units. Destroyed units remain until the round ends.
    singles: Vec<Health>,
    /// The minimum unit count at which a state is stored as a group.
    min_group_size: f64,
    /// Whether any shot has had an effect in this round.
    was_hit: bool,
    /// The memory that was last reported to the [`ResourceMeter`].
    retained_bytes: usize,
    pub usage: StackUsage,
}

impl StackState {
    pub fn start_battle(&mut self, target_side: &PreparedSide, stack_index: usize, count: u64, method: Method) {
        let full_health = target_side.full_health[stack_index];
        self.usage = StackUsage::default();
        self.retained_bytes = 0;
        self.groups.clear();
        self.singles.clear();
        self.full_health = full_health;
        self.size = count;
        self.was_hit = false;
        self.min_group_size = match method {
            Method::Volleys => f64::INFINITY,
            Method::States => 1.0,
            Method::Auto | Method::Shots => compute_min_group_size(target_side.stacks[stack_index].count, target_side),
        };
        let index = self.groups.get_or_insert_index(full_health);
        self.add_units(GroupSubset { index, count: count as f64 });
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Applies `shots` hits to targets drawn uniformly from the units that began the round.
    pub fn receive_volley(
        &mut self,
        hit: &Hit,
        mut shots: u64,
        allocator: &mut HitAllocator,
        meter: &mut ResourceMeter,
        rng: &mut Rng,
    ) -> Result<()> {
        let weakest_state = Health { hull: 1.0, shield: if self.was_hit { 0.0 } else { self.full_health.shield } };
        if shots == 0 || hit.is_harmless_to(weakest_state) {
            return Ok(());
        }
        self.was_hit = true;
        let hits_per_unit = shots as f64 / self.size as f64;
        if hits_per_unit > MAX_HITS_APPLIED_SINGLY {
            self.convert_groups_to_singles(hit, hits_per_unit, meter)?;
        }
        if self.singles.len() as u64 == self.size {
            hit_single_units(&mut self.singles, self.full_health, hit, shots, meter, rng)?;
            return Ok(());
        }
        // The remaining shots target only the units that were in groups before the last pass.
        let mut resolved_count = 0;
        while shots > 0 {
            let singles = self.singles.len() - resolved_count;
            let shots_on_singles =
                sample_binomial(rng, shots, singles as f64 / (self.size - resolved_count as u64) as f64);
            hit_single_units(&mut self.singles[resolved_count..], self.full_health, hit, shots_on_singles, meter, rng)?;
            resolved_count = self.singles.len();
            shots -= shots_on_singles;
            if shots == 0 || self.groups.iter_occupied().all(|(health, _)| hit.is_harmless_to(health)) {
                break;
            }
            shots -=
                allocator.allocate_hits(&mut self.groups, self.size - resolved_count as u64, hit, shots, meter, rng)?;
            allocator.moved.iter().for_each(|&subset| self.add_units(subset));
        }
        Ok(())
    }

    /// Removes destroyed units, restores shields and reports the stack's memory to `meter`.
    pub fn end_round(&mut self, meter: &mut ResourceMeter) -> Result<()> {
        let group_count = self.groups.counts.len();
        let peak_bytes = group_count * bytes::ACTIVE_GROUP + self.singles.len() * bytes::SINGLE;
        if std::mem::take(&mut self.was_hit) {
            self.restore_survivors();
        }
        let stored_bytes = self.groups.counts.len() * bytes::IDLE_GROUP + self.singles.len() * bytes::SINGLE;
        let retained_bytes = stored_bytes + group_count.min(MAX_RETAINED_STATES) * bytes::IDLE_GROUP;
        self.usage.peak_bytes = self.usage.peak_bytes.max(peak_bytes);
        self.usage.retained_bytes = self.usage.retained_bytes.max(stored_bytes);
        meter.update_retained_bytes(std::mem::replace(&mut self.retained_bytes, retained_bytes), retained_bytes)
    }

    fn restore_survivors(&mut self) {
        let shield = self.full_health.shield;
        retain_from(&mut self.singles, 0, |unit| {
            unit.shield = shield;
            unit.is_alive()
        });
        if self.singles.capacity() > 16 * MAX_RETAINED_STATES {
            self.singles.shrink_to_fit();
        }
        self.groups.restore_shields(shield);
        self.size = self.singles.len() as u64 + sum_counts(&self.groups.counts);
    }

    #[inline]
    fn add_units(&mut self, GroupSubset { index, count }: GroupSubset) {
        if self.groups.counts[index] + count < self.min_group_size {
            self.singles.resize(self.singles.len() + count as usize, self.groups.get_state(index));
        } else {
            self.groups.counts[index] += count;
        }
    }

    /// Converts small groups to single units. With many hits per unit, a group costs one draw per plausible hit count,
    /// whereas a single unit costs one draw.
    fn convert_groups_to_singles(&mut self, hit: &Hit, hits_per_unit: f64, meter: &mut ResourceMeter) -> Result<()> {
        let plausible_hit_counts = 10.0 * hits_per_unit.sqrt();
        for (health, count) in
            self.groups.iter_mut().filter(|group| *group.1 < plausible_hit_counts && !hit.is_harmless_to(group.0))
        {
            let singles = self.singles.len() + std::mem::take(count) as usize;
            meter.charge_work(0, singles * bytes::SINGLE)?;
            self.singles.resize(singles, health);
        }
        Ok(())
    }
}

/// Computes the unit count from which a group is cheaper than single units. The constants are fitted to benchmarks.
fn compute_min_group_size(unit_count: u64, target_side: &PreparedSide) -> f64 {
    // 160 MB per side.
    const MAX_INITIAL_SINGLES: u64 = 10_000_000;
    let volley_count = target_side.enemy_stack_count as f64;
    let hits_per_unit = target_side.enemy_ratio.max(1.0);
    // A volley at groups has a fixed cost, which a small stack does not amortize.
    let is_small = unit_count as f64 * hits_per_unit < 2500.0 * (volley_count + 1.0);
    if is_small && unit_count * target_side.stacks.len() as u64 <= MAX_INITIAL_SINGLES {
        return f64::INFINITY;
    }
    // In a large stack even rare states keep gaining units, so the threshold decreases with the count.
    ((3e7 / unit_count as f64).min(40.0 * volley_count.sqrt()) / hits_per_unit).max(2.0)
}

#[inline(never)]
fn hit_single_units(
    units: &mut [Health],
    full_health: Health,
    &hit: &Hit,
    mut shots: u64,
    meter: &mut ResourceMeter,
    rng: &mut Rng,
) -> Result<()> {
    let mut target_count = units.len() as u64;
    if shots as f64 > MAX_HITS_APPLIED_SINGLY * target_count as f64 {
        meter.charge_work(target_count * work::UNIT_UNDER_MANY_HITS, 0)?;
        for unit in units.iter_mut().filter(|unit| unit.is_alive() && !hit.is_harmless_to(**unit)) {
            let hits = sample_binomial(rng, shots, 1.0 / target_count as f64);
            *unit = hit.apply_many(*unit, hits, rng);
            shots -= hits;
            target_count -= 1;
        }
        return Ok(());
    }
    meter.charge_work(shots * work::SINGLE_SHOT, 0)?;
    let mut rng = FastRng::from(rng);
    let draws = (0..shots).map(move |_| sample_bounded(rng.next_u64(), target_count));
    if hit.is_lethal_to(full_health) {
        draws.for_each(|(target, _)| units[target as usize].hull = 0.0);
    } else if hit.may_be_harmless() {
        draws.for_each(|(target, random_bits)| {
            units[target as usize] = hit.apply_hit(units[target as usize], random_bits)
        });
    } else {
        draws.for_each(|(target, random_bits)| {
            units[target as usize] = hit.apply_effective(units[target as usize], random_bits)
        });
    }
    Ok(())
}
