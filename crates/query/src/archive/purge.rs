//! Deletes what the archive has of some sessions, and nothing of any other.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use sidx_projector::is_absence;
use sidx_transcript::titles::{self, is_list};
use sidx_transcript::{Header, KeyRef, SessionKey, SideCache, discover, file, output_folder};

use super::{
    keep::sides_of,
    layout::Archive,
    lock::{DataLock, folder_of, sync_folder},
    titles::Titles,
};
use crate::error::{Error, Result};

/// An archived transcript, or a version of one.
pub(crate) struct ArchivedCopy {
    pub(crate) path: PathBuf,
    /// It names no agent if the copy is too damaged to tell.
    pub(crate) header: Header,
}

impl Archive {
    /// Every transcript in it, whichever root it came from and whether or not it is excluded.
    pub(crate) fn transcripts(&self) -> Result<Vec<ArchivedCopy>> {
        let (files, mut cache) =
            (self.files().map_err(Error::io(self.folder()))?, SideCache::default());
        let is_transcript = |path: &PathBuf| {
            let folder = folder_of(path).file_name().unwrap_or_default();
            discover::may_be_transcript(path.as_os_str().as_encoded_bytes())
                && discover::may_hold_transcripts(folder.as_encoded_bytes())
        };
        let read = |path: PathBuf| match Header::peek(&path, &mut cache) {
            Err(error) if error.raw_os_error().is_some() => Err(Error::io(&path)(error)),
            header => {
                Ok(ArchivedCopy { header: header.unwrap_or_else(|_| Header::scan(&path)), path })
            }
        };
        files.into_iter().filter(is_transcript).map(read).collect()
    }
}

/// Deletes `copies` with their side files, and the titles of `keys`. Returns how many files went.
pub(crate) fn purge(
    lock: &DataLock,
    archive: &Archive,
    keys: &[SessionKey],
    copies: &[(SessionKey, PathBuf)],
) -> Result<usize> {
    let files = archive.files().map_err(Error::io(archive.folder()))?;
    for list in files.iter().filter(|file| is_list(file)) {
        let (mut titles, fault) = Titles::read(list);
        if let Some(error) = fault.filter(|error| error.raw_os_error().is_some()) {
            return Err(Error::io(list)(error));
        }
        let n_before = titles.0.len();
        for key in keys.iter().filter(|key| key.agent() == titles::AGENT) {
            titles.0.remove(key.id());
        }
        if titles.0.len() < n_before {
            titles.write(lock, list).map_err(Error::io(list))?;
        }
    }
    let under = |folder: PathBuf| {
        let first = files.partition_point(|file| *file < folder);
        files[first..].iter().take_while(move |file| file.starts_with(&folder)).cloned()
    };
    let mut sides = Vec::new();
    for (key, copy) in copies {
        let original = archive.original_of(copy).unwrap_or_default();
        // Rewriting a transcript leaves the side files that it no longer names where they were.
        let left = sides_of(copy).into_iter().filter(|side| is_own(key.into(), copy, side));
        sides.extend(left.flat_map(|side| {
            [archive.copy_of(&archive.original_of(&side).unwrap_or_default()), side]
        }));
        sides.extend(
            output_folder(key.into(), &archive.copy_of(&original)).into_iter().flat_map(under),
        );
        sides.extend(
            archive
                .version_of(copy)
                .into_iter()
                .flat_map(|version| under(version.folder().to_owned())),
        );
    }
    // Transcripts go last, since only they lead a second try to the side files.
    let transcripts: BTreeSet<_> = copies.iter().map(|(_, copy)| copy.clone()).collect();
    let sides = &BTreeSet::from_iter(sides) - &transcripts;
    Ok(delete_all(archive, &sides)? + delete_all(archive, &transcripts)?)
}

/// Whether a side file is the session's own, and neither shared nor that of a session it copied.
fn is_own(key: KeyRef<'_>, transcript: &Path, side: &Path) -> bool {
    let (folder, stem) = (folder_of(side), file::stem(side));
    let is_in_parents = key.parent.is_some_and(|parent| folder.ends_with(parent));
    if is_in_parents && !stem.starts_with(&file::stem(transcript)) {
        return false;
    }
    (folder == folder_of(transcript) && !is_list(side))
        || stem.split('.').next() == Some(key.id)
        || folder.iter().rev().take(2).any(|name| {
            name.to_string_lossy().ends_with(key.id)
                || key.parent.is_some_and(|parent| name == parent)
        })
}

/// Deletes those of `files` that are in the archive, and the folders that this leaves empty: their
/// names are ids and projects. Returns how many files went.
fn delete_all(archive: &Archive, files: &BTreeSet<PathBuf>) -> Result<usize> {
    let (mut n_deleted, mut changed) = (0, BTreeSet::new());
    for file in files.iter().filter(|file| file.starts_with(archive.folder())) {
        match fs::remove_file(file) {
            Err(error) if is_absence(&error) => continue,
            outcome => outcome.map_err(Error::io(file))?,
        }
        n_deleted += 1;
        let mut folder = folder_of(file);
        while folder != archive.folder() && fs::remove_dir(folder).is_ok() {
            changed.remove(folder);
            folder = folder_of(folder);
        }
        changed.insert(folder);
    }
    changed.into_iter().try_for_each(|folder| sync_folder(folder).map_err(Error::io(folder)))?;
    Ok(n_deleted)
}
