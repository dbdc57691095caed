//! The domain of one tuned parameter, and its mapping to positions on the unit scale that the tuner uses.

/// The values that a parameter may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dimension {
    /// Real numbers between an inclusive lower and upper bound.
    Real(f64, f64),
    /// Integers between an inclusive lower and upper bound.
    Integer(f64, f64),
    /// The given number of unordered choices, numbered from 0.
    Choice(usize),
}

impl Dimension {
    /// Returns the `share` quantile of the uniform distribution on this dimension's values.
    pub fn compute_quantile(self, share: f64) -> f64 {
        let (low, high) = self.get_bounds();
        match self {
            Self::Real(..) => low + share * (high - low),
            _ => (low + share * (high - low + 1.0)).floor(),
        }
        .clamp(low, high)
    }

    fn get_bounds(self) -> (f64, f64) {
        match self {
            Self::Real(low, high) | Self::Integer(low, high) => (low, high),
            Self::Choice(choice_count) => (0.0, choice_count as f64 - 1.0),
        }
    }

    /// Returns the value in the range that is nearest to `value`.
    pub(super) fn clamp(self, value: f64) -> f64 {
        let (low, high) = self.get_bounds();
        value.clamp(low, high)
    }

    /// Whether the range spans so many orders of magnitude that ratios matter more than differences.
    fn is_logarithmic(self) -> bool {
        let (low, high) = self.get_bounds();
        low > 0.0 && high >= 100.0 * low
    }

    /// Converts a value to its position on the unit scale.
    pub(super) fn encode_value(self, value: f64) -> f64 {
        let (low, high) = self.get_bounds();
        let value = self.clamp(value);
        match self.is_logarithmic() {
            true => (value.ln() - low.ln()) / (high.ln() - low.ln()),
            false if low == high => 0.0,
            false => (value - low) / (high - low),
        }
    }

    /// Converts a position to a value, rounded to about five significant digits.
    pub(super) fn decode_position(self, position: f64) -> f64 {
        let (low, high) = self.get_bounds();
        let exact = match self.is_logarithmic() {
            true => (low.ln() + position * (high.ln() - low.ln())).exp(),
            false => low + position * (high - low),
        };
        // Matches cannot resolve a step of 1e-4 times the smaller of the value and the range.
        let magnitude = exact.abs().min(high - low).max((high - low) * 1e-3 * f64::from(!self.is_logarithmic()));
        let decimals = (4.0 - magnitude.log10().round()).clamp(0.0, 300.0) as usize;
        let decimals = if matches!(self, Self::Real(..)) { decimals } else { 0 };
        format!("{exact:.decimals$}").parse::<f64>().map_or(exact, |rounded| rounded + 0.0).clamp(low, high)
    }

    /// Returns the position of the nearest value that the parameter can take.
    pub(super) fn snap_position(self, position: f64) -> f64 {
        match self {
            Self::Real(..) => position.clamp(0.0, 1.0),
            _ => self.encode_value(self.decode_position(position)),
        }
    }

    /// Maps a uniform variate `share` to a uniformly distributed valid position.
    pub(super) fn sample_position(self, share: f64) -> f64 {
        if self.is_logarithmic() { self.snap_position(share) } else { self.encode_value(self.compute_quantile(share)) }
    }

    /// Computes the signed distance between two positions. All distinct choices are equidistant.
    pub(super) fn compute_distance(self, first: f64, second: f64) -> f64 {
        match self {
            Self::Choice(_) => 0.5 * f64::from(first != second),
            _ => first - second,
        }
    }

    /// Lists the positions that are one discrete step from `position`.
    pub(super) fn list_neighbours(self, position: f64) -> Vec<f64> {
        match self {
            Self::Real(..) => Vec::new(),
            Self::Integer(..) => {
                [-1.0, 1.0].map(|step| self.encode_value(self.decode_position(position) + step)).to_vec()
            }
            Self::Choice(choice_count) => (0..choice_count).map(|choice| self.encode_value(choice as f64)).collect(),
        }
    }
}
