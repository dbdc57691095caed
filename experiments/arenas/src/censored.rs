//! The result of a search that may have ended at a limit of its range, where it gives only a bound.

use tiltyard_reports::Finding;
use tiltyard_stats::{Estimate, MIN_SEEDS};
use tiltyard_studies::{
    audit::Judgement,
    charts::{EstimateRow, Grouping},
    say,
};

/// An estimate whose interval is open at each end where the search reached its limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CensoredEstimate {
    /// The estimate with every censored observation set to the limit. Its value is invalid if an end is open.
    pub clamped: Estimate,
    /// Whether the true value may be arbitrarily far below `clamped.low`.
    pub is_open_below: bool,
    /// Whether the true value may be arbitrarily far above `clamped.high`.
    pub is_open_above: bool,
}

impl From<Estimate> for CensoredEstimate {
    fn from(clamped: Estimate) -> Self {
        Self { clamped, is_open_below: false, is_open_above: false }
    }
}

impl CensoredEstimate {
    /// The result of one search that found `value` inside its range.
    pub fn from_value(value: f64) -> Self {
        Estimate::from_margin(value, 0.0, 1).into()
    }

    /// The result of one search whose target is at or below `limit`.
    pub fn from_upper_bound(limit: f64) -> Self {
        Self { is_open_below: true, ..Self::from_value(limit) }
    }

    /// The result of one search whose target is at or above `limit`.
    pub fn from_lower_bound(limit: f64) -> Self {
        Self { is_open_above: true, ..Self::from_value(limit) }
    }

    /// Combines one or more independent searches for the same positive ratio.
    ///
    /// If none is censored, the result is their geometric mean, from `estimate_mean` applied to the logarithms.
    /// Otherwise a mean is undefined, and the result is their median with the distribution-free interval between two
    /// order statistics. That interval is open at an end whose order statistic is censored.
    pub fn from_searches(mut searches: Vec<Self>, estimate_mean: impl Fn(&[f64]) -> Estimate) -> Self {
        if !searches.iter().any(|search| search.is_censored()) {
            let logarithms: Vec<f64> = searches.iter().map(|search| search.clamped.value.ln()).collect();
            return estimate_mean(&logarithms).map(f64::exp).into();
        }
        searches.sort_by(|a, b| a.clamped.value.total_cmp(&b.clamped.value));
        let count = searches.len();
        // The 2.5% quantile of Binomial(count, 1/2), by the normal approximation with a continuity correction.
        let rank = ((count as f64 - 1.0 - 1.96 * (count as f64).sqrt()) / 2.0) as usize;
        let [low, median, high] = [rank, count / 2, count - 1 - rank].map(|index| searches[index]);
        Self {
            clamped: Estimate::new(median.clamped.value, low.clamped.value, high.clamped.value, count as u64),
            is_open_below: low.is_open_below,
            is_open_above: high.is_open_above,
        }
    }

    pub fn is_censored(self) -> bool {
        self.is_open_below || self.is_open_above
    }

    /// Applies the increasing function `convert` to the value and the bounds.
    pub fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        Self { clamped: self.clamped.map(convert), ..self }
    }

    /// Divides by the positive `denominator`. Combining the ends of both intervals is conservative.
    pub fn divide_by(self, denominator: Self) -> Self {
        let [top, bottom] = [self.clamped, denominator.clamped];
        Self {
            clamped: Estimate::new(
                top.value / bottom.value,
                top.low / bottom.high,
                top.high / bottom.low,
                top.n.min(bottom.n),
            ),
            is_open_below: self.is_open_below || denominator.is_open_above,
            is_open_above: self.is_open_above || denominator.is_open_below,
        }
    }

    /// Bounds the larger of two quantities, by the larger of their lower ends and the larger of their upper ends.
    pub fn combine_maximum(self, other: Self) -> Self {
        let [first, second] = [self, other].map(Self::to_estimate);
        let lower = if first.low >= second.low { self } else { other };
        let upper = if first.high >= second.high { self } else { other };
        Self {
            clamped: Estimate::new(
                first.value.max(second.value),
                lower.clamped.low,
                upper.clamped.high,
                self.clamped.n.min(other.clamped.n),
            ),
            is_open_below: lower.is_open_below,
            is_open_above: upper.is_open_above,
        }
    }

    /// The estimate to judge against a band. It gives a verdict only if the whole open interval does.
    pub fn to_estimate(self) -> Estimate {
        // An `Estimate` cannot have one infinite end, so an open end is a finite number beyond every band.
        const OPEN_END: f64 = 1e100;
        let Estimate { value, low, high, n } = self.clamped;
        Estimate::new(
            value,
            if self.is_open_below { -OPEN_END } else { low },
            if self.is_open_above { OPEN_END } else { high },
            // A bound without sampling error needs no minimum sample size.
            if self.clamped.is_exact() { n.max(MIN_SEEDS) } else { n },
        )
    }

    /// The row for the table of estimates. A censored row has no value, and no number at an open end.
    pub fn to_row(self, metric: &str) -> EstimateRow {
        let Estimate { value, low, high, n } = self.clamped;
        if self.is_censored() {
            let low = (!self.is_open_below).then_some(low);
            let high = (!self.is_open_above).then_some(high);
            EstimateRow::from_bounds(metric, low, high, n)
        } else if self.clamped.is_exact() {
            EstimateRow::exact(metric, value)
        } else {
            EstimateRow::new(metric, self.clamped)
        }
    }

    /// Formats the bound with `format_value`, as in `at most 0.05`. `None` if neither end is open.
    pub fn format_bound(self, format_value: impl Fn(f64) -> String) -> Option<String> {
        match (self.is_open_below, self.is_open_above) {
            (false, false) => None,
            (true, false) => Some(format!("at most {}", format_value(self.clamped.high))),
            (false, true) => Some(format!("at least {}", format_value(self.clamped.low))),
            (true, true) => Some("an unknown amount".to_owned()),
        }
    }

    /// Formats the bound, or else the value without its interval.
    pub fn format_value(self, format_value: impl Fn(f64) -> String) -> String {
        self.format_bound(&format_value).unwrap_or_else(|| format_value(self.clamped.value))
    }

    /// Formats the bound, or else the value with its interval.
    pub fn format_amount(self) -> String {
        self.format_bound(say::format_number).unwrap_or_else(|| say::amount(self.clamped))
    }

    /// Builds the finding for `judgement`, of which this is the deciding estimate. More matches do not extend a
    /// search's range, so a censored estimate replaces the usual advice on the number of matches.
    pub fn build_finding(self, judgement: &Judgement, title: String, evidence: String) -> Finding {
        let finding = judgement.finding(title, &evidence);
        if self.is_censored() {
            Finding { evidence: evidence + " The search ended at its limit, so this is only a bound.", ..finding }
        } else {
            finding
        }
    }
}

/// Groups a bar chart's rows by `parameter`, in the order of `rows`. A censored row has no bar, so its label states the
/// bound.
pub(crate) fn build_categories<'a>(
    parameter: &'a str,
    rows: &[(String, CensoredEstimate)],
    format_value: fn(f64) -> String,
) -> Grouping<'a> {
    Grouping::by_parameter(parameter).with_labels(rows.iter().map(|(key, estimate)| {
        (key, estimate.format_bound(format_value).map_or_else(|| key.clone(), |bound| format!("{key} ({bound})")))
    }))
}

/// Appends to a chart's `caption` the label and bound of each censored point, since those are not drawn.
pub(crate) fn append_bounds(
    caption: &str,
    points: impl IntoIterator<Item = (String, CensoredEstimate)>,
    format_value: fn(f64) -> String,
) -> String {
    let bounds: Vec<String> = points
        .into_iter()
        .filter_map(|(label, estimate)| Some(format!("{label}, {}", estimate.format_bound(format_value)?)))
        .collect();
    if bounds.is_empty() {
        return caption.to_owned();
    }
    format!("{caption} A search that ended at its limit is not drawn: {}.", bounds.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Combines `censored_count` searches that ended at the lower limit 0.05 with searches that found `values`.
    fn combine_searches(censored_count: usize, values: &[f64]) -> CensoredEstimate {
        let censored = std::iter::repeat_n(CensoredEstimate::from_upper_bound(0.05), censored_count);
        let searches = censored.chain(values.iter().copied().map(CensoredEstimate::from_value)).collect();
        CensoredEstimate::from_searches(searches, |values| {
            Estimate::from_margin(values.iter().sum::<f64>() / values.len() as f64, 0.1, values.len() as u64)
        })
    }

    #[test]
    fn interval_is_open_only_if_its_order_statistic_is_censored() {
        assert_eq!(combine_searches(10, &[]).format_amount(), "at most 0.05");
        assert_eq!(combine_searches(5, &[0.06, 0.07, 0.08, 0.09, 0.5]).format_amount(), "at most 0.09");
        let one_censored = combine_searches(1, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]);
        assert_eq!(one_censored, Estimate::new(5.0, 1.0, 8.0, 10).into());
        assert!((combine_searches(0, &[1.0, 4.0]).clamped.value - 2.0).abs() < 1e-12);
    }

    #[test]
    fn ratio_of_two_upper_bounds_excludes_no_value() {
        let bound = CensoredEstimate::from_upper_bound(0.05);
        let ratio = bound.divide_by(bound).to_estimate();
        assert!(ratio.covers(0.001) && ratio.covers(1000.0));
        assert_eq!(CensoredEstimate::from_value(1.0).divide_by(bound).format_amount(), "at least 20");
    }
}
