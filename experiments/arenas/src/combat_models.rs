//! Compares the three combat models by how their loss ratio depends on the force ratio.

use tiltyard_core::{
    Purpose, Result, Rng, Seed, Settings, Values,
    conquest::SizeFactor,
    fleet::{Battle, BySide, Engine, Fleet, Ruleset, Unit, UnitTable},
    waves,
};
use tiltyard_reports::{Axis, Chart, Scale, Section};
use tiltyard_stats::{Estimate, Moments, Support};
use tiltyard_studies::{
    audit::{Band, Hearing, Question},
    charts::{EstimateRow, Grouping},
};

/// The numbers of attackers per defender at which each model is evaluated.
const FORCE_RATIOS: [f64; 9] = [1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0, 8.0];

/// The last section of every built-in game's audit. It ignores the run's parameters, so that it is a fixed reference.
pub(super) struct CombatModelQuestion;

impl Question for CombatModelQuestion {
    fn get_experiment_name(&self) -> &str {
        "combat_models"
    }

    fn bands(&self) -> Vec<Band> {
        Vec::new()
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        const METRIC: &str = "model_loss_ratio";
        let mut rng = Seed(hearing.setup.seed).stream(Purpose::Study);
        let mut rows = Vec::new();
        for force_ratio in FORCE_RATIOS {
            let models = [
                ("conquest", Some(EstimateRow::exact(METRIC, compute_conquest_loss_ratio(force_ratio)))),
                (
                    "fleet",
                    estimate_fleet_loss_ratio(force_ratio, &mut rng)?.map(|ratio| EstimateRow::new(METRIC, ratio)),
                ),
                ("waves", Some(EstimateRow::exact(METRIC, compute_wave_loss_ratio(force_ratio)?))),
            ];
            for (model, row) in models {
                rows.extend(
                    row.map(|row| row.with_parameter("model", model).with_parameter("force_ratio", force_ratio)),
                );
            }
        }
        let plot = hearing.add_estimates(self.get_experiment_name(), rows).build_lines(
            "force_ratio",
            Axis::new("force ratio (attackers for each defender)", Scale::Linear),
            Axis::new("attackers lost for each defender destroyed", Scale::Linear).guided("even trade", 1.0, 1.0),
            Grouping::by_parameter("model").with_labels([
                ("conquest", "conquest (size factor 0.5)"),
                ("fleet", "fleet (200 light fighters)"),
                ("waves", "waves (200 soldiers)"),
            ]),
        );
        let caption = "The faster a curve falls, the more it pays to strike with one large force. \
                       A level curve means that numbers win the fight without making it cheaper.";
        let chart = Chart::new("combat-models", "What each combat model gives for outnumbering", caption, plot);
        let text = "Like units fight on both sides, under each game's default rules and not this run's. \
                    The fleet curve is sampled, and the other two are exact.";
        hearing.add_section(Section::new("Three combat models", text, vec![chart]));
        Ok(())
    }
}

fn compute_conquest_loss_ratio(force_ratio: f64) -> f64 {
    // Large enough that rounding to whole ships is negligible.
    const DEFENDERS: u32 = 100_000;
    let losses = SizeFactor::new(0.5).resolve_fight((f64::from(DEFENDERS) * force_ratio) as u32, DEFENDERS, 1, 1);
    f64::from(losses.attacker) / f64::from(losses.defender)
}

fn estimate_fleet_loss_ratio(force_ratio: f64, rng: &mut Rng) -> Result<Option<Estimate>> {
    const DEFENDERS: u64 = 200;
    const BATTLE_COUNT: usize = 200;
    let fighter = Unit { name: "light fighter".into(), hull: 400.0, shield: 10.0, attack: 50.0, ..Unit::default() };
    let attackers = (DEFENDERS as f64 * force_ratio) as u64;
    let build_side = |count| vec![Fleet { units: vec![(0, count)], ..Fleet::default() }];
    let fleets = BySide { attacker: build_side(attackers), defender: build_side(DEFENDERS) };
    let battle = Battle::new(&Ruleset::MWARFARE, &UnitTable::new(vec![fighter])?, &fleets)?;
    let mut engine = Engine::default();
    let mut losses = Moments::default();
    for _ in 0..BATTLE_COUNT {
        let survivors = &engine.fight(&battle, rng)?.survivors;
        losses.add_seed((attackers - survivors.attacker[0]) as f64, (DEFENDERS - survivors.defender[0]) as f64);
    }
    Ok(losses.estimate(Support::Amount))
}

fn compute_wave_loss_ratio(force_ratio: f64) -> Result<f64> {
    let battle = waves::Battle::new(&Settings::new(&waves::Battle::parameters(), &Values::new())?)?;
    let odds = battle.with_attackers((battle.defender.soldiers as f64 * force_ratio) as u64).compute_odds();
    Ok(odds.attacker.mean_losses / odds.defender.mean_losses)
}
