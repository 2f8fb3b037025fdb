//! A segment: rkyv archives laid end to end, each found through a [`Part`] in another.
//!
//! ```text
//! Head ─┬─ records ──── each file's accesses, and the checkpoint where reading stopped
//!       ├─ traits ───── two bytes for each entry: all that ranking needs
//!       ├─ rows ─────── pages of entries: event, time, tool, and the place of the text
//!       ├─ texts ────── zstd blocks of whole entries
//!       ├─ joints ───── for each block of text, a filter of its punctuation and its words side by side
//!       ├─ terms ────── trigram → blocks of terms → (entry, frequency)
//!       └─ paths ────── trigram → blocks of paths → (record, op, time)
//! ```
//!
//! A part carries the checksum of what it points to, so the head vouches for every byte below it.

mod bitmaps;
pub(crate) mod builder;
pub(crate) mod joints;
mod lexicon;
pub(crate) mod paths;
pub(crate) mod reader;
pub(crate) mod spill;
pub(crate) mod terms;
pub(crate) mod texts;
mod vocabulary;

use std::sync::OnceLock;

use rkyv::{Archive, Serialize};

use crate::{
    part::{Checked, Part},
    record::{ArchivedRecord, Record},
};

const ROWS_PER_PAGE: usize = 256;

/// An immutable part of the index.
pub struct Segment {
    head: Checked<Head>,
    pub(crate) head_part: Part,
    pub(crate) backing: Backing,
    /// The entries' traits. These and the rows are read on first use and then kept: together they
    /// are a fiftieth of the size of the text.
    traits: OnceLock<Checked<Vec<[u8; 2]>>>,
    rows: Vec<OnceLock<Checked<Vec<PackedRow>>>>,
}

/// Where a segment's bytes are.
pub(crate) enum Backing {
    Memory(Vec<u8>),
    Spilled(spill::SpilledAt),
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
    joints: [joints::Joints; 2],
    terms: lexicon::Lexicon,
    paths: lexicon::Lexicon,
}

/// What ranking needs to know of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    /// The entry's flags, as in [`StoredEntry::class`](crate::StoredEntry::class).
    pub class: u8,
    /// The entry's number of terms, on a scale where 8 more is twice as many.
    pub log_length: u8,
}

impl Traits {
    /// About how many terms the entry has.
    pub fn length(self) -> f32 {
        /// 2 to the power of 0/8, 1/8 and so on.
        const EIGHTHS: [f32; 8] = [1.0, 1.091, 1.189, 1.297, 1.414, 1.542, 1.682, 1.834];
        EIGHTHS[usize::from(self.log_length % 8)] * (1_u32 << (self.log_length / 8)) as f32
    }
}

/// What is kept of an entry besides its traits, postings and text.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// The id of the entry's event, as in [`StoredEntry::event`](crate::StoredEntry::event).
    pub event: u64,
    /// The event's time, as in [`StoredEntry::time`](crate::StoredEntry::time).
    pub time: Option<i64>,
    /// The tool's name, as in [`StoredEntry::tool`](crate::StoredEntry::tool).
    pub tool: &'a str,
    /// 16 bits of the text's hash, which tell two wordings of one event apart.
    pub wording: u16,
    /// Where the entry's text is.
    pub place: TextSlot,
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
    pub(crate) fn new(head: Checked<Head>, head_part: Part, backing: Backing) -> Self {
        let rows = head.rows.iter().map(|_| OnceLock::new()).collect();
        Self { head, head_part, backing, traits: OnceLock::new(), rows }
    }

    pub(crate) fn records(&self) -> &[ArchivedRecord] {
        &self.head.records
    }

    /// The segment's size in bytes.
    pub fn size(&self) -> u64 {
        self.head_part.end()
    }

    /// Whether the segment is in the store, rather than private to this process.
    pub fn is_stored(&self) -> bool {
        matches!(self.backing, Backing::Stored(_))
    }
}

const SLOT_BITS: u32 = 12;

/// Where an entry's text is in its segment. Entries with the same text share one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextSlot(u32);

impl TextSlot {
    /// The number of the [`TextBlock`](crate::TextBlock).
    pub fn block(self) -> usize {
        (self.0 >> SLOT_BITS) as usize
    }

    /// The number of the text in its block.
    pub fn slot(self) -> usize {
        (self.0 & ((1 << SLOT_BITS) - 1)) as usize
    }
}
