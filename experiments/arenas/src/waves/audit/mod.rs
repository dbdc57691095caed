//! The audit of wave combat: the value of each advantage in soldiers, the effect of chance, and the battle's duration.
//!
//! The reference is the break-even force: the number of attackers that wins with probability 0.5. The odds are exact, so
//! the findings have no sampling error and do not depend on the number of matches.

mod advantages;
mod force_size;

use crate::censored::{CensoredEstimate, append_bounds};
use rayon::prelude::*;
use tiltyard_core::{Player, Result, waves::Battle};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section, Verdict};
use tiltyard_studies::{
    audit::{Band, Hearing, Question},
    charts::EstimateRow,
    say,
};

/// The audit solves hundreds of battles, so it limits their defenders, their shots in a wave, and their waves.
const MAX_DEFENDERS: u64 = 5_000;
const MAX_SHOTS: u64 = 200;
const MAX_WAVES: f64 = 500.0;

/// The experiment of the break-even force and of the judged quantities.
const EXPERIMENT: &str = "break_even";

/// The one question of the waves audit, which adds all of its findings.
pub(super) struct WaveQuestion;

impl Question for WaveQuestion {
    fn get_experiment_name(&self) -> &str {
        EXPERIMENT
    }

    fn bands(&self) -> Vec<Band> {
        vec![
            advantages::POINTS_WORTH,
            advantages::ALLY_WORTH,
            advantages::LATE_WORTH,
            force_size::HEADROOM,
            force_size::LUCK,
            force_size::BATTLE_HOURS,
        ]
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        let battle = super::build_battle(&hearing.setup.rules.set)?;
        report_configured_battle(hearing, &battle);
        let max_shots = battle.frontage * battle.attacker.players.max(battle.defender.players);
        let reinforcements: u64 = battle.defender.reinforcements.iter().map(|arrival| arrival.soldiers).sum();
        let defenders = battle.defender.soldiers + reinforcements;
        if defenders > MAX_DEFENDERS || max_shots.min(defenders) > MAX_SHOTS {
            hearing.find(build_size_limit_finding());
            return Ok(());
        }
        let break_even = find_break_even(&battle);
        hearing.add_estimates(EXPERIMENT, [break_even.to_row("break_even_attackers")]);
        if break_even.is_censored() {
            hearing.find(build_search_limit_finding(break_even));
            return Ok(());
        }
        let break_even = break_even.clamped.value;
        let mean_waves = battle.with_attackers(break_even.ceil() as u64).compute_odds().mean_waves;
        if mean_waves > MAX_WAVES {
            hearing.find(build_size_limit_finding());
            return Ok(());
        }
        let mut audit = WaveAudit { hearing, battle, break_even, mean_waves };
        let advantage_charts =
            vec![audit.evaluate_points()?, audit.evaluate_allies()?, audit.evaluate_reinforcements()?];
        let force_size_charts =
            vec![audit.evaluate_randomness()?, audit.evaluate_headroom()?, audit.evaluate_duration()?];
        let text = format!(
            "It takes {} attackers to beat {} defenders half the time. Each thing's worth is how far it moves that \
             break-even force. These odds are computed exactly, so they need no interval.",
            say::format_number(break_even),
            say::format_count(audit.battle.defender.soldiers)
        );
        hearing.add_section(Section::new("What things are worth in soldiers", text, advantage_charts));
        hearing.add_section(Section::new("Luck, numbers and time", "", force_size_charts));
        Ok(())
    }
}

fn build_size_limit_finding() -> Finding {
    let defenders = say::format_count(MAX_DEFENDERS);
    let evidence = format!("It takes up to {defenders} defenders, {MAX_SHOTS} shots a wave and {MAX_WAVES} waves.");
    Finding {
        advice: Some("Audit a smaller battle, or sweep this one.".into()),
        verdict: Some(Verdict::Inconclusive),
        ..Finding::new("This battle is too large for the rest of the audit", evidence)
    }
}

/// Builds the finding for a `break_even` force that is outside the search's range.
fn build_search_limit_finding(break_even: CensoredEstimate) -> Finding {
    if break_even.is_open_above {
        let evidence = format!("Not even {} attackers win half the time.", say::format_count(Battle::MAX_SOLDIERS));
        Finding {
            advice: Some("Lower defender_points, or raise lethality or points_per_percent.".into()),
            verdict: Some(Verdict::Problem),
            ..Finding::new("The defender cannot be beaten", evidence)
        }
    } else {
        let evidence = "The break-even force is at most 1 attacker, so nothing can be measured against it.";
        Finding {
            advice: Some("Raise defenders, or lower attacker_points or attacker_reinforcements.".into()),
            verdict: Some(Verdict::Inconclusive),
            ..Finding::new("A single attacker wins at least half the time", evidence)
        }
    }
}

/// Adds a section with the round robin's results, which are samples of the configured battle.
fn report_configured_battle(hearing: &mut Hearing<'_>, battle: &Battle) {
    let [attackers, defenders] = [&battle.attacker, &battle.defender].map(|side| say::format_count(side.soldiers));
    let format_metric = |name: &str| hearing.measures.get(name).map_or("none".to_owned(), say::amount);
    let format_score = |player: &Player| {
        let score = hearing.measures.get(&format!("score.{}", player.label))?;
        Some(format!("{} scores {}", player.label, say::format_share(score)))
    };
    let text = format!(
        "Over {} sampled battles, {}. A battle kills {} attackers and {} defenders.",
        say::format_count(hearing.round_robin.plan().matches()),
        say::format_list(hearing.setup.players.iter().filter_map(format_score)),
        format_metric("attacker_losses"),
        format_metric("defender_losses"),
    );
    let title = format!("The battle as set: {attackers} attackers against {defenders} defenders");
    hearing.add_section(Section::new(title, text, Vec::new()));
}

/// Finds the number of attackers that wins with probability 0.5, by linear interpolation between whole soldiers. It is
/// a bound if 1 attacker is enough, or if [`Battle::MAX_SOLDIERS`] are not.
fn find_break_even(battle: &Battle) -> CensoredEstimate {
    match battle.find_min_attackers(0.5) {
        None => CensoredEstimate::from_lower_bound(Battle::MAX_SOLDIERS as f64),
        Some(1) => CensoredEstimate::from_upper_bound(1.0),
        Some(attackers) => {
            let [below, above] =
                [attackers - 1, attackers].map(|soldiers| battle.with_attackers(soldiers).compute_odds().attacker_wins);
            CensoredEstimate::from_value(attackers as f64 - (above - 0.5) / (above - below))
        }
    }
}

/// Converts the result of a search for a number of attackers, which is `None` above [`Battle::MAX_SOLDIERS`].
fn convert_attacker_count(attackers: Option<u64>) -> CensoredEstimate {
    match attackers {
        Some(attackers) => CensoredEstimate::from_value(attackers as f64),
        None => CensoredEstimate::from_lower_bound(Battle::MAX_SOLDIERS as f64),
    }
}

/// Exact values or bounds, by the value of an integer parameter.
type Curve = Vec<(u64, CensoredEstimate)>;

fn build_curve_rows(metric: &str, parameter: &str, curve: &Curve) -> Vec<EstimateRow> {
    curve.iter().map(|&(value, result)| result.to_row(metric).with_parameter(parameter, value)).collect()
}

/// Appends to `caption` the points of `curves` that have only a bound, and so are not drawn.
fn append_curve_bounds(caption: &str, parameter: &str, curves: &[&Curve]) -> String {
    let points = curves.iter().copied().flatten().map(|&(value, result)| (format!("at {parameter} {value}"), result));
    append_bounds(caption, points, say::format_number)
}

fn build_linear_axis(label: &str) -> Axis {
    Axis::new(label, Scale::Linear)
}

/// The state that the checks of the waves audit share.
struct WaveAudit<'a, 'b> {
    hearing: &'a mut Hearing<'b>,
    battle: Battle,
    /// The break-even force of `battle`.
    break_even: f64,
    /// The mean number of waves in a battle with the break-even force.
    mean_waves: f64,
}

/// A quantity to judge against a band, and the text of its finding.
struct BandCheck<'a> {
    band: Band,
    quantity: CensoredEstimate,
    /// The name of the quantity, for the title of an inconclusive finding.
    subject: &'a str,
    /// The titles for a quantity below, inside and above the band.
    titles: [&'a str; 3],
    evidence: String,
    /// The advice for a quantity below and above the band.
    advice: [&'a str; 2],
    /// The variable of the suggested `sweep` command.
    sweep_variable: String,
}

impl WaveAudit<'_, '_> {
    /// Evaluates `compute_point` in parallel for each of `values`, which are in ascending order, on a copy of the battle.
    fn compute_curve(
        &self,
        values: impl IntoIterator<Item = u64>,
        compute_point: impl Fn(Battle, u64) -> CensoredEstimate + Sync,
    ) -> Result<Curve> {
        let mut values: Vec<u64> = values.into_iter().collect();
        values.dedup();
        let battle = &self.battle;
        let cancellation = self.hearing.setup.cancellation();
        values
            .into_par_iter()
            .map(|value| cancellation.check_cancelled().map(|()| (value, compute_point(battle.clone(), value))))
            .collect()
    }

    fn mark_break_even(&self, axis: Axis) -> Axis {
        axis.guided("break-even force as set", self.break_even, self.break_even)
    }

    /// Adds the finding and the estimate of `check`, and returns `chart`, to which the finding links.
    fn report_check(&mut self, check: BandCheck<'_>, chart: Chart) -> Chart {
        let BandCheck { band, quantity, subject, titles, evidence, advice, sweep_variable } = check;
        let judgement = self.hearing.judge(&band, &[quantity.to_estimate()]);
        let is_above = usize::from(quantity.clamped.value > self.hearing.resolve_band(&band).high);
        let title = judgement.pick(titles[1], titles[2 * is_above], format!("Cannot tell {subject}"));
        self.hearing.find(Finding {
            advice: judgement.filter_advice(advice[is_above]),
            command: Some(self.hearing.setup.format_command(["sweep", &sweep_variable])),
            chart: Some(chart.id.clone()),
            ..quantity.build_finding(&judgement, title, evidence)
        });
        self.hearing.add_estimates(EXPERIMENT, [quantity.to_row(band.name)]);
        chart
    }
}
