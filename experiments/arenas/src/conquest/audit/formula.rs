//! Exact properties of the fight formula, and statistics of the fights in the round robin.

use super::{build_bin_rows, collect_bins, resolve_game_setup};
use crate::conquest::details::{ADVANTAGE_BINS, Bins, FORCE_RATIO_BINS};
use itertools::{Itertools, iproduct};
use tiltyard_core::conquest::{PlanetGenerator, Ships, SizeFactor};
use tiltyard_core::{MetricKind, Result};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section, Table};
use tiltyard_studies::{
    audit::{Band, Hearing, Question},
    charts::{EstimateRow, Grouping},
    say,
};

const FORMULA_EXPERIMENT: &str = "fight_formula";
const FIGHTS_EXPERIMENT: &str = "fights";

/// The defender count of exact calculations. It is large enough that rounding to whole ships is negligible.
const DEFENDERS: Ships = 100_000;

/// The names of the results of [`select_stat_pairs`].
const STAT_PAIR_NAMES: [&str; 3] = ["best", "middle", "worst"];

const ONE_SHIP_WINS: Band =
    Band::at_most("one_ship_wins", MetricKind::Share, 0.05, "The share of captures that leave one ship");

/// Evaluates `compute_value` at 21 values of `size_factor`, as rows of `metric`.
fn build_curve_rows(metric: &str, compute_value: impl Fn(SizeFactor) -> f64) -> impl Iterator<Item = EstimateRow> {
    (0..=20).map(|step| f64::from(step) / 20.0).map(move |size_factor| {
        EstimateRow::exact(metric, compute_value(SizeFactor::new(size_factor)))
            .with_parameter("size_factor", size_factor)
    })
}

pub fn build_loss_chart(hearing: &mut Hearing<'_>, axis_label: &str) -> Chart {
    let rows = [0.5, 1.5, 2.0, 4.0].into_iter().flat_map(|force_ratio: f64| {
        let compute_loss_ratio = move |formula: SizeFactor| {
            let losses = formula.resolve_fight((force_ratio * f64::from(DEFENDERS)) as Ships, DEFENDERS, 1, 1);
            f64::from(losses.attacker) / f64::from(losses.defender)
        };
        build_curve_rows("formula_loss_ratio", compute_loss_ratio)
            .map(move |row| row.with_parameter("force_ratio", force_ratio))
    });
    let plot = hearing.add_estimates(FORMULA_EXPERIMENT, rows).build_lines(
        "size_factor",
        Axis::new("size_factor", Scale::Linear),
        Axis::new(axis_label, Scale::Log),
        Grouping::by_parameter("force_ratio").with_format(|ratio| format!("{ratio} attackers a defender")),
    );
    let caption = "Exact, with attack equal to defense. The smaller fleet loses, and the larger ones win.";
    Chart::new("size-factor-formula", "Loss ratio against sizeFactor, by the formula", caption, plot)
}

/// Selects the best, the middle and the worst (attack, defense) pair for the attacker.
fn select_stat_pairs(universe: &PlanetGenerator) -> [(u32, u32); 3] {
    let (min_attack, max_attack) = universe.get_attack_range();
    let (min_defense, max_defense) = universe.get_defense_range();
    [
        (max_attack, min_defense),
        (min_attack.midpoint(max_attack), min_defense.midpoint(max_defense)),
        (min_attack, max_defense),
    ]
}

pub fn build_break_even_chart(hearing: &mut Hearing<'_>, universe: &PlanetGenerator) -> Chart {
    let named_pairs = STAT_PAIR_NAMES.into_iter().zip(select_stat_pairs(universe));
    let rows = named_pairs.clone().flat_map(|(name, (attack, defense))| {
        build_curve_rows("break_even_ratio", move |formula| formula.compute_break_even_ratio(attack, defense))
            .map(move |row| row.with_parameter("stats", name))
    });
    let labels = named_pairs.map(|(name, (attack, defense))| (name, format!("attack {attack}, defense {defense}")));
    let plot = hearing.add_estimates(FORMULA_EXPERIMENT, rows).build_lines(
        "size_factor",
        Axis::new("size_factor", Scale::Linear),
        Axis::new("attackers per defender", Scale::Log),
        Grouping::by_parameter("stats").with_labels(labels),
    );
    let caption = "Exact: the force ratio at which an attack just wins, for the best, middle and worst stats.";
    Chart::new("break-even", "Break-even force ratio against sizeFactor", caption, plot)
}

/// Finds the smallest and the largest fleet that defeats [`DEFENDERS`] with a single survivor. Both searches stop at
/// [`Ships::MAX`].
fn find_one_ship_range(formula: SizeFactor, attack: u32, defense: u32) -> (Ships, Ships) {
    let smallest = formula.compute_min_winning_fleet(DEFENDERS, attack, defense);
    let has_one_survivor =
        |attackers: Ships| attackers - formula.resolve_fight(attackers, DEFENDERS, attack, defense).attacker <= 1;
    // Survivors are monotonic in the fleet size, so the upper end is found by adding descending powers of two.
    let add_power = |largest: Ships, exponent| {
        largest.checked_add(Ships::pow(2, exponent)).filter(|&larger| has_one_survivor(larger)).unwrap_or(largest)
    };
    (smallest, (0..Ships::BITS).rev().fold(smallest, add_power))
}

/// Formats a result of [`find_one_ship_range`]. An end at the search's limit is written as a bound.
fn format_ship_range((smallest, largest): (Ships, Ships)) -> String {
    let format_end = |ships: Ships| {
        let qualifier = if ships == Ships::MAX { "at least " } else { "" };
        format!("{qualifier}{}", say::format_count(ships.into()))
    };
    [smallest, largest].into_iter().dedup().map(format_end).join(" to ")
}

/// Adds the finding on captures that leave one ship, and returns the table of break-even ratios.
fn evaluate_formula(hearing: &mut Hearing<'_>) -> Result<Table> {
    let game = resolve_game_setup(hearing.setup)?;
    let formula = game.rules().size_factor;
    let stat_pairs = select_stat_pairs(game.universe());
    let ratios =
        stat_pairs.map(|(attack, defense)| say::format_number(formula.compute_break_even_ratio(attack, defense)));
    let ranges = stat_pairs.map(|(attack, defense)| find_one_ship_range(formula, attack, defense));
    let observed_share = hearing.measures.get("one_ship_wins");
    let judgement = hearing.judge(&ONE_SHIP_WINS, observed_share.as_slice());
    let observation =
        observed_share.map(|share| format!(" In play, {} of captures leave one ship.", say::format_share(share)));
    let (attack, defense) = stat_pairs[2];
    let defenders = say::format_count(DEFENDERS.into());
    let title = judgement.pick(
        format!("An attack needs {} to {} ships a defender, by the planets' stats", ratios[0], ratios[2]),
        "Too many captures leave a single ship",
        "Cannot tell whether too many captures leave a single ship",
    );
    let result = match ranges[2] {
        (Ships::MAX, _) => format!("no fleet under {} ships wins", say::format_count(Ships::MAX.into())),
        range => format!("every fleet of {} ships wins and keeps just one", format_ship_range(range)),
    };
    let evidence = format!(
        "Exact, at sizeFactor {}. Against {defenders} defenders, with attack {attack} and defense {defense}, {result}.{}",
        formula.to_fraction(),
        observation.unwrap_or_default(),
    );
    hearing.find(Finding {
        advice: judgement.filter_advice("Narrow attack_spread and defense_spread, or lower size_factor."),
        command: Some(format!(
            "tiltyard battle conquest --attackers {} --defenders {DEFENDERS} --attack {attack} --defense {defense} \
             --size-factor {}",
            ranges[2].0,
            formula.to_fraction(),
        )),
        chart: Some("break-even".into()),
        ..judgement.finding(title, evidence)
    });
    let rows = stat_pairs.iter().zip(ratios).zip(ranges).map(|(((attack, defense), ratio), range)| {
        vec![attack.to_string(), defense.to_string(), ratio, format_ship_range(range)]
    });
    Ok(Table::new(
        format!("Attacks on {defenders} defenders at sizeFactor {}", formula.to_fraction()),
        ["attack", "defense", "break-even ratio", "winning fleets that keep one ship"],
        rows,
    ))
}

/// Builds a chart of the loss ratio and one of attack success, for each way of binning the round robin's fights.
fn build_histogram_charts(hearing: &mut Hearing<'_>) -> Vec<Chart> {
    let binnings: [(&str, &str, Bins); 2] =
        [("force", "attackers per defender", FORCE_RATIO_BINS), ("edge", "attack minus defense", ADVANTAGE_BINS)];
    let metrics = [
        ("losses", "Losses", Axis::new("attackers lost per defender lost", Scale::Log).guided("even trade", 1.0, 1.0)),
        ("success", "Attack success", Axis::new("attacks that succeed", Scale::Percent)),
    ];
    iproduct!(binnings, metrics)
        .map(|((key, description, bins), (metric, title, axis))| {
            let histogram = format!("{metric}_by_{key}");
            let estimates = collect_bins(hearing.measures, &histogram, bins.iter().map(|bin| bin.1));
            let data = hearing.add_estimates(FIGHTS_EXPERIMENT, build_bin_rows(&histogram, &estimates));
            Chart::new(
                format!("{metric}-by-{key}"),
                format!("{title} by {description}"),
                format!("Fights between players in the field, grouped by {description}."),
                data.build_bars(Grouping::by_parameter("bin"), Grouping::single("all attacks"), axis),
            )
        })
        .collect()
}

/// Reports the formula's break-even ratios, and the outcomes of the round robin's fights.
pub struct FightQuestion;

impl Question for FightQuestion {
    fn get_experiment_name(&self) -> &str {
        FIGHTS_EXPERIMENT
    }

    fn bands(&self) -> Vec<Band> {
        vec![ONE_SHIP_WINS]
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        let tables = vec![evaluate_formula(hearing)?];
        let charts = build_histogram_charts(hearing);
        hearing.add_section(Section { tables, ..Section::new("Fights", "", charts) });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_ship_range_matches_the_contract() {
        let formula = SizeFactor::new(0.5);
        assert_eq!(find_one_ship_range(formula, 10_000, 4000), (52_470, 55_826));
        assert_eq!(find_one_ship_range(formula, 4000, 10_000), (179_129, 190_587));
    }

    #[test]
    fn one_ship_range_beyond_the_largest_fleet_is_a_bound() {
        let range = find_one_ship_range(SizeFactor::new(0.0), 1, 70_000);
        assert_eq!(format_ship_range(range), "at least 4,294,967,295");
    }
}
