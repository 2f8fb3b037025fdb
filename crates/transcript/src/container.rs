//! Files that hold many sessions, such as an agent's database.
//!
//! A container is taken for a folder with one transcript for each session: the session `s1` of
//! `agent.db` is the member `agent.db/s1.jsonl`. [`file::open`](crate::file::open) gives a member's
//! records as lines, so whatever reads, compares or copies a transcript takes a member too.
//!
//! Nothing here writes to a container.

use std::{
    io,
    path::{Path, PathBuf, is_separator},
    sync::LazyLock,
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

pub use crate::layout::Revision;
use crate::{
    agents::profiles,
    layout::{Layout, beside},
};

const ENDING: &str = ".jsonl";

/// An id may be any text, and must become one plain file name.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// A path that has a container's name. Making one does not touch the disk.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    path: &'a Path,
    layout: &'static dyn Layout,
}

/// The steps of a path, the last first. Every query asks this of every path, and
/// [`Path::components`] takes several times as long.
fn names(path: &Path) -> impl Iterator<Item = &[u8]> {
    path.as_os_str().as_encoded_bytes().rsplit(|&byte| is_separator(byte.into()))
}

fn layout_named(name: &[u8]) -> Option<&'static dyn Layout> {
    static LAYOUTS: LazyLock<Vec<&dyn Layout>> =
        LazyLock::new(|| profiles().flat_map(|profile| profile.containers).copied().collect());
    LAYOUTS.iter().copied().find(|layout| layout.is_named(name))
}

impl<'a> Container<'a> {
    /// The container at `path`, going by its name.
    pub fn named(path: &'a Path) -> Option<Self> {
        Some(Self { path, layout: layout_named(names(path).next()?)? })
    }

    /// The container that `path` would be a member of, going by their names.
    pub fn above(path: &'a Path) -> Option<Self> {
        let mut names = names(path);
        names.next().filter(|name| name.ends_with(ENDING.as_bytes()))?;
        Some(Self { layout: layout_named(names.next()?)?, path: path.parent()? })
    }

    /// Where it is.
    pub fn path(self) -> &'a Path {
        self.path
    }

    /// The files whose change is a change of the container. They need not exist.
    pub fn companions(self) -> impl Iterator<Item = PathBuf> {
        beside(self.path, self.layout.companions())
    }

    /// The path and revision of each member.
    pub fn members(self) -> io::Result<Vec<(PathBuf, Revision)>> {
        let path_of = |id| self.path.join(format!("{}{ENDING}", utf8_percent_encode(id, ESCAPED)));
        let sessions = self.layout.sessions(self.path, None)?;
        Ok(sessions.iter().map(|(id, revision)| (path_of(id), *revision)).collect())
    }
}

/// A place for a session in a container that exists.
pub struct Member<'a> {
    container: Container<'a>,
    id: String,
}

impl<'a> Member<'a> {
    /// The member that `path` names. A real folder has none, whatever it is called.
    pub fn at(path: &'a Path) -> Option<Self> {
        let container = Container::above(path).filter(|container| container.path.is_file())?;
        let id = percent_decode_str(path.file_name()?.to_str()?.strip_suffix(ENDING)?);
        Some(Self { container, id: id.decode_utf8().ok()?.into_owned() })
    }

    /// Its present revision.
    pub fn revision(&self) -> io::Result<Revision> {
        let Container { path, layout } = self.container;
        let (_, revision) = layout.sessions(path, Some(&self.id))?.pop().ok_or_else(missing)?;
        Ok(revision)
    }

    /// Its records, one a line.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let Container { path, layout } = self.container;
        layout.render(path, &self.id)?.ok_or_else(missing)
    }
}

fn missing() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "the session is no longer there")
}
