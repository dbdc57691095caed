//! Horizontal bars with interval whiskers, each labelled with its value.

use super::{
    axis_layout::AxisLayout,
    display_list::DisplayList,
    legend::{self, LegendSymbol},
    palette::{MUTED_COLOUR, SeriesStyle},
    text_style::{LABEL_STYLE, TICK_STYLE},
};
use crate::{Axis, Reading, Scale};
use itertools::{Itertools, chain};
use plotters::style::{Color, text_anchor::HPos};

const GAP: f64 = 8.0;
/// The opacity of a bar whose `Reading` has no interval.
const NO_INTERVAL_OPACITY: f64 = 0.3;

struct Bar {
    reading: Option<Reading>,
    style: SeriesStyle,
}

/// Draws a bar chart. Returns `None`, and draws nothing, if there is no finite value.
pub fn draw_bars(
    display_list: &mut DisplayList,
    categories: &[String],
    value: &Axis,
    series: &[(String, Vec<Option<Reading>>)],
    players: &[String],
) -> Option<()> {
    let styles = SeriesStyle::for_series(series.iter().map(|(name, _)| name), players);
    // In a chart with one series, a category that is a player's label gets that player's colour.
    let find_player_style = |category: &str| {
        SeriesStyle::for_player(category, players).filter(|_| series.len() == 1 && !players.contains(&series[0].0))
    };
    let build_group = |(index, category): (usize, &String)| {
        let bars = series.iter().zip(&styles).map(|((_, readings), &style)| Bar {
            reading: readings.get(index).copied().flatten().filter(|reading| reading.value.is_finite()),
            style: find_player_style(category).unwrap_or(style),
        });
        // With several series, a missing value is omitted instead of leaving an empty row.
        bars.filter(|bar| bar.reading.is_some() || series.len() == 1).collect_vec()
    };
    let groups = categories.iter().enumerate().map(build_group).collect_vec();
    let iter_readings = || groups.iter().flatten().filter_map(|bar| bar.reading);
    let axis_layout = AxisLayout::fit_to_round_bounds(
        value,
        list_axis_values(value, &iter_readings().collect_vec())?.into_iter(),
        2.5 + display_list.width / 200.0,
    )?;

    let series_entries =
        styles.iter().zip(series).map(|(style, (name, _))| (legend::create_swatch(style.colour), name.as_str()));
    let series_entries =
        series_entries.filter(|_| !categories.iter().any(|category| find_player_style(category).is_some()));
    let whisker_entry = iter_readings()
        .any(|reading| reading.has_error_interval())
        .then_some((LegendSymbol::Whisker, legend::INTERVAL_LABEL));
    let no_interval = (iter_readings().any(|reading| reading.lacks_interval()))
        .then(|| (legend::create_swatch(MUTED_COLOUR.mix(NO_INTERVAL_OPACITY)), "pale bar: no interval"));
    legend::draw_legend(
        display_list,
        chain!(series_entries, legend::create_guide_entry(value), whisker_entry, no_interval),
    );

    // Category labels go left of the bars if all fit in 36% of the width, and above them otherwise.
    let label_width =
        Some(LABEL_STYLE.measure_max_width(categories)).filter(|&max_width| max_width <= display_list.width * 0.36);
    let left = label_width.map_or(4.0, |max_width| max_width + GAP);
    let right = display_list.width
        - TICK_STYLE.measure_max_width(iter_readings().map(|reading| axis_layout.format_value(reading.value)))
        - 1.5 * GAP;
    let to_x = |value: f64| left + axis_layout.compute_fraction(value) * (right - left);
    // A log scale has no zero, so bars start at the guide. With no guide, each value is drawn as a short marker.
    let baseline = if value.scale == Scale::Log { value.guide.as_ref().map(|guide| guide.low) } else { Some(0.0) };
    let row_height = if series.len() == 1 { 18.0 } else { 15.0 };
    for (category, bars) in categories.iter().zip(&groups) {
        if label_width.is_none() {
            display_list.height += 4.0;
            display_list.draw_paragraph(category, LABEL_STYLE, 0.0);
        }
        let top = display_list.height;
        let bottom = top + bars.len().max(1) as f64 * row_height + GAP;
        axis_layout.draw_grid(display_list, |fraction| [top, bottom].map(|y| (left + fraction * (right - left), y)));
        if label_width.is_some() {
            display_list.draw_text(category, (left - GAP, f64::midpoint(top, bottom)), LABEL_STYLE, HPos::Right);
        }
        for (row, Bar { reading, style }) in bars.iter().enumerate() {
            let y = top + GAP / 2.0 + (row as f64 + 0.5) * row_height;
            let value_label = reading.map_or_else(|| "–".to_owned(), |reading| axis_layout.format_value(reading.value));
            display_list.draw_text(&value_label, (display_list.width, y), TICK_STYLE, HPos::Right);
            let Some(reading) = reading.filter(|reading| value.scale.can_plot(reading.value)) else { continue };
            let end = to_x(reading.value);
            let half_height = row_height / 2.0 - 1.0;
            let opacity = if reading.lacks_interval() { NO_INTERVAL_OPACITY } else { 0.85 };
            let (from, to) = baseline.map_or((end - 3.0, end + 3.0), |baseline| (to_x(baseline), end));
            display_list.draw_rectangle((from, y - half_height), (to, y + half_height), style.colour.mix(opacity));
            if reading.has_error_interval() {
                display_list.draw_whisker(
                    [reading.low, reading.high].map(|end| (to_x(end), axis_layout.contains_value(end))),
                    y,
                );
            }
        }
        display_list.draw_line([(to_x(0.0), top), (to_x(0.0), bottom)], MUTED_COLOUR, 1.0, None);
        display_list.height = bottom;
    }
    axis_layout.draw_tick_labels(display_list, left, right);
    Some(())
}

/// Lists the values that the axis must cover. Interval ends are clamped, so that one wide interval cannot shrink all bars.
fn list_axis_values(axis: &Axis, readings: &[Reading]) -> Option<Vec<f64>> {
    let values = readings.iter().map(|reading| reading.value);
    let guide = axis.guide.iter().flat_map(|guide| [guide.low, guide.high]).filter(|end| end.is_finite());
    let largest = values.chain(guide).map(f64::abs).reduce(f64::max).filter(|_| !readings.is_empty())?;
    let limit = match axis.scale {
        Scale::Percent => (3.0 * largest).max(1.0),
        Scale::Linear if largest > 0.0 => 3.0 * largest,
        Scale::Linear | Scale::Log => f64::INFINITY,
    };
    Some(
        readings
            .iter()
            .flat_map(|reading| reading.to_extent())
            .map(|value| value.clamp(-limit, limit))
            .chain([0.0])
            .collect(),
    )
}
