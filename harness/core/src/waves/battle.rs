//! The rules, and the parameters that set them.

use super::distribution::Distribution;
use crate::{Parameter, Result, Settings, refuse};

/// The last wave that reinforcements may join. At ten minutes a wave, it starts after about two years.
const MAX_ARRIVAL_WAVE: u64 = 100_000;

/// A reinforcement: soldiers who join before a wave is fought. It is ignored if the battle has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrival {
    /// The number of the wave, counted from 1.
    pub wave: u64,
    /// The number of soldiers who join.
    pub soldiers: u64,
}

/// One side of a battle, with its allies pooled.
#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    /// The number of soldiers at the start, at least 1.
    pub soldiers: u64,
    /// The number of allied players. Each adds a frontage.
    pub players: u64,
    /// Defence points, from structures and perks.
    pub points: u64,
    /// The reinforcements, in any order.
    pub reinforcements: Vec<Arrival>,
}

/// The rules and initial state of a battle. Its fields must stay within the ranges of [`Battle::parameters`].
#[derive(Clone, Debug, PartialEq)]
pub struct Battle {
    /// The side that does damage if it wins.
    pub attacker: Side,
    /// The side that holds the land.
    pub defender: Side,
    /// The maximum number of shots that one player fires in a wave.
    pub frontage: u64,
    /// The probability that a shot is lethal, before the target's save chance.
    pub lethality: f64,
    /// The defence points that give a save chance of 1%.
    pub points_per_percent: u64,
    /// The number of surviving attackers that do 1 damage.
    pub soldiers_per_damage: u64,
    /// The maximum damage that one attacking player does.
    pub max_damage: u64,
    /// The game time between two waves, in minutes.
    pub wave_minutes: f64,
}

/// One side's shots and their effect on the other side.
#[derive(Clone, Copy, Debug)]
pub(super) struct Firepower {
    /// The maximum number of shots in a wave.
    pub max_shots: i64,
    /// The probability that a shot kills, after the target's save chance.
    pub kill_probability: f64,
}

impl Firepower {
    pub fn count_shots(self, soldiers: i64) -> i64 {
        soldiers.min(self.max_shots)
    }

    /// The distribution of the change in the enemy's soldier count when `soldiers` soldiers fire for one wave.
    pub fn compute_casualties(self, soldiers: i64) -> Distribution {
        Distribution::from_shots(self.count_shots(soldiers) as f64, self.kill_probability)
    }
}

impl Battle {
    /// The limit on a side's initial soldiers, and separately on the total of its reinforcements.
    pub const MAX_SOLDIERS: u64 = 1_000_000;

    /// Declares the parameters of the rules and of the two sides.
    pub fn parameters() -> Vec<Parameter> {
        let get_soldier_range = || 1..=Self::MAX_SOLDIERS as i64;
        let describe_arrivals =
            |side: &str| format!("Soldiers who join the {side}, as WAVE:SOLDIERS, such as 3:50+6:50.");
        vec![
            Parameter::whole(
                "attackers",
                "soldiers",
                get_soldier_range(),
                200,
                "The attacking soldiers, allies included.",
            ),
            Parameter::whole(
                "defenders",
                "soldiers",
                get_soldier_range(),
                200,
                "The defending soldiers, allies included.",
            ),
            Parameter::whole("players", "players", 1..=100, 1, "Allied attackers. Each adds a frontage."),
            Parameter::whole("defending_players", "players", 1..=100, 1, "Allied defenders. Each adds a frontage."),
            Parameter::whole(
                "attacker_points",
                "points",
                0..=10_000,
                0,
                "The attacker's defence points, from its perk.",
            ),
            Parameter::whole(
                "defender_points",
                "points",
                0..=10_000,
                0,
                "Defence points from structures and the perk.",
            ),
            Parameter::text("attacker_reinforcements", "", &describe_arrivals("attack")),
            Parameter::text("defender_reinforcements", "", &describe_arrivals("defence")),
            Parameter::whole(
                "frontage",
                "soldiers",
                get_soldier_range(),
                50,
                "The most shots that one player fires in a wave.",
            ),
            Parameter::real("lethality", "", 0.0..=1.0, 0.5, "The chance that a shot would kill."),
            Parameter::whole("points_per_percent", "points", 1..=100, 2, "Defence points that save 1% of those hit."),
            Parameter::whole(
                "soldiers_per_damage",
                "soldiers",
                get_soldier_range(),
                50,
                "Surviving attackers that do 1 damage.",
            ),
            Parameter::whole("max_damage", "damage", 0..=1_000, 3, "The most damage that one attacking player does."),
            Parameter::real("wave_minutes", "minutes", 0.01..=10_080.0, 10.0, "Game time from wave to wave."),
        ]
    }

    /// The battle that settings of [`Battle::parameters`] describe.
    ///
    /// # Errors
    /// If reinforcements are malformed or exceed their limits.
    pub fn new(settings: &Settings) -> Result<Self> {
        let get_count = |name: &str| settings.get_integer(name).unsigned_abs();
        let read_side = |role: &str, players: &str| -> Result<Side> {
            let parameter_name = format!("{role}_reinforcements");
            Ok(Side {
                soldiers: get_count(&format!("{role}s")),
                players: get_count(players),
                points: get_count(&format!("{role}_points")),
                reinforcements: parse_arrivals(settings.get_text(&parameter_name))
                    .map_err(|error| error.with_context(format!("`{parameter_name}`")))?,
            })
        };
        Ok(Self {
            attacker: read_side("attacker", "players")?,
            defender: read_side("defender", "defending_players")?,
            frontage: get_count("frontage"),
            lethality: settings.real("lethality"),
            points_per_percent: get_count("points_per_percent"),
            soldiers_per_damage: get_count("soldiers_per_damage"),
            max_damage: get_count("max_damage"),
            wave_minutes: settings.real("wave_minutes"),
        })
    }

    /// The same battle with another number of attackers.
    #[must_use]
    pub fn with_attackers(&self, soldiers: u64) -> Self {
        Self { attacker: Side { soldiers, ..self.attacker.clone() }, ..self.clone() }
    }

    /// The damage to structures and land when `survivors` attackers are alive after the last defender dies.
    pub fn compute_damage(&self, survivors: u64) -> u64 {
        (survivors / self.soldiers_per_damage).min(self.max_damage * self.attacker.players)
    }

    /// The game time that `waves` waves take, in hours.
    pub fn compute_hours(&self, waves: f64) -> f64 {
        waves * self.wave_minutes / 60.0
    }

    /// Whether no soldier can die, so that the battle would never end.
    pub fn is_stalemate(&self) -> bool {
        self.compute_firepower().iter().all(|side| side.kill_probability == 0.0)
    }

    /// The attacker's and the defender's soldiers at the start.
    pub(super) fn get_initial_soldiers(&self) -> [i64; 2] {
        [self.attacker.soldiers as i64, self.defender.soldiers as i64]
    }

    /// The attacker's and the defender's firepower.
    pub(super) fn compute_firepower(&self) -> [Firepower; 2] {
        // Below this probability the number of waves can overflow an `f64`, so it is treated as zero.
        const MIN_KILL_PROBABILITY: f64 = 1e-100;
        [(&self.attacker, &self.defender), (&self.defender, &self.attacker)].map(|(side, target)| {
            let unsaved_percent = 100 - (target.points / self.points_per_percent).min(100);
            let kill_probability = self.lethality * unsaved_percent as f64 / 100.0;
            Firepower {
                max_shots: (self.frontage * side.players) as i64,
                kill_probability: if kill_probability < MIN_KILL_PROBABILITY { 0.0 } else { kill_probability },
            }
        })
    }

    /// Both sides' arrivals in order of time, as (number of waves fought before it, [attackers, defenders]).
    pub(super) fn sort_arrivals(&self) -> Vec<(u64, [i64; 2])> {
        let attackers =
            self.attacker.reinforcements.iter().map(|arrival| (arrival.wave - 1, [arrival.soldiers as i64, 0]));
        let defenders =
            self.defender.reinforcements.iter().map(|arrival| (arrival.wave - 1, [0, arrival.soldiers as i64]));
        let mut arrivals: Vec<_> = attackers.chain(defenders).collect();
        arrivals.sort_unstable();
        arrivals
    }
}

fn parse_arrivals(text: &str) -> Result<Vec<Arrival>> {
    let mut arrivals = Vec::new();
    let mut total_soldiers = 0_u64;
    for item in text.split(['+', ',', ';']).map(str::trim).filter(|item| !item.is_empty()) {
        let numbers = item.split_once(':').map(|(wave, soldiers)| (wave.trim().parse(), soldiers.trim().parse()));
        let Some((Ok(wave @ 1..=MAX_ARRIVAL_WAVE), Ok(soldiers))) = numbers else {
            refuse!(
                "invalid reinforcement `{item}`: expected WAVE:SOLDIERS in whole numbers, with WAVE from 1 to \
                 {MAX_ARRIVAL_WAVE}, such as 3:50"
            );
        };
        total_soldiers = total_soldiers.saturating_add(soldiers);
        arrivals.push(Arrival { wave, soldiers });
    }
    if total_soldiers > Battle::MAX_SOLDIERS {
        refuse!(
            LimitExceeded: "the reinforcements total {total_soldiers} soldiers; expected at most {} for one side",
            Battle::MAX_SOLDIERS
        );
    }
    Ok(arrivals)
}
