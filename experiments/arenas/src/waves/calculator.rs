//! `battle waves`: the odds, losses, duration and damage of one battle.

use clap::Args;
use comfy_table::{Table, presets};
use serde::{Deserialize, Serialize};
use std::{cell::Cell, fmt};
use tiltyard_core::{Result, Value, Values, refuse, waves::Battle};
use tiltyard_studies::{assignments, say};

/// The arguments of `battle waves`.
#[derive(Args, Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(allow_negative_numbers = true)]
pub struct WaveBattle {
    /// Attacking soldiers, allies included
    #[arg(long, value_name = "N", required_unless_present = "min_win")]
    pub attackers: Option<i64>,
    /// Defending soldiers
    #[arg(long, value_name = "N", required = true)]
    pub defenders: Option<i64>,
    /// Allied attacking players, each of whom adds a frontage [default: 1]
    #[arg(long, value_name = "N")]
    pub players: Option<i64>,
    /// The attacker's defence points [default: 0]
    #[arg(long, value_name = "N")]
    pub attacker_points: Option<i64>,
    /// The defender's defence points [default: 0]
    #[arg(long, value_name = "N")]
    pub defender_points: Option<i64>,
    /// Soldiers who join the attack before a wave, such as 3:50,6:50
    #[arg(long, value_name = "WAVE:SOLDIERS,…")]
    pub attacker_reinforcements: Option<String>,
    /// Soldiers who join the defence before a wave
    #[arg(long, value_name = "WAVE:SOLDIERS,…")]
    pub defender_reinforcements: Option<String>,
    /// Find the fewest attackers that win with this chance, such as 0.95
    #[arg(long, value_name = "CHANCE")]
    pub min_win: Option<f64>,
    /// Change a rule; repeatable; see `list parameters --arena waves`
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignments::parse_assignment)]
    #[serde(with = "assignments")]
    pub set: Vec<(String, Value)>,
}

/// The output of `battle waves`. Means are over all battles, lost ones included.
#[derive(Clone, Debug, Serialize)]
pub struct WaveOdds {
    attackers: u64,
    defenders: u64,
    attacker_wins: f64,
    defender_wins: f64,
    draw: f64,
    stalemate: f64,
    mean_waves: f64,
    mean_hours: f64,
    mean_attacker_survivors: f64,
    mean_defender_survivors: f64,
    mean_attacker_losses: f64,
    mean_defender_losses: f64,
    /// The 5th and 95th percentiles.
    likely_attacker_survivors: [u64; 2],
    likely_defender_survivors: [u64; 2],
    mean_damage: f64,
    /// Indexed by the damage.
    damage_chances: Vec<f64>,
    /// The number of battles that the odds were estimated from. `None` if they are exact.
    #[serde(rename = "sampled")]
    sample_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_win: Option<MinimumForce>,
}

/// The result of the search for the smallest attacking force that meets `--min-win`.
#[derive(Clone, Copy, Debug, Serialize)]
struct MinimumForce {
    #[serde(rename = "chance")]
    win_probability: f64,
    /// `None` if the search reached [`Battle::MAX_SOLDIERS`].
    attackers: Option<u64>,
    /// Whether the search ended on sampled odds, so that `attackers` has sampling error.
    #[serde(rename = "approximate", skip_serializing_if = "std::ops::Not::not")]
    is_sampled: bool,
}

impl MinimumForce {
    fn from_battle(battle: &Battle, win_probability: f64) -> Self {
        // The last evaluation of a binary search is at or next to its result.
        let is_sampled = Cell::new(false);
        let attackers = battle.find_min_attackers_where(|odds| {
            is_sampled.set(odds.sample_count.is_some());
            odds.meets_win_probability(win_probability)
        });
        Self { win_probability, attackers, is_sampled: is_sampled.get() }
    }
}

impl WaveBattle {
    /// Computes the odds. Without `attackers`, they are those of the smallest force that meets `min_win`.
    ///
    /// # Errors
    /// If a side is missing, or a value is out of range.
    pub fn compute_odds(&self) -> Result<WaveOdds> {
        // Exact odds have an absolute error of 1e-8, so they cannot resolve a probability nearer than that to 0 or 1.
        const RESOLUTION: f64 = 1e-8;
        let mut battle = self.build_battle()?;
        if let Some(value) = self.min_win.filter(|value| !(RESOLUTION..=1.0 - RESOLUTION).contains(value)) {
            refuse!(
                "invalid --min-win value `{value}`: expected a probability from 0.00000001 to 0.99999999, such as 0.95"
            );
        }
        let min_win = self.min_win.map(|win_probability| MinimumForce::from_battle(&battle, win_probability));
        if let (None, Some(force)) = (self.attackers, min_win) {
            battle = battle.with_attackers(force.attackers.unwrap_or(Battle::MAX_SOLDIERS));
        }
        let odds = battle.compute_odds();
        Ok(WaveOdds {
            attackers: battle.attacker.soldiers,
            defenders: battle.defender.soldiers,
            attacker_wins: odds.attacker_wins,
            defender_wins: odds.defender_wins,
            draw: odds.draw,
            stalemate: odds.stalemate,
            mean_waves: odds.mean_waves,
            mean_hours: battle.compute_hours(odds.mean_waves),
            mean_attacker_survivors: odds.attacker.mean_survivors,
            mean_defender_survivors: odds.defender.mean_survivors,
            mean_attacker_losses: odds.attacker.mean_losses,
            mean_defender_losses: odds.defender.mean_losses,
            likely_attacker_survivors: odds.attacker.survivor_percentiles,
            likely_defender_survivors: odds.defender.survivor_percentiles,
            mean_damage: odds.compute_mean_damage(),
            damage_chances: odds.damage_probabilities,
            sample_count: odds.sample_count,
            min_win,
        })
    }

    fn build_battle(&self) -> Result<Battle> {
        if self.defenders.is_none() || (self.attackers.is_none() && self.min_win.is_none()) {
            refuse!("a battle needs both sides: expected `defenders`, and either `attackers` or `min_win`");
        }
        let options = [
            ("attackers", self.attackers.map(Value::Whole)),
            ("defenders", self.defenders.map(Value::Whole)),
            ("players", self.players.map(Value::Whole)),
            ("attacker_points", self.attacker_points.map(Value::Whole)),
            ("defender_points", self.defender_points.map(Value::Whole)),
            ("attacker_reinforcements", self.attacker_reinforcements.clone().map(Value::Text)),
            ("defender_reinforcements", self.defender_reinforcements.clone().map(Value::Text)),
        ];
        let mut set: Values = self.set.iter().cloned().collect();
        for (name, value) in options {
            if value.is_some_and(|value| set.insert(name.to_owned(), value).is_some()) {
                refuse!("`{name}` is set twice, by its own option and by --set; remove one");
            }
        }
        super::build_battle(&set)
    }
}

/// Formats a probability as a percentage that is never rounded to 0% or 100%.
fn format_probability(probability: f64) -> String {
    match probability {
        ..0.0005 => "under 0.1%".to_owned(),
        0.9995.. => "over 99.9%".to_owned(),
        _ => say::format_percent(probability),
    }
}

fn format_side_row(name: &str, wins: f64, losses: f64, survivors: f64, percentiles: [u64; 2]) -> [String; 5] {
    let [low, high] = percentiles.map(say::format_count);
    let [losses, survivors] = [losses, survivors].map(|mean| say::format_number((mean * 10.0).round() / 10.0));
    [name.to_owned(), format_probability(wins), losses, survivors, format!("{low} to {high}")]
}

impl fmt::Display for WaveOdds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(MinimumForce { win_probability, attackers, is_sampled }) = self.min_win {
            let percent = (win_probability * 1e10).round() / 1e8;
            let count = say::format_count(attackers.unwrap_or(Battle::MAX_SOLDIERS));
            let requirement = match attackers {
                None => format!("more than {count} attackers, the search's limit, if any number does"),
                Some(_) if is_sampled => format!("about {count} attackers, by sampled odds"),
                Some(_) => format!("{count} attackers"),
            };
            writeln!(f, "To win {percent}% of the time takes {requirement}.\n")?;
        }
        write!(
            f,
            "{} attackers against {} defenders: ",
            say::format_count(self.attackers),
            say::format_count(self.defenders)
        )?;
        if self.stalemate > 0.0 {
            return writeln!(f, "a stalemate, since nobody can die.");
        }
        match self.sample_count {
            None => writeln!(f, "exact odds.")?,
            Some(sample_count) => writeln!(
                f,
                "too large to work out exactly, so estimated from {} battles. Chances are within {} points, 19 times in 20.",
                say::format_count(sample_count),
                // The largest half-width of a proportion's 95% interval, in percentage points.
                say::format_number(98.0 / (sample_count as f64).sqrt())
            )?,
        }
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header([
            "",
            "wins",
            "mean losses",
            "mean survivors",
            "survivors, 9 times in 10",
        ]);
        table.add_rows([
            format_side_row(
                "attacker",
                self.attacker_wins,
                self.mean_attacker_losses,
                self.mean_attacker_survivors,
                self.likely_attacker_survivors,
            ),
            format_side_row(
                "defender",
                self.defender_wins,
                self.mean_defender_losses,
                self.mean_defender_survivors,
                self.likely_defender_survivors,
            ),
        ]);
        writeln!(f, "\n{}\n", table.trim_fmt())?;
        writeln!(f, "Draw:     {}", format_probability(self.draw))?;
        let [waves, hours] = [self.mean_waves, self.mean_hours].map(say::format_number);
        writeln!(f, "Duration: {waves} waves on average, or {hours} hours of game time")?;
        let entries: Vec<_> = self
            .damage_chances
            .iter()
            .enumerate()
            .filter(|(_, probability)| **probability >= 0.01)
            .map(|(damage, probability)| format!("{damage}: {}", format_probability(*probability)))
            .collect();
        let distribution =
            if (1..=10).contains(&entries.len()) { format!(" ({})", entries.join(", ")) } else { String::new() };
        writeln!(f, "Damage:   {:.2} on average{distribution}", self.mean_damage)
    }
}
