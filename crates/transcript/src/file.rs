//! Opening a transcript or side file, whether it is plain, compressed or a member of a container.

use std::{
    io::{self, Read},
    path::Path,
};

pub use crate::disk::{MAX_LINE_BYTES, compressed, is_compressed, stem};
use crate::{container::Member, disk};

/// Opens a transcript or side file, decompressing it if its name ends in `.zst`.
pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    match Member::at(path) {
        Some(member) => Ok(Box::new(io::Cursor::new(member.read()?))),
        None => disk::open(path),
    }
}

/// Whether [`open`] gives the bytes of the file at `path` as they are on disk.
pub fn is_plain(path: &Path) -> bool {
    !is_compressed(path) && Member::at(path).is_none()
}
