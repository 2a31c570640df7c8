//! Running the library with the GIL released, and stopping it on Ctrl-C.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use partita::{Progress, Run};
use pyo3::prelude::*;

use crate::errors::OrRaise;

/// How often a waiting caller looks for Ctrl-C. The end of the work wakes it at once.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(40);
/// As much as the library gives its own threads.
const STACK_BYTES: usize = 16 << 20;

/// The seed, threads and verbosity of one call.
#[pyclass(frozen, module = "partita._partita")]
pub struct Job {
    #[pyo3(get)]
    seed: u64,
    threads: Option<usize>,
    verbose: bool,
}

#[pymethods]
impl Job {
    #[new]
    #[pyo3(signature = (seed=0, threads=None, verbose=false))]
    fn new(seed: u64, threads: Option<usize>, verbose: bool) -> Self {
        Self { seed, threads, verbose }
    }

    fn __getnewargs__(&self) -> (u64, Option<usize>, bool) {
        (self.seed, self.threads, self.verbose)
    }
}

impl Job {
    /// Does `work` without the GIL. Only the calling thread can see Ctrl-C, so it stays behind.
    pub fn run<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Run) -> partita::Result<R> + Send,
    ) -> PyResult<R> {
        let (stages, events) = channel();
        let mut run = Run { seed: self.seed, threads: self.threads, ..Run::default() };
        if self.verbose {
            let (stages, current) = (stages.clone(), Mutex::new(""));
            run.progress = Some(Arc::new(move |Progress { stage, .. }| {
                let mut current = current.lock().unwrap_or_else(PoisonError::into_inner);
                if std::mem::replace(&mut *current, stage) != stage {
                    stages.send(stage).ok();
                }
            }));
        }
        let cancel = Arc::clone(&run.cancel);
        py.detach(move || {
            std::thread::scope(|scope| {
                let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
                let worker = builder.spawn_scoped(scope, move || {
                    // The channel closes when this thread ends, even by a panic.
                    let (_stages, run) = (stages, run);
                    work(&run)
                })?;
                let waited = loop {
                    let stage = match events.recv_timeout(SIGNAL_INTERVAL) {
                        Err(RecvTimeoutError::Disconnected) => break Ok(()),
                        received => received.ok(),
                    };
                    if let Err(error) = Python::attach(|py| attend(py, stage)) {
                        cancel.store(true, Ordering::Relaxed);
                        break Err(error);
                    }
                };
                let result = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                waited.and(result.or_raise())
            })
        })
    }
}

/// Runs Python's signal handlers, and prints a stage that has begun.
fn attend(py: Python<'_>, stage: Option<&str>) -> PyResult<()> {
    if let Some(stage) = stage {
        py.import("builtins")?.call_method1("print", (format!("[partita] {stage}"),))?;
    }
    py.check_signals()
}
