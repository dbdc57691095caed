//! A grid of coloured cells, labelled with their values where the text fits.

use super::{
    axis_layout::AxisLayout,
    display_list::DisplayList,
    legend::{self, LegendSymbol},
    palette::{DIVERGING_RAMP, SEQUENTIAL_RAMP, interpolate_colour, pick_text_colour},
    text_style::{LABEL_STYLE, TICK_STYLE, TextStyle},
};
use crate::{Axis, Reading};
use itertools::{Itertools, chain, iproduct};
use plotters::style::{RGBColor, text_anchor::HPos};

const MISSING_CELL_COLOUR: RGBColor = RGBColor(200, 204, 209);

/// The title and the labels of the rows or the columns.
type LabelledDimension = (String, Vec<String>);

/// Draws a heat map. Returns `None`, and draws nothing, if there is no finite value.
pub fn draw_heat_map(
    display_list: &mut DisplayList,
    columns: &LabelledDimension,
    rows: &LabelledDimension,
    value: &Axis,
    cells: &[Vec<Option<Reading>>],
) -> Option<()> {
    let iter_cells = || iproduct!(0..rows.1.len(), 0..columns.1.len());
    let get_reading =
        |(row, column): (usize, usize)| cells.get(row)?.get(column)?.filter(|reading| reading.value.is_finite());
    let iter_readings = || iter_cells().filter_map(get_reading);
    let axis_layout = AxisLayout::fit_to_values(value, iter_readings().map(|reading| reading.value), 7.0)?;

    let left = TICK_STYLE.measure_max_width(&rows.1).min(display_list.width * 0.35) + 8.0;
    let width = ((display_list.width - left) / columns.1.len() as f64).min(120.0);
    let height = width.clamp(18.0, 44.0).min(620.0_f64.min(display_list.width * 1.6) / rows.1.len() as f64);
    let right = left + width * columns.1.len() as f64;
    let has_missing_cells = iter_cells().any(|cell| get_reading(cell).is_none());
    draw_colour_bar(display_list, &axis_layout, has_missing_cells);
    display_list.draw_paragraph(&rows.0, LABEL_STYLE, 0.0);

    let top = display_list.height + 8.0;
    let text_style = fit_text_style(
        iter_readings().map(|reading| axis_layout.format_value(reading.value)),
        width,
        height,
        [12.5, 11.0, 9.5],
    );
    let format_interval = |reading: Reading| {
        if reading.lacks_interval() {
            return Some("no interval".to_owned());
        }
        reading
            .has_error_interval()
            .then(|| format!("{} to {}", axis_layout.format_value(reading.low), axis_layout.format_value(reading.high)))
    };
    let interval_style = fit_text_style(iter_readings().filter_map(format_interval), width, height / 2.4, [9.5]);
    let cell_gap = if width.min(height) > 12.0 { 1.0 } else { 0.0 };
    for (row, column) in iter_cells() {
        let x = left + column as f64 * width;
        let y = top + row as f64 * height;
        let reading = get_reading((row, column));
        let background = reading.map_or(MISSING_CELL_COLOUR, |reading| {
            compute_cell_colour(&axis_layout, axis_layout.compute_fraction(reading.value))
        });
        display_list.draw_rectangle((x, y), (x + width - cell_gap, y + height - cell_gap), background);
        let (Some(reading), Some(text_style)) = (reading, text_style) else { continue };
        let mut draw_cell_text = |text: &str, y_offset: f64, text_style: TextStyle| {
            let position = (x + (width - cell_gap) / 2.0, y + (height - cell_gap) / 2.0 + y_offset);
            display_list.draw_text(
                text,
                position,
                TextStyle { colour: pick_text_colour(background), ..text_style },
                HPos::Center,
            );
        };
        let interval_label = interval_style.and_then(|style| Some((format_interval(reading)?, style)));
        draw_cell_text(
            &axis_layout.format_value(reading.value),
            if interval_label.is_some() { -7.0 } else { 0.0 },
            text_style,
        );
        if let Some((text, style)) = interval_label {
            draw_cell_text(&text, 8.0, style);
        }
    }

    for (y, label) in select_spaced_labels(&rows.1, top, height, TICK_STYLE.get_line_height()) {
        display_list.draw_text(&TICK_STYLE.truncate_text(label, left - 7.5), (left - 6.0, y), TICK_STYLE, HPos::Right);
    }
    display_list.height = top + height * rows.1.len() as f64 + 5.0;
    draw_column_labels(display_list, &columns.1, left, width);
    display_list.draw_centred_paragraph(&columns.0, LABEL_STYLE, left, right);
    Some(())
}

/// Computes the colour at `fraction` of the axis. With a guide, the ramp diverges symmetrically from it.
fn compute_cell_colour(axis_layout: &AxisLayout<'_>, fraction: f64) -> RGBColor {
    let Some(guide) = &axis_layout.axis.guide else { return interpolate_colour(&SEQUENTIAL_RAMP, fraction) };
    let middle = f64::midpoint(axis_layout.compute_fraction(guide.low), axis_layout.compute_fraction(guide.high));
    interpolate_colour(&DIVERGING_RAMP, 0.5 + 0.5 * (fraction - middle) / middle.max(1.0 - middle))
}

fn draw_colour_bar(display_list: &mut DisplayList, axis_layout: &AxisLayout<'_>, has_missing_cells: bool) {
    const STEP_COUNT: u32 = 64;
    let top = display_list.height + 2.0;
    let right = display_list.width.min(380.0);
    for step in 0..STEP_COUNT {
        let [from, to] = [step, step + 1].map(|step| f64::from(step) / f64::from(STEP_COUNT));
        display_list.draw_rectangle(
            (from * right, top),
            ((to * right + 0.5).min(right), top + 12.0),
            compute_cell_colour(axis_layout, from.midpoint(to)),
        );
    }
    if let Some(guide) = &axis_layout.axis.guide {
        for x in [guide.low, guide.high].map(|end| axis_layout.compute_fraction(end) * right).into_iter().dedup() {
            display_list.draw_line([(x, top - 2.0), (x, top + 14.0)], TICK_STYLE.colour, 1.25, Some(3.0));
        }
    }
    display_list.height = top + 12.0;
    axis_layout.draw_tick_labels(display_list, 0.0, right);
    display_list.height += 12.0;
    let guide = axis_layout.axis.guide.as_ref().map(|guide| (LegendSymbol::Dashes, guide.label.as_str()));
    legend::draw_legend(
        display_list,
        chain!(guide, has_missing_cells.then(|| (legend::create_swatch(MISSING_CELL_COLOUR), "no reading"))),
    );
}

/// Returns the style with the first of `sizes` at which all `texts` fit in `width` by `height` pixels.
fn fit_text_style<const N: usize>(
    texts: impl Iterator<Item = String>,
    width: f64,
    height: f64,
    sizes: [f64; N],
) -> Option<TextStyle> {
    let mut candidate_sizes = sizes.into_iter().filter(|size| size + 3.0 <= height).peekable();
    candidate_sizes.peek()?;
    let width_per_size = LABEL_STYLE.measure_max_width(texts.unique()) / LABEL_STYLE.size;
    candidate_sizes.find(|size| width_per_size * size <= width).map(|size| TextStyle { size, ..LABEL_STYLE })
}

/// Selects evenly spaced labels at least `min_spacing` pixels apart, each with the coordinate of its cell's centre.
fn select_spaced_labels(
    labels: &[String],
    start: f64,
    cell_size: f64,
    min_spacing: f64,
) -> impl Iterator<Item = (f64, &String)> {
    let positions =
        labels.iter().enumerate().map(move |(index, label)| (start + (index as f64 + 0.5) * cell_size, label));
    positions.step_by((min_spacing / cell_size).ceil() as usize)
}

/// Appends the column labels: horizontal if all fit their cells, and vertical otherwise.
fn draw_column_labels(display_list: &mut DisplayList, labels: &[String], left: f64, cell_size: f64) {
    let max_width = TICK_STYLE.measure_max_width(labels);
    let top = display_list.height;
    if max_width + 2.0 <= cell_size {
        for (x, label) in select_spaced_labels(labels, left, cell_size, cell_size) {
            display_list.draw_text(label, (x, top + 7.0), TICK_STYLE, HPos::Center);
        }
        display_list.height += 21.0;
    } else {
        let length = max_width.min(150.0);
        let max_x = display_list.width - TICK_STYLE.get_line_height() / 2.0 + 2.0;
        for (x, label) in
            select_spaced_labels(labels, left, cell_size, TICK_STYLE.get_line_height()).filter(|(x, _)| *x <= max_x)
        {
            display_list.draw_vertical_text(&TICK_STYLE.truncate_text(label, length), (x, top), TICK_STYLE);
        }
        display_list.height += length + 6.0;
    }
}
