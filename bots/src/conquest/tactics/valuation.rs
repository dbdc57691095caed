//! Exchange rates between ships, production and tokens, as functions of the remaining time.

use super::to_hours;
use tiltyard_core::conquest::{Observation, Planet, PlanetStats, START, Time, Tokens};

/// The maximum number of hours of production included in the value of a planet.
const MAX_HOLDING_HOURS: f32 = 50.0;
/// The value of a ship falls linearly to 0 over this many final hours, which is about the time needed to use one.
const SHIP_DECAY_HOURS: f32 = 72.0;
/// A stake is valued at its `acquire_ships` plus this many hours of production.
const PAYBACK_HOURS: f32 = 36.0;
/// A multiplier on that value, because only tokens score.
const TOKEN_PREMIUM: f32 = 1.8;
/// The deployed `time_per_distance`, at which the flight-time weights were tuned.
const REFERENCE_TIME_PER_DISTANCE: f32 = 7200.0;

/// The exchange rates of one match. The unit of value is one ship early in the match.
#[derive(Clone, Copy, Debug, Default)]
pub struct Valuation {
    end: Time,
    /// The last decision at which an exit can start and still complete, or 0 if there is none.
    pub last_exit_time: Time,
    held_fraction: f32,
    speed_up: f32,
    /// The fleet speed relative to the reference speed.
    relative_speed: f32,
    pub mean_stake: f32,
    /// The value of 1/10,000 of a token.
    token_unit_value: f32,
}

impl Valuation {
    pub fn new(observation: &Observation<'_>) -> Self {
        let rules = observation.rules();
        let framing = observation.framing();
        let planets = observation.map().planets();
        let slack = (framing.end - START).checked_sub(rules.exit_duration + 1);
        let speed_up = rules.speed_up as f32;
        let estimate_ships =
            |stats: &PlanetStats| rules.acquire_ships as f32 + stats.production as f32 * speed_up * PAYBACK_HOURS;
        let total_stake: Tokens = planets.iter().map(|stats| stats.stake).sum();
        Self {
            end: framing.end,
            last_exit_time: slack.map_or(0, |slack| START + slack / framing.period * framing.period),
            held_fraction: framing.held_stake_value as f32,
            speed_up,
            relative_speed: REFERENCE_TIME_PER_DISTANCE / rules.time_per_distance as f32,
            mean_stake: total_stake as f32 / planets.len() as f32,
            token_unit_value: planets.iter().map(estimate_ships).sum::<f32>() / total_stake.max(1) as f32
                * TOKEN_PREMIUM,
        }
    }

    /// The number of ships that a staked planet produces per hour.
    #[inline]
    pub fn compute_hourly_production(&self, stats: &PlanetStats) -> f32 {
        stats.production as f32 * self.speed_up
    }

    /// The duration in hours that a flight of `seconds` would have at the reference speed.
    #[inline]
    pub fn normalize_flight_hours(&self, seconds: Time) -> f32 {
        to_hours(seconds) * self.relative_speed
    }

    /// The hours from `time` to the end of the match.
    #[inline]
    pub fn compute_hours_left(&self, time: Time) -> f32 {
        to_hours(self.end.saturating_sub(time))
    }

    /// The value of one ship at `time`.
    #[inline]
    pub fn compute_ship_value(&self, time: Time) -> f32 {
        (self.compute_hours_left(time) / SHIP_DECAY_HOURS).min(1.0)
    }

    #[inline]
    pub fn compute_token_value(&self, amount: Tokens) -> f32 {
        amount as f32 * self.token_unit_value
    }

    /// The fraction of its stake that a planet scores for a seat that captures it at `time`.
    #[inline]
    pub fn get_scoring_fraction(&self, time: Time) -> f32 {
        if time <= self.last_exit_time { 1.0 } else { self.held_fraction }
    }

    /// The value of owning a staked planet at `time`, excluding its garrison.
    #[inline]
    pub fn compute_holding_value(&self, stats: &PlanetStats, planet: &Planet, time: Time) -> f32 {
        let fraction = self.get_scoring_fraction(if planet.is_exiting() { planet.exit_start } else { time });
        self.compute_production_value(stats, time) + self.compute_token_value(stats.stake) * fraction
    }

    /// The attacker's gain plus the owner's loss when a staked planet is captured at `time`.
    #[inline]
    pub fn compute_capture_value(&self, stats: &PlanetStats, planet: &Planet, time: Time) -> f32 {
        self.compute_holding_value(stats, planet, time)
            + self.compute_production_value(stats, time)
            + self.compute_token_value(stats.stake) * self.get_scoring_fraction(time)
    }

    #[inline]
    fn compute_production_value(&self, stats: &PlanetStats, time: Time) -> f32 {
        self.compute_hourly_production(stats)
            * (self.compute_hours_left(time) - SHIP_DECAY_HOURS / 2.0).clamp(0.0, MAX_HOLDING_HOURS)
    }
}
