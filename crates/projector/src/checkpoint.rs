//! Where reading a source stopped, and how to tell that what was read is still there.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

use serde::{Deserialize, Serialize};
use sidx_store::{CatalogReader, NodeIx, Span, StoreResult, codec};
use sidx_transcript::{Pairing, Parser, TurnCounter};

use crate::{
    digest::Digest,
    stamp::{self, Clock},
};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub(crate) parser: Parser,
    pub(crate) digest: Digest,
    pub(crate) prefix: Prefix,
}

/// A place in a transcript from which its events can be read as if from its start.
#[derive(Default)]
pub struct Bookmark {
    /// A parser that reads on from the bookmark.
    pub parser: Parser,
    /// The turns counted before the bookmark.
    pub turns: TurnCounter,
    /// How calls and results pair at the bookmark, with the tool of each call.
    pub calls: Pairing<String>,
}

/// What a [`Bookmark`] must not lie beyond.
#[derive(Clone, Copy, Debug)]
pub enum Before {
    /// The entry with this ordinal.
    Entry(u32),
    /// The byte at this offset in the file.
    Offset(u64),
}

impl Bookmark {
    /// The last bookmark in the file of `node` that comes before `limit`; failing that, the file's
    /// start.
    pub fn find(reader: CatalogReader<'_>, node: NodeIx, limit: Before) -> StoreResult<Self> {
        let record = reader.catalog.latest(node);
        let path = record.file();
        let is_before = |span: &Span<'_>| match limit {
            Before::Entry(ordinal) => span.ordinal(span.entries().end) <= ordinal,
            Before::Offset(offset) => span.record.stamp().size <= offset,
        };
        let saved = reader
            .spans(node)
            .rev()
            .skip(1)
            .find(is_before)
            .map(|span| span.checkpoint())
            .transpose()?;
        let checkpoint = saved.and_then(|saved| codec::decode::<Checkpoint>(&saved));
        let holds = |checkpoint: &Checkpoint| {
            // A stamp's size is less than what was read if the file is compressed, or grew meanwhile.
            let is_beyond = matches!(limit, Before::Offset(at) if checkpoint.parser.offset() > at);
            !is_beyond
                && checkpoint.parser.can_resume()
                && (stamp::is_unchanged(record.stamp(), Clock::now().stamp_path(&path))
                    || checkpoint.prefix.is_in(&path).unwrap_or(false))
        };
        let Some(Checkpoint { parser, digest, .. }) = checkpoint.filter(holds) else {
            return Ok(Self::default());
        };
        Ok(Self { parser, turns: digest.turns(), calls: digest.into_pairing() })
    }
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
    /// Extends the prefix with the bytes that follow it.
    pub(crate) fn extend(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc);
        hasher.update(bytes);
        (self.len, self.crc) = (self.len + bytes.len() as u64, hasher.finalize());
    }

    /// Whether the file at `path` still begins with these bytes.
    pub(crate) fn is_in(self, path: &Path) -> io::Result<bool> {
        let capacity = self.len.min(64 << 10) as usize;
        self.begins(BufReader::with_capacity(capacity, File::open(path)?))
    }

    /// Whether what `reader` gives begins with these bytes.
    pub(crate) fn begins(self, reader: impl BufRead) -> io::Result<bool> {
        let (mut reader, mut found) = (reader.take(self.len), Self::default());
        while let bytes @ [_, ..] = reader.fill_buf()? {
            found.extend(bytes);
            let len = bytes.len();
            reader.consume(len);
        }
        Ok(found == self)
    }
}
