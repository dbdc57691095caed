//! `compare`: plays two sets of rules on the same seeds, and estimates the change in each metric.

mod change;
mod report;

use super::StudyMethod;
use crate::{
    assignments::{self, parse_assignment},
    context::{StudyContext, distribute_seeds},
    result::StudyResult,
    say,
    setup::Setup,
};
use clap::Args;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use std::collections::BTreeMap;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{Control, Result, Value, Values, refuse};
use tiltyard_runner::Bout;

/// The column of the table of estimates that records whether a row is `before` or `after` the patch.
const SIDE_COLUMN: &str = "patch";

/// The arguments of `compare`.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Compare {
    /// The patch: new values of the game's parameters, or of a player's as LABEL.KEY
    #[arg(value_name = "KEY=VALUE", value_parser = parse_assignment)]
    #[serde(with = "assignments")]
    #[schemars(with = "Map<String, Json>")]
    pub patch: Vec<(String, Value)>,
    /// Compare with this rule set or rule file; --set holds there too, unless the file says otherwise
    #[arg(long, value_name = "NAME|FILE")]
    pub to: Option<String>,
}

impl Compare {
    fn apply_patch(&self, setup: &Setup) -> Result<Setup> {
        let Some(to) = &self.to else { return setup.with_values(&self.patch.iter().cloned().collect()) };
        let other = setup.with_rules(Some(to), &Values::new())?;
        let mut retained = setup.get_explicit_values()?;
        retained.retain(|name, _| setup.rules.set.contains_key(name) && !other.rules.set.contains_key(name));
        other.with_values(&retained)?.with_values(&self.patch.iter().cloned().collect())
    }
}

impl StudyMethod for Compare {
    /// Expands a rule file into `patch`, so that the run can be repeated without it.
    fn validate_arguments(&mut self, setup: &Setup) -> Result<()> {
        if self.patch.is_empty() && self.to.is_none() {
            refuse!("there is nothing to compare; give a patch as KEY=VALUE, or other rules with --to");
        }
        if let Some(duplicate) = self.patch.iter().map(|(name, _)| name).duplicates().next() {
            refuse!("the patch sets `{duplicate}` twice; keep one, or use `sweep` to try several values");
        }
        let after = self.apply_patch(setup)?;
        let mut patch = collect_differences(setup, &after)?;
        for assignment @ (name, value) in &self.patch {
            if let Some(declared) = after.find_parameter(name)? {
                patch.insert(declared.name, declared.default);
                continue;
            }
            let value = value.infer_type(name)?;
            let baseline = setup.rules.set.get(name).and_then(Value::as_number);
            if baseline.is_some_and(|baseline| value.as_number() == Some(baseline))
                && let Some(note) = assignments::describe_dropped_zeros(std::slice::from_ref(assignment)).pop()
            {
                refuse!("the patch does not change `{name}`: {note}");
            }
            patch.insert(name.clone(), value);
        }
        self.patch = patch.into_iter().collect();
        self.to = self.to.as_ref().map(|_| after.rules.base);
        Ok(())
    }

    fn compute_default_match_count(&self, _: &Setup) -> Result<u64> {
        Ok(20_000)
    }

    fn plan_rounds(&self, setup: &Setup, match_count: u64) -> Result<Vec<Vec<Bout>>> {
        Ok(vec![distribute_seeds([setup.bouts(0..0)?, self.apply_patch(setup)?.bouts(0..0)?].concat(), 0, match_count)])
    }

    fn compute_result(&self, context: &mut StudyContext) -> Result<StudyResult> {
        let matches = context.get_first_round();
        let baseline_bout_count = context.setup.list_lineups()?.len();
        let get_side = |bout_index: usize| Some(usize::from(bout_index >= baseline_bout_count));
        let mut sides = Measures::from_groups(&matches, 2, get_side)?;
        let after = sides.remove(1);
        let before = sides.remove(0);
        let changes = change::compute_changes(&matches, get_side, &before, &after)?;

        let mut patch: Values = self.patch.iter().cloned().collect();
        let rules = self.to.iter().filter(|to| **to != context.setup.rules.base).map(|to| format!("{to} rules"));
        let description = rules.chain((!patch.is_empty()).then(|| say::format_values(&patch))).join(", ");
        let title = format!("Patch notes: {}", if description.is_empty() { "no change" } else { &description });
        let mut result = StudyResult::new(title, after);
        let build_side_cell = |side: &str| (SIDE_COLUMN.to_owned(), Value::Text(side.to_owned()));
        result.add_measures("compare", [(&Values::from([build_side_cell("before")]), &before)]);
        patch.extend([build_side_cell("after")]);
        result.add_summary_estimates("compare", &patch);
        result.findings = report::build_findings(&changes, context.count_played_matches());
        result.findings.extend(report::describe_unpaired_metrics(&before, &result.measures));
        report::add_changes(&changes, &mut result);
        result.set_summary_key(
            "changes",
            changes.iter().map(|change| (&change.metric.name, change)).collect::<BTreeMap<_, _>>(),
        );
        Ok(result)
    }
}

/// The game's and the players' parameter values in `after` that differ from those in `before`.
fn collect_differences(before: &Setup, after: &Setup) -> Result<Values> {
    let mut values = Values::new();
    for name in before.rules.set.keys().chain(after.rules.set.keys()) {
        let declared = after.find_parameter(name).ok().flatten().map(|parameter| parameter.default);
        let value = after.rules.set.get(name).cloned().or(declared);
        values
            .extend(value.filter(|value| before.rules.set.get(name) != Some(value)).map(|value| (name.clone(), value)));
    }
    for (_, player) in before.players.iter().zip(&after.players).filter(|(old, new)| old != new) {
        if let Control::Bot { set, .. } = &player.control {
            for (key, value) in set {
                let name = format!("{}.{key}", player.label);
                // A player's settings are stored as typed, so take the checked value from the declaration.
                let checked = after.find_parameter(&name)?.map_or_else(|| value.clone(), |parameter| parameter.default);
                values.insert(name, checked);
            }
        }
    }
    Ok(values)
}
