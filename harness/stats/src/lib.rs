//! Estimates, ratings, sequential tests and tuning, as pure functions.
//!
//! The seed, not the match, is the independent unit throughout: matches on one map are correlated.
//!
//! ```
//! use tiltyard_stats::{Moments, Support};
//!
//! // Points won out of matches played, on each of four seeds.
//! let score: Moments = [(2.0, 2.0), (1.0, 2.0), (2.0, 2.0), (1.0, 2.0)].into_iter().collect();
//! let score = score.estimate(Support::Share).unwrap();
//! assert_eq!((score.value, score.n), (0.75, 4));
//! assert!(score.covers(0.5));
//! ```
//!
//! Estimate ratings from a round robin, and compute its Nash equilibrium:
//!
//! ```
//! use tiltyard_stats::{Matchups, nash_mix};
//!
//! // On each seed rock beats scissors, scissors paper, and paper rock.
//! let mut matchups = Matchups::new(3);
//! for seed in 0..50 {
//!     (0..3).for_each(|winner| matchups.add(seed, winner, (winner + 1) % 3, 1.0, 1.0));
//! }
//! assert!(matchups.ratings().iter().all(|elo| elo.covers(0.0)));
//! assert!(nash_mix(&matchups.scores()).iter().all(|share| (share - 1.0 / 3.0).abs() < 1e-6));
//! ```

mod alpha_rank;
mod change;
mod crossings;
mod cycles;
mod elo;
mod estimate;
mod extremum;
mod matchups;
mod moments;
mod nash;
mod sobol;
mod sprt;
mod tails;
mod target;
mod tuner;

pub use alpha_rank::{Selection, compute_alpha_rank};
pub use change::{Change, compute_corrected_confidence};
pub use crossings::find_crossings;
pub use cycles::find_cycles;
pub use elo::{BradleyTerry, convert_elo_to_score, convert_score_to_elo};
pub use estimate::{
    CONFIDENCE, Estimate, MIN_SEEDS, MIN_SEEDS_WITHOUT_EVENTS, Support, compute_wilson_interval,
    estimate_required_seeds,
};
pub use extremum::Extremum;
pub use matchups::Matchups;
pub use moments::Moments;
pub use nash::nash_mix;
pub use sobol::{SobolDesign, SobolIndex, SobolRow};
pub use sprt::{Decision, EloModel, SeedScores, Sprt};
pub use target::{Attainment, TargetRange};
pub use tuner::{Dimension, Trial, Tuner, TuningProblem};
