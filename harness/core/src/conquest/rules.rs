//! The constants of a deployment, and the evolution of a planet over time.

use super::rejection::ensure_rule;
use super::{DAY, Fleet, HOUR, MAX_GARRISON, Planet, PlanetStats, Rejection, Ships, SizeFactor, Time};
use crate::{Settings, refuse};
use serde::Serialize;

/// The minimum decay rate of a surplus, in ships per hour.
const MIN_DECAY_RATE: u64 = 1800;
/// The attack stat of the ships that a stake adds.
const STAKE_ATTACK: u32 = 10_000;

/// The generation of the contracts, which determines the available mechanics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Era {
    /// The alphas and the handbook: natives never return, and a fleet can only attack or reinforce.
    Alpha,
    /// Adds upkeep, decay, natives that return, combined attacks, gifts, alliances, transfers and the pause.
    Live,
}

/// The constants of a deployment. Durations are in seconds, and rates in 1/10,000.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Rules {
    /// The generation of the contracts.
    pub era: Era,
    /// The parameter of the combat formula.
    pub size_factor: SizeFactor,
    /// The period after its arrival during which a fleet can be revealed.
    pub resolve_window: Time,
    /// The time to cross one cell at the nominal speed.
    pub time_per_distance: Time,
    /// The duration of an exit.
    pub exit_duration: Time,
    /// The number of ships that a stake adds.
    pub acquire_ships: Ships,
    /// Multiplies production and decay.
    pub speed_up: u32,
    /// Ships that left a planet within approximately this period still defend it.
    pub frontrun_delay: Time,
    /// The cap is `acquire_ships` plus the production of this duration. 0 disables the cap.
    pub cap_duration: Time,
    /// The fraction of production that repays upkeep.
    pub upkeep_rate: u32,
    /// The fraction of ships lost in a gift between players who are not allies.
    pub gift_tax: u32,
    /// The initial extent of the bounds, in cells.
    pub initial_space: u32,
    /// The margin by which the bounds extend past a new stake, in cells.
    pub expansion_delta: u32,
    /// The start time of the pause, or 0 for no pause.
    pub bootstrap_end: Time,
    /// The end time of the pause.
    pub infinity_start: Time,
}

impl Rules {
    /// The period after its combine time during which a combined attack accepts further waves.
    pub const COMBINE_WINDOW: Time = 2700;
    /// The minimum age of an alliance for a transfer to count as a transfer between allies.
    pub(super) const TRANSFER_ALLIANCE_AGE: Time = 3 * DAY;

    pub(super) fn from_settings(settings: &Settings) -> crate::Result<Self> {
        let get_integer = |name| settings.get_integer(name) as u32;
        let era = if settings.get_text("era") == "live" { Era::Live } else { Era::Alpha };
        let bootstrap_end = if era == Era::Live { get_integer("bootstrap_end") } else { 0 };
        let infinity_start =
            Some(get_integer("infinity_start")).filter(|&time| time > 0).unwrap_or(bootstrap_end + DAY);
        if infinity_start < bootstrap_end {
            refuse!(
                "invalid `infinity_start` value {infinity_start}: expected at least `bootstrap_end` \
                 ({bootstrap_end}); raise `infinity_start`"
            );
        }
        Ok(Self {
            era,
            size_factor: SizeFactor::new(settings.real("size_factor")),
            resolve_window: get_integer("resolve_window"),
            time_per_distance: get_integer("time_per_distance"),
            exit_duration: get_integer("exit_duration"),
            acquire_ships: get_integer("acquire_ships"),
            speed_up: get_integer("speed_up"),
            frontrun_delay: get_integer("frontrun_delay"),
            cap_duration: get_integer("cap_duration"),
            upkeep_rate: get_integer("upkeep_rate"),
            gift_tax: get_integer("gift_tax"),
            initial_space: get_integer("initial_space"),
            expansion_delta: get_integer("expansion_delta"),
            bootstrap_end,
            infinity_start: if bootstrap_end > 0 { infinity_start } else { 0 },
        })
    }

    /// Whether the era is [`Era::Live`].
    #[inline]
    pub fn is_live(&self) -> bool {
        self.era == Era::Live
    }

    /// The garrison at which a planet stops producing, or `None` if the cap is disabled.
    #[inline]
    pub fn compute_cap(&self, stats: &PlanetStats) -> Option<Ships> {
        (self.cap_duration > 0).then(|| self.compute_nominal_cap(stats))
    }

    /// The value of the cap formula. It limits upkeep even when the production cap is disabled.
    #[inline]
    pub(super) fn compute_nominal_cap(&self, stats: &PlanetStats) -> Ships {
        self.acquire_ships + (u64::from(stats.production) * u64::from(self.cap_duration) / u64::from(HOUR)) as Ships
    }

    /// The number of ships that a staked planet produces in `seconds`, ignoring the cap and upkeep.
    #[inline]
    pub fn compute_production(&self, stats: &PlanetStats, seconds: Time) -> u64 {
        u64::from(seconds) * u64::from(self.speed_up * stats.production) / u64::from(HOUR)
    }

    /// The travel time in seconds for `distance` quarter cells at `speed`.
    #[inline]
    pub fn compute_travel_time(&self, distance: u64, speed: u32) -> u64 {
        distance * u64::from(self.time_per_distance / 4) * 10_000 / u64::from(speed)
    }

    /// The number of ships that the gift tax removes from `ships`.
    #[inline]
    pub fn compute_tax(&self, ships: Ships) -> Ships {
        (u64::from(ships) * u64::from(self.gift_tax) / 10_000) as Ships
    }

    /// Whether staking, sending and transfers are rejected at `now`.
    #[inline]
    pub fn is_paused(&self, now: Time) -> bool {
        self.bootstrap_end > 0 && (self.bootstrap_end..self.infinity_start).contains(&now)
    }

    /// Whether the pause overlaps the interval from `start_time` to `now`. The pause completes exits and strands
    /// fleets.
    #[inline]
    pub fn is_interrupted_by_pause(&self, start_time: Time, now: Time) -> bool {
        self.bootstrap_end > 0 && now >= self.bootstrap_end && start_time < self.infinity_start
    }

    /// Checks that `now` is within the reveal window of `fleet`.
    pub(super) fn check_reveal_window(&self, fleet: &Fleet, now: Time) -> Result<(), Rejection> {
        let delay = now.checked_sub(fleet.get_arrival_time()).ok_or(Rejection::TooEarly)?;
        ensure_rule(delay < self.resolve_window, Rejection::TooLate)
    }

    /// Whether `planet` has an exit that is complete at `now`.
    #[inline]
    pub fn is_exit_complete(&self, planet: &Planet, now: Time) -> bool {
        if !planet.is_exiting() {
            return false;
        }
        std::hint::cold_path();
        now > planet.exit_start.saturating_add(self.exit_duration)
            || self.is_interrupted_by_pause(planet.exit_start, now)
    }

    /// Whether an attack on `planet` fights the natives instead of the garrison.
    #[inline]
    pub fn is_defended_by_natives(&self, stats: &PlanetStats, planet: &Planet) -> bool {
        match self.era {
            Era::Alpha => planet.is_unmodified(),
            Era::Live => !planet.active && planet.ships < stats.natives,
        }
    }

    /// The number of ships that an attack on `planet` must defeat: the natives or the garrison.
    #[inline]
    pub fn count_defenders(&self, stats: &PlanetStats, planet: &Planet) -> Ships {
        if self.is_defended_by_natives(stats, planet) { stats.natives } else { planet.ships }
    }

    /// The garrison immediately after `planet` is staked, or `None` if the natives would defeat the stake's ships.
    pub fn compute_garrison_after_stake(&self, stats: &PlanetStats, planet: &Planet) -> Option<Ships> {
        if planet.ships > 0 || !self.is_defended_by_natives(stats, planet) {
            return Some((planet.ships + self.acquire_ships).min(MAX_GARRISON));
        }
        let losses = self.size_factor.resolve_fight(self.acquire_ships, stats.natives, STAKE_ATTACK, stats.defense);
        (losses.defender == stats.natives).then(|| self.acquire_ships - losses.attacker)
    }

    /// The state of `planet` at `now`, assuming that no action affects it before then. An unowned planet does not
    /// change.
    ///
    /// Advancing in two steps can differ from advancing in one: by rounding, and in the live era by more.
    #[inline(always)]
    pub fn advance_planet(&self, stats: &PlanetStats, planet: &Planet, now: Time) -> Planet {
        if self.is_exit_complete(planet, now) {
            return Planet { last_updated: now, ..Planet::default() };
        }
        // Copy field by field, because a whole-struct copy also moves the padding bytes at every step.
        let &Planet { owner, active, ships, upkeep, overflow, exit_start, last_updated } = planet;
        let mut planet = Planet { owner, active, ships, upkeep, overflow, exit_start, last_updated };
        if owner.is_some() {
            let elapsed = now.saturating_sub(std::mem::replace(&mut planet.last_updated, now));
            match self.era {
                Era::Alpha => planet.ships = self.compute_alpha_garrison(stats, &planet, elapsed),
                Era::Live => self.advance_live_planet(stats, &mut planet, elapsed),
            }
        }
        planet
    }

    #[inline(always)]
    fn compute_alpha_garrison(&self, stats: &PlanetStats, planet: &Planet, elapsed: Time) -> Ships {
        let compute_grown_ships =
            |cap: Ships| (u64::from(planet.ships) + self.compute_production(stats, elapsed)).min(cap.into()) as Ships;
        match self.compute_cap(stats) {
            Some(cap) if planet.ships > cap => planet.ships.saturating_sub(elapsed / 2).max(cap),
            _ if !planet.active => planet.ships,
            cap => compute_grown_ships(cap.unwrap_or(MAX_GARRISON)),
        }
    }

    #[inline(always)]
    fn advance_live_planet(&self, stats: &PlanetStats, planet: &mut Planet, elapsed: Time) {
        let compute_decay =
            |rate: u64| (u64::from(elapsed) * u64::from(self.speed_up)).saturating_mul(rate) / u64::from(HOUR);
        let produced = self.compute_production(stats, elapsed);
        let mut ships = u64::from(planet.ships);
        match self.compute_cap(stats).map(u64::from) {
            None if planet.active => ships += produced,
            None => ships = ships.saturating_sub(compute_decay(MIN_DECAY_RATE)),
            Some(cap) => {
                let limit = if planet.active { cap } else { 0 };
                let mut paid = 0;
                if ships > limit {
                    let overflow = u64::from(planet.overflow);
                    let rate = if overflow > cap { overflow * MIN_DECAY_RATE / cap } else { MIN_DECAY_RATE };
                    paid = compute_decay(rate).clamp(1, ships - limit);
                    ships -= paid;
                } else if planet.active {
                    let gain =
                        (produced - self.compute_forfeited_production(stats, planet.upkeep, elapsed)).min(cap - ships);
                    ships += gain;
                    paid = produced - gain;
                }
                if planet.active {
                    planet.upkeep = self.lower_upkeep(stats, planet.upkeep, self.compute_upkeep_share(produced) + paid);
                }
            }
        }
        planet.ships = ships.min(u64::from(MAX_GARRISON)) as Ships;
        if !planet.active && ships == 0 {
            planet.owner = None;
        }
    }

    /// The production during `elapsed` seconds that is forfeited until a positive `upkeep` is repaid.
    #[inline]
    fn compute_forfeited_production(&self, stats: &PlanetStats, upkeep: i64, elapsed: Time) -> u64 {
        if upkeep <= 0 {
            return 0;
        }
        let hourly_repayment = self.compute_upkeep_share(u64::from(self.speed_up) * u64::from(stats.production));
        let seconds = (upkeep.unsigned_abs() * u64::from(HOUR)).checked_div(hourly_repayment).unwrap_or(0);
        self.compute_production(stats, seconds.min(u64::from(elapsed)) as Time)
    }

    #[inline]
    pub(super) fn compute_upkeep_share(&self, ships: u64) -> u64 {
        ships * u64::from(self.upkeep_rate) / 10_000
    }

    #[inline]
    pub(super) fn lower_upkeep(&self, stats: &PlanetStats, upkeep: i64, amount: u64) -> i64 {
        (upkeep - amount as i64).max(-i64::from(self.compute_nominal_cap(stats)))
    }
}
