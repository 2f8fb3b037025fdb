//! Whether one file begins with all of another, when either may be compressed.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use sidx_transcript::file;
use xxhash_rust::xxh64::Xxh64;

const BUFFER_BYTES: usize = 64 << 10;

fn open(path: &Path) -> io::Result<impl BufRead> {
    Ok(BufReader::with_capacity(BUFFER_BYTES, file::open(path)?))
}

/// Whether `whole` begins with all the bytes of `part`. The error is that of whichever reader fails
/// first.
pub fn begins_with(whole: impl Read, part: impl Read) -> io::Result<bool> {
    let mut whole = BufReader::with_capacity(BUFFER_BYTES, whole);
    let mut part = BufReader::with_capacity(BUFFER_BYTES, part);
    while let wanted @ [_, ..] = part.fill_buf()? {
        let found = whole.fill_buf()?;
        let len = wanted.len().min(found.len());
        if len == 0 || wanted[..len] != found[..len] {
            return Ok(false);
        }
        whole.consume(len);
        part.consume(len);
    }
    Ok(true)
}

/// What a zstd frame says of its content, which takes no decompressing to learn (RFC 8878).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seal {
    /// The content's length, from the frame's header.
    pub len: u64,
    /// The low 32 bits of the content's XXH64, which end the frame.
    checksum: u32,
}

impl Seal {
    /// The seal of the file at `path`, taken as one frame with a checksum. If it is anything else,
    /// the seal is `None` or fits no content.
    pub fn of(path: &Path) -> Option<Self> {
        const MAX_HEADER_BYTES: u64 = 18;
        let (mut file, mut header, mut checksum) = (File::open(path).ok()?, Vec::new(), [0; 4]);
        file.by_ref().take(MAX_HEADER_BYTES).read_to_end(&mut header).ok()?;
        file.seek(SeekFrom::End(-4)).and_then(|_| file.read_exact(&mut checksum)).ok()?;
        let len = zstd::zstd_safe::get_frame_content_size(&header).ok()??;
        Some(Self { len, checksum: u32::from_le_bytes(checksum) })
    }

    /// Whether the file at `path` begins with the sealed content.
    pub fn fits(self, path: &Path) -> io::Result<bool> {
        let (mut reader, mut hasher) = (open(path)?.take(self.len), Xxh64::new(0));
        while let bytes @ [_, ..] = reader.fill_buf()? {
            hasher.update(bytes);
            let len = bytes.len();
            reader.consume(len);
        }
        Ok(reader.limit() == 0 && hasher.digest() as u32 == self.checksum)
    }
}
