//! `tune`: searches for parameter values that meet targets, and confirms them on fresh seeds.

mod confirmation;

use super::{
    StudyMethod,
    exploit::{self, Adaptation, Exploit},
};
use crate::{
    context::StudyContext,
    result::StudyResult,
    say,
    setup::Setup,
    shared::{
        search::{Search, describe_values_at_bounds},
        space::ParameterSpace,
        standings,
    },
    target::Target,
    vary::Domain,
};
use clap::Args;
use confirmation::{Confirmation, select_by_attainment};
use itertools::{Itertools, chain};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tiltyard_core::{Result, Value, Values, refuse};
use tiltyard_input::RuleFile;
use tiltyard_reports::{Finding, Section, Table};
use tiltyard_stats::Attainment;

/// The name of the tuned rule file in the run directory.
const RULE_FILE: &str = "tuned.toml";
/// The confirmation uses the match budget divided by this number.
const CONFIRMATION_DIVISOR: u64 = 5;
/// The maximum number of targets. The search fits a model for each, so its time grows with their number.
const MAX_TARGETS: usize = 32;
/// The prefix of the experiment names of the exploit search in `--adapt`.
const ADAPTATION_PREFIX: &str = "adaptation_";

/// The arguments of `tune`.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tune {
    /// The parameters, each NAME=LOW..HIGH[:STEPS][:log] or NAME=A,B,C; a player's is LABEL.KEY
    #[arg(value_name = "NAME=RANGE")]
    pub vary: Vec<String>,
    /// What a metric should be, as METRIC=VALUE or METRIC=LOW..HIGH; repeatable
    #[arg(long = "target", value_name = "METRIC=VALUE")]
    pub targets: Vec<String>,
    /// Then let the players adapt, on half of the matches, and see whether the balance survives
    #[arg(long)]
    pub adapt: bool,
}

impl Tune {
    fn parse_targets(&self, setup: &Setup) -> Result<Vec<Target>> {
        let targets = self.targets.iter().map(|text| text.parse()).collect::<Result<Vec<Target>>>()?;
        if !(1..=MAX_TARGETS).contains(&targets.len()) {
            refuse!(
                "expected 1 to {MAX_TARGETS} targets, not {}; give each as --target METRIC=VALUE or \
                 --target METRIC=LOW..HIGH",
                targets.len()
            );
        }
        if let Some(duplicate) = targets.iter().map(|target| &target.name).duplicates().next() {
            refuse!("`{duplicate}` has two targets; keep one, or give a band as LOW..HIGH");
        }
        targets.iter().try_for_each(|target| setup.check_metric(&target.name))?;
        Ok(targets)
    }
}

impl StudyMethod for Tune {
    fn validate_arguments(&mut self, setup: &Setup) -> Result<()> {
        ParameterSpace::parse(&self.vary, setup)?;
        self.parse_targets(setup)?;
        if self.adapt {
            Exploit::default().validate_arguments(setup).map_err(|error| error.with_context("--adapt"))?;
        }
        Ok(())
    }

    fn compute_default_match_count(&self, _: &Setup) -> Result<u64> {
        Ok(if self.adapt { 40_000 } else { 20_000 })
    }

    fn compute_result(&self, context: &mut StudyContext) -> Result<StudyResult> {
        let setup = context.setup.clone();
        let space = ParameterSpace::parse(&self.vary, &setup)?;
        let targets = self.parse_targets(&setup)?;
        let search = Search { setup: &setup, space: &space, targets: &targets, player: None, experiment: "search" };
        let phase_count = 1 + u64::from(self.adapt);
        let budget = context.requested_match_count / phase_count;
        let min_budget = CONFIRMATION_DIVISOR * search.count_matches_per_seed()?;
        if budget < min_budget {
            refuse!(
                "{} matches are too few to search and confirm; give --matches {} or more",
                context.requested_match_count,
                min_budget * phase_count
            );
        }
        let confirmation_budget = budget / CONFIRMATION_DIVISOR;
        let search_result = search.run_trials(context, budget - confirmation_budget, confirmation_budget)?;
        let best = &search_result.best;
        let tuned = setup.with_values(best)?;
        let remaining_budget = budget.saturating_sub(context.count_played_matches());
        let confirmation = Confirmation::play_round(context, "confirmation", &tuned, &targets, remaining_budget)?;

        let mut result =
            StudyResult::new(format!("Tuning of {}", say::format_list(best.keys())), confirmation.measures.clone());
        let trials = result.add_estimates("search", search_result.trial_rows.clone());
        result.add_summary_estimates("confirmation", best);
        result.findings.push(build_finding(&setup, &space, best, &confirmation, context.requested_match_count));
        let text = "The answer was fixed first, and then played on seeds that the search never saw.";
        let tables = vec![build_parameter_table(&space, best), confirmation.build_table()];
        result.sections = vec![
            Section { tables, ..Section::new("The answer", text, Vec::new()) },
            Section::new("The search", "", search_result.build_charts(&trials, &targets, &confirmation.measures)),
            standings::build_metric_section(&confirmation.measures),
        ];
        let set = setup.rules.set.clone().into_iter().chain(best.clone()).collect();
        let rules = RuleFile { extends: Some(setup.rules.base.clone()), set };
        result.files.push((RULE_FILE.to_owned(), rules.to_toml().into_bytes()));
        result.set_summary_key("best", best);
        result.set_summary_key("at_range_end", space.find_values_at_bounds(best));
        result.set_summary_key("confirmed", confirmation.collect_estimates());
        result.set_summary_key("verdict", confirmation.get_attainment());
        result.set_summary_key("rule_file", RULE_FILE);
        if self.adapt {
            test_adaptation(context, &tuned, &targets, &confirmation, &mut result)?;
        }
        Ok(result)
    }
}

fn build_finding(
    setup: &Setup,
    space: &ParameterSpace,
    best: &Values,
    confirmation: &Confirmation<'_>,
    run_match_count: u64,
) -> Finding {
    let attainment = confirmation.get_attainment();
    let values = say::format_values(best);
    let titles = [
        format!("The targets are met at {values}"),
        format!("The targets were not met; the best trade-off found is {values}"),
        format!("Cannot tell whether the targets are met at {values}"),
    ];
    let has_steps = (space.variables.iter())
        .any(|variable| matches!(variable.domain, Domain::Range(range) if range.step_count.is_some()));
    let not_met_advice = format!(
        "{} the ranges, or let another parameter vary; `sensitivity` shows which ones matter.",
        if has_steps { "Use more steps, widen" } else { "Widen" }
    );
    let advice = [None, Some(not_met_advice), Some(confirmation.format_advice(run_match_count))];
    let evidence = format!(
        "{}{} The run directory has these rules as {RULE_FILE}, for --rules.",
        confirmation.format_results(),
        describe_values_at_bounds(&space.find_values_at_bounds(best))
    );
    Finding {
        verdict: Some(confirmation.get_verdict()),
        advice: select_by_attainment(attainment, advice),
        command: Some(setup.format_command(chain!(["compare".to_owned()], say::format_arguments(best)))),
        ..Finding::new(select_by_attainment(attainment, titles), evidence)
    }
}

fn build_parameter_table(space: &ParameterSpace, best: &Values) -> Table {
    let rows = space.variables.iter().zip(&space.baseline).map(|(variable, baseline)| {
        let baseline = baseline.as_ref().map_or("unknown".to_owned(), Value::to_label);
        vec![variable.format_label(), baseline, best[&variable.name].to_label()]
    });
    Table::new("Parameters", ["Parameter", "Today", "Tuned"], rows)
}

/// Runs an exploit search under the `tuned` rules, and measures the targets again with the player that gained most.
fn test_adaptation(
    context: &mut StudyContext,
    tuned: &Setup,
    targets: &[Target],
    before: &Confirmation<'_>,
    result: &mut StudyResult,
) -> Result<()> {
    const EXPERIMENT: &str = "after_adaptation";
    let budget = context.requested_match_count.saturating_sub(context.count_played_matches() + before.match_count);
    let adaptations = Exploit::default().adapt_players(context, ADAPTATION_PREFIX, tuned, budget)?;
    let compute_gain = |adaptation: &Adaptation| adaptation.score.value - adaptation.before.value;
    let best_index = adaptations.iter().map(compute_gain).position_max_by(f64::total_cmp).unwrap_or_default();
    let best = &adaptations[best_index];
    let adapted = tuned.with_values(&best.params)?;
    let after = Confirmation::play_round(context, EXPERIMENT, &adapted, targets, before.match_count)?;
    let titles = match before.get_attainment() {
        Attainment::NotMet => {
            ["The targets are met", "The targets are still not met", "Cannot tell whether the targets are met"]
        }
        _ => ["The balance survives", "The balance does not survive", "Cannot tell whether the balance survives"],
    };
    let not_met_advice = "Tune again, with the adapted player in the field.".to_owned();
    let advice = [None, Some(not_met_advice), Some(after.format_advice(context.requested_match_count))];
    result.findings.push(Finding {
        verdict: Some(after.get_verdict()),
        advice: select_by_attainment(after.get_attainment(), advice),
        command: Some(adapted.format_command(["tournament"])),
        chart: Some("adaptations".into()),
        ..Finding::new(
            format!("{} when {} adapts", select_by_attainment(after.get_attainment(), titles), best.label),
            format!("{} {}", best.format_result(), after.format_results()),
        )
    });
    let data = exploit::add_adaptation_estimates(&adaptations, ADAPTATION_PREFIX, result);
    result.add_measures(EXPERIMENT, [(&best.params, &after.measures)]);
    result.sections.insert(1, exploit::build_section(&adaptations, &data));
    let summary = json!({
        "player": best.label,
        "confirmed": after.collect_estimates(),
        "verdict": after.get_attainment(),
        "adaptations": adaptations,
    });
    result.set_summary_key("adapt", summary);
    Ok(())
}
