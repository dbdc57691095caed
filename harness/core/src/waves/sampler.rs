//! Samples the outcome of one battle.

use super::{Battle, battle::Firepower};
use crate::Rng;
use rand_distr::{Binomial, Distribution, Exp1};

/// The outcome of one sampled battle. Arrays are [attacker, defender]. Both sides have survivors only in a stalemate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BattleOutcome {
    /// The soldiers alive at the end.
    pub survivors: [u64; 2],
    /// The soldiers killed, reinforcements included.
    pub losses: [u64; 2],
    /// An integer, stored as a float because a very low lethality overflows any integer type. Zero for a stalemate.
    pub waves: f64,
    /// The damage to structures and land.
    pub damage: u64,
    /// The number of sampling steps, which measures the cost of the sample.
    pub(super) step_count: u64,
}

impl Battle {
    /// Samples one battle. The time is at most proportional to the number of waves in which a soldier dies.
    pub fn sample_outcome(&self, rng: &mut Rng) -> BattleOutcome {
        let firepower = self.compute_firepower();
        let mut soldiers = self.get_initial_soldiers();
        let mut losses = [0; 2];
        let mut waves = 0.0;
        let mut step_count = 0;
        let mut arrivals = self.sort_arrivals().into_iter().peekable();
        let is_stalemate = self.is_stalemate();
        while !is_stalemate && soldiers.iter().all(|&count| count > 0) {
            while let Some((_, reinforcements)) = arrivals.next_if(|&(due, _)| due as f64 <= waves) {
                soldiers = [0, 1].map(|side| soldiers[side] + reinforcements[side]);
            }
            let waves_until_arrival = arrivals.peek().map_or(f64::INFINITY, |&(due, _)| due as f64 - waves);
            let (elapsed_waves, kills) = sample_waves(firepower, soldiers, waves_until_arrival, rng);
            waves += elapsed_waves;
            step_count += 1;
            for side in 0..2 {
                let casualties = (kills[1 - side] as i64).min(soldiers[side]);
                soldiers[side] -= casualties;
                losses[side] += casualties as u64;
            }
        }
        let survivors = soldiers.map(i64::unsigned_abs);
        let damage = if survivors[1] == 0 { self.compute_damage(survivors[0]) } else { 0 };
        BattleOutcome { survivors, losses, waves, damage, step_count }
    }
}

/// Samples up to `max_waves` waves during which neither side's number of shots can change. Returns the number of waves
/// and each side's kills.
fn sample_waves(firepower: [Firepower; 2], soldiers: [i64; 2], max_waves: f64, rng: &mut Rng) -> (f64, [u64; 2]) {
    let shots = [0, 1].map(|side| firepower[side].count_shots(soldiers[side]));
    let count_reserve_waves = |side: usize| (soldiers[side] - shots[side]) / shots[1 - side];
    let waves = max_waves.min((1 + count_reserve_waves(0).min(count_reserve_waves(1))) as f64);
    let shots = shots.map(|shots| shots as f64);
    if waves * (shots[0] * firepower[0].kill_probability + shots[1] * firepower[1].kill_probability) >= 0.25 {
        return (waves, [0, 1].map(|side| sample_kills(waves * shots[side], firepower[side], rng)));
    }
    // Most waves have no kill, so skip to the first that has one. The number of misses before a kill is geometric.
    let misses = firepower.map(|Firepower { kill_probability, .. }| {
        let exponential: f64 = Exp1.sample(rng);
        if kill_probability == 0.0 { f64::INFINITY } else { (exponential / -(-kill_probability).ln_1p()).floor() }
    });
    let first_kill_wave = [0, 1].map(|side| (misses[side] / shots[side]).floor() + 1.0);
    let waves = max_waves.min(first_kill_wave[0]).min(first_kill_wave[1]);
    let kills = [0, 1].map(|side| {
        let remaining_shots = shots[side] - 1.0 - misses[side] % shots[side];
        if first_kill_wave[side] == waves { 1 + sample_kills(remaining_shots, firepower[side], rng) } else { 0 }
    });
    (waves, kills)
}

fn sample_kills(shots: f64, firepower: Firepower, rng: &mut Rng) -> u64 {
    Binomial::new(shots as u64, firepower.kill_probability).expect("kill_probability is from 0 to 1").sample(rng)
}
