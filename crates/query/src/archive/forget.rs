use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use serde::Serialize;
use sidx_projector::is_absence;
use sidx_transcript::{Header, Transcript, discover};

use super::{Archive, DataLock, DenyList, copy::longest_version};
use crate::{Error, Freshness, Index, Result, index::contained};

/// A file that [lists sessions](lists_sessions), without the lines of forgotten ones.
pub(super) fn scrub(list: &DenyList, file: &Path) -> io::Result<Vec<u8>> {
    let mut text = String::new();
    sidx_transcript::open(file)?.read_to_string(&mut text)?;
    let is_kept = |line: &&str| list.keys().all(|key| !line.contains(key.id()));
    Ok(text.split_inclusive('\n').filter(is_kept).collect::<String>().into())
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
            let (keys, paths) = self.with_freshness(Freshness::Current).query(|view| {
                let members: Vec<_> = view.with_descendants(view.resolve(session)?).collect();
                let sources =
                    members.iter().flat_map(|&member| view.sessions[member].sources.clone());
                let paths: Vec<_> = sources.map(|source| view.source_path(source)).collect();
                Ok((members.iter().map(|&member| view.key(member)).collect::<Vec<_>>(), paths))
            })?;
            let (lock, archive) = (DataLock::acquire(data)?, Archive::new(data));
            // The list comes first: whatever a kill leaves undone after it can no longer be seen.
            DenyList::extend(&lock, &keys)?;
            let list = DenyList::load(data)?;
            let copies_deleted = purge(&lock, &archive, &list)?;
            drop(lock);
            if self.store().is_some() {
                self.compact(|_| {})?;
            }
            let own = paths.iter().filter(|path| !path.starts_with(archive.folder()));
            Ok(Forgotten {
                session_ids: keys.iter().map(|key| key.id().to_owned()).collect(),
                copies_deleted,
                transcripts_left: own.map(|path| path.display().to_string()).collect(),
            })
        })
    }
}

/// Deletes every copy of every forgotten session, under any root, and returns how many files that was.
fn purge(lock: &DataLock, archive: &Archive, list: &DenyList) -> Result<usize> {
    let is_forgotten = |copy: &PathBuf| {
        Header::peek(copy, &mut Default::default()).is_ok_and(|header| {
            header.agent.is_some_and(|agent| {
                list.covers(
                    sidx_transcript::KeyRef {
                        id: &header.id,
                        agent,
                        parent: header.parent.as_deref(),
                    },
                    copy,
                )
            })
        })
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
                |out: &mut fs::File| zstd::stream::copy_encode(&*scrub(list, &titles)?, out, 0);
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
