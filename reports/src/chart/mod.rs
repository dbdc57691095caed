//! Chart layout.
//!
//! A chart is laid out from the top down, starting with its legend, and each part measures its text first. The height
//! therefore follows from the content, and labels never overlap.

mod axis_layout;
mod bars;
mod display_list;
mod heat_map;
mod legend;
mod lines;
mod palette;
mod star_map;
mod text_style;

pub use display_list::DisplayList;
pub use palette::PLAYER_COLOURS;
pub use star_map::{PlanetMarker, UniverseMap};

use crate::{Plot, Reading};
use text_style::LABEL_STYLE;

/// Lays out `plot` at `width` CSS pixels. A series named after one of `players` gets that player's colour.
pub fn lay_out_plot(plot: &Plot, players: &[String], width: f64) -> DisplayList {
    let mut display_list = DisplayList::new(width);
    let drawn = match plot {
        Plot::Lines { x, y, series } => lines::draw_lines(&mut display_list, x, y, series, players),
        Plot::Bars { categories, value, series } => {
            bars::draw_bars(&mut display_list, categories, value, series, players)
        }
        Plot::HeatMap { columns, rows, value, cells } => {
            heat_map::draw_heat_map(&mut display_list, columns, rows, value, cells)
        }
    };
    if drawn.is_none() {
        display_list.draw_paragraph("Nothing to plot: this run gave no readings here.", LABEL_STYLE, 0.0);
    }
    display_list
}

impl Reading {
    /// Whether `low` and `high` form a finite interval of non-zero width.
    fn has_error_interval(&self) -> bool {
        self.low < self.high && !self.lacks_interval()
    }

    /// Whether the data could not support an interval.
    fn lacks_interval(&self) -> bool {
        self.low.is_infinite() || self.high.is_infinite()
    }

    /// The values that an axis must cover to show this value and its interval.
    fn to_extent(self) -> [f64; 3] {
        if self.lacks_interval() { [self.value; 3] } else { [self.low, self.value, self.high] }
    }
}
