//! OGame's units and battles in JSON, for tests and benchmarks. Users' files have a far more lenient reader.

use serde_json::Value;
use std::collections::HashMap;
use tiltyard_core::fleet::*;

fn parse_rows(csv: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

pub fn load_classic_table() -> UnitTable {
    load_table(RapidfireTable::Classic)
}

pub fn load_table(rapidfire_table: RapidfireTable) -> UnitTable {
    let parse_unit = |row: HashMap<String, String>| {
        let parse_number = |column: &str| row[column].parse::<f64>().unwrap();
        Unit {
            id: parse_number("id") as u32,
            name: row["name"].clone(),
            kind: if row["kind"] == "ship" { UnitKind::Ship } else { UnitKind::Defence },
            cost: Resources::new(parse_number("metal"), parse_number("crystal"), parse_number("deuterium")),
            hull: parse_number("hull"),
            shield: parse_number("shield"),
            attack: parse_number("attack"),
            cargo: parse_number("cargo"),
            ..Unit::default()
        }
    };
    let mut table = UnitTable::new(parse_rows(OGAME_UNITS).into_iter().map(parse_unit).collect()).unwrap();
    for row in parse_rows(rapidfire_table.as_csv()) {
        let [shooter, target] = ["shooter", "target"].map(|column| table.find_unit(&row[column]).unwrap());
        table.set_rapidfire(shooter, target, row["rapidfire"].parse().unwrap()).unwrap();
    }
    table
}

pub fn parse_fleets(table: &UnitTable, battle: &Value) -> BySide<Vec<Fleet>> {
    let parse_fleet = |fleet: &Value| Fleet {
        research: Research::from_fn(|technology| fleet["tech"][technology.name()].as_u64().unwrap_or(0) as u32),
        units: (fleet["units"].as_object().unwrap().iter())
            .map(|(name, count)| (table.find_unit(name).unwrap(), count.as_u64().unwrap()))
            .collect(),
        carrying: fleet["carrying"].as_f64().unwrap_or(0.0),
    };
    BySide::from_fn(|side| battle[format!("{side}s")].as_array().unwrap().iter().map(parse_fleet).collect())
}

/// Reads one of the battles in `examples/fleet`.
pub fn read_example(name: &str) -> Value {
    let path = format!("{}/../../examples/fleet/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}
