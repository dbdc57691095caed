//! A user's rule file: a named rule set and overrides of its parameters.

use super::{Document, normalize_name};
use serde_json::{Map, Value as Json};
use std::path::Path;
use tiltyard_core::{Error, Result, Value, Values, refuse};

/// The content of a file that `--rules` takes.
///
/// ```toml
/// extends = "live"
/// size_factor = 0.7
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RuleFile {
    /// The base rule set. `None` means the arena's default.
    pub extends: Option<String>,
    /// The overridden parameter values.
    pub set: Values,
}

impl RuleFile {
    /// Reads a rule file. Its values are top-level keys, or in a `[set]` table as in an experiment.
    ///
    /// # Errors
    /// If it is malformed or empty, or sets a key twice.
    pub fn read(path: &Path) -> Result<(Self, Document)> {
        let document = Document::read(path)?;
        if document.root.is_empty() {
            refuse!("{} sets nothing; add a line such as extends = \"NAME\" or KEY = VALUE", path.display());
        }
        let mut file = Self::default();
        for (key, value) in document.root.clone() {
            let result = match (normalize_name(&key).as_str(), value) {
                ("extends", _) if file.extends.is_some() => {
                    Err(Error::invalid_input("`extends` is set twice; keep one"))
                }
                ("extends", Json::String(name)) => {
                    file.extends = Some(name);
                    Ok(())
                }
                ("extends", value) => Err(Error::invalid_input(format!(
                    "`extends` must be the name of a rule set, not {:.80}",
                    value.to_string()
                ))),
                ("set", Json::Object(table)) => flatten_table("", table, &mut file.set),
                (_, value) => flatten_table("", Map::from_iter([(key.clone(), value)]), &mut file.set),
            };
            result.map_err(|error| document.locate_error(&key, error))?;
        }
        Ok((file, document))
    }

    /// Serializes the rule file as TOML.
    pub fn to_toml(&self) -> String {
        #[derive(serde::Serialize)]
        struct SerializedRuleFile<'a> {
            extends: Option<&'a str>,
            set: &'a Values,
        }
        toml::to_string(&SerializedRuleFile { extends: self.extends.as_deref(), set: &self.set })
            .expect("parameter values serialize to TOML")
    }
}

/// Adds a table's values to `set`. TOML parses `cruiser.attack = 1` as nested tables, so nested keys are joined by dots.
///
/// # Errors
/// If a value is null or a list, or a name occurs twice.
pub fn flatten_table(prefix: &str, table: Map<String, Json>, set: &mut Values) -> Result<()> {
    for (key, value) in table {
        let name = format!("{prefix}{key}");
        if let Json::Object(inner) = value {
            flatten_table(&format!("{name}."), inner, set)?;
            continue;
        }
        let Ok(value) = serde_json::from_value::<Value>(value) else {
            refuse!("`{name}` must be one finite number, true, false or text");
        };
        if set.insert(name.clone(), value).is_some() {
            refuse!("`{name}` is set twice; keep one");
        }
    }
    Ok(())
}
