//! The redb file that holds segments, and the rules for sharing it between processes.
//!
//! Any number of processes read, each from a [`StoreSnapshot`]. One at a time writes, under a [`Lock`].

mod impatient;
mod manifest;
mod memo;
mod pages;
pub(crate) mod snapshot;
mod tables;
pub(crate) mod writer;

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use self::{snapshot::StoreSnapshot, writer::Writer};
use crate::{
    error::{StoreError, StoreResult},
    private,
};

/// The format's major version. Each has a file of its own, so no release reads another's.
const VERSION: u32 = 2;

/// Writers lock this file. Its presence also marks the folder's index files as ours.
const LOCK_FILE: &str = "sidx.lock";

/// An index folder, which need not exist yet.
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
    file: PathBuf,
}

impl Store {
    /// The store in `folder`. Nothing is touched until it is read or locked.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), file: folder.join(format!("index-v{VERSION}.redb")) }
    }

    /// The path of the index file.
    pub fn path(&self) -> &Path {
        &self.file
    }

    /// The index as it is now, or `None` if there is none. This fails rather than wait long for a
    /// writer.
    pub fn snapshot(&self) -> StoreResult<Option<StoreSnapshot>> {
        match StoreSnapshot::open(&self.file) {
            // A killed writer leaves a file that only opening it for writing repairs.
            Err(StoreError::Busy) if self.is_marked() => {
                let lock = self.try_lock()?.ok_or(StoreError::Busy)?;
                lock.writer()?.close()?;
                StoreSnapshot::open(&self.file)
            }
            Err(StoreError::Damaged(_) | StoreError::Busy) if !self.is_marked() => {
                Err(StoreError::Foreign(self.file.clone()))
            }
            other => other,
        }
    }

    fn is_marked(&self) -> bool {
        self.folder.join(LOCK_FILE).exists()
    }

    /// Whether the folder has, or has had, an index or a file with its name.
    pub fn exists(&self) -> bool {
        self.is_marked() || self.file.exists()
    }

    /// The space that the index takes. redb grows its file sparsely, so this is not its length.
    pub fn size_on_disk(&self) -> u64 {
        #[cfg(unix)]
        let size = |meta: fs::Metadata| std::os::unix::fs::MetadataExt::blocks(&meta) * 512;
        #[cfg(not(unix))]
        let size = |meta: fs::Metadata| meta.len();
        fs::metadata(&self.file).map_or(0, size)
    }

    /// Fails if the existing index cannot be opened for writing. Nothing is changed.
    pub fn check_writable(&self) -> io::Result<()> {
        File::options().write(true).open(&self.file).map(drop)
    }

    /// Whether some process is writing.
    pub fn is_locked(&self) -> bool {
        let file = File::open(self.folder.join(LOCK_FILE));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Takes the write lock, unless another writer holds it.
    pub fn try_lock(&self) -> StoreResult<Option<Lock<'_>>> {
        if !self.is_marked() {
            // This fails if a file with our name is there, and is not ours.
            self.snapshot()?;
            private::create_folder(&self.folder)?;
        }
        let file = private::file_options().open(self.folder.join(LOCK_FILE))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock { store: self, _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

/// The exclusive lock that must be held to write to a [`Store`]. The system frees it if its process
/// dies.
pub struct Lock<'s> {
    store: &'s Store,
    _file: File,
}

impl Lock<'_> {
    /// The index as it is now, repaired if need be, or `None` if there is none.
    pub fn snapshot(&self) -> StoreResult<Option<StoreSnapshot>> {
        match StoreSnapshot::open(&self.store.file) {
            Err(StoreError::Busy) => {
                self.writer()?.close()?;
                StoreSnapshot::open(&self.store.file)
            }
            other => other,
        }
    }

    /// Opens the index for writing, and creates it if there is none.
    pub fn writer(&self) -> StoreResult<Writer<'_>> {
        if self.store.file.exists() {
            self.remove_files(|version, is_draft| is_draft || version < VERSION)?;
            return Writer::open(&self.store.file);
        }
        // A reader cannot open a file that has never been committed to.
        let mut writer = self.draft()?;
        writer.publish()?;
        Ok(writer)
    }

    /// Starts an empty index, which replaces the present one when it is closed.
    pub fn draft(&self) -> StoreResult<Writer<'_>> {
        self.remove_files(|version, is_draft| is_draft || version < VERSION)?;
        Writer::draft(&self.store.file)
    }

    /// Deletes the index, unless the file with its name is not ours.
    pub fn clear(&self) -> StoreResult<()> {
        if let Err(error @ StoreError::Foreign(_)) = StoreSnapshot::open(&self.store.file) {
            return Err(error);
        }
        self.store.forget_memos()?;
        Ok(self.remove_files(|version, _| version <= VERSION)?)
    }

    /// Removes the index files that `doomed` picks, given each one's version and if it is a draft.
    fn remove_files(&self, doomed: impl Fn(u32, bool) -> bool) -> io::Result<()> {
        let parse = |name: &str| {
            let (version, ending) = name.strip_prefix("index-v")?.split_once('.')?;
            matches!(ending, "redb" | "draft").then_some((version.parse().ok()?, ending == "draft"))
        };
        for entry in fs::read_dir(&self.store.folder)? {
            let entry = entry?;
            if entry
                .file_name()
                .to_str()
                .and_then(parse)
                .is_some_and(|(v, is_draft)| doomed(v, is_draft))
            {
                // A name alone does not make another version's file ours.
                let is_current = entry.path().with_extension("redb") == self.store.file;
                if is_current || snapshot::has_our_tables(&entry.path()) {
                    fs::remove_file(entry.path())?;
                }
            }
        }
        Ok(())
    }
}
