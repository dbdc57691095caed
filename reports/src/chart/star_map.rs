//! A top-down map of a conquest universe.

use super::{
    axis_layout::{AxisLayout, GUIDE_DASH},
    display_list::DisplayList,
    legend::{self, LegendSymbol},
    palette::{MUTED_COLOUR, SEQUENTIAL_RAMP, SeriesStyle, TEXT_COLOUR, interpolate_colour},
    text_style::{LABEL_STYLE, TICK_STYLE},
};
use crate::{Axis, DrawError, Scale};
use itertools::{Itertools, chain};
use plotters::style::{WHITE, text_anchor::HPos};

const WIDTH: f64 = 760.0;
/// The number of swatches in the colour legend.
const SWATCH_COUNT: u32 = 5;

/// Planets, with the bounds within which they can be staked. Lengths are in cells.
#[derive(Clone, Debug, PartialEq)]
pub struct UniverseMap {
    /// The heading above the map.
    pub title: String,
    /// The distance of each bound from the origin: left, right, down and up.
    pub bounds: [f64; 4],
    /// One marker for each planet to draw.
    pub planets: Vec<PlanetMarker>,
}

/// The position and appearance of one planet on the map.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanetMarker {
    /// The (x, y) position in cells.
    pub position: (f64, f64),
    /// The production rate, which determines the circle's area.
    pub production: f64,
    /// The production per staked token, which determines the circle's colour.
    pub value: f64,
    /// The text drawn beside the circle.
    pub label: Option<String>,
    /// The seat whose home planet this is.
    pub home: Option<usize>,
}

impl UniverseMap {
    /// Renders the map as SVG.
    ///
    /// # Errors
    /// If a drawing library fails.
    pub fn render_svg(&self) -> Result<String, DrawError> {
        self.lay_out_map().render_svg()
    }

    /// Renders the map as PNG.
    ///
    /// # Errors
    /// If a drawing library fails.
    pub fn render_png(&self) -> Result<Vec<u8>, DrawError> {
        self.lay_out_map().render_png()
    }

    fn lay_out_map(&self) -> DisplayList {
        let mut display_list = DisplayList::new(WIDTH);
        self.draw_planets(&mut display_list);
        display_list.with_title(&self.title)
    }

    /// Draws the legend, axes and planets. Returns `None`, and draws nothing, if there are no planets.
    fn draw_planets(&self, display_list: &mut DisplayList) -> Option<()> {
        let (min_value, max_value) = self.planets.iter().map(|star| star.value).minmax().into_option()?;
        let seat_count = self.planets.iter().filter_map(|star| star.home).max().map_or(0, |last| last + 1);
        let home_labels = (0..seat_count).map(|seat| format!("home of seat {seat}")).collect_vec();
        let styles = SeriesStyle::for_series(home_labels.iter(), &home_labels);
        let steps = (0..SWATCH_COUNT).map(|step| f64::from(step) / f64::from(SWATCH_COUNT - 1));
        let swatches = steps
            .map(|fraction| (fraction, format!("{:.0}", min_value + fraction * (max_value - min_value))))
            .collect_vec();
        display_list.draw_paragraph(
            "Area shows production. Colour shows ships an hour for each token staked:",
            LABEL_STYLE,
            0.0,
        );
        let colour_entries = swatches.iter().map(|(fraction, name)| {
            (legend::create_swatch(interpolate_colour(&SEQUENTIAL_RAMP, *fraction)), name.as_str())
        });
        let home_entries =
            styles.iter().zip(&home_labels).map(|(style, name)| (legend::create_swatch(style.colour), name.as_str()));
        legend::draw_legend(display_list, colour_entries);
        legend::draw_legend(display_list, chain!([(LegendSymbol::Dashes, "bounds at the start")], home_entries));

        // Bounds over four times as far as the outermost planet are omitted, since they would shrink the map.
        let max_coordinate =
            self.planets.iter().map(|star| star.position.0.abs().max(star.position.1.abs())).fold(1.0, f64::max);
        let [west, east, south, north] = self.bounds.map(|to_extent| to_extent + 0.5);
        let max_bound = [west, east, south, north].into_iter().fold(0.0, f64::max);
        let shows_bounds = max_bound < 4.0 * max_coordinate;
        let half_extent = 1.05 * if shows_bounds { max_bound.max(max_coordinate) } else { max_coordinate };
        let x_axis = Axis::new("x (cells)", Scale::Linear);
        let y_axis = Axis::new("y (cells)", Scale::Linear);
        let x_layout = AxisLayout::fit_to_values(&x_axis, [-half_extent, half_extent].into_iter(), 9.0)?;
        let y_layout = AxisLayout::fit_to_values(&y_axis, [-half_extent, half_extent].into_iter(), 9.0)?;

        display_list.draw_paragraph(&y_layout.format_title(), LABEL_STYLE, 0.0);
        let left = TICK_STYLE.measure_max_width(y_layout.ticks.iter().map(|(_, label)| label)) + 10.0;
        let right = WIDTH - 8.0;
        let top = display_list.height + 12.0;
        let side_length = right - left;
        let to_x = |fraction: f64| left + fraction * side_length;
        let to_y = |fraction: f64| top + (1.0 - fraction) * side_length;
        x_layout.draw_grid(display_list, |fraction| [(to_x(fraction), top), (to_x(fraction), top + side_length)]);
        y_layout.draw_grid(display_list, |fraction| [(left, to_y(fraction)), (right, to_y(fraction))]);
        for (tick, label) in &y_layout.ticks {
            display_list.draw_text(
                label,
                (left - 8.0, to_y(y_layout.compute_fraction(*tick))),
                TICK_STYLE,
                HPos::Right,
            );
        }
        let project_point =
            |(x, y): (f64, f64)| (to_x(x_layout.compute_fraction(x)), to_y(y_layout.compute_fraction(y)));
        if shows_bounds {
            let corners = [(-west, -south), (east, -south), (east, north), (-west, north), (-west, -south)];
            display_list.draw_line(corners.map(project_point), MUTED_COLOUR, 1.25, GUIDE_DASH);
        }

        let max_production = self.planets.iter().map(|star| star.production).fold(1.0, f64::max);
        let compute_radius = |star: &PlanetMarker| {
            ((0.4 * side_length / half_extent).min(18.0) * (star.production / max_production).sqrt()).max(1.5)
        };
        for star in self.planets.iter().sorted_by(|a, b| b.production.total_cmp(&a.production)) {
            let centre = project_point(star.position);
            let radius = compute_radius(star);
            if let Some(seat) = star.home {
                display_list.draw_circle(centre, radius + 5.5, styles[seat].colour);
                display_list.draw_circle(centre, radius + 2.5, WHITE);
            }
            display_list.draw_circle(centre, radius + 0.75, TEXT_COLOUR);
            display_list.draw_circle(
                centre,
                radius,
                interpolate_colour(
                    &SEQUENTIAL_RAMP,
                    (star.value - min_value) / (max_value - min_value).max(f64::MIN_POSITIVE),
                ),
            );
        }
        for (star, label) in self.planets.iter().filter_map(|star| Some((star, star.label.as_ref()?))) {
            let (x, y) = project_point(star.position);
            let gap = compute_radius(star) + if star.home.is_some() { 8.0 } else { 3.0 };
            display_list.draw_text(label, (x + gap, y), TICK_STYLE, HPos::Left);
        }
        display_list.height = top + side_length + 2.0;
        x_layout.draw_tick_labels(display_list, left, right);
        Some(())
    }
}
