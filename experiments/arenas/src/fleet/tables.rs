//! Reads unit and rapidfire tables.

use std::{collections::HashMap, path::Path};
use tiltyard_core::fleet::{OGAME_UNITS, RapidfireTable, Resources, Unit, UnitKind, UnitTable};
use tiltyard_core::{Error, Result};
use tiltyard_input::{Table, TableRow, normalize_name, read_text};

/// The value of `ignored_columns` that ignores every unknown column.
pub(super) const ALL_COLUMNS: &str = "*";
const REQUIRED_UNIT_COLUMNS: [&str; 6] = ["name", "kind", "metal", "crystal", "shield", "attack"];
const OPTIONAL_UNIT_COLUMNS: [&str; 7] = ["id", "deuterium", "hull", "structure", "cargo", "limit", "aliases"];
const RAPIDFIRE_COLUMNS: [&str; 3] = ["shooter", "target", "rapidfire"];
/// Annotations, and unit values that do not affect a battle.
const INFORMATIONAL_COLUMNS: [&str; 10] =
    ["speed", "fuel", "since", "note", "notes", "comment", "comments", "remarks", "description", "source"];

/// Reads the unit and rapidfire tables. Without a path, OGame's units or `built_in_rapidfire` are used.
///
/// The inner result is the status of the rapidfire table and of the check for unknown columns. Those depend on other
/// parameters, which are set after the unit table has declared its own, so the caller decides when to report them.
pub(super) fn read_tables(
    units_path: Option<&str>,
    rapidfire_path: Option<&str>,
    built_in_rapidfire: RapidfireTable,
    ignored_columns: &str,
) -> Result<(UnitTable, Result<()>)> {
    let unit_sheet = load_sheet(units_path, OGAME_UNITS, &REQUIRED_UNIT_COLUMNS)?;
    let mut table = parse_units(&unit_sheet, units_path.unwrap_or_default())?;
    let unit_columns = [&REQUIRED_UNIT_COLUMNS[..], &OPTIONAL_UNIT_COLUMNS].concat();
    let status = check_columns(&unit_sheet, &unit_columns, ignored_columns).and_then(|()| {
        let sheet = load_sheet(rapidfire_path, built_in_rapidfire.as_csv(), &RAPIDFIRE_COLUMNS)?;
        check_columns(&sheet, &RAPIDFIRE_COLUMNS, ignored_columns)?;
        apply_rapidfire(&sheet, rapidfire_path.is_none(), &mut table)
    });
    Ok((table, status))
}

fn load_sheet(path: Option<&str>, built_in_csv: &str, required_columns: &[&str]) -> Result<Table> {
    match path {
        Some(path) => Table::parse(path, &read_text(Path::new(path))?, required_columns),
        None => Table::parse("the built-in table", built_in_csv, required_columns),
    }
}

/// Refuses a column that is not read, because it may be a misnamed one whose values would otherwise default to 0.
fn check_columns(sheet: &Table, read_columns: &[&str], ignored_columns: &str) -> Result<()> {
    let ignored = ignored_columns.split(['|', ',']).chain(INFORMATIONAL_COLUMNS);
    let known: Vec<&str> = read_columns.iter().copied().chain(ignored).collect();
    match sheet.header().find_unknown_columns(&known).first() {
        Some(&"") if ignored_columns != ALL_COLUMNS => {
            Err(sheet.header().locate_error(Error::invalid_input("a column has values but no name; name or delete it")))
        }
        Some(name) if ignored_columns != ALL_COLUMNS => Err(sheet
            .header()
            .locate_error(Error::unknown_name("column", name, read_columns))
            .with_note(format_args!("Rename the column, or skip it with --set \"ignored_columns={name:.80}\"."))),
        _ => Ok(()),
    }
}

fn parse_units(sheet: &Table, path: &str) -> Result<UnitTable> {
    let header = sheet.header();
    if !header.contains("hull") && !header.contains("structure") {
        let message = "the header needs a column `hull`, or `structure` for ten times the hull";
        return Err(header.locate_error(Error::invalid_input(message)));
    }
    let units =
        sheet.iter_rows().zip(1..).map(|(line, row_number)| parse_unit(line, header.contains("id"), row_number));
    UnitTable::new(units.collect::<Result<_>>()?).map_err(|error| error.with_context(path))
}

fn parse_unit(line: TableRow<'_>, has_id_column: bool, row_number: u32) -> Result<Unit> {
    let has_value = |column| !line.get_text(column).is_empty();
    let parse_or_zero = |column| if has_value(column) { line.parse_real(column) } else { Ok(0.0) };
    let aliases = line.get_text("aliases").split(['|', ',', ';']).map(str::trim).filter(|alias| !alias.is_empty());
    let unit = Unit {
        id: if has_id_column { line.parse_integer("id")? } else { row_number },
        // The name is used in player and parameter names, so it must be a single word.
        name: line.get_text("name").to_lowercase().split_whitespace().collect::<Vec<_>>().join("_"),
        aliases: aliases.map(str::to_owned).collect(),
        kind: match normalize_name(line.get_text("kind")).trim_end_matches('s') {
            "ship" => UnitKind::Ship,
            "defence" | "defense" => UnitKind::Defence,
            _ => {
                return Err(
                    line.create_error(format_args!("`kind` must be ship or defence, not `{}`", line.get_text("kind")))
                );
            }
        },
        cost: Resources::new(line.parse_real("metal")?, line.parse_real("crystal")?, parse_or_zero("deuterium")?),
        hull: if has_value("hull") || !has_value("structure") {
            line.parse_real("hull")?
        } else {
            line.parse_real("structure")? / 10.0
        },
        shield: line.parse_real("shield")?,
        attack: line.parse_real("attack")?,
        cargo: parse_or_zero("cargo")?,
        limit: has_value("limit").then(|| line.parse_integer("limit")).transpose()?,
    };
    if tiltyard_bots::fleet::list_reserved_names().any(|reserved| reserved == normalize_name(&unit.name)) {
        return Err(
            line.create_error(format_args!("`{}` is the name of a builder or a parameter; rename the unit", unit.name))
        );
    }
    if unit.name.contains(char::is_control) {
        return Err(line.create_error("a unit's name must be printable"));
    }
    unit.validate_values().map_err(|error| line.locate_error(error))?;
    Ok(unit)
}

/// Sets the rapidfire values of `sheet` in `table`. If `is_built_in`, rows for units that `table` lacks are skipped.
fn apply_rapidfire(sheet: &Table, is_built_in: bool, table: &mut UnitTable) -> Result<()> {
    let mut previous_rows = HashMap::new();
    for line in sheet.iter_rows() {
        let names = [line.get_text("shooter"), line.get_text("target")];
        if is_built_in && names.iter().any(|name| table.get_unit_index(name).is_none()) {
            continue;
        }
        let shooter = table.find_unit(names[0]).map_err(|error| line.locate_error(error))?;
        let target = table.find_unit(names[1]).map_err(|error| line.locate_error(error))?;
        let shots = line.parse_integer::<i64>("rapidfire")?;
        if let Some((previous_line, _)) =
            previous_rows.insert((shooter, target), (line.line_number(), shots)).filter(|previous| previous.1 != shots)
        {
            return Err(line.create_error(format_args!("line {previous_line} gives this pair another value; keep one")));
        }
        table.set_rapidfire(shooter, target, shots as f64).map_err(|error| line.locate_error(error))?;
    }
    Ok(())
}
