//! Declares the rule sets, and every parameter with its default in each rule set.

use super::universe::REAL_MEAN;
use super::{MAX_SEATS, Map};
use crate::{Error, Parameter, Result, RuleSet};

const RULE_SETS: [(&str, &str); 4] = [
    ("handbook", "The game as its handbook tells it: the first alpha, with sizeFactor 0.5 and two hours to reveal."),
    ("alpha1", "The first alpha (May 2021): steady production with no cap, and no sizeFactor."),
    ("alpha2", "The second alpha (December 2021): sizeFactor, a production cap, and prices that follow production."),
    ("live", "The current contracts: upkeep, decay, returning natives, combined attacks, gifts and alliances."),
];

/// Lists the rule sets. The first is the default.
pub fn list_rule_sets() -> Vec<RuleSet> {
    RULE_SETS.iter().map(|&(name, help)| RuleSet { name: name.to_owned(), help: help.to_owned() }).collect()
}

/// Lists every parameter, with the defaults of the rule set named `base`.
///
/// # Errors
/// If `base` is not the name of a rule set.
#[rustfmt::skip]
pub fn list_parameters(base: &str) -> Result<Vec<Parameter>> {
    let Some(index) = RULE_SETS.iter().position(|(name, _)| name.eq_ignore_ascii_case(base)) else {
        return Err(Error::unknown_name("rule set", base, RULE_SETS.map(|(name, _)| name)));
    };
    let real = Parameter::real;
    let whole = Parameter::whole;
    let text = Parameter::text;
    // The engine's integer types rely on these ranges: the cap is below 2^31, and production times time is below 2^64.
    let month = 30 * 86_400;
    Ok(vec![
        real("size_factor", "", 0.0..=1.0, [0.5, 0.0, 0.5, 0.5][index],
            "The share of a side's damage that grows with its numerical edge (sizeFactor)."),
        real("attack_spread", "x the real game", 0.0..=2.0, 1.0,
            "Scales each planet's distance from the mean attack. 0 makes all planets alike."),
        real("defense_spread", "x the real game", 0.0..=2.0, 1.0,
            "Scales each planet's distance from the mean defense. 0 makes all planets alike."),
        whole("attack_mean", "points", 3001..=70_000, REAL_MEAN, "The mean attack stat of planets."),
        whole("defense_mean", "points", 3001..=70_000, REAL_MEAN, "The mean defense stat of planets."),
        real("production_scale", "x the real game", 0.0..=100.0, 1.0, "Scales every planet's production."),

        whole("planets", "planets", 6..=Map::MAX_PLANETS as i64, 64, "The map is this many planets nearest the origin."),
        text("genesis", "",
            "Plays on a real universe: a hash, or alpha1, alpha2, beta, defcon or live. Empty draws a map per seed."),
        whole("seats", "seats", 2..=MAX_SEATS as i64, 2, "The players in one match."),
        text("teams", "", "One letter a player, in the order named: `aabc` teams up the first two of four."),
        whole("homes", "planets", 1..=32, 3, "The planets that each seat starts with, staked."),
        real("spare_tokens", "tokens", 0.0..=1e6, [80.0, 80.0, 80.0, 13.0][index],
            "What the seat with the dearest homes has left to stake. The default buys about four planets."),
        real("first_seat_bonus", "tokens", 0.0..=1e6, 0.0, "A handicap: extra tokens for the first seat."),
        whole("days", "days", 1..=3650, 14, "The length of a match."),
        real("decision_hours", "hours", 0.01..=240.0, 3.0, "The time between decisions."),
        real("held_stake_value", "", 0.0..=1.0, 0.25, "The share of a stake that scores if it has not exited by the end."),
        real("missed_reveal", "", 0.0..=1.0, 0.0, "The chance that a fleet is not revealed in time, and is lost."),

        Parameter::choice("era", &["alpha", "live"], ["alpha", "alpha", "alpha", "live"][index],
            "`live` adds upkeep, decay, returning natives, combined attacks, gifts, alliances, transfers and the pause."),
        whole("resolve_window", "seconds", 1..=month, [7200, 43_200, 43_200, 43_200][index],
            "How long after its arrival a fleet can be revealed."),
        whole("time_per_distance", "seconds", 4..=86_400, 7200,
            "The time to cross a cell at speed 10,000. It is rounded down to a multiple of 4."),
        whole("exit_duration", "seconds", 0..=12 * month, 259_200, "How long an exit takes."),
        whole("acquire_ships", "ships", 1..=1_000_000_000, 100_000, "The ships that come with a stake."),
        whole("speed_up", "x", 1..=1000, 1, "Multiplies production and live decay, but not the cap."),
        whole("cap_duration", "seconds", 0..=month, [0, 0, 259_200, 259_200][index],
            "A garrison is capped at `acquire_ships` plus this much production. 0 means no cap."),
        whole("initial_space", "cells", 0..=1_000_000, [16, 16, 16, 12][index],
            "How far from the origin a planet can be staked at first."),
        whole("expansion_delta", "cells", 0..=1_000_000, [8, 8, 8, 6][index], "How far past a new stake the bounds move."),
        text("stake_table", ["A", "A", "B", "C"][index],
            "The price for each production roll: table A, B or C, or 16 whole numbers with spaces between."),
        whole("stake_multiplier", "1/10,000 token", 1..=1_000_000, [10_000, 10_000, 10_000, 100][index],
            "The worth of one unit of `stake_table`."),
        whole("stake_rounding", "1/10,000 token", 1..=10_000, 1, "Prices are rounded down to a multiple of this."),
        Parameter::switch("stake_noise", index < 2, "Whether a second roll moves a price off its production's."),
        whole("frontrun_delay", "seconds", 2..=86_400, 1800,
            "Live era: ships still defend for between half of this time and all of it after they leave."),
        whole("upkeep_rate", "1/10,000", 0..=10_000, [0, 0, 0, 5000][index],
            "Live era: the share of production that pays off the upkeep of fleets."),
        whole("gift_tax", "1/10,000", 0..=10_000, [0, 0, 2500, 2000][index],
            "Live era: the share of ships lost in a gift between players who are not allies."),
        whole("bootstrap_end", "seconds into the match", 0..=4_000_000_000, 0,
            "Live era: when the pause begins, which completes exits and strands fleets. 0 means never."),
        whole("infinity_start", "seconds into the match", 0..=4_000_000_000, 0,
            "Live era: when the pause ends. 0 means a day after it begins."),
    ])
}
