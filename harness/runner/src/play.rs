//! Plays a plan on a pool of threads, or delegates it to a cluster.

use crate::{
    Block, CancellationToken, Job, Journal, Plan, Progress, ProgressSink,
    block::BlockBuilder,
    mutex::lock_mutex,
    recheck::{self, Recheck},
    schedule::Schedule,
};
use rayon::prelude::*;
use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};
use tiltyard_core::{Arena, Error, Outcome, Result, SeatOrder, Seed, Stage};

/// The longest time between two stored blocks of a thread, which bounds the work that a killed process loses.
const FLUSH_INTERVAL: Duration = Duration::from_secs(1);
/// The number of jobs per round on a cluster. A large round has more, because a job's size is bounded.
const REMOTE_JOB_COUNT: u64 = 256;

/// An executor of jobs outside this process, such as a cluster.
pub trait Remote: Send + Sync {
    /// Plays every job, and passes each block to `store_block` as it arrives. A block may arrive twice.
    ///
    /// # Errors
    /// If a job fails, or `store_block` does.
    fn play_jobs(&self, jobs: Vec<Job>, store_block: &(dyn Fn(Block) -> Result<()> + Sync)) -> Result<()>;
}

impl Job {
    /// Plays on a stage for its fixture, passing blocks to `store_block`, which returns whether to continue.
    /// It stops after the current match when `cancellation` is cancelled.
    ///
    /// # Errors
    /// If the game fails or the token is cancelled. The seeds that were completed are stored first.
    pub fn play_until_cancelled(
        &self,
        stage: &mut dyn Stage,
        cancellation: &CancellationToken,
        mut store_block: impl FnMut(Block) -> Result<bool>,
    ) -> Result<()> {
        let key = self.bout.compute_key(self.seed);
        let mut outcomes = vec![Outcome::default(); self.bout.rotations];
        let mut seeds = self.bout.seeds.clone();
        while !seeds.is_empty() {
            let mut builder = BlockBuilder::new(key, seeds.start);
            let start_time = Instant::now();
            let mut result = Ok(());
            while result.is_ok()
                && start_time.elapsed() < FLUSH_INTERVAL
                && let Some(seed_index) = seeds.next()
            {
                result = self
                    .play_seed(stage, seed_index, cancellation, &mut outcomes)
                    .map(|()| builder.push_seed(&mut outcomes));
            }
            if !store_block(builder.build(stage.metrics(), self.bout.fixture.players.len())?)? || result.is_err() {
                return result;
            }
        }
        Ok(())
    }

    /// Plays a seed in every rotation, into one outcome each.
    fn play_seed(
        &self,
        stage: &mut dyn Stage,
        seed_index: u64,
        cancellation: &CancellationToken,
        outcomes: &mut [Outcome],
    ) -> Result<()> {
        let seed = Seed::of_run(self.seed, seed_index);
        let seat_count = self.bout.fixture.players.len();
        outcomes.iter_mut().enumerate().try_for_each(|(rotation, outcome)| {
            outcome.clear();
            let result = stage.play(self.bout.create_deal(seed, rotation, SeatOrder::Shuffled), outcome);
            // Cancellation kills child processes, and that must not be stored as their forfeit.
            cancellation.check_cancelled().and(result)?;
            match outcome.seats.len() {
                score_count if score_count == seat_count => Ok(()),
                score_count => Err(Error::game_failed(format!(
                    "the game returned {score_count} scores at seed index {seed_index}; expected {seat_count}, one per player"
                ))),
            }
        })
    }
}

/// Plays plans into a journal.
pub struct Runner {
    arena: Arc<dyn Arena>,
    journal: Arc<Journal>,
    remote: Option<Arc<dyn Remote>>,
    cancellation: CancellationToken,
    progress: Mutex<Progress>,
    progress_sink: Option<Arc<dyn ProgressSink>>,
    recheck: Option<Mutex<Recheck>>,
}

impl Runner {
    /// Creates a runner for an expected total of `match_count` matches, played on `remote` if it is given.
    pub fn new(
        arena: Arc<dyn Arena>,
        journal: Arc<Journal>,
        remote: Option<Arc<dyn Remote>>,
        match_count: u64,
    ) -> Self {
        Self {
            arena,
            journal,
            remote,
            cancellation: CancellationToken::default(),
            progress: Mutex::new(Progress { total_matches: match_count, ..Progress::default() }),
            progress_sink: None,
            recheck: None,
        }
    }

    /// Makes [`Runner::play`] stop when `cancellation` is cancelled.
    #[must_use]
    pub fn with_cancellation(mut self, cancellation: CancellationToken) -> Self {
        self.cancellation = cancellation;
        self
    }

    /// Reports progress to `sink`.
    #[must_use]
    pub fn with_progress(mut self, sink: Arc<dyn ProgressSink>) -> Self {
        self.progress_sink = Some(sink);
        self
    }

    /// Makes [`Runner::play`] play a sample of the matches that the journal holds now, before it reuses them.
    ///
    /// This is for games and bots whose version does not cover everything that they depend on.
    #[must_use]
    pub fn with_recheck(mut self) -> Self {
        self.recheck = Some(Mutex::new(Recheck::new(&self.journal)));
        self
    }

    /// Plays the matches of `plan` that are not in the journal, on the caller's
    /// [`build_thread_pool`](crate::build_thread_pool).
    ///
    /// # Errors
    /// If the game or the disk fails, the run is cancelled, or a rechecked match differs. Completed matches are kept.
    pub fn play(&self, plan: &Plan) -> Result<()> {
        if let Some(recheck) = &self.recheck {
            let sample = lock_mutex(recheck).select_sample(plan, &self.journal)?;
            recheck::compare_sample(&sample, &self.play_sample(&sample)?, &self.journal)?;
        }
        let schedule = Schedule::new(plan, &self.journal);
        let reused_matches = plan.matches() - schedule.count_matches();
        self.update_progress(|progress| {
            progress.total_matches = progress.total_matches.max(progress.completed_matches + plan.matches());
            progress.completed_matches += reused_matches;
            progress.reused_matches += reused_matches;
        });
        // Each block records the time elapsed since the previous block, so that the durations sum to the wall time.
        let previous_time = Mutex::new(Instant::now());
        let store_block = |block: Block| {
            let start_time = std::mem::replace(&mut *lock_mutex(&previous_time), Instant::now());
            self.update_progress(|progress| progress.completed_matches += block.match_count as u64);
            self.journal.append_block(&block, start_time.elapsed().as_secs_f64())
        };
        if self.remote.is_some() {
            let job_size = schedule.count_matches() / REMOTE_JOB_COUNT;
            return self.play_jobs(schedule.iter_jobs(|_| job_size).map(|(_, job)| job).collect(), &store_block);
        }
        let has_failed = AtomicBool::new(false);
        schedule.iter_jobs(|bout| schedule.get_job_size(bout)).par_bridge().try_for_each(|(bout, job)| {
            let start_time = Instant::now();
            let result = self.play_job(&job, |block| store_block(block).map(|()| !has_failed.load(Relaxed)));
            has_failed.fetch_or(result.is_err(), Relaxed);
            schedule.record_duration(bout, &job, start_time.elapsed());
            result
        })
    }

    /// Plays the sample of `plan` that all of its shards have in common, and returns a hash of the results.
    ///
    /// # Errors
    /// If the game fails or the run is cancelled.
    pub fn compute_sample_digest(&self, plan: &Plan) -> Result<String> {
        let sample = recheck::select_common_sample(plan);
        recheck::compute_sample_digest(&sample, &self.play_sample(&sample)?)
    }

    /// Plays jobs without storing their blocks.
    fn play_sample(&self, sample: &[Job]) -> Result<Vec<Block>> {
        let blocks = Mutex::new(Vec::new());
        self.play_jobs(sample.to_vec(), &|block| {
            lock_mutex(&blocks).push(block);
            Ok(())
        })?;
        Ok(std::mem::take(&mut *lock_mutex(&blocks)))
    }

    fn play_jobs(&self, jobs: Vec<Job>, store_block: &(dyn Fn(Block) -> Result<()> + Sync)) -> Result<()> {
        match &self.remote {
            Some(remote) if !jobs.is_empty() => remote.play_jobs(jobs, store_block),
            _ => jobs.par_iter().try_for_each(|job| self.play_job(job, |block| store_block(block).map(|()| true))),
        }
    }

    fn play_job(&self, job: &Job, store_block: impl FnMut(Block) -> Result<bool>) -> Result<()> {
        job.play_until_cancelled(&mut *self.arena.stage(&job.bout.fixture)?, &self.cancellation, store_block)
    }

    fn update_progress(&self, update: impl FnOnce(&mut Progress)) {
        if let Some(sink) = &self.progress_sink {
            let mut progress = lock_mutex(&self.progress);
            update(&mut progress);
            sink.update_progress(*progress);
        }
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        if let Some(sink) = &self.progress_sink {
            sink.finish_progress();
        }
    }
}
