//! Where reading a source stopped, and how to tell that what was read is still there.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use serde::{Deserialize, Serialize};
use sidx_transcript::{Digest, Parser};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub(crate) parser: Parser,
    pub(crate) digest: Digest,
    pub(crate) prefix: Prefix,
}

/// The length and checksum of the bytes that were consumed.
///
/// CRC-32 serves because, unlike faster hashes, it can be carried on from its value alone.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Prefix {
    len: u64,
    crc: u32,
}

impl Prefix {
    /// Takes the bytes that follow those so far.
    pub(crate) fn extend(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc);
        hasher.update(bytes);
        (self.len, self.crc) = (self.len + bytes.len() as u64, hasher.finalize());
    }

    /// Whether the file at `path` still begins with these bytes.
    pub(crate) fn is_in(self, path: &Path) -> io::Result<bool> {
        let capacity = self.len.min(64 << 10) as usize;
        let mut reader = BufReader::with_capacity(capacity, File::open(path)?.take(self.len));
        let mut found = Self::default();
        while let bytes @ [_, ..] = reader.fill_buf()? {
            found.extend(bytes);
            let len = bytes.len();
            reader.consume(len);
        }
        Ok(found == self)
    }
}
