//! Adds truces, alliances, gifts and joint attacks to a script. They require a third party, so they are unused with two
//! seats.

use super::{Script, Style};
use crate::conquest::tactics::{Move, Route, SeatSet, TacticalState};
use rand::seq::IteratorRandom;
use tiltyard_core::conquest::{AllianceId, ArrivalKind, DAY, MAX_FLEET, MAX_SEATS, Match, Message, Observation, Order};
use tiltyard_core::conquest::{PlanetId, START, Ships, Time};
use tiltyard_core::{Bot, Parameter, Rng, Seat, Settings};

/// The maximum number of partners. A player can be in four alliances, and one is reserved for its team.
const MAX_PARTNERS: usize = 3;
/// The fraction of a partner's garrison that a joint attack request assumes will be sent.
const EXPECTED_PARTNER_FRACTION: f32 = 0.7;

/// The conditions under which a bot breaks a truce.
#[derive(Clone, Copy, Debug)]
pub struct BetrayalPolicy {
    /// The minimum elapsed fraction of the match.
    pub min_elapsed_fraction: f32,
    /// The minimum garrison, as a multiple of the ships needed to capture one of the partner's planets.
    pub margin: f32,
}

/// An ally's request for a fleet that arrives at `planet` at `arrival_time`.
#[derive(Clone, Copy, Debug)]
struct AttackRequest {
    requester: Seat,
    planet: PlanetId,
    arrival_time: Time,
}

#[derive(Clone, Copy, Debug)]
struct Truce {
    start_time: Time,
    until: Time,
}

/// A script that negotiates truces. Without a [`BetrayalPolicy`] it also rescues its partners and joins their attacks.
pub struct DiplomaticScript {
    script: Script,
    max_partners: usize,
    truce_duration: Time,
    joins_alliances: bool,
    betrayal: Option<BetrayalPolicy>,
    truces: [Option<Truce>; MAX_SEATS],
    /// The seats with which a truce was broken, by either side.
    broken_truces: SeatSet,
    /// The seats that have not yet answered this bot's truce offer.
    pending_offers: SeatSet,
    /// The time at which this bot last captured each planet, indexed by id.
    capture_times: Vec<Time>,
    attack_requests: Vec<AttackRequest>,
}

impl DiplomaticScript {
    /// Lists the parameters of `style` and the diplomacy parameters. `partners` is the default number of truces.
    #[rustfmt::skip]
    pub fn list_parameters(style: &Style, partners: i64) -> Vec<Parameter> {
        let diplomacy = [
            Parameter::whole("partners", "players", 0..=MAX_PARTNERS as i64, partners,
                "How many truces it seeks. It always leaves itself an enemy."),
            Parameter::real("truce_days", "days", 0.5..=3650.0, 14.0, "How long a truce that it offers lasts."),
            Parameter::switch("alliance", true,
                "Live era: whether partners also ally on the chain, which spares their gifts the tax."),
        ];
        style.list_parameters().into_iter().chain(diplomacy).collect()
    }

    pub fn build_boxed(settings: &Settings, betrayal: Option<BetrayalPolicy>) -> Box<dyn Bot<Match> + Send> {
        Box::new(Self {
            script: Script::new(Style::from_settings(settings)),
            max_partners: settings.get_integer("partners") as usize,
            truce_duration: (settings.real("truce_days") * f64::from(DAY)) as Time,
            joins_alliances: settings.get_boolean("alliance"),
            betrayal,
            truces: [None; MAX_SEATS],
            broken_truces: SeatSet::default(),
            pending_offers: SeatSet::default(),
            capture_times: Vec::new(),
            attack_requests: Vec::new(),
        })
    }

    fn has_truce(&self, seat: Seat) -> bool {
        self.truces[seat.index()].is_some()
    }

    fn collect_allies(&self, observation: &Observation<'_>) -> SeatSet {
        Seat::all(observation.get_seat_count())
            .filter(|&seat| self.has_truce(seat))
            .fold(SeatSet::from_own_team(observation), SeatSet::with_seat)
    }

    /// Ends the truces that have expired, or that the partner has broken.
    fn update_truces(&mut self, observation: &Observation<'_>) {
        let own_seat = observation.seat();
        let now = observation.now();
        let period = observation.framing().period;
        self.capture_times.resize(observation.iter_planets().len(), 0);
        for arrival in observation.iter_arrivals() {
            let capture_time = &mut self.capture_times[arrival.to.index()];
            if arrival.won && arrival.sender == own_seat {
                *capture_time = now;
            }
            let is_attacked = arrival.defender == Some(own_seat) && arrival.encounter != ArrivalKind::Gift;
            // A fleet launched before the truce, or before this bot captured the planet, does not break the truce.
            let launch_time = now
                .saturating_sub(period + observation.rules().resolve_window)
                .saturating_sub(observation.map().get_travel_time(arrival.from, arrival.to));
            if is_attacked
                && self.truces[arrival.sender.index()]
                    .is_some_and(|truce| launch_time > truce.start_time.max(*capture_time))
            {
                self.break_truce(arrival.sender);
            }
        }
        self.truces = self.truces.map(|truce| truce.filter(|truce| truce.until > now));
    }

    fn break_truce(&mut self, partner: Seat) {
        self.truces[partner.index()] = None;
        self.broken_truces = self.broken_truces.with_seat(partner);
    }

    /// Whether this bot would agree to a truce with `seat`.
    fn accepts_truce(&self, observation: &Observation<'_>, seat: Seat) -> bool {
        let allies = self.collect_allies(observation);
        let has_other_enemy = Seat::all(observation.get_seat_count())
            .any(|other| !allies.contains(other) && observation.get_team(other) != observation.get_team(seat));
        self.truces.iter().flatten().count() < self.max_partners
            && !allies.contains(seat)
            && !self.broken_truces.contains(seat)
            && has_other_enemy
    }

    /// Processes the inbox, and offers a truce if the bot has fewer than `max_partners`.
    fn negotiate_truces(&mut self, observation: &Observation<'_>, rng: &mut Rng, orders: &mut Vec<Order>) {
        let now = observation.now();
        for envelope in observation.iter_inbox() {
            let from = envelope.from;
            let start_truce = |until| Some(Truce { start_time: now, until });
            match envelope.message {
                Message::OfferTruce { until } if until > now && self.accepts_truce(observation, from) => {
                    self.truces[from.index()] = start_truce(until);
                    orders.push(Order::Tell { to: from, message: Message::AcceptTruce { until } });
                }
                // Honour an own offer, even if another partner has been found since it was sent.
                Message::AcceptTruce { until } if self.pending_offers.contains(from) => {
                    self.truces[from.index()] = start_truce(until)
                }
                Message::Strike { planet, at: arrival_time }
                    if self.betrayal.is_none() && self.collect_allies(observation).contains(from) =>
                {
                    self.attack_requests.push(AttackRequest { requester: from, planet, arrival_time });
                }
                _ => {}
            }
        }
        // An answer takes two decisions, so offers are sent only at every second decision.
        if ((now - START) / observation.framing().period).is_multiple_of(2) {
            let choice = Seat::all(observation.get_seat_count())
                .filter(|&seat| self.accepts_truce(observation, seat))
                .choose(rng);
            self.pending_offers = choice.into_iter().fold(SeatSet::default(), SeatSet::with_seat);
            let message = Message::OfferTruce { until: now.saturating_add(self.truce_duration) };
            orders.extend(choice.map(|to| Order::Tell { to, message }));
        }
    }

    /// Joins an alliance with each partner, and leaves the alliances of truces that have ended.
    fn update_alliances(&self, observation: &Observation<'_>, orders: &mut Vec<Order>) {
        let own_seat = observation.seat();
        let memberships = observation.get_alliances(observation.seat());
        let mut free_slots = (MAX_PARTNERS + 1).saturating_sub(memberships.as_slice().len().max(1));
        for other in Seat::all(observation.get_seat_count()).filter(|&other| other != own_seat) {
            // One alliance id per pair of seats, above the ids that teams use.
            let alliance = AllianceId(MAX_SEATS as u8 * (1 + own_seat.min(other).0) + own_seat.max(other).0);
            match (self.has_truce(other), memberships.get_join_time(alliance)) {
                (true, None) if free_slots > 0 => {
                    free_slots -= 1;
                    orders.push(Order::Join { alliance });
                }
                (false, Some(_)) => orders.push(Order::Leave { alliance }),
                _ => {}
            }
        }
    }

    /// Finds a partner with a planet that the betrayal policy permits this bot to attack now.
    fn find_betrayal_target(&self, observation: &Observation<'_>) -> Option<Seat> {
        let elapsed_fraction = (observation.now() - START) as f32 / (observation.framing().end - START) as f32;
        let BetrayalPolicy { margin, .. } =
            self.betrayal.filter(|betrayal| elapsed_fraction >= betrayal.min_elapsed_fraction)?;
        let map = observation.map();
        let reach = self.script.style.get_reach_seconds();
        let find_vulnerable_owner = |from: PlanetId, ships: Ships, to: PlanetId| {
            let planet_owner = observation
                .get_planet(to)
                .owner
                .filter(|&planet_owner| self.has_truce(planet_owner) && observation.get_planet(to).active)?;
            let required_ships =
                observation.compute_ships_to_capture(from, to, observation.now() + map.get_travel_time(from, to));
            (ships as f32 >= margin * required_ships as f32).then_some(planet_owner)
        };
        observation.my_planets().filter(|(_, planet)| !planet.is_exiting()).find_map(|(from, planet)| {
            let mut neighbours = map.neighbours(from).iter().take_while(|&&to| map.get_travel_time(from, to) <= reach);
            neighbours.find_map(|&to| find_vulnerable_owner(from, planet.ships, to))
        })
    }

    /// For each attack request, sends the strongest fleet that can arrive in time.
    fn answer_attack_requests(&mut self, observation: &Observation<'_>, orders: &mut Vec<Order>) {
        let map = observation.map();
        let rules = observation.rules();
        let tactics = &mut self.script.tactics;
        self.attack_requests.retain(|&AttackRequest { requester, planet: to, arrival_time }| {
            let compute_arrival_time = |from| observation.now().saturating_add(map.get_travel_time(from, to));
            let compute_strength =
                |from: &PlanetId| u64::from(tactics.spare[from.index()]) * u64::from(map[*from].attack);
            let origins_in_range = tactics
                .sources
                .iter()
                .map(|source| source.id)
                .filter(|&from| compute_arrival_time(from) <= arrival_time);
            let is_useful =
                arrival_time <= tactics.deadline && !tactics.allies.contains(observation.get_planet(to).owner);
            let Some(from) =
                origins_in_range.max_by_key(compute_strength).filter(|from| is_useful && compute_strength(from) > 0)
            else {
                return false;
            };
            // Only the live era allows a long wait. In the alpha era the fleet must be launched at the right decision.
            let slack = arrival_time - compute_arrival_time(from);
            if !rules.is_live() && slack >= observation.framing().period {
                return true;
            }
            tactics.commit_move(
                observation,
                &Move::from_route(Route { from, to, arrival_time }, tactics.spare[from.index()], 0.0),
                orders,
            );
            match orders.last_mut() {
                Some(Order::Dispatch(fleet)) if rules.is_live() => {
                    // Fleets combine only if they have the same owner, and naming another owner is tax-free only
                    // between allies.
                    let own_alliances = observation.get_alliances(observation.seat());
                    let is_allied = observation.get_alliances(requester).is_allied_with(own_alliances);
                    fleet.owner = is_allied.then_some(requester);
                    fleet.wanted = arrival_time;
                }
                Some(Order::Dispatch(fleet)) => fleet.delay = slack.min(rules.resolve_window - 1),
                _ => {}
            }
            false
        });
    }

    /// Starts an attack that this bot cannot win alone, and requests an ally's fleet for it.
    fn request_joint_attack(&mut self, observation: &Observation<'_>, orders: &mut Vec<Order>) {
        let map = observation.map();
        let script = &mut self.script;
        let tactics = &mut script.tactics;
        let mut targets: Vec<_> = tactics.routes.iter().map(|route| route.to).collect();
        targets.sort_unstable();
        targets.dedup();
        script.routes.clear();
        for to in targets {
            let can_help = |from: &&PlanetId| {
                let planet = observation.get_planet(**from);
                tactics.allies.contains(planet.owner)
                    && planet.owner != Some(observation.seat())
                    && !planet.is_exiting()
            };
            let Some(&from) = map.neighbours(to).iter().find(can_help) else { continue };
            // The ally reads the request at the next decision.
            let arrival_time =
                (observation.now() + observation.framing().period).saturating_add(map.get_travel_time(from, to));
            if map.get_travel_time(from, to) <= script.style.get_reach_seconds() && arrival_time <= tactics.deadline {
                tactics.spare[from.index()] =
                    ((observation.get_planet(from).ships as f32 * EXPECTED_PARTNER_FRACTION) as Ships).min(MAX_FLEET);
                script.routes.push(Route { from, to, arrival_time });
            }
        }
        let Some(joint) = script.plan_best_joint_attack(observation) else { return };
        script.tactics.commit_move(observation, &joint, orders);
        let helpers = joint
            .iter_launches()
            .filter_map(|launch| observation.get_planet(launch.from).owner)
            .filter(|&seat| seat != observation.seat());
        orders.extend(
            helpers.map(|to| Order::Tell { to, message: Message::Strike { planet: joint.to, at: joint.arrival_time } }),
        );
    }
}

impl Bot<Match> for DiplomaticScript {
    fn decide(&mut self, observation: &Observation<'_>, rng: &mut Rng, orders: &mut Vec<Order>) {
        TacticalState::join_team_alliance(observation, orders);
        self.update_truces(observation);
        if let Some(target_seat) = self.find_betrayal_target(observation) {
            self.break_truce(target_seat);
        }
        self.negotiate_truces(observation, rng, orders);
        if self.joins_alliances && observation.rules().is_live() {
            self.update_alliances(observation, orders);
        }
        let allies = self.collect_allies(observation);
        self.script.prepare_decision(observation, allies);
        if observation.rules().is_paused(observation.now()) {
            return;
        }
        self.answer_attack_requests(observation, orders);
        self.script.run_combat_phase(
            observation,
            if self.betrayal.is_none() { allies } else { SeatSet::from_own_team(observation) },
            orders,
        );
        if allies.len() > 1 {
            self.request_joint_attack(observation, orders);
        }
        self.script.run_economy_phase(observation, orders);
    }
}
