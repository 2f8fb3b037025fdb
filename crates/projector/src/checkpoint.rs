//! Where reading a source stopped, and how to tell that what was read is still there.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
};

use serde::{Deserialize, Serialize};
use sidx_transcript::{Digest, Parser};

const SAMPLE_BYTES: usize = 2048;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub(crate) parser: Parser,
    pub(crate) digest: Digest,
    pub(crate) prefix: Prefix,
}

/// Checksums of the bytes that were consumed.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Prefix {
    pub(crate) inode: u64,
    whole: Stretch,
    head: Stretch,
    tail: Stretch,
}

/// CRC-32 serves because, unlike faster hashes, it can be carried on from its value alone.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Stretch {
    offset: u64,
    len: u64,
    crc: u32,
}

impl Stretch {
    fn extend(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc);
        hasher.update(bytes);
        (self.len, self.crc) = (self.len + bytes.len() as u64, hasher.finalize());
    }

    fn is_in(self, mut file: &File) -> io::Result<bool> {
        file.seek(SeekFrom::Start(self.offset))?;
        let mut reader =
            BufReader::with_capacity(self.len.min(64 << 10) as usize, file.take(self.len));
        let mut found = Self::default();
        while let bytes @ [_, ..] = reader.fill_buf()? {
            found.extend(bytes);
            let len = bytes.len();
            reader.consume(len);
        }
        Ok((found.len, found.crc) == (self.len, self.crc))
    }
}

impl Prefix {
    /// Takes the bytes that follow those so far.
    pub(crate) fn extend(&mut self, bytes: &[u8]) {
        self.head.extend(&bytes[..bytes.len().min(SAMPLE_BYTES - self.head.len as usize)]);
        let skipped = bytes.len().saturating_sub(SAMPLE_BYTES);
        // Short appends lengthen the tail, since a few bytes alone would prove little.
        if skipped > 0 || self.tail.len > 4 * SAMPLE_BYTES as u64 {
            self.tail = Stretch { offset: self.whole.len + skipped as u64, ..Stretch::default() };
        }
        self.tail.extend(&bytes[skipped..]);
        self.whole.extend(bytes);
    }

    /// Whether the file still begins with these bytes, going by all of them or only by both ends.
    pub(crate) fn is_in(&self, file: &File, checks_all: bool) -> io::Result<bool> {
        if checks_all {
            self.whole.is_in(file)
        } else {
            Ok(self.head.is_in(file)? && self.tail.is_in(file)?)
        }
    }
}
