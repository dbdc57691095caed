//! A probability mass function over consecutive integers.

/// Probabilities below this are dropped. A billion of them sum to far less than the 1e-8 tolerance of exact odds.
pub const NEGLIGIBLE_PROBABILITY: f64 = 1e-19;

/// The probabilities of the values `start`, `start + 1` and so on. Their sum may be less than 1.
#[derive(Clone, Debug, Default)]
pub struct Distribution {
    pub start: i64,
    pub probabilities: Vec<f64>,
}

impl Distribution {
    /// The distribution that has all its mass at `value`.
    pub fn from_constant(value: i64) -> Self {
        Self { start: value, probabilities: vec![1.0] }
    }

    /// The change in the soldier count of a side that is shot at: minus Binomial(`shots`, `kill_probability`).
    pub fn from_shots(shots: f64, kill_probability: f64) -> Self {
        let mode = ((shots + 1.0) * kill_probability).floor().min(shots);
        let odds = kill_probability / (1.0 - kill_probability);
        // Only kills change the state, so the cutoff scales down with the expected kills to keep rare ones.
        let cutoff = NEGLIGIBLE_PROBABILITY * (shots * kill_probability).min(1.0);
        // Each term is computed from its neighbour, outwards from the mode, which avoids overflow and cancellation.
        let compute_tail = |step: f64, compute_ratio: &dyn Fn(f64) -> f64| -> Vec<f64> {
            std::iter::successors(Some((mode, 1.0)), |&(kills, term)| Some((kills + step, term * compute_ratio(kills))))
                .take_while(|&(kills, term)| (0.0..=shots).contains(&kills) && term > cutoff)
                .map(|(_, term)| term)
                .collect()
        };
        let upper_tail = compute_tail(1.0, &|kills| (shots - kills) / (kills + 1.0) * odds);
        let lower_tail = compute_tail(-1.0, &|kills| kills / (shots - kills + 1.0) / odds);
        let terms = upper_tail.iter().rev().chain(&lower_tail[1..]);
        let total: f64 = terms.clone().sum();
        Self {
            start: 1 - mode as i64 - upper_tail.len() as i64,
            probabilities: terms.map(|term| term / total).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.probabilities.len()
    }

    pub fn is_empty(&self) -> bool {
        self.probabilities.is_empty()
    }

    /// The exclusive upper end of the stored values.
    pub fn get_end(&self) -> i64 {
        self.start + self.len() as i64
    }

    pub fn sum_probabilities(&self) -> f64 {
        self.probabilities.iter().sum()
    }

    pub fn get_probability(&self, value: i64) -> f64 {
        usize::try_from(value - self.start).ok().and_then(|index| self.probabilities.get(index)).copied().unwrap_or(0.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (i64, f64)> {
        (self.start..).zip(self.probabilities.iter().copied())
    }

    /// Adds `weight` times `other`, with the values of `other` increased by `shift`.
    // Inlined so that the loop is compiled with the SIMD target features of the caller's `dispatch!`.
    #[inline(always)]
    pub fn add_weighted(&mut self, weight: f64, other: &Self, shift: i64) {
        if other.is_empty() {
            return;
        }
        let start = other.start + shift;
        let end = other.get_end() + shift;
        if start < self.start || end > self.get_end() {
            self.extend_range(start, end);
        }
        let sums = &mut self.probabilities[(start - self.start) as usize..];
        for (sum, probability) in sums.iter_mut().zip(&other.probabilities) {
            *sum += weight * probability;
        }
    }

    /// Pads with zeros until the stored values include `start..end`.
    #[cold]
    fn extend_range(&mut self, start: i64, end: i64) {
        if self.is_empty() {
            self.start = start;
        } else if start < self.start {
            // Geometric growth keeps the total cost of repeated extensions at the front linear.
            let padding = (self.start - start) as usize + self.len() / 8;
            self.probabilities.splice(..0, std::iter::repeat_n(0.0, padding));
            self.start -= padding as i64;
        }
        self.probabilities.resize((end.max(self.get_end()) - self.start) as usize, 0.0);
    }

    pub fn scale_probabilities(mut self, factor: f64) -> Self {
        self.probabilities.iter_mut().for_each(|probability| *probability *= factor);
        self
    }

    /// The distribution of this variable plus the independent variable `change`.
    pub fn compute_convolution(&self, change: &Self) -> Self {
        let mut sum = Self::default();
        change.iter().for_each(|(shift, probability)| sum.add_weighted(probability, self, shift));
        sum
    }

    /// Removes and returns the values below `limit`.
    pub fn take_values_below(&mut self, limit: i64) -> Self {
        let count = (limit - self.start).clamp(0, self.len() as i64);
        let below = Self { start: self.start, probabilities: self.probabilities.drain(..count as usize).collect() };
        self.start += count;
        below
    }

    /// Drops the probabilities below [`NEGLIGIBLE_PROBABILITY`] from both ends.
    pub fn trim_tails(&mut self) {
        let is_significant = |probability: &f64| *probability >= NEGLIGIBLE_PROBABILITY;
        self.probabilities.truncate(self.probabilities.iter().rposition(is_significant).map_or(0, |last| last + 1));
        self.take_values_below(self.start + self.probabilities.iter().position(is_significant).unwrap_or(0) as i64);
    }
}
