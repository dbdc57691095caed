//! An experiment: one study and the options that all studies share, from a command line or a file.

mod expect;
mod options;
mod schema;

pub use expect::Expectation;
pub use options::Options;
use schema::{list_keys, list_study_keys};
use serde_json::{Map, Value as Json, json};
use std::path::Path;
use tiltyard_core::{Error, Result};
use tiltyard_input::{Document, normalize_name, resolve_name};
use tiltyard_studies::{setup::get_base_directory, studies::Study};

/// A study with its options.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// The study and its own arguments.
    pub study: Study,
    /// The game, the players and the number of matches.
    pub options: Options,
}

impl Experiment {
    /// Reads an experiment file. Paths in it are relative to the file.
    ///
    /// # Errors
    /// With the file, the line and the cause.
    pub fn read(path: &Path) -> Result<Self> {
        let mut experiment = Self::from_document(&Document::read(path)?)?;
        let directory = get_base_directory(path);
        experiment.options.directory = Some(directory.join(experiment.options.directory.unwrap_or_default()));
        experiment.options.out = experiment.options.out.map(|out| directory.join(out));
        Ok(experiment)
    }

    /// Reads the keys of an experiment file: `study`, that study's own, and the [`Options`].
    ///
    /// # Errors
    /// On an unknown key or a value of the wrong type.
    pub fn from_document(document: &Document) -> Result<Self> {
        let shared = list_keys::<Options>();
        let studies = list_study_keys();
        let names: Vec<&str> = studies.iter().map(|(name, _)| name.as_str()).collect();
        let name = match document.root.iter().find(|(key, _)| normalize_name(key) == "study") {
            Some((_, Json::String(name))) => resolve_name("study", name, &names),
            _ => {
                Err(Error::invalid_input(format!("no study is named; add study = \"…\", one of {}", names.join(", "))))
            }
        };
        let name = name.map_err(|error| document.locate_error("study", error))?;
        let study_keys = studies.iter().filter(|(study, _)| study == name).flat_map(|(_, keys)| keys.keys());
        let known: Vec<&str> =
            shared.keys().chain(study_keys).map(String::as_str).chain(["study", "$schema"]).collect();
        let mut options = Map::new();
        let mut arguments = Map::new();
        for (key, value) in &document.root {
            match resolve_name("key", key, &known).map_err(|error| document.locate_error(key, error))? {
                "study" | "$schema" => None,
                known if shared.contains_key(known) => options.insert(key.clone(), value.clone()),
                _ => arguments.insert(key.clone(), value.clone()),
            };
        }
        Ok(Self {
            study: document.deserialize_value(json!({ name: arguments }))?,
            options: document.deserialize_value(Json::Object(options))?,
        })
    }

    /// The keys that [`Experiment::from_document`] reads, without those that are unset.
    pub fn to_keys(&self) -> Map<String, Json> {
        let (name, arguments) = self.study.to_keys();
        let Json::Object(options) = json!(self.options) else { unreachable!("options are a struct") };
        let unset = [Json::Null, json!([]), json!({}), json!(false)];
        let keys = [("study".to_owned(), json!(name))].into_iter().chain(arguments).chain(options);
        keys.filter(|(_, value)| !unset.contains(value)).collect()
    }

    /// The text of an experiment file.
    ///
    /// # Errors
    /// If a whole number is beyond what TOML holds.
    pub fn to_toml(&self) -> Result<String> {
        toml::to_string(&self.to_keys())
            .map_err(|error| Error::invalid_input(format!("{error}; use a number below 2^63")))
    }
}
