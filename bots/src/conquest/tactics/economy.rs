//! The economic policy: which planets to stake, and when to exit them.

use super::{TacticalState, to_hours};
use tiltyard_core::conquest::{DAY, Observation, Order, PlanetId, PlanetStats, START, Tokens, compute_distance};

/// The maximum number of hours of production counted when valuing a new stake.
const MAX_PRODUCTION_HOURS: f32 = 180.0;
/// The relative value of a ship produced after the last exit decision.
const LATE_SHIP_VALUE: f32 = 0.3;

/// The policy at the last decision from which an exit can still complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitPolicy {
    /// Exit every planet.
    InTime,
    /// Exit the planets whose stake is worth more than the fleets that they could still send.
    Selective,
    /// Never exit any planet.
    Never,
}

impl ExitPolicy {
    /// The values of the `exit` parameter, in the order of the variants.
    pub const NAMES: [&str; 3] = ["in_time", "selective", "never"];
    pub const ALL: [Self; 3] = [Self::InTime, Self::Selective, Self::Never];
}

/// The parameters of the staking and exit policy.
#[derive(Clone, Copy, Debug)]
pub struct EconomyPolicy {
    /// The preferred location of stakes: from -1 (near own planets) to 1 (near enemy planets).
    pub forward: f32,
    /// A planet exits early if its stake would buy this multiple of its yield elsewhere.
    pub reinvest: f32,
    /// A planet exits early if its stake exceeds this multiple of the mean stake.
    pub cash_out: f32,
    pub exit: ExitPolicy,
}

impl EconomyPolicy {
    /// Withdraws completed exits, and stakes the planets with the highest yield per token.
    pub fn stake_planets(&self, observation: &Observation<'_>, tactics: &TacticalState, orders: &mut Vec<Order>) {
        // Stake only if there is time to launch a fleet before the exit, or if a held stake keeps nearly all its value.
        if tactics.valuation.get_scoring_fraction(observation.now() + 2 * observation.framing().period) < 0.9 {
            return;
        }
        let withdrawable = observation.compute_withdrawable(observation.seat());
        if withdrawable > 0 {
            orders.push(Order::Withdraw);
        }
        let mut wallet = observation.get_wallet(observation.seat()) + withdrawable;
        let mut candidates: Vec<_> = Self::iter_stake_candidates(observation, tactics, wallet).collect();
        candidates.iter_mut().for_each(|(id, score)| *score *= self.compute_location_factor(observation, tactics, *id));
        candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (planet, _) in candidates {
            if let Some(remaining) = wallet.checked_sub(observation.map()[planet].stake) {
                wallet = remaining;
                orders.push(Order::Stake { planet });
            }
        }
    }

    /// Selects a safe planet that should exit at this decision, before the last exit decision.
    pub fn select_early_exit(&self, observation: &Observation<'_>, tactics: &TacticalState) -> Option<PlanetId> {
        let map = observation.map();
        let now = observation.now();
        let valuation = &tactics.valuation;
        // Reinvesting is profitable only if the remaining time covers the exit and the recovery of the production lost
        // during it.
        let has_payback_time = valuation.compute_hours_left(now) > 3.0 * to_hours(observation.rules().exit_duration);
        // Check only twice a day, so that several planets do not exit for the same candidate.
        let is_review_time = now > START && (now - START - 1) % (DAY / 2) < observation.framing().period;
        if self.exit == ExitPolicy::Never || now >= valuation.last_exit_time || !is_review_time {
            return None;
        }
        let safe = tactics.sources.iter().filter(|source| {
            let planet = tactics.get_planet(source.id);
            planet.active
                && source.threat <= planet.ships as f32
                && tactics.forecast.get_final_owner(source.id) == planet.owner
        });
        let compute_own_yield = |id: PlanetId| Self::compute_yield(observation, tactics, &map[id], 0);
        let worst =
            safe.map(|source| source.id).min_by(|&a, &b| compute_own_yield(a).total_cmp(&compute_own_yield(b)))?;
        let is_better_candidate = |(_, candidate_yield)| candidate_yield > self.reinvest * compute_own_yield(worst);
        let is_expensive = map[worst].stake as f32 > self.cash_out * valuation.mean_stake;
        (is_expensive
            || has_payback_time
                && Self::iter_stake_candidates(observation, tactics, map[worst].stake).any(is_better_candidate))
        .then_some(worst)
    }

    /// At the last exit decision, exits the planets that the policy selects.
    pub fn push_final_exits(&self, observation: &Observation<'_>, tactics: &TacticalState, orders: &mut Vec<Order>) {
        if observation.now() == tactics.valuation.last_exit_time {
            let staked = tactics.sources.iter().map(|source| source.id).filter(|&id| tactics.get_planet(id).active);
            let exiting_ids = staked.filter(|&id| self.exits_at_last_decision(tactics, &observation.map()[id]));
            orders.extend(exiting_ids.map(|planet| Order::Exit { planet }));
        }
    }

    /// Whether a planet with `stats` exits at the last exit decision.
    pub fn exits_at_last_decision(&self, tactics: &TacticalState, stats: &PlanetStats) -> bool {
        let valuation = &tactics.valuation;
        let forfeited_value = valuation.compute_token_value(stats.stake)
            * (1.0 - valuation.get_scoring_fraction(valuation.last_exit_time + 1));
        match self.exit {
            ExitPolicy::InTime => true,
            ExitPolicy::Selective => {
                forfeited_value
                    > LATE_SHIP_VALUE
                        * valuation.compute_hourly_production(stats)
                        * valuation.compute_hours_left(valuation.last_exit_time)
            }
            ExitPolicy::Never => false,
        }
    }

    /// Iterates over the planets that can be staked for at most `wallet`, each with its
    /// [`EconomyPolicy::compute_yield`].
    fn iter_stake_candidates(
        observation: &Observation<'_>,
        tactics: &TacticalState,
        wallet: Tokens,
    ) -> impl Iterator<Item = (PlanetId, f32)> {
        let map = observation.map();
        let affordable = map.iter_ids().filter(move |&id| map[id].stake <= wallet && !tactics.get_planet(id).active);
        affordable.filter_map(move |id| {
            Some((id, Self::compute_yield(observation, tactics, &map[id], observation.compute_garrison_if_staked(id)?)))
        })
    }

    /// The combat strength that a planet yields per unit of its stake.
    fn compute_yield(
        observation: &Observation<'_>,
        tactics: &TacticalState,
        stats: &PlanetStats,
        garrison: u32,
    ) -> f32 {
        let valuation = &tactics.valuation;
        let ships = garrison as f32
            + valuation.compute_hourly_production(stats)
                * valuation.compute_hours_left(observation.now()).min(MAX_PRODUCTION_HOURS);
        // Speed affects more fights than attack or defense, and all three matter less than the ship count.
        ships * (stats.speed as f32 * (stats.attack as f32 * stats.defense as f32).sqrt()).sqrt()
            / (stats.stake + 1) as f32
    }

    /// A factor near 1 that rates the location of planet `id` according to `forward`.
    fn compute_location_factor(&self, observation: &Observation<'_>, tactics: &TacticalState, id: PlanetId) -> f32 {
        let map = observation.map();
        let compute_min_distance = |allied: bool| {
            let side = tactics
                .graph
                .staked_ids()
                .iter()
                .filter(|&&other| tactics.allies.contains(tactics.get_planet(other).owner) == allied);
            side.map(|&other| compute_distance(map[id].get_position(), map[other].get_position())).min().unwrap_or(0)
                as f32
        };
        let allied_distance = compute_min_distance(true);
        let enemy_distance = compute_min_distance(false);
        1.0 + 0.5 * self.forward * (allied_distance - enemy_distance) / (allied_distance + enemy_distance + 1.0)
    }
}
