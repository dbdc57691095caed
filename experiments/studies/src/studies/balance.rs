//! `balance`: plays the round robin, and then evaluates each audit question.

use super::StudyMethod;
use crate::{
    audit::{Audited, Band, Hearing, Question, fairness, skill, strategies},
    context::{StudyContext, distribute_seeds},
    result::StudyResult,
    setup::Setup,
    shared::standings,
    target::Target,
};
use clap::Args;
use itertools::{Itertools, izip};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tiltyard_analysis::measure::Measures;
use tiltyard_core::{Error, Result, Values, refuse};
use tiltyard_runner::Bout;

/// The `experiment` column of the round robin's matches and estimates.
const ROUND_ROBIN: &str = "round_robin";

/// The arguments of `balance`.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Balance {
    /// Change a band that findings are judged by, as NAME=LOW..HIGH; repeatable; see `list bands`
    #[arg(long = "band", value_name = "NAME=BAND")]
    pub bands: Vec<String>,
    /// A rung of the skill ladder, the weakest player first; repeatable [default: a search bot's budgets]
    #[arg(long, value_name = "PLAYER")]
    pub ladder: Vec<String>,
}

/// The `balance` study for one arena.
pub(super) struct Audit<'a> {
    pub arguments: &'a Balance,
    pub arena: &'a dyn Audited,
}

impl Balance {
    /// Lists every band that the audit of `setup` tests against.
    ///
    /// # Errors
    /// If the arena rejects `setup`.
    pub fn list_bands(&self, setup: &Setup, arena: &dyn Audited) -> Result<Vec<Band>> {
        Audit { arguments: self, arena }.collect_bands(setup)
    }
}

impl Audit<'_> {
    fn build_questions(&self, setup: &Setup) -> Result<Vec<Box<dyn Question>>> {
        let mut questions: Vec<Box<dyn Question>> = Vec::new();
        // If players are fixed to their sides, they are not alternative strategies, and the seats need not be even.
        if setup.arena.seating(&setup.rules)?.rotates {
            questions.push(Box::new(strategies::StrategyQuestion));
            questions.push(Box::new(fairness::FairnessQuestion));
            questions.push(Box::new(skill::SkillQuestion::new(
                setup,
                self.arena.get_default_match_counts().skill,
                &self.arguments.ladder,
            )?));
        } else if !self.arguments.ladder.is_empty() {
            refuse!(
                "--ladder does not apply to this game, whose players are fixed sides with no skill to rank; omit it"
            );
        }
        questions.extend(self.arena.questions(setup)?);
        Ok(questions)
    }

    /// Plans the rounds of a default audit: the round robin, and then one round for each question.
    fn plan_default_rounds(&self, setup: &Setup) -> Result<Vec<Vec<Bout>>> {
        let round_robin = setup
            .list_matchups()?
            .into_iter()
            .map(|players| setup.create_bout(players, 0..0))
            .collect::<Result<_>>()?;
        let mut round_robin = distribute_seeds(round_robin, 0, self.arena.get_default_match_counts().round_robin);
        round_robin.iter_mut().for_each(|bout| bout.fixture.detailed = true);
        [Ok(round_robin)]
            .into_iter()
            .chain(self.build_questions(setup)?.iter().map(|question| question.plan_bouts(setup)))
            .collect()
    }

    /// Collects the bands of all questions, without duplicates.
    fn collect_bands(&self, setup: &Setup) -> Result<Vec<Band>> {
        Ok(self
            .build_questions(setup)?
            .iter()
            .flat_map(|question| question.bands())
            .unique_by(|band| band.name)
            .collect())
    }

    fn parse_overrides(&self) -> Result<Vec<Target>> {
        let parse_band = |text: &String| match text.parse::<Target>()? {
            band if band.low < band.high => Ok(band),
            _ => refuse!(
                "invalid --band value `{text}`: expected a range, not one value; write NAME=LOW..HIGH, where one \
                 bound may be omitted"
            ),
        };
        self.arguments.bands.iter().map(parse_band).collect()
    }
}

impl StudyMethod for Audit<'_> {
    fn validate_arguments(&mut self, setup: &Setup) -> Result<()> {
        let band_names: Vec<&str> = self.collect_bands(setup)?.iter().map(|band| band.name).collect();
        match self.parse_overrides()?.iter().find(|target| !band_names.contains(&target.name.as_str())) {
            Some(unknown) => Err(Error::unknown_name("band", &unknown.name, band_names)),
            None => Ok(()),
        }
    }

    fn compute_default_match_count(&self, setup: &Setup) -> Result<u64> {
        Ok(self.plan_default_rounds(setup)?.iter().map(|bouts| count_matches(bouts)).sum())
    }

    fn plan_rounds(&self, setup: &Setup, matches: u64) -> Result<Vec<Vec<Bout>>> {
        let mut rounds = self.plan_default_rounds(setup)?;
        let default_total = u128::from(self.compute_default_match_count(setup)?);
        let scale_seeds = |seeds: u64| (u128::from(seeds) * u128::from(matches)).div_ceil(default_total) as u64;
        for bout in rounds.iter_mut().flatten() {
            let start = scale_seeds(bout.seeds.start);
            bout.seeds = start..start + scale_seeds(bout.seeds.end - bout.seeds.start);
        }
        Ok(rounds)
    }

    fn compute_result(&self, context: &mut StudyContext) -> Result<StudyResult> {
        let questions = self.build_questions(&context.setup)?;
        context.name_round(0, ROUND_ROBIN);
        for (index, question) in questions.iter().enumerate() {
            context.name_round(index + 1, question.get_experiment_name());
        }
        let setup = &context.setup;
        let round_robin = &context.get_first_round();
        let measures = &Measures::from_matches(round_robin)?;
        let overrides = &self.parse_overrides()?;
        let default_counts = self.plan_default_rounds(setup)?.iter().map(|bouts| count_matches(bouts)).collect_vec();
        let default_total = default_counts.iter().sum::<u64>() as f64;
        let band_count = questions.iter().map(|question| question.bands().len()).sum();
        let mut result = StudyResult::new(format!("Balance of {}", setup.arena.name()), measures.clone());
        result.set_summary_key("pairs", standings::serialize_pairs(measures));
        let round_robin_estimates = &result.add_summary_estimates(ROUND_ROBIN, &Values::new());
        for (question, matches, &default_count) in izip!(&questions, &context.rounds()[1..], &default_counts[1..]) {
            // Seed counts are rounded up, so in a small audit a round is larger than `--matches` implies.
            let round_scale = match default_count {
                0 => round_robin.plan().matches() as f64 / default_counts[0].max(1) as f64,
                _ => matches.plan().matches() as f64 / default_count as f64,
            };
            question.answer(&mut Hearing {
                setup,
                round_robin,
                measures,
                matches,
                match_count_scale: context.requested_match_count as f64 / default_total,
                round_robin_estimates,
                match_count: context.requested_match_count.max((round_scale * default_total) as u64),
                result: &mut result,
                overrides,
                band_count,
            })?;
        }
        result.findings.sort_by_key(|finding| (finding.verdict.is_none(), finding.verdict));
        Ok(result)
    }
}

fn count_matches(bouts: &[Bout]) -> u64 {
    bouts.iter().map(Bout::count_matches).sum()
}
