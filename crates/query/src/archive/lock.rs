//! Writing so that a kill, a full disk or a loss of power leaves the old file or the new one.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use sidx_store::private;
use tempfile::TempPath;

use crate::error::{Error, Result};

const PARTIAL: &str = ".sidx-partial-";

/// The exclusive lock that must be held to write in the data folder.
pub(crate) struct DataLock {
    _file: File,
    folder: PathBuf,
}

impl DataLock {
    pub(crate) fn acquire(data: &Path) -> Result<Self> {
        let acquire = || {
            create_folder(data)?;
            let file = private::file_options().open(data.join("lock"))?;
            file.lock()?;
            // A killed process may have left partial files, which nothing else would ever delete.
            for entry in fs::read_dir(data)? {
                let entry = entry?;
                if entry.file_name().as_encoded_bytes().starts_with(PARTIAL.as_bytes()) {
                    fs::remove_file(entry.path())?;
                }
            }
            Ok(Self { _file: file, folder: data.to_owned() })
        };
        acquire().map_err(Error::io(data))
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Replaces a file atomically: writes a temporary file, and then renames it to `path`.
    pub(crate) fn replace(
        &self,
        path: &Path,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        Partial::write(&self.folder, write)?.replace(path)
    }
}

/// A private temporary file that is complete and on disk. It is deleted on drop unless it has been
/// moved into place.
pub(super) struct Partial(TempPath);

impl Partial {
    pub(super) fn write(
        folder: &Path,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Self> {
        // On Windows `tempfile` would mark the file as temporary, and a rename keeps that mark.
        let create = |path: &Path| private::file_options().create_new(true).open(path);
        let mut file = tempfile::Builder::new().prefix(PARTIAL).make_in(folder, create)?;
        write(file.as_file_mut())?;
        file.as_file().sync_all()?;
        Ok(Self(file.into_temp_path()))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    pub(super) fn replace(mut self, path: &Path) -> io::Result<()> {
        create_folder(folder_of(path))?;
        // On Windows `TempPath::persist` fails if a reader has `path` open, or if that is over 260
        // characters long, as a copy's often is.
        fs::rename(&self.0, path)?;
        self.0.disable_cleanup(true);
        sync_folder(folder_of(path))
    }

    /// Like [`Partial::replace`], but fails if `path` exists.
    pub(super) fn create(self, path: &Path) -> io::Result<()> {
        self.0.persist_noclobber(path)?;
        sync_folder(folder_of(path))
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Creates a private folder and any missing above it, each durably.
pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    private::create_folder(path)?;
    missing.into_iter().try_for_each(|folder| sync_folder(folder_of(folder)))
}

/// Makes the names in a folder durable. Windows journals them, and cannot open a folder as a file.
pub(super) fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}
