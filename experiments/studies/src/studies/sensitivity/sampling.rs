//! Plans the points of a sensitivity study, and collects the response at each.

use crate::{context::MAX_BOUTS, say, setup::Setup, shared::space::ParameterSpace};
use rand::RngExt;
use std::collections::BTreeMap;
use tiltyard_analysis::measure::{self, SlotKey};
use tiltyard_core::{Purpose, Result, Seed, Tally, refuse};
use tiltyard_runner::{Bout, Matches};
use tiltyard_stats::{SobolDesign, SobolRow};

/// Beyond about this many rows, additional matches increase both the row count and the seeds per row.
const SUFFICIENT_ROWS: u64 = 512;
/// The minimum number of rows for a usable interval.
const MIN_ROWS: u64 = 8;

/// A Sobol design, with the bouts that play it.
pub(super) struct SamplingPlan {
    pub design: SobolDesign,
    pub bouts: Vec<Bout>,
    /// For each bout, the index of its point within its row.
    point_indices: Vec<usize>,
    /// For each row, the seed index after its last.
    row_ends: Vec<u64>,
}

impl SamplingPlan {
    pub fn new(space: &ParameterSpace, setup: &Setup, match_count: u64) -> Result<Self> {
        let seed = Seed::of_run(setup.seed, 0).stream(Purpose::Study).random();
        let design = SobolDesign { parameter_count: space.variables.len(), seed };
        let dimensions = space.to_dimensions();
        let lineups = setup.bouts(0..1)?;
        let matches_per_seed = design.count_row_points() as u64 * lineups.iter().map(Bout::count_matches).sum::<u64>();
        // Use half of `MAX_BOUTS`, because a varied parameter may add line-ups.
        let max_rows = (MAX_BOUTS / 2 / design.count_row_points() / lineups.len()).min(SobolDesign::MAX_ROWS) as u64;
        if max_rows < MIN_ROWS {
            refuse!(LimitExceeded: "{} parameters with {} line-ups are over the limit of {MAX_BOUTS} bouts; name fewer parameters \
                or players", space.variables.len(), lineups.len());
        }
        let seed_count = match_count.div_ceil(matches_per_seed).max(2 * MIN_ROWS);
        // A Sobol sequence has its lowest discrepancy at lengths that are powers of two.
        let row_count = 1 << (seed_count / 2).min((SUFFICIENT_ROWS * seed_count).isqrt()).min(max_rows).ilog2();
        let mut plan = Self { design, bouts: Vec::new(), point_indices: Vec::new(), row_ends: Vec::new() };
        for row in 0..row_count {
            let seeds = row * seed_count / row_count..(row + 1) * seed_count / row_count;
            for (point, shares) in design.generate_row(row as usize).into_iter().enumerate() {
                let coordinates: Vec<f64> =
                    dimensions.iter().zip(shares).map(|(dimension, share)| dimension.compute_quantile(share)).collect();
                let values = space.decode_point(&coordinates);
                let bouts = setup.with_values(&values).and_then(|setup| setup.bouts(seeds.clone()));
                let format_context = || format!("narrow the ranges, which include {}", say::format_values(&values));
                plan.bouts.extend(bouts.map_err(|error| error.with_context(format_context()))?);
                plan.point_indices.resize(plan.bouts.len(), point);
            }
            plan.row_ends.push(seeds.end);
        }
        Ok(plan)
    }

    /// Each metric's rows, measured once on even seeds and once on odd. A row with an undefined response is omitted.
    pub fn collect_responses(&self, matches: &Matches) -> Result<BTreeMap<String, Vec<SobolRow>>> {
        let empty = [(); 2].map(|()| vec![Tally::default(); self.design.count_row_points()]);
        let mut sums = Vec::<[Vec<Tally>; 2]>::new();
        let mut rows = Vec::<Vec<SobolRow>>::new();
        let mut row_ends = self.row_ends.iter().peekable();
        let slots = measure::for_each_seed_tally(
            matches,
            |bout_index| Some(self.point_indices[bout_index]),
            |seed| {
                for &point in seed.groups {
                    sums.resize(sums.len().max(seed.get_group_tallies(point).len()), empty.clone());
                    for (sum, &tally) in sums.iter_mut().zip(seed.get_group_tallies(point)) {
                        sum[(seed.index % 2) as usize][point] += tally;
                    }
                }
                if row_ends.next_if_eq(&&(seed.index + 1)).is_some() {
                    rows.resize(rows.len().max(sums.len()), Vec::new());
                    for (rows, halves) in rows.iter_mut().zip(sums.drain(..)) {
                        let row: SobolRow =
                            halves.map(|half| half.iter().map(|tally| tally.sum / tally.count).collect());
                        rows.extend(row.iter().flatten().all(|response| response.is_finite()).then_some(row));
                    }
                }
            },
        )?;
        let metric_rows =
            slots.iter().zip(rows).filter(|((key, _), rows)| matches!(key, SlotKey::Metric(_)) && rows.len() > 1);
        Ok(metric_rows.map(|((_, metric), rows)| (metric.name.clone(), rows)).collect())
    }
}
