//! Holds the background worker's thread, and stops it when the last handle is dropped.

use std::{
    sync::{Mutex, mpsc},
    thread::{self, JoinHandle},
};

use super::sync::lock;
use crate::{
    cancel::CancelToken,
    error::{Error, Result},
};

#[derive(Default)]
pub(super) struct WorkerThread(Mutex<Option<Running>>);

struct Running {
    wake: mpsc::SyncSender<()>,
    cancel: CancelToken,
    thread: JoinHandle<()>,
}

impl WorkerThread {
    /// Runs `work` on a new thread, unless one is running. `work` gets a token that cancels it, and
    /// a channel that wakes it and is closed when it is to stop.
    pub(super) fn start(
        &self,
        work: impl FnOnce(&CancelToken, &mpsc::Receiver<()>) + Send + 'static,
    ) -> Result<()> {
        let mut running = lock(&self.0);
        if running.is_none() {
            let (wake, wakes) = mpsc::sync_channel(1);
            let cancel = CancelToken::default();
            let token = cancel.clone();
            let thread =
                thread::Builder::new().name("sidx".to_owned()).spawn(move || work(&token, &wakes));
            let thread = thread.map_err(|error| Error::Internal(error.to_string()))?;
            *running = Some(Running { wake, cancel, thread });
        }
        Ok(())
    }

    pub(super) fn wake(&self) {
        if let Some(running) = &*lock(&self.0) {
            // If the channel is full, a wake is already on its way.
            let _ = running.wake.try_send(());
        }
    }

    pub(super) fn stop(&self) {
        let running = lock(&self.0).take();
        if let Some(Running { wake, cancel, thread }) = running {
            cancel.cancel();
            drop(wake);
            // A progress callback may drop the last handle, on the worker's own thread.
            if thread.thread().id() != thread::current().id() {
                // The thread catches its own panics.
                let _ = thread.join();
            }
        }
    }
}

impl Drop for WorkerThread {
    fn drop(&mut self) {
        self.stop();
    }
}
