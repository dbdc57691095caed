//! Wave combat as an arena, with its calculator and its audit. The players are the two sides.

mod audit;
mod calculator;

pub use calculator::{WaveBattle, WaveOdds};

use tiltyard_core::{
    Arena, BotInfo, Deal, Fixture, Metric, MetricKind::Amount, Outcome, Parameter, Purpose, Result, Rules, Seating,
    Settings, Stage, Tally, Values, refuse, waves::Battle,
};
use tiltyard_studies::{
    audit::{AuditMatchCounts, Audited, Question},
    setup::Setup,
};

/// The arena of wave combat. A match is one battle, which scores 1 for the side that alone has survivors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Waves;

fn declare_sides() -> Vec<BotInfo> {
    let declare_side = |name, help| BotInfo::scripted(name, help, Vec::new());
    vec![
        declare_side("attacker", "The attacking side, allies included."),
        declare_side("defender", "The side that holds the land."),
    ]
}

pub(super) fn build_battle(set: &Values) -> Result<Battle> {
    Battle::new(&Settings::new(&Battle::parameters(), set)?)
}

impl Arena for Waves {
    fn name(&self) -> String {
        "waves".to_owned()
    }

    fn version(&self) -> String {
        super::ENGINE.to_owned()
    }

    fn parameters(&self, _rules: &Rules) -> Result<Vec<Parameter>> {
        Ok(Battle::parameters())
    }

    fn bots(&self, _rules: &Rules) -> Result<Vec<BotInfo>> {
        Ok(declare_sides())
    }

    fn seating(&self, _rules: &Rules) -> Result<Seating> {
        Ok(Seating { seats: Some(2), rotates: false })
    }

    fn stage(&self, fixture: &Fixture) -> Result<Box<dyn Stage + '_>> {
        let resolve_side = |player| Ok(BotInfo::resolve(&declare_sides(), player)?.0);
        let side_by_seat = match fixture.players.iter().map(resolve_side).collect::<Result<Vec<_>>>()?[..] {
            [first, second] if first != second => [first, second],
            _ => {
                let labels: Vec<&str> = fixture.players.iter().map(|player| player.label.as_str()).collect();
                refuse!(
                    "invalid players `{}`: the players of `waves` are its two sides; name `attacker` and `defender` once each, or omit the players",
                    labels.join(" ")
                )
            }
        };
        let metrics = METRICS.iter().map(|&(name, unit, help)| Metric::new(name, Amount, unit, help)).collect();
        Ok(Box::new(WaveStage { battle: build_battle(&fixture.rules.set)?, side_by_seat, metrics }))
    }
}

impl Audited for Waves {
    fn questions(&self, _setup: &Setup) -> Result<Vec<Box<dyn Question>>> {
        Ok(vec![Box::new(audit::WaveQuestion), Box::new(super::combat_models::CombatModelQuestion)])
    }

    fn get_default_match_counts(&self) -> AuditMatchCounts {
        AuditMatchCounts { round_robin: 20_000, skill: 0 }
    }
}

/// Each metric as (name, unit, help), in the order of a match's tallies.
const METRICS: [(&str, &str, &str); 8] = [
    ("attacker_losses", "soldiers", "Attackers killed in a battle."),
    ("defender_losses", "soldiers", "Defenders killed in a battle."),
    ("loss_ratio", "", "Attackers killed for each defender killed."),
    ("attacker_survivors", "soldiers", "Attackers left at the end."),
    ("defender_survivors", "soldiers", "Defenders left at the end."),
    ("waves", "waves", "The length of a battle. A stalemate is not counted."),
    ("hours", "hours", "The length of a battle in game time."),
    ("damage", "damage", "What a battle does to structures and land."),
];

/// Samples one battle for each match.
struct WaveStage {
    battle: Battle,
    /// The side in each seat: 0 attacks, and 1 defends.
    side_by_seat: [usize; 2],
    metrics: Vec<Metric>,
}

impl Stage for WaveStage {
    fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    fn play(&mut self, deal: Deal, outcome: &mut Outcome) -> Result<()> {
        let result = self.battle.sample_outcome(&mut deal.seed.stream(Purpose::Rules));
        outcome.score(
            self.side_by_seat.map(|side| f64::from(result.survivors[side] > 0 && result.survivors[1 - side] == 0)),
        );
        let [losses, survivors] = [result.losses, result.survivors].map(|sides| sides.map(|soldiers| soldiers as f64));
        let finished_count = f64::from(result.survivors.contains(&0));
        let tallies: [Tally; METRICS.len()] = [
            Tally::one(losses[0]),
            Tally::one(losses[1]),
            Tally::from_ratio(losses[0], losses[1]),
            Tally::one(survivors[0]),
            Tally::one(survivors[1]),
            Tally::from_ratio(result.waves, finished_count),
            Tally::from_ratio(self.battle.compute_hours(result.waves), finished_count),
            Tally::one(result.damage as f64),
        ];
        outcome.tallies.extend(tallies);
        Ok(())
    }
}
