//! The per-shot engine: stores every unit and simulates every shot. It is the fastest for one run of a small battle.

use super::sampling::{FastRng, sample_bounded};
use super::{
    Method, battle::PreparedSide, engine::SideState, hit::Health, resource_meter::ResourceMeter, vec_ops::retain_from,
};
use crate::{Result, Rng};

#[derive(Clone, Copy, Debug)]
struct SingleUnit {
    health: Health,
    stack: usize,
}

/// The units that began the round, stack by stack.
#[derive(Debug, Default)]
pub(super) struct PerShotSide(Vec<SingleUnit>);

impl SideState for PerShotSide {
    fn start_battle(&mut self, target_side: &PreparedSide, counts: &[u64], _: Method, _: &mut Rng) {
        self.0.clear();
        for (index, (&count, &health)) in counts.iter().zip(&target_side.full_health).enumerate() {
            self.0.extend(std::iter::repeat_n(SingleUnit { health, stack: index }, count as usize));
        }
    }

    #[inline(never)]
    fn receive_fire(
        &mut self,
        target_side: &PreparedSide,
        shooters: impl Iterator<Item = (usize, u64)>,
        _: &mut ResourceMeter,
        rng: &mut Rng,
    ) -> Result<u64> {
        let mut rng = FastRng::from(rng);
        let mut shot_count = 0;
        let units = &mut self.0[..];
        for (stack, mut chains) in shooters {
            let shots = target_side.get_shots_from(stack);
            // One 64-bit draw determines a shot's target, rapidfire and explosion.
            while chains > 0 {
                let (target, random_bits) = sample_bounded(rng.next_u64(), units.len() as u64);
                let unit = &mut units[target as usize];
                let shot = &shots[unit.stack];
                // The chain test uses the high bits. Multiplying by a large odd number moves the low bits up for the
                // explosion test.
                unit.health = shot.hit.apply_hit(unit.health, random_bits.wrapping_mul(0x61c8_8647));
                chains -= u64::from(random_bits <= shot.chain_end_threshold);
                shot_count += 1;
            }
        }
        Ok(shot_count)
    }

    fn end_round(&mut self, target_side: &PreparedSide, survivors: &mut [u64]) {
        let full_health = &target_side.full_health[..survivors.len()];
        let mut kept_count = 0;
        // `survivors` temporarily holds the end index of each stack.
        survivors.fill(0);
        retain_from(&mut self.0, 0, |unit| {
            unit.health.shield = full_health[unit.stack].shield;
            kept_count += u64::from(unit.health.is_alive());
            survivors[unit.stack] = kept_count;
            unit.health.is_alive()
        });
        let mut start = 0;
        for entry in survivors {
            let end = start.max(*entry);
            *entry = end - start;
            start = end;
        }
    }
}
