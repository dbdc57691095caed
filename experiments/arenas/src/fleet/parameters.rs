//! The fleet arena's parameters. One list drives both their declaration and their application.

use super::tables::{ALL_COLUMNS, read_tables};
use itertools::iproduct;
use std::{ops::RangeInclusive, sync::LazyLock};
use tiltyard_core::fleet::{
    BuildBudget, BuilderGame, MAX_RAPIDFIRE, MAX_RESEARCH_LEVEL, MAX_UNIT_VALUE, MAX_UNITS_PER_SIDE, RapidfireTable,
    Research, Resources, Ruleset, Unit, UnitTable,
};
use tiltyard_core::{Parameter, Range, Result, Rules, Settings, Value, normalize_name};

/// The builders' game with its parameters applied.
#[derive(Clone, Debug)]
pub(super) struct GameConfig {
    pub builder_game: BuilderGame,
    /// The default funds and research of every builder.
    pub budget: BuildBudget,
}

/// A real-valued parameter: its name, unit, range and help text, and an accessor for its field in a `T`.
type RealParameter<T> = (&'static str, &'static str, RangeInclusive<f64>, &'static str, fn(&mut T) -> &mut f64);

const FRACTION: RangeInclusive<f64> = 0.0..=1.0;

#[rustfmt::skip]
const GAME_PARAMETERS: [RealParameter<GameConfig>; 11] = [
    ("budget", "resources", 0.0..=1e12, "What each builder has to spend.", |game| &mut game.budget.funds),
    ("crystal_value", "metal", 0.0..=100.0, "What one crystal is worth.", |game| &mut game.builder_game.rates.crystal),
    ("deuterium_value", "metal", 0.0..=100.0, "What one deuterium is worth.", |game| &mut game.builder_game.rates.deuterium),
    ("rebuild", "", FRACTION, "The chance that a destroyed defence is rebuilt.", |game| &mut game.builder_game.rules.post_battle.rebuild),
    ("loot", "", FRACTION, "The share of the unprotected stock that a winner may take.", |game| &mut game.builder_game.rules.post_battle.loot),
    ("protection", "", FRACTION, "The share of a day's production that a level of defense protects.", |game| &mut game.builder_game.rules.post_battle.protection),
    ("hyperspace_bonus", "", FRACTION, "The share of a ship's base hold that a level of hyperspace adds; 0 before OGame 7.", |game| &mut game.builder_game.rules.post_battle.hyperspace_bonus),
    ("metal_debris", "", FRACTION, "The share of lost ships' metal left as debris.", |game| &mut game.builder_game.rules.post_battle.ship_debris.metal),
    ("crystal_debris", "", FRACTION, "The same for crystal.", |game| &mut game.builder_game.rules.post_battle.ship_debris.crystal),
    ("deuterium_debris", "", FRACTION, "The same for deuterium.", |game| &mut game.builder_game.rules.post_battle.ship_debris.deuterium),
    ("defence_debris", "", FRACTION, "The same for defences' metal and crystal.", |game| &mut game.builder_game.rules.post_battle.defence_debris),
];

const UNIT_PARAMETERS: [RealParameter<Unit>; 7] = [
    ("metal", "metal", 0.0..=MAX_UNIT_VALUE, "Its cost in metal.", |unit| &mut unit.cost.metal),
    ("crystal", "crystal", 0.0..=MAX_UNIT_VALUE, "Its cost in crystal.", |unit| &mut unit.cost.crystal),
    ("deuterium", "deuterium", 0.0..=MAX_UNIT_VALUE, "Its cost in deuterium.", |unit| &mut unit.cost.deuterium),
    ("hull", "points", 1.0..=MAX_UNIT_VALUE, "Its hull, whatever its cost.", |unit| &mut unit.hull),
    ("shield", "points", 0.0..=MAX_UNIT_VALUE, "Its full shield.", |unit| &mut unit.shield),
    ("attack", "points", 0.0..=MAX_UNIT_VALUE, "The strength of its shot.", |unit| &mut unit.attack),
    ("cargo", "resources", 0.0..=MAX_UNIT_VALUE, "Its hold.", |unit| &mut unit.cargo),
];

/// The price of ten deathstars, so that rounding does not dominate any unit's count.
const DEFAULT_BUDGET: f64 = 1e8;
const DEFAULT_RESEARCH_LEVEL: u32 = 10;

/// With more unit types than this, declaring every pair is slow, so only pairs that have rapidfire are parameters.
const MAX_TYPES_FOR_ALL_PAIRS: usize = 100;
const REBUILD_METHODS: [&str; 2] = ["per_unit", "bulk"];

/// The built-in units with each of [`RapidfireTable::ALL`].
static BUILT_IN_TABLES: [LazyLock<UnitTable>; 2] = [
    LazyLock::new(|| load_built_in_table(RapidfireTable::Classic)),
    LazyLock::new(|| load_built_in_table(RapidfireTable::Ogamex)),
];

fn load_built_in_table(rapidfire_table: RapidfireTable) -> UnitTable {
    let loaded = read_tables(None, None, rapidfire_table, "").and_then(|(table, status)| status.map(|()| table));
    loaded.expect("the built-in tables are valid")
}

/// Rewrites the rules of a run stored in format 1 as explicit settings that reproduce its results.
///
/// Format 1 used the classic rapidfire table and the bulk rebuild under `ogamex`, and ignored unknown columns in a
/// user's tables. The run's own tables and overrides are kept, and take precedence as they did. Idempotent.
pub fn migrate_format_1_rules(rules: &mut Rules) {
    let mut settings = Vec::new();
    if rules.base.eq_ignore_ascii_case(Ruleset::OGAMEX.name) {
        settings.extend([("rapidfire_table", RapidfireTable::Classic.as_str()), ("rebuild_method", "bulk")]);
    }
    if get_file_path(rules, "units").or(get_file_path(rules, "rapidfire")).is_some() {
        settings.push(("ignored_columns", ALL_COLUMNS));
    }
    for (name, value) in settings {
        rules.set.entry(name.to_owned()).or_insert_with(|| Value::Text(value.to_owned()));
    }
}

/// Returns the text of the parameter `name`, however it is spelt in `rules`.
fn get_setting(rules: &Rules, name: &str) -> Option<String> {
    rules.set.iter().find(|(key, _)| normalize_name(key) == normalize_name(name)).map(|(_, value)| value.to_string())
}

/// Returns the path that the file parameter `name` is set to, if any.
pub(super) fn get_file_path<'a>(rules: &'a Rules, name: &str) -> Option<&'a str> {
    match rules.set.get(name) {
        Some(Value::Text(path)) if !path.is_empty() => Some(path),
        _ => None,
    }
}

impl GameConfig {
    /// Loads the rule set and its tables, without applying any other value of `rules`.
    ///
    /// Also returns the deferred status of [`read_tables`], which may fail only because `rules` is still incomplete.
    pub fn load_defaults(rules: &Rules) -> Result<(Self, Result<()>)> {
        let mut rule_set = Ruleset::from_name(&rules.base)?;
        // An invalid value is reported by `Settings::new`.
        let table_name = get_setting(rules, "rapidfire_table").unwrap_or_default();
        let named_table =
            RapidfireTable::ALL.into_iter().find(|table| table.as_str().eq_ignore_ascii_case(&table_name));
        rule_set.rapidfire_table = named_table.unwrap_or(rule_set.rapidfire_table);
        let (table, table_status) = match (get_file_path(rules, "units"), get_file_path(rules, "rapidfire")) {
            (None, None) => (BUILT_IN_TABLES[rule_set.rapidfire_table as usize].clone(), Ok(())),
            (units_path, rapidfire_path) => {
                let ignored_columns = get_setting(rules, "ignored_columns").unwrap_or_default();
                read_tables(units_path, rapidfire_path, rule_set.rapidfire_table, &ignored_columns)?
            }
        };
        let rules = rule_set;
        let research = Research::from_fn(|technology| {
            DEFAULT_RESEARCH_LEVEL * u32::from(rules.technologies.contains(&technology))
        });
        let builder_game = BuilderGame { rules, table, rates: Resources::from_uniform_amount(1.0) };
        Ok((Self { builder_game, budget: BuildBudget { funds: DEFAULT_BUDGET, research } }, table_status))
    }

    /// Creates the game with every value of `rules` applied.
    pub fn new(rules: &Rules) -> Result<Self> {
        let (mut game, table_status) = Self::load_defaults(rules)?;
        table_status?;
        // Every stage calls this, so declare the pairs without rapidfire only if one may be set.
        let sets_rapidfire = rules.set.keys().any(|name| normalize_name(name).contains(".rapidfire."));
        let settings = Settings::new(&game.declare_parameters(sets_rapidfire), &rules.set)?;
        GAME_PARAMETERS.iter().for_each(|(name, .., field)| *field(&mut game) = settings.real(name));
        let BuilderGame { rules, table, .. } = &mut game.builder_game;
        rules.rounds = settings.get_integer("rounds") as u32;
        rules.post_battle.rebuilds_in_bulk = settings.get_text("rebuild_method") == "bulk";
        for &technology in rules.technologies {
            game.budget.research[technology] = settings.get_integer(technology.name()) as u32;
        }
        for (shooter, target, name) in list_rapidfire_pairs(table, sets_rapidfire) {
            table.set_rapidfire(shooter, target, settings.real(&name))?;
        }
        for index in 0..table.units().len() {
            table.update_unit(index, |unit| {
                let name = unit.name.clone();
                let get_value = |key: &str| settings.real(&format!("{name}.{key}"));
                UNIT_PARAMETERS.iter().for_each(|(key, .., field)| *field(unit) = get_value(key));
                unit.cost = unit.cost * get_value("price");
                unit.limit = Some(get_value("limit") as u64).filter(|&limit| limit < MAX_UNITS_PER_SIDE);
            })?;
        }
        Ok(game)
    }

    /// Declares the parameters, with this game's values as the defaults. Pairs of units without rapidfire are left out
    /// unless `includes_all_pairs`.
    pub fn declare_parameters(&self, includes_all_pairs: bool) -> Vec<Parameter> {
        fn declare_reals<T: Clone>(prefix: &str, parameters: &[RealParameter<T>], defaults: &T) -> Vec<Parameter> {
            let mut defaults = defaults.clone();
            let declare_real = |(name, unit, range, help, field): &RealParameter<T>| {
                Parameter::real(&format!("{prefix}{name}"), unit, range.clone(), *field(&mut defaults), help)
            };
            parameters.iter().map(declare_real).collect()
        }
        let BuilderGame { rules, table, .. } = &self.builder_game;
        let declare_path = |name, help| Parameter::new(name, "", Range::File, Value::Text(String::new()), help);
        let mut declared = vec![
            declare_path("units", "A CSV table of units, in place of OGame's."),
            declare_path("rapidfire", "A CSV table of rapidfire, in place of the built-in one."),
            Parameter::text(
                "ignored_columns",
                "",
                "Columns of those tables that are not read, between `|`; `*` for all unknown ones.",
            ),
            Parameter::choice(
                "rapidfire_table",
                &RapidfireTable::ALL.map(RapidfireTable::as_str),
                rules.rapidfire_table.as_str(),
                "The built-in rapidfire table, used unless `rapidfire` names a file.",
            ),
            Parameter::choice(
                "rebuild_method",
                &REBUILD_METHODS,
                REBUILD_METHODS[usize::from(rules.post_battle.rebuilds_in_bulk)],
                "A rebuild draw for each destroyed defence, or one for ten or more of a type.",
            ),
            Parameter::whole("rounds", "rounds", 1..=100, rules.rounds.into(), "The most rounds in a battle."),
        ];
        declared.extend(rules.technologies.iter().map(|&technology| {
            let max_level = MAX_RESEARCH_LEVEL.into();
            let level = self.budget.research[technology].into();
            Parameter::whole(
                technology.name(),
                "levels",
                0..=max_level,
                level,
                "Every builder's level of this research.",
            )
        }));
        declared.extend(declare_reals("", &GAME_PARAMETERS, self));
        for unit in table.units() {
            let name = &unit.name;
            let limit = unit.limit.unwrap_or(MAX_UNITS_PER_SIDE).min(MAX_UNITS_PER_SIDE) as i64;
            declared.extend(declare_reals(&format!("{name}."), &UNIT_PARAMETERS, unit));
            declared.push(Parameter::real(&format!("{name}.price"), "", 0.0..=100.0, 1.0, "Scales its whole cost."));
            let help = "The most that a builder may buy; 0 bans it.";
            declared.push(Parameter::whole(
                &format!("{name}.limit"),
                "units",
                0..=MAX_UNITS_PER_SIDE as i64,
                limit,
                help,
            ));
        }
        declared.extend(list_rapidfire_pairs(table, includes_all_pairs).into_iter().map(|(shooter, target, name)| {
            let shots = table.get_rapidfire(shooter, target).into();
            Parameter::whole(&name, "shots", 1..=MAX_RAPIDFIRE.into(), shots, "Its rapidfire against that unit.")
        }));
        declared
    }
}

/// Lists the shooter, target and parameter name of each pair that has rapidfire, or of every pair.
fn list_rapidfire_pairs(table: &UnitTable, includes_all_pairs: bool) -> Vec<(usize, usize, String)> {
    let units = table.units();
    let includes_all_pairs = includes_all_pairs && units.len() <= MAX_TYPES_FOR_ALL_PAIRS;
    iproduct!(0..units.len(), 0..units.len())
        .filter(|&(shooter, target)| includes_all_pairs || table.get_rapidfire(shooter, target) > 1)
        .map(|(shooter, target)| (shooter, target, format!("{}.rapidfire.{}", units[shooter].name, units[target].name)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::FleetArena;
    use tiltyard_core::{Arena, Deal, Fixture, Outcome, Player, Seed};

    fn create_rules(base: &str, settings: &[(&str, &str)]) -> Rules {
        let set = settings.iter().map(|&(name, value)| (name.to_owned(), Value::parse(value))).collect();
        Rules { base: base.to_owned(), set }
    }

    fn get_rapidfire(rules: &Rules, shooter: &str, target: &str) -> u32 {
        let table = GameConfig::new(rules).unwrap().builder_game.table;
        table.get_rapidfire(table.find_unit(shooter).unwrap(), table.find_unit(target).unwrap())
    }

    #[test]
    fn only_ogamex_defaults_to_the_ogamex_rapidfire_table() {
        let values = Ruleset::ALL.map(|rules| get_rapidfire(&Rules::named(rules.name), "bomber", "gauss"));
        assert_eq!(values, [1, 1, 1, 5]);
        assert_eq!(get_rapidfire(&create_rules("classic", &[("rapidfire_table", "ogamex")]), "bomber", "gauss"), 5);
    }

    #[test]
    fn every_rapidfire_pair_is_a_parameter() {
        let rules = create_rules("classic", &[("bomber.rapidfire.gauss_cannon", "7")]);
        assert_eq!(get_rapidfire(&rules, "bomber", "gauss"), 7);
        assert_eq!(get_rapidfire(&rules, "cruiser", "light_fighter"), 6);
        let declared = FleetArena.parameters(&Rules::named("classic")).unwrap();
        assert_eq!(
            Parameter::find_by_name(&declared, "bomber.rapidfire.gauss_cannon").unwrap().default,
            Value::Whole(1)
        );
    }

    /// Returns the mean net value of `bomber` against `gauss_cannon` over the first 10 seeds of run seed 1.
    fn compute_mean_net_value(rules: Rules) -> f64 {
        let players = ["bomber", "gauss_cannon"].map(Player::bot).to_vec();
        let mut stage = FleetArena.stage(&Fixture { rules, players, detailed: false }).unwrap();
        let play_match = |(seed_index, rotation): (u64, usize)| {
            let mut outcome = Outcome::default();
            stage.play(Deal::new(Seed::of_run(1, seed_index), rotation, 2), &mut outcome).unwrap();
            outcome.seats[rotation].score
        };
        iproduct!(0..10, 0..2).map(play_match).sum::<f64>() / 20.0
    }

    /// The expected values are those of `tournament bomber gauss_cannon --arena fleet --matches 20` in version 0.1.0.
    #[test]
    fn migrated_rules_reproduce_format_1_results() {
        for (base, settings, expected) in [
            ("ogamex", &[][..], -96_687_750.0),
            ("ogamex", &[("rebuild", "0.5"), ("bomber.attack", "1500")], -81_806_350.0),
            ("classic", &[], -96_697_000.0),
            ("mwarfare", &[], -98_173_300.0),
        ] {
            let original = create_rules(base, settings);
            let mut migrated = original.clone();
            migrate_format_1_rules(&mut migrated);
            assert_eq!(compute_mean_net_value(migrated), expected, "{base}");
            assert_eq!(compute_mean_net_value(original) == expected, base != "ogamex", "{base}");
        }
    }

    #[test]
    fn migration_keeps_a_runs_own_tables() {
        let mut rules = create_rules("ogamex", &[("rapidfire", "own.csv")]);
        migrate_format_1_rules(&mut rules);
        let expected = [
            ("rapidfire", "own.csv"),
            ("rapidfire_table", "classic"),
            ("rebuild_method", "bulk"),
            ("ignored_columns", "*"),
        ];
        assert_eq!(rules, create_rules("ogamex", &expected));
    }
}
