//! Restores an archived file into an agent's folder, never overwriting content that the copy lacks.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use sidx_projector::{begins_with, is_absence};
use sidx_transcript::file;
use xxhash_rust::xxh3::Xxh3;

use super::lock::{Partial, create_folder, folder_of};

/// What to do if the target exists and has content that the copy lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Divergence {
    Leave,
    WriteBeside,
}

/// The outcome of restoring one file.
pub(crate) enum Placed {
    /// The file was written: the target was missing, or held only the start of the copy.
    Written,
    Present,
    /// The file was written beside the target, at this path, which the agent ignores.
    Beside(PathBuf),
}

/// Restores as much of `copy` as can be read. If the copy is damaged, the read error is returned
/// beside the outcome.
pub(crate) fn put_back(
    copy: &Path,
    target: &Path,
    divergence: Divergence,
) -> io::Result<(Placed, Option<io::Error>)> {
    let before = match fs::metadata(target) {
        Err(error) if is_absence(&error) => None,
        meta => Some(meta?),
    };
    if before.is_some() && begins_with(file::open(target)?, file::open(copy)?).unwrap_or(false) {
        return Ok((Placed::Present, None));
    }
    if !folder_of(target).exists() {
        create_folder(folder_of(target))?;
    }
    let mut reader = Salvage { reader: file::open(copy)?, fault: None, hasher: Xxh3::new() };
    let partial = Partial::write(folder_of(target), |file| io::copy(&mut reader, file).map(drop))?;
    let placed = match before {
        None => partial.create(target).map(|()| Placed::Written)?,
        // An agent that has the target open would go on writing to an unlinked file.
        Some(before)
            if begins_with(file::open(partial.path())?, file::open(target)?)?
                && fs::metadata(target)?.len() == before.len() =>
        {
            partial.replace(target).map(|()| Placed::Written)?
        }
        Some(_) if divergence == Divergence::Leave => Placed::Present,
        Some(_) => {
            // Claude Code sets its own older copies aside under such names.
            let beside = target
                .with_added_extension(format!("superseded-{:08x}", reader.hasher.digest() as u32));
            if !beside.exists() {
                partial.create(&beside)?;
            }
            Placed::Beside(beside)
        }
    };
    Ok((placed, reader.fault))
}

/// A reader that ends where a damaged copy can no longer be read, and hashes the bytes that it
/// gave.
struct Salvage<R> {
    reader: R,
    fault: Option<io::Error>,
    hasher: Xxh3,
}

impl<R: Read> Read for Salvage<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.reader.read(buffer) {
            Err(error) if error.raw_os_error().is_none() => {
                self.fault = Some(error);
                Ok(0)
            }
            outcome => outcome.inspect(|&len| self.hasher.update(&buffer[..len])),
        }
    }
}
