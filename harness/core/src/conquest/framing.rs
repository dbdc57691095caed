//! The length, decision interval and scoring of a match.

use super::{DAY, HOUR, START, Time};
use crate::{Result, Settings, refuse};
use serde::Serialize;

/// The maximum number of decisions in a match: over 20 years at the default interval.
const MAX_DECISIONS: Time = 100_000;

/// The rules that turn the endless game into a finite match. They are our assumptions, not the game's rules.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MatchFormat {
    /// The end time. Fleets that are due by then are revealed, and exits that are complete by then count.
    pub end: Time,
    /// The time between decisions, in seconds.
    pub period: Time,
    /// The fraction of a stake that scores if it has not exited by the end.
    pub held_stake_value: f64,
    /// The probability that a fleet misses its reveal.
    pub missed_reveal: f64,
}

impl MatchFormat {
    pub(super) fn from_settings(settings: &Settings) -> Result<Self> {
        let duration = settings.get_integer("days") as Time * DAY;
        let period = (settings.real("decision_hours") * f64::from(HOUR)).round() as Time;
        let decision_count = duration.div_ceil(period);
        if decision_count > MAX_DECISIONS {
            refuse!(
                LimitExceeded: "`days` and `decision_hours` give {decision_count} decisions per match; \
                 expected at most {MAX_DECISIONS}: lower `days` or raise `decision_hours`"
            );
        }
        let held_stake_value = settings.real("held_stake_value");
        let missed_reveal = settings.real("missed_reveal");
        Ok(Self { end: START + duration, period, held_stake_value, missed_reveal })
    }
}
