//! The mean, standard deviation and central 95% range of a quantity over many runs.

use serde::{Serialize, Serializer};
use tiltyard_core::fleet::Resources;

/// The range is computed from at most this many runs, which bounds memory.
const MAX_STORED_SAMPLES: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Distribution {
    sample_count: f64,
    /// Sums of deviations from the first sample, which avoids cancellation for large, similar values.
    sum: f64,
    sum_of_squares: f64,
    samples: Vec<f64>,
}

/// `low` and `high` bound the middle 95% of runs.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Summary {
    pub mean: f64,
    pub sd: f64,
    pub low: f64,
    pub high: f64,
}

impl Distribution {
    pub fn add_sample(&mut self, value: f64) {
        if self.samples.len() < MAX_STORED_SAMPLES {
            self.samples.push(value);
        }
        let deviation = value - self.samples[0];
        self.sample_count += 1.0;
        self.sum += deviation;
        self.sum_of_squares += deviation * deviation;
    }

    /// Requires at least one sample.
    pub fn compute_summary(&self) -> Summary {
        let mut samples = self.samples.clone();
        let tail_count = self.samples.len() / 40;
        let mut select_rank = |rank| *samples.select_nth_unstable_by(rank, f64::total_cmp).1;
        Summary {
            mean: self.samples[0] + self.sum / self.sample_count,
            sd: ((self.sum_of_squares - self.sum * self.sum / self.sample_count).max(0.0)
                / (self.sample_count - 1.0).max(1.0))
            .sqrt(),
            low: select_rank(tail_count),
            high: select_rank(self.samples.len() - 1 - tail_count),
        }
    }
}

impl Serialize for Distribution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.compute_summary().serialize(serializer)
    }
}

/// The distribution of each resource, and of their sum.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct ResourceDistribution {
    pub metal: Distribution,
    pub crystal: Distribution,
    pub deuterium: Distribution,
    pub total: Distribution,
}

impl ResourceDistribution {
    pub fn add_sample(&mut self, resources: Resources) {
        self.metal.add_sample(resources.metal);
        self.crystal.add_sample(resources.crystal);
        self.deuterium.add_sample(resources.deuterium);
        self.total.add_sample(resources.compute_total());
    }
}
