//! Reading what a catalog's records point to.

use std::ops::Range;

use rayon::prelude::*;

use crate::{
    catalog::{Catalog, NodeIx, SpanId},
    db::snapshot::StoreSnapshot,
    error::StoreResult,
    record::{
        Spend, StoredAccess,
        stored::{AccessRef, RecordRef},
    },
    segment::reader::{Pages, SegmentReader},
};

/// A catalog, with the snapshot that its stored segments are in.
#[derive(Clone, Copy)]
pub struct CatalogReader<'a> {
    /// The catalog that is read.
    pub catalog: &'a Catalog,
    snapshot: Option<&'a dyn Pages>,
}

impl<'a> CatalogReader<'a> {
    /// Makes a reader. The snapshot is needed if any segment is stored.
    pub fn new(catalog: &'a Catalog, snapshot: Option<&'a StoreSnapshot>) -> Self {
        Self { catalog, snapshot: snapshot.map(|snapshot| snapshot as _) }
    }

    /// The segment with this index in the catalog.
    pub fn segment(self, number: usize) -> SegmentReader<'a> {
        SegmentReader { segment: &self.catalog.segments()[number], snapshot: self.snapshot }
    }

    /// Checks every part of every segment against its checksum.
    pub fn verify(self) -> StoreResult<()> {
        self.segments().par_bridge().try_for_each(SegmentReader::verify)
    }

    /// All segments, oldest first.
    pub fn segments(self) -> impl ExactSizeIterator<Item = SegmentReader<'a>> {
        (0..self.catalog.segments().len()).map(move |number| self.segment(number))
    }

    /// The live spans of the node at this index, oldest first.
    pub fn spans(self, node: NodeIx) -> impl DoubleEndedIterator<Item = Span<'a>> {
        self.catalog.node(node).spans().map(move |id| self.span(node, id))
    }

    /// One of the live spans of a node.
    pub fn span(self, node: NodeIx, id: SpanId) -> Span<'a> {
        Span {
            id,
            segment: self.segment(id.segment as usize),
            record: self.catalog.record(id),
            is_latest: id == self.catalog.node(node).latest,
        }
    }
}

/// The entries and accesses that one record of a file owns.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    /// The address of the span's record in the catalog.
    pub id: SpanId,
    /// The segment that holds the span.
    pub segment: SegmentReader<'a>,
    /// Whether no later record continues this span, so that its provisional entries and accesses
    /// hold.
    pub is_latest: bool,
    /// The record that owns the span.
    pub record: RecordRef<'a>,
}

impl Span<'_> {
    /// The segment's numbers for the live entries.
    pub fn entries(&self) -> Range<u32> {
        let extent = &self.record.0.extent;
        let n_stale = if self.is_latest { 0 } else { extent.n_provisional.to_native() };
        extent.start.to_native()..extent.start + extent.n_entries - n_stale
    }

    /// The file's own number for one of the span's entries.
    pub fn ordinal(&self, entry: u32) -> u32 {
        self.record.0.extent.first_ordinal + (entry - self.record.0.extent.start)
    }

    /// The number of distinct paths that the span's accesses write.
    pub fn n_written(&self) -> u32 {
        self.record.0.extent.n_written.into()
    }

    /// Calls `each` with the span's live accesses.
    pub fn accesses(&self, each: impl FnMut(AccessRef<'_>)) -> StoreResult<()> {
        let all = self.segment.read::<Vec<StoredAccess>>(self.record.0.extent.accesses.get())?;
        all.iter()
            .filter(|access| self.is_latest || !access.provisional)
            .map(AccessRef)
            .for_each(each);
        Ok(())
    }

    /// What the span's requests to models took, in order.
    pub fn spends(&self) -> StoreResult<Vec<Spend>> {
        let all = self.segment.read::<Vec<Spend>>(self.record.0.extent.spends.get())?;
        let Ok(spends) = rkyv::deserialize::<_, rkyv::rancor::Panic>(&*all);
        Ok(spends)
    }

    /// The checkpoint from which the file can be read on after this span.
    pub fn checkpoint(&self) -> StoreResult<Vec<u8>> {
        self.segment.unaligned_bytes(self.record.0.extent.checkpoint.get())
    }
}
