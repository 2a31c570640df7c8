//! What every long computation shares: a seed, threads, cancellation and progress.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::error::require;
use crate::{Error, Result};

const MAX_THREADS: usize = 1024;

/// The generator behind every random draw.
pub(crate) type Random = ChaCha8Rng;

/// How far a named stage of a run has come.
#[derive(Debug, Clone, Copy)]
pub struct Progress {
    /// What is being done, in words for people.
    pub stage: &'static str,
    /// Steps finished.
    pub done: usize,
    /// The most steps that this stage will take.
    pub total: usize,
}

/// The seed, threads and hooks of one call. Only the seed affects the result.
#[derive(Clone, Default)]
pub struct Run {
    /// Seeds every random draw.
    pub seed: u64,
    /// The number of threads; `None` uses every core.
    pub threads: Option<usize>,
    /// Set this from any thread to end the call with [`Error::Cancelled`].
    pub cancel: Arc<AtomicBool>,
    /// Called from worker threads as stages advance.
    pub progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

impl Run {
    /// A run on every core with this seed.
    pub fn seeded(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// The same run on a fixed number of threads.
    pub fn on_threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Does `work` on this run's threads. A nested call shares the outer call's pool.
    ///
    /// Each call owns its pool, because a global one would be dead after `fork`.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
        if let Some(threads) = self.threads {
            require!(
                (1..=MAX_THREADS).contains(&threads),
                "the number of threads must be between 1 and {MAX_THREADS}, not {threads}"
            );
        }
        if rayon::current_thread_index().is_some() {
            return work();
        }
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0))
            .stack_size(16 << 20)
            .build()
            .map_err(|error| Error::Internal(format!("could not start threads: {error}")))?
            .install(work)
    }

    /// Fails once the caller has asked to stop.
    pub fn check(&self) -> Result<()> {
        if self.cancel.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Reports progress, and fails once the caller has asked to stop.
    pub fn report(&self, stage: &'static str, done: usize, total: usize) -> Result<()> {
        if let Some(progress) = &self.progress {
            progress(Progress { stage, done, total });
        }
        self.check()
    }

    /// The random stream of one task, so that no draw depends on the order in which tasks run.
    pub(crate) fn random(&self, purpose: &str, task: u64) -> Random {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&self.seed.to_le_bytes());
        for (position, byte) in purpose.bytes().enumerate() {
            key[8 + position % 24] ^= byte;
        }
        let mut random = Random::from_seed(key);
        random.set_stream(task);
        random
    }
}
