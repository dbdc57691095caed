//! Resolution of a revealed fleet at its destination.

use super::live_records::CombinedAttack;
use super::planet_slot::PlanetSlot;
use super::rejection::ensure_rule;
use super::{
    Era, Fleet, Losses, MAX_GARRISON, Planet, PlanetId, PlanetStats, Rejection, Rules, Ships, SizeFactor, Time, World,
};
use crate::Seat;
use serde::Serialize;

/// The kind of an arrival, which depends on the state of the destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ArrivalKind {
    /// The fleet joins the garrison, as a reinforcement or a gift.
    #[default]
    Gift,
    /// The fleet attacks the natives.
    Natives,
    /// The fleet captures a planet that has no defenders.
    Undefended,
    /// The fleet attacks another player's ships.
    Battle,
}

/// The result of one arrival. The fields from `tax_loss` onwards are the live contract's result counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Arrival {
    /// The kind of arrival.
    pub encounter: ArrivalKind,
    /// Whether the fleet captured the planet.
    pub won: bool,
    /// The state of the destination immediately before the arrival.
    pub before: Planet,
    /// The destination's garrison immediately after the arrival.
    pub ships_after: Ships,
    /// The number of attacking ships, including earlier waves of a combined attack.
    pub attackers: Ships,
    /// The number of defending ships, including those in orbit and those that earlier waves destroyed.
    pub defenders: Ships,
    /// The attack stat used in the fight.
    pub power: u32,
    /// Ships of the fleet lost to tax.
    pub tax_loss: Ships,
    /// Ships of the fleet lost in the fight.
    pub fleet_loss: Ships,
    /// The planet's losses. After a win they include `acc_defense`.
    pub planet_loss: Ships,
    /// Ships of the fleet that were destroyed in orbit at its origin.
    pub orbit_fleet_loss: Ships,
    /// Defending ships in orbit that were defeated. If `won` is true, they are not destroyed.
    pub orbit_planet_loss: Ships,
    /// Attacking ships lost by earlier waves.
    pub acc_attack: Ships,
    /// Defending ships destroyed by earlier waves.
    pub acc_defense: Ships,
}

impl Arrival {
    /// The number of defending ships that this fleet destroyed, excluding earlier waves.
    #[inline]
    pub fn compute_defender_loss(&self) -> Ships {
        if self.won { self.planet_loss - self.acc_defense } else { self.planet_loss + self.orbit_planet_loss }
    }

    #[inline(always)]
    fn record_fight(&mut self, rules: &Rules, stats: &PlanetStats, attackers: Ships, defenders: Ships) -> Losses {
        self.attackers = attackers;
        self.defenders = defenders;
        rules.size_factor.resolve_fight(attackers, defenders, self.power, stats.defense)
    }

    /// Resolves an attack by `ships` on the natives. A failed attack leaves the natives at full strength.
    #[inline(always)]
    fn fight_natives(&mut self, rules: &Rules, stats: &PlanetStats, ships: Ships) {
        self.record_loss_to_natives(ships, stats.natives);
        if !SizeFactor::is_certain_defeat(ships, stats.natives, self.power, stats.defense) {
            let losses = self.record_fight(rules, stats, ships, stats.natives);
            self.won = losses.defender == stats.natives;
            self.fleet_loss = losses.attacker;
            self.planet_loss = if self.won { stats.natives } else { 0 };
        }
    }

    #[inline(always)]
    fn record_loss_to_natives(&mut self, ships: Ships, natives: Ships) {
        self.encounter = ArrivalKind::Natives;
        self.attackers = ships;
        self.defenders = natives;
        self.fleet_loss = ships;
    }

    /// If the fleet of `ships` won, records the capture of `planet` by `owner`. Sets `ships_after` in either case.
    #[inline(always)]
    fn apply_capture(&mut self, planet: &mut Planet, owner: Seat, ships: Ships) {
        if self.won {
            planet.record_capture(owner, ships - self.fleet_loss);
        }
        self.ships_after = planet.ships;
    }
}

impl Rules {
    /// Resolves an attack by `ships` of `owner`, with the stat `attack`, on the garrison of `planet`. The planet loses
    /// its casualties, and is captured if no defender is left.
    ///
    /// This is the whole rule in the alpha era. The live era adds orbits, earlier waves, tax and upkeep.
    #[inline(always)]
    pub fn attack_garrison(
        &self,
        stats: &PlanetStats,
        planet: &mut Planet,
        owner: Seat,
        ships: Ships,
        attack: u32,
    ) -> Losses {
        let losses = self.size_factor.resolve_fight(ships, planet.ships, attack, stats.defense);
        planet.ships -= losses.defender;
        if planet.ships == 0 {
            planet.record_capture(owner, ships - losses.attacker);
        }
        losses
    }
}

/// The attack stat of two waves that fight as one: the mean weighted by ships, rounded down. Each wave is given as
/// `(ships, attack)`.
///
/// # Panics
/// If both waves have 0 ships.
#[inline]
pub fn compute_combined_attack_stat(waves: [(Ships, u32); 2]) -> u32 {
    let ship_count: u64 = waves.iter().map(|&(ships, _)| u64::from(ships)).sum();
    let weighted_sum: u64 = waves.iter().map(|&(ships, attack)| u64::from(ships) * u64::from(attack)).sum();
    (weighted_sum / ship_count) as u32
}

#[inline]
fn to_ship_count(ships: u64) -> Result<Ships, Rejection> {
    Ships::try_from(ships).map_err(|_| Rejection::TooManyShips)
}

impl World {
    /// Reveals a fleet that [`World::send_fleet`] launched. After a success the caller must not resolve `fleet` again.
    ///
    /// # Errors
    /// If `now` is outside the reveal window, the pause has stranded the fleet, or the live contract's arithmetic
    /// aborts.
    pub fn resolve_fleet(&mut self, fleet: &Fleet, now: Time) -> Result<Arrival, Rejection> {
        self.map.rules().check_reveal_window(fleet, now)?;
        self.resolve_arrival(fleet, now)
    }

    /// [`World::resolve_fleet`] without the check of the reveal window.
    #[inline(always)]
    pub(super) fn resolve_arrival(&mut self, fleet: &Fleet, now: Time) -> Result<Arrival, Rejection> {
        let mut arrival = Arrival { power: self.slots[fleet.from.index()].stats.attack, ..Arrival::default() };
        match self.map.rules().era {
            Era::Alpha => self.resolve_alpha_arrival(fleet, &mut arrival, now),
            Era::Live => {
                self.resolve_live_arrival(&Rules { era: Era::Live, ..*self.map.rules() }, fleet, &mut arrival, now)?
            }
        }
        if arrival.won {
            self.claimed.push(fleet.to);
        }
        Ok(arrival)
    }

    /// The result of a certain defeat at an unmodified planet. Such an arrival does not change the world.
    #[inline(always)]
    pub(super) fn build_certain_defeat_arrival(&self, fleet: &Fleet) -> Arrival {
        // This lookup cannot panic, so the compiler eliminates it when the recorder ignores the result.
        let get_stat = |id: PlanetId, select: fn(&PlanetStats) -> u32| {
            self.slots.get(id.index()).map_or(0, |slot| select(&slot.stats))
        };
        let mut arrival = Arrival { power: get_stat(fleet.from, |origin| origin.attack), ..Arrival::default() };
        arrival.record_loss_to_natives(fleet.ships, get_stat(fleet.to, |target| target.natives));
        arrival
    }

    #[inline(always)]
    fn resolve_alpha_arrival(&mut self, fleet: &Fleet, arrival: &mut Arrival, now: Time) {
        arrival.before = self.get_planet_at(fleet.to, now);
        let rules = self.map.rules();
        let stats = &self.slots[fleet.to.index()].stats;
        let mut planet = arrival.before;
        if planet.owner == Some(fleet.owner) {
            planet.add_ships(fleet.ships);
        } else if planet.is_unmodified() {
            arrival.fight_natives(rules, stats, fleet.ships);
            if !arrival.won {
                // The planet is not stored, so that it remains unmodified.
                return;
            }
            planet.record_capture(fleet.owner, fleet.ships - arrival.fleet_loss);
        } else {
            arrival.encounter = if planet.ships == 0 { ArrivalKind::Undefended } else { ArrivalKind::Battle };
            arrival.attackers = fleet.ships;
            arrival.defenders = planet.ships;
            let losses = rules.attack_garrison(stats, &mut planet, fleet.owner, fleet.ships, arrival.power);
            arrival.fleet_loss = losses.attacker;
            arrival.planet_loss = losses.defender;
            arrival.won = losses.defender == arrival.defenders;
        }
        arrival.ships_after = planet.ships;
        if arrival.won {
            self.store_and_reindex(fleet.to, planet, now);
        } else {
            self.store_planet(fleet.to, planet, now);
        }
    }

    #[inline(always)]
    fn resolve_live_arrival(
        &mut self,
        rules: &Rules,
        fleet: &Fleet,
        arrival: &mut Arrival,
        now: Time,
    ) -> Result<(), Rejection> {
        let PlanetSlot { stats, planet: stored, .. } = &self.slots[fleet.to.index()];
        let mut planet = rules.advance_planet(stats, stored, now);
        arrival.before = planet;
        ensure_rule(!rules.is_interrupted_by_pause(fleet.launch, now), Rejection::Paused)?;
        let recipient = match planet.owner {
            Some(planet_owner) if self.is_gift(fleet, planet_owner) => Some(planet_owner),
            _ => None,
        };
        let is_taxed = self.is_taxed(fleet, recipient);
        arrival.orbit_fleet_loss = self.recent_departures.get_fleet_losses(fleet);
        arrival.tax_loss = if is_taxed { rules.compute_tax(fleet.ships - arrival.orbit_fleet_loss) } else { 0 };
        let ships = fleet.ships - arrival.orbit_fleet_loss - arrival.tax_loss;

        if recipient.is_none() && rules.is_defended_by_natives(stats, &planet) {
            arrival.fight_natives(rules, stats, ships);
        } else {
            if let Some(earlier_waves) = self.combined_attacks.find_open_attack(fleet, now).filter(|_| !is_taxed) {
                arrival.join_combined_attack(earlier_waves, ships)?;
            }
            match recipient {
                Some(_) => arrival.apply_gift(rules, stats, &mut planet, ships)?,
                None => arrival.apply_attack(
                    rules,
                    stats,
                    &mut planet,
                    ships,
                    self.recent_departures.count_defenders(fleet.to, now),
                )?,
            }
        }
        arrival.apply_capture(&mut planet, fleet.owner, ships);

        if arrival.orbit_fleet_loss > 0 {
            self.recent_departures.consume_fleet_losses(fleet);
        }
        if arrival.orbit_planet_loss > 0 && !arrival.won {
            self.recent_departures.destroy_ships(fleet.to, arrival.orbit_planet_loss, now);
        }
        if !is_taxed {
            self.combined_attacks.record_wave(fleet, arrival.to_combined_attack(), now);
        }
        self.store_planet(fleet.to, planet, now);
        self.refund_upkeep(rules, fleet, now);
        Ok(())
    }

    #[inline]
    fn is_gift(&self, fleet: &Fleet, planet_owner: Seat) -> bool {
        planet_owner == fleet.owner
            || fleet.filter.is_gift_to(
                fleet.gift,
                planet_owner,
                self.get_alliances(fleet.owner),
                self.get_alliances(planet_owner),
            )
    }

    #[inline(always)]
    fn is_taxed(&self, fleet: &Fleet, recipient: Option<Seat>) -> bool {
        match recipient {
            Some(planet_owner) if planet_owner == fleet.sender && planet_owner == fleet.owner => false,
            // Unlike `World::is_trusted_at`, equal seats are not exempt: a fleet for another owner that arrives at its
            // sender's planet is taxed, unless the sender is in an alliance.
            Some(planet_owner) => {
                !self.get_alliances(fleet.sender).is_trusted_at(self.get_alliances(planet_owner), fleet.launch)
            }
            None => !self.is_trusted_at(fleet.owner, fleet.sender, fleet.launch),
        }
    }

    /// Refunds to the origin the part of `fleet.advance_credit` that the flight time did not consume.
    #[inline(always)]
    fn refund_upkeep(&mut self, rules: &Rules, fleet: &Fleet, now: Time) {
        let PlanetSlot { stats, planet: stored, .. } = &self.slots[fleet.from.index()];
        let mut origin = rules.advance_planet(stats, stored, now);
        let produced = rules.compute_production(stats, now - fleet.launch);
        let unused = u64::from(fleet.advance_credit).saturating_sub(produced + rules.compute_upkeep_share(produced));
        origin.upkeep = rules.lower_upkeep(stats, origin.upkeep, unused);
        self.store_planet(fleet.from, origin, now);
    }
}

/// Resolution steps of the live era. `ships` is the fleet size after orbit losses and tax.
impl Arrival {
    fn join_combined_attack(&mut self, earlier_waves: CombinedAttack, ships: Ships) -> Result<(), Rejection> {
        to_ship_count(u64::from(ships) + u64::from(earlier_waves.attacker_losses))?;
        self.power =
            compute_combined_attack_stat([(ships, self.power), (earlier_waves.attacker_losses, earlier_waves.power)]);
        self.acc_attack = earlier_waves.attacker_losses;
        self.acc_defense = earlier_waves.defender_losses;
        Ok(())
    }

    #[inline]
    fn to_combined_attack(self) -> CombinedAttack {
        let defender_losses = (self.planet_loss + self.orbit_planet_loss).saturating_add(self.acc_defense);
        CombinedAttack { attacker_losses: self.fleet_loss + self.acc_attack, defender_losses, power: self.power }
    }

    #[inline(always)]
    fn apply_gift(
        &mut self,
        rules: &Rules,
        stats: &PlanetStats,
        planet: &mut Planet,
        ships: Ships,
    ) -> Result<(), Rejection> {
        let mut refund = 0;
        if self.acc_attack > 0 {
            // Refund the ships that the earlier waves would not have lost if this wave had fought with them.
            let combined_losses =
                rules.size_factor.resolve_fight(ships + self.acc_attack, self.acc_defense, self.power, stats.defense);
            refund = self.acc_attack.saturating_sub(combined_losses.attacker);
            self.acc_attack -= refund;
        }
        planet.ships = to_ship_count(u64::from(planet.ships) + u64::from(ships) + u64::from(refund))?.min(MAX_GARRISON);
        planet.overflow = match rules.compute_cap(stats) {
            _ if !planet.active => planet.overflow.max(planet.ships),
            Some(cap) if planet.ships > cap => planet.overflow.max(planet.ships - cap),
            _ => 0,
        };
        Ok(())
    }

    #[inline(always)]
    fn apply_attack(
        &mut self,
        rules: &Rules,
        stats: &PlanetStats,
        planet: &mut Planet,
        ships: Ships,
        in_orbit: u64,
    ) -> Result<(), Rejection> {
        let cap = rules.compute_cap(stats);
        let defenders = to_ship_count(u64::from(planet.ships) + u64::from(self.acc_defense) + in_orbit)?;
        if defenders == 0 && ships > 0 {
            self.encounter = ArrivalKind::Undefended;
            self.won = true;
            planet.overflow = cap.map_or(planet.overflow, |cap| ships.saturating_sub(cap));
            return Ok(());
        }
        let losses = self.record_fight(rules, stats, ships + self.acc_attack, defenders);
        self.encounter = ArrivalKind::Battle;
        self.fleet_loss = losses.attacker.saturating_sub(self.acc_attack);
        self.won = ships > 0 && losses.defender == defenders;
        let (garrison, overflow) = if self.won {
            self.orbit_planet_loss = in_orbit as Ships;
            self.planet_loss = losses.defender - self.orbit_planet_loss;
            let garrison = ships - self.fleet_loss;
            (
                garrison,
                cap.filter(|_| planet.active).map_or(garrison, |cap| planet.overflow.max(garrison.saturating_sub(cap))),
            )
        } else {
            let new_losses = losses.defender.checked_sub(self.acc_defense).ok_or(Rejection::WeakerThanBefore)?;
            self.planet_loss = new_losses.min(planet.ships);
            self.orbit_planet_loss = new_losses - self.planet_loss;
            (planet.ships - self.planet_loss, planet.overflow.saturating_sub(losses.defender))
        };
        planet.ships = garrison;
        planet.overflow = match cap {
            Some(cap) if planet.active && garrison <= cap => 0,
            None if planet.active => planet.overflow,
            _ => overflow,
        };
        planet.upkeep = rules.lower_upkeep(stats, planet.upkeep, u64::from(self.planet_loss + self.orbit_planet_loss));
        Ok(())
    }
}
