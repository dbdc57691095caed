//! Builders, which spend a budget on a force: a single unit type, a weighted mix, or the search `counter`.

mod counter;

pub use counter::{BestResponseSearch, shift_weight};
use tiltyard_core::fleet::{
    BuildBudget, BuilderGame, Engine, Fleet, MAX_RESEARCH_LEVEL, Research, Technology, UnitKind,
};
use tiltyard_core::{BotInfo, BotKind, Parameter, Player, Result, Rng};

const MIX: &str = "mix";
const COUNTER: &str = "counter";

/// Lists the names of builders and their parameters, which a unit may not have.
pub fn list_reserved_names() -> impl Iterator<Item = &'static str> {
    [MIX, COUNTER, "funds"].into_iter().chain(Technology::ALL.map(Technology::name))
}

/// Lists every builder: one for each unit in the table's order, then `mix` and `counter`.
pub fn list_builders(game: &BuilderGame) -> Vec<BotInfo> {
    let max_level = i64::from(MAX_RESEARCH_LEVEL);
    let declare_lead = |technology: &Technology| {
        Parameter::whole(
            technology.name(),
            "levels",
            -max_level..=max_level,
            0,
            "Its lead over the game's level of this research.",
        )
    };
    let funds = Parameter::real("funds", "budgets", 0.0..=10.0, 1.0, "What it has to spend.");
    let handicaps: Vec<Parameter> = [funds]
        .into_iter()
        .chain(game.rules.technologies.iter().map(declare_lead))
        .map(Parameter::into_handicap)
        .collect();
    let create_info = |name: &str, kind, help: &str, parameters: Vec<Parameter>| BotInfo {
        name: name.to_owned(),
        kind,
        help: help.to_owned(),
        parameters: parameters.into_iter().chain(handicaps.iter().cloned()).collect(),
    };
    let units = game.table.units();
    let mut builders: Vec<BotInfo> = units
        .iter()
        .map(|unit| create_info(&unit.name, BotKind::Scripted, "Buys only this unit.", Vec::new()))
        .collect();
    let weights = units.iter().map(|unit| Parameter::real(&unit.name, "", 0.0..=100.0, 0.0, "This unit's weight."));
    let help = "Splits its funds by weight, as in mix:cruiser=2,light_fighter=1; with none, evenly over the warships.";
    builders.push(create_info(MIX, BotKind::Scripted, help, weights.collect()));
    let search = vec![
        Parameter::whole("budget", "battles", 1..=1_000_000, 100, "The forces that it tries before it buys.")
            .into_handicap(),
        Parameter::switch("defences", false, "Whether it may buy defences, which fight only when it is attacked."),
    ];
    let help = "Scouts the other force and searches for the best reply. Against itself it expects the even mix.";
    builders.push(create_info(COUNTER, BotKind::Search, help, search));
    builders
}

/// One player's strategy for spending its budget.
#[derive(Clone, Debug)]
pub struct Builder {
    budget: BuildBudget,
    /// The spending weights by unit if there is no search. An opposing search plays against these.
    weights: Vec<f64>,
    search: Option<BestResponseSearch>,
}

impl Builder {
    /// Creates the builder that `player` names. Its handicaps are relative to `default_budget`.
    ///
    /// # Errors
    /// On an unknown builder or parameter.
    pub fn new(game: &BuilderGame, player: &Player, default_budget: BuildBudget) -> Result<Self> {
        let builders = list_builders(game);
        let (index, settings) = BotInfo::resolve(&builders, player)?;
        let research = Research::from_fn(|technology| {
            let level_offset =
                if game.rules.technologies.contains(&technology) { settings.get_integer(technology.name()) } else { 0 };
            (i64::from(default_budget.research[technology]) + level_offset).clamp(0, MAX_RESEARCH_LEVEL.into()) as u32
        });
        let budget = BuildBudget { funds: default_budget.funds * settings.real("funds"), research };
        let mut builder =
            Self { budget, weights: game.create_equal_weights(&game.list_combat_units(UnitKind::Ship)), search: None };
        match builders[index].name.as_str() {
            MIX => {
                let given_weights: Vec<f64> = game.table.units().iter().map(|unit| settings.real(&unit.name)).collect();
                if given_weights.iter().any(|&weight| weight > 0.0) {
                    builder.weights = given_weights;
                }
            }
            COUNTER => {
                let defences =
                    game.iter_purchasable_units(UnitKind::Defence).filter(|_| settings.get_boolean("defences"));
                let choices = game.iter_purchasable_units(UnitKind::Ship).chain(defences).collect();
                builder.search =
                    Some(BestResponseSearch { choices, candidate_count: settings.get_integer("budget") as usize });
            }
            _ => builder.weights = game.create_equal_weights(&[index]),
        }
        Ok(builder)
    }

    /// Whether the force depends on the opponent and on the random generator.
    pub fn is_searching(&self) -> bool {
        self.search.is_some()
    }

    /// Buys a force to fight `opponent`.
    ///
    /// # Errors
    /// If a battle in the search exceeds a limit.
    pub fn build_force(
        &self,
        game: &BuilderGame,
        opponent: &Self,
        engine: &mut Engine,
        rng: &mut Rng,
    ) -> Result<Fleet> {
        let Some(search) = &self.search else { return Ok(game.buy_force(&self.weights, self.budget)) };
        let opponent_forces = [(game.buy_force(&opponent.weights, opponent.budget), 1.0)];
        Ok(game.buy_force(&search.find_best_response(game, self.budget, &opponent_forces, engine, rng)?, self.budget))
    }
}
