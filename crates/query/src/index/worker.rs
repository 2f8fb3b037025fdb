//! One background thread that keeps the stored index current, so that queries have little to do.

use std::{
    path::Path,
    sync::mpsc::{self, RecvTimeoutError},
    time::{Duration, Instant},
};

use super::{
    handle::{Index, contained},
    sync::lock,
};
use crate::{error::Result, local::absolute};

/// The worker starts once hints have paused for this long, or have kept coming for the longer time.
const QUIET: Duration = Duration::from_millis(250);
const MAX_DELAY: Duration = Duration::from_secs(5);

/// What a host did to a transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Persisted {
    /// The host created the file.
    Create,
    /// The host appended to the file.
    Append,
    /// The host changed existing content. The file is read again from its start, even if it looks
    /// unchanged.
    Rewrite,
}

impl Index {
    /// Starts the background worker, unless it is running. It builds the index, reporting to
    /// [`on_progress`](crate::IndexBuilder::on_progress), and then follows hints and new roots. It
    /// stops when the index is [closed](Self::close) or its last handle is dropped.
    ///
    /// A [current](crate::Freshness::Current) query does not wait for the worker, but scans the
    /// transcripts that the worker has not indexed yet. To show partial results at once, ask for
    /// [stored](crate::Freshness::Stored) ones until the worker has finished.
    pub fn start_worker(&self) -> Result<()> {
        self.check_cancel()?;
        let Some(worker) = self.worker.as_ref().filter(|_| self.store().is_some()) else {
            return Ok(());
        };
        let index = Self { worker: None, ..self.clone() };
        worker.start(move |token, wakes| index.with_cancel(token).work(wakes))
    }

    /// Hints that a transcript was written, so that the worker soon indexes it. Queries are
    /// current without any hint.
    pub fn notify_persisted(&self, path: impl AsRef<Path>, change: Persisted) {
        if let (Persisted::Rewrite, Ok(path)) = (change, absolute(path.as_ref())) {
            let mut rewritten = lock(&self.shared.rewritten);
            if !rewritten.contains(&path) {
                rewritten.push(path);
            }
        }
        self.worker.iter().for_each(|worker| worker.wake());
    }

    /// Stops the worker and waits for it. Running and later calls on any clone of this handle end
    /// with [`Error::Cancelled`](crate::Error::Cancelled). What was committed stays.
    pub fn close(&self) {
        self.cancellation.closed.cancel();
        self.worker.iter().for_each(|worker| worker.stop());
        *lock(&self.shared.known) = Default::default();
    }

    fn work(&self, wakes: &mpsc::Receiver<()>) {
        loop {
            // A failure here costs queries only time, and `status` reports its cause.
            let _ = contained(|| {
                self.locked(&mut |_| {}, &|lock, scope, progress| {
                    self.update(lock, scope, progress)
                })
            });
            if wakes.recv().is_err() {
                return;
            }
            let first = Instant::now();
            while first.elapsed() < MAX_DELAY {
                match wakes.recv_timeout(QUIET) {
                    Ok(()) => {}
                    Err(RecvTimeoutError::Timeout) => break,
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        }
    }
}
