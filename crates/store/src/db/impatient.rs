//! A database file whose readers wait only briefly for a lock.
//!
//! redb's readers block on the lock of its header, which a writer holds across `fdatasync`. A writer
//! that is stopped there, or has a slow disk, would hold up every query.

use std::{
    fs::File,
    io,
    ops::Bound,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use redb::{BackendError, StorageBackend, backends::FileBackend};

/// Longer than a healthy disk takes to sync, since a reader that gives up scans the transcripts.
const PATIENCE: Duration = Duration::from_millis(250);
const RETRY_AFTER: Duration = Duration::from_millis(1);

type Result<T> = std::result::Result<T, BackendError>;

/// A free lock costs the same one system call as in redb's own backend.
#[derive(Debug)]
pub(super) struct ImpatientFile(FileBackend);

impl ImpatientFile {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(FileBackend::new(File::open(path)?)))
    }
}

impl StorageBackend for ImpatientFile {
    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<()> {
        let mut first_refusal = None;
        while !self.0.try_lock_shared_range(start, end)? {
            if first_refusal.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                let reason = "the index is held by a writer that is stopped or slow";
                return Err(BackendError::Io(io::Error::new(io::ErrorKind::TimedOut, reason)));
            }
            thread::sleep(RETRY_AFTER);
        }
        Ok(())
    }

    fn len(&self) -> Result<u64> {
        self.0.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.0.read(offset, out)
    }

    fn set_len(&self, len: u64) -> Result<()> {
        self.0.set_len(len)
    }

    fn sync_data(&self) -> Result<()> {
        self.0.sync_data()
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<()> {
        self.0.write(offset, data)
    }

    fn close(&self) -> Result<()> {
        self.0.close()
    }

    fn try_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<bool> {
        self.0.try_lock_range(start, end)
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<bool> {
        self.0.try_lock_shared_range(start, end)
    }

    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<()> {
        self.0.lock_range(start, end)
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<()> {
        self.0.unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<bool> {
        self.0.query_lock_range(start, end)
    }
}
