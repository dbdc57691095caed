//! Positional evaluation: each planet's best available attack, and which side has more force near each planet.
//!
//! Every ordered pair of planets is a possible attack. Eight are evaluated at a time, with the widest SIMD instructions
//! that the CPU supports. Every operation rounds identically at every SIMD level, so the result does not depend on the
//! CPU.

use super::tactics::{TacticalState, to_hours};
use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use tiltyard_core::conquest::{Map, Match, PlanetId, Time};

/// The maximum number of planets evaluated, because the cost is quadratic in it.
const MAX_TRACKED_PLANETS: usize = 64;
const LANES: usize = 8;

/// The flight time, in hours, at which a force has half its weight.
const HALF_WEIGHT_HOURS: f32 = 14.0;
/// The capture probability rises linearly from 0, at this fraction of the winning damage, to 1, at this fraction plus
/// 1.
const MIN_THREAT_DAMAGE: f32 = 0.6;
/// The weight of the ships exchanged in a possible attack, relative to the value of the planet.
const EXCHANGE_WEIGHT: f32 = 0.35;
/// The weight of the own team's possible attacks. The enemy's have weight 1, because it makes no moves in a rollout.
const OWN_THREAT_WEIGHT: f32 = 0.35;
/// The weight of the control term.
const CONTROL_WEIGHT: f32 = 0.75;
/// The smoothing constant of the control term, as a fraction of `acquire_ships`. Smaller forces have little effect.
const CONTROL_SMOOTHING: f32 = 0.3;

type Lanes = [f32; LANES];

/// The fleet that one planet could send.
#[derive(Clone, Copy, Debug)]
struct AvailableForce {
    /// 1 for the own team, and -1 for an enemy.
    side: f32,
    ships: f32,
    attack: f32,
}

/// The data of up to `LANES` target planets, one per SIMD lane. An unused lane has `side` 0.
#[derive(Clone, Copy, Debug, Default)]
struct TargetBatch {
    /// The reciprocal of the defense stat.
    inverse_defense: Lanes,
    hourly_production: Lanes,
    /// As [`AvailableForce::side`], but 0 if the planet is not staked.
    side: Lanes,
    garrison: Lanes,
    capture_value: Lanes,
    /// The force near each target: `total_force` sums both sides, and `net_force` is the own team's minus the enemy's.
    total_force: Lanes,
    net_force: Lanes,
}

/// The routes from one planet to a [`TargetBatch`].
#[derive(Clone, Copy, Debug, Default)]
struct RouteBatch {
    travel_hours: Lanes,
    /// The distance weight of the origin's force, from 0 to 1.
    distance_weight: Lanes,
}

/// The buffers and precomputed constants of the positional evaluation.
#[derive(Clone, Debug, Default)]
pub struct ThreatMap {
    tracked_ids: Vec<PlanetId>,
    forces: Vec<AvailableForce>,
    targets: Vec<TargetBatch>,
    /// One row per tracked planet, with its routes to all tracked planets.
    route_batches: Vec<RouteBatch>,
}

impl ThreatMap {
    /// Rebuilds the per-planet and per-route constants if the set of staked planets has changed.
    pub fn prepare_decision(&mut self, map: &Map, tactics: &TacticalState) {
        if self.tracked_ids == tactics.graph.staked_ids() {
            return;
        }
        tactics.graph.staked_ids().clone_into(&mut self.tracked_ids);
        if self.tracked_ids.len() > MAX_TRACKED_PLANETS {
            // Keep the endpoints of the shortest routes, where fights are most likely.
            let mut earliest_arrivals = vec![Time::MAX; map.planets().len()];
            for route in &tactics.routes {
                for end in [route.from, route.to] {
                    earliest_arrivals[end.index()] = earliest_arrivals[end.index()].min(route.arrival_time);
                }
            }
            self.tracked_ids.sort_by_key(|id| earliest_arrivals[id.index()]);
            self.tracked_ids.truncate(MAX_TRACKED_PLANETS);
        }
        let fill_lanes = |ids: &[PlanetId], get_value: &dyn Fn(PlanetId) -> f32| -> Lanes {
            std::array::from_fn(|lane| ids.get(lane).map_or(0.0, |&id| get_value(id)))
        };
        self.targets.clear();
        self.targets.extend(self.tracked_ids.chunks(LANES).map(|ids| TargetBatch {
            inverse_defense: fill_lanes(ids, &|id| 1.0 / map[id].defense as f32),
            hourly_production: fill_lanes(ids, &|id| tactics.valuation.compute_hourly_production(&map[id])),
            ..TargetBatch::default()
        }));
        self.route_batches.clear();
        for &from in &self.tracked_ids {
            let compute_relative_distance =
                |to| tactics.valuation.normalize_flight_hours(map.get_travel_time(from, to)) / HALF_WEIGHT_HOURS;
            self.route_batches.extend(self.tracked_ids.chunks(LANES).map(|ids| RouteBatch {
                travel_hours: fill_lanes(ids, &|to| to_hours(map.get_travel_time(from, to))),
                distance_weight: fill_lanes(ids, &|to| {
                    1.0 / (1.0 + compute_relative_distance(to) * compute_relative_distance(to))
                }),
            }));
        }
    }

    /// The team's positional advantage, in the units of [`Valuation`](super::tactics::Valuation).
    pub fn evaluate_position(&mut self, state: &Match, tactics: &TacticalState) -> f32 {
        self.evaluate_at_level(Level::new(), state, tactics)
    }

    fn evaluate_at_level(&mut self, simd_level: Level, state: &Match, tactics: &TacticalState) -> f32 {
        let map = state.map();
        let valuation = &tactics.valuation;
        let now = state.now();
        self.forces.clear();
        for (ids, targets) in self.tracked_ids.chunks(LANES).zip(&mut self.targets) {
            (targets.total_force, targets.net_force) = Default::default();
            for (lane, &id) in ids.iter().enumerate() {
                let planet = state.get_planet(id);
                let stats = &map[id];
                let side = 2.0 * f32::from(tactics.allies.contains(planet.owner)) - 1.0;
                let staked = f32::from(planet.active);
                targets.side[lane] = side * staked;
                targets.garrison[lane] = planet.ships as f32;
                targets.capture_value[lane] = valuation.compute_capture_value(stats, &planet, now) * staked;
                let ships = if planet.is_exiting() { 0.0 } else { planet.ships as f32 };
                self.forces.push(AvailableForce { side, ships, attack: stats.attack as f32 });
            }
        }
        let size_factor = map.rules().size_factor.to_fraction() as f32;
        let ship_value = valuation.compute_ship_value(now) * EXCHANGE_WEIGHT;
        let smoothing = CONTROL_SMOOTHING * map.rules().acquire_ships as f32;
        dispatch!(simd_level, simd => {
            self.sum_threats(simd, size_factor, ship_value) + CONTROL_WEIGHT * self.sum_control(simd, smoothing)
        })
    }

    /// Sums the gain of each planet's best attack, given `size_factor` and `ship_value`. Also accumulates `total_force`
    /// and `net_force` for each target.
    #[inline(always)]
    fn sum_threats<S: Simd>(&mut self, simd: S, size_factor: f32, ship_value: f32) -> f32 {
        let mut threats = 0.0;
        let zero = f32x8::splat(simd, 0.0);
        let one = f32x8::splat(simd, 1.0);
        for (force, row) in self.forces.iter().zip(self.route_batches.chunks(self.targets.len().max(1))) {
            let mut best = zero;
            for (targets, routes) in self.targets.iter_mut().zip(row) {
                let distance_weight = load_lanes(simd, &routes.distance_weight);
                let power = load_lanes(simd, &targets.inverse_defense) * (force.ships * force.attack);
                targets.total_force = (load_lanes(simd, &targets.total_force) + power * distance_weight).into();
                targets.net_force =
                    (load_lanes(simd, &targets.net_force) + power * distance_weight * force.side).into();

                // The combat formula without rounding, and with a linear ramp instead of the win threshold.
                let produced = load_lanes(simd, &targets.hourly_production) * load_lanes(simd, &routes.travel_hours);
                let defenders = load_lanes(simd, &targets.garrison) + produced + 1.0;
                let inverse_defenders = one / defenders;
                let damage =
                    power * inverse_defenders * (inverse_defenders * (size_factor * force.ships) + (1.0 - size_factor));
                let probability = (damage - MIN_THREAT_DAMAGE).clamp(zero, one);
                let loss_ratio = (defenders * size_factor + (1.0 - size_factor) * force.ships) / (power + 1.0);
                let gain = probability
                    * distance_weight
                    * (load_lanes(simd, &targets.capture_value) + defenders * ship_value * (one - loss_ratio));
                best = best.max(load_lanes(simd, &targets.side).simd_eq(-force.side).select(gain, zero));
            }
            threats += best.reduce_max() * if force.side > 0.0 { OWN_THREAT_WEIGHT } else { -1.0 };
        }
        threats
    }

    /// Sums each planet's capture value, weighted by the own team's share of the net force near it.
    #[inline(always)]
    fn sum_control<S: Simd>(&self, simd: S, smoothing: f32) -> f32 {
        let mut control = f32x8::splat(simd, 0.0);
        for TargetBatch { capture_value, total_force, net_force, .. } in &self.targets {
            control += load_lanes(simd, capture_value) * load_lanes(simd, net_force)
                / (load_lanes(simd, total_force) + smoothing);
        }
        control.reduce_sum()
    }
}

#[inline(always)]
fn load_lanes<S: Simd>(simd: S, fill_lanes: &Lanes) -> f32x8<S> {
    f32x8::from_slice(simd, fill_lanes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conquest::scripts::{Script, rusher};
    use crate::conquest::tactics::SeatSet;
    use tiltyard_core::conquest::{DAY, Setup};
    use tiltyard_core::{Game, Seat, Seed, Table, Values};

    #[test]
    fn baseline_and_native_simd_levels_give_identical_results() {
        for (rules, seed) in ["handbook", "live"].into_iter().zip(1..) {
            let mut game = Setup::new(rules, &Values::new()).unwrap().start(Seed(seed), 3).unwrap();
            let mut table = Table::new(Seed(seed), (0..3).map(|_| Box::new(Script::new(rusher::STYLE)) as _));
            let mut tactics = TacticalState::default();
            let mut threat_map = ThreatMap::default();
            for _ in 0..80 {
                table.play_decision(&mut game);
                let observation = game.observe(Seat(0));
                tactics.update_state(&observation, SeatSet::from_own_team(&observation), DAY);
                threat_map.prepare_decision(game.map(), &tactics);
                let [baseline, best] = [Level::baseline(), Level::new()]
                    .map(|simd_level| threat_map.evaluate_at_level(simd_level, &game, &tactics));
                assert!(baseline.is_normal() && baseline == best, "{rules}: {baseline} and {best}");
            }
        }
    }
}
