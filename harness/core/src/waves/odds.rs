//! The distribution of a battle's outcome.

use super::{Battle, distribution::Distribution, exact::find_first_true};
use crate::{Purpose, Seed};

/// The probability of each outcome of a battle, and means over all outcomes.
#[derive(Clone, Debug, PartialEq)]
pub struct Odds {
    /// The probability that only attackers survive.
    pub attacker_wins: f64,
    /// The probability that only defenders survive.
    pub defender_wins: f64,
    /// The probability that the last soldiers of both sides die in the same wave.
    pub draw: f64,
    /// 1 if no soldier can die, and otherwise 0.
    pub stalemate: f64,
    /// Zero for a stalemate, in which no wave is counted and no reinforcement arrives.
    pub mean_waves: f64,
    /// The attacker's survivors and losses.
    pub attacker: SideStatistics,
    /// The defender's survivors and losses.
    pub defender: SideStatistics,
    /// The probability of each amount of damage, indexed by the damage.
    pub damage_probabilities: Vec<f64>,
    /// The number of battles that the odds were estimated from. `None` if they are exact.
    pub sample_count: Option<u64>,
}

/// One side's survivors and losses over all battles, lost ones included.
#[derive(Clone, Debug, PartialEq)]
pub struct SideStatistics {
    /// The mean number of soldiers alive at the end.
    pub mean_survivors: f64,
    /// The mean number of soldiers killed, reinforcements included.
    pub mean_losses: f64,
    /// The 5th and 95th percentiles of the survivors.
    pub survivor_percentiles: [u64; 2],
}

impl Odds {
    /// The expected damage to structures and land.
    pub fn compute_mean_damage(&self) -> f64 {
        self.damage_probabilities.iter().enumerate().map(|(damage, probability)| damage as f64 * probability).sum()
    }

    /// Whether the attacker wins with at least `win_probability`.
    pub fn meets_win_probability(&self, win_probability: f64) -> bool {
        // The tolerance accepts a probability that is met exactly, such as 1/3, despite rounding errors.
        self.attacker_wins >= win_probability * (1.0 - 1e-12)
    }

    pub(super) fn from_stalemate(battle: &Battle) -> Self {
        let [attacker, defender] = [battle.attacker.soldiers, battle.defender.soldiers].map(|soldiers| {
            SideStatistics { mean_survivors: soldiers as f64, mean_losses: 0.0, survivor_percentiles: [soldiers; 2] }
        });
        Self {
            attacker_wins: 0.0,
            defender_wins: 0.0,
            draw: 0.0,
            stalemate: 1.0,
            mean_waves: 0.0,
            attacker,
            defender,
            damage_probabilities: vec![1.0],
            sample_count: None,
        }
    }
}

impl Battle {
    /// The exact odds if they take no more than a few seconds, and otherwise an estimate with a `sample_count`.
    pub fn compute_odds(&self) -> Odds {
        self.exact_odds().unwrap_or_else(|| self.sample_odds())
    }

    /// Estimates the odds from up to 100,000 battles, or fewer if they are long. Every call uses the same seed.
    pub fn sample_odds(&self) -> Odds {
        const MAX_BATTLES: u64 = 100_000;
        const MAX_STEPS: u64 = 20_000_000;
        if self.is_stalemate() {
            return Odds::from_stalemate(self);
        }
        let mut rng = Seed(0).stream(Purpose::Rules);
        let mut outcomes = OutcomeAccumulator::default();
        let mut battle_count = 0;
        let mut step_count = 0;
        while battle_count < MAX_BATTLES && step_count < MAX_STEPS {
            let outcome = self.sample_outcome(&mut rng);
            let [attackers, defenders] = outcome.survivors.map(|survivors| survivors as i64);
            outcomes.absorb_terminal_states(attackers, &mut Distribution::from_constant(defenders));
            let count_arrivals = |side: usize| {
                (outcome.survivors[side] + outcome.losses[side]) as i64 - self.get_initial_soldiers()[side]
            };
            outcomes.add_arrivals([0, 1].map(count_arrivals), 1.0);
            outcomes.waves += outcome.waves;
            battle_count += 1;
            step_count += outcome.step_count;
        }
        outcomes.into_odds(self, Some(battle_count))
    }

    /// The smallest number of attackers that wins with at least `win_probability`. `None` if
    /// [`Battle::MAX_SOLDIERS`] attackers do not.
    pub fn find_min_attackers(&self, win_probability: f64) -> Option<u64> {
        self.find_min_attackers_where(|odds| odds.meets_win_probability(win_probability))
    }

    /// The smallest number of attackers whose odds satisfy `predicate`, which must be monotonic in that number. `None`
    /// if [`Battle::MAX_SOLDIERS`] attackers do not.
    pub fn find_min_attackers_where(&self, predicate: impl Fn(&Odds) -> bool) -> Option<u64> {
        let is_sufficient = |soldiers| predicate(&self.with_attackers(soldiers).compute_odds());
        let mut low = 1;
        let mut high = self.defender.soldiers;
        while !is_sufficient(high) {
            if high == Self::MAX_SOLDIERS {
                return None;
            }
            low = high + 1;
            high = (2 * high).min(Self::MAX_SOLDIERS);
        }
        Some(find_first_true(low, high, is_sufficient))
    }
}

/// Sums terminal states, each weighted by its probability or its sample count.
#[derive(Default)]
pub(super) struct OutcomeAccumulator {
    pub waves: f64,
    /// The weight of the attacker's wins and of the defender's, by the winner's number of survivors.
    wins: [Distribution; 2],
    draws: f64,
    arrivals: [f64; 2],
}

impl OutcomeAccumulator {
    /// Removes from a row of states, and accumulates, those in which a side has no soldiers.
    pub fn absorb_terminal_states(&mut self, attackers: i64, defenders: &mut Distribution) {
        let no_defenders_weight = defenders.take_values_below(1).sum_probabilities();
        if attackers <= 0 {
            self.draws += no_defenders_weight;
            self.wins[1].add_weighted(1.0, &std::mem::take(defenders), 0);
        } else if no_defenders_weight > 0.0 {
            self.wins[0].add_weighted(no_defenders_weight, &Distribution::from_constant(attackers), 0);
        }
    }

    pub fn add_arrivals(&mut self, soldiers: [i64; 2], weight: f64) {
        self.arrivals = [0, 1].map(|side| self.arrivals[side] + weight * soldiers[side] as f64);
    }

    pub fn into_odds(self, battle: &Battle, sample_count: Option<u64>) -> Odds {
        let total_weight = sample_count.unwrap_or(1) as f64;
        let to_probability = |weight: f64| (weight / total_weight).clamp(0.0, 1.0).abs();
        let summarize_side = |side: usize| {
            let mut survivors = self.wins[side].clone();
            survivors.add_weighted(total_weight - survivors.sum_probabilities(), &Distribution::from_constant(0), 0);
            let mean_survivors =
                self.wins[side].iter().fold(0.0, |sum, (count, weight)| sum + count as f64 * weight) / total_weight;
            let mean_soldiers = battle.get_initial_soldiers()[side] as f64 + self.arrivals[side] / total_weight;
            let find_quantile = |probability: f64| {
                let mut cumulative_weight = 0.0;
                let quantile = survivors.iter().find(|(_, weight)| {
                    cumulative_weight += weight;
                    cumulative_weight >= probability * total_weight
                });
                quantile.map_or(0, |(count, _)| count.unsigned_abs())
            };
            SideStatistics {
                mean_survivors,
                mean_losses: (mean_soldiers - mean_survivors).max(0.0),
                survivor_percentiles: [0.05, 0.95].map(find_quantile),
            }
        };
        let max_damage = battle.compute_damage(self.wins[0].get_end().max(1) as u64 - 1);
        let mut damage_probabilities = vec![0.0; 1 + max_damage as usize];
        for (survivors, weight) in self.wins[0].iter().filter(|(survivors, _)| *survivors > 0) {
            damage_probabilities[battle.compute_damage(survivors as u64) as usize] += to_probability(weight);
        }
        damage_probabilities[0] = (1.0 - damage_probabilities[1..].iter().sum::<f64>()).max(0.0);
        Odds {
            attacker_wins: to_probability(self.wins[0].sum_probabilities()),
            defender_wins: to_probability(self.wins[1].sum_probabilities()),
            draw: to_probability(self.draws),
            stalemate: 0.0,
            mean_waves: self.waves / total_weight,
            attacker: summarize_side(0),
            defender: summarize_side(1),
            damage_probabilities,
            sample_count,
        }
    }
}
