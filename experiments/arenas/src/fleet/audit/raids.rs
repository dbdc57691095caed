//! Questions about fleets against defences, and about the size at which a raid is profitable.

use super::format_command;
use super::sampler::{BattleSampler, TrialContext, estimate_mean};
use crate::censored::{CensoredEstimate, append_bounds, build_categories};
use itertools::Itertools;
use tiltyard_bots::fleet::shift_weight;
use tiltyard_core::fleet::{Fleet, Planet, Resources, Side, UnitKind};
use tiltyard_core::{MetricKind::Amount, Result};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section};
use tiltyard_studies::{
    audit::{Band, Hearing},
    charts::{EstimateRow, Grouping},
    say,
    setup::SetupOptions,
};

pub(super) const DEFENCES: &str = "defences";
pub(super) const RAIDS: &str = "raids";

pub(super) const DEFENCE_EDGE: Band = Band::from_bounds(
    "defence_edge",
    Amount,
    1.0,
    4.0,
    "The cost of the cheapest fleet that breaks an even defence, over the defence's,",
);
pub(super) const RAID_ODDS: Band = Band::from_bounds(
    "raid_odds",
    Amount,
    1.0,
    5.0,
    "The cost of the smallest raid that pays, over what guards the planet,",
);

/// The defender's funds as a share of the budget. The larger fleets that defeat it then cost about one budget.
const DEFENDER_SHARE: f64 = 0.1;

pub(super) fn evaluate_defences(sampler: &BattleSampler, hearing: &mut Hearing<'_>) -> Result<()> {
    let warships = sampler.game.list_combat_units(UnitKind::Ship);
    let defences = sampler.game.list_combat_units(UnitKind::Defence);
    let defender = sampler.buy_even_force(UnitKind::Defence, DEFENDER_SHARE);
    if defender.units.is_empty() {
        return Ok(());
    }
    let fleets = warships.iter().map(|&unit| (sampler.get_unit_name(unit), sampler.game.create_equal_weights(&[unit])));
    let mut ratios = Vec::new();
    for (name, weights) in fleets.chain([("mix".to_owned(), sampler.compute_even_weights(UnitKind::Ship))]) {
        ratios.push((
            name,
            sampler.estimate_ratio(24, |context| sampler.find_breaking_ratio(&weights, &defender, context))?,
        ));
    }
    ratios.sort_by(|a, b| a.1.clamped.value.total_cmp(&b.1.clamped.value));

    let (name, ratio) = &ratios[0];
    let band = hearing.resolve_band(&DEFENCE_EDGE);
    let judgement = hearing.judge(&DEFENCE_EDGE, &[ratio.to_estimate()]);
    let (problem_title, advice) = match ratio.clamped.value < band.low {
        true => (format!("Defences fall to a cheaper fleet of {name}"), format!("Give a defence an answer to {name}.")),
        false => (
            "Defences are too hard to break".to_owned(),
            "Raise their prices, or give a ship rapidfire against them.".to_owned(),
        ),
    };
    let title = judgement.pick(
        "Defences are worth building, and can be broken",
        problem_title,
        "Cannot tell whether defences are fairly priced",
    );
    let evidence = match ratio.is_censored() {
        true => {
            format!("The cheapest fleet that wipes out an even defence costs {} times as much.", ratio.format_amount())
        }
        false => format!(
            "The cheapest fleet that wipes out an even defence is {name}, at {} times its cost.",
            ratio.format_amount()
        ),
    };
    let defence_player =
        format!("wall=mix:{}", defences.iter().map(|&unit| format!("{}=1", sampler.get_unit_name(unit))).join(","));
    hearing.find(Finding {
        advice: judgement.filter_advice(advice),
        command: format_command(
            hearing,
            &["sweep", "wall.funds=0.2..2:10", "--player", name, "--player", &defence_player],
        ),
        chart: Some("breaking-defences".into()),
        ..sampler.build_finding(&judgement, *ratio, title, evidence)
    });
    let rows = ratios.iter().map(|(name, ratio)| ratio.to_row("breaking_cost_ratio").with_parameter("unit", name));
    let bars = hearing.add_estimates(DEFENCES, rows).build_bars(
        build_categories("unit", &ratios, say::format_number),
        Grouping::single("cost"),
        band.add_guide(Axis::new("fleet's cost over the defence's", Scale::Linear)),
    );
    let heat_map =
        sampler.build_margin_heat_map(hearing, DEFENCES, ("attacking ship", &warships), ("defence", &defences))?;
    let charts = vec![
        Chart::new(
            "breaking-defences",
            "What it costs to wipe out an even defence",
            append_bounds("The defence costs a tenth of the budget.", ratios, say::format_number),
            bars,
        ),
        Chart::new(
            "ships-and-defences",
            "Attacking a defence of equal cost",
            "Above zero, the attacker loses less than the defender does after rebuilding.",
            heat_map,
        ),
    ];
    let rebuilt_share = say::format_percent(sampler.game.rules.post_battle.rebuild);
    let text = format!("{rebuilt_share} of destroyed defences are rebuilt, and do not count as lost.");
    hearing.add_section(Section::new("Fleets against defences", text, charts));
    Ok(())
}

/// An assumed raid on a planet whose guard costs [`DEFENDER_SHARE`] of the budget, half ships and half defences.
struct RaidScenario<'a> {
    sampler: &'a BattleSampler,
    raider_weights: Vec<f64>,
    guard: Fleet,
    planet: Planet,
}

impl<'a> RaidScenario<'a> {
    /// The share of the raiders' funds that is spent on the ship with the most cargo for its price.
    const FREIGHTER_SHARE: f64 = 0.1;
    /// The definitions of a raid's income, as (value of the `income` column, chart label).
    const INCOMES: [(&'static str, &'static str); 3] = [
        ("loot", "loot alone"),
        ("loot_and_debris", "loot and debris"),
        ("unprotected_loot", "loot alone, if nothing were protected"),
    ];

    fn new(sampler: &'a BattleSampler) -> Self {
        let game = &sampler.game;
        let compute_cargo_per_cost = |unit: usize| game.table.units()[unit].cargo / game.get_unit_price(unit);
        let freighter = game
            .iter_purchasable_units(UnitKind::Ship)
            .max_by(|&a, &b| compute_cargo_per_cost(a).total_cmp(&compute_cargo_per_cost(b)))
            .expect("a warship is on sale");
        let ship_weights = sampler.compute_even_weights(UnitKind::Ship);
        let guard_weights = ship_weights
            .iter()
            .zip(sampler.compute_even_weights(UnitKind::Defence))
            .map(|(ship, defence)| ship + defence)
            .collect_vec();
        let resources = Resources::new(0.5, 0.3, 0.2) * (DEFENDER_SHARE * sampler.budget.funds);
        Self {
            sampler,
            raider_weights: shift_weight(&ship_weights, freighter, Self::FREIGHTER_SHARE),
            guard: sampler.buy_force(&guard_weights, DEFENDER_SHARE),
            planet: Planet { resources, production: resources, ..Planet::default() },
        }
    }

    fn buy_raiders(&self, cost_ratio: f64) -> Fleet {
        self.sampler.buy_force(&self.raider_weights, DEFENDER_SHARE * cost_ratio)
    }

    /// Samples one raid that costs `cost_ratio` times the guard. Returns its profit over the guard's cost for each of
    /// [`Self::INCOMES`], and whether it won.
    fn sample_profits(&self, cost_ratio: f64, context: &mut TrialContext) -> Result<([f64; 3], bool)> {
        let rates = self.sampler.game.rates;
        let planets = [self.planet, Planet { production: Resources::default(), ..self.planet }];
        let (has_won, aftermaths) =
            self.sampler.sample_attack([&self.buy_raiders(cost_ratio), &self.guard], planets, context)?;
        let [loot, unprotected_loot] = aftermaths
            .each_ref()
            .map(|post_battle| (post_battle.loot[0] - post_battle.sum_losses(Side::Attacker)).compute_value(rates));
        // The raiders collect the debris only if they win.
        let loot_and_debris = loot + f64::from(has_won) * aftermaths[0].debris.compute_value(rates);
        let guard_funds = DEFENDER_SHARE * self.sampler.budget.funds;
        Ok(([loot, loot_and_debris, unprotected_loot].map(|profit| profit / guard_funds), has_won))
    }

    /// Estimates the smallest cost ratio at which the raid wins with a profit, for `Self::INCOMES[income_index]`.
    fn estimate_break_even_ratio(&self, income_index: usize) -> Result<CensoredEstimate> {
        let is_unprofitable = |cost_ratio, context: &mut TrialContext| {
            self.sample_profits(cost_ratio, context).map(|(profits, has_won)| !has_won || profits[income_index] <= 0.0)
        };
        let guard_funds = DEFENDER_SHARE * self.sampler.budget.funds;
        self.sampler.estimate_ratio(24, |context| BattleSampler::find_cost_ratio(guard_funds, context, is_unprofitable))
    }

    /// Formats the `battle fleet` command for the raid that costs `cost_ratio` times the guard.
    fn format_battle_command(&self, hearing: &Hearing<'_>, cost_ratio: f64) -> String {
        let sampler = self.sampler;
        let format_fleet = |fleet: &Fleet| {
            let research =
                sampler.game.rules.technologies.iter().map(|&technology| fleet.research[technology]).join("-");
            let units = fleet.units.iter().map(|&(unit, count)| format!("{count} {}", sampler.get_unit_name(unit)));
            units.chain([research]).join(", ")
        };
        let [metal, crystal, deuterium] = self.planet.resources.to_array();
        let stock = format!("{metal:.0} metal, {crystal:.0} crystal, {deuterium:.0} deuterium");
        let attacker = format_fleet(&self.buy_raiders(cost_ratio));
        let defender = format!("{}, {stock}", format_fleet(&self.guard));
        let options = hearing.setup.to_options();
        SetupOptions { rules: options.rules, set: options.set, ..Default::default() }.format_command([
            "battle",
            "fleet",
            "--attacker",
            &attacker,
            "--defender",
            &defender,
            "--production",
            &stock,
        ])
    }
}

pub(super) fn evaluate_raids(sampler: &BattleSampler, hearing: &mut Hearing<'_>) -> Result<()> {
    let raid = RaidScenario::new(sampler);
    let [loot, loot_and_debris, unprotected_loot] = [0, 1, 2].map(|index| raid.estimate_break_even_ratio(index));
    let ratios = [loot?, loot_and_debris?, unprotected_loot?];
    let judged_ratio = ratios[1];
    let judgement = hearing.judge(&RAID_ODDS, &[judged_ratio.to_estimate()]);
    let (problem_title, advice) = match judged_ratio.clamped.value < hearing.resolve_band(&RAID_ODDS).low {
        true => ("Raids pay even against the odds", "Lower loot or the debris shares, or raise protection."),
        false => ("Raids seldom pay", "Raise loot or the debris shares, or lower protection."),
    };
    let title = judgement.pick(
        "Raids pay for a clearly stronger fleet",
        problem_title,
        "Cannot tell whether raids pay as they should",
    );
    let [loot, loot_and_debris, unprotected_loot] = ratios.map(CensoredEstimate::format_amount);
    let evidence = format!(
        "With loot and debris, the smallest raid that pays costs {loot_and_debris} times the planet's guard. On loot \
         alone it takes {loot} times, or {unprotected_loot} if nothing were protected."
    );
    hearing.find(Finding {
        advice: judgement.filter_advice(advice),
        command: Some(raid.format_battle_command(hearing, judged_ratio.clamped.value)),
        chart: Some("raids".into()),
        ..sampler.build_finding(&judgement, judged_ratio, title, evidence)
    });

    let mut rows = Vec::new();
    for (ratio, (income, _)) in ratios.iter().zip(RaidScenario::INCOMES) {
        rows.push(ratio.to_row("break_even_cost_ratio").with_parameter("income", income));
    }
    for cost_ratio in [1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 7.0, 10.0] {
        let samples = sampler.repeat_trial(60, |context| raid.sample_profits(cost_ratio, context))?;
        for (index, (income, _)) in RaidScenario::INCOMES.into_iter().enumerate() {
            let profit = estimate_mean(samples.iter().map(|(profits, _)| profits[index]));
            rows.push(
                EstimateRow::new("profit", profit)
                    .with_parameter("income", income)
                    .with_parameter("cost_ratio", cost_ratio),
            );
        }
    }
    let plot = hearing.add_estimates(RAIDS, rows).filter_metric("profit").build_lines(
        "cost_ratio",
        Axis::new("raiders' cost over the guard's", Scale::Linear),
        Axis::new("profit over the guard's cost", Scale::Percent).guided("breaks even", 0.0, 0.0),
        Grouping::by_parameter("income").with_labels(RaidScenario::INCOMES),
    );
    hearing.add_section(Section::new(
        "Raids",
        "We assume a planet guarded by a tenth of the budget, half in ships and half in defences, with a day's \
         production in store that is worth as much as its guard. The raiders are an even mix with a tenth in \
         freighters, and gather the debris if they win. Fuel is not counted.",
        vec![Chart::new("raids", "A raid's profit, by its size", "A raid pays where its line is above zero.", plot)],
    ));
    Ok(())
}
