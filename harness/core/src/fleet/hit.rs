//! The effect of one hit. Every engine uses this single definition.
//!
//! Amounts are in hundredths of a point, so that shield cells stay whole.

use super::sampling::NEGLIGIBLE_PROBABILITY;
use super::{CombatStats, amount::Amount, rules::ShotRules};
use crate::Rng;
use rand::RngExt;
use std::hash::{Hash, Hasher};

/// One unit's state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Health<A = f64> {
    pub hull: A,
    pub shield: A,
}

impl Health {
    pub fn from_stats(stats: CombatStats) -> Self {
        Self { hull: (100 * stats.hull) as f64, shield: (100 * stats.shield) as f64 }
    }

    #[inline]
    pub fn is_alive(self) -> bool {
        self.hull > 0.0
    }
}

impl Eq for Health {}

impl Hash for Health {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // The low bits of an integer-valued `f64` are zero, and FxHash depends on the low bits.
        hasher.write_u64(self.hull.to_bits().swap_bytes());
        hasher.write_u64(self.shield.to_bits().swap_bytes());
    }
}

/// Whether the attack is below 1% of the target's full shield.
pub(super) fn is_bouncing(shooter: CombatStats, target: CombatStats) -> bool {
    100 * shooter.attack < target.shield
}

/// The parameters of a hit by one stack on another.
#[derive(Clone, Copy, Debug)]
pub(super) struct HitParameters<A = f64> {
    pub attack: A,
    /// The damage to a shield. If it is 0, the shot bounces off an active shield.
    pub shield_damage: A,
    /// A hundredth of the target's full hull, or 0 if the shot can never make it explode.
    pub hull_percent: A,
}

impl HitParameters {
    pub fn new(shot_rules: &ShotRules, shooter: CombatStats, target: CombatStats) -> Self {
        if shot_rules.bounces_without_shield && is_bouncing(shooter, target) {
            return Self { attack: 0.0, shield_damage: 0.0, hull_percent: 0.0 };
        }
        let attack = 100 * shooter.attack;
        let cell = if shot_rules.has_shield_cells { target.shield.max(1) } else { 1 };
        let shield_damage = if is_bouncing(shooter, target) { 0 } else { attack / cell * cell };
        Self { attack: attack as f64, shield_damage: shield_damage as f64, hull_percent: target.hull as f64 }
    }
}

/// An [`HitParameters`] combined with the rule set's explosion parameters.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit<A: Amount = f64> {
    attack: A,
    shield_damage: A,
    /// The maximum hull at which the target may explode.
    explosion_threshold: A,
    /// The explosion test samples `sample_offset + k * sample_step` with `k` uniform in `0..sample_bound`. The unit
    /// explodes if its hull is at most that value.
    sample_bound: A::Bits,
    sample_offset: A,
    sample_step: A,
}

impl<A: Amount> Hit<A> {
    #[inline(always)]
    pub fn new(
        shot_rules: &ShotRules,
        HitParameters { attack, shield_damage, hull_percent }: HitParameters<A>,
    ) -> Self {
        let to_amount = |value| attack.splat_like(value);
        let (bound, sample_offset, sample_step) = match shot_rules.explodes_by_percent {
            true => (to_amount(101), to_amount(0) - hull_percent, hull_percent),
            false => (hull_percent * to_amount(100), to_amount(0), to_amount(1)),
        };
        let explosion_threshold = hull_percent * to_amount(70) - to_amount((!shot_rules.explodes_at_threshold).into());
        Self { attack, shield_damage, explosion_threshold, sample_bound: bound.to_bound(), sample_offset, sample_step }
    }

    /// Returns the state after one hit, before the explosion test, and the maximum hull that may explode.
    #[inline(always)]
    fn compute_damage(&self, Health { hull, shield }: Health<A>) -> (Health<A>, A) {
        let zero = hull.splat_like(0);
        let one = hull.splat_like(1);
        let hull = hull - (self.attack - shield).clamp_min(zero);
        let remaining_shield = shield - self.shield_damage;
        // The shot bounced if the shield is active and undamaged.
        (
            Health { hull, shield: remaining_shield.clamp_min(zero) },
            self.explosion_threshold.keep_if_greater(shield.clamp_min(one), remaining_shield),
        )
    }

    /// Returns the state after one hit, using `random_bits` for the explosion test.
    #[inline(always)]
    pub fn apply_hit(&self, health: Health<A>, random_bits: A::Bits) -> Health<A> {
        let (damaged, explosion_threshold) = self.compute_damage(health);
        self.apply_explosion(damaged, explosion_threshold, random_bits)
    }

    #[inline(always)]
    fn apply_explosion(
        &self,
        Health { hull, shield }: Health<A>,
        explosion_threshold: A,
        random_bits: A::Bits,
    ) -> Health<A> {
        let sampled_hull = self.sample_offset + A::sample_below(self.sample_bound, random_bits) * self.sample_step;
        Health { hull: hull.keep_if_greater(hull, sampled_hull.clamp_max(explosion_threshold)), shield }
    }
}

impl Hit {
    /// A faster [`Hit::apply_hit`]. Requires that [`Hit::may_be_harmless`] is false.
    #[inline]
    pub fn apply_effective(&self, health: Health, random_bits: u64) -> Health {
        self.apply_explosion(self.apply_damage(health), self.explosion_threshold, random_bits)
    }

    /// Returns the state after one hit, without the explosion test.
    #[inline]
    pub fn apply_damage(&self, health: Health) -> Health {
        self.compute_damage(health).0
    }

    /// Computes the probability of surviving the explosion test in this state. Requires a positive hull and a hit that
    /// did not bounce.
    #[inline]
    pub fn compute_survival_probability(&self, Health { hull, .. }: Health) -> f64 {
        let safe_sample_count =
            (((hull - self.sample_offset + self.sample_step - 1.0) / self.sample_step) as i64) as f64;
        (safe_sample_count / self.sample_bound as i64 as f64)
            .clamp_min(1.0.keep_if_greater(hull, self.explosion_threshold))
    }

    /// Whether no number of these hits can change or destroy a living unit in this state.
    #[inline]
    pub fn is_harmless_to(&self, health: Health) -> bool {
        let (damaged, explosion_threshold) = self.compute_damage(health);
        (damaged == health) & (health.hull > explosion_threshold)
    }

    /// Whether there is any state for which [`Hit::is_harmless_to`] is true.
    #[inline]
    pub fn may_be_harmless(&self) -> bool {
        self.shield_damage == 0.0
    }

    /// Applies the damage of `hits` hits in at most a few hundred steps, and returns the survival probability.
    pub fn apply_damage_many(&self, health: &mut Health, mut hits: u64) -> f64 {
        let mut survival = 1.0;
        while hits > 0 && !self.is_harmless_to(*health) {
            *health = self.apply_damage(*health);
            hits -= 1;
            if !health.is_alive() {
                return 0.0;
            }
            let hit_survival =
                if health.hull > self.explosion_threshold { 1.0 } else { self.compute_survival_probability(*health) };
            survival *= hit_survival;
            // Damage is linear while the shield absorbs the hits, and then until the hull reaches the explosion
            // threshold.
            let count_uniform_hits = |headroom: f64, damage_per_hit: f64| hits.min((headroom / damage_per_hit) as u64);
            if health.shield > self.attack {
                let absorbed_hits = count_uniform_hits(health.shield - self.attack, self.shield_damage);
                health.shield -= absorbed_hits as f64 * self.shield_damage;
                survival *=
                    (0..absorbed_hits).take_while(|_| hit_survival < 1.0).map(|_| hit_survival).product::<f64>();
                hits -= absorbed_hits;
            } else if health.shield == 0.0 && health.hull > self.explosion_threshold + self.attack {
                let safe_hits = count_uniform_hits(health.hull - self.explosion_threshold - 1.0, self.attack);
                health.hull -= safe_hits as f64 * self.attack;
                hits -= safe_hits;
            }
            if survival < NEGLIGIBLE_PROBABILITY {
                return 0.0;
            }
        }
        survival
    }

    /// Applies `hits` hits to one living unit, including the explosion tests.
    pub fn apply_many(&self, mut health: Health, hits: u64, rng: &mut Rng) -> Health {
        let survival = self.apply_damage_many(&mut health, hits);
        Health { hull: health.hull.keep_if_greater(survival, rng.random()), ..health }
    }

    /// Whether one hit destroys a unit in this state with probability 1.
    #[inline]
    pub fn is_lethal_to(&self, health: Health) -> bool {
        !self.compute_damage(health).0.is_alive()
    }
}

/// A hit and its rapidfire, for one pair of shooter and target stacks.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Shot {
    pub hit: Hit,
    pub chain_end_probability: f64,
    /// The highest 64-bit draw that ends the chain.
    pub chain_end_threshold: u64,
}

impl Shot {
    pub fn new(shot_rules: &ShotRules, shooter: CombatStats, target: CombatStats, rapidfire: u32) -> Self {
        let rapidfire = if shot_rules.bounce_ends_chain && is_bouncing(shooter, target) { 1 } else { rapidfire };
        // A resolution below `rapidfire` would round the probability down to 0, and the chain would not terminate.
        let bound = shot_rules.chain_resolution.unwrap_or(0).max(rapidfire);
        let chain_end_probability = f64::from(bound / rapidfire) / f64::from(bound);
        Self {
            hit: Hit::new(shot_rules, HitParameters::new(shot_rules, shooter, target)),
            chain_end_probability,
            chain_end_threshold: (chain_end_probability * u64::MAX as f64) as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::Ruleset;
    use fearless_simd::{Level, dispatch, i32x16, prelude::*, u32x16};
    use proptest::prelude::*;

    fn create_hit(rules: Ruleset, attack: u64, shield: u64, hull: u64) -> (Hit, Health) {
        let unit = CombatStats { attack, shield, hull };
        (Shot::new(&rules.shot_rules, unit, unit, 1).hit, Health::from_stats(unit))
    }

    #[test]
    fn only_classic_rules_round_shield_damage_to_cells() {
        for (rules, remaining_shield) in [(Ruleset::CLASSIC, 9_900.0), (Ruleset::OGAMEX, 9_850.0)] {
            let (hit, mut health) = create_hit(rules, 150, 10_000, 10_000);
            assert_eq!(hit.apply_damage_many(&mut health, 1), 1.0);
            assert_eq!(health, Health { hull: 1e6, shield: 100.0 * remaining_shield });
        }
    }

    #[test]
    fn the_profiles_differ_on_explosions_at_and_under_seventy_percent() {
        let compute_survival = |rules, attack| {
            let (hit, mut unit) = create_hit(rules, attack, 0, 1000);
            hit.apply_damage_many(&mut unit, 1)
        };
        assert_eq!([299, 300, 455].map(|attack| compute_survival(Ruleset::CLASSIC, attack)), [1.0, 0.7, 0.545]);
        assert_eq!(
            [300, 301, 455].map(|attack| compute_survival(Ruleset::OGAMEX, attack)),
            [1.0, 71.0 / 101.0, 56.0 / 101.0]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn sampled_analytic_and_batched_hits_agree(
            rules_index in 0..4usize, attack in 0..40u64, shield in 0..300u64, hull in 1..200u64, hits in 1..60u64,
        ) {
            let (hit, full) = create_hit(Ruleset::ALL[rules_index], attack, shield, hull);
            let mut unit = full;
            let mut survival = 1.0;
            for _ in 0..hits {
                let is_survived = |sample: &u64| hit.apply_hit(unit, u64::MAX / hit.sample_bound * sample + u64::MAX / hit.sample_bound / 2).is_alive();
                prop_assert!(hit.may_be_harmless() || hit.apply_hit(unit, u64::MAX / 2) == hit.apply_effective(unit, u64::MAX / 2));
                let enumerated_survival = (0..hit.sample_bound).filter(is_survived).count() as f64 / hit.sample_bound as f64;
                prop_assert_eq!(hit.apply_damage_many(&mut unit, 1), enumerated_survival);
                survival *= enumerated_survival;
                if !unit.is_alive() {
                    break;
                }
            }
            let mut batched = full;
            prop_assert!((hit.apply_damage_many(&mut batched, hits) - survival).abs() < 1e-25 + 1e-13 * survival);
            prop_assert!(survival < 1e-25 || batched == unit);
        }

        #[test]
        fn simd_hit_matches_scalar_hit(
            rules_index in 0..4usize, scale in 0..6u32, attack in 0..40u64, shield in 0..100u64, hull in 1..100u64,
            random_bits in prop::collection::vec(any::<[u32; 16]>(), 20),
        ) {
            let shot_rules = &Ruleset::ALL[rules_index].shot_rules;
            let scale = 10_u64.pow(scale);
            let unit = CombatStats { attack: attack * scale / 9, shield: shield * scale, hull: hull * scale };
            let impact = HitParameters::new(shot_rules, unit, unit);
            let mut scalar_states = [Health::from_stats(unit); 16];
            for random_bits in random_bits {
                let simd_states = dispatch!(Level::new(), simd => {
                    let [attack, shield_damage, hull_percent] =
                        [impact.attack, impact.shield_damage, impact.hull_percent].map(|amount| i32x16::splat(simd, amount as i32));
                    let hull = i32x16::from_fn(simd, |lane| scalar_states[lane].hull as i32);
                    let shield = i32x16::from_fn(simd, |lane| scalar_states[lane].shield as i32);
                    let hit = Hit::new(shot_rules, HitParameters { attack, shield_damage, hull_percent });
                    let Health { hull, shield } = hit.apply_hit(Health { hull, shield }, u32x16::simd_from(simd, random_bits));
                    std::array::from_fn(|lane| Health { hull: hull[lane].into(), shield: shield[lane].into() })
                });
                let hit = Hit::new(shot_rules, impact);
                scalar_states = std::array::from_fn(|lane| hit.apply_hit(scalar_states[lane], u64::from(random_bits[lane]) << 32));
                prop_assert_eq!(scalar_states, simd_states);
            }
        }
    }
}
