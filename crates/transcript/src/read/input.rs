use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use crate::file;

/// A transcript's bytes, seen through a window that only moves forward.
pub struct Input<R> {
    reader: R,
    buffer: Vec<u8>,
    /// The offset of the buffer's first byte.
    start: u64,
    failure: Option<io::Error>,
    /// How much a parser takes at a step, unless a line is longer.
    pub(crate) window_bytes: usize,
}

impl<R: Read> Input<R> {
    /// Wraps a reader whose next byte is the one at `offset`.
    pub fn new(reader: R, offset: u64) -> Self {
        Self { reader, buffer: Vec::new(), start: offset, failure: None, window_bytes: 256 << 10 }
    }

    /// The `len` bytes from `offset` on, or fewer at the end of the input.
    pub(crate) fn window(&mut self, offset: u64, len: usize) -> io::Result<&[u8]> {
        let gap = offset - self.start;
        let dropped = gap.min(self.buffer.len() as u64);
        self.buffer.drain(..dropped as usize);
        io::copy(&mut self.reader.by_ref().take(gap - dropped), &mut io::sink())?;
        self.start = offset;
        let missing = len.saturating_sub(self.buffer.len());
        self.buffer.reserve(missing);
        if self.failure.is_none() {
            self.failure =
                self.reader.by_ref().take(missing as u64).read_to_end(&mut self.buffer).err();
        }
        // The lines before a fault are good, so it is held back until they are consumed.
        if let Some(error) = self.failure.take_if(|_| memchr::memchr(b'\n', &self.buffer).is_none())
        {
            return Err(error);
        }
        Ok(&self.buffer[..len.min(self.buffer.len())])
    }
}

impl Input<Box<dyn Read>> {
    /// The file at `path`, from `offset` on.
    pub fn open(path: &Path, offset: u64) -> io::Result<Self> {
        if offset == 0 || !file::is_plain(path) {
            return Ok(Self::new(file::open(path)?, 0));
        }
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        Ok(Self::new(Box::new(file), offset))
    }
}

impl<R> Input<R> {
    /// Has a parser take about this many bytes at a step.
    #[must_use]
    pub fn with_window(self, window_bytes: usize) -> Self {
        Self { window_bytes, ..self }
    }

    /// Fails if the input ended for a fault that has not been reported yet.
    pub(crate) fn check(&mut self) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }
}
