//! The sessions that must not be indexed, scanned or archived.

use std::{
    collections::BTreeSet,
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use foldhash::HashMap;
use sidx_projector::is_absence;
use sidx_transcript::{KeyRef, SessionKey, file};

use super::lock::DataLock;
use crate::error::{Error, Result};

/// The file `forgotten`. Each line is a session's key, or a bare id, which hides every session that
/// has it.
#[derive(Clone, Debug, Default)]
pub(crate) struct DenyList {
    lines: BTreeSet<String>,
    /// The lines that parse as session keys, grouped by session id.
    keys: HashMap<String, Vec<SessionKey>>,
}

fn path_in(data: &Path) -> PathBuf {
    data.join("forgotten")
}

impl DenyList {
    /// Reads the list. One that exists but is unreadable is an error, since going on would show the
    /// sessions that it hides.
    pub(crate) fn load(data: &Path) -> Result<Self> {
        let (path, mut list) = (path_in(data), Self::default());
        let text = match fs::read_to_string(&path) {
            Err(error) if is_absence(&error) => String::new(),
            text => text.map_err(Error::io(&path))?,
        };
        for line in text
            .trim_start_matches('\u{FEFF}')
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
        {
            if let Ok(key) = line.parse::<SessionKey>() {
                list.keys.entry(key.id().to_owned()).or_default().push(key);
            }
            list.lines.insert(line.to_owned());
        }
        Ok(list)
    }

    /// Adds `keys` to the file.
    pub(crate) fn extend(lock: &DataLock, keys: &[SessionKey]) -> Result<()> {
        let mut lines = Self::load(lock.folder())?.lines;
        lines.extend(keys.iter().map(SessionKey::to_string));
        let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        let path = path_in(lock.folder());
        lock.replace(&path, |file| file.write_all(text.as_bytes())).map_err(Error::io(&path))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &SessionKey> {
        self.keys.values().flatten()
    }

    /// Whether the session of the transcript at `path`, or its parent, is forgotten.
    pub(crate) fn covers(&self, key: KeyRef<'_>, path: &Path) -> bool {
        let with_id = |id: &str| self.keys.get(id).into_iter().flatten();
        let is_bare = |id: &str| self.lines.contains(&id.trim().escape_debug().to_string());
        // A bare id may be the name of the session's file, where the file gave no other.
        let has_bare_name = || is_bare(&file::stem(path));
        !self.is_empty()
            && (with_id(key.id).any(|known| key == known.into())
                || key.parent.is_some_and(|parent| {
                    with_id(parent).any(|known| known.agent() == key.agent) || is_bare(parent)
                })
                || is_bare(key.id)
                || has_bare_name())
    }
}
