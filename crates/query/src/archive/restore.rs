use std::{
    io,
    path::{Path, PathBuf},
};

use serde::Serialize;
use sidx_transcript::SideFile;

use super::write_aside;
use crate::{Error, Freshness, Index, Result, index::contained};

/// What restoring a session did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Restored {
    /// The session.
    pub session_id: String,
    /// The files that were put back.
    pub restored: Vec<String>,
    /// Those that were there already, and were left as they are.
    pub present: Vec<String>,
}

impl Index {
    /// Puts an archived session and its children back where their agent wrote them, so that it can
    /// resume them. Nothing is overwritten.
    pub fn restore(&self, session: &str) -> Result<Restored> {
        contained(|| {
            let (session_id, files) = self.with_freshness(Freshness::Current).query(|view| {
                let session = view.resolve(session)?;
                let mut files = Vec::new();
                for source in view
                    .with_descendants(session)
                    .flat_map(|member| view.sessions[member].sources.clone())
                {
                    let path = view.source_path(source);
                    let sides = view
                        .source_summary(source)
                        .sides
                        .iter()
                        .map(|side| SideFile::locate(&path, &side.relative));
                    // A side file can be lost while its transcript lives.
                    let or_copy = |side: PathBuf| {
                        view.reach
                            .archive
                            .as_ref()
                            .filter(|_| !side.exists() && view.reach.original_of(&side).is_none())
                            .map_or(side.clone(), |archive| archive.copy_of(&side))
                    };
                    let there =
                        sides.map(or_copy).chain([path.clone()]).filter(|path| path.is_file());
                    files.extend(there.map(|path| {
                        (view.reach.original_of(&path).unwrap_or_else(|| path.clone()), path)
                    }));
                }
                Ok((view.id(session).to_owned(), files))
            })?;
            let mut outcome = Restored { session_id, ..Restored::default() };
            for (original, copy) in files {
                let is_new = !original.exists()
                    && put_back(&copy, &original).map_err(Error::io(&original))?;
                if is_new { &mut outcome.restored } else { &mut outcome.present }
                    .push(original.display().to_string());
            }
            Ok(outcome)
        })
    }
}

/// Returns whether the file was written.
fn put_back(copy: &Path, original: &Path) -> io::Result<bool> {
    let folder = original.parent().unwrap_or(original);
    if !folder.exists() {
        sidx_store::private::create_folder(folder)?;
    }
    let partial =
        write_aside(folder, |file| io::copy(&mut sidx_transcript::open(copy)?, file).map(drop))?;
    match partial.persist_noclobber(original) {
        Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        other => Ok(other.map(|_| true)?),
    }
}
