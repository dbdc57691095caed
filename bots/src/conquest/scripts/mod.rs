//! The scripted bots. They share one decision procedure, and differ in their [`Style`].

mod diplomacy;
pub mod expander;
pub mod loyalist;
pub mod opportunist;
pub mod raider;
pub mod rusher;
mod style;
pub mod turtle;

pub use style::Style;

use super::tactics::{DefenceOutcome, Move, Route, SeatSet, SizeLimits, TacticalState};
use tiltyard_core::conquest::{ArrivalKind, Match, Observation, Order, PlanetId};
use tiltyard_core::{Bot, Rng, Settings};

/// The styles whose moves `portfolio` chooses among.
pub const STYLES: [Style; 5] = [
    expander::STYLE,
    rusher::STYLE,
    loyalist::STYLE,
    // These two styles are weak as players, but they generate moves that are sometimes the best.
    Style { guard: 0.0, margin: 1.0, overkill: 1.0, ..expander::STYLE },
    Style { margin: 0.6, reach_hours: 14.0, ..rusher::STYLE },
];

/// A bot that plays according to one [`Style`].
pub struct Script {
    style: Style,
    tactics: TacticalState,
    /// The sorted ids of the origins and targets of attacks on this bot.
    hostile_planets: Vec<PlanetId>,
    moves: Vec<Move>,
    routes: Vec<Route>,
}

impl Script {
    pub fn new(style: Style) -> Self {
        Self {
            style,
            tactics: TacticalState::default(),
            hostile_planets: Vec::new(),
            moves: Vec::new(),
            routes: Vec::new(),
        }
    }

    fn build_boxed(settings: &Settings) -> Box<dyn Bot<Match> + Send> {
        Box::new(Self::new(Style::from_settings(settings)))
    }

    /// Updates the tactical state for a new decision, and computes the spare ships under the style's `guard`.
    fn prepare_decision(&mut self, observation: &Observation<'_>, allies: SeatSet) {
        self.tactics.update_state(observation, allies, self.style.get_reach_seconds());
        self.tactics.compute_spare_ships(observation, self.style.guard);
        let attacks = observation.iter_arrivals().filter(|arrival| arrival.encounter != ArrivalKind::Gift);
        for arrival in attacks.filter(|arrival| arrival.defender == Some(observation.seat())) {
            for planet in [arrival.from, arrival.to] {
                if let Err(index) = self.hostile_planets.binary_search(&planet) {
                    self.hostile_planets.insert(index, planet);
                }
            }
        }
    }

    /// The first phase of a decision: rescues and attacks. It rescues its own planets and those of `protected_seats`.
    fn run_combat_phase(&mut self, observation: &Observation<'_>, protected_seats: SeatSet, orders: &mut Vec<Order>) {
        self.rescue_planets(observation, protected_seats, orders);
        self.launch_attacks(observation, orders);
        self.launch_joint_attack(observation, orders);
    }

    /// The second phase of a decision: stakes, exits, and redeployment of the remaining ships.
    fn run_economy_phase(&mut self, observation: &Observation<'_>, orders: &mut Vec<Order>) {
        self.style.economy.stake_planets(observation, &self.tactics, orders);
        self.tactics.start_early_exit(observation, &self.style.economy, orders);
        self.redeploy_ships(observation, orders);
        self.style.economy.push_final_exits(observation, &self.tactics, orders);
    }

    /// The moves that this script would make, as candidates for a search. `orders` is a scratch buffer.
    pub fn suggest_moves(&mut self, observation: &Observation<'_>, orders: &mut Vec<Order>) -> &[Move] {
        self.prepare_decision(observation, SeatSet::from_own_team(observation));
        if !observation.rules().is_paused(observation.now()) {
            self.run_combat_phase(observation, SeatSet::from_own_team(observation), orders);
            self.redeploy_ships(observation, orders);
        }
        orders.clear();
        &self.tactics.committed
    }

    /// Reinforces the planets that can be saved, and marks the garrisons of those about to fall as spare.
    fn rescue_planets(&mut self, observation: &Observation<'_>, protected_seats: SeatSet, orders: &mut Vec<Order>) {
        for index in 0..self.tactics.graph.staked_ids().len() {
            let to = self.tactics.graph.staked_ids()[index];
            let planet_owner =
                self.tactics.get_planet(to).owner.filter(|&planet_owner| planet_owner != observation.seat());
            if planet_owner.is_some() && !(protected_seats.contains(planet_owner) && observation.rules().is_live())
                || !self.style.rescue
            {
                continue;
            }
            if let Some(rescue) = self.tactics.iter_rescues(observation, to).min_by_key(|rescue| rescue.arrival_time) {
                self.tactics.commit_move(observation, &rescue, orders);
            }
        }
        for index in 0..self.tactics.sources.len() {
            let id = self.tactics.sources[index].id;
            if self.falls_before_next_decision(observation, id) {
                self.tactics.release_garrison(observation, id);
            }
        }
    }

    /// Whether planet `id` is forecast to be captured by the next decision.
    fn falls_before_next_decision(&self, observation: &Observation<'_>, id: PlanetId) -> bool {
        let next_decision = observation.now() + observation.framing().period;
        let outcome = self.tactics.forecast.get_defence_outcome(id);
        matches!(outcome, DefenceOutcome::Falls { arrival_time, .. } if arrival_time <= next_decision)
    }

    /// Launches the attacks with the highest gain relative to their ships and travel time.
    fn launch_attacks(&mut self, observation: &Observation<'_>, orders: &mut Vec<Order>) {
        let mut moves = std::mem::take(&mut self.moves);
        moves.clear();
        moves.extend(self.tactics.routes.iter().filter_map(|&route| self.plan_profitable_attack(observation, route)));
        self.rank_attacks(observation, &mut moves);
        for planned in &moves {
            // Replan, because an earlier attack may have used the ships or claimed the target.
            let route = planned.iter_launches().next().map(|launch| Route {
                from: launch.from,
                to: planned.to,
                arrival_time: planned.arrival_time,
            });
            if let Some(attack) = route.and_then(|route| self.plan_profitable_attack(observation, route)) {
                self.tactics.commit_move(observation, &attack, orders);
            }
        }
        self.moves = moves;
    }

    fn plan_profitable_attack(&self, observation: &Observation<'_>, route: Route) -> Option<Move> {
        let cap = observation.rules().compute_cap(&observation.map()[route.from]);
        let is_at_cap = cap.is_some_and(|cap| self.tactics.get_planet(route.from).ships >= cap);
        let is_last_exit_decision = observation.now() == self.tactics.valuation.last_exit_time;
        // Drop the safety margin if waiting cannot help: the origin is at its cap, or is about to exit.
        let min_multiple =
            self.compute_margin(route.to).min(if is_at_cap || is_last_exit_decision { 1.0 } else { f32::MAX });
        let attack = self.tactics.plan_attack(
            observation,
            route,
            SizeLimits { min_multiple, max_multiple: self.style.overkill },
        );
        attack.filter(|attack| attack.gain > 0.0)
    }

    fn compute_margin(&self, target: PlanetId) -> f32 {
        let is_provoked = self.style.restraint == 1.0 || self.hostile_planets.binary_search(&target).is_ok();
        self.style.margin * if is_provoked { 1.0 } else { self.style.restraint }
    }

    /// Launches the best attack that needs ships from several planets.
    fn launch_joint_attack(&mut self, observation: &Observation<'_>, orders: &mut Vec<Order>) {
        self.routes.clear();
        if let Some(joint) = self.plan_best_joint_attack(observation) {
            self.tactics.commit_move(observation, &joint, orders);
        }
    }

    /// The best joint attack over the bot's own routes and those already in `self.routes`.
    fn plan_best_joint_attack(&mut self, observation: &Observation<'_>) -> Option<Move> {
        let tactics = &self.tactics;
        let mut moves = std::mem::take(&mut self.moves);
        self.routes.extend(&tactics.routes);
        moves.clear();
        tactics.push_joint_attacks(observation, &mut self.routes, self.style.margin * self.style.restraint, &mut moves);
        self.rank_attacks(observation, &mut moves);
        self.moves = moves;
        self.moves.first().copied().filter(|joint| joint.gain > 0.0)
    }

    /// Adds the `greed` bonus to each attack in `moves`, and sorts them by descending priority.
    fn rank_attacks(&self, observation: &Observation<'_>, moves: &mut [Move]) {
        for attack in &mut *moves {
            attack.gain +=
                self.style.greed * self.tactics.valuation.compute_token_value(observation.map()[attack.to].stake);
        }
        let compute_priority =
            |attack: &Move| attack.compute_discounted_gain(observation.now()) / attack.count_ships().sqrt();
        moves.sort_by(|a, b| compute_priority(b).total_cmp(&compute_priority(a)));
    }

    /// Redeploys idle ships to better attack positions, and evacuates planets that are about to fall.
    fn redeploy_ships(&mut self, observation: &Observation<'_>, orders: &mut Vec<Order>) {
        for index in 0..self.tactics.sources.len() {
            let id = self.tactics.sources[index].id;
            let spare = self.tactics.spare[id.index()] as f32;
            let must_evacuate = spare > 0.0
                && (!self.tactics.get_planet(id).active || self.falls_before_next_decision(observation, id));
            if must_evacuate
                || spare
                    > self.style.muster_hours * self.tactics.valuation.compute_hourly_production(&observation.map()[id])
            {
                let best = self.tactics.select_best_redeployment(observation, index);
                if let Some(redeployment) = best.filter(|redeployment| must_evacuate || redeployment.gain > 0.1) {
                    self.tactics.commit_move(observation, &redeployment, orders);
                }
            }
        }
    }
}

impl Bot<Match> for Script {
    fn decide(&mut self, observation: &Observation<'_>, _rng: &mut Rng, orders: &mut Vec<Order>) {
        let team = SeatSet::from_own_team(observation);
        TacticalState::join_team_alliance(observation, orders);
        self.prepare_decision(observation, team);
        if !observation.rules().is_paused(observation.now()) {
            self.run_combat_phase(observation, team, orders);
            self.run_economy_phase(observation, orders);
        }
    }
}
