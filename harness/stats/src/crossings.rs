//! Locates the crossings of a level by a curve that is measured with noise at a few points.

use crate::Estimate;

/// Finds where `curve`, whose points are sorted by ascending x, crosses `level`.
///
/// Nothing is assumed about the curve between its points, so a crossing's interval is its bracket: from a point whose
/// interval is wholly on one side of `level` to the next such point, which is on the other side. It contains a true
/// crossing whenever those two intervals hold. A crossing without such a bracket may be noise, and has no interval.
///
/// Its value is `interpolate(x0, x1, fraction)` for the segment in which the measured values cross. Several such
/// segments between two significant points count as one crossing, at the median.
pub fn find_crossings(
    curve: &[(f64, Estimate)],
    level: f64,
    interpolate: impl Fn(f64, f64, f64) -> f64,
) -> Vec<Estimate> {
    let seed_count = curve.iter().map(|(_, estimate)| estimate.n).max().unwrap_or(0);
    let mut crossings = Vec::new();
    let mut bracket_start = curve.first();
    let mut candidates = Vec::new();
    for (index, [(x0, left), end @ (x1, right)]) in curve.array_windows().enumerate() {
        let fraction = (level - left.value) / (right.value - left.value);
        candidates.extend((0.0..=1.0).contains(&fraction).then(|| interpolate(*x0, *x1, fraction)));
        if right.covers(level) && index + 2 < curve.len() {
            continue;
        }
        if let (Some(&(start_x, start)), Some(&median)) = (bracket_start, candidates.get(candidates.len() / 2)) {
            let is_bracketed = (start.high < level && level < right.low) || (right.high < level && level < start.low);
            crossings.push(if is_bracketed {
                Estimate::new(median.clamp(start_x, *x1), start_x, *x1, seed_count)
            } else {
                Estimate::without_interval(median, seed_count)
            });
        }
        bracket_start = Some(end);
        candidates.clear();
    }
    crossings
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The crossings of `values`, measured at x = 0, 1, 2… with a margin of 0.25.
    fn find_linear_crossings(values: &[f64], level: f64) -> Vec<Estimate> {
        let curve: Vec<_> =
            values.iter().enumerate().map(|(x, &value)| (x as f64, Estimate::from_margin(value, 0.25, 9))).collect();
        find_crossings(&curve, level, |x0, x1, fraction| x0 + fraction * (x1 - x0))
    }

    #[test]
    fn each_interval_spans_the_gap_between_its_points() {
        let expected = [Estimate::new(0.5, 0.0, 1.0, 9), Estimate::new(1.5, 1.0, 2.0, 9)];
        assert_eq!(find_linear_crossings(&[0.0, 1.0, 0.0], 0.5), expected);
        assert_eq!(find_linear_crossings(&[0.0, 1.0, 0.0], 1.125), []);
    }

    #[test]
    fn oscillations_within_the_noise_are_one_crossing() {
        let crossings = find_linear_crossings(&[-2.0, -1.0, 0.125, -0.125, 1.0], 0.0);
        assert_eq!(crossings, [Estimate::new(2.5, 1.0, 4.0, 9)]);
    }

    #[test]
    fn a_crossing_without_a_bracket_has_no_interval() {
        for values in [&[-0.125, 1.0][..], &[-1.0, 0.125], &[-1.0, 0.125, -1.0]] {
            let crossings = find_linear_crossings(values, 0.0);
            assert!(matches!(crossings[..], [crossing] if !crossing.has_interval()), "{values:?}");
        }
    }
}
