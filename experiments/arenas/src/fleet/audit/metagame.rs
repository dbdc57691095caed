//! Questions about the equilibrium: which units it buys, which it omits, and the cost of banning one.

use super::bisection::find_threshold;
use super::equilibrium::{Equilibrium, GAIN_TOLERANCE, MAX_RESPONSES, estimate_with_search_error, supports_interval};
use super::format_command;
use super::sampler::{BattleSampler, TrialContext, estimate_bounded_mean};
use crate::censored::{CensoredEstimate, append_bounds, build_categories};
use itertools::Itertools;
use rayon::prelude::*;
use tiltyard_bots::fleet::shift_weight;
use tiltyard_core::MetricKind::{Amount, Share};
use tiltyard_core::Result;
use tiltyard_core::fleet::UnitKind;
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section, Table, Verdict};
use tiltyard_stats::{Estimate, MIN_SEEDS};
use tiltyard_studies::{
    audit::{Band, Hearing, Judgement},
    charts::{EstimateRow, Grouping},
    say,
};

pub(super) const EQUILIBRIUM: &str = "equilibrium";
pub(super) const BANDS: [Band; 3] = [STAPLE, ENTRY_PRICE, BAN_EDGE];

const STAPLE: Band = Band::at_most("staple", Share, 0.6, "Each unit's share of spending in the equilibrium");
const ENTRY_PRICE: Band =
    Band::at_least("entry_price", Amount, 0.7, "The price at which each warship is worth building, over its real one,");
const BAN_EDGE: Band =
    Band::at_most("ban_edge", Share, 0.25, "The share of a budget that a player loses by doing without any one unit");

/// The number of independent equilibrium searches in a default audit.
const DEFAULT_SEARCH_COUNT: u64 = 10;
/// A unit with a smaller share of the equilibrium's spending counts as unused.
const MIN_USED_SHARE: f64 = 0.03;
/// The smallest share of the budget that `counter` moves to a new unit, which limits a search's precision.
const SPENDING_RESOLUTION: f64 = 0.05;

pub(super) fn evaluate_equilibrium(sampler: &BattleSampler, hearing: &mut Hearing<'_>) -> Result<()> {
    if sampler.game.iter_purchasable_units(UnitKind::Ship).count() < 2 {
        return Ok(());
    }
    let solutions =
        sampler.repeat_trial(DEFAULT_SEARCH_COUNT, |context| Equilibrium::solve_game(sampler, None, context))?;
    let spending = estimate_spending(sampler, &solutions);
    let used_units =
        spending.iter().take_while(|(_, share)| share.value >= MIN_USED_SHARE).map(|&(unit, _)| unit).collect_vec();
    let unused_units =
        sampler.game.iter_affordable_warships(sampler.budget).filter(|unit| !used_units.contains(unit)).collect_vec();

    let mut charts = vec![evaluate_spending(sampler, hearing, &solutions, &spending)];
    charts.extend(evaluate_entry_prices(sampler, hearing, &solutions, &unused_units)?);
    charts.extend(evaluate_bans(sampler, hearing, &solutions, &used_units)?);
    let rows = solutions[0].forces.iter().map(|(force, probability)| {
        let units = force
            .units
            .iter()
            .map(|&(unit, count)| format!("{} {}", say::format_count(count), sampler.get_unit_name(unit)));
        vec![say::format_percent(*probability), say::format_list(units)]
    });
    let response_gain = estimate_bounded_mean(&solutions.iter().map(|solution| solution.response_gain).collect_vec());
    hearing.add_estimates(EQUILIBRIUM, [EstimateRow::new("last_response_gain", response_gain)]);
    hearing.add_section(Section {
        title: "What good players build".into(),
        text: format!(
            "Starting from each ship alone, the builder counter's best reply was added until it gained little; the \
             last reply gained {} of a budget. This was done on {} seeds, of which {} stopped at the limit of \
             {MAX_RESPONSES} replies. The searches are approximate, so each interval is widened by the standard \
             deviation between them. Defences cannot attack, and are left out.",
            say::format_share(response_gain),
            solutions.len(),
            solutions.iter().filter(|solution| !solution.has_converged()).count(),
        ),
        charts,
        tables: vec![Table::new("The first seed's equilibrium", ["chance", "force"], rows)],
    });
    Ok(())
}

/// Estimates each ship's share of spending, the largest first.
fn estimate_spending(sampler: &BattleSampler, solutions: &[Equilibrium]) -> Vec<(usize, Estimate)> {
    let estimate_share = |unit| {
        let shares = solutions.iter().map(|solution| solution.compute_spending_share(sampler, unit)).collect_vec();
        (unit, estimate_with_search_error(solutions, &shares, SPENDING_RESOLUTION).map(|share| share.clamp(0.0, 1.0)))
    };
    sampler
        .game
        .iter_purchasable_units(UnitKind::Ship)
        .map(estimate_share)
        .sorted_by(|a, b| b.1.value.total_cmp(&a.1.value))
        .collect()
}

/// Runs `trial` in parallel for each of `solutions`, on seeds that the searches for them did not use.
fn map_solutions<T: Send>(
    sampler: &BattleSampler,
    solutions: &[Equilibrium],
    trial: impl Fn(&Equilibrium, &mut TrialContext) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    solutions
        .par_iter()
        .enumerate()
        .map(|(index, solution)| trial(solution, &mut sampler.create_context(!(index as u64))))
        .collect()
}

/// Formats a share of the budget. The finding gives the reason for a missing interval.
fn format_share(share: Estimate) -> String {
    if share.has_interval() { say::format_share(share) } else { say::format_percent(share.value) }
}

/// Builds a finding on the equilibrium. The search error does not shrink with the number of seeds, so the number of
/// matches that would decide an inconclusive finding cannot be extrapolated.
fn build_finding(
    judgement: &Judgement,
    deciding_estimate: CensoredEstimate,
    title: String,
    evidence: String,
) -> Finding {
    let finding = deciding_estimate.build_finding(judgement, title, evidence.clone());
    if judgement.verdict != Verdict::Inconclusive || deciding_estimate.is_censored() {
        return finding;
    }
    let reason = match deciding_estimate.clamped {
        estimate if estimate.has_interval() => {
            "The interval includes the search's own error. More matches repeat and lengthen the search.".to_owned()
        }
        estimate if estimate.n < MIN_SEEDS => format!(
            "The data cannot support an interval: too few seeds. It takes {MIN_SEEDS} searches, and an audit without \
             --matches runs {DEFAULT_SEARCH_COUNT}."
        ),
        _ => format!(
            "The data cannot support an interval: most searches ended at their limit of {MAX_RESPONSES} replies."
        ),
    };
    Finding { evidence: format!("{evidence} {reason}"), ..finding }
}

fn evaluate_spending(
    sampler: &BattleSampler,
    hearing: &mut Hearing<'_>,
    solutions: &[Equilibrium],
    spending: &[(usize, Estimate)],
) -> Chart {
    let judgement = hearing.judge(&STAPLE, &spending.iter().map(|&(_, share)| share).collect_vec());
    let (unit, share) = spending[judgement.worst_index];
    let name = sampler.get_unit_name(unit);
    let title = judgement.pick(
        "Good forces are mixed",
        format!("Good forces are mostly {name}"),
        format!("Cannot tell whether good forces are mostly {name}"),
    );
    let evidence =
        format!("In the equilibrium over mixed forces, {} of all spending goes on {name}.", format_share(share));
    let weights = solutions[0].modal_weights.iter().enumerate().filter(|(_, weight)| **weight >= 0.005);
    let weights = weights.map(|(unit, weight)| format!("{}={weight:.2}", sampler.get_unit_name(unit))).join(",");
    hearing.find(Finding {
        advice: judgement
            .filter_advice(format!("Raise the price of {name}, or give another ship rapidfire against it.")),
        command: format_command(
            hearing,
            &["tournament", &format!("best=mix:{weights}"), "counter", "mix", "--matches", "300"],
        ),
        chart: Some("equilibrium".into()),
        ..build_finding(&judgement, share.into(), title, evidence)
    });
    let axis = hearing.resolve_band(&STAPLE).add_guide(Axis::new("share of spending", Scale::Percent));
    let rows = spending.iter().map(|&(unit, share)| {
        EstimateRow::new("spending_share", share).with_parameter("unit", sampler.get_unit_name(unit))
    });
    Chart::new(
        "equilibrium",
        "Spending in the equilibrium",
        "What players buy, on average, when neither can gain by buying something else.",
        hearing.add_estimates(EQUILIBRIUM, rows).build_bars(
            Grouping::by_parameter("unit"),
            Grouping::single("spending"),
            axis,
        ),
    )
}

/// Runs one search for the highest price factor at which a force with `unit` has a positive margin against `solution`.
fn find_entry_price(
    sampler: &BattleSampler,
    solution: &Equilibrium,
    unit: usize,
    context: &mut TrialContext,
) -> Result<CensoredEstimate> {
    const MAX_PRICE_FACTOR: f64 = 20.0;
    let max_factor = MAX_PRICE_FACTOR.min(sampler.compute_affordable_factor(unit, 1.0));
    find_threshold(MAX_PRICE_FACTOR.recip()..=max_factor, context, |factor, context| {
        let repriced = sampler.with_price_factor(unit, factor);
        for share in [0.25, 0.6, 1.0] {
            let force = repriced.buy_force(&shift_weight(&solution.modal_weights, unit, share), 1.0);
            // The equilibrium spends less than `MIN_USED_SHARE` on `unit`, so repricing barely changes its forces' value.
            if force.units.iter().any(|entry| entry.0 == unit)
                && solution.sample_margin(&repriced, &force, context)? > 0.0
            {
                return Ok(true);
            }
        }
        Ok(false)
    })
}

/// Describes the entry prices in `prices`, which are in ascending order.
fn describe_entry_prices(prices: &[(String, CensoredEstimate)]) -> String {
    let (below_range, others): (Vec<_>, Vec<_>) =
        prices.iter().partition(|(_, price)| price.is_open_below && !price.is_open_above);
    let mut sentences = Vec::new();
    if !others.is_empty() {
        let descriptions = others.iter().map(|(name, price)| match price.is_censored() {
            true => format!("{name}, {}", price.format_amount()),
            false if price.clamped.has_interval() => format!("{name} at {}", price.format_amount()),
            false => format!("{name} at {}", price.format_value(say::format_number)),
        });
        sentences.push(format!(
            "The equilibrium all but ignores these, until each price is multiplied by this: {}.",
            say::format_list(descriptions)
        ));
    }
    for group in below_range.chunk_by(|a, b| a.1.clamped.high == b.1.clamped.high) {
        sentences.push(format!(
            "At no price down to {} of the real one does it pay to build {}.",
            say::format_number(group[0].1.clamped.high),
            say::format_list(group.iter().map(|(name, _)| name))
        ));
    }
    sentences.join(" ")
}

fn evaluate_entry_prices(
    sampler: &BattleSampler,
    hearing: &mut Hearing<'_>,
    solutions: &[Equilibrium],
    unused_units: &[usize],
) -> Result<Option<Chart>> {
    let estimate_entry_price = |&unit: &usize| {
        let searches =
            map_solutions(sampler, solutions, |solution, context| find_entry_price(sampler, solution, unit, context))?;
        let estimate_mean = |logarithms: &[f64]| estimate_with_search_error(solutions, logarithms, GAIN_TOLERANCE);
        Ok((sampler.get_unit_name(unit), CensoredEstimate::from_searches(searches, estimate_mean)))
    };
    let mut prices: Vec<(String, CensoredEstimate)> =
        unused_units.iter().map(estimate_entry_price).collect::<Result<_>>()?;
    prices.sort_by(|a, b| a.1.clamped.value.total_cmp(&b.1.clamped.value));
    // A used ship is worth building at its real price, so its entry price is 1 wherever the solutions support a verdict.
    let used_price = match supports_interval(solutions) {
        true => Estimate::from_margin(1.0, 0.0, solutions.len() as u64),
        false => Estimate::without_interval(1.0, solutions.len() as u64),
    };
    let estimates = prices.iter().map(|(_, price)| price.to_estimate()).chain([used_price]).collect_vec();
    let judgement = hearing.judge(&ENTRY_PRICE, &estimates);
    let Some((name, price)) = prices.get(judgement.worst_index).or(prices.first()) else {
        let title = "Every warship is worth building";
        let title = judgement.pick(title, title, "Cannot tell whether every warship is worth building");
        hearing.find(build_finding(&judgement, used_price.into(), title, "The equilibrium buys some of each.".into()));
        return Ok(None);
    };
    let band = hearing.resolve_band(&ENTRY_PRICE);
    let overpriced =
        prices.iter().filter(|(_, price)| price.to_estimate().high < band.low).map(|(name, _)| name).collect_vec();
    let title = judgement.pick(
        "Every warship is near to being worth building",
        format!(
            "{} {} never worth building",
            say::format_list(&overpriced),
            if overpriced.len() == 1 { "is" } else { "are" }
        ),
        format!("Cannot tell whether {name} is ever worth building"),
    );
    let advice = match price.is_censored() {
        true => {
            format!("Strengthen {name}, or give it rapidfire against a common ship: no price that was tried helps.")
        }
        false => format!(
            "Sell {name} at {} of its price, or give it rapidfire against a common ship.",
            say::format_percent(price.clamped.value)
        ),
    };
    let variable = format!("{name}.price=0.1..1:10");
    hearing.find(Finding {
        advice: judgement.filter_advice(advice),
        command: format_command(
            hearing,
            &["sweep", &variable, "--player", name, "--player", "counter", "--matches", "400"],
        ),
        chart: Some("entry-prices".into()),
        ..build_finding(&judgement, *price, title, describe_entry_prices(&prices))
    });
    let rows = prices.iter().map(|(name, price)| price.to_row("entry_price").with_parameter("unit", name));
    Ok(Some(Chart::new(
        "entry-prices",
        "The price at which an unused warship would be built",
        append_bounds(
            "Below this price, a force with that ship gains against today's equilibrium.",
            prices.clone(),
            say::format_number,
        ),
        hearing.add_estimates(EQUILIBRIUM, rows).build_bars(
            build_categories("unit", &prices, say::format_number),
            Grouping::single("entry price"),
            band.add_guide(Axis::new("entry price over real price", Scale::Linear)),
        ),
    )))
}

/// The effect of banning one unit.
struct BanEffect {
    unit_name: String,
    /// The loss of the equilibrium without the unit against the unrestricted one, as a share of the budget.
    loss: Estimate,
    /// The unit with the largest share of spending under the ban, and that share.
    replacement: (usize, Estimate),
}

fn estimate_ban_effect(sampler: &BattleSampler, solutions: &[Equilibrium], unit: usize) -> Result<BanEffect> {
    let samples = map_solutions(sampler, solutions, |unrestricted, context| {
        let restricted = Equilibrium::solve_game(sampler, Some(unit), context)?;
        let losses = restricted
            .forces
            .iter()
            .map(|(force, probability)| Ok(-probability * unrestricted.sample_margin(sampler, force, context)?));
        Ok((losses.sum::<Result<f64>>()?, restricted))
    })?;
    let (losses, restricted_solutions): (Vec<f64>, Vec<Equilibrium>) = samples.into_iter().unzip();
    // The loss depends on both sets of searches, so either can deprive it of an interval.
    let limiting_solutions = if supports_interval(solutions) { &restricted_solutions } else { solutions };
    Ok(BanEffect {
        unit_name: sampler.get_unit_name(unit),
        loss: estimate_with_search_error(limiting_solutions, &losses, GAIN_TOLERANCE),
        replacement: estimate_spending(sampler, &restricted_solutions)[0],
    })
}

fn evaluate_bans(
    sampler: &BattleSampler,
    hearing: &mut Hearing<'_>,
    solutions: &[Equilibrium],
    used_units: &[usize],
) -> Result<Option<Chart>> {
    // Each ban costs one search for each seed, and banning a unit with a small share of spending has little effect.
    const MAX_BANS: usize = 4;
    // These searches take most of the audit's time, so a small audit runs fewer than a verdict needs.
    let solutions = &solutions[..sampler.scale_count(DEFAULT_SEARCH_COUNT).max(1) as usize];
    let bans: Vec<_> = used_units
        .par_iter()
        .take(MAX_BANS)
        .map(|&unit| estimate_ban_effect(sampler, solutions, unit))
        .collect::<Result<_>>()?;
    let judgement = hearing.judge(&BAN_EDGE, &bans.iter().map(|ban| ban.loss).collect_vec());
    let Some(BanEffect { unit_name: name, loss, replacement }) = bans.get(judgement.worst_index) else {
        return Ok(None);
    };
    let title = judgement.pick(
        "No one unit is indispensable",
        format!("{name} distorts the game most"),
        format!("Cannot tell whether {name} is indispensable"),
    );
    let evidence = format!(
        "A player barred from {name} loses {} of a budget a battle to one who is not. Ban it for both, and the most \
         bought is {}, at {} of spending.",
        format_share(*loss),
        sampler.get_unit_name(replacement.0),
        format_share(replacement.1)
    );
    hearing.find(Finding {
        advice: judgement.filter_advice(format!("Weaken {name}, or give another ship the same job.")),
        command: format_command(hearing, &["balance", "--set", &format!("{name}.limit=0")]),
        chart: Some("bans".into()),
        ..build_finding(&judgement, (*loss).into(), title, evidence)
    });
    let axis =
        hearing.resolve_band(&BAN_EDGE).add_guide(Axis::new("loss a battle, as a share of the budget", Scale::Percent));
    let rows = bans.iter().map(|ban| EstimateRow::new("ban_loss", ban.loss).with_parameter("unit", &ban.unit_name));
    Ok(Some(Chart::new(
        "bans",
        "The cost of doing without each of the most bought units",
        "The equilibrium without that unit, against the equilibrium with it.",
        hearing.add_estimates(EQUILIBRIUM, rows).build_bars(
            Grouping::by_parameter("unit"),
            Grouping::single("loss"),
            axis,
        ),
    )))
}
