//! Colours that colour-blind readers can distinguish, from the schemes of Okabe and Ito, Paul Tol and ColorBrewer.

use plotters::style::{RGBColor, WHITE};

const fn decode_rgb(hex: u32) -> RGBColor {
    RGBColor((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

pub const TEXT_COLOUR: RGBColor = decode_rgb(0x1c2530);
pub const MUTED_COLOUR: RGBColor = decode_rgb(0x566270);
pub const GRID_COLOUR: RGBColor = decode_rgb(0xe4e8ec);

pub const PLAYER_COLOURS: [u32; 10] =
    [0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7, 0x56b4e9, 0x332288, 0x999933, 0x882255, 0x8a8a8a];

/// Distinct from the players' colours, so that no other series is mistaken for a player.
const NON_PLAYER_COLOURS: [u32; 7] = [0x6580ab, 0xee8866, 0x44bb99, 0xaa3377, 0xbbbb44, 0x99aadd, 0x222222];

/// Colour stops from the lowest value to the highest.
pub const SEQUENTIAL_RAMP: [u32; 5] = [0xffffd9, 0xc7e9b4, 0x41b6c4, 0x225ea8, 0x081d58];
/// Colour stops from below a guide to above it. The middle stop is the guide's value.
pub const DIVERGING_RAMP: [u32; 5] = [0xb35806, 0xfdb863, 0xf7f7f7, 0x92c5de, 0x2166ac];

/// The appearance of one series. Shapes and dashes distinguish series in greyscale, and when colours repeat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeriesStyle {
    pub colour: RGBColor,
    pub shape: MarkerShape,
    /// The length of a dash in pixels. `None` is a solid line.
    pub dash: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerShape {
    Circle,
    Square,
    Triangle,
    Diamond,
}

impl SeriesStyle {
    fn from_index(index: usize, colours: &[u32]) -> Self {
        Self {
            colour: decode_rgb(colours[index % colours.len()]),
            shape: [MarkerShape::Circle, MarkerShape::Square, MarkerShape::Triangle, MarkerShape::Diamond][index % 4],
            dash: [None, Some(7.0), Some(2.0)][index / colours.len() % 3],
        }
    }

    /// Returns the style that the player labelled `name` has in every chart, or `None` if there is no such player.
    pub fn for_player(name: &str, players: &[String]) -> Option<Self> {
        players.iter().position(|player| player == name).map(|index| Self::from_index(index, &PLAYER_COLOURS))
    }

    /// Assigns a style to each of a chart's series.
    pub fn for_series<'a>(names: impl Iterator<Item = &'a String>, players: &[String]) -> Vec<Self> {
        let mut non_player_count = 0;
        let mut take_next_style = || {
            non_player_count += 1;
            Self::from_index(non_player_count - 1, &NON_PLAYER_COLOURS)
        };
        names.map(|name| Self::for_player(name, players).unwrap_or_else(&mut take_next_style)).collect()
    }
}

/// Interpolates `ramp` linearly at `fraction`, from 0 to 1.
pub fn interpolate_colour(ramp: &[u32; 5], fraction: f64) -> RGBColor {
    let position = fraction.clamp(0.0, 1.0) * 4.0;
    let lower_index = (position as usize).min(3);
    let from = decode_rgb(ramp[lower_index]);
    let to = decode_rgb(ramp[lower_index + 1]);
    let mix_channel = |from: u8, to: u8| {
        (f64::from(from) + (f64::from(to) - f64::from(from)) * (position - lower_index as f64)) as u8
    };
    RGBColor(mix_channel(from.0, to.0), mix_channel(from.1, to.1), mix_channel(from.2, to.2))
}

/// Picks dark or white text, whichever contrasts more with the luma (ITU-R BT.601) of `background`.
pub fn pick_text_colour(background: RGBColor) -> RGBColor {
    let luma = 0.299 * f64::from(background.0) + 0.587 * f64::from(background.1) + 0.114 * f64::from(background.2);
    if luma > 128.0 { TEXT_COLOUR } else { WHITE }
}
