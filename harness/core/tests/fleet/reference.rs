//! Agreement with external engines.

use super::*;

fn check_cases(text: &str, method: Method) {
    let reference: Value = serde_json::from_str(text).unwrap();
    let rapidfire_table = RapidfireTable::ALL.into_iter().find(|table| reference["rapidfire_table"] == table.as_str());
    // The larger set of cases outside the repository has no such key, and was recorded with the classic table too.
    let table = fixtures::load_table(rapidfire_table.unwrap_or(RapidfireTable::Classic));
    for case in reference["cases"].as_array().unwrap() {
        let classic = [&case["expected"]["classic"], &case["classic_plain"]];
        for (rules, entries) in [(Ruleset::CLASSIC, &classic[..]), (Ruleset::OGAMEX, &[&case["expected"]["ogamex"]])] {
            // An external engine differs slightly from its profile, so it is matched at its own number of runs.
            let Some(runs) = entries[0]["runs"].as_u64() else { continue };
            let battle = Battle::new(&rules, &table, &fixtures::parse_fleets(&table, &case["battle"])).unwrap();
            let battle = battle.with_method(method).unwrap();
            let single_runs = (battle.get_batch_size() > 1).then(|| sample_single_runs(&table, &battle, runs, 1));
            for (path, sample) in
                sample_engine(&table, &battle, runs, 1).into_iter().chain(single_runs.unwrap_or_default())
            {
                for entry in entries.iter().filter(|entry| !entry.is_null()) {
                    let runs = entry["runs"].as_f64().unwrap();
                    let expected = entry.pointer(&path).unwrap();
                    let (mean, variance) = match expected.as_f64() {
                        Some(count) => (count / runs, count / runs * (1.0 - count / runs)),
                        None => (expected["mean"].as_f64().unwrap(), expected["sd"].as_f64().unwrap().powi(2)),
                    };
                    let z = sample.compute_z_against(mean, variance, runs);
                    assert!(z < 5.0, "{} {} {path}: {} for {mean}, z {z}", case["name"], rules.name, sample.mean());
                }
            }
        }
    }
}

fn check_reference(method: Method) {
    match std::env::var("TILTYARD_SHARED") {
        Ok(directory) => {
            check_cases(&std::fs::read_to_string(format!("{directory}/fleet/reference.json")).unwrap(), method)
        }
        Err(_) => check_cases(include_str!("reference.json"), method),
    }
}

#[test]
fn the_automatic_method_agrees_with_external_engines() {
    check_reference(Method::Auto);
}

#[test]
fn single_shots_agree_with_external_engines() {
    check_reference(Method::Shots);
}

#[test]
fn volleys_agree_with_external_engines() {
    check_reference(Method::Volleys);
}

#[test]
fn counted_states_agree_with_external_engines() {
    check_reference(Method::States);
}
