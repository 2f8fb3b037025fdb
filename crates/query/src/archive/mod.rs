//! Copies of transcripts that outlive their agents' clean-up, and the sessions to forget.
//!
//! Unlike the index, these are the user's data: every release must read them as they are.
//!
//! ```text
//! <data>/archive/home/dev/.claude/projects/-app/7c1e.jsonl.zst    a transcript, at its whole path
//! <data>/forgotten                                                one session id a line
//! <data>/lock                                                     held while either is written
//! ```

mod copy;
mod denylist;
mod forget;
mod restore;

use std::{
    fs::{self, File},
    io,
    path::{Component, Path, PathBuf, Prefix},
};

use sidx_store::private;
use sidx_transcript::discover;

pub(crate) use self::denylist::DenyList;
pub use self::{copy::Archived, forget::Forgotten, restore::Restored};
use crate::{Error, Result};

/// The archive's folder, which need not exist.
pub(crate) struct Archive {
    folder: PathBuf,
}

impl Archive {
    pub(crate) fn new(data: &Path) -> Self {
        Self { folder: data.join("archive") }
    }

    pub(crate) fn exists(&self) -> bool {
        self.folder.is_dir()
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The place in the archive that stands for an absolute path.
    pub(crate) fn mirror(&self, path: &Path) -> PathBuf {
        let mut mirror = self.folder.clone();
        for component in path.components() {
            match component {
                Component::Normal(name) => mirror.push(name),
                Component::Prefix(prefix) => match prefix.kind() {
                    Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => {
                        mirror.push(char::from(letter).to_string())
                    }
                    Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
                        mirror.extend(["UNC".as_ref(), server, share])
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        mirror
    }

    pub(crate) fn copy_of(&self, file: &Path) -> PathBuf {
        let mirror = self.mirror(file);
        if discover::is_compressed(file) { mirror } else { mirror.with_added_extension("zst") }
    }

    /// Where the uncompressed file that `copy` stands for belongs.
    pub(crate) fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        let mut steps = copy.strip_prefix(&self.folder).ok()?.iter();
        let root = match cfg!(windows).then(|| steps.next()?.to_str()).flatten() {
            None => "/".to_owned(),
            Some("UNC") => format!(r"\\{}\{}\", steps.next()?.display(), steps.next()?.display()),
            Some(letter) => format!(r"{letter}:\"),
        };
        let path = Path::new(&root).join(steps.as_path());
        Some(if discover::is_compressed(&path) { path.with_extension("") } else { path })
    }
}

/// The right to write in the data folder.
struct DataLock {
    _file: File,
    folder: PathBuf,
}

impl DataLock {
    fn acquire(data: &Path) -> Result<Self> {
        let open = || {
            private::create_folder(data)?;
            let file = private::file_options().open(data.join("lock"))?;
            file.lock().map(|()| file)
        };
        let lock = Self { _file: open().map_err(Error::io(data))?, folder: data.to_owned() };
        // A killed process may have left some, which nothing else would ever delete.
        let entries = fs::read_dir(data).map_err(Error::io(data))?.flatten();
        for entry in entries
            .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PARTIAL.as_bytes()))
        {
            fs::remove_file(entry.path()).map_err(Error::io(&entry.path()))?;
        }
        Ok(lock)
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    /// Writes a file whole and then renames it, so that a kill leaves the old one or the new.
    fn replace(
        &self,
        path: &Path,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        let partial = write_aside(&self.folder, write)?;
        private::create_folder(path.parent().unwrap_or(path))?;
        Ok(partial.persist(path).map(drop)?)
    }
}

const PARTIAL: &str = ".sidx-partial-";

/// A private, durable file in `folder`, which is deleted unless it is persisted.
fn write_aside(
    folder: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<tempfile::NamedTempFile> {
    let mut partial = tempfile::Builder::new().prefix(PARTIAL).tempfile_in(folder)?;
    write(partial.as_file_mut())?;
    partial.as_file().sync_all()?;
    Ok(partial)
}
