//! From an experiment to its plan, with every check that needs no match.

use crate::{Experiment, Options};
use std::{collections::BTreeSet, sync::Arc};
use tiltyard_core::{Result, refuse};
use tiltyard_runner::{Bout, FORMAT, Manifest, Plan};
use tiltyard_studies::{assignments::describe_dropped_zeros, audit::Audited, say, setup::Setup};
use xxhash_rust::xxh3::xxh3_64;

const MAX_MATCHES: u64 = 1_000_000_000;

/// An experiment that is ready to play.
pub(super) struct PreparedRun {
    /// With its defaults expanded, so that it means the same later and elsewhere.
    pub experiment: Experiment,
    pub setup: Setup,
    pub arena: Arc<dyn Audited>,
    /// The identity of its run directory.
    pub manifest: Manifest,
    /// The study's plan, or a shard's part of it. Empty if the study chooses its matches as it goes.
    pub rounds: Vec<Vec<Bout>>,
    /// For a shard, the plan of the whole experiment.
    pub unsharded_plan: Option<Plan>,
    /// Remarks on how the arguments were read.
    notes: Vec<String>,
}

impl PreparedRun {
    pub fn new(experiment: &Experiment, setup: Setup, arena: Arc<dyn Audited>) -> Result<Self> {
        let Options { matches, shard, expect, .. } = experiment.options.clone();
        let notes =
            if setup.arena.accepts_any_name() { describe_dropped_zeros(&experiment.options.set) } else { Vec::new() };
        let mut study = experiment.study.clone();
        study.validate_arguments(&setup, &*arena)?;
        let matches = matches.map_or_else(|| study.to_method(&*arena).compute_default_match_count(&setup), Ok)?;
        if !(1..=MAX_MATCHES).contains(&matches) {
            refuse!("--matches must be from 1 to {}, not {matches}", say::format_count(MAX_MATCHES));
        }
        if setup.seed > i64::MAX as u64 {
            refuse!("--seed must be below 2^63, not {}", setup.seed);
        }
        let mut rounds = study.to_method(&*arena).plan_rounds(&setup, matches)?;
        let unsharded_plan = shard.map(|_| Plan { seed: setup.seed, bouts: rounds.concat() });
        match shard {
            // Without a plan, no bout has yet checked the rules together with the players.
            None if rounds.is_empty() => drop(setup.bouts(0..0)?),
            None => {}
            Some(_) if rounds.is_empty() => {
                refuse!("this study chooses its matches as it goes, so it cannot be sharded; leave out --shard")
            }
            Some(shard) => {
                rounds = vec![rounds.concat()];
                shard.restrict_bouts(&mut rounds[0]);
            }
        }
        for expectation in &expect {
            setup.check_metric(&expectation.to_target()?.name)?;
        }
        let experiment = Experiment {
            study,
            options: Options { matches: Some(matches), shard, expect, ..Options::from_setup(&setup) },
        };
        let mut identity = experiment.to_keys();
        identity.retain(|key, _| !["matches", "shard", "directory", "time_limit", "expect"].contains(&key.as_str()));
        let manifest = Manifest {
            format: FORMAT,
            experiment: format!("{:016x}", xxh3_64(serde_json::Value::Object(identity).to_string().as_bytes())),
            engine: setup.arena.version(),
            files: setup.hash_rule_files()?,
            programs: setup.programs,
            shard,
            sample_digest: None,
            matches,
            finished: false,
        };
        Ok(Self { experiment, setup, arena, manifest, rounds, unsharded_plan, notes })
    }

    /// The planned match count, or the maximum for a study with no plan.
    pub fn count_matches(&self) -> u64 {
        if self.rounds.is_empty() {
            self.manifest.matches
        } else {
            self.rounds.iter().flatten().map(Bout::count_matches).sum()
        }
    }

    /// Describes what will be played, and which programs will start.
    pub fn describe_plan(&self) -> String {
        let setup = &self.setup;
        let study = self.experiment.study.to_keys().0;
        let arena = setup.arena.name();
        let rules = &setup.rules.base;
        let qualifier = if self.rounds.is_empty() { "up to " } else { "" };
        let matches = say::format_match_count(self.count_matches());
        let first_round_players = self.rounds.first().into_iter().flatten().flat_map(|bout| &bout.fixture.players);
        let seated: BTreeSet<&String> = first_round_players.map(|player| &player.label).collect();
        let labels = setup.players.iter().map(|player| &player.label);
        let players = say::format_list(labels.filter(|label| seated.is_empty() || seated.contains(label)));
        let mut text = format!("{study}: {qualifier}{matches} of {arena} ({rules} rules), with {players}");
        for command in setup.list_commands() {
            text += &format!("\nStarting the program: {}", tiltyard_reports::sanitize_text(command));
        }
        for note in &self.notes {
            text += &format!("\n{note}");
        }
        text
    }
}
