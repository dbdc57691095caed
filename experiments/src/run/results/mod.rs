//! Writes the files of a finished run, and renders its report from them.

mod tables;

use crate::{Experiment, command};
use itertools::{Itertools, chain};
use serde_json::{Value as Json, json};
use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};
use tiltyard_analysis::MatchTable;
use tiltyard_core::{Error, Result};
use tiltyard_reports::{Finding, Page, Verdict};
use tiltyard_runner::{Folder, Matches, Plan};
use tiltyard_studies::{context::StudyContext, result::StudyResult, say};

pub(crate) const EXPERIMENT_FILE: &str = "experiment.toml";
const PAGE_FILE: &str = "report.json";
const PLANS_FILE: &str = "plans.json";
const SUMMARY_FILE: &str = "summary.json";

/// A finished run.
#[derive(Clone, Debug)]
pub struct Run {
    /// The path of the run directory.
    pub folder: PathBuf,
    /// The content of `summary.json`.
    pub summary: Json,
    /// The content of the report, as stored in `report.json`.
    pub page: Page,
}

impl Run {
    /// Whether any expectation has the verdict `problem`.
    pub fn has_failed_expectation(&self) -> bool {
        let mut expectations = self.summary["expectations"].as_array().into_iter().flatten();
        expectations.any(|expectation| expectation["verdict"] == json!(Verdict::Problem))
    }

    /// Returns the path of the run's `report.html`.
    pub fn report(&self) -> PathBuf {
        self.folder.join("report.html")
    }

    /// Returns the path of the run's `replay.html`, if the run is a single match that the viewer can show.
    pub fn get_replay_path(&self) -> Option<PathBuf> {
        self.summary["replay"].is_string().then(|| self.folder.join("replay.html"))
    }

    /// Reads the rounds of a finished run. Their rows, in order, are the rows of `matches.parquet`.
    ///
    /// # Errors
    /// If `plans.json` is missing or corrupt.
    pub fn read_rounds(directory: &Folder) -> Result<Vec<Matches>> {
        let plans: Vec<Plan> = Folder::read_json(directory.path(), PLANS_FILE)?;
        Ok(plans.into_iter().map(|plan| Matches::new(plan, directory.journal())).collect())
    }
}

/// Formats the findings and the report's path.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\nReport: {}", tiltyard_reports::terminal(&self.page).trim_end(), self.report().display())?;
        self.get_replay_path().map_or(Ok(()), |path| write!(f, "\nReplay: {}", path.display()))
    }
}

/// Renders a finished run's report again, and adds the table of estimates if the run predates it.
///
/// It plays no match and starts no program.
///
/// # Errors
/// If `directory` is not a finished run, or cannot be written.
pub fn report(directory: &Path, with_png: bool) -> Result<Run> {
    let _lock = Folder::open(directory)?;
    let summary = Folder::read_json(directory, SUMMARY_FILE)?;
    let page = Folder::read_json(directory, PAGE_FILE)?;
    write_report(directory, &page, with_png)?;
    let run = Run { folder: directory.to_owned(), summary, page };
    run.write_missing_estimates()?;
    Ok(run)
}

fn write_report(directory: &Path, page: &Page, with_png: bool) -> Result<()> {
    let files =
        tiltyard_reports::draw(page, with_png).map_err(|error| Error::io(error.to_string()).with_source(error))?;
    files.iter().try_for_each(|(name, content)| Folder::write(directory, name, content))
}

/// Writes every result file of a study, and marks the run directory finished.
pub(super) fn write_results(
    experiment: &Experiment,
    context: &StudyContext,
    mut result: StudyResult,
    directory: Folder,
    with_png: bool,
) -> Result<Run> {
    let path = directory.path().to_owned();
    // `finish` moves the staged files into place, so a failure here leaves an earlier finished run intact.
    let staging_directory = directory.create_staging_directory()?;
    Folder::write(&staging_directory, EXPERIMENT_FILE, experiment.to_toml()?.as_bytes())?;
    let study_name = experiment.study.to_keys().0;
    let table = MatchTable::from_rounds(context.rounds())?;
    let round_names =
        (0..context.rounds().len()).map(|index| context.get_round_name(index).unwrap_or(&study_name)).collect_vec();
    Folder::write_with(&staging_directory, tables::MATCHES_FILE, |file| table.write_parquet(&round_names, file))?;
    write_plans(&staging_directory, context.rounds(), &round_names)?;
    tables::write_estimates(&staging_directory, &result.build_estimate_frame(&study_name))?;

    let expectations = if experiment.options.shard.is_some() { &[][..] } else { &experiment.options.expect };
    let expectation_findings = (expectations.iter())
        .map(|expectation| {
            expectation.check_measures(&result.measures, expectations.len(), context.count_played_matches())
        })
        .collect::<Result<Vec<_>>>()?;
    let mut fault_counts: BTreeMap<&str, u64> =
        context.setup.players.iter().map(|player| (player.label.as_str(), 0)).collect();
    fault_counts.extend(table.faults().iter().map(|(player, (count, _))| (player.as_str(), *count)));
    let forfeit_findings =
        table.faults().iter().map(|(player, (count, last_fault))| describe_forfeits(player, *count, last_fault));
    let page = Page {
        title: result.title,
        facts: list_facts(context, table.digest()),
        players: context.setup.players.iter().map(|player| player.label.clone()).collect(),
        findings: forfeit_findings.chain(expectation_findings.clone()).chain(result.findings).collect(),
        sections: result.sections,
        command: if expectations.is_empty() {
            command::format_experiment(experiment)
        } else {
            shell_words::join(["tiltyard", "run", &path.join(EXPERIMENT_FILE).to_string_lossy()])
        },
    };
    let mut summary = json!({
        "study": study_name,
        "matches": context.count_played_matches(),
        "digest": table.digest(),
        "play_seconds": context.journal.sum_play_seconds(),
        "metrics": result.measures.collect_estimates(),
        "faults": fault_counts,
        "findings": page.findings,
    });
    for (key, value) in result.summary {
        summary[key] = value;
    }
    if !expectation_findings.is_empty() {
        summary["expectations"] = json!(expectation_findings);
    }
    result.files.iter().try_for_each(|(name, content)| Folder::write(&staging_directory, name, content))?;
    Folder::write_json(&staging_directory, PAGE_FILE, &page)?;
    Folder::write_json(&staging_directory, SUMMARY_FILE, &summary)?;
    write_report(&staging_directory, &page, with_png)?;
    directory.finish()?;
    Ok(Run { folder: path, summary, page })
}

/// Writes each round's plan, with its name under the key `experiment`, which format-1 files lack.
fn write_plans(directory: &Path, rounds: &[Matches], round_names: &[&str]) -> Result<()> {
    let mut plans = rounds.iter().map(|round| json!(round.plan())).collect_vec();
    for (plan, name) in plans.iter_mut().zip(round_names) {
        plan["experiment"] = json!(name);
    }
    Folder::write(directory, PLANS_FILE, Json::Array(plans).to_string().as_bytes())
}

/// Creates the finding for a player's forfeits. `last_fault` may come from the player's program or from the game.
fn describe_forfeits(player: &str, forfeit_count: u64, last_fault: &str) -> Finding {
    let last_fault = tiltyard_reports::sanitize_text(last_fault);
    let evidence = format!(
        "A forfeit scores 0, but is counted apart from defeats. Last fault: {}.",
        last_fault.trim_end().trim_end_matches('.')
    );
    Finding {
        verdict: Some(Verdict::Problem),
        ..Finding::new(format!("{player} forfeited {} of the matches", say::format_count(forfeit_count)), evidence)
    }
}

/// Lists the (name, value) pairs that the report shows under its title.
fn list_facts(context: &StudyContext, digest: &str) -> Vec<(String, String)> {
    let rules = chain!([context.setup.rules.base.clone()], say::format_arguments(&context.setup.rules.set)).join(", ");
    let facts = [
        ("Game", context.setup.arena.name()),
        ("Rules", rules),
        ("Matches", say::format_count(context.count_played_matches())),
        ("Seed", context.setup.seed.to_string()),
        ("Digest", digest.to_owned()),
    ];
    facts.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
