//! One background thread that keeps the stored index current, so that queries have little to do.

use std::{
    path::Path,
    sync::{
        Mutex,
        atomic::Ordering::Relaxed,
        mpsc::{self, RecvTimeoutError},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::{CancelToken, Index, contained, lock};
use crate::{Error, Result, local::absolute};

/// The worker starts once hints have paused for this long, or have kept coming for the longer time.
const QUIET: Duration = Duration::from_millis(250);
const MAX_DELAY: Duration = Duration::from_secs(5);

/// What a host did to a transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persisted {
    /// It created the file.
    Create,
    /// It added to the file's end.
    Append,
    /// It changed what was there. The file is read again from its start, however it looks.
    Rewrite,
}

#[derive(Default)]
pub(super) struct Worker(Mutex<Option<Running>>);

struct Running {
    wake: mpsc::SyncSender<()>,
    cancel: CancelToken,
    thread: JoinHandle<()>,
}

impl Worker {
    fn stop(&self) {
        let running = lock(&self.0).take();
        if let Some(Running { wake, cancel, thread }) = running {
            cancel.cancel();
            drop(wake);
            // A progress callback may drop the last handle, on the worker's own thread.
            if thread.thread().id() != thread::current().id() {
                // The thread contains its panics.
                let _ = thread.join();
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Index {
    /// Starts the background worker, unless it is running. It builds the index, reporting to
    /// [`on_progress`](crate::IndexBuilder::on_progress), and then follows hints and new roots. It
    /// stops when the index is [closed](Self::close) or its last handle is dropped.
    ///
    /// A [current](crate::Freshness::Current) query does not wait for the worker, but scans what
    /// that has not reached. To show partial results at once, ask for
    /// [stored](crate::Freshness::Stored) ones until it has finished.
    pub fn start_worker(&self) -> Result<()> {
        self.check_cancel()?;
        let Some(worker) = self.worker.as_ref().filter(|_| self.store().is_some()) else {
            return Ok(());
        };
        let mut running = lock(&worker.0);
        if running.is_none() {
            let (wake, wakes) = mpsc::sync_channel(1);
            let cancel = CancelToken::default();
            let index = Self { worker: None, ..self.with_cancel(&cancel) };
            let thread =
                thread::Builder::new().name("sidx".to_owned()).spawn(move || index.work(&wakes));
            let thread = thread.map_err(|error| Error::Internal(error.to_string()))?;
            *running = Some(Running { wake, cancel, thread });
        }
        Ok(())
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
        self.wake_worker();
    }

    /// Stops the worker and waits for it. Running and later calls on any clone of this handle end
    /// with [`Error::Cancelled`]. What was committed stays.
    pub fn close(&self) {
        self.shared.is_closed.store(true, Relaxed);
        self.worker.iter().for_each(|worker| worker.stop());
        *lock(&self.shared.known) = Default::default();
    }

    pub(super) fn wake_worker(&self) {
        if let Some(worker) = &self.worker
            && let Some(running) = &*lock(&worker.0)
        {
            // If the channel is full, a wake is already on its way.
            let _ = running.wake.try_send(());
        }
    }

    fn work(&self, wakes: &mpsc::Receiver<()>) {
        loop {
            // A failure here costs queries only time, and `status` reports its cause.
            let _ = contained(|| {
                self.locked(&mut |_| {}, &|lock, reach, progress| {
                    self.update(lock, reach, progress)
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
