//! The effects of `size_factor`, `attack_spread` and `defense_spread` on fights and win rates.

use super::{build_values, formula, resolve_game_setup};
use std::collections::BTreeMap;
use tiltyard_analysis::measure::get_support;
use tiltyard_core::{Metric, MetricKind, Result, Value};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section, Verdict};
use tiltyard_runner::Bout;
use tiltyard_stats::{Change, Estimate, compute_corrected_confidence};
use tiltyard_studies::{
    audit::{Band, Grid, Hearing, Question},
    charts::{ChartData, EstimateRow, Grouping},
    context::distribute_seeds,
    say,
    setup::Setup,
};

const LOSS_RATIO_LABEL: &str = "loss ratio (attackers lost per defender lost)";

const LEVER_SWING: Band = Band::from_bounds(
    "lever_swing",
    MetricKind::Share,
    -0.15,
    0.15,
    "The move in attack success or in a player's wins, from one end of a lever to the other,",
);

/// The metrics of fights between players, as (name, description).
const FIGHT_METRICS: [(&str, &str); 2] =
    [("loss_ratio", "the attacker's relative losses"), ("attack_success", "the attacker's success")];

/// Builds a finding that is judged by the `changes` in some shares.
///
/// `effect` describes the significant changes that `cause` makes to `subject`. Without any, the title states that there
/// is no clear effect only if the intervals exclude a large one.
fn build_change_finding(
    hearing: &Hearing<'_>,
    changes: &[Estimate],
    [cause, subject]: [&str; 2],
    effect: &str,
    evidence: String,
) -> Finding {
    let judgement = hearing.judge(&LEVER_SWING, changes);
    let suffix = judgement.pick("", "; the swing is too large", "; the swing may be too large");
    let title = match effect {
        "" if judgement.verdict == Verdict::Inconclusive => format!("Cannot tell how a {cause} affects {subject}"),
        "" => format!("A {cause} has no clear effect on {subject}{suffix}"),
        _ => format!("A {cause} {effect}{suffix}"),
    };
    let advice = judgement.filter_advice(
        "The game is sensitive to this parameter: change it in small steps, and check each with `compare`.",
    );
    Finding { advice, ..judgement.finding(title, evidence) }
}

/// Each metric's change from the first level of a parameter to the last, paired by seed.
struct MetricChanges(BTreeMap<String, (Metric, Change)>);

impl MetricChanges {
    /// Estimates the change in `metric`, with an interval that is corrected for `test_count` comparisons.
    fn estimate_change(&self, metric: &str, test_count: usize) -> Option<Estimate> {
        let (metric, change) = self.0.get(metric)?;
        Some(change.estimate_with_confidence(get_support(metric.kind), compute_corrected_confidence(test_count)))
    }

    fn format_change(&self, metric: &str) -> String {
        match self.0.get(metric).zip(self.estimate_change(metric, 1)) {
            Some(((metric, _), change)) => say::format_change(metric.kind, change),
            None => "an unknown amount, as there were no fights".to_owned(),
        }
    }

    /// Returns `raises` or `lowers` if the change in `metric` is significant.
    fn describe_direction(&self, metric: &str, test_count: usize) -> Option<&'static str> {
        let change = self.estimate_change(metric, test_count).filter(|change| !change.covers(0.0))?;
        Some(if change.value > 0.0 { "raises" } else { "lowers" })
    }

    /// Builds the finding on fights between players. `range` describes the parameter's first and last levels.
    fn build_fight_finding(&self, hearing: &Hearing<'_>, cause: &str, range: &str) -> Finding {
        let effects = FIGHT_METRICS.iter().filter_map(|(metric, description)| {
            Some(format!("{} {description}", self.describe_direction(metric, FIGHT_METRICS.len())?))
        });
        let [losses, success] = FIGHT_METRICS.map(|(metric, _)| self.format_change(metric));
        let evidence =
            format!("{range}, on the same maps, the loss ratio moves by {losses} and attack success by {success}.");
        let change = self.estimate_change("attack_success", 1);
        build_change_finding(hearing, change.as_slice(), [cause, "fights"], &say::format_list(effects), evidence)
    }

    /// Adds the changes in the fight metrics and the scores to the table of estimates.
    fn add_estimates(&self, hearing: &mut Hearing<'_>, parameter: &str) {
        let fight_rows = FIGHT_METRICS
            .iter()
            .filter_map(|&(metric, _)| Some(EstimateRow::new(metric, self.estimate_change(metric, 1)?)));
        let score_rows = hearing.setup.players.iter().filter_map(|player| {
            let change = self.estimate_change(&format!("score.{}", player.label), 1)?;
            Some(EstimateRow::new("score", change).with_player(&player.label))
        });
        let rows = fight_rows
            .chain(score_rows)
            .map(|row| row.with_metric_suffix("_change").with_parameter("parameter", parameter));
        hearing.add_estimates(LEVER_SWING.name, rows);
    }
}

/// Adds every metric at each point of `grid` to the table of estimates.
fn add_grid_estimates(hearing: &mut Hearing<'_>, experiment: &str, grid: &Grid) -> Result<ChartData> {
    let measures = grid.measure_points(hearing.matches)?;
    Ok(hearing.add_measures(experiment, grid.points.iter().zip(&measures)))
}

/// Sweeps `size_factor` from 0 to 1.
pub struct SizeFactorQuestion(Grid);

impl SizeFactorQuestion {
    pub fn new(setup: &Setup) -> Result<Self> {
        Grid::parse(&["size_factor=0..1:6".to_owned()], setup).map(Self)
    }

    /// Builds the finding on whose score rises or falls with `size_factor`.
    fn build_score_finding(hearing: &Hearing<'_>, changes: &MetricChanges) -> Finding {
        let labels: Vec<&String> = hearing.setup.players.iter().map(|player| &player.label).collect();
        let describe_players = |(verb, direction)| {
            let has_direction = |label: &&&String| {
                changes.describe_direction(&format!("score.{label}"), labels.len()) == Some(direction)
            };
            let names = say::format_list(labels.iter().filter(has_direction));
            (!names.is_empty()).then(|| format!("{verb} {names}"))
        };
        let effects: Vec<_> =
            [("helps", "raises"), ("hurts", "lowers")].into_iter().filter_map(describe_players).collect();
        let descriptions =
            labels.iter().map(|label| format!("{label} by {}", changes.format_change(&format!("score.{label}"))));
        let evidence =
            format!("From sizeFactor 0 to 1, on the same maps, win rates move: {}.", say::format_list(descriptions));
        let score_changes: Vec<_> =
            labels.iter().filter_map(|label| changes.estimate_change(&format!("score.{label}"), 1)).collect();
        build_change_finding(
            hearing,
            &score_changes,
            ["higher sizeFactor", "who wins"],
            &effects.join(", and "),
            evidence,
        )
    }
}

impl Question for SizeFactorQuestion {
    fn get_experiment_name(&self) -> &str {
        "size_factor"
    }

    fn bands(&self) -> Vec<Band> {
        vec![LEVER_SWING]
    }

    fn plan_bouts(&self, setup: &Setup) -> Result<Vec<Bout>> {
        Ok(distribute_seeds(self.0.create_bouts(setup)?, 0, 4320))
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        let setup = hearing.setup;
        let changes = MetricChanges(self.0.compute_endpoint_changes(hearing.matches, 0)?);
        let command = Some(setup.format_command(["sweep", "size_factor=0..1:11"]));
        let score_finding = Self::build_score_finding(hearing, &changes);
        hearing.find(Finding { command: command.clone(), chart: Some("size-factor-wins".into()), ..score_finding });
        let fight_finding = changes.build_fight_finding(hearing, "higher sizeFactor", "From sizeFactor 0 to 1");
        hearing.find(Finding { command, chart: Some("size-factor-losses".into()), ..fight_finding });

        let estimates = add_grid_estimates(hearing, self.get_experiment_name(), &self.0)?;
        changes.add_estimates(hearing, "size_factor");
        let build_player_lines = |metric: &str, y_axis: Axis| {
            let players = Grouping::by_player().with_order(setup.players.iter().map(|player| &player.label));
            self.0.build_curves(0, &estimates.filter_metric(metric), y_axis, players)
        };
        let charts = vec![
            Chart::new(
                "size-factor-wins",
                "Win rate against sizeFactor",
                "Each player's share of wins against the others, with the same maps at every sizeFactor.",
                build_player_lines("score", Axis::new("share of wins", Scale::Percent)),
            ),
            Chart::new(
                "size-factor-losses",
                "Loss ratio against sizeFactor, in play",
                "Each player's attacks on other players. Bots resize their fleets as the rule changes, so these \
                 curves need not follow the formula's.",
                build_player_lines("loss_ratio", Axis::new(LOSS_RATIO_LABEL, Scale::Linear)),
            ),
            formula::build_loss_chart(hearing, LOSS_RATIO_LABEL),
            formula::build_break_even_chart(hearing, resolve_game_setup(setup)?.universe()),
        ];
        let text = "sizeFactor is the share of a side's damage that grows with its edge in numbers.";
        hearing.add_section(Section::new("sizeFactor", text, charts));
        Ok(())
    }
}

/// Sweeps `attack_spread` and `defense_spread` on a grid.
pub struct SpreadQuestion {
    grid: Grid,
    /// The grid's variables, in the syntax of `sweep`.
    variables: Vec<String>,
    max_spreads: [f64; 2],
}

impl SpreadQuestion {
    const STATS: [&str; 2] = ["attack", "defense"];

    pub fn new(setup: &Setup) -> Result<Self> {
        // With a low mean, a spread of 2 is invalid, because it would make the stat negative on some planets.
        let max_spreads = Self::STATS.map(|stat| {
            let doubled = setup.with_values(&build_values([(&format!("{stat}_spread"), Value::Real(2.0))]));
            if doubled.and_then(|setup| resolve_game_setup(&setup)).is_ok() { 2.0 } else { 1.0 }
        });
        let variables: Vec<_> = Self::STATS
            .iter()
            .zip(max_spreads)
            .map(|(stat, max_spread)| format!("{stat}_spread=0..{max_spread}:3"))
            .collect();
        Ok(Self { grid: Grid::parse(&variables, setup)?, variables, max_spreads })
    }
}

impl Question for SpreadQuestion {
    fn get_experiment_name(&self) -> &str {
        "spreads"
    }

    fn bands(&self) -> Vec<Band> {
        vec![LEVER_SWING]
    }

    fn plan_bouts(&self, setup: &Setup) -> Result<Vec<Bout>> {
        Ok(distribute_seeds(self.grid.create_bouts(setup)?, 0, 2700))
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        let command = Some(hearing.setup.format_command(["sweep", &self.variables[0], &self.variables[1]]));
        let estimates = add_grid_estimates(hearing, self.get_experiment_name(), &self.grid)?;
        for (index, stat) in Self::STATS.iter().enumerate() {
            let range = format!("From {stat}_spread 0 to {}", self.max_spreads[index]);
            let changes = MetricChanges(self.grid.compute_endpoint_changes(hearing.matches, index)?);
            let finding = changes.build_fight_finding(hearing, &format!("wider spread of {stat}"), &range);
            hearing.find(Finding { command: command.clone(), chart: Some("spreads-losses".into()), ..finding });
            changes.add_estimates(hearing, &format!("{stat}_spread"));
        }
        let build_heat_map =
            |metric: &str, axis: Axis| self.grid.build_heat_map(&estimates.filter_full_names([metric]), axis);
        let caption = "Fights between players. A spread of 0 makes all planets alike, and 1 is the real game.";
        let success = build_heat_map("attack_success", Axis::new("attacks that succeed", Scale::Percent));
        let losses = build_heat_map("loss_ratio", Axis::new(LOSS_RATIO_LABEL, Scale::Linear));
        let charts = vec![
            Chart::new("spreads-success", "Attack success by the spreads", caption, success),
            Chart::new("spreads-losses", "Loss ratio by the spreads", caption, losses),
        ];
        hearing.add_section(Section::new("Attack and defense spreads", "", charts));
        Ok(())
    }
}
