//! Validated parameter values, with typed getters for games and bots.

use crate::{Parameter, Result, Value, Values, refuse};

/// A checked value for every declared parameter.
///
/// The getters panic on a name that was not declared with that type, which is a bug in the calling code and never
/// an input error.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings(Values);

impl Settings {
    /// Validates `overrides`, and fills in the declared defaults.
    ///
    /// # Errors
    /// On an unknown name, a value out of range, or one parameter given under two spellings.
    pub fn new(declared: &[Parameter], overrides: &Values) -> Result<Self> {
        let mut values = Values::new();
        for (name, value) in overrides {
            let parameter = Parameter::find_by_name(declared, name)?;
            if values.insert(parameter.name.clone(), parameter.validate_value(value)?).is_some() {
                refuse!("`{}` is set twice; keep one", parameter.name);
            }
        }
        for parameter in declared {
            values.entry(parameter.name.clone()).or_insert_with(|| parameter.default.clone());
        }
        Ok(Self(values))
    }

    /// All values, by parameter name.
    pub fn values(&self) -> &Values {
        &self.0
    }

    /// The value of the numeric parameter `name`.
    pub fn real(&self, name: &str) -> f64 {
        self.0[name].as_number().unwrap_or_else(|| panic!("`{name}` is not declared as a number"))
    }

    /// The value of the integer parameter `name`.
    pub fn get_integer(&self, name: &str) -> i64 {
        let Value::Whole(integer) = self.0[name] else { panic!("`{name}` is not declared as an integer") };
        integer
    }

    /// The value of the boolean parameter `name`.
    pub fn get_boolean(&self, name: &str) -> bool {
        let Value::Switch(boolean) = self.0[name] else { panic!("`{name}` is not declared as a boolean") };
        boolean
    }

    /// The value of the choice, text or file parameter `name`.
    pub fn get_text(&self, name: &str) -> &str {
        let Value::Text(text) = &self.0[name] else { panic!("`{name}` is not declared as text") };
        text
    }
}
