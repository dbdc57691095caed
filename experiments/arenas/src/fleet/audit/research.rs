//! Questions about the value of a research level, and about the thresholds of the 1% rule.

use super::bisection::find_threshold;
use super::format_command;
use super::sampler::BattleSampler;
use crate::censored::{CensoredEstimate, append_bounds, build_categories};
use itertools::Itertools;
use tiltyard_core::fleet::{Battle, BySide, Fleet, MAX_RESEARCH_LEVEL, Side, Technology, UnitKind};
use tiltyard_core::{MetricKind::Share, Result};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section, Table};
use tiltyard_stats::Estimate;
use tiltyard_studies::{
    audit::{Band, Hearing},
    charts::{EstimateRow, Grouping},
    say,
};

pub(super) const RESEARCH: &str = "research";
pub(super) const BOUNCES: &str = "bounces";

pub(super) const LEVEL_WORTH: Band =
    Band::at_most("level_worth", Share, 0.1, "The extra funds that one level of any research is worth");
pub(super) const IMMUNITY: Band =
    Band::at_most("immunity", Share, 0.5, "The share of warship types whose shots bounce off any one ship");

/// Estimates the relative increase in funds that is equivalent to one more level of `technology`, for an even force of
/// the kind that it affects. Returns that kind and the estimate, or `None` if the level changes no unit's strength.
fn estimate_level_value(
    sampler: &BattleSampler,
    technology: Technology,
) -> Result<Option<(UnitKind, CensoredEstimate)>> {
    let game = &sampler.game;
    let baseline = sampler.budget.research;
    let mut upgraded = baseline;
    upgraded[technology] = (baseline[technology] + 1).min(MAX_RESEARCH_LEVEL);
    let is_affected = |unit: usize| {
        let unit = &game.table.units()[unit];
        game.rules.compute_stats(unit, upgraded) != game.rules.compute_stats(unit, baseline)
    };
    let Some(kind) = [UnitKind::Ship, UnitKind::Defence]
        .into_iter()
        .find(|&kind| game.iter_purchasable_units(kind).any(is_affected))
    else {
        return Ok(None);
    };
    let upgraded_force = Fleet { research: upgraded, ..sampler.buy_even_force(kind, 1.0) };
    let opponent = sampler.build_matched_opponent(kind, &sampler.compute_even_weights(kind))?;
    // The counts are scaled, because a new purchase would change the mix whenever one more expensive unit is affordable.
    let scale_force = |factor: f64| {
        let units = upgraded_force.units.iter().map(|&(unit, count)| (unit, (count as f64 * factor).round() as u64));
        Fleet { research: baseline, units: units.collect(), carrying: 0.0 }
    };
    let funds_factor = sampler.estimate_ratio(120, |context| {
        find_threshold(0.5..=2.0, context, |factor, context| {
            Ok(sampler.sample_margin(&scale_force(factor), &opponent, context)?
                < sampler.sample_margin(&upgraded_force, &opponent, context)?)
        })
    })?;
    Ok(Some((kind, funds_factor.map(|factor| factor - 1.0))))
}

/// Formats the worth of a level. A negative upper bound means that funds make no difference to the battle either.
fn format_level_value(worth: CensoredEstimate) -> String {
    if worth.is_open_below && worth.to_estimate().high < 0.0 {
        return format!(
            "nothing, since a force with {} less funds does as well",
            say::format_percent(-worth.clamped.high)
        );
    }
    worth.format_bound(say::format_percent).unwrap_or_else(|| say::format_share(worth.clamped))
}

pub(super) fn evaluate_research(sampler: &BattleSampler, hearing: &mut Hearing<'_>) -> Result<()> {
    let mut worths = Vec::new();
    let mut descriptions = Vec::new();
    for &technology in sampler.game.rules.technologies {
        let Some((kind, worth)) = estimate_level_value(sampler, technology)? else { continue };
        let kind_name = if kind == UnitKind::Ship { "ships" } else { "defences" };
        descriptions.push(format!("{}, for {kind_name}, {}", technology.name(), format_level_value(worth)));
        worths.push((technology.name().to_owned(), worth));
    }
    let judgement = hearing.judge(&LEVEL_WORTH, &worths.iter().map(|(_, worth)| worth.to_estimate()).collect_vec());
    let Some(&(_, deciding_worth)) = worths.get(judgement.worst_index) else { return Ok(()) };
    let title = judgement.pick(
        "No one level of research decides a battle",
        "One level of research is worth too much",
        "Cannot tell whether one level of research is worth too much",
    );
    let evidence = format!("The next level is worth this much more in funds: {}.", descriptions.join("; "));
    hearing.find(Finding {
        advice: judgement
            .filter_advice("See whether that level crosses a 1% threshold, and move the shield or the attack off it."),
        command: format_command(
            hearing,
            &["sweep", "ahead.weapons=-3..3:7", "--player", "ahead=mix", "--player", "mix"],
        ),
        chart: Some("research".into()),
        ..sampler.build_finding(&judgement, deciding_worth, title, evidence)
    });
    let axis = hearing.resolve_band(&LEVEL_WORTH).add_guide(Axis::new("extra funds that do as well", Scale::Percent));
    let rows = worths.iter().map(|(name, worth)| worth.to_row("level_worth").with_parameter("technology", name));
    let categories = build_categories("technology", &worths, say::format_percent);
    let plot = hearing.add_estimates(RESEARCH, rows).build_bars(categories, Grouping::single("worth"), axis);
    let caption = append_bounds(
        "A level is a good buy when it costs less than this share of a player's forces.",
        worths,
        say::format_percent,
    );
    hearing.add_section(Section::new(
        "Research",
        "An even force with one more level, against the same force with more funds.",
        vec![Chart::new("research", "What the next level of research is worth", caption, plot)],
    ));
    Ok(())
}

pub(super) fn evaluate_immunity(sampler: &BattleSampler, hearing: &mut Hearing<'_>) -> Result<()> {
    let game = &sampler.game;
    let build_side = |units: Vec<usize>| {
        let units = units.into_iter().map(|unit| (unit, 1)).collect();
        vec![Fleet { research: sampler.budget.research, units, carrying: 0.0 }]
    };
    let warships = game.list_combat_units(UnitKind::Ship);
    let ships = game.iter_purchasable_units(UnitKind::Ship).collect_vec();
    let all_units = ships.iter().copied().chain(game.iter_purchasable_units(UnitKind::Defence)).collect();
    let fleets = BySide { attacker: build_side(ships.clone()), defender: build_side(all_units) };
    let battle = Battle::new(&game.rules, &game.table, &fleets)?;
    let fighters = [warships.clone(), game.list_combat_units(UnitKind::Defence)].concat();
    let bounces = Side::BOTH
        .into_iter()
        .flat_map(|side| battle.list_bouncing_shots(&game.table, side))
        .filter(|bounce| fighters.contains(&bounce.shooter.unit))
        .unique_by(|bounce| (bounce.shooter.unit, bounce.target.unit))
        .sorted_by_key(|bounce| bounce.weapons_needed.unwrap_or(u32::MAX))
        .collect_vec();

    let list_ineffective_warships = |target: usize| {
        let shooters = bounces.iter().filter(|bounce| bounce.target.unit == target).map(|bounce| bounce.shooter.unit);
        shooters
            .filter(|shooter| warships.contains(shooter))
            .map(|shooter| sampler.get_unit_name(shooter))
            .collect_vec()
    };
    let shares =
        ships.iter().map(|&ship| list_ineffective_warships(ship).len() as f64 / warships.len() as f64).collect_vec();
    let judgement =
        hearing.judge(&IMMUNITY, &shares.iter().map(|&share| Estimate::from_margin(share, 0.0, 1)).collect_vec());
    let name = sampler.get_unit_name(ships[judgement.worst_index]);
    let ineffective_warships = list_ineffective_warships(ships[judgement.worst_index]);
    let evidence = match ineffective_warships.len() {
        0 => "At equal research, no warship's shot is under 1% of any ship's shield.".to_owned(),
        count => format!(
            "At equal research, {count} of {} warships bounce off {name}: {}.",
            warships.len(),
            say::format_list(ineffective_warships)
        ),
    };
    let healthy_title = "Most warships can hurt every ship";
    let title = judgement.pick(healthy_title, format!("Most warships cannot hurt {name}"), healthy_title);
    hearing.find(Finding {
        advice: judgement.filter_advice(format!("Lower {name}.shield.")),
        command: format_command(hearing, &["sweep", "mix.weapons=0..10:11", "--player", "mix", "--player", &name]),
        ..judgement.finding(title, evidence)
    });
    let estimates = ships.iter().zip(shares).map(|(&ship, share)| {
        EstimateRow::exact("immunity", share).with_parameter("unit", sampler.get_unit_name(ship))
    });
    hearing.add_estimates(BOUNCES, estimates);

    let weapons_level = sampler.budget.research[Technology::Weapons];
    let rows = bounces.iter().map(|bounce| {
        vec![
            sampler.get_unit_name(bounce.shooter.unit),
            say::format_count(bounce.shooter.stats.attack),
            sampler.get_unit_name(bounce.target.unit),
            say::format_count(bounce.target.stats.shield),
            bounce
                .weapons_needed
                .map_or(format!("over {MAX_RESEARCH_LEVEL}"), |level| format!("{level} (+{})", level - weapons_level)),
        ]
    });
    let header = ["shooter", "attack", "target", "shield", "weapons level that hurts"];
    let table = Table::new("Shots that bounce, the nearest to hurting first", header, rows);
    let text =
        "A shot under 1% of its target's full shield bounces, so one level of weapons can turn no damage into some.";
    let tables = if table.rows.is_empty() { Vec::new() } else { vec![table] };
    hearing.add_section(Section { tables, ..Section::new("The 1% rule", text, Vec::new()) });
    Ok(())
}
