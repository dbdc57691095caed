//! One row of the table of estimates.

use crate::measure::Measures;
use std::{cmp::Reverse, sync::Arc};
use tiltyard_core::{Metric, Value, Values};
use tiltyard_stats::Estimate;

/// One estimate, with the metric, player and parameter values that identify it within an experiment.
#[derive(Clone, Debug)]
pub struct EstimateRow {
    pub(super) parameters: Arc<Values>,
    pub(super) metric: String,
    pub(super) player: Option<String>,
    pub(super) value: Option<f64>,
    pub(super) low: Option<f64>,
    pub(super) high: Option<f64>,
    /// `None` for an exact value.
    pub(super) sample_size: Option<u64>,
}

impl EstimateRow {
    /// Creates a row for `metric`, pooled over all players and with no parameters. An infinite interval end is null.
    pub fn new(metric: impl Into<String>, estimate: Estimate) -> Self {
        Self {
            low: Some(estimate.low).filter(|low| low.is_finite()),
            high: Some(estimate.high).filter(|high| high.is_finite()),
            sample_size: Some(estimate.n),
            ..Self::exact(metric, estimate.value)
        }
    }

    /// Creates a row for a value with no sampling error: `low` and `high` equal `value`, and `n` is null.
    pub fn exact(metric: impl Into<String>, value: f64) -> Self {
        Self {
            parameters: Arc::default(),
            metric: metric.into(),
            player: None,
            value: Some(value),
            low: Some(value),
            high: Some(value),
            sample_size: None,
        }
    }

    /// Creates a row for a quantity that is only bounded, as by a search that ended at its limit. `value` is null.
    pub fn from_bounds(metric: impl Into<String>, low: Option<f64>, high: Option<f64>, sample_size: u64) -> Self {
        Self { value: None, low, high, sample_size: Some(sample_size), ..Self::exact(metric, 0.0) }
    }

    /// Creates a row for one of the metrics of `measures`. A per-seat metric's full name is split into metric and player.
    pub fn from_metric(metric: &Metric, measures: &Measures, estimate: Estimate) -> Self {
        let labels = if metric.per_seat { list_player_labels(measures) } else { Vec::new() };
        Self::from_full_name(&metric.name, &labels, estimate)
    }

    /// Creates a row from a name such as `score.rusher`, whose suffix is the player if it is one of `player_labels`.
    ///
    /// Labels may contain dots, so the longest matching label is taken.
    pub fn from_full_name(full_name: &str, player_labels: &[&str], estimate: Estimate) -> Self {
        let splits =
            player_labels.iter().filter_map(|&label| Some((full_name.strip_suffix(label)?.strip_suffix('.')?, label)));
        match splits.min_by_key(|(_, label)| Reverse(label.len())) {
            Some((metric, label)) => Self::new(metric, estimate).with_player(label),
            None => Self::new(full_name, estimate),
        }
    }

    /// Creates a row for each metric of `measures` that has an estimate, measured at the values `parameters`.
    pub fn from_measures<'a>(parameters: &Values, measures: &'a Measures) -> impl Iterator<Item = Self> + use<'a> {
        let parameters = Arc::new(parameters.clone());
        let labels = list_player_labels(measures);
        measures.metrics.iter().filter_map(move |(full_name, measure)| {
            let labels = if measure.metric.per_seat { &labels[..] } else { &[] };
            let row = Self::from_full_name(full_name, labels, measure.compute_estimate()?);
            Some(Self { parameters: Arc::clone(&parameters), ..row })
        })
    }

    /// Creates a row for `player`'s score against `opponent`: metric `matchup`, with the parameter `opponent`.
    pub fn from_pair(player: &str, opponent: &str, score: Estimate) -> Self {
        Self::new("matchup", score).with_player(player).with_parameter("opponent", opponent)
    }

    /// As [`EstimateRow::from_pair`], for each ordered pair of players in `measures`.
    pub fn from_pairs(measures: &Measures) -> impl Iterator<Item = Self> {
        measures.pairs.keys().filter_map(|(player, opponent)| {
            Some(Self::from_pair(player, opponent, measures.estimate_pair_score(player, opponent)?))
        })
    }

    /// Sets the `player` column.
    #[must_use]
    pub fn with_player(self, label: impl Into<String>) -> Self {
        Self { player: Some(label.into()), ..self }
    }

    /// Appends `suffix` to the metric's name, for a quantity derived from the metric.
    #[must_use]
    pub fn with_metric_suffix(mut self, suffix: &str) -> Self {
        self.metric.push_str(suffix);
        self
    }

    /// Sets the column of the parameter `name`.
    #[must_use]
    pub fn with_parameter(mut self, name: &str, value: impl Into<ParameterValue>) -> Self {
        Arc::make_mut(&mut self.parameters).insert(name.to_owned(), value.into().0);
        self
    }

    /// Sets the column of each parameter in `values`.
    #[must_use]
    pub fn with_parameters(mut self, values: &Values) -> Self {
        Arc::make_mut(&mut self.parameters).extend(values.clone());
        self
    }
}

/// Lists the labels of the players in `measures`. Every player has both `score.LABEL` and `points.LABEL`.
fn list_player_labels(measures: &Measures) -> Vec<&str> {
    let list_suffixes = |prefix| measures.metrics.keys().filter_map(move |name| name.strip_prefix(prefix));
    let score_suffixes: Vec<&str> = list_suffixes("score.").collect();
    list_suffixes("points.").filter(|label| score_suffixes.binary_search(label).is_ok()).collect()
}

/// A cell of a parameter column, converted from text, a number or a [`Value`].
#[derive(Clone, Debug)]
pub struct ParameterValue(pub Value);

macro_rules! implement_conversions {
    ($($source:ty => $convert:expr),* $(,)?) => {$(
        impl From<$source> for ParameterValue {
            fn from(source: $source) -> Self {
                Self($convert(source))
            }
        }
    )*};
}

implement_conversions! {
    Value => std::convert::identity,
    &Value => Value::clone,
    String => Value::Text,
    &String => |text: &String| Value::Text(text.clone()),
    &str => |text: &str| Value::Text(text.to_owned()),
    f64 => Value::Real,
    i64 => Value::Whole,
    u64 => |number| Value::Real(number as f64),
    usize => |number| Value::Real(number as f64),
}
