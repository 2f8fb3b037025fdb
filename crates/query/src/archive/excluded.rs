//! Remembers which sessions have been in an excluded folder.
//!
//! Only a transcript says where its session worked, and agents delete transcripts. What is left, such
//! as a sub-agent's file or a copy archived before the session moved, would then show.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use sidx_projector::is_absence;
use sidx_store::private;
use sidx_transcript::SessionKey;

use super::lock::{create_folder, folder_of, sync_folder};
use crate::error::{Error, Result};

/// A session, and a folder that it or a session that it works for has been in.
pub(crate) type Visit = (SessionKey, String);

/// The file `excluded`. Each line is a [`Visit`] as a JSON array.
pub(crate) struct Visits {
    path: PathBuf,
    /// Grows while it is borrowed: a query screens again after it has caught up.
    list: boxcar::Vec<Visit>,
    known: Mutex<BTreeSet<Visit>>,
}

impl Visits {
    /// Reads the file. One that exists but is unreadable is an error, since going on would show the
    /// sessions that it hides.
    pub(crate) fn load(data: &Path) -> Result<Self> {
        let path = data.join("excluded");
        let bytes = match fs::read(&path) {
            Err(error) if is_absence(&error) => Vec::new(),
            bytes => bytes.map_err(Error::io(&path))?,
        };
        // A line that a kill cut short is written again by the next query.
        let known: BTreeSet<Visit> =
            bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice).collect();
        Ok(Self { path, list: known.iter().cloned().collect(), known: Mutex::new(known) })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Visit> {
        self.list.iter().map(|(_, visit)| visit)
    }

    /// Adds the visits that the file lacks. It is only ever appended to, so this takes no lock, and
    /// a query need not wait for the archive.
    pub(crate) fn extend(&self, visits: &[Visit]) -> io::Result<()> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let mut text = Vec::new();
        for visit in visits {
            if !known.contains(visit) {
                known.insert(visit.clone());
                self.list.push(visit.clone());
                // A break before each line parts it from one that was cut short.
                text.push(b'\n');
                serde_json::to_writer(&mut text, visit)?;
            }
        }
        if text.is_empty() {
            return Ok(());
        }
        create_folder(folder_of(&self.path))?;
        let mut file = private::file_options().append(true).open(&self.path)?;
        file.write_all(&text)?;
        file.sync_all()?;
        sync_folder(folder_of(&self.path))
    }
}
