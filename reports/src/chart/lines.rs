//! Curves with interval bands.

use super::{
    axis_layout::AxisLayout,
    display_list::DisplayList,
    legend::{self, LegendSymbol},
    palette::{MUTED_COLOUR, SeriesStyle},
    text_style::{LABEL_STYLE, TICK_STYLE},
};
use crate::{Axis, Reading, Series};
use itertools::{Itertools, chain};
use plotters::style::{Color, text_anchor::HPos};

/// Draws a line chart. Returns `None`, and draws nothing, if no point can be plotted.
pub fn draw_lines(
    display_list: &mut DisplayList,
    x: &Axis,
    y: &Axis,
    series: &[Series],
    players: &[String],
) -> Option<()> {
    let is_plottable =
        |(x_value, reading): &(f64, Reading)| x.scale.can_plot(*x_value) && y.scale.can_plot(reading.value);
    let curves =
        series.iter().map(|series| series.points.iter().copied().filter(is_plottable).collect_vec()).collect_vec();
    let iter_points = || curves.iter().flatten();
    let height = 150.0 + display_list.width * 0.2;
    let x_layout =
        AxisLayout::fit_to_values(x, iter_points().map(|(x_value, _)| *x_value), 3.0 + display_list.width / 110.0)?;
    let y_layout = AxisLayout::fit_to_round_bounds(y, iter_points().flat_map(|(_, reading)| reading.to_extent()), 6.0)?;

    let styles = SeriesStyle::for_series(series.iter().map(|series| &series.name), players);
    // Overlapping bands would hide the curves, so their opacity falls with the number of series.
    let band_opacity = (0.6 / series.len() as f64).clamp(0.06, 0.18);
    let series_entries =
        styles.iter().zip(series).map(|(&style, series)| (LegendSymbol::Curve(style), series.name.as_str()));
    let band_entry = iter_points()
        .any(|(_, reading)| reading.has_error_interval())
        .then(|| (legend::create_swatch(styles[0].colour.mix(0.2)), legend::INTERVAL_LABEL));
    let no_interval = iter_points()
        .any(|(_, reading)| reading.lacks_interval())
        .then_some((LegendSymbol::HollowMarker, "no interval"));
    legend::draw_legend(
        display_list,
        chain!(series_entries, legend::create_guide_entry(y), legend::create_guide_entry(x), band_entry, no_interval),
    );
    display_list.draw_paragraph(&y_layout.format_title(), LABEL_STYLE, 0.0);

    let left = TICK_STYLE.measure_max_width(y_layout.ticks.iter().map(|(_, label)| label)) + 10.0;
    let right = display_list.width - 8.0;
    let top = display_list.height + 12.0;
    let bottom = top + height;
    let to_x = |fraction: f64| left + fraction * (right - left);
    let to_y = |fraction: f64| bottom - fraction * height;
    x_layout.draw_grid(display_list, |fraction| [(to_x(fraction), top), (to_x(fraction), bottom)]);
    y_layout.draw_grid(display_list, |fraction| [(left, to_y(fraction)), (right, to_y(fraction))]);
    display_list.draw_line([(left, bottom), (right, bottom)], MUTED_COLOUR, 1.0, None);
    for (tick, label) in &y_layout.ticks {
        display_list.draw_text(label, (left - 8.0, to_y(y_layout.compute_fraction(*tick))), TICK_STYLE, HPos::Right);
    }

    let project_point =
        |x_value: f64, value: f64| (to_x(x_layout.compute_fraction(x_value)), to_y(y_layout.compute_fraction(value)));
    // A point with no interval interrupts its curve's band.
    let segments = curves.iter().zip(&styles).flat_map(|(curve, style)| {
        curve.split(|(_, reading)| reading.lacks_interval()).map(move |segment| (segment, style))
    });
    for (segment, style) in
        segments.filter(|(segment, _)| segment.iter().any(|(_, reading)| reading.has_error_interval()))
    {
        let lows = segment.iter().map(|(x_value, reading)| project_point(*x_value, reading.low));
        let highs = segment.iter().rev().map(|(x_value, reading)| project_point(*x_value, reading.high));
        let mut outline = lows.chain(highs).collect_vec();
        if let [(x, low), (_, high)] = outline[..] {
            outline = vec![(x - 4.0, low), (x + 4.0, low), (x + 4.0, high), (x - 4.0, high)];
        }
        display_list.draw_polygon(outline, style.colour.mix(band_opacity));
    }
    for (curve, &style) in curves.iter().zip(&styles) {
        let path = curve.iter().map(|(x_value, reading)| project_point(*x_value, reading.value)).collect_vec();
        if path.len() > 1 {
            display_list.draw_line(path.clone(), style.colour, 2.0, style.dash);
        }
        // On a dense curve, about eight markers identify the series without hiding it.
        let stride = if path.len() as f64 * 14.0 <= right - left { 1 } else { path.len().div_ceil(8) };
        for (point, (_, reading)) in path.into_iter().zip(curve).step_by(stride) {
            if reading.lacks_interval() {
                display_list.draw_hollow_marker(point, style.colour);
            } else {
                display_list.draw_marker(point, style);
            }
        }
    }
    display_list.height = bottom + 2.0;
    x_layout.draw_tick_labels(display_list, left, right);
    Some(())
}
