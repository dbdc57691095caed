//! Splits the unplayed part of a plan into jobs that keep every thread busy.

use crate::{Bout, Job, Journal, Plan};
use std::{
    collections::{HashMap, VecDeque},
    ops::Range,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

/// Long enough that a job's overhead is negligible, and short enough that the last job leaves no thread idle.
const TARGET_JOB_SECONDS: f64 = 0.1;
/// Reading holds one block of every bout at once, so this bounds its memory.
const MAX_SEEDS_IN_MEMORY: u64 = 100_000;
const MAX_JOB_SEEDS: u64 = 2048;

/// The seeds still to play, and each bout's job size.
pub(crate) struct Schedule<'a> {
    plan: &'a Plan,
    gaps: Vec<(usize, Range<u64>)>,
    /// Seeds in each bout's next job. It starts at one, as a match may take microseconds or minutes.
    job_sizes: Vec<AtomicU64>,
}

impl<'a> Schedule<'a> {
    pub(crate) fn new(plan: &'a Plan, journal: &Journal) -> Self {
        let mut order: Vec<usize> = (0..plan.bouts.len()).collect();
        order.sort_by_key(|&index| plan.bouts[index].seeds.start);
        // Equal bouts are played once.
        let mut planned_until = HashMap::new();
        let mut gaps = Vec::new();
        for index in order {
            let Range { start, end } = plan.bouts[index].seeds;
            let key = plan.bouts[index].compute_key(plan.seed);
            let until = planned_until.entry(key).or_insert(0);
            gaps.extend(journal.find_gaps(key, &(start.max(*until)..end)).into_iter().map(|gap| (index, gap)));
            *until = end.max(*until);
        }
        Self { plan, gaps, job_sizes: plan.bouts.iter().map(|_| AtomicU64::new(1)).collect() }
    }

    /// Counts the unplayed matches.
    pub(crate) fn count_matches(&self) -> u64 {
        self.gaps.iter().map(|(bout, gap)| (gap.end - gap.start) * self.plan.bouts[*bout].rotations as u64).sum()
    }

    fn get_max_job_size(&self) -> u64 {
        (MAX_SEEDS_IN_MEMORY / self.plan.bouts.len().max(1) as u64).clamp(1, MAX_JOB_SEEDS)
    }

    /// Jobs with their bouts' indices, sized as they are taken. Bouts alternate, so that the match rate is steady.
    pub(crate) fn iter_jobs(
        &self,
        get_size: impl Fn(usize) -> u64 + Send,
    ) -> impl Iterator<Item = (usize, Job)> + Send {
        let mut gaps = VecDeque::from(self.gaps.clone());
        std::iter::from_fn(move || {
            let (index, gap) = gaps.pop_front()?;
            let end = gap.end.min(gap.start + get_size(index).clamp(1, self.get_max_job_size()));
            if end < gap.end {
                gaps.push_back((index, end..gap.end));
            }
            let bout = Bout { seeds: gap.start..end, ..self.plan.bouts[index].clone() };
            Some((index, Job { seed: self.plan.seed, bout }))
        })
    }

    /// The seeds that `bout` plays in [`TARGET_JOB_SECONDS`], at the rate of its latest job.
    pub(crate) fn get_job_size(&self, bout: usize) -> u64 {
        self.job_sizes[bout].load(Relaxed)
    }

    /// Adapts the job size of `bout` to the duration of `job`.
    pub(crate) fn record_duration(&self, bout: usize, job: &Job, duration: Duration) {
        let seeds = (job.bout.seeds.end - job.bout.seeds.start) as f64;
        self.job_sizes[bout].store((seeds * TARGET_JOB_SECONDS / duration.as_secs_f64()) as u64, Relaxed);
    }
}
