//! The keys of an experiment file, taken from the structs that they fill.

use super::{Experiment, Options};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value as Json, json};
use tiltyard_studies::studies::Study;

impl Experiment {
    /// The JSON Schema of experiment files, for editors.
    pub fn generate_schema() -> Json {
        let build_study_schema = |(name, mut keys): (String, Map<String, Json>)| {
            keys.extend(list_keys::<Options>());
            keys.extend([("study".to_owned(), json!({ "const": name })), ("$schema".to_owned(), json!(true))]);
            json!({ "title": name, "properties": keys, "additionalProperties": false })
        };
        json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "A Tiltyard experiment",
            "type": "object",
            "required": ["study"],
            "oneOf": list_study_keys().into_iter().map(build_study_schema).collect::<Vec<_>>(),
        })
    }
}

fn generate_schema<T: JsonSchema>() -> Json {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

fn get_properties(schema: &Json) -> Map<String, Json> {
    schema["properties"].as_object().cloned().unwrap_or_default()
}

pub(super) fn list_keys<T: JsonSchema>() -> Map<String, Json> {
    get_properties(&generate_schema::<T>())
}

/// Each study's name, and the schema of each of its own keys.
pub(super) fn list_study_keys() -> Vec<(String, Map<String, Json>)> {
    let schema = generate_schema::<Study>();
    let variants = schema["oneOf"].as_array().into_iter().flatten().flat_map(get_properties);
    variants.map(|(name, arguments)| (name, get_properties(&arguments))).collect()
}
