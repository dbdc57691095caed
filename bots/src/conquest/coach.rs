//! The conquest implementation of [`Coach`]: move generation, determinization and evaluation for the search methods.
//!
//! The thresholds and penalties were tuned jointly with the evaluator's weights.

use super::evaluator::Evaluator;
use super::scripts::{self, Script};
use super::tactics::{EconomyPolicy, ExitPolicy, FleetLaunch, Move, Route, SeatSet, SizeLimits, TacticalState};
use crate::search::Coach;
use std::ops::Range;
use tiltyard_core::conquest::{HOUR, MAX_FLEET, Match, Observation, Order, Time};
use tiltyard_core::{Parameter, Rng, Seat, Settings};

/// The minimum duration of a rollout step, so that a budget covers the same time span when decisions are more frequent.
const MIN_STEP_DURATION: Time = 3 * HOUR;
/// The maximum number of steps in a rollout.
const MAX_ROLLOUT_STEPS: u32 = 64;
/// The minimum size of an attack, as a fraction of the winning size. A failed attack can still be a favourable
/// exchange.
const MIN_ATTACK_FRACTION: f32 = 0.5;
/// A minimal winning attack is a separate move only if it uses less than this fraction of the garrison.
const MAX_EXACT_ATTACK_FRACTION: f32 = 0.8;
/// A safe planet redeploys only if its spare ships exceed this many hours of its production.
const MIN_REDEPLOYMENT_HOURS: f32 = 66.0;
/// The maximum number of redeployments generated per origin.
const MAX_REDEPLOYMENTS: usize = 3;
/// The penalty per hour in flight, as a fraction of a ship's value. It is needed because opponents in a rollout do not
/// exploit a weakened origin.
const FLIGHT_PENALTY: f32 = 0.026;
/// The additional penalty for a friendly destination, which prevents garrisons from oscillating between planets.
const REDEPLOYMENT_PENALTY: f32 = 0.16;
/// The economic policy of the search bots: stake slightly toward the enemy, and never exit early.
const ECONOMY: EconomyPolicy =
    EconomyPolicy { forward: 0.1, reinvest: f32::MAX, cash_out: f32::MAX, exit: ExitPolicy::Selective };

/// Supplies the search methods with conquest's moves, sampled states and evaluation, for one seat.
pub struct ConquestCoach {
    max_travel_time: Time,
    tactics: TacticalState,
    evaluator: Evaluator,
    /// Created on the first request for script moves.
    scripts: Vec<Script>,
    horizon: u32,
    now: Time,
    routes: Vec<Route>,
    scratch: Vec<Order>,
}

impl ConquestCoach {
    pub fn list_parameters() -> Vec<Parameter> {
        let help =
            "How far it looks for targets, beyond each planet's two nearest. It simulates until all strikes land.";
        vec![Parameter::real("horizon", "hours", 1.0..=240.0, 11.0, help)]
    }

    pub fn new(settings: &Settings) -> Self {
        Self {
            max_travel_time: (settings.real("horizon") * f64::from(HOUR)) as Time,
            tactics: TacticalState::default(),
            evaluator: Evaluator::default(),
            scripts: Vec::new(),
            horizon: 1,
            now: 0,
            routes: Vec::new(),
            scratch: Vec::new(),
        }
    }

    fn push_attacks(&mut self, observation: &Observation<'_>, moves: &mut Vec<Move>) {
        let tactics = &self.tactics;
        for &route in &tactics.routes {
            let plan_attack = |min_multiple, max_multiple| {
                tactics.plan_attack(observation, route, SizeLimits { min_multiple, max_multiple })
            };
            let Some(full_attack) = plan_attack(MIN_ATTACK_FRACTION, f32::MAX) else { continue };
            moves.push(full_attack);
            moves.extend(
                plan_attack(1.0, 1.0)
                    .filter(|exact| exact.count_ships() < MAX_EXACT_ATTACK_FRACTION * full_attack.count_ships()),
            );
        }
        self.routes.clone_from(&tactics.routes);
        tactics.push_joint_attacks(observation, &mut self.routes, MIN_ATTACK_FRACTION, moves);
    }

    fn push_friendly_moves(&self, observation: &Observation<'_>, moves: &mut Vec<Move>) {
        let tactics = &self.tactics;
        for (id, _) in observation.my_planets() {
            moves.extend(tactics.iter_rescues(observation, id));
        }
        for (from, source) in tactics.sources.iter().enumerate() {
            let idle_hours = tactics.spare[source.id.index()] as f32
                / tactics.valuation.compute_hourly_production(&observation.map()[source.id]);
            if idle_hours > MIN_REDEPLOYMENT_HOURS
                || tactics.forecast.get_final_owner(source.id) != Some(observation.seat())
            {
                let first_index = moves.len();
                moves.extend(tactics.iter_redeployments(observation, from));
                moves[first_index..].sort_by(|a, b| b.gain.total_cmp(&a.gain));
                moves.truncate(first_index + MAX_REDEPLOYMENTS);
                // Convert the gain to ships, so that it is comparable with that of attacks.
                moves[first_index..]
                    .iter_mut()
                    .for_each(|candidate| candidate.gain = (1.0 + candidate.gain) * candidate.count_ships());
            }
        }
    }

    /// Extends the rollout horizon to cover `time`.
    fn extend_horizon(&mut self, observation: &Observation<'_>, time: Time) {
        let span = time.min(observation.framing().end) - observation.now();
        self.horizon =
            span.div_ceil(observation.framing().period.max(MIN_STEP_DURATION)).clamp(self.horizon, MAX_ROLLOUT_STEPS);
    }
}

impl Coach<Match> for ConquestCoach {
    type Move = Move;

    fn begin_decision(&mut self, observation: &Observation<'_>, orders: &mut Vec<Order>) -> Seat {
        TacticalState::join_team_alliance(observation, orders);
        let tactics = &mut self.tactics;
        tactics.update_state(observation, SeatSet::from_own_team(observation), self.max_travel_time);
        if !observation.rules().is_paused(observation.now()) {
            ECONOMY.stake_planets(observation, tactics, orders);
            for index in 0..tactics.sources.len() {
                tactics.release_garrison(observation, tactics.sources[index].id);
            }
        }
        self.evaluator.prepare_decision(observation, tactics);
        // A rollout must include the latest arrival. From the last exit decision onwards it runs to the end of the
        // match.
        let arrival_times = tactics.routes.iter().map(|route| route.arrival_time);
        let last = arrival_times.fold(observation.now() + self.max_travel_time, Time::max);
        let until =
            if observation.now() >= tactics.valuation.last_exit_time { observation.framing().end } else { last };
        self.now = observation.now();
        self.horizon = 1;
        self.extend_horizon(observation, until);
        observation.seat()
    }

    fn generate_moves(&mut self, observation: &Observation<'_>, moves: &mut Vec<Move>) {
        self.push_attacks(observation, moves);
        self.push_friendly_moves(observation, moves);
        moves.sort_by(|a, b| {
            b.compute_discounted_gain(observation.now()).total_cmp(&a.compute_discounted_gain(observation.now()))
        });
    }

    fn generate_script_moves(
        &mut self,
        observation: &Observation<'_>,
        moves: &mut Vec<Move>,
        scripts: &mut Vec<Range<usize>>,
    ) {
        if self.scripts.is_empty() {
            self.scripts.extend(scripts::STYLES.map(Script::new));
        }
        for script in &mut self.scripts {
            let first_index = moves.len();
            moves.extend(script.suggest_moves(observation, &mut self.scratch));
            scripts.push(first_index..moves.len());
        }
        self.extend_horizon(
            observation,
            moves.iter().map(|script_move| script_move.arrival_time).fold(observation.now(), Time::max),
        );
    }

    fn sample_determinization(&mut self, observation: &Observation<'_>, rng: &mut Rng, state: &mut Match) {
        observation.sample_state_into(state, rng, |fleet, rng| self.tactics.tracker.sample_destination(fleet, rng));
        state.extend_decision_period(MIN_STEP_DURATION);
    }

    fn is_compatible(&self, chosen: impl Iterator<Item = Move> + Clone, extra: &Move) -> bool {
        extra.iter_launches().all(|launch| {
            let others =
                chosen.clone().flat_map(|other| other.iter_launches()).filter(|other| other.from == launch.from);
            others.chain([launch]).map(|launch| u64::from(launch.ships)).sum::<u64>()
                <= self.tactics.spare[launch.from.index()].into()
        })
    }

    fn is_continuation(&self, earlier: &Move, later: &Move) -> bool {
        earlier.to == later.to
            && earlier.iter_launches().map(|launch| launch.from).eq(later.iter_launches().map(|launch| launch.from))
    }

    fn append_orders(&self, observation: &Observation<'_>, chosen: &Move, orders: &mut Vec<Order>) {
        for FleetLaunch { from, ships } in chosen.iter_launches() {
            // A delayed move leaves the same garrison at its origin, so it also sends the ships produced during the
            // delay.
            let kept_ships = self.tactics.forecast.get_current_planet(from).ships - ships;
            let ships = observation.get_planet(from).ships.saturating_sub(kept_ships).min(MAX_FLEET);
            orders.push(chosen.to_order(observation, FleetLaunch { from, ships }));
        }
    }

    fn compute_penalty(&self, chosen: &Move) -> f32 {
        let TacticalState { valuation, allies, forecast, .. } = &self.tactics;
        let redeployment_penalty =
            if allies.contains(forecast.get_final_owner(chosen.to)) { REDEPLOYMENT_PENALTY } else { 0.0 };
        chosen.count_ships()
            * valuation.compute_ship_value(chosen.arrival_time)
            * (redeployment_penalty + FLIGHT_PENALTY * valuation.normalize_flight_hours(chosen.arrival_time - self.now))
    }

    fn get_rollout_horizon(&self) -> u32 {
        self.horizon
    }

    fn advance_state(&self, state: &mut Match, decisions: u32) {
        let steps_to_exit = self
            .tactics
            .valuation
            .last_exit_time
            .checked_sub(state.now())
            .map(|steps_to_exit| steps_to_exit / state.framing().period);
        let Some(steps_to_exit) = steps_to_exit.filter(|&steps_to_exit| steps_to_exit < decisions) else {
            return state.advance_by(decisions);
        };
        // Assume that every seat uses this bot's exit policy.
        if steps_to_exit > 0 {
            state.advance_by(steps_to_exit);
        }
        for &planet in self.tactics.graph.staked_ids() {
            if let Some(owner) = state.get_planet(planet).owner
                && ECONOMY.exits_at_last_decision(&self.tactics, &state.map()[planet])
            {
                // The order is rejected if the exit has already started.
                let _ = state.apply_order(owner, &Order::Exit { planet });
            }
        }
        state.advance_by(decisions - steps_to_exit);
    }

    fn evaluate_state(&mut self, state: &Match) -> f32 {
        self.evaluator.evaluate_state(state, &self.tactics)
    }

    fn finish_decision(&mut self, observation: &Observation<'_>, orders: &mut Vec<Order>) {
        ECONOMY.push_final_exits(observation, &self.tactics, orders);
    }
}
