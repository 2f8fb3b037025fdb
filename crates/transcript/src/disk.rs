//! Opening files on the disk, which may be compressed, and reading their names.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

/// The longest line that is read. A longer one is skipped and reported.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// Opens a regular file, decompressing it if its name ends in `.zst`.
pub(crate) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    // Opening a FIFO would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let file = File::open(path)?;
    // The decoder refuses windows over 128 MiB, which bounds its memory.
    Ok(if is_compressed(path) { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) })
}

/// Whether the file is compressed with zstd, going by its name.
pub fn is_compressed(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b".zst")
}

/// The name that the file has once it is compressed.
pub fn compressed(path: &Path) -> PathBuf {
    if is_compressed(path) { path.to_owned() } else { path.with_added_extension("zst") }
}

/// A file's name without the endings that agents and archives add.
pub fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let end = [".orphaned-", ".json", ".zst"]
        .iter()
        .filter_map(|ending| name.to_ascii_lowercase().find(ending))
        .min();
    name[..end.unwrap_or(name.len())].to_owned()
}

/// The name of the folder `levels` above the file at `path`; 1 is its own.
pub(crate) fn folder_name(path: &Path, levels: usize) -> Option<&str> {
    path.ancestors().nth(levels)?.file_name()?.to_str()
}
