//! End-to-end tests of the `tiltyard` binary.

mod audit;
mod audit_evidence;
mod conquest;
mod docs;
mod estimates;
mod external_bots;
mod fleet;
mod guarantees;
mod input_files;
mod intervals;
mod own_game;
mod replays;
mod run_directories;
mod stale_matches;
mod stored_runs;
mod studies;
mod support;
mod waves;
