//! Encodes varied parameters as the numeric coordinates that the tuner and the Sobol design use.

use crate::{
    setup::Setup,
    vary::{Domain, NumericRange, Spacing, Variable},
};
use itertools::{Itertools, izip};
use tiltyard_core::{Result, Value, Values, refuse};
use tiltyard_stats::{Dimension, TuningProblem};

/// The precision of a value drawn from a continuous logarithmic range.
const SIGNIFICANT_DIGITS: usize = 5;

/// The parameters that a study searches or samples.
#[derive(Clone, Debug)]
pub struct ParameterSpace {
    pub variables: Vec<Variable>,
    /// Each variable's value before it is varied. That of an undeclared parameter is known only if it is set.
    pub baseline: Vec<Option<Value>>,
    encodings: Vec<Encoding>,
}

/// The mapping between one variable's values and its coordinate.
#[derive(Clone, Debug)]
enum Encoding {
    /// The coordinate is the value.
    Identity(NumericRange),
    /// The coordinate is the fraction, from 0 to 1, of a logarithmic range.
    LogFraction(NumericRange),
    /// The coordinate is an index into the ascending levels of a range with `:STEPS`.
    StepIndex(Vec<Value>),
    /// The coordinate is an index into unordered values.
    ChoiceIndex(Vec<Value>),
}

impl Encoding {
    fn new(domain: &Domain) -> Self {
        match *domain {
            Domain::List(ref values) => Self::ChoiceIndex(values.clone()),
            Domain::Range(range) if range.step_count.is_some() => Self::StepIndex(range.compute_levels()),
            Domain::Range(range) if range.spacing == Spacing::Logarithmic => Self::LogFraction(range),
            Domain::Range(range) => Self::Identity(range),
        }
    }

    fn to_dimension(&self) -> Dimension {
        match self {
            Self::Identity(range) if range.is_integer => Dimension::Integer(range.low, range.high),
            Self::Identity(range) => Dimension::Real(range.low, range.high),
            Self::LogFraction(_) => Dimension::Real(0.0, 1.0),
            Self::StepIndex(levels) => Dimension::Integer(0.0, (levels.len() - 1) as f64),
            Self::ChoiceIndex(values) => Dimension::Choice(values.len()),
        }
    }

    /// The coordinate of `value`, or of the nearest step. `None` if the variable has no comparable value.
    fn encode_value(&self, value: &Value) -> Option<f64> {
        match self {
            Self::Identity(_) => value.as_number(),
            Self::LogFraction(NumericRange { low, high, spacing, .. }) => {
                Some(spacing.compute_fraction(*low, *high, value.as_number()?.clamp(*low, *high)))
            }
            Self::StepIndex(levels) => {
                let number = value.as_number()?;
                let distances = levels.iter().filter_map(Value::as_number).map(|level| (level - number).abs());
                distances.position_min_by(f64::total_cmp).map(|index| index as f64)
            }
            Self::ChoiceIndex(values) => values.iter().position(|choice| choice == value).map(|index| index as f64),
        }
    }

    /// The value at `coordinate`. The coordinate of `baseline` in a logarithmic range gives it back unrounded.
    fn decode_coordinate(&self, coordinate: f64, baseline: Option<&Value>) -> Value {
        match self {
            Self::Identity(range) if range.is_integer => Value::Whole(coordinate as i64),
            Self::Identity(_) => Value::Real(coordinate),
            Self::LogFraction(range) => {
                let baseline = baseline.filter(|value| self.encode_value(value) == Some(coordinate));
                match baseline.and_then(Value::as_number) {
                    Some(number) => range.round_to_value(number, f64::DIGITS as usize + 2),
                    None => {
                        let number = range.spacing.interpolate(range.low, range.high, coordinate);
                        range.round_to_value(number, SIGNIFICANT_DIGITS)
                    }
                }
            }
            Self::StepIndex(values) | Self::ChoiceIndex(values) => values[coordinate as usize].clone(),
        }
    }
}

impl ParameterSpace {
    /// Parses ranges and lists, as [`Variable::parse_all`] does.
    pub fn parse(arguments: &[String], setup: &Setup) -> Result<Self> {
        let max_count = TuningProblem::MAX_DIMENSIONS;
        if arguments.len() > max_count {
            refuse!(LimitExceeded: "{} parameters are over the limit of {max_count}; vary fewer", arguments.len());
        }
        let variables = Variable::parse_all(arguments, setup)?;
        let get_baseline = |variable: &Variable| {
            let declared = variable.parameter.as_ref().map(|parameter| &parameter.default);
            declared.or_else(|| setup.rules.set.get(&variable.name)).cloned()
        };
        Ok(Self {
            baseline: variables.iter().map(get_baseline).collect(),
            encodings: variables.iter().map(|variable| Encoding::new(&variable.domain)).collect(),
            variables,
        })
    }

    /// The range of each coordinate.
    pub fn to_dimensions(&self) -> Vec<Dimension> {
        self.encodings.iter().map(Encoding::to_dimension).collect()
    }

    /// The parameter values at the coordinates `point`.
    pub fn decode_point(&self, point: &[f64]) -> Values {
        izip!(&self.variables, &self.encodings, &self.baseline, point)
            .map(|(variable, encoding, baseline, &coordinate)| {
                (variable.name.clone(), encoding.decode_coordinate(coordinate, baseline.as_ref()))
            })
            .collect()
    }

    /// The coordinates of [`ParameterSpace::baseline`].
    pub fn encode_baseline(&self) -> Vec<Option<f64>> {
        izip!(&self.encodings, &self.baseline).map(|(encoding, value)| encoding.encode_value(value.as_ref()?)).collect()
    }

    /// The names of the `values` that are at a bound of their range, beyond which the search could not continue.
    pub fn find_values_at_bounds(&self, values: &Values) -> Vec<String> {
        let is_at_bound = |variable: &&Variable| match (&variable.domain, values.get(&variable.name)) {
            (Domain::Range(range), Some(value)) => value.as_number().is_some_and(|number| range.is_near_bound(number)),
            _ => false,
        };
        self.variables.iter().filter(is_at_bound).map(|variable| variable.name.clone()).collect()
    }
}
