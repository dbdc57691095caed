//! Questions about each unit's combat value relative to its price, and how that depends on the budget.

use super::bisection::find_threshold;
use super::format_command;
use super::sampler::{BattleSampler, TrialContext};
use crate::censored::{CensoredEstimate, append_bounds, build_categories};
use crate::fleet::{SUBSTITUTE_UNITS_NOTE, parameters::get_file_path};
use itertools::Itertools;
use tiltyard_bots::fleet::shift_weight;
use tiltyard_core::fleet::{Unit, UnitKind};
use tiltyard_core::{MetricKind::Amount, Result};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section};
use tiltyard_studies::{
    audit::{Band, Hearing},
    charts::Grouping,
    say,
};

pub(super) const EQUAL_COST: &str = "equal_cost";
pub(super) const FAIR_PRICES: &str = "fair_prices";
pub(super) const BUDGETS: &str = "budgets";

pub(super) const BARGAIN: Band = Band::at_most("bargain", Amount, 2.5, "Each unit's fair price over its real one");
pub(super) const SCALE: Band =
    Band::at_most("scale", Amount, 1.5, "The factor by which any warship's fair price moves with the budget");

/// The share of an even force's funds that is moved to the unit under test.
const TESTED_SHARE: f64 = 0.3;
/// The search for a fair price ranges from the real price divided by this factor to the real price times it.
const MAX_PRICE_FACTOR: f64 = 40.0;

pub(super) fn report_equal_cost_matrix(sampler: &BattleSampler, hearing: &mut Hearing<'_>) -> Result<()> {
    let ships = sampler.game.iter_purchasable_units(UnitKind::Ship).collect_vec();
    let plot = sampler.build_margin_heat_map(hearing, EQUAL_COST, ("ship", &ships), ("against", &ships))?;
    let source = if get_file_path(&hearing.setup.rules, "units").is_none() {
        format!(" The {SUBSTITUTE_UNITS_NOTE}")
    } else {
        String::new()
    };
    let caption = "Read along a row: above zero, that ship destroys more than it loses.";
    hearing.add_section(Section::new(
        "Ships at equal cost",
        format!("Each side spends {} on one kind of ship.{source}", say::format_number(sampler.budget.funds)),
        vec![Chart::new("equal-cost", "Who beats whom at equal cost", caption, plot)],
    ));
    Ok(())
}

/// Estimates the price factor at which moving [`TESTED_SHARE`] of an even force's funds to `unit` leaves its margin
/// unchanged. The even force excludes `unit`, since an underpriced unit that is compared with itself appears fair.
///
/// `None` if `unit` has a purchase limit, is too expensive to test, or has no other unit to be compared with.
fn estimate_fair_price(sampler: &BattleSampler, unit: usize, default_count: u64) -> Result<Option<CensoredEstimate>> {
    // The search range must reach well above the real price.
    const MIN_AFFORDABLE_FACTOR: f64 = 2.5;
    let game = &sampler.game;
    let Unit { kind, limit, .. } = game.table.units()[unit];
    let baseline_weights = game
        .create_equal_weights(&game.list_combat_units(kind).into_iter().filter(|&other| other != unit).collect_vec());
    let baseline = sampler.buy_force(&baseline_weights, 1.0);
    let is_affordable = MIN_AFFORDABLE_FACTOR * game.get_unit_price(unit) <= TESTED_SHARE * sampler.budget.funds;
    if limit.is_some() || baseline.units.is_empty() || !is_affordable {
        return Ok(None);
    }
    let opponent = sampler.build_matched_opponent(kind, &baseline_weights)?;
    let weights = shift_weight(&baseline_weights, unit, TESTED_SHARE);
    let is_worth_adding = |factor, context: &mut TrialContext| {
        let repriced = sampler.with_price_factor(unit, factor);
        let force = repriced.buy_force(&weights, 1.0);
        let baseline_margin =
            if baseline == opponent { 0.0 } else { sampler.sample_margin(&baseline, &opponent, context)? };
        Ok(force.units.iter().any(|entry| entry.0 == unit)
            && repriced.sample_margin(&force, &opponent, context)? > baseline_margin)
    };
    let range = MAX_PRICE_FACTOR.recip()..=MAX_PRICE_FACTOR.min(sampler.compute_affordable_factor(unit, TESTED_SHARE));
    sampler.estimate_ratio(default_count, |context| find_threshold(range.clone(), context, is_worth_adding)).map(Some)
}

pub(super) fn evaluate_fair_prices(sampler: &BattleSampler, hearing: &mut Hearing<'_>) -> Result<()> {
    let mut prices = Vec::new();
    for unit in sampler
        .game
        .iter_purchasable_units(UnitKind::Ship)
        .chain(sampler.game.iter_purchasable_units(UnitKind::Defence))
    {
        prices.extend(estimate_fair_price(sampler, unit, 12)?.map(|price| (sampler.get_unit_name(unit), price)));
    }
    prices.sort_by(|a, b| b.1.clamped.value.total_cmp(&a.1.clamped.value));
    let judgement = hearing.judge(&BARGAIN, &prices.iter().map(|(_, price)| price.to_estimate()).collect_vec());
    let Some((name, price)) = prices.get(judgement.worst_index) else { return Ok(()) };
    let band = hearing.resolve_band(&BARGAIN);
    let title = judgement.pick(
        "No unit is far too cheap",
        format!("{name} is far too cheap"),
        format!("Cannot tell whether {name} is far too cheap"),
    );
    let subject = if judgement.worst_index == 0 { format!("The best bargain, {name},") } else { name.clone() };
    let mut evidence = format!("{subject} is worth {} times its price.", price.format_amount());
    for (other, price) in prices.iter().filter(|(other, price)| other != name && price.to_estimate().low > band.high) {
        evidence += &format!(" {other} is worth {} times.", price.format_amount());
    }
    let current_factor =
        hearing.setup.find_parameter(&format!("{name}.price"))?.and_then(|price| price.default.as_number());
    let assignment = format!("{name}.price={:.3}", (current_factor.unwrap_or(1.0) * price.clamped.value).min(100.0));
    let qualifier = if price.is_open_above { " or more" } else { "" };
    hearing.find(Finding {
        advice: judgement.filter_advice(format!("Raise its price with --set {assignment}{qualifier}, or weaken it.")),
        command: Some(hearing.setup.format_command(["compare", &assignment])),
        chart: Some("fair-prices".into()),
        ..sampler.build_finding(&judgement, *price, title, evidence)
    });
    let rows = prices.iter().map(|(name, price)| price.to_row("fair_price").with_parameter("unit", name));
    let plot = hearing.add_estimates(FAIR_PRICES, rows).build_bars(
        build_categories("unit", &prices, say::format_number),
        Grouping::single("fair price"),
        band.add_guide(Axis::new("fair price over real price", Scale::Linear)),
    );
    let text = format!(
        "A unit's fair price is the one at which an even force of the other fighting units of its kind does just as \
         well with {} of its funds moved to that unit. One great bargain therefore marks all the others down. Units \
         with a limit, or too dear for the budget, are left out.",
        say::format_percent(TESTED_SHARE)
    );
    let caption = append_bounds(
        "Above 1 is a bargain. A freighter or a probe counts only as something to draw fire.",
        prices,
        say::format_number,
    );
    let chart = Chart::new("fair-prices", "What each unit is worth in a fight", caption, plot);
    hearing.add_section(Section::new("Fair prices", text, vec![chart]));
    Ok(())
}

/// One warship's fair price at each budget at which it can be tested.
struct PriceCurve {
    unit_name: String,
    /// (budget, fair price over real price).
    points: Vec<(f64, CensoredEstimate)>,
}

impl PriceCurve {
    /// Estimates the largest ratio between two of the curve's prices. `None` if it has fewer than two.
    fn estimate_max_ratio(&self) -> Option<CensoredEstimate> {
        let ratios = self.points.iter().permutations(2).map(|pair| pair[0].1.divide_by(pair[1].1));
        ratios.reduce(CensoredEstimate::combine_maximum)
    }

    /// Describes the lowest and the highest price.
    fn describe_extremes(&self) -> String {
        let extremes = self.points.iter().minmax_by(|a, b| a.1.clamped.value.total_cmp(&b.1.clamped.value));
        let extremes = extremes.into_option().into_iter().flat_map(<[_; 2]>::from);
        say::format_list(extremes.map(|(budget, price)| {
            format!("{} at {}", price.format_value(say::format_number), say::format_number(*budget))
        }))
    }
}

pub(super) fn evaluate_budgets(sampler: &BattleSampler, hearing: &mut Hearing<'_>) -> Result<()> {
    const MAX_BUDGET: f64 = 1e12;
    let budgets = [0.01, 0.1, 1.0, 10.0].map(|multiple| multiple * sampler.budget.funds);
    let mut curves = Vec::new();
    for unit in sampler.game.list_combat_units(UnitKind::Ship) {
        let mut points = Vec::new();
        for budget in budgets.into_iter().filter(|&budget| budget <= MAX_BUDGET) {
            let mut scaled = sampler.clone();
            scaled.budget.funds = budget;
            // Small battles are cheap to sample and have a high variance; large ones are the opposite.
            let default_count = if budget < sampler.budget.funds { 200 } else { 8 };
            points.extend(estimate_fair_price(&scaled, unit, default_count)?.map(|price| (budget, price)));
        }
        curves.push(PriceCurve { unit_name: sampler.get_unit_name(unit), points });
    }
    let ratios = curves.iter().filter_map(|curve| Some((curve, curve.estimate_max_ratio()?))).collect_vec();
    let judgement = hearing.judge(&SCALE, &ratios.iter().map(|(_, ratio)| ratio.to_estimate()).collect_vec());
    let Some(&(curve, ratio)) = ratios.get(judgement.worst_index) else { return Ok(()) };
    let name = &curve.unit_name;
    let title = judgement.pick(
        "Warships keep their worth as budgets grow",
        format!("The worth of {name} depends on the budget"),
        format!("Cannot tell whether the worth of {name} depends on the budget"),
    );
    let evidence = format!(
        "The fair price of {name} moves by a factor of {}: {}.",
        ratio.format_amount(),
        curve.describe_extremes()
    );
    let variable = format!("budget={}", curve.points.iter().map(|(budget, _)| budget).join(","));
    hearing.find(Finding {
        advice: judgement.filter_advice("Price it for the stage of the game at which players can first afford it."),
        command: format_command(hearing, &["sweep", &variable, "--player", name, "--player", "mix"]),
        chart: Some("budgets".into()),
        ..sampler.build_finding(&judgement, ratio, title, evidence)
    });

    let mut rows = Vec::new();
    let mut labelled_prices = Vec::new();
    for PriceCurve { unit_name, points } in &curves {
        for &(budget, price) in points {
            rows.push(price.to_row("fair_price").with_parameter("unit", unit_name).with_parameter("budget", budget));
            labelled_prices.push((format!("{unit_name} at {}", say::format_number(budget)), price));
        }
    }
    let plot = hearing.add_estimates(BUDGETS, rows).build_lines(
        "budget",
        Axis::new("budget (resources)", Scale::Log),
        Axis::new("fair price over real price", Scale::Linear).guided("fairly priced", 1.0, 1.0),
        Grouping::by_parameter("unit"),
    );
    let ratio_rows =
        ratios.iter().map(|(curve, ratio)| ratio.to_row("fair_price_ratio").with_parameter("unit", &curve.unit_name));
    hearing.add_estimates(BUDGETS, ratio_rows);
    let caption = append_bounds(
        "A line starts where the budget first buys a few of that ship.",
        labelled_prices,
        say::format_number,
    );
    hearing.add_section(Section::new(
        "Budgets",
        "A small budget leaves the dearest ships out, which changes what the others meet.",
        vec![Chart::new("budgets", "Fair prices as the budget grows", caption, plot)],
    ));
    Ok(())
}
