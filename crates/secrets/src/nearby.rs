//! The secrets at a few places of a long text.

use std::ops::Range;

use crate::{
    masker::Masker,
    text::{ByteRange, line_end, line_start},
};

/// The secrets of one text, found as they are asked for. [`Masker::nearby`] makes one.
pub struct Nearby<'a> {
    masker: &'a Masker,
    text: &'a str,
    /// The lines that were scanned last, and their secrets.
    lines: ByteRange,
    secrets: Vec<ByteRange>,
}

/// Places tend to be asked for in order, and a scan must look at some lines before its own anyway.
const READ_AHEAD_BYTES: usize = 1024;

impl Nearby<'_> {
    /// The secrets that overlap `place`, in order and apart. They are exactly those that a scan of
    /// the whole text finds, though only the lines around `place` are read.
    ///
    /// # Panics
    ///
    /// If `place` starts beyond the end of the text.
    pub fn overlapping(&mut self, place: &Range<usize>) -> &[Range<usize>] {
        if place.start < self.lines.start || place.end > self.lines.end {
            let bytes = self.text.as_bytes();
            let end = bytes.len().min(place.end + READ_AHEAD_BYTES);
            self.lines = line_start(bytes, place.start)..line_end(bytes, end);
            self.secrets = self.masker.secrets(self.text, self.lines.clone());
        }
        let first = self.secrets.partition_point(|secret| secret.end <= place.start);
        let rest = &self.secrets[first..];
        &rest[..rest.partition_point(|secret| secret.start < place.end)]
    }
}

impl Masker {
    /// Finds the secrets of a long `text` a few lines at a time, as they are asked for.
    pub fn nearby<'a>(&'a self, text: &'a str) -> Nearby<'a> {
        Nearby { masker: self, text, lines: 0..0, secrets: Vec::new() }
    }
}
