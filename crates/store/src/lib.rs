//! How sidx keeps postings. This is the only crate that names redb, rkyv or bincode, and it knows
//! nothing of agents.
//!
//! An index is a list of immutable [`Segment`]s. Each holds some text, the postings that lead to
//! it, and a [`Record`] for each file or folder that it says something about. A [`Catalog`] folds
//! those records, later over earlier, into what is true now. Segments in the [`Store`] and in
//! memory are the same bytes, read by the same code.
//!
//! This crate is a part of `sidx-query`, and has no stable interface of its own.

mod catalog;
pub mod codec;
mod error;
mod file;
mod merge;
pub mod private;
mod record;
mod segment;
pub mod text;

pub use catalog::{Catalog, Node, Reader, Span, SpanId};
pub use error::{Error, Result};
pub use file::{Lock, Snapshot, Store, Writer};
pub use merge::{SPAN_BYTES, merge, plan_compaction, plan_merge};
pub use record::{
    Access, ArchivedAccess, ArchivedRecord, ArchivedSummary, Record, Side, Stamp, State, Summary,
};
pub use segment::{
    Archived, Builder, Entry, PathPosting, Place, Posting, Row, SEGMENT_WEIGHT, Segment,
    SegmentReader, SpanEnd, Spill, TermPattern, TextBlock, TextCache, Traits, fold_path,
};
