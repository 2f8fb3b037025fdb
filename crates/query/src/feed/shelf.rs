//! The files that feeds keep in the data folder.
//!
//! ```text
//! feeds/machine     the default label
//! feeds/IDENTITY    a ledger
//! ```

use std::{
    fs,
    hash::{BuildHasher, RandomState},
    io::Write,
    path::{Path, PathBuf},
};

use sidx_projector::is_absence;

use crate::{
    archive::lock::DataLock,
    error::{Error, Result},
};

pub(super) struct Shelf(PathBuf);

impl Shelf {
    pub(super) fn new(data: &Path) -> Self {
        Self(data.join("feeds"))
    }

    /// The default label. It is random, since a host's name often has its user's in it.
    pub(super) fn label(&self) -> Result<String> {
        loop {
            let kept = self.read("machine")?;
            if !kept.trim_ascii().is_empty() {
                return Ok(String::from_utf8_lossy(kept.trim_ascii()).into_owned());
            }
            let label = format!("{:012x}\n", RandomState::new().hash_one(()) >> 16);
            self.swap("machine", &kept, label.as_bytes())?;
        }
    }

    /// The bytes of a file; none if it is missing.
    pub(super) fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.0.join(name);
        match fs::read(&path) {
            Err(error) if is_absence(&error) => Ok(Vec::new()),
            bytes => bytes.map_err(Error::io(&path)),
        }
    }

    /// Replaces a file if it still holds `old`, and returns whether it did.
    ///
    /// The lock is held only for this. A thread that held it during parallel work could take up
    /// another feed meanwhile, and wait for itself.
    pub(super) fn swap(&self, name: &str, old: &[u8], new: &[u8]) -> Result<bool> {
        let (lock, path) = (DataLock::acquire(&self.0)?, self.0.join(name));
        let is_unchanged = self.read(name)? == old;
        if is_unchanged {
            lock.replace(&path, |file| file.write_all(new)).map_err(Error::io(&path))?;
        }
        Ok(is_unchanged)
    }
}
