//! Verifies recorded tables row by row.

use super::{Comparison, Difference, Verification, compare_field, get_token_unit};
use crate::conquest::battle::Fight;
use std::collections::{HashMap, hash_map::Entry};
use tiltyard_core::conquest::{Genesis, Planet, PlanetStats, Setup, Time, compute_distance};
use tiltyard_core::{Error, Result, Seat, Value};
use tiltyard_input::{TableReader, TableRow, normalize_name};

/// The columns of one kind of table, and the function that recomputes its results.
struct TableKind {
    name: &'static str,
    inputs: &'static [&'static str],
    results: &'static [&'static str],
    /// Columns that may be absent.
    optional: &'static [&'static str],
    /// Computes the engine's values of `results` for a row, then of `exists` if the kind has that column.
    compute: fn(TableRow<'_>, &mut SetupCache) -> Result<Vec<i64>>,
}

const PRODUCTION_RULES: [&str; 5] = ["acquire_ships", "speed_up", "cap_duration", "upkeep_rate", "exit_duration"];

#[rustfmt::skip]
static TABLE_KINDS: [TableKind; 4] = [
    TableKind { name: "fights", inputs: &Fight::COLUMNS, results: &Fight::RESULT_COLUMNS, optional: &[], compute: compute_fight },
    TableKind {
        name: "planets",
        inputs: &["genesis", "x", "y"],
        results: &["sub_x", "sub_y", "stake", "production", "attack", "defense", "speed", "natives"],
        optional: &["version", "exists"],
        compute: compute_planet,
    },
    TableKind {
        name: "production steps",
        inputs: &[
            "acquire_ships", "speed_up", "cap_duration", "upkeep_rate", "exit_duration", "production", "active", "ships",
            "upkeep", "overflow", "exit_start", "last_updated", "elapsed",
        ],
        results: &["owned_after", "active_after", "ships_after", "upkeep_after", "overflow_after", "exit_start_after"],
        optional: &[],
        compute: compute_production,
    },
    TableKind {
        name: "journeys",
        inputs: &[
            "from_x", "from_y", "from_sub_x", "from_sub_y", "to_x", "to_y", "to_sub_x", "to_sub_y", "speed",
            "time_per_distance",
        ],
        results: &["distance", "travel_seconds"],
        optional: &[],
        compute: compute_travel_columns,
    },
];

/// Verifies each row of the table `text`. Errors call it `name`.
pub fn verify_table(name: &str, text: &str) -> Result<Verification> {
    let kind = detect_kind(name, text)?;
    let required = kind.list_required_columns();
    let mut table = TableReader::new(name, text.as_bytes(), &required)?;
    let header = table.header();
    header.check_optional_columns(&required, kind.optional)?;
    let unknown_columns = header.find_unknown_columns(&[&required, kind.optional].concat());
    let ignored_columns = unknown_columns
        .into_iter()
        .map(|name| String::from(if name.is_empty() { "(unnamed)" } else { name }))
        .collect();
    let results: Vec<&str> =
        kind.results.iter().copied().chain(header.contains("exists").then_some("exists")).collect();

    let mut setups = SetupCache::default();
    let mut verification = Verification { kind: kind.name, checked: 0, steps: 0, differences: vec![], ignored_columns };
    while let Some(line) = table.read_row()? {
        let mut comparison: Comparison = Ok(());
        for (field, actual) in results.iter().zip((kind.compute)(line, &mut setups)?) {
            comparison = comparison.and(compare_field(field, parse_integer_or_flag(line, field)?, actual));
        }
        verification
            .differences
            .extend(comparison.err().map(|first| Difference { line: line.line_number(), ..*first }));
        verification.checked += 1;
    }
    Ok(verification)
}

/// Selects the kind with the highest fraction of its columns present, so that a missing column can be named.
fn detect_kind(name: &str, text: &str) -> Result<&'static TableKind> {
    let prefix = normalize_name(&text.chars().take(20_000).collect::<String>());
    let compute_permille_present = |kind: &&TableKind| {
        let columns = kind.list_required_columns();
        1000 * columns.iter().filter(|column| prefix.contains(&normalize_name(column))).count() / columns.len()
    };
    let best_kind = TABLE_KINDS.iter().max_by_key(compute_permille_present);
    best_kind.filter(|kind| compute_permille_present(kind) > 500).ok_or_else(|| {
        let kinds =
            TABLE_KINDS.each_ref().map(|kind| format!("{} ({})", kind.name, kind.list_required_columns().join(", ")));
        Error::invalid_input(format!("{name} is neither JSON Lines of games nor a table of: {}", kinds.join("; ")))
    })
}

impl TableKind {
    fn list_required_columns(&self) -> Vec<&'static str> {
        [self.inputs, self.results].concat()
    }
}

/// Parses a whole number, or a spreadsheet's TRUE or FALSE.
fn parse_integer_or_flag(line: TableRow<'_>, column: &str) -> Result<i64> {
    line.get_text(column).to_lowercase().parse::<bool>().map(i64::from).or_else(|_| line.parse_integer(column))
}

fn parse_bounded_integer(line: TableRow<'_>, column: &str, min: i64, max: i64) -> Result<i64> {
    let value = parse_integer_or_flag(line, column)?;
    if !(min..=max).contains(&value) {
        return Err(line.create_error(format_args!("`{column}` must be from {min} to {max}, not {value}")));
    }
    Ok(value)
}

/// A rule set's name and its integer overrides.
type RulesKey = (&'static str, Vec<(&'static str, i64)>);

/// Caches validated rules. Most rows share them, and validating them takes longer than verifying a row.
#[derive(Default)]
struct SetupCache(HashMap<RulesKey, Setup>);

impl SetupCache {
    const MAX_ENTRIES: usize = 1000;

    fn get_or_create(&mut self, line: TableRow<'_>, rules_key: RulesKey) -> Result<&Setup> {
        if self.0.len() > Self::MAX_ENTRIES {
            self.0.clear();
        }
        Ok(match self.0.entry(rules_key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let (base, overrides) = entry.key();
                let set = overrides.iter().map(|&(name, value)| (name.to_owned(), Value::Whole(value))).collect();
                let setup = Setup::new(base, &set).map_err(|error| line.locate_error(error))?;
                entry.insert(setup)
            }
        })
    }

    /// Returns the live rules with the row's values for `parameters`.
    fn get_live_setup(&mut self, line: TableRow<'_>, parameters: &[&'static str]) -> Result<&Setup> {
        let overrides = parameters.iter().map(|&name| Ok((name, line.parse_integer(name)?))).collect::<Result<_>>()?;
        self.get_or_create(line, ("live", overrides))
    }
}

fn compute_fight(line: TableRow<'_>, _: &mut SetupCache) -> Result<Vec<i64>> {
    let losses = Fight::from_line(line, None)?.compute_losses();
    Ok(vec![losses.attacker.into(), losses.defender.into()])
}

fn compute_planet(line: TableRow<'_>, setups: &mut SetupCache) -> Result<Vec<i64>> {
    const VERSIONS: [&str; 7] = ["handbook", "alpha1", "alpha2", "beta", "defcon", "2025_1", "live"];
    // The beta and defcon have no rule set, but their planets come from the same tables.
    let (rules_key, unit) = match line.get_text("version").to_lowercase().as_str() {
        "handbook" | "alpha1" => (("alpha1", vec![]), None),
        "alpha2" | "beta" => (("alpha2", vec![]), None),
        "defcon" => (("alpha2", vec![("stake_multiplier", 1666), ("stake_rounding", 1000)]), Some(1)),
        "2025_1" | "live" | "" => (("live", vec![]), None),
        other => return Err(line.locate_error(Error::unknown_name("version", other, VERSIONS))),
    };
    let setup = setups.get_or_create(line, rules_key)?;
    let genesis: Genesis = line.get_text("genesis").parse().map_err(|error| line.locate_error(error))?;
    let planet = setup.universe().generate_planet_at(&genesis, line.parse_integer("x")?, line.parse_integer("y")?);
    let PlanetStats { sub_x, sub_y, stake, production, attack, defense, speed, natives, .. } =
        planet.unwrap_or_default();
    let stake = (stake / unit.unwrap_or(get_token_unit(setup.rules()))) as i64;
    let [natives, production, attack, defense, speed] = [natives, production, attack, defense, speed].map(i64::from);
    Ok(vec![sub_x.into(), sub_y.into(), stake, production, attack, defense, speed, natives, planet.is_some().into()])
}

fn compute_production(line: TableRow<'_>, setups: &mut SetupCache) -> Result<Vec<i64>> {
    // The maximum that `production_scale` can yield. The engine's integer types are sized for it.
    const MAX_PRODUCTION: i64 = 1_200_000;
    let stats = PlanetStats {
        production: parse_bounded_integer(line, "production", 0, MAX_PRODUCTION)? as u32,
        ..PlanetStats::default()
    };
    let before = Planet {
        owner: Some(Seat(0)),
        active: parse_bounded_integer(line, "active", 0, 1)? == 1,
        ships: line.parse_integer("ships")?,
        upkeep: parse_bounded_integer(line, "upkeep", -(1 << 40), 1 << 40)?,
        overflow: line.parse_integer("overflow")?,
        exit_start: line.parse_integer("exit_start")?,
        last_updated: line.parse_integer("last_updated")?,
    };
    let now = before.last_updated
        + parse_bounded_integer(line, "elapsed", 0, (Time::MAX - before.last_updated).into())? as Time;
    let Planet { owner, active, ships, upkeep, overflow, exit_start, .. } =
        setups.get_live_setup(line, &PRODUCTION_RULES)?.rules().advance_planet(&stats, &before, now);
    Ok(vec![owner.is_some().into(), active.into(), ships.into(), upkeep, overflow.into(), exit_start.into()])
}

fn compute_travel_columns(line: TableRow<'_>, setups: &mut SetupCache) -> Result<Vec<i64>> {
    let parse_position = |[x, y, sub_x, sub_y]: [&str; 4]| -> Result<_> {
        let sub_x = parse_bounded_integer(line, sub_x, -1, 1)? as i8;
        let sub_y = parse_bounded_integer(line, sub_y, -1, 1)? as i8;
        Ok(PlanetStats { x: line.parse_integer(x)?, y: line.parse_integer(y)?, sub_x, sub_y, ..PlanetStats::default() }
            .get_position())
    };
    let from = parse_position(["from_x", "from_y", "from_sub_x", "from_sub_y"])?;
    let distance = compute_distance(from, parse_position(["to_x", "to_y", "to_sub_x", "to_sub_y"])?);
    let speed = parse_bounded_integer(line, "speed", 1, u32::MAX.into())? as u32;
    let seconds = setups.get_live_setup(line, &["time_per_distance"])?.rules().compute_travel_time(distance, speed);
    Ok(vec![distance as i64, seconds as i64])
}
