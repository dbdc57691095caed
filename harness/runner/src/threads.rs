//! Creates the thread pool that `--threads` configures.

use rayon::{ThreadPool, ThreadPoolBuilder};
use tiltyard_core::{Error, Result, refuse};

const MAX_THREADS: usize = 1024;
/// The main thread's usual stack size, so that the same recursion depth works on a worker.
const STACK_BYTES: usize = 8 << 20;

/// Starts `threads` threads, or one per core. All parallel work inside [`ThreadPool::install`] stays on them.
///
/// # Errors
/// If the number is out of range, or the threads cannot start.
pub fn build_thread_pool(threads: Option<usize>) -> Result<ThreadPool> {
    if let Some(threads) = threads.filter(|threads| !(1..=MAX_THREADS).contains(threads)) {
        refuse!("--threads must be from 1 to {MAX_THREADS}, not {threads}; leave it out to use every core");
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(STACK_BYTES).build();
    pool.map_err(|error| Error::io(format!("cannot start threads: {error}; lower --threads")).with_source(error))
}
