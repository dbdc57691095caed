//! The audit's questions about fleet combat.
//!
//! Most search for a break-even price or a force. Their battles depend on earlier results, so they are sampled directly
//! from the run's seed and are not planned as bouts.

mod bisection;
mod equilibrium;
mod metagame;
mod prices;
mod raids;
mod research;
mod sampler;

use super::FleetArena;
use sampler::BattleSampler;
use tiltyard_core::Result;
use tiltyard_core::fleet::UnitKind;
use tiltyard_studies::{
    audit::{AuditMatchCounts, Audited, Band, Hearing, Question},
    setup::Setup,
};

/// A question that is answered with a [`BattleSampler`].
struct FleetQuestion {
    experiment: &'static str,
    bands: &'static [Band],
    evaluate: QuestionEvaluator,
}

type QuestionEvaluator = fn(&BattleSampler, &mut Hearing<'_>) -> Result<()>;

impl Question for FleetQuestion {
    fn get_experiment_name(&self) -> &str {
        self.experiment
    }

    fn bands(&self) -> Vec<Band> {
        self.bands.to_vec()
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        let sampler = BattleSampler::new(hearing)?;
        // Every question needs a reference force, which does not exist if the budget buys no warship.
        if sampler.buy_even_force(UnitKind::Ship, 1.0).units.is_empty() {
            return Ok(());
        }
        (self.evaluate)(&sampler, hearing)
    }
}

impl Audited for FleetArena {
    fn questions(&self, _: &Setup) -> Result<Vec<Box<dyn Question>>> {
        let build_question = |experiment, bands, evaluate: QuestionEvaluator| -> Box<dyn Question> {
            Box::new(FleetQuestion { experiment, bands, evaluate })
        };
        Ok(vec![
            build_question(prices::EQUAL_COST, &[], prices::report_equal_cost_matrix),
            build_question(prices::FAIR_PRICES, &[prices::BARGAIN], prices::evaluate_fair_prices),
            build_question(metagame::EQUILIBRIUM, &metagame::BANDS, metagame::evaluate_equilibrium),
            build_question(raids::DEFENCES, &[raids::DEFENCE_EDGE], raids::evaluate_defences),
            build_question(raids::RAIDS, &[raids::RAID_ODDS], raids::evaluate_raids),
            build_question(research::RESEARCH, &[research::LEVEL_WORTH], research::evaluate_research),
            build_question(research::BOUNCES, &[research::IMMUNITY], research::evaluate_immunity),
            build_question(prices::BUDGETS, &[prices::SCALE], prices::evaluate_budgets),
            Box::new(crate::combat_models::CombatModelQuestion),
        ])
    }

    /// The search bot wins by observing the other force, so a ladder of its budgets would not measure skill.
    fn get_default_match_counts(&self) -> AuditMatchCounts {
        AuditMatchCounts { round_robin: 10_000, skill: 0 }
    }
}

/// Formats a command with the audit's rules but without its players.
fn format_command(hearing: &Hearing<'_>, arguments: &[&str]) -> Option<String> {
    Some(hearing.setup.with_players(Vec::new()).format_command(arguments))
}
