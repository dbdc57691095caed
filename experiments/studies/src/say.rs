//! Formats numbers, estimates and lists for findings and charts, consistently across studies.

use itertools::Itertools;
use tiltyard_core::{Metric, MetricKind, Value};
use tiltyard_reports::{Axis, Scale};
use tiltyard_stats::Estimate;

/// Formats a count with thousands separators: `12,000`.
pub fn format_count(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// Formats a number of matches: `1 match`, `2,000 matches`.
pub fn format_match_count(match_count: u64) -> String {
    format!("{} {}", format_count(match_count), if match_count == 1 { "match" } else { "matches" })
}

/// Formats an approximate count, rounded up to two significant digits.
pub fn format_approximate_count(approximate_count: f64) -> String {
    let step = 10f64.powf((approximate_count.log10().floor() - 1.0).max(0.0));
    format_count(((approximate_count / step).ceil() * step) as u64)
}

/// Formats a number to three significant digits, or with all its integer digits if it has more.
pub fn format_number(value: f64) -> String {
    let decimals = compute_decimals(value);
    let text = format_fixed(value, decimals);
    if decimals > 0 && !text.contains('e') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// Formats a share as a percentage: `53.1%`.
pub fn format_percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// Formats a share and its interval, with enough digits to distinguish the ends: `53.1% (51.0% to 55.2%)`.
pub fn format_share(estimate: Estimate) -> String {
    if let Some(note) = format_missing_interval(estimate) {
        return format!("{} {note}", format_percent(estimate.value));
    }
    let decimals = compute_percent_decimals(estimate);
    let [value, low, high] = [estimate.value, estimate.low, estimate.high].map(|share| share * 100.0);
    format!("{value:.decimals$}% ({low:.decimals$}% to {high:.decimals$}%)")
}

/// Formats a number and its interval, with enough digits to distinguish the ends: `1.32 (1.28 to 1.37)`.
pub fn amount(estimate: Estimate) -> String {
    if let Some(note) = format_missing_interval(estimate) {
        return format!("{} {note}", format_number(estimate.value));
    }
    let width = estimate.high - estimate.low;
    if width == 0.0 {
        return format!("{} (no variation)", format_number(estimate.value));
    }
    let decimals = compute_decimals(width * 10.0);
    let [value, low, high] = [estimate.value, estimate.low, estimate.high].map(|value| format_fixed(value, decimals));
    format!("{value} ({low} to {high})")
}

/// Formats an estimate as a share or an amount, according to `kind`.
pub fn format_estimate(kind: MetricKind, estimate: Estimate) -> String {
    if kind == MetricKind::Share { format_share(estimate) } else { amount(estimate) }
}

/// Formats a value as a percentage or a number, according to `kind`.
pub fn format_value(kind: MetricKind, value: f64) -> String {
    if kind == MetricKind::Share { format_percent(value) } else { format_number(value) }
}

/// Formats a signed change: `+3.1 points (+1.0 to +5.2)` for a share, else `+0.21 (+0.15 to +0.27)`.
pub fn format_change(kind: MetricKind, change: Estimate) -> String {
    let (scale, unit) = if kind == MetricKind::Share { (100.0, " points") } else { (1.0, "") };
    let missing_interval = format_missing_interval(change);
    // With no interval, the value gets three significant digits.
    let reference = if missing_interval.is_some() { change.value } else { (change.high - change.low) * 10.0 };
    let decimals = match kind {
        MetricKind::Share => compute_percent_decimals(change),
        _ if reference == 0.0 => compute_decimals(change.value),
        _ => compute_decimals(reference),
    };
    let format_signed =
        |value: f64| format!("{}{}", if value >= 0.0 { "+" } else { "" }, format_fixed(value * scale + 0.0, decimals));
    let interval = missing_interval
        .unwrap_or_else(|| format!("({} to {})", format_signed(change.low), format_signed(change.high)));
    format!("{}{unit} {interval}", format_signed(change.value))
}

/// Formats an Elo difference and its interval: `+35 (+12 to +58)`.
pub fn format_elo(estimate: Estimate) -> String {
    let [value, low, high] = [estimate.value, estimate.low, estimate.high].map(|elo| elo.round() as i64);
    let interval = format_missing_interval(estimate).unwrap_or_else(|| format!("({low:+} to {high:+})"));
    format!("{value:+} {interval}")
}

/// Formats the note that replaces a missing interval: `(no interval: too few events)`.
fn format_missing_interval(estimate: Estimate) -> Option<String> {
    estimate.explain_missing_interval().map(|reason| format!("(no interval: {reason})"))
}

/// Returns the decimal places for a percentage: 1, or more if the interval is narrower than 0.2 points.
fn compute_percent_decimals(share: Estimate) -> usize {
    let points = (share.high - share.low) * 100.0;
    1 + [0.2, 0.02].iter().filter(|&&threshold| 0.0 < points && points < threshold).count()
}

/// Returns the decimal places that give `value` three significant digits.
fn compute_decimals(value: f64) -> usize {
    if value == 0.0 { 0 } else { (2.0 - value.abs().log10().floor()).clamp(0.0, 20.0) as usize }
}

/// Formats `value` to `decimals` places, or in scientific notation if it is very large or small.
fn format_fixed(value: f64, decimals: usize) -> String {
    match value.abs() {
        magnitude if magnitude >= 1e15 || (decimals > 9 && magnitude > 0.0) => format!("{value:.2e}"),
        magnitude if magnitude >= 1000.0 && decimals == 0 => {
            format!("{}{}", if value < 0.0 { "-" } else { "" }, format_count(magnitude.round() as u64))
        }
        _ => format!("{value:.decimals$}"),
    }
}

/// Joins items as in a sentence: `a, b and c`.
pub fn format_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// Joins the first five clauses into a sentence, and counts the rest.
pub fn format_truncated_list(mut clauses: impl Iterator<Item = String>) -> String {
    const MAX_LISTED: usize = 5;
    let listed = clauses.by_ref().take(MAX_LISTED).join("; ");
    match clauses.count() {
        0 => format!("{listed}."),
        omitted_count => format!("{listed}; and {omitted_count} more."),
    }
}

/// Lists up to three metric names, or else counts them: `draws and exits`, `12 metrics`.
pub fn format_metric_names(names: &[impl ToString]) -> String {
    if names.len() > 3 {
        format!("{} metrics", names.len())
    } else {
        format_list(names.iter().map(ToString::to_string))
    }
}

/// Returns a metric's sort key for display: `score` first, then the game's metrics, then `points` and `seat_score`.
pub fn get_display_rank(metric: &str) -> u8 {
    match metric.split_once('.') {
        Some(("score", _)) => 0,
        Some(("points" | "seat_score", _)) => 2,
        _ => 1,
    }
}

/// Formats each value as a `KEY=VALUE` command-line argument that parses back to the same value.
pub fn format_arguments<'a>(values: impl IntoIterator<Item = (&'a String, &'a Value)>) -> impl Iterator<Item = String> {
    values.into_iter().map(|(name, value)| format!("{name}={}", value.to_literal()))
}

/// Formats values for a sentence: `days=7, homes=2`.
pub fn format_values<'a>(values: impl IntoIterator<Item = (&'a String, &'a Value)>) -> String {
    values.into_iter().map(|(name, value)| format!("{name}={}", value.to_label())).join(", ")
}

/// Creates the axis for `metric`, labelled with `name` and the unit.
pub fn create_metric_axis(name: &str, metric: &Metric) -> Axis {
    Axis::new(
        format_axis_label(name, &metric.unit),
        if metric.kind == MetricKind::Share { Scale::Percent } else { Scale::Linear },
    )
}

/// Formats an axis label: `name (unit)`, or `name` if the unit is empty or the same.
pub fn format_axis_label(name: &str, unit: &str) -> String {
    if unit.is_empty() || unit == name { name.to_owned() } else { format!("{name} ({unit})") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_interval_is_replaced_by_its_reason() {
        let rare = Estimate::without_interval(2.5, 400);
        assert_eq!(amount(rare), "2.5 (no interval: too few events)");
        assert_eq!(format_change(MetricKind::Amount, rare), "+2.50 (no interval: too few events)");
        let small_sample = Estimate::without_interval(0.25, 2);
        assert_eq!(format_share(small_sample), "25.0% (no interval: too few seeds)");
        assert_eq!(format_change(MetricKind::Share, small_sample), "+25.0 points (no interval: too few seeds)");
        assert_eq!(format_elo(Estimate::without_interval(-35.2, 2)), "-35 (no interval: too few seeds)");
    }

    #[test]
    fn narrow_interval_gets_enough_decimals_to_distinguish_its_ends() {
        assert_eq!(format_share(Estimate::from_margin(0.531, 0.02, 9)), "53.1% (51.1% to 55.1%)");
        assert_eq!(format_share(Estimate::from_margin(0.001, 0.0002, 9)), "0.10% (0.08% to 0.12%)");
        assert_eq!(
            format_change(MetricKind::Share, Estimate::from_margin(0.0005, 0.0002, 9)),
            "+0.05 points (+0.03 to +0.07)"
        );
    }
}
