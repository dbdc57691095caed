//! The combat formula, in the contract's integer arithmetic.

use super::Ships;
use serde::Serialize;

const MILLION: u64 = 1_000_000;

/// The fraction of a side's damage that scales with its ratio of ships to the enemy's: from 0 to 1, in millionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SizeFactor(u32);

/// The ships that each side loses in a fight. The attack succeeded if the defender lost every ship.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Losses {
    /// Attacking ships destroyed.
    pub attacker: Ships,
    /// Defending ships destroyed.
    pub defender: Ships,
}

impl SizeFactor {
    /// Converts from the contract's unit. Returns `None` if `millionths` exceeds 1,000,000.
    pub fn from_millionths(millionths: u32) -> Option<Self> {
        (u64::from(millionths) <= MILLION).then_some(Self(millionths))
    }

    /// The size factor nearest to `fraction`, which is clamped to the range 0 to 1.
    pub fn new(fraction: f64) -> Self {
        Self((fraction.clamp(0.0, 1.0) * MILLION as f64).round() as u32)
    }

    /// The value in millionths, which is the contract's unit.
    pub fn to_millionths(self) -> u32 {
        self.0
    }

    /// The value as a number from 0 to 1.
    pub fn to_fraction(self) -> f64 {
        f64::from(self.0) / MILLION as f64
    }

    /// Resolves a fight of `attackers` with the stat `attack` against `defenders` with the stat `defense`.
    ///
    /// The attacker wins a tie, and a winning attacker keeps at least one ship. If either side has 0 ships, both losses
    /// are 0.
    ///
    /// # Panics
    /// If `defense` is 0 and both sides have ships. The contract also aborts in that case.
    #[inline(always)]
    pub fn resolve_fight(self, attackers: Ships, defenders: Ships, attack: u32, defense: u32) -> Losses {
        if attackers == 0 || defenders == 0 {
            return Losses::default();
        }
        let attacker_damage = self.compute_damage(attackers, defenders, attack, defense);
        if attacker_damage < u128::from(defenders) {
            return Losses { attacker: attackers, defender: attacker_damage as Ships };
        }
        // The contract truncates to 32 bits before it takes the minimum.
        let defender_damage = self.compute_damage(defenders, attackers, defense, attack) as Ships;
        Losses { attacker: defender_damage.min(attackers - 1), defender: defenders }
    }

    /// Whether an attack fails at every size factor: it fails at size factor 0, and `attackers <= defenders`. This test
    /// needs no division.
    #[inline]
    pub(super) fn is_certain_defeat(attackers: Ships, defenders: Ships, attack: u32, defense: u32) -> bool {
        let compute_strength = |ships: Ships, stat: u32| u64::from(ships) * u64::from(stat);
        (attackers <= defenders) & (compute_strength(attackers, attack) < compute_strength(defenders, defense))
    }

    /// The smallest number of attackers that defeats `defenders`, saturating at [`Ships::MAX`]. It costs about two
    /// fights.
    ///
    /// # Panics
    /// As [`SizeFactor::resolve_fight`].
    pub fn compute_min_winning_fleet(self, defenders: Ships, attack: u32, defense: u32) -> Ships {
        if defenders == 0 {
            return 1;
        }
        let is_winning =
            |attackers| self.compute_damage(attackers, defenders, attack, defense) >= u128::from(defenders);
        // Rounding only reduces the attacker's damage, so the result is at or slightly above the real-valued solution.
        let real_solution = self.compute_break_even_ratio(attack, defense) * f64::from(defenders);
        let mut losing_count = (real_solution as Ships).saturating_sub(1);
        let mut step: Ships = 2;
        while losing_count < Ships::MAX - step && !is_winning(losing_count + step) {
            losing_count += step;
            step = step.saturating_mul(2);
        }
        let mut winning_count = losing_count.saturating_add(step);
        while winning_count - losing_count > 1 {
            let middle = losing_count.midpoint(winning_count);
            *(if is_winning(middle) { &mut winning_count } else { &mut losing_count }) = middle;
        }
        winning_count
    }

    /// The ratio of attackers to defenders at which an attack just succeeds, ignoring rounding.
    #[inline]
    pub fn compute_break_even_ratio(self, attack: u32, defense: u32) -> f64 {
        // The positive root of s·ρ² + (1 − s)·ρ = defense / attack, in a form that is also valid at s = 0.
        let s = self.to_fraction();
        let stat_ratio = f64::from(defense) / f64::from(attack);
        2.0 * stat_ratio / (1.0 - s + ((1.0 - s) * (1.0 - s) + 4.0 * s * stat_ratio).sqrt())
    }

    #[inline(always)]
    fn compute_damage(self, ships: Ships, enemies: Ships, own_stat: u32, enemy_stat: u32) -> u128 {
        let millionths = u64::from(self.0);
        let ships = u64::from(ships);
        let weight = MILLION - millionths + millionths * ships / u64::from(enemies);
        let numerator = u128::from(ships * u64::from(own_stat)) * u128::from(weight);
        let divisor = u64::from(enemy_stat) * MILLION;
        // A 128-bit division is a library call, so it is used only when the numerator exceeds 64 bits.
        u64::try_from(numerator)
            .map_or_else(|_| numerator / u128::from(divisor), |numerator| u128::from(numerator / divisor))
    }
}

impl Serialize for SizeFactor {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_fraction().serialize(serializer)
    }
}
