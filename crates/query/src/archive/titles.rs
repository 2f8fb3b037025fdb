//! The archive's copy of a list of titles, which many sessions share.
//!
//! It is merged and not replaced: the agent drops a session's line when it deletes the session, and
//! has lines for sessions that must not be archived.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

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

/// Adds the archived title of the session `id` to the agent's list, unless that has one. The list is
/// appended to, as its agent does. Returns whether it changed.
pub(crate) fn put_back_title(copy: &Path, list: &Path, id: &str) -> io::Result<bool> {
    let ((kept, _), (live, fault)) = (Titles::read(copy), Titles::read(list));
    let Some(line) = kept.0.get(id).filter(|_| !live.0.contains_key(id)) else { return Ok(false) };
    fault.map_or(Ok(()), Err)?;
    let lead = if fs::read(list)?.last().is_none_or(|&last| last == b'\n') { "" } else { "\n" };
    File::options().append(true).open(list)?.write_all(format!("{lead}{line}\n").as_bytes())?;
    Ok(true)
}
