//! The archive's copy of a list of titles, which many sessions share.
//!
//! It is merged and not replaced: the agent drops a session's line when it deletes the session, and
//! has lines for sessions that must not be archived.

use std::{
    collections::{BTreeMap, hash_map::Entry},
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use foldhash::HashMap;
use sidx_projector::is_absence;
use sidx_transcript::{file, titles};

use super::{compress::encoder, lock::DataLock};

/// The lines of a title list, by session id.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Titles(pub(super) BTreeMap<String, String>);

impl Titles {
    /// Reads as much of a title list as it can, and returns any error that stopped it. A missing
    /// list is empty.
    pub(super) fn read(path: &Path) -> (Self, Option<io::Error>) {
        let mut bytes = Vec::new();
        let outcome = file::open(path).and_then(|mut file| file.read_to_end(&mut bytes));
        let text = String::from_utf8_lossy(&bytes);
        let lines = text.trim_start_matches('\u{FEFF}').lines();
        let lines = lines.filter_map(|line| Some((titles::parse_line(line)?.0, line.to_owned())));
        (Self(lines.collect()), outcome.err().filter(|error| !is_absence(error)))
    }

    pub(super) fn write(&self, lock: &DataLock, copy: &Path) -> io::Result<()> {
        lock.replace(copy, |file| {
            let mut encoder = encoder(file, None)?;
            self.0.values().try_for_each(|line| writeln!(encoder, "{line}"))?;
            encoder.finish().map(drop)
        })
    }
}

/// Puts archived titles back into the agents' lists. Many sessions share a list, so each is read
/// only once.
#[derive(Default)]
pub(crate) struct TitleRestorer {
    /// By path, each list as it was read, with what has been added since.
    lists: HashMap<PathBuf, Titles>,
}

impl TitleRestorer {
    /// Adds the title that `copy` has for the session `id` to the agent's `list`, unless that has
    /// one. The list is appended to, as its agent does. Returns whether it changed.
    pub(crate) fn put_back(&mut self, copy: &Path, list: &Path, id: &str) -> io::Result<bool> {
        // As much as can be read of a damaged copy is worth putting back.
        let kept = self.lists.entry(copy.to_owned()).or_insert_with(|| Titles::read(copy).0);
        let Some(line) = kept.0.get(id).cloned() else { return Ok(false) };
        let live = match self.lists.entry(list.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => match Titles::read(list) {
                (live, None) => new.insert(live),
                (live, Some(_)) if live.0.contains_key(id) => return Ok(false),
                (_, Some(fault)) => return Err(fault),
            },
        };
        if live.0.contains_key(id) {
            return Ok(false);
        }
        append_line(list, &line)?;
        live.0.insert(id.to_owned(), line);
        Ok(true)
    }
}

/// Appends a line, after ending the file's last one if that is unfinished.
fn append_line(path: &Path, line: &str) -> io::Result<()> {
    let (mut file, mut last) = (File::options().read(true).append(true).open(path)?, [b'\n']);
    if file.metadata()?.len() > 0 {
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
    }
    let lead = if last == [b'\n'] { "" } else { "\n" };
    file.write_all(format!("{lead}{line}\n").as_bytes())
}
