//! The `list` command: an arena's players, parameters, metrics and rule sets, from their declarations.

use crate::{Host, Options};
use clap::{Args, ValueEnum};
use comfy_table::{Table, presets};
use serde::{Deserialize, Serialize};
use std::fmt;
use tiltyard_core::{BotInfo, BotKind, Metric, Parameter, Result, RuleSet, Value};
use tiltyard_studies::{
    assignments::{self, parse_assignment},
    audit::Band,
    studies::Balance,
};

/// What to list.
#[derive(Args, Clone, Debug, Deserialize)]
pub struct ListArgs {
    /// What to list
    pub topic: Topic,
    /// The game: conquest, fleet or waves [default: conquest]
    #[arg(long)]
    pub arena: Option<String>,
    /// The rule set or rule file whose values to show
    #[arg(long, value_name = "NAME|FILE")]
    pub rules: Option<String>,
    /// Change a parameter first; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    #[serde(default, with = "assignments")]
    pub set: Vec<(String, Value)>,
}

/// The things that an arena declares.
#[derive(Clone, Copy, Debug, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// The bots, and their parameters
    Players,
    /// What --set changes
    Parameters,
    /// What a run measures
    Metrics,
    /// What --rules takes
    Rules,
    /// What `balance` judges by, and --band changes
    Bands,
}

/// The declarations on one topic.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Listing {
    /// The declarations of the bots.
    Players(Vec<BotInfo>),
    /// The parameters, with their current values as defaults.
    Parameters(Vec<Parameter>),
    /// The declarations of the metrics.
    Metrics(Vec<Metric>),
    /// The rule sets.
    Rules(Vec<RuleSet>),
    /// The audit's bands.
    Bands(Vec<Band>),
}

impl ListArgs {
    /// Gathers the declarations.
    ///
    /// # Errors
    /// On an unknown arena or rule set.
    pub fn collect_listing(&self, host: &Host) -> Result<Listing> {
        let Self { arena, rules, set, .. } = self.clone();
        let (setup, arena) = host.create_setup(&Options { arena, rules, set, ..Options::default() })?;
        Ok(match self.topic {
            Topic::Players => Listing::Players(setup.arena.bots(&setup.rules)?),
            Topic::Parameters => Listing::Parameters(setup.list_parameters()?),
            Topic::Metrics => Listing::Metrics(setup.list_metrics()?),
            Topic::Rules => Listing::Rules(setup.arena.rule_sets()),
            Topic::Bands => Listing::Bands(Balance::default().list_bands(&setup, &*arena)?),
        })
    }
}

impl Listing {
    /// The listing as a table's header and rows.
    pub fn to_cells(&self) -> (&'static [&'static str], Vec<Vec<String>>) {
        match self {
            Self::Players(bots) => {
                let rows = bots.iter().flat_map(|bot| {
                    let kind = if bot.kind == BotKind::Search { "search" } else { "scripted" };
                    let format_parameter = |parameter: &Parameter| {
                        vec![
                            String::new(),
                            format!("{}={}", parameter.name, parameter.default),
                            format!("{} ({})", parameter.help, parameter.range),
                        ]
                    };
                    [vec![bot.name.clone(), kind.into(), bot.help.clone()]]
                        .into_iter()
                        .chain(bot.parameters.iter().map(format_parameter))
                });
                (&["player", "kind and parameters", "what it does"], rows.collect())
            }
            Self::Parameters(parameters) => {
                let format_row = |Parameter { name, unit, range, default, help, .. }: &Parameter| {
                    vec![name.clone(), format!("{default} {unit}").trim().to_owned(), range.to_string(), help.clone()]
                };
                (&["parameter", "value", "accepts", "what it does"], parameters.iter().map(format_row).collect())
            }
            Self::Metrics(metrics) => {
                let format_row = |metric: &Metric| {
                    let name = format!("{}{}", metric.name, if metric.per_seat { ".PLAYER" } else { "" });
                    vec![name, metric.unit.clone(), metric.help.clone()]
                };
                (&["metric", "unit", "what it counts"], metrics.iter().map(format_row).collect())
            }
            Self::Bands(bands) => {
                let format_row = |band: &Band| vec![band.name.to_owned(), band.to_string(), band.help.to_owned()];
                (&["band", "healthy", "what it judges"], bands.iter().map(format_row).collect())
            }
            Self::Rules(sets) => {
                (&["rules", "what they are"], sets.iter().map(|set| vec![set.name.clone(), set.help.clone()]).collect())
            }
        }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (header, rows) = self.to_cells();
        if rows.is_empty() {
            return f.write_str("This game declares none: any name is passed on to it.");
        }
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
        table.set_content_arrangement(comfy_table::ContentArrangement::Dynamic).set_width(120);
        f.write_str(&table.trim_fmt())
    }
}
