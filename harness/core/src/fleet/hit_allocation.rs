//! Allocates a volley's hits to groups of equal units, in time proportional to the number of groups.
//!
//! Every unit receives a Poisson number of hits, with an expected total slightly below the volley's size. Conditional
//! on the total, that allocation is exactly uniform. The remaining shots are allocated in the same way.

use super::hit::{Health, Hit};
use super::resource_meter::{ResourceMeter, bytes, work};
use super::sampling::{BinomialSampler, HitCountDistribution, sample_binomial, sample_poisson};
use super::state_groups::{GroupSubset, StateGroups, sum_counts};
use super::vec_ops::{replace_contents, retain_from};
use crate::{Result, Rng};
use rand::RngExt;
use rand_distr::Exp1;

/// The sampler and scratch buffers for allocating hits, shared by a side's stacks.
#[derive(Debug, Default)]
pub(super) struct HitAllocator {
    pub binomials: BinomialSampler,
    /// The survivors that the last allocation hit, with their new state indices.
    pub moved: Vec<GroupSubset>,
    hit_counts: HitCountDistribution,
    /// The units that were hit, with their old state indices.
    hit_units: Vec<GroupSubset>,
    /// The units about to take one more hit, and the same units after it.
    targeted: Vec<GroupSubset>,
    damaged: Vec<(Health, f64)>,
    /// The number of targeted units that reach each state index. All 0 between hits.
    merged_counts: Vec<f64>,
    /// The number of units in each group that a hit can damage.
    vulnerable: Vec<f64>,
    /// The targets of single shots, as unit indices across all groups. `sums` holds the draws that select them.
    targets: Vec<i64>,
    sums: Vec<f64>,
}

impl HitAllocator {
    /// Applies most or all of `shots` to `unit_count` units, which are those of `groups` plus destroyed units, and
    /// returns the number applied. Hit units are removed from their groups, and the survivors are added to
    /// [`HitAllocator::moved`].
    pub fn allocate_hits(
        &mut self,
        groups: &mut StateGroups,
        unit_count: u64,
        hit: &Hit,
        shots: u64,
        meter: &mut ResourceMeter,
        rng: &mut Rng,
    ) -> Result<u64> {
        // With the mean this many standard deviations below `shots`, 1 draw in 44 is rejected and few shots remain for
        // the next pass.
        const MARGIN: f64 = 2.0;
        // One pass costs as much as this many single shots, plus half a shot per group.
        const SHOTS_PER_PASS: usize = 100;
        meter.charge_work(groups.counts.len() as u64 * work::GROUP_SCAN, 0)?;
        self.moved.clear();
        if shots < (SHOTS_PER_PASS + groups.counts.len() / 2) as u64 {
            return self.allocate_hits_singly(groups, unit_count, hit, shots, meter, rng).map(|()| shots);
        }
        let mean = (shots as f64 - MARGIN * (shots as f64).sqrt()) / unit_count as f64;
        let guaranteed_hits = HitCountDistribution::compute_lower_bound(mean);
        let is_always_destroyed = |mut health| hit.apply_damage_many(&mut health, guaranteed_hits) == 0.0;
        if guaranteed_hits > 0
            && groups.iter_occupied().all(|(health, _)| hit.is_harmless_to(health) || is_always_destroyed(health))
        {
            groups.iter_mut().filter(|&(health, _)| is_always_destroyed(health)).for_each(|(_, count)| *count = 0.0);
            return Ok(shots);
        }
        self.hit_counts.set_mean(mean);
        loop {
            let vulnerable = self.sample_targets(groups, hit, rng);
            let applied_hits = sample_poisson(rng, mean * (unit_count - vulnerable) as f64)
                + self.apply_sampled_hits(groups, hit, meter, rng)?;
            if applied_hits <= shots {
                self.remove_hit_units(groups);
                return Ok(applied_hits);
            }
        }
    }

    /// Allocates a small number of shots by sampling the target of each.
    fn allocate_hits_singly(
        &mut self,
        groups: &mut StateGroups,
        unit_count: u64,
        hit: &Hit,
        shots: u64,
        meter: &mut ResourceMeter,
        rng: &mut Rng,
    ) -> Result<()> {
        // Normalized cumulative sums of exponential draws are sorted uniform draws.
        let mut sum = 0.0;
        let sums = (0..shots + 1).map(|_| {
            sum += rng.sample::<f64, _>(Exp1);
            sum
        });
        replace_contents(&mut self.sums, sums);
        let scale = unit_count as f64 / self.sums.pop().expect("there is one more sum than shots");
        replace_contents(&mut self.targets, self.sums.iter().map(|sum| (sum * scale) as i64));

        let mut remaining_targets = &self.targets[..];
        let mut repeated_hits = Vec::new();
        let mut ends = groups.counts.iter().enumerate().scan(0, |end, (index, &count)| {
            *end += count as i64;
            Some((index, *end))
        });
        self.hit_units.clear();
        while let Some(&next) = remaining_targets.first()
            && let Some((index, end)) = ends.find(|&(_, end)| end > next)
        {
            let group_targets;
            (group_targets, remaining_targets) =
                remaining_targets.split_at(remaining_targets.iter().take_while(|&&target| target < end).count());
            let mut hit_once = group_targets.len();
            for hits in group_targets.chunk_by(i64::eq).filter(|hits| hits.len() > 1) {
                repeated_hits.push((index, hits.len() as u64));
                hit_once -= hits.len();
            }
            let subset = GroupSubset { index, count: hit_once as f64 };
            self.hit_units.extend((!hit.is_harmless_to(groups.get_state(index))).then_some(subset));
        }
        self.hit_counts.set_single_hit();
        self.apply_sampled_hits(groups, hit, meter, rng)?;
        self.remove_hit_units(groups);
        for (index, hits) in repeated_hits {
            let health = hit.apply_many(groups.get_state(index), hits, rng);
            groups.counts[index] -= 1.0;
            self.moved.extend(
                health.is_alive().then(|| GroupSubset { index: groups.get_or_insert_index(health), count: 1.0 }),
            );
        }
        Ok(())
    }

    /// Samples the units that receive at least one hit, and returns the number of units that a hit can damage.
    fn sample_targets(&mut self, groups: &mut StateGroups, hit: &Hit, rng: &mut Rng) -> u64 {
        let vulnerable = if hit.may_be_harmless() {
            let vulnerable_counts =
                groups.iter_mut().map(|(health, count)| if hit.is_harmless_to(health) { 0.0 } else { *count });
            replace_contents(&mut self.vulnerable, vulnerable_counts);
            &self.vulnerable
        } else {
            &groups.counts
        };
        let drawn =
            self.binomials.sample_with_probability(self.hit_counts.hit_probability, vulnerable.iter().copied(), rng);
        replace_contents(
            &mut self.hit_units,
            drawn.iter().enumerate().map(|(index, &count)| GroupSubset { index, count }),
        );
        retain_from(&mut self.hit_units, 0, |subset| subset.count > 0.0);
        sum_counts(vulnerable)
    }

    /// Applies the first hit to all hit units, the second to a sampled subset, and so on. Returns the total hit count.
    fn apply_sampled_hits(
        &mut self,
        groups: &mut StateGroups,
        hit: &Hit,
        meter: &mut ResourceMeter,
        rng: &mut Rng,
    ) -> Result<u64> {
        self.moved.clear();
        self.targeted.clone_from(&self.hit_units);
        // Destroyed units remain targets, and only their count is needed.
        let mut target_count: u64 = self.targeted.iter().map(|subset| subset.count as i64 as u64).sum();
        let mut applied_hits = target_count * (self.hit_counts.min_hits - 1);
        if self.hit_counts.min_hits > 1 {
            self.apply_fixed_hits(groups, hit, self.hit_counts.min_hits - 1, rng);
        }
        for depth in 0..self.hit_counts.continuation_probabilities.len() {
            if target_count == 0 {
                break;
            }
            applied_hits += target_count;
            let active_bytes = groups.counts.len().max(self.moved.len() / 4) * bytes::ACTIVE_GROUP;
            meter.charge_work((4 + self.targeted.len() as u64) * work::GROUP_DRAW, active_bytes)?;
            self.apply_one_hit(groups, hit);
            let Self { binomials, hit_counts, targeted, moved, .. } = self;
            let survival =
                targeted.iter().map(|subset| hit.compute_survival_probability(groups.get_state(subset.index)));
            let survivors =
                binomials.sample_with_probabilities(survival, targeted.iter().map(|subset| subset.count), rng);
            targeted.iter_mut().zip(survivors).for_each(|(subset, &survivors)| subset.count = survivors);
            let destroyed_count = (target_count - sum_counts(survivors)) as f64;

            let next_counts = binomials.sample_with_probability(
                hit_counts.continuation_probabilities[depth],
                targeted.iter().map(|subset| subset.count).chain([destroyed_count]),
                rng,
            );
            target_count = sum_counts(next_counts);
            let previous_length = moved.len();
            moved.extend(targeted.iter_mut().zip(next_counts).map(|(subset, &next_counts)| GroupSubset {
                count: std::mem::replace(&mut subset.count, next_counts) - next_counts,
                ..*subset
            }));
            retain_from(moved, previous_length, |subset| subset.count > 0.0);
            retain_from(targeted, 0, |subset| subset.count > 0.0);
        }
        Ok(applied_hits)
    }

    /// Applies the same number of hits to every target.
    fn apply_fixed_hits(&mut self, groups: &mut StateGroups, hit: &Hit, hits: u64, rng: &mut Rng) {
        self.targeted.retain_mut(|subset| {
            let mut health = groups.get_state(subset.index);
            let survivors = sample_binomial(rng, subset.count as u64, hit.apply_damage_many(&mut health, hits));
            if survivors > 0 {
                *subset = GroupSubset { index: groups.get_or_insert_index(health), count: survivors as f64 };
            }
            survivors > 0
        });
    }

    /// Moves the targets to their states after one hit. Subsets that reach the same state are merged, and share later
    /// draws.
    fn apply_one_hit(&mut self, groups: &mut StateGroups, hit: &Hit) {
        let Self { targeted, damaged, merged_counts, .. } = self;
        replace_contents(
            damaged,
            targeted.iter().map(|subset| (hit.apply_damage(groups.get_state(subset.index)), subset.count)),
        );
        retain_from(damaged, 0, |(health, _)| health.is_alive());
        replace_contents(
            targeted,
            damaged.iter().map(|&(health, count)| GroupSubset { index: groups.get_or_insert_index(health), count }),
        );
        merged_counts.resize(merged_counts.len().max(groups.counts.len()), 0.0);
        retain_from(targeted, 0, |subset| {
            let is_first = merged_counts[subset.index] == 0.0;
            merged_counts[subset.index] += subset.count;
            is_first
        });
        targeted.iter_mut().for_each(|subset| subset.count = std::mem::take(&mut merged_counts[subset.index]));
    }

    fn remove_hit_units(&self, groups: &mut StateGroups) {
        self.hit_units.iter().for_each(|subset| groups.counts[subset.index] -= subset.count);
    }
}
