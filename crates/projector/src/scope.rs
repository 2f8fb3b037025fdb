//! Which files are to be indexed.

use std::{
    borrow::Cow,
    path::{Path, PathBuf, is_separator},
};

use bstr::{ByteSlice, ByteVec};
use sidx_store::ArchivedRecord;
use sidx_transcript::discover;

/// A path as records keep it.
pub fn path_bytes(path: &Path) -> Cow<'_, [u8]> {
    Vec::from_path_lossy(path)
}

/// The path of a record.
pub fn path_of(record: &ArchivedRecord) -> Cow<'_, Path> {
    record.path.to_path_lossy()
}

/// A folder or file to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root {
    /// Its absolute path, without a final separator.
    pub path: PathBuf,
    /// What it means if nothing is there.
    pub absence: Absence,
}

/// What it means that a root is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    /// The user named it, so that is a problem.
    Problem,
    /// Few have every agent, so that is a problem only if it was there before.
    Usual,
    /// The archive stands in for it.
    Harmless,
}

/// Withholds some of the files under the roots.
pub trait Policy: Sync {
    /// Whether the file at `path` may be read.
    fn admits_file(&self, path: &Path) -> bool;

    /// Whether [`Policy::admits_session`] can refuse. If not, no file need be opened to ask it.
    fn screens_sessions(&self) -> bool;

    /// Whether the session with this id, parent and folder may be indexed.
    fn admits_session(&self, id: &str, parent: Option<&str>, cwd: Option<&str>) -> bool;
}

/// Roots, and a policy for what is under them.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The roots, which may overlap.
    pub roots: &'a [Root],
    /// The policy.
    pub policy: &'a dyn Policy,
}

impl Root {
    /// Whether walking this would come to the file or folder at `path`.
    pub fn covers(&self, path: &[u8], is_folder: bool) -> bool {
        let root = self.path.as_os_str().as_encoded_bytes();
        let is_separator = |byte: &u8| is_separator((*byte).into());
        match path.strip_prefix(root) {
            Some([]) => true,
            Some(rest) if is_separator(&rest[0]) || root.last().is_some_and(is_separator) => {
                let mut steps = rest.rsplit(is_separator);
                (is_folder || steps.next().is_some_and(discover::may_be_transcript))
                    && steps.all(discover::may_hold_transcripts)
            }
            _ => false,
        }
    }
}

impl Scope<'_> {
    /// Whether a record is of something under a root.
    pub fn covers(&self, record: &ArchivedRecord) -> bool {
        self.roots.iter().any(|root| root.covers(&record.path, record.summary.is_none()))
    }

    /// Whether the policy admits the session of a file that has a record.
    pub fn admits_session(&self, record: &ArchivedRecord) -> bool {
        let summary = record.summary().filter(|_| self.policy.screens_sessions());
        summary.is_none_or(|s| {
            self.policy.admits_session(&s.id, s.parent.as_deref(), s.cwd.as_deref())
        })
    }
}
