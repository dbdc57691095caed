//! The builders' game: each player buys a force, and then each attacks the other once.

use super::{
    Battle, BySide, Engine, Fleet, Planet, PostBattleResult, Research, Resources, Ruleset, Side, UnitKind, UnitTable,
};
use crate::{Result, Rng};

/// The rules of a match between builders.
#[derive(Clone, Debug, PartialEq)]
pub struct BuilderGame {
    /// The combat rules.
    pub rules: Ruleset,
    /// The unit types that can be bought.
    pub table: UnitTable,
    /// The exchange rate of each resource.
    pub rates: Resources,
}

/// A builder's funds, and the research of the force that it buys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BuildBudget {
    /// The funds, in resources weighted by [`BuilderGame::rates`].
    pub funds: f64,
    /// The research levels.
    pub research: Research,
}

impl BuilderGame {
    /// Returns the price of one unit. It is at least 1, so that a force has a finite size.
    pub fn get_unit_price(&self, unit: usize) -> f64 {
        self.table.units()[unit].cost.compute_value(self.rates).max(1.0)
    }

    /// Returns the total price of a force.
    pub fn compute_force_cost(&self, force: &Fleet) -> f64 {
        force.units.iter().map(|&(unit, count)| self.get_unit_price(unit) * count as f64).sum()
    }

    /// Iterates over the units of one kind that builders may buy.
    pub fn iter_purchasable_units(&self, kind: UnitKind) -> impl Iterator<Item = usize> {
        let units = self.table.units().iter().enumerate();
        units.filter(move |(_, unit)| unit.kind == kind && unit.limit != Some(0)).map(|(index, _)| index)
    }

    /// Lists the purchasable combat units of one kind, which excludes cargo ships, probes and shield domes. A combat
    /// unit's attack-to-hull ratio is at least one fifth of the upper quartile of its kind.
    pub fn list_combat_units(&self, kind: UnitKind) -> Vec<usize> {
        let compute_attack_ratio = |unit: usize| self.table.units()[unit].attack / self.table.units()[unit].hull;
        let mut attack_ratios: Vec<f64> = self.iter_purchasable_units(kind).map(compute_attack_ratio).collect();
        attack_ratios.sort_by(f64::total_cmp);
        self.iter_purchasable_units(kind)
            .filter(|&unit| 5.0 * compute_attack_ratio(unit) >= attack_ratios[attack_ratios.len() * 3 / 4])
            .collect()
    }

    /// Iterates over the combat ships whose price is within `budget`.
    pub fn iter_affordable_warships(&self, budget: BuildBudget) -> impl Iterator<Item = usize> {
        self.list_combat_units(UnitKind::Ship)
            .into_iter()
            .filter(move |&unit| self.get_unit_price(unit) <= budget.funds)
    }

    /// Creates weights for [`BuilderGame::buy_force`] that divide the funds equally among `units`.
    pub fn create_equal_weights(&self, units: &[usize]) -> Vec<f64> {
        (0..self.table.units().len()).map(|unit| f64::from(units.contains(&unit)) / units.len().max(1) as f64).collect()
    }

    /// Spends `budget` in proportion to each unit's weight. Funds left by an expensive or limited unit go to the
    /// remaining units.
    pub fn buy_force(&self, weights: &[f64], budget: BuildBudget) -> Fleet {
        let get_limit = |unit: usize| self.table.units()[unit].limit.unwrap_or(u64::MAX);
        let mut selected: Vec<usize> = (0..weights.len()).filter(|&unit| weights[unit] > 0.0).collect();
        selected.sort_by(|&a, &b| {
            get_limit(a).cmp(&get_limit(b)).then(self.get_unit_price(b).total_cmp(&self.get_unit_price(a)))
        });
        let mut funds = budget.funds;
        let mut units = Vec::with_capacity(selected.len());
        for (position, &unit) in selected.iter().enumerate() {
            let share = weights[unit] / selected[position..].iter().map(|&unit| weights[unit]).sum::<f64>();
            let count = ((funds * share / self.get_unit_price(unit)) as u64).min(get_limit(unit));
            funds -= count as f64 * self.get_unit_price(unit);
            units.extend((count > 0).then_some((unit, count)));
        }
        Fleet { research: budget.research, units, carrying: 0.0 }
    }

    /// Prepares one force's attack on another. The attacker's defences do not take part.
    ///
    /// # Errors
    /// As [`Battle::new`].
    pub fn prepare_attack(&self, attacker: &Fleet, defender: &Fleet) -> Result<Battle> {
        let mut ships = attacker.clone();
        ships.units.retain(|&(unit, _)| self.is_ship(unit));
        let fleets = BySide { attacker: vec![ships], defender: vec![defender.clone()] };
        Battle::new(&self.rules, &self.table, &fleets)
    }

    /// Samples the value that `own_force` destroys minus the value that it loses, averaged over attacking and
    /// defending. Rebuilt defences do not count as lost.
    ///
    /// # Errors
    /// As [`Battle::new`] and [`Engine::fight`].
    pub fn sample_margin(
        &self,
        own_force: &Fleet,
        enemy_force: &Fleet,
        engine: &mut Engine,
        rng: &mut Rng,
    ) -> Result<f64> {
        let mut sample_net_value = |attacker, defender| -> Result<f64> {
            let battle = self.prepare_attack(attacker, defender)?;
            let mut result = PostBattleResult::default();
            result.compute_result(&battle, engine.fight(&battle, rng)?, &Planet::default(), rng);
            Ok(result.sum_losses(Side::Defender).compute_value(self.rates)
                - result.sum_losses(Side::Attacker).compute_value(self.rates))
        };
        // A battle between ships only is symmetric, so one direction suffices.
        if own_force.units.iter().chain(&enemy_force.units).all(|&(unit, _)| self.is_ship(unit)) {
            sample_net_value(own_force, enemy_force)
        } else {
            Ok((sample_net_value(own_force, enemy_force)? - sample_net_value(enemy_force, own_force)?) / 2.0)
        }
    }

    fn is_ship(&self, unit: usize) -> bool {
        self.table.units()[unit].kind == UnitKind::Ship
    }
}
