//! The exact odds, from the Markov chain on (attackers, defenders).
//!
//! While both sides fill their frontage, their losses are independent, so the joint distribution is the product of two
//! marginals, and the waves before either side can fall below its frontage are one binomial. Probability mass that
//! leaves this regime moves to a table of states. After the last reinforcement the chain is time-homogeneous, and one
//! pass over the table, in descending order, computes the expected number of visits to each state. Soldier counts may
//! be negative here, which avoids clamping the losses of every wave.

use super::{
    Battle, Odds,
    battle::Firepower,
    distribution::{Distribution, NEGLIGIBLE_PROBABILITY},
    odds::OutcomeAccumulator,
};
use fearless_simd::{Level, dispatch};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The work limit of one battle, in multiplications. It corresponds to a few seconds.
const MAX_WORK: u64 = 8_000_000_000;

/// The fixed cost of one loop over a distribution, in multiplications.
const LOOP_OVERHEAD: usize = 40;

/// The limit on the states stored at once, which take 200 MB.
const MAX_STATES: usize = 25_000_000;

/// The distribution of the defender count, for each attacker count.
type StateTable = BTreeMap<i64, Distribution>;

impl Battle {
    /// Computes the odds, with an error of 1e-8 or less.
    ///
    /// `None` if that would take more than a few seconds, as when thousands fire on each side in every wave.
    pub fn exact_odds(&self) -> Option<Odds> {
        if self.is_stalemate() {
            return Some(Odds::from_stalemate(self));
        }
        let [attack, defence] = self.compute_firepower();
        let mut chain = MarkovChain {
            attack,
            defence,
            full_frontage: self.get_initial_soldiers().map(Distribution::from_constant),
            table: StateTable::new(),
            attacker_casualties: FxHashMap::default(),
            outcomes: OutcomeAccumulator::default(),
            remaining_work: MAX_WORK,
        };
        chain.solve_battle(self)?;
        Some(chain.outcomes.into_odds(self, None))
    }
}

/// The solver's state. Methods that return `Option<()>` return `None` past [`MAX_WORK`] or [`MAX_STATES`].
struct MarkovChain {
    attack: Firepower,
    defence: Firepower,
    /// The independent attacker and defender counts of the battles in which both sides still fill their frontage.
    full_frontage: [Distribution; 2],
    /// All other unfinished battles.
    table: StateTable,
    /// A cache of the attacker's casualty distribution, by the number of shots that the defender fires.
    attacker_casualties: FxHashMap<i64, Distribution>,
    outcomes: OutcomeAccumulator,
    remaining_work: u64,
}

impl MarkovChain {
    fn solve_battle(&mut self, battle: &Battle) -> Option<()> {
        let mut arrivals = battle.sort_arrivals().into_iter().peekable();
        let mut wave_count = 0;
        while let Some((due, soldiers)) = arrivals.next_if(|&(due, _)| self.count_full_frontage_waves(due) == due) {
            self.add_reinforcements(soldiers);
            wave_count = due;
        }
        let next_due = arrivals.peek().map_or(u32::MAX.into(), |&(due, _)| due);
        wave_count = wave_count.max(self.count_full_frontage_waves(next_due));
        self.advance_full_frontage(wave_count as f64)?;
        for (due, soldiers) in arrivals {
            while wave_count < due && !(self.table.is_empty() && self.full_frontage.iter().any(Distribution::is_empty))
            {
                self.advance_table()?;
                self.advance_full_frontage(1.0)?;
                self.absorb_terminal_states();
                wave_count += 1;
            }
            self.add_reinforcements(soldiers);
        }
        // With less than one expected kill a wave, the waves are too many to iterate over, so the table takes over.
        let expected_kills: f64 =
            [self.attack, self.defence].iter().map(|side| side.max_shots as f64 * side.kill_probability).sum();
        while expected_kills >= 1.0 && !self.full_frontage.iter().any(Distribution::is_empty) {
            self.advance_full_frontage(1.0)?;
        }
        let [attackers, defenders] = std::mem::take(&mut self.full_frontage);
        self.insert_states(&attackers, &defenders)?;
        self.solve_table()
    }

    /// The number of waves, up to `max_waves`, after which both sides almost surely still fill their frontage.
    fn count_full_frontage_waves(&self, max_waves: u64) -> u64 {
        let fills_frontage = |soldiers: &Distribution, own: Firepower, enemy: Firepower, waves: u64| {
            let shots = waves as f64 * enemy.max_shots as f64;
            let mean_losses = shots * enemy.kill_probability;
            // By Bernstein's inequality, greater losses have a probability below 1e-17.
            let max_losses = mean_losses + 9.0 * (mean_losses * (1.0 - enemy.kill_probability)).sqrt() + 27.0;
            soldiers.start as f64 - max_losses.min(shots) >= own.max_shots as f64
        };
        let [attackers, defenders] = &self.full_frontage;
        let is_below_frontage = |waves| {
            !fills_frontage(attackers, self.attack, self.defence, waves)
                || !fills_frontage(defenders, self.defence, self.attack, waves)
        };
        find_first_true(1, max_waves + 1, is_below_frontage) - 1
    }

    /// Applies `waves` waves at full frontage, and moves to the table the states in which a side is then below it.
    fn advance_full_frontage(&mut self, waves: f64) -> Option<()> {
        let [mut attackers, mut defenders] = std::mem::take(&mut self.full_frontage);
        if attackers.is_empty() || defenders.is_empty() {
            return Some(());
        }
        self.outcomes.waves += waves * attackers.sum_probabilities() * defenders.sum_probabilities();
        for (soldiers, enemy) in [(&mut attackers, self.defence), (&mut defenders, self.attack)] {
            let casualties = Distribution::from_shots(waves * enemy.max_shots as f64, enemy.kill_probability);
            self.charge_work(soldiers.len() * casualties.len())?;
            *soldiers = soldiers.compute_convolution(&casualties);
            soldiers.trim_tails();
        }
        self.insert_states(&attackers.take_values_below(self.attack.max_shots), &defenders)?;
        self.insert_states(&attackers, &defenders.take_values_below(self.defence.max_shots))?;
        self.full_frontage = [attackers, defenders];
        Some(())
    }

    /// Adds the outer product of `attackers` and `defenders` to the table.
    fn insert_states(&mut self, attackers: &Distribution, defenders: &Distribution) -> Option<()> {
        let row_count = attackers.len();
        let column_count = defenders.len();
        let state_count: usize = self.table.values().map(Distribution::len).sum();
        self.charge_work(row_count * (column_count + LOOP_OVERHEAD))
            .filter(|()| state_count + row_count * column_count <= MAX_STATES)?;
        let defender_mass = defenders.sum_probabilities();
        for (soldiers, probability) in attackers.iter() {
            if probability * defender_mass >= NEGLIGIBLE_PROBABILITY {
                self.table.entry(soldiers).or_default().add_weighted(probability, defenders, 0);
            }
        }
        Some(())
    }

    fn add_reinforcements(&mut self, [attackers, defenders]: [i64; 2]) {
        let unfinished_probability = self.full_frontage[0].sum_probabilities()
            * self.full_frontage[1].sum_probabilities()
            + self.table.values().map(Distribution::sum_probabilities).sum::<f64>();
        self.outcomes.add_arrivals([attackers, defenders], unfinished_probability);
        self.full_frontage[0].start += attackers;
        self.full_frontage[1].start += defenders;
        self.table = std::mem::take(&mut self.table)
            .into_iter()
            .map(|(key, row)| (key + attackers, Distribution { start: row.start + defenders, ..row }))
            .collect();
    }

    /// Moves the states in which a side has no soldiers from the table to `self.outcomes`.
    fn absorb_terminal_states(&mut self) {
        self.table.retain(|&attackers, defenders| {
            self.outcomes.absorb_terminal_states(attackers, defenders);
            defenders.trim_tails();
            !defenders.is_empty()
        });
    }

    /// Applies one wave to every state in the table.
    fn advance_table(&mut self) -> Option<()> {
        for (attackers, defenders) in std::mem::take(&mut self.table) {
            self.advance_row(attackers, defenders, &self.attack.compute_casualties(attackers), 0)?;
        }
        Some(())
    }

    /// Propagates every state in the table to a terminal state. The attacker count never rises, so a row receives no
    /// more mass once the rows above it are solved.
    fn solve_table(&mut self) -> Option<()> {
        while let Some((attackers, mut defenders)) = self.table.pop_last() {
            self.outcomes.absorb_terminal_states(attackers, &mut defenders);
            defenders.trim_tails();
            if !defenders.is_empty() {
                let defender_casualties = self.attack.compute_casualties(attackers);
                self.count_visits(attackers, &mut defenders, &defender_casualties)?;
                self.outcomes.absorb_terminal_states(attackers, &mut defenders);
                self.advance_row(attackers, defenders, &defender_casualties, 1)?;
            }
        }
        Some(())
    }

    /// Replaces the probability of entering each state of `row` by the expected number of waves fought in it, by
    /// following the transitions in which no attacker dies.
    fn count_visits(
        &mut self,
        attackers: i64,
        row: &mut Distribution,
        defender_casualties: &Distribution,
    ) -> Option<()> {
        let compute_ln_no_kill =
            |side: Firepower, soldiers: i64| side.count_shots(soldiers) as f64 * (-side.kill_probability).ln_1p();
        let nonzero_casualties = defender_casualties.clone().take_values_below(0);
        let mut defenders = row.get_end() - 1;
        // These two probabilities depend only on the defender's shots, so they are recomputed when those change.
        let mut cached_shots = 0;
        let mut no_attacker_dies = 0.0;
        let mut any_soldier_dies = 0.0;
        while defenders >= row.start.max(1) {
            let shots = self.defence.count_shots(defenders);
            if shots != cached_shots {
                let ln_no_attacker_dies = compute_ln_no_kill(self.defence, shots);
                cached_shots = shots;
                no_attacker_dies = ln_no_attacker_dies.exp();
                any_soldier_dies = -(ln_no_attacker_dies + compute_ln_no_kill(self.attack, attackers)).exp_m1();
            }
            let entry = &mut row.probabilities[(defenders - row.start) as usize];
            let is_significant = *entry * no_attacker_dies >= NEGLIGIBLE_PROBABILITY;
            let visits = *entry / any_soldier_dies;
            *entry = visits;
            if is_significant {
                self.charge_work(nonzero_casualties.len() + LOOP_OVERHEAD)?;
                row.add_weighted(visits * no_attacker_dies, &nonzero_casualties, defenders);
            }
            defenders -= 1;
        }
        Some(())
    }

    /// Applies one wave to each state of `row`, and inserts the successors in which at least `min_attacker_losses`
    /// attackers die.
    fn advance_row(
        &mut self,
        attackers: i64,
        mut row: Distribution,
        defender_casualties: &Distribution,
        min_attacker_losses: i64,
    ) -> Option<()> {
        self.outcomes.waves += row.sum_probabilities();
        let frontage = self.defence.max_shots;
        let below_frontage = row.take_values_below(frontage);
        // All states in which the defenders fill their frontage fire the same number of shots, so they form one group.
        let mass = row.sum_probabilities();
        let full_frontage =
            (mass > 0.0).then(|| row.compute_convolution(defender_casualties).scale_probabilities(mass.recip()));
        self.charge_work(defender_casualties.len() * row.len())?;
        for shots in below_frontage.iter().map(|(defenders, _)| defenders).chain([frontage]) {
            self.attacker_casualties.entry(shots).or_insert_with(|| self.defence.compute_casualties(shots));
        }
        // A group is (probability, attacker casualties, surviving defenders, shift of the surviving defenders).
        let get_casualties = |shots| &self.attacker_casualties[&shots];
        let groups: Vec<_> = below_frontage
            .iter()
            .map(|(defenders, probability)| (probability, get_casualties(defenders), defender_casualties, defenders))
            .chain(full_frontage.iter().map(|survivors| (mass, get_casualties(frontage), survivors, 0)))
            .collect();
        let min_change = groups.iter().map(|(_, casualties, ..)| casualties.start).min().unwrap_or(0);
        let max_change = groups.iter().map(|(_, casualties, ..)| casualties.get_end() - 1).max().unwrap_or(0);
        let mut work = 0;
        // Every SIMD width adds the same numbers in the same order, so the odds are the same on every processor.
        dispatch!(Level::new(), _simd => for change in min_change..=max_change.min(-min_attacker_losses) {
            let successor_row = self.table.entry(attackers + change).or_default();
            for &(group_probability, casualties, survivors, shift) in &groups {
                let probability = group_probability * casualties.get_probability(change);
                if probability >= NEGLIGIBLE_PROBABILITY {
                    successor_row.add_weighted(probability, survivors, shift);
                    work += survivors.len() + LOOP_OVERHEAD;
                }
            }
        });
        self.charge_work(work)
    }

    fn charge_work(&mut self, work: usize) -> Option<()> {
        self.remaining_work = self.remaining_work.checked_sub(work as u64)?;
        Some(())
    }
}

/// Binary search for the first value in `low..=high` that satisfies `predicate`, which must be monotonic and is assumed
/// to be true at `high`.
pub(super) fn find_first_true(mut low: u64, mut high: u64, mut predicate: impl FnMut(u64) -> bool) -> u64 {
    while low < high {
        let middle = low.midpoint(high);
        if predicate(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    low
}
