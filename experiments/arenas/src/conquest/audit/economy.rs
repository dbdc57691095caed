//! Questions about the economy: the return on stakes, planet prices, and the score of an idle player.

use super::{
    add_replay_where, build_bin_rows, build_free_for_all, build_values, collect_bins, extract_estimates,
    resolve_game_setup,
};
use crate::conquest::details::PRICE_BINS;
use itertools::iproduct;
use tiltyard_analysis::measure::Measures;
use tiltyard_core::MetricKind::{Amount, Share};
use tiltyard_core::{Player, Result, Value};
use tiltyard_reports::{Axis, Chart, Finding, Scale, Section};
use tiltyard_runner::Bout;
use tiltyard_stats::Estimate;
use tiltyard_studies::{
    audit::{Band, Hearing, Question},
    charts::{EstimateRow, Grouping},
    context::distribute_seeds,
    say,
    setup::Setup,
};

const PRICING: Band =
    Band::from_bounds("pricing", Amount, 0.67, 1.5, "Each price class's production per token, over the whole map's,");
const EXITS_CAUGHT: Band =
    Band::from_bounds("exits_caught", Share, 0.02, 0.5, "The share of exits that a capture ends");
const CONCENTRATION: Band = Band::at_most("concentration", Share, 0.8, "The richest player's share of all tokens");
const IDLING: Band = Band::at_most("idling", Share, 0.5, "The score of a player who does nothing");
const RETURNS: Band = Band::at_least("returns", Share, -0.5, "Each player's return on stake");
const IDLE_LABEL: &str = "doing nothing";

const EXPERIMENT: &str = "economy";

/// Evaluates the round robin's economic metrics, and plays an idle player against each of its players.
pub struct EconomyQuestion;

impl Question for EconomyQuestion {
    fn get_experiment_name(&self) -> &str {
        EXPERIMENT
    }

    fn bands(&self) -> Vec<Band> {
        vec![PRICING, EXITS_CAUGHT, CONCENTRATION, IDLING, RETURNS]
    }

    /// An idle player against each player: first under the configured rules, and then with `held_stake_value` = 1.
    fn plan_bouts(&self, setup: &Setup) -> Result<Vec<Bout>> {
        let configured = build_free_for_all(setup, 2)?;
        let mut bouts = Vec::new();
        for setup in [&configured, &configured.with_values(&build_values([("held_stake_value", Value::Real(1.0))]))?] {
            for player in &setup.players {
                bouts.extend(
                    setup.with_players(vec![Player::bot("idle").labelled(IDLE_LABEL), player.clone()]).bouts(0..0)?,
                );
            }
        }
        Ok(distribute_seeds(bouts, 0, 640))
    }

    fn answer(&self, hearing: &mut Hearing<'_>) -> Result<()> {
        let [value_chart, capture_chart] = evaluate_pricing(hearing);
        let charts = vec![
            evaluate_returns(hearing),
            evaluate_risks(hearing)?,
            evaluate_idling(hearing)?,
            value_chart,
            capture_chart,
        ];
        let text = "No fee is taken anywhere, so one player's gain is another's loss.";
        hearing.add_section(Section::new("The economy", text, charts));
        Ok(())
    }
}

fn evaluate_returns(hearing: &mut Hearing<'_>) -> Chart {
    let setup = hearing.setup;
    let get_return = |player: &Player| {
        Some((player.label.clone(), hearing.measures.get(&format!("return_on_stake.{}", player.label))?))
    };
    let mut rows: Vec<_> = setup.players.iter().filter_map(get_return).collect();
    rows.sort_by(|(_, a), (_, b)| b.value.total_cmp(&a.value));
    if let [(_, best), .., (_, worst)] = rows.as_slice() {
        let descriptions = rows.iter().map(|(label, estimate)| format!("{label} {}", say::format_share(*estimate)));
        let [worst, best] = [worst, best].map(|estimate| say::format_percent(estimate.value));
        let judgement = hearing.judge(&RETURNS, &extract_estimates(&rows));
        let label = &rows[judgement.worst_index].0;
        let title = judgement.pick(
            format!("Return on stake runs from {worst} to {best} by strategy"),
            format!("The return on stake of {label} is out of line"),
            format!("Cannot tell whether the return on stake of {label} is out of line"),
        );
        hearing.find(Finding {
            advice: judgement
                .filter_advice("Make stakes harder to take: raise defense_mean, or shorten exit_duration."),
            command: hearing.format_tournament_command(),
            chart: Some("returns".into()),
            ..judgement.finding(title, format!("Wealth gained over tokens staked: {}.", say::format_list(descriptions)))
        });
    }
    let axis = Axis::new("wealth gained over tokens staked", Scale::Percent).guided("break even", 0.0, 0.0);
    let caption = "Stakes still held at the end count at their full price.";
    let players = Grouping::by_player().with_order(rows.iter().map(|(label, _)| label));
    let plot = hearing.round_robin_estimates.filter_metric("return_on_stake").build_bars(
        players,
        Grouping::single("return"),
        axis,
    );
    Chart::new("returns", "Return on stake by strategy", caption, plot)
}

fn evaluate_risks(hearing: &mut Hearing<'_>) -> Result<Chart> {
    let mut labels = Vec::new();
    let format_sweep = |variable| Some(hearing.setup.format_command(["sweep", variable]));
    let exit_command = format_sweep("exit_duration=86400..432000:5");
    let wealth_command = format_sweep("defense_mean=7000..14000:3");
    if let Some(caught) = hearing.measures.get("exits_caught") {
        let judgement = hearing.judge(&EXITS_CAUGHT, &[caught]);
        let (problem_title, advice) = match caught.value > hearing.resolve_band(&EXITS_CAUGHT).high {
            true => ("Too many exits are caught", "Shorten exit_duration."),
            false => ("Exits are hardly ever caught", "Lengthen exit_duration, or shorten time_per_distance."),
        };
        let title = judgement.pick(
            "Exiting is a risk, but a fair one",
            problem_title,
            "Cannot tell whether exiting is a fair risk",
        );
        let finding =
            judgement.finding(title, format!("{} of exits are ended by a capture.", say::format_share(caught)));
        let replay = add_replay_where(hearing, hearing.round_robin, "exits_caught", |share| share > 0.0)?;
        hearing.find(Finding {
            replay,
            advice: judgement.filter_advice(advice),
            command: exit_command,
            chart: Some("risks".into()),
            ..finding
        });
        labels.push(("exits_caught", "exits that are caught"));
    }
    if let Some(richest) = hearing.measures.get("richest_share") {
        let judgement = hearing.judge(&CONCENTRATION, &[richest]);
        let title = judgement.pick(
            "Wealth does not all end in one hand",
            "The winner takes nearly everything",
            "Cannot tell whether wealth concentrates too much",
        );
        let evidence = format!("The richest player ends with {} of all tokens.", say::format_share(richest));
        let advice =
            judgement.filter_advice("Make stakes harder to take: raise defense_mean, or shorten exit_duration.");
        let replay = add_replay_where(hearing, hearing.round_robin, "richest_share", |share| {
            (share - richest.value).abs() < 0.05
        })?;
        hearing.find(Finding {
            replay,
            advice,
            command: wealth_command,
            chart: Some("risks".into()),
            ..judgement.finding(title, evidence)
        });
        labels.push(("richest_share", "tokens that the richest player ends with"));
    }
    let plot = hearing.round_robin_estimates.build_bars(
        Grouping::by_full_name().with_labels(labels),
        Grouping::single("the field"),
        Axis::new("share", Scale::Percent),
    );
    Ok(Chart::new("risks", "Exits caught, and the concentration of wealth", "Over all matches of the field.", plot))
}

fn evaluate_idling(hearing: &mut Hearing<'_>) -> Result<Chart> {
    let setup = hearing.setup;
    let players = &setup.players;
    let held_stake_value = resolve_game_setup(setup)?.framing().held_stake_value;
    let measures = Measures::from_groups(hearing.matches, 2, |bout| Some(bout / players.len()))?;
    if let [Some(configured), Some(undiscounted)] =
        [0, 1].map(|variant| measures[variant].get(&format!("score.{IDLE_LABEL}")))
    {
        let judgement = hearing.judge(&IDLING, &[configured]);
        let title = judgement.pick(
            "Playing beats doing nothing",
            "Doing nothing beats playing",
            "Cannot tell whether playing beats doing nothing",
        );
        let evidence = format!(
            "A player who gives no orders scores {} against the field. With held stakes counted in full, in place of \
             our held_stake_value={held_stake_value}, it scores {}.",
            say::format_share(configured),
            say::format_share(undiscounted),
        );
        let setup_with_idle = setup.with_players([&[Player::bot("idle")], players.as_slice()].concat());
        let replay = hearing.add_replay(hearing.matches, |_, _| true)?;
        hearing.find(Finding {
            replay,
            advice: judgement.filter_advice("Make attacks pay: raise attack_mean or production_scale."),
            command: Some(setup_with_idle.format_command(["tournament"])),
            chart: Some("idling".into()),
            ..judgement.finding(title, evidence)
        });
    }
    // If `held_stake_value` is 1 already, both variants are the same.
    let variants =
        [(held_stake_value, format!("held stakes at {held_stake_value}")), (1.0, "held stakes in full".to_owned())];
    let variants = &variants[usize::from(held_stake_value == 1.0)..];
    let rows = iproduct!(variants.iter().zip(&measures), players).filter_map(|(((value, _), measures), player)| {
        let row = EstimateRow::new("idle_score", measures.estimate_pair_score(IDLE_LABEL, &player.label)?);
        Some(row.with_parameter("held_stake_value", *value).with_parameter("opponent", &player.label))
    });
    let plot = hearing.add_estimates(EXPERIMENT, rows).build_bars(
        Grouping::by_parameter("opponent").with_format(|label| format!("against {label}")),
        Grouping::by_parameter("held_stake_value")
            .with_labels(variants.iter().map(|(value, label)| (Value::Real(*value), label))),
        Axis::new("the idle player's score", Scale::Percent).guided("even", 0.5, 0.5),
    );
    Ok(Chart::new(
        "idling",
        "Doing nothing",
        "An idle player keeps its homes and never exits, so the bars show it under our setting for held stakes and with them counted in full. A draw counts half.",
        plot,
    ))
}

fn evaluate_pricing(hearing: &mut Hearing<'_>) -> [Chart; 2] {
    let [values, captures] = ["value_by_price", "captures_by_price"]
        .map(|histogram| collect_bins(hearing.measures, histogram, PRICE_BINS.iter().map(|class| class.1)));
    let judgement = hearing.judge(&PRICING, &extract_estimates(&values));
    if let Some((class, worst)) = values.get(judgement.worst_index) {
        let title = judgement.pick(
            "Planets are priced in line with their production",
            format!("The {class} planets are {}priced", if worst.value > 1.0 { "under" } else { "over" }),
            format!("Cannot tell whether the {class} planets are mispriced"),
        );
        let descriptions = values.iter().map(|(class, value)| format!("{class} {}", say::amount(*value)));
        let evidence = format!("Production per token, where the whole map's is 1: {}.", say::format_list(descriptions));
        hearing.find(Finding {
            advice: judgement.filter_advice("Bring stake_table nearer to production, and turn stake_noise off."),
            command: Some(hearing.setup.with_players(Vec::new()).format_command(["map"])),
            chart: Some("pricing".into()),
            ..judgement.finding(title, evidence)
        });
    }
    let [first_edge, second_edge, third_edge] = [0, 1, 2].map(|class| PRICE_BINS[class].0);
    let caption =
        format!("Price classes change at {first_edge}, {second_edge} and {third_edge} times the middle price.");
    let value_axis =
        hearing.resolve_band(&PRICING).add_guide(Axis::new("production per token (the whole map is 1)", Scale::Linear));
    let mut build_plot = |histogram, bins: &[(String, Estimate)], series, axis| {
        let data = hearing.add_estimates(EXPERIMENT, build_bin_rows(histogram, bins));
        data.build_bars(Grouping::by_parameter("bin"), Grouping::single(series), axis)
    };
    let value_plot = build_plot("value_by_price", &values, "planets", value_axis);
    let capture_plot =
        build_plot("captures_by_price", &captures, "stakes", Axis::new("captures per stake made", Scale::Linear));
    [
        Chart::new("pricing", "What planets give for their price", &caption, value_plot),
        Chart::new("captures", "How often stakes are captured, by price", &caption, capture_plot),
    ]
}
