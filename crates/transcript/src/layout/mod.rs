//! How an agent keeps many sessions in one file: the seam by which a database comes in.

pub(crate) mod sqlite;

use std::{
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

/// How one agent keeps its sessions in a container.
pub(crate) trait Layout: Sync {
    /// Whether a file of this name is such a container.
    fn is_named(&self, name: &[u8]) -> bool;

    /// The files that can change what it holds while it stays as it is, each as what follows the
    /// container's own name.
    fn companions(&self) -> &'static [&'static str];

    /// The id and revision of every session, or of `only` that one. This runs after each change to
    /// the container, so it should read no text.
    ///
    /// A container that is not understood is an error, since an empty list says that its sessions
    /// were deleted.
    fn sessions(&self, container: &Path, only: Option<&str>)
    -> io::Result<Vec<(String, Revision)>>;

    /// A session's records, one a line, or `None` if there is no such session.
    ///
    /// The archive keeps these lines, so the agent's format must read them for good.
    fn render(&self, container: &Path, id: &str) -> io::Result<Option<Vec<u8>>>;
}

/// One state of a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision {
    /// Differs whenever the member's lines do.
    pub version: u64,
    /// About when it last changed, in seconds since 1970.
    pub modified: u32,
}

impl Revision {
    /// A time that differs as the version does, for where only a file's time can be kept.
    pub fn as_time(self) -> SystemTime {
        // Windows keeps times in steps of 100 ns.
        let nanos = (self.version % 10_000_000) as u32 * 100;
        UNIX_EPOCH + Duration::new(self.modified.into(), nanos)
    }
}

/// The paths that are `file`'s with each of `endings`. If it is a link, they are its target's.
pub(crate) fn beside(file: &Path, endings: &[&str]) -> impl Iterator<Item = PathBuf> {
    let target = file.is_symlink().then(|| file.canonicalize().ok()).flatten();
    let file = target.unwrap_or_else(|| file.to_owned());
    endings.iter().map(move |ending| {
        let mut path = file.clone();
        path.as_mut_os_string().push(ending);
        path
    })
}
