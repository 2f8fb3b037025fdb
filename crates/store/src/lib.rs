//! How sidx keeps postings. This is the only crate that names redb, rkyv or bincode. It stores
//! facts about sessions, but knows no agent and no transcript format.
//!
//! An index is a list of immutable [`Segment`]s. Each holds some text, the postings that lead to
//! it, and a [`Record`] for each file or folder that it says something about. A [`Catalog`] reduces
//! those records, later over earlier, to what is true now. Segments in the [`Store`] and in
//! memory are the same bytes, read by the same code.
//!
//! This crate is a part of `sidx-query`, and has no stable interface of its own.

#[macro_use]
mod ix;

mod catalog;
pub mod codec;
mod db;
mod error;
mod limits;
mod merge;
mod part;
pub mod private;
mod reader;
mod recent;
mod record;
mod segment;
pub mod text;

pub use catalog::{Catalog, Node, NodeIx, SpanId};
pub use db::{Lock, Store, snapshot::StoreSnapshot, writer::Writer};
pub use error::{StoreError, StoreResult};
pub use limits::{Limits, limits};
pub use merge::{merge, plan_compaction, plan_merge};
pub use reader::{CatalogReader, Span};
pub use record::{
    Deed, DeedKind, ModelTotal, Record, RecordState, Side, Skipped, Spend, Stamp, StoredAccess,
    StoredCheckout, Summary,
    stored::{AccessRef, CheckoutRef, DeedRef, ModelRef, RecordRef, SideRef, SummaryRef},
};
pub use segment::{
    Row, Segment, TextSlot, Traits,
    builder::{Builder, SpanEnd, StoredEntry},
    joints::Joint,
    paths::{PathPattern, PathPosting, fold_path},
    reader::SegmentReader,
    spill::Spill,
    terms::{Posting, Term, TermPattern},
    texts::{TextBlock, TextCache},
};
