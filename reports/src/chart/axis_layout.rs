//! Maps values to positions along an axis, chooses its ticks, and formats its labels.

use super::{
    display_list::{DisplayList, Point},
    palette::{GRID_COLOUR, MUTED_COLOUR},
    text_style::{LABEL_STYLE, TICK_STYLE},
};
use crate::{Axis, Scale};
use itertools::Itertools;
use plotters::style::{Color, RGBAColor, text_anchor::HPos};

/// Magnitudes are clamped to this, and an axis spans at least its reciprocal, so that the arithmetic stays finite.
const MAX_MAGNITUDE: f64 = 1e300;

pub const GUIDE_DASH: Option<f64> = Some(5.0);

pub fn get_guide_fill() -> RGBAColor {
    MUTED_COLOUR.mix(0.12)
}

/// An axis with its range and ticks fitted to the data.
pub struct AxisLayout<'a> {
    pub axis: &'a Axis,
    low: f64,
    high: f64,
    /// Each tick's value and label.
    pub ticks: Vec<(f64, String)>,
}

impl<'a> AxisLayout<'a> {
    /// Fits the range to `values` and the guide, with about `tick_count` ticks. `None` if no value can be plotted.
    pub fn fit_to_values(axis: &'a Axis, values: impl Iterator<Item = f64>, tick_count: f64) -> Option<Self> {
        let values = values.filter(|&value| axis.scale.can_plot(value)).collect_vec();
        let guide = axis.guide.iter().flat_map(|guide| [guide.low, guide.high]);
        let (low, high) = guide
            .filter(|&end| axis.scale.can_plot(end))
            .chain(values.iter().copied())
            .map(|value| value.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE))
            .minmax()
            .into_option()
            .filter(|_| !values.is_empty())?;
        let (low, high) = if high - low > (high.abs() * 1e-9).max(1.0 / MAX_MAGNITUDE) {
            (low, high)
        } else {
            axis.scale.compute_fallback_range(low)
        };
        let mut axis_layout = Self { axis, low, high, ticks: Vec::new() };
        let are_integers = axis.scale != Scale::Percent && values.iter().all(|value| value.fract() == 0.0);
        axis_layout.ticks = axis_layout
            .compute_log_ticks(tick_count)
            .unwrap_or_else(|| axis_layout.compute_linear_ticks(tick_count, if are_integers { 1.0 } else { 0.0 }));
        Some(axis_layout)
    }

    /// As [`AxisLayout::fit_to_values`], but extended to multiples of the tick step, or by 2% on a log scale.
    pub fn fit_to_round_bounds(axis: &'a Axis, values: impl Iterator<Item = f64>, tick_count: f64) -> Option<Self> {
        let mut axis_layout = Self::fit_to_values(axis, values, tick_count)?;
        if axis.scale == Scale::Log {
            let padding_factor = ((axis_layout.high.ln() - axis_layout.low.ln()) * 0.02).exp().min(10.0);
            axis_layout.low = (axis_layout.low / padding_factor).max(f64::MIN_POSITIVE);
            axis_layout.high *= padding_factor;
        } else {
            let step = compute_round_step((axis_layout.high - axis_layout.low) / tick_count);
            // The 1e-6 tolerance stops a rounding error at 100% from adding a tick at 120%.
            axis_layout.low = (axis_layout.low / step + 1e-6).floor() * step;
            axis_layout.high = (axis_layout.high / step - 1e-6).ceil() * step;
            axis_layout.ticks = axis_layout.list_ticks_with_step(step);
        }
        Some(axis_layout)
    }

    /// Computes the position of `value` along the axis, clamped to the range 0 to 1.
    pub fn compute_fraction(&self, value: f64) -> f64 {
        let value = value.max(self.low).min(self.high);
        match self.axis.scale {
            Scale::Log => (value.ln() - self.low.ln()) / (self.high.ln() - self.low.ln()),
            Scale::Linear | Scale::Percent => (value - self.low) / (self.high - self.low),
        }
    }

    /// Whether `value` is within the axis's range, allowing for rounding error.
    pub fn contains_value(&self, value: f64) -> bool {
        let tolerance = (self.high - self.low) * 1e-5;
        (self.low - tolerance..=self.high + tolerance).contains(&value) && self.axis.scale.can_plot(value)
    }

    /// Formats `value` to about three significant digits, or more if the range is too narrow for three to distinguish.
    pub fn format_value(&self, value: f64) -> String {
        let span = self.high - self.low;
        let resolution = match self.axis.scale {
            Scale::Percent => span.min(1.0) / 20.0,
            Scale::Linear | Scale::Log if value.fract() == 0.0 && value.abs() < 1e5 => 1.0,
            Scale::Linear => (value.abs() / 100.0).clamp(span / 1000.0, span / 20.0),
            Scale::Log => (value.abs() / 100.0).min(span / 20.0),
        };
        self.axis.scale.format_label(value, resolution)
    }

    fn compute_linear_ticks(&self, tick_count: f64, min_step: f64) -> Vec<(f64, String)> {
        self.list_ticks_with_step(compute_round_step(((self.high - self.low) / tick_count).max(min_step)))
    }

    fn list_ticks_with_step(&self, step: f64) -> Vec<(f64, String)> {
        let multiples = (self.low / step - 1e-6).ceil() as i64..=(self.high / step + 1e-6).floor() as i64;
        multiples
            .map(|multiple| multiple as f64 * step)
            .map(|tick| (tick, self.axis.scale.format_label(tick, step)))
            .collect()
    }

    /// Computes ticks at round mantissas. `None` unless the scale is logarithmic and spans at least 0.7 decades.
    fn compute_log_ticks(&self, tick_count: f64) -> Option<Vec<(f64, String)>> {
        let decades = self.high.log10() - self.low.log10();
        if self.axis.scale != Scale::Log || decades < 0.7 {
            return None;
        }
        let mantissas: &[f64] = match tick_count.max(4.0) / decades {
            4.0.. => &[1.0, 2.0, 3.0, 5.0, 7.0],
            2.0.. => &[1.0, 2.0, 5.0],
            _ => &[1.0],
        };
        let stride = (decades / tick_count).ceil() as i32;
        let powers =
            (self.low.log10().floor() as i32..=self.high.log10().ceil() as i32).filter(|power| power % stride == 0);
        let values = powers.cartesian_product(mantissas).map(|(power, mantissa)| mantissa * 10_f64.powi(power));
        let in_range = values.filter(|tick| (self.low * 0.999..=self.high * 1.001).contains(tick));
        Some(in_range.map(|tick| (tick, Scale::Log.format_label(tick, tick))).collect())
    }

    /// Draws the grid lines and the guide. `get_endpoints` maps a fraction of the axis to its grid line's ends.
    pub fn draw_grid(&self, display_list: &mut DisplayList, get_endpoints: impl Fn(f64) -> [Point; 2]) {
        for (tick, _) in &self.ticks {
            display_list.draw_line(get_endpoints(self.compute_fraction(*tick)), GRID_COLOUR, 1.0, None);
        }
        let Some(guide) = &self.axis.guide else { return };
        let [low, high] = [guide.low, guide.high].map(|end| get_endpoints(self.compute_fraction(end)));
        if guide.low < guide.high {
            display_list.draw_rectangle(low[0], high[1], get_guide_fill());
        } else {
            display_list.draw_line(low, MUTED_COLOUR, 1.25, GUIDE_DASH);
        }
    }

    /// Appends the tick labels, omitting any that would overlap, and then the axis title.
    pub fn draw_tick_labels(&self, display_list: &mut DisplayList, left: f64, right: f64) {
        let mut next_free_x = 0.0;
        for (tick, label) in &self.ticks {
            let half_width = TICK_STYLE.measure_width(label) / 2.0;
            let x = (left + self.compute_fraction(*tick) * (right - left))
                .min(display_list.width - half_width)
                .max(half_width);
            if x - half_width >= next_free_x {
                display_list.draw_text(label, (x, display_list.height + 13.0), TICK_STYLE, HPos::Center);
                next_free_x = x + half_width + 4.0;
            }
        }
        display_list.height += 26.0;
        display_list.draw_centred_paragraph(&self.format_title(), LABEL_STYLE, left, right);
    }

    pub fn format_title(&self) -> String {
        let suffix = if self.axis.scale == Scale::Log { ", on a log scale" } else { "" };
        format!("{}{suffix}", self.axis.label)
    }
}

impl Scale {
    pub(super) fn can_plot(self, value: f64) -> bool {
        value.is_finite() && (self != Self::Log || value >= 1.0 / MAX_MAGNITUDE)
    }

    /// Computes a non-empty range for an axis whose values all equal `value`.
    fn compute_fallback_range(self, value: f64) -> (f64, f64) {
        match self {
            Self::Log => (value / 2.5, value * 2.5),
            _ if value.abs() < 1e9 / MAX_MAGNITUDE => (0.0, 1.0),
            Self::Percent if (0.0..=1.0).contains(&value) => (0.0, 1.0),
            _ => (value.min(0.0) * 2.0, value.max(0.0) * 2.0),
        }
    }

    /// Formats `value` to the decimal place of the leading digit of `resolution`.
    fn format_label(self, value: f64, resolution: f64) -> String {
        match self {
            Self::Percent => {
                format!("{}%", format_number(value.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE) * 100.0, resolution * 100.0))
            }
            Self::Linear | Self::Log => format_number(value, resolution),
        }
    }
}

/// Computes the smallest of 1, 2 or 5 times a power of ten that is at least `min_step`.
fn compute_round_step(min_step: f64) -> f64 {
    let power = 10_f64.powf(min_step.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|mantissa| mantissa * power)
        .find(|&step| step >= min_step * 0.999)
        .unwrap_or(10.0 * power)
}

fn format_number(value: f64, resolution: f64) -> String {
    let compute_exponent = |value: f64| (value.abs().log10() + 1e-9).floor();
    let count_decimals = |unit: f64| (compute_exponent(unit) - compute_exponent(resolution)).clamp(0.0, 15.0) as usize;
    let sign = if value < 0.0 { "−" } else { "" };
    let magnitude = value.abs();
    if magnitude < 10_f64.powf(compute_exponent(resolution)) / 2.0 || magnitude == 0.0 {
        return "0".to_owned();
    }
    let (unit, suffix) = match magnitude {
        ..1e-4 | 1e15.. => return format!("{sign}{magnitude:.*e}", count_decimals(magnitude)).replace('-', "−"),
        ..1e6 => (1.0, ""),
        ..1e9 => (1e6, "M"),
        ..1e12 => (1e9, "B"),
        _ => (1e12, "T"),
    };
    let mut digits = format!("{:.*}", count_decimals(unit), magnitude / unit);
    if let integer_digits @ 4.. = digits.find('.').unwrap_or(digits.len()) {
        digits.insert(integer_digits - 3, ',');
    }
    format!("{sign}{digits}{suffix}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_ticks(scale: Scale, values: &[f64]) -> String {
        let axis = Axis::new("", scale);
        AxisLayout::fit_to_round_bounds(&axis, values.iter().copied(), 5.0)
            .unwrap()
            .ticks
            .iter()
            .map(|(_, label)| label)
            .join(" ")
    }

    #[test]
    fn tick_labels_are_round_and_short_at_any_magnitude() {
        assert_eq!(format_ticks(Scale::Percent, &[0.03, 1.0 + 1e-15]), "0% 20% 40% 60% 80% 100%");
        assert_eq!(format_ticks(Scale::Linear, &[-1500.0, 2600.0]), "−2,000 −1,000 0 1,000 2,000 3,000");
        assert_eq!(format_ticks(Scale::Linear, &[1e9, 3e9]), "1.0B 1.5B 2.0B 2.5B 3.0B");
        assert_eq!(format_ticks(Scale::Linear, &[0.0, 4e-20]), "0 1e−20 2e−20 3e−20 4e−20");
        assert_eq!(
            format_ticks(Scale::Linear, &[1000.01, 1000.03]),
            "1,000.010 1,000.015 1,000.020 1,000.025 1,000.030"
        );
        assert_eq!(format_ticks(Scale::Log, &[0.0, 0.2, 10.0]), "0.2 0.5 1 2 5 10");
        assert_eq!(format_ticks(Scale::Linear, &[5.0, 5.0]), "0 2 4 6 8 10");
    }
}
