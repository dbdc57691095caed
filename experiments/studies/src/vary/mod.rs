//! Varied parameters: the `NAME=RANGE` and `NAME=LIST` arguments of studies.

mod list;
mod range;

pub use range::{NumericRange, Spacing};

use crate::{say, setup::Setup};
use itertools::Itertools;
use tiltyard_core::{Parameter, Range, Result, Value, refuse};

/// The maximum number of points in a grid, and so of levels of one variable.
pub const MAX_POINTS: usize = 10_000;
/// The maximum number of variables in a study.
const MAX_VARIABLES: usize = 100;
const SYNTAX: &str = "NAME=LOW..HIGH[:STEPS][:log][:int] or NAME=A,B,C";

/// A parameter and the values that it may take.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// The name as declared.
    pub name: String,
    /// The declaration, with the baseline value as its default. `None` if the arena declares no parameters.
    pub parameter: Option<Parameter>,
    /// The permitted values.
    pub domain: Domain,
}

/// The permitted values of a [`Variable`].
#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    /// Numbers between two inclusive bounds.
    Range(NumericRange),
    /// Distinct values, in the order given.
    List(Vec<Value>),
}

impl Variable {
    /// Parses each argument against the setup's declarations.
    ///
    /// # Errors
    /// If there are no arguments or too many, one is malformed or out of range, or a parameter is repeated.
    pub fn parse_all(arguments: &[String], setup: &Setup) -> Result<Vec<Self>> {
        if arguments.is_empty() {
            refuse!("nothing is varied; expected {SYNTAX}");
        }
        if arguments.len() > MAX_VARIABLES {
            refuse!(LimitExceeded: "{} parameters are over the limit of {MAX_VARIABLES}; vary fewer", arguments.len());
        }
        let variables = arguments.iter().map(|argument| Self::parse(argument, setup)).collect::<Result<Vec<_>>>()?;
        match variables.iter().map(|variable| &variable.name).duplicates().next() {
            Some(duplicate) => refuse!("`{duplicate}` is varied twice; keep one"),
            None => Ok(variables),
        }
    }

    fn parse(argument: &str, setup: &Setup) -> Result<Self> {
        // A player's label may contain `=`, so the values start after the last one.
        let values = Value::split_unquoted(argument, "=").last().unwrap_or_default();
        let name = argument[..argument.len() - values.len()].strip_suffix('=').unwrap_or_default().trim();
        if name.is_empty() {
            refuse!("invalid argument `{argument:.80}`: expected {SYNTAX}");
        }
        let parameter = setup.find_parameter(name)?;
        let name = parameter.as_ref().map_or(name, |declared| &declared.name).to_owned();
        let is_path = parameter.as_ref().is_some_and(|declared| declared.range == Range::File);
        let domain = if !is_path && Value::split_unquoted(values, "..").nth(1).is_some() {
            Domain::Range(NumericRange::parse(&name, values, parameter.as_ref())?)
        } else {
            Domain::List(list::parse_list(&name, values, parameter.as_ref())?)
        };
        Ok(Self { name, parameter, domain })
    }

    /// The name with its unit, for an axis or a table.
    pub fn format_label(&self) -> String {
        say::format_axis_label(&self.name, self.parameter.as_ref().map_or("", |declared| &declared.unit))
    }

    /// The spacing of a range. A list is linear.
    pub fn get_spacing(&self) -> Spacing {
        match &self.domain {
            Domain::Range(range) => range.spacing,
            Domain::List(_) => Spacing::Linear,
        }
    }

    /// The values on a grid.
    pub fn compute_levels(&self) -> Vec<Value> {
        match &self.domain {
            Domain::Range(range) => range.compute_levels(),
            Domain::List(values) => values.clone(),
        }
    }
}

/// Advice on passing `values`, a comma-separated list, as text through a shell.
fn format_quoting_advice(name: &str, values: &str) -> String {
    const MAX_LISTED_ITEMS: usize = 12;
    let quote_item = |item: &str| format!("\"{:.80}\"", Value::parse(item).to_string());
    let mut items = Value::split_unquoted(values, ",").filter(|item| !item.trim().is_empty()).map(quote_item);
    let listed = items.by_ref().take(MAX_LISTED_ITEMS).join(",");
    let ellipsis = if items.next().is_some() { ",…" } else { "" };
    format!(
        "for text, write '{name}={listed}{ellipsis}' (the single quotes stop the shell from removing the double quotes)"
    )
}
