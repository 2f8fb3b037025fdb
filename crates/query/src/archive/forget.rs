use std::{
    collections::BTreeSet,
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;
use sidx_projector::is_absence;
use sidx_transcript::{Header, Transcript, discover};

use super::{Archive, DataLock, copy::longest_version};
use crate::{Error, Freshness, Index, Result, index::contained};

const DENY_FILE: &str = "forgotten";

/// The ids of the sessions that must not be indexed, scanned or archived.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct DenyList(BTreeSet<String>);

impl DenyList {
    /// A list that is there but unreadable is an error, since going on would show what it hides.
    pub(crate) fn load(data: &Path) -> Result<Self> {
        let path = data.join(DENY_FILE);
        match fs::read_to_string(&path) {
            Err(error) if is_absence(&error) => Ok(Self::default()),
            text => Ok(Self(
                text.map_err(Error::io(&path))?
                    .lines()
                    .map(str::trim)
                    .filter(|id| !id.is_empty())
                    .map(str::to_owned)
                    .collect(),
            )),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the session with this id and parent is forgotten.
    pub(crate) fn covers(&self, id: &str, parent: Option<&str>) -> bool {
        !self.is_empty()
            && [Some(id), parent].into_iter().flatten().any(|id| self.0.contains(&as_line(id)))
    }

    /// A file that [lists sessions](lists_sessions), without the lines of forgotten ones.
    pub(super) fn scrub(&self, file: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        sidx_transcript::open(file)?.read_to_end(&mut bytes)?;
        let is_kept = |line: &&[u8]| {
            self.0
                .iter()
                .all(|id| memchr::memmem::find(line, format!("\"{id}\"").as_bytes()).is_none())
        };
        Ok(bytes
            .split_inclusive(|&byte| byte == b'\n')
            .filter(is_kept)
            .flatten()
            .copied()
            .collect())
    }
}

/// An id comes from a transcript, and could hold anything.
fn as_line(id: &str) -> String {
    id.trim().escape_debug().to_string()
}

/// Whether a side file has a line, with its title, for each of many sessions.
pub(super) fn lists_sessions(side: &Path) -> bool {
    discover::stem(side) == "session_index"
}

/// What forgetting a session did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Forgotten {
    /// The session, and then its children.
    pub session_ids: Vec<String>,
    /// The number of files deleted from the archive.
    pub copies_deleted: usize,
    /// The agent's own files, which are still there.
    pub transcripts_left: Vec<String>,
}

impl Index {
    /// Removes a session and its children from the archive and the index, for good. The agent's
    /// own files are never touched, but are no longer read.
    pub fn forget(&self, session: &str) -> Result<Forgotten> {
        contained(|| {
            let data = self.data_folder()?;
            let (session_ids, paths) = self.with_freshness(Freshness::Current).query(|view| {
                let members: Vec<_> = view.with_descendants(view.resolve(session)?).collect();
                let sources =
                    members.iter().flat_map(|&member| view.sessions[member].sources.clone());
                let paths: Vec<_> = sources.map(|source| view.source_path(source)).collect();
                Ok((
                    members.iter().map(|&member| view.id(member).to_owned()).collect::<Vec<_>>(),
                    paths,
                ))
            })?;
            let (lock, archive) = (DataLock::acquire(data)?, Archive::new(data));
            // The list comes first: whatever a kill leaves undone after it can no longer be seen.
            let mut list = DenyList::load(data)?;
            list.0.extend(session_ids.iter().map(|id| as_line(id)));
            let text: String = list.0.iter().flat_map(|id| [id, "\n"]).collect();
            let path = data.join(DENY_FILE);
            lock.replace(&path, |file| file.write_all(text.as_bytes()))
                .map_err(Error::io(&path))?;
            let copies_deleted = purge(&lock, &archive, &list)?;
            drop(lock);
            if self.store().is_some() {
                self.compact(|_| {})?;
            }
            let own = paths.iter().filter(|path| !path.starts_with(archive.folder()));
            Ok(Forgotten {
                session_ids,
                copies_deleted,
                transcripts_left: own.map(|path| path.display().to_string()).collect(),
            })
        })
    }
}

/// Deletes every copy of every forgotten session, under any root, and returns how many files that was.
fn purge(lock: &DataLock, archive: &Archive, list: &DenyList) -> Result<usize> {
    let is_forgotten = |copy: &PathBuf| {
        Header::peek(copy, &mut Default::default())
            .is_ok_and(|header| list.covers(&header.id, header.parent.as_deref()))
    };
    let mut n_deleted = 0;
    for copy in discover::walk(archive.folder()).into_iter().filter(is_forgotten) {
        let sides =
            Transcript::open(&copy).map(|transcript| transcript.header.sides).unwrap_or_default();
        let (shared, own): (Vec<_>, Vec<_>) = sides.iter().partition(|side| side.is_shared());
        for titles in shared.iter().map(|side| side.path(&copy)).filter(|path| {
            lists_sessions(path) && path.starts_with(archive.folder()) && path.is_file()
        }) {
            let rewrite =
                |out: &mut fs::File| zstd::stream::copy_encode(&*list.scrub(&titles)?, out, 0);
            lock.replace(&titles, rewrite).map_err(Error::io(&titles))?;
        }
        for path in
            own.iter().map(|side| side.path(&copy)).chain([longest_version(&copy), copy.clone()])
        {
            match fs::remove_file(&path) {
                Err(error) if is_absence(&error) => {}
                outcome => n_deleted += outcome.map(|()| 1).map_err(Error::io(&path))?,
            }
        }
    }
    Ok(n_deleted)
}
