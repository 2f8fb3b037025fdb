//! A segment: rkyv archives laid end to end, each found through a [`Part`] in another.
//!
//! ```text
//! Head ─┬─ records ──── each file's accesses, and the checkpoint where reading stopped
//!       ├─ traits ───── two bytes for each entry: all that ranking needs
//!       ├─ rows ─────── pages of entries: event, time, tool, and the place of the text
//!       ├─ texts ────── zstd blocks of whole entries
//!       ├─ terms ────── trigram → blocks of terms → (entry, frequency)
//!       └─ paths ────── trigram → blocks of paths → (record, op, time)
//! ```
//!
//! A part carries the checksum of what it points to, so the head vouches for every byte below it.

mod builder;
mod lexicon;
mod part;
mod paths;
mod reader;
mod spill;
mod terms;
mod texts;

use std::sync::OnceLock;

use rkyv::{Archive, Serialize};

pub(crate) use self::part::{Part, layout_fingerprint};
pub use self::{
    builder::{Builder, Entry, SpanEnd},
    part::Archived,
    paths::{PathPosting, fold_path},
    reader::SegmentReader,
    spill::Spill,
    terms::{Posting, TermPattern},
    texts::{Place, TextBlock, TextCache},
};
use crate::{ArchivedRecord, Record};

/// The weight at which a segment is full. Weight is roughly bytes of text; a builder's memory is
/// about the same. Larger segments repeat fewer terms, and a query visits fewer of them.
pub const SEGMENT_WEIGHT: u64 = 32 << 20;

const ROWS_PER_PAGE: usize = 256;

/// An immutable part of the index.
pub struct Segment {
    head: Archived<Head>,
    pub(crate) head_part: Part,
    pub(crate) backing: Backing,
    /// Read on first use and then kept: together they are a fiftieth of the size of the text.
    traits: OnceLock<Archived<Vec<[u8; 2]>>>,
    rows: Vec<OnceLock<Archived<Vec<PackedRow>>>>,
}

/// Where a segment's bytes are.
pub(crate) enum Backing {
    Memory(Vec<u8>),
    Spilled(spill::Extent),
    /// In the store, under this id.
    Stored(u32),
}

#[derive(Archive, Serialize)]
pub(crate) struct Head {
    records: Vec<Record>,
    tools: Vec<String>,
    traits: Part,
    rows: Vec<Part>,
    texts: Vec<Part>,
    terms: lexicon::Lexicon,
    paths: lexicon::Lexicon,
}

/// What ranking needs to know of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    /// [`Entry::class`].
    pub class: u8,
    /// Its number of terms, on a scale where 8 more is twice as many.
    pub log_length: u8,
}

/// The rest of what is kept of an entry.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// [`Entry::event`].
    pub event: u64,
    /// [`Entry::time`].
    pub time: Option<i64>,
    /// [`Entry::tool`].
    pub tool: &'a str,
    /// 16 bits of its text's hash, which tell two wordings of one event apart.
    pub wording: u16,
    /// Where its text is.
    pub place: Place,
}

/// A [`Row`] as stored. Its fields are bytes, so that it needs no padding.
#[derive(Archive, Serialize, Clone, Copy)]
pub(crate) struct PackedRow {
    event: [u8; 6],
    /// Milliseconds since [`EARLIEST_TIME`], or 0 for none.
    time: [u8; 6],
    place: [u8; 4],
    tool: [u8; 2],
    wording: [u8; 2],
}

/// 48 bits of milliseconds from here reach from before the year 1 to past the year 8000.
const EARLIEST_TIME: i64 = -(1 << 46);

impl Segment {
    pub(crate) fn new(head: Archived<Head>, head_part: Part, backing: Backing) -> Self {
        let rows = head.rows.iter().map(|_| OnceLock::new()).collect();
        Self { head, head_part, backing, traits: OnceLock::new(), rows }
    }

    pub(crate) fn records(&self) -> &[ArchivedRecord] {
        &self.head.records
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.head_part.end()
    }

    /// Whether it is in the store, rather than private to this process.
    pub fn is_stored(&self) -> bool {
        matches!(self.backing, Backing::Stored(_))
    }
}
