//! The legend above a chart, which wraps onto as many rows as it needs.

use super::{
    axis_layout::{GUIDE_DASH, get_guide_fill},
    display_list::DisplayList,
    palette::{MUTED_COLOUR, SeriesStyle},
    text_style::LABEL_STYLE,
};
use crate::Axis;
use plotters::style::{Color, RGBAColor, text_anchor::HPos};

pub const INTERVAL_LABEL: &str = "95% interval";

/// The graphic beside a legend entry's label.
pub enum LegendSymbol {
    Curve(SeriesStyle),
    HollowMarker,
    Swatch(RGBAColor),
    Dashes,
    Whisker,
}

/// Creates the entry for the guide of `axis`, if it has one.
pub fn create_guide_entry(axis: &Axis) -> Option<(LegendSymbol, &str)> {
    let guide = axis.guide.as_ref()?;
    Some((
        if guide.low < guide.high { LegendSymbol::Swatch(get_guide_fill()) } else { LegendSymbol::Dashes },
        &guide.label,
    ))
}

pub fn create_swatch(colour: impl Color) -> LegendSymbol {
    LegendSymbol::Swatch(colour.to_rgba())
}

/// Appends the legend. Entries with an empty label are omitted.
pub fn draw_legend<'a>(display_list: &mut DisplayList, entries: impl IntoIterator<Item = (LegendSymbol, &'a str)>) {
    const SYMBOL_WIDTH: f64 = 22.0;
    const INDENT: f64 = SYMBOL_WIDTH + 6.0;
    let mut x = 0.0;
    let mut top = display_list.height;
    for (symbol, label) in entries.into_iter().filter(|(_, label)| !label.is_empty()) {
        let width = INDENT + LABEL_STYLE.measure_width(label);
        if x > 0.0 && x + width > display_list.width {
            x = 0.0;
            top = display_list.height + 3.0;
        }
        let y = top + LABEL_STYLE.get_line_height() / 2.0;
        let ends = [(x, y), (x + SYMBOL_WIDTH, y)];
        match symbol {
            LegendSymbol::Curve(style) => {
                display_list.draw_line(ends, style.colour, 2.0, style.dash);
                display_list.draw_marker((x + SYMBOL_WIDTH / 2.0, y), style);
            }
            LegendSymbol::HollowMarker => display_list.draw_hollow_marker((x + SYMBOL_WIDTH / 2.0, y), MUTED_COLOUR),
            LegendSymbol::Swatch(colour) => {
                display_list.draw_rectangle((x, y - 5.5), (x + SYMBOL_WIDTH, y + 5.5), colour)
            }
            LegendSymbol::Dashes => display_list.draw_line(ends, MUTED_COLOUR, 1.25, GUIDE_DASH),
            LegendSymbol::Whisker => display_list.draw_whisker([(x, true), (x + SYMBOL_WIDTH, true)], y),
        }
        for (row, line) in LABEL_STYLE.wrap_text(label, display_list.width - INDENT, 3).iter().enumerate() {
            display_list.draw_text(
                line,
                (x + INDENT, y + row as f64 * LABEL_STYLE.get_line_height()),
                LABEL_STYLE,
                HPos::Left,
            );
            display_list.height = top + (row + 1) as f64 * LABEL_STYLE.get_line_height();
        }
        x += width + 12.0;
    }
    display_list.height += if x > 0.0 { 12.0 } else { 0.0 };
}
