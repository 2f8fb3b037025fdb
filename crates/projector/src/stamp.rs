//! Telling from its metadata whether a file may have changed.

use std::{
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use sidx_store::Stamp;
use xxhash_rust::xxh3::xxh3_64;

const MILLISECOND: i128 = 1_000_000;
pub(crate) const SECOND: i128 = 1000 * MILLISECOND;

/// A database writes a commit, waits for the disk, and only then shows it to readers, with no
/// further change to its files' times. This is how long that is allowed to take.
const COMMIT_DELAY: i128 = 2 * SECOND;

/// A container that has not changed for this long is unlikely to before the next query.
const IDLE_TIME: i128 = 60 * SECOND;

/// The moment before some files were looked at.
#[derive(Clone, Copy)]
pub(crate) struct Clock(i128);

/// What changes when a file does: its identity, and its times in nanoseconds.
pub(crate) struct Marks {
    inode: u64,
    pub(crate) modified: i128,
    changed: i128,
}

fn nanos(time: SystemTime) -> i128 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i128)
}

impl Marks {
    #[cfg(unix)]
    pub(crate) fn of(meta: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let nanos = |seconds: i64, nanos: i64| i128::from(seconds) * SECOND + i128::from(nanos);
        // No program can set the change time back, as it can the modification time.
        Self {
            inode: meta.ino(),
            modified: nanos(meta.mtime(), meta.mtime_nsec()),
            changed: nanos(meta.ctime(), meta.ctime_nsec()),
        }
    }

    #[cfg(not(unix))]
    pub(crate) fn of(meta: &Metadata) -> Self {
        let modified = meta.modified().map_or(0, nanos);
        Self { inode: meta.created().map_or(0, nanos) as u64, modified, changed: modified }
    }
}

impl Clock {
    pub(crate) fn now() -> Self {
        Self(nanos(SystemTime::now()))
    }

    pub(crate) fn stamp(self, meta: &Metadata) -> Stamp {
        let Marks { inode, modified, changed } = Marks::of(meta);
        let words = [meta.len(), inode, modified as u64, changed as u64].map(u64::to_le_bytes);
        // A second write within one tick of the file system's clock leaves the times as they are.
        // Whole seconds betray a coarse clock.
        let tick = if changed % SECOND == 0 { 2000 } else { 20 } * MILLISECOND;
        let settled = !self.is_within(tick, changed);
        Stamp { size: meta.len(), version: xxh3_64(words.as_flattened()) | 1, settled }
    }

    /// One stamp for a container and its companions, and whether they have long been left alone.
    pub(crate) fn stamp_container(
        self,
        meta: &Metadata,
        companions: impl Iterator<Item = PathBuf>,
    ) -> (Stamp, bool) {
        let (mut stamp, mut times) = (self.stamp(meta), vec![Marks::of(meta).modified]);
        for meta in companions.flat_map(fs::metadata) {
            // Merely opening a database can move the change time of its companions.
            let Marks { inode, modified, .. } = Marks::of(&meta);
            let words = [stamp.version, meta.len(), inode, modified as u64].map(u64::to_le_bytes);
            stamp.size += meta.len();
            stamp.version = xxh3_64(words.as_flattened()) | 1;
            times.push(modified);
        }
        let is_still_for = |span| times.iter().all(|&time| !self.is_within(span, time));
        stamp.settled &= is_still_for(COMMIT_DELAY);
        (stamp, is_still_for(IDLE_TIME))
    }

    /// Whether `time` is at most `span` ago. A time far ahead is another machine's clock.
    fn is_within(self, span: i128, time: i128) -> bool {
        (self.0 - span..self.0 + 3600 * SECOND).contains(&time)
    }

    /// The stamp of a file that need not exist.
    pub(crate) fn stamp_path(self, path: &Path) -> Stamp {
        fs::metadata(path)
            .map_or(Stamp { settled: true, ..Stamp::default() }, |meta| self.stamp(&meta))
    }
}

/// A time that moves with every change to a file, unless the last one was too recent to be sure.
pub fn change_time(meta: &Metadata) -> Option<SystemTime> {
    let since_epoch = Duration::from_nanos(Marks::of(meta).changed.try_into().ok()?);
    Clock::now().stamp(meta).settled.then_some(UNIX_EPOCH + since_epoch)
}

/// Whether the metadata is the same. That proves the content is, only if `then` was settled.
pub(crate) fn looks_same(then: Stamp, now: Stamp) -> bool {
    then.version == now.version
}

pub(crate) fn is_unchanged(then: Stamp, now: Stamp) -> bool {
    then.settled && looks_same(then, now)
}

/// Whether the error says that there is nothing at a path.
pub fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
