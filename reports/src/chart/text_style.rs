//! Measures, truncates and wraps text.
//!
//! Text is measured in DejaVu Sans, which is wider than the fallback fonts that a browser may substitute.

use super::palette::{MUTED_COLOUR, TEXT_COLOUR};
use crate::text::sanitize_text;
use plotters::style::{FontDesc, FontStyle, RGBColor, register_font};
use std::sync::Once;

const FONT_FAMILY: &str = "DejaVu Sans, Arial, sans-serif";

/// The ratio of a plotters font size, which is a line height, to the CSS font size.
const FONT_SIZE_RATIO: f64 = 1.24;

/// A font size in CSS pixels, and a text colour.
#[derive(Clone, Copy)]
pub struct TextStyle {
    pub size: f64,
    pub colour: RGBColor,
}

pub const TITLE_STYLE: TextStyle = TextStyle { size: 17.0, colour: TEXT_COLOUR };
pub const LABEL_STYLE: TextStyle = TextStyle { size: 12.5, colour: TEXT_COLOUR };
pub const TICK_STYLE: TextStyle = TextStyle { size: 11.5, colour: MUTED_COLOUR };

impl TextStyle {
    pub fn create_font(self, scale_factor: f64) -> FontDesc<'static> {
        static REGISTERED: Once = Once::new();
        REGISTERED.call_once(|| {
            let registered = register_font(FONT_FAMILY, FontStyle::Normal, dejavu::sans::regular());
            assert!(registered.is_ok(), "the embedded font is valid");
        });
        FontDesc::new(FONT_FAMILY.into(), self.size * FONT_SIZE_RATIO * scale_factor, FontStyle::Normal)
    }

    pub fn get_line_height(self) -> f64 {
        self.size * 1.35
    }

    pub fn measure_width(self, text: &str) -> f64 {
        let (width, _) = self.create_font(1.0).box_size(text).expect("the font is registered");
        // The font lacks CJK characters and most emoji, which a browser draws about twice as wide as the missing glyph.
        let wide_character_count = text.chars().filter(|&character| character >= '\u{2e80}').count();
        f64::from(width) + wide_character_count as f64 * self.size * 0.6
    }

    pub fn measure_max_width(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
        texts.into_iter().map(|text| self.measure_width(text.as_ref())).fold(0.0, f64::max)
    }

    /// Truncates `text` to `max_width` pixels by eliding its middle, since similar labels often differ at the end.
    pub fn truncate_text(self, text: &str, max_width: f64) -> String {
        if self.measure_width(text) <= max_width {
            return text.to_owned();
        }
        let characters: Vec<char> = text.chars().collect();
        let elide_middle = |kept_count: usize| -> String {
            characters[..kept_count.div_ceil(2)]
                .iter()
                .chain(&['…'])
                .chain(&characters[characters.len() - kept_count / 2..])
                .collect()
        };
        elide_middle(find_max_fitting_count(characters.len(), |kept_count| {
            self.measure_width(&elide_middle(kept_count)) <= max_width
        }))
    }

    /// Wraps `text` into at most `max_lines` lines of `max_width` pixels, breaking at spaces where possible.
    pub fn wrap_text(self, text: &str, max_width: f64, max_lines: usize) -> Vec<String> {
        let text = sanitize_text(text);
        let mut lines = Vec::new();
        let mut rest = text.trim();
        while lines.len() + 1 < max_lines && self.measure_width(rest) > max_width {
            let boundaries: Vec<usize> = rest.char_indices().map(|(offset, _)| offset).collect();
            let end = boundaries[find_max_fitting_count(boundaries.len(), |kept_count| {
                self.measure_width(&rest[..boundaries[kept_count]]) <= max_width
            })];
            let (line, after) = rest.split_at(rest[..end].rfind(' ').unwrap_or(end));
            lines.push(line.to_owned());
            rest = after.trim_start();
        }
        lines.push(self.truncate_text(rest, max_width));
        lines
    }
}

/// Finds the largest count below `limit` for which `fits` is true, or zero. `fits` must be monotonic.
fn find_max_fitting_count(limit: usize, fits: impl Fn(usize) -> bool) -> usize {
    let counts: Vec<usize> = (1..limit).collect();
    counts.partition_point(|&count| fits(count))
}
